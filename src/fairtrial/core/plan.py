"""Plans, and the splits that they give."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairtrial.core.arrays import Ints


@dataclass(frozen=True)
class Plan:
    kind: Literal["folds", "loo", "subsample", "fixed", "halves"]
    repeats: int = 1
    folds: int = 1
    test_share: float = 0.0

    def __str__(self) -> str:
        if self.kind == "folds":
            return f"{self.repeats}x{self.folds}" if self.repeats > 1 else str(self.folds)
        if self.kind == "subsample":
            share = f"{self.test_share:g}"
            return f"subsample:{self.repeats}:{share}" if self.repeats > 1 else f"holdout:{share}"
        return f"halves:{self.repeats}x{self.folds}" if self.kind == "halves" else self.kind


@dataclass(frozen=True, eq=False)
class Split:
    """Positions of the rows to test on, and of a pool whose other rows are trained on.

    Splits share their pool, or leave-one-out would hold n² positions.
    """

    pool: Ints
    test: Ints
    repeat: int = 0
    fold: int = 0

    @property
    def train(self) -> Ints:
        return self.pool[~np.isin(self.pool, self.test)]


@dataclass(frozen=True, eq=False)
class Layout:
    """What a plan may know of the rows. It never sees their features."""

    rows: Ints
    classes: Ints | None = None
    class_names: tuple[str, ...] = ()
    groups: Ints | None = None
    times: Ints | None = None
    dev: Ints | None = None
    test: Ints | None = None

    @property
    def own_rows(self) -> Ints:
        """Those of the table and of its dev and test files, and not any learner's extra ones."""
        return np.concatenate([part for part in (self.rows, self.dev, self.test) if part is not None])
