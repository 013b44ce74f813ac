"""The least size or effect that is enough."""

import math
from collections.abc import Callable

MOST_UNITS = 10**10


def least_size(enough: Callable[[int], bool], start: int = 2) -> int | None:
    """The least size from `start` up for which `enough` holds, by doubling and bisection. None if there is none."""
    low, high = start - 1, start
    while not enough(high):
        if high > MOST_UNITS:
            return None
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def least_effect(enough: Callable[[float], bool], most: float) -> float | None:
    if not enough(most):
        return None
    low, high = most * 1e-12, most
    for _ in range(45):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
