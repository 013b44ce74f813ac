"""Splits that the user made: checked for leaks, with their structure read off the splits themselves."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Clock, Layout, Plan, Schedule, Split
from fairtrial.core.wording import counted
from fairtrial.splits.outer_inner import apart
from fairtrial.splits.splitter import check_training, rare_classes

_MORE_THAN_CHANCE = 1.5
"""Random test parts share rows in proportion to their size, give or take."""


def from_splits(name: str, splits: Sequence[Split], layout: Layout, place: str) -> Schedule:
    """`name` says what they came from. Their pools must hold no test row, unless all rows are the pool."""
    place = f"{place}, --plan {name}" if ":" in name or name == "groups" else f"{place}, with {name}"
    for number, split in enumerate(splits, 1):
        _check_sides(split, layout, f"{place}: split {number}")
    notices, order = rare_classes(layout), None
    if _one_training_part(splits):
        message = f"All {len(splits):,} splits of {name} train on the same rows, so they were joined into one test set."
        notices.append(Notice("one-training-part", message))
        splits = [Split(splits[0].train, np.unique(np.concatenate([split.test for split in splits])))]
    if layout.times is not None:
        splits = _on_the_past(splits, layout, place, notices)
    else:
        order = _order_shown(splits, layout)
    check_training(list(splits), layout, place)

    in_time = layout.times is not None or order is not None
    times_tested = np.bincount(np.concatenate([split.test for split in splits]))
    if in_time and times_tested.max() > 1:
        raise InputError(
            f"{place}: the splits run in time, and some rows are in several test blocks, which would count them "
            "twice. Move each block on by its full length."
        )
    plan, share = _structure(splits, times_tested, layout, in_time=in_time)
    if len(splits) > 1 and share > 1 - 1e-9:
        raise InputError(f"{place}: every split tests the same rows, so they are one test set. Give one split.")
    untested = len(layout.rows) - int(np.count_nonzero(times_tested))
    if untested and plan.kind in ("folds", "loo") and not in_time:
        message = f"{counted(untested, 'row')} of the {len(layout.rows):,} are in no test part of {name}."
        notices.append(Notice("untested-rows", message))
    numbered = [
        Split(split.pool, split.test, *divmod(at, len(splits) // plan.repeats)) for at, split in enumerate(splits)
    ]
    return Schedule(dataclasses.replace(plan, given=name), numbered, share, in_time, tuple(notices), order)


def by_label(labels: Ints, layout: Layout) -> list[Split]:
    """A split for each label of 0 or more, which tests its rows. In time, the earliest only trains."""
    rows, times = layout.rows, layout.times
    tests = [rows[labels == label] for label in np.unique(labels[labels >= 0])]
    if times is None:
        return [Split(rows, test) for test in tests]
    tests.sort(key=lambda test: (times[test].min(), times[test].max()))
    splits = [Split(np.concatenate([rows[labels < 0], *tests[:at]]), test) for at, test in enumerate(tests)]
    return [split for split in splits if len(split.pool)]


def by_group(layout: Layout) -> list[Split]:
    if layout.groups is None:
        raise InputError("--plan groups leaves out one group at a time. Name their column with --group COLUMN.")
    # In the order of their labels, as in LeaveOneGroupOut.
    names = layout.group_names
    labels = np.array([int(name) for name in names] if all(map(str.isdecimal, names)) else names)
    return by_label(np.argsort(np.argsort(labels, kind="stable"))[layout.groups[layout.rows]], layout)


def _check_sides(split: Split, layout: Layout, place: str) -> None:
    if not len(split.test) or not len(split.train):
        raise InputError(f"{place} has no row to {'train' if len(split.test) else 'test'} on. Each split needs both.")
    if len(np.unique(split.test)) < len(split.test):
        raise InputError(f"{place} tests a row twice. List each test row once.")
    if layout.groups is not None:
        shared = np.intersect1d(layout.groups[split.train], layout.groups[split.test])
        if len(shared):
            raise InputError(
                f'{place} has the group "{layout.group_names[shared[0]]}" on both sides, so its score would be too '
                "good. Make the folds from whole groups, as GroupKFold and --plan 5x5 do."
            )


def _one_training_part(splits: Sequence[Split]) -> bool:
    """Their test parts then show how one fitted model varies, and nothing of how the method does."""
    first = splits[0]
    if all(np.array_equal(np.sort(split.test), np.sort(first.test)) for split in splits[1:]):
        return False
    return all(np.array_equal(np.sort(split.train), np.sort(first.train)) for split in splits[1:])


def _on_the_past(splits: Sequence[Split], layout: Layout, place: str, notices: list[Notice]) -> list[Split]:
    times = layout.times
    assert times is not None
    for number, split in enumerate(splits, 1):
        if later := int((times[split.train] > times[split.test].min()).sum()):
            raise InputError(
                f"{place}: split {number} trains on {counted(later, 'row')} that come after its first test row. "
                "With --time, give splits that train on the past only; for TimeSeriesSplit, sort the table by time."
            )
    if tied := max(int((times[split.train] == times[split.test].min()).sum()) for split in splits):
        message = f"Up to {counted(tied, 'training row')} share a time with test rows, and were not trained on."
        notices.append(Notice("time-order", message, kind="note"))
    in_order = sorted(splits, key=lambda split: times[split.test].min())
    return [Split(apart(split.train, split.test, layout), split.test) for split in in_order]


def _order_shown(splits: Sequence[Split], layout: Layout) -> Layout | None:
    """Splits run in time if each trains on rows above its test rows, or on earlier test parts and never on later."""
    rows = layout.rows
    if len(splits) < 2 or all(np.array_equal(split.test, splits[0].test) for split in splits):
        return None
    if all(split.train.max() < split.test.min() for split in splits):
        gap = min(int(split.test.min() - split.train.max()) - 1 for split in splits)
        return dataclasses.replace(layout, times=rows, clock=Clock(rows.astype(float), gap) if gap else None)

    tested_in, trained_from = np.full((2, len(rows)), len(splits))
    for at, split in reversed(list(enumerate(splits))):
        tested_in[split.test], trained_from[split.train] = at, at
    was_tested = tested_in < len(splits)
    if (trained_from <= tested_in)[was_tested].any() or not (trained_from < len(splits))[was_tested].any():
        return None
    # Within a block, only the order of the table is left to go by.
    stage = np.where(was_tested, 2 * tested_in + 1, 2 * trained_from)
    return dataclasses.replace(layout, times=np.argsort(np.argsort(stage, kind="stable")))


def _structure(splits: Sequence[Split], times_tested: Ints, layout: Layout, *, in_time: bool) -> tuple[Plan, float]:
    """The nearest of our own plans, and the share of the evidence that one split's test part holds."""
    size = float(np.mean([len(split.test) for split in splits]))
    of_table, tested = size / len(layout.rows), int(np.count_nonzero(times_tested))
    if len(splits) == 1:
        return Plan("subsample", test_share=of_table), of_table
    if size == 1 and times_tested.max() == 1:
        return Plan("loo"), of_table
    if in_time:
        return Plan("folds", folds=len(splits)), of_table
    passes = int(times_tested.max())
    if _are_passes(splits, passes, tested):
        # Rows that always train add no evidence, so the folds count as shares of the tested rows.
        return Plan("folds", passes, len(splits) // passes), size / tested
    shared = float(times_tested @ (times_tested - 1)) / (len(splits) * (len(splits) - 1)) / size
    share = shared if shared > min(_MORE_THAN_CHANCE * of_table, 1 - 1e-9) else of_table
    return Plan("subsample", len(splits), test_share=of_table), share


def _are_passes(splits: Sequence[Split], passes: int, tested: int) -> bool:
    """Whether they come in runs of one length, each of which tests the same rows once."""
    folds, rest = divmod(len(splits), passes)
    if rest or folds < 2:
        return False
    for start, stop in itertools.pairwise(range(0, len(splits) + 1, folds)):
        rows = np.concatenate([split.test for split in splits[start:stop]])
        if not len(rows) == len(np.unique(rows)) == tested:
            return False
    return True
