"""A result as rows at full precision: as a pandas frame, or as CSV."""

import csv
import io
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.analysis.followups.changed_items import changes_of, gains_of, within_variation
from fairtrial.core.errors import InputError, choose
from fairtrial.core.json_values import plain
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.curve import CurveRecord, SweepRecord
from fairtrial.core.results.judged import Fitted, Judged, RankRecord
from fairtrial.core.results.power import PowerRecord
from fairtrial.core.results.record import Record, changes_in, metrics_of, parts_in
from fairtrial.views.words.changes import ways
from fairtrial.views.words.outline import cautions, sentences

Row = dict[str, Any]
_CSV_COLUMNS = (
    *("part", "metric", "name", "a", "b", "size", "params", "score", "diff", "se", "low", "high"),
    *("rank", "best", "p", "p_adjusted", "verdict", "power"),
    *("elo", "elo_low", "elo_high", "chance", "chance_low", "chance_high", "judge_score", "human_score", "labelled"),
    "dropped_at",
)
_PAIR_COLUMNS = ["metric", "a", "b", "diff", "low", "high", "p", "p_adjusted", "verdict"]


def _system_rows(metrics: Sequence[Comparison]) -> list[Row]:
    return [
        {"metric": metric.name, **plain(system), "best": system.name in metric.best}
        for metric in metrics
        for system in metric.systems
    ]


def _pair_rows(metrics: Sequence[Comparison]) -> list[Row]:
    return [{"metric": metric.name, **plain(pair)} for metric in metrics for pair in metric.pairs]


def _split_rows(metrics: Sequence[Comparison]) -> list[Row]:
    return [
        {"metric": metric.name, "name": system.name, "split": split, "score": score}
        for metric in metrics
        for system in metric.systems
        for split, score in enumerate(system.split_scores, 1)
    ]


def _point_rows(record: Record) -> list[Row]:
    if not isinstance(record, CurveRecord | SweepRecord | PowerRecord):
        return []
    return [{"name": curve.name, **plain(point)} for curve in record.curves for point in curve.points]


def frame_of(record: Record, of: str, predictions: Callable[[], Any] | None) -> "pd.DataFrame":
    tables = ("systems", "pairs", "parts", "changes", "splits", "classes", "points", "predictions", "rows")
    of = choose(of, tables, "A result has no table of")
    if of == "points":
        return pd.json_normalize(_point_rows(record))
    if of in ("predictions", "rows"):
        if predictions is None or (table := predictions()) is None:
            raise InputError("This result holds no predictions. Those of a run do, and --out keeps them.")
        return table
    if of == "changes":
        return _change_frame(record)
    if of == "classes":
        return _class_frame(record)
    if of == "splits":
        return _split_frame(record)
    if of == "parts":
        rows = [{"part": part.name} | row for part in parts_in(record) for row in _system_rows(part.metrics)]
        if not rows:
            raise InputError("This result has no parts. A suite has its benchmarks, and --by gives the levels.")
    else:
        rows = (_system_rows if of == "systems" else _pair_rows)(metrics_of(record))
    rows = [{key: value for key, value in row.items() if not isinstance(value, list | dict)} for row in rows]
    return pd.DataFrame(rows, columns=None if rows else _PAIR_COLUMNS)


def _change_frame(record: Record) -> "pd.DataFrame":
    if (changes := changes_in(record)) is None:
        raise InputError("This result holds no items. Run compare or run again with --changes.")
    table, a, b = changes.items, changes.a, changes.b
    within, (up, down) = within_variation(table, a, b), ways(changes)
    columns: dict[str, Any] = {
        "id": table.ids,
        "score_a": np.array(table.systems[a].scores, dtype=float),
        "score_b": np.array(table.systems[b].scores, dtype=float),
        "change": changes_of(table, a, b),
        "outcome": np.array(["same", up, down])[np.sign(gains_of(table, a, b)).astype(int)],
        "within_variation": [] if within is None else within,
        "input": table.inputs,
        "reference": table.references,
        "output_a": table.systems[a].outputs,
        "output_b": table.systems[b].outputs,
    }
    known = {name: values for name, values in columns.items() if len(values)}
    return pd.DataFrame(known | {name: values for name, values in table.fields.items() if name not in known})


def _split_frame(record: Record) -> "pd.DataFrame":
    if isinstance(record, RankRecord):
        rows = [{"dataset": part.name} | row for part in record.datasets for row in _split_rows(part.metrics)]
    else:
        rows = _split_rows(metrics_of(record))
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


def spreadsheet(record: Record) -> str:
    """A row for each system, then for each pair or point of a curve, at full precision."""
    parts = [("", metrics_of(record)), *((part.name, part.metrics) for part in parts_in(record))]
    rows = [
        {"part": part} | row for each in (_system_rows, _pair_rows) for part, metrics in parts for row in each(metrics)
    ]
    # The points of a learning curve are there already, as its parts.
    if not isinstance(record, CurveRecord):
        rows += _point_rows(record)
    columns = [key for key in _CSV_COLUMNS if any(row.get(key) not in (None, "") for row in rows)]
    table: list[Any] = (
        [columns, *([row.get(key) for key in columns] for row in rows)]
        if rows
        else [["finding"], *([text] for text in (*sentences(record), *cautions(record)))]
    )
    csv.writer(output := io.StringIO(), lineterminator="\n").writerows(
        [_as_cell(value) for value in row] for row in table
    )
    return output.getvalue()


def _as_cell(value: object) -> object:
    """Put a quote before text that starts like a formula, which a spreadsheet would otherwise run."""
    return "'" + value if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
