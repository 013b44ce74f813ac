"""A learner's answers that carry labels: rows are matched by their index, and columns by their names."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.errors import LearnerError
from fairtrial.core.label_text import label_text
from fairtrial.core.wording import listing


def in_row_order(answer: Any, rows: Any) -> Any:
    """The answer to `rows`, in their order. Whatever names its columns becomes a pandas frame."""
    answer = _as_pandas(answer)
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
    if isinstance(answer, pd.Series | pd.DataFrame):
        return answer
    if isinstance(answer, Mapping):
        return pd.DataFrame(dict(answer)) if all(map(pd.api.types.is_list_like, answer.values())) else pd.Series(answer)
    if isinstance(answer, list) and answer and isinstance(answer[0], Mapping):
        return pd.DataFrame(answer)
    if hasattr(answer, "columns") and hasattr(answer, "to_numpy"):
        return pd.DataFrame(answer.to_numpy(), columns=list(answer.columns))
    return answer


def _is_shuffled(index: "pd.Index[Any]", asked: "pd.Index[Any]") -> bool:
    """It names most of the rows, out of order. An index that names few is about something else, such as neighbours."""
    if not asked.is_unique or not pd.api.types.is_integer_dtype(index):
        return False
    labels = index.to_numpy()
    in_batches = labels[0] == 0 and ((np.diff(labels) == 1) | (labels[1:] == 0)).all()
    places = asked.get_indexer(index)
    places = places[places >= 0]
    return not in_batches and len(np.unique(places)) > len(asked) / 2 and bool((np.diff(places) < 0).any())


def class_places(classes: Sequence[str]) -> dict[str, int]:
    """The position that each spelling of a class stands for."""
    if tuple(classes) in (("0", "1"), ("False", "True")):
        return {"0": 0, "1": 1, "False": 0, "True": 1}
    return {name: at for at, name in enumerate(classes)}


def column_classes(answer: Any, classes: Sequence[str], by_position: Sequence[int]) -> list[int]:
    """The class of each column, as a position among `classes`. Names overrule `by_position`."""
    if not isinstance(answer, pd.DataFrame) or answer.columns.equals(pd.RangeIndex(answer.shape[1])):
        return list(by_position)
    names, places = list(map(label_text, answer.columns)), class_places(classes)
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
    """The class in a name such as "p_spam". A denial names none, and nor does a number, which may count columns."""
    words, spelled = _words(column), [_words(name) for name in classes]
    found = [at for at, name in enumerate(spelled) if re.search(r"[^\W\d]", name) and name in words]
    if not found:
        return None
    longest = max(found, key=lambda at: len(spelled[at]))
    return None if {"not", "non", "no"} & set(words.replace(spelled[longest], " ").split()) else longest


def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", name.casefold())) + " "
