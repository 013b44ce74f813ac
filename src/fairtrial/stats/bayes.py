"""Bayesian comparisons with a region of practical equivalence (Benavoli and others 2017)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.arrays import Floats
from fairtrial.core.judging import check_margin, check_whole
from fairtrial.core.seeds import generator
from fairtrial.stats.inference import t_above
from fairtrial.stats.resampling import block_ranges
from fairtrial.stats.samples import differences
from fairtrial.stats.t_tests import corrected_se

POSTERIOR_DRAWS = 50_000

_PRIOR_STRENGTH = 0.5


@dataclass(frozen=True)
class Posterior:
    """The probabilities that `a` is higher by more than the margin, within it, or lower by more."""

    better: float
    equivalent: float
    worse: float


def bayesian_correlated_t(a: ArrayLike, b: ArrayLike | None = None, *, test_share: float, margin: float) -> Posterior:
    """For per-split scores on one data set (Corani and Benavoli 2015).

    >>> round(bayesian_correlated_t([0.02, 0.04, 0.0, 0.03, 0.01], test_share=0.2, margin=0.01).better, 2)
    0.8
    """
    check_margin(margin)
    gaps = differences(a, b, least=2)
    return t_posterior(float(gaps.mean()), corrected_se(gaps, test_share), len(gaps) - 1, margin)


def t_posterior(estimate: float, se: float, df: float, margin: float) -> Posterior:
    def beyond(gap: float) -> float:
        return t_above((margin - gap) / se, df) if se > 0 else float(gap > margin)

    better, worse = beyond(estimate), beyond(-estimate)
    return Posterior(better, max(0.0, 1 - better - worse), worse)


def bayesian_signed_rank(
    a: ArrayLike, b: ArrayLike | None = None, *, margin: float, resamples: int = POSTERIOR_DRAWS, seed: int = 0
) -> Posterior:
    """For one score on each of many data sets: how often each outcome is the most probable one.

    >>> bayesian_signed_rank([0, 0, 0, 0, 0], margin=0.01).equivalent
    1.0
    """
    check_margin(margin)
    check_whole("resamples", resamples, 1)
    # Sorted, so that the order of the data sets cannot change which draw each one gets.
    gaps = np.concatenate([[0], np.sort(differences(a, b))])
    means = (gaps[:, None] + gaps) / 2

    def beyond(values: Floats) -> Floats:
        """1 past the margin, and a half on it."""
        return np.where(np.abs(values - margin) <= 1e-9 * margin, 0.5, values > margin)

    above, below = beyond(means), beyond(-means)
    strengths = np.concatenate([[_PRIOR_STRENGTH], np.ones(len(gaps) - 1)])
    rng, wins = generator(seed, "signed-rank"), np.zeros(3)
    for block in block_ranges(resamples, len(gaps)):
        weights = rng.dirichlet(strengths, len(block))
        better, worse = (((weights @ side) * weights).sum(axis=1) for side in (above, below))
        wins += np.bincount(np.argmax([better, 1 - better - worse, worse], axis=0), minlength=3)
    return Posterior(*map(float, wins / resamples))
