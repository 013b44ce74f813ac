"""The bootstrap and permutation tests, and resamples as weights, in blocks of bounded memory.

`counts` says how many identical units each column stands for, so equal items are drawn at once.
"""

import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import DEFAULT_RESAMPLES, check_alpha, check_whole, checked_alternative
from fairtrial.core.seeds import generator
from fairtrial.stats.inference import Inference, Interval
from fairtrial.stats.samples import differences, sample

EXACT_UNITS = 16
"""Up to so many differing units, every way to swap them is tried."""

_BLOCK_CELLS = 1 << 20
_CACHED_CELLS = 1 << 16
_NEAR = 1e-10


def block_ranges(total: int, width: int, cells: int = _BLOCK_CELLS) -> Iterator[range]:
    step = max(1, cells // max(width, 1))
    return (range(start, min(start + step, total)) for start in range(0, total, step))


def bootstrap_weights(counts: Ints, resamples: int, rng: np.random.Generator, width: int = 0) -> Iterator[Floats]:
    """How often each resample draws each unit. `width` is how many numbers the caller makes of one resample."""
    units, n = len(counts), int(counts.sum())
    for block in block_ranges(resamples, max(units, width)):
        if units < n:
            yield rng.multinomial(n, counts / n, size=len(block)).astype(float)
        else:
            weights = np.empty((len(block), n))
            for part in block_ranges(len(block), n, _CACHED_CELLS // 4):
                drawn = rng.integers(n, size=(len(part), n))
                drawn += n * np.arange(len(part))[:, None]
                weights[part.start : part.stop] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
            yield weights


def random_swaps(counts: Ints, resamples: int, rng: np.random.Generator, width: int = 0) -> Iterator[Values]:
    """For each resample, how many copies of each unit swap systems. If no unit has copies, as bytes of 0 or 1."""
    units = len(counts)
    for block in block_ranges(resamples, max(units, width)):
        if units < counts.sum():
            yield rng.binomial(counts, 0.5, size=(len(block), units)).astype(float)
        else:
            tosses = rng.integers(256, size=(len(block), math.ceil(units / 8)), dtype=np.uint8)
            yield np.unpackbits(tosses, axis=1, count=units)


def at_least(rows: int, blocks: Iterator[Values]) -> Iterator[Values]:
    """Join blocks until each has `rows` resamples, so that one pass over very many items serves several."""
    for first in blocks:
        rest = list(itertools.islice(blocks, (rows - 1) // len(first)))
        yield np.vstack([first, *rest]) if rest else first


def weighted_sums(weights: Values, rows: Floats) -> Floats:
    """`(weights @ rows).T`. Bytes become floats a cache-full at a time, which is several times faster."""
    if weights.dtype != rows.dtype and rows.size <= _CACHED_CELLS < weights.size:
        some = (weights[part.start : part.stop] for part in block_ranges(len(weights), len(rows), _CACHED_CELLS))
        return np.vstack([part.astype(rows.dtype) @ rows for part in some], dtype=float).T
    if weights.dtype == rows.dtype or weights.size <= _BLOCK_CELLS:
        return np.asarray(rows.T @ weights.astype(rows.dtype, copy=False).T, dtype=float)
    sums = np.zeros((len(weights), rows.shape[1]))
    for part in block_ranges(len(rows), len(weights), _CACHED_CELLS):
        sums += weights[:, part.start : part.stop].astype(rows.dtype) @ rows[part.start : part.stop]
    return sums.T


def every_swap(units: int, width: int = 0) -> Iterator[Floats]:
    for block in block_ranges(2**units, max(units, width)):
        yield (np.arange(block.start, block.stop)[:, None] >> np.arange(units) & 1).astype(float)


def as_extreme(draws: Floats, observed: float | Floats, scale: float | Floats) -> Ints:
    """How many draws along the last axis reach the observed value. Near-ties and undefined draws count."""
    reached: Ints = (~(draws < observed - _NEAR * scale)).sum(axis=-1)
    return reached


def bootstrap(
    data: ArrayLike,
    statistic: Callable[[Any], Any] = np.mean,
    *,
    method: str = "percentile",
    resamples: int = DEFAULT_RESAMPLES,
    alpha: float = 0.05,
    seed: int = 0,
) -> Interval:
    """The standard error and a "percentile" or "bca" interval of `statistic(data)`.

    Rows are resampled whole, so paired columns stay together.

    >>> round(bootstrap([94, 197, 16, 38, 99, 141, 23], np.median).se)
    38
    """
    from scipy import stats

    check_alpha(alpha)
    check_whole("resamples", resamples, 2)
    method = choose(method, ("percentile", "bca"), "There is no method")
    rows = np.asarray(data)
    if rows.ndim == 0 or len(rows) < 2:
        raise InputError("data has fewer than 2 rows, so there is nothing to resample.")
    estimate = float(statistic(rows))
    with warnings.catch_warnings():
        # What SciPy warns of here is refused below, with a remedy.
        warnings.simplefilter("ignore", RuntimeWarning)
        found = stats.bootstrap(
            (np.arange(len(rows)),),
            lambda drawn: float(statistic(rows[drawn])),
            vectorized=False,
            n_resamples=resamples,
            batch=max(1, 2**20 // len(rows)),
            confidence_level=1 - alpha,
            method=method,
            rng=generator(seed, "bootstrap"),
        )
    draws = found.bootstrap_distribution
    if not (np.isfinite(estimate) and np.isfinite(draws).all()):
        raise InputError(
            f"The statistic is undefined on {int((~np.isfinite(draws)).sum())} of {resamples} resamples. "
            "Remove missing values, or use a statistic that is defined on repeated rows."
        )
    if np.ptp(draws) == 0:
        return Interval(estimate, 0.0, estimate, estimate)
    low, high = map(float, found.confidence_interval)
    if not np.isfinite([low, high]).all():
        raise InputError('BCa is undefined here: leaving out a row never moves the statistic. Use method="percentile".')
    return Interval(estimate, float(found.standard_error), low, high)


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
