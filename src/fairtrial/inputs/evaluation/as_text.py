"""Outputs and references as text, tags or rankings."""

import re
import string
from collections.abc import Callable, Mapping
from typing import Any

from fairtrial.core.errors import InputError, choose
from fairtrial.core.label_text import label_text
from fairtrial.core.predictions import Items
from fairtrial.files.outputs.trec import ranking
from fairtrial.files.outputs.trn import readings
from fairtrial.files.values.cells import Cells, blank

_NO_MARKS = str.maketrans("", "", string.punctuation)
NORMALIZERS: dict[str, Callable[[str], str]] = {
    "none": str,
    "case": str.lower,
    "squad": lambda text: " ".join(re.sub(r"\b(an?|the)\b", " ", text.lower().translate(_NO_MARKS)).split()),
}


def normalizer(name: str) -> Callable[[str], str]:
    return NORMALIZERS[choose(name, NORMALIZERS, "There is no --normalize")]


def item_references(
    references: list[Cells], normalize: Callable[[str], str], *, alternations: bool
) -> tuple[tuple[str, ...], ...]:
    """The references of each item. One that has fewer than others holds None; a cell may hold a list."""
    if not alternations and all(type(value) is str for cells in references for value in cells.values):
        return tuple(zip(*(map(normalize, cells.values) for cells in references), strict=True))
    found = []
    for at in range(len(references[0])):
        place = references[0].place(at)
        given = [value for cells in references if (value := cells.values[at]) is not None]
        texts = [
            text
            for value in given
            for text in (value if isinstance(value, list | tuple) else [value])
            if isinstance(text, str) or not blank(text)
        ]
        texts = [text if isinstance(text, str) else label_text(text) for text in texts]
        if not texts:
            raise InputError(f"{place} has no reference. Every item needs one.")
        found.append(
            tuple(
                normalize(reading) for text in texts for reading in (readings(text, place) if alternations else [text])
            )
        )
    return tuple(found)


def tagged(truth: Cells, output: Cells) -> Items:
    """A sentence's tags come as a list, or as one text with spaces between them."""
    gold, predicted = (
        [value.split() if isinstance(value, str) else list(map(str, value)) for value in _sequences(cells)]
        for cells in (truth, output)
    )
    for at, (wanted, given) in enumerate(zip(gold, predicted, strict=True)):
        if len(wanted) != len(given):
            raise InputError(
                f"The sentence at {output.place(at)} has {len(given)} tags, but {truth.place(at)} has "
                f"{len(wanted)}. Each token needs one tag."
            )
    return Items(gold, predicted)


def _sequences(cells: Cells) -> Any:
    for at, value in enumerate(cells.values):
        if not hasattr(value, "__iter__"):
            raise InputError(
                f"{cells.place(at)} has {value!r:.60}, not a sentence's tags. Give a list of tags for each sentence."
            )
    return cells.values


def ranked(truth: Cells, output: Cells) -> Items:
    for cells in (truth, output):
        if not all(isinstance(value, Mapping) for value in cells.values):
            raise InputError(
                f"{cells.place(0)} is no TREC run or qrels. Give those, or mappings {{topic: {{document: score}}}}."
            )
    return Items(truth.values, list(map(ranking, output.values)))
