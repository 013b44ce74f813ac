"""Outputs as sets of labels: listed for each item, or as a row with a mark, probability or logit for each label."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy import special

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.errors import CellError, InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.values.cells import Cells, blank
from fairtrial.files.values.labels import encode_classes
from fairtrial.files.values.lists import (
    COLLECTIONS,
    SEPARATORS,
    bare_names,
    first_rows,
    folded,
    in_brackets,
    is_marked,
    parts_of,
    width_of,
)
from fairtrial.inputs.scoring.as_numbers import are_logits, as_shares, rows_of_numbers
from fairtrial.inputs.scoring.class_order import Columns

_HEAD, _LONGEST_LABEL = 5000, 5
SPACE = " "


def recur(lists: Sequence[Collection[object]]) -> bool:
    """Whether their entries are labels, and no open answers."""
    entries = [str(entry) for own in lists for entry in own]
    distinct = set(entries)
    return 0 < len(distinct) <= len(entries) / 2 and max(len(text.split()) for text in distinct) <= _LONGEST_LABEL


def separator_of(cells: Cells) -> str | None:
    """The mark between an item's labels. In the name of a class, as in "Food, drink", the parts do not stand apart."""
    texts = [value for value in cells.values[:_HEAD] if isinstance(value, str)]
    for mark in SEPARATORS:
        if not any(mark in text for text in texts):
            continue
        lists = [parts_of(text, mark) for text in texts]
        if mark == "," and cells.numeric_share() > 0.9 and not _are_numbered_labels(lists):
            continue
        sets = set(map(frozenset, lists))
        uses = Counter(label for own in sets for label in own)
        stand_apart = [all(uses[label] > 1 for label in own) for own in sets if len(own) > 1]
        if stand_apart and np.mean(stand_apart) >= 0.5 and seldom_repeat(lists) and recur(lists):
            return mark
    return None


def _are_numbered_labels(lists: Sequence[Sequence[str]]) -> bool:
    """Whether 10,16 is two labels and no number. Both then stand alone too, and no cell has one of them twice."""
    alone = [own[0] for own in lists if len(own) == 1]
    several = {tuple(own) for own in lists if len(own) > 1}
    parts = {part for own in several for part in own}
    if not all(part.isdecimal() and part == str(int(part)) for part in parts) or not none_repeats(several):
        return False
    if len(alone) < len(lists) / 4 or len(parts.intersection(alone)) < 0.8 * len(parts):
        return False
    rising = all(list(own) == sorted(own, key=int) for own in several)
    return len({own[-1] for own in several}) > 2 and len(several) >= (6 if rising else 30)


def asked_separator(truth: Cells) -> str | None:
    """Where the user has named a metric of sets, any separator is one."""
    written = "".join({value for value in truth.values if isinstance(value, str)})
    return next((mark for mark in SEPARATORS if mark in written), None)


def none_repeats(lists: Iterable[Collection[object]]) -> bool:
    return all(len(set(own)) == len(own) for own in lists)


def seldom_repeat(lists: Sequence[Collection[object]]) -> bool:
    """One label that was typed twice must not change how all the others are read."""
    return sum(len(set(own)) < len(own) for own in lists) <= len(lists) / 40


class LabelSetReader:
    """Predicted labels that no item truly has become further labels, at the end of `names`."""

    def __init__(self, truth: Cells, outputs: Sequence[Cells], separator: str | None) -> None:
        """`separator` parts the labels in the texts of the reference."""
        self.separator = separator
        self.logits: dict[Cells, str] = {}
        self.columns: dict[Cells, Columns] = {}
        """Of each output that was read, unless it lists its labels."""
        self._thresholded = False
        self._truth, self._is_marked = truth, is_marked(truth)
        self._lists: dict[Cells, list[list[str]]] = {}
        if self._is_marked:
            self.true = truth.columns or tuple(map(str, range(len(truth.values[0]))))
        else:
            self._lists[truth] = _listed(truth, self.separator or "")
            self.true = encode_classes(itertools.chain(*self._lists[truth])).names
            self._check_truth()
        self._folded = {folded(name): name for name in self.true}
        self._columns = {cells: self._labels_of_columns(cells) for cells in outputs if self._holds_rows(cells)}
        self._lists |= {
            cells: _listed(cells, self._separators(cells)) for cells in outputs if cells not in self._columns
        }
        spelt = dict.fromkeys(itertools.chain(*self._columns.values(), *itertools.chain(*self._lists.values())))
        self.names = tuple(dict.fromkeys([*self.true, *map(self._meant, spelt)]))
        self._places = {label: at for at, label in enumerate(self.names)}
        self._places |= {label: self._places[self._meant(label)] for label in spelt}
        size = len(truth) * len(self.names)
        check_limit("probabilities", size, f"{truth.place(0)}: the table of items by labels", "Give your own metric")
        self._marks = self._spread(truth.parsed(), self.true) == 1 if self._is_marked else self._marked(truth)

    def _check_truth(self) -> None:
        truth = self._truth
        if not self.true:
            raise InputError(f"{truth.place(0)} and all other items have no true label. Check --ref.")
        for at, own in enumerate(self._lists[truth]):
            if len(set(own)) < len(own) and not isinstance(truth.values[at], str):
                raise InputError(
                    f"{truth.place(at)} has {listing(own)}, which is no set of labels, since one comes twice. "
                    "Give each item's labels once, or a row of 0 and 1; or give a metric of your own."
                )

    def _separators(self, output: Cells) -> str:
        """Any mark that no true label has. A space is one in the reference's manner, or between true labels."""
        lists = [text.split() for text in output.values[:_HEAD] if isinstance(text, str)]
        joins = [all(folded(word) in self._folded for word in own) for own in lists if len(own) > 1]
        spaced = self.separator == SPACE or (joins and np.mean(joins) >= 0.5)
        return "".join(set(SEPARATORS + SPACE if spaced else SEPARATORS).difference(*self.true))

    def _meant(self, label: str) -> str:
        return self._folded.get(folded(label), label) if len(self._folded) == len(self.true) else label

    def _holds_rows(self, output: Cells) -> bool:
        """Beside listed labels, whole numbers are labels too, unless they can only be marks."""
        if width_of(output) is None:
            return False
        rows = first_rows(output, _HEAD)
        are_marks = np.isin(rows, (0, 1)).all() and not none_repeats(rows)
        return bool(self._is_marked or output.columns or are_marks or (rows % 1).any())

    def _labels_of_columns(self, output: Cells) -> Sequence[str]:
        """Beside listed labels they are found by name, or are positions from 0, or else come in the labels' order."""
        if self._is_marked:
            return self.true
        positions = tuple(map(str, range(width_of(output) or 0)))
        columns = output.columns or positions
        if columns == positions and list(self.true) != sorted(self.true) and _are_texts(self._truth):
            raise InputError(
                f"{output.place(0)} has columns without names, and the labels {listing(self.true, 4)} may be sorted as "
                "numbers or as text. Name the columns by their labels, as in a frame."
            )
        for names in (columns, bare_names(columns)) if output.columns or "0" in self.true else ():
            if set(self.true) <= set(map(self._meant, names)):
                return names
        if columns != positions:
            raise InputError(
                f"{output.place(0)} has the columns {listing(columns)}, but the true labels are {listing(self.true)}. "
                "Name a column for each of those."
            )
        return self.true

    def check_order_is_free(self) -> None:
        """Of text that was only guessed to list labels. It may as well be an answer that is sorted, or a path."""
        truth = self._lists.get(self._truth, [])
        for cells, lists in self._lists.items():
            for at, (true, own) in enumerate(zip(truth, lists, strict=False)):
                if own != true and set(own) == set(true):
                    raise InputError(
                        f"{cells.place(at)} has {listing(own)}, as the reference has in another order or number. "
                        "For sets of labels, add f1-micro to the metrics. If that counts, use --metric exact-match."
                    )

    def _marked(self, cells: Cells) -> Bools:
        lists = self._lists[cells]
        marks = np.zeros((len(lists), len(self.names)), dtype=bool)
        columns = np.array([self._places[label] for own in lists for label in own], dtype=np.intp)
        marks[np.repeat(np.arange(len(lists)), list(map(len, lists))), columns] = True
        return marks

    def _spread(self, numbers: Floats, labels: Sequence[str]) -> Floats:
        """With a column for each of the `names`."""
        every = np.zeros((len(numbers), len(self.names)))
        every[:, [self._places[label] for label in labels]] = numbers
        return every

    def items(self, output: Cells) -> Items:
        if output not in self._columns:
            return Items(self._marks, self._of_lists(output))
        labels = self._columns[output]
        numbers = rows_of_numbers(output, len(labels), f"one for each label, in the order {listing(labels)}")
        chances = as_shares(numbers)
        if chances is None and not are_logits(numbers):
            raise InputError(
                f"{output.place(int(((numbers < 0) | (numbers > 1)).any(axis=1).argmax()))} has numbers that are no "
                "marks (0 or 1), no probabilities (0 to 1) and not plainly logits. Give marks or probabilities."
            )
        scores = None
        if chances is None:
            self.logits[output] = "sigmoid"
            chances, scores = special.expit(numbers), self._spread(numbers, labels)
        self._thresholded |= bool((chances % 1).any())
        chances = self._spread(chances, labels)
        places, assumed = [self._places[label] for label in labels], not self._is_marked and labels is self.true
        self.columns[output] = Columns("labels", self.true, self._marks, chances, output.place(0), places, assumed)
        return Items(self._marks, chances > 0.5, chances, scores)

    def _of_lists(self, output: Cells) -> Bools:
        marks, lists, count = self._marked(output), self._lists[output], len(self.true)
        if self._is_marked and self._truth.columns is None and marks[:, count:].any():
            at = int(marks[:, count:].any(axis=1).argmax())
            raise InputError(
                f"{output.place(at)} has {listing(lists[at])}, but the reference has a row of {count} marks for each "
                "item. Give such rows, or list the positions of the labels from 0."
            )
        if self._is_marked and {"0", "1"}.issuperset(itertools.chain(*lists)) and not none_repeats(lists):
            rows_of_numbers(output, count, "one for each label")
        if marks.any() and not marks[:, :count].any():
            raise InputError(
                f"{output.place(0)}: no output has a true label. They have {listing(self.names[count:], 4)}, "
                f"against {listing(self.true, 4)}. Use the same labels in both."
            )
        return marks

    def notices(self) -> list[Notice]:
        found = []
        if self._thresholded:
            found.append(Notice("thresholded", "A label with a probability above 0.5 was read as predicted."))
        if (invented := self.names[len(self.true) :]) and len(self.true) <= len(self._truth) / 2:
            quoted = listing((f'"{label:.40}"' for label in invented), 4)
            message = f"Some outputs have labels that the reference lacks: {quoted}. They count as wrong."
            found.append(Notice("unknown-labels", message))
        return found


def _are_texts(cells: Cells) -> bool:
    return any(isinstance(label, str) for own in cells.values[:200] if np.iterable(own) for label in own)


def _listed(cells: Cells, separators: str) -> list[list[str]]:
    lists = []
    for at, value in enumerate(cells.values):
        if isinstance(value, str):
            value = parts_of(value, separators) if (entries := in_brackets(value)) is None else entries
        elif blank(value) and not isinstance(value, float):
            raise CellError(f"{cells.place(at)} has no value. For no label, give an empty list or text.", at)
        elif not isinstance(value, COLLECTIONS):
            # pandas reads an empty cell as NaN.
            value = [] if blank(value) else [value]
        lists.append(list(map(label_text, value)))
    return lists
