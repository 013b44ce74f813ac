"""What the verdicts on pairs say of each system: the set of the best, tiers, and intervals of ranks."""

import dataclasses
from collections import Counter

from fairtrial.analysis.lookup import beats_in
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Comparison, Pair, System


def with_standings(comparison: Comparison, pairs: tuple[Pair, ...], judging: Judging) -> Comparison:
    beats = beats_in(pairs)
    scored = [system for system in comparison.systems if system.score is not None]
    tiers = _tiers([system.name for system in scored], beats)
    wins, losses = Counter(winner for winner, _ in beats), Counter(loser for _, loser in beats)

    def placed(system: System) -> System:
        if system.score is None:
            return system
        return dataclasses.replace(
            system,
            tier=tiers[system.name] if judging.baseline is None and len(scored) > 2 else None,
            rank_low=1 + losses[system.name],
            rank_high=len(scored) - wins[system.name],
        )

    judged = dataclasses.replace(comparison, systems=tuple(map(placed, comparison.systems)), pairs=pairs)
    best = [system for system in scored if tiers[system.name] == 1]
    if not judged.has_every_pair:
        # The baseline has met all the others, and nobody is shown to beat a top score. Any other could yet be beaten.
        top = best[0].rank, best[0].score
        best = [system for system in best if system.name == judging.baseline or (system.rank, system.score) == top]
    return dataclasses.replace(judged, best=tuple(system.name for system in best))


def _tiers(names: list[str], beats: set[tuple[str, str]]) -> dict[str, int]:
    """Tier 1 is beaten by no system, tier 2 by none but those of tier 1, and so on."""
    tiers: dict[str, int] = {}
    while left := [name for name in names if name not in tiers]:
        beaten = {loser for winner, loser in beats if winner not in tiers}
        front = [name for name in left if name not in beaten] or left
        tiers |= dict.fromkeys(front, max(tiers.values(), default=0) + 1)
    return tiers
