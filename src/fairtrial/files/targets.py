"""The target column: which task it implies, and its classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Ints, Values
from fairtrial.core.dataset import Task
from fairtrial.core.errors import InputError, choose, counted
from fairtrial.core.labels import label_text
from fairtrial.core.record import Notice
from fairtrial.files.columns import read_column
from fairtrial.files.numerals import parse_number
from fairtrial.files.table import Table

_FEW_VALUES = 30


@dataclass(frozen=True, eq=False)
class Classes:
    labels: Values
    """Whole numbers or booleans where all labels are such, and else text: what learners are given."""
    names: tuple[str, ...]
    codes: Ints


def infer_task(table: Table, target: str, asked: str | None) -> tuple[Task, list[Notice]]:
    if asked is not None:
        known = choose(asked, ("classification", "regression"), "There is no task")
        return "classification" if known == "classification" else "regression", []
    column = read_column(table, target)
    if column.kind != "number":
        return "classification", []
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


def encode_classes(texts: Values) -> Classes:
    """From labels in their one spelling. They are ordered as scikit-learn orders them."""
    codes, distinct = pd.factorize(texts)
    if set(distinct) <= {"True", "False"}:
        labels = np.array([text == "True" for text in distinct])
    elif all(
        len(text) < 16 and parse_number(text) is not None and text.lstrip("-").isdecimal() and str(int(text)) == text
        for text in distinct
    ):
        labels = np.array([int(text) for text in distinct])
    else:
        labels = np.array(list(distinct), dtype=str)
    order = np.argsort(labels, kind="stable")
    return Classes(labels[order], tuple(map(label_text, labels[order])), np.argsort(order)[codes])


def check_target(values: Values, task: Task, place: str) -> None:
    distinct = pd.unique(values)
    if len(distinct) < 2:
        found = (
            f'only one {"class" if task == "classification" else "value"}, "{label_text(distinct[0])}"'
            if len(values)
            else "no values"
        )
        raise InputError(f"{place} has {found}, so there is nothing to predict. Check --target.")
    if task == "classification" and len(distinct) > max(20, len(values) / 2):
        raise InputError(
            f"{place} has {len(distinct):,} different labels in {counted(len(values), 'row')}, too many to be "
            "classes. Check --target, or pass --task regression if it is a quantity."
        )


def positive_position(names: tuple[str, ...], codes: Ints, asked: object | None) -> int | None:
    """The class asked for; of two, by default the rarer, and the second if they are as common."""
    if asked is not None:
        return names.index(choose(label_text(asked), names, "--positive: there is no class"))
    if len(names) != 2:
        return None
    counts = np.bincount(codes, minlength=2)
    return int(counts[1] <= counts[0])
