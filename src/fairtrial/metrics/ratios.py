"""Logged scores whose total is a ratio of two sums. An item has its own ratio and its denominator."""

import math

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import POSITIVE, UNIT, Metric, ratio


def ratio_metric(name: str, kind: str) -> Metric:
    """A "share", or from log-likelihoods and counts a "perplexity" or "bits". The sizes stand in for the truth."""

    def statistics(items: Items) -> Floats:
        return np.column_stack([items.predicted * items.truth, items.truth])

    if kind == "share":
        return Metric(name, statistics, ratio, bounds=UNIT)

    def from_sums(sums: Floats) -> Floats:
        return np.exp(-ratio(sums)) if kind == "perplexity" else -ratio(sums) / math.log(2)

    return Metric(name, statistics, from_sums, higher_is_better=False, bounds=POSITIVE)
