"""Systems scored on each of several shared splits."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairtrial.analysis.designs.pair_facts import with_posterior, with_tally
from fairtrial.analysis.designs.passes import Passes
from fairtrial.analysis.detection import Detection
from fairtrial.analysis.drafts import Contrast, Draft, KnownRange, best_first, contrast, pairs_of, scored, unscored
from fairtrial.analysis.few_carry import few_carry_notices
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.analysis.tests.entry import Difference, Situation, StatisticalTest, Variance
from fairtrial.analysis.tests.on_means import CORRECTED_T
from fairtrial.analysis.tests.registry import choose_test
from fairtrial.core.arrays import Floats, Matrix
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.metrics.metric import Measure, Metric, UndefinedScoreError
from fairtrial.stats.bayes import t_posterior
from fairtrial.stats.inference import Inference, student
from fairtrial.stats.samples import differences
from fairtrial.stats.skew import skew_of, skewed_t, skewed_tails
from fairtrial.stats.t_tests import corrected_se, halves_se
from fairtrial.stats.tails import Tails, t_tails

MOST_BLOCKS, FEW_SPLITS = 10, 5
_STRENGTH, _FOR_ONE_PASS = "2", "1.4"
"""What the default multiplies the correction for overlap by where it cannot measure instability, and so must hold
for the least stable learners. The scores of one pass over single rows show more of that noise, and few splits have so
few degrees of freedom that they need no more."""


@dataclass(frozen=True)
class Folds:
    """How the splits relate to each other."""

    repeats: int
    folds: int
    test_share: float
    in_time: bool = False
    groups: int | None = None
    halves: bool = False

    def test(self, judging: Judging, *, by_rows: bool = False) -> StatisticalTest:
        """`by_rows` says that each row's part in the scores is known, in several passes."""
        if self.halves:
            return choose_test(judging, [Situation.HALVES], "folds within halves")
        if self.in_time:
            return choose_test(judging, [Situation.BLOCKS_IN_TIME], "a plan in time")
        if by_rows:
            test = choose_test(judging, [Situation.PASSES, Situation.FOLDS], "repeated folds")
        else:
            test = choose_test(judging, [Situation.FOLDS], "scores on folds")
        if judging.test is None and not by_rows and self.repeats * self.folds > FEW_SPLITS:
            return dataclasses.replace(test, strength=_STRENGTH if self.repeats > 1 or self.groups else _FOR_ONE_PASS)
        if test.plan and (self.repeats, self.folds) != (test.plan.repeats, test.plan.folds):
            raise InputError(
                f"--test {test.name} needs {test.plan.repeats} repeats of {test.plan.folds} folds. "
                f"Use --plan {test.plan}, or another test."
            )
        return test

    def mean(self, values: Floats, alpha: float, test: StatisticalTest, hidden: Floats | float = 0) -> Inference:
        """With the corrected standard error, unless the test takes the splits as independent.

        `hidden` are further parts of that error.
        """
        units = values
        if self.in_time and len(values) > MOST_BLOCKS:
            # Short neighbouring blocks are too much alike to count as independent.
            units = np.array([block.mean() for block in np.array_split(values, MOST_BLOCKS)])
        share = 0 if test.variance is Variance.INDEPENDENT or self.in_time else self.test_share
        se, df = corrected_se(units, share, float(test.strength or 1)), len(units) - 1
        if self.halves:
            se, df = halves_se(values.reshape(self.repeats, 2, -1).mean(axis=2)), self.repeats
        return student(
            float(values.mean()),
            math.hypot(se, float(np.linalg.norm(hidden))),
            df=min(df, (self.groups or math.inf) - 1),
            alpha=alpha,
        )


@dataclass(frozen=True, eq=False)
class FoldEvidence:
    measure: Measure
    scores: Mapping[str, Floats]
    folds: Folds
    unscored: Sequence[tuple[System, Notice]] = ()
    hidden: Mapping[str, Floats] | None = None
    """For each system, parts of its variance that the scores of the splits cannot show."""
    passes: Passes | None = None
    parts: Mapping[str, Floats] = dataclasses.field(default_factory=dict)
    """With `passes`, each row's part in each system's scores."""
    rests_on: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """Where some rows alone decide a score, how many of them a pass has."""
    known_range: KnownRange | None = None

    def test(self, judging: Judging) -> StatisticalTest:
        return self.folds.test(judging, by_rows=self.passes is not None)


def scored_on_splits(
    metric: Metric,
    statistics: Mapping[str, Iterable[Matrix]],
    weights: Sequence[Floats | None],
    folds: Folds,
    passes: Passes | None,
) -> FoldEvidence:
    """`weights` and each system's `statistics` have an entry for each split."""
    scores, parts, rests_on, absent = {}, {}, {}, []
    for name, by_split in statistics.items():
        found, rows = list[float](), []
        try:
            for values, row_weights in zip(by_split, weights, strict=True):
                found.append(metric.score_rows(values, row_weights))
                rows.append(values)
        except UndefinedScoreError as why:
            absent.append(unscored(name, metric.name, f"on split {len(found) + 1}, {why}" if found else str(why)))
            continue
        scores[name] = np.array(found)
        if metric.rests_on and folds.folds > 1:
            rests_on[name] = sum(map(metric.rests_on, rows)) // folds.repeats
        if passes and (by_row := passes.parts(metric, rows, scores[name])) is not None:
            parts[name] = by_row
    known = len(parts) == len(scores)
    return FoldEvidence(Measure.of(metric), scores, folds, absent, None, passes if known else None, parts, rests_on)


def compare_folds(evidence: FoldEvidence, judging: Judging) -> Draft:
    measure, scores, folds, test = evidence.measure, evidence.scores, evidence.folds, evidence.test(judging)
    passes = evidence.passes if test.variance is Variance.INSTABILITY else None
    mean_of = _BySplits(evidence, test, judging.alpha) if passes is None else _ByRows(evidence, passes, judging.alpha)
    own = {name: mean_of(scores[name], name) for name in scores}
    detection, carried = Detection(test, np.ones(len(next(iter(scores.values()), ())))), {}

    def system(name: str) -> System:
        found = scored(name, own[name].estimate.interval(), measure.bounds)
        return dataclasses.replace(found, split_scores=tuple(scores[name].tolist()))

    def pair(a: str, b: str) -> Contrast:
        gaps = differences(scores[a], scores[b])
        estimate, tails, sd, carried[a, b] = mean_of(gaps, a, b)
        finding = test.contrast(Difference(estimate, judging, lambda: gaps))
        parts = gaps if finding.parts is None else finding.parts
        found = contrast((a, b), estimate, finding, judging, detection.of(estimate, sd), parts - parts.mean(), tails)
        if judging.margin is not None and estimate.se:
            posterior = t_posterior(estimate.estimate, estimate.se, estimate.df or 1, judging.margin)
            found = with_posterior(found, posterior, measure.higher_is_better)
        return with_tally(found, gaps, measure.higher_is_better)

    systems = best_first([*map(system, scores), *(system for system, _ in evidence.unscored)], measure.higher_is_better)
    interval = "t" if folds.in_time or folds.halves else "corrected-t"
    comparison = Comparison(
        measure.name, measure.higher_is_better, test.label, systems, (), (), "instability" if passes else interval
    )
    notices = [] if folds.in_time or test.allows_for_overlap else [too_eager(test)]
    notices += [notice for _, notice in evidence.unscored]
    contrasts = [pair(a, b) for a, b in pairs_of(systems, judging.baseline)]
    tails = {name: found.tails for name, found in own.items() if found.tails}
    draft = Draft(comparison, contrasts, notices, tails, evidence.known_range)
    sampling = passes.sampling if passes else Sampling(unit="row")
    few = few_carry_notices(draft, lambda pair: carried[pair.a, pair.b], evidence.rests_on, sampling, judging.alpha)
    return dataclasses.replace(draft, notices=[*notices, *few])


class _Mean(NamedTuple):
    estimate: Inference
    tails: Tails | None
    sd: float | None = None
    """How much the estimate is thought to vary, where its standard error is larger to be safe."""
    parts: Floats | None = None
    """Of each row or group."""


@dataclass(frozen=True)
class _ByRows:
    """The mean of a system's scores, or of its leads over another."""

    evidence: FoldEvidence
    passes: Passes
    alpha: float

    def __call__(self, values: Floats, a: str, b: str | None = None) -> _Mean:
        parts = self.evidence.parts
        spread = self.passes.spread(values, parts[a] if b is None else parts[a] - parts[b])
        mean, skew = float(values.mean()), skew_of(spread.parts)
        widened = skew if self.passes.sampling.is_uneven else 0
        estimate = skewed_t(mean, spread.se, df=spread.df, skew=widened, alpha=self.alpha)
        return _Mean(
            estimate, skewed_tails(mean, spread.se, spread.df, skew) if spread.se else None, None, spread.parts
        )


@dataclass(frozen=True)
class _BySplits:
    """Likewise, where the scores of the splits must show their own variance."""

    evidence: FoldEvidence
    test: StatisticalTest
    alpha: float

    def __call__(self, values: Floats, a: str, b: str | None = None) -> _Mean:
        folds, hidden = self.evidence.folds, self.evidence.hidden
        unseen: Floats | float = 0
        if hidden:
            unseen = hidden[a] if b is None else hidden[a] - hidden[b]
        test = self.test if b is not None or self.test.allows_for_overlap else CORRECTED_T
        found = folds.mean(values, self.alpha, test, unseen)
        tails = t_tails(found.estimate, found.se, found.df or 1) if found.se else None
        return _Mean(found, tails, folds.mean(values, self.alpha, CORRECTED_T, unseen).se if test.strength else None)


def too_eager(test: StatisticalTest) -> Notice:
    message = (
        f"--test {test.label} is too eager here: the splits share training rows, so it finds winners among equals "
        "far more often than alpha allows. The default test allows for that."
    )
    return Notice("eager-test", message)
