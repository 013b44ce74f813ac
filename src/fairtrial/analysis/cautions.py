"""Situations in which an interval, a test or a margin is known to be weak."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from fairtrial.analysis.few_carry import is_skewed
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.core.arrays import Floats
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.wording import listing
from fairtrial.metrics.metric import UNIT, Measure, Metric
from fairtrial.stats.samples import variance
from fairtrial.stats.skew import skew_of

FEW_GROUPS = 10
_FEW_BEYOND = 5
_MEMORIES_IN_A_BLOCK = 12


def reliability_notices(
    metric: Metric, sampling: Sampling, units: int, values: Mapping[str, Floats]
) -> Iterator[Notice]:
    """`values` holds each system's per-item scores, where the metric is their mean."""
    if sampling.groups is not None and units < FEW_GROUPS:
        yield few_groups(units)
    if metric.tail < 0.5 and metric.tail * units < _FEW_BEYOND:
        message = (
            f"{metric.name} rests on the most extreme items, where the bootstrap is unreliable: its intervals "
            "are too narrow. A less extreme quantile is safer."
        )
        yield Notice("skewed-scores", message)
    if skewed := [name for name, scores in values.items() if sampling.overlap == 1 and _too_skewed(scores)]:
        message = (
            f"A few extreme {sampling.unit}s dominate {metric.name} for {listing(skewed, 4)}, so its intervals may "
            "cover less often than they say."
        )
        yield Notice("skewed-scores", message)


def few_groups(count: int, *, permuted: bool = True) -> Notice:
    message = f"Only {count} groups: intervals are rough, and only a large difference can be shown."
    if permuted and count <= 5:
        message += f" With {count}, no permutation p-value can fall below {2 ** (1 - count):.3g}."
    return Notice("few-groups", message)


def _too_skewed(scores: Floats) -> bool:
    return bool(variance(scores)) and is_skewed(skew_of(scores - scores.mean()), len(scores))


def short_blocks(target: Floats, block_rows: float) -> Iterator[Notice]:
    """`target` is in the order of time. Blocks count as independent only if they are long beside its memory."""
    centred = target - target.mean()
    lagged = min(float(centred[1:] @ centred[:-1]) / max(float(centred @ centred), 1e-300), 0.999)
    memory = (1 + lagged) / (1 - lagged)
    if lagged * np.sqrt(len(target)) > 4 and block_rows < _MEMORIES_IN_A_BLOCK * memory:
        message = (
            f"The target stays alike for about {memory:.0f} rows, and a test block has {block_rows:.0f}. "
            "Neighbouring blocks "
            "are not independent, so intervals may be too narrow and verdicts too eager. "
            "Fewer blocks (--plan 4) are safer."
        )
        yield Notice("short-blocks", message)


def wide_margin(measure: Measure, comparison: Comparison, margin: float | None) -> Iterator[Notice]:
    """A margin in points, given for a metric in fractions, makes any two systems equivalent."""
    if margin is None:
        return
    low, high = measure.bounds
    scores = [system.score for system in comparison.systems if system.score is not None]
    if margin >= 1 and all(0 <= score <= 1 for score in scores) and not 1 < high < math.inf:
        what, (low, high) = "these scores", UNIT
    elif margin >= high - low:
        what = measure.name
    else:
        return
    message = (
        f"--margin {margin:g} spans the whole range of {what}, from {low:g} to {high:g}, so equivalence means nothing. "
        f"For {margin:g}% of that range, pass --margin {margin * (high - low) / 100:g}."
    )
    yield Notice("wide-margin", message)
