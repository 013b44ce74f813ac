"""Cells that hold several things: rows of numbers, and lists of labels, as values or written out as text."""

import dataclasses
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.spelling import is_plain_number
from fairtrial.core.wording import listing
from fairtrial.files.values.cells import Cells, blank

COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
SEPARATORS = ";|,"

_BRACKETS = re.compile(r"\s*(?:\[([^][]*)\]|\(([^()]*)\)|\{([^{}:]*)\}|set\(\))\s*")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def first_filled(cells: Cells) -> Any:
    return next((value for value in cells.values if not blank(value)), None)


def unbracketed(cells: Cells) -> Cells:
    """As lists, if all are written as pandas saves a list, a set or an array: "['a', 'b']" or "[0.1 0.9]"."""
    if in_brackets(first_filled(cells)) is None:
        return cells
    lists = list(map(in_brackets, cells.values))
    if any(own is None and not blank(value) for own, value in zip(lists, cells.values, strict=True)):
        return cells
    return dataclasses.replace(cells, values=lists)


def in_brackets(value: object) -> list[Any] | None:
    found = _BRACKETS.fullmatch(value) if isinstance(value, str) else None
    return None if found is None else _entries("".join(filter(None, found.groups())))


def _entries(text: str) -> list[Any]:
    if quoted := _QUOTED.findall(text):
        return [single or double for single, double in quoted]
    words = text.replace(",", " ").split()
    # NumPy writes a whole number among fractions as "1.".
    if all(is_plain_number(word.removesuffix(".")) for word in words):
        return list(map(float, words))
    if {"True", "False"}.issuperset(words):
        return [word == "True" for word in words]
    return parts_of(text, ",")


def parts_of(text: str, separators: str) -> list[str]:
    parts = re.split(f"[{re.escape(separators)}]", text) if separators else [text]
    return list(filter(None, map(str.strip, parts)))


def width_of(cells: Cells) -> int | None:
    """The number of entries, where each filled cell is a row of equally many numbers."""
    if isinstance(cells.values, np.ndarray):
        return int(cells.values.shape[1]) if cells.values.ndim == 2 else None
    if not _is_row(first_filled(cells)):
        return None
    rows = list(itertools.filterfalse(blank, cells.values))
    if not all(map(_is_row, rows)):
        return None
    numeric = all(isinstance(entry, int | float | np.number | np.bool_) for row in rows[:50] for entry in row)
    return len(rows[0]) or None if numeric and len(set(map(len, rows))) == 1 else None


def _is_row(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and np.iterable(value)


def first_rows(cells: Cells, count: int) -> Floats:
    """Of cells that have a width. Blank ones are left out."""
    return np.array([row for row in cells.values[:count] if not blank(row)], dtype=float)


def is_marked(cells: Cells) -> bool:
    """Whether each cell is a row of 0 and 1."""
    return (width_of(cells) or 0) > 1 and bool(np.isin(cells.parsed(), (0, 1)).all())


def bare_names(names: Iterable[str]) -> tuple[str, ...]:
    """Without the words that all share: a and b, for true_a and true_b."""
    each = [re.split(r"(?<=[\W_])|(?=[\W_])", name) for name in names]
    for _ in ("the opening", "the ending"):
        while min(map(len, each)) > 1 and len({parts[0] for parts in each}) == 1:
            each = [parts[1:] for parts in each]
        each = [parts[::-1] for parts in each]
    return tuple(map("".join, each))


def folded(name: str) -> str:
    return re.sub(r"[-_\s]+", " ", unicodedata.normalize("NFKC", name).strip()).casefold()


def in_order(cells: Cells, order: Sequence[int]) -> Cells:
    """With the entries of each row in another order."""
    assert cells.columns is not None
    if list(order) == sorted(order):
        return cells
    if isinstance(cells.values, np.ndarray):
        values: Any = cells.values[:, order]
    else:
        values = [row if blank(row) else [row[at] for at in order] for row in cells.values]
    return dataclasses.replace(cells, values=values, columns=tuple(cells.columns[at] for at in order))


def matched_by_name(cells: Cells, leading: Cells) -> Cells:
    """With its columns in the order of the other's. Those whose names have nothing in common stay as they stand."""
    if cells.columns is None or leading.columns is None:
        return cells
    for spelt in (list, lambda names: list(map(folded, names)), lambda names: list(map(folded, bare_names(names)))):
        mine, theirs = spelt(cells.columns), spelt(leading.columns)
        if sorted(mine) == sorted(theirs):
            return in_order(cells, list(map(mine.index, theirs))) if len(set(mine)) == len(mine) else cells
    if set(mine).isdisjoint(theirs) or len(mine) != len(theirs):
        return cells
    raise InputError(
        f"{cells.place(0)} has the columns {listing(cells.columns)}, but {leading.place(0)} has "
        f"{listing(leading.columns)}. Give both the same columns."
    )
