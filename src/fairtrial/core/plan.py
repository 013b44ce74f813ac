"""Plans, and the splits that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.notices import Notice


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


@dataclass(frozen=True, eq=False)
class Schedule:
    """The splits of an experiment, and what the analysis must know of how they came about."""

    plan: Plan
    """As carried out, which may be fewer repeats than were asked for."""
    splits: list[Split]
    test_share: float
    """The mean size of a test part, as a share of the table's rows."""
    in_time: bool
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, plan: Plan, splits: list[Split], layout: Layout, notices: Sequence[Notice] = ()) -> "Schedule":
        share = sum(len(split.test) for split in splits) / len(splits) / len(layout.rows)
        return cls(plan, splits, share, layout.times is not None, tuple(notices))

    @property
    def passes(self) -> int:
        return self.plan.repeats

    @property
    def first_pass(self) -> list[int]:
        """The places of some splits that test each row at most once."""
        return [number for number, split in enumerate(self.splits) if split.repeat == 0]

    @property
    def leaves_one_out(self) -> bool:
        return self.plan.kind == "loo"

    @property
    def in_halves(self) -> bool:
        return self.plan.kind == "halves"
