"""An estimate that knows how far each unit moves it, and the jackknife that finds this for any function of sums."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    parts: Floats
    """One for each item or group. Their squares add up to the variance that the units show."""
    df: float
    unseen: float = 0.0
    """Further variance, that no unit shows."""

    @property
    def se(self) -> float:
        return math.sqrt(self.parts @ self.parts + self.unseen)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Of two estimates on the same units, which therefore move together."""
        return self._less(other, self.parts - other.parts)

    def less_independent(self, other: "Estimate") -> "Estimate":
        """The difference from one that rests on other units."""
        return self._less(other, np.concatenate([self.parts, -other.parts]))

    def _less(self, other: "Estimate", parts: Floats) -> "Estimate":
        return Estimate(self.value - other.value, parts, min(self.df, other.df), self.unseen + other.unseen)


def sums_by_unit(statistics: Sequence[Floats | Bools], units: Ints) -> Floats:
    """A row for each statistic, and a column for each unit."""
    return np.array([np.bincount(units, values) for values in statistics], dtype=float)


def jackknife(from_sums: Callable[[Floats], Floats], sums: Floats) -> Estimate:
    """`from_sums` takes a row for each statistic, and gives an estimate for each column."""
    total, units = sums.sum(axis=1, keepdims=True), sums.shape[1]
    without = from_sums(total - sums)
    return Estimate(float(from_sums(total)[0]), (without.mean() - without) * math.sqrt(1 - 1 / units), units - 1)


def jackknifed_mean(values: Floats, units: Ints, weights: Floats | None = None) -> Estimate:
    """Of the values that are not NaN."""
    each = np.ones(len(values)) if weights is None else weights
    sums = sums_by_unit([each * np.nan_to_num(values), each * ~np.isnan(values)], units)
    return jackknife(lambda totals: totals[0] / totals[1], sums)
