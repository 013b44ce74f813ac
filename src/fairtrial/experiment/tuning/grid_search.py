"""Choosing a learner's settings inside one training part."""

import numbers
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.experiment.learners.builtin import Settings
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.model_output import as_items
from fairtrial.experiment.split_data import SplitData, allowed_extra
from fairtrial.experiment.tuning.shared_fits import outputs_for
from fairtrial.splits.outer_inner import inner_splits

_FLOORS = {
    **dict.fromkeys(("k", "leaf", "depth", "degree", "n_neighbors", "min_samples_leaf", "max_depth"), 1),
    **dict.fromkeys(("node", "min_samples_split"), 2),
}
"""The lowest value that a setting can take, where that is not 0."""
_CLEAR_GAIN = 0.002


@dataclass(frozen=True)
class Choice:
    settings: Settings
    edges: dict[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    seconds: float = 0.0


def tune(bench: SplitData, learner: Learner, estimator: Any, train: Ints, extra: Ints, number: int) -> Choice:
    """The candidate with the best mean score over the inner splits; the first of equals, as in scikit-learn."""
    if len(learner.candidates) == 1:
        return Choice(learner.candidates[0])
    dataset = bench.dataset
    splits = inner_splits(train, dataset.layout, bench.seed, number)
    candidates = feasible(learner, min((len(split.train) for split in splits), default=len(train)))
    beliefs = bench.objectives[0].reads != "predictions"
    folds, seconds = [], 0.0
    for split in splits:
        rows = np.concatenate([split.train, allowed_extra(dataset, extra, split.test)])
        trial = bench.trial(learner, rows, split.test, beliefs=beliefs)
        start = time.perf_counter()
        outputs = outputs_for(estimator, [learner.parameters(settings, len(rows)) for settings in candidates], trial)
        seconds += time.perf_counter() - start
        weights = None if dataset.weights is None else dataset.weights[split.test]
        folds.append(([as_items(output, dataset, split.test) for output in outputs], weights))

    for objective in bench.objectives:
        table = np.array([[objective.merit(items, weights) for items in fold] for fold, weights in folds]).reshape(
            len(folds), len(candidates)
        )
        # A fold on which no candidate can be scored says nothing; a candidate that alone cannot is out.
        table = table[np.isfinite(table).any(axis=1)]
        if len(table) and np.isfinite(means := table.mean(axis=0)).any():
            best = int(means.argmax())
            first = bench.objectives[0].name
            remarks = (
                ()
                if objective.name == first
                else (f"was tuned on {objective.name}, since {first} was undefined there",)
            )
            return Choice(candidates[best], _edges(candidates, means, best), remarks, seconds)
    return Choice(
        candidates[len(candidates) // 2], remarks=("had too few rows to tune on, and took the middle of its grid",)
    )


def feasible(learner: Learner, rows: int) -> list[Settings]:
    """The built-in k-NN cannot ask for more neighbours than there are rows."""
    fitting = [settings for settings in learner.candidates if learner.builtin != "knn" or settings.get("k", 1) <= rows]
    return fitting or list(learner.candidates)


def _edges(candidates: Sequence[Settings], merits: Floats, best: int) -> dict[str, str]:
    """Settings whose extreme value clearly beat all others, so that one beyond it might do better still."""
    edges = {}
    for key, value in candidates[best].items():
        given = [settings.get(key) for settings in candidates]
        if not all(isinstance(other, numbers.Real) and not isinstance(other, bool) for other in given):
            continue
        values = np.array(given, dtype=float)
        rivals = merits[values != value]
        if not len(rivals) or merits[best] - rivals.max() <= _CLEAR_GAIN * abs(merits[best]):
            continue
        floor = value == _FLOORS.get(key.split("__")[-1], 0)
        if value == values.max():
            edges[key] = "highest"
        elif value == values.min() and not floor:
            edges[key] = "lowest"
    return edges
