"""Metrics of predicted probabilities, and of scores that only order the items."""

import dataclasses
from collections.abc import Callable

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import (
    POSITIVE,
    UNIT,
    Factory,
    Metric,
    MetricOptions,
    UndefinedScoreError,
    Weighted,
    mean_of,
)
from fairtrial.metrics.order_statistics import Ties, rank_shares


def probabilities(items: Items) -> Floats:
    if items.probabilities is None:
        raise UndefinedScoreError("it gives no probabilities")
    return items.probabilities


def belief(items: Items, label: int) -> Floats:
    """Numbers that grow with belief in one class. Raw scores come first: probabilities round to 1."""
    if items.scores is not None:
        return items.scores if label == 1 else -items.scores
    if items.probabilities is None:
        raise UndefinedScoreError("it gives neither probabilities nor scores")
    if items.probabilities.shape[1] == 2 and label == 0:
        return -items.probabilities[:, 1]
    return items.probabilities[:, label]


def _log_losses(items: Items) -> Floats:
    tiny = np.finfo(float).eps
    losses: Floats = -np.log(probabilities(items)[np.arange(len(items.truth)), items.truth].clip(tiny, 1 - tiny))
    return losses


def _squared_errors(items: Items) -> Floats:
    errors = probabilities(items).copy()
    errors[np.arange(len(errors)), items.truth] -= 1
    squared: Floats = (errors**2).sum(axis=1) / (2 if errors.shape[1] == 2 else 1)
    return squared


def loss(name: str, options: MetricOptions) -> Metric:
    values = _log_losses if name == "log-loss" else _squared_errors
    return dataclasses.replace(mean_of(name, values, higher_is_better=False, bounds=POSITIVE), reads="probabilities")


def _auc(positives: Floats, negatives: Floats) -> Floats:
    below = negatives.cumsum(axis=1) - negatives / 2
    area: Floats = (positives * below).sum(axis=1) / (positives.sum(axis=1) * negatives.sum(axis=1))
    return area


def _average_precision(positives: Floats, negatives: Floats) -> Floats:
    found = positives[:, ::-1].cumsum(axis=1)
    called = (positives + negatives)[:, ::-1].cumsum(axis=1)
    area: Floats = (positives[:, ::-1] * found / np.where(called > 0, called, 1)).sum(axis=1) / found[:, -1]
    return area


def _against_the_rest(area: Callable[[Floats, Floats], Floats], rows: Floats) -> Weighted:
    """Each pair of columns is one class: whether the item is of it, and the belief that it is."""
    classes = [(rows[:, column], Ties(rows[:, column + 1])) for column in range(0, rows.shape[1], 2)]

    def score(weights: Floats) -> Floats:
        areas = [area(ties.totals(weights * true), ties.totals(weights * (1 - true))) for true, ties in classes]
        mean: Floats = np.mean(areas, axis=0)
        return mean

    return score


def _placements(rows: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The share of the other class that each item is ranked rightly against (DeLong and others 1988)."""
    values, shares = [], []
    for true, beliefs in zip(rows.T[::2], rows.T[1::2], strict=True):
        sides = np.array([weights * true, weights * (1 - true)])
        sides /= sides.sum(axis=1, keepdims=True)
        positives_below, negatives_below = Ties(beliefs).ranks(sides)
        values.append(np.where(true, negatives_below, 1 - positives_below))
        shares.append(sides.sum(axis=0))
    return np.array(values), np.array(shares)


def _auc_slopes(rows: Floats, weights: Floats) -> Floats:
    slopes = []
    for true, values, shares in zip(rows.T[::2], *_placements(rows, weights), strict=True):
        sizes = np.where(true, weights @ true, weights @ (1 - true))
        slopes.append((values - shares @ values / 2) / sizes)
    return np.asarray(np.mean(slopes, axis=0))


def _average_precision_slopes(rows: Floats, weights: Floats) -> Floats:
    """An item counts in the precision at each positive item below it, and a positive one adds its own."""
    slopes = []
    for true, beliefs in zip(rows.T[::2], rows.T[1::2], strict=True):
        ties = Ties(beliefs)
        positives, every = ties.totals(np.array([weights * true, weights]))
        found, called = positives[::-1].cumsum()[::-1], every[::-1].cumsum()[::-1]
        called[called == 0] = 1
        precision = found / called
        gained = precision - positives @ precision / found[0] + (positives / called).cumsum()
        lost = (positives * precision / called).cumsum()
        slopes.append((true * gained[ties.position] - lost[ties.position]) / found[0])
    return np.asarray(np.mean(slopes, axis=0))


def _rarest_class(rows: Floats) -> int:
    members = rows[:, ::2].sum(axis=0)
    return int(min(members.min(), len(rows) - members.max()))


def curve_area(name: str, options: MetricOptions) -> Metric:
    """Of the positive class; with none, the mean over the classes, each against the rest."""
    labels = range(len(options.classes)) if options.positive is None else [options.positive]
    area = _auc if name == "auc" else _average_precision

    def statistics(items: Items) -> Floats:
        pairs = [(items.truth == label, rank_shares(belief(items, label))) for label in labels]
        return np.column_stack([column for pair in pairs for column in pair])

    return Metric(
        name,
        statistics,
        from_rows=lambda rows: _against_the_rest(area, rows),
        bounds=UNIT,
        is_auc=name == "auc",
        placements=_placements if name == "auc" else None,
        slopes=_auc_slopes if name == "auc" else _average_precision_slopes,
        rests_on=_rarest_class,
        of_one_class=name != "auc" and options.positive is not None,
        reads="ordering",
        undefined_when="the test items lack one of the classes",
    )


METRICS: dict[str, Factory] = {"auc": curve_area, "average-precision": curve_area, "log-loss": loss, "brier": loss}
LOSSES = ("log-loss", "brier")
