"""Scores that stand for a whole test set, with a standard error or with the number of items behind a share."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.options import Directions
from fairtrial.core.questions import Advice, Question, advice
from fairtrial.core.warning_codes import ALL_BENCHMARKS, SMALL_ERRORS, SMALL_PERCENT
from fairtrial.files.values.cells import Cells, blank
from fairtrial.files.values.spreads import has_spreads, spread_in
from fairtrial.inputs.error_units import check_not_shares, may_be_percentages
from fairtrial.inputs.gaps import lacking, numbers_or_gaps
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.observations import Observations, Origin, Outputs
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.attempts import tally
from fairtrial.metrics.score_names import (
    BEST_RATING,
    closing_open_gain,
    hints_at_a_loss,
    is_nameless,
    may_be_a_share,
    names_a_fact_of_a_model,
    names_a_rating,
    names_a_share,
    qualities_within,
    stated_way,
    way_of,
)

_FIT_BY_CHANCE = 0.01


def with_totals(found: Observations) -> Observations:
    """Each row's tally says how many items it stands for, and how uncertain it is."""
    flags, first = found.roles.options.roles, found.origins[0]
    if several := next((name for name, runs in found.systems.items() if runs[1:]), None):
        raise InputError(
            f"{several} has several runs, and a total has the error of one. Keep one run, or give the scores as a "
            "table without --se and --n, which tests the variation between runs."
        )
    if found.roles.rows_are_runs or found.roles.repeated != "never":
        raise InputError(
            f"{first.name} has several totals of one system on one benchmark. Keep one with --where, or leave out "
            "--se and --n to test the variation between them."
        )
    if first.is_log:
        return found
    filled = np.sum([~lacking(runs[0].cells, numbers=True) for runs in found.values.values()], axis=0)
    if flags.se is not None and not _has_own_errors(first, flags.se):
        if filled.max() > 1 or len(first.roles.systems) > 1:
            raise InputError(
                f'--se "{flags.se}" is one column, and {first.source.name} has several scores beside it. Pick one '
                "with --value or --where, in a table with a row for each system."
            )
        for run, origin in enumerate(found.origins):
            _check_same_unit([runs[run].cells for runs in found.values.values()], origin.column(flags.se))

    def tallied(origin: Origin, own: Outputs) -> Outputs:
        return Outputs(own.cells, _tally(origin, own.cells, flags.se, flags.n))

    values = {key: list(map(tallied, found.origins, runs)) for key, runs in found.values.items()}
    return dataclasses.replace(found, values=values)


def _has_own_errors(origin: Origin, se: str | None) -> bool:
    """Whether `--se` names a column of scores. It may since have been stacked with the others."""
    column = origin.column(se)
    is_compared = origin.source.spelling(se) in (*origin.roles.values.values(), *origin.roles.systems.values())
    return se is not None and (column is None or is_compared or has_spreads(column))


def _check_same_unit(scores: Sequence[Cells], errors: Cells | None) -> None:
    """A % sign divides by 100, so with one on the score alone, or on the error alone, nobody knows what is meant."""
    for at, error in enumerate([] if errors is None else errors.values):
        for cells in scores:
            if not (blank(error) or blank(cells.values[at])) and ("%" in str(error)) != ("%" in str(cells.values[at])):
                raise InputError(
                    f"{cells.place(at)} has {cells.values[at]} with the error {error}. Write a % sign on both, or on "
                    "neither."
                )


def _spreads(cells: Cells) -> Cells:
    """What follows the ± of each score, in the unit of that."""
    found = list(map(spread_in, cells.values))
    if len(bare := np.flatnonzero([one is None for one in found] & ~lacking(cells, numbers=True))):
        raise InputError(
            f"{cells.place(bare[0])} has no ± with an error, though --se names a column of scores. "
            "Add it, name a column of standard errors, or leave out what is no score with --ignore or --where."
        )
    return dataclasses.replace(cells, values=found)


def _tally(origin: Origin, scores: Cells, se: str | None, n: str | int | None) -> Any:
    counts = tally(np.zeros(len(origin)), np.arange(len(origin)), len(origin))
    counts["error"] = math.nan
    if (errors := _spreads(scores) if _has_own_errors(origin, se) else origin.column(se)) is not None:
        counts["error"] = numbers_or_gaps(errors)
        if len(wrong := np.flatnonzero(counts["error"] < 0)):
            raise InputError(f"{errors.place(wrong[0])} is below 0, so it is no standard error. Mend it.")
    if (sizes := origin.column(n)) is not None:
        counts["size"] = sizes.numbers() if errors is None else np.nan_to_num(numbers_or_gaps(sizes))
        if len(wrong := np.flatnonzero((counts["size"] % 1 != 0) | (counts["size"] < (errors is None)))):
            raise InputError(f"{sizes.place(wrong[0])} is no number of items. Give a whole number of 1 or more.")
    elif n is not None:
        counts["size"] = int(n)
    return counts


def with_errors(panel: Panel, grid: Grid, said: Directions) -> Panel:
    """For each system and row: the standard error, the number of items, and for a share the score if all are right."""
    if not panel.metric.is_mean:
        raise InputError(f"Totals have no {panel.metric.name}, since that takes the items. Leave out --metric.")
    scores, rows, first = panel.scores(), panel.places_among_all, grid.origins[0]
    every, name = np.concatenate(list(scores.values())), panel.metric.label or panel.metric.name
    # Logs give shares from 0 to 1.
    top = 100 if every.max() > 1 and not first.is_log else 1
    names = [""] * len(rows) if grid.benchmarks is None else grid.benchmarks.take(rows).texts()
    # Where the scores have no name, those of the benchmarks say what they are.
    called = names if is_nameless(name) else [name] * len(rows)
    is_loss = np.array([hints_at_a_loss(own) and not names_a_share(own, ()) for own in called])
    is_said_a_gain = panel.metric.certainty == "known" and panel.metric.higher_is_better
    is_loss &= not is_said_a_gain and way_of(name) is None
    is_loss &= ~np.isin(called, said.higher)
    is_no_share = is_loss | [closing_open_gain(own) is not None and (top > 1 or is_nameless(name)) for own in called]
    may_be_share = ~is_no_share & may_be_a_share(name, every.tolist())
    highest = np.max(list(scores.values()), axis=0)
    if top > 1 and grid.roles.options.roles.se is None and len(small := np.flatnonzero((highest > 0) & (highest <= 1))):
        large = np.flatnonzero(highest > 1)
        raise Question(
            f"{panel.places[panel.systems[0]](small[0])} and the other scores there are at most 1, where "
            f'"{names[large[0]]}" goes up to {highest[large[0]]:g}. If that is in percent, write all as shares from 0 '
            "to 1, or give each percentage its % sign.",
            leaving_out(grid, names[large[0]]) if len(large) <= len(small) else [],
        )
    se, accepted = grid.roles.options.roles.se, grid.roles.options.reading.accept
    checks_units = top > 1 and se is not None and not _has_own_errors(first, se) and SMALL_ERRORS not in accepted
    in_percent = may_be_percentages(called, highest, may_be_share) if checks_units else None
    totals = {}
    for system, (own,) in grid.by_system(grid.values[panel.key]).items():
        errors, sizes, shares = own.tally["error"][rows], own.tally["size"][rows], scores[system] / top
        is_share = np.where(np.isnan(errors), may_be_share, _are_binomial(errors / top, shares, sizes))
        is_share &= (sizes > 0) & (shares >= 0) & (shares <= 1)
        if not first.is_log and len(odd := np.flatnonzero(np.isnan(errors) & ~is_share)):
            at = odd[0]
            renamed = f' If it is a share, call it "{called[at]} (%)".' if is_no_share[at] else ""
            raise Question(
                f"{panel.places[system](at)} has {scores[system][at]:g} with no standard error, and a number of "
                f"items gives one only for a share of right answers. Give its error with --se COLUMN.{renamed}",
                leaving_out(grid, names[at]),
            )
        if in_percent is not None:
            check_not_shares(errors, shares, sizes, *in_percent, panel.places[system])
        totals[system] = np.column_stack([errors, sizes, top * is_share])
    panel = dataclasses.replace(panel, totals=totals)
    if len(rows) > 1 and not first.is_log and ALL_BENCHMARKS not in accepted:
        _check_no_fact(panel, grid, names)
    if top > 1 and SMALL_PERCENT not in accepted:
        for row in np.flatnonzero(may_be_share & (highest > 1) & (highest <= BEST_RATING)).tolist():
            _check_no_rating(panel, grid, row, names[row])
    return panel


def _check_no_fact(panel: Panel, grid: Grid, names: Sequence[str]) -> None:
    """A paper lists the size of each model beside its scores, and `--n` would make a percentage of that too."""
    scores = np.array(list(panel.scores().values()))
    errors, sizes, _ = np.array(list(panel.totals.values())).transpose(2, 0, 1)
    whole = (scores % 1 == 0).all(axis=0)
    stands_out = whole & ~whole.all() & ~np.isin(scores, (0, 1, 100)).all(axis=0)
    if np.ptp(sizes):
        # A benchmark of 50 items has only round percentages.
        stands_out &= (100 % np.maximum(sizes, 1) != 0).any(axis=0)
    for row in np.flatnonzero(np.isnan(errors).all(axis=0)).tolist():
        name = names[row]
        if names_a_fact_of_a_model(name) or (stands_out[row] and not (stated_way(name) or names_a_share(name, ()))):
            raise Question(
                f'"{name}" may be a fact about each model and no benchmark, by its name or by its round numbers.',
                [*leaving_out(grid, name), advice("takes it for a benchmark", ("accept", ALL_BENCHMARKS))],
            )


def _check_no_rating(panel: Panel, grid: Grid, row: int, benchmark: str) -> None:
    """A score of 8.9 may be a mark out of 10, so something must show that it is a percentage."""
    scores = np.array(list(panel.scores().values()))
    errors, sizes, _ = np.array([own[row] for own in panel.totals.values()]).T
    if not (np.isnan(errors).any() and sizes.all()):
        return
    if why := _why_no_count(scores, row, sizes, [benchmark, panel.metric.label or panel.metric.name]):
        message = (
            f"{panel.places[panel.systems[0]](row)} has {scores[0, row]:g}, and {why}. A number of items gives an "
            "error only for a share of right answers, so for any other score give that with --se COLUMN."
        )
        raise mark_or_percentage(message, grid, benchmark)


def mark_or_percentage(message: str, grid: Grid, benchmark: str) -> Question:
    as_percentage = advice("reads it as a percentage", ("accept", SMALL_PERCENT))
    return Question(message, [*leaving_out(grid, benchmark), as_percentage])


def leaving_out(grid: Grid, benchmark: str) -> list[Advice]:
    if any(entry.column == benchmark for entry in grid.roles.report):
        return [advice("leaves it out", ("ignore", benchmark))]
    source = grid.origins[0].source
    columns = [column for column in source.columns if benchmark and benchmark in source.coded(column).labels]
    return [advice("leaves it out", ("where", f"{column}!={benchmark}")) for column in columns]


def _why_no_count(scores: Floats, row: int, sizes: Floats, names: Sequence[str]) -> str | None:
    """None if a name says that the row holds shares, or if its scores fit counts as marks would seldom do."""
    own = scores[:, row]
    if rated := next((name for name in names if names_a_rating(name) or qualities_within(name)), None):
        return f'"{rated}" may be the name of a rating'
    if any(names_a_share(name, own.tolist()) for name in names):
        return None
    # A row of whole numbers has lost the zeros that it was printed with.
    decimals = np.sum([~np.isclose(scores.round(at), scores, rtol=0, atol=1e-9) for at in range(4)], axis=0).max(axis=0)
    step = 10.0 ** -max(decimals[row], np.floor(np.median(decimals)))
    misfit = np.abs((own * sizes / 100).round() * 100 / sizes - own)
    if misfit.max() > step / 2 + 1e-9:
        return f"no count of {sizes[misfit.argmax()]:g} items gives {own[misfit.argmax()]:g}%"
    distinct = np.unique(own, return_index=True)[1]
    by_chance = np.minimum(step * sizes[distinct] / 100, 1).prod()
    return "nothing shows whether that is a percentage or a mark out of 10" if by_chance >= _FIT_BY_CHANCE else None


def _are_binomial(errors: Floats, shares: Floats, sizes: Floats) -> Any:
    with np.errstate(all="ignore"):
        return np.isclose(errors**2, shares * (1 - shares) / np.maximum(sizes - 1, 1), rtol=1e-4, atol=1e-12)
