"""The seam at which the analysis of learners begins. It sees predictions, and never a feature or a model."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.factor import distinct
from fairtrial.core.plan import Layout, Schedule
from fairtrial.core.predictions import Fit, Items

Fits = Mapping[str, Sequence[Fit]]
"""For each learner, a fit for each split."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    name: str
    truth: Values
    """For each row, a number or a position among the layout's classes."""
    layout: Layout
    schedule: Schedule
    weights: Floats | None = None
    fits: Fits = dataclasses.field(default_factory=dict)
    """Empty until the learners are fitted. What can be checked without them is checked before."""
    constant: tuple[str, ...] = ()
    """The learners that predict one value for all rows."""
    untested: tuple[int, int] = (0, 0)
    """How many rows and groups the table had beyond those of the layout, as a file of predictions lacks them."""
    shared_past: Mapping[str, Mapping[str, float]] = dataclasses.field(default_factory=dict)
    """In time, for two learners in the order of their names: from 0 to 1, how unstable their difference is."""

    def with_fits(self, fits: Fits) -> "HeldOut":
        return dataclasses.replace(self, fits=fits)

    @property
    def about_method(self) -> bool:
        """One split speaks only of the models that were fitted on it."""
        return len(self.schedule.splits) > 1

    @property
    def rows(self) -> int:
        return len(self.layout.rows) + self.untested[0]

    @property
    def groups(self) -> int | None:
        """How many there are in the table and its test file."""
        layout = self.layout
        if layout.groups is None:
            return None
        rows = layout.rows if layout.test is None else np.concatenate([layout.rows, layout.test])
        return len(distinct(layout.groups[rows])) + self.untested[1]

    def tested_rows(self, splits: Iterable[int] | None = None) -> Ints:
        """Of some splits or of all, one after another."""
        return np.concatenate([self.schedule.splits[at].test for at in self._places(splits)])

    def joined(self, learner: str, splits: Iterable[int] | None = None) -> Items:
        """A learner's predictions for those rows."""
        return Items.joined([self.fits[learner][at].items for at in self._places(splits)])

    def _places(self, splits: Iterable[int] | None) -> Iterable[int]:
        return range(len(self.schedule.splits)) if splits is None else splits
