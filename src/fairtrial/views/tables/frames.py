"""A result as a pandas frame."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from fairtrial.core.errors import InputError, choose
from fairtrial.core.record import Record, plain

_PAIR_COLUMNS = ["metric", "a", "b", "diff", "low", "high", "p", "p_adjusted", "verdict"]


def frame_of(record: Record, of: str, predictions: Callable[[], Any] | None) -> "pd.DataFrame":
    of = choose(of, ("systems", "pairs", "points", "predictions", "rows"), "A result has no table of")
    if of == "points":
        return pd.json_normalize(
            [{"name": curve["name"], **point} for curve in record.curves for point in curve["points"]]
        )
    if of in ("predictions", "rows"):
        if predictions is None or (table := predictions()) is None:
            raise InputError("This result holds no predictions. Those of a run do, and --out keeps them.")
        return table
    rows = [
        {"metric": metric.name}
        | {key: value for key, value in plain(entry).items() if not isinstance(value, list | dict)}
        | ({"best": entry.name in metric.best} if of == "systems" else {})
        for metric in record.metrics
        for entry in getattr(metric, of)
    ]
    return pd.DataFrame(rows, columns=None if rows else _PAIR_COLUMNS)
