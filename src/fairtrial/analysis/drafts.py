"""A comparison on one metric, before its p-values are adjusted and turned into verdicts."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from fairtrial.analysis.significance import Finding, StatisticalTest
from fairtrial.core.arrays import Floats, Matrix
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, Pair, System
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import UNBOUNDED, UNIT, Metric
from fairtrial.stats.bayes import Posterior
from fairtrial.stats.inference import Inference, Interval, two_one_sided
from fairtrial.stats.power import by_simulation, by_t
from fairtrial.stats.samples import rows_outside
from fairtrial.stats.skew import effective_count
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
    """Each unit's part in the difference. Romano-Wolf reads from these how the pairs move together."""
    tails: Tails | None = None
    """Tests the difference against any value. None without any spread."""
    detects: Detects | None = None
    at_floor: bool = False
    """Its p-value is the least that the resampling can give."""
    identical: bool = False
    """The two have the same statistics on every item."""
    in_doubt: Mapping[str, "Contrast"] = dataclasses.field(default_factory=dict)
    """For the code of each doubt about this pair, the contrast as it is if the doubt is right."""

    def changed(self, **fields: Any) -> "Contrast":
        return dataclasses.replace(self, pair=dataclasses.replace(self.pair, **fields))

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


@dataclass(frozen=True)
class KnownRange:
    """The score is a mean over so many independent units, each of which lies from `low` to `high`."""

    low: float
    high: float
    units: float
    unit: str
    shown: Mapping[str, tuple[float, float]] | None = None
    """Where only the scores show a range, that of each system. A failure could be worse still, so such a range may
    stop a claim on a pair, but not carry one."""

    def of_a_difference(self, a: str, b: str) -> "KnownRange":
        low, high = self.low, self.high
        if self.shown is not None:
            low, high = _span([*self.shown[a], *self.shown[b]])
        return dataclasses.replace(self, low=low - high, high=high - low)


def _span(scores: Sequence[float]) -> tuple[float, float]:
    """Scores that use the scale from 0 to 1 are taken to have all of it. Milliseconds in seconds do not use it."""
    low, high = min(scores), max(scores)
    return UNIT if low >= 0 and 0.1 < high <= 1 else (low, high)


def shown_range(scores: Mapping[str, Floats], units: float, unit: str) -> KnownRange:
    shown = {name: (float(own.min()), float(own.max())) for name, own in scores.items()}
    return KnownRange(*UNBOUNDED, units, unit, shown)


def right_or_wrong(rows: Matrix) -> bool:
    """Of the statistics of a mean."""
    return bool(((rows[:, 0] == 0) | (rows[:, 0] == 1)).all())


def known_range(
    metric: Metric, runs: Mapping[str, Sequence[Matrix]], sampling: Sampling, bounds: tuple[float, float] | None
) -> KnownRange | None:
    """From `--bounds`, from the metric, or from scores that are all 0 or 1. Else it is as the scores show it."""
    if not metric.is_mean or not runs:
        return None
    every = [rows for system_runs in runs.values() for rows in system_runs]
    units = effective_count(sampling.unit_sizes(len(every[0])))
    if bounds is not None:
        _check(runs, bounds)
    elif math.isfinite(metric.bounds[1] - metric.bounds[0]):
        bounds = metric.bounds
    elif metric.bounds == (-math.inf, math.inf) and all(map(right_or_wrong, every)):
        bounds = UNIT
    elif sampling.of_runs:
        return None  # The answer says that it cannot allow for a rare run that fails.
    else:
        scores = {name: np.concatenate([rows[:, 0] for rows in own]) for name, own in runs.items()}
        return shown_range(scores, units, sampling.noun)
    return KnownRange(*bounds, units, sampling.noun)


def deciding_items(counts: Mapping[str, int], bounds: tuple[float, float], groups: int | None) -> dict[str, KnownRange]:
    """A share is near enough a mean over the items that it rests on. Those of one group count once."""
    return {
        name: KnownRange(*bounds, groups, "group")
        if groups and groups < count
        else KnownRange(*bounds, count, "deciding item")
        for name, count in counts.items()
    }


def _check(runs: Mapping[str, Sequence[Matrix]], bounds: tuple[float, float]) -> None:
    low, high = bounds
    for name, system_runs in runs.items():
        for values in (rows[:, 0] for rows in system_runs):
            if len(outside := rows_outside(values, low, high)):
                raise InputError(
                    f"{name} scores {values[outside[0]]:g} on item {outside[0] + 1}, "
                    f"outside --bounds {low:g},{high:g}. Give the least and the most that any item could score."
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

    @property
    def sure_range(self) -> KnownRange | None:
        """The known range, unless only the scores show it."""
        return self.known_range if self.known_range and self.known_range.shown is None else None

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
