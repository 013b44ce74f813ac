"""What a pair shows beside its verdict: wins and losses, and posterior probabilities."""

from fairtrial.analysis.drafts import Contrast
from fairtrial.core.arrays import Floats
from fairtrial.stats.bayes import Posterior


def with_tally(found: Contrast, gaps: Floats, higher_is_better: bool) -> Contrast:
    gains = gaps if higher_is_better else -gaps
    return found.changed(wins=int((gains > 0).sum()), ties=int((gains == 0).sum()), losses=int((gains < 0).sum()))


def with_posterior(found: Contrast, posterior: Posterior, higher_is_better: bool) -> Contrast:
    better, worse = (posterior.better, posterior.worse) if higher_is_better else (posterior.worse, posterior.better)
    return found.changed(bayes={"better": better, "equivalent": posterior.equivalent, "worse": worse})
