"""A limit for metrics that align two texts, whose work grows with the product of their lengths."""

from collections.abc import Callable, Sequence

from fairtrial.core.limits import check_limit, limit
from fairtrial.core.predictions import Items


def check_lengths(items: Items, units: Callable[[str], Sequence[str]], limit_name: str) -> None:
    most = limit(limit_name)
    for number, (output, references) in enumerate(zip(items.predicted, items.truth, strict=True), 1):
        for reference in references:
            # A text has no more units than characters, so nearly all pass without being cut up.
            if len(output) * len(reference) > most:
                given, wanted = len(units(output)), len(units(reference))
                place = f"Item {number:,}, with a length of {given:,} against {wanted:,} in its reference,"
                check_limit(limit_name, given * wanted, place, "Cut it into sentences, score it with chrF")
