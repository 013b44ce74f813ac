"""The power of the tests that give the verdicts."""

import numpy as np

from fairtrial.stats.inference import t_quantile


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
