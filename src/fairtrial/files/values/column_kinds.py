"""The kind of a column, its values as that kind, and whether it only identifies the rows.

Each distinct cell is looked at once. Ids matter because sorted files make them look like strong predictors.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Bools, Floats, Values
from fairtrial.core.dataset import ColumnKind
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.values.column_names import named_like_id
from fairtrial.files.values.parsing import MISSING, MISSING_NUMBER, is_date, is_number, parse_column, parse_dates

_STRAY_SHARE = 0.05
_IDEOGRAPH_OR_WORD = re.compile(r"[\u3040-\u9fff]|\S+")

_EXACT_UP_TO = 2**53
_AMOUNT = r"[<>~]? ?[+-]?\d[\d.,]*"
_UNIT = r"(?:[^\W\d_]|[°'\"])(?:[^\W\d_]|[/²³°.]){0,11}"
_QUANTITY = re.compile(
    rf"{_AMOUNT} ?{_UNIT}(?:/[\w.]{{1,8}}|[23])?(?: ?{_AMOUNT} ?{_UNIT}){{0,2}}"  # 72 kg, 5 kg/m2, 1h 30m
    rf"|[A-Z]{{3}} {_AMOUNT}"  # USD 12
    r"|(?:\d+ days?,? )?\d+:[0-5]\d(?::[0-5]\d)?(?:\.\d+)?(?: ?[AaPp][Mm])?"
)
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)\b")

_ENOUGH_ROWS = 10


@dataclass(frozen=True, eq=False)
class Column:
    kind: ColumnKind
    values: Values
    """Floats, datetime64, or objects that are text; NaN or NaT where missing."""
    notices: tuple[Notice, ...] = ()
    digit_codes: bool = False
    """These categories are written in digits, so they could be read as numbers too."""
    whole: bool = False
    """These numbers are all written as integers, and none is missing."""

    @property
    def missing(self) -> Bools:
        return np.asarray(pd.isna(self.values))


class _DistinctCells:
    """The distinct cells of a column as stripped text. The last is "", for values that are absent."""

    def __init__(self, series: Any) -> None:
        try:
            codes, distinct = pd.factorize(series)
        except TypeError:
            codes, distinct = pd.factorize(series.map(str, na_action="ignore"))
        self.raw = [cell if isinstance(cell, str) else label_text(cell) for cell in distinct.tolist()] + [""]
        self.texts = [cell.strip() for cell in self.raw]
        self.codes = np.where(codes < 0, len(distinct), codes)
        self.counts = np.bincount(self.codes, minlength=len(self.texts))

    def flags(self, test: Any) -> Bools:
        return np.fromiter(map(test, self.texts), bool, len(self.texts))

    def first_row(self, flags: Bools) -> int:
        return int(flags[self.codes].argmax())

    def text_at(self, row: int) -> str:
        return str(self.texts[self.codes[row]])


def read_column(table: Table, name: str, kind: ColumnKind | None = None) -> Column:
    """The column as `kind`, or as the kind that its file declares or its content shows."""
    series = table.column(name)
    declared = table.declared.get(name)
    native = _native_kind(series)
    if kind is None and name in table.categorical:
        kind = "category"
    if kind is None and too_long(series):
        native = None
    if native == "number" and kind in (None, "number"):
        numbers = _finite(series.to_numpy(dtype=float, na_value=np.nan), table, name)
        return Column("number", numbers, whole=series.dtype.kind in "iu" and not series.hasnans)
    if native == "date" and kind in (None, "date"):
        return Column("date", pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy())

    cells = _DistinctCells(series)
    if kind is None and declared is None and native is None and (why := why_codes(cells.texts)):
        message = f'{table.name}: column "{name}" has {why}, so it was read as codes and not as quantities.'
        codes = read_column(table, name, "category")
        return Column("category", codes.values, (Notice("odd-column", message),), digit_codes=True)
    as_written = "category" in (declared, native)
    inferred = kind is None
    kind = kind or declared or native or _inferred(cells)
    if kind == "number":
        whole = not cells.counts[-1] and all(text.lstrip("+-").isdecimal() for text in cells.texts[:-1])
        return Column(kind, _finite(_numbers(cells, table, name)[cells.codes], table, name), whole=whole)
    if kind == "date":
        return Column(kind, _dates(cells, table, name)[cells.codes])
    missing = cells.flags(lambda text: text == "") if as_written else _missing_labels(cells)
    labels = cells.raw
    notices: tuple[Notice, ...] = ()
    if kind == "category":
        labels = list(map(label_text, cells.texts))
        if not as_written and name not in table.categorical:
            labels, notices = _one_spelling(labels, cells, f'{table.name}, column "{name}"')
            if inferred:
                notices += _mostly_numbers(cells, table, name)
    if inferred and not as_written and (example := quantity_in_words(cells.texts)):
        message = (
            f'{table.name}: column "{name}" has cells such as "{example}", which were read as labels and not as '
            f'quantities. Write plain numbers in one unit, or pass --categorical "{name}" if labels are meant.'
        )
        notices += (Notice("odd-column", message),)
    values = np.array(labels, dtype=object)
    values[missing] = np.nan
    return Column(kind, values[cells.codes], notices)


def read_labels(table: Table, name: str, what: str, *, exact: bool = False) -> Values:
    """A label for every row, as groups and ids need. `exact` keeps 1.10 and 1.1 apart."""
    if exact:
        cells = _DistinctCells(table.column(name))
        values = np.array([text or np.nan for text in cells.texts], dtype=object)[cells.codes]
    else:
        values = read_column(table, name, "category").values
    return require(Column("category", values), table, name, what)


def require(column: Column, table: Table, name: str, what: str) -> Values:
    if column.missing.any():
        raise InputError(
            f'{table.place(int(column.missing.argmax()))} has no {what} in column "{name}". '
            "Fill it in or remove the row."
        )
    return column.values


def count_missing(table: Table, name: str) -> int:
    """Count the missing cells, even of a column that cannot be read as the kind that it seems to be."""
    try:
        return int(read_column(table, name).missing.sum())
    except InputError:
        return int(read_column(table, name, "text").missing.sum())


def _native_kind(series: Any) -> ColumnKind | None:
    if isinstance(series.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(series):
        return "category"
    if pd.api.types.is_numeric_dtype(series) and not pd.api.types.is_complex_dtype(series):
        return "number"
    return "date" if pd.api.types.is_datetime64_any_dtype(series) else None


def _absent(text: str) -> bool:
    return text.casefold() in MISSING_NUMBER


def _inferred(cells: _DistinctCells) -> ColumnKind:
    present = ~cells.flags(_absent)
    rows = cells.counts[present].sum()
    # A few words among numbers are mistakes, which reading the column as numbers will name.
    strays_allowed = max(_STRAY_SHARE * rows, 1) if rows >= 5 else 0
    kinds: tuple[tuple[ColumnKind, Any], ...] = (("number", is_number), ("date", is_date))
    for kind, test in kinds:
        others = present & ~cells.flags(test)
        if rows and cells.counts[others].sum() <= strays_allowed:
            return kind
    texts = [text for text, kept in zip(cells.texts, present, strict=True) if kept]
    if len(texts) <= min(100, rows / 2):
        return "category"
    words = [word for text in texts[:2000] for word in _IDEOGRAPH_OR_WORD.findall(text)]
    per_cell = len(words) / len(texts[:2000])
    return "text" if per_cell >= 3 or (per_cell >= 1.5 and len(set(words)) < len(words) / 2) else "category"


def _numbers(cells: _DistinctCells, table: Table, name: str) -> Floats:
    def place(at: int) -> str:
        return table.place(int((cells.codes == at).argmax()))

    values = np.array(parse_column(cells.texts, table.reading.decimal, place), dtype=float)
    _refuse_strays(cells, np.isnan(values), table, name, "numbers")
    return values


def _dates(cells: _DistinctCells, table: Table, name: str) -> Values:
    spelled = [text if is_date(text) else "" for text in cells.texts]
    values: Values = parse_dates(spelled, table.reading.dates, f'{table.name}, column "{name}"').to_numpy()
    _refuse_strays(cells, np.isnat(values), table, name, "dates")
    return values


def _refuse_strays(cells: _DistinctCells, unread: Bools, table: Table, name: str, noun: str) -> None:
    if not unread[:-1].any():
        return
    strays = unread & ~cells.flags(_absent)
    if strays.any():
        row = cells.first_row(strays)
        raise InputError(
            f'{table.place(row)}: column "{name}" should hold {noun}, but has "{cells.text_at(row)[:60]}". '
            f"Correct the cell.{table.stray_remedy.format(name=name)}"
        )


def _finite(values: Floats, table: Table, name: str) -> Floats:
    if np.isinf(values).any():
        raise InputError(
            f'{table.place(int(np.isinf(values).argmax()))}: column "{name}" has an infinite value. '
            "Replace it with a number."
        )
    return values


def _missing_labels(cells: _DistinctCells) -> Bools:
    missing = cells.flags(MISSING.__contains__)
    others = {text for text, gone in zip(cells.texts, missing, strict=True) if not gone}
    # Namibia, North America or sodium: among other short codes in capitals, NA is one more.
    codes = all(re.fullmatch("[A-Z]{2,5}", text) for text in others) and any(len(text) == 2 for text in others)
    if codes and not others <= {"NO", "YES", "OK", "BAD", "UP", "DOWN", "ON", "OFF"}:
        missing &= cells.flags("NA".__ne__)
    return missing


def spelling_key(label: str) -> str:
    """A key shared by labels that differ only in case or spacing, except short ones such as genotypes aa and Aa."""
    folded = " ".join(label.split()).casefold()
    return folded if len(folded) > 2 or folded in ("no", "ok") else label


def _one_spelling(labels: list[str], cells: _DistinctCells, place: str) -> tuple[list[str], tuple[Notice, ...]]:
    keys = list(map(spelling_key, labels))
    if len(set(keys)) == len(set(labels)):
        return labels, ()
    rows = Counter[str]()
    for label, count in zip(labels, cells.counts.tolist(), strict=True):
        rows[label] += count
    usual: dict[str, str] = {}
    for label, _ in rows.most_common():
        usual.setdefault(spelling_key(label), label)
    changed = [f'"{label}" as "{usual[spelling_key(label)]}"' for label in rows if usual[spelling_key(label)] != label]
    message = f"{place}: labels that differ only in case or spacing were read as one: {listing(changed, 4)}."
    return [usual[folded] for folded in keys], (Notice("merged-labels", message),)


def _mostly_numbers(cells: _DistinctCells, table: Table, name: str) -> tuple[Notice, ...]:
    words = ~cells.flags(_absent) & ~cells.flags(is_number)
    if not words.any() or cells.counts[words].sum() >= cells.counts[~cells.flags(_absent)].sum() / 2:
        return ()
    row = cells.first_row(words)
    message = (
        f'{table.place(row)}: column "{name}" is mostly numbers, but has cells such as '
        f'"{cells.text_at(row)[:60]}", so it was read as categories. '
        f'If that is meant, pass --categorical "{name}".'
    )
    return (Notice("mixed-column", message),)


def too_long(series: Any) -> bool:
    """Whether most of a column of integers would lose digits as floats, as ids of 19 digits do."""
    return series.dtype.kind in "iu" and bool((series > _EXACT_UP_TO).sum() > series.count() / 2)


def why_codes(distinct: Sequence[str]) -> str | None:
    """What shows that a column of digits holds codes, such as postal codes or ids, if anything does."""
    if not all(text.isdecimal() or text.casefold() in MISSING_NUMBER for text in distinct):
        return None
    texts = list(filter(str.isdecimal, distinct))
    # Hours, days and months are padded to two digits.
    if padded := next((text for text in texts if len(text) > 2 and text[0] == "0"), None):
        return f'leading zeros, as in "{padded[:30]}"'
    long = sum(len(text) >= len(str(_EXACT_UP_TO)) for text in texts) > len(texts) / 2
    return "numbers too long to compute with" if long else None


def quantity_in_words(distinct: Sequence[str]) -> str | None:
    """An example, if most of a column's distinct cells are amounts with a unit, or durations."""
    present = [text for text in distinct[:500] if text.casefold() not in MISSING_NUMBER]
    found = [text for text in present if len(text) < 40 and _QUANTITY.fullmatch(text) and not _ORDINAL.match(text)]
    # Two amounts are as good as two labels, and seats such as 12A and 12B have a letter for every few numbers.
    units = {re.sub(r"[\d\W]+", "", text) for text in found}
    return found[0] if len(found) > max(2, 0.8 * len(present)) and len(units) <= max(2, len(found) / 5) else None


def identifies_rows(name: str, column: Column) -> bool:
    values = column.values[~column.missing]
    if column.kind in ("text", "date") or len(values) < 2:
        return False
    if column.kind == "number" and (values != np.round(values)).any():
        return False
    distinct = len(pd.unique(values))
    if named_like_id(name) and (distinct == len(values) or distinct >= max(_ENOUGH_ROWS, len(values) / 3)):
        return True
    if len(values) < _ENOUGH_ROWS:
        return False
    if column.kind == "category":
        return distinct >= 0.95 * len(values)
    # Whole numbers that never repeat are a count of the rows if they leave few gaps, or only ever rise in small steps.
    span = float(np.ptp(values)) + 1
    rising = len(values) >= 30 and bool((np.diff(values) > 0).all()) and float(np.diff(values).min()) == 1
    return distinct == len(values) and (span <= 1.25 * distinct or (rising and span <= 10 * distinct))
