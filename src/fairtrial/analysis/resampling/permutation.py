"""The paired permutation test of any metric. All pairs share one set of random swaps."""

import numpy as np

from fairtrial.analysis.resampling.units import RunPairs, SummedUnits, Units, with_progress
from fairtrial.analysis.significance import Permuted
from fairtrial.core.arrays import Floats
from fairtrial.stats.resampling import EXACT_UNITS, as_extreme, at_least, every_swap, random_swaps


def permutation_p(
    units: Units, scores: Floats, pairs: RunPairs, resamples: int, rng: np.random.Generator, *, costly: bool = False
) -> list[Permuted]:
    """Few differing units are tried in every way."""

    def reached(draws: Floats, a: int, b: int) -> int:
        return int(as_extreme(np.abs(draws), abs(scores[a] - scores[b]), max(abs(scores[a]), abs(scores[b]))))

    found: dict[tuple[int, int], Permuted] = {}
    for a, b in pairs:
        differing = units.differing(a, b)
        count = int(units.counts[differing].sum())
        if count <= (EXACT_UNITS if isinstance(units, SummedUnits) else resamples.bit_length() - 1):
            differing = np.repeat(differing, units.counts[differing])
            blocks = (next(units.swapped(swaps, [(a, b)], differing)) for swaps in every_swap(count, units.width))
            found[a, b] = Permuted(sum(reached(draws, a, b) for draws in blocks) / 2**count)
        elif (p := units.normal_p(a, b, float(scores[a] - scores[b]))) is not None:
            found[a, b] = Permuted(p, normal=True)

    tallies = {pair: 1 for pair in pairs if pair not in found}
    drawn = random_swaps(units.counts, resamples if tallies else 0, rng, units.width)
    for swaps in with_progress(at_least(units.swaps_at_once, drawn), resamples, "the permutation test", costly=costly):
        for pair, draws in zip(tallies, units.swapped(swaps, list(tallies)), strict=True):
            tallies[pair] += reached(draws, *pair)
    found |= {pair: Permuted(tally / (resamples + 1), resamples) for pair, tally in tallies.items()}
    return [found[pair] for pair in pairs]
