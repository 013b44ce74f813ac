"""Systems scored on each of several shared splits."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.pair_facts import with_posterior, with_tally
from fairtrial.analysis.drafts import Contrast, Draft, best_first, contrast, pairs_of, scored
from fairtrial.analysis.tests.entry import Difference, Situation, StatisticalTest, Variance
from fairtrial.analysis.tests.on_means import CORRECTED_T
from fairtrial.analysis.tests.registry import choose_test
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.metrics.metric import Measure
from fairtrial.metrics.registry import is_named_like_auc
from fairtrial.stats.bayes import t_posterior
from fairtrial.stats.inference import Inference, student
from fairtrial.stats.samples import differences
from fairtrial.stats.t_tests import corrected_se, halves_se

MOST_BLOCKS, FEW_SPLITS = 10, 5
_STRENGTH, _FOR_AUC, _FOR_GROUPS = "1.4", "1.75", "2"
"""What the default multiplies the correction for overlap by: at 1 it is too eager for unstable learners such
as 1-NN. Chosen in docs/calibration.md. Few splits have so few degrees of freedom that they need no more."""


@dataclass(frozen=True)
class Folds:
    """How the splits relate to each other."""

    repeats: int
    folds: int
    test_share: float
    in_time: bool = False
    groups: int | None = None
    halves: bool = False

    def test(self, judging: Judging, metric: str = "") -> StatisticalTest:
        if self.halves:
            return choose_test(judging, [Situation.HALVES], "folds within halves")
        if self.in_time:
            return choose_test(judging, [Situation.BLOCKS_IN_TIME], "a plan in time")
        test = choose_test(judging, [Situation.FOLDS], "scores on folds")
        if judging.test is None and self.repeats * self.folds > FEW_SPLITS:
            return dataclasses.replace(test, strength=self._strength(metric))
        if test.plan and (self.repeats, self.folds) != (test.plan.repeats, test.plan.folds):
            raise InputError(
                f"--test {test.name} needs {test.plan.repeats} repeats of {test.plan.folds} folds. "
                f"Use --plan {test.plan}, or another test."
            )
        return test

    def _strength(self, metric: str) -> str:
        if self.groups:
            return _FOR_GROUPS
        return _FOR_AUC if is_named_like_auc(metric) else _STRENGTH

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


def compare_folds(evidence: FoldEvidence, judging: Judging) -> Draft:
    measure, scores, folds = evidence.measure, evidence.scores, evidence.folds
    test, hidden = folds.test(judging, measure.name), evidence.hidden or dict.fromkeys(scores, np.zeros(1))

    def system(name: str) -> System:
        found = folds.mean(scores[name], judging.alpha, test if test.allows_for_overlap else CORRECTED_T, hidden[name])
        return dataclasses.replace(
            scored(name, found.interval(), measure.bounds), split_scores=tuple(scores[name].tolist())
        )

    def pair(a: str, b: str) -> Contrast:
        gaps = differences(scores[a], scores[b])
        estimate = folds.mean(gaps, judging.alpha, test, hidden[a] - hidden[b])
        finding = test.contrast(Difference(estimate, judging, lambda: gaps))
        parts = gaps if finding.parts is None else finding.parts
        found = contrast((a, b), estimate, finding, judging, parts - parts.mean())
        if judging.margin is not None and estimate.se:
            posterior = t_posterior(estimate.estimate, estimate.se, estimate.df or 1, judging.margin)
            found = with_posterior(found, posterior, measure.higher_is_better)
        return with_tally(found, gaps, measure.higher_is_better)

    systems = best_first([*map(system, scores), *(system for system, _ in evidence.unscored)], measure.higher_is_better)
    interval = "t" if folds.in_time or folds.halves else "corrected-t"
    comparison = Comparison(measure.name, measure.higher_is_better, test.label, systems, (), (), interval)
    notices = [] if folds.in_time or test.allows_for_overlap else [too_eager(test)]
    notices += [notice for _, notice in evidence.unscored]
    return Draft(comparison, [pair(a, b) for a, b in pairs_of(systems, judging.baseline)], notices)


def too_eager(test: StatisticalTest) -> Notice:
    message = (
        f"--test {test.label} is too eager here: the splits share training rows, so it finds winners among equals "
        "far more often than alpha allows. The default test allows for that."
    )
    return Notice("eager-test", message)
