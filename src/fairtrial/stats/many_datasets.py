"""Ranks of several systems over many data sets (Demšar 2006)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_alpha
from fairtrial.stats.samples import NOISE, merged, midranks, sample
from fairtrial.stats.search import least_effect


@dataclass(frozen=True)
class Friedman:
    """`chi2` and `f` are not corrected for ties. `f` is infinite when all data sets agree."""

    mean_ranks: tuple[float, ...]
    chi2: float
    chi2_ties: float
    f: float
    p: float
    critical_difference: float


def friedman(scores: ArrayLike, *, lower_is_better: bool = False, alpha: float = 0.05) -> Friedman:
    """Friedman's test with Iman and Davenport's F, and Nemenyi's critical difference.

    `scores` has a row for each data set and a column for each system. Rank 1 is the best.

    >>> friedman([[0.9, 0.8, 0.7]] * 10).chi2
    20.0
    """
    check_alpha(alpha)
    table = sample(scores, "scores", least=2, ndim=2)
    n, k = table.shape
    if k < 2:
        raise InputError("scores has one column. Ranking needs two systems or more.")
    ranks = row_ranks(table if lower_is_better else -table)
    # Sums of ranks are exact halves, so complete agreement is found with no tolerance.
    between = float(((ranks.sum(axis=0) - n * (k + 1) / 2) ** 2).sum())
    total = float(((ranks - (k + 1) / 2) ** 2).sum())
    chi2 = 12 * between / (n * k * (k + 1))
    if 12 * between == n * n * k * (k * k - 1):
        f, p = math.inf, max(math.exp(-(n - 1) * math.lgamma(k + 1)), math.ulp(0.0))
    else:
        f = (n - 1) * chi2 / (n * (k - 1) - chi2)
        p = max(float(special.fdtrc(k - 1, (k - 1) * (n - 1), f)), math.ulp(0.0))
    reach = _range_quantile(alpha, k) / math.sqrt(2) * rank_se(n, k)
    chi2_ties = (k - 1) * between / total if total else 0.0
    return Friedman(tuple(ranks.mean(axis=0).tolist()), chi2, chi2_ties, f, p, reach)


def row_ranks(table: Floats) -> Floats:
    return midranks(merged(table, NOISE * np.abs(table)))


def rank_se(n: int, k: int) -> float:
    """The standard error of a difference in mean ranks, were all systems alike."""
    return math.sqrt(k * (k + 1) / (6 * n))


def nemenyi_p(rank_gap: float, n: int, k: int) -> float:
    """Already adjusted for all pairs of the k systems."""
    z = abs(rank_gap) / rank_se(n, k)
    # Far in the tail the integral's grid ends; the bounds from one pair and from all of them do not.
    one_pair = max(2 * float(special.ndtr(-z)), math.ulp(0.0))
    return min(max(_range_above(z * math.sqrt(2), k), one_pair), one_pair * math.comb(k, 2), 1.0)


_WIDEST_RANGE = 30.0
_GRID = np.linspace(-8, 16, 385)
_DENSITY = np.exp(-(_GRID**2) / 2) / math.sqrt(2 * math.pi) * (_GRID[1] - _GRID[0])


def _range_above(width: float, k: int) -> float:
    """The chance that k standard normal values span more than this, by the trapezoid rule over their highest.

    By hand, since SciPy's `studentized_range` takes over half a second to import and a millisecond a pair.
    """
    below = special.ndtr(_GRID)
    with np.errstate(divide="ignore"):
        some_too_low = -np.expm1((k - 1) * np.log1p(-np.minimum(special.ndtr(_GRID - width) / below, 1)))
    return float(k * _DENSITY @ (below ** (k - 1) * some_too_low))


def _range_quantile(alpha: float, k: int) -> float:
    return least_effect(lambda width: _range_above(width, k) <= alpha, _WIDEST_RANGE) or _WIDEST_RANGE
