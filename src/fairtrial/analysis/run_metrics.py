"""The metrics of a run, checked against its splits before any fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.drafts import Measure
from fairtrial.core.arrays import Floats
from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Scoring
from fairtrial.core.plan import Schedule
from fairtrial.core.predictions import Items
from fairtrial.files.cost_file import read_costs
from fairtrial.files.values.classes import positive_position
from fairtrial.metrics.custom import from_function
from fairtrial.metrics.metric import Family, Metric, MetricOptions, UndefinedScoreError
from fairtrial.metrics.registry import RESOURCES, Wanted, find_metric


@dataclass(frozen=True)
class RunMetrics:
    metrics: Sequence[Metric | Measure]
    """A Measure stands for a resource, which is measured and not computed from predictions."""
    objectives: tuple[Metric, ...]
    options: MetricOptions
    notices: Sequence[Notice]


def _metric_options(dataset: Dataset, scoring: Scoring) -> MetricOptions:
    layout = dataset.layout
    if layout.classes is None:
        for flag, given in {"--positive": scoring.positive, "--cost": scoring.cost}.items():
            if given is not None:
                raise InputError(
                    f"{flag} is about classes, but the task is regression. Leave it out, or pass --task classification."
                )
        return MetricOptions(lower_is_better=bool(scoring.directions.lower_is_better))
    positive = positive_position(layout.class_names, layout.classes[layout.rows], scoring.positive)
    cost = None if scoring.cost is None else read_costs(scoring.cost, layout.class_names)
    return MetricOptions(layout.class_names, positive, cost, lower_is_better=bool(scoring.directions.lower_is_better))


def run_metrics(dataset: Dataset, schedule: Schedule, wanted: Wanted, scoring: Scoring) -> RunMetrics:
    options = _metric_options(dataset, scoring)
    family: Family = "labels" if dataset.task == "classification" else "numbers"
    usual = ["rmse", "mae", "r2"] if family == "numbers" else ["accuracy", "balanced-accuracy"]
    if len(options.classes) == 2:
        usual.append("auc")
    defaults = usual if options.cost is None else ["cost", *usual]
    if options.lower_is_better and not any(wanted.values()):
        raise InputError(
            "--lower-is-better is for a metric function of your own. "
            "Built-in metrics know their direction: leave it out."
        )
    metrics: list[Metric | Measure] = []
    notices = []
    for name, function in (wanted or dict.fromkeys(defaults)).items():
        if function is not None:
            metrics.append(from_function(name, function, options, dataset.classes))
        elif name in RESOURCES:
            metrics.append(Measure(name, higher_is_better=False, bounds=(0, math.inf)))
        elif why := _obstacle(metric := find_metric(name, family, options, RESOURCES), dataset, schedule):
            if wanted or not metrics:
                raise InputError(f"{name} cannot be used: {why}.")
            notices.append(Notice("undefined-metric", f"{name} was left out: {why}."))
        else:
            metrics.append(metric)
    # A function of the user's that cannot be called raises its error here, before any fit.
    for custom in metrics:
        if isinstance(custom, Metric) and custom.costly:
            _obstacle(custom, dataset, schedule)
    first = [metric for metric in metrics if isinstance(metric, Metric)][:1]
    return RunMetrics(metrics, (*first, find_metric(usual[0], family, options)), options, notices)


def _obstacle(metric: Metric, dataset: Dataset, schedule: Schedule) -> str | None:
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
