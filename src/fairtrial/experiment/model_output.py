"""What a fitted model says about some rows, checked and put in the form that metrics read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import LearnerError
from fairtrial.core.label_text import label_text
from fairtrial.core.predictions import Items
from fairtrial.core.wording import listing
from fairtrial.experiment.fitting.anatomy import can
from fairtrial.experiment.labelled_answers import class_places, column_classes, in_row_order


@dataclass(frozen=True, eq=False)
class Output:
    predicted: Any
    classes: Any = None
    """The classes that the columns of `probabilities` stand for."""
    probabilities: Any = None
    scores: Any = None
    completed: float = 1.0
    """The share of the rounds asked for that were made."""
    rounds: int | None = None
    """Where a booster stopped early, how many were best."""


def output_of(model: Any, rows: Any, *, beliefs: bool, predicted: Any = None) -> Output:
    def asking(method: Callable[[Any], Any]) -> Any:
        # A method that sorts its frame in place must not disturb the next one, or the matching of the rows.
        return in_row_order(method(rows.copy(deep=False) if hasattr(rows, "iloc") else rows), rows)

    predicted = asking(model.predict) if predicted is None else in_row_order(predicted, rows)
    if not beliefs:
        return Output(predicted)
    classes = getattr(model, "classes_", None)
    probabilities = asking(model.predict_proba) if can(model, "predict_proba") else None
    binary = classes is not None and len(classes) == 2 and can(model, "decision_function")
    return Output(predicted, classes, probabilities, asking(model.decision_function) if binary else None)


def output_of_rule(answer: Any, dataset: Dataset) -> Output:
    """A function gives a prediction for each row, or a column of probabilities for each class."""
    values, names = np.asarray(answer), dataset.layout.class_names
    if dataset.classes is None or values.shape[1:] != (len(names),):
        return Output(values)
    values = values[:, np.argsort(column_classes(answer, names, range(len(names))))]
    return Output(dataset.classes[values.argmax(axis=1)], dataset.classes, values)


def as_items(output: Output, dataset: Dataset, rows: Ints) -> Items:
    predicted = np.asarray(output.predicted)
    if predicted.shape not in ((len(rows),), (len(rows), 1)):
        raise LearnerError(
            f"it gave predictions of shape {predicted.shape} for {len(rows)} rows. It must give one a row"
        )
    truth, names = dataset.truth[rows], dataset.layout.class_names
    if dataset.task == "regression":
        return Items(truth, _finite(predicted.ravel(), "prediction"))

    columns = np.arange(len(names)) if output.classes is None else _positions(np.asarray(output.classes), dataset)
    probabilities = scores = None
    if output.probabilities is not None:
        given = _finite(output.probabilities, "probability")
        named = column_classes(output.probabilities, names, columns.tolist())
        if given.shape != (len(rows), len(named)) or given.min() < -1e-9 or np.abs(given.sum(axis=1) - 1).max() > 1e-3:
            raise LearnerError(
                f"its probabilities must have a column for each of {len(columns)} classes, and add up to 1 in each row"
            )
        probabilities = np.zeros((len(rows), len(names)))
        probabilities[:, named] = given
    if output.scores is not None and len(names) == 2 and np.ndim(output.scores) == 1:
        scores = _finite(output.scores, "score") * (1 if columns[1] == 1 else -1)
    return Items(truth, _positions(predicted.ravel(), dataset), probabilities, scores)


def _finite(values: Any, noun: str) -> Floats:
    numbers = np.asarray(values, dtype=float)
    if not np.isfinite(numbers).all():
        raise LearnerError(f"it gave a {noun} that is NaN or infinite")
    return numbers


def _positions(labels: Values, dataset: Dataset) -> Ints:
    classes, names = dataset.classes, dataset.layout.class_names
    assert classes is not None
    if labels.dtype.kind == classes.dtype.kind:
        found = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
        if (classes[found] == labels).all():
            return found
    places = class_places(names)
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    for label in map(label_text, distinct):
        if label not in places:
            raise LearnerError(f'it predicted "{label}", which is none of the classes ({listing(names)})')
    return np.array([places[label_text(label)] for label in distinct], dtype=np.intp).take(np.asarray(codes, np.intp))
