"""The metrics of scores that have names: those of logs, or several columns."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, Scoring
from fairtrial.core.predictions import Items
from fairtrial.files.outputs.source import Source
from fairtrial.inputs.evaluation.as_attempts import of_attempts
from fairtrial.inputs.evaluation.gaps import applying, scores_of
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.named_scores import MEAN, choices, declared_in
from fairtrial.inputs.evaluation.scorable import Scorable, ends_of
from fairtrial.metrics.attempts import all_right_or_wrong, reducer_named
from fairtrial.metrics.direction import Subject, all_negative, of_function
from fairtrial.metrics.metric import UNIT, Metric, MetricOptions
from fairtrial.metrics.ratios import ratio_metric
from fairtrial.metrics.registry import Wanted, counts_attempts, find_metric
from fairtrial.metrics.scorers import of_callable
from fairtrial.metrics.usual_range import with_named_range


def logged_scorables(
    evaluation: Evaluation, wanted: Wanted, scoring: Scoring, options: OutputOptions
) -> Iterator[Scorable]:
    chosen = choices(evaluation.runs, wanted, options)
    uses = Counter(choice.summary for choice in chosen)
    for summary, key in chosen:
        function, rows = wanted.get(summary), np.flatnonzero(applying(evaluation.runs, key))
        name = key if summary == MEAN and function is None else f"{summary}({key})"
        if not len(rows):
            raise InputError(f"{key} applies to none of the items that are left. Pick another --metric.")
        over_attempts = function is None and counts_attempts(summary)
        if over_attempts:
            name = summary if uses[summary] == 1 else name
            found = of_attempts(evaluation, summary, key, rows)
        else:
            found = _of_scores(evaluation, summary, function, key, rows)
        subject = _subject(evaluation, key, name, scoring)
        if function is not None and of_function(summary, function).declared is False:
            subject = dataclasses.replace(subject, declared=False)
        elif over_attempts:
            subject = dataclasses.replace(subject, declared=True)
        notices = [*found.notices, *(notice for run in evaluation.runs for notice in declared_in(run, key).notices)]
        if len(rows) < len(evaluation):
            message = f"{key} covers {len(rows):,} of the {len(evaluation):,} items: the others do not report it."
            notices.append(Notice("partial-metric", message))
        yield dataclasses.replace(
            found,
            metric=dataclasses.replace(found.metric, name=name),
            rows=rows if len(rows) < len(evaluation) else None,
            notices=tuple(notices),
            subject=subject,
            key=key,
        )


def _subject(evaluation: Evaluation, key: str, name: str, scoring: Scoring) -> Subject:
    of_log = bool(evaluation.first.declared)
    logged, said = key.partition(",")[0] if of_log else key, scoring.directions
    declared = {higher for run in evaluation.runs for higher in declared_in(run, key).higher_is_better}
    if len(declared) > 1 and not (said.lower or said.higher or said.lower_is_better):
        raise InputError(
            f'The logs declare both that higher and that lower is better for "{logged}". '
            f"Compare their tasks apart, or pass --lower {logged} or --higher {logged}."
        )
    negative = not of_log and all_negative(run.values[key].parsed() for run in evaluation.runs)
    names = tuple(dict.fromkeys([logged, key, name]))
    return Subject(names, declared.pop() if len(declared) == 1 else None, negative=negative)


def _of_scores(
    evaluation: Evaluation, summary: str, function: Callable[..., Any] | None, key: str, rows: Ints
) -> Scorable:
    ratio = declared_in(evaluation.first, key).ratio
    if ratio is not None and (function is not None or summary != MEAN):
        raise InputError(
            f"{key} is a ratio of sums over all items, so it has no {summary}. Name another score with --value."
        )

    def items(run: Source) -> Items:
        return Items(run.tallies[key]["size"][rows] if ratio else None, scores_of(run, key, rows))

    systems = {name: list(map(items, runs)) for name, runs in evaluation.systems.items()}
    if ratio is not None:
        return Scorable(ratio_metric(key, ratio), systems)
    metric = find_metric(summary, "scores", MetricOptions()) if function is None else of_callable(summary, function)
    if function is None:
        metric = _with_range(metric, evaluation, key, ends_of(systems))
    return Scorable(dataclasses.replace(metric, note=_reduction(evaluation, key)), systems)


def _with_range(metric: Metric, evaluation: Evaluation, key: str, ends: list[float]) -> Metric:
    """What the format declares, what right-or-wrong samples show, or what the name of a column implies."""
    runs, bounds = evaluation.runs, declared_in(evaluation.first, key).bounds
    tallies = [run.tallies[key] for run in runs if key in run.tallies]
    repeated = any(tally["asked"].max() > 1 for tally in tallies)
    if bounds is None and repeated and all(map(all_right_or_wrong, tallies)):
        bounds = UNIT
    if bounds is not None and metric.is_mean:
        return dataclasses.replace(metric, bounds=(min(bounds[0], *ends), max(bounds[1], *ends)))
    return metric if evaluation.first.declared else with_named_range(metric, key, ends)


def _reduction(evaluation: Evaluation, key: str) -> str | None:
    """A note for the answer, where the log does not average its epochs."""
    runs = [run for run in evaluation.runs if key in run.tallies and run.tallies[key]["asked"].max() > 1]
    reducers = {declared_in(run, key).reducer: run.name for run in runs}
    if len(reducers) > 1:
        (one, here), (other, there) = list(reducers.items())[:2]
        raise InputError(
            f"{here} reduces its epochs by {one} and {there} by {other}, so their scores mean different things. "
            "Pass --metric pass@1, or score them alike."
        )
    reducer = next(iter(reducers), MEAN)
    known = reducer != MEAN and all(reducer_named(part) for part in reducer.split(" and "))
    return f"For {key}, epochs count by the log's reducer, {reducer}." if known else None
