"""Finished systems on one set of test items."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from fairtrial.analysis.cautions import reliability_notices, with_few_carrying
from fairtrial.analysis.designs.design import Analysis, Design, Untested, small_levels
from fairtrial.analysis.designs.normal_means import normal_contrasts
from fairtrial.analysis.drafts import (
    Contrast,
    Detection,
    Draft,
    contrast,
    identical,
    needs_influence,
    scored,
    unscored,
    untested,
    with_tally,
    within_margin,
)
from fairtrial.analysis.resampling.intervals import Replicates, Resampled
from fairtrial.analysis.resampling.many_items import units_of
from fairtrial.analysis.resampling.permutation import permutation_p
from fairtrial.analysis.resampling.units import MANY_FOR_A_MEAN
from fairtrial.analysis.score_ranges import KnownRange, deciding_items, known_range, right_or_wrong
from fairtrial.analysis.significance import Difference, Permuted, Situation, Variance
from fairtrial.analysis.significance_tests import PERMUTATION, choose_test
from fairtrial.core.arrays import Floats, Matrix
from fairtrial.core.judging import DEFAULT_RESAMPLES, Judging
from fairtrial.core.notices import Notice
from fairtrial.core.progress import reported
from fairtrial.core.results.comparison import Pair, System
from fairtrial.core.results.judged import Part
from fairtrial.core.seeds import generator
from fairtrial.core.wording import listing
from fairtrial.inputs.panel import Level, Panel, Sampling
from fairtrial.metrics.metric import Metric, UndefinedScoreError
from fairtrial.stats.inference import Inference, df_beside, student
from fairtrial.stats.power import by_mcnemar
from fairtrial.stats.proportions import mcnemar, mcnemar_of_counts, paired_equivalence_p, wilson
from fairtrial.stats.ranks import sign_test
from fairtrial.stats.roc import Placements, auc_difference, auc_interval, auc_tails, placements
from fairtrial.stats.samples import beyond_noise, differences, variance
from fairtrial.stats.skew import skew_of, skewed_tails
from fairtrial.stats.tails import Tails, binomial_tails, tango_tails

_FUNCTION_RESAMPLES = 1_000
_LONE_RUN = "single-run"


class PairedItems(Design[Panel]):
    def analysis(self, panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
        return on_items(panel, judging, parts)

    def within(self, panel: Panel, level: Level) -> Panel | None:
        """A level of one item has only scores, and one of a single group nothing."""
        part = items_within(panel, level)
        return part if part.size == 1 or part.units > 1 else None

    def about_levels(
        self, levels: Sequence[Level], parts: Sequence[Part], lacking: Sequence[tuple[Panel, list[str]]]
    ) -> Iterator[Notice]:
        """A log's metric may be of some tasks alone, so only a level that has none at all is named."""
        judged = {part.name for part in parts if part.n > 1}
        return small_levels([level.name for level in levels if level.name not in judged], self.too_small)


def items_within(panel: Panel, level: Level) -> Panel:
    part = panel.take(level.rows)
    if (weights := part.sampling.weights) is not None and not np.ptp(weights if len(weights) else 0):
        return dataclasses.replace(part, sampling=dataclasses.replace(part.sampling, weights=None))
    return part


def on_items(panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
    metric, runs = panel.metric, {}
    lacking = {name: why for name, why in panel.statistics.items() if isinstance(why, str)}
    for name, rows in panel.statistics.items():
        try:
            if not isinstance(rows, str):
                for run in rows:
                    metric.score_rows(run, panel.sampling.weights)
                runs[name] = rows
        except UndefinedScoreError as why:
            lacking[name] = str(why)
    absent = [unscored(name, metric.name, why) for name, why in lacking.items()]
    if runs and panel.size > 1:
        with np.errstate(all="ignore"):
            return OnItems(dataclasses.replace(panel, scored=runs), judging, parts, absent)
    alone = "one item shows no uncertainty"
    scores = {name: float(np.mean(list(map(metric.score_rows, rows)))) for name, rows in runs.items()}
    systems = [System(name, score, None, None, None, note=alone) for name, score in scores.items()]
    systems += [system for system, _ in absent]
    return Untested(panel.measure, judging, systems, [notice for _, notice in absent], alone)


class OnItems(Analysis):
    """The test and the intervals that suit one metric on two items or more. `absent` have no score."""

    def __init__(
        self, panel: Panel, judging: Judging, parts: int = 1, absent: Sequence[tuple[System, Notice]] = ()
    ) -> None:
        metric, sampling = panel.metric, panel.sampling
        runs = {name: found for name, found in panel.statistics.items() if not isinstance(found, str)}
        self._absent = {system.name: (system, notice) for system, notice in absent}
        super().__init__(panel.measure, judging, [*runs, *self._absent])
        self._metric, self._runs, self._sampling, self._bounds = metric, runs, sampling, judging.bounds or panel.bounds
        self._owner = np.repeat(list(runs), list(map(len, runs.values())))
        every = [rows for system_runs in runs.values() for rows in system_runs]
        self._seeded = len(every) > len(runs)
        situations = [Situation.RUNS] if self._seeded else _situations(metric, every, sampling)
        self._binary = Situation.RIGHT_OR_WRONG in situations
        self.test = choose_test(
            judging, situations, "several runs of a system" if self._seeded else _in_words(metric, sampling)
        )

        pairs = parts * (math.comb(len(runs), 2) if judging.baseline is None else len(runs) - 1)
        self._asked, self._swaps = resamples_for(metric, judging, pairs)
        self._drew_swaps = False
        self._units = units_of(metric, every, sampling)
        self._placed: dict[str, Placements] = {}
        if self.test.variance is Variance.PLACEMENTS:
            self._placed = {name: placements(rows[:, 0] == 1, rows[:, 1]) for name, (rows,) in runs.items()}
        else:
            rng = generator(judging.seed, "bootstrap")
            self._replicates = Replicates(self._units, metric, sampling, self._asked, rng)
        self._skewed = not self._placed and self._replicates.skewed
        self._detection = Detection(self.test, sampling.unit_sizes(every[0].shape[0]), skewed=self._skewed)

    @property
    def interval(self) -> str:
        """The method of the intervals."""
        if self._placed:
            return "delong"
        if self._binary:
            return "wilson"
        return "t" if self._metric.is_mean and self._sampling.groups is None else self._replicates.method

    @property
    def resamples(self) -> int | None:
        """How many have been drawn, if any."""
        if self._drew_swaps:
            return self._swaps
        return self._asked if self.interval == "bootstrap" else None

    def score(self, name: str) -> System:
        if name in self._absent:
            return self._absent[name][0]
        alpha, metric = self.judging.alpha, self._metric
        if self._placed:
            return scored(name, auc_interval(self._placed[name], alpha), metric.bounds)
        run_scores = self._run_scores(name)
        try:
            interval = self.estimate(name).interval
        except UndefinedScoreError as why:
            return System(name, float(run_scores.mean()), None, None, None, note=f"no interval: {why}")
        if self._binary:
            outcomes = self._runs[name][0][:, 0]
            interval = dataclasses.replace(
                wilson(int(outcomes.sum()), len(outcomes), alpha=alpha, poisson_edge=True), se=interval.se
            )
        return dataclasses.replace(
            scored(name, interval, metric.bounds), run_scores=tuple(run_scores.tolist()) if len(run_scores) > 1 else ()
        )

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        metric, runs, sampling = self._metric, self._runs, self._sampling
        notices = [*(notice for _, notice in self._absent.values()), *self.notices(contrasts)]
        counts = {name: min(map(metric.rests_on, rows)) for name, rows in runs.items()} if metric.rests_on else {}
        groups = len(np.unique(sampling.groups)) if counts and sampling.groups is not None else None
        draft = Draft(
            self.comparison(systems, self.test.label, self.interval, self.resamples),
            contrasts,
            notices,
            self.score_tails(),
            self.known_range(),
            deciding_items(counts, metric.bounds, groups),
            takes_bounds=metric.is_mean and sampling.unit == "item",
        )
        return with_few_carrying(draft, lambda pair: self.unit_parts(pair.a, pair.b), counts, sampling, self.judging)

    def known_range(self) -> KnownRange | None:
        return known_range(self._metric, self._runs, self._sampling, self._bounds)

    def score_tails(self) -> dict[str, Tails]:
        """Tests of each system's own score against any value. Only a claim asks for them."""
        return {name: found for name in self._runs if self.judging.claims and (found := self._tails(name))}

    def _tails(self, name: str) -> Tails | None:
        if self._binary:
            return binomial_tails(int(self._values(name).sum()), len(self._values(name)))
        if self._placed:
            return auc_tails(self._placed[name])
        try:
            return self.estimate(name).tails
        except UndefinedScoreError:
            return None

    def estimate(self, a: str, b: str | None = None) -> Resampled:
        """Of a system's score, or of its lead over another. Runs are averaged, and add their own variance."""
        return self._replicates.estimate(self._shares(a, b), self.judging.alpha, self._between_runs(a, b))

    def _between_runs(self, a: str, b: str | None) -> list[tuple[float, float]]:
        """What the runs add to the variance, with its degrees of freedom. A lone run varies as the others' runs do."""
        each = [self._run_scores(name) for name in (a, b) if name is not None]
        most = max(map(len, each))
        parts = [(variance(scores) / len(scores), df_beside(len(scores), most)) for scores in each if len(scores) > 1]
        if len(parts) == len(each) or not self._seeded or _LONE_RUN in self.judging.accept:
            return parts
        several = [scores for scores in map(self._run_scores, self._runs) if len(scores) > 1]
        df = sum(len(scores) - 1.0 for scores in several)
        pooled = sum(variance(scores) * (len(scores) - 1) for scores in several) / df
        # The same runs show both, so it is one estimate.
        return [((len(each) - len(parts)) * pooled + sum(part for part, _ in parts), df)]

    def _shares(self, a: str, b: str | None) -> Floats:
        shares = np.zeros(len(self._owner))
        for name, sign in ((a, 1), (b, -1)):
            owned = self._owner == name
            shares[owned] = sign / max(owned.sum(), 1)
        return shares

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        if self._binary and self.test.variance is Variance.DISAGREEMENTS:
            outcomes = {name: self._values(name) for name in self._runs}
            yield from _mcnemar_contrasts(
                outcomes,
                pairs,
                self.judging,
                self._metric.higher_is_better,
                lambda a, b: self.estimate(a, b).influence,
            )
            return
        found = {(one.pair.a, one.pair.b): one for one in self._normal_leads(pairs)}
        others = self._plain_leads([pair for pair in pairs if pair not in found])
        yield from (found.get(pair) or next(others) for pair in pairs)

    def _normal_leads(self, pairs: Sequence[tuple[str, str]]) -> Iterable[Contrast]:
        sampling = self._sampling
        is_plain = sampling.groups is None and sampling.weights is None and sampling.strata is None
        if not (is_plain and sampling.overlap == 1 and self._metric.is_mean and self.test is PERMUTATION):
            return ()
        if self._binary or needs_influence(self.judging) or self._replicates.count <= MANY_FOR_A_MEAN:
            return ()
        values = {name: self._values(name) for name in self._runs}
        scores = dict(zip(self._runs, self._replicates.scores.tolist(), strict=True))
        higher = self._metric.higher_is_better
        return normal_contrasts(values, scores, pairs, self.judging, self._detection, higher_is_better=higher)

    def _plain_leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        # All pairs share one set of swaps, which is drawn when the first is asked for.
        permuted = functools.cache(lambda: dict(zip(pairs, self._permutation_p(pairs), strict=True)))
        others = reported(pairs[1:], len(pairs) - 1, f"the other pairs on {self._metric.name}")
        for a, b in itertools.chain(pairs[:1], others):
            try:
                found = self._contrast(a, b, permuted)
            except UndefinedScoreError as why:
                found = untested(a, b, float(self._run_scores(a).mean() - self._run_scores(b).mean()), str(why))
            if self._metric.is_mean:
                found = with_tally(found, beyond_noise(self._values(a), self._values(b)), self._metric.higher_is_better)
            same = not self._seeded and not len(self._units.differing(self._place(a), self._place(b)))
            yield dataclasses.replace(found, identical=same)

    def _permutation_p(self, pairs: Sequence[tuple[str, str]]) -> list[Permuted]:
        if self._binary:
            return [Permuted(sign_test(self._values(a), self._values(b)).p) for a, b in pairs]
        places, rng = [(self._place(a), self._place(b)) for a, b in pairs], generator(self.judging.seed, "swaps")
        found = permutation_p(
            self._units, self._replicates.scores, places, self._swaps, rng, costly=self._metric.costly
        )
        self._drew_swaps = any(one.drawn for one in found)
        return found

    def _contrast(self, a: str, b: str, permuted: Callable[[], Mapping[tuple[str, str], Permuted]]) -> Contrast:
        judging = self.judging
        estimate, influence, interval_p, tails = (
            self._by_placements(a, b) if self._placed else self._by_replicates(a, b)
        )
        detects = self._detection.of(estimate)
        within = None
        if self._binary:
            gaps = self._values(a) - self._values(b)
            counts = int((gaps > 0).sum()), int((gaps < 0).sum()), len(gaps)
            tails = tango_tails(*counts) if estimate.se or estimate.estimate else None
            if self.test.variance is not Variance.INDEPENDENT:
                estimate, interval_p = mcnemar(self._values(a), self._values(b), alpha=judging.alpha), 0
                detects = functools.partial(by_mcnemar, *counts)
                within = judging.margin and paired_equivalence_p(*counts, judging.margin)
        elif self._metric.is_mean and not self._skewed and interval_p < judging.alpha:
            # Flipping the signs of even units is its own studentised test, so it tests equal means already.
            interval_p = 0
        if self._skewed and tails and judging.margin:
            within = within_margin(tails, judging.margin)
        difference = Difference(
            estimate,
            judging,
            gaps=lambda: differences(self._unit_values(a), self._unit_values(b)),
            permuted=lambda: permuted()[a, b],
            interval_p=interval_p,
        )
        found = contrast((a, b), estimate, self.test.contrast(difference), judging, detects, influence, tails)
        return found.changed(p_equivalence=within) if within else found

    def _by_replicates(self, a: str, b: str) -> tuple[Inference, Floats, float, Tails | None]:
        found = self.estimate(a, b)
        tested = student(found.interval.estimate, found.interval.se, df=found.df, alpha=self.judging.alpha)
        p = found.p if self._skewed else tested.p
        estimate = dataclasses.replace(tested, p=p, low=found.interval.low, high=found.interval.high)
        return estimate, found.influence, found.p, found.tails

    def _by_placements(self, a: str, b: str) -> tuple[Inference, Floats, float, Tails | None]:
        found = auc_difference(self._placed[a], self._placed[b], self.judging.alpha)
        parts = self._placement_parts(a, b)
        return (
            found,
            parts,
            found.p,
            skewed_tails(found.estimate, found.se, math.inf, skew_of(parts)) if found.se else None,
        )

    def _placement_parts(self, a: str, b: str) -> Floats:
        gaps = [mine - theirs for mine, theirs in zip(self._placed[a], self._placed[b], strict=True)]
        return np.concatenate([(side - side.mean()) / len(side) for side in gaps])

    def unit_parts(self, a: str, b: str | None = None) -> Floats | None:
        """How far each item or group moves a score or a lead. None where that is unknown, or the test is exact."""
        if self._placed:
            return None if b is None else self._placement_parts(a, b)
        return None if self._binary else self._replicates.unit_parts(self._shares(a, b))

    def notices(self, contrasts: Sequence[Contrast]) -> list[Notice]:
        found = [identical(one.pair.a, one.pair.b, self._sampling.unit) for one in contrasts if one.identical]
        single = [name for name, runs in self._runs.items() if len(runs) == 1]
        if self._seeded and single and _LONE_RUN not in self.judging.accept:
            message = f"The one run of {listing(single, 4)} is taken to vary as the runs of the others do."
            found.append(Notice(_LONE_RUN, message))
        if two := [name for name, runs in self._runs.items() if len(runs) == 2]:
            message = (
                f"With two runs of {listing(two, 4)}, the interval of its own score may be too narrow. "
                "Three are enough."
            )
            found.append(Notice("few-runs", message, concerns=tuple((name,) for name in two)))
        if self.judging.resamples and self._drew_swaps and self._swaps > self._asked:
            message = (
                f"--resamples {self._asked} could not reach a verdict on so many pairs; {self._swaps:,} were drawn."
            )
            found.append(Notice("more-resamples", message))
        values = {name: self._values(name) for name in self._runs} if self._metric.is_mean and not self._binary else {}
        return found + list(reliability_notices(self._metric, self._sampling, int(self._units.counts.sum()), values))

    def _run_scores(self, name: str) -> Floats:
        scores: Floats = self._replicates.scores[self._owner == name]
        return scores

    def _place(self, name: str) -> int:
        return int(np.argmax(self._owner == name))

    def _values(self, name: str) -> Floats:
        """Of a plain mean: each item's score, averaged over the runs."""
        runs = [rows[:, 0] for rows in self._runs[name]]
        return np.ascontiguousarray(runs[0] if len(runs) == 1 else np.mean(runs, axis=0))

    def _unit_values(self, name: str) -> Floats:
        if self._sampling.groups is None:
            return self._values(name)
        group = np.unique(self._sampling.groups, return_inverse=True)[1]
        return np.bincount(group, self._values(name)) / np.bincount(group)


def _situations(metric: Metric, runs: Sequence[Matrix], sampling: Sampling) -> list[Situation]:
    """Those that hold for one run of each system, with the most particular first."""
    situations = []
    if sampling.groups is None and sampling.weights is None and sampling.overlap == 1:
        first = runs[0]
        if metric.is_mean and all(map(right_or_wrong, runs)):
            situations.append(Situation.RIGHT_OR_WRONG)
        # DeLong's variance needs two classes, and two items of each.
        if metric.is_auc and first.shape[1] == 2 and 2 <= int(first[:, 0].sum()) <= len(first) - 2:
            situations.append(Situation.AUC)
    if metric.of_pairs:
        situations.append(Situation.PAIRS)
    if metric.is_mean and sampling.of_runs:
        # A permutation test could never decide on five seeds.
        situations.append(Situation.RUNS)
    if metric.is_mean and sampling.weights is None:
        situations.append(Situation.ITEM_SCORES)
    return [*situations, Situation.ITEMS]


def _in_words(metric: Metric, sampling: Sampling) -> str:
    if sampling.groups is not None:
        return f"{metric.name} on grouped test {sampling.unit}s"
    return f"{metric.name} on {'these' if sampling.weights is None else 'weighted'} test {sampling.unit}s"


def resamples_for(metric: Metric, judging: Judging, pairs: int) -> tuple[int, int]:
    """For the bootstrap and for the permutation test, whose least p must survive the adjustment for all pairs."""
    asked = judging.resamples or (_FUNCTION_RESAMPLES if metric.costly else DEFAULT_RESAMPLES)
    return asked, max(asked, math.ceil(4 * (1 if judging.adjust == "none" else pairs) / judging.alpha))


def _mcnemar_contrasts(
    outcomes: Mapping[str, Floats],
    pairs: Sequence[tuple[str, str]],
    judging: Judging,
    higher_is_better: bool,
    influence: Callable[[str, str], Floats],
) -> Iterator[Contrast]:
    """McNemar's test of all pairs at once. Their disagreements are one product of matrices."""
    if not pairs:
        return
    right, places = np.array(list(outcomes.values())), {name: at for at, name in enumerate(outcomes)}
    n, alone = right.shape[1], (right @ (1 - right).T).round().astype(int)
    first, second = np.array([(places[a], places[b]) for a, b in pairs]).T
    only_a, only_b = alone[first, second], alone[second, first]
    tests = mcnemar_of_counts(only_a, only_b, n, judging.alpha)
    for (a, b), test, ahead, behind in zip(pairs, tests, only_a.tolist(), only_b.tolist(), strict=True):
        pair = Pair(
            a,
            b,
            test.estimate,
            test.low,
            test.high,
            test.p,
            None,
            "undecided",
            se=test.se,
            p_equivalence=None if judging.margin is None else paired_equivalence_p(ahead, behind, n, judging.margin),
            wins=ahead if higher_is_better else behind,
            ties=n - ahead - behind,
            losses=behind if higher_is_better else ahead,
        )
        yield Contrast(
            pair,
            test.estimate,
            influence(a, b) if needs_influence(judging) else None,
            tango_tails(ahead, behind, n) if ahead or behind else None,
            functools.partial(by_mcnemar, ahead, behind, n),
            identical=not (ahead or behind),
        )
