"""`run --by`: the held-out predictions of each level, judged on their own and adjusted across the levels."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairtrial.analysis.assemble import for_each_metric
from fairtrial.analysis.cautions import FEW_GROUPS
from fairtrial.analysis.designs.on_fits import FitEvidence, units_tested
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.few_carry import few_carry_in_levels
from fairtrial.analysis.run_metrics import why_unscorable
from fairtrial.analysis.verdicts import judge
from fairtrial.core.arrays import Bools, Values
from fairtrial.core.errors import InputError
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Plan, Schedule, Split
from fairtrial.core.predictions import Fit
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import Part
from fairtrial.core.wording import listing
from fairtrial.files.values.classes import encode_classes
from fairtrial.metrics.metric import Measure, Metric

_ROWS_A_LEVEL = 4


def level_masks(labels: Values, held_out: HeldOut, column: str) -> dict[str, Bools]:
    """For each level that has tested rows, which of all rows are of it."""
    tested = np.unique(held_out.tested_rows())
    levels = encode_classes(labels[tested])
    if len(levels.names) > max(len(tested) / _ROWS_A_LEVEL, 2):
        raise InputError(
            f'--by "{column}" has {len(levels.names):,} different values for {len(tested):,} tested rows. '
            "Name a column of a few levels, such as sites; put numbers into bands first."
        )
    codes = np.full(len(held_out.truth), -1)
    codes[tested] = levels.codes
    return {name: codes == code for code, name in enumerate(levels.names)}


def by_level(
    held_out: HeldOut, levels: Mapping[str, Bools], metrics: Sequence[Metric | Measure], judging: Judging
) -> tuple[tuple[Part, ...], list[Notice]]:
    found: dict[str, list[Comparison]] = {name: [] for name in levels}
    first_views: dict[str, HeldOut] = {}
    inside_groups = _looks_inside_groups(held_out, levels)
    notices, judgings = list[Notice](), for_each_metric(dataclasses.replace(judging, claims=()))
    for metric, each in zip(metrics, judgings, strict=False):
        if isinstance(metric, Measure):
            continue
        views = {
            name: view for name, mask in levels.items() if (view := _within(held_out, mask, metric, inside_groups))
        }
        drafts = {name: _draft(metric, view, each) for name, view in views.items()}
        judged = dict(zip(drafts, judge(list(drafts.values()), judging), strict=True))
        for name, comparison in judged.items():
            found[name].append(comparison)
            # One metric may be undefined on all but one split, and the part then promises no more than that one.
            if name not in first_views or not views[name].about_method:
                first_views[name] = views[name]
        notices += few_carry_in_levels(drafts, judged)
        notices += _lacking(metric, [name for name in levels if name not in views])
    parts = tuple(_part(name, levels[name], first_views[name], found[name]) for name in levels if found[name])
    return parts, [*notices, *_on_few_groups(parts)]


def _looks_inside_groups(held_out: HeldOut, levels: Mapping[str, Bools]) -> bool:
    """Whether single groups are what is asked about. Elsewhere, one patient's rows say nothing of a whole level."""
    groups = held_out.layout.groups
    if groups is None:
        return False
    tests = [split.test for split in held_out.schedule.splits]
    return any(all(len(np.unique(groups[rows])) == 1 for rows in sets) for sets in (levels.values(), tests))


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


def _part(name: str, mask: Bools, view: HeldOut, comparisons: Sequence[Comparison]) -> Part:
    groups = view.layout.groups
    count = None if groups is None else len(np.unique(groups[mask]))
    return Part(name, int(mask.sum()), count, tuple(comparisons), about="method" if view.about_method else "models")


def _lacking(metric: Metric, names: Sequence[str]) -> Iterator[Notice]:
    if names:
        quoted = listing((f'"{name}"' for name in names), 5)
        message = (
            f"--by has no {metric.name} for {quoted}: its test rows or groups are too few, or lack a class. "
            "They still count in the whole."
        )
        yield Notice("small-level", message)


def _draft(metric: Metric, view: HeldOut, judging: Judging) -> Draft:
    """A level's splits may not suit the test that was asked for the whole, and it then gets its own default."""
    try:
        return draft_of(FitEvidence(metric, view), judging)
    except InputError:
        if judging.test is None:
            raise
        return draft_of(FitEvidence(metric, view), dataclasses.replace(judging, test=None))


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
    return view if units_tested(view) > 1 else None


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
