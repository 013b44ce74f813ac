"""The model that `--save-model` writes: a learner tuned and fitted on all rows, with its preparation."""

import dataclasses
from typing import Any

import pandas as pd

from fairtrial.core.dataset import Inputs
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.options import Reading
from fairtrial.core.plan import Split
from fairtrial.core.record import plain
from fairtrial.core.seeds import integer_seed
from fairtrial.experiment.execution.fit_context import isolated
from fairtrial.experiment.features.input_form import Feeder, raw_columns
from fairtrial.experiment.fit_one import Job, failure_of, train
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.split_data import SplitData
from fairtrial.files.tables.read import read_table
from fairtrial.files.values.column_kinds import read_column
from fairtrial.inputs.dataset.features import aligned_matrix

_ALL_ROWS = -1


class SavedModel:
    """`predict` takes a path, frame or array with the columns that the learner was trained on.

    Saved files name this class, so its module, name and attributes must stay as they are.
    """

    def __init__(self, bench: SplitData, learner: Learner) -> None:
        dataset = bench.dataset
        rows = dataset.layout.own_rows
        self.intake = learner.intake
        self.kinds = {name: kind for name, kind in dataset.inputs.kinds.items() if name in self.intake.columns}
        self.matrix_names = dataset.inputs.matrix_names
        self.encoder = self.feeder = None
        try:
            with isolated(integer_seed(bench.seed, _ALL_ROWS, learner.name)):
                trained = train(bench, learner, Job(learner.name, _ALL_ROWS, Split(rows, rows[:0])))
        except Exception as error:
            raise LearnerError(f"{learner.name} failed on all rows: {failure_of(learner, 0, error).error}") from error
        self.estimator, self.settings, self.rows = (trained.model, plain(trained.choice.settings), len(trained.rows))
        if self.intake.form in ("scaled", "encoded"):
            self.encoder, encoded = bench.encoded(self.intake.columns)
            self.feeder = Feeder(self.intake, self.encoder, encoded.take(trained.rows))

    @property
    def classes_(self) -> Any:
        return self.estimator.classes_

    def predict(self, data: Any) -> Any:
        return self.estimator.predict(self._features(data))

    def predict_proba(self, data: Any) -> Any:
        return self.estimator.predict_proba(self._features(data))

    def _features(self, data: Any) -> Any:
        table = read_table(data, Reading(expected=tuple(self.kinds)))
        if (
            table.given_names
            and all(isinstance(label, int) for label in table.given_names.values())
            and "0" not in self.kinds
        ):
            # pandas counts the columns of a file with no header from 0, and we from 1.
            table = dataclasses.replace(table, cells=table.cells.rename(columns=lambda name: str(int(name) + 1)))
        if absent := [name for name in self.kinds if name not in table.names]:
            raise InputError(f'{table.name} has no column "{absent[0]}", which the model was trained on. Add it.')
        columns = {name: read_column(table, name, kind).values for name, kind in self.kinds.items()}
        frame = pd.DataFrame(
            {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}, index=range(len(table))
        )
        given = table.cells[list(self.kinds)].rename(columns=table.given_names) if table.given_names else None
        matrix = aligned_matrix(table, self.matrix_names) if self.matrix_names else None
        inputs = Inputs(frame, self.kinds, given, matrix, self.matrix_names)
        if self.encoder is None or self.feeder is None:
            return raw_columns(inputs, self.intake)
        return self.feeder(self.encoder.encode(inputs))
