"""The table of observations: a row for each attempt of each run, with its item, sample and fold as integer codes."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.factor import ABSENT, Factor
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions
from fairtrial.core.results.details import StepCurve
from fairtrial.core.results.facts import ColumnRole
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.rows import OUTPUT, Declared, Rows
from fairtrial.files.values.cells import Cells, blank
from fairtrial.inputs.systems import Input

Repeated = Literal["never", "averaged", "samples", "items", "independent"]
"""What rows with one id are: a mistake; attempts whose scores are averaged; attempts that stay rows of their own, as
outputs must; different items that belong together; or, on the user's word, items that do not."""


@dataclass(frozen=True)
class ColumnRoles:
    """What the columns of one input are for."""

    values: Mapping[str, str] = field(default_factory=dict)
    """For each set of values that is compared, the column or logged metric that holds it."""
    systems: Mapping[str, str] = field(default_factory=dict)
    """In a wide table, each system's column."""
    system: str | None = None
    """In a long table, the column of system names."""
    id: tuple[str, ...] | None = None
    """The columns that name the item. None leaves that to the format."""
    unused: tuple[str, ...] = ()
    """Those that have no role. They may still show which rows belong together."""
    measure: str | None = None
    """What the values are called, where the name of their column does not say."""
    higher_is_better: bool | None = None
    """Where the values themselves say."""
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True, eq=False)
class SettledRoles:
    """How to read the inputs. Nothing after `settle_roles` can tell a guess in here from a flag."""

    options: OutputOptions
    inputs: Sequence[Input]
    """With only the rows that count, and reshaped where that was needed."""
    columns: Sequence[ColumnRoles]
    """For each input."""
    summaries: Sequence[tuple[str, str]] = ()
    """Where scores have names: each metric that is wanted, with the set of values that it sums up."""
    reference_columns: Sequence[str] = ()
    references: Sequence[tuple[Rows, ColumnRoles]] = ()
    """Those that stand apart from the systems' own rows."""
    judges: Mapping[str, Any] = field(default_factory=dict)
    """For each set of values that people's labels correct: their column, or a mapping from each system to them."""
    repeats: tuple[str, ...] = ()
    """With folds, the columns that tell one pass of cross-validation from another."""
    runs: tuple[str, ...] = ()
    """Without folds, the columns that tell one run of a system from another."""
    folds_are_resamples: bool = False
    """They are random draws from one set of rows, and make no passes over it."""
    rows_are_runs: bool = False
    bare_scores: bool = False
    """Nothing says that the scores are those of items, and not of folds."""
    repeated: Repeated = "never"
    sample_order: tuple[str, ...] = ()
    """The columns that put the rows of one item in order."""
    samples_may_be_runs: bool = False
    """Such a column has a name that runs go by too."""
    report: tuple[ColumnRole, ...] = ()
    curves: Mapping[str, StepCurve] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()

    @property
    def rows_are_totals(self) -> bool:
        format, flags = self.inputs[0].rows.format, self.options.roles
        return format.holds_totals if isinstance(format, LogFormat) else flags.se is not None or flags.n is not None


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the observations of one run, or of one reference, stand in their input."""

    system: str
    name: str
    """As a message calls it."""
    source: Rows
    roles: ColumnRoles
    rows: Ints | None = None
    """None stands for all of them."""

    def __len__(self) -> int:
        return len(self.source if self.rows is None else self.rows)

    @property
    def is_log(self) -> bool:
        return isinstance(self.source.format, LogFormat)

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that its ids are made of. Those of a pandas series are the levels of its index."""
        if self.roles.id is not None:
            return self.roles.id
        return () if self.source.ids is None or self.is_log else tuple(self.source.columns)

    @property
    def measure(self) -> str | None:
        """What its values are called, if they are one set and have a name."""
        return self.source.measure if self.source.table is None else self.roles.measure or self.roles.values.get(OUTPUT)

    def take(self, rows: Ints) -> "Origin":
        return dataclasses.replace(self, rows=rows if self.rows is None else self.rows[rows])

    def own(self, cells: Cells) -> Cells:
        """Its part of something that has a cell for each row of the input."""
        return cells if self.rows is None else cells.take(self.rows)

    def has(self, name: object) -> bool:
        return self.source.spelling(name) is not None

    def column(self, name: object) -> Cells | None:
        spelling = self.source.spelling(name)
        return None if spelling is None else self.own(self.source.columns[spelling]())

    def levels(self, name: object) -> Factor | None:
        """The labels of a column, or None where it is absent or has gaps. "id" also names the ids of any column."""
        if (spelling := self.source.spelling(name)) is None:
            return self.ids() if isinstance(name, str) and name.casefold() == "id" else None
        found = self.source.coded(spelling)
        found = found if self.rows is None else found.take(self.rows)
        return None if (found.codes == ABSENT).any() else found

    def labels(self, columns: Sequence[str]) -> Factor:
        """What these columns hold in each row, as one label. A gap is refused."""
        return Factor.crossed([self._filled(name) for name in columns])

    def _filled(self, name: str) -> Factor:
        if (found := self.levels(name)) is not None:
            return found
        cells = self.column(name)
        assert cells is not None
        return Factor.of(cells.filled(name))

    def ids(self) -> Factor | None:
        if self.roles.id is not None:
            return self.labels(self.roles.id) if self.roles.id else None
        ids = self.source.coded_ids
        return ids if ids is None or self.rows is None else ids.take(self.rows)


@dataclass(frozen=True, eq=False)
class Outputs:
    """One run's outputs or scores under one name."""

    cells: Cells
    tally: Any = None
    """Where each score was made from attempts, an array that counts them."""
    declared: Declared | None = None
    """What a log says of them."""

    @classmethod
    def at(cls, origin: Origin, name: str) -> "Outputs":
        source = origin.source
        cells = source.values[name] if source.table is None else source.columns[name]()
        whole = cls(cells, source.tallies.get(name), source.declared.get(name))
        return whole if origin.rows is None else whole.take(origin.rows)

    def take(self, rows: Ints) -> "Outputs":
        return Outputs(self.cells.take(rows), None if self.tally is None else self.tally[rows], self.declared)


@dataclass(frozen=True, eq=False)
class Ratings:
    """The single ratings of one run, before they are averaged. With `--human` they are people's."""

    system: str
    item: Factor
    rater: Factor
    values: Floats
    scores: Mapping[str, Floats]
    """What the same rows have in each set of values. With `--human`, what the judge leaves of people's."""


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows of one run stand together, and the runs of one system follow each other."""

    roles: SettledRoles
    origins: Sequence[Origin]
    """One for each run."""
    values: Mapping[str, Sequence[Outputs]]
    """Each set of values, in a piece for each run, since each input has its own types and decimal mark."""
    item: Factor | None
    """None if no run has ids, and `ABSENT` in the rows of one that has none."""
    sample: Ints | None = None
    """Where an item keeps several rows, the number of each among them."""
    repeat: Factor | None = None
    fold: Factor | None = None
    labels: Mapping[str, Sequence[Cells]] = field(default_factory=dict)
    """People's scores, for each set of values that they correct. They are NaN where there is none."""
    ratings: Sequence[Ratings] = ()
    attempts: Sequence[Ratings] = ()
    """Where the values of `unexplained_counter` were averaged, their single scores. They stand in for the raters."""

    @property
    def unexplained_counter(self) -> str | None:
        """A column that numbers the rows of each item, and that only its name makes one of attempts and not of runs."""
        roles = self.roles
        is_guess = roles.repeated in ("averaged", "samples") and not roles.options.samples
        return (
            roles.sample_order[0] if is_guess and roles.sample_order and len(self.systems) == len(self.runs) else None
        )

    @functools.cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *map(len, self.origins)])

    @property
    def run(self) -> Ints:
        """Each row's position among the origins."""
        return np.repeat(np.arange(len(self.origins)), np.diff(self._starts))

    @property
    def runs(self) -> range:
        return range(len(self.origins))

    @property
    def systems(self) -> dict[str, list[int]]:
        """Each system's runs."""
        found: dict[str, list[int]] = {}
        for run, origin in enumerate(self.origins):
            found.setdefault(origin.system, []).append(run)
        return found

    @property
    def most_samples(self) -> int:
        """The most attempts at one item."""
        if self.sample is not None and self.roles.repeated == "samples":
            return int(self.sample.max()) + 1
        tallies = [own.tally for runs in self.values.values() for own in runs if own.tally is not None]
        return max((int(tally["asked"].max()) for tally in tallies), default=1)

    def rows_of(self, run: int) -> slice:
        return slice(*self._starts[run : run + 2].tolist())

    def cells(self, run: int) -> Cells:
        """The run's first set of values, whose places stand for its rows in messages."""
        return next(iter(self.values.values()))[run].cells

    def items_of(self, run: int) -> Factor | None:
        found = None if self.item is None else self.item.take(self.rows_of(run))
        return None if found is None or (len(found) and found.codes[0] == ABSENT) else found


def observations_of(roles: SettledRoles) -> Observations:
    """Each row as it stands, with its system, run and item. Nothing is averaged yet."""
    by_system: dict[str, list[Origin]] = {}
    for given, columns in zip(roles.inputs, roles.columns, strict=True):
        for origin in systems_in(given, columns, unpaired=roles.options.unpaired):
            by_system.setdefault(origin.system, []).extend(_runs_in(origin, roles.runs))
    origins = [origin for runs in by_system.values() for origin in runs]
    values = {key: [_outputs(origin, key) for origin in origins] for key in origins[0].roles.values or [OUTPUT]}
    ids = [origin.ids() for origin in origins]
    return Observations(roles, origins, values, items_from(ids, origins))


def items_from(ids: Sequence[Factor | None], origins: Sequence[Origin]) -> Factor | None:
    """The runs' own ids, as one column."""
    if all(own is None for own in ids):
        return None
    return Factor.stacked(
        [
            Factor(np.full(len(origin), ABSENT), ()) if own is None else own
            for own, origin in zip(ids, origins, strict=True)
        ]
    )


def _outputs(origin: Origin, key: str) -> Outputs:
    roles = origin.roles
    return Outputs.at(origin, roles.systems[origin.system] if roles.systems else roles.values[key])


def systems_in(given: Input, roles: ColumnRoles, *, unpaired: bool) -> list[Origin]:
    whole = Origin(given.name, given.rows.name, given.rows, roles)
    if roles.system is not None:
        cells = given.rows.columns[roles.system]()
        owners = whole.levels(roles.system) or Factor.of(cells.filled("system"))
        return [
            dataclasses.replace(whole.take(rows), system=name, name=f'"{name}" in {whole.name}')
            for name, rows in _rows_by_label(owners)
        ]
    if not roles.systems:
        return [whole]
    origins = [dataclasses.replace(whole, system=name) for name in roles.systems]
    return list(map(_without_empty_end, origins)) if unpaired else origins


def _without_empty_end(origin: Origin) -> Origin:
    """Independent samples side by side need not be of one length."""
    filled = [at for at, value in enumerate(_outputs(origin, OUTPUT).cells.values) if not blank(value)]
    return origin.take(np.arange(max(filled, default=-1) + 1))


def _runs_in(origin: Origin, columns: Sequence[str]) -> list[Origin]:
    if not columns:
        return [origin]
    column, *further = columns
    roles = dataclasses.replace(origin.roles, unused=tuple(name for name in origin.roles.unused if name != column))
    runs = [
        dataclasses.replace(origin.take(rows), name=f"{origin.name} ({column} {label})", roles=roles)
        for label, rows in _rows_by_label(origin.labels([column]))
    ]
    return [part for run in runs for part in _runs_in(run, further)]


def _rows_by_label(factor: Factor) -> Iterator[tuple[str, Ints]]:
    """In order of first appearance."""
    present = factor.compact()
    rows = np.split(np.argsort(present.codes, kind="stable"), present.counts().cumsum()[:-1])
    return zip(present.labels, rows, strict=True)
