"""The metrics of a run, checked against its splits before any fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.on_folds import Measure
from fairtrial.core.arrays import Floats
from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import InputError
from fairtrial.core.predictions import Items
from fairtrial.core.record import Notice
from fairtrial.metrics.custom import from_function
from fairtrial.metrics.metric import Family, Metric, MetricOptions, UndefinedScoreError
from fairtrial.metrics.registry import RESOURCES, Wanted, find_metric
from fairtrial.splits.checked_plan import Schedule


@dataclass(frozen=True)
class RunMetrics:
    metrics: Sequence[Metric | Measure]
    """A Measure stands for a resource, which is measured and not computed from predictions."""
    objectives: tuple[Metric, ...]
    options: MetricOptions
    notices: Sequence[Notice]


def scoring_for(dataset: Dataset, schedule: Schedule, wanted: Wanted, options: MetricOptions) -> RunMetrics:
    family: Family = "labels" if dataset.task == "classification" else "numbers"
    usual = (
        ["rmse", "mae", "r2"]
        if family == "numbers"
        else ["accuracy", "balanced-accuracy"] + ["auc"] * (len(options.classes) == 2)
    )
    if options.lower_is_better and not any(wanted.values()):
        raise InputError(
            "--lower-is-better is for a metric function of your own. "
            "Built-in metrics know their direction: leave it out."
        )
    metrics: list[Metric | Measure] = []
    notices = []
    for name, function in (wanted or dict.fromkeys(["cost"] * (options.cost is not None) + usual)).items():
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
    for own in metrics:
        if isinstance(own, Metric) and own.costly:
            _obstacle(own, dataset, schedule)
    first = [metric for metric in metrics if isinstance(metric, Metric)][:1]
    return RunMetrics(metrics, (*first, find_metric(usual[0], family, options)), options, notices)


def _obstacle(metric: Metric, dataset: Dataset, schedule: Schedule) -> str | None:
    """Why not even perfect predictions could be scored on these splits."""
    pooled = schedule.plan.kind == "loo"
    if pooled and metric.reads == "ordering":
        return "leave-one-out would have to rank the scores of different fits, which biases it. Use --plan 5x5"
    parts = (
        [np.concatenate([split.test for split in schedule.splits])]
        if pooled
        else [split.test for split in schedule.splits]
    )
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
