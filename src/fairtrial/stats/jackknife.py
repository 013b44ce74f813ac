"""The jackknife of an estimate that is a function of sums."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Jackknifed:
    estimate: float
    parts: Floats
    """How far each unit moves it."""

    @property
    def se(self) -> float:
        return math.sqrt(self.parts @ self.parts * (1 - 1 / len(self.parts)))

    def __sub__(self, other: "Jackknifed") -> "Jackknifed":
        return Jackknifed(self.estimate - other.estimate, self.parts - other.parts)


def sums_by_unit(statistics: Sequence[Floats | Bools], units: Ints) -> Floats:
    """A row for each statistic, and a column for each unit."""
    return np.array([np.bincount(units, values) for values in statistics], dtype=float)


def jackknife(from_sums: Callable[[Floats], Floats], sums: Floats) -> Jackknifed:
    """`from_sums` takes a row for each statistic, and gives an estimate for each column."""
    total = sums.sum(axis=1, keepdims=True)
    without = from_sums(total - sums)
    return Jackknifed(float(from_sums(total)[0]), without.mean() - without)


def jackknifed_mean(values: Floats, units: Ints) -> Jackknifed:
    """Of the values that are not NaN."""
    sums = sums_by_unit([np.nan_to_num(values), ~np.isnan(values)], units)
    return jackknife(lambda totals: totals[0] / totals[1], sums)
