"""Columns without a role that may say when each item was, with the rank of every item in time."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Mapping

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, Factor, count_distinct, renumbered
from fairtrial.core.options import Reading
from fairtrial.files.values.column_names import (
    CALENDAR,
    Counted,
    counted_by,
    named_like_time,
    names_a_timestamp,
    phrase_of,
)
from fairtrial.files.values.parsing import is_date, is_number
from fairtrial.inputs.item_attributes import ranks_in_time

_FEWEST_TIMES, _MOST_GAPS = 20, 0.1
_LIKE_A_DATE = re.compile(r"\d{1,4}[-/.](\d{1,2}|[^\W\d]{3,})\b.*|.*\b[^\W\d]{3,}\.? (\d{1,2},? )?\d{4}\b.*")


def possible_times_among(traits: Mapping[str, Factor], reading: Reading) -> Iterator[tuple[str, Ints]]:
    """Dates, and whatever is named like a time or a step. Dates that can be read in two ways come twice."""
    for name, labels in traits.items():
        if len(labels.labels) >= _FEWEST_TIMES:
            yield from ((name, times) for times in _orders(name, labels, reading))
    yield from _by_the_calendar(traits)


def _is_like_a_date(label: str) -> bool:
    return bool(_LIKE_A_DATE.fullmatch(label)) or is_date(label)


def _orders(name: str, labels: Factor, reading: Reading) -> list[Ints]:
    is_named = named_like_time(name) or counted_by(name) is Counted.STEP
    if not (is_named or any(map(_is_like_a_date, labels.labels[:_FEWEST_TIMES]))):
        return []
    dated = _filled(labels, [(is_named and is_number(label)) or _is_like_a_date(label) for label in labels.labels])
    orders = [] if dated is None else list(_parsed(name, dated, reading))
    if dated is not None and orders:
        fractions = is_number(dated.labels[0]) and not all(map(str.isdecimal, dated.labels))
        # Fractions in no order say how long something took.
        is_duration = fractions and not names_a_timestamp(name) and np.mean(np.diff(orders[0]) < 0) > _MOST_GAPS
        return [] if is_duration else orders
    # In a spelling that no parser knows, the order of the file is the best guess.
    listed = _filled(labels, [True] * len(labels.labels)) if is_named else None
    return [] if listed is None else [renumbered(listed.codes)]


def _parsed(name: str, dated: Factor, reading: Reading) -> Iterator[Ints]:
    for order in (reading.dates, "dmy", "mdy"):
        with contextlib.suppress(InputError):
            yield ranks_in_time(dated, name, dataclasses.replace(reading, dates=order))
            if order == reading.dates:
                break


def _filled(labels: Factor, is_time: list[bool]) -> Factor | None:
    """An item without a time has that of the one above it. None if many have none."""
    dated = np.array([*is_time, False])[labels.codes]
    if dated.mean() < 1 - _MOST_GAPS:
        return None
    return labels.take(np.maximum.accumulate(np.where(dated, np.arange(len(dated)), dated.argmax()))).compact()


def _by_the_calendar(traits: Mapping[str, Factor]) -> Iterator[tuple[str, Ints]]:
    """Such columns as a year and a month tell the time together. It goes by the name of the finest."""
    parts = {
        name: np.array(labels.labels, dtype=float)[labels.codes]
        for part in CALENDAR
        for name, labels in traits.items()
        if phrase_of(name) == part and ABSENT not in labels.codes and all(map(str.isdecimal, labels.labels))
    }
    if len(parts) > 1:
        times = np.unique(np.column_stack(list(parts.values())), axis=0, return_inverse=True)[1].ravel()
        if count_distinct(times) >= _FEWEST_TIMES:
            yield list(parts)[-1], times
