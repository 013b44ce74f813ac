"""Turning columns into the numbers that a built-in learner is fitted on.

An `Encoder` makes arrays of numbers, category codes and word counts, once for the table, and learns nothing from the
rows. A `Preparation` learns imputing, scaling, one-hot encoding and TF-IDF from one training part.

Written by hand, since scikit-learn's ColumnTransformer takes 15 ms or more for each part, which is longer than most
linear fits. A test holds the two equal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairtrial.core.arrays import Bools, Floats, Ints, Matrix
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


@dataclass(frozen=True, eq=False)
class Preparation:
    """What one training part teaches about its columns: medians, scales, levels and word weights."""

    encoder: Encoder
    flagged: Ints
    """The columns of numbers that had gaps. Each gets a further column that marks them."""
    medians: Floats
    centre: Floats
    spread: Floats
    offsets: Ints
    """Where the levels of each categorical column begin, among those of all."""
    seen: Bools
    """For each level, whether a training row has it."""
    words: list[tuple[Ints, Floats]]
    reach: Matrix
    """Scales each column of a sparse matrix by its largest value."""

    @classmethod
    def learned(cls, encoder: Encoder, train: Encoded, *, scale: bool) -> "Preparation":
        gaps = np.isnan(train.numbers)
        flagged = np.flatnonzero(gaps.any(axis=0))
        # Every column gets a median, since a test row may lack a value that all training rows have.
        medians = np.median(train.numbers, axis=0)
        for column in flagged:
            known = train.numbers[~gaps[:, column], column]
            medians[column] = np.median(known) if len(known) else 0
        centre, spread = np.zeros(1), np.ones(1)
        if scale:
            filled = _filled(train.numbers, medians, flagged)
            centre = filled.mean(axis=0)
            spread = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 1)

        sizes = [len(known) + 2 for known in encoder.categories.values()]
        offsets = np.cumsum([0, *sizes])[:-1]
        seen = np.bincount((train.codes + offsets).ravel(), minlength=sum(sizes)) > 0
        words = [_word_weights(counts) for counts in train.counts]
        reach = None
        if train.matrix is not None and scale:
            largest = abs(train.matrix).max(axis=0).toarray().ravel()
            reach = sparse.diags(1 / np.where(largest > 0, largest, 1))
        return cls(encoder, flagged, medians, centre, spread, offsets, seen, words, reach)

    def apply(self, rows: Encoded, *, as_codes: bool = False) -> Matrix:
        from sklearn.preprocessing import normalize

        numbers = (_filled(rows.numbers, self.medians, self.flagged) - self.centre) / self.spread
        blocks = [self._one_hot(rows.codes)] if self.seen.any() and not as_codes else []
        if as_codes:
            numbers = np.hstack([self._numbered(rows.codes), numbers])
        for counts, (kept, weights) in zip(rows.counts, self.words, strict=True):
            weighted = counts[:, kept] @ sparse.diags(weights) if len(kept) else counts[:, kept]
            blocks.append(normalize(weighted) if min(weighted.shape) else weighted)
        if rows.matrix is not None:
            blocks.append(rows.matrix if self.reach is None else rows.matrix @ self.reach)
        if self.encoder.sparse:
            return sparse.hstack([sparse.csr_matrix(numbers), *blocks], format="csr").sorted_indices()
        return np.hstack([numbers, *(block.toarray() for block in blocks)])

    def names(self) -> list[str]:
        """Return the names of the columns that `apply` gives, where its result is dense."""
        encoder = self.encoder
        numbers = encoder.number_names
        marks = [f"{numbers[at]} missing" for at in self.flagged]
        levels = [f"{name}_{level}" for name, known in encoder.categories.items() for level in ("missing", "", *known)]
        words = [
            f"{name}_{word}"
            for (name, vocabulary), (kept, _) in zip(encoder.vocabularies.items(), self.words, strict=True)
            for word in vocabulary.get_feature_names_out()[kept]
        ]
        return [*numbers, *marks, *(level for level, seen in zip(levels, self.seen, strict=True) if seen), *words]

    def _numbered(self, codes: Ints) -> Floats:
        """Each level's place among those that the training part has in its column. Any other level is -1."""
        levels = codes + self.offsets
        before: Ints = np.cumsum(self.seen) - self.seen
        return np.where(self.seen[levels], before[levels] - before[self.offsets], -1.0)

    def _one_hot(self, codes: Ints) -> Matrix:
        levels = codes + self.offsets
        known = self.seen[levels]
        columns = (np.cumsum(self.seen) - 1)[levels[known]]
        starts = np.concatenate([[0], known.sum(axis=1).cumsum()])
        return sparse.csr_matrix((np.ones(len(columns)), columns, starts), shape=(len(codes), self.seen.sum()))


def _filled(numbers: Floats, medians: Floats, flagged: Ints) -> Floats:
    gaps = np.isnan(numbers)
    return np.hstack([np.where(gaps, medians, numbers), gaps[:, flagged]])


def _word_weights(counts: Matrix) -> tuple[Ints, Floats]:
    """The words of the training part, and their smoothed inverse document frequencies."""
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.flatnonzero(documents)
    return kept, np.log((1 + counts.shape[0]) / (1 + documents[kept])) + 1
