"""The range of scores that come with a name and no outputs, such as a column called "test_accuracy"."""

import dataclasses
import re
from collections.abc import Sequence

from fairtrial.core.errors import InputError
from fairtrial.metrics.metric import PERCENT, UNBOUNDED, UNIT, Metric, MetricOptions
from fairtrial.metrics.registry import families_of, find_metric

_SPELLINGS = {"acc": "accuracy", "roc-auc": "auc", "auroc": "auc"}


def usual_range(name: str, scores: Sequence[float]) -> tuple[float, float]:
    """The range of the built-in metric of this name, if the scores keep to it, as they are or in percent.

    >>> usual_range("test_accuracy", [0.9]), usual_range("accuracy", [90]), usual_range("rmse", [-2])
    ((0.0, 1.0), (0.0, 100.0), (-inf, inf))
    """
    plain = re.sub("^(test|val|valid|dev|eval)-", "", re.sub("[ _]", "-", name.lower()))
    plain = _SPELLINGS.get(plain, plain)
    for family in families_of(plain)[:1]:
        try:
            bounds = find_metric(plain, family, MetricOptions(classes=("0", "1"), positive=1)).bounds
        except InputError:
            break  # It takes more than a name, as a cost does.
        for low, high in (bounds, PERCENT) if bounds == UNIT else (bounds,):
            if all(low <= score <= high for score in scores):
                return float(low), float(high)
    return UNBOUNDED


def with_named_range(metric: Metric, name: str, scores: Sequence[float]) -> Metric:
    implied = usual_range(name, scores)
    return metric if implied == UNBOUNDED else dataclasses.replace(metric, named_range=implied)
