"""A column that names the metric of each row, as a melted table has. Each of its values is a metric of its own."""

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.factor import combined, determines, first_rows, occurrences
from fairtrial.core.questions import Question, advice
from fairtrial.files.values.column_names import names_a_setting, names_the_metric, phrase_of, words_of
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import with_values
from fairtrial.inputs.roles.system_labels import are_a_series
from fairtrial.metrics.score_names import is_nameless, is_of_training, way_of

_MOST_CUTOFFS = 10


def find_metric_column(account: Account) -> None:
    """By its name, or by its values. A column of values that names its own metric has no need of one."""
    has_no_name = bool(account.systems[1:]) or (len(account.values) == 1 and _is_general(account.values[0]))
    if has_no_name and not account.having("metric"):
        named = [
            name
            for name in (*account.free, *account.having("where", "by"))
            if account.is_text(name) and _names_metrics(account, name)
        ]
        for name in sorted(named, key=names_the_metric)[-1:]:
            account.give(name, "metric")
    for name in account.having("metric"):
        if len(levels := account.levels(name)) == 1:
            account.measure = levels[0]
        elif account.systems[1:]:
            account.lengthen()
    _use_only_column(account)


def _use_only_column(account: Account) -> None:
    """A lone column that was taken for a system holds the values of the metrics."""
    if len(account.systems) == 1 and account.having("metric"):
        account.regive(account.systems.pop(), "value")


def _is_general(name: str) -> bool:
    return is_nameless(name) or words_of(name)[:1] in (["score"], ["value"], ["result"])


def _names_metrics(account: Account, name: str) -> bool:
    levels = account.levels(name)
    if names_the_metric(name) or not levels:
        return bool(levels)
    # The loss that a system was trained with is a setting.
    is_setting = way_of(name) or names_a_setting(name) or phrase_of(name) in ("criterion", "objective", "loss fn")
    if is_setting or sum(way_of(label) is not None for label in levels[:50]) <= len(levels[:50]) / 2:
        return False
    # ACC998 and ACC999 number items, where rouge1 and AP50 are metrics.
    return not (are_a_series(levels) and (len(levels) > _MOST_CUTOFFS or all(label[-3:].isdigit() for label in levels)))


def several_metrics(account: Account) -> str | None:
    """The column that names them, if there are several."""
    return next((name for name in account.having("metric") if len(account.levels(name)) > 1), None)


def metrics_in(account: Account, column: str) -> list[str]:
    """In the order of the table, but with scores on the training rows last."""
    return sorted(account.levels(column), key=is_of_training)


def spread_metrics(account: Account, key: list[str], *, of_a_suite: bool = False) -> None:
    """Give each metric a column of its own, in one row for each system and key. Benchmarks may differ in theirs."""
    if (column := several_metrics(account)) is None:
        return
    if column in account.having("by"):
        raise InputError(f'"{column}" names the metrics, and each is compared by itself anyway. Leave out --by.')
    metrics, (value,) = account.labels(column), account.values
    naming = [*filter(None, [account.system]), *key]
    cells = combined(np.zeros(len(account), dtype=np.intp), *(account.labels(name).codes for name in naming))
    if determines(cells, metrics.codes) and not of_a_suite:
        raise Question(
            f"The rows of {account.name} are scored by different metrics, {with_values(account, column)}, so their "
            "mean says nothing. For a verdict across data sets, use rank.",
            [advice(f"uses the rows of {name}", ("where", f"{column}={name}")) for name in account.levels(column)[:4]],
        )
    rows = combined(cells, occurrences(combined(cells, metrics.codes)))
    given, spread = np.fromiter(account.cells(value).values, dtype=object), {}
    for name in metrics_in(account, column):
        own = metrics.codes == metrics.labels.index(name)
        spread[name] = np.full(rows.max() + 1, None, dtype=object)
        spread[name][rows[own]] = given[own]
    account.keep(np.isin(np.arange(len(account)), first_rows(rows)))
    account.drop(value, column)
    for name, values in spread.items():
        account.give(account.add(name, values), "value")
