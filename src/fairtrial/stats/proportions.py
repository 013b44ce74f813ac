"""Right-or-wrong outcomes on independent items."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_alpha, check_whole, checked_alternative
from fairtrial.stats.inference import Inference, Interval, sided, t_above, t_quantile
from fairtrial.stats.samples import differences, sample

_SUMMED = 30
"""Up to so many tosses a p-value is summed in whole numbers, since it may fall exactly on a level."""


def wilson(successes: int, n: int, *, alpha: float = 0.05, poisson_edge: bool = False) -> Interval:
    """Wilson's (1927) score interval for a proportion.

    With 1 to 3 successes or failures it covers too rarely. `poisson_edge` then widens it to the
    Poisson bound (Brown, Cai and DasGupta 2001), as fairtrial's own results do.

    >>> round(wilson(0, 10).high, 3)
    0.278
    """
    share, se = _share(successes, n, alpha)
    z = t_quantile(1 - alpha / 2, math.inf)

    def lower(count: int) -> float:
        bound = (count + z * z / 2 - z * math.sqrt(count * (n - count) / n + z * z / 4)) / (n + z * z)
        if poisson_edge and 1 <= count <= 3:
            return min(bound, float(special.gammaincinv(count, alpha)) / n)
        return bound if count else 0.0

    return Interval(share, se, lower(successes), 1 - lower(n - successes))


def exact_binomial(successes: int, n: int, *, alpha: float = 0.05) -> Interval:
    """Clopper and Pearson's (1934) interval, which never covers less often than it says.

    >>> round(exact_binomial(0, 10).high, 3)
    0.308
    """
    share, se = _share(successes, n, alpha)

    def lower(count: int) -> float:
        return float(special.betaincinv(count, n - count + 1, alpha / 2)) if count else 0.0

    return Interval(share, se, lower(successes), 1 - lower(n - successes))


def mcnemar(a: ArrayLike, b: ArrayLike, *, alpha: float = 0.05, alternative: str = "two-sided") -> Inference:
    """McNemar's exact test on paired 0/1 outcomes, with Tango's (1998) interval for the difference.

    >>> mcnemar([1] * 8 + [0, 1], [0] * 8 + [0, 1]).p
    0.0078125
    """
    check_alpha(alpha)
    for name, outcomes in (("a", a), ("b", b)):
        if not np.isin(sample(outcomes, name), (0, 1)).all():
            raise InputError(f"{name} must hold only 0 (wrong) and 1 (right). For other scores use permutation_test.")
    gaps = differences(a, b, least=2)
    only_a, only_b, n = int((gaps > 0).sum()), int((gaps < 0).sum()), len(gaps)
    return mcnemar_of_counts(np.array([only_a]), np.array([only_b]), n, alpha, alternative)[0]


def mcnemar_of_counts(
    only_a: Ints, only_b: Ints, n: int, alpha: float, alternative: str = "two-sided"
) -> list[Inference]:
    """For many pairs at once, from the numbers of items that only one of each pair gets right."""
    side = checked_alternative(alternative)
    z = t_quantile(1 - alpha / (2 if side == "two-sided" else 1), math.inf)
    estimates = (only_a - only_b) / n
    # Both ends are found together, by halving the stretch between the estimate and each end of the range.
    ends, inside = np.array([[-1.0], [1.0]]), np.array([estimates, estimates])
    outside = ends + 0 * inside
    for _ in range(50):
        middle = (outside + inside) / 2
        rejected = ends * _tango_z(only_a, only_b, n, middle) < -z
        outside, inside = np.where(rejected, middle, outside), np.where(rejected, inside, middle)
    if side != "two-sided":
        inside[int(side == "greater")] = ends[int(side == "greater")]
    errors = np.sqrt((n * (only_a + only_b) - (only_a - only_b) ** 2) / (n - 1)) / n
    p = [binomial_p(wins, losses, side) for wins, losses in zip(only_a.tolist(), only_b.tolist(), strict=True)]
    return list(map(Inference, estimates.tolist(), p, errors.tolist(), *inside.tolist()))


def binomial_p(wins: int, losses: int, alternative: str = "two-sided") -> float:
    """The exact p-value of so many wins in fair tosses."""

    def at_least(count: int) -> float:
        tosses = wins + losses
        if tosses <= _SUMMED:
            ways: int = sum(math.comb(tosses, heads) for heads in range(count, tosses + 1))
            return ways / (1 << tosses)
        return float(special.betainc(count, tosses - count + 1, 0.5)) if count else 1.0

    return sided(at_least(wins), at_least(losses), alternative)


def tango_score(only_a: int, only_b: int, n: int) -> Callable[[float], float]:
    """Tango's z for the hypothesis that the true difference of the paired proportions is `gap`."""
    return lambda gap: float(_tango_z(np.array(only_a), np.array(only_b), n, np.array(gap)))


def _tango_z(only_a: Ints, only_b: Ints, n: int, gap: Floats) -> Floats:
    linear = -only_a - only_b + (2 * n - only_a + only_b) * gap
    constant = -only_b * gap * (1 - gap)
    share_b = (np.sqrt(np.maximum(linear**2 - 8 * n * constant, 0)) - linear) / (4 * n)
    spread = n * (2 * share_b + gap * (1 - gap))
    return np.asarray((only_a - only_b - n * gap) / np.sqrt(np.where(spread > 0, spread, np.inf)))


def paired_equivalence_p(only_a: int, only_b: int, n: int, margin: float) -> float:
    """Two one-sided Tango tests, and no less than the chance of no disagreement at the margin."""
    if margin >= 1:
        margin = 1 - 1e-9
    z = tango_score(only_a, only_b, n)
    unseen = (1 - margin) ** n if only_a + only_b == 0 else 0
    return max(t_above(z(-margin), math.inf), t_above(-z(margin), math.inf), unseen, math.ulp(0.0))


def _share(successes: int, n: int, alpha: float) -> tuple[float, float]:
    check_alpha(alpha)
    check_whole("n", n, 1)
    check_whole("successes", successes, 0)
    if successes > n:
        raise InputError(f"{successes} successes cannot come from {n} trials. Give the successes first.")
    share = successes / n
    return share, math.sqrt(share * (1 - share) / max(n - 1, 1))
