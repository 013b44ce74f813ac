"""Several attempts at an item, as one score for it. The input of these metrics is each item's tally."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import Factory, Metric, MetricOptions, mean_of

_TALLIED = ("asked", "scored", "passed", "partial", "stray", "squares", "size", "if_0", "if_1", "error")
TALLY = np.dtype([(key, float) for key in _TALLIED])
"""An item's attempts: all, those with a score, and those with a score of 1, between 0 and 1, and outside. Then the sum
of their squares, its denominator in a ratio of sums, and its score if the attempts that have none had 0, or 1. A row
that is a total has its number of items as its size, or 0, and its standard error, or NaN."""

Reducer = Callable[[Sequence[float], int], float]
"""The scores of an item's attempts, and how many attempts there were, to its one score."""


def tally(scores: Floats, items: Ints, count: int) -> Any:
    """`items` numbers the item of each attempt, from 0 to below `count`. A score of NaN is missing."""
    marks = {
        "asked": np.ones(len(scores)),
        "scored": np.isfinite(scores),
        "passed": scores == 1,
        "partial": (scores > 0) & (scores < 1),
        "stray": (scores < 0) | (scores > 1),
        "squares": np.nan_to_num(scores) ** 2,
    }
    found = np.zeros(count, TALLY)
    for name, marked in marks.items():
        found[name] = np.bincount(items, marked, count)
    total = np.bincount(items, np.nan_to_num(scores), count)
    found["if_0"] = total / np.maximum(found["asked"], 1)
    found["if_1"] = (total + unscored(found)) / np.maximum(found["asked"], 1)
    return found


def unscored(counts: Any) -> Floats:
    """How many attempts at each item have no score."""
    return np.asarray(counts["asked"] - counts["scored"])


def pass_at(k: int, attempts: int, passed: int) -> float:
    """The chance that k attempts, drawn without replacement, hold one that passed (Chen and others 2021)."""
    return 1 - math.comb(attempts - passed, k) / math.comb(attempts, k)


def pass_all(k: int, attempts: int, passed: int) -> float:
    """The chance that all k of them passed (Yao and others 2024)."""
    return math.comb(passed, k) / math.comb(attempts, k)


def attempts_needed(name: str) -> int:
    found = re.fullmatch(r"pass[@^]([0-9]{1,9})", name)
    if not found or int(found[1]) < 1:
        raise InputError(f"--metric {name} needs a number of samples, as in pass@5 or pass^5.")
    return int(found[1])


def passing(name: str, options: MetricOptions) -> Metric:
    k, chance = attempts_needed(name), pass_at if "@" in name else pass_all

    def per_item(items: Items) -> Floats:
        counts = np.column_stack([items.predicted["scored"], items.predicted["passed"]]).astype(int)
        distinct, places = np.unique(counts, axis=0, return_inverse=True)
        return np.array([chance(k, *pair) for pair in distinct.tolist()])[places.ravel()]

    return mean_of(name, per_item)


def mean_of_attempts(scores: Sequence[float], attempts: int) -> float:
    return sum(scores) / len(scores)


def _majority(scores: Sequence[float], attempts: int) -> float:
    score, count = Counter(scores).most_common(1)[0]
    return score if 2 * count > attempts else math.nan


_PLAIN_REDUCERS: dict[str, Reducer] = {
    "mean": mean_of_attempts,
    "median": lambda scores, _: statistics.median(scores),
    "mode": lambda scores, _: statistics.mode(scores),
    "max": lambda scores, _: max(scores),
    "min": lambda scores, _: min(scores),
    "majority": _majority,
}


def reducer_named(name: str) -> Reducer | None:
    """One of Inspect's, or None for any other. It gives NaN where Inspect gives no score."""
    counting = re.fullmatch(r"(at_least|pass_at|pass_k)_([0-9]{1,9})", name)
    if counting is None:
        return _PLAIN_REDUCERS.get(name)
    kind, k = counting[1], int(counting[2])

    def reduce(scores: Sequence[float], attempts: int) -> float:
        passed = sum(score >= 1 for score in scores)
        if kind == "at_least":
            return float(passed >= k)
        if len(scores) < k:
            return math.nan
        return (pass_at if kind == "pass_at" else pass_all)(k, len(scores), passed)

    return reduce


METRICS: dict[str, Factory] = {"pass@5": passing, "pass^5": passing}


def all_right_or_wrong(counts: Any) -> bool:
    """Every sample in these tallies scored 0 or 1."""
    return not (counts["partial"].any() or counts["stray"].any())
