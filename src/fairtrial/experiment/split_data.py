"""The data of an experiment, served to each learner as the training and test parts of a split."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.containers import take
from fairtrial.core.dataset import Dataset
from fairtrial.core.edits import Watch
from fairtrial.core.predictions import Items
from fairtrial.experiment.decision import DecisionRule
from fairtrial.experiment.features.input_form import (
    LearnerInput,
    against_rows,
    preparation_for,
    prepared_columns,
    raw_columns,
)
from fairtrial.experiment.features.preparation import Encoded, Encoder
from fairtrial.experiment.fitting.train_test import TrainingPart, TrainTest
from fairtrial.experiment.learners.learner import Learner
from fairtrial.metrics.metric import Metric
from fairtrial.splits.outer_inner import apart

_SHARED_BYTES = 128 << 20
_SHARED_PARTS = 8


@dataclass(eq=False)
class SplitData:
    """What a worker is sent once. It keeps the latest prepared parts, for the next learner on the same split."""

    dataset: Dataset
    learners: dict[str, Learner]
    objectives: tuple[Metric, ...]
    """What tuning optimises: the first that a learner's predictions allow."""
    seed: int
    measure_size: bool = False
    timed: bool = False
    """Times are among the metrics, so every fit must really be made."""
    decision: DecisionRule | None = None
    timeout: float | None = None
    stored: bool = False
    """The fits are kept for later runs."""
    _raw: dict[LearnerInput, Any] = field(default_factory=dict)
    _encoded: dict[tuple[str, ...], tuple[Encoder, Encoded]] = field(default_factory=dict)
    _prepared: dict[tuple[LearnerInput, bytes, bytes], tuple[Any, Any]] = field(default_factory=dict)
    _watch: Watch | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_raw": {}, "_encoded": {}, "_prepared": {}, "_watch": None}

    def on(self, dataset: Dataset) -> "SplitData":
        return dataclasses.replace(
            self, dataset=dataset, learners=dict(self.learners), _raw={}, _encoded={}, _prepared={}, _watch=None
        )

    def watch(self) -> Watch:
        """Over the objects in the cells of X and y, which every fit in this process shares."""
        if self._watch is None:
            given = self.dataset.inputs.given
            columns = [self.dataset.target, *(() if given is None else (column for _, column in given.items()))]
            self._watch = Watch(cell for column in columns if column.dtype == object for cell in np.ravel(column))
        return self._watch

    def train_test(self, learner: Learner, train: Ints, test: Ints, *, beliefs: bool, number: int = 0) -> TrainTest:
        """`number` is that of the outer split."""
        dataset, learner_input = self.dataset, learner.input
        if learner_input.is_prepared:
            x, x_test = self._prepare(learner_input, train, test)
        else:
            if learner_input not in self._raw:
                self._raw[learner_input] = raw_columns(dataset.inputs, learner_input)
            x, x_test = take(self._raw[learner_input], train), take(self._raw[learner_input], test)
        if learner_input.form == "pairwise":
            x, x_test = (against_rows(part, dataset.own_columns(train)) for part in (x, x_test))
        weights = None if dataset.fit_weights is None else dataset.fit_weights[train]
        if weights is not None and learner.builtin and weights.any():
            # The built-in grids of penalties are made for rows that count 1 on average.
            weights = weights / weights.mean()
        whole = TrainingPart(dataset.layout, self.seed, number, learner.positive)
        inside = whole.of_rows(train) if learner.needs_care else None
        y, beliefs, form = dataset.target_of(train), beliefs and dataset.layout.classifies, dataset.layout.form
        return TrainTest(x, y, x_test, beliefs, weights=weights, inside=inside, form=form, apart=learner.per_target)

    def decided(self, items: Items, cut: float | None = None) -> Items:
        """`cut` is the tuned threshold."""
        return items if self.decision is None else self.decision.applied(items, cut)

    def encoded(self, columns: tuple[str, ...]) -> tuple[Encoder, Encoded]:
        if columns not in self._encoded:
            encoder = Encoder.of(self.dataset.inputs, columns)
            self._encoded[columns] = encoder, encoder.encode(self.dataset.inputs)
        return self._encoded[columns]

    def _prepare(self, learner_input: LearnerInput, train: Ints, test: Ints) -> tuple[Any, Any]:
        key = (learner_input, train.tobytes(), test.tobytes())
        if key in self._prepared:
            return self._prepared[key]
        encoder, encoded = self.encoded(learner_input.columns)
        rows = encoded.take(train)
        preparation = preparation_for(learner_input, encoder, rows)
        x_train = prepared_columns(rows, learner_input, preparation)
        x_test = prepared_columns(encoded.take(test), learner_input, preparation)
        self._prepared[key] = x_train, x_test
        while (
            len(self._prepared) > _SHARED_PARTS
            or sum(8 * (x.size + y.size) for x, y in self._prepared.values()) > _SHARED_BYTES
        ):
            del self._prepared[next(iter(self._prepared))]
        return x_train, x_test


def extra_rows(dataset: Dataset, learner: str) -> Ints:
    return dataset.extras.get(learner, np.zeros(0, dtype=np.intp))


def allowed_extra(dataset: Dataset, extra: Ints, test: Ints) -> Ints:
    """Those extra rows that give nothing away about the test rows: no copy, no shared group, no later time."""
    if not len(extra):
        return extra
    extra = apart(extra, test, dataset.layout)
    if not _rows_are_distinctive(dataset):
        return extra
    return extra[~np.isin(dataset.fingerprints[extra], dataset.fingerprints[test])]


def extras_trained_on(dataset: Dataset, tested: Ints) -> dict[str, Ints]:
    """The extra rows of each learner that no split keeps out. Near copies of test rows may be among them."""
    held_out = tested if dataset.layout.dev is None else np.concatenate([tested, dataset.layout.dev])
    return {name: allowed_extra(dataset, extra, held_out) for name, extra in dataset.extras.items()}


def _rows_are_distinctive(dataset: Dataset) -> bool:
    """Where most rows have a twin, as with a few yes/no features, an equal row is no copy."""
    fingerprints = dataset.fingerprints[dataset.layout.rows]
    return len(np.unique(fingerprints)) > len(fingerprints) / 2
