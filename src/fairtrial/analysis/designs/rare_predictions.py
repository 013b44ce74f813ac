"""Learners that seldom predict some class. Another table would change how often, and no split of this one shows it."""

import dataclasses
import math

import numpy as np

from fairtrial.analysis.designs.class_shares import moves_with_thresholds
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.held_out import HeldOut
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import Metric, UndefinedScoreError

CROWDED = "crowded-classes"
_NEARLY_RANDOM = 0.8
_FEWEST_CLASSES, _MOST_UNDERSTATED = 6, 36
_FEW_HITS, _UNSEEN_HITS, _MOST_SCORED = 5, 4, 20


def learns(held_out: HeldOut, learner: str) -> bool | None:
    """Whether its fits differ on some rows, as a fixed rule's do not, and yet agree more than a coin's would.

    None if no row was tested twice.
    """
    rows = held_out.tested_rows()
    order = np.argsort(rows, kind="stable")
    again = np.diff(rows[order]) == 0
    predicted = np.concatenate([fit.items.predicted for fit in held_out.fits[learner]])[order]
    if not again.any() or predicted.ndim > 1:
        return None
    by_chance = 1 - np.sum((np.bincount(predicted) / len(predicted)) ** 2)
    return bool(0 < (predicted[1:] != predicted[:-1])[again].mean() < _NEARLY_RANDOM * by_chance)


def crowding(held_out: HeldOut, learner: str) -> int:
    """How many times its variance may be understated. Probabilities show what other shares would do.

    Least squares crowds out some of many classes where it has fewer features than classes. Which classes win then
    turns on their shares among the training rows, and stratified folds never vary those.
    """
    if held_out.layout.classes is None or not held_out.about_method or held_out.schedule.in_time:
        return 1
    items = held_out.joined(learner, held_out.schedule.first_pass)
    if items.probabilities is not None or items.truth.ndim > 1:
        return 1
    sizes = np.bincount(items.truth)
    common = sizes >= np.median(sizes[sizes > 0]) / 2
    said = np.bincount(items.predicted, minlength=len(sizes))[: len(sizes)]
    is_crowded = common.sum() >= _FEWEST_CLASSES and np.mean(said[common] < sizes[common] / 2) >= 0.1
    return min(int(common.sum()), _MOST_UNDERSTATED) if is_crowded and learns(held_out, learner) is not False else 1


def unseen_hits(metric: Metric, held_out: HeldOut, learner: str) -> float:
    """The variance that a few more hits would give its score, in each class that it hardly ever finds.

    With no hit at all, the interval then reaches as far as Wilson's does for a share of 0.
    """
    if held_out.layout.classes is None or not moves_with_thresholds(metric):
        return 0
    splits = held_out.schedule.first_pass
    items = held_out.joined(learner, splits)
    hits = np.bincount(items.truth, items.predicted == items.truth)
    seldom = np.flatnonzero((hits < _FEW_HITS) & (np.bincount(items.truth) > 2 * hits))
    if not len(seldom) or all(_is_constant(fit.items) for fit in held_out.fits[learner]):
        return 0
    weights = None if held_out.weights is None else held_out.weights[held_out.tested_rows(splits)]
    scored = seldom[:: math.ceil(len(seldom) / _MOST_SCORED)]
    try:
        score = metric.score(items, weights)
        steps = np.array([_with_a_hit(metric, items, weights, code) - score for code in scored])
    except (UndefinedScoreError, InputError):  # A user's function need not take predictions that no learner made.
        return 0
    return float(_UNSEEN_HITS * len(seldom) * np.mean(steps**2))


def _is_constant(items: Items) -> bool:
    """A learner that never predicts a class may still come nearer to it on some rows."""
    leanings = (one for one in (items.predicted, items.scores, items.probabilities) if one is not None)
    return not any(np.ptp(one, axis=0).any() for one in leanings)


def _with_a_hit(metric: Metric, items: Items, weights: Floats | None, code: int) -> float:
    predicted = items.predicted.copy()
    predicted[np.argmax((items.truth == code) & (predicted != code))] = code
    return metric.score(dataclasses.replace(items, predicted=predicted), weights)
