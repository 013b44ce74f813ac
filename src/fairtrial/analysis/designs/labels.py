"""What people would have said of each system, from their labels on a few items and a judge's scores on all."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fairtrial.analysis.cautions import FEW_GROUPS, few_groups
from fairtrial.analysis.designs.design import Analysis, Design, drafted
from fairtrial.analysis.designs.items import PairedItems, items_within
from fairtrial.analysis.designs.samples import IndependentSamples, samples_within
from fairtrial.analysis.drafts import Contrast, Draft, contrast, within_margin
from fairtrial.analysis.score_ranges import KnownRange, shown_range
from fairtrial.analysis.significance import Finding, Situation
from fairtrial.analysis.significance_tests import T, choose_test
from fairtrial.analysis.verdicts import judge
from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.additions import Judge
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.core.wording import counted, listing
from fairtrial.inputs.panel import Level, Panel, Sampling, mean_as
from fairtrial.metrics.metric import Measure
from fairtrial.stats.estimate import Estimate, jackknifed_mean
from fairtrial.stats.inference import Inference, student
from fairtrial.stats.power import by_t
from fairtrial.stats.prediction_powered import corrected_mean
from fairtrial.stats.skew import effective_count, skew_of, skewed_t, skewed_tails, unequal_df
from fairtrial.stats.tails import Tails

LEAST_LABELS, LEAST_GROUPS = 10, 5
_UNSEEN = 3
"""However well the judge did on the labels, it is taken to have missed so many."""
_SURELY = 0.001


class CorrectedByLabels(Design[Panel]):
    flags = ("--human",)
    refuses: ClassVar = {
        "--run": "labels on one run cannot show how the judge's bias varies between runs",
        "--fold": "the correction takes items as independent, and those of folds share their training rows",
        "--folds": "the correction takes items as independent, and those of folds share their training rows",
        "--ref": "people's labels correct a judge's scores, and outputs that have a reference are no scores",
        "--average": "a task with few labels would count as much as any other, and nothing would show its error",
        "--oracles": "the best system for an item needs people's score for that item",
        "--missing zero": "no label could have fallen on a missing item (use drop, or give it a score and a label)",
    }
    reads_bounds = True
    passed_on = ("labels-not-random", "few-groups")
    too_small = f"it takes {LEAST_LABELS} labels in {LEAST_GROUPS} groups to measure the judge's bias for a system"

    def analysis(self, panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
        if _has_labels(panel):
            return OnLabels(panel, judging)
        return _without_labels(panel).analysis(panel, dataclasses.replace(judging, test=None), parts)

    def within(self, panel: Panel, level: Level) -> Panel | None:
        if not _has_labels(panel):
            return _without_labels(panel).within(panel, level)
        if panel.independent:
            return samples_within(panel, level, _can_be_corrected)
        part = items_within(panel, level)
        return part if _can_be_corrected(part) else None


def _has_labels(panel: Panel) -> bool:
    """A cost beside the judge's scores has none, and is compared as it stands."""
    return any(own.labels is not None for own in panel.paired)


def _without_labels(panel: Panel) -> Design[Panel]:
    return IndependentSamples() if panel.independent else PairedItems()


@dataclass(frozen=True, eq=False)
class _Labelled:
    """One system's items."""

    judge: Floats
    labels: Floats
    """NaN where people gave none."""
    sampling: Sampling

    @functools.cached_property
    def units(self) -> Ints:
        groups = self.sampling.groups
        return np.arange(len(self.judge)) if groups is None else np.unique(groups, return_inverse=True)[1]

    @functools.cached_property
    def weights(self) -> Floats:
        """With a mean of 1."""
        weights = self.sampling.weights
        return np.ones(len(self.judge)) if weights is None else weights / weights.mean()

    @functools.cached_property
    def known(self) -> Bools:
        """The labels that count."""
        return np.asarray(~np.isnan(self.labels) & (self.weights > 0))

    @property
    def given(self) -> Floats:
        return np.asarray(self.labels[self.known])

    @functools.cached_property
    def labels_by_unit(self) -> Floats:
        """Their weight in each unit that has any."""
        counts = np.bincount(self.units, self.known * self.weights).astype(float)
        return np.asarray(counts[counts > 0])

    @property
    def worth(self) -> float:
        """The number of equally weighted labels that would say as much."""
        return float(self.known.sum() * effective_count(self.weights) / np.count_nonzero(self.weights))

    @property
    def weight_of_labels(self) -> float:
        """What so many labels weigh on average."""
        return float(self.known.sum() * self.weights[self.weights > 0].mean())

    @property
    def heaviest(self) -> float:
        """The mean weight of as many items as all labels could miss, if those are the heaviest."""
        weights = self.weights[self.weights > 0]
        return float(np.sort(weights)[-math.ceil(_UNSEEN * len(weights) / self.known.sum()) :].mean())

    def mean(self, values: Floats) -> Estimate:
        return jackknifed_mean(values, self.units, self.weights)


def _systems_in(panel: Panel) -> dict[str, _Labelled]:
    return {
        name: _Labelled(scores, own.labels[name], own.sampling)
        for own in panel.paired
        for name, scores in own.scores().items()
        if own.labels is not None
    }


def _can_be_corrected(panel: Panel) -> bool:
    if not panel.size or not np.any(1 if panel.sampling.weights is None else panel.sampling.weights):
        return False
    systems = _systems_in(panel)
    every = np.concatenate([own.given for own in systems.values()])
    enough = not any(_too_few(name, own) for name, own in systems.items())
    return enough and (math.isfinite(np.ptp(panel.metric.bounds)) or bool(np.ptp(every)))


def _too_few(name: str, own: _Labelled) -> str | None:
    count, units = int(own.known.sum()), len(own.labels_by_unit)
    if count < LEAST_LABELS:
        return (
            f"{name} has {counted(count, 'label')} from people, too few to measure the judge's bias for it. "
            f"Label at least {LEAST_LABELS} random items for each system, and better 30."
        )
    if units < LEAST_GROUPS:
        return (
            f"The labels of {name} lie in {counted(units, 'group')}, too few to show how groups vary. "
            f"Spread them over at least {LEAST_GROUPS}."
        )
    return None


class OnLabels(Analysis):
    def __init__(self, panel: Panel, judging: Judging) -> None:
        super().__init__(panel.measure, judging, panel.systems)
        self._panel, self._systems = panel, _systems_in(panel)
        self._test = choose_test(judging, [Situation.LABELLED], "a judge that people's labels correct")
        for name, own in self._systems.items():
            if why := _too_few(name, own):
                raise InputError(why)
        self._estimates = {name: self._estimate(name) for name in self.names}

    @functools.cached_property
    def _judge_is_reversed(self) -> bool:
        """Whether its scores fall where people's rise. Labels that leave no doubt overrule the names."""
        products = np.concatenate(
            [_centred(own.given) * _centred(own.judge[own.known]) for own in self._systems.values()]
        )
        if abs(products.sum()) > 3 * math.sqrt(products @ products):
            return bool(products.sum() < 0)
        return any(own.judge_opposes for own in self._panel.paired)

    def _guide(self, name: str) -> Floats:
        """The judge's scores, running the way that people's do."""
        return -self._systems[name].judge if self._judge_is_reversed else self._systems[name].judge

    def _step(self, name: str) -> float:
        """The least by which two of its labels differ: 1 for marks, and next to nothing for graded scores."""
        if len(distinct := np.unique(self._systems[name].given)) > 1:
            return float(np.diff(distinct).min())
        low, high = self.measure.bounds
        if math.isfinite(high - low):
            return high - low
        if not (span := float(np.ptp(np.concatenate([own.given for own in self._systems.values()])))):
            raise InputError(
                f"Every label is {distinct[0]:g}, so nothing shows what other items could get. "
                "Give the range of people's scores with --bounds LOW,HIGH."
            )
        return span

    def _labelled_alike(self, a: str, b: str) -> bool:
        return not self._panel.independent and np.array_equal(self._systems[a].known, self._systems[b].known)

    def _estimate(self, a: str, b: str | None = None) -> Estimate:
        """Of a system's score, or of its lead over another that has labels on the same items."""
        own = self._systems[a]
        labels, guide = np.where(own.known, own.labels, np.nan), self._guide(a)
        if b is not None:
            labels, guide = labels - self._systems[b].labels, guide - self._guide(b)
        found, given = corrected_mean(labels, guide, own.units, own.weights), labels[own.known]
        # A judge that is seldom wrong may be right on every label by chance, and its bias would then go unseen.
        least = _UNSEEN * max(self._step(a) ** 2, self._step(b or a) ** 2, float(given.var()))
        unlabelled = 1 - len(given) / np.count_nonzero(own.weights)
        unseen = max(least * own.heaviest**2 - found.unexplained, 0) * unlabelled / own.weight_of_labels**2
        return dataclasses.replace(found.mean, unseen=unseen, df=unequal_df(own.labels_by_unit))

    def _difference(self, first: Estimate, second: Estimate) -> Estimate:
        """Labels on different items make no pairs, but on shared items the judge still shows how two move together."""
        return first.less_independent(second) if self._panel.independent else first - second

    def _unpaired_lead(self, a: str, b: str) -> Estimate:
        first, second = self._estimates[a], self._estimates[b]
        counts = np.array([self._systems[a].worth, self._systems[b].worth])
        variances = np.array([_se(first), _se(second)]) ** 2
        # The fewer labels may have missed a long tail that the others show, so neither counts as steadier than both.
        pooled = variances @ counts**2 / counts.sum() / counts
        lead = self._difference(first, second)
        return dataclasses.replace(lead, unseen=lead.unseen + max(float(pooled.sum() - variances.sum()), 0))

    def score(self, name: str) -> System:
        own, (found, _) = self._systems[name], _tested(self._estimates[name], self.judging.alpha)
        return System(
            name,
            found.estimate,
            found.se,
            found.low,
            found.high,
            n=len(own.judge) if self._panel.independent else None,
            judge_score=float(np.average(own.judge, weights=own.weights)),
            human_score=float(np.average(own.given, weights=own.weights[own.known])),
            labelled=int(own.known.sum()),
        )

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        judging = self.judging
        for a, b in pairs:
            estimate = self._estimate(a, b) if self._labelled_alike(a, b) else self._unpaired_lead(a, b)
            found, tails = _tested(estimate, judging.alpha)
            detects = functools.partial(by_t, _se(estimate), estimate.df)
            parts = None if self._panel.independent else estimate.parts
            tested = contrast((a, b), found, Finding(found), judging, detects, parts, tails)
            tested = dataclasses.replace(tested, skew=skew_of(estimate.parts))
            yield tested.changed(p_equivalence=within_margin(tails, judging.margin)) if tails else tested

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        each = {name: _tested(estimate, self.judging.alpha)[1] for name, estimate in self._estimates.items()}
        low, high = self.measure.bounds
        units = min(effective_count(own.labels_by_unit) for own in self._systems.values())
        unit = "label" if self._systems[self.names[0]].sampling.groups is None else "labelled group"
        if math.isfinite(high - low):
            known = KnownRange(low, high, units, unit)
        else:
            known = shown_range({name: own.given for name, own in self._systems.items()}, units, unit)
        tails = {name: found for name, found in each.items() if found}
        comparison = self.comparison(systems, self._test.label, "jackknife")
        return Draft(comparison, contrasts, list(self._notices()), tails, known, takes_bounds=True)

    def _notices(self) -> Iterator[Notice]:
        names, systems = self.names, self._systems
        if (fewest := min(len(own.labels_by_unit) for own in systems.values())) < FEW_GROUPS:
            yield few_groups(fewest, permuted=False)
        if not self._panel.independent and not all(self._labelled_alike(name, names[0]) for name in names):
            yield Notice(
                "unpaired-labels",
                "The systems have labels on different items. Each choice must have been random. Labels on "
                "the same items would give narrower intervals.",
            )
        if odd := [name for name in names if _selection_p(systems[name]) < _SURELY / len(names)]:
            yield Notice(
                "labels-not-random",
                f"For {listing(odd, 4)}, the judge scores the labelled items unlike the others, so they seem to be no "
                "random choice, which biases the estimates. Label a random sample.",
            )

    def judge_alone(self, corrected: Comparison) -> Judge:
        """What the judge added to people's labels, and what it would have said alone."""
        measure = Measure("judge", self.measure.higher_is_better)

        def as_it_stands(panel: Panel) -> Panel:
            return Panel.of_scores(
                measure, {name: self._guide(name) for name in panel.systems}, sampling=panel.sampling
            )

        samples = {name: as_it_stands(own) for name, own in self._panel.independent.items()}
        panel = Panel(mean_as(measure), independent=samples) if samples else as_it_stands(self._panel)
        plainly = dataclasses.replace(self.judging, test=T.name, margin=None, bounds=None, claims=())
        (alone,) = judge([drafted(_without_labels(panel).analysis(panel, plainly))], plainly)
        return Judge(self._judge_worth(corrected), alone.systems[0].name, alone.best, self._judge_is_reversed)

    def _judge_worth(self, corrected: Comparison) -> int:
        """In labels: the median over the pairs, or for a single system that of its own score."""
        alone = {name: own.mean(own.labels) for name, own in self._systems.items()}
        gains = [
            (self._difference(alone[pair.a], alone[pair.b]).se / pair.se) ** 2 for pair in corrected.pairs if pair.se
        ]
        gains = gains or [(alone[system.name].se / system.se) ** 2 for system in corrected.systems if system.se] or [1]
        labelled = np.median([own.known.sum() for own in self._systems.values()])
        return max(round(float(labelled * (np.median(gains) - 1))), 0)


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean())


def _se(estimate: Estimate) -> float:
    """A rounding error is no spread."""
    return estimate.se if estimate.se > 1e-12 * abs(estimate.value) else 0.0


def _tested(estimate: Estimate, alpha: float) -> tuple[Inference, Tails | None]:
    se, df = _se(estimate), estimate.df
    skew = skew_of(estimate.parts) * (float(np.linalg.norm(estimate.parts)) / se) ** 3 if se else 0
    # Normal scores show this much skew by chance, and Student's t already allows for it.
    skew = math.copysign(max(abs(skew) - math.sqrt(6) / (df + 1), 0), skew)
    tails = skewed_tails(estimate.value, se, df, skew) if se else None
    return skewed_t(estimate.value, se, df=df, skew=skew, alpha=alpha), tails


def _selection_p(own: _Labelled) -> float:
    """Of the labelled items' being like the whole, by the judge's scores."""
    judge = own.judge
    gap = own.mean(np.where(own.known, judge, np.nan)) - own.mean(judge)
    # The labelled items may all have one score by chance, and then show no spread of their own.
    by_chance = float(judge.var()) * (1 / own.known.sum() - 1 / len(judge))
    se = math.sqrt(max(gap.se**2, by_chance))
    return (
        student(gap.value, se, df=unequal_df(own.labels_by_unit), alpha=0.05).p if se > 1e-9 * abs(judge).max() else 1
    )
