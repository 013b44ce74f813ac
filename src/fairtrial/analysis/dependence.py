"""Dependence beyond a design's own groups: a second grouping, or time. It widens the intervals and tests of a draft."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np

from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.drafts import Contrast, Draft, within_range
from fairtrial.analysis.item_parts import has_parts, parts_of
from fairtrial.analysis.metric_drafts import Drafts
from fairtrial.analysis.strengths import chances, strength
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import combined, count_distinct, renumbered
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import System
from fairtrial.inputs.compared import Judgeable
from fairtrial.inputs.panel import Panel
from fairtrial.stats.dependence import cosine_count, cosine_terms
from fairtrial.stats.inference import Interval, t_above, t_interval, t_quantile
from fairtrial.stats.power import by_t
from fairtrial.stats.skew import effective_count
from fairtrial.stats.tails import Tails, stretched, t_tails, weakest

Estimand: TypeAlias = frozenset[str]
"""One system, or the two of a pair."""
_RESAMPLES_FOR_A_SPREAD = 1000


class Uncertainty(NamedTuple):
    variance: float
    df: float


class Regroupable(Protocol):
    @property
    def places_among_all(self) -> Ints:
        """Where its rows stand among all items or battles, of which a level has only some."""

    @property
    def unit_of_each(self) -> Ints:
        """For each row, its group, or else a code of its own."""

    def regrouped(self, groups: Ints | None) -> Self:
        """With these groups in place of its own."""


Grouped = TypeVar("Grouped", bound=Regroupable)
Dependence: TypeAlias = Callable[[Judgeable, Draft, Judging], Mapping[Estimand, Uncertainty]]
"""From some evidence and its draft, to the spread that each score and difference has with this dependence."""
Widening: TypeAlias = Callable[[Estimand, Uncertainty], Uncertainty | None]
"""From the spread that a draft gives a score or a difference, to a wider one if it needs that."""


def allowing_for(dependence: Sequence[Dependence[Judgeable]], found: Drafts[Judgeable]) -> Drafts[Judgeable]:
    def allowed(panel: Judgeable, draft: Draft) -> Draft:
        for source in dependence:
            draft = widened(draft, source(panel, draft, found.judging), found.judging)
        return draft

    return found.amended(allowed)


def spreads_in(draft: Draft, units: Ints) -> dict[Estimand, Uncertainty]:
    """As the draft has them. `units` is its group for each row."""
    df = max(effective_count(np.bincount(units).astype(float)) - 1, 1)
    systems = {
        frozenset([one.name]): Uncertainty(one.se**2, df) for one in draft.comparison.systems if one.se is not None
    }
    # A sequential test has no standard error of its own.
    pairs = ((found.pair, found.sd if found.pair.se is None else found.pair.se) for found in draft.contrasts)
    return systems | {
        frozenset((one.a, one.b)): Uncertainty(se**2, one.df or df) for one, se in pairs if se is not None
    }


def widened_each(panel: Panel, draft: Draft, widen: Widening) -> dict[Estimand, Uncertainty]:
    plain = spreads_in(draft, renumbered(panel.unit_of_each))
    return {key: wider for key, own in plain.items() if (wider := widen(key, own)) is not None}


def times_the_variance(times: float, *, fewer_units: float = 1) -> Dependence[Panel]:
    def widen(_: Estimand, own: Uncertainty) -> Uncertainty:
        return Uncertainty(times * own.variance, max(own.df / fewer_units, 1))

    return lambda panel, draft, _: widened_each(panel, draft, widen)


def crossed(own: Uncertainty, further: Uncertainty, shared: float) -> Uncertainty:
    """Of two sources of variation, each of which counts the variance `shared` (Cameron, Gelbach and Miller 2011)."""
    return Uncertainty(max(own.variance - shared, 0) + further.variance, min(own.df, further.df))


def by_groups(design: Design[Grouped], labels: Ints) -> Dependence[Grouped]:
    """`labels` has a group for each of all items. They may cross the design's own groups, or hold them."""

    def spreads(panel: Grouped, draft: Draft, judging: Judging) -> dict[Estimand, Uncertainty]:
        quick = dataclasses.replace(
            judging, adjust="none", claims=(), margin=None, test=None, resamples=_RESAMPLES_FOR_A_SPREAD
        )

        def grouped_by(codes: Ints) -> dict[Estimand, Uncertainty]:
            groups = None if count_distinct(codes) == len(codes) else codes
            return spreads_in(design.draft(panel.regrouped(groups), quick), codes)

        units, groups = renumbered(panel.unit_of_each), renumbered(labels[panel.places_among_all])
        if not groups.any():
            return {}  # Within one group, as within a level that is one, it does not vary.
        own, cells = spreads_in(draft, units), renumbered(combined(units, groups))
        try:
            # What the draft already allows for, such as time, is not shared with these groups.
            is_own = cells.max() == units.max() and not draft.is_widened
            further, shared = grouped_by(groups), own if is_own else grouped_by(cells)
        except InputError:
            if len(groups) == len(labels):
                raise
            return {}
        return {
            key: crossed(own[key], further[key], shared[key].variance)
            for key in own.keys() & further.keys() & shared.keys()
        }

    return spreads


def in_time(design: Design[Panel], times: Ints) -> Dependence[Panel]:
    """`times` has the rank of each item's time. Items of one time count together."""

    def spreads(panel: Panel, draft: Draft, judging: Judging) -> Mapping[Estimand, Uncertainty]:
        steps = np.unique(times[panel.places_among_all], return_inverse=True)[1]
        length = int(steps.max()) + 1
        if length < 2:
            return {}
        if not has_parts(panel):
            # Whole blocks are the nearest thing, where single items have no part in the metric.
            blocks = np.zeros_like(times)
            blocks[panel.places_among_all] = blocks_in_time(steps)
            return by_groups(design, blocks)(panel, draft, judging)
        parts, cells = parts_of(panel), renumbered(combined(panel.unit_of_each, steps))
        slow = {name: cosine_terms(np.bincount(steps, own).astype(float)) for name, own in parts.items()}
        within = {name: np.bincount(cells, own).astype(float) for name, own in parts.items()}
        found = {}
        for key, own in spreads_in(draft, renumbered(panel.unit_of_each)).items():
            terms, shared = lead_in(slow, key), lead_in(within, key)
            found[key] = crossed(own, Uncertainty(float(np.mean(terms**2)), len(terms)), _variance_of_sum(shared))
        return found

    return spreads


def blocks_in_time(steps: Ints) -> Ints:
    """So many that they give the degrees of freedom of the cosine test. `steps` count from 0."""
    length = int(steps.max()) + 1
    return steps * (cosine_count(length) + 1) // length


def _variance_of_sum(parts: Floats) -> float:
    return float(parts @ parts) * len(parts) / max(len(parts) - 1, 1)


def lead_in(values: Mapping[str, Floats], subject: Estimand) -> Floats:
    """A system's values, or those of one of a pair less the other's."""
    first, *others = sorted(subject)
    return values[first] - values[others[0]] if others else values[first]


def widened(draft: Draft, spreads: Mapping[Estimand, Uncertainty], judging: Judging) -> Draft:
    """No interval gets narrower by it, and no p-value smaller."""
    spreads = {key: spread for key, spread in spreads.items() if spread.variance > 0}
    systems, tails = [], dict(draft.tails)
    for system in draft.comparison.systems:
        spread = spreads.get(frozenset([system.name]))
        if spread is None or system.score is None or system.low is None or system.high is None:
            systems.append(system)
            continue
        wider = _Wider(Interval(system.score, system.se or 0, system.low, system.high), spread)
        systems.append(_with_interval(system, wider.interval(judging.alpha)))
        if system.name in tails:
            tails[system.name] = wider.tails(tails[system.name])
    on_ranks = draft.comparison.omnibus is not None
    contrasts = [
        _wider_contrast(found, spreads.get(frozenset((found.pair.a, found.pair.b))), judging, on_ranks=on_ranks)
        for found in draft.contrasts
    ]
    comparison = dataclasses.replace(draft.comparison, systems=tuple(systems))
    draft = dataclasses.replace(draft, comparison=comparison, contrasts=contrasts, tails=tails)
    draft = dataclasses.replace(draft, is_widened=True) if spreads else draft
    return within_range(draft, draft.bounds)


@dataclass(frozen=True)
class _Wider:
    plain: Interval
    spread: Uncertainty

    @property
    def se(self) -> float:
        return math.sqrt(self.spread.variance)

    @property
    def factor(self) -> float:
        return max(self.se / self.plain.se, 1) if self.plain.se else 1

    def interval(self, alpha: float) -> Interval:
        estimate, se, low, high = dataclasses.astuple(self.plain)
        by_t = t_interval(estimate, self.se, self.spread.df, alpha)
        return Interval(estimate, max(se, self.se), min(low, by_t.low), max(high, by_t.high))

    def tails(self, plain: Tails | None) -> Tails:
        by_t = t_tails(self.plain.estimate, self.se, self.spread.df)
        return by_t if plain is None else weakest(by_t, stretched(plain, self.plain.estimate, self.factor))


def _wider_contrast(found: Contrast, spread: Uncertainty | None, judging: Judging, *, on_ranks: bool) -> Contrast:
    pair = found.pair
    if spread is None or pair.p is None or pair.low is None or pair.high is None:
        return found
    wider = _Wider(Interval(pair.diff, pair.se or 0, pair.low, pair.high), spread)
    p = wider.tails(None)(0).two_sided
    if on_ranks:
        # The verdict is not about the mean difference, so its own statistic is scaled.
        p = 2 * t_above(-t_quantile(pair.p / 2, math.inf) / wider.factor, spread.df)
    _, se, low, high = dataclasses.astuple(wider.interval(judging.alpha))
    found = found.also_passing(wider.tails(found.tails), judging.margin, p)
    found = found.changed(se=se, df=spread.df, low=low, high=high, statistic=None)
    if pair.chance is not None:
        found = found.changed(**chances(pair.diff, low, high))
    return dataclasses.replace(found, sd=None, detects=functools.partial(by_t, se, spread.df))


def _with_interval(system: System, interval: Interval) -> System:
    if system.elo is not None:
        return strength(system.name, *dataclasses.astuple(interval))
    return dataclasses.replace(system, se=interval.se, low=interval.low, high=interval.high)
