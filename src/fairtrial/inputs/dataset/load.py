"""Tables and the user's choices to a dataset: the target, groups, times and weights get their roles."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.dataset import ColumnKind, Dataset
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading, Roles, TableOptions
from fairtrial.core.plan import Layout
from fairtrial.core.results.facts import TableFacts
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import counted, listing
from fairtrial.files.table import Table
from fairtrial.files.tables.formats import read_table
from fairtrial.files.tables.summary_rows import without_summary_rows
from fairtrial.files.values.cells import checked_weights
from fairtrial.files.values.column_kinds import count_missing, read_column
from fairtrial.files.values.labels import encode_classes
from fairtrial.inputs.dataset.features import Stack, read_features
from fairtrial.inputs.dataset.fingerprints import row_fingerprints
from fairtrial.inputs.dataset.special_columns import check_target, complete_column, infer_task, with_groups_and_times

NO_LEVEL = "(missing)"

_PARTS = {
    **dict.fromkeys(("train", "training"), "main"),
    **dict.fromkeys(("dev", "val", "valid", "validation"), "dev_data"),
    **dict.fromkeys(("test", "testing", "holdout"), "test_data"),
}


def load_dataset(
    source: Any, options: TableOptions, extras: Mapping[str, Any] | None = None, fold: str | None = None
) -> Dataset:
    """`extras` maps a learner's name to its further training data, and `fold` names a column of given folds."""
    main, roles, own_columns = _main_table(source, options, fold)
    sources = {"dev_data": options.dev_data, "test_data": options.test_data}
    sources |= {f"extra of {learner}": extra for learner, extra in (extras or {}).items()}
    tables = {"main": main} | {
        part: _companion(data, part, main, roles["target"], options)
        for part, data in sources.items()
        if data is not None
    }
    target = roles["target"]
    task, notices = infer_task(main, target, options.roles.task)
    kind: ColumnKind = "category" if task == "classification" else "number"
    stack = _rows_with_target(list(tables.values()), target, kind, notices)
    ends = np.cumsum([kept.sum() for kept in stack.kept])
    rows = dict(zip(tables, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))

    # Only the table's own rows are dealt to folds, and only rows that can be tested need a level.
    folds = None if fold is None else complete_column(stack.first(1), roles["fold"], "fold", "category").values
    if folds is not None and not {"dev_data", "test_data"} & rows.keys():
        rows |= named_parts(folds, f'{main.name}, column "{roles["fold"]}"')
    levels = _levels(stack.first(len(tables) - len(extras or {})), roles.get("by"))

    column = stack.column(target, kind)
    check_target(column.values[rows["main"]], task, f'{main.name}, column "{target}"')
    classes = encode_classes(column.values) if task == "classification" else None
    dropped: dict[str, str] = {}
    for role, name in roles.items():
        if role != "by" or name not in own_columns:
            dropped.setdefault(name, role)
    dropped |= {name: "ignored" for name in map(main.find, options.roles.ignore) if name not in dropped}
    gold = _gold_columns(main, options.roles.oracle_input, dropped)
    features = read_features(stack, dropped, [main.find(name) for name in options.roles.keep], gold)
    layout = Layout(
        rows["main"],
        classes.codes if classes else None,
        classes.names if classes else (),
        dev=rows.get("dev_data"),
        test=rows.get("test_data"),
    )
    layout = with_groups_and_times(layout, stack, roles, options.roles)
    weights = _weights(stack, roles.get("weight"))
    fingerprints = row_fingerprints(features.inputs, features.names, column.values)
    facts: dict[str, Any] = {
        "source": main.name,
        "rows": len(layout.rows),
        "columns": len(main.names),
        "task": task,
        **roles,
        "features": list(features.names),
        "kinds": {name: kind for name, kind in features.inputs.kinds.items() if name in features.names},
        "dropped": [{"column": name, "reason": why} for name, why in features.dropped.items() if name != target],
        "missing_cells": sum(count_missing(main, name) for name in main.cells.columns),
        "duplicate_rows": len(layout.rows) - len(np.unique(fingerprints[layout.rows])),
        "header": main.reading.header,
    } | {part.replace("data", "rows"): len(rows[part]) for part in ("dev_data", "test_data") if part in rows}
    if classes:
        counts = np.bincount(classes.codes[layout.rows], minlength=len(classes.names))
        facts["classes"] = dict(zip(classes.names, counts.tolist(), strict=True))
    else:
        facts["target_mean"] = float(column.values[layout.rows].mean())
    facts["digest"] = digest(fingerprints, layout.groups, layout.times, weights, ends)
    return Dataset(
        main.name,
        task,
        features.inputs,
        features.names,
        classes.labels[classes.codes] if classes else column.values,
        classes.labels if classes else None,
        layout,
        weights,
        stack.row_numbers(),
        fingerprints,
        cast(TableFacts, facts),
        {learner: rows[f"extra of {learner}"] for learner in extras or {}},
        gold,
        (
            *(notice for table in tables.values() for notice in table.notices),
            *notices,
            *column.notices,
            *features.notices,
        ),
        fit_weights=_weights(stack, roles.get("fit_weight")),
        folds=folds,
        levels=levels,
        source=main.as_it_came(),
        columns=tuple(own_columns),
        dates=_dates_of_index(stack),
        table=main,
    )


def _dates_of_index(stack: Stack) -> Values | None:
    index = stack.tables[0].index
    if len(stack.tables) > 1 or not isinstance(index, pd.DatetimeIndex) or len(index) != len(stack.tables[0]):
        return None
    return np.asarray(index.tz_localize(None))[stack.kept[0]]


def _gold_columns(table: Table, texts: Sequence[str], dropped: dict[str, str]) -> dict[str, str]:
    gold = {}
    for text in texts:
        predicted, equals, true = text.partition("=")
        if not equals:
            raise InputError(f"--oracle-input {text} needs two columns. Write PREDICTED=GOLD.")
        predicted, true = table.find(predicted), table.find(true)
        if dropped.get(true) == "ignored":
            del dropped[true]
        if predicted == true or {predicted, true} & {*dropped, *table.matrix_names}:
            raise InputError(
                f"--oracle-input {text} needs two different columns of a table that have no other role. Name others."
            )
        gold[predicted] = true
    return gold


def _by_role(roles: Roles) -> dict[str, Any]:
    return {role: getattr(roles, role) for role in ("target", "group", "time", "weight", "fit_weight", "by")}


def _reading(options: TableOptions) -> Reading:
    named = [name for name in _by_role(options.roles).values() if isinstance(name, str) and name != "last"]
    return dataclasses.replace(options.reading, expected=(*named, *options.roles.ignore, *options.roles.keep))


def _column_holding(table: Table, values: Any) -> str | None:
    """The table's column that these values are, as `frame["y"]` is."""
    name = getattr(values, "name", None)
    if not isinstance(name, str) or name not in table.names:
        return None
    return name if np.array_equal(table.column(name).astype(str), np.asarray(values).astype(str)) else None


def _with_role(table: Table, role: str, given: Any) -> tuple[Table, str]:
    """The table with these values in it, and the name of their column."""
    what = "y" if role == "target" else role
    values, notices = in_row_order(table, given, what)
    if (column := _column_holding(table, values)) is not None:
        return table, column
    column = role if role not in table.names else f"<{role}>"
    return table.with_column(column, values, what).with_notices(*notices), column


def _main_table(source: Any, options: TableOptions, fold: str | None) -> tuple[Table, dict[str, str], list[str]]:
    """The table, the column of each role, and the table's own columns.

    Values given in place of a name become a column.
    """
    table, roles = read_table(source, _reading(options)), {}
    given, own_columns = _by_role(options.roles) | {"fold": fold}, table.names
    if given["target"] is None:
        given["target"] = table.usual_target
    for role, value in given.items():
        if isinstance(value, str | int):
            roles[role] = table.find(value)
        elif value is not None:
            table, roles[role] = _with_role(table, role, value)
    if "target" not in roles:
        raise InputError(
            f"Say which column of {table.name} to predict: --target COLUMN. It has: {listing(table.names, 30)}."
        )
    for role, column in roles.items():
        if role not in ("target", "by") and column == roles["target"]:
            flag = "plan" if role == "fold" else role.replace("_", "-")
            raise InputError(f'"{roles[role]}" is both the target and the --{flag}. Name another column for one.')
    return _declared(without_summary_rows(table, naming=()), options.roles), roles, own_columns


def _declared(table: Table, roles: Roles) -> Table:
    categorical = frozenset(map(table.find, roles.categorical))
    if held := categorical & set(table.matrix_names):
        raise InputError(
            f"--categorical cannot apply to column {min(held)} of a matrix. Give the data as a frame or CSV."
        )
    remedy = ' If the column holds categories, pass --categorical "{name}"; --ignore leaves it out.'
    return dataclasses.replace(table, categorical=categorical, stray_remedy=remedy)


def _companion(source: Any, part: str, main: Table, target: str, options: TableOptions) -> Table:
    """A dev, test or extra table; from Python, also a pair (X, y)."""
    reading = dataclasses.replace(_reading(options), sheet=None, expected=tuple(main.cells.columns))
    if isinstance(source, tuple) and len(source) == 2:
        table = read_table(source[0], reading, part)
        values, notices = in_row_order(table, source[1], f"y of {part}")
        table = table.with_column(target, values, f"y of {part}").with_notices(*notices)
    else:
        table = read_table(source, reading, part)
    return without_summary_rows(table, naming=())


def _rows_with_target(tables: Sequence[Table], target: str, kind: ColumnKind, notices: list[Notice]) -> Stack:
    every = Stack(tables, [])
    kept = [~read_column(table, every.name_in(table, target), kind).missing for table in tables]
    for table, has in zip(tables, kept, strict=True):
        if not has.any():
            raise InputError(f'{table.name} has no value at all in column "{target}". Check --target.')
        if not has.all():
            message = (
                f'{counted(int((~has).sum()), "row")} with no "{target}" were left out, and {has.sum():,} remain. '
                f"The first is {table.place(int(has.argmin()))}."
            )
            notices.append(Notice("missing-target", message))
    return Stack(tables, kept)


def _levels(stack: Stack, name: str | None) -> Values | None:
    if name is None:
        return None
    column = stack.column(name, "category")
    return np.where(column.missing, NO_LEVEL, column.values)


def _weights(stack: Stack, name: str | None) -> Floats | None:
    return (
        None if name is None else checked_weights(complete_column(stack, name, "weight", "number").values, stack.place)
    )


def named_parts(labels: Values, place: str) -> dict[str, Ints]:
    """The rows of each part, or nothing for a column of folds."""
    parts = np.array([_PARTS.get(label.casefold(), "") for label in labels])
    if "main" not in parts:
        return {}
    if "" in parts:
        others = listing((f'"{label}"' for label in dict.fromkeys(labels[parts == ""])), 4)
        raise InputError(f"{place} has training rows, and also {others}. Write train, dev and test, or number folds.")
    found: dict[str, Ints] = {str(part): np.flatnonzero(parts == part) for part in np.unique(parts)}
    if "test_data" not in found and "dev_data" in found:
        found["test_data"] = found.pop("dev_data")
    if "test_data" not in found:
        raise InputError(f'{place} has only training rows. Mark the rows to score on as "test".')
    return found


def in_row_order(table: Table, values: Any, what: str) -> tuple[Any, list[Notice]]:
    """By index where both have one that says something, and else as they are."""
    if table.index is None or not isinstance(values, pd.Series | pd.DataFrame) or len(values) != len(table):
        return values, []
    ours, theirs = table.index, values.index
    if ours.equals(theirs):
        return values, []
    if _only_counts(ours) or _only_counts(theirs):
        counted, labelled = (table.name, what) if _only_counts(ours) else (what, table.name)
        message = (
            f"{what} was paired with the rows of {table.name} by position, since {labelled} has an index of its own "
            f"and {counted} has only the default one. If their orders differ, give both the same index."
        )
        return values, [Notice("paired-by-position", message)]

    # As text, since one of them may have been read as numbers and the other not.
    rows, labels = (pd.Index(list(map(label_text, index))) for index in (ours, theirs))
    if rows.equals(labels):
        return values, []
    remedy = f"Give both the same index, or pass {what} as an array to pair them by position."
    if len(absent := rows.difference(labels, sort=False)):
        raise InputError(f'The index of {table.name} has "{absent[0]}", and that of {what} does not. {remedy}')
    if not rows.is_unique:
        raise InputError(
            f'The indexes of {table.name} and {what} differ, and "{rows[rows.duplicated()][0]}" repeats, '
            f"so their rows cannot be matched. {remedy}"
        )
    return values.iloc[labels.get_indexer(rows)], []


def _only_counts(index: Any) -> bool:
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
