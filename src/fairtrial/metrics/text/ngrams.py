"""Clipped n-gram matches of every segment at once, over integer arrays.

Written by hand because this counting is nearly all of sacreBLEU's time; see docs/speed.md.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints

_SYMBOLS = 1 << 31
"""An n-gram's key is the number of its first n - 1 tokens times this, plus its last token."""
_CROWDED = -1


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


class Vocabulary(dict[str, int]):
    """Gives a word the next number when it is first looked up."""

    def __missing__(self, word: str) -> int:
        return self.setdefault(word, len(self))


def words(segments: Sequence[Sequence[str]], vocabulary: Vocabulary) -> Tokens:
    symbols = map(vocabulary.__getitem__, itertools.chain.from_iterable(segments))
    return Tokens(np.fromiter(symbols, dtype=np.int64), np.array(list(map(len, segments))))


class _Known:
    """Sorted keys, with a hash table that finds nearly all of them twice as fast as a binary search."""

    def __init__(self, keys: Ints, prefixes: int) -> None:
        self.keys = keys
        # The slots of one prefix lie together, so the lookups of one segment stay in the cache.
        self._bits = (4 * len(keys) // max(prefixes, 1)).bit_length()
        slots = self._slots(keys // _SYMBOLS, keys % _SYMBOLS)
        self._places = np.zeros(prefixes << self._bits, dtype=np.int32)
        self._places[slots] = np.arange(len(keys))
        self._places[slots[self._places[slots] != np.arange(len(keys))]] = _CROWDED

    def _slots(self, numbers: Ints, symbols: Ints) -> Ints:
        return (numbers << self._bits) | (symbols & ((1 << self._bits) - 1))

    def find(self, numbers: Ints, symbols: Ints) -> tuple[Ints, Bools]:
        """The place of each n-gram among the keys, and whether it is there at all."""
        keys = numbers * _SYMBOLS + symbols
        places = self._places.take(self._slots(numbers, symbols)).astype(np.int64)
        crowded = np.flatnonzero(places == _CROWDED)
        places[crowded] = np.minimum(np.searchsorted(self.keys, keys[crowded]), len(self.keys) - 1)
        return places, self.keys.take(places) == keys


class _GrowingNgrams:
    """The n-grams of a text, grown one token at a time. The empty one is numbered by its segment."""

    def __init__(self, tokens: Tokens) -> None:
        self.symbols = tokens.symbols
        self.next = np.arange(len(tokens.symbols))
        self.goes_on = np.ones(len(tokens.symbols), dtype=bool)
        self.goes_on[np.cumsum(tokens.lengths)[tokens.lengths > 0] - 1] = False
        self.number: Ints = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)

    def keys(self) -> Ints:
        keys: Ints = self.number * _SYMBOLS + self.symbols[self.next]
        return keys

    def advance(self, known: _Known) -> Ints:
        """Count each known n-gram, and go on from those alone: no longer one can match otherwise."""
        if not len(known.keys):
            return np.zeros(0, dtype=np.int64)
        place, found = known.find(self.number, self.symbols.take(self.next))
        longer = np.flatnonzero(found & self.goes_on.take(self.next))
        self.next, self.number = self.next.take(longer) + 1, place.take(longer)
        return np.bincount(place.compress(found), minlength=len(known.keys))


class ReferenceNgrams:
    """Each n-gram of the references, with the most times that any one of them has it."""

    def __init__(self, references: Sequence[Tokens], orders: int) -> None:
        self._segments = len(references[0].lengths)
        self._orders = list(self._tables([_GrowingNgrams(tokens) for tokens in references], orders))

    def _tables(self, walks: list[_GrowingNgrams], orders: int) -> Iterator[tuple[_Known, Ints, Ints]]:
        """For each order: its n-grams, the most of each, and where each segment's begin."""
        starts = np.arange(self._segments + 1)
        for _ in range(orders):
            keys = np.sort(np.concatenate([walk.keys() for walk in walks]))
            known = _Known(keys[np.diff(keys, prepend=-1) > 0], int(starts[-1]))
            starts = np.searchsorted(known.keys, starts * _SYMBOLS)
            yield known, np.max([walk.advance(known) for walk in walks], axis=0), starts

    def matches(self, tokens: Tokens) -> Floats:
        walk, columns = _GrowingNgrams(tokens), []
        for known, most, starts in self._orders:
            running = np.concatenate([[0], np.minimum(walk.advance(known), most).cumsum()])
            columns.append(np.diff(running[starts]))
        return np.column_stack(columns).astype(float)


def reference_columns(references: Sequence[Sequence[str]]) -> list[list[str]]:
    """The first, second, ... reference of every segment. One with fewer repeats its last, which changes no score."""
    most = max(map(len, references))
    return [[options[min(column, len(options) - 1)] for options in references] for column in range(most)]
