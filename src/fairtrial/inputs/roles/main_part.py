"""The split that each benchmark is scored on: its test, or its validation rows where the test is hidden."""

import numpy as np

from fairtrial.core.arrays import Bools
from fairtrial.core.notices import Notice
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.values.column_names import named_like_dataset, parts_for_tuning
from fairtrial.inputs.logs import TASK
from fairtrial.inputs.roles.account import UNUSED, Account
from fairtrial.inputs.roles.system_labels import look_like_benchmarks

_MOST_BENCHMARKS = 200


def keep_main_parts(account: Account) -> None:
    """Unless a flag has named the column of splits, and so has said what to do with them."""
    tool = account.rows.format
    if isinstance(tool, LogFormat):
        if tool.splits is not None and tool.splits in account.free and not account.was_named(tool.splits):
            _keep(account, tool.splits, _spare_rows(account, tool.splits, TASK))
    elif account.rows.table is not None:
        for name in account.free:
            if not account.was_named(name) and account.is_text(name) and parts_for_tuning(account.levels(name)):
                _keep_in_a_table(account, name)


def _keep_in_a_table(account: Account, name: str) -> None:
    """Where every benchmark has a test, or no column names benchmarks, the user is asked."""
    benchmarks = next((column for column in account.rows.columns if _names_benchmarks(account, column, name)), None)
    if benchmarks is not None and without_a_test(account, name, benchmarks):
        _keep(account, name, _spare_rows(account, name, benchmarks))
        account.give(name, UNUSED, note="each benchmark's own split")


def _names_benchmarks(account: Account, column: str, splits: str) -> bool:
    if column == splits or not account.is_text(column):
        return False
    if column in account.having("by", "dataset") or named_like_dataset(column):
        return True
    return len(levels := account.levels(column)) <= _MOST_BENCHMARKS and look_like_benchmarks(levels)


def without_a_test(account: Account, splits: str, column: str) -> list[str]:
    """The levels of `column` that have only validation rows."""
    levels = account.labels(column)
    return [levels.labels[at] for at in np.setdiff1d(levels.codes, levels.codes[~_are_tuned_on(account, splits)])]


def _are_tuned_on(account: Account, splits: str) -> Bools:
    parts = account.labels(splits)
    return np.asarray(np.isin(parts.labels, parts_for_tuning(account.levels(splits)))[parts.codes])


def _spare_rows(account: Account, splits: str, benchmarks: str) -> Bools:
    tuned, codes = _are_tuned_on(account, splits), account.labels(benchmarks).codes
    return np.asarray(tuned & np.isin(codes, codes[~tuned]))


def _keep(account: Account, splits: str, spare: Bools) -> None:
    if spare.any():
        message = f"Where a task has a test, only that counts, and not its validation items. --by {splits} shows both."
        account.notices.append(Notice("skipped-lines", message))
        account.keep(~spare)
