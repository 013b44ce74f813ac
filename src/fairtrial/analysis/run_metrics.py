"""The metrics of a run, checked against its splits before any fit."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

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
from fairtrial.metrics import label_sets
from fairtrial.metrics.custom import of_callable, with_positive
from fairtrial.metrics.direction import Subject, built_in, directions_of, of_function, require_direction
from fairtrial.metrics.metric import Family, Measure, Metric, MetricOptions, UndefinedScoreError
from fairtrial.metrics.probabilistic import probabilities
from fairtrial.metrics.registry import RESOURCES, Wanted, find_metric, with_scorers_resolved
from fairtrial.metrics.side_effects import FirstCalls, first_calls_on_parts

ONE_CLASS = "the test items are all of one class"
_RARELY = 0.1
_EACH_ROW_HAS = {"labels": "several labels", "numbers": "several numbers", "objects": "an object"}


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


def check_one_target(layout: Layout, flags: Mapping[str, object]) -> None:
    """Refuse those of the `flags` that are given, unless there is a single target."""
    for flag, given in flags.items():
        if given is not None and layout.form != "single":
            of_one = " For one label's score, use --metric f1:LABEL." if layout.form == "labels" else ""
            raise InputError(
                f"{flag} is about the classes of one target, and here each row has {_EACH_ROW_HAS[layout.form]}. "
                f"Leave it out.{of_one if flag == '--positive' else ''}"
            )


def _metric_options(dataset: Targets, scoring: Scoring) -> MetricOptions:
    layout, of_classes = dataset.layout, {"--positive": scoring.positive, "--cost": scoring.cost}
    check_one_target(layout, of_classes)
    if layout.form == "labels":
        return MetricOptions(layout.target_names)
    if layout.classes is None:
        for flag, given in of_classes.items():
            if given is not None:
                raise InputError(
                    f"{flag} is about classes, but the task is regression. Leave it out, or pass --task classification."
                )
        return MetricOptions(targets=len(layout.target_names) or 1)
    positive = positive_position(layout.class_names, layout.classes[layout.rows], scoring.positive)
    if scoring.cost is None:
        return MetricOptions(layout.class_names, positive)
    from fairtrial.files.cost_file import read_costs

    return MetricOptions(layout.class_names, positive, read_costs(scoring.cost, layout.class_names))


def run_metrics(dataset: Targets, schedule: Schedule, wanted: Wanted, scoring: Scoring) -> RunMetrics:
    by_name = {name for name, function in wanted.items() if function is None}
    options, wanted = _metric_options(dataset, scoring), with_scorers_resolved(wanted)
    family, usual = _usual_metrics(dataset.layout)
    if not usual:
        _check_all_own(wanted)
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
            metric = (
                _of_labels(name, function) if family == "label sets" else of_callable(name, function, dataset.classes)
            )
            # A function of the user's that cannot be called raises its error here, before any fit.
            _obstacle(metric, dataset, schedule)
            found.append((metric, of_function(name, function, metric, perfect(dataset, dataset.layout.rows))))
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
    return RunMetrics(metrics, (*first, *(find_metric(name, family, options) for name in usual[:1])), options, notices)


def _usual_metrics(layout: Layout) -> tuple[Family, list[str]]:
    if layout.form == "objects":
        return "scores", []
    if layout.form == "labels":
        return "label sets", label_sets.USUAL
    if layout.classes is None:
        return "numbers", ["rmse", "mae", "r2"]
    return "labels", ["accuracy", "balanced-accuracy", *(["auc"] if len(layout.class_names) == 2 else [])]


def _check_all_own(wanted: Wanted) -> None:
    ours = [name for name, function in wanted.items() if function is None and name not in RESOURCES]
    if ours or not any(wanted.values()):
        raise InputError(
            f"The target is passed on as objects, which {ours[0] if ours else 'a built-in metric'} cannot score. "
            "Give only functions of (truth, predicted): --metric module:function."
        )


def _of_labels(name: str, function: Callable[..., Any]) -> Metric:
    """One that would read beliefs about classes gets the probability of each label, as in scikit-learn."""
    metric = of_callable(name, function)
    if of_callable(name, function, np.arange(2)).reads == "predictions":
        return metric
    return dataclasses.replace(
        metric,
        statistics=lambda items: metric.statistics(Items(items.truth, probabilities(items))),
        reads="probabilities",
    )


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


def perfect(dataset: Targets | HeldOut, rows: Ints) -> Items:
    truth, classes = dataset.truth[rows], len(dataset.layout.class_names)
    if dataset.layout.form == "labels":
        return Items(truth, truth, truth.astype(float))
    return Items(truth, truth, (truth[:, None] == np.arange(classes)).astype(float) if classes else None)


def why_unscorable(metric: Metric, dataset: Targets | HeldOut, rows: Ints) -> str | None:
    """Why not even perfect predictions for these rows would have a score."""
    if dataset.layout.form == "objects":
        return None  # A prediction need not have the form of the truth, so none is known to be perfect.
    truth = dataset.truth[rows]
    weights = None if dataset.weights is None else dataset.weights[rows]
    if _of_one_class(metric, dataset, rows):
        return ONE_CLASS
    if metric.ideal is not None:
        # Certainty has no slope, so only the classes are checked.
        return None if np.ptp(truth, axis=0).all() else "the test items lack one of the classes"
    try:
        metric.score(perfect(dataset, rows), weights)
    except UndefinedScoreError as why:
        return str(why)
    return None


def first_calls_in(metrics: Sequence[Metric | Measure], held_out: HeldOut) -> list[FirstCalls]:
    """Only objects can be commands or lead to files. Where nothing is fitted yet, the truth stands in."""
    if held_out.layout.form != "objects":
        return []
    outputs = {name: held_out.joined(name, held_out.schedule.first_pass) for name in held_out.fits}
    outputs = outputs or {"the truth": perfect(held_out, held_out.layout.rows)}
    return [first_calls_on_parts(metric, outputs) for metric in metrics if isinstance(metric, Metric)]
