"""Outputs and references as text, tags or rankings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairtrial.core.errors import CellError, InputError
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.spelling import label_text
from fairtrial.files.outputs.trec import ranking
from fairtrial.files.outputs.trn import readings
from fairtrial.files.values.cells import Cells, blank
from fairtrial.metrics.text import rouge


def normalized(value: Any, normalize: Callable[[str], str]) -> Any:
    """A text, or each text of a list. Anything else stays as it is."""
    if isinstance(value, list | tuple):
        return [normalized(entry, normalize) for entry in value]
    return normalize(value) if isinstance(value, str) else value


@dataclass(frozen=True)
class ItemReferences:
    every: tuple[tuple[str, ...], ...]
    filled: tuple[tuple[str, ...], ...]
    """Without the blank ones of an item that has others: they stand for none, and no output should match them."""
    first_blank: str | None = None


def item_references(references: list[Cells], normalize: Callable[[str], str], *, alternations: bool) -> ItemReferences:
    """The references of each item. One that has fewer than others holds None; a cell may hold a list."""
    if len(references) == 1 and not alternations and all(type(value) is str for value in references[0].values):
        only = tuple((normalize(value),) for value in references[0].values)
        return ItemReferences(only, only)

    def read(texts: list[str], at: int) -> tuple[str, ...]:
        if alternations:
            texts = [reading for text in texts for reading in readings(text, references[0].place(at))]
        return tuple(map(normalize, texts))

    every, filled, first_blank = [], [], None
    for at in range(len(references[0])):
        given = [(cells, text) for cells in references for text in _texts(cells.values[at])]
        if not given:
            raise InputError(f"{references[0].place(at)} has no reference. Every item needs one.")
        every.append(read([text for _, text in given], at))
        blanks = [cells for cells, text in given if not text.strip()]
        if 0 < len(blanks) < len(given):
            first_blank = first_blank or blanks[0].place(at)
            filled.append(read([text for _, text in given if text.strip()], at))
        else:
            filled.append(every[-1])
    return ItemReferences(tuple(every), tuple(filled), first_blank)


def _texts(cell: Any) -> list[str]:
    values = cell if isinstance(cell, list | tuple) else [cell]
    return [
        value if isinstance(value, str) else label_text(value)
        for value in values
        if isinstance(value, str) or not blank(value)
    ]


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
            raise CellError(
                f"{cells.place(at)} has {value!r:.60}, not a sentence's tags. Give a list of tags for each sentence.",
                at,
            )
    return cells.values


def ranked(truth: Cells, output: Cells) -> Items:
    for cells in (truth, output):
        if not all(isinstance(value, Mapping) for value in cells.values):
            raise InputError(
                f"{cells.place(0)} is no TREC run or qrels. Give those, or mappings {{topic: {{document: score}}}}."
            )
    return Items(truth.values, list(map(ranking, output.values)))


def about_rouge(name: str, truth: Sequence[Sequence[str]], outputs: Sequence[Sequence[str]]) -> Iterator[Notice]:
    references = [text for texts in truth for text in texts]
    unread = rouge.unread_share(references[:: 1 + len(references) // 300])
    cause = f"ROUGE reads only the letters a to z, as rouge-score does, and {unread:.0%} of the references' are others."
    if unread > 0.5:
        raise InputError(f"{cause} Use --metric chrf.")
    if unread > 0.01:
        yield Notice("tokenizer", f"{cause} Each one cuts its word in two. chrf reads them all.", kind="note")
    if name == "rougeLsum" and not any("\n" in text.strip() for texts in (references, *outputs) for text in texts):
        yield Notice(
            "tokenizer",
            "rougeLsum parts sentences at line breaks, and no text has one, so it equals rougeL here. "
            "Give the texts in JSON or a table, with each sentence on a line of its own.",
            kind="note",
        )
