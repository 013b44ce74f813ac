"""What a search is. It proposes settings and chooses among them, and never sees a row or makes a fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from fairtrial.core.arrays import Floats
from fairtrial.core.learner_spec import Settings

Evaluate = Callable[[Sequence[Settings]], Floats]
"""The mean merit of each candidate over the inner splits: more is better, and minus infinity is no score.

The merits of all calls are comparable. The candidates of one call share their fits, so ask for many at once.
"""


@dataclass(frozen=True)
class Tried:
    """A candidate, with what its inner fits showed besides its merit."""

    settings: Settings
    cut: float | None = None
    """Its tuned threshold."""
    rounds: int | None = None
    """Where it stopped early, the mean of its best rounds."""


@dataclass(frozen=True)
class Choice:
    settings: Settings
    edges: dict[str, str] = field(default_factory=dict)
    """Settings that were best at the "highest" or "lowest" end of what was searched."""
    remarks: tuple[str, ...] = ()
    seconds: float = 0.0
    """Spent on fits. A search leaves it to `tune`."""
    model: Any = None
    """Where tuning has already fitted these settings on all the training rows."""
    tried: tuple[Tried, ...] = ()

    def found_for(self, settings: Settings) -> Tried:
        return next((one for one in self.tried if one.settings is settings), Tried(settings))


class Search(Protocol):
    def choose(self, evaluate: Evaluate) -> Choice: ...
