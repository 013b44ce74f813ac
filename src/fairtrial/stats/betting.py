"""Tests and intervals for a bounded mean that hold however often one looks (Waudby-Smith and Ramdas 2024).

A gambler stakes a fixed share of their wealth on each score's lying above some value. If the true mean is no higher,
the game is at best fair, and the chance that their wealth ever grows 1/alpha times is at most alpha (Ville 1939).
"""

import functools
import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.stats.tails import Sides

STAKES = np.array([0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
_SHARES = np.array([0.5, 0.5, 1, 1, 1, 1, 1, 1, 1]) / 8
"""How the first wealth is dealt among the stakes. The two least serve only for tiny gaps on very many items."""
_EDGE = 1e-12
_Values = TypeVar("_Values", float, Floats)


def log_gains(scores: Floats, value: float) -> Floats:
    """For scores from 0 to 1, and a bet that their mean is above the value. It adds an axis for the stakes."""
    return np.asarray(np.log1p(STAKES * (scores[..., None] / max(value, _EDGE) - 1)))


def log_e_value(log_wealth: Floats) -> Floats:
    """Over the last axis, which is that of the stakes."""
    most = log_wealth.max(axis=-1)
    return np.asarray(most + np.log(np.exp(log_wealth - most[..., None]) @ _SHARES))


@dataclass(frozen=True, eq=False)
class Stream:
    """Independent scores in the order in which they came, and the least and the most that any could be."""

    values: Floats
    low: float
    high: float

    def __sub__(self, other: "Stream") -> "Stream":
        """On the items that both have."""
        n = min(len(self.values), len(other.values))
        return Stream(self.values[:n] - other.values[:n], self.low - other.high, self.high - other.low)

    def first(self, count: int) -> "Stream":
        return Stream(self.values[:count], self.low, self.high)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    def tails(self, value: float) -> Sides:
        above, below = (math.exp(-max(self._evidence(value, side), 0)) for side in (1, -1))
        return Sides(max(above, math.ulp(0.0)), max(below, math.ulp(0.0)))

    def interval(self, alpha: float) -> tuple[float, float]:
        """The values that neither bet has ruled out, each at half of alpha."""
        from scipy.optimize import brentq

        def end(side: int, bound: float) -> float:
            def excess(value: float) -> float:
                return self._evidence(value, side) - math.log(2 / alpha)

            return (
                float(brentq(excess, bound, self.mean, xtol=_EDGE * (self.high - self.low)))
                if excess(bound) > 0
                else bound
            )

        return end(1, self.low), end(-1, self.high)

    def course(self, value: float, side: int) -> Floats:
        """The log e-value after each score, for a mean above the value (`side` 1) or below it (-1)."""
        gains = log_gains(self._share(self.values, side).clip(0, 1), self._share(value, side))
        return log_e_value(gains.cumsum(axis=0))

    def _evidence(self, value: float, side: int) -> float:
        """The last of `course`. It does not depend on the order, so each distinct score is taken once."""
        distinct, counts = self._distinct
        return float(log_e_value(counts @ log_gains(distinct[side], self._share(value, side))))

    @functools.cached_property
    def _distinct(self) -> tuple[dict[int, Floats], Floats]:
        distinct, counts = np.unique(self.values, return_counts=True)
        return {side: self._share(distinct, side).clip(0, 1) for side in (1, -1)}, counts.astype(float)

    def _share(self, values: _Values, side: int) -> _Values:
        """Of the range, from the end that the bet is against."""
        return (values - self.low if side > 0 else self.high - values) / (self.high - self.low)
