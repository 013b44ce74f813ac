"""DeLong's test for areas under ROC curves, by the midranks of Sun and Xu (2014)."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.errors import InputError
from fairtrial.stats.inference import Inference, Interval, student, t_interval
from fairtrial.stats.proportions import wilson
from fairtrial.stats.samples import midranks, sample, variance
from fairtrial.stats.tails import Tails, binomial_tails, t_tails

Placements = tuple[Floats, Floats]
"""For each positive, the share of negatives below it; for each negative, the share of positives above."""


def delong(
    truth: ArrayLike, a: ArrayLike, b: ArrayLike, *, alpha: float = 0.05, alternative: str = "two-sided"
) -> Inference:
    """Test the difference between the AUCs of two scores on the same items (DeLong and others 1988).

    `truth` is 1 or True for the positive items.

    >>> round(delong([0, 0, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6], [1, 5, 3, 4, 2, 6]).estimate, 3)
    0.333
    """
    labels, first, second = sample(truth, "truth"), sample(a, "a"), sample(b, "b")
    if not len(labels) == len(first) == len(second):
        raise InputError(f"truth, a and b have {len(labels)}, {len(first)} and {len(second)} values, not one number.")
    if not np.isin(labels, (0, 1)).all() or not 2 <= labels.sum() <= len(labels) - 2:
        raise InputError("truth must hold 0 and 1 only, and at least two of each.")
    return auc_difference(placements(labels == 1, first), placements(labels == 1, second), alpha, alternative)


def placements(positive: Bools, scores: Floats) -> Placements:
    overall = midranks(scores)
    below = (overall[positive] - midranks(scores[positive])) / (~positive).sum()
    above = 1 - (overall[~positive] - midranks(scores[~positive])) / positive.sum()
    return below, above


def auc_difference(a: Placements, b: Placements, alpha: float, alternative: str = "two-sided") -> Inference:
    gaps = (a[0] - b[0], a[1] - b[1])
    se = _se(gaps)
    df = math.inf if se else min(map(len, gaps)) - 1
    result = student(gaps[0].mean(), se, df=df, alpha=alpha, alternative=alternative)
    return dataclasses.replace(result, df=None)


def auc_interval(placed: Placements, alpha: float) -> Interval:
    """Built on the logit scale, where it stays below 1 and covers better near it."""
    auc, se = float(placed[0].mean()), _se(placed)
    rarer = min(map(len, placed))
    if auc in (0, 1):
        return dataclasses.replace(wilson(round(auc * rarer), rarer, alpha=alpha), se=0.0)
    logit = t_interval(special.logit(auc), se / (auc * (1 - auc)), rarer - 1, alpha)
    return Interval(auc, se, float(special.expit(logit.low)), float(special.expit(logit.high)))


def auc_tails(placed: Placements) -> Tails:
    """The levels at which the ends of that interval would reach a value."""
    auc, se = float(placed[0].mean()), _se(placed)
    rarer = min(map(len, placed))
    if auc in (0, 1):
        return binomial_tails(round(auc * rarer), rarer)
    logit = t_tails(special.logit(auc), se / (auc * (1 - auc)), rarer - 1)
    return lambda value: logit(special.logit(min(max(value, 0), 1)))


def _se(placed: Placements) -> float:
    return math.sqrt(sum(variance(side) / len(side) for side in placed))
