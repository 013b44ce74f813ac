"""Held-out predictions whose units are the splits. The rows add what the scores of the splits cannot show."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np

from fairtrial.analysis.designs.on_folds import FEW_SPLITS, FoldEvidence, Folds, compare_folds
from fairtrial.analysis.designs.on_items import ItemEvidence, compare_items, statistics_of
from fairtrial.analysis.designs.on_test_rows import row_sampling
from fairtrial.analysis.designs.stratification import class_share_influence
from fairtrial.analysis.drafts import Contrast, Draft, contrast, unscored
from fairtrial.analysis.tests.entry import Finding, Variance
from fairtrial.analysis.tests.on_means import T
from fairtrial.analysis.tests.registry import asked_test
from fairtrial.core.arrays import Floats
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import System
from fairtrial.metrics.metric import Measure, Metric, UndefinedScoreError
from fairtrial.stats.inference import student
from fairtrial.stats.proportions import wilson
from fairtrial.stats.samples import differences, variance


def folds_of(held_out: HeldOut) -> Folds:
    schedule = held_out.schedule
    return Folds(
        schedule.passes, schedule.plan.folds, schedule.test_share, schedule.in_time, held_out.groups, schedule.in_halves
    )


def compare_splits(metric: Metric, held_out: HeldOut, judging: Judging) -> Draft:
    weights, scores, absent = held_out.weights, {}, []
    for name, fits in held_out.fits.items():
        found: list[float] = []
        try:
            for fit, split in zip(fits, held_out.schedule.splits, strict=True):
                found.append(metric.score(fit.items, None if weights is None else weights[split.test]))
            scores[name] = np.array(found)
        except UndefinedScoreError as why:
            absent.append(unscored(name, metric.name, f"on split {len(found) + 1}, {why}" if found else str(why)))

    measure = Measure.of(metric)
    hidden = _hidden_variance(metric, held_out, list(scores), judging)
    evidence = FoldEvidence(measure, scores, folds_of(held_out), absent, hidden)
    draft = compare_folds(evidence, judging)
    systems = draft.comparison.systems
    if metric.is_accuracy:
        rows = len(np.unique(held_out.tested_rows()))
        systems = tuple(_with_row_noise(system, rows, judging.alpha) for system in systems)
    return Draft(
        dataclasses.replace(draft.comparison, systems=systems),
        [_checked_by_rows(pair, metric, held_out, scores, judging) for pair in draft.contrasts],
        draft.notices,
    )


def _hidden_variance(
    metric: Metric, held_out: HeldOut, learners: Sequence[str], judging: Judging
) -> dict[str, Floats] | None:
    """That of the class shares. A published test that is asked for by name stays as published."""
    asked, schedule = asked_test(judging), held_out.schedule
    published = asked is not None and not asked.strength and asked.variance is not Variance.HALVES
    if held_out.layout.classes is None or schedule.in_time or published:
        return None
    splits = schedule.first_pass
    sampling = row_sampling(held_out, splits)
    # A subsample tests only some of the rows, while the class shares are those of all.
    scale = math.sqrt(len(held_out.tested_rows(splits)) / held_out.rows)
    return {name: scale * class_share_influence(metric, held_out.joined(name, splits), sampling) for name in learners}


def _with_row_noise(system: System, n: int, alpha: float) -> System:
    """Stratified folds can give one accuracy on every split, though other rows would give another."""
    if system.score is None or system.se is None:
        return system
    rows = wilson(round(system.score * n), n, alpha=alpha, poisson_edge=True)
    if system.se > rows.se / 2:
        return system
    return dataclasses.replace(system, se=rows.se, low=min(rows.low, system.score), high=max(rows.high, system.score))


def _checked_by_rows(
    found: Contrast, metric: Metric, held_out: HeldOut, scores: Mapping[str, Floats], judging: Judging
) -> Contrast:
    """Counts of right answers can agree on every split by chance, and leave a t-test little to divide by.

    With the same gap on every split, the rows of one pass decide. With few splits, the default test's
    standard error is no less than that of those rows.
    """
    pair, splits = found.pair, held_out.schedule.first_pass
    constant = not variance(differences(scores[pair.a], scores[pair.b]))
    counts = held_out.layout.classes is not None and metric.from_sums is not None
    few = counts and len(held_out.schedule.splits) <= FEW_SPLITS and judging.test is None
    if not pair.diff or not (constant or few):
        return found

    statistics = statistics_of(metric, {name: [held_out.joined(name, splits)] for name in (pair.a, pair.b)})
    if constant:
        asked = dataclasses.replace(judging, baseline=pair.b, test=None)
    else:
        asked = dataclasses.replace(judging, baseline=pair.b, test=T.name, resamples=500)
    rows = compare_items(ItemEvidence(metric, statistics, row_sampling(held_out, splits)), asked).contrasts
    exact = rows[0].pair if rows else None
    if exact is None or exact.low is None or exact.high is None:
        return found
    if constant and exact.diff * pair.diff > 0:
        shift = pair.diff - exact.diff
        return found.changed(
            p=exact.p,
            se=exact.se,
            df=exact.df,
            statistic=None,
            low=exact.low + shift,
            high=exact.high + shift,
            p_equivalence=exact.p_equivalence,
            bayes=None,
            note="the difference is the same on every split, so the test rows of one pass decide",
        )
    if (exact.se or 0) <= (pair.se or 0):
        return found
    estimate = student(pair.diff, exact.se or 0, df=pair.df or 1, alpha=judging.alpha)
    wider = contrast((pair.a, pair.b), estimate, Finding(estimate), judging).pair
    return found.changed(
        **{key: getattr(wider, key) for key in ("p", "se", "low", "high", "statistic", "p_equivalence")}, bayes=None
    )
