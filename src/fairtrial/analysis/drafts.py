"""A comparison on one metric, before its p-values are adjusted and turned into verdicts."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from fairtrial.analysis.score_ranges import KnownRange
from fairtrial.analysis.significance import Finding, StatisticalTest
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import choose
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, Pair, System, changed_pair
from fairtrial.stats.bayes import Posterior
from fairtrial.stats.inference import Inference, Interval, two_one_sided
from fairtrial.stats.power import by_simulation, by_t
from fairtrial.stats.tails import Tails, t_tails, unseen_tails, weakest

_Estimated = TypeVar("_Estimated", System, Pair)
Detects = Callable[[float], float | None]
"""From the level that a pair's p-value must reach, to the difference; None if no difference could reach it."""


class Detection:
    """For all pairs on units of some sizes. `skewed` says that their intervals allow for skew."""

    def __init__(self, test: StatisticalTest, sizes: Floats, *, skewed: bool = False) -> None:
        sizes = sizes[sizes > 0]
        self._test, self._units = test, len(sizes)
        self._simulated = functools.cache(
            lambda level: by_simulation(sizes, level, flipped=test.discrete, skewed=skewed)
        )

    def of(self, estimate: Inference, sd: float | None = None) -> Detects:
        se, df = estimate.se or 0, estimate.df or math.inf

        def detects(level: float) -> float | None:
            if self._test.discrete and 2.0 ** (1 - self._units) >= level:
                return None
            multiple = self._simulated(level)
            gap = by_t(se, df, level, sd) if multiple is None else multiple * se
            return gap / math.sqrt(self._test.efficiency)

        return detects


@dataclass(frozen=True, eq=False)
class Contrast:
    pair: Pair
    direction: float
    """Its sign says whose scores the test found higher, which for ranks need not be whose mean is."""
    influence: Floats | None = None
    """Each unit's part in the difference. It shows how the pairs move together, and is kept where that is asked."""
    tails: Tails | None = None
    """Tests the difference against any value. None without any spread."""
    detects: Detects | None = None
    at_floor: bool = False
    """Its p-value is the least that the resampling can give."""
    identical: bool = False
    """The two have the same statistics on every item."""
    skew: float | None = None
    """Of the difference, where the units' parts in it are known and the test is not exact."""
    sd: float | None = None
    """How much the difference is thought to vary, where the pair's standard error is absent or cautious."""
    in_doubt: Mapping[str, "Contrast"] = dataclasses.field(default_factory=dict)
    """For the code of each doubt about this pair, the contrast as it is if the doubt is right."""
    widened_by: float = 1
    """The interval that is reported is so many times as wide, to hold under a doubt that no data can rule out."""

    @property
    def likely_se(self) -> float | None:
        return self.pair.se if self.sd is None else self.sd

    def changed(self, **fields: Any) -> "Contrast":
        return dataclasses.replace(self, pair=changed_pair(self.pair, **fields))

    def doubted(self, code: str, cautious: "Contrast") -> "Contrast":
        return dataclasses.replace(self, in_doubt={**self.in_doubt, code: cautious})

    def also_passing(self, tails: Tails, margin: float | None, p: float | None = None) -> "Contrast":
        """With a further test that each verdict and claim must pass. `p` stands in for that of its `tails`."""
        pair, p = self.pair, tails(0).two_sided if p is None else p
        if pair.p is None:
            return self
        within = pair.p_equivalence and max(pair.p_equivalence, within_margin(tails, margin) or 0)
        return dataclasses.replace(
            self.changed(p=max(pair.p, p), p_equivalence=within),
            tails=self.tails and weakest(self.tails, tails),
            at_floor=self.at_floor and p <= pair.p,
        )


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
    bounds: tuple[float, float] = (-math.inf, math.inf)
    """The least and the most that a system can score."""
    is_widened: bool = False
    """It allows for more dependence than its design does."""

    def as_in_doubt(self, code: str) -> "Draft":
        return dataclasses.replace(self, contrasts=[one.in_doubt.get(code, one) for one in self.contrasts])

    @property
    def sure_range(self) -> KnownRange | None:
        """The known range, unless only the scores show it."""
        return self.known_range if self.known_range and self.known_range.shown is None else None

    def without_claims_on_numbers(self) -> "Draft":
        """Neither a system's own test nor the range of its scores can then bear one out."""
        return dataclasses.replace(self, tails={}, known_range=None, rests_on={})

    @property
    def widest(self) -> float:
        """The largest difference that the metric allows."""
        return self.bounds[1] - self.bounds[0]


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
        bounds=bounds,
    )


def unscored(name: str, metric: str, why: str) -> tuple[System, Notice]:
    notice = Notice("undefined-metric", f"{name} has no {metric} and is not ranked on it: {why}.")
    return System(name, None, None, None, None, note=why), notice


def best_first(systems: Iterable[System], higher_is_better: bool) -> tuple[System, ...]:
    """Scores on other items cannot be set against each other, so those that lasted longer in a race come first."""

    def key(system: System) -> tuple[float, float, float, str]:
        loss = math.inf if system.score is None else system.score * (-1 if higher_is_better else 1)
        return -(system.dropped_at or math.inf), system.rank or 0, float(f"{loss:.12g}"), system.name

    return tuple(sorted(systems, key=key))


def known_baseline(baseline: str | None, names: Sequence[str]) -> str | None:
    return None if baseline is None else choose(str(baseline), names, "--baseline: there is no system")


def needs_influence(judging: Judging) -> bool:
    """Romano-Wolf reads it. So does the leader's luck, where a baseline leaves most pairs without a standard error."""
    return judging.adjust == "romano-wolf" or judging.baseline is not None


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
        influence if needs_influence(judging) else None,
        tails or (t_tails(estimate.estimate, se, df) if se else None),
        detects,
        finding.at_floor,
    )


def within_margin(tails: Tails, margin: float | None) -> float | None:
    """The p-value of equivalence."""
    return None if margin is None else max(tails(-margin).above, tails(margin).below)


def with_unseen_failures(draft: Draft, margin: float) -> Draft:
    """Two systems are equivalent only on enough units to rule out a rare failure that would part them."""
    known = draft.known_range
    if known is None:
        return draft

    def checked(found: Contrast) -> Contrast:
        pair = found.pair
        if pair.p_equivalence is None:
            return found
        gaps = known.of_a_difference(pair.a, pair.b)
        unseen = within_margin(unseen_tails(pair.diff, gaps.low, gaps.high, gaps.units), margin)
        return found.changed(p_equivalence=max(pair.p_equivalence, unseen or 0))

    return dataclasses.replace(draft, contrasts=list(map(checked, draft.contrasts)))


def untested(a: str, b: str, diff: float, why: str) -> Contrast:
    return Contrast(Pair(a, b, diff, None, None, None, None, "undecided", note=why), diff)


def identical(a: str, b: str, unit: str) -> Notice:
    return Notice(
        "identical-systems", f"{a} and {b} have the same result on every {unit}. Check that they really differ."
    )


def with_tally(found: Contrast, gaps: Floats, higher_is_better: bool) -> Contrast:
    above, below = int(np.count_nonzero(gaps > 0)), int(np.count_nonzero(gaps < 0))
    wins, losses = (above, below) if higher_is_better else (below, above)
    return found.changed(wins=wins, ties=len(gaps) - above - below, losses=losses)


def with_posterior(found: Contrast, posterior: Posterior, higher_is_better: bool) -> Contrast:
    better, worse = (posterior.better, posterior.worse) if higher_is_better else (posterior.worse, posterior.better)
    return found.changed(bayes={"better": better, "equivalent": posterior.equivalent, "worse": worse})
