"""Values that come beside a frame, such as y, put in the order of its rows."""

from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.errors import InputError
from fairtrial.core.label_text import label_text
from fairtrial.core.notices import Notice
from fairtrial.files.table import Table


def in_row_order(table: Table, values: Any, what: str) -> tuple[Any, list[Notice]]:
    """By index where both have one that says something, and else as they are."""
    if table.index is None or not isinstance(values, pd.Series | pd.DataFrame) or len(values) != len(table):
        return values, []
    ours, theirs = table.index, values.index
    if ours.equals(theirs):
        return values, []
    if _only_counts(ours) or _only_counts(theirs):
        counted, labelled = (table.name, what) if _only_counts(ours) else (what, table.name)
        message = (
            f"{what} was paired with the rows of {table.name} by position, since {labelled} has an index of its own "
            f"and {counted} has only the default one. If their orders differ, give both the same index."
        )
        return values, [Notice("paired-by-position", message)]

    # As text, since one of them may have been read as numbers and the other not.
    rows, labels = (pd.Index(list(map(label_text, index))) for index in (ours, theirs))
    if rows.equals(labels):
        return values, []
    remedy = f"Give both the same index, or pass {what} as an array to pair them by position."
    if len(absent := rows.difference(labels, sort=False)):
        raise InputError(f'The index of {table.name} has "{absent[0]}", and that of {what} does not. {remedy}')
    if not rows.is_unique:
        raise InputError(
            f'The indexes of {table.name} and {what} differ, and "{rows[rows.duplicated()][0]}" repeats, '
            f"so their rows cannot be matched. {remedy}"
        )
    return values.iloc[labels.get_indexer(rows)], []


def _only_counts(index: Any) -> bool:
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
