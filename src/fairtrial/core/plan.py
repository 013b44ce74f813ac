"""Plans, and the splits that they give."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.notices import Notice

LISTED = "the given splits"
"""The name of a plan that came as a list of index pairs."""

TargetForm = Literal["single", "labels", "numbers", "objects"]
"""A row's target: one class or number, several labels of 0 or 1, several numbers, or anything else."""


@dataclass(frozen=True)
class Plan:
    kind: Literal["folds", "loo", "subsample", "fixed", "halves"]
    repeats: int = 1
    folds: int = 1
    test_share: float = 0.0
    given: str = ""
    """What the splits came from, where the user made them. The other fields were then read off the splits."""

    def __str__(self) -> str:
        if self.given:
            return self.given
        if self.kind == "folds":
            return f"{self.repeats}x{self.folds}" if self.repeats > 1 else str(self.folds)
        if self.kind == "subsample":
            share = f"{self.test_share:g}"
            return f"subsample:{self.repeats}:{share}" if self.repeats > 1 else f"holdout:{share}"
        return f"halves:{self.repeats}x{self.folds}" if self.kind == "halves" else self.kind


def plan_argument(plan: object, kind: Literal["column", "file"]) -> str | None:
    """The NAME of "column:NAME", or the PATH of "file:PATH"."""
    opening, colon, rest = plan.strip().partition(":") if isinstance(plan, str) else ("", "", "")
    return rest if colon and opening.lower() == kind else None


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
        # `np.isin` takes four times as long.
        kept = np.ones(max(self.pool.max(initial=0), self.test.max(initial=0)) + 1, dtype=bool)
        kept[self.test] = False
        return self.pool[kept[self.pool]]


@dataclass(frozen=True, eq=False)
class Clock:
    """The distances between times, and how far back from a test block its training rows may lie."""

    moments: Floats
    """The distinct times in order: days for dates, and else in the column's units."""
    gap: float = 0.0
    window: float = math.inf

    def trainable(self, test_starts: int) -> range:
        """The places among the moments from which a test block that starts at this one may be trained."""
        end = self.moments[test_starts] - self.gap
        first, stop = np.searchsorted(self.moments, np.array([end - self.window, end]) - self._rounding)
        return range(first, stop)

    def last_window(self, last: int) -> range:
        """The places among the moments from which a model for the future is trained."""
        return range(np.searchsorted(self.moments, self.moments[last] - self.window + self._rounding), last + 1)

    @functools.cached_property
    def _rounding(self) -> float:
        """0.3 - 0.1 is not quite 0.2."""
        return 1e-3 * float(np.diff(self.moments).min(initial=1))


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
    group_names: tuple[str, ...] = ()
    clock: Clock | None = None
    """Where there is a gap or a window. `times` are places among its moments."""
    form: TargetForm = "single"
    target_names: tuple[str, ...] = ()
    """Of several labels or numbers."""
    rarest_labels: Ints | None = None
    """With several labels, a code for the rarest one of each row."""

    @property
    def strata(self) -> Ints | None:
        """What random splits keep in proportion."""
        return self.rarest_labels if self.classes is None else self.classes

    @property
    def classifies(self) -> bool:
        return self.classes is not None or self.form == "labels"

    @property
    def own_rows(self) -> Ints:
        """The rows of the table and of its dev and test files, without any learner's extra rows."""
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
    found_order: Layout | None = None
    """Where given splits run in time although the layout has no times: the layout with the order that they show."""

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
