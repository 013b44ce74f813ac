"""Paired tests that use only the signs and ranks of the differences."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.arrays import Floats
from fairtrial.stats.inference import Inference, sided, t_above
from fairtrial.stats.proportions import binomial_p
from fairtrial.stats.samples import differences, midranks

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
