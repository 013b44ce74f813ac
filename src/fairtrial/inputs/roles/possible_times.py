"""Columns without a role that may say when each item was, with the rank of every item in time."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Mapping

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, Factor, count_distinct, renumbered
from fairtrial.core.options import Reading
from fairtrial.files.values.column_names import (
    CALENDAR,
    Counted,
    counted_by,
    named_like_time,
    phrase_of,
)
from fairtrial.files.values.parsing import are_dates_in_digits, is_date
from fairtrial.inputs.item_attributes import ranks_in_time

_FEWEST_TIMES, _MOST_GAPS = 20, 0.1
_LIKE_A_DATE = re.compile(r"\d{1,4}[-/.](\d{1,2}|[^\W\d]{3,})\b.*|.*\b[^\W\d]{3,}\.? (\d{1,2},? )?\d{4}\b.*")
_A_DURATION = re.compile(r"\d{1,6}[.,]\d+ ?[^\W\d]*|\d+ ?[^\W\d]+")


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
    if is_named and ABSENT not in labels.codes:
        with contextlib.suppress(ValueError):
            return _of_numbers(np.array(labels.labels, dtype=float)[labels.codes])
    dated = _filled(labels, [(is_named and label.isdecimal()) or _is_like_a_date(label) for label in labels.labels])
    if (
        dated is not None
        and not _A_DURATION.fullmatch(dated.labels[0])
        and (orders := list(_parsed(name, dated, reading)))
    ):
        return orders
    # In a spelling that no parser knows, the order of the file is the best guess.
    listed = _filled(labels, [not _A_DURATION.fullmatch(label) for label in labels.labels]) if is_named else None
    return [] if listed is None else [renumbered(listed.codes)]


def _of_numbers(values: Floats) -> list[Ints]:
    """Small fractions in no order say how long something took."""
    in_order = min(np.mean(np.diff(values) < 0), np.mean(np.diff(values) > 0)) < _MOST_GAPS
    is_time = in_order or not (values % 1).any() or are_dates_in_digits(values.min(), values.max())
    return [np.unique(values, return_inverse=True)[1]] if is_time else []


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
