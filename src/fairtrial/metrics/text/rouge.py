"""ROUGE (Lin 2004) as Google's rouge-score computes it: each item's F1 against its best reference, and their mean.

Written by hand because rouge-score's loops in Python take about ten times as long; see docs/speed.md.
"""

import functools
import itertools
import string
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import Factory, Metric, MetricOptions, mean_of
from fairtrial.metrics.text.error_rates import check_lengths
from fairtrial.metrics.text.ngrams import ReferenceNgrams, Tokens, Vocabulary, reference_columns, words

_KEPT = string.ascii_lowercase + string.digits
_OTHERS_TO_SPACES = bytes(byte if chr(byte) in _KEPT else ord(" ") for byte in range(256))

_Tokenizer = Callable[[Sequence[str]], Tokens]
_Scorer = Callable[[Sequence[str]], Floats]
"""The outputs, to each one's F1 against one reference."""


def _words(text: str) -> list[str]:
    """Runs of a to z and digits. Every other character parts words."""
    return text.lower().encode("ascii", "replace").translate(_OTHERS_TO_SPACES).decode().split()


def unread_share(texts: Sequence[str]) -> float:
    """The share of the letters that ROUGE does not see."""
    counts = Counter("".join(texts))
    letters = {letter: count for letter, count in counts.items() if letter.isalpha()}
    return sum(count for letter, count in letters.items() if not letter.isascii()) / max(sum(letters.values()), 1)


def _f1(shared: ArrayLike, given: ArrayLike, wanted: ArrayLike) -> Floats:
    return np.asarray(2 * np.asarray(shared) / np.maximum(np.add(given, wanted), 1), dtype=float)


def _tokenizer() -> _Tokenizer:
    """Numbers the words, once for all the kinds of ROUGE."""
    vocabulary = Vocabulary()
    once = functools.cache(lambda texts: words(list(map(_words, texts)), vocabulary))
    return lambda texts: once(tuple(texts))


def _by_ngrams(order: int, references: Sequence[str], tokens: _Tokenizer) -> _Scorer:
    wanted = tokens(references)
    ngrams = ReferenceNgrams([wanted], order)

    def scores(outputs: Sequence[str]) -> Floats:
        given = tokens(outputs)
        return _f1(ngrams.matches(given)[:, -1], given.totals(order)[:, -1], wanted.totals(order)[:, -1])

    return scores


def _by_subsequence(references: Sequence[str], tokens: _Tokenizer) -> _Scorer:
    from rapidfuzz.distance.LCSseq import similarity

    def of_each(found: Tokens) -> list[list[int]]:
        symbols = found.symbols.tolist()
        return [symbols[start:stop] for start, stop in itertools.pairwise([0, *found.lengths.cumsum().tolist()])]

    wanted = tokens(references)

    def scores(outputs: Sequence[str]) -> Floats:
        given = tokens(outputs)
        return _f1(list(map(similarity, of_each(given), of_each(wanted))), given.lengths, wanted.lengths)

    return scores


def _by_sentences(references: Sequence[str], tokens: _Tokenizer) -> _Scorer:
    def sentences(text: str) -> list[list[str]]:
        return list(map(_words, text.split("\n")))

    def counts(output: str, reference: str) -> tuple[int, int, int]:
        given, wanted = sentences(output), sentences(reference)
        hits = Counter(sentence[at] for sentence in wanted for at in _covered(sentence, given))
        available = Counter(itertools.chain.from_iterable(given))
        return (hits & available).total(), available.total(), sum(map(len, wanted))

    return lambda outputs: _f1(*zip(*map(counts, outputs, references), strict=True))


def _covered(sentence: Sequence[str], others: Sequence[Sequence[str]]) -> set[int]:
    """The places in a sentence that are in its longest common subsequence with any of the others."""
    places: dict[str, int] = {}
    for at, word in enumerate(sentence):
        places[word] = places.get(word, 0) | 1 << at
    return {at for other in others for at in _subsequence(sentence, places, other)}


def _subsequence(sentence: Sequence[str], places: dict[str, int], other: Sequence[str]) -> Iterator[int]:
    """Of several equally long ones, that which rouge-score finds. `places` has each word's places as bits."""
    # A column of the usual table is one integer, with a bit set where the length does not grow (Hyyro 2004).
    columns = [-1]
    for word in other:
        matched = columns[-1] & places.get(word, 0)
        columns.append((columns[-1] + matched) | (columns[-1] - matched))
    row, column = len(sentence), len(other)
    while row and column:
        if sentence[row - 1] == other[column - 1]:
            row, column = row - 1, column - 1
            yield row
        elif columns[column] >> (row - 1) & 1:
            row -= 1
        else:
            column -= 1


_SCORERS: dict[str, Callable[[Sequence[str], _Tokenizer], _Scorer]] = {
    "rouge1": functools.partial(_by_ngrams, 1),
    "rouge2": functools.partial(_by_ngrams, 2),
    "rougeL": _by_subsequence,
    "rougeLsum": _by_sentences,
}


def rouge(name: str, options: MetricOptions) -> Metric:
    tokens = options.shared.setdefault("rouge", _tokenizer())

    @functools.cache
    def prepared(references: tuple[tuple[str, ...], ...]) -> list[_Scorer]:
        return [_SCORERS[name](column, tokens) for column in reference_columns(references)]

    def per_item(items: Items) -> Floats:
        if name == "rougeL":
            check_lengths(items, _words, "alignment")
        best: Floats = np.max([scores(items.predicted) for scores in prepared(items.truth)], axis=0)
        return best

    return mean_of(name, per_item)


METRICS: dict[str, Factory] = dict.fromkeys(_SCORERS, rouge)
