"""The warning that a few items or groups carry a difference. No test can allow for the like that were not drawn."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.core.arrays import Floats
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, Pair
from fairtrial.core.wording import counted, listing
from fairtrial.stats.skew import skew_of

CODE = "skewed-differences"
_COCHRAN, _FEW, _THEIR_SHARE = 25, 5, 0.85
_OUT_OF_REACH = 20
"""A difference is safe if it would take more than so many further units like the most extreme to undo it."""
_FEW_POSITIVES, _MANY_POSITIVES, _UNSEEN_FAILURES = 10, 50, 5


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


def few_carry_notices(
    draft: Draft, parts: Callable[[Pair], Floats | None], counts: Mapping[str, int], sampling: Sampling, alpha: float
) -> Iterator[Notice]:
    """`parts` gives each unit's part in a difference, and `counts` the items that each system's score rests on."""
    metric, item, unit = draft.comparison.name, sampling.unit, sampling.noun
    scores = {system.name: system.score or 0 for system in draft.comparison.systems}
    sizes = functools.cache(sampling.unit_sizes)
    skewed, thin = [], []
    for pair in (contrast.pair for contrast in draft.contrasts if contrast.pair.p is not None):
        rests_on = [(scores[name], counts[name]) for name in (pair.a, pair.b) if name in counts]
        if count := _few_positives_carry(pair, rests_on, alpha):
            thin.append((pair, count))
        elif (found := parts(pair)) is not None and _few_units_carry(pair, found, sizes(len(found)), alpha):
            skewed.append(pair)
    if thin:
        message = (
            f"For {_named([pair for pair, _ in thin])}, {metric} rests on "
            f"{counted(min(count for _, count in thin), item)}, and a few more failures among them could undo the "
            "difference. Verdicts may be too eager and intervals too narrow. Test on more of the rarer class."
        )
        yield Notice(CODE, message)
    if skewed:
        message = (
            f"A few {unit}s carry the difference in {metric} for {_named(skewed)}. Another sample could hold more of "
            f"them or fewer, so verdicts may be too eager and intervals too narrow. "
            f"Look at those {unit}s, and test on more."
        )
        yield Notice(CODE, message)


def few_carry_in_levels(drafts: Mapping[str, Draft], judged: Mapping[str, Comparison]) -> Iterator[Notice]:
    """Of the levels of `--by` that have a verdict. Small levels would otherwise each repeat the warning."""
    doubtful = [
        name
        for name, draft in drafts.items()
        if any(notice.code == CODE for notice in draft.notices)
        and any(pair.verdict != "undecided" for pair in judged[name].pairs)
    ]
    if doubtful:
        levels = listing((f'"{name}"' for name in doubtful), 5)
        message = (
            f"Within {levels}, a few items or groups carry a difference in {judged[doubtful[0]].name}, so the "
            "verdicts there may be too eager. Test on more."
        )
        yield Notice(CODE, message)


def _named(pairs: Sequence[Pair]) -> str:
    return listing((f"{pair.a} against {pair.b}" for pair in pairs), 3)
