"""A cell is a named situation; a trial draws one data set from it and notes what each method says."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("FAIRTRIAL_DATA") or Path(__file__).parents[3] / "shared" / "data")
DEFAULT = "default"
ALPHA = 0.05
CAUTIONS = {"few-groups", "skewed-scores", "few-runs", "short-blocks", "rare-class"}
"""The warnings that tell a user not to trust an interval or a test."""


@dataclass(frozen=True)
class Cell:
    """A trial gives {(method, measure): value}.

    The value of a rate is true or false. That of a coverage is (low, high, truth), where truth may be a
    noisy draw: the interval is held against the mean of all the cell's draws.
    """

    part: str
    name: str
    trial: Callable
    trials: int = 1000
    real: bool = False


def decided(pair):
    return pair.verdict in ("better", "worse")
