"""Adjusted p-values, verdicts, the set of the best and tiers."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from fairtrial.analysis.drafts import Contrast, Draft
from fairtrial.analysis.tests.registry import stored_test
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Comparison, Pair, Verdict
from fairtrial.core.seeds import generator
from fairtrial.stats.adjustments import adjust, correlated_step_down
from fairtrial.stats.inference import detectable


def judge(family: Sequence[Draft], judging: Judging) -> list[Comparison]:
    """The drafts of one metric, whose pairs are adjusted together."""
    tested = [[contrast for contrast in draft.contrasts if contrast.pair.p is not None] for draft in family]
    every = [contrast for contrasts in tested for contrast in contrasts]
    p = np.array([contrast.pair.p for contrast in every], dtype=float)
    method = "none" if all(stored_test(draft.comparison.test).adjusted for draft in family) else judging.adjust
    if method == "romano-wolf":
        influences = [[contrast.influence for contrast in contrasts] for contrasts in tested]
        adjusted = correlated_step_down(p, influences, generator(judging.seed, "romano-wolf"))
    else:
        adjusted = adjust(p, method)
    different = dict(zip(every, adjusted.tolist(), strict=True))

    near = [contrast for contrast in every if contrast.pair.p_equivalence is not None]
    p_near = np.array([contrast.pair.p_equivalence for contrast in near], dtype=float)
    alike = dict(
        zip(near, adjust(p_near, "holm" if judging.adjust == "romano-wolf" else judging.adjust).tolist(), strict=True)
    )
    strictest = judging.alpha / (1 if judging.adjust == "none" else max(len(every), 1))

    def decide(contrast: Contrast, higher_is_better: bool) -> Pair:
        if contrast not in different:
            return contrast.pair
        pair, p_adjusted, p_equivalence = contrast.pair, different[contrast], alike.get(contrast)
        verdict: Verdict = "undecided"
        if p_adjusted < judging.alpha and contrast.direction:
            verdict = "better" if (contrast.direction > 0) == higher_is_better else "worse"
        elif p_equivalence is not None and p_equivalence < judging.alpha:
            verdict = "equivalent"
        return dataclasses.replace(
            pair,
            p_adjusted=p_adjusted,
            p_equivalence=p_equivalence,
            verdict=verdict,
            detectable=detectable(pair.se, pair.df or math.inf, strictest) if pair.se else None,
            borderline=_disagree(pair, judging.alpha) or None,
        )

    return [
        _with_standings(
            draft.comparison, tuple(decide(c, draft.comparison.higher_is_better) for c in draft.contrasts), judging
        )
        for draft in family
    ]


def _disagree(pair: Pair, alpha: float) -> bool:
    """Whether the interval and the unadjusted test fall on different sides of the line."""
    if pair.low is None or pair.high is None or pair.p is None:
        return False
    return (pair.low > 0 or pair.high < 0) != (pair.p < alpha)


def _with_standings(comparison: Comparison, pairs: tuple[Pair, ...], judging: Judging) -> Comparison:
    beats = {(pair.a, pair.b) for pair in pairs if pair.verdict == "better"}
    beats |= {(pair.b, pair.a) for pair in pairs if pair.verdict == "worse"}
    left = [system.name for system in comparison.systems if system.score is not None]

    # Tier 1 is beaten by no system, tier 2 by none but those of tier 1, and so on.
    tiers: dict[str, int] = {}
    while left:
        beaten = {loser for winner, loser in beats if winner not in tiers}
        front = [name for name in left if name not in beaten] or left
        tiers |= dict.fromkeys(front, max(tiers.values(), default=0) + 1)
        left = [name for name in left if name not in tiers]
    systems = comparison.systems
    if judging.baseline is None and len(tiers) > 2:
        systems = tuple(dataclasses.replace(system, tier=tiers.get(system.name)) for system in systems)
    best = tuple(name for name, tier in tiers.items() if tier == 1)
    return dataclasses.replace(comparison, systems=systems, pairs=pairs, best=best)
