"""The metrics of a run, checked against its splits before any fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.errors import InputError
from fairtrial.core.held_out import HeldOut
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.options import Scoring
from fairtrial.core.plan import Layout, Schedule
from fairtrial.core.predictions import Items
from fairtrial.files.values.labels import positive_position
from fairtrial.inputs.positive_class import with_positive_named
from fairtrial.metrics.custom import of_callable, with_positive
from fairtrial.metrics.direction import Subject, built_in, directions_of, of_function, require_direction
from fairtrial.metrics.metric import Family, Measure, Metric, MetricOptions, UndefinedScoreError
from fairtrial.metrics.registry import RESOURCES, Wanted, find_metric, with_scorers_resolved

ONE_CLASS = "the test items are all of one class"
_RARELY = 0.1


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
    if scoring.cost is None:
        return MetricOptions(layout.class_names, positive)
    from fairtrial.files.cost_file import read_costs

    return MetricOptions(layout.class_names, positive, read_costs(scoring.cost, layout.class_names))


def run_metrics(dataset: Targets, schedule: Schedule, wanted: Wanted, scoring: Scoring) -> RunMetrics:
    by_name = {name for name, function in wanted.items() if function is None}
    options, wanted = _metric_options(dataset, scoring), with_scorers_resolved(wanted)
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
            follows = name in by_name or scoring.positive is not None
            if follows and dataset.classes is not None and options.positive is not None and len(options.classes) == 2:
                function = with_positive(function, dataset.classes.tolist()[options.positive])
            metric = of_callable(name, function, dataset.classes)
            # A function of the user's that cannot be called raises its error here, before any fit.
            _obstacle(metric, dataset, schedule)
            found.append((metric, of_function(name, function, metric, _perfect(dataset, dataset.layout.rows))))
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
    for metric in first:
        require_direction(metric, "Tuning")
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
        if _of_one_class(metric, dataset, rows) and not often_one_class(dataset.truth, parts):
            continue
        if why := why_unscorable(metric, dataset, rows):
            by_group = schedule.plan.given == "groups"
            remedy = "Use --plan 5x5, which tests several groups at once," if by_group else "Use fewer folds"
            return f"on split {number}, {why}. {remedy} or another --metric"
    return None


def _of_one_class(metric: Metric, dataset: Targets | HeldOut, rows: Ints) -> bool:
    """A mean over the classes is then that class's score, and rewards whoever always predicts it."""
    return metric.averages_classes and len(dataset.layout.class_names) > 1 and not np.ptp(dataset.truth[rows])


def often_one_class(truth: Values, parts: Sequence[Ints]) -> bool:
    return sum(not np.ptp(truth[rows]) for rows in parts) > _RARELY * len(parts)


def _perfect(dataset: Targets | HeldOut, rows: Ints) -> Items:
    truth, classes = dataset.truth[rows], len(dataset.layout.class_names)
    return Items(truth, truth, (truth[:, None] == np.arange(classes)).astype(float) if classes else None)


def why_unscorable(metric: Metric, dataset: Targets | HeldOut, rows: Ints) -> str | None:
    """Why not even perfect predictions for these rows would have a score."""
    truth = dataset.truth[rows]
    weights = None if dataset.weights is None else dataset.weights[rows]
    if _of_one_class(metric, dataset, rows):
        return ONE_CLASS
    if metric.ideal is not None:
        # Certainty has no slope, so only the classes are checked.
        return None if np.ptp(truth) else "the test items lack one of the classes"
    try:
        metric.score(_perfect(dataset, rows), weights)
    except UndefinedScoreError as why:
        return str(why)
    return None
