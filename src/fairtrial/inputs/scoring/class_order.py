"""Whether the columns of some probabilities belong to other classes than they were taken for."""

from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints

_MOST_CLASSES = 2000
_CLEARLY = 3.5
"""So many standard errors."""


@dataclass(frozen=True, eq=False)
class OtherOrder:
    classes: Ints
    """The class that each column seems to be of."""
    gain: float
    """In the mean recall of the classes that it moves."""


def other_order(truth: Ints, probabilities: Floats) -> OtherOrder | None:
    """One that fits far better. Each half of the items is judged by the order that suits the other half."""
    count = probabilities.shape[1]
    if count > _MOST_CLASSES:
        return None
    # Otherwise a common class would be picked throughout, whichever column it is in.
    picked = (probabilities / np.maximum(probabilities.mean(axis=0), 1e-12)).argmax(axis=1)
    order = _fitted(truth, picked, count)
    moved = (order != np.arange(count))[truth]
    if not moved.any():
        return None
    half, gains = np.zeros(len(truth), dtype=bool), -1.0 * (picked == truth)
    half[np.argsort(truth, kind="stable")[::2]] = True
    for own in (half, ~half):
        gains[own] += _fitted(truth[~own], picked[~own], count)[picked[own]] == truth[own]
    gains /= np.bincount(truth)[truth]
    if gains.sum() <= _CLEARLY * np.linalg.norm(gains):
        return None
    return OtherOrder(order, float(gains[moved].sum()) / len(np.unique(truth[moved])))


def _fitted(truth: Ints, picked: Ints, count: int) -> Ints:
    """The order with the highest mean recall. In a tie, a column keeps its class."""
    counts = np.bincount(picked * count + truth, minlength=count**2).reshape(count, count)
    recalls = counts / np.maximum(counts.sum(axis=0), 1) + 1e-9 * np.eye(count)
    if (recalls.argmax(axis=0) == np.arange(count)).all():
        return np.arange(count)
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(recalls, maximize=True)[1])
