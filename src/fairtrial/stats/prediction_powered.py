"""The mean of people's scores, from their labels on a random few items and a judge's scores on all.

It is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic 2023): the mean of the labels,
moved by how far the judge finds the labelled items from the whole. That move is 0 on average, whatever its bias.
"""

from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.stats.estimate import Estimate, jackknife, sums_by_unit

_OTHER_SCALE = 2
"""A judge's weight is at most 1, unless people's scores spread so many times as far as the judge's."""
_MOST_OVERSHOOT = 1.5
"""The weight is at most so many times the slope among the labelled items. At twice, the judge would add nothing."""


@dataclass(frozen=True, eq=False)
class Corrected:
    mean: Estimate
    """Its weight is tuned anew without each unit, so the error allows for the tuning."""
    unexplained: float
    """The sum of squares of what the judge leaves unexplained in the labels, each times its weight."""


def corrected_mean(labels: Floats, judge: Floats, units: Ints, weights: Floats) -> Corrected:
    """`labels` is NaN where people gave none. The items' `weights` have a mean of 1."""
    known = ~np.isnan(labels)
    centre = float(labels[known].mean())
    y, f = np.where(known, labels - centre, 0), judge - judge.mean()
    terms = known, y, f * known, y * f, np.ones(len(f)), f, f * f, f * f * known
    sums = sums_by_unit([weights * term for term in terms], units)
    same_scale = labels[known].std() <= _OTHER_SCALE * judge.std()
    # Sums that have lost a unit are not exact, and what is left of a constant must not pass for spread.
    least = 1e-12 * float(f @ f + judge @ judge * 1e-12) / len(f)

    def slope(totals: Floats) -> Floats:
        n, y_sum, f_known, products, every, f_sum, squares, squares_known = totals
        covariance = products / n - y_sum * f_known / n**2
        variance = (squares - f_sum**2 / every) / np.maximum(every - 1, 1)
        # A judge's rare verdict among the labelled items would otherwise give it a weight far beyond the best one.
        variance = np.maximum(variance, (squares_known / n - (f_known / n) ** 2) / _MOST_OVERSHOOT)
        tuned = np.divide(covariance, variance, out=np.zeros(len(n)), where=variance > least)
        # The published weight is this slope times the share of the items that have no label.
        return np.asarray(np.clip(tuned, 0, every / np.maximum(every - n, 1) if same_scale else None))

    def estimate(totals: Floats) -> Floats:
        n, y_sum, f_known, _, every, f_sum, *_ = totals
        return np.asarray(centre + y_sum / n + slope(totals) * (f_sum / every - f_known / n))

    residuals = (y - slope(sums.sum(axis=1, keepdims=True))[0] * f)[known]
    weighted = weights[known] * (residuals - np.average(residuals, weights=weights[known]))
    return Corrected(jackknife(estimate, sums), float(weighted @ weighted))
