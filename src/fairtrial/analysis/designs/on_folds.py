"""Systems scored on each of several shared splits."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from fairtrial.analysis.designs.fold_means import ByRows, BySplits
from fairtrial.analysis.designs.folds import FoldEvidence
from fairtrial.analysis.designs.pair_facts import with_posterior, with_tally
from fairtrial.analysis.detection import Detection
from fairtrial.analysis.drafts import Contrast, Draft, best_first, contrast, pairs_of, scored
from fairtrial.analysis.few_carry import few_carry_notices
from fairtrial.analysis.known_range import deciding_items
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.analysis.tests.entry import Difference, StatisticalTest, Variance
from fairtrial.analysis.tests.on_means import CORRECTED_T
from fairtrial.core.arrays import Bools
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.core.wording import listing
from fairtrial.stats.adjustments import adjust, without_resampling
from fairtrial.stats.bayes import t_posterior
from fairtrial.stats.samples import differences


def compare_folds(evidence: FoldEvidence, judging: Judging) -> Draft:
    if judging.test is not None:
        # A published test that is asked for by name stays as published.
        evidence = dataclasses.replace(evidence, folds=dataclasses.replace(evidence.folds, copies=None))
    measure, scores, folds, test = evidence.measure, evidence.scores, evidence.folds, evidence.test(judging)
    passes = evidence.passes if test.variance is Variance.INSTABILITY else None
    mean_of = BySplits(evidence, test, judging.alpha) if passes is None else ByRows(evidence, passes, judging.alpha)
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
    interval = "t" if folds.halves or (folds.in_time and not test.allows_for_overlap) else "corrected-t"
    comparison = Comparison(
        measure.name, measure.higher_is_better, test.label, systems, (), (), "instability" if passes else interval
    )
    notices = [] if folds.in_time or test.allows_for_overlap else [too_eager(test)]
    notices += [notice for _, notice in evidence.unscored]
    contrasts = [pair(a, b) for a, b in pairs_of(systems, judging.baseline)]
    if folds.in_time and judging.test is None:
        notices += _close_in_time(evidence, contrasts, judging)
    tails = {name: found.tails for name, found in own.items() if found.tails}
    deciding = deciding_items(evidence.rests_on, measure.bounds, folds.groups)
    draft = Draft(comparison, contrasts, notices, tails, evidence.known_range, deciding)
    sampling = passes.sampling if passes else Sampling(unit="row")
    few = few_carry_notices(draft, lambda pair: carried[pair.a, pair.b], evidence.rests_on, sampling, judging.alpha)
    return dataclasses.replace(draft, notices=[*notices, *few])


def _close_in_time(evidence: FoldEvidence, contrasts: Sequence[Contrast], judging: Judging) -> Iterator[Notice]:
    """Blocks share their past. One pass cannot show how much that matters, so name the verdicts that hang on it."""
    pairs = [found.pair for found in contrasts if found.pair.p is not None]
    corrected = BySplits(evidence, CORRECTED_T, judging.alpha)
    cautious = [
        corrected(differences(evidence.scores[pair.a], evidence.scores[pair.b]), pair.a, pair.b) for pair in pairs
    ]

    def passing(p: Sequence[float | None]) -> Bools:
        known = np.array([1 if one is None else one for one in p], dtype=float)
        return adjust(known, without_resampling(judging.adjust)) < judging.alpha

    lost = passing([pair.p for pair in pairs]) & ~passing([mean.estimate.p for mean in cautious])
    if lost.any():
        named = listing((f"{pair.a} against {pair.b}" for pair in itertools.compress(pairs, lost)), 3)
        message = (
            f"The verdict on {evidence.measure.name} for {named} takes the blocks in time as independent, though "
            "their models share a past. That is too eager for an unstable learner such as nearest neighbours. "
            "--test corrected-t allows for it, and leaves this undecided."
        )
        yield Notice("close-in-time", message)


def too_eager(test: StatisticalTest) -> Notice:
    message = (
        f"--test {test.label} is too eager here: the splits share training rows, so it finds winners among equals "
        "far more often than alpha allows. The default test allows for that."
    )
    return Notice("eager-test", message)
