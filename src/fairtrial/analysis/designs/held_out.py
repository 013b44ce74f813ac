"""Held-out predictions of several learners.

With several splits the units are the splits. With one, or with leave-one-out, they are the test rows.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from fairtrial.analysis.cautions import FEW_GROUPS, few_groups, short_blocks
from fairtrial.analysis.designs.design import Amended, Analysis, Design, Untested, drafted
from fairtrial.analysis.designs.folds import MOST_BLOCKS, SplitScores
from fairtrial.analysis.designs.held_out_rows import HOLDOUT_BLOCKS, on_test_rows, row_sampling
from fairtrial.analysis.designs.held_out_splits import folds_of, on_splits, passes_in
from fairtrial.analysis.designs.split_scores import OnSplitScores
from fairtrial.analysis.drafts import Draft, identical, unscored
from fairtrial.analysis.run_metrics import perfect, why_unscorable
from fairtrial.analysis.significance import Variance
from fairtrial.analysis.significance_tests import asked_test
from fairtrial.core.arrays import Bools, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, determines, distinct
from fairtrial.core.hashing import digest
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Plan, Schedule, Split
from fairtrial.core.predictions import Fit
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.core.results.judged import Part
from fairtrial.core.wording import listing
from fairtrial.inputs.panel import Level, Panel
from fairtrial.metrics.metric import Measure, Metric


class HeldOutPredictions(Design[Panel]):
    levels_warn_first = False

    def analysis(self, panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
        metric, held_out = panel.metric, _held_out(panel)
        if panel.is_resource:
            analysis = _on_resource(panel.measure, held_out, judging)
        elif _by_rows(held_out):
            analysis = on_test_rows(metric, {name: held_out.joined(name) for name in held_out.fits}, held_out, judging)
        else:
            analysis = on_splits(metric, held_out, judging)
        return Amended(analysis, functools.partial(_with_choices, held_out))

    def within(self, panel: Panel, level: Level) -> Panel | None:
        return None if panel.is_resource else held_out_within(panel, level.rows, level.among)

    def part(self, level: Level, panels: Sequence[Panel], metrics: tuple[Comparison, ...]) -> Part:
        # One metric may be undefined on all but one split, and the part then promises no more than that one.
        views = list(map(_held_out, panels))
        view = next((view for view in reversed(views) if not view.about_method), views[0])
        groups = None if view.layout.groups is None else level.groups
        return Part(level.name, level.n, groups, metrics, about="method" if view.about_method else "models")

    def about_levels(
        self, levels: Sequence[Level], parts: Sequence[Part], lacking: Sequence[tuple[Panel, list[str]]]
    ) -> Iterator[Notice]:
        yield from unjudged_levels(lacking)
        yield from _on_few_groups(parts)


def unjudged_levels(lacking: Sequence[tuple[Panel, list[str]]]) -> Iterator[Notice]:
    for panel, names in lacking:
        if names and not panel.is_resource:
            quoted = listing((f'"{name}"' for name in names), 5)
            message = (
                f"--by has no {panel.metric.name} for {quoted}: its test rows or groups are too few, or lack a class. "
                "They still count in the whole."
            )
            yield Notice("small-level", message)


def _held_out(panel: Panel) -> HeldOut:
    assert panel.held_out is not None
    return panel.held_out


def check_before_fitting(metric: Metric | Measure, held_out: HeldOut, judging: Judging) -> None:
    """Refuse a test that the splits cannot give."""
    if not _by_rows(held_out):
        folds_of(held_out).test(_for(metric, judging), by_rows=passes_in(held_out, metric) is not None)
        return
    rows = held_out.tested_rows()
    if _units_tested(held_out) < 2:
        raise InputError(
            f"{held_out.name}: the test part has only one row, group or time, so it cannot show any "
            "uncertainty. Test on more of the data."
        )
    if isinstance(metric, Metric) and judging.test and not metric.costly and held_out.layout.form != "objects":
        quick = dataclasses.replace(judging, resamples=20, baseline=None)
        drafted(on_test_rows(metric, {"": perfect(held_out, rows)}, held_out, quick))


def _units_tested(held_out: HeldOut) -> int:
    """Rows, groups or blocks of time."""
    groups = row_sampling(held_out).groups
    return len(np.unique(held_out.tested_rows() if groups is None else groups))


def _with_choices(held_out: HeldOut, draft: Draft) -> Draft:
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
    if layout.times is not None and layout.form != "objects":
        count = min(len(held_out.schedule.splits), MOST_BLOCKS) if held_out.about_method else HOLDOUT_BLOCKS
        in_order = layout.own_rows[np.argsort(layout.times[layout.own_rows], kind="stable")]
        targets = held_out.truth[in_order].astype(float).reshape(len(in_order), -1).T
        each = (short_blocks(target, len(tested) / count, doubled=not _by_rows(held_out)) for target in targets)
        found += itertools.islice(itertools.chain(*each), 1)
    if layout.groups is not None and (groups := len(distinct(layout.groups[tested]))) < FEW_GROUPS:
        found.append(few_groups(groups, permuted=not held_out.about_method))
    return found


def _same(a: Fit, b: Fit) -> bool:
    first, second = a.items, b.items
    if first.probabilities is None or second.probabilities is None:
        same_beliefs = first.probabilities is second.probabilities
    else:
        same_beliefs = np.array_equal(first.probabilities, second.probabilities)
    if first.predicted.dtype.kind in "OV" or second.predicted.dtype.kind in "OV":
        return digest(first.predicted) == digest(second.predicted)
    return same_beliefs and np.array_equal(first.predicted, second.predicted)


def _for(metric: Metric | Measure, judging: Judging) -> Judging:
    """A resource has no rows, so a test of rows leaves it to its default."""
    asked = asked_test(judging)
    by_rows = asked is not None and asked.variance is Variance.INSTABILITY
    return dataclasses.replace(judging, test=None) if by_rows and isinstance(metric, Measure) else judging


def _by_rows(held_out: HeldOut) -> bool:
    return held_out.schedule.leaves_one_out or not held_out.about_method


def _on_resource(measure: Measure, held_out: HeldOut, judging: Judging) -> Analysis:
    scores, absent = {}, []
    for name, fits in held_out.fits.items():
        measured = np.array([fit.resources.get(measure.name, math.nan) for fit in fits])
        if np.isnan(measured).any():
            absent.append(unscored(name, measure.name, "it is a plain function, or cannot be pickled"))
        else:
            scores[name] = measured
    if held_out.about_method:
        usual = dataclasses.replace(judging, test=None) if _by_rows(held_out) else _for(measure, judging)
        return OnSplitScores(
            SplitScores(measure, scores, dataclasses.replace(folds_of(held_out), shared_past={}), absent), usual
        )
    systems = [System(name, float(measured[0]), None, None, None) for name, measured in scores.items()]
    systems += [system for system, _ in absent]
    why = "one split gives one measurement, with no spread"
    return Untested(measure, judging, systems, [notice for _, notice in absent], why)


def held_out_within(panel: Panel, rows: Bools, levels: Ints) -> Panel | None:
    """One level of the rows. `levels` numbers that of each row, and is `ABSENT` where a row was never tested."""
    held_out = _held_out(panel)
    view = _within(held_out, rows, panel.metric, _looks_inside_groups(held_out, levels))
    return None if view is None else Panel.of_fits(panel.metric, view)


def _looks_inside_groups(held_out: HeldOut, levels: Ints) -> bool:
    """Whether single groups are what is asked about. Elsewhere, one patient's rows say nothing of a whole level."""
    groups, tested = held_out.layout.groups, levels != ABSENT
    if groups is None:
        return False
    if determines(levels[tested], groups[tested]):
        return True
    return all(len(np.unique(groups[split.test])) == 1 for split in held_out.schedule.splits)


def _within(held_out: HeldOut, mask: Bools, metric: Metric, inside_groups: bool) -> HeldOut | None:
    """The splits that can score the level, with only its rows. None where they show no uncertainty."""
    schedule, layout = held_out.schedule, held_out.layout
    tests = {at: split.test[mask[split.test]] for at, split in enumerate(schedule.splits)}
    tests = {at: rows for at, rows in tests.items() if len(rows)}
    if not schedule.leaves_one_out:
        tests = {at: rows for at, rows in tests.items() if not why_unscorable(metric, held_out, rows)}
    elif why_unscorable(metric, held_out, np.flatnonzero(mask)):
        return None
    if not tests:
        return None
    rows = np.unique(np.concatenate(list(tests.values())))
    one_group = layout.groups is not None and len(np.unique(layout.groups[rows])) == 1
    if one_group and not inside_groups:
        return None
    if one_group or all(len(part) == len(rows) for part in tests.values()):
        # Other splits test the same rows or the same group again, which is no further evidence.
        tests = dict([max(tests.items(), key=lambda entry: len(entry[1]))])
    if len(tests) < len(schedule.splits) and len(tests) > 1 and schedule.in_halves:
        return None

    narrowed = dataclasses.replace(
        layout, rows=np.flatnonzero(mask), dev=None, test=None, groups=None if one_group else layout.groups
    )
    fits = {
        name: [Fit(each[at].items.take(np.flatnonzero(mask[schedule.splits[at].test])), {}) for at in tests]
        for name, each in held_out.fits.items()
    }
    splits = [dataclasses.replace(schedule.splits[at], test=part) for at, part in tests.items()]
    view = dataclasses.replace(held_out, layout=narrowed, schedule=_of_some(schedule, splits, len(rows)), fits=fits)
    return view if _units_tested(view) > 1 else None


def _of_some(whole: Schedule, splits: list[Split], tested: int) -> Schedule:
    if len(splits) == len(whole.splits):
        return dataclasses.replace(whole, splits=splits)
    if len(splits) == 1:
        return Schedule(Plan("subsample"), [Split(splits[0].pool, splits[0].test)], whole.test_share, whole.in_time)
    if whole.leaves_one_out:
        return dataclasses.replace(whole, splits=splits)
    if whole.in_time:
        return dataclasses.replace(whole, plan=Plan("folds", folds=len(splits)), splits=splits)
    # A level that lies in few folds has a large share of its rows in each, and its splits overlap the more.
    share = max(whole.test_share, float(np.mean([len(split.test) for split in splits])) / tested)
    first = splits[0].repeat
    renumbered = [dataclasses.replace(split, repeat=split.repeat - first) for split in splits]
    plan = (
        Plan("folds", folds=len(splits))
        if splits[-1].repeat == first
        else Plan("subsample", len(splits), test_share=share)
    )
    return Schedule(plan, renumbered, share, in_time=False)


def _on_few_groups(parts: Sequence[Part]) -> Iterator[Notice]:
    names = [
        f'"{part.name}"'
        for part in parts
        if (part.groups or FEW_GROUPS) < FEW_GROUPS
        and any(pair.verdict != "undecided" for metric in part.metrics for pair in metric.pairs)
    ]
    if names:
        message = f"The verdicts within {listing(names, 5)} rest on under {FEW_GROUPS} groups, so they are rough."
        yield Notice("few-groups", message)
