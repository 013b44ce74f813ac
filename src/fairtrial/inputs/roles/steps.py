"""Rows that are the steps of a training: the last of each run counts, and the others make a curve."""

from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import combined
from fairtrial.core.notices import Notice
from fairtrial.core.questions import Question, advice
from fairtrial.core.results.details import StepCurve
from fairtrial.files.values.cells import blank
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.metric_column import metrics_in, several_metrics

_MOST_POINTS = 200
_NEARLY_AS_LONG = 0.75


def keep_last_steps(accounts: Sequence[Account], key: Sequence[str]) -> dict[str, StepCurve]:
    """`key` are the other columns that tell rows apart. Return each system's curve, if its values are numbers."""
    column = accounts[0].having("step")[0]
    points: dict[str, list[tuple[Floats, Floats]]] = {}
    ends = []
    for account in accounts:
        if column not in account.having("step"):
            raise InputError(f'{account.name} has no column "{column}". Give all files the same form.')
        if account.systems[1:]:
            account.lengthen()
        if account.cells(column).nested:
            raise InputError(f'{account.name} has lists in "{column}". Give a row for each step.')
        steps, scores = account.cells(column).numbers(), account.numbers(account.values[0])
        for name, rows in [] if scores is None else _drawn_rows(account, np.isfinite(scores)):
            points.setdefault(name, []).append((steps[rows], np.asarray(scores)[rows]))
        ends.append(_keep_last(account, steps, key))
    _say_where_they_end(accounts, column, np.concatenate(ends))
    curves = {name: list(map(np.concatenate, zip(*each, strict=True))) for name, each in points.items()}
    return {name: _curve(steps, scores) for name, (steps, scores) in curves.items() if len(steps)}


def _keep_last(account: Account, steps: Floats, key: Sequence[str]) -> Floats:
    """Return the step at which each run ends."""
    naming = [*filter(None, [account.system]), *key]
    runs = combined(np.zeros(len(account), dtype=np.intp), *(account.labels(name).codes for name in naming))

    def last_rows(logged: Bools) -> Ints:
        order = np.lexsort((steps, logged, runs))
        return np.asarray(order[np.append(np.diff(runs[order]) > 0, True)])

    first, *others = account.values
    logged = _logged(account, first)
    last = last_rows(logged)
    for name in others:
        # A tracker may log each metric at steps of its own.
        own, cells = _logged(account, name), np.fromiter(account.cells(name).values, dtype=object)
        account.rewrite(name, np.where(own, cells, cells[last_rows(own)[runs]]))
    account.keep((steps == steps[last][runs]) & (logged == logged[last][runs]))
    return np.asarray(steps[last[logged[last]]])


def _logged(account: Account, name: str) -> Bools:
    """An empty cell is a step at which nothing was logged. "NaN" is a score: that of a run which has diverged."""
    return np.array([not blank(value) for value in account.cells(name).values])


def _say_where_they_end(accounts: Sequence[Account], column: str, ends: Floats) -> None:
    first = accounts[0]
    low, high = (ends.min(), ends.max()) if len(ends) else (0, 0)
    span = f"{low:.12g} to {high:.12g}" if low < high else f"{high:.12g}"
    if low < _NEARLY_AS_LONG * high:
        cause = f'The runs in {first.name} end at different steps, from "{column}" {span}.'
        if not first.having("step", given=True):
            raise Question(
                cause,
                [
                    advice("takes the last of each run all the same", ("step", column)),
                    advice("compares them where the shortest ends", ("where", f"{column}={low:.12g}")),
                ],
            )
        first.notices.append(Notice("uneven-steps", f"{cause} One that was cut short counts as it stood then."))
    for account in accounts:
        account.regive(column, "step", f"the last, {span}")


def _drawn_rows(account: Account, logged: Bools) -> list[tuple[str, Bools]]:
    """Each system's rows of the first metric."""
    if account.having("ref"):
        return []
    if (column := several_metrics(account)) is not None:
        metrics = account.labels(column)
        logged = logged & (metrics.codes == metrics.labels.index(metrics_in(account, column)[0]))
    if account.system is None:
        return [(next(iter(account.systems), account.system_name), logged)]
    owners = account.labels(account.system)
    return [(name, logged & (owners.codes == code)) for code, name in enumerate(owners.labels)]


def _curve(steps: Floats, scores: Floats) -> StepCurve:
    distinct, at = np.unique(steps, return_inverse=True)
    low, high = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
    np.minimum.at(low, at, scores)
    np.maximum.at(high, at, scores)
    mean = np.bincount(at, scores) / np.bincount(at)
    shown = np.unique(np.linspace(0, len(distinct) - 1, min(len(distinct), _MOST_POINTS)).round().astype(int))
    return StepCurve(
        step=distinct[shown].tolist(), score=mean[shown].tolist(), low=low[shown].tolist(), high=high[shown].tolist()
    )
