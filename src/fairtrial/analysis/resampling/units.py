"""Per-item statistics of several runs, reduced to the units that are resampled: groups, or distinct items."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Matrix, Values
from fairtrial.core.hashing import by_content, digest
from fairtrial.core.progress import reported
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import Metric, Weighted
from fairtrial.stats.resampling import block_ranges, weighted_sums
from fairtrial.stats.samples import dot
from fairtrial.stats.tails import sides_of

RunPairs = Sequence[tuple[int, int]]

MANY_UNITS = 5_000
"""From here on, an estimate is so near to linear and normal that drawing resamples adds nothing."""
MANY_FOR_A_MEAN = 1_000
"""A mean is linear to begin with, so only the law of its swaps need be normal."""
_FEWEST_CARRYING, _NO_MOVE = 200, 1e-9
_WORTH_COLLAPSING = 10
_DENSE_CELLS = 1 << 22
_SWAPS_AT_ONCE, _COSTLY_AT_ONCE = 32, 5


class Units(Protocol):
    counts: Ints
    """How many identical units each one stands for."""
    strata: Ints
    width: int
    """How many numbers one resample needs."""
    swaps_at_once: int
    """The fewest that are worth a pass over the units."""
    has_parts: bool
    """Whether leaving each unit out is cheap."""

    def scores(self, weights: Floats) -> Floats:
        """A row for each run, a column for each set of weights on the units."""

    def leaving_one_out(self) -> Floats:
        """A row for each run, a column for each unit."""

    def differing(self, a: int, b: int) -> Ints:
        """The units on which two runs have different statistics."""

    def swapped(self, swaps: Values, pairs: RunPairs, units: Ints | None = None) -> Iterator[Floats]:
        """For each pair, the differences in score after the swaps, which are of `units` or of all."""

    def normal_p(self, a: int, b: int, lead: float) -> float | None:
        """The p-value of a lead, where those differences are normal and drawing them would be slow."""


def with_progress(blocks: Iterator[Values], resamples: int, work: str, *, costly: bool) -> Iterator[Values]:
    """The same resamples. Those that each call a user's function come a few at a time, so that progress shows."""
    advice = "Fewer --resamples would shorten it."
    if costly:
        blocks = (piece for block in blocks for piece in np.array_split(block, math.ceil(len(block) / _COSTLY_AT_ONCE)))
        advice += (
            " If your metric is a mean over the items, write it for one item and mark it with @fairtrial.per_item."
        )
    return reported(blocks, resamples, work, size=len, advice=advice)


def by_normal_law(lead: float, moves: Floats, counts: Ints | None = None) -> float | None:
    """How often a sum of these moves with random signs reaches the lead, if so many units carry it that it is normal.

    `counts` says how many units make each move.
    """
    sizes = np.abs(moves)
    if not (largest := float(sizes.max())) > 0:
        return None
    sizes /= largest
    squares = sizes * sizes
    counted = squares if counts is None else counts * squares
    total = float(counted.sum())
    if not total**2 >= _FEWEST_CARRYING * dot(counted, squares):
        return None
    # Ratings move the sum in steps of twice their least gap, and half a step is the correction for continuity.
    least = float(np.where(sizes > _NO_MOVE, sizes, 1).min())
    return sides_of(max(abs(lead) / largest - least, 0) / math.sqrt(total), math.inf).two_sided


def item_parts(metric: Metric, rows: Matrix, weights: Floats | None, centre: float) -> Floats:
    """How far each item moves the score from `centre`, to first order: for a mean, (value - centre) / n."""
    n = rows.shape[0]
    share = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    if metric.is_mean:
        return np.asarray(share * (rows[:, 0] - centre))
    if metric.placements is not None:
        values, shares = metric.placements(rows, share)
        return np.asarray(np.mean(shares * (values - centre), axis=0))
    units = SummedUnits(metric, [rows], Sampling(weights=weights))
    with np.errstate(all="ignore"):
        score, without = units.scores(units.counts[None].astype(float))[0, 0], units.leaving_one_out()[0]
    return np.asarray((1 - share) * (score - units.on_items(without)) + share * (score - centre))


class SummedUnits:
    """For a metric of column sums: any resample is one product of matrices."""

    has_parts = True

    def __init__(self, metric: Metric, runs: Sequence[Matrix], sampling: Sampling) -> None:
        assert metric.from_sums is not None
        self._formula, self._is_mean, n = metric.from_sums, metric.is_mean, runs[0].shape[0]
        if sampling.weights is not None:
            runs = [_scaled(rows, sampling.weights) for rows in runs]
        self.counts: Ints = np.ones(n, dtype=np.intp)
        self.strata = _usable_strata(sampling, n)
        self._hashes: Values | None = None
        if sampling.groups is not None:
            _, group = np.unique(sampling.groups, return_inverse=True)
            runs = [_summed(rows, group) for rows in runs]
            self.counts, self.strata = (
                np.ones(group.max() + 1, dtype=np.intp),
                np.zeros(group.max() + 1, dtype=np.intp),
            )
        elif _may_repeat(runs[0]):
            hashes = _row_hashes(runs, self.strata)
            _, first, counts = np.unique(hashes, return_index=True, return_counts=True)
            if len(first) * _WORTH_COLLAPSING <= n:
                self._hashes = hashes
                runs, self.counts, self.strata = [rows[first] for rows in runs], counts, self.strata[first]
        self._runs = [_dense(rows) if rows.shape[0] * rows.shape[1] <= _DENSE_CELLS else rows for rows in runs]
        self._totals: list[Floats] = [self.counts.astype(float) @ rows for rows in self._runs]
        self.width = len(runs) * runs[0].shape[1]
        self._all_dense = all(isinstance(rows, np.ndarray) for rows in self._runs)
        self.swaps_at_once = _SWAPS_AT_ONCE if self._all_dense else 1

    def on_items(self, values: Floats) -> Floats:
        """From one value for each distinct item to one for each item."""
        return values if self._hashes is None else values[np.unique(self._hashes, return_inverse=True)[1]]

    @functools.cached_property
    def _side_by_side(self) -> Floats:
        """Single precision is twice as fast, and exact for counts whose sums stay under 2 ** 24."""
        rows: Floats = np.hstack(self._runs, dtype=float)
        small_counts = np.abs(rows).max() * self.counts.sum() < 1 << 24 and not (rows % 1).any()
        return rows.astype(np.float32) if small_counts else rows

    def _sums(self, weights: Values) -> list[Floats]:
        # A lone set of weights gives the scores themselves, and equal runs must get them equal to the last bit.
        if not self._all_dense or len(weights) == 1:
            return [weights.astype(float, copy=False) @ rows for rows in self._runs]
        return [part.T for part in np.split(weighted_sums(weights, self._side_by_side), len(self._runs))]

    def scores(self, weights: Floats) -> Floats:
        return np.array(list(map(self._formula, self._sums(weights))))

    def leaving_one_out(self) -> Floats:
        """The rest of a unit's stratum stands in for it, so each stratum keeps its share."""
        sizes = np.bincount(self.strata, self.counts)[:, None]
        scores = np.empty((len(self._runs), len(self.counts)))
        for run, (rows, total) in enumerate(zip(self._runs, self._totals, strict=True)):
            within = (
                _dense(_summed(_scaled(rows, self.counts.astype(float)), self.strata)) if self.strata.any() else None
            )
            for block in block_ranges(len(self.counts), rows.shape[1]):
                part = slice(block.start, block.stop)
                rest = total - _dense(rows[part])
                if within is not None:
                    rest += (within[self.strata[part]] - _dense(rows[part])) / (sizes[self.strata[part]] - 1)
                scores[run, part] = self._formula(rest)
        return scores

    def differing(self, a: int, b: int) -> Ints:
        return np.flatnonzero(np.ravel((self._runs[a] != self._runs[b]).sum(axis=1)))

    def swapped(self, swaps: Values, pairs: RunPairs, units: Ints | None = None) -> Iterator[Floats]:
        moved = (
            dict(enumerate(self._sums(swaps)))
            if units is None
            else {run: swaps @ self._runs[run][units] for run in set().union(*pairs)}
        )
        for a, b in pairs:
            gain = moved[b] - moved[a]
            yield self._formula(self._totals[a] + gain) - self._formula(self._totals[b] - gain)

    def normal_p(self, a: int, b: int, lead: float) -> float | None:
        if not self._is_mean or self.counts.sum() <= MANY_FOR_A_MEAN:
            return None
        return by_normal_law(lead, (self._runs[a][:, 0] - self._runs[b][:, 0]) / self._totals[a][1], self.counts)


class WeightedUnits:
    """For any other metric. A swap is a set of weights on the two runs' items, stacked."""

    has_parts = False

    def __init__(self, metric: Metric, runs: Sequence[Matrix], sampling: Sampling) -> None:
        self._metric, self._runs, n = metric, runs, len(runs[0])
        self._weights = sampling.weights
        self._unit = None if sampling.groups is None else np.unique(sampling.groups, return_inverse=True)[1]
        self._stacked: dict[tuple[int, int], Weighted] = {}
        self.counts: Ints = np.ones(n if self._unit is None else self._unit.max() + 1, dtype=np.intp)
        self.strata: Ints = np.zeros_like(self.counts)
        self.width, self.swaps_at_once = 4 * n, 1

    @functools.cached_property
    def _scorers(self) -> list[Weighted]:
        return [self._metric.weighted(rows) for rows in self._runs]

    def scores(self, weights: Floats) -> Floats:
        each = self._on_items(weights)
        return np.array([score(each) for score in self._scorers])

    def leaving_one_out(self) -> Floats:
        units = np.arange(len(self.counts))
        return np.hstack(
            [self.scores((units != units[block, None]).astype(float)) for block in block_ranges(len(units), self.width)]
        )

    def differing(self, a: int, b: int) -> Ints:
        first, second = self._runs[a], self._runs[b]
        items = np.flatnonzero((_differ(first, second) if first.dtype == object else first != second).any(axis=1))
        return items if self._unit is None else np.unique(self._unit[items])

    def swapped(self, swaps: Values, pairs: RunPairs, units: Ints | None = None) -> Iterator[Floats]:
        if units is not None:
            some, swaps = swaps, np.zeros((len(swaps), len(self.counts)))
            swaps[:, units] = some
        swaps = swaps.astype(float, copy=False)
        moved, kept = self._on_items(swaps), self._on_items(self.counts.astype(float) - swaps)
        first, second = np.hstack([kept, moved]), np.hstack([moved, kept])
        for a, b in pairs:
            if (a, b) not in self._stacked:
                self._stacked[a, b] = self._metric.weighted(np.vstack([self._runs[a], self._runs[b]]))
            yield self._stacked[a, b](first) - self._stacked[a, b](second)

    def normal_p(self, a: int, b: int, lead: float) -> float | None:
        return None

    @property
    def _item_weights(self) -> Floats:
        return np.ones(len(self._runs[0])) if self._weights is None else self._weights

    def _on_units(self, parts: Floats) -> Floats:
        return parts if self._unit is None else np.bincount(self._unit, parts).astype(float)

    def _on_items(self, weights: Floats) -> Floats:
        each = weights if self._unit is None else weights.take(self._unit, axis=1)
        return each if self._weights is None else each * self._weights


def _are_unlike(first: Any, second: Any) -> bool:
    """The user's objects may answer `!=` with an array, or with an error."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray) and not first.dtype.hasobject:
        return not np.array_equal(first, second)
    try:
        return first is not second and bool(first != second)
    except Exception:
        return digest(by_content([first])) != digest(by_content([second]))


def _differ(first: Values, second: Values) -> Values:
    return np.asarray(np.frompyfunc(_are_unlike, 2, 1)(first, second), dtype=bool)


def _usable_strata(sampling: Sampling, n: int) -> Ints:
    """A stratum of one item has no variance of its own, and then none are used."""
    if sampling.strata is not None:
        _, strata, sizes = np.unique(sampling.strata, return_inverse=True, return_counts=True)
        if sizes.min() > 1:
            return strata
    return np.zeros(n, dtype=np.intp)


def _dense(rows: Matrix) -> Values:
    return rows if isinstance(rows, np.ndarray) else np.asarray(rows.toarray())


def _scaled(rows: Matrix, weights: Floats) -> Matrix:
    return rows * weights[:, None] if isinstance(rows, np.ndarray) else (rows * weights[:, None]).tocsr()


def _summed(rows: Matrix, unit: Ints) -> Matrix:
    if isinstance(rows, np.ndarray):
        return np.column_stack([np.bincount(unit, column) for column in rows.T])
    return type(rows)((np.ones(len(unit)), (unit, np.arange(len(unit))))) @ rows


def _may_repeat(rows: Matrix) -> bool:
    """Whether items may be equal often enough to be drawn together. One column is soon sorted."""
    if not isinstance(rows, np.ndarray):
        return True
    return (1 + int(np.count_nonzero(np.diff(np.sort(rows[:, 0]))))) * _WORTH_COLLAPSING <= len(rows)


def _row_hashes(runs: Sequence[Matrix], strata: Ints) -> Values:
    """64 bits of each item's statistics in all runs. Sorting these is many times faster than sorting rows."""

    def mixed(bits: Values) -> Values:
        # The finaliser of SplitMix64.
        bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
        return np.asarray(bits ^ (bits >> 31))

    hashes: Values = strata.astype(np.uint64)
    for rows in runs:
        if isinstance(rows, np.ndarray):
            for column in rows.T:
                hashes = mixed(mixed(hashes) + (column + 0.0).view(np.uint64))
        else:
            cells = mixed(mixed(rows.indices.astype(np.uint64) + 1) + rows.data.view(np.uint64))
            running = np.concatenate([np.zeros(1, np.uint64), cells.cumsum()])
            hashes = mixed(mixed(hashes) + np.diff(running[rows.indptr]))
    return hashes
