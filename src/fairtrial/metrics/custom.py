"""A user's own function as a metric. It is called anew for each resample, or else once for each item."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from fairtrial.core.arrays import Floats, Values
from fairtrial.core.errors import InputError
from fairtrial.core.per_item import is_per_item
from fairtrial.core.predictions import Items
from fairtrial.core.progress_log import reported
from fairtrial.core.wording import described
from fairtrial.metrics.metric import UNBOUNDED, Metric, UndefinedScoreError, Weighted, mean_of
from fairtrial.metrics.probabilistic import probabilities

# scikit-learn's names. Without them its own functions would get labels for scores.
_BELIEF_NAMES = {"y_score", "y_prob", "y_proba", "probabilities", "probs", "proba"}


def function_name(function: Any) -> str:
    if isinstance(function, functools.partial):
        return function_name(function.func)
    return str(getattr(function, "__name__", type(function).__name__))


def parameter_names(function: Callable[..., Any]) -> list[str]:
    """Empty where Python cannot see the signature, as for some functions written in C."""
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []


def from_function(name: str, function: Callable[..., Any], labels: Values | None = None) -> Metric:
    """`function(truth, predicted)`, or `function(scores)` where there is no truth.

    `labels` turns positions among the classes back into the labels that the user knows.
    """
    parameters, python_name = parameter_names(function), function_name(function)
    wants_beliefs = labels is not None and (not _BELIEF_NAMES.isdisjoint(parameters[1:2]) or python_name == "log_loss")

    def statistics(items: Items) -> Values:
        columns = [items.predicted] if items.truth is None else [items.truth, items.predicted]
        if labels is not None:
            columns[0] = labels[items.truth]
            if wants_beliefs:
                given = probabilities(items)
                columns[1] = given[:, 1] if given.shape[1] == 2 else map(tuple, given)
            else:
                columns[1] = labels[items.predicted]
        return np.column_stack([np.fromiter(column, dtype=object) for column in columns])

    def item_scores(items: Items) -> list[float]:
        rows = reported(statistics(items), len(items.predicted), f"scoring a system on {name}")
        return [_item_score(name, function, row, at) for at, row in enumerate(rows, 1)]

    reads: Literal["probabilities", "predictions"] = "probabilities" if wants_beliefs else "predictions"
    if is_per_item(function):
        return dataclasses.replace(mean_of(name, item_scores, bounds=UNBOUNDED), reads=reads)

    def from_rows(rows: Values) -> Weighted:
        columns = [_natural(column) for column in rows.T]

        def call(weights: Floats) -> float:
            whole = bool((weights == weights.round()).all())
            if not whole and "sample_weight" not in parameters:
                raise InputError(f"The metric {name} cannot take weights. Give it a sample_weight parameter.")
            drawn = np.repeat(np.arange(len(weights)), weights.astype(int)) if whole else np.flatnonzero(weights)
            arguments = [column[drawn].tolist() if column.dtype == object else column[drawn] for column in columns]
            try:
                return float(function(*arguments, **({} if whole else {"sample_weight": weights[drawn]})))
            except Exception as error:
                raise InputError(
                    f"The metric {name} failed: {described(error)}. It must take "
                    f"{'(truth, predicted)' if len(columns) == 2 else 'the scores'} and return one number."
                ) from error

        return lambda weights: np.array([call(row) for row in weights])

    return Metric(
        name,
        statistics,
        from_rows=from_rows,
        costly=True,
        reads=reads,
        undefined_when="the function returns no finite number",
    )


def _item_score(name: str, function: Callable[..., Any], row: Values, number: int) -> float:
    try:
        score = float(function(*row))
    except Exception as error:
        raise InputError(
            f"The metric {name} failed on item {number:,}: {described(error)}. It must take one item's "
            f"{'truth and prediction' if len(row) == 2 else 'score'}, and return one number."
        ) from error
    if not math.isfinite(score):
        raise UndefinedScoreError(f"the function returns {score} for item {number:,}")
    return score


def _natural(column: Values) -> Values:
    """Numbers and labels as arrays; text and other objects stay objects, and reach the function as lists."""
    first = column[0]
    if isinstance(first, tuple):
        numeric = all(isinstance(value, np.floating) for value in first)
    else:
        numeric = isinstance(first, np.generic)
    return np.array(column.tolist()) if numeric else column
