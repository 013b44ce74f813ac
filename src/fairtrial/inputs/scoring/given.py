"""The metrics of scores that are given: those that have names, as in logs, and pass@K over an item's samples."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Directions, Scoring
from fairtrial.core.predictions import Items
from fairtrial.core.wording import counted
from fairtrial.files.outputs.rows import Declared
from fairtrial.inputs.gaps import scores_of
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.missing import applying
from fairtrial.inputs.observations import Outputs
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.named_scores import MEAN
from fairtrial.metrics.attempts import all_right_or_wrong, attempts_needed, reducer_named, tally
from fairtrial.metrics.custom import is_gain, is_scorer, of_callable
from fairtrial.metrics.direction import Subject, all_negative
from fairtrial.metrics.metric import UNIT, Metric, MetricOptions
from fairtrial.metrics.registry import Wanted, counts_attempts, find_metric
from fairtrial.metrics.score_names import with_named_range
from fairtrial.metrics.summaries import ratio_metric


def named_panels(grid: Grid, wanted: Wanted, scoring: Scoring) -> Iterator[tuple[Panel, Subject]]:
    """Each with what is known of its direction."""
    uses = Counter(summary for summary, _ in grid.roles.summaries)
    for summary, key in grid.roles.summaries:
        function, rows = wanted.get(summary), np.flatnonzero(applying(grid, key))
        name = key if summary == MEAN and function is None else f"{summary}({key})"
        if not len(rows):
            raise InputError(f"{key} applies to none of the items that are left. Pick another --metric.")
        over_attempts = function is None and counts_attempts(summary)
        if over_attempts:
            name = summary if uses[summary] == 1 else name
            panel = of_attempts(grid, summary, key, rows)
        else:
            panel = _of_scores(grid, summary, function, key, rows)
        subject = _subject(grid, key, name, scoring.directions)
        if function is not None and is_scorer(function) and not is_gain(function):
            subject = dataclasses.replace(subject, declared=False)
        elif over_attempts:
            subject = dataclasses.replace(subject, declared=True)
        notices = [*panel.notices, *(notice for own in grid.values[key] for notice in _declared(own).notices)]
        if len(rows) < len(grid) and grid.benchmarks is None:
            message = f"{key} covers {len(rows):,} of the {len(grid):,} items: the others do not report it."
            notices.append(Notice("partial-metric", message))
        metric = dataclasses.replace(panel.metric, name=name)
        yield dataclasses.replace(panel, metric=metric, rows=rows, notices=tuple(notices), key=key), subject


def _declared(outputs: Outputs) -> Declared:
    return outputs.declared or Declared()


def _subject(grid: Grid, key: str, name: str, said: Directions) -> Subject:
    runs, of_log = grid.values[key], grid.origins[0].is_log
    logged = key.partition(",")[0] if of_log else key
    declared = {higher for own in runs for higher in _declared(own).higher_is_better}
    if len(declared) > 1 and not (said.lower or said.higher or said.lower_is_better):
        raise InputError(
            f'The logs declare both that higher and that lower is better for "{logged}". '
            f"Compare their tasks apart, or pass --lower {logged} or --higher {logged}."
        )
    negative = not of_log and all_negative(own.cells.parsed() for own in runs)
    return Subject((logged,), declared.pop() if len(declared) == 1 else None, negative=negative, aliases=(key, name))


def _of_scores(grid: Grid, summary: str, function: Callable[..., Any] | None, key: str, rows: Ints) -> Panel:
    runs = grid.values[key]
    ratio = _declared(runs[0]).ratio
    if ratio is not None and (function is not None or summary != MEAN):
        raise InputError(
            f"{key} is a ratio of sums over all items, so it has no {summary}. Name another score with --value."
        )
    outputs = grid.by_system(
        [Items(own.tally["size"][rows] if ratio else None, scores_of(own, key, rows)) for own in runs]
    )
    if ratio is not None:
        return Panel(ratio_metric(key, ratio), outputs=outputs)
    if function is None:
        metric = _with_range(find_metric(summary, "scores", MetricOptions()), runs, key, ends_of(outputs))
    else:
        metric = of_callable(summary, function)
    return Panel(dataclasses.replace(metric, note=_reduction(grid, key)), outputs=outputs)


def ends_of(systems: Mapping[str, Sequence[Items]]) -> list[float]:
    """The lowest and the highest score of each run."""
    return [float(end(run.predicted)) for runs in systems.values() for run in runs for end in (np.min, np.max)]


def _with_range(metric: Metric, runs: Sequence[Outputs], key: str, ends: list[float]) -> Metric:
    """What the format declares, what right-or-wrong samples show, or what the name of a column implies."""
    bounds, tallies = _declared(runs[0]).bounds, [own.tally for own in runs if own.tally is not None]
    repeated = any(tally["asked"].max() > 1 for tally in tallies)
    if bounds is None and repeated and all(map(all_right_or_wrong, tallies)):
        bounds = UNIT
    if bounds is not None and metric.is_mean:
        return dataclasses.replace(metric, bounds=(min(bounds[0], *ends), max(bounds[1], *ends)))
    return metric if runs[0].declared else with_named_range(metric, key, ends)


def _reduction(grid: Grid, key: str) -> str | None:
    """A note for the answer, where the log does not average its epochs."""
    reducers = {
        _declared(own).reducer: origin.name
        for origin, own in zip(grid.origins, grid.values[key], strict=True)
        if own.tally is not None and own.tally["asked"].max() > 1
    }
    if len(reducers) > 1:
        (one, here), (other, there) = list(reducers.items())[:2]
        raise InputError(
            f"{here} reduces its epochs by {one} and {there} by {other}, so their scores mean different things. "
            "Pass --metric pass@1, or score them alike."
        )
    reducer = next(iter(reducers), MEAN)
    known = reducer != MEAN and all(reducer_named(part) for part in reducer.split(" and "))
    return f"For {key}, epochs count by the log's reducer, {reducer}." if known else None


def of_attempts(grid: Grid, name: str, key: str, rows: Ints) -> Panel:
    """For pass@K and pass^K, whose input is how many of each item's samples passed."""
    metric = find_metric(name, "attempts", MetricOptions())
    tallies = [_tally(grid, run, name, key, rows) for run in range(len(grid.origins))]
    partial = int(sum(counts["partial"].sum() for counts in tallies))
    message = f"For pass@K and pass^K only a score of 1 passes, so {counted(partial, 'sample')} between 0 and 1 failed."
    outputs = grid.by_system([Items(None, counts) for counts in tallies])
    return Panel(metric, outputs=outputs, notices=(Notice("partial-scores", message),) if partial else ())


def _tally(grid: Grid, run: int, name: str, key: str, rows: Ints) -> Any:
    outputs = grid.values[key][run]
    if grid.roles.repeated in ("samples", "items") or (grid.roles.options.roles.fold is not None and grid.item):
        scores_of(outputs, key, rows)
        raise InputError(
            f"{name} needs an item's samples to be scores on one test set, with one group, level and weight. "
            f"In {grid.origins[run].name} they are not: name all the columns that identify an item with --id."
        )
    counts = None if outputs.tally is None else outputs.tally[rows]
    if counts is None or not counts["scored"].all():
        # This also refuses an item that has no score at all.
        counts = tally(scores_of(outputs, key, rows), np.arange(len(rows)), len(rows))

    def item(at: int) -> str:
        return outputs.cells.place(int(rows[at])) + ("" if grid.names is None else f' (id "{grid.names[rows[at]]}")')

    if counts["stray"].any():
        raise InputError(
            f"{item(int(counts['stray'].argmax()))} has a sample whose score is outside 0 to 1, and {name} needs 1 "
            "for passed and 0 for failed. Name such scores with --value."
        )
    if len(few := np.flatnonzero(counts["scored"] < attempts_needed(name))):
        others = f", and {counted(len(few) - 1, 'more item')} too few" if len(few) > 1 else ""
        fewest = int(counts["scored"].min())
        raise InputError(
            f"{item(few[0])} has {counted(int(counts['scored'][few[0]]), 'sample')}{others}, but {name} needs "
            f"{attempts_needed(name)} for every item. Add samples, or use --metric {name[:5]}{fewest}."
        )
    return counts
