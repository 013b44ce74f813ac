"""Tests of means. A paired test takes `a` and `b`, or their differences alone as `a`."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import check_margin
from fairtrial.stats.inference import Inference, Interval, satterthwaite, sided, student, t_interval, two_one_sided
from fairtrial.stats.samples import NOISE, differences, sample, variance


def mean_interval(values: ArrayLike, *, method: str = "t", alpha: float = 0.05) -> Interval:
    """The mean, its standard error s/√n, and a "t" or "normal" interval.

    >>> mean_interval([1, 0, 0, 0]).se
    0.25
    """
    data = sample(values, "values", least=2)
    df = len(data) - 1 if choose(method, ("t", "normal"), "There is no method") == "t" else math.inf
    return t_interval(data.mean(), corrected_se(data, 0), df, alpha)


def paired_t(
    a: ArrayLike, b: ArrayLike | None = None, *, alpha: float = 0.05, alternative: str = "two-sided"
) -> Inference:
    """Student's test for independent pairs. On cross-validation folds use `corrected_t`.

    >>> round(paired_t([0.02, 0.04, 0.0, 0.03, 0.01]).p, 3)
    0.047
    """
    return corrected_t(a, b, test_share=0, alpha=alpha, alternative=alternative)


def paired_t_of_rows(gaps: Floats, alpha: float) -> list[Inference]:
    """`paired_t` for each row of differences."""
    n = gaps.shape[1]
    constant = np.ptp(gaps, axis=1) <= NOISE * np.abs(gaps).max(axis=1)
    errors = np.where(constant, 0, np.sqrt(gaps.var(axis=1, ddof=1) / n))
    means = gaps.mean(axis=1).tolist()
    return [student(mean, se, df=n - 1, alpha=alpha) for mean, se in zip(means, errors.tolist(), strict=True)]


def corrected_t(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    test_share: float,
    strength: float = 1,
    alpha: float = 0.05,
    alternative: str = "two-sided",
) -> Inference:
    """Test per-split differences whose training sets overlap (Nadeau and Bengio 2003).

    `test_share` is the share of the rows that each split tests on: 1/K for K folds. `strength`
    multiplies the correction: 1 is the published test, and 2 holds for unstable learners too.

    >>> round(corrected_t([0.02, 0.04, 0.0, 0.03, 0.01], test_share=0.2).statistic, 3)
    1.886
    """
    gaps = differences(a, b, least=2)
    se = corrected_se(gaps, test_share, strength)
    return student(gaps.mean(), se, df=len(gaps) - 1, alpha=alpha, alternative=alternative)


def corrected_se(values: Floats, test_share: float, strength: float = 1) -> float:
    if not 0 <= test_share < 1:
        raise InputError(f"test_share is {test_share}. Give a share below 1, such as 0.2 for 5 folds.")
    return math.sqrt(variance(values) * (1 / len(values) + strength * test_share / (1 - test_share)))


def halves_se(pairs: Floats) -> float:
    """The standard error of a mean over pairs of disjoint halves, from the gap between the independent two of each."""
    return math.sqrt(float(np.mean(differences(pairs[:, 0], pairs[:, 1]) ** 2)) / 4)


def welch_t(a: ArrayLike, b: ArrayLike, *, alpha: float = 0.05, alternative: str = "two-sided") -> Inference:
    """Test the means of two independent samples whose variances may differ (Welch 1947).

    >>> round(welch_t([4, 5, 6], [1, 2, 3]).p, 3)
    0.021
    """
    first, second = sample(a, "a", least=2), sample(b, "b", least=2)
    se, df = satterthwaite([(variance(side) / len(side), len(side) - 1) for side in (first, second)])
    gap = float(differences([first.mean()], [second.mean()])[0])
    result = student(gap, se, df=df, alpha=alpha, alternative=alternative)
    if se > 0:
        return result
    # Two constant samples: only one way to deal the values parts them this cleanly.
    cleanest = 1 / math.comb(len(first) + len(second), len(first))
    p = sided(cleanest if gap > 0 else 1, cleanest if gap < 0 else 1, alternative)
    return dataclasses.replace(result, p=p)


def equivalence(
    a: ArrayLike, b: ArrayLike | None = None, *, margin: float, test_share: float = 0, alpha: float = 0.05
) -> Inference:
    """Two one-sided paired t-tests: a small p shows that the mean difference lies within ±`margin`.

    The interval is the one of level 1 - 2 alpha that matches the test. For folds, give `test_share`.

    >>> equivalence([0.01, -0.01, 0.0, 0.005, -0.005], margin=0.02).p < 0.05
    True
    """
    check_margin(margin)
    gaps = differences(a, b, least=2)
    se, df = corrected_se(gaps, test_share), len(gaps) - 1
    estimate = float(gaps.mean())
    low = t_interval(estimate, se, df, alpha, "greater").low
    return Inference(estimate, two_one_sided(estimate, se, df, margin), se, low, 2 * estimate - low, df=df)


def five_by_two_t(a: ArrayLike, b: ArrayLike | None = None, *, alternative: str = "two-sided") -> Inference:
    """Dietterich's (1998) test on 5 repeats of 2 folds, given repeat by repeat.

    >>> five_by_two_t([0.03, 0.01, 0.02, 0.02, 0.04, 0.01, 0.03, 0.02, 0.01, 0.02]).df
    5.0
    """
    gaps, within = _five_by_two(a, b)
    first = student(gaps[0], math.sqrt(within), df=5, alpha=0.05, alternative=alternative)
    return Inference(float(gaps.mean()), first.p, statistic=first.statistic, df=5.0)


def five_by_two_f(a: ArrayLike, b: ArrayLike | None = None) -> Inference:
    """Alpaydin's (1999) F-test on 5 repeats of 2 folds, given repeat by repeat. It has no one-sided form.

    >>> round(five_by_two_f([0.03, 0.01, 0.02, 0.02, 0.04, 0.01, 0.03, 0.02, 0.01, 0.02]).statistic, 2)
    3.53
    """
    gaps, within = _five_by_two(a, b)
    if within == 0:
        wins, losses = int((gaps[::2] > 0).sum()), int((gaps[::2] < 0).sum())
        sign_p = 2 * special.bdtr(min(wins, losses), wins + losses, 0.5) if wins + losses else 1
        return Inference(float(gaps.mean()), min(1.0, float(sign_p)))
    f = float(np.mean(gaps**2) / within)
    return Inference(float(gaps.mean()), float(special.fdtrc(10, 5, f)), statistic=f)


def _five_by_two(a: ArrayLike, b: ArrayLike | None) -> tuple[Floats, float]:
    gaps = differences(np.ravel(a), None if b is None else np.ravel(b))
    if len(gaps) != 10:
        raise InputError(f"The 5x2 tests need 10 scores, from 5 repeats of 2 folds, but got {len(gaps)}.")
    return gaps, float(gaps.reshape(5, 2).var(axis=1, ddof=1).mean())
