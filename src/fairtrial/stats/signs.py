"""Paired tests that use only the signs and ranks of the differences."""

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.arrays import Floats
from fairtrial.core.judging import checked_alternative
from fairtrial.stats.inference import Inference
from fairtrial.stats.permutations import permutation_test
from fairtrial.stats.proportions import binomial_p
from fairtrial.stats.samples import differences, midranks

_ENUMERATED = 13
"""SciPy also tries every sign up to here, but takes a second for it where there are ties."""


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
    side = checked_alternative(alternative)
    gaps = differences(a, b)
    ranks = signed_ranks(gaps)
    rank_sum = float(len(gaps) * (len(gaps) + 1) / 4 + ranks.sum() / 2)
    if len(np.unique(ranks[ranks != 0])) <= 1:
        # Equal ranks of one sign, or none at all: the exact answer is the sign test's.
        p = sign_test(gaps, alternative=side).p
    elif len(gaps) <= _ENUMERATED:
        p = permutation_test(ranks, alternative=side).p
    else:
        from scipy import stats

        p = max(float(stats.wilcoxon(gaps, zero_method="zsplit", alternative=side).pvalue), np.spacing(0.0))
    return Inference(float(np.median(gaps)), p, statistic=rank_sum)


def signed_ranks(gaps: Floats) -> Floats:
    return np.sign(gaps) * midranks(np.abs(gaps))
