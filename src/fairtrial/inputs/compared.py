"""All that a command hands over to be judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from fairtrial.core.notices import Notice
from fairtrial.core.results.facts import MissingItems
from fairtrial.core.results.judged import About
from fairtrial.inputs.missing import Extremes, StandIns
from fairtrial.inputs.panel import Level
from fairtrial.metrics.side_effects import FirstCalls

Judgeable = TypeVar("Judgeable")
"""A panel or, in an arena, the table of battles."""


@dataclass(frozen=True, eq=False)
class Missing(Generic[Judgeable]):
    """The items that some system lacked, and a way to see whether they matter."""

    items: MissingItems
    as_zero: bool
    by_reference: bool
    extremes: Callable[[int], Extremes]
    """For the metric in this place."""
    filled_with: Callable[[StandIns], "Compared[Judgeable]"]
    """Gives the evidence again, with these in the place of what each system lacks."""


@dataclass(frozen=True, eq=False)
class Compared(Generic[Judgeable]):
    panels: Sequence[Judgeable]
    """One for each metric. The first is primary."""
    title: str
    """What opens the signature."""
    about: About
    n: int
    groups: int | None
    fixed_by: Mapping[str, object]
    """What the signature needs, beyond the metrics and the judging."""
    notices: Sequence[Notice] = ()
    levels: Sequence[Level] = ()
    missing: Missing[Judgeable] | None = None
    benchmarks: Sequence[Level] = ()
    """Those of a suite."""
    of_levels: Sequence[Mapping[str, Judgeable]] = ()
    """For each metric, the evidence of each level, where that is more than a part of the whole."""
    first_calls: Sequence[FirstCalls] = ()
    """Those of the user's functions, to be repeated when all is scored."""
