"""Outputs as class labels, probabilities, logits or scores for a class."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np
from scipy import special

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.wording import listing
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.labels import encode_classes, positive_position
from fairtrial.files.values.lists import bare_names, folded
from fairtrial.inputs.positive_class import AFFIRMATIVE
from fairtrial.inputs.scoring.as_numbers import are_logits, as_shares, rows_of_numbers
from fairtrial.inputs.scoring.class_order import Columns
from fairtrial.metrics.order_statistics import rank_shares

_SECOND_IS_POSITIVE = (("0", "1"), ("False", "True"), ("-1", "1"), ("false", "true"))
_ROUNDING = 0.02
_IGNORED = -100
"""As PyTorch has it."""


def check_none_ignored(truth: Cells, *, is_a_class: bool) -> None:
    """Among classes that are numbered from 0, of items or of their tokens."""
    if not (is_a_class or truth.nested):
        return
    # Where tokens are ignored, nearly every item has some.
    rows = truth.values[:2000] if truth.nested else [truth.values]
    try:
        each = [np.asarray(row, dtype=float).ravel() for row in rows]
    except (TypeError, ValueError):
        return
    numbers = np.concatenate(each)
    if not (ignored := numbers == _IGNORED).any():
        return
    others = np.unique(numbers[~ignored])
    if not (others % 1).any() and ((others >= 0) & (others < 10 * len(others))).all():
        first = int(ignored.argmax())
        at = int(np.searchsorted(np.cumsum(list(map(len, each))), first, side="right")) if truth.nested else first
        raise InputError(
            f"{truth.place(at)} has {_IGNORED}, which marks what is not to be scored. "
            "Leave that out of the reference and the outputs."
        )


def of_one_hot(truth: Cells, outputs: Sequence[Cells]) -> tuple[Cells, list[Cells]]:
    """Each row's class, by the name or the position of its column. Rows of outputs have the same columns."""
    marks = truth.parsed()
    names = truth.columns or tuple(map(str, range(marks.shape[1])))
    labels = Cells([names[at] for at in marks.argmax(axis=1).tolist()], truth.place)
    return labels, [dataclasses.replace(cells, columns=names) if cells.holds_objects else cells for cells in outputs]


def classes_named(columns: Sequence[str], true: Sequence[str]) -> list[str] | None:
    """The class of each column, as in spam, Spam, p_spam or p1. None unless each true class has one."""
    known = {folded(name): name for name in true}
    numbers = [re.sub(r"^\D+(?=\d+$)", "", name) for name in columns]
    for names in (list(columns), bare_names(columns), numbers):
        found = [name if name in true else known.get(folded(name), name) for name in names]
        if set(true) <= set(found) and len(set(found)) == len(found):
            return found
    return None


class LabelReader:
    """Predicted labels that are no true class become further classes, at the end of `names`."""

    def __init__(self, truth: Cells, outputs: Sequence[Cells], positive: object | None, *, reads: str) -> None:
        """`reads` is what the metric does."""
        labels = truth.labels()
        if "" in labels:
            raise InputError(f"{truth.place(labels.index(''))} has no true label. Every item needs one.")
        self._classes = encode_classes(labels)
        self._true = self._classes.names
        self.columns: dict[Cells, Columns] = {}
        """For each output that has a column for each class."""
        self.assumed_order: Sequence[str] = ()
        """The classes, if some columns had nothing to say which is which."""
        self.names = {name: at for at, name in enumerate(self._true)}
        self.notices: list[Notice] = []
        self.logits: dict[Cells, str] = {}
        """The outputs that were read as logits, each with the function that made probabilities of them."""
        self._reads, self._unseen = reads, set[str]()
        self.positive = positive_position(self._true, self._classes.codes, positive)
        scoring = [output for output in outputs if not output.holds_objects and self._holds_beliefs(output)]
        self.positive_is_scored = positive is None and len(self._true) == 2 and bool(scoring)
        if self.positive_is_scored:
            self.positive = self._scored_class(scoring)

    @property
    def invented(self) -> list[str]:
        """The labels that were read so far and that are no true class."""
        return list(self.names)[len(self._true) :]

    def unknown_labels(self) -> list[Notice]:
        """Where true labels hardly repeat they are open answers, and wrong ones are no surprise."""
        unknown = [label for label in self.invented if label not in self._unseen]
        if not unknown or len(self._true) > max(2, len(self._classes.codes) / 2):
            return []
        quoted = listing((f'"{label:.40}"' for label in unknown), 4)
        message = f"Some outputs are no class of the reference: {quoted}. They count as wrong, and as no further class."
        return [Notice("unknown-labels", message)]

    def _scored_class(self, outputs: Sequence[Cells]) -> int:
        """A score beside 0 and 1, or no and yes, is for the latter, whichever is the rarer."""
        assert self.positive is not None
        if self._classes.labels.dtype.kind == "i":
            return 1
        if affirmative := [at for at, name in enumerate(self._true) if name.casefold() in AFFIRMATIVE]:
            return affirmative[0]
        true = self._classes.codes == self.positive
        ranks = np.mean([rank_shares(output.numbers()) for output in outputs], axis=0)
        if ranks[true].mean() < ranks[~true].mean():
            raise InputError(
                f"{outputs[0].place(0)}: these scores run against the rarer class, "
                f'"{self._true[self.positive]}". Say which class they are for: --positive LABEL.'
            )
        return self.positive

    def items(self, output: Cells) -> Items:
        if not self._holds_beliefs(output):
            return Items(self._classes.codes, self._positions(output))
        if output.holds_objects:
            return self._of_rows(output)
        numbers, truth, classes = output.numbers(), self._classes.codes, len(self._true)
        if classes != 2 or self.positive is None:
            raise InputError(
                f"{output.place(0)}: one number an item can score two classes, but there are {classes}. "
                "Give labels, or for a quantity use --metric rmse."
            )
        chances = as_shares(numbers)
        if chances is None and self._reads != "ordering" and are_logits(numbers):
            chances, self.logits[output] = special.expit(numbers), "sigmoid"
        if self._reads == "predictions":
            if chances is None:
                raise InputError(
                    f"{output.place(0)}: these numbers are no labels ({listing(self._true)}), no probabilities and "
                    "no logits. Use --metric auc."
                )
            message = f'Probabilities above 0.5 were read as predictions of "{self._true[self.positive]}".'
            self.notices.append(Notice("thresholded", message))
        predicted = np.where((numbers if chances is None else chances) > 0.5, self.positive, 1 - self.positive)
        second = chances if chances is None or self.positive == 1 else 1 - chances
        both = None if second is None else np.column_stack([1 - second, second])
        return Items(truth, predicted, both, numbers if self.positive == 1 else -numbers)

    def _of_rows(self, output: Cells) -> Items:
        columns = self._classes_of_columns(output)
        numbers = rows_of_numbers(output, len(columns), f"one for each class, in the order {listing(columns)}")
        totals, scores, shares = numbers.sum(axis=1), None, as_shares(numbers)
        whole, odd = not (numbers % 1).any(), np.abs(totals - 1) > _ROUNDING
        is_summed = not whole and totals.min() > 1.5 and np.allclose(totals, round(totals[0]), rtol=1e-4)
        # The softmax of a percentage for each class would keep the highest of a row, and nothing else.
        is_percent = numbers.min() < 10 and 50 < numbers.max() <= 100 and self._reads != "predictions"
        if numbers.min() >= 0 and (is_summed or np.allclose(totals, 100, rtol=_ROUNDING)):
            numbers = numbers / totals[:, None]
        elif not odd.any() and (shares is not None or self._reads != "probabilities"):
            numbers = numbers if shares is None else shares
        elif shares is None and odd.any() and not ((whole or is_percent) and numbers.min() >= 0):
            self.logits[output] = "softmax"
            scores, numbers = numbers, special.softmax(numbers, axis=1)
        else:
            at = int(odd.argmax() if odd.any() else numbers.min(axis=1).argmin())
            raise InputError(
                f"{output.place(at)} has {listing((f'{number:.3g}' for number in numbers[at]), 5)}. Each item needs "
                f"{len(columns)} probabilities that add up to 1, or logits, in the order {listing(columns)}."
            )
        self._unseen |= set(columns).difference(self._true)
        places = [self.names.setdefault(name, len(self.names)) for name in columns]
        order = np.argsort(places)
        if len(self.names) > len(columns) > len(self._true):
            raise InputError(f"{output.place(0)} has other classes than the outputs before it. Give all the same.")
        # Probabilities round to 1 long before their logits stop to differ.
        lead = scores[:, order[1]] - scores[:, order[0]] if scores is not None and len(columns) == 2 else None
        numbers = numbers[:, order]
        self.columns[output] = Columns(
            "classes",
            list(self.names)[: len(columns)],
            self._classes.codes,
            numbers,
            output.place(0),
            places,
            columns is self._true,
        )
        if columns is self._true and output.columns is None:
            self.assumed_order = columns
        return Items(self._classes.codes, numbers.argmax(axis=1), numbers, lead)

    def _classes_of_columns(self, output: Cells) -> Sequence[str]:
        """A test set may lack some of a model's classes. Names say which, and so does a count from 0."""
        positions = list(map(str, range(len(output.values[output.first_object]))))
        if output.columns is not None:
            if (named := classes_named(output.columns, self._true)) is not None:
                return named
            if encode_classes(output.columns).codes.tolist() != list(range(len(positions))):
                raise InputError(
                    f"{output.place(0)} has the columns {listing(output.columns)}, but the classes are "
                    f"{listing(self._true)}. Name the columns by their classes, or give an array in that order."
                )
        return positions if "0" in self._true and set(self._true) <= set(positions) else self._true

    def _holds_beliefs(self, output: Cells) -> bool:
        if output.holds_objects:
            return True
        if output.numeric_share() < 0.9:
            return False
        numbers = output.parsed()
        if self._reads != "predictions":
            return True
        whole = bool((numbers == numbers.round())[np.isfinite(numbers)].all())
        return not whole and not set(output.labels()) <= set(self._true)

    def _positions(self, output: Cells) -> Ints:
        labels = output.labels()
        folded = {" ".join(name.split()).casefold(): name for name in self._true}
        if self._true in _SECOND_IS_POSITIVE:
            folded |= dict(zip(("false", "true"), self._true, strict=True))
            if "-1" not in self._true:
                folded |= dict(zip("01", self._true, strict=True))
        alike = len({name.casefold() for name in self._true}) == len(self._true)
        meant = {
            label: label if label in self._true or not alike else folded.get(" ".join(label.split()).casefold(), label)
            for label in dict.fromkeys(labels)
        }
        if len(self._true) > 1 and not set(meant.values()) & set(self._true):
            raise InputError(
                f"{output.place(0)}: no output is a true label. They are {listing(meant, 4)}, against "
                f"{listing(self._true, 4)}. Use the same labels in both, or a --metric for text."
            )
        if respelled := [f'"{label}" as "{name}"' for label, name in meant.items() if label != name]:
            self.notices.append(
                Notice(
                    "merged-labels", f"Predicted labels were read in the reference's spelling: {listing(respelled, 4)}."
                )
            )
        places = {label: self.names.setdefault(name, len(self.names)) for label, name in meant.items()}
        return np.fromiter(map(places.__getitem__, labels), np.intp, len(labels))
