"""The variance that stratified splits hide.

Every stratified fold has the table's own class shares, so split scores do not show what other shares would
do. Two learners that err on opposite classes would be told apart by the luck of the sample alone.
"""

import numpy as np

from fairtrial.analysis.resampling.units import Sampling
from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import Metric, UndefinedScoreError

_NUDGE, _MOST_CLASSES = 1e-6, 200


def class_share_influence(metric: Metric, items: Items, sampling: Sampling) -> Floats:
    """Parts whose squares add up to that variance, by the delta method. `items` tests each row once."""
    classes, label, counts = np.unique(items.truth, return_inverse=True, return_counts=True)
    if metric.costly or metric.is_auc or len(classes) > _MOST_CLASSES:
        return np.zeros(1)
    weights = np.ones(len(label)) if sampling.weights is None else sampling.weights
    try:
        score = metric.weighted(metric.statistics(items))
    except UndefinedScoreError:
        return np.zeros(1)
    with np.errstate(all="ignore"):
        nudged = np.array([score((weights * (1 + _NUDGE * (label == at)))[None])[0] for at in range(-1, len(classes))])
    slopes = np.nan_to_num(nudged[1:] - nudged[0]) / _NUDGE
    per_row = np.where(np.abs(slopes) > 1e-6 * abs(nudged[0]), slopes, 0) / counts
    if sampling.groups is None:
        return np.asarray(per_row * np.sqrt(counts))
    return np.bincount(sampling.groups, per_row[label]).astype(float)
