"""Tests that ask how often swapping the two systems' results would give as large a difference."""

import math

import numpy as np

from fairtrial.analysis.tests.entry import Difference, Finding, Permuted, Situation, StatisticalTest, Variance
from fairtrial.core.judging import DEFAULT_RESAMPLES
from fairtrial.stats.inference import Inference
from fairtrial.stats.resampling import EXACT_UNITS, permutation_test


def _permutation(difference: Difference) -> Finding:
    """Swapping also tells a steady system from an erratic one of the same score, so the interval must agree."""
    found = difference.permuted() if difference.permuted else _flipped(difference)
    # On so few units that all swaps are tried, an interval is rough. It may stop a verdict, and no more.
    settled = found.drawn is None and not found.normal and found.p >= difference.judging.alpha
    p = found.p if settled else max(found.p, difference.interval_p)
    at_floor = found.drawn is not None and math.isclose(p * (found.drawn + 1), 1)
    return Finding(Inference(difference.estimate.estimate, p), at_floor=at_floor)


def _flipped(difference: Difference) -> Permuted:
    gaps, judging = difference.gaps(), difference.judging
    resamples = judging.resamples or DEFAULT_RESAMPLES
    p = permutation_test(gaps, resamples=resamples, seed=judging.seed).p
    return Permuted(p, resamples if np.count_nonzero(gaps) > EXACT_UNITS else None)


PERMUTATION = StatisticalTest(
    name="permutation",
    words="permutation test",
    citation="permutation",
    default_for=(Situation.ITEMS, Situation.SAMPLES_OF_SCORES),
    suits=(Situation.FOLDS, Situation.BLOCKS_IN_TIME, Situation.ROWS_IN_TIME, Situation.DATASETS),
    contrast=_permutation,
    statistic="",
    discrete=True,
    resamples=True,
)
MCNEMAR = StatisticalTest(
    name="mcnemar",
    words="exact McNemar test",
    citation="mcnemar",
    default_for=(Situation.RIGHT_OR_WRONG,),
    statistic="",
    variance=Variance.DISAGREEMENTS,
)
