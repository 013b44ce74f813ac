"""What a user asks for, as frozen values. `api` makes them from keywords, and a field has its keyword's name."""

import math
import numbers
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import Judging, check_whole
from fairtrial.core.warning_codes import checked_codes

Location: TypeAlias = str | PathLike[str]
Names: TypeAlias = str | Sequence[str]
Progress: TypeAlias = Callable[[int, int], None]
"""Called with the number of fits done and the number in all."""
RaceProgress: TypeAlias = Callable[[int, Sequence[str]], None]
"""Called with the number of calls so far and the systems that are left."""
Failures: TypeAlias = Literal["drop", "last"]
"""What becomes of a data set on which a system lacks a score."""

USUAL_SHARES = "70/15/15"


class Named(str):
    """Text from a flag: it names a file or a column, even in a list that could otherwise hold values."""

    __slots__ = ()


def names(value: Any) -> tuple[str, ...]:
    """One name, or several."""
    if value is None:
        return ()
    return (str(value),) if isinstance(value, str | int) else tuple(map(str, value))


def mentioned(*values: Any) -> tuple[str, ...]:
    """Whatever among these could be the name of a column. A long list holds data, so only its start is searched."""
    listed = [entry for value in values for entry in (value[:20] if isinstance(value, list | tuple) else [value])]
    return tuple(entry for entry in listed if isinstance(entry, str))


def columns_in(conditions: Sequence[str]) -> tuple[str, ...]:
    """The columns that `--where` names."""
    return tuple(condition.partition("=")[0].removesuffix("!").strip() for condition in conditions)


def _two_groupings(given: Any) -> tuple[Any, Any]:
    """`--group` names one grouping, or two that cross. Any longer list from Python has a value for each item."""
    if not isinstance(given, list | tuple) or not given:
        return given, None
    if len(given) > 2 and all(isinstance(entry, Named) for entry in given):
        raise InputError("--group may be given twice, for two groupings that cross. Leave out the others.")
    if len(given) > 2 or any(isinstance(entry, numbers.Number) for entry in given):
        return given, None
    return given[0], given[1] if given[1:] else None


def _count_or_column(given: Any) -> Any:
    """`--n` is the number of items, or the name of a column that has it."""
    if isinstance(given, str) and re.fullmatch(r"[-+]?[\d,._]+", given):
        given = int(re.sub("[,_]", "", given)) if re.fullmatch(r"\d{1,15}|\d{1,3}([,_]\d{3}){1,4}", given) else [given]
    if given is not None and not isinstance(given, str):
        check_whole("--n", given[0] if isinstance(given, list) and len(given) == 1 else given, 1)
    return given


def _part_groupings(roles: Any) -> None:
    if roles.crossed is None:
        for field, given in zip(("group", "crossed"), _two_groupings(roles.group), strict=True):
            object.__setattr__(roles, field, given)


@dataclass(frozen=True)
class Reading:
    """What the user has settled about a file's form. None leaves it to the content."""

    sheet: str | int | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    dates: str | None = None
    expected: tuple[str, ...] = ()
    """Column names that the user has mentioned: a row that holds one is a header."""
    keeps_spaces: bool | None = None
    """A space after a delimiter is part of the cell, unless the header has such spaces too."""
    keeps_rows: bool | None = None
    """Each row needs an answer, however few cells it fills, so its wording never makes it a note."""
    keeps_nesting: Literal["all", "outputs"] | None = None
    """Which structs and objects stay one cell, and do not become dotted columns."""
    packs_cells: bool | None = None
    """Long columns may be held in `Table.packed`, since no one will read the frame's cells directly."""
    places: tuple[int, ...] = ()
    """Without a header, the columns that are not empty, counted from 0."""
    accept: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "accept", checked_codes(self.accept))
        if self.decimal not in (None, ".", ","):
            raise InputError(f'--decimal is "{self.decimal}". Give "." or ",".')
        if self.dates is not None:
            object.__setattr__(self, "dates", choose(self.dates, ("dmy", "mdy"), "There is no --dates order"))


@dataclass(frozen=True)
class Destination:
    """Where a result and its main figure are written."""

    out: Location | None = None
    plot: Location | None = None
    force: bool = False


@dataclass(frozen=True)
class Execution:
    """How the fits are carried out. None of it changes a result."""

    jobs: int | None = None
    progress: Progress | None = None
    timeout: float | None = None
    scheduler: Any = None
    out: Location | None = None

    def __post_init__(self) -> None:
        if self.jobs == -1:
            # As in scikit-learn, this means all cores.
            object.__setattr__(self, "jobs", None)
        if self.jobs is not None:
            check_whole("--jobs", self.jobs, 1)
        _check_timeout(self.timeout, "one learner may take on one split")


def _check_timeout(seconds: object, meaning: str) -> None:
    if seconds is not None and not (isinstance(seconds, int | float) and 0 < seconds < 1e7):
        raise InputError(f"--timeout is {seconds!r}. Give the seconds that {meaning}.")


@dataclass(frozen=True)
class Directions:
    """What the user has said about which way is better."""

    lower: tuple[str, ...] = ()
    higher: tuple[str, ...] = ()
    lower_is_better: bool | None = None

    def without(self, benchmarks: Sequence[str]) -> "Directions":
        """In a suite a flag may name a benchmark. What is left is about metrics."""
        lower, higher = (tuple(name for name in own if name not in benchmarks) for own in (self.lower, self.higher))
        return Directions(lower, higher, self.lower_is_better)


@dataclass(frozen=True)
class Scoring:
    """What better means."""

    metrics: Any = None
    directions: Directions = Directions()
    positive: Any = None
    cost: Any = None


@dataclass(frozen=True)
class Roles:
    """What the columns of a table are for. From Python, values may stand in place of a column's name."""

    target: Any = None
    task: str | None = None
    group: Any = None
    group_pattern: str | None = None
    time: Any = None
    weight: Any = None
    fit_weight: Any = None
    by: Any = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    oracle_input: tuple[str, ...] = ()
    gap: float | None = None
    window: float | None = None

    def __post_init__(self) -> None:
        for flag, span, least in (("--gap", self.gap, "0 or more"), ("--window", self.window, "above 0")):
            if span is None:
                continue
            if not (isinstance(span, numbers.Real) and 0 <= span < math.inf) or (flag == "--window" and not span):
                raise InputError(
                    f"{flag} is {span!r}. Give a number that is {least}: days for dates, or else the column's units."
                )
            if self.time is None:
                raise InputError(f"{flag} is a span of time, so it needs the column of times. Add --time COLUMN.")


@dataclass(frozen=True)
class TableOptions:
    """How a table and its companions become a dataset."""

    roles: Roles = Roles()
    reading: Reading = Reading()
    dev_data: Any = None
    test_data: Any = None


@dataclass(frozen=True)
class RunOptions:
    """Learners on one table."""

    table: TableOptions = TableOptions()
    scoring: Scoring = Scoring()
    judging: Judging = Judging()
    execution: Execution = Execution()
    destination: Destination = Destination()
    learners: Any = None
    plan: Any = None
    budget: int | None = None
    threshold: float | str | None = None
    ablate: tuple[str, ...] = ()
    oracles: bool = False
    changes: bool = False
    save_model: Location | None = None
    override: bool = False

    def __post_init__(self) -> None:
        if self.budget is not None:
            check_whole("--budget", self.budget, 1)


@dataclass(frozen=True)
class Experiment:
    """One table or several, each with its options."""

    tables: Sequence[tuple[Any, RunOptions]]
    shared: RunOptions
    """The options that do not belong to any one table."""
    file: Location | None = None
    settings: Callable[[], dict[str, Any]] = dict
    """Gives what a declaration of the file fixes, in the form that a ledger stores."""

    @property
    def folder(self) -> Path | None:
        """Where the paths and modules that the file names are looked for."""
        return None if self.file is None else Path(self.file).expanduser().parent


@dataclass(frozen=True)
class CurveOptions:
    sizes: str | Sequence[int] | None = None
    goal: float | None = None
    over: Literal["rows", "steps"] = "rows"

    def __post_init__(self) -> None:
        object.__setattr__(self, "over", choose(self.over, ("rows", "steps"), "There is no --over"))


@dataclass(frozen=True)
class SweepOptions:
    learner: Any = None
    vary: Any = None


@dataclass(frozen=True)
class OutputRoles:
    """What the columns and files beside systems' outputs are for."""

    reference: Any = None
    group: Any = None
    group_pattern: str | None = None
    by: Any = None
    weight: Any = None
    system: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    value: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    step: str | None = None
    run: str | None = None
    fold: str | None = None
    repeat: str | None = None
    human: Any = None
    rater: str | None = None
    time: Any = None
    event: Any = None
    se: str | None = None
    n: str | int | None = None
    crossed: Any = None
    """A second `--group`."""
    observed: str | None = None
    """The VALUE of `--event COLUMN=VALUE`."""

    def __post_init__(self) -> None:
        _part_groupings(self)
        object.__setattr__(self, "n", _count_or_column(self.n))
        if isinstance(self.event, str) and "=" in self.event and not Path(self.event).exists():
            for field, part in zip(("event", "observed"), self.event.rsplit("=", 1), strict=True):
                object.__setattr__(self, field, part.strip())

    @property
    def of_items(self) -> dict[str, Any]:
        """The fields that say something of each item, in a column, in a file or as values."""
        return {name: getattr(self, name) for name in ("by", "weight", "group", "crossed", "time", "event")}

    @property
    def counters(self) -> tuple[str, ...]:
        """The columns that say which run, fold or repeat a row is of."""
        return names([name for name in (self.run, self.repeat, self.fold) if name is not None])


@dataclass(frozen=True)
class OutputOptions:
    """How the outputs of finished systems are read and lined up."""

    roles: OutputRoles = OutputRoles()
    reading: Reading = Reading()
    format: str | None = None
    tokenize: str | None = None
    normalize: str | None = None
    filter: str | None = None
    average: str | None = None
    unpaired: bool = False
    samples: bool = False
    missing: str | None = None
    sequential: bool = False
    changes: bool = False

    def __post_init__(self) -> None:
        if self.missing is not None:
            choice = choose(self.missing, ("refuse", "drop", "zero"), "There is no --missing")
            # To refuse is the default, except on growing files.
            object.__setattr__(self, "missing", None if choice == "refuse" and not self.sequential else choice)
        if self.average is not None:
            choice = choose(self.average, ("item", "task", "benchmark"), "There is no --average")
            object.__setattr__(self, "average", choice)

    @property
    def by_task(self) -> bool:
        return self.average == "task"

    @property
    def is_suite(self) -> bool:
        return self.average == "benchmark"


@dataclass(frozen=True)
class CompareOptions:
    outputs: OutputOptions = OutputOptions()
    scoring: Scoring = Scoring()
    judging: Judging = Judging()
    destination: Destination = Destination()
    folds: int | None = None
    oracles: bool = False
    override: bool = False

    def __post_init__(self) -> None:
        if self.folds is not None:
            check_whole("--folds", self.folds, 2)


@dataclass(frozen=True)
class ScoreRoles:
    """What the columns of a table of scores on many data sets are for."""

    system: tuple[str, ...] = ()
    dataset: str | None = None
    value: tuple[str, ...] = ()
    by: str | None = None
    group: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    step: str | None = None
    se: str | None = None
    n: str | int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", _count_or_column(self.n))


@dataclass(frozen=True)
class RankOptions:
    roles: ScoreRoles = ScoreRoles()
    reading: Reading = Reading()
    judging: Judging = Judging()
    destination: Destination = Destination()
    metrics: tuple[str, ...] = ()
    directions: Directions = Directions()
    drop_incomplete: bool = False
    failed_last: bool = False
    average: str | None = None

    def __post_init__(self) -> None:
        if self.average is not None:
            object.__setattr__(self, "average", choose(self.average, ("iqm",), "In rank there is no --average"))
        if self.drop_incomplete and self.failed_last:
            raise InputError("--drop-incomplete leaves out what --failed-last would rank. Choose one.")

    @property
    def failures(self) -> Failures | None:
        if self.failed_last:
            return "last"
        return "drop" if self.drop_incomplete else None


@dataclass(frozen=True)
class BattleRoles:
    """What the columns of a table of battles are for, and the systems to leave out."""

    left: str | None = None
    right: str | None = None
    winner: str | None = None
    group: str | None = None
    by: str | None = None
    weight: str | None = None
    covariate: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    votes: Any = None
    crossed: str | None = None
    """A second `--group`."""

    def __post_init__(self) -> None:
        _part_groupings(self)
        if isinstance(self.group, list | tuple):
            raise InputError("--group names one column of the battles, or two that cross. Leave out the others.")


@dataclass(frozen=True)
class ArenaOptions:
    roles: BattleRoles = BattleRoles()
    reading: Reading = Reading()
    judging: Judging = Judging()
    destination: Destination = Destination()
    missing: str = "refuse"

    def __post_init__(self) -> None:
        object.__setattr__(self, "missing", choose(self.missing, ("refuse", "drop"), "An arena has no --missing"))


@dataclass(frozen=True)
class RaceOptions:
    outputs: OutputOptions = OutputOptions()
    """How finished scores are read. Of a file of items, only its form."""
    scoring: Scoring = Scoring()
    judging: Judging = Judging()
    destination: Destination = Destination()
    budget: int | None = None
    jobs: int | None = None
    timeout: float | None = None
    progress: RaceProgress | None = None

    def __post_init__(self) -> None:
        _check_timeout(self.timeout, "one call may take")
        for flag, count in (("--budget", self.budget), ("--jobs", self.jobs)):
            if count is not None:
                check_whole(flag, count, 1)


@dataclass(frozen=True)
class PowerOptions:
    """None leaves a value to the pilot, or says that it is the one to solve for."""

    sd: float | None = None
    accuracies: str | Sequence[float] | None = None
    disagreement: float | None = None
    effect: float | None = None
    n: int | None = None
    power: float = 0.8
    alpha: float | None = None
    adjust: str | None = None
    comparisons: int | None = None
    claims: tuple[str, ...] = ()


@dataclass(frozen=True)
class RowOptions:
    """How the rows of `audit` and `split` are read."""

    roles: Roles = Roles()
    reading: Reading = Reading()
    format: str | None = None


@dataclass(frozen=True)
class SplitOptions:
    rows: RowOptions = RowOptions()
    out: Location | None = None
    shares: str | Sequence[float] = USUAL_SHARES
    plan: Any = None
    looks: int | None = None
    seed: int = 0
    force: bool = False

    def __post_init__(self) -> None:
        check_whole("--seed", self.seed, 0)
        if self.looks is not None:
            check_whole("--looks", self.looks, 1)
