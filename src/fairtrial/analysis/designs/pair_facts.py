"""What a pair shows beside its verdict: wins and losses, and posterior probabilities."""

import numpy as np

from fairtrial.analysis.drafts import Contrast
from fairtrial.core.arrays import Floats
from fairtrial.stats.bayes import Posterior


def with_tally(found: Contrast, gaps: Floats, higher_is_better: bool) -> Contrast:
    above, below = int(np.count_nonzero(gaps > 0)), int(np.count_nonzero(gaps < 0))
    wins, losses = (above, below) if higher_is_better else (below, above)
    return found.changed(wins=wins, ties=len(gaps) - above - below, losses=losses)


def with_posterior(found: Contrast, posterior: Posterior, higher_is_better: bool) -> Contrast:
    better, worse = (posterior.better, posterior.worse) if higher_is_better else (posterior.worse, posterior.better)
    return found.changed(bayes={"better": better, "equivalent": posterior.equivalent, "worse": worse})
