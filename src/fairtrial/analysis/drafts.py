"""A comparison on one metric, before its p-values are adjusted and turned into verdicts."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from fairtrial.analysis.detection import Detects
from fairtrial.analysis.tests.entry import Finding
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import choose
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, Pair, System
from fairtrial.stats.inference import Inference, Interval, two_one_sided
from fairtrial.stats.tails import Tails, t_tails

_Estimated = TypeVar("_Estimated", System, Pair)


@dataclass(frozen=True, eq=False)
class Contrast:
    pair: Pair
    direction: float
    """Its sign says whose scores the test found higher, which for ranks need not be whose mean is."""
    influence: Floats | None = None
    """Each unit's part in the difference. Romano-Wolf reads from these how the pairs move together."""
    tails: Tails | None = None
    """Tests the difference against any value. None without any spread."""
    detects: Detects | None = None
    at_floor: bool = False
    """Its p-value is the least that the resampling can give."""
    identical: bool = False
    """The two have the same statistics on every item."""

    def changed(self, **fields: Any) -> "Contrast":
        return dataclasses.replace(self, pair=dataclasses.replace(self.pair, **fields))


@dataclass(frozen=True)
class KnownRange:
    """The score is a mean over so many independent units, each of which lies from `low` to `high`."""

    low: float
    high: float
    units: float
    unit: str


@dataclass(frozen=True, eq=False)
class Draft:
    comparison: Comparison
    contrasts: Sequence[Contrast]
    notices: Sequence[Notice] = ()
    tails: Mapping[str, Tails] = dataclasses.field(default_factory=dict)
    """Tests each system's own score against any value, where it has any spread."""
    known_range: KnownRange | None = None
    rests_on: Mapping[str, KnownRange] = dataclasses.field(default_factory=dict)
    """For a share that some items alone decide, such as recall: those of each system."""
    takes_bounds: bool = False
    """Whether `--bounds` would make the range known."""
    widest: float = math.inf
    """The largest difference that the metric allows."""


def scored(name: str, interval: Interval, bounds: tuple[float, float]) -> System:
    low, high = max(interval.low, bounds[0]), min(interval.high, bounds[1])
    return System(name, interval.estimate, interval.se, low, high)


def within_range(draft: Draft, bounds: tuple[float, float]) -> Draft:
    """No interval of a score or of a difference goes past what the metric allows."""
    widest = bounds[1] - bounds[0]

    def cut(found: _Estimated, least: float, most: float) -> _Estimated:
        if found.low is None or found.high is None or least <= found.low <= found.high <= most:
            return found
        return dataclasses.replace(found, low=max(found.low, least), high=min(found.high, most))

    def with_cut_pair(one: Contrast) -> Contrast:
        pair = cut(one.pair, -widest, widest)
        return one if pair is one.pair else dataclasses.replace(one, pair=pair)

    systems = tuple(cut(system, *bounds) for system in draft.comparison.systems)
    return dataclasses.replace(
        draft,
        comparison=dataclasses.replace(draft.comparison, systems=systems),
        contrasts=list(map(with_cut_pair, draft.contrasts)),
        widest=widest,
    )


def unscored(name: str, metric: str, why: str) -> tuple[System, Notice]:
    notice = Notice("undefined-metric", f"{name} has no {metric} and is not ranked on it: {why}.")
    return System(name, None, None, None, None, note=why), notice


def best_first(systems: Iterable[System], higher_is_better: bool) -> tuple[System, ...]:
    def key(system: System) -> tuple[float, float, str]:
        if system.score is None:
            return system.rank or 0, math.inf, system.name
        loss = -system.score if higher_is_better else system.score
        return system.rank or 0, float(f"{loss:.12g}"), system.name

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
    estimate: Inference,
    finding: Finding,
    judging: Judging,
    detects: Detects,
    influence: Floats | None = None,
    tails: Tails | None = None,
) -> Contrast:
    """The difference and its interval are the design's `estimate`, and the p-value is the test's `finding`.

    `tails` are by default those of Student's t.
    """
    se, df, within = estimate.se or 0, estimate.df or math.inf, None
    if judging.margin is not None:
        within = two_one_sided(estimate.estimate, se, df, judging.margin)
    pair = Pair(
        *names,
        diff=estimate.estimate,
        low=estimate.low,
        high=estimate.high,
        p=finding.inference.p,
        p_adjusted=None,
        verdict="undecided",
        se=estimate.se,
        statistic=finding.inference.statistic,
        df=estimate.df,
        p_equivalence=within,
    )
    return Contrast(
        pair,
        estimate.estimate if finding.direction is None else finding.direction,
        influence if judging.adjust == "romano-wolf" else None,
        tails or (t_tails(estimate.estimate, se, df) if se else None),
        detects,
        finding.at_floor,
    )


def within_margin(tails: Tails, margin: float | None) -> float | None:
    """The p-value of equivalence."""
    return None if margin is None else max(tails(-margin).above, tails(margin).below)


def untested(a: str, b: str, diff: float, why: str) -> Contrast:
    return Contrast(Pair(a, b, diff, None, None, None, None, "undecided", note=why), diff)


def identical(a: str, b: str, unit: str) -> Notice:
    return Notice(
        "identical-systems", f"{a} and {b} have the same result on every {unit}. Check that they really differ."
    )
