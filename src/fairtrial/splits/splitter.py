"""The seam at which splits come in. Nothing after it knows how they were made."""

import functools
from typing import Protocol

from fairtrial.core.plan import Layout, Schedule
from fairtrial.splits.checked_plan import by_plan, in_halves


class Splitter(Protocol):
    def __call__(self, layout: Layout, seed: int, place: str) -> Schedule:
        """It refuses rows that it cannot split, in a message that starts with `place`."""


def splitter_for(plan: str | int | None, *, halves: bool = False) -> Splitter:
    """From what the user gave as `plan`."""
    return functools.partial(in_halves if halves else by_plan, plan)
