"""Systems that were each tested on a sample of their own."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from fairtrial.analysis.designs.design import Analysis, Design
from fairtrial.analysis.designs.items import OnItems, items_within, resamples_for
from fairtrial.analysis.drafts import Contrast, Draft, contrast
from fairtrial.analysis.resampling.intervals import Resampled
from fairtrial.analysis.score_ranges import KnownRange, shown_range
from fairtrial.analysis.significance import Difference, Permuted, Situation
from fairtrial.analysis.significance_tests import T, choose_test
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import System
from fairtrial.inputs.panel import Level, Panel
from fairtrial.metrics.metric import UndefinedScoreError
from fairtrial.stats.inference import satterthwaite, student
from fairtrial.stats.power import by_t
from fairtrial.stats.resampling import few_deals, permutation_test
from fairtrial.stats.samples import differences
from fairtrial.stats.skew import skew_of
from fairtrial.stats.tails import two_share_tails


class IndependentSamples(Design[Panel]):
    flags = ("--unpaired",)
    refuses: ClassVar = {
        "--fold": "the test for folds reads how much they overlap from the differences on shared ones",
        "--folds": "the test for folds reads how much they overlap from the differences on shared ones",
        "--oracles": "the best system for an item needs every system's output for that item",
        "--changes": "an item's change needs both systems' results on that item",
    }
    too_small = "it takes two items or groups of each system to show any uncertainty"
    passed_on = ("few-groups", "skewed-scores")

    def analysis(self, panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
        return OnSamples(panel, judging, parts)

    def within(self, panel: Panel, level: Level) -> Panel | None:
        return samples_within(panel, level, lambda sample: sample.units > 1 and _has_a_score(sample))


def samples_within(panel: Panel, level: Level, enough: Callable[[Panel], bool]) -> Panel | None:
    """With the systems that have `enough` items in the level, if any pair is left."""
    each = {name: items_within(sample, level) for name, sample in panel.independent.items()}
    kept = {name: sample for name, sample in each.items() if enough(sample)}
    return dataclasses.replace(panel, independent=kept) if len(kept) >= min(len(each), 2) else None


def _has_a_score(sample: Panel) -> bool:
    try:
        _alone(sample, Judging(resamples=200))
    except UndefinedScoreError:
        return False
    return True


def _alone(sample: Panel, judging: Judging) -> tuple[OnItems, Resampled]:
    """The analysis of one system's sample, and its estimate."""
    ((name, runs),) = sample.statistics.items()
    if isinstance(runs, str):
        raise UndefinedScoreError(runs)
    if sample.units < 2:
        raise UndefinedScoreError(f"it has one {sample.sampling.noun}")
    sample.metric.score_rows(runs[0], sample.sampling.weights)
    with np.errstate(all="ignore"):
        analysis = OnItems(sample, dataclasses.replace(judging, test=T.name, baseline=None))
        return analysis, analysis.estimate(name)


class OnSamples(Analysis):
    def __init__(self, panel: Panel, judging: Judging, parts: int) -> None:
        super().__init__(panel.measure, judging, panel.independent)
        self._metric, self._parts = panel.metric, parts
        self._sizes = {name: sample.size for name, sample in panel.independent.items()}
        self._alone, self._estimates = {}, {}
        self._values: dict[str, Floats] = {}
        """Of the samples that are plain scores."""
        for name, sample in panel.independent.items():
            try:
                self._alone[name], self._estimates[name] = _alone(sample, judging)
            except UndefinedScoreError as why:
                raise InputError(
                    f"{name} has no {panel.metric.name} with an interval: {why}. "
                    "Give it more items, or choose another --metric."
                ) from None
            plain = sample.sampling.groups is None and sample.sampling.weights is None
            if plain and panel.metric.is_mean and len(sample.statistics[name]) == 1:
                self._values |= sample.scores()
        self._parts_of = functools.cache(lambda name: self._alone[name].unit_parts(name))
        situations = [Situation.SAMPLES_OF_SCORES] if len(self._values) == len(self.names) else []
        if situations and all(sample.sampling.of_runs for sample in panel.paired):
            situations.insert(0, Situation.RUNS)
        self._test = choose_test(
            judging, [*situations, Situation.SAMPLES], f"{panel.metric.name} on independent samples"
        )

    def score(self, name: str) -> System:
        return dataclasses.replace(self._alone[name].score(name), n=self._sizes[name])

    def _resamples(self, pairs: int) -> int:
        return resamples_for(self._metric, self.judging, self._parts * pairs)[1]

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        return (self._lead(a, b, self._resamples(len(pairs))) for a, b in pairs)

    def _lead(self, a: str, b: str, resamples: int) -> Contrast:
        judging, values, first, second = self.judging, self._values, self._estimates[a], self._estimates[b]
        se, df = satterthwaite([(own.interval.se**2, own.df) for own in (first, second)])
        gap = differences([first.interval.estimate], [second.interval.estimate])
        estimate = student(float(gap[0]), se, df=df, alpha=judging.alpha)
        sizes, tails, null_se = (self._sizes[a], self._sizes[b]), None, se
        if all(name in values and np.isin(values[name], (0, 1)).all() for name in (a, b)):
            # A small sample that is all right has no spread, though its share is uncertain.
            tails = two_share_tails(int(values[a].sum()), sizes[0], int(values[b].sum()), sizes[1])
            pooled = np.concatenate([values[a], values[b]])
            null_se = max(se, math.sqrt(pooled.var() * (1 / sizes[0] + 1 / sizes[1])))

        def permuted() -> Permuted:
            p = permutation_test(values[a], values[b], paired=False, resamples=resamples, seed=judging.seed).p
            return Permuted(p, None if few_deals(*sizes) else resamples)

        def detects(level: float) -> float | None:
            too_few = self._test.discrete and few_deals(*sizes) and _least_p(*sizes) >= level
            return None if too_few else by_t(null_se, df, level)

        # The permuted statistic is studentised, so the interval need only not hold 0.
        interval_p = estimate.p if se and estimate.p >= judging.alpha else 0
        difference = Difference(estimate, judging, lambda: gap, permuted, interval_p=interval_p)
        found = contrast((a, b), estimate, self._test.contrast(difference), judging, detects, tails=tails)
        mine, theirs = map(self._parts_of, (a, b))
        if mine is None or theirs is None:
            return found
        return dataclasses.replace(found, skew=skew_of(np.concatenate([mine, -theirs])))

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        enumerated = all(few_deals(self._sizes[one.pair.a], self._sizes[one.pair.b]) for one in contrasts)
        resamples = self._resamples(len(contrasts)) if self._test.resamples and not enumerated else None
        comparison = self.comparison(systems, self._test.label, self._alone[self.names[0]].interval, resamples)
        notices = [notice for alone in self._alone.values() for notice in alone.notices([])]
        tails = {name: found for alone in self._alone.values() for name, found in alone.score_tails().items()}
        known = _together({name: alone.known_range() for name, alone in self._alone.items()})
        return Draft(comparison, contrasts, notices, tails, known, takes_bounds=self._metric.is_mean)


def _together(each: Mapping[str, KnownRange | None]) -> KnownRange | None:
    """The smallest sample is the likeliest to miss a rare failure."""
    ranges = {name: own for name, own in each.items() if own is not None}
    if len(ranges) < len(each):
        return None
    smallest = min(ranges.values(), key=lambda own: own.units)
    if all(own.shown is None for own in ranges.values()):
        return smallest
    ends = {name: np.array(own.shown[name] if own.shown else (own.low, own.high)) for name, own in ranges.items()}
    return shown_range(ends, smallest.units, smallest.unit)


def _least_p(first: int, second: int) -> float:
    """Samples of one size can also be dealt the other way round."""
    return (2 if first == second else 1) / math.comb(first + second, first)
