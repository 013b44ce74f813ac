"""One fit that is to be made."""

from dataclasses import dataclass
from typing import Literal

from fairtrial.core.arrays import Ints
from fairtrial.core.plan import Split


@dataclass(frozen=True, eq=False)
class Job:
    learner: str
    number: int
    """The split's place in the plan, from 0. It seeds the inner splits and the learner."""
    split: Split
    kind: Literal["nested", "with-candidates", "with-training", "steps", "capacity"] = "nested"
    """Which variants the fit holds. "capacity" trains every candidate on the test rows themselves."""
    steps: tuple[int, ...] = ()
    ahead: Ints | None = None
    """In time: the test rows of the next split, which the fit predicts too."""
