"""One score for each data set and system: what `rank` works on."""

from dataclasses import dataclass

from fairtrial.core.arrays import Floats
from fairtrial.core.notices import Notice


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Data sets and systems are in the order of their names, so the order of a file changes nothing."""

    datasets: list[str]
    systems: list[str]
    scores: Floats
    notices: list[Notice]
