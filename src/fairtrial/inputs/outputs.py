"""The outputs of finished systems, from rows to panels: roles, observations, a grid, its holes, and the metrics."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, combined, count_distinct
from fairtrial.core.hashing import by_content, digest
from fairtrial.core.notices import Notice
from fairtrial.core.options import CompareOptions, OutputOptions
from fairtrial.core.results.facts import MissingItems, OutputFacts, OutputSettings
from fairtrial.core.results.judged import About
from fairtrial.inputs.compared import Compared, Missing
from fairtrial.inputs.folds import groups_parted, with_folds
from fairtrial.inputs.grid import Grid, grids_of
from fairtrial.inputs.missing import (
    Extremes,
    StandIns,
    extremes_of,
    extremes_of_all,
    holes_in,
    missing_in,
    rewarded_failures,
    with_absent_samples,
)
from fairtrial.inputs.observations import Observations, Outputs, SettledRoles, observations_of, systems_in
from fairtrial.inputs.panel import Level, Panel, check_few_levels, levels_of
from fairtrial.inputs.people import with_labels, with_ratings
from fairtrial.inputs.samples import averaged, numbered, one_row_each, shown_range
from fairtrial.inputs.scoring.panels import panels_of
from fairtrial.inputs.totals import with_totals
from fairtrial.inputs.unused_flags import unread_on_outputs
from fairtrial.metrics.registry import Wanted, counts_attempts


@dataclass(frozen=True, eq=False)
class SystemOutputs:
    """What `compare` has read."""

    compared: Compared[Panel]
    data: OutputFacts
    observations: Observations
    grids: Sequence[Grid]
    """As `--missing` has left them."""
    lacking: set[str]
    """The sets of values that had holes."""
    with_absent_samples_failed: Callable[[int], Compared[Panel]]
    """With as many samples of each item as a run has at most. Those added are the worst on that metric."""
    reordered: Mapping[Notice, Callable[[], Compared[Panel]]]
    """For each doubt about the order of a system's columns, with those in the other order."""
    averaged_over: Callable[[Collection[str]], Compared[Panel]] | None = None
    """A suite, with these benchmarks in its average."""


def with_implied_flags(options: OutputOptions, wanted: Wanted) -> OutputOptions:
    """pass@K and `--rater` say that an item has several rows. In a growing table, a gap is a score still to come."""
    of_attempts = any(function is None and counts_attempts(name) for name, function in wanted.items())
    missing = options.missing
    if options.sequential and missing is None and options.roles.reference is None:
        missing = "drop"
    takes_objects = any(wanted.values()) and options.roles.reference is not None
    return dataclasses.replace(
        options,
        reading=dataclasses.replace(options.reading, keeps_nesting="outputs" if takes_objects else None),
        samples=options.samples or of_attempts or options.roles.rater is not None,
        missing=None if missing == "refuse" else missing,
    )


def shown_flags(roles: SettledRoles) -> set[str]:
    """The structure that the inputs have although no flag has said so, as the flags that would have."""
    several_runs = len({given.name for given in roles.inputs}) < len(roles.inputs) or bool(roles.runs)
    options = roles.options
    shown = {
        "--run": several_runs,
        "--unpaired": options.unpaired,
        "--fold": options.roles.fold,
        "--rater": options.roles.rater,
        "--se": roles.rows_are_totals and options.roles.n is None,
    }
    return {flag for flag, there in shown.items() if there}


def observe(roles: SettledRoles) -> Observations:
    found = with_ratings(with_labels(one_row_each(observations_of(roles))))
    if roles.rows_are_totals:
        return with_totals(found)
    if roles.repeated == "averaged":
        return averaged(found)
    return with_folds(found) if roles.repeated == "never" else numbered(found)


def system_outputs(found: Observations, wanted: Wanted, options: CompareOptions) -> SystemOutputs:
    """`options` are those that the user gave, and the observations have those that were settled."""
    flags, bounds = found.roles.options, shown_range(found)
    low, high = options.judging.bounds or (0, 0)
    if flags.missing == "zero" and not low <= 0 <= high:
        raise InputError(f"--missing zero gives scores of 0, outside --bounds {low:g},{high:g}. Widen the bounds.")
    whole = grids_of(found, options.folds)
    holes = list(map(holes_in, whole))

    def with_stand_ins(stand_ins: StandIns) -> list[Grid]:
        return [grid if own is None else own.filled(stand_ins) for grid, own in zip(whole, holes, strict=True)]

    def of_grids(grids: Sequence[Grid]) -> Compared[Panel]:
        return _compared(panels_of(grids, wanted, options, bounds, filled=True).panels, grids, {}, options)

    if flags.missing == "zero":
        grids = with_stand_ins({})
    else:
        grids = [grid if own is None else own.dropped() for grid, own in zip(whole, holes, strict=True)]
    scored, missing = panels_of(grids, wanted, options, bounds, filled=any(holes)), None
    by_reference = bool(grids[0].references)

    def extremes(place: int) -> Extremes:
        if flags.is_suite:
            known = options.judging.bounds or bounds if len(scored.panels) == 1 else None
            return extremes_of_all(scored.panels, known, by_reference=by_reference)
        known = None if place else options.judging.bounds or bounds
        return extremes_of(scored.panels[place], known, by_reference=by_reference)

    def with_absent_samples_failed(place: int) -> Compared[Panel]:
        return of_grids([with_absent_samples(grid, extremes(place).worst) for grid in grids])

    if items := missing_in(whole, holes):
        missing = Missing(
            items, flags.missing == "zero", by_reference, extremes, lambda given: of_grids(with_stand_ins(given))
        )
    settings = _settings(scored.settings, grids[0], options, lacks_items=missing is not None)
    notices = [*scored.left_out, *found.roles.notices]
    for grid in grids:
        notices += [*grid.notices, *groups_parted(grid.folding, grid.sampling.groups)]
    notices += scored.notices
    notices += unread_on_outputs(options, {origin.source.format for origin in grids[0].origins}, scored.flags_read)
    lacking = {key for own in holes if own is not None for key in own.keys}
    if flags.missing == "zero" and not by_reference:
        notices += rewarded_failures(scored.panels, lacking)
    first_calls = [own.first_calls for panel in scored.panels for own in panel.paired if own.first_calls]
    compared = dataclasses.replace(
        _compared(scored.panels, grids, settings, options), notices=notices, missing=missing, first_calls=first_calls
    )
    facts = _facts(found, grids, settings, items)
    return SystemOutputs(compared, facts, found, grids, lacking, with_absent_samples_failed, _reordered(compared))


def _reordered(compared: Compared[Panel]) -> dict[Notice, Callable[[], Compared[Panel]]]:
    def with_other_order(system: str) -> Compared[Panel]:
        return dataclasses.replace(compared, panels=[panel.reordered(system) for panel in compared.panels])

    doubts = {
        system: one.doubt
        for panel in compared.panels
        for own in panel.paired
        for system, one in own.reorderings.items()
    }
    return {doubt: functools.partial(with_other_order, system) for system, doubt in doubts.items()}


def _settings(of_metrics: OutputSettings, grid: Grid, options: CompareOptions, *, lacks_items: bool) -> OutputSettings:
    settings, flags = of_metrics.copy(), grid.roles.options
    if flags.average:
        settings["average"] = flags.average
    if options.folds:
        settings["folds"] = options.folds
    if options.scoring.directions.lower_is_better:
        settings["lower_is_better"] = True
    if grid.folding is not None:
        settings["folds"] = grid.folding.folds
    if flags.unpaired:
        settings["unpaired"] = True
    if lacks_items and flags.missing:
        settings["missing"] = flags.missing
    return settings


def _facts(
    found: Observations, grids: Sequence[Grid], settings: OutputSettings, missing: MissingItems | None
) -> OutputFacts:
    first = grids[0]
    data = cast(OutputFacts, {"format": first.format.name, "references": len(first.references), **settings})
    if runs := {name: len(runs) for name, runs in found.systems.items() if len(runs) > 1}:
        data["runs"] = runs
    if (tasks := first.sampling.strata) is not None and tasks.any():
        data["tasks"] = int(tasks.max()) + 1
        logged = first.origins[0].source.benchmarks
        if logged and all(one.subtasks_alike for one in logged.values()):
            data.setdefault("average", "task")
    if "weight" in first.of_items:
        data["weighted"] = True
    if first.folding is not None and first.folding.splits is not None and first.references:
        data["splits"] = count_distinct(first.folding.splits)
    if first.folding is not None and first.folding.folds == 1:
        data["test_share"] = first.folding.test_share
    if first.folding is not None and first.folding.in_time:
        data["in_time"] = True
    if found.ratings:
        data["raters"] = len({rater for own in found.ratings for rater in own.rater.labels})
    elif found.most_samples > 1:
        data["samples"] = found.most_samples
    if missing:
        data["missing_items"] = missing
    if found.roles.rows_are_totals:
        data["totals"] = len(first)
    if found.roles.rows_are_runs:
        data["rows_are_runs"] = True
    if found.roles.bare_scores:
        data["bare_scores"] = True
    return data


def _compared(
    panels: Sequence[Panel], grids: Sequence[Grid], settings: OutputSettings, options: CompareOptions
) -> Compared[Panel]:
    first, n = grids[0], sum(grid.item_count for grid in grids)
    if first.folding is not None and first.folding.splits is not None and not first.references:
        n = count_distinct(first.folding.splits)
    # The attempts at one item are kept together as a group is, but nobody would call them one.
    of_attempts = first.groups_are_items and first.roles.repeated == "samples"
    grouped = [grid.sampling.groups for grid in grids if grid.sampling.groups is not None]
    groups = sum(map(count_distinct, grouped)) if grouped and not of_attempts else None
    keys = dict.fromkeys(panel.key for panel in panels if panel.key in first.labels)
    labels = [cells.parsed() for grid in grids for key in keys for cells in grid.labels[key]]
    fixed_by = {
        "data": digest(*(grid.digest() for grid in grids), *labels),
        "refs": len(first.references) or None,
        "groups": groups,
        "lower": ",".join(options.scoring.directions.lower) or None,
        "higher": ",".join(options.scoring.directions.higher) or None,
        **settings,
    }
    about: About = "method" if "folds" in settings else "models"
    if first.roles.rows_are_totals:
        fixed_by["errors"] = digest(*(own for panel in panels for own in panel.totals.values()))
    by, benchmarks = (_stacked([getattr(grid, name) for grid in grids]) for name in ("levels", "benchmarks"))
    if by is not None and not first.roles.rows_are_totals:
        check_few_levels(by, "items")
    if benchmarks is not None:
        fixed_by["benchmarks"] = digest(benchmarks.codes)
    return Compared(
        panels, "compare", about, n, groups, fixed_by, levels=_levels(by, grids), benchmarks=_levels(benchmarks, grids)
    )


def _stacked(each: Sequence[Factor | None]) -> Factor | None:
    """Over the items of one grid after those of another."""
    return None if each[0] is None else Factor.stacked([own for own in each if own is not None])


def _levels(by: Factor | None, grids: Sequence[Grid]) -> list[Level]:
    if by is None:
        return []
    groups = [grid.sampling.groups for grid in grids]
    items = grids[0].folding.items if grids[0].folding else None
    if any(own is None for own in groups):
        return levels_of(by, None, items)
    of_grids = np.repeat(np.arange(len(grids)), list(map(len, grids)))
    return levels_of(by, combined(of_grids, np.concatenate([own for own in groups if own is not None])), items)


def output_digests(roles: SettledRoles) -> dict[str, str]:
    """For a ledger. A system's is the same for the same outputs, in whatever order their ids come."""
    parts: dict[str, list[Any]] = {}
    for given, columns in zip(roles.inputs, roles.columns, strict=True):
        for origin in systems_in(given, columns, unpaired=roles.options.unpaired):
            ids = origin.ids()
            ordered = origin if ids is None else origin.take(np.argsort(ids.texts(), kind="stable"))
            names = [columns.systems[origin.system]] if columns.systems else columns.values.values()
            parts.setdefault(origin.system, []).extend(
                by_content(Outputs.at(ordered, name).cells.values) for name in names
            )
    return {name: digest(*values) for name, values in parts.items()}
