"""The user's own functions and scikit-learn's scorers as metrics.

A function is called anew for each resample, or else once for each item. A scorer's loss keeps its own sign, and is
better when lower. A scorer has no public way to show its function, so this file reads `_score_func`, `_kwargs`,
`_sign` and `_response_method`. Look here when an upgrade breaks its tests.
"""

import copy
import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.containers import copied, is_copied_whole
from fairtrial.core.edits import Watch
from fairtrial.core.errors import InputError, with_flags
from fairtrial.core.predictions import Items
from fairtrial.core.progress import reported
from fairtrial.core.user_code import is_per_item
from fairtrial.core.wording import described
from fairtrial.metrics.metric import UNBOUNDED, Metric, UndefinedScoreError, Weighted, mean_of
from fairtrial.metrics.probabilistic import belief, probabilities

# scikit-learn's names. Without them its own functions would get labels for scores.
_BELIEF_NAMES = {"y_score", "y_prob", "y_proba", "probabilities", "probs", "proba"}

OUR_NAMES = {
    "average_precision": "average-precision",
    "balanced_accuracy": "balanced-accuracy",
    "f1_macro": "f1-macro",
    "f1_micro": "f1-micro",
    "matthews_corrcoef": "mcc",
    "neg_brier_score": "brier",
    "neg_log_loss": "log-loss",
    "neg_mean_absolute_error": "mae",
    "neg_mean_absolute_percentage_error": "mape",
    "neg_mean_squared_error": "mse",
    "neg_median_absolute_error": "median-ae",
    "neg_root_mean_squared_error": "rmse",
    "roc_auc": "auc",
}
"""Ours resample far sooner than a call of theirs for each resample."""


_MEND = "Mend that item, or the function."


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


class FunctionError(InputError):
    """The user's function failed, on the item in this `row` if that is known."""

    def __init__(self, name: str, error: Exception, remedy: str, row: int | None, place: str | None = None) -> None:
        place = place or (None if row is None else f"item {row + 1:,}")
        super().__init__(f"The metric {name} failed{f' on {place}' if place else ''}: {described(error)}. {remedy}")
        self.row, self._said = row, (name, error, remedy)

    def at(self, place: str) -> "FunctionError":
        return FunctionError(*self._said, self.row, place)

    def __reduce__(self) -> tuple[Any, ...]:
        # It may have to leave a worker, which the user's own error may be unable to.
        return InputError, (with_flags(self),)


def from_function(name: str, function: Callable[..., Any], labels: Values | None = None) -> Metric:
    """`function(truth, predicted)`, or `function(scores)` where there is no truth. An item may be any object.

    `labels` turns positions among the classes back into the labels that the user knows.
    """
    parameters, python_name = parameter_names(function), function_name(function)
    wants_beliefs = labels is not None and (not _BELIEF_NAMES.isdisjoint(parameters[1:2]) or python_name == "log_loss")

    def statistics(items: Items) -> Values:
        if labels is None:
            return side_by_side(items)
        if not wants_beliefs:
            return _stacked([labels[items.truth], labels[items.predicted]])
        given = probabilities(items)
        return _stacked([labels[items.truth], given[:, 1] if given.shape[1] == 2 else given])

    def item_scores(items: Items) -> list[float]:
        rows = statistics(items)

        def scores() -> list[float]:
            each = reported(rows, len(rows), f"scoring a system on {name}")
            return [item_score(name, function, row, at) for at, row in enumerate(each)]

        return watch_of(rows.flat).scored(f"The metric {name}", scores)

    reads: Literal["probabilities", "predictions"] = "probabilities" if wants_beliefs else "predictions"
    if is_per_item(function):
        return dataclasses.replace(mean_of(name, item_scores, bounds=UNBOUNDED), reads=reads)

    def from_rows(rows: Values) -> Weighted:
        columns = [_natural(column) for column in rows.T]
        of_text = all(isinstance(value, str) for column in columns if column.dtype == object for value in column)

        def argument(drawn: Values) -> Any:
            # Drawing has copied the numbers already, and text cannot be edited.
            if drawn.dtype != object:
                return drawn
            return drawn.tolist() if of_text else copied(drawn.tolist())

        def on(drawn: Ints, **more: Floats) -> float:
            return float(function(*(argument(column[drawn]) for column in columns), **more))

        def call(weights: Floats) -> float:
            whole = bool((weights == weights.round()).all())
            if not whole and "sample_weight" not in parameters:
                raise InputError(f"The metric {name} cannot take weights. Give it a sample_weight parameter.")
            drawn = np.repeat(np.arange(len(weights)), weights.astype(int)) if whole else np.flatnonzero(weights)
            try:
                return on(drawn) if whole else on(drawn, sample_weight=weights[drawn])
            except Exception as error:
                row = _failing_item(on, len(rows), error) if (weights == 1).all() else None
                takes = "(truth, predicted)" if len(columns) == 2 else "the scores"
                remedy = f"It must take {takes} of all items and return one number."
                if row is None:
                    remedy += " If it is written for one item, mark it with @fairtrial.per_item."
                raise FunctionError(name, error, remedy if row is None else f"{_MEND} {remedy}", row) from error

        def checked(weights: Floats) -> float:
            # The call on all items comes before any resample, and shows whether the function edits them.
            if (weights == 1).all():
                return watch_of(rows.flat).scored(f"The metric {name}", functools.partial(call, weights))
            return call(weights)

        return lambda weights: np.array([checked(row) for row in weights])

    return Metric(
        name,
        statistics,
        from_rows=from_rows,
        costly=True,
        reads=reads,
        undefined_when="the function returns no finite number",
    )


def watch_of(values: Iterable[Any]) -> Watch:
    return Watch(value for value in values if not is_copied_whole(value))


def side_by_side(items: Items) -> Values:
    """The arguments of the function, in a row for each item."""
    return _stacked([items.predicted] if items.truth is None else [items.truth, items.predicted])


def _stacked(columns: Sequence[Any]) -> Values:
    return np.column_stack([np.fromiter(column, dtype=object) for column in columns])


def item_score(name: str, function: Callable[..., Any], row: Values, at: int) -> float:
    try:
        score = float(function(*map(copied, row)))
    except Exception as error:
        takes = "truth and prediction" if len(row) == 2 else "score"
        remedy = f"{_MEND} It must take one item's {takes}, and return one number."
        raise FunctionError(name, error, remedy, at) from error
    if not math.isfinite(score):
        raise UndefinedScoreError(f"the function returns {score} for item {at + 1:,}")
    return score


def _failing_item(on: Callable[[Ints], float], count: int, error: Exception) -> int | None:
    """Found by halving. None if the function fails on every part, since then the fault is not that of an item."""

    def fails(rows: Ints) -> bool:
        try:
            on(rows)
        except Exception as other:
            return described(other) == described(error)
        return False

    rows, some_pass = np.arange(count), False
    while len(rows) > 1:
        failing = list(filter(fails, np.array_split(rows, 2)))
        if not failing:
            return None
        rows, some_pass = failing[0], some_pass or len(failing) == 1
    return int(rows[0]) if some_pass else None


def _natural(column: Values) -> Values:
    """NumPy's values, and its arrays of one shape, as one array. Anything else reaches the function as a list."""
    if not all(isinstance(value, np.generic) or type(value) is np.ndarray for value in column):
        return column
    alike = isinstance(column[0], np.generic) or len({value.shape for value in column}) == 1
    return np.array(column.tolist()) if alike else column


def is_scorer(function: Any) -> bool:
    return type(function).__module__.startswith("sklearn.") and hasattr(function, "_score_func")


def is_of_sklearn(function: Any) -> bool:
    """A scorer that `make_scorer` made of the user's own function is not."""
    function = function._score_func if is_scorer(function) else function
    return str(getattr(getattr(function, "func", function), "__module__", "")).startswith("sklearn.")


def is_gain(scorer: Any) -> bool:
    return bool(scorer._sign > 0)


def named_scorer(name: str) -> Any:
    from sklearn.metrics import get_scorer, get_scorer_names

    known = get_scorer_names()
    return next((get_scorer(spelled) for spelled in (name, f"neg_{name}") if spelled in known), None)


def scorer_name(scorer: Any) -> str:
    """The name of its function with its settings, so that two scorers of one function differ."""
    settings = [f"{key}={value}" for key, value in scorer._kwargs.items() if value is not None]
    return ":".join([function_name(scorer._score_func), *settings])


def with_positive(function: Any, label: Any) -> Any:
    """Give a scorer that needs a positive class and names none this `label`. Anything else stays as it is."""
    if not is_scorer(function) or "pos_label" in function._kwargs or not _is_of_one_class(function):
        return function
    return _with_settings(function, {"pos_label": label})


def on_codes(scorer: Any, labels: Sequence[Any]) -> Any:
    """Adapt a scorer to classes that are numbered by their place in `labels`. None unless it is scikit-learn's."""
    if not is_scorer(scorer) or not str(getattr(scorer._score_func, "__module__", "")).startswith("sklearn."):
        return None
    settings, codes = dict[str, Any](), {label: at for at, label in enumerate(labels)}
    if _is_of_one_class(scorer):
        default = inspect.signature(scorer._score_func).parameters["pos_label"].default
        if (positive := scorer._kwargs.get("pos_label", default)) in codes:
            settings["pos_label"] = codes[positive]
    if scorer._kwargs.get("labels") is not None:
        settings["labels"] = [codes[label] for label in scorer._kwargs["labels"] if label in codes]
    return _with_settings(scorer, settings)


def _is_of_one_class(scorer: Any) -> bool:
    takes = "pos_label" in inspect.signature(scorer._score_func).parameters
    return takes and scorer._kwargs.get("average", "binary") == "binary"


def _with_settings(scorer: Any, settings: dict[str, Any]) -> Any:
    changed = copy.copy(scorer)
    changed._kwargs = scorer._kwargs | settings
    return changed


def _methods(scorer: Any) -> list[str]:
    method = scorer._response_method
    return [method] if isinstance(method, str) else list(method)


def of_callable(name: str, function: Callable[..., Any], labels: Values | None = None) -> Metric:
    """Make a metric of a scorer, or else of a function of the truth and the predictions."""
    if is_scorer(function):
        return _of_scorer(name, function, labels)
    if parameter_names(function)[:2] in (["estimator", "X"], ["model", "X"], ["clf", "X"], ["est", "X"]):
        raise InputError(
            f"The metric {name} takes a model, but scores come from stored predictions. "
            "Write it as a function of (truth, predicted), or with make_scorer."
        )
    return from_function(name, function, labels)


def _of_scorer(name: str, scorer: Any, labels: Values | None) -> Metric:
    function = functools.partial(scorer._score_func, **scorer._kwargs)
    metric, methods = from_function(name, function, labels), _methods(scorer)
    if labels is None or methods[0] == "predict":
        return metric
    asked = getattr(inspect.signature(function).parameters.get("pos_label"), "default", None)
    positive = next((at for at, label in enumerate(labels.tolist()) if label == asked), len(labels) - 1)
    by_order = methods[0] == "decision_function" and len(labels) == 2

    def statistics(items: Items) -> Values:
        if by_order:
            beliefs: Any = belief(items, positive) if items.scores is not None else probabilities(items)[:, positive]
        else:
            beliefs = probabilities(items)[:, positive] if len(labels) == 2 else probabilities(items)
        return _stacked([labels[items.truth], beliefs])

    return dataclasses.replace(metric, statistics=statistics, reads="ordering" if by_order else "probabilities")
