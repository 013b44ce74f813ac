"""Nested subsets of a training part, for learning curves."""

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.plan import Layout
from fairtrial.core.seeds import generator


def growth_order(train: Ints, layout: Layout, seed: int, number: int) -> Ints:
    """The rows in an order whose every beginning is a fair subset: classes in proportion, groups one after
    another, and in time the latest rows first."""
    rng = generator(seed, "subsets", number)
    if layout.times is not None:
        return train[np.argsort(-layout.times[train], kind="stable")]
    unit = np.arange(len(train)) if layout.groups is None else np.unique(layout.groups[train], return_inverse=True)[1]
    kinds = np.zeros(unit.max() + 1, dtype=np.intp)
    if layout.classes is not None:
        kinds[unit] = layout.classes[train]
    place = np.empty(len(kinds))
    for kind in np.unique(kinds):
        members = np.flatnonzero(kinds == kind)
        # Each class's first unit comes before any second one, so even a small subset has them all.
        place[rng.permutation(members)] = np.arange(len(members)) / len(members)
    return train[np.lexsort((rng.random(len(train)), rng.permutation(len(kinds))[unit], place[unit]))]
