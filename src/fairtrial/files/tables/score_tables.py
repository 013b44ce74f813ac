"""Scores of systems on data sets: wide or long tables, as papers and scripts write them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading, ScoreRoles, mentioned
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.tables.find_header import unnamed_systems
from fairtrial.files.tables.odd_columns import without_odd_columns
from fairtrial.files.tables.read import read_table
from fairtrial.files.tables.summary_names import named_like_summary, statistic_named
from fairtrial.files.tables.summary_rows import without_summary_rows
from fairtrial.files.values.cells import blank, in_column
from fairtrial.files.values.column_names import named_like_counter, named_like_id, phrase_of
from fairtrial.files.values.counters import Counted, counted_by
from fairtrial.files.values.parse_numbers import MISSING_NUMBER

Entry = tuple[str, str, float]
"""A data set, a system and one score; NaN where the cell is empty."""

_DATASET_NAMES = {"dataset", "data set", "datasets", "data", "task", "benchmark", "name", "dataset name"}


def read_entries(source: Any, roles: ScoreRoles, reading: Reading) -> tuple[list[Entry], list[Notice]]:
    """Every score as it stands, repeats included."""
    expected = mentioned(roles.system, roles.dataset, roles.value, roles.ignore)
    flat = _index_as_column(source, long=roles.system is not None)
    table = read_table(flat, dataclasses.replace(reading, expected=expected))
    if roles.system is None and roles.value is None:
        return _wide_entries(table, roles)
    table = without_summary_rows(table, naming=list(map(table.find, mentioned(roles.dataset))))
    entries = _long_entries(table, roles)
    return entries, [*table.notices, *_not_data_sets(table, [table.find(roles.dataset)])]


def _index_as_column(source: Any, *, long: bool) -> Any:
    if isinstance(source, Mapping) and all(isinstance(column, Mapping) for column in source.values()):
        source = pd.DataFrame(source)
    if not isinstance(source, pd.DataFrame):
        return source
    if long:
        return source.reset_index() if source.index.nlevels > 1 else source
    if source.index.nlevels > 1:
        # The first level names the data set, and the others count its repeats.
        source = source.set_axis(source.index.get_level_values(0).astype(str))
    index = source.index
    if not isinstance(index, pd.RangeIndex) and (index.name or index.dtype.kind == "O"):
        return source.rename_axis(index=index.name or "dataset").reset_index()
    return source


def _long_entries(table: Table, roles: ScoreRoles) -> list[Entry]:
    needed = {"--system": roles.system, "--dataset": roles.dataset, "--value": roles.value}
    if lacking := [flag for flag, column in needed.items() if column is None]:
        raise InputError(
            f"A long table needs {' and '.join(lacking)} too. {table.name} has: {listing(table.names, 30)}."
        )
    datasets = in_column(table, table.find(roles.dataset)).filled("data set")
    systems = in_column(table, table.find(roles.system)).filled("system")
    return list(zip(datasets, systems, _scores(table, table.find(roles.value)), strict=True))


def _wide_entries(table: Table, roles: ScoreRoles) -> tuple[list[Entry], list[Notice]]:
    ignored = set(map(table.find, roles.ignore))
    columns = [name for name in table.names if name not in ignored]
    words = [
        name
        for name in columns
        if in_column(table, name).numeric_share() < 0.5 and not all(map(blank, table.column(name)))
    ]
    label: str | None
    if roles.dataset is not None:
        label = table.find(roles.dataset)
    else:
        usual = [name for name in columns if phrase_of(name) in _DATASET_NAMES]
        label = next(iter(usual + words + list(filter(named_like_id, columns))), None)
    table = without_summary_rows(table, naming=[label] if label else None)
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
        if name != label and (name in others or named_like_id(name) or named_like_counter(name) or _sums_up(name))
    ]
    notices = list(table.notices)
    if aside:
        notices.append(Notice("ignored-column", f"{table.name}: not taken as systems: {listing(aside)}."))
    datasets = in_column(table, label).filled("data set") if label else [table.place(row) for row in range(len(table))]
    systems, odd = without_odd_columns(table, [name for name in columns if name != label and name not in aside])
    entries = [
        (dataset, name, score)
        for name in systems
        for dataset, score in zip(datasets, _scores(table, name), strict=True)
    ]
    return entries, [*notices, *odd, *unnamed_systems(table), *_not_data_sets(table, [label] if label else columns)]


def _not_data_sets(table: Table, naming: list[str]) -> list[Notice]:
    """Folds and seeds of one data set are no evidence about others."""
    counters = [name for name in naming if counted_by(name) and in_column(table, name).numeric_share() > 0.5]
    counters += [name for name in naming if counted_by(name) is Counted.FOLD and "fold" in name.casefold()]
    if not counters:
        return []
    name = min(counters, key=lambda counter: counted_by(counter) is not Counted.FOLD)
    opening = f'Each "{name}" was taken as a data set of its own.'
    if counted_by(name) is Counted.FOLD:
        remedy = f"For the folds of one data set that is too eager: use compare with --fold {name}."
        return [Notice("folds-suspected", f"{opening} {remedy}")]
    return [Notice("repeated-items", f"{opening} For runs on one data set, use compare with --run {name}.")]


def _sums_up(name: str) -> bool:
    """TIES and the sum rule are systems, so such columns must show it in their values."""
    return named_like_summary(name) and statistic_named(name) != "tally" and name.casefold() != "sum"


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
