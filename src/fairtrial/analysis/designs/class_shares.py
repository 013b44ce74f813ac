"""What another sample's class shares would do to a score. Stratified folds all have the table's own.

Two learners that err on opposite classes would otherwise be told apart by the luck of the sample alone. A slope here is
that of the score by the logarithm of a class's size, and the variance follows from it by the delta method.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.predictions import Items
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import Metric, UndefinedScoreError
from fairtrial.splits.stratified import rarest_labels

_NUDGE, _MOST_CLASSES = 1e-6, 200
_SHIFT, _LEAST_CHANCE = 0.5, 1e-6
"""The shift is in log odds. A smaller one would change too few predictions to show a slope."""


@dataclass(frozen=True, eq=False)
class ShareEffects:
    """On one learner's score, as parts whose squares add up to a variance."""

    tested: Floats
    """Each class weighs more or less among the test rows."""
    trained: Floats
    """A learner that sees more of a class predicts it more often."""

    @classmethod
    def of(cls, metric: Metric, items: Items, sampling: Sampling, scale: float) -> "ShareEffects":
        """`items` tests each row once."""
        return cls(*(scale * way(metric, items, sampling) for way in (_through_the_test_rows, _through_the_thresholds)))


def share_variances(effects: Mapping[str, ShareEffects] | None, a: str, b: str | None) -> tuple[float, float]:
    """Of a score or of a lead: the variance through the test rows, and what the thresholds add to it.

    They take nothing off, since a learner that weights its classes keeps its threshold.
    """
    if not effects:
        return 0, 0
    tested, trained = effects[a].tested, effects[a].trained
    if b is not None:
        tested, trained = tested - effects[b].tested, trained - effects[b].trained
    alone, both = float(np.sum(tested**2)), float(np.sum((tested + trained) ** 2))
    return alone, max(both - alone, 0)


def _through_the_test_rows(metric: Metric, items: Items, sampling: Sampling) -> Floats:
    label = _classes_of(items)
    count = int(label.max()) + 1
    if metric.costly or metric.is_auc or count > _MOST_CLASSES:
        return np.zeros(1)
    weights = np.ones(len(label)) if sampling.weights is None else sampling.weights
    try:
        score = metric.weighted(metric.statistics(items))
    except UndefinedScoreError:
        return np.zeros(1)
    with np.errstate(all="ignore"):
        nudged = np.array([score((weights * (1 + _NUDGE * (label == at)))[None])[0] for at in range(-1, count)])
    slopes = np.nan_to_num(nudged[1:] - nudged[0]) / _NUDGE
    return _parts(np.where(np.abs(slopes) > 1e-6 * abs(nudged[0]), slopes, 0), label, sampling)


def _through_the_thresholds(metric: Metric, items: Items, sampling: Sampling) -> Floats:
    """A learner's log odds of a class move as those in its training rows do.

    It aims at accuracy, which is therefore flat in its threshold. Balanced accuracy and F1 are not.
    """
    if metric.is_accuracy or metric.reads != "predictions" or items.truth.ndim > 1:
        return np.zeros(1)
    classes, label = np.unique(items.truth, return_inverse=True)
    if len(classes) > _MOST_CLASSES or (log_odds := _log_odds(items)) is None:
        return np.zeros(1)

    def shifted(code: int, shift: float) -> float:
        predicted = (log_odds + shift * (np.arange(log_odds.shape[1]) == code)).argmax(axis=1)
        moved = Items(items.truth, predicted, items.probabilities, items.scores)
        return metric.score_rows(metric.statistics(moved), sampling.weights)

    try:
        slopes = np.array([shifted(code, _SHIFT) - shifted(code, -_SHIFT) for code in classes]) / (2 * _SHIFT)
    except UndefinedScoreError:
        return np.zeros(1)
    return _parts(slopes, label, sampling)


def _log_odds(items: Items) -> Floats | None:
    """A column for each class, the highest of which is the predicted one. None where no prediction could change."""
    chances, rows = items.probabilities, np.arange(len(items.truth))
    if chances is not None and chances.shape[1] > 2:
        found: Floats = np.log(np.maximum(chances, _LEAST_CHANCE))
        found[rows, items.predicted] = found.max(axis=1) + _LEAST_CHANCE
        return found
    scores = items.scores
    if scores is None and chances is not None:
        scores = np.diff(np.log(np.maximum(chances, _LEAST_CHANCE))).ravel()
    second, said = items.truth == 1, items.predicted == 1
    if scores is None or not (np.ptp(second * 1) and np.ptp(said * 1)):
        return None
    # Scores have any scale. That of log odds is the gap between the classes over the variance within them (Fisher).
    means = np.array([scores[~second].mean(), scores[second].mean()])
    within = float(np.mean((scores - means[second * 1]) ** 2))
    if not within > 0 or means[1] <= means[0]:
        return None
    distances = np.abs(scores - np.quantile(scores, 1 - said.mean())) * (means[1] - means[0]) / within
    return np.column_stack([np.zeros(len(rows)), np.where(said, 1, -1) * (distances + _LEAST_CHANCE)])


def _classes_of(items: Items) -> Ints:
    return np.unique(items.truth if items.truth.ndim == 1 else rarest_labels(items.truth), return_inverse=True)[1]


def _parts(slopes: Floats, label: Ints, sampling: Sampling) -> Floats:
    counts = np.bincount(label)
    if sampling.groups is None:
        return np.asarray(slopes / np.sqrt(counts))
    return np.bincount(sampling.groups, (slopes / counts)[label]).astype(float)
