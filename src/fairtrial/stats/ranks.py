"""Tests on signs and ranks: of paired differences, and of several systems over many data sets (Demšar 2006)."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_alpha
from fairtrial.stats.inference import Inference, sided, t_above
from fairtrial.stats.power import least_effect
from fairtrial.stats.proportions import binomial_p
from fairtrial.stats.samples import NOISE, differences, merged, midranks, sample

_ENUMERATED, _EXACT_WITHOUT_TIES = 13, 50


def sign_test(a: ArrayLike, b: ArrayLike | None = None, *, alternative: str = "two-sided") -> Inference:
    """The exact test of wins against losses; ties are left out.

    The estimate is the median difference and the statistic the number of wins.

    >>> sign_test([1, 1, 1, 1, 1, 1]).p
    0.03125
    """
    gaps = differences(a, b)
    wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
    return Inference(float(np.median(gaps)), binomial_p(wins, losses, alternative), statistic=wins)


def wilcoxon(a: ArrayLike, b: ArrayLike | None = None, *, alternative: str = "two-sided") -> Inference:
    """Wilcoxon's signed-rank test, with the ranks of zeros split between the sides (Demšar 2006).

    The estimate is the median difference and the statistic R+, the sum of the ranks where `a` is higher.

    >>> wilcoxon([3, 1, 4, -2, 5]).statistic
    13.0
    """
    return wilcoxon_of_rows(differences(a, b)[None], alternative)[0]


def wilcoxon_of_rows(gaps: Floats, alternative: str = "two-sided") -> list[Inference]:
    """For each row of differences. It chooses between the exact and the normal law as SciPy does, whose test takes a
    millisecond for each pair."""
    ranks, n = midranks(np.abs(gaps)), gaps.shape[1]
    signed = np.sign(gaps) * ranks
    leads, squares = signed.sum(axis=1), (ranks * ranks).sum(axis=1)
    untied = (squares == n * (n + 1) * (2 * n + 1) / 6) & gaps.all(axis=1)
    one_size = ((np.abs(signed) == ranks.max(axis=1, keepdims=True)) | (gaps == 0)).all(axis=1)
    found = []
    for row, (lead, median) in enumerate(zip(leads.tolist(), np.median(gaps, axis=1).tolist(), strict=True)):
        if one_size[row]:
            # Equal ranks, or none at all: the exact answer is the sign test's.
            p = sign_test(gaps[row], alternative=alternative).p
        elif n <= _ENUMERATED or (untied[row] and n <= _EXACT_WITHOUT_TIES):
            sizes = (
                range(2, 2 * n + 1, 2) if untied[row] else sorted((2 * ranks[row, gaps[row] != 0]).astype(int).tolist())
            )
            at_least = _chances(tuple(sizes))
            ahead = round((len(at_least) - 1 + 2 * lead) / 2)
            p = sided(at_least[ahead], at_least[-1 - ahead], alternative)
        else:
            z = lead / math.sqrt(squares[row])
            p = sided(t_above(z, math.inf), t_above(-z, math.inf), alternative)
        found.append(Inference(median, p, statistic=n * (n + 1) / 4 + lead / 2))
    return found


@functools.lru_cache(maxsize=1024)
def _chances(sizes: tuple[int, ...]) -> list[float]:
    """For each whole number, the chance that a random half of the sizes adds up to at least that."""
    chances = np.zeros(sum(sizes) + 1)
    chances[0] = 1
    for size in sizes:
        chances = (chances + np.roll(chances, size)) / 2
    at_least: list[float] = chances[::-1].cumsum()[::-1].tolist()
    return at_least


def signed_ranks(gaps: Floats) -> Floats:
    return np.sign(gaps) * midranks(np.abs(gaps))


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
