"""What a judge added to people's labels, and what it would have said alone."""

import dataclasses

import numpy as np

from fairtrial.analysis.designs.on_items import ItemEvidence, compare_items
from fairtrial.analysis.designs.on_labels import LabelEvidence
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.analysis.tests.on_means import T
from fairtrial.analysis.verdicts import judge
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.preferences import Judge
from fairtrial.metrics.metric import UNBOUNDED, mean_of, with_count
from fairtrial.stats.jackknife import jackknifed_mean


def judge_of(evidence: LabelEvidence, corrected: Comparison, judging: Judging) -> Judge:
    higher = evidence.measure.higher_is_better
    metric = mean_of("judge", lambda items: items.predicted, higher_is_better=higher, bounds=UNBOUNDED)
    statistics = {name: [with_count(evidence.guide(name))] for name in evidence.judge}
    plainly = dataclasses.replace(judging, test=T.name, margin=None, bounds=None, claims=())
    (alone,) = judge([compare_items(ItemEvidence(metric, statistics, Sampling(evidence.groups)), plainly)], plainly)
    return Judge(_worth(evidence, corrected), alone.systems[0].name, alone.best, evidence.judge_is_reversed)


def _worth(evidence: LabelEvidence, corrected: Comparison) -> int:
    """The median over the pairs, or for a single system that of its own score."""
    alone = {name: jackknifed_mean(labels, evidence.units) for name, labels in evidence.labels.items()}
    gains = [((alone[pair.a] - alone[pair.b]).se / pair.se) ** 2 for pair in corrected.pairs if pair.se]
    gains = gains or [(alone[system.name].se / system.se) ** 2 for system in corrected.systems if system.se] or [1]
    labelled = np.median([evidence.known(name).sum() for name in alone])
    return max(round(float(labelled * (np.median(gains) - 1))), 0)
