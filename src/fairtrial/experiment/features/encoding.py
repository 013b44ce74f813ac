"""Columns as arrays of numbers, category codes and word counts. Nothing here learns from the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.core.dataset import ColumnKind, Inputs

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


@dataclass(frozen=True, eq=False)
class Encoder:
    """Numbers every category and word of the table. A training part later keeps only those that it has."""

    kinds: dict[str, ColumnKind]
    matrix_names: tuple[str, ...]
    categories: dict[str, Any]
    """For each categorical column, a pandas index of its values."""
    vocabularies: dict[str, Any]
    """For each column of text, a fitted CountVectorizer."""
    wide_matrix: bool
    """The matrix stays sparse, and is not among the numbers."""
    sparse: bool

    @classmethod
    def of(cls, inputs: Inputs, columns: Sequence[str]) -> "Encoder":
        from sklearn.feature_extraction.text import CountVectorizer

        kinds = {name: inputs.kinds[name] for name in columns if name in inputs.kinds}
        matrix_names = tuple(name for name in columns if name not in kinds)
        categories, vocabularies = {}, {}
        for name, kind in kinds.items():
            if kind == "category":
                categories[name] = pd.Index(sorted(inputs.frame[name].dropna().unique()), dtype=object)
            elif kind == "text":
                # The added word keeps a column with no word of its own from being an error.
                texts = [*inputs.frame[name].dropna(), "__"]
                vocabularies[name] = CountVectorizer(token_pattern=_TOKEN, dtype=float).fit(texts)
        wide_matrix = sparse.issparse(inputs.matrix) and len(matrix_names) > _DENSE_WIDTH
        is_sparse = wide_matrix or _levels_and_words(categories, vocabularies) > _DENSE_WIDTH
        return cls(kinds, matrix_names, categories, vocabularies, wide_matrix, is_sparse)

    @property
    def number_names(self) -> list[str]:
        names = [
            *self._columns("number"),
            *(f"{name} {part}" for name in self._columns("date") for part in _DATE_PARTS),
        ]
        return names if self.wide_matrix else [*names, *self.matrix_names]

    @property
    def width(self) -> int:
        numbers = len(self._columns("number")) + len(self._columns("date")) * len(_DATE_PARTS) + len(self.matrix_names)
        return numbers + _levels_and_words(self.categories, self.vocabularies)

    def encode(self, inputs: Inputs) -> Encoded:
        frame, matrix = inputs.frame, matrix_columns(inputs, self.matrix_names)
        numbers = [
            frame[self._columns("number")].to_numpy(dtype=float),
            *(_date_parts(frame[name]) for name in self._columns("date")),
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

    def _columns(self, kind: str) -> list[str]:
        return [name for name, found in self.kinds.items() if found == kind]


def _levels_and_words(categories: dict[str, Any], vocabularies: dict[str, Any]) -> int:
    words = sum(len(vocabulary.vocabulary_) for vocabulary in vocabularies.values())
    return sum(map(len, categories.values())) + words


def matrix_columns(inputs: Inputs, names: Sequence[str]) -> Matrix:
    if not names:
        return None
    if tuple(names) == inputs.matrix_names:
        return inputs.matrix
    places = {name: at for at, name in enumerate(inputs.matrix_names)}
    return inputs.matrix[:, [places[name] for name in names]]


def _date_parts(dates: Any) -> Floats:
    days = (dates - pd.Timestamp("2000-01-01")) / pd.Timedelta(days=1)
    return np.column_stack([days, dates.dt.month, dates.dt.day_of_week, dates.dt.hour]).astype(float)
