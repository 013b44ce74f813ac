"""Tests that ask how often swapping the two systems' results would give as large a difference."""

from fairtrial.analysis.tests.entry import Difference, Finding, Situation, StatisticalTest, Variance
from fairtrial.core.judging import DEFAULT_RESAMPLES
from fairtrial.stats.permutations import permutation_test


def _permutation(difference: Difference) -> Finding:
    if difference.permuted is not None:
        return Finding(difference.permuted())
    judging = difference.judging
    resamples = judging.resamples or DEFAULT_RESAMPLES
    return Finding(permutation_test(difference.gaps(), resamples=resamples, seed=judging.seed))


PERMUTATION = StatisticalTest(
    name="permutation",
    words="permutation test",
    citation="permutation",
    default_for=(Situation.ITEMS, Situation.SAMPLES_OF_SCORES),
    suits=(Situation.FOLDS, Situation.BLOCKS_IN_TIME, Situation.ROWS_IN_TIME, Situation.DATASETS),
    contrast=_permutation,
    discrete=True,
    resamples=True,
)
MCNEMAR = StatisticalTest(
    name="mcnemar",
    words="exact McNemar test",
    citation="mcnemar",
    default_for=(Situation.RIGHT_OR_WRONG,),
    variance=Variance.DISAGREEMENTS,
)
