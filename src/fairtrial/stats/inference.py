"""The small results of tests and intervals, and Student's t, on which most of them rest."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import special

from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_alpha, checked_alternative


@dataclass(frozen=True)
class Interval:
    estimate: float
    se: float
    low: float
    high: float


@dataclass(frozen=True)
class Inference:
    """An estimate with its test. What a test does not give is None; a one-sided interval has an infinite end."""

    estimate: float
    p: float
    se: float | None = None
    low: float | None = None
    high: float | None = None
    statistic: float | None = None
    df: float | None = None

    def interval(self) -> Interval:
        if self.se is None or self.low is None or self.high is None:
            raise InputError("This test gives no interval. Use paired_t, mcnemar or bootstrap for one.")
        return Interval(self.estimate, self.se, self.low, self.high)


@functools.lru_cache(maxsize=256)
def t_quantile(probability: float, df: float) -> float:
    return float(special.ndtri(probability) if math.isinf(df) else special.stdtrit(df, probability))


def t_above(statistic: float, df: float) -> float:
    return float(special.ndtr(-statistic) if math.isinf(df) else special.stdtr(df, -statistic))


def sided(p_greater: float, p_less: float, alternative: str) -> float:
    both = {"greater": p_greater, "less": p_less, "two-sided": 2 * min(p_greater, p_less)}
    # Far enough into a tail a float underflows, yet no p-value is 0.
    return min(1.0, max(both[checked_alternative(alternative)], math.ulp(0.0)))


def t_interval(estimate: float, se: float, df: float, alpha: float, alternative: str = "two-sided") -> Interval:
    check_alpha(alpha)
    side = checked_alternative(alternative)
    reach = se * t_quantile(1 - alpha / (2 if side == "two-sided" else 1), df)
    low = -math.inf if side == "less" else estimate - reach
    high = math.inf if side == "greater" else estimate + reach
    return Interval(float(estimate), float(se), float(low), float(high))


def student(estimate: float, se: float, *, df: float, alpha: float, alternative: str = "two-sided") -> Inference:
    """Test an estimate against 0. Where it has no spread, the exact sign test on df + 1 values decides."""
    interval = t_interval(estimate, se, df, alpha, alternative)
    statistic: float | None
    if se > 0:
        statistic = float(estimate / se)
        p = sided(t_above(statistic, df), t_above(-statistic, df), alternative)
    else:
        statistic = None if estimate else 0.0
        all_one_way = 0.5 ** (df + 1)
        p = sided(all_one_way if estimate > 0 else 1, all_one_way if estimate < 0 else 1, alternative)
    return Inference(interval.estimate, p, interval.se, interval.low, interval.high, statistic, float(df))


def two_one_sided(estimate: float, se: float, df: float, margin: float) -> float:
    """The p-value for lying within the margin (Schuirmann 1987). No spread at all is no evidence."""
    return max(t_above((margin - abs(estimate)) / se, df), math.ulp(0.0)) if se > 0 else 1.0


def df_beside(count: float, most: float) -> float:
    """For a mean of few runs beside one of the `most`. Satterthwaite's rule is too eager where the fewer vary more."""
    return max((count - 1) * math.sqrt(count / most), 1)


def satterthwaite(parts: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The standard error and degrees of freedom of a sum of independent (variance, df) parts."""
    total = sum(variance for variance, _ in parts)
    if total == 0:
        return 0.0, min(df for _, df in parts)
    spread = sum((variance / total) ** 2 / df for variance, df in parts)
    return math.sqrt(total), round(1 / spread, 9) if spread else math.inf
