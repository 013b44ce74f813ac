"""Resamples as weights, in blocks of bounded memory.

`counts` says how many identical units each column stands for, so equal items are drawn at once.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values

EXACT_UNITS = 16
"""Up to so many differing units, every way to swap them is tried."""

_BLOCK_CELLS = 1 << 20
_CACHED_CELLS = 1 << 16
_NEAR = 1e-10


def block_ranges(total: int, width: int, cells: int = _BLOCK_CELLS) -> Iterator[range]:
    step = max(1, cells // max(width, 1))
    return (range(start, min(start + step, total)) for start in range(0, total, step))


def bootstrap_weights(counts: Ints, resamples: int, rng: np.random.Generator, width: int = 0) -> Iterator[Floats]:
    """How often each unit is drawn. `width` is how many numbers the caller makes of one resample."""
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
    """How many of each unit change sides: as bytes, where that is one or none."""
    units = len(counts)
    for block in block_ranges(resamples, max(units, width)):
        if units < counts.sum():
            yield rng.binomial(counts, 0.5, size=(len(block), units)).astype(float)
        else:
            tosses = rng.integers(256, size=(len(block), math.ceil(units / 8)), dtype=np.uint8)
            yield np.unpackbits(tosses, axis=1, count=units)


def at_least(rows: int, blocks: Iterator[Values]) -> Iterator[Values]:
    """Small blocks joined, so that one pass over very many items serves several resamples."""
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
