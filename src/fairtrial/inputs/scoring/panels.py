"""The panels of some grids: each metric with its direction, its sampling, and what its design needs besides."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.judging import outside_bounds
from fairtrial.core.notices import Notice
from fairtrial.core.options import CompareOptions, Scoring
from fairtrial.core.results.facts import OutputSettings
from fairtrial.core.wording import listing
from fairtrial.files.outputs.rows import OUTPUT
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.scoring.computed import OutputScorer
from fairtrial.inputs.scoring.given import named_panels
from fairtrial.inputs.totals import with_errors
from fairtrial.metrics.direction import Direction, Subject, all_negative, directions_of
from fairtrial.metrics.metric import UNBOUNDED, UNIT, with_count
from fairtrial.metrics.registry import Wanted
from fairtrial.metrics.score_names import is_nameless
from fairtrial.stats.samples import rows_outside


@dataclass(frozen=True, eq=False)
class Scored:
    panels: list[Panel]
    settings: OutputSettings
    """How the outputs were scored."""
    flags_read: set[str]
    """Among those that only some metrics read."""
    notices: list[Notice]
    left_out: list[Notice]
    """About the metrics that the design cannot take."""


def panels_of(
    grids: Sequence[Grid], wanted: Wanted, options: CompareOptions, bounds: tuple[float, float] | None, *, filled: bool
) -> Scored:
    """`bounds` is the range that the samples have shown, and `filled` says that something stands in for holes."""
    flags = grids[0].roles.options
    if flags.filter is not None and not grids[0].origins[0].is_log:
        raise InputError("--filter picks a filter of lm-evaluation-harness logs, and these are none. Leave it out.")
    if flags.unpaired and (flags.by_task or flags.is_suite):
        _check_same_tasks(grids)
    # With people's labels the flags are about their scale, and so the direction is settled afterwards.
    scoring = Scoring() if grids[0].labels else options.scoring
    if (benchmarks := grids[0].benchmarks) is not None:
        scoring = dataclasses.replace(scoring, directions=scoring.directions.without(benchmarks.labels))
    each, settings, flags_read, start = [], OutputSettings(), set[str](), 0
    for grid in grids:
        if OUTPUT in grid.values:
            scorer = OutputScorer(grid, wanted, scoring, filled=filled)
            found = list(scorer.panels())
            settings, flags_read = settings | scorer.settings, flags_read | scorer.flags_read
        else:
            found = list(named_panels(grid, wanted, scoring))
        directions = directions_of([subject for _, subject in found], scoring.directions)
        each.append([_placed(panel, way, grid, start) for (panel, _), way in zip(found, directions, strict=True)])
        start += len(grid)
    if grids[0].roles.rows_are_totals:
        each = [[with_errors(panel, grids[0], options.scoring.directions) for panel in each[0]]]
    if grids[0].labels:
        each = _on_peoples_scale(each, grids, wanted, options)
    panels, left_out = _independent(each) if flags.unpaired else each[0], list[Notice]()
    panels[0] = dataclasses.replace(panels[0], bounds=bounds)
    notices = [
        dataclasses.replace(notice, metric=panel.metric.name) if notice.withholds else notice
        for panel in panels
        for notice in panel.notices
    ]
    if flags.sequential:
        panels, left_out = _as_streams(panels, options.judging.bounds)
    return Scored(panels, settings, flags_read, notices, left_out)


def _placed(panel: Panel, direction: Direction, grid: Grid, start: int) -> Panel:
    """With its direction, and with how its items came about. `start` counts the items of the grids before it."""
    metric, folding = panel.metric, grid.folding
    rows = np.arange(len(grid)) if panel.rows is None else panel.rows
    sampling = dataclasses.replace(grid.sampling.take(rows), of_runs=grid.roles.rows_are_runs)
    if grid.roles.options.by_task and not metric.is_mean:
        raise InputError(
            f"--average task suits a mean of per-item scores, and {metric.name} is none. Use --by to see each task."
        )
    if folding is not None and folding.splits is None:
        plain = sampling.groups is None and sampling.weights is None and not grid.references
        if not (plain and metric.is_mean and len(grid.origins) == len(panel.outputs)):
            raise InputError(
                "--folds takes one score for each fold and system, and compares their means. "
                "Leave out --ref, --group, --weight and --metric; or name the column of folds with --fold."
            )
        folding.check_whole_passes(len(rows))
    return dataclasses.replace(
        panel,
        metric=direction.of(metric),
        sampling=sampling,
        rows=start + rows,
        places={name: _places(runs[0].cells, rows) for name, runs in grid.by_system(grid.values[panel.key]).items()},
        folding=folding and folding.take(rows),
        notices=(*panel.notices, *direction.notices),
    )


def _check_same_tasks(grids: Sequence[Grid]) -> None:
    average = grids[0].roles.options.average
    parts = {grid.origins[0].system: grid.benchmarks or grid.tasks for grid in grids}
    each = {system: set(own.labels if own else ()) for system, own in parts.items()}
    for system, tasks in each.items():
        if lacking := sorted(set().union(*each.values()) - tasks):
            raise InputError(
                f"--average {average} needs the same {average}s for all systems, and {system} has no item of "
                f'"{lacking[0]}". Score it there too, or remove that {average} from all.'
            )


def _places(cells: Cells, rows: Ints) -> Callable[[int], str]:
    return lambda at: cells.place(int(rows[at]))


def _independent(each: Sequence[Sequence[Panel]]) -> list[Panel]:
    """From each system's own panels, one for each metric that all have."""
    by_name = [{panel.metric.name: panel for panel in own} for own in each]
    common = [[own[name] for own in by_name] for name in by_name[0] if all(name in own for own in by_name)]
    if not common:
        raise InputError("The samples have no metric in common. Name one with --metric.")
    return [
        Panel(
            samples[0].metric,
            independent={sample.systems[0]: sample for sample in samples},
            key=samples[0].key,
            notices=tuple(notice for sample in samples for notice in sample.notices),
        )
        for samples in common
    ]


def bounded(panel: Panel, bounds: tuple[float, float] | None) -> Panel:
    """For a sequential test. The range is the one given, or else the metric's own, or else 0 to 1."""
    metric = panel.metric
    if not metric.is_mean:
        raise InputError(
            f"A sequential test needs a mean of per-item scores, and {metric.name} is none. "
            "Choose a metric such as accuracy, exact-match or rougeL, or give a score for each item."
        )
    if panel.sampling.weights is not None:
        raise InputError("In a sequential test each item counts the same. Give each as many samples, or give scores.")
    if several := next((name for name, runs in panel.outputs.items() if len(runs) > 1), None):
        raise InputError(f"A sequential test takes one run of each system, and {several} has several. Give one.")
    low, high = bounds or (metric.bounds if math.isfinite(metric.bounds[1] - metric.bounds[0]) else UNIT)
    scores = panel.scores()
    for name, values in scores.items():
        if len(outside := rows_outside(values, low, high)):
            raise InputError(
                f"{panel.places[name](outside[0])}: {outside_bounds(name, values[outside[0]], (low, high))}"
            )
    return dataclasses.replace(
        panel,
        metric=dataclasses.replace(metric, bounds=(low, high), named_range=None),
        scored={name: [with_count(values.clip(low, high))] for name, values in scores.items()},
    )


def _as_streams(panels: Sequence[Panel], bounds: tuple[float, float] | None) -> tuple[list[Panel], list[Notice]]:
    """`--bounds` is about the first metric. A later one that has no known range is left out."""
    streams, notices = [bounded(panels[0], bounds or panels[0].bounds)], []
    for panel in panels[1:]:
        try:
            streams.append(bounded(panel, None))
        except InputError:
            message = (
                f"{panel.metric.name} was left out: it is no mean of scores in a known range. "
                "Put it first, with --bounds, or leave out --sequential."
            )
            notices.append(Notice("undefined-metric", message))
    return streams, notices


def _on_peoples_scale(
    each: list[list[Panel]], grids: Sequence[Grid], wanted: Wanted, options: CompareOptions
) -> list[list[Panel]]:
    """A judge's panels come to estimate people's scores, and so take their direction and range."""
    first, flags = grids[0].origins[0], options.outputs.roles
    if first.is_log and len(wanted) < 2 and len(flags.value) < 2:
        # A log may hold many scores, and people's labels are of the first unless others are named.
        each = [own[:1] for own in each]
    called = {key: human if isinstance(human, str) else "human" for key, human in grids[0].roles.judges.items()}
    if each[0][0].key not in called:
        raise InputError(
            f"--human is for a judge's scores, and {each[0][0].metric.name} comes first and has no labels. "
            "Put the judge first."
        )
    subjects = []
    for panel in each[0]:
        metric, judge = panel.metric, first.measure or panel.key or "judge"
        if panel.key in called:
            given = _given_labels(grids, panel.key)
            negative, aliases = all_negative([given]), (metric.name,)
            # A column called "human" does not say what people scored, so the judge's name may.
            measured = (judge,) if is_nameless(called[panel.key]) and not first.is_log else ()
            subjects.append(Subject((called[panel.key], *measured), negative=negative, aliases=aliases))
            subjects.append(Subject(("judge" if first.is_log else judge,), metric.higher_is_better))
        else:
            subjects += [Subject((panel.key,), metric.higher_is_better if metric.certainty == "known" else None)] * 2
    directions = directions_of(subjects, options.scoring.directions)

    one_column = not isinstance(flags.human, list | tuple) or len(flags.human) == 1
    # What is only taken for a judge may score another thing, and must not lend its name to an estimate of people's.
    presumed = list(called)[1:] if one_column else []

    def corrected(panel: Panel, grid: Grid, at: int) -> Panel:
        people, judge = directions[2 * at : 2 * at + 2]
        if panel.key not in called:
            note = f"{panel.metric.name} is compared as it stands: no labels correct it."
            return dataclasses.replace(panel, metric=dataclasses.replace(people.of(panel.metric), note=note))
        if not panel.metric.is_mean or panel.size < len(grid) or any(wanted.values()):
            raise InputError("--human is for the plain mean of scores that all items have. Leave out --metric.")
        bounds = _range_of_labels(grids, panel.key, None if at else options.judging.bounds)
        judges = [one.metric.name for one in each[0] if called.get(one.key) == called[panel.key]]
        shared = (
            f'Each of {listing(judges)} is taken for a judge of "{called[panel.key]}", and gives an estimate of that.'
        )
        metric = dataclasses.replace(panel.metric, bounds=bounds, named_range=None, note=shared if judges[1:] else None)
        metric = dataclasses.replace(metric, label=called[panel.key] if metric.label else None)
        if panel.key in presumed:
            metric = dataclasses.replace(metric, name=f"{called[panel.key]}-from-{metric.name}")
        labels = {origin.system: own.parsed() for origin, own in zip(grid.origins, grid.labels[panel.key], strict=True)}
        opposes = people.higher_is_better != judge.higher_is_better
        return dataclasses.replace(
            panel, metric=people.of(metric), labels=labels, judge_opposes=opposes, notices=people.notices
        )

    return [[corrected(panel, grid, at) for at, panel in enumerate(own)] for own, grid in zip(each, grids, strict=True)]


def _given_labels(grids: Sequence[Grid], key: str) -> Floats:
    every = np.concatenate([cells.parsed() for grid in grids for cells in grid.labels[key]])
    return np.asarray(every[~np.isnan(every)])


def _range_of_labels(grids: Sequence[Grid], key: str, bounds: tuple[float, float] | None) -> tuple[float, float]:
    if bounds is None:
        return UNIT if np.isin(_given_labels(grids, key), (0, 1)).all() else UNBOUNDED
    for grid in grids:
        for origin, cells in zip(grid.origins, grid.labels[key], strict=True):
            labels = cells.parsed()
            if len(rows := np.flatnonzero((labels < bounds[0]) | (labels > bounds[1]))):
                raise InputError(f"{cells.place(rows[0])}: {outside_bounds(origin.system, labels[rows[0]], bounds)}")
    return bounds
