"""A small level of `--by` may lack the rare failures that the others show. Its test then borrows their variance."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fairtrial.analysis.dependence import Estimand, Uncertainty, widened
from fairtrial.analysis.drafts import Contrast
from fairtrial.analysis.metric_drafts import Drafts
from fairtrial.inputs.compared import Judgeable
from fairtrial.inputs.panel import Level

_FOR_EACH_SQUARED_SKEW = 200
"""So many items make a level large enough to stand alone. That is far more than Cochran's 25, since the adjustment for
many levels reads the far tail of the test."""


def with_pooled_variance(found: Drafts[Judgeable], levels: Sequence[Level]) -> Drafts[Judgeable]:
    """Where a long tail lies against a level's difference, its variance is no less than that within all levels."""
    of_pairs: dict[Estimand, list[tuple[Level, Contrast]]] = defaultdict(list)
    for level in levels:
        for one in found.drafts[level.name].contrasts if level.name in found.drafts else ():
            if one.skew is not None:
                of_pairs[frozenset((one.pair.a, one.pair.b))].append((level, one))
    floors: dict[str | None, dict[Estimand, Uncertainty]] = defaultdict(dict)
    for pair, in_levels in of_pairs.items():
        for level, floor in _floors(in_levels):
            floors[level.name][pair] = floor
    wider = {name: widened(found.drafts[name], spreads, found.judging) for name, spreads in floors.items()}
    return dataclasses.replace(found, drafts={**found.drafts, **wider})


def _floors(in_levels: Sequence[tuple[Level, Contrast]]) -> list[tuple[Level, Uncertainty]]:
    """For one pair, whose order may differ from level to level."""
    rows = [
        (level.n, one.pair.se or 0, one.pair.df or 1, one.pair.diff, one.skew, 1 if one.pair.a < one.pair.b else -1)
        for level, one in in_levels
    ]
    sizes, errors, df, gaps, skews, order = np.array(rows, dtype=float).T
    if not errors.any():
        return []
    # The variances and third moments of the levels' sums add up, and are then shared out among the items.
    unit = (sizes * errors).max()
    spreads = sizes * errors / unit
    variance = (spreads**2).sum() / sizes.sum()
    skew = (order * skews * spreads**3).sum() / sizes.sum() / variance**1.5
    pooled = unit**2 * variance / sizes
    lacking = (pooled > errors**2 * (1 + 1e-9)) & (order * gaps * skew < 0) & (sizes < _FOR_EACH_SQUARED_SKEW * skew**2)
    floors = map(Uncertainty, pooled.tolist(), df.tolist())
    return list(itertools.compress(zip((level for level, _ in in_levels), floors, strict=True), lacking))
