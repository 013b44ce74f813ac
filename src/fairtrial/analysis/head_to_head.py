"""Battles that fit no single order, as where A beats B, B beats C and C beats A. Strengths then follow the schedule."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from fairtrial.analysis.drafts import Contrast, Draft
from fairtrial.analysis.strengths import Strengths
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.factor import combined, determines, first_rows, renumbered
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.warning_codes import NO_SINGLE_ORDER
from fairtrial.core.wording import listing
from fairtrial.stats.dependence import clustering_p
from fairtrial.stats.tails import NO_EVIDENCE, Sides, Tails, sides_of, t_tails

_SURELY = 0.01
_LEAST_MISFIT = 0.1
"""In log odds, or 2.5 points of a win rate. Enough battles show that any model is a little off."""
_LEAST_WEIGHT = 0.1
"""Of a battle, lest a single upset pass for a misfit."""


class _Meetings:
    """The battles of each pair, seen from the side of the system that has the lower number."""

    def __init__(self, strengths: Strengths) -> None:
        battles, fit = strengths.battles, strengths.fit
        self._places, self._units = {name: at for at, name in enumerate(battles.names)}, battles.unit_of_each
        self.keys = np.minimum(battles.left, battles.right) * len(battles.names) + np.maximum(
            battles.left, battles.right
        )
        turned = battles.left > battles.right
        self.residuals = np.where(turned, -fit.residuals, fit.residuals)
        self._shares = np.where(turned, 1 - battles.left_share, battles.left_share)
        self._order = np.argsort(self.keys, kind="stable")
        self._sorted = self.keys[self._order]

    def _rows(self, a: int, b: int) -> Ints:
        key = min(a, b) * len(self._places) + max(a, b)
        return self._order[slice(*np.searchsorted(self._sorted, [key, key + 1]))]

    def tails(self, found: Contrast) -> Tails:
        """The score test of a pair's lead on its own battles alone. Covariates keep their fitted effects."""
        a, b = self._places[found.pair.a], self._places[found.pair.b]
        rows, sign = self._rows(a, b), 1 if a < b else -1
        shares, units = self._shares[rows], np.unique(self._units[rows], return_inverse=True)[1]
        besides = special.logit((shares - self.residuals[rows]).clip(1e-12, 1 - 1e-12)) - sign * found.pair.diff

        def tails(value: float) -> Sides:
            parts = sign * np.bincount(units, shares - special.expit(besides + sign * value))
            size = float(np.linalg.norm(parts))
            return sides_of(float(parts.sum()) / size, math.inf) if size > 1e-6 else NO_EVIDENCE

        return tails


def _misfit(strengths: Strengths, keys: Ints, residuals: Floats, units: Ints) -> tuple[float, float] | None:
    """If the lack of fit is shown: how far a pair's log odds vary about the strengths', and its degrees of freedom."""
    pairs = renumbered(keys)
    cells = renumbered(combined(pairs, units))
    sums, weights = np.bincount(cells, residuals), np.bincount(cells, np.maximum(strengths.fit.weights, _LEAST_WEIGHT))
    owners = pairs[first_rows(cells)]
    of_pairs = np.bincount(owners, weights)
    between, total = float((np.bincount(owners, sums) ** 2 / of_pairs).sum()), float((sums**2 / weights).sum())
    df, error_df = len(of_pairs) - len(strengths.battles.names) + 1, len(sums) - len(of_pairs)
    if clustering_p(np.array(between), np.array(total), df, error_df) >= _SURELY:
        return None
    # The strengths follow the pairs that met most, so what is left over lies in the others.
    left_over = 1 - np.bincount(pairs, strengths.fit.leverages).clip(0, 1)
    excess = between - df * (total - between) / error_df
    spread = math.sqrt(max(excess, 0) / max(float(of_pairs @ left_over), _LEAST_WEIGHT))
    return (spread, df) if spread >= _LEAST_MISFIT else None


def with_head_to_head(draft: Draft, strengths: Strengths, judging: Judging) -> Draft:
    """Where the strengths do not fit, a verdict must be borne out by the pair's own battles, or outweigh the misfit."""
    meetings, battles = _Meetings(strengths), strengths.battles
    groupings = [battles.unit_of_each]
    if "groups-suspected" in judging.accept:
        # Battles that share a prompt look like a misfit, and the user has waived that doubt.
        traits = (labels[battles.places_among_all] for labels in battles.traits.values())
        groupings += (labels for labels in traits if not determines(meetings.keys, labels))
    misfits = [_misfit(strengths, meetings.keys, meetings.residuals, units) for units in groupings]
    if misfits[0] is None or None in misfits:
        return draft
    spread, df = misfits[0]
    direct = list(map(meetings.tails, draft.contrasts))

    def doubted(found: Contrast, own: Tails) -> Contrast:
        by_strengths = t_tails(found.pair.diff, math.hypot(found.pair.se or 0, spread), df)

        def either(value: float) -> Sides:
            return Sides(*map(min, own(value), by_strengths(value)))

        p = min(2 * (either(0).above if found.direction > 0 else either(0).below), 1)
        return found.doubted(NO_SINGLE_ORDER, found.also_passing(either, judging.margin, p))

    notice = Notice("no-single-order", _in_words(draft.contrasts, direct, judging.alpha))
    contrasts = list(map(doubted, draft.contrasts, direct))
    return dataclasses.replace(draft, contrasts=contrasts, notices=[*draft.notices, notice])


def _in_words(contrasts: Sequence[Contrast], direct: Sequence[Tails], alpha: float) -> str:
    """With the pairs whose own battles depart furthest from the strengths."""
    departures = [own(found.pair.diff).two_sided for found, own in zip(contrasts, direct, strict=True)]
    furthest = [contrasts[at].pair for at in np.argsort(departures)[:2] if departures[at] < alpha]
    tallies = listing(f"{pair.a} won {pair.wins:,} and lost {pair.losses:,} against {pair.b}" for pair in furthest)
    return (
        f"No single order fits these battles{f' ({tallies})' if tallies else ''}, so the strengths depend on who met "
        "whom. A close pair is decided only where its own battles bear that out."
    )
