"""Outputs as class labels, probabilities or scores for a class."""

from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.wording import listing
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.labels import encode_classes, positive_position
from fairtrial.inputs.positive_class import AFFIRMATIVE
from fairtrial.metrics.order_statistics import rank_shares

_SECOND_IS_POSITIVE = (("0", "1"), ("False", "True"), ("-1", "1"), ("false", "true"))


class LabelReader:
    """Predicted labels that are no true class become further classes, at the end of `names`."""

    def __init__(self, truth: Cells, outputs: Sequence[Cells], positive: object | None, *, beliefs: bool) -> None:
        """`beliefs`: the metric reads probabilities or scores, not labels."""
        labels = truth.labels()
        if "" in labels:
            raise InputError(f"{truth.place(labels.index(''))} has no true label. Every item needs one.")
        self._classes = encode_classes(labels)
        self._true = self._classes.names
        self.names = {name: at for at, name in enumerate(self._true)}
        self.notices: list[Notice] = []
        self._beliefs = beliefs
        self.positive = positive_position(self._true, self._classes.codes, positive)
        scoring = [output for output in outputs if not output.nested and self._holds_beliefs(output)]
        self.positive_is_scored = positive is None and len(self._true) == 2 and bool(scoring)
        if self.positive_is_scored:
            self.positive = self._scored_class(scoring)

    @property
    def invented(self) -> list[str]:
        """The labels that were read so far and that are no true class."""
        return list(self.names)[len(self._true) :]

    def unknown_labels(self) -> list[Notice]:
        """Where true labels hardly repeat they are open answers, and wrong ones are no surprise."""
        if not self.invented or len(self._true) > max(2, len(self._classes.codes) / 2):
            return []
        quoted = listing((f'"{label:.40}"' for label in self.invented), 4)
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
        numbers, truth, classes = output.numbers(), self._classes.codes, len(self._true)
        shares = bool(numbers.min() >= 0 and numbers.max() <= 1)
        if numbers.ndim == 2:
            if numbers.shape[1] != classes or not shares or np.abs(numbers.sum(axis=1) - 1).max() > 1e-3:
                raise InputError(
                    f"{output.place(0)}: each item needs {classes} probabilities that add up to 1, in the "
                    f"order {listing(self._true)}."
                )
            return Items(truth, numbers.argmax(axis=1), numbers)
        if classes != 2 or self.positive is None:
            raise InputError(
                f"{output.place(0)}: one number an item can score two classes, but there are {classes}. "
                "Give labels, or for a quantity use --metric rmse."
            )
        if not self._beliefs:
            if not shares:
                raise InputError(
                    f"{output.place(0)}: these numbers are neither labels ({listing(self._true)}) nor "
                    "probabilities. Use --metric auc."
                )
            self.notices.append(
                Notice(
                    "thresholded", f'Probabilities above 0.5 were read as predictions of "{self._true[self.positive]}".'
                )
            )
        second = numbers if self.positive == 1 else 1 - numbers
        predicted = np.where(numbers > 0.5, self.positive, 1 - self.positive)
        return Items(
            truth,
            predicted,
            np.column_stack([1 - second, second]) if shares else None,
            numbers if self.positive == 1 else -numbers,
        )

    def _holds_beliefs(self, output: Cells) -> bool:
        if output.nested:
            return True
        if output.numeric_share() < 0.9:
            return False
        numbers = output.parsed()
        if self._beliefs:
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
