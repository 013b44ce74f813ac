"""Rows that a system was trained or tuned on, beside those of the test. Scores on them flatter it."""

import numpy as np

from fairtrial.core.arrays import Bools
from fairtrial.core.factor import Factor
from fairtrial.core.notices import Notice
from fairtrial.core.questions import Question, advice
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.values.column_names import marks_a_part, named_like_dataset, parts_for_tuning
from fairtrial.inputs.logs import TASK
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import seen_parts, training_parts, with_values
from fairtrial.inputs.roles.readings import selections
from fairtrial.inputs.roles.structure import Structure
from fairtrial.inputs.roles.system_labels import look_like_benchmarks
from fairtrial.metrics.score_names import is_of_training

_MOST_BENCHMARKS = 200


def keep_test_of_log(account: Account) -> None:
    """As its tool does, for each task that has a test. A flag that names the splits says otherwise."""
    tool = account.rows.format
    splits = tool.splits if isinstance(tool, LogFormat) else None
    if splits is None or splits not in account.free or account.was_named(splits):
        return
    (tuned, tested), tasks = _tuned_and_tested(account.labels(splits)), account.labels(TASK).codes
    if (spare := tuned & np.isin(tasks, tasks[tested])).any():
        message = f"Where a task has a test, its validation items do not count. --by {splits} shows both."
        account.notices.append(Notice("skipped-lines", message))
        account.keep(~spare)


def check_only_test_rows(structure: Structure) -> None:
    """Even where each row has an id of its own."""
    first = structure.first
    for name in structure.common(first.free):
        if first.is_text(name) and (found := _seen_rows(structure, name)):
            readings = selections(structure, name)
            readings += [] if first.having("by") else [advice(f"compares within each {name}", ("by", name))]
            raise Question(found, [*readings, advice("averages them", ("ignore", name))])
        if marks_a_part(name) and len(levels := first.levels(name)) == 2:
            # False and 0 sort before True and 1, and no before yes.
            held_out = sorted(levels, key=str.casefold)[not is_of_training(name)]
            raise Question(
                f"{first.name} may have training rows beside others: they differ in {with_values(first, name)}.",
                [
                    advice("uses the held-out rows", ("where", f"{name}={label_text(held_out)}")),
                    advice("averages them", ("ignore", name)),
                ],
            )


def _seen_rows(structure: Structure, name: str) -> str | None:
    """In words. A benchmark whose test is hidden is scored on its validation rows, which is no fault."""
    first = structure.first
    if len(first.levels(name)) > _MOST_BENCHMARKS:
        return None
    parts = structure.labels(name)
    if not seen_parts(labels := list(filter(None, parts.labels))):
        return None
    kind, (tuned, tested), loss = "training" if training_parts(labels) else "validation", _tuned_and_tested(parts), ""
    for column in structure.common(list(first.rows.columns)):
        if column == name or not first.is_text(column) or len(first.levels(column)) > _MOST_BENCHMARKS:
            continue
        levels = structure.labels(column)
        untested = np.setdiff1d(levels.codes[tuned], levels.codes[tested])
        if kind == "validation" and _names_benchmarks(first, column) and np.isin(levels.codes[tuned], untested).all():
            return None
        if len(untested) and tested.any() and not loss:
            lost = listing([levels.labels[at] for at in untested.tolist()], 3)
            loss = f' No test row has {lost} in "{column}". To keep such rows, remove only the unwanted ones.'
    if len(first.levels(name)) == 1:
        return f'The inputs were scored on different parts: they differ in "{name}" ({listing(labels, 4)}).{loss}'
    return f"{first.name} has {kind} rows beside others: they differ in {with_values(first, name)}.{loss}"


def _tuned_and_tested(parts: Factor) -> tuple[Bools, Bools]:
    held_out = [label for label in parts.labels if label and not is_of_training(label)]
    tuned = np.isin(parts.labels, parts_for_tuning(held_out))
    return tuned[parts.codes], (np.isin(parts.labels, held_out) & ~tuned)[parts.codes]


def _names_benchmarks(account: Account, column: str) -> bool:
    is_named = column in account.having("by", "dataset") or named_like_dataset(column)
    return is_named or look_like_benchmarks(account.levels(column))
