"""The metrics of a run, checked against its splits before any fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairtrial.core.arrays import Floats, Values
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.options import Scoring
from fairtrial.core.plan import Layout, Schedule
from fairtrial.core.predictions import Items
from fairtrial.files.cost_file import read_costs
from fairtrial.files.values.classes import positive_position
from fairtrial.inputs.positive_class import with_positive_named
from fairtrial.metrics.custom import from_function
from fairtrial.metrics.direction import Subject, built_in, directions_of, of_function
from fairtrial.metrics.metric import Family, Measure, Metric, MetricOptions, UndefinedScoreError
from fairtrial.metrics.registry import RESOURCES, Wanted, find_metric


class Targets(Protocol):
    """All that is needed of a dataset, and all that a file of predictions still holds of it."""

    @property
    def layout(self) -> Layout: ...
    @property
    def truth(self) -> Values: ...
    @property
    def classes(self) -> Values | None: ...
    @property
    def weights(self) -> Floats | None: ...


@dataclass(frozen=True)
class RunMetrics:
    metrics: Sequence[Metric | Measure]
    """A Measure stands for a resource, which is measured and not computed from predictions."""
    objectives: tuple[Metric, ...]
    options: MetricOptions
    notices: Sequence[Notice]


def _metric_options(dataset: Targets, scoring: Scoring) -> MetricOptions:
    layout = dataset.layout
    if layout.classes is None:
        for flag, given in {"--positive": scoring.positive, "--cost": scoring.cost}.items():
            if given is not None:
                raise InputError(
                    f"{flag} is about classes, but the task is regression. Leave it out, or pass --task classification."
                )
        return MetricOptions()
    positive = positive_position(layout.class_names, layout.classes[layout.rows], scoring.positive)
    cost = None if scoring.cost is None else read_costs(scoring.cost, layout.class_names)
    return MetricOptions(layout.class_names, positive, cost)


def run_metrics(dataset: Targets, schedule: Schedule, wanted: Wanted, scoring: Scoring) -> RunMetrics:
    options = _metric_options(dataset, scoring)
    family: Family = "numbers" if dataset.classes is None else "labels"
    usual = ["rmse", "mae", "r2"] if family == "numbers" else ["accuracy", "balanced-accuracy"]
    if len(options.classes) == 2:
        usual.append("auc")
    defaults = usual if options.cost is None else ["cost", *usual]
    if scoring.directions.lower_is_better and not any(wanted.values()):
        raise InputError(
            "--lower-is-better is for a metric function of your own. "
            "Built-in metrics know their direction: leave it out."
        )
    found: list[tuple[Metric | Measure, Subject]] = []
    notices = []
    for name, function in (wanted or dict.fromkeys(defaults)).items():
        if function is not None:
            metric = from_function(name, function, dataset.classes)
            # A function of the user's that cannot be called raises its error here, before any fit.
            _obstacle(metric, dataset, schedule)
            found.append((metric, of_function(name, function)))
        elif name in RESOURCES:
            found.append((Measure(name, False, (0, math.inf)), Subject((name,), False, built_in=True)))
        elif why := _obstacle(metric := find_metric(name, family, options, RESOURCES), dataset, schedule):
            if wanted or not found:
                raise InputError(f"{name} cannot be used: {why}.")
            notices.append(Notice("undefined-metric", f"{name} was left out: {why}."))
        else:
            metric, remarks = with_positive_named(metric, options, scoring.positive)
            found.append((metric, built_in(metric)))
            notices += remarks
    if scoring.cost is not None and wanted and "cost" not in wanted:
        notices.append(unused_option(["--cost"], "no metric reads it. Add --metric cost"))

    directions = directions_of([subject for _, subject in found], scoring.directions)
    metrics = [direction.of(metric) for direction, (metric, _) in zip(directions, found, strict=True)]
    notices += [notice for direction in directions for notice in direction.notices]
    first = [metric for metric in metrics if isinstance(metric, Metric)][:1]
    return RunMetrics(metrics, (*first, find_metric(usual[0], family, options)), options, notices)


def _obstacle(metric: Metric, dataset: Targets, schedule: Schedule) -> str | None:
    """Why not even perfect predictions could be scored on these splits."""
    pooled = schedule.leaves_one_out
    if pooled and metric.reads == "ordering":
        return "leave-one-out would have to rank the scores of different fits, which biases it. Use --plan 5x5"
    parts = [split.test for split in schedule.splits]
    if pooled:
        parts = [np.concatenate(parts)]
    for number, rows in enumerate(parts[:1] if metric.costly else parts, 1):
        truth = dataset.truth[rows]
        certain: Floats | None = (
            None if dataset.classes is None else (truth[:, None] == np.arange(len(dataset.classes))).astype(float)
        )
        try:
            metric.score(Items(truth, truth, certain), None if dataset.weights is None else dataset.weights[rows])
        except UndefinedScoreError as why:
            return f"on split {number}, {why}. Use fewer folds or another --metric"
    return None
