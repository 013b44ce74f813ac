"""How each column of a training table was read, kept so that new rows are read in the same way.

Nothing here looks at one cell to understand another, so a row gives the same values alone and in any batch. A frame
from `pandas.read_csv` gives the same as its file, although pandas has turned TRUE into True and 01234 into 1234.
"""

import dataclasses
import decimal
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Bools, Values
from fairtrial.core.dataset import ColumnKind
from fairtrial.core.errors import InputError
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import counted, listing
from fairtrial.files.table import Table
from fairtrial.files.values.cells import blank
from fairtrial.files.values.column_kinds import read_column, spelling_key
from fairtrial.files.values.parsing import MISSING, decimal_mark, has_two_readings, order_shown, parse_number

_GAPS_TO_PANDAS = frozenset({"None", "#NA", "-nan", "-NaN", *MISSING} - {"?", "NaT", "\\N"})
"""What `read_csv` turns into NaN."""
_IN_PLAIN_FORM = " Write its numbers as 1234.5 and its dates as 2024-09-01."


@dataclass(frozen=True, eq=False)
class LearnedColumn:
    """Its fields are keys of a saved model's format."""

    kind: ColumnKind
    levels: dict[str, Any] | None = None
    """Of categories: for each spelling, the value that the learner got. None if an old model does not hold them."""
    keeps_case: bool = False
    gap_level: str | None = None
    """The level that a gap in a frame stands for, since pandas reads it as one and the training file had no gap."""
    decimal: str | None = None
    dates: str | None = None
    """Like `decimal`, it is None where the training rows did not show it."""
    dtype: Any = None
    """For a learner that got its columns unprepared, the type of this one."""
    as_written: bool = False
    """The learner got the cells of the user's frame, in which numbers or dates may be text."""
    label: Any = None
    """Its name in the user's frame, which need not be text."""
    constant: str | None = None
    """The one value of all training rows, which stands in where new rows lack the column."""
    unrecorded: Literal["raw", "prepared"] | None = None
    """For a model from before format 4, which does not say how it read: the form in which its learner gets columns."""

    def read(self, table: Table, name: str) -> "pd.Series":
        """Whole numbers and truth values get their type from `typed`, since a gap in any row would change it."""
        cells = table.column(name)
        as_trained = self.dtype is not None and cells.dtype == self.dtype and cells.dtype.kind != "O"
        if table.given_names and (as_trained or (self.unrecorded == "raw" and self.levels is None)):
            return cells
        if self.kind == "category":
            values = _Levels(self, table, name).read()
        elif self.as_written:
            values = cells.mask(cells.map(_is_empty_text)).to_numpy(dtype=object)
        elif self.kind == "text":
            values = _texts(cells)
        else:
            values = _quantities(self, table, name)
        return pd.Series(values, dtype=values.dtype)

    def fits_type(self, values: "pd.Series") -> Bools:
        """Which values the type of the training column can hold."""
        if self.dtype is None or self.dtype.kind not in "biu" or values.dtype == self.dtype:
            return np.ones(len(values), dtype=bool)
        if self.dtype.kind == "b":
            held = values.map(lambda value: isinstance(value, bool | np.bool_))
        else:
            numbers, limits = pd.to_numeric(values, errors="coerce"), np.iinfo(self.dtype.type)
            held = (numbers % 1 == 0) & numbers.between(limits.min, limits.max)
        return np.asarray(held | (values.isna() & (not isinstance(self.dtype, np.dtype))), dtype=bool)

    def typed(self, values: "pd.Series") -> "pd.Series":
        """In the type of the training column, unless a value would be lost."""
        if self.unrecorded == "raw" and self.levels is not None:
            return values.infer_objects()
        if self.dtype is None or values.dtype == self.dtype or not self.fits_type(values).all():
            return values
        if isinstance(self.dtype, pd.CategoricalDtype):
            return values.where(values.isin(self.dtype.categories)).astype(self.dtype)
        if isinstance(self.dtype, pd.DatetimeTZDtype):
            return values.dt.tz_localize("UTC").astype(self.dtype)
        try:
            return values.astype(self.dtype)
        except (TypeError, ValueError):
            return values


def learned_column(table: Table, name: str, kind: ColumnKind, got: "pd.Series", *, raw: bool) -> LearnedColumn:
    """`got` is the column as the learner got it if `raw`, and else as it was read."""
    from_frame = table.given_names is not None
    codes, cells = _distinct(table.column(name))
    texts = [cell.strip() for cell in cells if isinstance(cell, str)]
    column = LearnedColumn(
        kind,
        constant=None if np.ptp(codes) else "".join(map(_spelling, cells)),
        dtype=got.dtype if raw else None,
        as_written=raw and from_frame and got.dtype.kind == "O",
        label=(table.given_names or {}).get(name, name),
    )
    if kind == "number":
        return dataclasses.replace(column, decimal=table.reading.decimal or decimal_mark(texts))
    if kind == "date":
        return dataclasses.replace(column, dates=table.reading.dates or order_shown(texts))
    if kind == "text":
        return column
    keeps_case = name in table.categorical or table.declared.get(name) == "category" or column.as_written
    column = dataclasses.replace(column, keeps_case=keeps_case)
    return with_levels(column, _distinct(got.dropna())[1], gaps=from_frame or got.isna().any())


def with_levels(column: LearnedColumn, values: list[Any], *, gaps: bool) -> LearnedColumn:
    """`gaps`: a gap may have been a gap in the training rows too."""
    levels = {_spelling(value): value for value in values}
    lost = [level for level in levels if level in _GAPS_TO_PANDAS]
    return dataclasses.replace(column, levels=levels, gap_level=lost[0] if len(lost) == 1 and not gaps else None)


def _distinct(series: "pd.Series") -> tuple[Values, list[Any]]:
    """The code of each cell, which is -1 for a gap, and the distinct cells."""
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:  # The cells are lists or the like, which are passed on one by one.
        return np.where(series.isna(), -1, np.arange(len(series))), series.tolist()
    return codes, distinct.tolist()


def _spelling(value: Any) -> str:
    return value if isinstance(value, str) else label_text(value)


def _is_empty_text(value: Any) -> bool:
    return isinstance(value, str) and not value


def _texts(series: "pd.Series") -> Values:
    codes, distinct = _distinct(series)
    texts = [np.nan if text.strip() in MISSING else text for text in map(_spelling, distinct)]
    return np.array([*texts, np.nan], dtype=object)[codes]


def _quantities(column: LearnedColumn, table: Table, name: str) -> Values:
    """A form that the training rows did not have is read only where no cell could be read in two ways."""
    texts = [cell.strip() for cell in _distinct(table.column(name))[1] if isinstance(cell, str)]
    mark, order, place = column.decimal, column.dates, f'{table.name}, column "{name}"'
    if column.unrecorded:
        mark, order = table.reading.decimal or decimal_mark(texts), order_shown(texts)
    if mark is None and (text := next(filter(_has_two_values, texts), None)):
        raise InputError(f'{place}: the comma in "{text}" could mark decimals or thousands.{_IN_PLAIN_FORM}')
    if order is None and (text := next(filter(has_two_readings, texts), None)):
        raise InputError(f'{place}: "{text}" could be day or month first.{_IN_PLAIN_FORM}')
    mark, other = (",", ".") if mark == "," else (".", ",")
    if all(parse_number(text, mark) in (None, parse_number(text, other)) for text in texts):
        mark = other
    reading = dataclasses.replace(table.reading, decimal=mark, dates=order)
    table = dataclasses.replace(table, reading=reading, stray_remedy=_IN_PLAIN_FORM)
    return read_column(table, name, column.kind).values


def _has_two_values(text: str) -> bool:
    return "," in text and None not in (parse_number(text), parse_number(text, ","))


class _Levels:
    """Finds the level that a cell stands for."""

    def __init__(self, column: LearnedColumn, table: Table, name: str) -> None:
        self._column, self._table, self._name = column, table, name
        self._levels = column.levels or {}
        self._unseen: list[str] = []
        self._indexes: dict[Callable[[str], Hashable], dict[Hashable, list[str]]] = {}

    def read(self) -> Values:
        series = self._table.column(self._name)
        codes, distinct = _distinct(series)
        values = np.empty(len(distinct) + 1, dtype=object)
        for at, cell in enumerate(distinct):
            values[at] = self._value(cell)
        values[-1] = self._gap() if (codes < 0).any() else np.nan
        if self._unseen:
            self._warn(
                f"has {counted(len(self._unseen), 'level')} that the model was not trained on: "
                f"{listing(self._unseen, 5)}. It has learned nothing about such rows from this column."
            )
        return values[codes]

    def _gap(self) -> Any:
        lost = [level for level in self._levels if level in _GAPS_TO_PANDAS]
        if not lost or self._table.given_names is None or self._column.as_written:
            return np.nan
        level = self._column.gap_level
        self._warn(
            f'has gaps, and pandas reads the level "{lost[0]}" as one. They were taken as '
            f"{'missing' if level is None else 'that level'}. Give the path, or read it with keep_default_na=False."
        )
        return np.nan if level is None else self._levels[level]

    def _value(self, cell: Any) -> Any:
        text = label_text(cell)
        if isinstance(cell, str) and cell in self._levels:
            return self._levels[cell]
        if not isinstance(cell, Hashable):
            return cell if self._column.as_written else text
        if self._column.levels is None:
            return np.nan if text in MISSING else text
        # A number or a truth value that is no longer text could have had any spelling.
        found = self._by(label_text).get(text, []) if isinstance(cell, str) else []
        if not found and (blank(cell) or text in MISSING | _GAPS_TO_PANDAS):
            return np.nan
        found = found or self._by(_meaning).get(_meaning(text), [])
        if not found and not self._column.keeps_case:
            found = self._by(spelling_key).get(spelling_key(text), [])
        if len(found) > 1 and not isinstance(cell, str):
            found = [level for level in found if not isinstance(self._levels[level], str)] or found
        if len(found) > 1:
            raise InputError(
                f'{self._table.name}, column "{self._name}": {text} could be any of the levels {listing(found)}. '
                "Write it as in the training rows, and give the path or read it with dtype=str."
            )
        if found:
            return self._levels[found[0]]
        self._unseen.append(text)
        return cell if self._column.as_written and not isinstance(cell, int | float) else text

    def _by(self, key: Callable[[str], Hashable]) -> dict[Hashable, list[str]]:
        if key not in self._indexes:
            self._indexes[key] = defaultdict(list)
            for level in self._levels:
                self._indexes[key][key(level)].append(level)
        return self._indexes[key]

    def _warn(self, message: str) -> None:
        warnings.warn(f'Column "{self._name}" of {self._table.name} {message}', UserWarning, stacklevel=6)


def _meaning(text: str) -> Hashable:
    """What is left of a cell once pandas or a spreadsheet has taken it for a number or a truth value."""
    text = text.strip()
    if text.casefold() in ("true", "false"):
        return text.casefold()
    try:
        number = decimal.Decimal(text)
    except decimal.InvalidOperation:
        return text
    return number if number.is_finite() and "_" not in text else text
