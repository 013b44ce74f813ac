"""Bounded scores that are still arriving. Its p-values and intervals hold however often they are looked at."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.pair_facts import with_tally
from fairtrial.analysis.drafts import Contrast, Draft, KnownRange, best_first, pairs_of, within_margin
from fairtrial.analysis.tests.entry import Situation
from fairtrial.analysis.tests.registry import choose_test
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, Pair, System
from fairtrial.metrics.metric import Measure
from fairtrial.stats.betting import Stream
from fairtrial.stats.samples import variance
from fairtrial.stats.skew import effective_count

_NEARLY_EQUAL = 0.9


@dataclass(frozen=True, eq=False)
class StreamEvidence:
    measure: Measure
    """Its bounds are finite."""
    streams: Mapping[str, Stream]
    """All in one order. A race has cut some short."""
    unit: str = "item"
    dropped_at: Mapping[str, int] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, measure: Measure, scores: Mapping[str, Floats], groups: Ints | None = None) -> "StreamEvidence":
        """A bet needs a known range, and the largest group is unknown. So each group counts the same."""
        if groups is not None:
            groups = np.unique(groups, return_inverse=True)[1]
            scores = {name: np.bincount(groups, own) / np.bincount(groups) for name, own in scores.items()}
        streams = {name: Stream(own, *measure.bounds) for name, own in scores.items()}
        return cls(measure, streams, "item" if groups is None else "group")


def unequal_groups(groups: Ints | None) -> Iterator[Notice]:
    """The last group may be incomplete."""
    sizes = np.zeros(0) if groups is None else np.bincount(groups)[:-1].astype(float)
    if len(sizes) and effective_count(sizes) < _NEARLY_EQUAL * len(sizes):
        yield Notice(
            "unequal-groups",
            f"Each group counts the same here, though they have from {sizes.min():,.0f} to {sizes.max():,.0f} items. "
            "Without --sequential each item does, which can give other scores and another winner.",
        )


def compare_streams(evidence: StreamEvidence, judging: Judging) -> Draft:
    measure, streams, dropped_at = evidence.measure, evidence.streams, evidence.dropped_at
    test = choose_test(judging, [Situation.STREAM], "scores that are still arriving")

    def system(name: str) -> System:
        values = streams[name].values
        se = math.sqrt(variance(values) / len(values)) if len(values) > 1 else 0.0
        return System(
            name, streams[name].mean, se, *streams[name].interval(judging.alpha), dropped_at=dropped_at.get(name)
        )

    def pair(a: str, b: str) -> Contrast:
        lead = streams[a] - streams[b]
        within = within_margin(lead.tails, judging.margin)
        low, high = lead.interval(judging.alpha)
        found = Pair(a, b, lead.mean, low, high, lead.tails(0).two_sided, None, "undecided", p_equivalence=within)
        # Only a claim asks for the tails, which keep the differences in memory.
        tails = lead.tails if judging.claims else None
        return with_tally(Contrast(found, lead.mean, tails=tails), lead.values, measure.higher_is_better)

    # Scores on other items cannot be set against each other, so those that lasted longer come first.
    by_score = best_first(map(system, streams), measure.higher_is_better)
    systems = tuple(sorted(by_score, key=lambda one: -(one.dropped_at or math.inf)))
    return Draft(
        Comparison(measure.name, measure.higher_is_better, test.label, systems, (), (), "betting"),
        [pair(a, b) for a, b in pairs_of(systems, judging.baseline)],
        tails={name: stream.tails for name, stream in streams.items()},
        known_range=KnownRange(*measure.bounds, max(len(stream.values) for stream in streams.values()), evidence.unit),
    )
