"""Adjusted p-values and verdicts, and what they say of each system: the set of the best, tiers and ranks."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fairtrial.analysis.drafts import Contrast, Draft
from fairtrial.analysis.lookup import beats_in
from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Comparison, Pair, System, Verdict, changed_pair
from fairtrial.core.seeds import generator
from fairtrial.stats.adjustments import adjust, correlated_step_down, next_level, without_resampling


def judge(family: Sequence[Draft], judging: Judging, beside: Sequence[Draft] = ()) -> list[Comparison]:
    """The drafts of one metric, whose pairs are adjusted for each other and for those `beside` them."""
    together = [*family, *(draft for draft in beside if any(one.pair.p is not None for one in draft.contrasts))]
    tested = [[contrast for contrast in draft.contrasts if contrast.pair.p is not None] for draft in together]
    every = [contrast for contrasts in tested for contrast in contrasts]
    p = np.array([contrast.pair.p for contrast in every], dtype=float)
    method = judging.adjust
    if method != "none" and all(stored_test(draft.comparison.test).adjusted for draft in together):
        # Such a test allows for the pairs of one draft, and Bonferroni's factor for the other drafts.
        method, p = "none", np.minimum(p * len(together), 1)
    plain = adjust(p, without_resampling(method))
    adjusted = plain
    if method == "romano-wolf":
        influences = [[contrast.influence for contrast in contrasts] for contrasts in tested]
        adjusted = correlated_step_down(p, influences, generator(judging.seed, "romano-wolf"))
    different = dict(zip(every, adjusted.tolist(), strict=True))
    # One pair's floor also holds up the adjusted p-values of those that follow it.
    least = adjust(np.where([contrast.at_floor for contrast in every], 0, p), without_resampling(method))
    bounded = {contrast for contrast, could_fall in zip(every, least < plain, strict=True) if could_fall}

    near = [contrast for contrast in every if contrast.pair.p_equivalence is not None]
    p_near = np.array([contrast.pair.p_equivalence for contrast in near], dtype=float)
    alike = dict(zip(near, adjust(p_near, without_resampling(judging.adjust)).tolist(), strict=True))
    passed = int((adjusted < judging.alpha).sum())

    def decide(contrast: Contrast, draft: Draft) -> Pair:
        if contrast not in different:
            return contrast.pair
        pair, p_adjusted, p_equivalence = contrast.pair, different[contrast], alike.get(contrast)
        verdict: Verdict = "undecided"
        if p_adjusted < judging.alpha and _lead_is_shown(contrast, draft.comparison):
            verdict = _lead(contrast.direction > 0, draft.comparison.higher_is_better)
        elif p_equivalence is not None and p_equivalence < judging.alpha:
            verdict = "equivalent"
        level = next_level(judging.adjust, judging.alpha, len(every), passed - (p_adjusted < judging.alpha))
        detectable = contrast.detects(level) if contrast.detects and pair.se else None
        return changed_pair(
            _widened(pair, contrast.widened_by, draft.widest),
            p_adjusted=p_adjusted,
            p_is_bound=contrast in bounded or None,
            p_equivalence=p_equivalence,
            verdict=verdict,
            detectable=detectable if detectable and detectable <= draft.widest else None,
            borderline=(pair.p is not None and (pair.p < judging.alpha) != _interval_agrees(contrast)) or None,
        )

    return [
        with_standings(
            draft.comparison, tuple(decide(contrast, draft) for contrast in draft.contrasts), judging.baseline
        )
        for draft in family
    ]


def _widened(pair: Pair, factor: float, widest: float) -> Pair:
    if factor == 1 or pair.low is None or pair.high is None:
        return pair
    low, high = (pair.diff + factor * (end - pair.diff) for end in (pair.low, pair.high))
    return dataclasses.replace(pair, low=max(low, -widest), high=min(high, widest))


def _lead(is_higher: bool, higher_is_better: bool | None) -> Verdict:
    if higher_is_better is None:
        return "higher" if is_higher else "lower"
    return "better" if is_higher == higher_is_better else "worse"


def _lead_is_shown(contrast: Contrast, comparison: Comparison) -> bool:
    """A verdict is about the scores, so their interval must agree. Across data sets, it is about the ranks."""
    by_ranks = comparison.omnibus is not None and stored_test(comparison.test).on_ranks
    return bool(contrast.direction) and (by_ranks or _interval_agrees(contrast))


def _interval_agrees(contrast: Contrast) -> bool:
    """Whether it lies wholly on the side that the test favours."""
    low, high = contrast.pair.low, contrast.pair.high
    if low is None or high is None:
        return False
    return low > 0 if contrast.direction > 0 else high < 0


def with_standings(comparison: Comparison, pairs: tuple[Pair, ...], baseline: str | None) -> Comparison:
    """With these pairs, and with what their verdicts say of each system."""
    beats = beats_in(pairs)
    scored = [system for system in comparison.systems if system.score is not None]
    tiers = _tiers([system.name for system in scored], beats)
    wins, losses = Counter(winner for winner, _ in beats), Counter(loser for _, loser in beats)

    def placed(system: System) -> System:
        if system.score is None:
            return system
        return dataclasses.replace(
            system,
            tier=tiers[system.name] if baseline is None and len(scored) > 2 else None,
            rank_low=1 + losses[system.name],
            rank_high=len(scored) - wins[system.name],
        )

    judged = dataclasses.replace(comparison, systems=tuple(map(placed, comparison.systems)), pairs=pairs)
    if comparison.higher_is_better is None:
        return judged
    best = [system for system in scored if tiers[system.name] == 1]
    if not judged.has_every_pair:
        # The baseline has met all the others, and nobody is shown to beat a top score. Any other could yet be beaten.
        top = best[0].rank, best[0].score
        best = [system for system in best if system.name == baseline or (system.rank, system.score) == top]
    return dataclasses.replace(judged, best=tuple(system.name for system in best))


def _tiers(names: list[str], beats: set[tuple[str, str]]) -> dict[str, int]:
    """Tier 1 is beaten by no system, tier 2 by none but those of tier 1, and so on."""
    tiers: dict[str, int] = {}
    while left := [name for name in names if name not in tiers]:
        beaten = {loser for winner, loser in beats if winner not in tiers}
        front = [name for name in left if name not in beaten] or left
        tiers |= dict.fromkeys(front, max(tiers.values(), default=0) + 1)
    return tiers
