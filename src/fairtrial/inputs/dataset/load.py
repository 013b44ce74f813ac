"""Tables and the user's choices to a dataset: the target, groups, times and weights get their roles."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.options import Reading, Roles, TableOptions
from fairtrial.core.plan import Layout
from fairtrial.core.results.facts import TableFacts
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.tables.formats import read_table
from fairtrial.files.values.cells import checked_weights
from fairtrial.files.values.column_kinds import count_missing
from fairtrial.files.values.labels import encode_classes
from fairtrial.inputs.dataset.beside import with_role
from fairtrial.inputs.dataset.features import Stack, read_features
from fairtrial.inputs.dataset.fingerprints import comparable_targets, row_fingerprints
from fairtrial.inputs.dataset.special_columns import (
    about_several,
    check_target,
    complete_column,
    with_groups_and_times,
)
from fairtrial.inputs.dataset.target_parts import parts_of_objects
from fairtrial.inputs.dataset.targets import WithTargets, names_in, read_targets, with_targets, with_targets_like
from fairtrial.splits.stratified import rarest_labels

NO_LEVEL = "(missing)"

_PARTS = {
    **dict.fromkeys(("train", "training"), "main"),
    **dict.fromkeys(("dev", "val", "valid", "validation"), "dev_data"),
    **dict.fromkeys(("test", "testing", "holdout"), "test_data"),
}


def load_dataset(
    source: Any,
    options: TableOptions,
    extras: Mapping[str, Any] | None = None,
    fold: str | None = None,
    *,
    own: bool = False,
) -> Dataset:
    """`extras` maps a learner's name to its further training data, and `fold` names a column of given folds.

    `own` says that all learners and metrics are the user's, so that the target may be anything.
    """
    first, roles, own_columns = _main_table(source, options, fold, own=own)
    sources = {"dev_data": options.dev_data, "test_data": options.test_data}
    sources |= {f"extra of {learner}": extra for learner, extra in (extras or {}).items()}
    parts = {"main": first} | {
        part: _companion(data, part, first, options) for part, data in sources.items() if data is not None
    }
    main, tables = first.table, {name: part.table for name, part in parts.items()}
    targets = read_targets(list(parts.values()), options.roles.task, own=own)
    task, form, stack, values = targets.task, targets.form, targets.stack, targets.values
    target, names = ",".join(first.columns) or "y", tuple(first.columns) if form in ("labels", "numbers") else ()
    ends = np.cumsum([kept.sum() for kept in stack.kept])
    rows = dict(zip(tables, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))

    # Only the table's own rows are dealt to folds, and only rows that can be tested need a level.
    folds = None if fold is None else complete_column(stack.first(1), roles["fold"], "fold", "category").values
    if folds is not None and not {"dev_data", "test_data"} & rows.keys():
        rows |= named_parts(folds, f'{main.name}, column "{roles["fold"]}"')
    levels = _levels(stack.first(len(tables) - len(extras or {})), roles.get("by"))

    notices = list(about_several(values[rows["main"]], names, task, main.name)) if names else []
    if form == "single":
        check_target(values[rows["main"]], task, f'{main.name}, column "{target}"')
    classes = encode_classes(values) if task == "classification" else None
    dropped = dict.fromkeys(first.columns.values(), "target")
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
        form=form,
        target_names=names,
        rarest_labels=rarest_labels(values) if form == "labels" else None,
    )
    layout = with_groups_and_times(layout, stack, roles, options.roles)
    weights = _weights(stack, roles.get("weight"))
    fingerprints = row_fingerprints(features.inputs, features.names, comparable_targets(values, form))
    facts: dict[str, Any] = {
        "source": main.name,
        "rows": len(layout.rows),
        "columns": len(main.names),
        "task": task,
        "target": target,
        **({"targets": list(names)} if names else {}),
        **roles,
        "features": list(features.names),
        "kinds": {name: kind for name, kind in features.inputs.kinds.items() if name in features.names},
        "dropped": [{"column": name, "reason": why} for name, why in features.dropped.items() if why != "target"],
        "missing_cells": sum(count_missing(main, name) for name in main.cells.columns),
        "duplicate_rows": len(layout.rows) - len(np.unique(fingerprints[layout.rows])),
        "header": main.reading.header,
    } | {part.replace("data", "rows"): len(rows[part]) for part in ("dev_data", "test_data") if part in rows}
    if classes:
        counts = np.bincount(classes.codes[layout.rows], minlength=len(classes.names))
        facts["classes"] = dict(zip(classes.names, counts.tolist(), strict=True))
    elif form == "single":
        facts["target_mean"] = float(values[layout.rows].mean())
    facts["digest"] = digest(fingerprints, layout.groups, layout.times, weights, ends)
    return Dataset(
        main.name,
        task,
        features.inputs,
        features.names,
        classes.labels[classes.codes] if classes else values,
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
            *targets.notices,
            *notices,
            *features.notices,
        ),
        fit_weights=_weights(stack, roles.get("fit_weight")),
        folds=folds,
        levels=levels,
        source=main.as_it_came(),
        columns=tuple(own_columns),
        dates=_dates_of_index(stack),
        table=main,
        target_columns=tuple(first.columns.values()),
        given_target=targets.given,
        target_parts=parts_of_objects(targets.values) if targets.form == "objects" else None,
        ignored=features.ignored,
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
    return {role: getattr(roles, role) for role in ("group", "time", "weight", "fit_weight", "by")}


def _reading(options: TableOptions) -> Reading:
    given = (*names_in(options.roles.target), *_by_role(options.roles).values())
    named = [name for name in given if isinstance(name, str) and name != "last"]
    return dataclasses.replace(options.reading, expected=(*named, *options.roles.ignore, *options.roles.keep))


def _main_table(
    source: Any, options: TableOptions, fold: str | None, *, own: bool
) -> tuple[WithTargets, dict[str, str], list[str]]:
    """The table, the column of each role but the target, and the table's own columns.

    Values given in place of a name become a column.
    """
    table, roles = read_table(source, _reading(options)), {}
    given, own_columns = _by_role(options.roles) | {"fold": fold}, table.names
    if (asked := table.usual_target if options.roles.target is None else options.roles.target) is None:
        raise InputError(
            f"Say which column of {table.name} to predict: --target COLUMN. It has: {listing(table.names, 30)}."
        )
    main = with_targets(table, asked, options.roles.task, own=own)
    table = main.table
    for role, value in given.items():
        if isinstance(value, str | int):
            roles[role] = table.find(value)
        elif value is not None:
            table, roles[role] = with_role(table, role, value)
    for role, column in roles.items():
        if role != "by" and column in main.columns.values():
            flag = "plan" if role == "fold" else role.replace("_", "-")
            raise InputError(f'"{roles[role]}" is both the target and the --{flag}. Name another column for one.')
    main = dataclasses.replace(main, table=table).without_summaries()
    return dataclasses.replace(main, table=_declared(main.table, options.roles)), roles, own_columns


def _declared(table: Table, roles: Roles) -> Table:
    categorical = frozenset(map(table.find, roles.categorical))
    if held := categorical & set(table.matrix_names):
        raise InputError(
            f"--categorical cannot apply to column {min(held)} of a matrix. Give the data as a frame or CSV."
        )
    remedy = ' If the column holds categories, pass --categorical "{name}"; --ignore leaves it out.'
    return dataclasses.replace(table, categorical=categorical, stray_remedy=remedy)


def _companion(source: Any, part: str, main: WithTargets, options: TableOptions) -> WithTargets:
    """A dev, test or extra table; from Python, also a pair (X, y)."""
    reading = dataclasses.replace(_reading(options), sheet=None, expected=tuple(main.table.cells.columns))
    if isinstance(source, tuple) and len(source) == 2:
        table = read_table(source[0], reading, part)
        return with_targets_like(table, source[1], f"y of {part}", main).without_summaries()
    return WithTargets(read_table(source, reading, part), main.columns).without_summaries()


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
