"""Test texts that occur in the training texts: exactly, once normalised, or nearly.

Only the test side is indexed, and the training side passes by in chunks, so time grows linearly with it.
"""

import itertools
import re
import unicodedata
from collections.abc import Container, Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Indel

from fairtrial.core.arrays import Ints, Values

LEVELS = ("exactly", "after normalising case, spacing and punctuation", "nearly")

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_CHUNK = 20_000
_SHORTEST = 6
_SIMILAR = 0.7
_LONG_RUN = 11
_STOCK_PHRASE = 5


def words(text: str) -> list[str]:
    return _WORD.findall((text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold())


def normalised(text: str) -> str:
    """A text with no word at all stays as it is."""
    return " ".join(words(text)) or text.strip()


def find_passages(train: Sequence[str], test: Sequence[str]) -> dict[int, tuple[int, int]]:
    """For each test text that is found: the place of its level in LEVELS, and a training text that has it."""
    index = _Index(test)
    exact = dict.fromkeys(test, -1)
    loose = dict.fromkeys(map(normalised, test), -1)
    near: dict[int, int] = {}
    for start in range(0, len(train), _CHUNK):
        texts = train[start : start + _CHUNK]
        chunk = list(map(words, texts))
        for row, (text, text_words) in enumerate(zip(texts, chunk, strict=True), start):
            if (key := " ".join(text_words) or text.strip()) in loose:
                loose[key] = row
                if text in exact:
                    exact[text] = row
        for item, row in index.near(chunk, near):
            near[item] = start + row
    sources = (
        (exact[text], loose[normalised(text)], near.get(item, -1)) if text.strip() else ()
        for item, text in enumerate(test)
    )
    return {
        item: next((level, row) for level, row in enumerate(rows) if row >= 0)
        for item, rows in enumerate(sources)
        if max(rows, default=-1) >= 0
    }


def near_copies(texts: Sequence[str]) -> Ints:
    """A number for each text, shared by those that nearly have each other."""
    from scipy.sparse import coo_array, csgraph

    distinct = {key: at for at, key in enumerate(dict.fromkeys(map(normalised, texts)))}
    index = _Index(list(distinct))
    split = list(map(str.split, distinct))
    links = [
        (item, start + row)
        for start in range(0, len(split), _CHUNK // 10)
        for item, row in index.near(split[start : start + _CHUNK // 10])
    ]
    graph = coo_array((np.ones(len(links)), np.array(links, dtype=np.intp).reshape(-1, 2).T), shape=(len(split),) * 2)
    return np.asarray(
        csgraph.connected_components(graph, directed=False)[1][[distinct[normalised(text)] for text in texts]]
    )


class _Index:
    """Runs of three words. They survive the light edits that would break every run of eight."""

    def __init__(self, test: Sequence[str]) -> None:
        self._words = [text_words if len(text_words) >= _SHORTEST else [] for text_words in map(words, test)]
        self._vocabulary = {word: at for at, word in enumerate(dict.fromkeys(itertools.chain(*self._words)), 1)}
        keys, items = self._runs(self._words)
        # A phrase that many test items share is a template, and says nothing about any one of them.
        distinct = self._runs(list(map(list, dict.fromkeys(map(tuple, self._words)))))[0]
        phrases, counts = np.unique(distinct, return_counts=True)
        rare = ~np.isin(keys, phrases[counts > max(_STOCK_PHRASE, len(test) // 200)])
        order = np.argsort(keys[rare], kind="stable")
        self._keys, self._items = keys[rare][order], items[rare][order]
        self._sizes = np.bincount(self._items, minlength=len(test))
        self._lengths = np.array(list(map(len, self._words)))

    def _runs(self, texts: Sequence[Sequence[str]]) -> tuple[Values, Ints]:
        """The distinct runs of each text whose words are all known, as 64-bit keys, and the text of each."""
        known = map(self._vocabulary.get, itertools.chain.from_iterable(texts), itertools.repeat(0))
        ids = np.fromiter(known, np.uint64)
        owner = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        whole = (owner[:-2] == owner[2:]) & (ids[:-2] > 0) & (ids[1:-1] > 0) & (ids[2:] > 0)
        base = np.uint64(len(self._vocabulary) + 1)
        keys = ((ids[:-2] * base + ids[1:-1]) * base + ids[2:])[whole]
        owner = owner[:-2][whole]
        order = np.argsort(keys, kind="stable")
        keys, owner = keys[order], owner[order]
        first = np.concatenate([[True], (keys[1:] != keys[:-1]) | (owner[1:] != owner[:-1])])[: len(keys)]
        return keys[first], owner[first]

    def near(self, chunk: Sequence[Sequence[str]], settled: Container[int] = ()) -> Iterator[tuple[int, int]]:
        """Each indexed text, unless it is settled by then, with each text of the chunk that nearly has it."""
        keys, rows = self._runs(chunk)
        low, high = np.searchsorted(self._keys, keys), np.searchsorted(self._keys, keys, side="right")
        count = high - low
        items = self._items[np.repeat(low - count.cumsum() + count, count) + np.arange(count.sum())]
        pairs, shared = np.unique(items * len(chunk) + np.repeat(rows, count), return_counts=True)
        items, rows = np.divmod(pairs, len(chunk))
        share = shared / self._sizes[items]
        lengths = np.array(list(map(len, chunk)))[rows]
        # Inside a long document most of an item must recur. Between texts of like length, alignment decides.
        contained = (shared >= _LONG_RUN) & (share >= 0.5) | (shared >= _SHORTEST) & (share >= 0.8)
        alike = (share >= 0.15) & (np.abs(lengths - self._lengths[items]) <= 0.5 * self._lengths[items])
        for item, row, sure in zip(
            *(part[contained | alike].tolist() for part in (items, rows, contained)), strict=True
        ):
            if item not in settled and (sure or self._aligned(item, chunk[row])):
                yield item, row

    def _aligned(self, item: int, other: Sequence[str]) -> bool:
        item_words = self._words[item]
        # The words of a template do not count toward the likeness.
        untemplated = min(1.0, float(self._sizes[item] + 2) / len(item_words) + 0.25)
        return bool(Indel.normalized_distance(item_words, other) <= (1 - _SIMILAR) * untemplated)
