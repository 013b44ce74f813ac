"""What can be read from one difference for each unit: split, item or data set."""

import numpy as np

from fairtrial.analysis.drafts import Contrast
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import DEFAULT_RESAMPLES, Judging
from fairtrial.stats.bayes import Posterior
from fairtrial.stats.inference import Inference
from fairtrial.stats.permutations import permutation_test
from fairtrial.stats.signs import sign_test, signed_ranks, wilcoxon


def on_differences(test: str, gaps: Floats, judging: Judging) -> tuple[Inference, Floats]:
    """The test, and each unit's part in its statistic, whose sum gives the direction."""
    if test == "wilcoxon":
        return wilcoxon(gaps), signed_ranks(gaps)
    if test == "sign":
        return sign_test(gaps), np.sign(gaps)
    return permutation_test(gaps, resamples=judging.resamples or DEFAULT_RESAMPLES, seed=judging.seed), gaps


def with_tally(found: Contrast, gaps: Floats, higher_is_better: bool) -> Contrast:
    gains = gaps if higher_is_better else -gaps
    return found.changed(wins=int((gains > 0).sum()), ties=int((gains == 0).sum()), losses=int((gains < 0).sum()))


def with_posterior(found: Contrast, posterior: Posterior, higher_is_better: bool) -> Contrast:
    better, worse = (posterior.better, posterior.worse)[:: 1 if higher_is_better else -1]
    return found.changed(bayes={"better": better, "equivalent": posterior.equivalent, "worse": worse})
