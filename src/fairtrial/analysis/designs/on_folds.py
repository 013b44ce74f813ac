"""Learners scored on each of several shared splits."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.differences import on_differences, with_posterior, with_tally
from fairtrial.analysis.drafts import Contrast, Draft, best_first, contrast, pairs_of, scored
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.record import Comparison, Notice, System
from fairtrial.stats.bayes import t_posterior
from fairtrial.stats.inference import Inference, student
from fairtrial.stats.samples import differences
from fairtrial.stats.t_tests import corrected_se, five_by_two_f, halves_se

MOST_BLOCKS, FEW_SPLITS = 10, 5
_STRENGTH, _FOR_AUC, _FOR_GROUPS = 1.4, 1.75, 2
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

    def test(self, judging: Judging, metric: str = "") -> str:
        if self.halves:
            return "conservative"
        if self.in_time:
            return judging.test_among(("t", "wilcoxon", "sign", "permutation"), "a plan in time")
        if judging.test is None:
            strength = _FOR_GROUPS if self.groups else _FOR_AUC if "auc" in metric else _STRENGTH
            return f"corrected-t:{strength}" if self.repeats * self.folds > FEW_SPLITS else "corrected-t"
        test = judging.test_among(("corrected-t", "t", "5x2", "wilcoxon", "sign", "permutation"), "scores on folds")
        if test == "5x2" and (self.repeats, self.folds) != (5, 2):
            raise InputError("--test 5x2 needs 5 repeats of 2 folds. Use --plan 5x2, or another test.")
        return test

    def mean(self, values: Floats, alpha: float, test: str, hidden: Floats | float = 0) -> Inference:
        """With the corrected standard error, unless `test` is the plain t. `hidden` are further parts of it."""
        units = values
        if self.in_time and len(values) > MOST_BLOCKS:
            # Short neighbouring blocks are too much alike to count as independent.
            units = np.array([block.mean() for block in np.array_split(values, MOST_BLOCKS)])
        share = 0 if test == "t" or self.in_time else self.test_share
        se, df = corrected_se(units, share, float(test.partition(":")[2] or 1)), len(units) - 1
        if self.halves:
            se, df = halves_se(values.reshape(self.repeats, 2, -1).mean(axis=2)), self.repeats
        return student(
            float(values.mean()),
            math.hypot(se, float(np.linalg.norm(hidden))),
            df=min(df, (self.groups or math.inf) - 1),
            alpha=alpha,
        )


@dataclass(frozen=True)
class Measure:
    """What a comparison needs to know of a metric whose scores are already there."""

    name: str
    higher_is_better: bool
    bounds: tuple[float, float] = (-math.inf, math.inf)


def compare_folds(
    measure: Measure,
    scores: Mapping[str, Floats],
    folds: Folds,
    judging: Judging,
    absent: Sequence[System] = (),
    hidden: Mapping[str, Floats] | None = None,
) -> Draft:
    test, unseen = folds.test(judging, measure.name), hidden or dict.fromkeys(scores, np.zeros(1))
    valid = test.startswith(("corrected-t", "conservative"))

    def system(name: str) -> System:
        found = folds.mean(scores[name], judging.alpha, test if valid else "corrected-t", unseen[name])
        return dataclasses.replace(
            scored(name, found.interval(), measure.bounds), split_scores=tuple(scores[name].tolist())
        )

    def pair(a: str, b: str) -> Contrast:
        gaps = differences(scores[a], scores[b])
        spread, parts, other = folds.mean(gaps, judging.alpha, test, unseen[a] - unseen[b]), gaps, None
        if test == "5x2":
            other = five_by_two_f(gaps)
        elif not valid and test != "t":
            other, parts = on_differences(test, gaps, judging)
        found = contrast(
            (a, b), spread, judging, test=other, direction=float(parts.sum()), influence=parts - parts.mean()
        )
        if judging.margin is not None and spread.se:
            found = with_posterior(
                found, t_posterior(spread.estimate, spread.se, spread.df or 1, judging.margin), measure.higher_is_better
            )
        return with_tally(found, gaps, measure.higher_is_better)

    systems = best_first([*map(system, scores), *absent], measure.higher_is_better)
    comparison = Comparison(
        measure.name,
        measure.higher_is_better,
        test,
        systems,
        (),
        (),
        "t" if folds.in_time or folds.halves else "corrected-t",
    )
    notices = [] if folds.in_time or valid else [too_eager(test)]
    return Draft(comparison, [pair(a, b) for a, b in pairs_of(systems, judging.baseline)], notices)


def too_eager(test: str) -> Notice:
    message = (
        f"--test {test} is too eager here: the splits share training rows, so it finds winners among equals "
        "far more often than alpha allows. The default test allows for that."
    )
    return Notice("eager-test", message)
