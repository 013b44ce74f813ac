"""Battles that fit no single order, as where A beats B, B beats C and C beats A. Strengths then follow the schedule."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from fairtrial.analysis.drafts import Contrast, Draft
from fairtrial.analysis.strengths import Strengths
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.factor import combined, determines, first_rows, renumbered
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.stats.dependence import clustering_p
from fairtrial.stats.tails import NO_EVIDENCE, Sides, Tails, sides_of, t_tails

_SURELY, _WITH_ONE_DF = 0.01, 0.3
"""Levels of the check. With few degrees of freedom it easily misses a misfit, so slighter evidence must do."""
_MOST_IF_UNSURE = 0.4
"""In log odds. Slight evidence comes from a few battles, which say little of how large a misfit is."""
IF_UNSURE = "a misfit that is not sure"
_LEAST_MISFIT = 0.1
"""In log odds, or 2.5 points of a win rate. Enough battles show that any model is a little off."""
_LEAST_WEIGHT = 0.1
"""Of a battle, lest a single upset pass for a misfit."""


class _Misfit(NamedTuple):
    spread: float
    """How far a pair's log odds vary about the strengths'."""
    df: int
    is_sure: bool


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


def _misfit(strengths: Strengths, units: Ints) -> _Misfit | None:
    """Where there is evidence of one."""
    pairs, residuals = renumbered(strengths.battles.pair_of_each), _from_the_lower_number(strengths)
    cells = renumbered(combined(pairs, units))
    sums, weights = np.bincount(cells, residuals), np.bincount(cells, np.maximum(strengths.fit.weights, _LEAST_WEIGHT))
    owners = pairs[first_rows(cells)]
    of_pairs = np.bincount(owners, weights)
    between, total = float((np.bincount(owners, sums) ** 2 / of_pairs).sum()), float((sums**2 / weights).sum())
    df, error_df = len(of_pairs) - len(strengths.battles.names) + 1, len(sums) - len(of_pairs)
    p = float(clustering_p(np.array(between), np.array(total), df, error_df))
    if p >= max(_SURELY, _WITH_ONE_DF / max(df, 1)):
        return None
    # The strengths follow the pairs that met most, so what is left over lies in the others.
    left_over = 1 - np.bincount(pairs, strengths.fit.leverages).clip(0, 1)
    excess = between - df * (total - between) / error_df
    spread = math.sqrt(max(excess, 0) / max(float(of_pairs @ left_over), _LEAST_WEIGHT))
    return _Misfit(spread, df, p < _SURELY) if spread >= _LEAST_MISFIT else None


def with_head_to_head(draft: Draft, strengths: Strengths, judging: Judging) -> Draft:
    """Where the strengths do not fit, a verdict must be borne out by the pair's own battles, or outweigh the misfit."""
    battles = strengths.battles
    groupings = [battles.unit_of_each]
    if "groups-suspected" in judging.accept:
        # Battles that share a prompt look like a misfit, and the user has waived that doubt.
        traits = (groups.codes[battles.places_among_all] for groups in battles.traits.values())
        groupings += (labels for labels in traits if not determines(battles.pair_of_each, labels))
    misfits = [found for units in groupings if (found := _misfit(strengths, units))]
    if len(misfits) < len(groupings):
        return draft
    is_sure, direct = all(one.is_sure for one in misfits), list(map(_Meetings(strengths).tails, draft.contrasts))
    spread, df, _ = misfits[0]

    def doubted(found: Contrast, own: Tails) -> Contrast:
        diff, se = found.pair.diff, found.pair.se or 0
        if found.pair.p is None:
            return found
        if is_sure:
            code, by_strengths = "no-single-order", t_tails(diff, math.hypot(se, spread), df)
        else:
            # A pair whose own battles go further than the strengths does not owe its lead to the others.
            above, below = own(diff)
            goes_further = diff * (below - above) > 0
            straying = 0 if goes_further else min(spread, _MOST_IF_UNSURE)
            code, by_strengths = IF_UNSURE, t_tails(diff, math.hypot(se, straying), math.inf)

        def either(value: float) -> Sides:
            return Sides(*map(min, own(value), by_strengths(value)))

        p = min(2 * (either(0).above if found.direction > 0 else either(0).below), 1)
        # The verdict must pass in both readings anyway. A larger p here would hold back the adjustment of the others.
        return found.doubted(code, found.also_passing(either, judging.margin, p).changed(p=p))

    notices = [Notice("no-single-order", _in_words(draft.contrasts, direct, judging.alpha))] if is_sure else []
    contrasts = list(map(doubted, draft.contrasts, direct))
    return dataclasses.replace(draft, contrasts=contrasts, notices=[*draft.notices, *notices])


def _in_words(contrasts: Sequence[Contrast], direct: Sequence[Tails], alpha: float) -> str:
    """With the pairs whose own battles depart furthest from the strengths."""
    departures = [own(found.pair.diff).two_sided for found, own in zip(contrasts, direct, strict=True)]
    furthest = [contrasts[at].pair for at in np.argsort(departures)[:2] if departures[at] < alpha]
    tallies = listing(f"{pair.a} won {pair.wins:,} and lost {pair.losses:,} against {pair.b}" for pair in furthest)
    return (
        f"No single order fits these battles{f' ({tallies})' if tallies else ''}, so the strengths depend on who met "
        "whom. A close pair is decided only where its own battles bear that out."
    )
