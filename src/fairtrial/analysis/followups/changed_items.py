"""Reading the stored table of `--changes`: each item's change for a pair, and the largest ones."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.factor import Factor, occurrences
from fairtrial.core.results.changes import WITHIN, ItemTable, SystemItems

NOISE = 1e-12
"""A change is none if it is under this share of the two values."""


def changes_of(table: ItemTable, a: str, b: str) -> Floats:
    """a less b, in the metric's own direction."""
    first, second = (np.array(own.parts or own.scores, dtype=float) for own in (table.systems[a], table.systems[b]))
    gaps = first - second
    return np.asarray(np.where(np.abs(gaps) > NOISE * np.maximum(np.abs(first), np.abs(second)), gaps, 0))


def gains_of(table: ItemTable, a: str, b: str) -> Floats:
    """Above 0 where a is better."""
    return np.asarray(changes_of(table, a, b) * np.array(table.signs))


def within_variation(table: ItemTable, a: str, b: str) -> Bools | None:
    """The changes that another sample or run could well undo. None where each item has one attempt."""
    first, second = table.systems[a], table.systems[b]
    if not first.errors:
        return None
    gaps = np.abs(np.subtract(first.means, second.means))
    return np.asarray((gaps < WITHIN * np.hypot(first.errors, second.errors)) & (changes_of(table, a, b) != 0))


def by_size(table: ItemTable, a: str, b: str) -> Ints:
    """From the largest change, with those within the variation after the others. Equal ones take turns by benchmark."""
    sizes, within = np.abs(changes_of(table, a, b)), within_variation(table, a, b)
    owners = Factor.of(table.fields.get("benchmark", [""] * len(sizes))).codes
    kinds = Factor.of(map(str, zip(owners.tolist(), gains_of(table, a, b).round(12).tolist(), strict=True))).codes
    doubtful = np.zeros(len(sizes)) if within is None else within
    return np.lexsort((occurrences(kinds), -sizes.round(12), doubtful, sizes == 0))


def largest(table: ItemTable, a: str, b: str, side: int, count: int) -> list[int]:
    """The places of the items that got most better, for a `side` of 1, or most worse, for -1."""
    order = by_size(table, a, b)
    return [int(at) for at in order[side * gains_of(table, a, b)[order] > 0][:count]]


def taken(table: ItemTable, rows: Sequence[int]) -> ItemTable:
    def some(values: list[Any]) -> list[Any]:
        return [values[at] for at in rows] if values else values

    systems = {
        name: SystemItems(**{field.name: some(getattr(own, field.name)) for field in dataclasses.fields(own)})
        for name, own in table.systems.items()
    }
    fields = {name: some(values) for name, values in table.fields.items()}
    return ItemTable(some(table.ids), systems, some(table.signs), some(table.inputs), some(table.references), fields)
