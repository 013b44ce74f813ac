"""Tests and intervals as plain functions of arrays.

Tests are two-sided unless `alternative` is "greater" or "less", which speak of `a` minus `b`.

>>> from fairtrial import stats
>>> round(stats.corrected_t([0.02, 0.04, 0.0, 0.03, 0.01], test_share=0.2).p, 3)
0.132
"""

from fairtrial.stats.adjustments import adjust
from fairtrial.stats.bayes import Posterior, bayesian_correlated_t, bayesian_signed_rank
from fairtrial.stats.inference import Inference, Interval
from fairtrial.stats.proportions import exact_binomial, mcnemar, wilson
from fairtrial.stats.ranks import Friedman, friedman, sign_test, wilcoxon
from fairtrial.stats.resampling import bootstrap, permutation_test
from fairtrial.stats.roc import delong
from fairtrial.stats.t_tests import (
    corrected_t,
    equivalence,
    five_by_two_f,
    five_by_two_t,
    mean_interval,
    paired_t,
    welch_t,
)

__all__ = [
    "Friedman",
    "Inference",
    "Interval",
    "Posterior",
    "adjust",
    "bayesian_correlated_t",
    "bayesian_signed_rank",
    "bootstrap",
    "corrected_t",
    "delong",
    "equivalence",
    "exact_binomial",
    "five_by_two_f",
    "five_by_two_t",
    "friedman",
    "mcnemar",
    "mean_interval",
    "paired_t",
    "permutation_test",
    "sign_test",
    "welch_t",
    "wilcoxon",
    "wilson",
]
