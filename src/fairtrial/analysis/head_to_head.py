"""Battles that fit no single order, as where A beats B, B beats C and C beats A. Strengths then follow the schedule."""

import dataclasses
import functools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from fairtrial.analysis.drafts import Contrast, Draft
from fairtrial.analysis.strengths import Strengths, by_opponent
from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.factor import combined, determines, first_rows, renumbered
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.inputs.battles import Battles
from fairtrial.stats.bradley_terry import schedule_sway
from fairtrial.stats.dependence import clustering_p
from fairtrial.stats.tails import NO_EVIDENCE, Sides, Tails, sides_of, t_tails

_CODE = "no-single-order"
_SURELY, _RULED_OUT = 0.01, 0.4
"""A misfit is shown below the first p-value, and too large for the battles below the second."""
_MOST_UNSHOWN = 0.4
"""In log odds, or 10 points of a win rate. A few battles rule out no misfit at all."""
_HARDLY, _SAME_OPPONENTS = 0.05, 0.85
"""Of the battles that an even schedule would give a pair, and of the overlap of their shares of opponents."""
_NEGLIGIBLE = 0.25
"""Of a standard error. Pairs that were drawn at random meet a little unevenly too."""
_LEAST_MISFIT = 0.1
"""In log odds, or 2.5 points of a win rate. Enough battles show that any model is a little off."""
_LEAST_WEIGHT = 0.1
"""Of a battle, lest a single upset pass for a misfit."""


class _Misfit(NamedTuple):
    spread: float
    """How far a pair's log odds vary about the strengths'."""
    at_most: float
    """The largest spread that the battles do not rule out."""
    df: int
    is_shown: bool


def _from_the_lower_number(strengths: Strengths) -> Floats:
    """The residuals, as the system sees them that has the lower number."""
    battles, residuals = strengths.battles, strengths.fit.residuals
    return np.where(battles.left > battles.right, -residuals, residuals)


class _Meetings:
    """The battles of each pair, seen from the side of the system that has the lower number."""

    def __init__(self, strengths: Strengths) -> None:
        battles = self._battles = strengths.battles
        self._places, self._units = {name: at for at, name in enumerate(battles.names)}, battles.unit_of_each
        self._residuals = _from_the_lower_number(strengths)
        self._shares = np.where(battles.left > battles.right, 1 - battles.left_share, battles.left_share)
        pairs = battles.pair_of_each
        self._order = np.argsort(pairs, kind="stable")
        self._sorted = pairs[self._order]

    def _rows(self, a: int, b: int) -> Ints:
        pair = self._battles.pair_number(a, b)
        return self._order[slice(*np.searchsorted(self._sorted, [pair, pair + 1]))]

    def tails(self, found: Contrast) -> Tails:
        """The score test of a pair's lead on its own battles alone. Covariates keep their fitted effects."""
        a, b = self._places[found.pair.a], self._places[found.pair.b]
        rows, sign = self._rows(a, b), 1 if a < b else -1
        shares, units = self._shares[rows], np.unique(self._units[rows], return_inverse=True)[1]
        besides = special.logit((shares - self._residuals[rows]).clip(1e-12, 1 - 1e-12)) - sign * found.pair.diff

        def tails(value: float) -> Sides:
            parts = sign * np.bincount(units, shares - special.expit(besides + sign * value))
            size = float(np.linalg.norm(parts))
            return sides_of(float(parts.sum()) / size, math.inf) if size > 1e-6 else NO_EVIDENCE

        return tails


def _misfit(strengths: Strengths, units: Ints) -> _Misfit:
    pairs, residuals = renumbered(strengths.battles.pair_of_each), _from_the_lower_number(strengths)
    cells = renumbered(combined(pairs, units))
    sums, weights = np.bincount(cells, residuals), np.bincount(cells, np.maximum(strengths.fit.weights, _LEAST_WEIGHT))
    owners = pairs[first_rows(cells)]
    of_pairs = np.bincount(owners, weights)
    between, total = float((np.bincount(owners, sums) ** 2 / of_pairs).sum()), float((sums**2 / weights).sum())
    df, error_df = len(of_pairs) - len(strengths.battles.names) + 1, len(sums) - len(of_pairs)
    if min(df, error_df) <= 0:
        return _Misfit(0, math.inf, df, is_shown=False)
    # The strengths follow the pairs that met most, so what is left over lies in the others.
    left_over = 1 - np.bincount(pairs, strengths.fit.leverages).clip(0, 1)
    weight, by_chance = max(float(of_pairs @ left_over), _LEAST_WEIGHT), df * (total - between) / error_df
    spread = math.sqrt(max(between - by_chance, 0) / weight)
    # A few battles that fit better than chance allows rule out no more for that.
    most_between = max(between, by_chance) / min(special.fdtri(df, error_df, _RULED_OUT), 1)
    at_most = math.sqrt((most_between - by_chance) / weight)
    p = float(clustering_p(np.array(between), np.array(total), df, error_df))
    return _Misfit(spread, at_most, df, p < _SURELY and spread >= _LEAST_MISFIT)


def _misfits(strengths: Strengths, judging: Judging) -> list[_Misfit]:
    """The first is by the battles' own units."""
    battles = strengths.battles
    groupings = [battles.unit_of_each]
    if "groups-suspected" in judging.accept:
        # Battles that share a prompt look like a misfit, and the user has waived that doubt.
        traits = (groups.codes[battles.places_among_all] for groups in battles.traits.values())
        groupings += (labels for labels in traits if not determines(battles.pair_of_each, labels))
    return [_misfit(strengths, units) for units in groupings]


def _passing_either(found: Contrast, own: Tails, by_strengths: Tails, margin: float | None) -> Contrast:
    def either(value: float) -> Sides:
        return Sides(*map(min, own(value), by_strengths(value)))

    sides = either(0)
    p = min(2 * (sides.above if found.direction > 0 else sides.below), 1)
    # The verdict must pass in both readings anyway. A larger p here would hold back the adjustment of the others.
    return found.also_passing(either, margin, p).changed(p=p)


def with_head_to_head(draft: Draft, strengths: Strengths, judging: Judging) -> Draft:
    """Where the strengths do not fit, a verdict must be borne out by the pair's own battles, or outweigh the misfit."""
    misfits = _misfits(strengths, judging)
    if not all(one.is_shown for one in misfits):
        return draft
    misfit, direct = misfits[0], list(map(_Meetings(strengths).tails, draft.contrasts))

    def doubted(found: Contrast, own: Tails) -> Contrast:
        if found.pair.p is None:
            return found
        by_strengths = t_tails(found.pair.diff, math.hypot(found.pair.se or 0, misfit.spread), misfit.df)
        return found.doubted(_CODE, _passing_either(found, own, by_strengths, judging.margin))

    notice = Notice(_CODE, _in_words(draft.contrasts, direct, judging.alpha))
    contrasts = list(map(doubted, draft.contrasts, direct))
    return dataclasses.replace(draft, contrasts=contrasts, notices=[*draft.notices, notice])


def _counts(battles: Battles) -> Floats:
    each = np.ones(len(battles))
    return by_opponent(battles, each, each)


def anchored(battles: Battles) -> Bools:
    """The pairs that hardly met, but met the same opponents, as with fixed baselines. The answer speaks of those."""
    counts = _counts(battles)
    shares = counts / counts.sum(axis=1, keepdims=True)
    apart = np.maximum(shares, shares.T) * (len(shares) - 1) < _HARDLY
    return np.asarray(
        apart & (np.sqrt(shares) @ np.sqrt(shares).T > _SAME_OPPONENTS) & ~np.eye(len(shares), dtype=bool)
    )


def with_any_schedule(draft: Draft, strengths: Strengths, judging: Judging) -> Draft:
    """The same draft if the schedule cannot move any lead much."""
    misfits, battles = _misfits(strengths, judging), strengths.battles
    spread = min(max(min(one.at_most, _MOST_UNSHOWN), one.spread * one.is_shown) for one in misfits)
    sway = schedule_sway(strengths.fit.coefficients[: len(battles.names)], _counts(battles)) * ~anchored(battles)
    places = {name: at for at, name in enumerate(battles.names)}
    strays = [spread * float(sway[places[found.pair.a], places[found.pair.b]]) for found in draft.contrasts]
    meetings = functools.cache(lambda: _Meetings(strengths))

    def allowed(found: Contrast, stray: float) -> Contrast:
        pair = found.pair
        if pair.p is None or stray <= _NEGLIGIBLE * (pair.se or 0):
            return found
        by_strengths = t_tails(pair.diff, math.hypot(pair.se or 0, stray), math.inf)
        return _passing_either(found, meetings().tails(found), by_strengths, judging.margin)

    contrasts = list(map(allowed, draft.contrasts, strays))
    unchanged = all(map(operator.is_, contrasts, draft.contrasts))
    return draft if unchanged else dataclasses.replace(draft, contrasts=contrasts)


def _in_words(contrasts: Sequence[Contrast], direct: Sequence[Tails], alpha: float) -> str:
    """With the pairs whose own battles depart furthest from the strengths."""
    departures = [own(found.pair.diff).two_sided for found, own in zip(contrasts, direct, strict=True)]
    furthest = [contrasts[at].pair for at in np.argsort(departures)[:2] if departures[at] < alpha]
    tallies = listing(f"{pair.a} won {pair.wins:,} and lost {pair.losses:,} against {pair.b}" for pair in furthest)
    return (
        f"No single order fits these battles{f' ({tallies})' if tallies else ''}, so the strengths depend on who met "
        "whom. A close pair is decided only where its own battles bear that out."
    )
