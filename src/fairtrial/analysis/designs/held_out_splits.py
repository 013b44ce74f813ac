"""Held-out predictions whose units are the splits. The rows add what the scores of the splits cannot show."""

import dataclasses
import functools
import math
from collections.abc import Sequence

from fairtrial.analysis.designs.class_shares import ShareEffects, moves_with_thresholds
from fairtrial.analysis.designs.design import Amended, Analysis, drafted
from fairtrial.analysis.designs.folds import (
    FEW_SPLITS,
    Folds,
    Passes,
    SplitScores,
    copied_splits,
    passes_of,
    scored_on_splits,
)
from fairtrial.analysis.designs.held_out_rows import row_sampling
from fairtrial.analysis.designs.items import on_items
from fairtrial.analysis.designs.rare_predictions import CROWDED, crowding, learns, unseen_hits
from fairtrial.analysis.designs.split_scores import OnSplitScores
from fairtrial.analysis.drafts import Contrast, Draft, contrast, scored
from fairtrial.analysis.score_ranges import known_range
from fairtrial.analysis.significance import Finding, Variance
from fairtrial.analysis.significance_tests import T, asked_test
from fairtrial.core.factor import distinct
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import Measure, Metric
from fairtrial.stats.inference import student, t_interval
from fairtrial.stats.power import by_t
from fairtrial.stats.proportions import wilson
from fairtrial.stats.samples import NOISE, differences, variance
from fairtrial.stats.tails import binomial_tails, t_tails, weakest


def folds_of(held_out: HeldOut) -> Folds:
    schedule = held_out.schedule
    folds = Folds(
        schedule.passes, schedule.plan.folds, schedule.test_share, schedule.in_time, held_out.groups, schedule.in_halves
    )
    if schedule.in_time:
        return dataclasses.replace(folds, shared_past=held_out.shared_past)
    if schedule.plan.kind != "folds" or schedule.passes < 2:
        return folds
    return dataclasses.replace(folds, copies=copied_splits([split.test for split in schedule.splits], schedule.passes))


def passes_in(held_out: HeldOut, metric: Metric | Measure) -> Passes | None:
    schedule = held_out.schedule
    if isinstance(metric, Measure) or schedule.in_time or schedule.in_halves:
        return None
    tested = [split.test for split in schedule.splits]
    return passes_of(metric, tested, schedule.passes, held_out.layout.groups, held_out.weights)


def on_splits(metric: Metric, held_out: HeldOut, judging: Judging) -> Analysis:
    weights = [None if held_out.weights is None else held_out.weights[split.test] for split in held_out.schedule.splits]
    statistics = {name: (metric.statistics(fit.items) for fit in fits) for name, fits in held_out.fits.items()}
    evidence = scored_on_splits(metric, statistics, weights, folds_of(held_out), passes_in(held_out, metric))
    by_splits = evidence.test(judging).variance is not Variance.INSTABILITY
    evidence = dataclasses.replace(evidence, shares=_class_shares(metric, held_out, list(evidence.scores), judging))

    def with_the_rows(draft: Draft) -> Draft:
        if metric.is_accuracy:
            draft = _with_row_noise(draft, len(distinct(held_out.tested_rows())), judging.alpha)
        if evidence.shares is not None:
            draft = _with_rare_predictions(draft, metric, held_out, judging)
        contrasts = [
            _checked_by_rows(found, metric, held_out, evidence, judging) if by_splits or not found.pair.se else found
            for found in draft.contrasts
        ]
        if not judging.claims and judging.bounds is None and judging.margin is None:
            return dataclasses.replace(draft, contrasts=contrasts)
        first = held_out.schedule.first_pass
        one_pass = {
            name: [metric.statistics(held_out.joined(name, first))] for name in evidence.scores if metric.is_mean
        }
        span = known_range(metric, one_pass, row_sampling(held_out, first), judging.bounds)
        return dataclasses.replace(draft, contrasts=contrasts, known_range=span)

    return Amended(OnSplitScores(evidence, judging), with_the_rows)


def _class_shares(
    metric: Metric, held_out: HeldOut, learners: Sequence[str], judging: Judging
) -> dict[str, ShareEffects] | None:
    """A published test that is asked for by name stays as published."""
    asked, schedule = asked_test(judging), held_out.schedule
    published = (
        asked is not None and not asked.strength and asked.variance not in (Variance.HALVES, Variance.INSTABILITY)
    )
    if not held_out.layout.classifies or schedule.in_time or published:
        return None
    splits = schedule.first_pass
    sampling = row_sampling(held_out, splits)
    # A subsample tests only some of the rows, while the class shares are those of all.
    scale = math.sqrt(len(held_out.tested_rows(splits)) / held_out.rows)
    learning = {name: learns(held_out, name) for name in learners} if moves_with_thresholds(metric) else {}
    return {
        name: ShareEffects.of(metric, held_out.joined(name, splits), sampling, scale, learning.get(name))
        for name in learners
    }


def _with_rare_predictions(draft: Draft, metric: Metric, held_out: HeldOut, judging: Judging) -> Draft:
    """Each learner's own interval. For its leads, crowding is a doubt."""
    systems, tails = [], dict(draft.tails)
    for system in draft.comparison.systems:
        if system.score is None or system.se is None or system.low is None or system.high is None:
            systems.append(system)
            continue
        times = 1 if CROWDED in judging.accept else crowding(held_out, system.name)
        se = math.sqrt(times * system.se**2 + unseen_hits(metric, held_out, system.name))
        if times == 1 and se <= system.se * (1 + NOISE):
            systems.append(system)
            continue
        wider = scored(system.name, t_interval(system.score, se, math.inf, judging.alpha), metric.bounds)
        low, high = min(system.low, wider.low or 0), max(system.high, wider.high or 0)
        systems.append(dataclasses.replace(system, se=se, low=low, high=high))
        normal = t_tails(system.score, se, math.inf)
        tails[system.name] = weakest(normal, tails.get(system.name, normal))
    comparison = dataclasses.replace(draft.comparison, systems=tuple(systems))
    return dataclasses.replace(draft, comparison=comparison, tails=tails)


def _with_row_noise(draft: Draft, n: int, alpha: float) -> Draft:
    """Every split can give one accuracy, or be all right, though other rows would give another."""
    systems, tails = [], dict(draft.tails)
    for system in draft.comparison.systems:
        right = round((system.score or 0) * n)
        rows = wilson(right, n, alpha=alpha, poisson_edge=True)
        if system.score is None or system.se is None or system.se > rows.se / 2:
            systems.append(system)
            continue
        low, high = min(rows.low, system.score), max(rows.high, system.score)
        systems.append(dataclasses.replace(system, se=rows.se, low=low, high=high))
        tails[system.name] = binomial_tails(right, n)
    comparison = dataclasses.replace(draft.comparison, systems=tuple(systems))
    return dataclasses.replace(draft, comparison=comparison, tails=tails)


def _checked_by_rows(
    found: Contrast, metric: Metric, held_out: HeldOut, evidence: SplitScores, judging: Judging
) -> Contrast:
    """Counts of right answers can agree on every split by chance, and leave a t-test little to divide by.

    With the same gap on every split, the rows of one pass decide. With few splits, the default test's
    standard error is no less than that of those rows.
    """
    pair, splits = found.pair, held_out.schedule.first_pass
    scores, folds = evidence.scores, evidence.folds
    constant = not variance(differences(scores[pair.a], scores[pair.b]))
    counts = held_out.layout.classifies and metric.from_sums is not None
    few = counts and folds.distinct_repeats * folds.folds <= FEW_SPLITS and judging.test is None
    if not pair.diff or not (constant or few):
        return found

    outputs = {name: [held_out.joined(name, splits)] for name in (pair.a, pair.b)}
    if constant:
        asked = dataclasses.replace(judging, baseline=pair.b, test=None)
    else:
        asked = dataclasses.replace(judging, baseline=pair.b, test=T.name, resamples=500)
    rows = drafted(on_items(Panel(metric, sampling=row_sampling(held_out, splits), outputs=outputs), asked)).contrasts
    exact = rows[0].pair if rows else None
    if exact is None or exact.low is None or exact.high is None:
        return found
    if constant and exact.diff * pair.diff > 0:
        shift = pair.diff - exact.diff
        by_rows = dataclasses.replace(found, tails=rows[0].tails, detects=rows[0].detects, at_floor=rows[0].at_floor)
        return by_rows.changed(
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
    wider = contrast(
        (pair.a, pair.b), estimate, Finding(estimate), judging, functools.partial(by_t, exact.se or 0, pair.df or 1)
    )
    return dataclasses.replace(found, tails=wider.tails, detects=wider.detects).changed(
        **{key: getattr(wider.pair, key) for key in ("p", "se", "low", "high", "statistic", "p_equivalence")},
        bayes=None,
    )
