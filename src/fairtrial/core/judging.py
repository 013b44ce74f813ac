"""How differences become verdicts: the options that every command shares."""

import math
import numbers
import re
from dataclasses import dataclass
from typing import Literal, cast, get_args

from fairtrial.core.errors import InputError, choose
from fairtrial.core.limits import check_limit

ADJUSTMENTS = ("holm", "bonferroni", "bh", "by", "romano-wolf", "none")
TESTS = ("corrected-t", "conservative", "t", "5x2", "permutation", "mcnemar", "delong", "wilcoxon", "sign", "nemenyi")
DEFAULT_RESAMPLES = 10_000

Alternative = Literal["two-sided", "greater", "less"]


@dataclass(frozen=True)
class Judging:
    alpha: float = 0.05
    adjust: str = "holm"
    test: str | None = None
    margin: float | None = None
    baseline: str | None = None
    claims: tuple[str, ...] = ()
    resamples: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_alpha(self.alpha)
        if self.margin is not None:
            check_margin(self.margin)
        if self.resamples is not None:
            check_whole("--resamples", self.resamples, 20)
            check_limit("resamples", self.resamples, f"--resamples {self.resamples}")
        check_whole("--seed", self.seed, 0)
        object.__setattr__(self, "adjust", choose(str(self.adjust), ADJUSTMENTS, "There is no adjustment"))
        if self.test is not None:
            scaled = re.fullmatch(r"corrected-t:[1-9]\d?(\.\d+)?", str(self.test))
            object.__setattr__(self, "test", self.test if scaled else choose(str(self.test), TESTS, "There is no test"))

    def test_among(self, allowed: tuple[str, ...], situation: str) -> str:
        """The test asked for, or the first of those that suit the situation."""
        if self.test is None or self.test.partition(":")[0] in allowed:
            return self.test or allowed[0]
        raise InputError(f"--test {self.test} does not suit {situation}. Use {' or '.join(allowed)}.")


def check_alpha(alpha: float) -> None:
    if not isinstance(alpha, numbers.Real) or not 0 < float(alpha) < 0.5:
        raise InputError(f"--alpha is {alpha!r}, but it must lie between 0 and 0.5. The usual level is 0.05.")


def check_margin(margin: float) -> None:
    if not isinstance(margin, numbers.Real) or not 0 < float(margin) < math.inf:
        raise InputError(
            f"--margin is {margin!r}, but it must be above 0. "
            "Give the largest difference that would not matter, in the metric's units."
        )


def check_whole(flag: str, value: object, least: int) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{flag} is {value!r}. Give a whole number of {least} or more.")


def checked_alternative(alternative: str) -> Alternative:
    return cast(Alternative, choose(alternative, get_args(Alternative), "There is no alternative"))
