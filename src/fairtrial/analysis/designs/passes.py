"""Repeats of cross-validation that each test every row once, and each row's part in their scores."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.resampling.units import Sampling, item_parts
from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.metrics.metric import Metric
from fairtrial.stats.instability import Spread, spread_over_repeats

_FEWEST_UNITS = 20
"""With fewer rows or groups, the test of instability is too eager for 1-NN, and the corrected t is not."""


@dataclass(frozen=True, eq=False)
class Passes:
    repeats: int
    tested: Sequence[Ints]
    """The rows of each split, pass by pass."""
    sampling: Sampling

    @functools.cached_property
    def sizes(self) -> Floats:
        return self.sampling.unit_sizes(sum(map(len, self.tested)) // self.repeats)

    def parts(self, metric: Metric, statistics: Sequence[Matrix], scores: Floats) -> Floats | None:
        """A row for each pass and a column for each row of the table. None where some fold is too small to tell."""
        folds = len(self.tested) // self.repeats
        parts = np.empty((self.repeats, sum(map(len, self.tested[:folds]))))
        for split, (rows, values) in enumerate(zip(self.tested, statistics, strict=True)):
            weights = self.sampling.take(rows).weights
            parts[split // folds, rows] = item_parts(metric, values, weights, float(scores.mean())) / folds
        return parts if np.isfinite(parts).all() else None

    def spread(self, scores: Floats, parts: Floats) -> Spread:
        return spread_over_repeats(scores, parts, self.tested, self.sampling.groups, self.sizes)


def passes_of(
    metric: Metric, tested: Sequence[Ints], repeats: int, groups: Ints | None, weights: Floats | None
) -> Passes | None:
    """None unless instability can be measured. `groups` and `weights` are indexed as the rows in `tested` are."""
    if repeats < 2 or not metric.has_parts or len(tested) % repeats or len(tested) < 2 * repeats:
        return None
    if copied_splits(tested, repeats):
        return None
    folds = len(tested) // repeats
    rows = np.unique(np.concatenate(tested[:folds]))
    for start in range(0, len(tested), folds):
        if not np.array_equal(np.sort(np.concatenate(tested[start : start + folds])), rows):
            return None
    codes = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    if (len(rows) if codes is None else codes.max() + 1) < _FEWEST_UNITS:
        return None
    sampling = Sampling(codes, None if weights is None else weights[rows], unit="row")
    return Passes(repeats, [np.searchsorted(rows, part) for part in tested], sampling)


def copied_splits(tested: Sequence[Ints], repeats: int) -> tuple[int, ...] | None:
    """If repeats deal the rows alike, as when only a seed changes: a number for each split that its copies share."""
    folds = len(tested) // repeats
    parts = [np.sort(rows).tobytes() for rows in tested]
    deals = [frozenset(parts[start : start + folds]) for start in range(0, len(parts), folds)]
    if len(set(deals)) == len(deals):
        return None
    numbers: dict[object, int] = {}
    return tuple(numbers.setdefault((deals[at // folds], part), len(numbers)) for at, part in enumerate(parts))
