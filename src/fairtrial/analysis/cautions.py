"""Warnings for situations in which an interval, a test or a margin is known to be weak."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from fairtrial.analysis.drafts import Contrast, Draft
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, Pair
from fairtrial.core.wording import counted, listing
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import UNIT, Measure, Metric
from fairtrial.stats.samples import variance
from fairtrial.stats.skew import skew_of
from fairtrial.stats.tails import Sides, Tails, t_tails

FEW_GROUPS = 10
_FEW_BEYOND = 5
_MEMORIES_IN_A_BLOCK, _WITH_TWICE_THE_VARIANCE = 12, 1
_FEW_CARRY = "skewed-differences"
_COCHRAN, _FEW, _THEIR_SHARE = 25, 5, 0.85
_OUT_OF_REACH = 20
"""A difference is safe if it would take more than so many further units like the most extreme to undo it."""
_UNLUCKY = 3
"""A verdict that a few units carry must survive so many more like the one that goes furthest against it."""
_FEW_POSITIVES, _MANY_POSITIVES, _UNSEEN_FAILURES = 10, 50, 5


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
            f"A few extreme {sampling.unit}s dominate {metric.label or metric.name} for {listing(skewed, 4)}, "
            "so its intervals may cover less often than they say."
        )
        yield Notice("skewed-scores", message, concerns=tuple((name,) for name in skewed))


def few_groups(count: int, *, permuted: bool = True) -> Notice:
    message = f"Only {count} groups: intervals are rough, and only a large difference can be shown."
    if permuted and count <= 5:
        message += f" With {count}, no permutation p-value can fall below {2 ** (1 - count):.3g}."
    return Notice("few-groups", message)


def _too_skewed(scores: Floats) -> bool:
    return bool(variance(scores)) and is_skewed(skew_of(scores - scores.mean()), len(scores))


def short_blocks(target: Floats, block_rows: float, *, doubled: bool) -> Iterator[Notice]:
    """`target` is in the order of time. Blocks count as independent only if they are long beside its memory.

    `doubled` says that a score's variance is taken twice, for the past that the blocks' models share.
    """
    centred = target - target.mean()
    lagged = min(float(centred[1:] @ centred[:-1]) / max(float(centred @ centred), 1e-300), 0.999)
    memory = (1 + lagged) / (1 - lagged)
    if (
        lagged * np.sqrt(len(target)) > 4
        and block_rows < (_WITH_TWICE_THE_VARIANCE if doubled else _MEMORIES_IN_A_BLOCK) * memory
    ):
        message = (
            f"The target stays alike for about {memory:.0f} rows, and a test block has {block_rows:.0f}. "
            "The interval of a learner's own score may then be too narrow. Fewer blocks (--plan 4) are safer."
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


def is_skewed(skew: float, n: int) -> bool:
    """Of a sum of n parts. Cochran's rule wants n over 25 times their squared skewness, which must be beyond chance."""
    return n > 10 and skew**2 > max(1 / _COCHRAN, 24 / n**2)


def _few_units_carry(pair: Pair, parts: Floats, sizes: Floats, alpha: float) -> bool:
    """Either a handful holds nearly all of the variance, or a verdict has a long tail against it."""
    if not pair.se or abs(pair.diff) > _OUT_OF_REACH * np.abs(parts).max():
        return False
    # A group is not extreme for being large.
    standard = parts[sizes > 0] / np.sqrt(sizes[sizes > 0])
    standard -= standard.mean()
    skew = skew_of(standard)
    if not is_skewed(skew, len(standard)):
        return False
    if skew * pair.diff < 0 and pair.p is not None and pair.p < alpha:
        return True
    few = min(_FEW, math.ceil(len(standard) / 20))
    return bool(np.partition(standard**2, -few)[-few:].sum() > _THEIR_SHARE * (standard @ standard))


def _few_positives_carry(pair: Pair, shares: Sequence[tuple[float, int]], alpha: float) -> int | None:
    """The number of items that one of two shares rests on, if they are few or show next to no failure."""
    for score, count in shares:
        flawless = count * (1 - score) < 0.5 and (count < _MANY_POSITIVES or (pair.p or 1) < alpha)
        weak = count < _FEW_POSITIVES or flawless
        if weak and pair.diff and abs(pair.diff) * count < _UNSEEN_FAILURES:
            return count
    return None


def with_few_carrying(
    draft: Draft,
    parts: Callable[[Pair], Floats | None],
    counts: Mapping[str, int],
    sampling: Sampling,
    judging: Judging,
) -> Draft:
    """With the doubt about each difference that a few units carry.

    `parts` gives each unit's part in a difference, and `counts` the items that each system's score rests on.
    """
    metric, item, unit = draft.comparison.title, sampling.unit, sampling.noun
    scores = {system.name: system.score or 0 for system in draft.comparison.systems}
    sizes = functools.cache(sampling.unit_sizes)
    skewed, thin = list[Pair](), list[tuple[Pair, int]]()

    def examined(found: Contrast) -> Contrast:
        pair = found.pair
        if pair.p is None:
            return found
        # A contrast comes with its skew only where that is known to be slight.
        if (own := parts(pair) if found.skew is None else None) is not None:
            found = dataclasses.replace(found, skew=skew_of(own))
        rests_on = [(scores[name], counts[name]) for name in (pair.a, pair.b) if name in counts]
        if count := _few_positives_carry(pair, rests_on, judging.alpha):
            thin.append((pair, count))
            down, up = 1 / count, 1 / count
        elif own is not None and _few_units_carry(pair, own, sizes(len(own)), judging.alpha):
            skewed.append(pair)
            # What the sample may lack lies in its long tail.
            down, up = (-float(own.min()), 0) if -own.min() > own.max() else (0, float(own.max()))
        else:
            return found
        unlucky = _with_bad_luck(pair, down, up)
        p = min(2 * (unlucky(0).above if found.direction > 0 else unlucky(0).below), 1)
        return found.doubted(_FEW_CARRY, found.also_passing(unlucky, judging.margin, p))

    contrasts, notices = list(map(examined, draft.contrasts)), list(draft.notices)
    if thin:
        message = (
            f"For {_named([pair for pair, _ in thin])}, {metric} rests on "
            f"{counted(min(count for _, count in thin), item)}, and a few more failures among them could undo the "
            "difference. Test on more of the rarer class."
        )
        notices.append(Notice(_FEW_CARRY, message))
    if skewed:
        message = (
            f"A few {unit}s carry the difference in {metric} for {_named(skewed)}, and another sample could hold more "
            f"of them or fewer. Look at those {unit}s, and test on more."
        )
        notices.append(Notice(_FEW_CARRY, message))
    return dataclasses.replace(draft, contrasts=contrasts, notices=notices)


def _with_bad_luck(pair: Pair, down: float, up: float) -> Tails:
    """The test of a sample with a few more units, each of which moves the difference so far against the claim."""

    def moved(step: float) -> Tails:
        if not step:
            return lambda _: Sides(0, 0)
        se = math.sqrt((pair.se or 0) ** 2 + _UNLUCKY * step**2)
        return t_tails(pair.diff + _UNLUCKY * step, se, pair.df or math.inf)

    return lambda value: Sides(moved(-down)(value).above, moved(up)(value).below)


def _named(pairs: Sequence[Pair]) -> str:
    return listing((f"{pair.a} against {pair.b}" for pair in pairs), 3)
