"""Metrics of a risk model: its sensitivity at a required specificity, and the slope of its calibration."""

import dataclasses

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.predictions import Items
from fairtrial.metrics.classification import one_class, positive_class
from fairtrial.metrics.metric import UNIT, Factory, Metric, MetricOptions, Weighted
from fairtrial.metrics.order_statistics import Ties, rank_shares
from fairtrial.metrics.probabilistic import belief, probabilities

_SUREST = 1e-6
"""A probability of 0 or 1 has no log odds, and counts as this far from it."""
_NEWTON_STEPS, _HALVINGS = 60, 20


def sensitivity(name: str, options: MetricOptions) -> Metric:
    """The highest that any threshold reaches while the specificity is at least so much. Without one, the recall."""
    positive = positive_class(name, options)
    if name == "sensitivity":
        return dataclasses.replace(one_class("recall", options), name=name)
    try:
        least = float(name.partition("@")[2])
    except ValueError:
        least = np.nan
    if not 0 < least < 1:
        raise InputError(f"--metric {name} needs a specificity between 0 and 1, as in sensitivity@0.9.")

    def statistics(items: Items) -> Floats:
        return np.column_stack([items.truth == positive, rank_shares(belief(items, positive))])

    def from_rows(rows: Floats) -> Weighted:
        true, ties = rows[:, 0], Ties(rows[:, 1])

        def score(weights: Floats) -> Floats:
            found, alarms = (ties.totals(weights * side)[:, ::-1].cumsum(axis=1) for side in (true, 1 - true))
            allowed = alarms / alarms[:, -1:] <= 1 - least + 1e-12
            best: Floats = (found * allowed).max(axis=1) / np.where(alarms[:, -1] > 0, found[:, -1], 0)
            return best

        return score

    return Metric(
        name,
        statistics,
        from_rows=from_rows,
        bounds=UNIT,
        of_one_class=True,
        rests_on=lambda rows: int(rows[:, 0].sum()),
        smooth=False,
        reads="ordering",
        undefined_when="the test items lack one of the classes",
    )


def calibration_slope(name: str, options: MetricOptions) -> Metric:
    """Of the logistic regression of the outcome on the predicted log odds (Cox 1958)."""
    positive = positive_class(name, options)

    def statistics(items: Items) -> Floats:
        risk = probabilities(items)[:, positive].clip(_SUREST, 1 - _SUREST)
        return np.column_stack([items.truth == positive, np.log(risk / (1 - risk))])

    return Metric(
        name,
        statistics,
        from_rows=lambda rows: lambda weights: _slopes(rows[:, 0], rows[:, 1], weights),
        note=f"For {name}, 1 is best; under 1, the probabilities are too extreme.",
        ideal=1.0,
        reads="probabilities",
        undefined_when="its probabilities are all the same, or part the classes without a mistake",
    )


def _slopes(true: Floats, odds: Floats, weights: Floats) -> Floats:
    """By Newton's method, for all sets of weights at once. NaN where the likelihood has no peak."""

    def ends(side: Floats) -> tuple[Floats, Floats]:
        present = weights * side > 0
        return np.where(present, odds, np.inf).min(axis=1), np.where(present, odds, -np.inf).max(axis=1)

    (lowest, highest), (lowest_other, highest_other) = ends(true), ends(1 - true)
    overlap = (lowest < highest_other - 1e-9) & (lowest_other < highest - 1e-9)
    slopes = np.full(len(weights), np.nan)
    if overlap.any():
        spread = odds.std()
        slopes[overlap] = _fitted(true, (odds - odds.mean()) / spread, weights[overlap]) / spread
    return slopes


def _fitted(true: Floats, x: Floats, weights: Floats) -> Floats:
    design, line = np.array([np.ones(len(x)), x]), np.zeros((len(weights), 2))

    def loss(of: Floats) -> Floats:
        odds = of @ design
        return np.asarray((weights * (np.logaddexp(0, odds) - true * odds)).sum(axis=1))

    for _ in range(_NEWTON_STEPS):
        risk = (1 + np.tanh(line @ design / 2)) / 2
        curvature = (weights * risk * (1 - risk)) @ np.array([design[0], x, x, x * x]).T
        gradient = (weights * (true - risk)) @ design.T
        step = (np.linalg.pinv(curvature.reshape(-1, 2, 2)) @ gradient[..., None])[..., 0]
        if np.abs(step).max() < 1e-8:
            break
        before = loss(line)
        for _ in range(_HALVINGS):
            if not (overshot := loss(line + step) > before * (1 + 1e-12)).any():
                break
            step[overshot] /= 2
        line += step
    return line[:, 1]


def reads_beliefs(name: str) -> bool:
    return name.startswith(("sensitivity@", "calibration-slope"))


METRICS: dict[str, Factory] = {"sensitivity@0.9": sensitivity, "calibration-slope": calibration_slope}
