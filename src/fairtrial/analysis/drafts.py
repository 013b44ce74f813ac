"""A comparison on one metric, before its p-values are adjusted and turned into verdicts."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import choose
from fairtrial.core.judging import Judging
from fairtrial.core.record import Comparison, Notice, Pair, System
from fairtrial.stats.inference import Inference, Interval, two_one_sided


@dataclass(frozen=True, eq=False)
class Contrast:
    pair: Pair
    direction: float
    """Its sign says whose scores the test found higher, which for ranks need not be whose mean is."""
    influence: Floats | None = None
    """Each unit's part in the difference. Romano-Wolf reads from these how the pairs move together."""

    def changed(self, **fields: Any) -> "Contrast":
        return dataclasses.replace(self, pair=dataclasses.replace(self.pair, **fields))


@dataclass(frozen=True, eq=False)
class Draft:
    comparison: Comparison
    contrasts: Sequence[Contrast]
    notices: Sequence[Notice] = ()
    adjusted: bool = False
    """The test has already allowed for all pairs."""


def scored(name: str, interval: Interval, bounds: tuple[float, float]) -> System:
    low, high = max(interval.low, bounds[0]), min(interval.high, bounds[1])
    return System(name, interval.estimate, interval.se, low, high)


def unscored(name: str, metric: str, why: str) -> tuple[System, Notice]:
    notice = Notice("undefined-metric", f"{name} has no {metric} and is not ranked on it: {why}.")
    return System(name, None, None, None, None, note=why), notice


def best_first(systems: Iterable[System], higher_is_better: bool) -> tuple[System, ...]:
    def key(system: System) -> tuple[float, float, str]:
        score = math.inf if system.score is None else -system.score if higher_is_better else system.score
        return system.rank or 0, float(f"{score:.12g}"), system.name

    return tuple(sorted(systems, key=key))


def pairs_of(systems: Sequence[System], baseline: str | None) -> list[tuple[str, str]]:
    """The better-placed system comes first, except that the baseline always comes second."""
    names = [system.name for system in systems if system.score is not None]
    if baseline is None:
        return list(itertools.combinations(names, 2))
    return [(name, baseline) for name in names if name != baseline and baseline in names]


def known_baseline(baseline: str | None, names: Sequence[str]) -> str | None:
    return None if baseline is None else choose(str(baseline), names, "--baseline: there is no system")


def contrast(
    names: tuple[str, str],
    spread: Inference,
    judging: Judging,
    *,
    test: Inference | None = None,
    direction: float | None = None,
    influence: Floats | None = None,
) -> Contrast:
    """`spread` gives the difference and its interval, and also the p-value unless another `test` does."""
    decided = test or spread
    within = None
    if judging.margin is not None:
        within = two_one_sided(spread.estimate, spread.se or 0, spread.df or math.inf, judging.margin)
    pair = Pair(
        *names,
        diff=spread.estimate,
        low=spread.low,
        high=spread.high,
        p=decided.p,
        p_adjusted=None,
        verdict="undecided",
        se=spread.se,
        statistic=decided.statistic,
        df=spread.df,
        p_equivalence=within,
    )
    kept = influence if judging.adjust == "romano-wolf" else None
    return Contrast(pair, spread.estimate if direction is None else direction, kept)


def untested(a: str, b: str, diff: float, why: str) -> Contrast:
    return Contrast(Pair(a, b, diff, None, None, None, None, "undecided", note=why), diff)


def identical(a: str, b: str, unit: str) -> Notice:
    return Notice(
        "identical-systems", f"{a} and {b} have the same result on every {unit}. Check that they really differ."
    )
