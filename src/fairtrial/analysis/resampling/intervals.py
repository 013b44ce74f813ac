"""How much scores would move on other test items: by the jackknife, or by the paired bootstrap."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.resampling.units import MANY_UNITS, Units, with_progress
from fairtrial.core.arrays import Floats
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import Metric, UndefinedScoreError
from fairtrial.stats.inference import Interval, satterthwaite, t_above, t_quantile
from fairtrial.stats.resampling import bootstrap_weights
from fairtrial.stats.samples import NOISE
from fairtrial.stats.skew import effective_count, skew_of, skewed_t, skewed_tails, unequal_df, unevenness
from fairtrial.stats.tails import Sides, Tails, sides_of

_FEW_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Resampled:
    """A score or a difference, with what its replicates show."""

    interval: Interval
    df: float
    influence: Floats
    """Each replicate's part; the squares add up to the variance."""
    p: float
    """The level at which the interval would just reach 0."""
    tails: Tails | None
    """None without any spread."""


class Replicates:
    """Replicates of every run's score. Any weighted sum of the runs gets its interval from them."""

    def __init__(
        self, units: Units, metric: Metric, sampling: Sampling, resamples: int, rng: np.random.Generator
    ) -> None:
        self._units, self._overlap = units, sampling.overlap
        self.count = int(units.counts.sum())
        self.scores: Floats = units.scores(units.counts[None].astype(float))[:, 0]
        self._items = None if sampling.groups is None else np.unique(sampling.groups, return_counts=True)[1]
        self.method = "jackknife"
        replicates = units.leaving_one_out() if _suits_jackknife(units, metric, sampling) else None
        if replicates is None or not np.isfinite(replicates).all():
            self.method = "bootstrap"
            blocks = bootstrap_weights(units.counts, resamples, rng, units.width)
            shown = with_progress(blocks, resamples, f"the intervals of {metric.name}", costly=metric.costly)
            replicates = np.hstack(list(map(units.scores, shown)))
        self._draws = replicates
        self.sizes = sampling.unit_sizes(self.count)
        self.skewed = self.method == "jackknife" and sampling.is_uneven
        """Whether the interval of a difference allows for skew. A few large units can carry it."""

    def estimate(self, shares: Floats, alpha: float, more: Sequence[tuple[float, float]] = ()) -> Resampled:
        """`more` are further independent (variance, df) parts, such as that between seeds."""
        value, draws, noise = self._combined(shares)
        defined = np.isfinite(draws)
        if defined.sum() < len(draws) / 2:
            raise UndefinedScoreError("it is undefined on most resamples of so few items")
        if not defined.all():
            draws = np.where(defined, draws, draws[defined].mean())
        influence, parts = (
            self._parts(draws, int(defined.sum()))
            if np.ptp(draws) > noise / 100
            else (0 * draws, [(0.0, self.count - 1.0)])
        )
        of_one_system = bool((shares >= 0).all())
        most = self._own_df() if of_one_system else self._difference_df()
        se, df = satterthwaite([*((variance, min(df, most)) for variance, df in parts), *more])
        if not math.isfinite(se):
            raise UndefinedScoreError("its values are too large to compute with")
        if self.method == "bootstrap" and not more and self._overlap == 1 and se:
            tails = functools.partial(self._percentile_sides, shares, se, df)
            low, high = np.quantile(draws[defined], self._percentiles(alpha, df))
            return Resampled(Interval(value, se, float(low), float(high)), df, influence, tails(0).two_sided, tails)

        skew = 0.0
        if self.method == "jackknife" and se:
            skew = skew_of(self._unit_parts(influence), self._units.counts) * (np.linalg.norm(influence) / se) ** 3
        allowed_for = skew * unevenness(self.sizes) if self.skewed and not of_one_system else 0
        found = skewed_t(value, se, df=df, skew=allowed_for, alpha=alpha)
        return Resampled(found.interval(), df, influence, found.p, skewed_tails(value, se, df, skew) if se else None)

    def unit_parts(self, shares: Floats) -> Floats | None:
        """How far each item or group moves a weighted sum of the runs, where the jackknife can tell."""
        if self._left_out is None:
            return None
        used = np.flatnonzero(shares)
        draws = np.repeat(shares[used] @ self._left_out[used], self._units.counts)
        return np.asarray(draws.mean() - draws) if np.isfinite(draws).all() else None

    @functools.cached_property
    def _left_out(self) -> Floats | None:
        if self.method == "jackknife":
            return self._draws
        return self._units.leaving_one_out() if self._units.has_parts else None

    def _unit_parts(self, influence: Floats) -> Floats:
        """Leaving out a unit moves the score the other way than the unit does."""
        return np.asarray(influence / -self._root_counts)

    @functools.cached_property
    def _root_counts(self) -> Floats | float:
        counts = self._units.counts
        return 1.0 if len(counts) == self.count else np.sqrt(counts)

    def _combined(self, shares: Floats) -> tuple[float, Floats, float]:
        """The value, its replicates, and the size of their rounding errors."""
        used = np.flatnonzero(shares)
        noise = NOISE * float(np.abs(self.scores[used]).max())
        value = float(shares[used] @ self.scores[used])
        return value if abs(value) > noise else 0.0, shares[used] @ self._draws[used], noise

    @property
    def _expansion(self) -> float:
        """Of Hesterberg's (2015) percentiles: plain ones are too narrow with few units."""
        return math.sqrt(self.count / (self.count - 1))

    def _percentiles(self, alpha: float, df: float) -> list[float]:
        tail = t_above(self._expansion * t_quantile(1 - alpha / 2, df), math.inf)
        return [tail, 1 - tail]

    def _percentile_sides(self, shares: Floats, se: float, df: float, value: float) -> Sides:
        """The levels at which the ends of the interval would reach a value."""
        estimate, draws, noise = self._combined(shares)
        draws = draws[np.isfinite(draws)]

        def p(reached: int, by_t: float) -> float:
            share = min(max(reached, 1) / (len(draws) - 1), 1)
            found = t_above(-t_quantile(share, math.inf) / self._expansion, df)
            # Beyond the last resample, only their standard deviation says how far.
            return found if reached else min(found, by_t)

        above, below = sides_of((estimate - value) / se, df)
        return Sides(p(int((draws <= value + noise).sum()), above), p(int((draws >= value - noise).sum()), below))

    def _own_df(self) -> float:
        """Unequal groups count as Kish's effective number. A system's own score also follows the groups'
        difficulty, which is skewed and cancels in a difference, so it gets a third (docs/calibration.md)."""
        if self._items is None or np.ptp(self._items) <= 1 or self.method != "jackknife":
            return math.inf
        df = max(effective_count(self._items.astype(float)) - 1, 2)
        return min(df, df / 3 + 1.5)

    def _difference_df(self) -> float:
        return unequal_df(self.sizes) if self.skewed else math.inf

    def _parts(self, draws: Floats, defined: int) -> tuple[Floats, list[tuple[float, float]]]:
        if self.method == "bootstrap":
            influence = (draws - draws.mean()) * math.sqrt(self._overlap / (defined - 1))
            return influence, [(float(influence @ influence), self.count - 1.0)]
        counts, strata = self._units.counts, self._units.strata
        if not strata.any():
            influence = draws - counts @ draws / self.count
            influence *= self._root_counts * math.sqrt(self._overlap * (1 - 1 / self.count))
            return influence, [(float(influence @ influence), self.count - 1.0)]
        sizes = np.bincount(strata, counts)
        centred = draws - (np.bincount(strata, counts * draws) / sizes)[strata]
        influence = centred * np.sqrt(self._overlap * counts * (1 - 1 / sizes)[strata])
        return influence, list(zip(np.bincount(strata, influence**2).tolist(), (sizes - 1).tolist(), strict=True))


def _suits_jackknife(units: Units, metric: Metric, sampling: Sampling) -> bool:
    """It is s/√n for a mean, covers better with groups, and with many units equals the bootstrap at no cost."""
    if not units.has_parts:
        return metric.smooth and sampling.groups is not None and len(units.counts) <= _FEW_GROUPS
    if metric.is_mean or metric.of_pairs or metric.takes_jackknife:
        return True
    return sampling.groups is not None or sampling.overlap > 1 or len(units.counts) > MANY_UNITS
