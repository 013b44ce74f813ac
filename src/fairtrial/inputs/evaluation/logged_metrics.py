"""Choosing among the metrics and filters that evaluation logs hold. Filters are never pooled."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from fairtrial.core.errors import InputError, choose, suggestion
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, Scoring
from fairtrial.core.predictions import Items
from fairtrial.core.wording import listing
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.direction import Subject, of_function
from fairtrial.metrics.metric import Metric, MetricOptions
from fairtrial.metrics.registry import Wanted, families_of, find_metric
from fairtrial.metrics.scorers import of_callable

_MEAN = "mean"
"""The summary that goes without saying: it leaves a logged metric its name."""


def logged_scorables(
    evaluation: Evaluation, wanted: Wanted, scoring: Scoring, options: OutputOptions
) -> Iterator[Scorable]:
    runs = evaluation.runs
    offered = list(dict.fromkeys(key for run in runs for key in run.values))
    keys = [key for key in runs[0].values if all(_scores(run, key) is not None for run in runs)]
    if not keys:
        raise InputError(
            f"The logs have no metric in common; between them they have {listing(offered)}. Score them alike."
        )
    lacking = [key for key in offered if not all(_scores(run, key) is not None for run in runs)]
    notices: tuple[Notice, ...] = ()
    if lacking:
        notices = (Notice("undefined-metric", f"Not every log has these, so they were left out: {listing(lacking)}."),)
    if options.filter is not None:
        filters = dict.fromkeys(key.partition(",")[2] or "none" for key in keys)
        chosen = choose(options.filter, filters, "The logs have no filter")
        keys = [key for key in keys if (key.partition(",")[2] or "none") == chosen]
    if options.roles.value is not None:
        keys = _matching(options.roles.value, keys)

    for name, function in (wanted or {_MEAN: None}).items():
        summary = function is not None or families_of(name) == ["scores"]
        if function is not None:
            metric = of_callable(name, function)
        else:
            metric = find_metric(name if summary else _MEAN, "scores", MetricOptions())
        for key in keys if summary else _matching(name, keys):
            named = dataclasses.replace(metric, name=key if metric.name == _MEAN else f"{name}({key})")
            subject = _subject(evaluation, key, named.name, scoring)
            if function is not None and of_function(name, function).declared is False:
                subject = dataclasses.replace(subject, declared=False)
            yield dataclasses.replace(_scorable(evaluation, key, named, notices), subject=subject)


def _subject(evaluation: Evaluation, key: str, name: str, scoring: Scoring) -> Subject:
    logged, said = key.partition(",")[0], scoring.directions
    declared = {higher for run in evaluation.runs for higher in run.declared.get(logged, ())}
    if len(declared) > 1 and not (said.lower or said.higher or said.lower_is_better):
        raise InputError(
            f'The logs declare both that higher and that lower is better for "{logged}". '
            f"Compare their tasks apart, or pass --lower {logged} or --higher {logged}."
        )
    return Subject(tuple(dict.fromkeys([logged, key, name])), declared.pop() if len(declared) == 1 else None)


def _scores(run: Source, key: str) -> Cells | None:
    """Older logs name no filter where newer ones say "none"."""
    return run.values.get(key) or run.values.get(key.removesuffix(",none")) or run.values.get(f"{key},none")


def _matching(name: str, keys: list[str]) -> list[str]:
    def plain(text: str) -> str:
        return text.casefold().replace("-", "_")

    found = [key for key in keys if plain(name) in (plain(key), plain(key.partition(",")[0]))]
    if not found:
        raise InputError(f'The logs have no metric "{name}". {suggestion(name, keys)}')
    return found


def _scorable(evaluation: Evaluation, key: str, metric: Metric, notices: tuple[Notice, ...]) -> Scorable:
    for run in evaluation.runs:
        for faulty, fault in run.faults.items():
            if faulty.removesuffix(",none") == key.removesuffix(",none"):
                raise InputError(fault)
    cells = {name: [found for run in runs if (found := _scores(run, key))] for name, runs in evaluation.systems.items()}
    every = [scores for runs in cells.values() for scores in runs]
    rows = np.flatnonzero(np.any([np.isfinite(scores.values) for scores in every], axis=0))
    systems = {name: [Items(None, scores.take(rows).numbers()) for scores in runs] for name, runs in cells.items()}
    if len(rows) == len(evaluation):
        return Scorable(metric, systems, notices=notices)
    partial = Notice(
        "partial-metric",
        f"{key} covers {len(rows):,} of the {len(evaluation):,} items: the other tasks do not report it.",
    )
    return Scorable(metric, systems, rows, notices=(*notices, partial))
