"""Imputing, scaling, one-hot encoding and TF-IDF, learned from one training part.

Written by hand on arrays that are encoded once: scikit-learn's ColumnTransformer takes 15 ms or more for
each part, which is longer than most linear fits. A test holds the two equal.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fairtrial.core.arrays import Bools, Floats, Ints, Matrix
from fairtrial.experiment.features.encoding import Encoded, Encoder


@dataclass(frozen=True, eq=False)
class Preparation:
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
        """Of the columns of a dense result."""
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
