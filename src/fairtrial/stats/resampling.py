"""Resampling: the bootstrap of any statistic, and resamples as weights, in blocks of bounded memory.

`counts` says how many identical units each column stands for, so equal items are drawn at once.
"""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import DEFAULT_RESAMPLES, check_alpha, check_whole
from fairtrial.core.seeds import generator
from fairtrial.stats.inference import Interval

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
