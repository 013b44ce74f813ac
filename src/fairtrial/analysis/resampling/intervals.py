"""How much scores would move on other test items: by the jackknife, or by the paired bootstrap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.resampling.eta import paced
from fairtrial.analysis.resampling.units import Sampling, Units
from fairtrial.core.arrays import Floats
from fairtrial.metrics.metric import Metric, UndefinedScoreError
from fairtrial.stats.inference import Interval, satterthwaite, t_above, t_interval, t_quantile
from fairtrial.stats.resampling import bootstrap_weights
from fairtrial.stats.samples import NOISE

_MANY_UNITS = 5_000
_FEW_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Estimate:
    interval: Interval
    df: float
    influence: Floats
    """Each replicate's part; the squares add up to the variance."""


class Replicates:
    """Replicates of every run's score. Any weighted sum of the runs gets its interval from them."""

    def __init__(
        self, units: Units, metric: Metric, sampling: Sampling, resamples: int, rng: np.random.Generator
    ) -> None:
        self._units, self._overlap = units, sampling.overlap
        self.count = int(units.counts.sum())
        self.scores: Floats = units.scores(units.counts[None].astype(float))[:, 0]
        self._sizes = None if sampling.groups is None else np.unique(sampling.groups, return_counts=True)[1]
        self.method = "jackknife"
        replicates = units.leaving_one_out() if _suits_jackknife(units, metric, sampling) else None
        if replicates is None or not np.isfinite(replicates).all():
            self.method = "bootstrap"
            blocks = bootstrap_weights(units.counts, resamples, rng, units.width)
            replicates = np.hstack(list(map(units.scores, paced(blocks, resamples, f"the intervals of {metric.name}"))))
        self._draws = replicates

    def estimate(self, shares: Floats, alpha: float, more: Sequence[tuple[float, float]] = ()) -> Estimate:
        """`more` are further independent (variance, df) parts, such as that between seeds."""
        used = np.flatnonzero(shares)
        size = float(np.abs(self.scores[used]).max())
        value = float(shares[used] @ self.scores[used])
        value = value if abs(value) > NOISE * size else 0.0
        draws = shares[used] @ self._draws[used]
        defined = np.isfinite(draws)
        if defined.sum() < len(draws) / 2:
            raise UndefinedScoreError("it is undefined on most resamples of so few items")
        draws = np.where(defined, draws, draws[defined].mean())
        influence, parts = (
            self._parts(draws, int(defined.sum()))
            if np.ptp(draws) > NOISE * size / 100
            else (0 * draws, [(0.0, self.count - 1.0)])
        )
        most = self._group_df(of_one_system=bool((shares >= 0).all()))
        se, df = satterthwaite([*((variance, min(df, most)) for variance, df in parts), *more])
        if self.method == "jackknife" or more or self._overlap > 1 or not se:
            return Estimate(t_interval(value, se, df, alpha), df, influence)
        # Hesterberg's (2015) expanded percentiles: plain ones are too narrow with few units.
        tail = t_above(math.sqrt(self.count / (self.count - 1)) * t_quantile(1 - alpha / 2, df), math.inf)
        low, high = np.quantile(draws[defined], [tail, 1 - tail])
        return Estimate(Interval(value, se, float(low), float(high)), df, influence)

    def _group_df(self, *, of_one_system: bool) -> float:
        """Unequal groups count as Kish's effective number. A system's own score also follows the groups'
        difficulty, which is skewed and cancels in a difference, so it gets a third (docs/calibration.md)."""
        if self._sizes is None or np.ptp(self._sizes) <= 1 or self.method != "jackknife":
            return math.inf
        df = max(float(self._sizes.sum() ** 2 / (self._sizes**2).sum()) - 1, 2)
        return min(df, df / 3 + 1.5) if of_one_system else df

    def _parts(self, draws: Floats, defined: int) -> tuple[Floats, list[tuple[float, float]]]:
        if self.method == "bootstrap":
            influence = (draws - draws.mean()) * math.sqrt(self._overlap / (defined - 1))
            return influence, [(float(influence @ influence), self.count - 1.0)]
        counts, strata = self._units.counts, self._units.strata
        sizes = np.bincount(strata, counts)
        centred = draws - (np.bincount(strata, counts * draws) / sizes)[strata]
        influence = centred * np.sqrt(self._overlap * counts * (1 - 1 / sizes)[strata])
        return influence, list(zip(np.bincount(strata, influence**2).tolist(), (sizes - 1).tolist(), strict=True))


def _suits_jackknife(units: Units, metric: Metric, sampling: Sampling) -> bool:
    """It is s/√n for a mean, covers better with groups, and with many units equals the bootstrap at no cost."""
    if metric.from_sums is None:
        return metric.smooth and sampling.groups is not None and len(units.counts) <= _FEW_GROUPS
    return metric.is_mean or sampling.groups is not None or sampling.overlap > 1 or len(units.counts) > _MANY_UNITS
