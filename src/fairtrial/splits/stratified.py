"""Random splits that keep classes in proportion and groups whole.

Written by hand because scikit-learn has no grouped, stratified holdout, and its StratifiedGroupKFold
sorts the groups after shuffling them, so that repeats can come out as one and the same partition.
"""

import heapq

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.plan import Layout


def rarest_labels(labels: Values) -> Ints:
    """Strata for rows of several labels: each row's rarest, since chance deals the common ones evenly enough.

    Rows with no label are a stratum of their own.
    """
    in_order = labels[:, np.argsort(labels.sum(axis=0), kind="stable")]
    return np.asarray(np.where(labels.any(axis=1), in_order.argmax(axis=1), labels.shape[1]))


def deal_folds(layout: Layout, rows: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """The fold of each of `rows`."""
    if layout.groups is not None:
        return deal_groups(layout, rows, np.full(folds, 1 / folds), rng)
    fold = np.empty(len(rows), dtype=np.intp)
    fold[_shuffled_by_class(layout, rows, rng)] = np.arange(len(rows)) % folds
    return fold


def draw_test(layout: Layout, rows: Ints, share: float, rng: np.random.Generator) -> Ints:
    """1 for each of `rows` that is tested, 0 for the rest."""
    if layout.groups is not None:
        return deal_groups(layout, rows, np.array([1 - share, share]), rng)
    size = min(max(round(share * len(rows)), 1), len(rows) - 1)
    # Evenly spaced picks from rows ordered by class give each class its share, to within one row.
    picks = ((np.arange(size) + rng.random()) * len(rows) / size).astype(np.intp)
    tested = np.zeros(len(rows), dtype=np.intp)
    tested[_shuffled_by_class(layout, rows, rng)[picks]] = 1
    return tested


def _shuffled_by_class(layout: Layout, rows: Ints, rng: np.random.Generator) -> Ints:
    order = rng.permutation(len(rows))
    if layout.strata is None:
        return order
    return order[np.argsort(layout.strata[rows[order]], kind="stable")]


def deal_groups(layout: Layout, rows: Ints, shares: Floats, rng: np.random.Generator) -> Ints:
    """Give each group, in random order, to the part that most lacks the classes that it holds."""
    assert layout.groups is not None
    _, group = np.unique(layout.groups[rows], return_inverse=True)
    sizes = np.bincount(group) / len(rows)
    order = rng.permutation(len(sizes))
    # A group that could fill half a part goes first; late, it would leave the parts far from their shares.
    order = order[np.argsort(sizes[order] < shares.min() / 2, kind="stable")]
    part = np.empty(len(sizes), dtype=np.intp)
    if layout.strata is None and not np.ptp(shares):
        part[order] = _to_the_smallest(sizes[order], shares)
    else:
        classes = np.zeros(len(rows), np.intp) if layout.strata is None else layout.strata[rows]
        held = np.zeros((len(sizes), classes.max() + 1))
        np.add.at(held, (group, classes), 1)
        held /= np.maximum(held.sum(axis=0), 1)
        part[order] = _to_the_least_crowded(held[order], sizes[order], shares)
    return part[group]


def _to_the_least_crowded(held: Floats, sizes: Floats, shares: Floats) -> list[int]:
    """The part of each group in turn. `held` has the share of each class that the group holds."""
    filled, size = np.zeros((len(shares), held.shape[1])), np.zeros(len(shares))
    parts = []
    for at, classes in enumerate(held):
        crowding = (filled + classes / 2) @ classes / shares
        left = len(held) - at
        if left <= len(shares) and np.count_nonzero(size == 0) >= left:
            crowding[size > 0] = np.inf
        parts.append(best := np.lexsort((size / shares, crowding.round(12)))[0])
        filled[best] += classes
        size[best] += sizes[at]
    return parts


def _to_the_smallest(sizes: Floats, shares: Floats) -> list[int]:
    """The same where there are no classes and the shares are equal, in a fiftieth of the time."""
    share, parts = float(shares[0]), []
    # The first entry is the part to fill next. Ties fall as they do above, to the last bit.
    heap = [(0.0, part, 0.0) for part in range(len(shares))]
    for added in sizes.tolist():
        _, part, size = heap[0]
        size += added
        heapq.heapreplace(heap, (size / share, part, size))
        parts.append(part)
    return parts
