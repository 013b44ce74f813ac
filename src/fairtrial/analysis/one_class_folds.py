"""On test items of one class, a mean over the classes is that class's score, and rewards whoever always predicts it."""

from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Ints, Values
from fairtrial.core.errors import InputError
from fairtrial.core.held_out import HeldOut
from fairtrial.metrics.metric import Metric

ONE_CLASS = "the test items are all of one class"
_RARELY = 0.1


def often_one_class(truth: Values, parts: Sequence[Ints]) -> bool:
    return sum(not np.ptp(truth[rows]) for rows in parts) > _RARELY * len(parts)


def check_classes_of_folds(metric: Metric, held_out: HeldOut) -> None:
    """For predictions that were made elsewhere."""
    parts = [split.test for split in held_out.schedule.splits]
    if metric.averages_classes and not held_out.schedule.leaves_one_out and often_one_class(held_out.truth, parts):
        raise InputError(f"{metric.name} cannot be used: in some folds, {ONE_CLASS}. Use another --metric.")
