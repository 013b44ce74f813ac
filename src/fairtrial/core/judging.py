"""How differences become verdicts: the options that every command shares."""

import math
import numbers
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

from fairtrial.core.errors import InputError, choose
from fairtrial.core.limits import check_limit
from fairtrial.core.warning_codes import checked_codes

Adjustment = Literal["holm", "bonferroni", "bh", "by", "romano-wolf", "none"]
ADJUSTMENTS: tuple[str, ...] = get_args(Adjustment)
DEFAULT_RESAMPLES = 10_000

Alternative = Literal["two-sided", "greater", "less"]


@dataclass(frozen=True)
class Judging:
    alpha: float = 0.05
    adjust: str = "holm"
    test: str | None = None
    """The name of the test, as the user typed it. The analysis looks it up."""
    margin: float | None = None
    baseline: str | None = None
    claims: tuple[str, ...] = ()
    resamples: int | None = None
    seed: int = 0
    bounds: tuple[float, float] | None = None
    """The least and the most that one item can score."""
    accept: tuple[str, ...] = ()
    """The codes of the doubts that the user has waived."""
    each: bool = False
    """A claim must also be established in each part."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "accept", checked_codes(self.accept))
        check_alpha(self.alpha)
        if self.margin is not None:
            check_margin(self.margin)
        if self.bounds is not None:
            object.__setattr__(self, "bounds", _checked_bounds(self.bounds))
        if self.resamples is not None:
            check_whole("--resamples", self.resamples, 20)
            check_limit("resamples", self.resamples, f"--resamples {self.resamples}")
        check_whole("--seed", self.seed, 0)
        object.__setattr__(self, "adjust", choose(str(self.adjust), ADJUSTMENTS, "There is no adjustment"))


def check_alpha(alpha: float) -> None:
    if not isinstance(alpha, numbers.Real) or not 0 < float(alpha) < 0.5:
        raise InputError(f"--alpha is {alpha!r}, but it must lie between 0 and 0.5. The usual level is 0.05.")


def check_margin(margin: float) -> None:
    if not isinstance(margin, numbers.Real) or not 0 < float(margin) < math.inf:
        raise InputError(
            f"--margin is {margin!r}, but it must be above 0. "
            "Give the largest difference that would not matter, in the metric's units."
        )


def _checked_bounds(given: Any) -> tuple[float, float]:
    try:
        low, high = map(float, given.split(",") if isinstance(given, str) else given)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise InputError(f"--bounds is {given!r}. Give the least and the most that an item can score, as in 0,1.")
    return low, high


def outside_bounds(system: str, score: float, bounds: tuple[float, float]) -> str:
    return (
        f"{system} scores {score:.10g}, outside --bounds {bounds[0]:g},{bounds[1]:g}. "
        "Give the least and the most that any item could score."
    )


def check_whole(flag: str, value: object, least: int) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{flag} is {value!r}. Give a whole number of {least} or more.")


def checked_alternative(alternative: str) -> Alternative:
    return cast(Alternative, choose(alternative, get_args(Alternative), "There is no alternative"))
