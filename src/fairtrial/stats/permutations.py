"""Permutation tests of a difference in means."""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.arrays import Floats
from fairtrial.core.judging import DEFAULT_RESAMPLES, check_whole, checked_alternative
from fairtrial.core.seeds import generator
from fairtrial.stats.inference import Inference
from fairtrial.stats.resampling import EXACT_UNITS, as_extreme, block_ranges, every_swap, random_swaps
from fairtrial.stats.samples import differences, sample


def permutation_test(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    paired: bool = True,
    resamples: int = DEFAULT_RESAMPLES,
    alternative: str = "two-sided",
    seed: int = 0,
) -> Inference:
    """Test the difference in means: exactly for small samples, else as (b + 1)/(B + 1).

    Independent samples are permuted on Welch's t, so that unequal variances do not pass for a
    difference in means (Janssen 1997).

    >>> permutation_test([4, 5, 6], [1, 2, 3], paired=False).p
    0.1
    """
    check_whole("resamples", resamples, 1)
    side, rng = checked_alternative(alternative), generator(seed, "permutation")
    if paired:
        gaps = differences(a, b)
        moved = gaps[gaps != 0]
        exact = len(moved) <= EXACT_UNITS
        swaps = every_swap(len(moved)) if exact else random_swaps(np.ones(len(moved), int), resamples, rng)
        draws = (moved.sum() - 2 * (block.astype(float) @ moved) for block in swaps)
        p = _p(draws, float(moved.sum()), float(np.abs(moved).sum()), side, exact)
        return Inference(float(gaps.mean()), p)

    first, second = sample(a, "a", least=2), sample([] if b is None else b, "b", least=2)
    pool = np.concatenate([first, second])
    pool -= pool.mean()
    exact = few_deals(len(first), len(second))
    deals = _every_deal(pool, len(first)) if exact else _random_deals(pool, resamples, rng)
    observed = float(_welch(pool[None], len(first))[0])
    p = _p((_welch(deal, len(first)) for deal in deals), observed, max(1, abs(observed)), side, exact)
    return Inference(float(first.mean() - second.mean()), p)


def few_deals(first: int, second: int) -> bool:
    """Whether two independent samples of these sizes are dealt in every way."""
    return min(first, second) <= EXACT_UNITS and math.comb(first + second, first) <= 2**EXACT_UNITS


def _p(draws: Iterable[Floats], observed: float, scale: float, side: str, exact: bool) -> float:
    def toward(values: Floats) -> Floats:
        if side == "two-sided":
            return np.abs(values)
        return values if side == "greater" else -values

    reached = tried = 0 if exact else 1
    for block in draws:
        reached += int(as_extreme(toward(block), toward(np.array(observed)), scale))
        tried += len(block)
    return reached / tried


def _welch(deals: Floats, size: int) -> Floats:
    first, second = deals[:, :size], deals[:, size:]
    spread = first.var(axis=1, ddof=1) / size + second.var(axis=1, ddof=1) / second.shape[1]
    # The floor keeps two constant samples at one large, finite t.
    floor = 1e-9 * np.abs(deals[0]).max() or 1.0
    t: Floats = (first.mean(axis=1) - second.mean(axis=1)) / np.maximum(np.sqrt(spread), floor)
    return t


def _every_deal(pool: Floats, size: int) -> Iterator[Floats]:
    choices = itertools.combinations(range(len(pool)), size)
    for block in block_ranges(math.comb(len(pool), size), len(pool)):
        later = np.ones((len(block), len(pool)), dtype=bool)
        np.put_along_axis(later, np.array(list(itertools.islice(choices, len(block)))), False, axis=1)
        yield pool[np.argsort(later, axis=1, kind="stable")]


def _random_deals(pool: Floats, resamples: int, rng: np.random.Generator) -> Iterator[Floats]:
    for block in block_ranges(resamples, len(pool)):
        yield rng.permuted(np.tile(pool, (len(block), 1)), axis=1)
