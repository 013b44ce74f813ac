"""Clipped n-gram matches of every segment at once, over integer arrays.

Written by hand because this counting is nearly all of sacreBLEU's time; see docs/speed.md.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints

_SYMBOLS = 1 << 31
"""An n-gram's key is the number of its first n - 1 tokens times this, plus its last token."""


@dataclass(frozen=True, eq=False)
class Tokens:
    """The tokens of all segments, end to end."""

    symbols: Ints
    lengths: Ints

    def totals(self, orders: int) -> Floats:
        """How many n-grams of each order each segment has."""
        return np.asarray(np.maximum(self.lengths[:, None] - np.arange(orders), 0), dtype=float)


def characters(segments: Sequence[str]) -> Tokens:
    joined = "".join(segments).encode("utf-32-le", "surrogatepass")
    return Tokens(np.frombuffer(joined, dtype="<u4").astype(np.int64), np.array(list(map(len, segments))))


def words(segments: Sequence[Sequence[str]], vocabulary: dict[str, int]) -> Tokens:
    number = vocabulary.setdefault
    symbols = [number(word, len(vocabulary)) for word in itertools.chain.from_iterable(segments)]
    return Tokens(np.array(symbols, dtype=np.int64), np.array(list(map(len, segments))))


class _Walk:
    """The n-grams of a text, grown one token at a time. The empty one is numbered by its segment."""

    def __init__(self, tokens: Tokens) -> None:
        self.symbols = tokens.symbols
        self.next = np.arange(len(tokens.symbols))
        self.end = np.repeat(np.cumsum(tokens.lengths), tokens.lengths)
        self.number = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)

    def keys(self) -> Ints:
        keys: Ints = self.number * _SYMBOLS + self.symbols[self.next]
        return keys

    def advance(self, known: Ints) -> Ints:
        """Count each known n-gram, and go on from those alone: no longer one can match otherwise."""
        if not len(known):
            return np.zeros(0, dtype=np.int64)
        keys = self.keys()
        place = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        found = known[place] == keys
        longer = found & (self.next + 1 < self.end)
        self.next, self.end, self.number = self.next[longer] + 1, self.end[longer], place[longer]
        return np.bincount(place[found], minlength=len(known))


class ReferenceNgrams:
    """Each n-gram of the references, with the most times that any one of them has it."""

    def __init__(self, references: Sequence[Tokens], orders: int) -> None:
        self._segments = len(references[0].lengths)
        self._orders = list(self._tables([_Walk(tokens) for tokens in references], orders))

    def _tables(self, walks: list[_Walk], orders: int) -> Iterator[tuple[Ints, Ints, Ints]]:
        segment = np.arange(self._segments)
        for _ in range(orders):
            keys = np.sort(np.concatenate([walk.keys() for walk in walks]))
            known = keys[np.diff(keys, prepend=-1) > 0]
            segment = segment[known // _SYMBOLS]
            yield known, np.max([walk.advance(known) for walk in walks], axis=0), segment

    def matches(self, tokens: Tokens) -> Floats:
        walk = _Walk(tokens)
        return np.column_stack(
            [
                np.bincount(segment, np.minimum(walk.advance(known), most), minlength=self._segments)
                for known, most, segment in self._orders
            ]
        ).astype(float)


def reference_columns(references: Sequence[Sequence[str]]) -> list[list[str]]:
    """The first, second, ... reference of every segment. One with fewer repeats its last, which changes no score."""
    most = max(map(len, references))
    return [[options[min(column, len(options) - 1)] for options in references] for column in range(most)]
