"""A sequence of values from a file or from Python, to be read as numbers, weights, labels or text."""

import contextlib
import datetime
import enum
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import CellError, InputError
from fairtrial.core.spelling import label_text
from fairtrial.files.packed_texts import PackedTexts
from fairtrial.files.values.parsing import decimal_mark, parse_column, point_in_doubt

_SINGLE = (str, bytes, Number, np.generic, datetime.date, enum.Enum)


@dataclass(frozen=True, eq=False)
class Cells:
    values: Any
    """A list, an array, or `PackedTexts`."""
    place: Callable[[int], str]
    decimal: str | None = None
    columns: tuple[str, ...] | None = None
    """Where each value is a row of a frame or of several columns, their names."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, order: Ints) -> "Cells":
        values: Any
        if isinstance(self.values, np.ndarray):
            values = self.values[order]
        elif isinstance(self.values, PackedTexts):
            values = self.values.take(order)
        else:
            values = [self.values[at] for at in order.tolist()]
        return Cells(values, lambda at: self.place(int(order[at])), self.decimal, self.columns)

    @property
    def nested(self) -> bool:
        return isinstance(self.values[0], list | tuple | np.ndarray)

    @staticmethod
    def is_single(value: object) -> bool:
        """Whether it is a text, a number or a label, and holds nothing further."""
        if isinstance(value, _SINGLE):
            return not isinstance(value, np.void)
        return blank(value) or getattr(value, "ndim", None) == 0

    @property
    def holds_objects(self) -> bool:
        """Whether any of its first values is more than a single one, as a list, a mapping or a mask is."""
        return self.first_object is not None

    @functools.cached_property
    def first_object(self) -> int | None:
        return next((at for at, value in enumerate(self.values[:2000]) if not self.is_single(value)), None)

    def parsed(self) -> Floats:
        """Numbers, with NaN for each cell that is none."""
        return self._parsed.copy()

    @functools.cached_property
    def as_floats(self) -> Floats | None:
        """None unless Python itself reads every value as a number. The array is shared, and must not be changed."""
        if isinstance(self.values, PackedTexts):
            return self.values.numbers
        try:
            return np.array(self.values, dtype=float)
        except (TypeError, ValueError, OverflowError):
            return None

    @functools.cached_property
    def _parsed(self) -> Floats:
        if isinstance(self.values, np.ndarray) and self.values.dtype.kind in "biuf":
            return self.values.astype(float)
        by_point = self.decimal == "." or (self.decimal is None and point_in_doubt(self.values) is None)
        if by_point and self.as_floats is not None:
            return self.as_floats
        distinct = list(dict.fromkeys(value for value in self.values if isinstance(value, str)))
        parsed = parse_column(
            distinct, self.decimal, lambda at: self.place(list(self.values).index(distinct[at])), scores=True
        )
        numbers = dict(zip(distinct, parsed, strict=True))
        return np.array(
            [numbers[value] if isinstance(value, str) else _number(value) for value in self.values], dtype=float
        )

    def numeric_share(self) -> float:
        """Among the first cells that are not blank."""
        if self.decimal != "," and len(self):
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                numbers = np.array(self.values[:2000], dtype=float)
                if numbers.size and np.isfinite(numbers).all():
                    return 1.0
        head = [value for value in self.values[:2000] if not blank(value)]
        if not head:
            return 0.0
        decimal = self.decimal or decimal_mark(map(str, head)) or "."
        finite = np.isfinite(Cells(head, self.place, decimal).parsed())
        return float(finite.mean()) if finite.size else 0.0

    def numbers(self, remedy: str = "") -> Floats:
        numbers = self.parsed()
        if not np.isfinite(numbers).all():
            at = int(np.argwhere(~np.isfinite(numbers))[0][0])
            found = (
                "no value" if blank(self.values[at]) else f'"{str(self.values[at])[:60]}", which is no finite number'
            )
            raise CellError(f"{self.place(at)} has {found}. Give a number for every item.{remedy}", at)
        return numbers

    def texts(self) -> list[str]:
        values: list[Any] = self.values.tolist() if isinstance(self.values, np.ndarray | PackedTexts) else self.values
        if all(type(value) is str for value in values):
            return values
        for at, value in enumerate(values):
            if not self.is_single(value) or (not isinstance(value, str) and blank(value)):
                raise CellError(
                    f'{self.place(at)} has {value!r:.60}. Give one text or label for every item; "" is an empty one.',
                    at,
                )
        return [value if isinstance(value, str) else label_text(value) for value in values]

    def labels(self) -> list[str]:
        if isinstance(self.values, np.ndarray) and self.values.ndim == 1 and self.values.dtype.kind in "biu":
            distinct, places = np.unique(self.values, return_inverse=True)
            return list(np.array(list(map(label_text, distinct)), dtype=object)[places])
        texts = self.texts()
        spelling = {text: label_text(text) for text in set(texts)}
        return list(map(spelling.__getitem__, texts))

    def filled(self, what: str) -> list[str]:
        """Stripped text, of which none may be blank."""
        for at, value in enumerate(self.values):
            if blank(value):
                raise InputError(f"{self.place(at)} has no {what}. Every item needs one.")
        return [text.strip() for text in self.texts()]


def blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return (
        value is None
        or (isinstance(value, float | np.floating) and math.isnan(value))
        or type(value).__name__ in ("NAType", "NaTType")
    )


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def on_lines(values: Any, name: str, lines: Sequence[int] | None = None, decimal: str | None = None) -> Cells:
    return Cells(values, lambda at: f"{name}, line {at + 1 if lines is None else lines[at]}", decimal)


def in_column(table: Any, name: str) -> Cells:
    """The same for each caller, so that its numbers are parsed once."""
    known: dict[str, Cells] = table.read_columns
    if name not in known:
        known[name] = _in_column(table, name)
    return known[name]


def _in_column(table: Any, name: str) -> Cells:
    values: Any
    if name in table.packed:
        values = table.packed[name]
    else:
        series = table.column(name)
        is_numeric = series.dtype.kind in "biuf" and isinstance(series.dtype, np.dtype)
        values = series.to_numpy() if is_numeric else series.tolist()
    return Cells(values, lambda at: table.place_of_cell(at, name), table.reading.decimal, table.gathered_from.get(name))


def checked_weights(weights: Floats, place: Callable[[int], str]) -> Floats:
    if (weights < 0).any():
        row = int((weights < 0).argmax())
        raise InputError(f"{place(row)} has the weight {weights[row]:g}. A weight must be 0 or more.")
    if not weights.any():
        raise InputError(f"{place(0)} and all others have the weight 0, so no row would count. Check the column.")
    return weights
