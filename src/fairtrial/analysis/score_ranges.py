"""The range of an item's score, which says how much a rare failure that no item shows could cost."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Matrix
from fairtrial.core.errors import InputError
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import UNBOUNDED, UNIT, Metric
from fairtrial.stats.samples import rows_outside
from fairtrial.stats.skew import effective_count


@dataclass(frozen=True)
class KnownRange:
    """The score is a mean over so many independent units, each of which lies from `low` to `high`."""

    low: float
    high: float
    units: float
    unit: str
    shown: Mapping[str, tuple[float, float]] | None = None
    """Where only the scores show a range, that of each system. A failure could be worse still, so such a range may
    stop a claim on a pair, but not carry one."""

    def of_a_difference(self, a: str, b: str) -> "KnownRange":
        low, high = self.low, self.high
        if self.shown is not None:
            low, high = _span([*self.shown[a], *self.shown[b]])
        return dataclasses.replace(self, low=low - high, high=high - low)


def _span(scores: Sequence[float]) -> tuple[float, float]:
    """Scores that use the scale from 0 to 1 are taken to have all of it. Tiny ones are more likely times or errors."""
    low, high = min(scores), max(scores)
    return UNIT if low >= 0 and 0.1 < high <= 1 else (low, high)


def shown_range(scores: Mapping[str, Floats], units: float, unit: str) -> KnownRange:
    shown = {name: (float(own.min()), float(own.max())) for name, own in scores.items()}
    return KnownRange(*UNBOUNDED, units, unit, shown)


def right_or_wrong(rows: Matrix) -> bool:
    """Of the statistics of a mean."""
    return bool(((rows[:, 0] == 0) | (rows[:, 0] == 1)).all())


def known_range(
    metric: Metric, runs: Mapping[str, Sequence[Matrix]], sampling: Sampling, bounds: tuple[float, float] | None
) -> KnownRange | None:
    """From `--bounds`, from the metric, or from scores that are all 0 or 1. Else it is as the scores show it."""
    if not metric.is_mean or not runs:
        return None
    every = [rows for system_runs in runs.values() for rows in system_runs]
    units = effective_count(sampling.unit_sizes(len(every[0])))
    if bounds is not None:
        _check(runs, bounds)
    elif math.isfinite(metric.bounds[1] - metric.bounds[0]):
        bounds = metric.bounds
    elif metric.bounds == (-math.inf, math.inf) and all(map(right_or_wrong, every)):
        bounds = UNIT
    elif sampling.of_runs:
        return None  # The answer says that it cannot allow for a rare run that fails.
    else:
        scores = {name: np.concatenate([rows[:, 0] for rows in own]) for name, own in runs.items()}
        return shown_range(scores, units, sampling.noun)
    return KnownRange(*bounds, units, sampling.noun)


def deciding_items(counts: Mapping[str, int], bounds: tuple[float, float], groups: int | None) -> dict[str, KnownRange]:
    """A share is near enough a mean over the items that it rests on. Those of one group count once."""
    return {
        name: KnownRange(*bounds, groups, "group")
        if groups and groups < count
        else KnownRange(*bounds, count, "deciding item")
        for name, count in counts.items()
    }


def _check(runs: Mapping[str, Sequence[Matrix]], bounds: tuple[float, float]) -> None:
    low, high = bounds
    for name, system_runs in runs.items():
        for values in (rows[:, 0] for rows in system_runs):
            if len(outside := rows_outside(values, low, high)):
                raise InputError(
                    f"{name} scores {values[outside[0]]:g} on item {outside[0] + 1}, "
                    f"outside --bounds {low:g},{high:g}. Give the least and the most that any item could score."
                )
