"""Units for metrics that are no function of sums, where a pass over all items in each resample would be too slow."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from fairtrial.analysis.resampling.units import MANY_UNITS, RunPairs, SummedUnits, Units, WeightedUnits, by_normal_law
from fairtrial.core.arrays import Floats, Ints, Matrix, Values
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import Metric
from fairtrial.stats.skew import effective_count

_FEWEST_DECIDING = 500
_REACH, _STEPS_IN_AN_ERROR = 5, 6
_MOST_RUNS, _WORTH_MERGING = 16, 3


def units_of(metric: Metric, runs: Sequence[Matrix], sampling: Sampling) -> Units:
    if metric.from_sums is not None:
        return SummedUnits(metric, runs, sampling)
    if metric.of_pairs:
        return PairUnits(metric, runs, sampling)
    plain = WeightedUnits(metric, runs, sampling)
    if len(plain.counts) <= MANY_UNITS:
        return plain
    if metric.slopes is not None and _is_spread_out(metric, runs, sampling):
        return LinearUnits(metric, runs, sampling)
    if metric.quantile is not None and sampling.groups is None and sampling.weights is None and len(runs) <= _MOST_RUNS:
        near = QuantileUnits(metric, runs)
        if len(near.counts) * _WORTH_MERGING <= len(plain.counts):
            return near
    return plain


def _is_spread_out(metric: Metric, runs: Sequence[Matrix], sampling: Sampling) -> bool:
    """Whether no few units weigh much, among all or within the class that the score rests on."""
    n = len(runs[0])
    units = effective_count(sampling.unit_sizes(n))
    deciding = n if metric.rests_on is None else min(map(metric.rests_on, runs))
    return units >= MANY_UNITS / 2 and deciding * units / n >= _FEWEST_DECIDING


class LinearUnits(WeightedUnits):
    """Among many units, each moves a smooth score by nearly its slope: its influence function."""

    has_parts = True

    def leaving_one_out(self) -> Floats:
        scores = self.scores(np.ones((1, len(self.counts))))
        return np.asarray(scores - [self._on_units(self._parts(rows, self._item_weights)) for rows in self._runs])

    def normal_p(self, a: int, b: int, lead: float) -> float | None:
        # Half of each run's weight is the centre of all swaps. A swap moves each unit half a weight from there.
        stacked = np.vstack([self._runs[a], self._runs[b]])
        first, second = np.split(self._parts(stacked, np.tile(self._item_weights / 2, 2)), 2)
        return by_normal_law(lead, 2 * self._on_units(first - second), self.counts)

    def _parts(self, rows: Matrix, weights: Floats) -> Floats:
        assert self._metric.slopes is not None
        return self._metric.slopes(rows, weights) * weights


class PairUnits(WeightedUnits):
    """For a share of pairs. An item takes its own pairs with it, so one pass gives the whole jackknife."""

    has_parts = True

    def leaving_one_out(self) -> Floats:
        assert self._metric.placements is not None
        found = []
        for rows in self._runs:
            each = []
            for values, shares in zip(*self._metric.placements(rows, self._item_weights), strict=True):
                score, own = shares @ values / 2, self._on_units(shares)
                # A group's pairs within itself are not told apart, so it counts as a mean would count it.
                left = 1 - (own if self._unit is None else own / 2)
                each.append(score - self._on_units(shares * (values - score)) / left)
            found.append(np.mean(each, axis=0))
        return np.array(found)


class QuantileUnits(WeightedUnits):
    """A quantile depends only on the items near it. The others count just as lying above or below, and so are drawn
    together; the near ones are rounded to a small part of a standard error. The scores themselves stay exact."""

    def __init__(self, metric: Metric, runs: Sequence[Matrix]) -> None:
        assert metric.quantile is not None
        self._values = [rows[:, 0] for rows in runs]
        marks = _marks(self._values, metric.quantile)
        nearest = [np.searchsorted(marks[:-1] / 2 + marks[1:] / 2, values) for values in self._values]
        cell = np.zeros(len(runs[0]), dtype=np.intp)
        for places in nearest:
            cell = np.unique(cell * len(marks) + places, return_inverse=True)[1]
        _, first, counts = np.unique(cell, return_index=True, return_counts=True)
        super().__init__(metric, [marks[places[first], None] for places in nearest], Sampling())
        self.counts, self._cell = counts, cell

    def differing(self, a: int, b: int) -> Ints:
        return np.unique(self._cell[self._values[a] != self._values[b]])

    def swapped(self, swaps: Values, pairs: RunPairs, units: Ints | None = None) -> Iterator[Floats]:
        if units is not None:
            # A unit is named once for each of its items.
            swaps = swaps @ (units[:, None] == np.arange(len(self.counts))).astype(float)
        return super().swapped(swaps, pairs)


def _marks(runs: Sequence[Floats], share: float) -> Floats:
    """Values around each run's quantile, where the bootstrap lands, and around each pair's, where swaps do."""
    n = len(runs[0])
    error = math.sqrt(n * share * (1 - share))
    quantiles = [np.quantile(values, share) for values in runs]
    # Two runs that agree on which items lie below have a difference that is finer than either's error.
    finest = error if len(runs) > 1 else error / 4
    for (a, mine), (b, theirs) in itertools.combinations(zip(runs, quantiles, strict=True), 2):
        finest = min(finest, math.sqrt(np.count_nonzero((a <= mine) != (b <= theirs))))
    step, reach = max(1, int(finest / _STEPS_IN_AN_ERROR)), math.ceil(_REACH * error) + 20

    def around(values: Floats, scale: int) -> Floats:
        centre = int(share * (len(values) - 1))
        places = [*range(centre - scale * reach, centre + scale * (reach + step), scale * step), centre, centre + 1]
        return np.sort(values).take(places, mode="clip")

    own = [around(values, 1) for values in runs]
    pooled = [around(np.concatenate(pair), 2) for pair in itertools.combinations(runs, 2)]
    for window in own:
        pooled = [marks[(marks < window.min()) | (marks > window.max())] for marks in pooled]
    return np.unique(np.concatenate([*own, *pooled]))
