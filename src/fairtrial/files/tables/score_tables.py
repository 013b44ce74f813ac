"""Scores of systems on data sets: wide or long tables, as papers and scripts write them."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.options import names
from fairtrial.core.raw_options import RankOptions
from fairtrial.core.record import Notice
from fairtrial.core.wording import counted, listing
from fairtrial.files.tables.table import Table
from fairtrial.files.values.cells import blank, in_column
from fairtrial.files.values.column_names import named_like_counter, named_like_id, named_like_summary, words_of
from fairtrial.files.values.parse_numbers import MISSING_NUMBER

Entry = tuple[str, str, float]
"""A data set, a system and one score; NaN where the cell is empty."""

_DATASET_NAMES = {"dataset", "data set", "datasets", "data", "task", "benchmark", "name", "dataset name"}


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Data sets and systems are in the order of their names, so the order of a file changes nothing."""

    datasets: list[str]
    systems: list[str]
    scores: Floats
    notices: list[Notice]


def without_summary_rows(table: Table) -> Table:
    labels = [str(label) for label in table.column(table.names[0]).tail(4)]
    count = next((at for at, label in enumerate(reversed(labels)) if not named_like_summary(label)), 0)
    if not count:
        return table
    notice = Notice(
        "summary-row",
        f"{table.name}: the last {counted(count, 'row')} ({listing(labels[-count:])}) only summed up the "
        "others, and did not count.",
    )
    return dataclasses.replace(table, cells=table.cells.iloc[:-count], notices=(*table.notices, notice))


def table_entries(table: Table, options: RankOptions) -> tuple[list[Entry], list[Notice]]:
    if "system" in options or "value" in options:
        if lacking := [f"--{key}" for key in ("system", "dataset", "value") if key not in options]:
            raise InputError(
                f"A long table needs {' and '.join(lacking)} too. {table.name} has: {listing(table.names, 30)}."
            )
        datasets = in_column(table, table.find(options["dataset"])).filled("data set")
        systems = in_column(table, table.find(options["system"])).filled("system")
        return list(zip(datasets, systems, _scores(table, table.find(options["value"])), strict=True)), list(
            table.notices
        )

    table = without_summary_rows(table)
    columns = [name for name in table.names if name not in set(map(table.find, names(options.get("ignore"))))]
    words = [
        name
        for name in columns
        if in_column(table, name).numeric_share() < 0.5 and not all(map(blank, table.column(name)))
    ]
    usual = [name for name in columns if " ".join(words_of(name)) in _DATASET_NAMES]
    label = (
        table.find(options["dataset"])
        if "dataset" in options
        else next(iter(usual + words + list(filter(named_like_id, columns))), None)
    )
    # Remarks beside one row for each data set are harmless; with repeated data sets they may be the systems' names.
    others = [name for name in words if name != label]
    if others and not (label and table.column(label).is_unique and len(columns) - len(words) > 1):
        raise InputError(
            f'{table.name}: column "{others[0]}" holds no scores. '
            "For a long table name --system, --dataset and --value; otherwise --ignore it."
        )
    aside = [
        name
        for name in columns
        if name != label
        and (name in others or named_like_id(name) or named_like_counter(name) or named_like_summary(name))
    ]
    notices = [
        *table.notices,
        *[Notice("ignored-column", f"{table.name}: not taken as systems: {listing(aside)}.")] * bool(aside),
    ]
    datasets = in_column(table, label).filled("data set") if label else [table.place(row) for row in range(len(table))]
    systems = [name for name in columns if name != label and name not in aside]
    return [
        (dataset, name, score)
        for name in systems
        for dataset, score in zip(datasets, _scores(table, name), strict=True)
    ], notices


def _scores(table: Table, name: str) -> list[float]:
    cells = in_column(table, name)
    filled = np.array(
        [
            at
            for at, value in enumerate(cells.values)
            if not blank(value) and str(value).strip().casefold() not in MISSING_NUMBER
        ],
        dtype=np.intp,
    )
    scores = np.full(len(cells), np.nan)
    scores[filled] = cells.take(filled).numbers()
    return list(scores)


def score_table(
    entries: Iterable[Entry], place: str, notices: Sequence[Notice], *, drop_incomplete: bool
) -> ScoreTable:
    """Repeats are averaged first."""
    repeats: dict[tuple[str, str], list[float]] = {}
    for dataset, system, score in entries:
        repeats.setdefault((dataset, system), []).append(score)
    datasets, systems = (sorted({key[side] for key in repeats}) for side in (0, 1))
    if len(systems) < 2:
        raise InputError(
            f"{place} has {counted(len(systems), 'system')}. Ranking needs a column for each of two or more."
        )
    cells = [[repeats.get((dataset, system), [math.nan]) for system in systems] for dataset in datasets]
    scores, notices = np.array([[math.fsum(own) / len(own) for own in row] for row in cells]), list(notices)

    complete = ~np.isnan(scores).any(axis=1)
    if not complete.all() and not drop_incomplete:
        row, column = np.argwhere(np.isnan(scores))[0]
        raise InputError(
            f'{place} lacks a score for "{systems[column]}" on "{datasets[row]}". '
            "Fill it in, or pass --drop-incomplete to leave out such data sets."
        )
    if dropped := [dataset for dataset, whole in zip(datasets, complete, strict=True) if not whole]:
        notices.append(Notice("incomplete-datasets", f"Left out for a missing score: {listing(dropped)}."))
    if uneven := [
        dataset
        for dataset, row, whole in zip(datasets, cells, complete, strict=True)
        if whole and len(set(map(len, row))) > 1
    ]:
        notices.append(
            Notice("uneven-repeats", f"The systems have different numbers of repeats on: {listing(uneven, 5)}.")
        )
    if complete.sum() < 2:
        raise InputError(
            f"{place} has {counted(int(complete.sum()), 'complete data set')}. "
            "Ranking needs 2, and a verdict at least 6. For one, use run or compare."
        )
    return ScoreTable([dataset for dataset in datasets if dataset not in dropped], systems, scores[complete], notices)
