"""The power of tests: the smallest difference that each finds four times in five, and the least size that is enough.

The detectable difference is found in every comparison, so it does without `scipy.stats`, whose import takes half a
second.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
from scipy import special

from fairtrial.core.arrays import Floats
from fairtrial.core.seeds import generator
from fairtrial.stats.inference import t_quantile
from fairtrial.stats.skew import unequal_df, unevenness, widening

POWER = 0.82
"""A little over the 80% that is promised: a standard error is more often too small than too large, and grows with
the gap."""
_FEW_DISAGREEMENTS, _MOST_DISAGREEMENTS = 25, 400
MOST_FLIPPED = 14
_DRAWS, _MOST_CELLS, _MOST_UNEQUAL = 4000, 1 << 22, 1000
_COARSE = 12
"""With fewer patterns of signs than this in its tail, a permutation test is weaker than the t-test."""

MOST_UNITS = 10**10


def t_power(effect: float, se: float, df: float, alpha: float) -> float:
    """The chance of a verdict in the right direction."""
    from scipy import stats

    if effect / se > 60 and df > 2:
        return 1.0
    return float(stats.nct.sf(t_quantile(1 - alpha / 2, df), df, effect / se))


def mcnemar_power(effect: float, disagreement: float, n: int, alpha: float) -> float:
    """The power of the exact test, averaged over the number of disagreements. The normal formula overstates it."""
    from scipy import stats

    low, high = stats.binom.interval(1 - 1e-9, n, disagreement)
    counts = np.unique(np.linspace(low, high, 2000).round())
    chance = stats.binom.pmf(counts, n, disagreement)
    wins = stats.binom.isf(alpha / 2 * (1 - 1e-9), counts, 0.5)
    return float(chance @ stats.binom.sf(wins, counts, min(1, (1 + effect / disagreement) / 2)) / chance.sum())


def by_t(se: float, df: float, level: float, sd: float | None = None) -> float:
    """What a t-test detects. `sd` is how much the estimate really varies, if the test uses a larger `se`."""
    return se * t_quantile(1 - level / 2, df) + (se if sd is None else sd) * t_quantile(POWER, df)


def by_mcnemar(only_a: int, only_b: int, n: int, level: float) -> float | None:
    """The smallest gap in accuracy that McNemar's test detects, or None if it detects none.

    The better system gains the gap on items that the two now agree on, so a gap adds to their disagreements.
    """
    # The smaller of two counts is too small on average, where they are near each other.
    behind = min(only_a, only_b) + min(abs(only_a - only_b) / 2, 0.3 * math.sqrt(only_a + only_b))
    if behind <= _FEW_DISAGREEMENTS:
        return _by_exact_mcnemar(round(4 * behind) / 4, n, level)
    z, z_power, gap = t_quantile(1 - level / 2, math.inf), t_quantile(POWER, math.inf), 0.0
    for _ in range(8):
        gap = 1 + z * math.sqrt(2 * behind + gap) + z_power * math.sqrt(2 * behind + gap / 2)
    return gap / n if gap <= n else None


@functools.lru_cache(maxsize=1024)
def _by_exact_mcnemar(behind: float, n: int, level: float) -> float | None:
    counts = np.arange(min(n, _MOST_DISAGREEMENTS) + 1)
    fewest = _most_losses(level)[counts]

    def power(gap: float) -> float:
        # Where the two already disagree on nearly all items, the gap comes out of the worse one's share.
        lost = min(behind, (n - gap) / 2)
        chance = np.diff(special.bdtr(counts, n, min((2 * lost + gap) / n, 1)), prepend=0)
        return float(chance @ np.where(fewest < 0, 0, special.bdtr(fewest.clip(0), counts, lost / (2 * lost + gap))))

    low, high = 0.0, min(n, _MOST_DISAGREEMENTS / 2)
    if power(high) < POWER:
        return None
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (low, middle) if power(middle) >= POWER else (middle, high)
    return high / n


@functools.lru_cache(maxsize=16)
def _most_losses(level: float) -> Floats:
    """For each number of disagreements, the most that the winner may lose; -1 where none is few enough."""
    counts = np.arange(_MOST_DISAGREEMENTS + 1)[:, None]
    losses = np.minimum(np.arange(_MOST_DISAGREEMENTS // 2 + 1), counts)
    return np.asarray((2 * special.bdtr(losses, counts, 0.5) < level).sum(axis=1) - 1)


def by_simulation(sizes: Floats, level: float, *, flipped: bool, skewed: bool) -> float | None:
    """The detectable gap in standard errors, for normal differences of units of these sizes. None if `by_t` holds.

    `flipped` says that a permutation test must agree, and `skewed` that the interval allows for skew.
    """
    n = len(sizes)
    flipped = flipped and n <= MOST_FLIPPED and level * 2 ** (n - 1) < _COARSE
    if n < 2 or (not flipped and not (skewed and n <= _MOST_UNEQUAL)):
        return None
    draws = min(_DRAWS, _MOST_CELLS // (2**n if flipped else n))
    # A group's noise lies between that of independent items and that of copies of one.
    sums = generator(0, "detectable").normal(size=(draws, n)) * sizes**0.75
    mean = sums.sum(axis=1) / sizes.sum()
    parts = (sums - mean[:, None] * sizes) / (sizes.sum() - sizes)
    parts -= parts.mean(axis=1, keepdims=True)
    squares = (parts * parts).sum(axis=1)
    se = np.sqrt(squares * (1 - 1 / n))
    quantile = t_quantile(1 - level / 2, unequal_df(sizes) if skewed else n - 1)
    against = np.maximum(-(parts * parts * parts).sum(axis=1) / squares**1.5, 0) if skewed else 0
    needed = se * (quantile + against * unevenness(sizes) * widening(quantile)) - mean
    if flipped:
        # Flipping some units gives as large a sum exactly where their mean is not above 0 (Hartigan 1969).
        subsets = np.arange(1, 2**n)[None] >> np.arange(n)[:, None] & 1
        allowed = math.ceil(level * 2 ** (n - 1)) - 2
        needed = np.maximum(needed, -np.partition(sums @ (subsets / (sizes @ subsets)), allowed, axis=1)[:, allowed])
    return float(np.quantile(needed, POWER) / np.median(se))


def least_size(enough: Callable[[int], bool], start: int = 2) -> int | None:
    """The least size from `start` up for which `enough` holds, by doubling and bisection. None if there is none."""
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
