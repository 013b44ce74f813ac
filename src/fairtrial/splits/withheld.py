"""Saying where keeping groups or times apart took rows out of training."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Layout, Split
from fairtrial.core.wording import counted
from fairtrial.splits.outer_inner import apart


def withheld_rows(splits: list[Split], layout: Layout) -> Iterator[Notice]:
    if layout.test is not None:
        yield from _between(layout, layout.rows, "training", layout.test, "test", "were not trained on")
        if layout.dev is not None:
            yield from _between(layout, layout.dev, "dev", layout.test, "test", "were neither tuned nor trained on")
            train, dev = (apart(part, layout.test, layout) for part in (layout.rows, layout.dev))
            yield from _between(layout, train, "training", dev, "dev", "were left out while tuning")
    elif layout.times is not None and layout.groups is not None:
        in_time = dataclasses.replace(layout, groups=None)
        if lost := max(len(apart(layout.rows, split.test, in_time)) - len(split.train) for split in splits):
            most = "Up to " if len(splits) > 1 else ""
            message = f"{most}{counted(lost, 'training row')} share a group with test rows, and were not trained on."
            yield Notice("group-overlap", message)


def _between(layout: Layout, rows: Ints, part: str, held_out: Ints, other: str, effect: str) -> Iterator[Notice]:
    groups, times = layout.groups, layout.times
    if groups is not None and (count := int(np.isin(groups[rows], groups[held_out]).sum())):
        yield Notice("group-overlap", f"{counted(count, f'{part} row')} share a group with {other} rows, and {effect}.")
    if times is not None and len(held_out) and (count := int((times[rows] >= times[held_out].min()).sum())):
        message = f"{counted(count, f'{part} row')} are not earlier than the {other} rows, and {effect}."
        yield Notice("time-order", message)
