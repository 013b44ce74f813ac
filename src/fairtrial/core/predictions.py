"""What a metric scores: one system's outputs beside the truth, and the fits that made them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.containers import one_after_another


@dataclass(frozen=True, eq=False)
class Items:
    """The truth and one system's predictions for some items. Class labels are given as positions among the classes."""

    truth: Any
    predicted: Any
    probabilities: Floats | None = None
    """One column for each class."""
    scores: Floats | None = None
    """For two classes: any number that grows with belief in the second."""

    @classmethod
    def joined(cls, parts: Sequence["Items"]) -> "Items":
        columns = zip(*((part.truth, part.predicted, part.probabilities, part.scores) for part in parts), strict=True)
        return cls(*(None if any(part is None for part in column) else one_after_another(column) for column in columns))

    def take(self, rows: Ints) -> "Items":
        """Return the items at these positions. Every part must be an array."""
        parts = (self.truth, self.predicted, self.probabilities, self.scores)
        return Items(*(None if part is None else part[rows] for part in parts))

    def with_columns_moved(self, order: Ints | None) -> "Items":
        """Each goes to its place in `order`, and any further ones stay."""
        if order is None:
            return self

        def moved(part: Any) -> Any:
            if part is None:
                return None
            return np.asarray(part)[:, np.r_[order.argsort(), len(order) : len(part[0])]]

        probabilities = moved(self.probabilities)
        if probabilities is None or np.ndim(self.predicted) == 2:
            return Items(self.truth, moved(self.predicted), probabilities, moved(self.scores))
        # Only two classes have such scores, and they have only one other order.
        scores = None if self.scores is None else -self.scores
        return Items(self.truth, probabilities.argmax(axis=1), probabilities, scores)


@dataclass(frozen=True, eq=False)
class Fit:
    """One learner, trained on one split and applied to its test rows."""

    items: Items
    resources: dict[str, float]
    chosen: dict[str, Any] = field(default_factory=dict)
    edges: dict[str, str] = field(default_factory=dict)
    """Settings whose "lowest" or "highest" value won outright."""
    remarks: tuple[str, ...] = ()
    """What the user should know of this fit, each worded to follow the learner's name."""
    variants: tuple["Fit", ...] = ()
    """What a job asks for besides: each candidate's predictions, each step's, or those for the training rows."""
    tried: int = 0
    """How many candidates were tried for it. Stored fits of version 0.1.0 do not say."""
    files: dict[str, str] = field(default_factory=dict)
    """For a stored fit: hashes of the files that the user's code read while fitting."""
    coefficients: int = 0
    """Of a linear model: how many are not 0."""
    ahead: Items | None = None
    """In time: its predictions for the test rows of the next split."""
