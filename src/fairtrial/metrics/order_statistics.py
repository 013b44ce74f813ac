"""Order statistics under many sets of weights. Values are sorted once; each resample is a running sum."""

import functools

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.metrics.metric import Weighted

_MANY = 2_000
"""From so many values, a call for each resample is quicker than one pass over all resamples."""


class Ties:
    """The distinct values of an array, from the lowest, and the weight that falls on each."""

    def __init__(self, values: Floats) -> None:
        self.distinct, self.position = np.unique(values, return_inverse=True)

    @functools.cached_property
    def _order(self) -> Ints:
        return np.argsort(self.position, kind="stable")

    @functools.cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.position[self._order], np.arange(len(self.distinct)))

    def totals(self, weights: Floats) -> Floats:
        if len(self.position) >= _MANY:
            return np.array([np.bincount(self.position, row) for row in weights], dtype=float)
        ordered = weights.take(self._order, axis=1)
        if len(self._starts) == len(self._order):
            return ordered
        return np.add.reduceat(ordered, self._starts, axis=1)

    def ranks(self, weights: Floats) -> Floats:
        """For each item, the weight below it plus half the weight tied with it."""
        totals = self.totals(weights)
        ranks: Floats = (totals.cumsum(axis=1) - totals / 2).take(self.position, axis=1)
        return ranks

    def first_past(self, running: Floats, weight: Floats) -> Floats:
        """The lowest value at which the running weight exceeds `weight`."""
        if len(self.distinct) >= _MANY:
            place = np.array([row.searchsorted(limit, "right") for row, limit in zip(running, weight, strict=True)])
        else:
            place = (running <= weight[:, None]).sum(axis=1)
        found: Floats = self.distinct[np.minimum(place, len(self.distinct) - 1)]
        return found


def rank_shares(values: Floats) -> Floats:
    """Values as their ranks, which puts the scores of different systems on one scale for swapping."""
    shares: Floats = Ties(values).ranks(np.ones((1, len(values))))[0] / len(values)
    return shares


def quantile(values: Floats, share: float) -> Weighted:
    """NumPy's quantile of the items, each repeated as often as its weight."""
    ties = Ties(values)

    def score(weights: Floats) -> Floats:
        running = ties.totals(weights).cumsum(axis=1)
        total = running[:, -1]
        if share in (0, 0.5, 1):
            # These three do not depend on the scale of the weights.
            below, above = (np.clip(share + step, 1e-12, 1 - 1e-12) * total for step in (-1e-12, 1e-12))
            return (ties.first_past(running, below) + ties.first_past(running, above)) / 2
        whole, part = np.divmod(share * np.maximum(total - 1, 0), 1)
        low, high = (ties.first_past(running, np.minimum(whole + step, total * (1 - 1e-12))) for step in (0, 1))
        between: Floats = low + part * (high - low)
        return between

    return score


def trimmed_mean(values: Floats, share: float) -> Weighted:
    ties = Ties(values)

    def score(weights: Floats) -> Floats:
        running = ties.totals(weights).cumsum(axis=1)
        total = running[:, -1:]
        cut = np.floor(share * total)
        kept = np.diff(np.clip(running, cut, total - cut), prepend=cut, axis=1)
        mean: Floats = kept @ ties.distinct / kept.sum(axis=1)
        return mean

    return score
