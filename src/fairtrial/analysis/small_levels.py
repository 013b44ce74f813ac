"""A small level of `--by` may lack the rare failures that others show. Its verdict must survive their variance."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import special

from fairtrial.analysis.dependence import Estimand, Uncertainty, widened
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Contrast
from fairtrial.analysis.metric_drafts import Drafts
from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.notices import Notice
from fairtrial.inputs.compared import Judgeable
from fairtrial.inputs.panel import Level

_SURELY = 0.05
_FOR_EACH_SQUARED_SKEW = 200
"""So many items make a level large enough to stand alone. That is far more than Cochran's 25, since the adjustment for
many levels reads the far tail of the test."""


def if_levels_lack_failures(levels: Sequence[Level]) -> OtherReading[Judgeable]:
    message = (
        "A few large differences in other parts go against a verdict in a small part, which may lack them by chance. "
        "Test on more items in each part."
    )
    return OtherReading(Notice("unseen-failures", message), lambda found: _with_pooled_variance(found, levels))


def _with_pooled_variance(found: Drafts[Judgeable], levels: Sequence[Level]) -> list[Drafts[Judgeable]]:
    """Where a long tail lies against a level's difference, its variance is no less than that within the levels."""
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
    return [dataclasses.replace(found, drafts={**found.drafts, **wider})] if wider else []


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
    alike = ~_fail_more_often(spreads**2, skews, sizes)
    variance = (spreads[alike] ** 2).sum() / sizes[alike].sum()
    if not variance:
        return []
    skew = (order * skews * spreads**3)[alike].sum() / sizes[alike].sum() / variance**1.5
    pooled = unit**2 * variance / sizes
    lacking = (pooled > errors**2 * (1 + 1e-9)) & (order * gaps * skew < 0) & (sizes < _FOR_EACH_SQUARED_SKEW * skew**2)
    floors = map(Uncertainty, pooled.tolist(), df.tolist())
    return list(itertools.compress(zip((level for level, _ in in_levels), floors, strict=True), lacking))


def _fail_more_often(variances: Floats, skews: Floats, sizes: Floats) -> Bools:
    """The levels that hold more of the failures than chance would put there. They say nothing of the others."""
    # A sum that k failures dominate has a skewness of 1 over the root of k.
    failures = 1 / np.maximum(skews**2, 3 / sizes)
    times_its_share = (variances / variances.sum()) / (sizes / sizes.sum())
    return np.asarray(special.gammainc(failures, failures / np.maximum(times_its_share, 1)) < _SURELY / len(sizes))
