"""What any object holds, as the values that it is made of."""

import copyreg
import sys
from pathlib import PurePath
from typing import Any

import numpy as np

from fairtrial.core.hashing import digest


def data_in(value: Any) -> list[Any]:
    """The content of an array, a frame, a path or a distribution, and nothing for any other value."""
    if isinstance(value, np.ndarray):
        return [value.shape, str(value.dtype), value.tolist() if value.dtype == object else digest(value)]
    if isinstance(value, PurePath):
        return [str(value)]
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(value, pandas.DataFrame):
        return [value.columns.tolist(), [column for _, column in value.items()]]
    if pandas is not None and isinstance(value, pandas.Series | pandas.Index):
        labels = value.index if isinstance(value, pandas.Series) else None
        return [str(value.dtype), value.to_numpy(), labels]
    if type(value).__module__.startswith("scipy.stats") and hasattr(value, "rvs") and not getattr(value, "numargs", 0):
        return [np.asarray(value.rvs(size=32, random_state=0))]
    return []


def pickled_parts(value: Any) -> list[Any] | None:
    """What `pickle` would store: a maker, its arguments, the state, and any entries. None if the value refuses."""
    kind = type(value)
    try:
        reduced = copyreg.dispatch_table[kind](value) if kind in copyreg.dispatch_table else value.__reduce_ex__(4)
    except Exception:  # The user's objects may refuse in any way.
        return None
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items) for items in reduced[3:5] if items)]
