"""What results add where the scores may be looked at again and again."""

from dataclasses import dataclass
from typing import Literal

Stop = Literal["winner", "equivalent", "claims", "budget", "items"]
"""Why a race ended."""


@dataclass(frozen=True)
class Decision:
    decided: bool
    """Every claim is settled or, without claims, every pair with the baseline or the leader has a verdict."""
    after: int | None
    """The number of items, or of groups, at which that answer first stood."""
