"""The range of an item's score, which limits what the items that were not drawn could hide."""

import math
from collections.abc import Mapping, Sequence

from fairtrial.analysis.drafts import KnownRange
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.core.arrays import Matrix
from fairtrial.core.errors import InputError
from fairtrial.metrics.metric import UNIT, Metric
from fairtrial.stats.bounds import rows_outside
from fairtrial.stats.skew import effective_count


def right_or_wrong(rows: Matrix) -> bool:
    """Of the statistics of a mean."""
    return bool(((rows[:, 0] == 0) | (rows[:, 0] == 1)).all())


def known_range(
    metric: Metric, runs: Mapping[str, Sequence[Matrix]], sampling: Sampling, bounds: tuple[float, float] | None
) -> KnownRange | None:
    """From `--bounds`, from the metric, or from the user's own scores that are all 0 or 1."""
    if not metric.is_mean or not runs:
        return None
    every = [rows for system_runs in runs.values() for rows in system_runs]
    if bounds is not None:
        _check(runs, bounds)
    elif math.isfinite(metric.bounds[1] - metric.bounds[0]):
        bounds = metric.bounds
    elif metric.bounds == (-math.inf, math.inf) and all(map(right_or_wrong, every)):
        bounds = UNIT
    else:
        return None
    return KnownRange(*bounds, effective_count(sampling.unit_sizes(len(every[0]))), sampling.noun)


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
