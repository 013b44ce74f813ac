"""Columns that only identify a row. Sorted files make them look like strong predictors."""

import numpy as np
import pandas as pd

from fairtrial.files.values.column_kinds import Column
from fairtrial.files.values.column_names import named_like_id

_ENOUGH_ROWS = 10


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
