"""Columns as a question names them, and what a column's name and values together say that it counts."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from fairtrial.core.wording import listing
from fairtrial.files.values.column_names import (
    Counted,
    counted_by,
    counts_resamples,
    is_row_number,
    named_like_counter,
    named_like_id,
    named_like_item,
    names_parts,
    parts_for_tuning,
)
from fairtrial.inputs.roles.account import Account
from fairtrial.metrics.score_names import is_of_training


def quoted(names: Iterable[str], most: int = 4) -> str:
    return listing((f'"{name}"' for name in names), most)


def with_values(account: Account, name: str) -> str:
    return f'"{name}" ({listing((f"{label:.30}" or "blank" for label in account.labels(name).labels), 4)})'


def counter_kind(account: Account, name: str) -> Counted | None:
    """By the column's name, or else by values such as Fold01, which caret and tidymodels write."""
    if are_resamples(account, name):
        return Counted.FOLD
    if (kind := counted_by(name)) is None:
        numbered = re.fullmatch(r"(?i)(fold|repeat|seed)\W?_?\d+(\W\w+)?", str(account.cells(name).values[0]))
        return counted_by(numbered[1]) if numbered else None
    # A split may also be dev or test.
    is_part = "split" in name.casefold() and not all(label[-1].isdigit() for label in account.levels(name))
    return None if is_part else kind


def are_resamples(account: Account, name: str) -> bool:
    """Each stands equally often, which the marks of a system that is called bootstrap would not."""
    # A look at the first cell spares nearly all other columns the spelling of their labels.
    if not re.search("(?i)boot|resample", f"{name} {account.cells(name).values[0]}"):
        return False
    counts = account.labels(name).counts()
    return counts_resamples(name, account.levels(name)) and bool(np.mean(counts == counts.max()) > 0.8)


def training_parts(labels: Sequence[str]) -> list[str]:
    """Where these are the parts of a split, those that were trained on, unless all were."""
    trained = list(filter(is_of_training, labels)) if names_parts(labels) else []
    return trained if len(trained) < len(labels) else []


def seen_parts(labels: Sequence[str]) -> list[str]:
    """Those that were trained on or, beside a test, tuned on."""
    return training_parts(labels) or parts_for_tuning(labels)


def numbers_rows(account: Account, name: str) -> bool:
    """It is the index that pandas or R wrote, and holds no names."""
    return is_row_number(name) and not account.is_text(name)


def says_what_a_row_is(account: Account, name: str) -> bool:
    """An id, or a column such as `problem` or `attempt` that holds whole numbers and not just right and wrong."""
    if named_like_id(name) or named_like_counter(name) or are_resamples(account, name):
        return True
    if not (counted_by(name) or named_like_item(name)) or (numbers := account.numbers(name)) is None:
        return False
    counts = np.unique(numbers, return_counts=True)[1]
    return bool((numbers % 1 == 0).all()) and (len(counts) > 2 or bool(counted_by(name) and not np.ptp(counts)))
