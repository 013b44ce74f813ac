"""What another sample's class shares would do to a score. Stratified folds all have the table's own.

Two learners that err on opposite classes would otherwise be told apart by the luck of the sample alone. A slope here is
that of the score by the logarithm of a class's size, and the variance follows from it by the delta method.
"""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.leanings import favours_common_class, leaning_of
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.predictions import Items
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import Metric, UndefinedScoreError
from fairtrial.splits.stratified import rarest_labels

_NUDGE, _MOST_CLASSES = 1e-6, 200
_FAST = 1.2
_USUAL_SHIFT = 0.5
"""In log odds. It changes enough predictions to show a slope. Where they lie close, it would change them all."""


@dataclass(frozen=True, eq=False)
class ShareEffects:
    """On one learner's score, as parts whose squares add up to a variance."""

    tested: Floats
    """Each class weighs more or less among the test rows."""
    trained: Floats
    """A learner that sees more of a class predicts it more often."""
    follows: bool
    """Whether the predictions show that this one does."""

    @classmethod
    def of(cls, metric: Metric, items: Items, sampling: Sampling, scale: float, learns: bool | None) -> "ShareEffects":
        """`items` tests each row once. `learns` is None where other fits could not show it."""
        tested = _through_the_test_rows(metric, items, sampling)
        trained = np.zeros(1) if learns is False else _through_the_thresholds(metric, items, sampling)
        # Bare labels may be those of a fixed rule.
        is_fitted = bool(learns) or items.probabilities is not None
        return cls(scale * tested, scale * trained, not trained.any() or (is_fitted and favours_common_class(items)))

    @property
    def moves(self) -> list[Floats]:
        """What its threshold may do."""
        return [self.trained] if self.follows else [self.trained, np.zeros(1)]


def share_variances(effects: Mapping[str, ShareEffects] | None, a: str, b: str | None) -> tuple[float, float]:
    """Of a score or of a lead: the variance through the test rows, and what the thresholds add to it.

    Two thresholds cancel only where both are seen to move. Otherwise the worst case counts, and they take nothing off.
    """
    if not effects:
        return 0, 0
    first, second = effects[a], ShareEffects(np.zeros(1), np.zeros(1), follows=True) if b is None else effects[b]
    tested = first.tested - second.tested
    alone = float(np.sum(tested**2))
    both = max(float(np.sum((tested + own - other) ** 2)) for own in first.moves for other in second.moves)
    return alone, max(both - alone, 0)


def moves_with_thresholds(metric: Metric) -> bool:
    """A learner aims at accuracy, which is therefore flat in its threshold. Balanced accuracy and F1 are not."""
    return metric.reads == "predictions" and not metric.is_accuracy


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
    """A learner's log odds of a class move as those in its training rows do."""
    if not moves_with_thresholds(metric) or items.truth.ndim > 1:
        return np.zeros(1)
    classes, label = np.unique(items.truth, return_inverse=True)
    if not 1 < len(classes) <= _MOST_CLASSES:
        return np.zeros(1)
    leaning = leaning_of(items)

    def score(predicted: Ints) -> float:
        moved = dataclasses.replace(items, predicted=predicted)
        return metric.score_rows(metric.statistics(moved), sampling.weights)

    def slope(code: int, size: int, centre: float) -> float:
        pace, error = float(leaning.pace[code]), math.sqrt(1 / size)
        shift = max(min(leaning.spread(code) / 2, _USUAL_SHIFT), 2 * pace * error)
        up, down = (way * (score(leaning.predicted(code, way * shift)) - centre) for way in (1, -1))
        # A threshold that moves fast gets far enough for the score to bend, and then the steeper side counts.
        return pace * (max(up, down, key=abs) if pace > _FAST and up * down > 0 else (up + down) / 2) / shift

    try:
        centre = score(items.predicted)
        slopes = np.array([slope(code, size, centre) for code, size in zip(classes, np.bincount(label), strict=True)])
    except (UndefinedScoreError, InputError):  # A user's function need not take predictions that no learner made.
        return np.zeros(1)
    return _parts(slopes, label, sampling)


def _classes_of(items: Items) -> Ints:
    return np.unique(items.truth if items.truth.ndim == 1 else rarest_labels(items.truth), return_inverse=True)[1]


def _parts(slopes: Floats, label: Ints, sampling: Sampling) -> Floats:
    counts = np.bincount(label)
    if sampling.groups is None:
        return np.asarray(slopes / np.sqrt(counts))
    return np.bincount(sampling.groups, (slopes / counts)[label]).astype(float)
