"""Held-out predictions that come as rows, one for each time that an item was tested."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.held_out import HeldOut
from fairtrial.core.plan import Layout, Plan, Schedule, Split
from fairtrial.core.predictions import Fit, Items


@dataclass(frozen=True, eq=False)
class PredictionRows:
    """Each array has an entry for each row."""

    systems: Mapping[str, Items]
    items: Ints
    splits: Ints
    """Numbered by pass, and within it by fold."""
    class_names: tuple[str, ...] = ()
    groups: Ints | None = None
    weights: Floats | None = None
    times: Ints | None = None


def held_out_of(name: str, rows: PredictionRows, plan: Plan, untested: tuple[int, int] = (0, 0)) -> HeldOut:
    _, firsts, items = np.unique(rows.items, return_index=True, return_inverse=True)
    order = np.argsort(rows.splits, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(rows.splits[order])) + 1)

    def of_items(values: Any) -> Any:
        return None if values is None else values[firsts]

    truth = of_items(next(iter(rows.systems.values())).truth)
    classes = truth if rows.class_names else None
    layout = Layout(np.arange(len(firsts)), classes, rows.class_names, of_items(rows.groups), of_items(rows.times))
    in_a_pass = len(parts) // plan.repeats
    splits = [Split(layout.rows, items[part], *divmod(number, in_a_pass)) for number, part in enumerate(parts)]
    share = len(items) / len(parts) / (len(firsts) + untested[0])
    schedule = Schedule(plan, splits, share, in_time=rows.times is not None)
    fits = {system: [Fit(every.take(part), {}) for part in parts] for system, every in rows.systems.items()}
    return HeldOut(name, truth, layout, schedule, of_items(rows.weights), fits, untested=untested)
