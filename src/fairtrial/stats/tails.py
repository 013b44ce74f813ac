"""One-sided tests of an estimate against any value, for claims such as "no worse than" and "above 0.8"."""

import math
from collections.abc import Callable
from typing import NamedTuple

from scipy import special

from fairtrial.stats.inference import t_above
from fairtrial.stats.proportions import tango_score


class Sides(NamedTuple):
    above: float
    """The p-value of the claim that the truth lies above the value."""
    below: float

    @property
    def two_sided(self) -> float:
        return min(1.0, 2 * min(self))


Tails = Callable[[float], Sides]
NO_EVIDENCE = Sides(1.0, 1.0)


def sides_of(statistic: float, df: float) -> Sides:
    # Far enough into a tail a float underflows, yet no p-value is 0.
    return Sides(max(t_above(statistic, df), math.ulp(0.0)), max(t_above(-statistic, df), math.ulp(0.0)))


def t_tails(estimate: float, se: float, df: float) -> Tails:
    """No spread at all is no evidence."""
    return lambda value: sides_of((estimate - value) / se, df) if se > 0 else NO_EVIDENCE


def weakest(*tests: Tails) -> Tails:
    """A claim must pass each of them."""
    return lambda value: Sides(*map(max, zip(*(test(value) for test in tests), strict=True)))


def stretched(tails: Tails, estimate: float, factor: float) -> Tails:
    """For an estimate that is so many times as uncertain."""
    return lambda value: tails(estimate + (value - estimate) / factor)


def moved_against(tails: Tails, down: float, up: float) -> Tails:
    """For an estimate that may be too high by `down`, or too low by `up`."""
    return lambda value: Sides(tails(value + down).above, tails(value - up).below)


def binomial_tails(successes: int, n: int) -> Tails:
    """Exact, for a share of right answers."""

    def at_least(count: int, share: float) -> float:
        chance = float(special.betainc(count, n - count + 1, min(max(share, 0), 1))) if count else 1.0
        return max(chance, math.ulp(0.0))

    return lambda value: Sides(at_least(successes, value), at_least(n - successes, 1 - value))


def tango_tails(only_a: int, only_b: int, n: int) -> Tails:
    """For a difference of paired shares."""
    z = tango_score(only_a, only_b, n)
    return lambda value: sides_of(z(min(max(value, 1e-9 - 1), 1 - 1e-9)), math.inf)


def unseen_tails(estimate: float, least: float, most: float, n: float) -> Tails:
    """For a mean of n values from `least` to `most`: the chance of missing every one of the rare values at an end
    of the range that would pull the mean to the value. No valid p-value is smaller. If all n are the same, it is exact.
    """

    def missed(rest: float, room: float) -> float:
        return max(float((max(rest, 0) / room) ** n), math.ulp(0.0)) if max(rest, 0) < room else 1.0

    return lambda value: Sides(missed(value - least, estimate - least), missed(most - value, most - estimate))


def two_share_tails(right_a: float, n_a: int, right_b: float, n_b: int) -> Tails:
    """For a difference of independent shares: the score test of Miettinen and Nurminen (1985)."""

    def tails(value: float) -> Sides:
        gap = min(max(value, 1e-6 - 1), 1 - 1e-6)
        # The likeliest share of b, if that of a is `gap` more. The slope of the likelihood falls throughout.
        low, high = max(0, -gap), min(1, 1 - gap)
        for _ in range(20):
            b = (low + high) / 2
            a = b + gap
            slope = (right_a - n_a * a) / (a * (1 - a)) + (right_b - n_b * b) / (b * (1 - b))
            low, high = (b, high) if slope > 0 else (low, b)
        variance = (a * (1 - a) / n_a + b * (1 - b) / n_b) * (n_a + n_b) / (n_a + n_b - 1)
        return sides_of((right_a / n_a - right_b / n_b - gap) / math.sqrt(variance), math.inf)

    return tails
