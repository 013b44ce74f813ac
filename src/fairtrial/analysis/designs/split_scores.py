"""Systems scored on each of several shared splits. A mean takes its variance from the rows, or from the splits."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairtrial.analysis.cautions import with_few_carrying
from fairtrial.analysis.designs.class_shares import share_variances
from fairtrial.analysis.designs.design import Analysis
from fairtrial.analysis.designs.folds import Passes, SplitScores
from fairtrial.analysis.drafts import Contrast, Detection, Draft, contrast, scored, with_posterior, with_tally
from fairtrial.analysis.score_ranges import deciding_items
from fairtrial.analysis.significance import Difference, StatisticalTest, Variance
from fairtrial.analysis.significance_tests import CORRECTED_T
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import System
from fairtrial.inputs.panel import Sampling
from fairtrial.stats.bayes import t_posterior
from fairtrial.stats.inference import Inference
from fairtrial.stats.samples import differences
from fairtrial.stats.skew import skew_of, skewed_t, skewed_tails, unevenness
from fairtrial.stats.tails import Tails, t_tails


class Mean(NamedTuple):
    estimate: Inference
    tails: Tails | None
    sd: float | None = None
    """How much the estimate is thought to vary, where its standard error is larger to be safe."""
    parts: Floats | None = None
    """Of each row or group."""


@dataclass(frozen=True)
class ByRows:
    """The mean of a system's scores, or of its leads over another."""

    evidence: SplitScores
    passes: Passes
    alpha: float

    def __call__(self, values: Floats, a: str, b: str | None = None) -> Mean:
        parts = self.evidence.parts
        spread = self.passes.spread(values, parts[a] if b is None else parts[a] - parts[b])
        mean, skew = float(values.mean()), skew_of(spread.parts)
        widened = skew * unevenness(self.passes.sizes) if self.passes.sampling.is_uneven else 0
        # The rows' parts hold what other class shares would do to the test rows, but not to the thresholds.
        se = spread.se and math.hypot(spread.se, math.sqrt(share_variances(self.evidence.shares, a, b)[1]))
        estimate = skewed_t(mean, se, df=spread.df, skew=widened, alpha=self.alpha)
        return Mean(estimate, skewed_tails(mean, se, spread.df, skew) if se else None, None, spread.parts)


@dataclass(frozen=True)
class BySplits:
    """Likewise, where the scores of the splits must show their own variance."""

    evidence: SplitScores
    test: StatisticalTest
    alpha: float

    def __call__(self, values: Floats, a: str, b: str | None = None) -> Mean:
        folds, unseen = self.evidence.folds, sum(share_variances(self.evidence.shares, a, b))
        test = self.test if b is not None or self.test.allows_for_overlap else CORRECTED_T
        found = folds.mean(values, self.alpha, test, unseen, folds.unstable_share(a, b))
        tails = t_tails(found.estimate, found.se, found.df or 1) if found.se else None
        return Mean(found, tails, folds.mean(values, self.alpha, CORRECTED_T, unseen).se if test.strength else None)


class OnSplitScores(Analysis):
    def __init__(self, evidence: SplitScores, judging: Judging) -> None:
        if judging.test is not None:
            # A published test that is asked for by name stays as published.
            evidence = dataclasses.replace(
                evidence, folds=dataclasses.replace(evidence.folds, copies=None, shared_past={})
            )
        self._evidence, self._test = evidence, evidence.test(judging)
        self._absent = {system.name: system for system, _ in evidence.unscored}
        super().__init__(evidence.measure, judging, [*evidence.scores, *self._absent])
        passes = self._passes = evidence.passes if self._test.variance is Variance.INSTABILITY else None
        alpha = judging.alpha
        self._mean_of = BySplits(evidence, self._test, alpha) if passes is None else ByRows(evidence, passes, alpha)
        self._own = {name: self._mean_of(scores, name) for name, scores in evidence.scores.items()}
        self._parts: dict[tuple[str, str], Floats | None] = {}
        """For each pair, how far each row or group moves its difference."""

    def score(self, name: str) -> System:
        if name in self._absent:
            return self._absent[name]
        found = scored(name, self._own[name].estimate.interval(), self.measure.bounds)
        return dataclasses.replace(found, split_scores=tuple(self._evidence.scores[name].tolist()))

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        detection = Detection(self._test, np.ones(len(next(iter(self._evidence.scores.values()), ()))))
        return (self._lead(a, b, detection) for a, b in pairs)

    def _lead(self, a: str, b: str, detection: Detection) -> Contrast:
        judging, higher = self.judging, self.measure.higher_is_better
        gaps = differences(self._evidence.scores[a], self._evidence.scores[b])
        estimate, tails, sd, self._parts[a, b] = self._mean_of(gaps, a, b)
        finding = self._test.contrast(Difference(estimate, judging, lambda: gaps))
        parts = gaps if finding.parts is None else finding.parts
        found = contrast((a, b), estimate, finding, judging, detection.of(estimate, sd), parts - parts.mean(), tails)
        if judging.margin is not None and estimate.se:
            posterior = t_posterior(estimate.estimate, estimate.se, estimate.df or 1, judging.margin)
            found = with_posterior(found, posterior, higher)
        if self._passes is None:
            found = dataclasses.replace(found, sd=self._evidence.folds.likely_se(gaps))
        return with_tally(found, gaps, higher)

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        evidence, test, passes, judging = self._evidence, self._test, self._passes, self.judging
        folds = evidence.folds
        interval = "t" if folds.halves else "corrected-t"
        comparison = self.comparison(systems, test.label, "instability" if passes else interval)
        notices = [notice for _, notice in evidence.unscored]
        if not test.allows_for_overlap:
            contrasts, notices = self._beside_the_corrected(contrasts), [too_eager(test), *notices]
        tails = {name: found.tails for name, found in self._own.items() if found.tails}
        deciding = deciding_items(evidence.rests_on, self.measure.bounds, folds.groups)
        draft = Draft(comparison, contrasts, notices, tails, evidence.known_range, deciding)
        sampling = passes.sampling if passes else Sampling(unit="row")
        return with_few_carrying(draft, lambda pair: self._parts[pair.a, pair.b], evidence.rests_on, sampling, judging)

    def _beside_the_corrected(self, contrasts: Sequence[Contrast]) -> list[Contrast]:
        """Each with the corrected test beside it, which allows for the training rows that the splits share."""
        evidence, judging = self._evidence, self.judging
        corrected = BySplits(evidence, CORRECTED_T, judging.alpha)

        def doubted(found: Contrast) -> Contrast:
            a, b = found.pair.a, found.pair.b
            tails = corrected(differences(evidence.scores[a], evidence.scores[b]), a, b).tails
            return found.doubted("eager-test", found.also_passing(tails, judging.margin)) if tails else found

        return list(map(doubted, contrasts))


def too_eager(test: StatisticalTest) -> Notice:
    message = (
        f"--test {test.label} is too eager here: the splits share training rows, so it finds winners among equals "
        "far more often than alpha allows. The default test allows for that, so leave out --test."
    )
    return Notice("eager-test", message)
