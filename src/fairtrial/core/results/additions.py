"""What only some results add: of a leader among many, of voters, raters or a judge, and of repeated looks."""

from dataclasses import dataclass
from typing import Literal

Stop = Literal["winner", "equivalent", "claims", "budget", "items"]
"""Why a race ended."""


@dataclass(frozen=True)
class Picked:
    """The leader among three systems or more on the first metric, without the luck that made it the leader."""

    name: str
    """The system with the best score."""
    score: float
    """What it can be expected to score on new items."""
    low: float
    """The lower end of that score's interval."""
    high: float
    """The upper end."""


@dataclass(frozen=True)
class Stopping:
    decided: bool
    """Every claim is settled or, without claims, every pair with the baseline or the leader has a verdict."""
    after: int | None
    """The number of items, or of groups, at which that answer first stood."""


@dataclass(frozen=True)
class Position:
    share: float
    """Of the wins, that went to the side shown first. A tie is half a win."""
    low: float
    high: float
    p: float | None
    """Of a preference for either side, beyond what the strengths explain. None where the two cannot be told apart."""


@dataclass(frozen=True)
class Effect:
    """What one unit of a covariate adds to the log odds of the left side."""

    name: str
    effect: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Agreement:
    """Krippendorff's alpha, for scores on an interval scale."""

    alpha: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Judge:
    """What a judge's scores were worth beside people's."""

    worth: int
    """The labels that each system would need besides its own, for intervals as narrow without the judge."""
    leader: str
    """The system that the judge alone puts first."""
    best: tuple[str, ...]
    """Those that no other would be shown to beat, by the judge alone."""
    reversed: bool
    """Its scores fall where people's rise."""
