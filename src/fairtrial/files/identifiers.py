"""Columns that only identify a row. Sorted files make them look like strong predictors."""

import re

import numpy as np
import pandas as pd

from fairtrial.files.columns import Column

_ROW_NAMES = re.compile(
    r"unnamed \d+|(row|sample|record|serial|line|case) ?(no|num|number|names?)|row|index|idx|instant|no|nr|#"
)
_ID_WORDS = {"id", "uuid", "guid", "qid"}
_ENOUGH_ROWS = 10


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def named_like_id(name: str) -> bool:
    words = words_of(name)
    return bool(_ID_WORDS & {*words[:1], *words[-1:]} or _ROW_NAMES.fullmatch(" ".join(words)))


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
