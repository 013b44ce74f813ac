"""What people would have said of each system, from their labels on a few items and a judge's scores on all."""

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.cautions import FEW_GROUPS, few_groups
from fairtrial.analysis.drafts import Contrast, Draft, KnownRange, best_first, contrast, pairs_of, within_margin
from fairtrial.analysis.tests.entry import Finding, Situation
from fairtrial.analysis.tests.registry import choose_test
from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.core.wording import counted, listing
from fairtrial.metrics.metric import Measure
from fairtrial.stats.detectable import by_t
from fairtrial.stats.inference import Inference, student
from fairtrial.stats.jackknife import Jackknifed, jackknifed_mean
from fairtrial.stats.prediction_powered import corrected_mean
from fairtrial.stats.skew import effective_count, skew_of, skewed_t, skewed_tails, unequal_df
from fairtrial.stats.tails import Tails

LEAST_LABELS, LEAST_GROUPS = 10, 5
_UNSEEN = 3
"""However well the judge did on the labels, it is taken to have missed so many."""
_SURELY = 0.001


@dataclass(frozen=True, eq=False)
class LabelEvidence:
    measure: Measure
    judge: Mapping[str, Floats]
    labels: Mapping[str, Floats]
    """NaN where people gave none."""
    groups: Ints | None
    opposite_names: bool = False
    """By their names or by the flags, higher is better for one of the two columns alone."""

    @functools.cached_property
    def units(self) -> Ints:
        if self.groups is None:
            return np.arange(len(next(iter(self.judge.values()))))
        return np.unique(self.groups, return_inverse=True)[1]

    def known(self, name: str) -> Bools:
        return ~np.isnan(self.labels[name])

    def labelled_alike(self, a: str, b: str) -> bool:
        return np.array_equal(self.known(a), self.known(b))

    def labels_by_unit(self, name: str) -> Floats:
        """Of the units that have any."""
        counts = np.bincount(self.units, self.known(name)).astype(float)
        return np.asarray(counts[counts > 0])

    def step(self, name: str) -> float:
        """The least by which two of its labels differ: 1 for marks, and next to nothing for graded scores."""
        if len(distinct := np.unique(self.labels[name][self.known(name)])) > 1:
            return float(np.diff(distinct).min())
        low, high = self.measure.bounds
        if math.isfinite(high - low):
            return high - low
        every = np.concatenate(list(self.labels.values()))
        if np.nanmin(every) == np.nanmax(every):
            raise InputError(
                f"Every label is {distinct[0]:g}, so nothing shows what other items could get. "
                "Give the range of people's scores with --bounds LOW,HIGH."
            )
        return float(np.nanmax(every) - np.nanmin(every))

    @functools.cached_property
    def judge_is_reversed(self) -> bool:
        """Whether its scores fall where people's rise. Labels that leave no doubt overrule the names."""
        products = np.concatenate(
            [
                _centred(own[self.known(name)]) * _centred(self.judge[name][self.known(name)])
                for name, own in self.labels.items()
            ]
        )
        if abs(products.sum()) > 3 * math.sqrt(products @ products):
            return bool(products.sum() < 0)
        return self.opposite_names

    def guide(self, name: str) -> Floats:
        return -self.judge[name] if self.judge_is_reversed else self.judge[name]


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean())


@dataclass(frozen=True, eq=False)
class Estimate:
    mean: Jackknifed
    unseen: float
    """The variance that is added for mistakes of the judge's that no label shows."""
    df: float

    @property
    def se(self) -> float:
        se = math.sqrt(self.mean.se**2 + self.unseen)
        return se if se > 1e-12 * abs(self.mean.estimate) else 0.0

    def tested(self, alpha: float) -> tuple[Inference, Tails | None]:
        skew = skew_of(self.mean.parts) * (self.mean.se / self.se) ** 3 if self.se else 0
        # Normal scores show this much skew by chance, and Student's t already allows for it.
        skew = math.copysign(max(abs(skew) - math.sqrt(6) / (self.df + 1), 0), skew)
        tails = skewed_tails(self.mean.estimate, self.se, self.df, skew) if self.se else None
        return skewed_t(self.mean.estimate, self.se, df=self.df, skew=skew, alpha=alpha), tails


def estimate_of(evidence: LabelEvidence, a: str, b: str | None = None) -> Estimate:
    """Of a system's score, or of its lead over another that has labels on the same items."""
    labels, guide = evidence.labels[a], evidence.guide(a)
    if b is not None:
        labels, guide = labels - evidence.labels[b], guide - evidence.guide(b)
    found, given = corrected_mean(labels, guide, evidence.units), labels[evidence.known(a)]
    # A judge that is seldom wrong may be right on every label by chance, and its bias would then go unseen.
    least = _UNSEEN * max(evidence.step(a) ** 2, evidence.step(b or a) ** 2, float(given.var()))
    unseen = max(least - found.unexplained, 0) * (1 - len(given) / len(labels)) / len(given) ** 2
    return Estimate(found.mean, unseen, unequal_df(evidence.labels_by_unit(a)))


def _unpaired_lead(evidence: LabelEvidence, estimates: Mapping[str, Estimate], a: str, b: str) -> Estimate:
    """Their labels make no pairs, but leaving out the same units for both still shows how they move together."""
    first, second = estimates[a], estimates[b]
    counts = np.array([evidence.known(a).sum(), evidence.known(b).sum()])
    variances = np.array([first.se, second.se]) ** 2
    # The fewer labels may have missed a long tail that the others show, so neither counts as steadier than both.
    pooled = variances @ counts**2 / counts.sum() / counts
    unseen = first.unseen + second.unseen + max(float(pooled.sum() - variances.sum()), 0)
    return Estimate(first.mean - second.mean, unseen, min(first.df, second.df))


def compare_on_labels(evidence: LabelEvidence, judging: Judging) -> Draft:
    measure, alpha = evidence.measure, judging.alpha
    test = choose_test(judging, [Situation.LABELLED], "a judge that people's labels correct")
    _check_enough(evidence)
    estimates = {name: estimate_of(evidence, name) for name in evidence.labels}
    own = {name: estimate.tested(alpha) for name, estimate in estimates.items()}
    systems = best_first(
        (
            System(
                name,
                found.estimate,
                found.se,
                found.low,
                found.high,
                judge_score=float(evidence.judge[name].mean()),
                human_score=float(np.nanmean(evidence.labels[name])),
                labelled=int(evidence.known(name).sum()),
            )
            for name, (found, _) in own.items()
        ),
        measure.higher_is_better,
    )

    def pair(a: str, b: str) -> Contrast:
        paired = evidence.labelled_alike(a, b)
        estimate = estimate_of(evidence, a, b) if paired else _unpaired_lead(evidence, estimates, a, b)
        found, tails = estimate.tested(alpha)
        detects = functools.partial(by_t, estimate.se, estimate.df)
        tested = contrast((a, b), found, Finding(found), judging, detects, estimate.mean.parts, tails)
        return tested.changed(p_equivalence=within_margin(tails, judging.margin)) if tails else tested

    comparison = Comparison(measure.name, measure.higher_is_better, test.label, systems, (), (), "jackknife")
    contrasts = [pair(a, b) for a, b in pairs_of(systems, judging.baseline)]
    tails = {name: found for name, (_, found) in own.items() if found}
    known = None
    if math.isfinite(measure.bounds[1] - measure.bounds[0]):
        units = min(effective_count(evidence.labels_by_unit(name)) for name in own)
        known = KnownRange(*measure.bounds, units, "label" if evidence.groups is None else "labelled group")
    return Draft(comparison, contrasts, list(_notices(evidence)), tails, known, takes_bounds=True)


def _check_enough(evidence: LabelEvidence) -> None:
    for name in evidence.labels:
        count, units = int(evidence.known(name).sum()), len(evidence.labels_by_unit(name))
        if count < LEAST_LABELS:
            raise InputError(
                f"{name} has {counted(count, 'label')} from people, too few to measure the judge's bias for it. "
                f"Label at least {LEAST_LABELS} random items for each system, and better 30."
            )
        if units < LEAST_GROUPS:
            raise InputError(
                f"The labels of {name} lie in {counted(units, 'group')}, too few to show how groups vary. "
                f"Spread them over at least {LEAST_GROUPS}."
            )


def _notices(evidence: LabelEvidence) -> Iterator[Notice]:
    names = list(evidence.labels)
    if (fewest := min(len(evidence.labels_by_unit(name)) for name in names)) < FEW_GROUPS:
        yield few_groups(fewest, permuted=False)
    if not all(evidence.labelled_alike(name, names[0]) for name in names):
        yield Notice(
            "unpaired-labels",
            "The systems have labels on different items. Each choice must have been random. Labels on "
            "the same items would give narrower intervals.",
        )
    if odd := [name for name in names if _selection_p(evidence, name) < _SURELY / len(names)]:
        yield Notice(
            "labels-not-random",
            f"For {listing(odd, 4)}, the judge scores the labelled items unlike the others, so they seem to be no "
            "random choice. The estimates may then be biased. Label a random sample.",
        )


def _selection_p(evidence: LabelEvidence, name: str) -> float:
    """Of the labelled items' being like the whole, by the judge's scores."""
    judge, units = evidence.judge[name], evidence.units
    gap = jackknifed_mean(np.where(evidence.known(name), judge, np.nan), units) - jackknifed_mean(judge, units)
    # The labelled items may all have one score by chance, and then show no spread of their own.
    by_chance = float(judge.var()) * (1 / evidence.known(name).sum() - 1 / len(judge))
    se, df = math.sqrt(max(gap.se**2, by_chance)), unequal_df(evidence.labels_by_unit(name))
    return student(gap.estimate, se, df=df, alpha=0.05).p if se > 1e-9 * abs(judge).max() else 1
