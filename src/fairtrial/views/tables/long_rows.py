"""A result as rows at full precision, for frames and CSV."""

from collections.abc import Sequence
from typing import Any

from fairtrial.core.json_values import plain
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.curve import CurveRecord, SweepRecord
from fairtrial.core.results.power import PowerRecord
from fairtrial.core.results.record import Record

Row = dict[str, Any]


def system_rows(metrics: Sequence[Comparison]) -> list[Row]:
    return [
        {"metric": metric.name, **plain(system), "best": system.name in metric.best}
        for metric in metrics
        for system in metric.systems
    ]


def pair_rows(metrics: Sequence[Comparison]) -> list[Row]:
    return [{"metric": metric.name, **plain(pair)} for metric in metrics for pair in metric.pairs]


def split_rows(metrics: Sequence[Comparison]) -> list[Row]:
    return [
        {"metric": metric.name, "name": system.name, "split": split, "score": score}
        for metric in metrics
        for system in metric.systems
        for split, score in enumerate(system.split_scores, 1)
    ]


def point_rows(record: Record) -> list[Row]:
    if not isinstance(record, CurveRecord | SweepRecord | PowerRecord):
        return []
    return [{"name": curve.name, **plain(point)} for curve in record.curves for point in curve.points]
