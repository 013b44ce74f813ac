"""Splits that train on the past only. Rows of one time are never parted."""

import itertools

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.plan import Plan, Split

# One row at a time would otherwise begin with a training part of one row.
_FIRST_WINDOW = 0.2


def expanding(times: Ints, rows: Ints, plan: Plan) -> list[Split]:
    """One pass of an expanding window. It has fewer splits than planned where times are too few."""
    rows = rows[np.argsort(times[rows], kind="stable")]
    cuts = np.searchsorted(times[rows], _starts(times[rows], _planned_starts(plan, len(rows))))
    return [
        Split(rows[:start], rows[start:stop], fold=fold)
        for fold, (start, stop) in enumerate(itertools.pairwise([*cuts, len(rows)]))
    ]


def blocks(times: Ints, count: int) -> Ints:
    """For each row, which of at most `count` contiguous blocks of like size it falls in."""
    return cut_at(times, np.arange(1, count) / count)


def cut_at(times: Ints, shares: Floats) -> Ints:
    """For each row, how many cuts come before it, where the cuts fall at these shares of the rows."""
    return np.searchsorted(_starts(times, shares), times, side="right")


def _planned_starts(plan: Plan, rows: int) -> Floats:
    """Where each test block begins, as a share of the rows."""
    if plan.kind == "loo":
        return np.arange(int(rows * _FIRST_WINDOW), rows) / rows
    if plan.kind == "folds":
        return np.arange(1, plan.folds + 1) / (plan.folds + 1)
    windows = min(plan.repeats, max(1, int((1 - _FIRST_WINDOW) / plan.test_share + 1e-9)))
    return 1 - plan.test_share * np.arange(windows, 0, -1.0)


def _starts(when: Ints, shares: Floats) -> Ints:
    """The distinct times, after the first, that begin nearest to each share of the rows."""
    moments, first = np.unique(np.sort(when), return_index=True)
    if len(moments) < 2:
        return moments[:0]
    between = (first[1:-1] + first[2:]) / 2
    return np.unique(moments[1:][np.searchsorted(between, shares * len(when))])
