"""A result as a pandas frame."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from fairtrial.core.errors import InputError, choose
from fairtrial.core.results.judged import Fitted, Judged, RankRecord
from fairtrial.core.results.record import Record, metrics_of
from fairtrial.views.tables.long_rows import pair_rows, point_rows, split_rows, system_rows

_PAIR_COLUMNS = ["metric", "a", "b", "diff", "low", "high", "p", "p_adjusted", "verdict"]


def frame_of(record: Record, of: str, predictions: Callable[[], Any] | None) -> "pd.DataFrame":
    of = choose(
        of, ("systems", "pairs", "splits", "classes", "points", "predictions", "rows"), "A result has no table of"
    )
    if of == "points":
        return pd.json_normalize(point_rows(record))
    if of in ("predictions", "rows"):
        if predictions is None or (table := predictions()) is None:
            raise InputError("This result holds no predictions. Those of a run do, and --out keeps them.")
        return table
    if of == "classes":
        return _class_frame(record)
    if of == "splits":
        return _split_frame(record)
    every = system_rows if of == "systems" else pair_rows
    rows = [
        {key: value for key, value in row.items() if not isinstance(value, list | dict)}
        for row in every(metrics_of(record))
    ]
    return pd.DataFrame(rows, columns=None if rows else _PAIR_COLUMNS)


def _split_frame(record: Record) -> "pd.DataFrame":
    if isinstance(record, RankRecord):
        rows = [{"dataset": part.name} | row for part in record.datasets for row in split_rows(part.metrics)]
    else:
        rows = split_rows(metrics_of(record))
    if not rows:
        raise InputError(
            "This result has no score for each split. Those of a run have, unless it leaves one out, "
            "and so have comparisons of scores on folds."
        )
    if isinstance(record, Fitted) and (groups := record.plan.get("held_out")):
        rows = [row | {"group": groups[int(row["split"]) - 1]} for row in rows]
    return pd.DataFrame(rows)


def _class_frame(record: Record) -> "pd.DataFrame":
    if not isinstance(record, Judged) or "classes" not in record.details:
        raise InputError("This result has no score for each class. Those that compare predicted classes have.")
    systems = record.details["classes"].items()
    return pd.DataFrame(
        [{"name": name, "class": label, **one} for name, each in systems for label, one in each.items()]
    )
