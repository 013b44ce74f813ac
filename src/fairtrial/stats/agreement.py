"""Krippendorff's alpha, for scores on an interval scale."""

import math

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.stats.estimate import jackknife, sums_by_unit
from fairtrial.stats.inference import t_quantile


def krippendorff_alpha(
    ratings: Floats, outputs: Ints, clusters: Ints, alpha: float
) -> tuple[float, float | None, float | None] | None:
    """With its interval, by the jackknife over the clusters. None if no two ratings of one output could differ.

    Each rating has the number of the output that it is of, and of that output's cluster.
    """
    pairable = np.bincount(outputs)[outputs] > 1
    if not pairable.any() or not np.ptp(ratings[pairable]):
        return None
    values = ratings[pairable] - ratings[pairable].mean()
    outputs, clusters = (np.unique(codes[pairable], return_inverse=True)[1] for codes in (outputs, clusters))
    counts = np.bincount(outputs)[outputs]
    within = (values - np.bincount(outputs, values)[outputs] / counts) ** 2 * counts / (counts - 1)
    sums = sums_by_unit([np.ones(len(values)), values, values**2, within], clusters)

    def log_disagreement(totals: Floats) -> Floats:
        n, total, squares, observed = totals
        return np.asarray(np.log((observed / n) / ((squares - total**2 / n) / (n - 1))))

    # On this scale the estimate is nearer to normal, and its interval stays below 1.
    with np.errstate(all="ignore"):
        found = jackknife(log_disagreement, sums)
    if sums.shape[1] < 3 or not math.isfinite(found.se):
        return 1 - math.exp(found.value), None, None
    reach = found.se * t_quantile(1 - alpha / 2, sums.shape[1] - 1)
    low = max(1 - math.exp(min(found.value + reach, 1)), -1)
    return 1 - math.exp(found.value), low, 1 - math.exp(found.value - reach)
