"""The paired permutation test of any metric. All pairs share one set of random swaps."""

import numpy as np

from fairtrial.analysis.resampling.eta import paced
from fairtrial.analysis.resampling.units import Panel, RunPairs, SumPanel
from fairtrial.core.arrays import Floats
from fairtrial.stats.resampling import EXACT_UNITS, as_extreme, at_least, every_swap, random_swaps


def permutation_p(
    panel: Panel, scores: Floats, pairs: RunPairs, resamples: int, rng: np.random.Generator
) -> tuple[list[float], bool]:
    """The p-values, and whether any needed random swaps: few differing units are tried in every way."""

    def reached(draws: Floats, a: int, b: int) -> int:
        return int(as_extreme(np.abs(draws), abs(scores[a] - scores[b]), max(abs(scores[a]), abs(scores[b]))))

    found: dict[tuple[int, int], float] = {}
    for a, b in pairs:
        units = panel.differing(a, b)
        count = int(panel.counts[units].sum())
        if count <= (EXACT_UNITS if isinstance(panel, SumPanel) else resamples.bit_length() - 1):
            units = np.repeat(units, panel.counts[units])
            blocks = (next(panel.swapped(swaps, [(a, b)], units)) for swaps in every_swap(count, panel.width))
            found[a, b] = sum(reached(draws, a, b) for draws in blocks) / 2**count

    tallies = {pair: 1 for pair in pairs if pair not in found}
    drawn = random_swaps(panel.counts, resamples if tallies else 0, rng, panel.width)
    for swaps in paced(at_least(panel.swaps_at_once, drawn), resamples, "the permutation test"):
        for pair, draws in zip(tallies, panel.swapped(swaps, list(tallies)), strict=True):
            tallies[pair] += reached(draws, *pair)
    found |= {pair: tally / (resamples + 1) for pair, tally in tallies.items()}
    return [found[pair] for pair in pairs], bool(tallies)
