"""Choosing a learner's settings inside one training part: its search is run on the inner splits."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.plan import Split
from fairtrial.experiment.learners.builtin import Settings
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.model_output import Output, as_items
from fairtrial.experiment.split_data import SplitData, allowed_extra
from fairtrial.experiment.train_test import configured
from fairtrial.experiment.tuning.grid_search import GridSearch
from fairtrial.experiment.tuning.search import Choice, Search
from fairtrial.experiment.tuning.shared_fits import outputs_for
from fairtrial.metrics.metric import Metric
from fairtrial.splits.outer_inner import inner_splits

_NEARLY_ALL_ROUNDS = 2 / 3
"""Where fits stopped sooner than this share of a candidate's rounds, their scores say nothing of it."""


def tune(split_data: SplitData, learner: Learner, estimator: Any, train: Ints, extra: Ints, number: int) -> Choice:
    if not learner.is_tuned:
        return Choice(learner.candidates[0])
    validation: InnerValidation
    if learner.shortcut(split_data.dataset) == "out-of-bag":
        validation, fewest_rows = OutOfBag(split_data, learner, estimator, [Split(train, train)], extra), len(train)
    else:
        splits = inner_splits(train, split_data.dataset.layout, split_data.seed, number)
        validation = InnerValidation(split_data, learner, estimator, splits, extra)
        fewest_rows = min((len(split.train) for split in splits), default=len(train))
    search: Search = GridSearch(learner.feasible(fewest_rows))
    choice = search.choose(validation.evaluate)
    if validation.objective is None:
        return choice
    used, asked = validation.objective.name, split_data.objectives[0].name
    remarks = choice.remarks
    if used != asked:
        remarks += (f"was tuned on {used}, since {asked} was undefined there",)
    return dataclasses.replace(
        choice, remarks=remarks, seconds=validation.seconds, model=validation.fitted(choice.settings)
    )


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
        dataset = self.split_data.dataset
        outputs = [self._outputs(candidates, split) for split in self.splits]
        predictions = [
            [as_items(output, dataset, split.test) for output in each]
            for split, each in zip(self.splits, outputs, strict=True)
        ]
        objectives = self.split_data.objectives if self.objective is None else (self.objective,)
        for objective in objectives:
            merits = np.empty((len(self.splits), len(candidates)))
            for at, split in enumerate(self.splits):
                merits[at] = objective.merits(predictions[at], self._weights(split))
            # A fold on which no candidate can be scored says nothing; a candidate that alone cannot is out.
            merits = merits[np.isfinite(merits).any(axis=1)]
            if len(merits) and np.isfinite(means := merits.mean(axis=0)).any():
                self.objective = objective
                completed = np.mean([[output.completed for output in each] for each in outputs], axis=0)
                return np.where(completed >= _NEARLY_ALL_ROUNDS, means, -np.inf)
        return np.full(len(candidates), -np.inf)

    def fitted(self, settings: Settings) -> Any:
        """The model with these settings on all the training rows, if validating has made it."""
        return None

    def _outputs(self, candidates: Sequence[Settings], split: Split) -> list[Output]:
        dataset = self.split_data.dataset
        rows = np.concatenate([split.train, allowed_extra(dataset, self.extra, split.test)])
        beliefs = self.split_data.objectives[0].reads != "predictions"
        parts = self.split_data.train_test(self.learner, rows, split.test, beliefs=beliefs)
        if self.learner.shortcut(dataset) == "early-stopping":
            parts = dataclasses.replace(parts, stop_on=dataset.target[split.test])
        start = time.perf_counter()
        parameters = [self.learner.parameters(settings, len(rows)) for settings in candidates]
        outputs = outputs_for(self.estimator, parameters, parts)
        self.seconds += time.perf_counter() - start
        return outputs

    def _weights(self, split: Split) -> Floats | None:
        weights = self.split_data.dataset.weights
        return None if weights is None else weights[split.test]


@dataclass(eq=False)
class OutOfBag(InnerValidation):
    """One forest on all the training rows. Each row is scored by the trees that did not draw it."""

    forest: Any = None

    def fitted(self, settings: Settings) -> Any:
        return self.forest.set_params(node=settings["node"])

    def _outputs(self, candidates: Sequence[Settings], split: Split) -> list[Output]:
        rows = split.test
        parts = self.split_data.train_test(self.learner, rows, rows[:0], beliefs=True)
        start = time.perf_counter()
        self.forest = configured(self.estimator, self.learner.parameters(candidates[0], len(rows)))
        means = self.forest.fit_out_of_bag(parts.train, parts.target, [settings["node"] for settings in candidates])
        self.seconds += time.perf_counter() - start
        return list(map(self.forest.output, means))
