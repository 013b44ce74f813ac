"""Totals with their errors, as papers give them. Nothing says how each item went, so the test is unpaired."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from fairtrial.analysis.designs.design import Analysis, Design
from fairtrial.analysis.drafts import Contrast, Draft, contrast, scored, untested
from fairtrial.analysis.score_ranges import KnownRange
from fairtrial.analysis.significance import Finding, Situation
from fairtrial.analysis.significance_tests import choose_test
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.core.results.judged import Part
from fairtrial.inputs.panel import Level, Panel
from fairtrial.stats.inference import Inference, df_beside, satterthwaite, student, t_interval
from fairtrial.stats.power import by_t
from fairtrial.stats.proportions import wilson
from fairtrial.stats.tails import Tails, binomial_tails, moved_against, stretched, t_tails, two_share_tails

_OF_ITEMS = "totals have no items"
_NO_ERROR = "a total has no standard error above 0"
_ROUNDED = "rounded-totals"
OPPOSED = Notice(
    "opposite-errors",
    "Totals do not show whether two systems fail on opposite items, which would undo a verdict this close. "
    "The scores of the items would decide.",
)
_FEWEST_ITEMS = 10
"""A standard error of fewer is one of runs, and those of two systems are independent."""


class ReportedTotals(Design[Panel]):
    flags = ("--se", "--n")
    refuses: ClassVar = {
        **dict.fromkeys(
            ("--ref", "--group", "--time", "--samples", "--rater", "--human", "--oracles", "--changes"), _OF_ITEMS
        ),
        **dict.fromkeys(("--run", "--fold", "--folds"), "a total has the error of one run on one test set"),
        "--sequential": "a bet needs the items in their order",
        "--missing zero": "a total that is missing has no error",
        "--adjust romano-wolf": "it reads how the pairs move together from the items",
    }

    def analysis(self, panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
        return OnTotals(panel, judging)

    def within(self, panel: Panel, level: Level) -> Panel | None:
        part = panel.take(level.rows)
        return part if part.size else None

    def part(self, level: Level, panels: Sequence[Panel], metrics: tuple[Comparison, ...]) -> Part:
        return Part(level.name, panels[0].items_behind, None, metrics)


class _Totals:
    """One system's totals, and their weighted mean."""

    def __init__(self, scores: Floats, totals: Floats, weights: Floats) -> None:
        self.scores, self.weights, self.score = scores, weights, float(weights @ scores)
        self.errors, self.sizes, self.tops = totals.T
        self.is_share = self.tops > 0
        with np.errstate(all="ignore"):
            self.shares = scores / self.tops
            # A share of 0 or 1 is uncertain too, so one item of each kind is added (Agresti and Caffo 2000).
            moved = (self.shares * self.sizes + 1) / (self.sizes + 2)
            self.variances = np.where(self.is_share, np.fmax(self.errors**2, self.binomial(moved)), self.errors**2)
            stated = np.where(np.isnan(self.errors), self.binomial(self.shares), self.errors**2)
        self.se = math.sqrt(weights**2 @ stated)

    def binomial(self, shares: Floats) -> Floats:
        return np.asarray(self.tops**2 * shares * (1 - shares) / self.sizes)

    def parts(self, other: "_Totals | None" = None) -> list[tuple[float, float]]:
        """Each total's variance in the mean, with its degrees of freedom when it is set against the `other`'s."""
        most = np.maximum(self.sizes, (other or self).sizes)
        each = zip(self.weights**2 * self.variances, self.is_share, self.sizes, most, strict=True)
        return [(float(part), math.inf if share or n < 2 else df_beside(n, top)) for part, share, n, top in each]

    def opposition(self, other: "_Totals") -> float:
        """What the variance of their difference gains if the two fail on opposite items as often as they can."""
        fewer, more = np.minimum(self.sizes, other.sizes), np.maximum(self.sizes, other.sizes)
        are_shares = self.is_share & other.is_share
        with np.errstate(all="ignore"):
            both, neither = self.shares * other.shares, (1 - self.shares) * (1 - other.shares)
            # Two systems that are mostly right, or mostly wrong, must agree on many items.
            possible = np.where(are_shares, np.sqrt(np.minimum(both, neither) / np.maximum(both, neither)), 1)
            shared = np.where(fewer > 0, np.sqrt(fewer / more), 1)
        of_runs = ~are_shares & (fewer > 0) & (fewer < _FEWEST_ITEMS)
        correlation = np.where(of_runs, 0, np.fmin(possible, 1) * shared)
        return float(2 * self.weights**2 @ (correlation * np.sqrt(self.variances * other.variances)))

    @property
    def has_error(self) -> bool:
        return bool(self.variances.sum() > 0)

    @property
    def counts(self) -> tuple[int, int] | None:
        """The right items and all, if it is a single share."""
        if len(self.scores) > 1 or not self.is_share[0]:
            return None
        return round(self.shares[0] * self.sizes[0]), round(self.sizes[0])

    def tails(self) -> Tails:
        if self.counts is None:
            return t_tails(self.score, *satterthwaite(self.parts()))
        exact = binomial_tails(*self.counts)
        return lambda value: exact(value / self.tops[0])


class OnTotals(Analysis):
    def __init__(self, panel: Panel, judging: Judging) -> None:
        super().__init__(panel.measure, judging, panel.systems)
        self._test = choose_test(judging, [Situation.TOTALS], "totals")
        weights = panel.item_weights
        self._weights = weights / weights.sum()
        self._own = {name: _Totals(own, panel.totals[name], self._weights) for name, own in panel.scores().items()}
        self._step = _last_digit(np.concatenate([own.scores for own in self._own.values()]))

    def score(self, name: str) -> System:
        own = self._own[name]
        if not own.has_error:
            return System(name, own.score, None, None, None, note=_NO_ERROR)
        interval = t_interval(own.score, *satterthwaite(own.parts()), self.judging.alpha)
        low, high = interval.low, interval.high
        if own.counts is not None:
            share = wilson(*own.counts, alpha=self.judging.alpha, poisson_edge=True)
            low, high = min(share.low * own.tops[0], own.score), max(share.high * own.tops[0], own.score)
        return scored(name, dataclasses.replace(interval, se=own.se, low=low, high=high), self.measure.bounds)

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        return (self._lead(a, b) for a, b in pairs)

    def _lead(self, a: str, b: str) -> Contrast:
        first, second, judging = self._own[a], self._own[b], self.judging
        gap = first.score - second.score
        if not first.variances.sum() + second.variances.sum() > 0:
            return untested(a, b, gap, _NO_ERROR)
        se, df = satterthwaite([*first.parts(second), *second.parts(first)])
        estimate = student(gap, se, df=df, alpha=judging.alpha)
        if first.counts is not None and second.counts is not None:
            estimate = _from_both_intervals(estimate, self.score(a), self.score(b))
        widening = math.sqrt(1 + first.opposition(second) / se**2)
        allowed = 1 if OPPOSED.code in judging.accept else widening
        found = contrast((a, b), estimate, Finding(estimate), judging, lambda level: by_t(allowed * se, df, level, se))
        found = dataclasses.replace(found, widened_by=allowed)
        found = found.also_passing(self._if_shares_are_equal(first, second, se, df), judging.margin)
        if (tails := found.tails) is None:
            return found
        doubts = {OPPOSED.code: stretched(tails, gap, widening)}
        # Each of the two may have been rounded by half a step, towards the other or away from it.
        if (slip := self._step * math.sqrt(self._weights @ self._weights)) >= se / 2:
            doubts[_ROUNDED] = moved_against(tails, slip, slip)
        in_doubt = {code: found.also_passing(cautious, judging.margin) for code, cautious in doubts.items()}
        return dataclasses.replace(found, in_doubt=in_doubt)

    def _if_shares_are_equal(self, first: _Totals, second: _Totals, se: float, df: float) -> Tails:
        """A share varies as its true value says, which small samples misjudge unless they are pooled."""
        if first.counts is not None and second.counts is not None:
            by_score = two_share_tails(
                first.shares[0] * first.sizes[0], first.counts[1], second.shares[0] * second.sizes[0], second.counts[1]
            )
            return lambda value: by_score(value / first.tops[0])
        with np.errstate(all="ignore"):
            pooled = (first.shares * first.sizes + second.shares * second.sizes) / (first.sizes + second.sizes)
            alike = first.binomial(pooled) + second.binomial(pooled)
        variances = np.where(first.is_share & second.is_share, alike, first.variances + second.variances)
        return t_tails(first.score - second.score, math.sqrt(self._weights**2 @ variances) or se, df)

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        notices = []
        if any(_ROUNDED in found.in_doubt for found in contrasts):
            message = f"The totals are rounded to {self._step:g}, which could undo a verdict. Give more digits."
            notices.append(Notice(_ROUNDED, message))
        every, known = list(self._own.values()), None
        if all(own.is_share.all() for own in every):
            items = min(1 / float(self._weights**2 @ (1 / own.sizes)) for own in every)
            known = KnownRange(0, float(every[0].tops[0]), items, "item")
        tails = {name: own.tails() for name, own in self._own.items() if own.has_error}
        return Draft(self.comparison(systems, self._test.label, "totals"), contrasts, notices, tails, known)


def _from_both_intervals(estimate: Inference, a: System, b: System) -> Inference:
    """Newcombe's (1998) interval for two shares, which holds on few items."""
    (below_a, above_a), (below_b, above_b) = (
        ((one.score or 0) - (one.low or 0), (one.high or 0) - (one.score or 0)) for one in (a, b)
    )
    low, high = estimate.estimate - math.hypot(below_a, above_b), estimate.estimate + math.hypot(above_a, below_b)
    return dataclasses.replace(estimate, low=low, high=high)


def _last_digit(scores: Floats) -> float:
    """The step to which they seem to be rounded. Nobody reports under two digits, so 0.5 is taken for 0.50."""
    first = 1 - math.floor(math.log10(np.abs(scores).max() or 1) - 1e-9)
    places = (at for at in range(first, first + 4) if np.allclose(scores.round(at), scores, rtol=1e-12, atol=0))
    return next((10.0**-at for at in places), 0.0)
