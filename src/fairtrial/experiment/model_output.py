"""What a fitted model says about some rows, checked and put in the form that metrics read.

Where an answer carries labels, its rows are matched by their index and its columns by their names.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.containers import as_rows
from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import LearnerError
from fairtrial.core.predictions import Items
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import counted, listing
from fairtrial.experiment.fitting.anatomy import can
from fairtrial.experiment.fitting.per_target import chance_of_label

_AS_IT_IS = "To pass it on as it is to a metric function of your own, use --task structured"


@dataclass(frozen=True, eq=False)
class Output:
    """A model's answers for some rows, as it gave them."""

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


def side_by_side(outputs: Sequence[Output]) -> Output:
    """Those of several targets as one."""
    probabilities = None
    if all(one.probabilities is not None for one in outputs):
        probabilities = np.column_stack([chance_of_label(one.probabilities, one.classes) for one in outputs])
    completed = float(np.mean([one.completed for one in outputs]))
    return Output(np.column_stack([one.predicted for one in outputs]), None, probabilities, completed=completed)


def output_of_rule(answer: Any, dataset: Dataset) -> Output:
    """A function gives a prediction for each row, or a column of probabilities for each class or label."""
    if dataset.layout.form == "labels":
        values = _of_each_target(answer, dataset.layout.target_names, "prediction")
        are_chances = 0 <= values.min() <= values.max() <= 1 and (values % 1).any()
        return Output(values > 0.5, None, values) if are_chances else Output(values)
    if dataset.layout.form != "single":
        return Output(answer)
    answer = _as_pandas(answer)
    values, names = np.asarray(answer), dataset.layout.class_names
    if dataset.classes is None or values.shape[1:] != (len(names),):
        return Output(values)
    values = values[:, np.argsort(_column_classes(answer, names, range(len(names))))]
    return Output(dataset.classes[values.argmax(axis=1)], dataset.classes, values)


def as_items(output: Output, dataset: Dataset, rows: Ints) -> Items:
    """Check the output for these rows, and turn its labels and columns into positions among the classes."""
    if dataset.layout.form == "objects":
        return Items(dataset.truth[rows], _untouched(output.predicted, len(rows)))
    if dataset.layout.form != "single":
        return _of_several(output, dataset, rows)
    predicted = np.asarray(_as_pandas(output.predicted))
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
        given = _finite(beliefs := _as_pandas(output.probabilities), "probability")
        named = _column_classes(beliefs, names, columns.tolist())
        if given.shape != (len(rows), len(named)) or given.min() < -1e-9 or np.abs(given.sum(axis=1) - 1).max() > 1e-3:
            raise LearnerError(
                f"its probabilities must have a column for each of {len(columns)} classes, and add up to 1 in each row"
            )
        probabilities = np.zeros((len(rows), len(names)))
        probabilities[:, named] = given
    if output.scores is not None and len(names) == 2 and np.ndim(output.scores) == 1:
        scores = _finite(output.scores, "score") * (1 if columns[1] == 1 else -1)
    return Items(truth, _positions(predicted.ravel(), dataset), probabilities, scores)


def _untouched(predicted: Any, rows: int) -> Values:
    in_order = hasattr(predicted, "shape") or isinstance(predicted, Sequence | Iterator)
    if not in_order or isinstance(predicted, str) or getattr(predicted, "shape", None) == ():
        raise LearnerError(f"it gave a {type(predicted).__name__}. It must give a list or an array, in the rows' order")
    return _one_a_row(as_rows(predicted), rows)


def _one_a_row(predicted: Values, rows: int) -> Values:
    if len(predicted) != rows:
        raise LearnerError(f"it gave {counted(len(predicted), 'prediction')} for {rows} rows. It must give one a row")
    return predicted


def _of_several(output: Output, dataset: Dataset, rows: Ints) -> Items:
    truth, names = dataset.truth[rows], dataset.layout.target_names
    predicted = _one_a_row(_of_each_target(output.predicted, names, "prediction"), len(rows))
    if dataset.layout.form == "numbers":
        return Items(truth, predicted)
    if len(stray := predicted[(predicted != 0) & (predicted != 1)]):
        raise LearnerError(f"it predicted {stray[0]:g} for a label, which must be 0 or 1. {_AS_IT_IS}")
    if output.probabilities is None:
        return Items(truth, predicted.astype(np.intp))
    chances = _of_each_target(label_chances(output.probabilities, output.classes), names, "probability")
    if len(chances) != len(rows) or chances.min() < -1e-9 or chances.max() > 1 + 1e-9:
        raise LearnerError("its probabilities must have a row for each test row, and lie between 0 and 1")
    return Items(truth, predicted.astype(np.intp), chances)


def label_chances(probabilities: Any, classes: Any) -> Any:
    """A column for each label. Some of scikit-learn's models give a list instead, with the classes of each."""
    if not isinstance(probabilities, list) or np.ndim(probabilities[0]) != 2:
        return probabilities
    each = classes if isinstance(classes, list) else [None] * len(probabilities)
    return np.column_stack([chance_of_label(*one) for one in zip(probabilities, each, strict=True)])


def _of_each_target(answer: Any, names: Sequence[str], noun: str) -> Floats:
    answer = _as_pandas(answer.toarray() if hasattr(answer, "toarray") else answer)
    try:
        values = _finite(answer, noun)
    except (TypeError, ValueError):
        raise LearnerError(f"it gave a {noun} that is no row of {len(names)} numbers. {_AS_IT_IS}") from None
    if values.shape[1:] != (len(names),):
        raise LearnerError(
            f"its {noun} has shape {values.shape}, and needs a column for each of {len(names)} targets. {_AS_IT_IS}"
        )
    return values[:, np.argsort(_column_classes(answer, names, range(len(names))))]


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
    places = _class_places(names)
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    for label in map(label_text, distinct):
        if label not in places:
            raise LearnerError(f'it predicted "{label}", which is none of the classes ({listing(names)})')
    return np.array([places[label_text(label)] for label in distinct], dtype=np.intp).take(np.asarray(codes, np.intp))


def in_row_order(answer: Any, rows: Any) -> Any:
    """Return the answer in the order of `rows`. An answer that names its columns becomes a pandas frame.

    A list is in order, and stays as it is, since its entries may be objects that only the user's metric understands.
    """
    answer = answer if isinstance(answer, list) else _as_pandas(answer)
    if not isinstance(answer, pd.Series | pd.DataFrame) or len(answer) != np.shape(rows)[0]:
        return answer
    index, positions = answer.index, pd.RangeIndex(len(answer))
    asked = rows.index if isinstance(rows, pd.Series | pd.DataFrame) else positions
    if index.equals(asked) or index.equals(positions) or index.nlevels > 1:
        return answer
    columns = {name: pd.Index(column) for name, column in rows.items()} if isinstance(rows, pd.DataFrame) else {}
    if any(map(index.equals, columns.values())):
        # It was looked up by a column, row by row.
        return answer
    for labels in (columns.get(index.name), asked, positions):
        if labels is not None and labels.is_unique and index.is_unique and labels.isin(index).all():
            return answer.iloc[index.get_indexer(labels)]
    if _is_shuffled(index, asked):
        raise LearnerError(
            "its index puts the test rows in another order, but does not name each of them once. "
            "Return one answer for each row, under the index that it was given"
        )
    return answer


def _as_pandas(answer: Any) -> Any:
    if type(answer) is np.ndarray or isinstance(answer, pd.Series | pd.DataFrame):
        return answer
    if isinstance(answer, Mapping):
        return pd.DataFrame(dict(answer)) if all(map(pd.api.types.is_list_like, answer.values())) else pd.Series(answer)
    if isinstance(answer, list) and answer and isinstance(answer[0], Mapping):
        return pd.DataFrame(answer)
    if hasattr(answer, "columns") and hasattr(answer, "to_numpy"):
        return pd.DataFrame(answer.to_numpy(), columns=list(answer.columns))
    return answer


def _is_shuffled(index: "pd.Index[Any]", asked: "pd.Index[Any]") -> bool:
    """Whether the index names most of the rows, out of order. One that names few is about something else."""
    if not asked.is_unique or not pd.api.types.is_integer_dtype(index):
        return False
    labels = index.to_numpy()
    in_batches = labels[0] == 0 and ((np.diff(labels) == 1) | (labels[1:] == 0)).all()
    places = asked.get_indexer(index)
    places = places[places >= 0]
    return not in_batches and len(np.unique(places)) > len(asked) / 2 and bool((np.diff(places) < 0).any())


def _class_places(classes: Sequence[str]) -> dict[str, int]:
    """The position that each spelling of a class stands for."""
    if tuple(classes) in (("0", "1"), ("False", "True")):
        return {"0": 0, "1": 1, "False": 0, "True": 1}
    return {name: at for at, name in enumerate(classes)}


def _column_classes(answer: Any, classes: Sequence[str], by_position: Sequence[int]) -> list[int]:
    """The class of each column, as a position among `classes`. Names overrule `by_position`."""
    if not isinstance(answer, pd.DataFrame) or answer.columns.equals(pd.RangeIndex(answer.shape[1])):
        return list(by_position)
    names, places = list(map(label_text, answer.columns)), _class_places(classes)
    named = [places.get(name) for name in names]
    if None in named:
        named = [_mentioned(name, classes) if at is None else at for name, at in zip(names, named, strict=True)]
    known = [at for at in named if at is not None]
    if len(set(known)) == len(names):
        return known
    in_place = {at for at, usual in zip(named, by_position, strict=False) if at == usual}
    if set(known) - in_place:
        raise LearnerError(
            f"its columns ({listing(names)}) are not in the order of the classes "
            f"({listing(classes[at] for at in by_position)}), and do not name each once. Name each column as its class"
        )
    return list(by_position)


def _mentioned(column: str, classes: Sequence[str]) -> int | None:
    """Return the class in a column name such as "p_spam". "not_spam" names none, and nor does a bare number."""
    words, spelled = _words(column), [_words(name) for name in classes]
    found = [at for at, name in enumerate(spelled) if re.search(r"[^\W\d]", name) and name in words]
    if not found:
        return None
    longest = max(found, key=lambda at: len(spelled[at]))
    return None if {"not", "non", "no"} & set(words.replace(spelled[longest], " ").split()) else longest


def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", name.casefold())) + " "
