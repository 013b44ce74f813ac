"""Labels as integer codes, so that matching and counting rows are operations on arrays."""

import collections
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Ints

ABSENT = -1
"""The code of a row that has no label, and the place of a row that does not exist."""
_GLIMPSE = 1000


@dataclass(frozen=True, eq=False)
class Factor:
    """A label for each row, held as its position among the distinct labels."""

    codes: Ints
    labels: Sequence[str]

    @classmethod
    def of(cls, labels: Iterable[str]) -> "Factor":
        """The labels are numbered in order of first appearance."""
        listed = list(labels)
        # Ids mostly differ, and a set shows that in a third of the time that numbering them takes.
        if len(set(listed[:_GLIMPSE])) == len(listed[:_GLIMPSE]) and len(set(listed)) == len(listed):
            return cls(np.arange(len(listed)), listed)
        known = collections.defaultdict[str, int](itertools.count().__next__)
        return cls(np.fromiter(map(known.__getitem__, listed), np.intp, len(listed)), list(known))

    @classmethod
    def stacked(cls, factors: Sequence["Factor"]) -> "Factor":
        """The rows of one after those of another. Equal labels get one code."""
        # Systems mostly have the same list of labels, which then needs no looking up.
        if all(factor.labels is factors[0].labels or factor.labels == factors[0].labels for factor in factors):
            return cls(np.concatenate([factor.codes for factor in factors]), factors[0].labels)
        every = cls.of(label for factor in factors for label in factor.labels)
        starts = np.cumsum([len(factor.labels) for factor in factors])[:-1]
        recoded = (np.append(codes, ABSENT) for codes in np.split(every.codes, starts))
        return cls(np.concatenate([new[old.codes] for new, old in zip(recoded, factors, strict=True)]), every.labels)

    @classmethod
    def crossed(cls, factors: Sequence["Factor"], separator: str = " ") -> "Factor":
        """One label for each combination that occurs."""
        if len(factors) == 1:
            return factors[0]
        codes = combined(*(factor.codes for factor in factors))
        firsts = first_rows(codes)
        parts = zip(*(factor.take(firsts).texts() for factor in factors), strict=True)
        return cls.of(map(separator.join, parts)).take(codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.labels[int(self.codes[row])]

    def texts(self) -> list[str]:
        # Labels that are no list are slow to give one at a time.
        labels = self.labels if len(self.labels) > len(self) else list(self.labels)
        return list(map(labels.__getitem__, self.codes.tolist()))

    def in_rows(self) -> Sequence[str]:
        """`texts`, without a copy where each row has the next label."""
        return self.labels if np.array_equal(self.codes, np.arange(len(self.labels))) else self.texts()

    def texts_or_blanks(self) -> list[str]:
        """A row that is `ABSENT` has ""."""
        return ["" if code == ABSENT else self.labels[code] for code in self.codes.tolist()]

    def take(self, rows: Ints | slice) -> "Factor":
        return Factor(self.codes[rows], self.labels)

    def compact(self) -> "Factor":
        """With only the labels that occur, numbered in order of first appearance."""
        return Factor(renumbered(self.codes), self.take(first_rows(self.codes)).texts())

    def counts(self) -> Ints:
        """How many rows have each label."""
        return np.bincount(self.codes, minlength=len(self.labels))


def first_rows(codes: Ints) -> Ints:
    """The row at which each code first appears, in ascending order."""
    firsts = np.full(codes.max(initial=-1) + 1, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return np.sort(firsts[firsts < len(codes)])


def renumbered(codes: Ints) -> Ints:
    """From 0, in order of first appearance."""
    highest = np.maximum.accumulate(codes)
    if len(codes) and codes[0] == 0 <= codes.min() and np.diff(highest).max(initial=0) <= 1:
        return codes  # Most are so numbered already.
    firsts = first_rows(codes)
    numbers = np.zeros(codes.max(initial=-1) + 1, dtype=np.intp)
    numbers[codes[firsts]] = np.arange(len(firsts))
    return numbers[codes]


def combined(*columns: Ints) -> Ints:
    """A code for each combination that occurs, in order of first appearance."""
    return renumbered(_in_one(columns))


def _in_one(columns: Sequence[Ints]) -> Ints:
    codes = columns[0]
    for column in columns[1:]:
        codes = codes * (column.max() + 1) + column
        if codes.max() > 4 * len(codes) or codes.min() < 0:
            codes = np.unique(codes, return_inverse=True)[1]
    return codes


def distinct(codes: Ints) -> Ints:
    """The same as `np.unique`, whose hashing takes ten times as long as this sort."""
    ordered = np.sort(codes)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def count_distinct(*columns: Ints) -> int:
    """How many combinations of these codes occur."""
    return int(np.count_nonzero(np.bincount(_in_one(columns) - ABSENT)))


def determines(codes: Ints, others: Ints) -> bool:
    """Whether rows with one of the `codes` always have one of the `others`, as a document's have one source.

    >>> determines(np.array([0, 0, 1, 2]), np.array([5, 5, 5, 7]))
    True
    """
    return count_distinct(codes, others) == count_distinct(codes)


def with_blanks_apart(labels: Factor) -> Ints:
    """Its codes, with one of its own for each blank: nothing says that rows without a label belong together."""
    blanks = labels.codes == ABSENT
    return renumbered(np.where(blanks, len(labels.labels) + blanks.cumsum(), labels.codes))


def occurrences(codes: Ints) -> Ints:
    """For each row, how many earlier rows have its code.

    >>> occurrences(np.array([7, 3, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    order = np.argsort(codes, kind="stable")
    earlier = np.empty(len(codes), dtype=np.intp)
    earlier[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return earlier


def first_repeat(codes: Ints) -> tuple[int, int] | None:
    """The first row that repeats a code, and the row that had it before."""
    if np.bincount(codes).max(initial=0) < 2:
        return None
    row = int(np.argmax(occurrences(codes) > 0))
    return row, int(np.argmax(codes == codes[row]))
