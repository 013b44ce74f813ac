"""The model that `--save-model` writes: a learner tuned and fitted on all rows, with its preparation."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Values
from fairtrial.core.dataset import ColumnKind, Inputs
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.learner_spec import Settings
from fairtrial.core.options import Reading
from fairtrial.core.plan import Split
from fairtrial.core.seeds import integer_seed
from fairtrial.experiment.decision import Decision
from fairtrial.experiment.features.impute_scale import Preparation
from fairtrial.experiment.features.input_form import LearnerInput, preparation_for, prepared_columns, raw_columns
from fairtrial.experiment.fit_context import isolated
from fairtrial.experiment.fit_one import failure_of, train
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.model_output import output_of
from fairtrial.experiment.split_data import SplitData
from fairtrial.files.tables.read import read_table
from fairtrial.files.values.column_kinds import read_column
from fairtrial.inputs.dataset.features import aligned_matrix
from fairtrial.splits.outer_inner import final_rows

_ALL_ROWS = -1


@dataclass(eq=False, repr=False)
class FinalModel:
    """`predict` takes a path, frame or array with the columns that the learner was trained on."""

    estimator: Any
    settings: Settings
    """Those that tuning chose."""
    rows: int
    input: LearnerInput
    kinds: dict[str, ColumnKind]
    matrix_names: tuple[str, ...]
    preparation: Preparation | None
    decision: Decision | None = None
    cut: float | None = None
    """The tuned threshold."""
    classes: Values | None = None
    """With a decision, all those of the table."""

    @classmethod
    def trained(cls, split_data: SplitData, learner: Learner) -> Self:
        dataset = split_data.dataset
        inputs, rows, learner_input = dataset.inputs, final_rows(dataset.layout), learner.input
        try:
            with isolated(integer_seed(split_data.seed, _ALL_ROWS, learner.name)):
                trained = train(split_data, learner, Job(learner.name, _ALL_ROWS, Split(rows, rows[:0])))
        except Exception as error:
            raise LearnerError(f"{learner.name} failed on all rows: {failure_of(learner, 0, error).error}") from error
        preparation = None
        if learner.input.is_prepared:
            encoder, encoded = split_data.encoded(learner.input.columns)
            preparation = preparation_for(learner.input, encoder, encoded.take(trained.rows))
        if learner_input.form == "pairwise":
            against = [learner_input.columns[number - 1] for number in dataset.row_numbers[trained.rows]]
            learner_input = LearnerInput("raw", tuple(against))
        return cls(
            estimator=trained.model,
            settings=trained.chosen,
            rows=len(trained.rows),
            input=learner_input,
            kinds={name: kind for name, kind in inputs.kinds.items() if name in learner.input.columns},
            matrix_names=inputs.matrix_names,
            preparation=preparation,
            decision=split_data.decision,
            cut=trained.cut,
            classes=dataset.classes if split_data.decision else None,
        )

    @property
    def classes_(self) -> Any:
        return self.estimator.classes_

    def predict(self, data: Any) -> Any:
        rows = self._features(data)
        if self.decision is None or self.classes is None:
            return self.estimator.predict(rows)
        output, probabilities = output_of(self.estimator, rows, beliefs=True), None
        if output.probabilities is not None:
            probabilities = np.zeros((len(output.predicted), len(self.classes)))
            known = self.classes if output.classes is None else output.classes
            probabilities[:, np.searchsorted(self.classes, known)] = output.probabilities
        decided = self.decision.decided(probabilities, output.scores, self.cut)
        return output.predicted if decided is None else self.classes[decided]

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
        if self.preparation is None:
            return raw_columns(inputs, self.input)
        return prepared_columns(self.preparation.encoder.encode(inputs), self.input, self.preparation)
