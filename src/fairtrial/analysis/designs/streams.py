"""Bounded scores that are still arriving. Their p-values and intervals hold however often they are looked at."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from fairtrial.analysis.designs.design import Analysis
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.analysis.drafts import Contrast, Draft, needs_influence, with_tally, within_margin
from fairtrial.analysis.score_ranges import KnownRange
from fairtrial.analysis.significance import Situation
from fairtrial.analysis.significance_tests import choose_test
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Pair, System
from fairtrial.inputs.panel import Panel
from fairtrial.stats.betting import Stream
from fairtrial.stats.samples import variance

_ONE_AT_A_TIME = "a bet is placed on one independent item at a time"


class ArrivingItems(PairedItems):
    flags = ("--sequential",)
    refuses: ClassVar = {
        "--weight": "a bet needs the range of a weighted score, and a larger weight may still come",
        "--average": "a bet needs each item's weight, and that changes as its task grows",
        "--run": "further items tell nothing of the variation between runs",
        "--fold": f"{_ONE_AT_A_TIME}, and those of folds share their training rows",
        "--folds": f"{_ONE_AT_A_TIME}, and those of folds share their training rows",
        "--human": "the judge's weight is tuned on all labels, and a bet may use only those that came before it",
        "--unpaired": "a bet is placed on the difference between two systems on one item",
        "--oracles": "the best system for each item has no interval that holds at every look",
        "--adjust romano-wolf": "that adjustment holds for one look alone",
    }
    reads_bounds = True

    def analysis(self, panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
        return OnStreams(panel, judging)


def streams_of(panel: Panel) -> dict[str, Stream]:
    """All in one order. A bet needs a known range, and the largest group is unknown. So each group counts the same."""
    scores = panel.scores()
    if panel.sampling.groups is not None:
        groups = np.unique(panel.sampling.groups, return_inverse=True)[1]
        scores = {name: np.bincount(groups, own) / np.bincount(groups) for name, own in scores.items()}
    return {name: Stream(own, *panel.metric.bounds) for name, own in scores.items()}


def _se(stream: Stream) -> float:
    return math.sqrt(variance(stream.values) / len(stream.values)) if len(stream.values) > 1 else 0.0


class OnStreams(Analysis):
    def __init__(self, panel: Panel, judging: Judging) -> None:
        super().__init__(panel.measure, judging, panel.systems)
        self._panel, self._streams = panel, streams_of(panel)
        self._test = choose_test(judging, [Situation.STREAM], "scores that are still arriving")

    def score(self, name: str) -> System:
        stream = self._streams[name]
        low, high = stream.interval(self.judging.alpha)
        return System(name, stream.mean, _se(stream), low, high, dropped_at=self._panel.dropped_at.get(name))

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        judging = self.judging
        for a, b in pairs:
            lead = self._streams[a] - self._streams[b]
            within, (low, high) = within_margin(lead.tails, judging.margin), lead.interval(judging.alpha)
            found = Pair(a, b, lead.mean, low, high, lead.tails(0).two_sided, None, "undecided", p_equivalence=within)
            # Only a claim asks for the tails, which keep the differences in memory.
            tails = lead.tails if judging.claims else None
            influence = lead.values - lead.mean if needs_influence(judging) else None
            tested = Contrast(found, lead.mean, influence, tails, sd=_se(lead))
            yield with_tally(tested, lead.values, self.measure.higher_is_better)

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        longest = max(len(stream.values) for stream in self._streams.values())
        return Draft(
            self.comparison(systems, self._test.label, "betting"),
            contrasts,
            tails={name: stream.tails for name, stream in self._streams.items()},
            known_range=KnownRange(*self.measure.bounds, longest, self._panel.sampling.noun),
        )
