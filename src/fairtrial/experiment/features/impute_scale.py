"""Imputing, scaling, one-hot encoding and TF-IDF, learned from one training part.

Written by hand on arrays that are encoded once: scikit-learn's ColumnTransformer takes 15 ms or more for
each part, which is longer than most linear fits. A test holds the two equal.
"""

import numpy as np
from scipy import sparse

from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.experiment.features.encoding import Encoded, Encoder


class Preparation:
    def __init__(self, encoder: Encoder, train: Encoded, *, scale: bool) -> None:
        self._encoder = encoder
        gaps = np.isnan(train.numbers)
        self._flagged = np.flatnonzero(gaps.any(axis=0))
        # Every column gets a median, since a test row may lack a value that all training rows have.
        self._medians = np.median(train.numbers, axis=0)
        for column in self._flagged:
            known = train.numbers[~gaps[:, column], column]
            self._medians[column] = np.median(known) if len(known) else 0
        self._centre, self._spread = np.zeros(1), np.ones(1)
        if scale:
            filled = self._numbers(train)
            self._centre = filled.mean(axis=0)
            self._spread = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 1)

        sizes = [len(known) + 2 for known in encoder.categories.values()]
        self._offsets = np.cumsum([0, *sizes])[:-1]
        self._seen = np.bincount((train.codes + self._offsets).ravel(), minlength=sum(sizes)) > 0
        self._words = [_word_weights(counts) for counts in train.counts]
        self._reach = None
        if train.matrix is not None and scale:
            largest = abs(train.matrix).max(axis=0).toarray().ravel()
            self._reach = sparse.diags(1 / np.where(largest > 0, largest, 1))

    def apply(self, rows: Encoded) -> Matrix:
        from sklearn.preprocessing import normalize

        numbers = (self._numbers(rows) - self._centre) / self._spread
        blocks = [self._one_hot(rows.codes)] if self._seen.any() else []
        for counts, (kept, weights) in zip(rows.counts, self._words, strict=True):
            weighted = counts[:, kept] @ sparse.diags(weights) if len(kept) else counts[:, kept]
            blocks.append(normalize(weighted) if min(weighted.shape) else weighted)
        if rows.matrix is not None:
            blocks.append(rows.matrix if self._reach is None else rows.matrix @ self._reach)
        if self._encoder.sparse:
            return sparse.hstack([sparse.csr_matrix(numbers), *blocks], format="csr").sorted_indices()
        return np.hstack([numbers, *(block.toarray() for block in blocks)])

    def names(self) -> list[str]:
        """Of the columns of a dense result."""
        encoder = self._encoder
        numbers = [*encoder.number_names, *(f"{encoder.number_names[at]} missing" for at in self._flagged)]
        levels = [f"{name}_{level}" for name, known in encoder.categories.items() for level in ("missing", "", *known)]
        words = [
            f"{name}_{word}"
            for (name, vocabulary), (kept, _) in zip(encoder.vocabularies.items(), self._words, strict=True)
            for word in vocabulary.get_feature_names_out()[kept]
        ]
        return [*numbers, *(level for level, seen in zip(levels, self._seen, strict=True) if seen), *words]

    def _numbers(self, rows: Encoded) -> Floats:
        gaps = np.isnan(rows.numbers)
        return np.hstack([np.where(gaps, self._medians, rows.numbers), gaps[:, self._flagged]])

    def _one_hot(self, codes: Ints) -> Matrix:
        levels = codes + self._offsets
        known = self._seen[levels]
        columns = (np.cumsum(self._seen) - 1)[levels[known]]
        starts = np.concatenate([[0], known.sum(axis=1).cumsum()])
        return sparse.csr_matrix((np.ones(len(columns)), columns, starts), shape=(len(codes), self._seen.sum()))


def _word_weights(counts: Matrix) -> tuple[Ints, Floats]:
    """The words of the training part, and their smoothed inverse document frequencies."""
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.flatnonzero(documents)
    return kept, np.log((1 + counts.shape[0]) / (1 + documents[kept])) + 1
