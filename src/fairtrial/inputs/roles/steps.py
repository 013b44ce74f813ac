"""Rows that are the steps of a training: the last of each run counts, and the others make a curve."""

from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.errors import InputError
from fairtrial.core.factor import combined
from fairtrial.core.results.details import StepCurve
from fairtrial.inputs.gaps import lacking
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.metric_column import metrics_in, several_metrics

_MOST_POINTS = 200


def keep_last_steps(accounts: Sequence[Account], key: Sequence[str]) -> dict[str, StepCurve]:
    """`key` are the other columns that tell rows apart. Return each system's curve, if its values are numbers."""
    points: dict[str, list[tuple[Floats, Floats]]] = {}
    for account in accounts:
        if not (columns := account.having("step")):
            raise InputError(f'{account.name} has no column "{accounts[0].having("step")[0]}". Give all the same form.')
        if account.systems[1:]:
            account.lengthen()
        steps, values = account.cells(columns[0]).numbers(), account.cells(account.values[0])
        # A tracker leaves a cell empty at the steps at which it did not log that metric.
        logged = ~lacking(values, numbers=values.numeric_share() > 0.5)
        naming = [*filter(None, [account.system]), *key]
        runs = combined(np.zeros(len(account), dtype=np.intp), *(account.labels(name).codes for name in naming))
        order = np.lexsort((steps, logged, runs))
        last = steps[order[np.append(np.diff(runs[order]) > 0, True)]]
        for name, rows in _drawn_rows(account, logged):
            points.setdefault(name, []).append((steps[rows], values.parsed()[rows]))
        ends = f"{last.min():g} to {last.max():g}" if np.ptp(last) else f"{last[0]:g}"
        account.regive(columns[0], "step", f"the last, {ends}")
        scored = np.bincount(runs, logged) > 0
        account.keep((steps == last[runs]) & (logged | ~scored[runs]))
    return {name: _curve(*map(np.concatenate, zip(*each, strict=True))) for name, each in points.items()}


def _drawn_rows(account: Account, logged: Bools) -> list[tuple[str, Bools]]:
    """Each system's rows of the first metric."""
    if account.having("ref") or account.numbers(account.values[0]) is None:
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
