"""One metric on all systems, lined up: what every design takes."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints, Matrix, Values
from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, Factor, count_distinct
from fairtrial.core.held_out import HeldOut
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.progress import reported
from fairtrial.files.values.labels import encode_classes
from fairtrial.inputs.folds import Folding
from fairtrial.metrics.metric import Measure, Metric, UndefinedScoreError, mean_of, with_count
from fairtrial.metrics.side_effects import FirstCalls

_ROWS_A_LEVEL = 4

Statistics = Mapping[str, list[Matrix] | str]
"""For each system, the statistics of each of its runs, or why it has none."""


@dataclass(frozen=True, eq=False)
class Sampling:
    """How the test items came about."""

    groups: Ints | None = None
    weights: Floats | None = None
    strata: Ints | None = None
    overlap: float = 1.0
    """How many times larger the variance is because the items' models share training rows."""
    unit: str = "item"
    group: str = "group"
    of_runs: bool = False
    """Each unit is a run of the system, and its score is a total."""

    @property
    def noun(self) -> str:
        """What an independent unit is called."""
        return self.unit if self.groups is None else self.group

    def unit_sizes(self, units: int) -> Floats:
        """The weight of each group, or else of each item."""
        if self.groups is not None:
            return np.bincount(np.unique(self.groups, return_inverse=True)[1], self.weights).astype(float)
        return np.ones(units) if self.weights is None else self.weights

    @property
    def is_uneven(self) -> bool:
        """Whether chance has made some units larger than others. The weights of strata are set, not drawn."""
        if self.groups is None:
            return self.weights is not None and self.strata is None and bool(np.ptp(self.weights))
        sizes = self.unit_sizes(0)
        return bool(np.ptp(sizes) > (1 if self.weights is None else self.weights.min()))

    def take(self, rows: Ints) -> "Sampling":
        parts: dict[str, Any] = {"groups": self.groups, "weights": self.weights, "strata": self.strata}
        return dataclasses.replace(self, **{key: part[rows] for key, part in parts.items() if part is not None})


@dataclass(frozen=True, eq=False)
class Reordering:
    """The columns of a system's outputs may be in another order than they were taken in."""

    doubt: Notice
    orders: Sequence[Ints | None]
    """For each run that is in doubt, the place where each column would belong."""


@dataclass(frozen=True, eq=False)
class Panel:
    metric: Metric
    scored: Statistics | None = None
    """Without them, the `outputs` are scored when a design first asks."""
    sampling: Sampling = Sampling()
    outputs: Mapping[str, list[Items]] = field(default_factory=dict)
    """Each run's, in the form that the metric reads."""
    rows: Ints | None = None
    """Which of all the items it covers, if not all: a log's tasks may differ in their metrics."""
    bounds: tuple[float, float] | None = None
    """The range of an item's score, where its samples showed that before they were averaged."""
    folding: Folding | None = None
    held_out: HeldOut | None = None
    """Predictions on splits. They show more than the statistics of their rows, and take their place."""
    is_resource: bool = False
    """It was measured on each fit, as a time is, and no row has a part in it."""
    labels: Mapping[str, Floats] | None = None
    """People's scores, which are NaN where they gave none. The statistics are then a judge's."""
    judge_opposes: bool = False
    """By their names or by the flags, higher is better for only one of the judge and the labels."""
    independent: Mapping[str, "Panel"] = field(default_factory=dict)
    """Where each system has items of its own, a panel for each. Their `rows` count on through all of them."""
    dropped_at: Mapping[str, int] = field(default_factory=dict)
    """After how many items a race dropped a system. Its statistics end there."""
    totals: Mapping[str, Floats] = field(default_factory=dict)
    """Where each row is a total, a row for each: its standard error or NaN, its number of items or 0, and for a share
    of right answers the score if all are right, or else 0."""
    key: str = ""
    """Which set of the observations' values it reads."""
    places: Mapping[str, Callable[[int], str]] = field(default_factory=dict)
    """For each system, the file and line of each of its items, for errors."""
    classes: tuple[str, ...] = ()
    positive: int | None = None
    notices: tuple[Notice, ...] = ()
    first_calls: FirstCalls | None = None
    """Of a function of the user's that may have side effects."""
    reorderings: Mapping[str, Reordering] = field(default_factory=dict)

    @classmethod
    def of_scores(cls, measure: Measure, scores: Mapping[str, Floats], **more: Any) -> "Panel":
        """Of scores that are already there, whose mean is compared."""
        return cls(mean_as(measure), {name: [with_count(own)] for name, own in scores.items()}, **more)

    @classmethod
    def of_fits(cls, metric: Metric | Measure, held_out: HeldOut) -> "Panel":
        """A Measure stands for a resource."""
        if isinstance(metric, Measure):
            return cls(mean_as(metric), held_out=held_out, is_resource=True)
        return cls(metric, held_out=held_out)

    @functools.cached_property
    def statistics(self) -> Statistics:
        return _statistics_of(self.metric, self.outputs) if self.scored is None else self.scored

    @property
    def measure(self) -> Measure:
        return Measure.of(self.metric)

    @property
    def systems(self) -> list[str]:
        return list(self.held_out.fits if self.held_out else self.independent or self.scored or self.outputs)

    @property
    def paired(self) -> list["Panel"]:
        """The panels within which all systems share their items: this one, or each system's own."""
        return list(self.independent.values()) or [self]

    def runs_of(self, system: str) -> list[Matrix]:
        """The statistics of a system that has a score."""
        runs = self.statistics[system]
        assert not isinstance(runs, str)
        return runs

    def scores(self) -> dict[str, Floats]:
        """Of a mean: each item's score in the first run of each system that has any."""
        return {name: runs[0][:, 0] for name, runs in self.statistics.items() if not isinstance(runs, str)}

    @property
    def size(self) -> int:
        """The number of items."""
        if self.rows is not None:
            return len(self.rows)
        if self.outputs:
            return len(next(iter(self.outputs.values()))[0].predicted)
        return max((runs[0].shape[0] for runs in self.statistics.values() if not isinstance(runs, str)), default=0)

    @property
    def item_weights(self) -> Floats:
        return np.ones(self.size) if self.sampling.weights is None else self.sampling.weights

    @property
    def items_behind(self) -> int:
        """The number of items behind its totals if all say, and else the number of totals."""
        sizes = np.min([own[:, 1] for own in self.totals.values()], axis=0)
        return int(sizes.sum()) if sizes.all() else self.size

    @property
    def units(self) -> int:
        """The number of groups, or else of items."""
        return self.size if self.sampling.groups is None else count_distinct(self.sampling.groups)

    @property
    def places_among_all(self) -> Ints:
        return np.concatenate([np.arange(own.size) if own.rows is None else own.rows for own in self.paired])

    @property
    def unit_of_each(self) -> Ints:
        """Each item's group, or else a code of its own. Independent samples share none."""
        each = [np.arange(own.size) if own.sampling.groups is None else own.sampling.groups for own in self.paired]
        return np.concatenate([units * len(each) + at for at, units in enumerate(each)])

    def regrouped(self, groups: Ints | None) -> "Panel":
        if self.independent:
            ends = np.cumsum([own.size for own in self.paired])[:-1]
            each = [None] * len(self.independent) if groups is None else np.split(groups, ends)
            samples = {
                name: own.regrouped(part) for (name, own), part in zip(self.independent.items(), each, strict=True)
            }
            return dataclasses.replace(self, independent=samples)
        return dataclasses.replace(
            self, scored=self.statistics, sampling=dataclasses.replace(self.sampling, groups=groups)
        )

    def reordered(self, system: str) -> "Panel":
        if self.independent:
            return dataclasses.replace(
                self, independent={name: own.reordered(system) for name, own in self.independent.items()}
            )
        if system not in self.reorderings:
            return self
        orders, held_out = self.reorderings[system].orders, self.held_out
        runs = {system: list(map(Items.with_columns_moved, self.outputs[system], orders))}
        if held_out is not None:
            fits = [
                dataclasses.replace(fit, items=fit.items.with_columns_moved(orders[0])) for fit in held_out.fits[system]
            ]
            held_out = held_out.with_fits({**held_out.fits, system: fits})
        scored = {**self.statistics, **_statistics_of(self.metric, runs)}
        return dataclasses.replace(self, scored=scored, outputs={**self.outputs, **runs}, held_out=held_out)

    def take(self, chosen: Bools) -> "Panel":
        """With only some items. `chosen` has an entry for each of all the items, as a level has."""
        if self.independent:
            return dataclasses.replace(
                self, independent={name: own.take(chosen) for name, own in self.independent.items()}
            )
        at = np.flatnonzero(chosen if self.rows is None else chosen[self.rows])
        scored = {
            name: runs if isinstance(runs, str) else [run[at] for run in runs] for name, runs in self.statistics.items()
        }
        return dataclasses.replace(
            self,
            scored=scored,
            sampling=self.sampling.take(at),
            outputs={},
            rows=at if self.rows is None else self.rows[at],
            folding=self.folding and self.folding.take(at),
            labels=self.labels and {name: own[at] for name, own in self.labels.items()},
            totals={name: own[at] for name, own in self.totals.items()},
        )


def mean_as(measure: Measure) -> Metric:
    """The mean of scores, under the name, direction and range that they have."""
    return dataclasses.replace(mean_of(measure.name, lambda items: items.predicted), **vars(measure))


def _statistics_of(metric: Metric, systems: Mapping[str, Sequence[Items]]) -> Statistics:
    found: dict[str, list[Matrix] | str] = {}
    for name, runs in reported(systems.items(), len(systems), f"scoring the systems on {metric.name}"):
        try:
            found[name] = [metric.statistics(items) for items in runs]
        except UndefinedScoreError as why:
            found[name] = str(why)
    return found


@dataclass(frozen=True, eq=False)
class Level:
    """One value of `--by`, or one benchmark."""

    name: str
    code: int
    among: Ints
    """The code of each item's level. It is `ABSENT` for an item that is in none."""
    n: int
    groups: int | None
    kind: Literal["part", "averaged", "apart"] = "part"
    """A benchmark of a suite is in its average, or stands apart from that."""
    takes_margin: bool = True
    """Its scores are on the scale of the whole."""
    scale_is_guessed: bool = False
    """Nothing but a guess puts this benchmark into the average, or keeps it out."""

    @property
    def rows(self) -> Bools:
        return np.asarray(self.among == self.code)


def levels_of(by: Factor, groups: Ints | None = None, items: Ints | None = None) -> list[Level]:
    """`items` are given where an item has a row in each of several passes, and is to count once."""
    levels = []
    for code, name in enumerate(by.labels):
        rows = np.flatnonzero(by.codes == code)
        n = len(rows) if items is None else count_distinct(items[rows])
        levels.append(Level(name, code, by.codes, n, None if groups is None else count_distinct(groups[rows])))
    return levels


def levels_of_tested(labels: Values, held_out: HeldOut, column: str) -> list[Level]:
    """`labels` has the level of each row of a run's table. Rows that were never tested are in none."""
    tested = np.unique(held_out.tested_rows())
    levels = encode_classes(labels[tested])
    if len(levels.names) > max(len(tested) / _ROWS_A_LEVEL, 2):
        raise InputError(
            f'--by "{column}" has {len(levels.names):,} different values for {len(tested):,} tested rows. '
            "Name a column of a few levels, such as sites; put numbers into bands first."
        )
    codes = np.full(len(held_out.truth), ABSENT)
    codes[tested] = levels.codes
    return levels_of(Factor(codes, levels.names), held_out.layout.groups)


def check_few_levels(by: Factor, units: str) -> None:
    if len(by.labels) > max(len(by) / 2, 2):
        raise InputError(
            f"--by has {len(by.labels):,} different values for {len(by):,} {units}. Name a column of domains or tasks."
        )
