"""BLEU, chrF and TER, equal to sacreBLEU's with its default settings.

The truth of an item is a tuple of its references, and the truth of all items a tuple of those.
"""

import functools
import string

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Items
from fairtrial.core.progress import reported
from fairtrial.metrics.metric import PERCENT, POSITIVE, Factory, Metric, MetricOptions, ratio
from fairtrial.metrics.text.error_rates import check_lengths
from fairtrial.metrics.text.ngrams import ReferenceNgrams, Tokens, Vocabulary, characters, reference_columns, words
from fairtrial.metrics.text.preparation import tokenizer

References = tuple[tuple[str, ...], ...]

_BLEU_ORDERS = 4
_CHARACTER_ORDERS = 6
_WORD_ORDERS = 2
_BETA = 2


def bleu(name: str, options: MetricOptions) -> Metric:
    """Papineni and others (2002), with mteval's smoothing of an order that has no match."""
    tokens = tokenizer(options.tokenize, Vocabulary())

    @functools.cache
    def prepared(references: References) -> tuple[ReferenceNgrams, Floats]:
        columns = list(map(tokens, reference_columns(references)))
        lengths = np.sort(np.column_stack([column.lengths for column in columns]), axis=1)
        return ReferenceNgrams(columns, _BLEU_ORDERS), lengths.astype(float)

    def statistics(items: Items) -> Floats:
        ngrams, lengths = prepared(items.truth)
        output = tokens(items.predicted)
        nearest = np.abs(lengths - output.lengths[:, None]).argmin(axis=1)
        closest = lengths[np.arange(len(lengths)), nearest]
        return np.column_stack([ngrams.matches(output), output.totals(_BLEU_ORDERS), closest])

    return Metric(name, statistics, _bleu, bounds=PERCENT)


def _bleu(sums: Floats) -> Floats:
    right, total, wanted = sums[:, :_BLEU_ORDERS], sums[:, _BLEU_ORDERS:-1], sums[:, -1]
    missing = right <= 0
    smoothed = np.where(missing, 0.5 ** missing.cumsum(axis=1), right) if missing.any() else right
    brevity = np.minimum(1 - wanted / total[:, 0], 0)
    score = 100 * np.exp(brevity + np.log((smoothed / total).prod(axis=1)) / _BLEU_ORDERS)
    return np.where((total[:, -1] > 0) & ~missing[:, 0], score, 0)


def chrf(name: str, options: MetricOptions) -> Metric:
    """Popović (2015); chrf++ (2017) adds word unigrams and bigrams."""
    vocabulary = Vocabulary()
    orders = [_CHARACTER_ORDERS, _WORD_ORDERS] if name == "chrf++" else [_CHARACTER_ORDERS]

    def tokens(segments: list[str]) -> list[Tokens]:
        found = [characters(["".join(segment.split()) for segment in segments])]
        if name == "chrf++":
            found.append(words(list(map(_words_and_marks, segments)), vocabulary))
        return found

    def totals(kinds: list[Tokens]) -> Floats:
        return np.hstack([kind.totals(order) for kind, order in zip(kinds, orders, strict=True)])

    @functools.cache
    def prepared(references: References) -> list[tuple[list[ReferenceNgrams], Floats]]:
        return [
            ([ReferenceNgrams([kind], order) for kind, order in zip(kinds, orders, strict=True)], totals(kinds))
            for kinds in map(tokens, reference_columns(references))
        ]

    def statistics(items: Items) -> Floats:
        output = tokens(items.predicted)
        candidates = []
        for ngrams, wanted in prepared(items.truth):
            right = np.hstack([known.matches(kind) for known, kind in zip(ngrams, output, strict=True)])
            candidates.append(np.hstack([right, np.where(wanted > 0, totals(output), 0), wanted]))
        # Each segment counts against the one reference that suits it best.
        best = np.argmax([_chrf(rows) for rows in candidates], axis=0)
        chosen: Floats = np.array(candidates)[best, np.arange(len(best))]
        return chosen

    return Metric(name, statistics, _chrf, bounds=PERCENT)


def _chrf(sums: Floats) -> Floats:
    right, given, wanted = np.split(np.ascontiguousarray(sums.T), 3)
    # An order with nothing to count has no match either, so it adds 0 to both sums.
    orders = np.maximum(((given > 0) & (wanted > 0)).sum(axis=0), 1)
    precision, recall = ((right / np.maximum(count, 1e-300)).sum(axis=0) / orders for count in (given, wanted))
    score: Floats = 100 * ((1 + _BETA**2) * precision * recall) / np.maximum(_BETA**2 * precision + recall, 1e-300)
    return score


def _words_and_marks(segment: str) -> list[str]:
    """chrF++ parts one mark from each word: the last character, or else the first."""
    found = []
    for word in segment.split():
        if word[-1] in string.punctuation:
            cut = -1
        elif word[0] in string.punctuation:
            cut = 1
        else:
            cut = 0
        found += [piece for piece in (word[:cut], word[cut:]) if piece]
    return found


def ter(name: str, options: MetricOptions) -> Metric:
    """Without regard to case. An item counts its fewest edits to any reference, over the references' mean length."""
    from fairtrial.metrics.text.edit_rate import edit_count

    @functools.cache
    def edits(output: str, references: tuple[str, ...]) -> tuple[float, float]:
        given, *wanted = (text.lower().split() for text in (output, *references))
        return min(edit_count(given, each) for each in wanted), sum(map(len, wanted)) / len(wanted)

    def statistics(items: Items) -> Floats:
        check_lengths(items, str.split, "ter")
        outputs = reported(items.predicted, len(items.predicted), f"scoring a system on {name}")
        return np.array(list(map(edits, outputs, items.truth)), dtype=float)

    return Metric(
        name,
        statistics,
        lambda sums: 100 * ratio(sums),
        higher_is_better=False,
        bounds=POSITIVE,
        undefined_when="the references are empty",
    )


METRICS: dict[str, Factory] = {"bleu": bleu, "chrf": chrf, "chrf++": chrf, "ter": ter}
LOSSES = ("ter",)
