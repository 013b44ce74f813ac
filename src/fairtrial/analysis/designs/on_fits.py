"""Held-out predictions of several learners.

With several splits the units are the splits. With one, or with leave-one-out, they are the test rows.
"""

import dataclasses
import itertools
import math
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.cautions import FEW_GROUPS, few_groups, short_blocks
from fairtrial.analysis.designs.folds import MOST_BLOCKS, FoldEvidence
from fairtrial.analysis.designs.on_folds import compare_folds
from fairtrial.analysis.designs.on_splits import compare_splits, folds_of, passes_in
from fairtrial.analysis.designs.on_test_rows import HOLDOUT_BLOCKS, compare_rows, row_sampling
from fairtrial.analysis.drafts import Draft, best_first, identical, pairs_of, unscored, untested
from fairtrial.analysis.tests.entry import Variance
from fairtrial.analysis.tests.registry import NO_TEST, asked_test
from fairtrial.core.errors import InputError
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Fit, Items
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.metrics.metric import Measure, Metric


@dataclass(frozen=True, eq=False)
class FitEvidence:
    metric: Metric | Measure
    """A Measure stands for a resource."""
    held_out: HeldOut

    @property
    def measure(self) -> Measure:
        return Measure.of(self.metric)


def check_before_fitting(evidence: FitEvidence, judging: Judging) -> None:
    """Refuse a test that the splits cannot give."""
    metric, held_out = evidence.metric, evidence.held_out
    if not _by_rows(held_out):
        folds_of(held_out).test(_for(metric, judging), by_rows=passes_in(held_out, metric) is not None)
        return
    rows = held_out.tested_rows()
    if units_tested(held_out) < 2:
        raise InputError(
            f"{held_out.name}: the test part has only one row, group or time, so it cannot show any "
            "uncertainty. Test on more of the data."
        )
    if isinstance(metric, Metric) and judging.test and not metric.costly:
        truth, classes = held_out.truth[rows], len(held_out.layout.class_names)
        perfect = Items(truth, truth, np.eye(classes)[truth] if classes else None)
        compare_rows(metric, {"": perfect}, held_out, dataclasses.replace(judging, resamples=20, baseline=None))


def units_tested(held_out: HeldOut) -> int:
    """Rows, groups or blocks of time."""
    groups = row_sampling(held_out).groups
    return len(np.unique(held_out.tested_rows() if groups is None else groups))


def compare_fits(evidence: FitEvidence, judging: Judging) -> Draft:
    metric, held_out = evidence.metric, evidence.held_out
    if isinstance(metric, Measure):
        draft = _compare_resource(metric, held_out, judging)
    elif _by_rows(held_out):
        draft = compare_rows(metric, {name: held_out.joined(name) for name in held_out.fits}, held_out, judging)
    else:
        draft = compare_splits(metric, held_out, judging)

    def with_choices(system: System) -> System:
        chosen = tuple(fit.chosen for fit in held_out.fits[system.name])
        only = (system.score,) if len(chosen) == 1 and system.score is not None else system.split_scores
        return dataclasses.replace(system, chosen=chosen if any(chosen) else (), split_scores=only)

    comparison = dataclasses.replace(draft.comparison, systems=tuple(map(with_choices, draft.comparison.systems)))
    # `held_out_notices` says these once for all metrics.
    notices = [notice for notice in draft.notices if notice.code not in ("identical-systems", "few-groups")]
    return dataclasses.replace(draft, comparison=comparison, notices=notices)


def held_out_notices(held_out: HeldOut) -> list[Notice]:
    fits, layout, tested = held_out.fits, held_out.layout, held_out.tested_rows()
    found = [
        identical(a, b, "test row") for a, b in itertools.combinations(fits, 2) if all(map(_same, fits[a], fits[b]))
    ]
    if layout.times is not None:
        count = min(len(held_out.schedule.splits), MOST_BLOCKS) if held_out.about_method else HOLDOUT_BLOCKS
        in_order = layout.own_rows[np.argsort(layout.times[layout.own_rows], kind="stable")]
        found += short_blocks(held_out.truth[in_order].astype(float), len(tested) / count)
    if layout.groups is not None and (groups := len(np.unique(layout.groups[tested]))) < FEW_GROUPS:
        found.append(few_groups(groups, permuted=not held_out.about_method))
    return found


def _for(metric: Metric | Measure, judging: Judging) -> Judging:
    """A resource has no rows, so a test of rows leaves it to its default."""
    asked = asked_test(judging)
    by_rows = asked is not None and asked.variance is Variance.INSTABILITY
    return dataclasses.replace(judging, test=None) if by_rows and isinstance(metric, Measure) else judging


def _by_rows(held_out: HeldOut) -> bool:
    return held_out.schedule.leaves_one_out or not held_out.about_method


def _compare_resource(measure: Measure, held_out: HeldOut, judging: Judging) -> Draft:
    scores, absent = {}, []
    for name, fits in held_out.fits.items():
        measured = np.array([fit.resources.get(measure.name, math.nan) for fit in fits])
        if np.isnan(measured).any():
            absent.append(unscored(name, measure.name, "it is a plain function, or cannot be pickled"))
        else:
            scores[name] = measured
    if held_out.about_method:
        usual = dataclasses.replace(judging, test=None) if _by_rows(held_out) else _for(measure, judging)
        return compare_folds(FoldEvidence(measure, scores, folds_of(held_out), absent), usual)

    lacking, notices = [system for system, _ in absent], [notice for _, notice in absent]
    only = {name: float(measured[0]) for name, measured in scores.items()}
    systems = best_first([*(System(name, score, None, None, None) for name, score in only.items()), *lacking], False)
    why = "one split gives one measurement, with no spread"
    contrasts = [untested(a, b, only[a] - only[b], why) for a, b in pairs_of(systems, judging.baseline)]
    return Draft(Comparison(measure.name, False, NO_TEST.label, systems, (), ()), contrasts, notices)


def _same(a: Fit, b: Fit) -> bool:
    first, second = a.items, b.items
    if first.probabilities is None or second.probabilities is None:
        same_beliefs = first.probabilities is second.probabilities
    else:
        same_beliefs = np.array_equal(first.probabilities, second.probabilities)
    return same_beliefs and np.array_equal(first.predicted, second.predicted)
