"""Columns as arrays of numbers, category codes and word counts. Nothing here learns from the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.core.dataset import Inputs

_DENSE_WIDTH = 500
_TOKEN = r"[\u3040-\u9fff]|\b\w\w+\b"
_DATE_PARTS = ("days", "month", "weekday", "hour")


@dataclass(frozen=True, eq=False)
class Encoded:
    numbers: Floats
    codes: Ints
    """A column for each categorical one. 0 is missing, and 1 a category that the encoder has not met."""
    counts: list[Matrix]
    matrix: Matrix

    def take(self, rows: Ints) -> "Encoded":
        matrix = None if self.matrix is None else self.matrix[rows]
        return Encoded(self.numbers[rows], self.codes[rows], [counts[rows] for counts in self.counts], matrix)


class Encoder:
    """Numbers every category and word of the table. A training part later keeps only those that it has."""

    def __init__(self, inputs: Inputs, columns: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        self.kinds = {name: inputs.kinds[name] for name in columns if name in inputs.kinds}
        self.matrix_names = tuple(name for name in columns if name not in self.kinds)
        self.categories = {
            name: pd.Index(sorted(inputs.frame[name].dropna().unique()), dtype=object) for name in self._of("category")
        }
        # The added word keeps a column with no word of its own from being an error.
        self.vocabularies = {
            name: CountVectorizer(token_pattern=_TOKEN, dtype=float).fit([*inputs.frame[name].dropna(), "__"])
            for name in self._of("text")
        }
        self.number_names = [
            *self._of("number"),
            *(f"{name} {part}" for name in self._of("date") for part in _DATE_PARTS),
        ]
        self.wide_matrix = sparse.issparse(inputs.matrix) and len(self.matrix_names) > _DENSE_WIDTH
        self.number_names += [] if self.wide_matrix else self.matrix_names
        one_hot = sum(map(len, self.categories.values()))
        words = sum(len(vocabulary.vocabulary_) for vocabulary in self.vocabularies.values())
        self.sparse = self.wide_matrix or one_hot + words > _DENSE_WIDTH
        self.width = len(self.number_names) + one_hot + words + self.wide_matrix * len(self.matrix_names)

    def encode(self, inputs: Inputs) -> Encoded:
        frame, matrix = inputs.frame, matrix_columns(inputs, self.matrix_names)
        numbers = [
            frame[self._of("number")].to_numpy(dtype=float),
            *(_date_parts(frame[name]) for name in self._of("date")),
        ]
        if self.wide_matrix:
            matrix = sparse.csr_matrix(matrix, dtype=float, copy=True)
            # In a sparse column the median, which stands in for a missing number, is 0.
            np.nan_to_num(matrix.data, copy=False)
        elif matrix is not None:
            numbers.append(matrix.toarray() if sparse.issparse(matrix) else matrix)
            matrix = None
        codes = np.zeros((len(frame), len(self.categories)), dtype=np.intp)
        for at, (name, known) in enumerate(self.categories.items()):
            codes[:, at] = np.where(frame[name].isna(), 0, known.get_indexer(frame[name]) + 2)
        counts = [vocabulary.transform(frame[name].fillna("")) for name, vocabulary in self.vocabularies.items()]
        return Encoded(np.ascontiguousarray(np.hstack(numbers), dtype=float), codes, counts, matrix)

    def _of(self, kind: str) -> list[str]:
        return [name for name, found in self.kinds.items() if found == kind]


def matrix_columns(inputs: Inputs, names: Sequence[str]) -> Matrix:
    if not names:
        return None
    if tuple(names) == inputs.matrix_names:
        return inputs.matrix
    places = {name: at for at, name in enumerate(inputs.matrix_names)}
    return inputs.matrix[:, [places[name] for name in names]]


def _date_parts(dates: Any) -> Floats:
    days = (dates - pd.Timestamp("2000-01-01")) / pd.Timedelta(days=1)
    return np.column_stack([days, dates.dt.month, dates.dt.weekday, dates.dt.hour]).astype(float)
