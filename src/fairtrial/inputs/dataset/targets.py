"""The target column: which task it implies."""

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Values
from fairtrial.core.dataset import Task
from fairtrial.core.errors import InputError, choose
from fairtrial.core.label_text import label_text
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.table import Table
from fairtrial.files.values.column_kinds import read_column

_FEW_VALUES = 30


def infer_task(table: Table, target: str, asked: str | None) -> tuple[Task, list[Notice]]:
    if asked is not None:
        known = choose(asked, ("classification", "regression"), "There is no task")
        return "classification" if known == "classification" else "regression", []
    column = read_column(table, target)
    if column.digit_codes and len(pd.unique(column.values)) > max(_FEW_VALUES, len(table) / 5):
        # Too many for classes: amounts may be padded with zeros too.
        return "regression", []
    if column.kind != "number":
        return "classification", [notice for notice in column.notices if notice.code == "odd-column"]
    values = column.values[~column.missing]
    distinct = np.unique(values)
    if len(distinct) <= 2:
        return "classification", []
    if (
        target in table.declared
        or (distinct != distinct.round()).any()
        or len(distinct) > min(_FEW_VALUES, len(values) / 2)
    ):
        return "regression", []
    # Class codes count up from 0 or 1 (or -1); grades and counts need not.
    codes = distinct[0] in (-1, 0, 1) and distinct[-1] - distinct[0] < 1.3 * len(distinct)
    task: Task = "classification" if codes and len(distinct) <= 12 else "regression"
    other = "regression" if task == "classification" else "classification"
    message = (
        f'"{target}" has {len(distinct)} whole values, from {distinct[0]:g} to {distinct[-1]:g}, so either task '
        f"could be meant. It was taken as {task}; --task {other} changes that."
    )
    return task, [Notice("task-guessed", message)]


def check_target(values: Values, task: Task, place: str) -> None:
    distinct = pd.unique(values)
    if len(distinct) < 2:
        noun = "class" if task == "classification" else "value"
        found = f'only one {noun}, "{label_text(distinct[0])}"' if len(values) else "no values"
        raise InputError(f"{place} has {found}, so there is nothing to predict. Check --target.")
    if task == "classification" and len(distinct) > max(20, len(values) / 2):
        raise InputError(
            f"{place} has {len(distinct):,} different labels in {counted(len(values), 'row')}, too many to be "
            "classes. Check --target, or pass --task regression if it is a quantity."
        )
