"""Outer splits, inner splits, and the nested subsets of a learning curve.

All depend on the plan, the layout and the seed alone.
"""

import dataclasses

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.factor import distinct
from fairtrial.core.plan import Layout, Plan, Split
from fairtrial.core.seeds import generator
from fairtrial.splits.in_time import expanding
from fairtrial.splits.stratified import deal_folds, draw_test

INNER_FOLDS = 3
_TRIES_FOR_A_NEW_PARTITION = 20


def outer_splits(plan: Plan, layout: Layout, seed: int) -> list[Split]:
    if layout.test is not None:
        train = layout.rows if layout.dev is None else np.concatenate([layout.rows, layout.dev])
        return [Split(apart(train, layout.test, layout), layout.test)]
    return _splits(plan, layout, layout.rows, generator(seed, "outer"))


def inner_splits(train: Ints, layout: Layout, seed: int, number: int, folds: int = INNER_FOLDS) -> list[Split]:
    """Splits of one training part, for tuning. There are none where it is too small to tune on."""
    if layout.dev is not None:
        dev = train[np.isin(train, layout.dev)]
        splits = [Split(apart(train[np.isin(train, layout.rows)], dev, layout), dev)] if len(dev) else []
    else:
        plan = Plan("folds", folds=min(folds, unit_count(layout, train)))
        splits = _splits(plan, layout, train, generator(seed, "inner", number)) if plan.folds > 1 else []
    return [split for split in splits if can_train(layout, split.train)]


def apart(train: Ints, test: Ints, layout: Layout) -> Ints:
    """Those of `train` that share no group with `test` and come before all of it, by any gap and within any window."""
    if layout.groups is not None:
        train = train[~np.isin(layout.groups[train], layout.groups[test])]
    if layout.times is not None and len(test):
        start = int(layout.times[test].min())
        allowed = range(start) if layout.clock is None else layout.clock.trainable(start)
        train = _among_times(train, allowed, layout.times)
    return train


def final_rows(layout: Layout) -> Ints:
    """Those that a model for new rows is trained on."""
    rows = layout.own_rows
    if layout.times is None or layout.clock is None:
        return rows
    return _among_times(rows, layout.clock.last_window(int(layout.times[rows].max())), layout.times)


def _among_times(rows: Ints, allowed: range, times: Ints) -> Ints:
    return rows[(times[rows] >= allowed.start) & (times[rows] < allowed.stop)]


def can_train(layout: Layout, rows: Ints) -> bool:
    return len(rows) > 0 and (layout.classes is None or bool(np.ptp(layout.classes[rows])))


def unit_count(layout: Layout, rows: Ints) -> int:
    """How many things there are to deal out: rows, or groups."""
    return len(rows) if layout.groups is None else len(distinct(layout.groups[rows]))


def _splits(plan: Plan, layout: Layout, rows: Ints, rng: np.random.Generator) -> list[Split]:
    if layout.times is not None:
        splits = expanding(layout.times, rows, plan)
        if layout.groups is None and layout.clock is None:
            return splits
        return [dataclasses.replace(split, pool=apart(split.pool, split.test, layout)) for split in splits]
    if plan.kind == "loo":
        unit = rows if layout.groups is None else layout.groups[rows]
        return [Split(rows, rows[unit == u], fold=fold) for fold, u in enumerate(np.unique(unit))]
    tested = range(plan.folds) if plan.kind == "folds" else [1]
    return [
        Split(rows, rows[part == label], repeat, fold)
        for repeat, part in enumerate(_distinct_partitions(plan, layout, rows, rng))
        for fold, label in enumerate(tested)
    ]


def _distinct_partitions(plan: Plan, layout: Layout, rows: Ints, rng: np.random.Generator) -> list[Ints]:
    """One for each repeat, or fewer where so few rows or groups allow no more: a copy is no evidence."""
    found: dict[bytes, Ints] = {}
    misses = 0
    while len(found) < plan.repeats and misses < _TRIES_FOR_A_NEW_PARTITION:
        if plan.kind == "folds":
            part = deal_folds(layout, rows, plan.folds, rng)
            # Naming each fold by its first row makes a mere renumbering of the folds count as a copy.
            key = np.unique(part, return_index=True)[1][part].tobytes()
        else:
            part = draw_test(layout, rows, plan.test_share, rng)
            key = part.tobytes()
        misses = misses + 1 if key in found else 0
        found.setdefault(key, part)
    return list(found.values())


def growth_order(train: Ints, layout: Layout, seed: int, number: int) -> Ints:
    """The rows in an order whose every beginning is a fair subset: classes in proportion, groups one after
    another, and in time the latest rows first."""
    rng = generator(seed, "subsets", number)
    if layout.times is not None:
        return train[np.argsort(-layout.times[train], kind="stable")]
    unit = np.arange(len(train)) if layout.groups is None else np.unique(layout.groups[train], return_inverse=True)[1]
    kinds = np.zeros(unit.max() + 1, dtype=np.intp)
    if layout.strata is not None:
        kinds[unit] = layout.strata[train]
    place = np.empty(len(kinds))
    for kind in np.unique(kinds):
        members = np.flatnonzero(kinds == kind)
        # Each class's first unit comes before any second one, so even a small subset has them all.
        place[rng.permutation(members)] = np.arange(len(members)) / len(members)
    return train[np.lexsort((rng.random(len(train)), rng.permutation(len(kinds))[unit], place[unit]))]
