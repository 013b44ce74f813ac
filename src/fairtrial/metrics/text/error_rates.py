"""Word and character error rates, answer overlap, and the limit on the lengths of texts that are aligned.

With several references, an item counts against the nearest.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.limits import check_limit, limit
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import POSITIVE, Factory, Metric, MetricOptions, mean_of, ratio


def error_rate(name: str, options: MetricOptions) -> Metric:
    from rapidfuzz.distance.Levenshtein import distance

    units: Callable[[str], Sequence[str]] = str.split if name == "wer" else str.strip

    def edits(output: str, references: tuple[str, ...]) -> tuple[int, int]:
        given = units(output)
        # Of equally near references the shortest counts, so their order does not matter.
        return min((distance(wanted, given), len(wanted)) for wanted in map(units, references))

    def statistics(items: Items) -> Floats:
        check_lengths(items, units, "alignment")
        return np.fromiter(map(edits, items.predicted, items.truth), np.dtype((float, 2)), len(items.truth))

    return Metric(
        name, statistics, ratio, higher_is_better=False, bounds=POSITIVE, undefined_when="the references are empty"
    )


def _token_f1(given: list[str], wanted: list[str]) -> float:
    shared = (Counter(given) & Counter(wanted)).total()
    return 2 * shared / (len(given) + len(wanted)) if given or wanted else 1


def answer(name: str, options: MetricOptions) -> Metric:
    def best(output: str, references: tuple[str, ...]) -> float:
        given = output.split()
        if name == "exact-match":
            return any(given == wanted.split() for wanted in references)
        return max(_token_f1(given, wanted.split()) for wanted in references)

    return mean_of(name, lambda items: list(map(best, items.predicted, items.truth)))


METRICS: dict[str, Factory] = {"wer": error_rate, "cer": error_rate, "exact-match": answer, "token-f1": answer}
LOSSES = ("wer", "cer")


def check_lengths(items: Items, units: Callable[[str], Sequence[str]], limit_name: str) -> None:
    """Refuse an item that is too long to align with its reference: the work is the product of their lengths."""
    most = limit(limit_name)
    for number, (output, references) in enumerate(zip(items.predicted, items.truth, strict=True), 1):
        for reference in references:
            # A text has no more units than characters, so nearly all pass without being cut up.
            if len(output) * len(reference) > most:
                given, wanted = len(units(output)), len(units(reference))
                place = f"Item {number:,}, with a length of {given:,} against {wanted:,} in its reference,"
                check_limit(limit_name, given * wanted, place, "Cut it into sentences, score it with chrF")
