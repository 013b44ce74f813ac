"""The power of the tests that give the verdicts, and the size or effect that reaches a wanted power."""

import math
from collections.abc import Callable

import numpy as np
from scipy import stats

from fairtrial.stats.inference import t_quantile

MOST_UNITS = 10**10


def t_power(effect: float, se: float, df: float, alpha: float) -> float:
    """The chance of a verdict in the right direction."""
    if effect / se > 60 and df > 2:
        return 1.0
    return float(stats.nct.sf(t_quantile(1 - alpha / 2, df), df, effect / se))


def mcnemar_power(effect: float, disagreement: float, n: int, alpha: float) -> float:
    """Of the exact test, over the number of items on which the two disagree. The normal formula promises more."""
    low, high = stats.binom.interval(1 - 1e-9, n, disagreement)
    counts = np.unique(np.linspace(low, high, 2000).round())
    chance = stats.binom.pmf(counts, n, disagreement)
    wins = stats.binom.isf(alpha / 2 * (1 - 1e-9), counts, 0.5)
    return float(chance @ stats.binom.sf(wins, counts, min(1, (1 + effect / disagreement) / 2)) / chance.sum())


def least_size(enough: Callable[[int], bool], start: int = 2) -> int | None:
    """None if no size is enough."""
    low, high = start - 1, start
    while not enough(high):
        if high > MOST_UNITS:
            return None
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def least_effect(enough: Callable[[float], bool], most: float) -> float | None:
    if not enough(most):
        return None
    low, high = most * 1e-12, most
    for _ in range(45):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
