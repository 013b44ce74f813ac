"""Choosing among the metrics and filters that evaluation logs hold. Filters are never pooled."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from fairtrial.core.errors import InputError, choose, suggestion
from fairtrial.core.predictions import Items
from fairtrial.core.raw_options import CompareOptions
from fairtrial.core.record import Notice
from fairtrial.core.wording import listing
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.custom import from_function
from fairtrial.metrics.metric import Metric, MetricOptions
from fairtrial.metrics.registry import Wanted, families_of, find_metric


def logged_scorables(evaluation: Evaluation, wanted: Wanted, options: CompareOptions) -> Iterator[Scorable]:
    runs = [run for own in evaluation.systems.values() for run in own]
    offered = list(dict.fromkeys(key for run in runs for key in run.values))
    keys = [key for key in runs[0].values if all(_scores(run, key) is not None for run in runs)]
    if not keys:
        raise InputError(
            f"The logs have no metric in common; between them they have {listing(offered)}. Score them alike."
        )
    lacking = [key for key in offered if not all(_scores(run, key) is not None for run in runs)]
    notices = (
        Notice("undefined-metric", f"Not every log has these, so they were left out: {listing(lacking)}."),
    ) * bool(lacking)
    if "filter" in options:
        filters = dict.fromkeys(key.partition(",")[2] or "none" for key in keys)
        chosen = choose(options["filter"], filters, "The logs have no filter")
        keys = [key for key in keys if (key.partition(",")[2] or "none") == chosen]
    if "value" in options:
        keys = _matching(options["value"], keys)

    direction = MetricOptions(lower_is_better=bool(options.get("lower_is_better")))
    for name, function in (wanted or {"mean": None}).items():
        summary = function is not None or families_of(name) == ["scores"]
        metric = (
            from_function(name, function, direction)
            if function
            else find_metric(name if summary else "mean", "scores", direction)
        )
        for key in keys if summary else _matching(name, keys):
            yield _scorable(
                evaluation,
                key,
                dataclasses.replace(metric, name=key if metric.name == "mean" else f"{name}({key})"),
                notices,
            )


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
    for fault in (
        fault
        for runs in evaluation.systems.values()
        for run in runs
        for own, fault in run.faults.items()
        if own.removesuffix(",none") == key.removesuffix(",none")
    ):
        raise InputError(fault)
    cells = {name: [found for run in runs if (found := _scores(run, key))] for name, runs in evaluation.systems.items()}
    every = [own for runs in cells.values() for own in runs]
    rows = np.flatnonzero(np.any([np.isfinite(own.values) for own in every], axis=0))
    systems = {name: [Items(None, own.take(rows).numbers()) for own in runs] for name, runs in cells.items()}
    if len(rows) == len(evaluation):
        return Scorable(metric, systems, notices=notices)
    partial = Notice(
        "partial-metric",
        f"{key} covers {len(rows):,} of the {len(evaluation):,} items: the other tasks do not report it.",
    )
    return Scorable(metric, systems, rows, notices=(*notices, partial))
