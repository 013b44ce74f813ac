"""Users' numbers: checked, held against their stated range, and freed of floating-point noise."""

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.wording import counted

NOISE = 1e-12
"""Numbers that differ by less than this share of their size count as equal."""


def sample(values: ArrayLike, name: str, *, least: int = 1, ndim: int = 1) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}.") from None
    if array.ndim != ndim:
        wanted = "a flat list of numbers" if ndim == 1 else "a table of numbers"
        raise InputError(f"{name} has shape {array.shape}. Give {wanted}.")
    if len(array) < least:
        raise InputError(f"{name} has {counted(len(array), 'value')}. This needs at least {least}.")
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0]
        raise InputError(f"{name}{where.tolist()} is {array[tuple(where)]}. Replace it or leave it out.")
    return array


def differences(a: ArrayLike, b: ArrayLike | None = None, *, least: int = 1) -> Floats:
    """`a` minus `b`, in which sizes that are equal but for rounding are made exactly equal."""
    first = sample(a, "a", least=least)
    second = np.zeros_like(first) if b is None else sample(b, "b", least=least)
    if len(first) != len(second):
        raise InputError(f"a has {len(first)} values but b has {len(second)}. A paired test needs one of each.")
    return exact_gaps(first, second)


def exact_gaps(first: Floats, second: Floats) -> Floats:
    """`differences` of numbers that have been checked, or of each row of two tables of them."""
    raw = beyond_noise(first, second)
    return np.sign(raw) * merged(np.abs(raw), NOISE * np.maximum(np.abs(first), np.abs(second)))


def beyond_noise(first: Floats, second: Floats) -> Floats:
    """`first` minus `second`, and 0 where they are equal but for rounding."""
    raw = first - second
    return np.where(np.abs(raw) <= NOISE * np.maximum(np.abs(first), np.abs(second)), 0, raw)


def merged(values: Floats, slack: Floats) -> Floats:
    """Along the last axis, each run of neighbours that lie within `slack` of each other takes its lowest value."""
    order = np.argsort(values, kind="stable")
    ordered, room = np.take_along_axis(values, order, -1), np.take_along_axis(slack, order, -1)
    joins = np.diff(ordered) <= np.maximum(room[..., 1:], room[..., :-1])
    ordered[..., 1:][joins] = -np.inf
    result = np.empty_like(values)
    np.put_along_axis(result, order, np.maximum.accumulate(ordered, axis=-1), -1)
    return result


def variance(values: Floats) -> float:
    """The sample variance; exactly 0 for a constant, whose mean may be off in the last digit."""
    return 0.0 if np.ptp(values) <= NOISE * np.abs(values).max() else float(values.var(ddof=1))


def dot(first: Floats, second: Floats) -> float:
    """`@` would wake several threads, which on a busy machine takes many times as long as the sum itself."""
    return float(np.einsum("i,i", first, second))


def midranks(values: Floats) -> Floats:
    """Ranks from 1 along the last axis, ties sharing their mean. SciPy's would cost half a second of imports."""
    order = np.argsort(values)
    ordered = np.take_along_axis(values, order, -1)
    opens = np.ones(values.shape, dtype=bool)
    opens[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(opens)
    sizes = np.diff(starts, append=values.size)
    ranks = np.empty(values.shape)
    np.put_along_axis(
        ranks, order, np.repeat(starts % values.shape[-1] + (sizes + 1) / 2, sizes).reshape(order.shape), -1
    )
    return ranks


def rows_outside(values: Floats, low: float, high: float) -> Ints:
    # A mean of samples may pass a bound by its rounding error.
    slack = 1e-12 * (high - low)
    return np.flatnonzero((values < low - slack) | (values > high + slack))
