"""Choosing a learner's settings inside one training part: its search is run on the inner splits."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.plan import Split
from fairtrial.core.predictions import Items
from fairtrial.experiment.learners.builtin import Settings
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.model_output import as_items
from fairtrial.experiment.split_data import SplitData, allowed_extra
from fairtrial.experiment.tuning.grid_search import GridSearch
from fairtrial.experiment.tuning.search import Choice, Search
from fairtrial.experiment.tuning.shared_fits import outputs_for
from fairtrial.metrics.metric import Metric
from fairtrial.splits.outer_inner import inner_splits


def tune(split_data: SplitData, learner: Learner, estimator: Any, train: Ints, extra: Ints, number: int) -> Choice:
    if not learner.is_tuned:
        return Choice(learner.candidates[0])
    splits = inner_splits(train, split_data.dataset.layout, split_data.seed, number)
    fewest_rows = min((len(split.train) for split in splits), default=len(train))
    search: Search = GridSearch(learner.feasible(fewest_rows))
    validation = InnerValidation(split_data, learner, estimator, splits, extra)
    choice = search.choose(validation.evaluate)
    if validation.objective is None:
        return choice
    used, asked = validation.objective.name, split_data.objectives[0].name
    remarks = choice.remarks
    if used != asked:
        remarks += (f"was tuned on {used}, since {asked} was undefined there",)
    return dataclasses.replace(choice, remarks=remarks, seconds=validation.seconds)


@dataclass(eq=False)
class InnerValidation:
    split_data: SplitData
    learner: Learner
    estimator: Any
    splits: Sequence[Split]
    extra: Ints
    objective: Metric | None = None
    """The first that could score a candidate. All later candidates are held to it."""
    seconds: float = 0.0

    def evaluate(self, candidates: Sequence[Settings]) -> Floats:
        predictions = [self._predictions(candidates, split) for split in self.splits]
        objectives = self.split_data.objectives if self.objective is None else (self.objective,)
        for objective in objectives:
            merits = np.empty((len(self.splits), len(candidates)))
            for at, split in enumerate(self.splits):
                weights = self._weights(split)
                merits[at] = [objective.merit(items, weights) for items in predictions[at]]
            # A fold on which no candidate can be scored says nothing; a candidate that alone cannot is out.
            merits = merits[np.isfinite(merits).any(axis=1)]
            if len(merits) and np.isfinite(means := merits.mean(axis=0)).any():
                self.objective = objective
                return np.asarray(means)
        return np.full(len(candidates), -np.inf)

    def _predictions(self, candidates: Sequence[Settings], split: Split) -> list[Items]:
        dataset = self.split_data.dataset
        rows = np.concatenate([split.train, allowed_extra(dataset, self.extra, split.test)])
        beliefs = self.split_data.objectives[0].reads != "predictions"
        parts = self.split_data.train_test(self.learner, rows, split.test, beliefs=beliefs)
        start = time.perf_counter()
        parameters = [self.learner.parameters(settings, len(rows)) for settings in candidates]
        outputs = outputs_for(self.estimator, parameters, parts)
        self.seconds += time.perf_counter() - start
        return [as_items(output, dataset, split.test) for output in outputs]

    def _weights(self, split: Split) -> Floats | None:
        weights = self.split_data.dataset.weights
        return None if weights is None else weights[split.test]
