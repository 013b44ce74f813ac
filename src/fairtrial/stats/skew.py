"""Student's t for an estimate whose units' parts are skewed.

Where rare large parts pull one way, most samples have too few of them: the estimate is then off to the other side,
and its standard error too small. So the interval is widened on the side of the long tail, and never narrowed.
"""

import math

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.stats.inference import Inference, student, t_quantile
from fairtrial.stats.samples import dot
from fairtrial.stats.tails import NO_EVIDENCE, Sides, Tails, sides_of

_UNDERSEEN = 1.5
"""A sample shows less skew than its population has, and least when it matters. Chosen in docs/calibration.md."""


def skew_of(parts: Floats, counts: Ints | int = 1) -> float:
    """The skewness of the sum of centred parts, each of which stands for `counts` units."""
    largest = float(np.abs(parts).max())
    if not largest:
        return 0.0
    scaled = parts / largest
    squares = counts * scaled * scaled
    return float(dot(squares, scaled) / squares.sum() ** 1.5)


def widening(quantile: float) -> float:
    """Standard errors to add for each unit of skew: the first Cornish-Fisher term of t (Johnson 1978)."""
    return _UNDERSEEN * (2 * quantile**2 + 1) / 6


def skewed_t(estimate: float, se: float, *, df: float, skew: float, alpha: float) -> Inference:
    plain = student(estimate, se, df=df, alpha=alpha)
    if not se or not skew:
        return plain
    interval, more = plain.interval(), se * skew * widening(t_quantile(1 - alpha / 2, df))
    p = skewed_tails(estimate, se, df, skew)(0).two_sided
    return Inference(estimate, p, se, interval.low + min(more, 0), interval.high + max(more, 0), plain.statistic, df)


def skewed_tails(estimate: float, se: float, df: float, skew: float) -> Tails:
    def beyond(t: float, tail: float) -> float:
        """The quantile whose widened value is t."""
        rest = t - _UNDERSEEN * tail / 6
        quantile = 2 * rest / (1 + math.sqrt(1 + 4 * _UNDERSEEN * tail * max(rest, 0) / 3))
        return sides_of(quantile, df).above

    def tails(value: float) -> Sides:
        if not se:
            return NO_EVIDENCE
        t = (estimate - value) / se
        return Sides(beyond(t, max(-skew, 0)), beyond(-t, max(skew, 0)))

    return tails


def effective_count(sizes: Floats) -> float:
    """Kish's number of equal units that are worth as much as these unequal ones."""
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def unequal_df(sizes: Floats) -> float:
    """The degrees of freedom of a difference over groups of unequal sizes.

    Kish's number would hold if a group's items were copies of each other, and is too few for real documents; the plain
    count is too many. This is their geometric mean.
    """
    return min(math.sqrt(max(effective_count(sizes) - 1, 2) * (len(sizes) - 1)), len(sizes) - 1)


def unevenness(sizes: Floats) -> float:
    """How much of the skew to allow for: none for equal units, and all once their sizes cost a third of them."""
    return min(1.0, 3 * (1 - effective_count(sizes) / len(sizes)))
