"""The roles of the columns of a table of scores on many data sets, for `rank`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, combined, count_distinct, determines
from fairtrial.core.notices import Notice, unused
from fairtrial.core.options import ScoreRoles, mentioned
from fairtrial.core.questions import Question, advice
from fairtrial.core.results.details import StepCurve
from fairtrial.core.wording import listing
from fairtrial.files.outputs.rows import Rows
from fairtrial.files.tables.nested_json import OUTER_KEY
from fairtrial.files.values.column_names import Counted, counted_by, named_like_dataset, words_of
from fairtrial.inputs.roles.account import AVERAGED, UNUSED, Account
from fairtrial.inputs.roles.flags import check_kept, give_named, ignore_columns, select_rows
from fairtrial.inputs.roles.keys import Sought, settle_keys
from fairtrial.inputs.roles.layout import Expected, settle_layout
from fairtrial.inputs.roles.metric_column import find_metric_column
from fairtrial.inputs.roles.pairing import usual_id
from fairtrial.inputs.roles.readings import rows_differ
from fairtrial.inputs.roles.steps import keep_last_steps
from fairtrial.inputs.roles.structure import Structure
from fairtrial.inputs.roles.way_round import check_datasets_way_round


def settle_datasets(
    rows: Rows, flags: ScoreRoles, *, keeps_runs: bool
) -> tuple[Account, dict[str, StepCurve], list[str]]:
    """Return the table as a long one, its curves if its rows were steps, and the names of `--ignore` that it lacks."""
    account = Account(rows)
    named = {"system": flags.system, "dataset": flags.dataset, "value": flags.value, "by": flags.by, "step": flags.step}
    if flags.group[1:]:
        raise InputError("In rank each family of data sets counts as one, so it takes one --group. Give one.")
    give_named(account, {**named, "group": flags.group, "se": flags.se, "n": mentioned(flags.n)}, {})
    why = "the spread across data sets holds their errors already; compare tests the totals on each"
    if keeps_runs:
        why = "--average iqm takes the errors from the runs, and needs a row for each"
    account.notices += unused({"--se": flags.se, "--n": flags.n}, why)
    select_rows(account, flags.where)
    ignored = ignore_columns([account], flags.ignore)
    kept = [column for column in map(rows.spelling, flags.keep) if column]
    settle_layout(account, Expected(of_datasets=True, keep=kept))
    check_kept([account], flags.keep)
    find_metric_column(account)
    if account.system is None and not account.systems:
        raise InputError(f"{account.name} has 1 system. Ranking needs a column for each of two or more.")
    if not account.having("dataset"):
        _find_named_datasets(account)
    settle_keys(Structure([account]), Sought("dataset"))
    if not account.having("dataset"):
        _find_row_labels(account)
    may_be_turned = len(account.systems) > 1 or account.having("system", given=False) == [OUTER_KEY]
    account.notices += _about_counters(account)
    if keeps_runs:
        _keep_runs(account)
    key = account.having("dataset", "run", "fold", "sample", "by", "metric")
    curves = keep_last_steps([account], key) if account.having("step") else {}
    if account.systems:
        account.lengthen()
    if may_be_turned and not kept:
        check_datasets_way_round(account)
    return account, curves, ignored


def runs_in(account: Account) -> Factor:
    """Each row's run, or "" where nothing names it. Rows that are to be averaged, as folds are, are then one run."""
    for name in account.having("run"):
        return account.labels(name)
    cells = combined(*(account.labels(name).codes for name in account.having("system", "dataset", "by", "metric")))
    ignored = (account.labels(name) for name in account.having(UNUSED, given=True))
    are_parts = bool(account.having("fold", "sample")) or any(
        len(labels.labels) <= len(account) / 2 and not determines(cells, labels.codes) for labels in ignored
    )
    return Factor(np.zeros(len(account), dtype=np.intp), [account.name if are_parts else ""])


def _keep_runs(account: Account) -> None:
    """One column counts the runs. Finer ones are averaged within it, since they may only repeat its evaluation."""
    # Seeds that no two tasks share have no role yet, and neither has one that never changes.
    seeds = [name for name in account.free if counted_by(name) is Counted.RUN and account.levels(name)]
    trials = [name for name in account.having("sample") if words_of(name) == ["trial"]]
    keys = account.having("system", "dataset", "by", "metric")
    cells = combined(np.zeros(len(account), dtype=np.intp), *(account.labels(name).codes for name in keys))
    runs = {name: combined(cells, account.labels(name).codes) for name in [*account.having("run"), *seeds] or trials}
    counters = sorted(runs, key=lambda name: (counted_by(name) is not Counted.RUN, count_distinct(runs[name])))
    for name in counters[1:]:
        is_finer = determines(runs[name], runs[counters[0]]) and len(account.levels(counters[0])) > 1
        if counted_by(name) is Counted.RUN and not is_finer:
            raise Question(
                f'In {account.name}, both "{counters[0]}" and "{name}" may count the runs. One that only repeats the '
                "evaluation of a run does not show how runs vary.",
                [advice(f'leaves out "{one}"', ("ignore", one)) for one in (counters[0], name)],
            )
        account.regive(name, "sample", AVERAGED)
    for name in counters[:1]:
        account.regive(name, "run")


def check_runs_by_tasks(name: str, frame: Any) -> None:
    """Refuse a frame whose labels say that it has no row for each run and column for each task."""
    if counters := [label for label in frame.columns if counted_by(str(label)) is Counted.RUN]:
        remedy = "frame.T" if counters[1:] else f'frame.set_index("{counters[0]}")'
        raise InputError(f'The column "{counters[0]}" of {name} seems to be no task. Give {remedy}, or an array.')
    rows_are_named = all(isinstance(label, str) and counted_by(label) is None for label in frame.index)
    if (
        named_like_dataset(str(frame.index.name))
        or counted_by(str(frame.columns.name)) is Counted.RUN
        or (rows_are_named and frame.columns.dtype.kind in "iu")
    ):
        raise InputError(f"{name} seems to have a row for each task, where a row is a run. Give frame.T, or an array.")


def dataset_columns(columns: Sequence[str]) -> list[str]:
    return [name for name in columns if named_like_dataset(name)]


def _find_named_datasets(account: Account) -> None:
    if named := list(filter(account.levels, dataset_columns(account.free))):
        account.give(max(named, key=lambda name: len(account.levels(name))), "dataset")


def _find_row_labels(account: Account) -> None:
    """In a wide table without them, each row is a data set. A long table cannot do without."""
    labels = [name for name in account.free if account.is_text(name) and len(account.levels(name)) > 1]
    if not account.systems:
        raise Question(
            f"{account.name} has no column that evidently names the data sets: pass --dataset COLUMN. For scores on "
            f"one data set, use compare. It has: {listing(account.rows.columns, 30)}.",
            [advice("takes its values for data sets", ("dataset", name)) for name in labels[:3]],
        )
    if labels and len(account.levels(labels[0])) < len(account):
        raise rows_differ(Structure([account]), labels[0], [], "dataset")
    for name in [*labels, *usual_id(account)][:1]:
        account.give(name, "dataset")
    if not account.having("dataset"):
        places = [account.table.place(row) for row in range(len(account))]
        account.give(account.add("row", places), "dataset")


def _about_counters(account: Account) -> Sequence[Notice]:
    """Folds and seeds of one data set are no evidence about others."""
    for name in account.having("dataset"):
        opening = f'Each "{name}" was taken as a data set of its own.'
        if counted_by(name) is Counted.FOLD and ("fold" in name.casefold() or not account.is_text(name)):
            remedy = f"Folds of one data set share their training rows, so use compare with --fold {name}."
            return [Notice("folds-suspected", f"{opening} {remedy}")]
        if counted_by(name) and not account.is_text(name):
            return [
                Notice(
                    "repeated-items", f"{opening} For runs on one data set, use compare with --run {name}.", kind="note"
                )
            ]
    return []
