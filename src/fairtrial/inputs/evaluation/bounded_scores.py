"""One score for each item and system, within a known range, as a sequential test needs them."""

import dataclasses
import math

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import outside_bounds
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.metric import UNIT, Measure
from fairtrial.stats.bounds import rows_outside


def bounded_scores(
    evaluation: Evaluation, scorable: Scorable, bounds: tuple[float, float] | None
) -> tuple[Measure, dict[str, Floats]]:
    """The range is the one given, or else the metric's own, or else 0 to 1."""
    metric = scorable.metric
    if not metric.is_mean:
        raise InputError(
            f"A sequential test needs a mean of per-item scores, and {metric.name} is none. "
            "Choose a metric such as accuracy, exact-match or rougeL, or give a score for each item."
        )
    if evaluation.weights is not None:
        raise InputError("In a sequential test each item counts the same. Give each as many samples, or give scores.")
    if several := next((name for name, runs in scorable.systems.items() if len(runs) > 1), None):
        raise InputError(f"A sequential test takes one run of each system, and {several} has several. Give one.")
    low, high = bounds or (metric.bounds if math.isfinite(metric.bounds[1] - metric.bounds[0]) else UNIT)
    scores = {name: metric.statistics(items)[:, 0] for name, (items,) in scorable.systems.items()}
    for name, values in scores.items():
        if len(outside := rows_outside(values, low, high)):
            row = outside[0] if scorable.rows is None else scorable.rows[outside[0]]
            place = evaluation.systems[name][0].values[scorable.key].place(int(row))
            raise InputError(f"{place}: {outside_bounds(name, values[outside[0]], (low, high))}")
    measure = dataclasses.replace(Measure.of(metric), bounds=(low, high))
    return measure, {name: values.clip(low, high) for name, values in scores.items()}
