"""What a classifier does class by class, and how well its probabilities are calibrated."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.predictions import Items
from fairtrial.core.results.details import Calibration, ClassScores, Details
from fairtrial.metrics.metric import Metric

_BINS, _ROWS_A_BIN = 10, 10


def class_scores(systems: Mapping[str, Items], classes: Sequence[str], sizes: Ints, weights: Floats | None) -> Details:
    """`sizes` counts the distinct items of each class. An answer that is no true class has no row."""

    def of(items: Items) -> dict[str, ClassScores]:
        each = np.ones(len(items.truth)) if weights is None else weights
        right, predicted, true = (
            np.bincount(labels, counts, len(classes))
            for labels, counts in (
                (items.truth, each * (items.truth == items.predicted)),
                (items.predicted, each),
                (items.truth, each),
            )
        )
        return {
            classes[at]: _scores(int(sizes[at]), float(right[at]), float(predicted[at]), float(true[at]))
            for at in np.flatnonzero(true).tolist()
        }

    return {"classes": {name: of(items) for name, items in systems.items()}} if classes else {}


def calibration(systems: Mapping[str, Items], positive: int | None, weights: Floats | None) -> Details:
    """In bins of about equal size, which never part equal probabilities."""
    found: dict[str, Calibration] = {}
    for name, items in systems.items():
        if positive is None or items.probabilities is None:
            continue
        risk = items.probabilities[:, positive]
        bins = min(_BINS, max(len(risk) // _ROWS_A_BIN, 2))
        place = np.searchsorted(np.quantile(risk, np.arange(1, bins) / bins), risk)
        each = np.ones(len(risk)) if weights is None else weights
        size = np.bincount(place, each)
        predicted, observed = (
            (np.bincount(place, each * values)[size > 0] / size[size > 0]).round(4).tolist()
            for values in (risk, items.truth == positive)
        )
        found[name] = Calibration(predicted=predicted, observed=observed)
    return {"calibration": found} if found else {}


def type_scores(metric: Metric, systems: Mapping[str, Items], weights: Floats | None) -> Details:
    """For a metric of spans, the same table with a row for each type of entity that truly occurs."""
    if metric.counts_by_type is None:
        return {}

    found: dict[str, dict[str, ClassScores]] = {name: {} for name in systems}
    for name, items in systems.items():
        for entity, counts in metric.counts_by_type(items).items():
            right, predicted, true = (counts if weights is None else counts * weights).sum(axis=1).tolist()
            if true:
                found[name][entity] = _scores(int(counts[2].sum()), right, predicted, true)
    return {"classes": found}


def _scores(n: int, right: float, predicted: float, true: float) -> ClassScores:
    precision = right / predicted if predicted else None
    return ClassScores(n=n, precision=precision, recall=right / true, f1=2 * right / (predicted + true))
