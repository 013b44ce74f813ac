"""The form in which a learner gets its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Ints
from fairtrial.core.dataset import Inputs
from fairtrial.experiment.features.encoding import Encoded, Encoder, matrix_columns
from fairtrial.experiment.features.impute_scale import Preparation

Form = Literal["scaled", "coded", "encoded", "raw", "text", "nothing"]
"""Built-in learners get "scaled", or "coded", in which a category is one column of codes. "encoded" is "scaled" with
numbers left as they are, in a frame."""

_READS_TEXT = {"CountVectorizer", "TfidfVectorizer", "HashingVectorizer"}
_READS_FRAMES = {
    "ColumnTransformer",
    "FunctionTransformer",
    "FeatureUnion",
    "OneHotEncoder",
    "OrdinalEncoder",
    "TargetEncoder",
}


@dataclass(frozen=True)
class LearnerInput:
    form: Form
    columns: tuple[str, ...]
    dense: bool = False
    """The estimator takes no sparse matrix."""

    @property
    def is_prepared(self) -> bool:
        return self.form in ("scaled", "coded", "encoded")


def input_for(estimator: Any, inputs: Inputs, columns: tuple[str, ...], prepare: bool | None) -> LearnerInput:
    """A user's estimator gets the columns as they are, unless its first step could not take them."""
    entries = _entry_steps(estimator)
    kinds = {inputs.kinds.get(name, "number") for name in columns}
    names = {type(step).__name__ for step in entries}
    if prepare is None:
        mixed = inputs.matrix is not None and len({name in inputs.kinds for name in columns}) > 1
        prepare = mixed or not any(_takes(step, kinds, _has_gaps(inputs, columns)) for step in entries)
    if prepare:
        return LearnerInput("encoded", columns, dense=not all(_tag(step, "sparse", default=True) for step in entries))
    one_text = len(columns) == 1 and kinds != {"number"} and names & _READS_TEXT
    return LearnerInput("text" if one_text else "raw", columns)


def _entry_steps(estimator: Any) -> list[Any]:
    """The steps that see the data first, inside any pipelines, searches and ensembles."""
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline) and (steps := estimator.steps):
        return _entry_steps(next((step for _, step in steps if step not in (None, "passthrough")), None))
    if type(estimator).__module__.startswith("sklearn."):
        inner = [member for _, member in getattr(estimator, "estimators", [])]
        for key in ("estimator", "regressor"):
            if (member := getattr(estimator, key, None)) is not None:
                inner.append(member)
        if inner:
            return [step for member in inner for step in _entry_steps(member)]
    return [estimator]


def _takes(step: Any, kinds: set[Any], gaps: bool) -> bool:
    name = type(step).__name__
    foreign = not type(step).__module__.startswith("sklearn.")
    if name in _READS_TEXT | _READS_FRAMES or (foreign and hasattr(step, "transform") and not hasattr(step, "predict")):
        return True
    if name == "SimpleImputer" and step.strategy in ("most_frequent", "constant"):
        return True
    # A scaler lets NaN through to a model that may not take it.
    fills = "Imputer" in name or (hasattr(step, "predict") and _tag(step, "allow_nan", default=False))
    return kinds <= {"number"} and (fills or not gaps)


def _tag(step: Any, name: str, *, default: bool) -> bool:
    try:
        return bool(getattr(step.__sklearn_tags__().input_tags, name))
    except AttributeError:
        return default


def _has_gaps(inputs: Inputs, columns: Sequence[str]) -> bool:
    matrix = matrix_columns(inputs, [name for name in columns if name not in inputs.kinds])
    in_matrix = matrix is not None and np.isnan(matrix if isinstance(matrix, np.ndarray) else matrix.data).any()
    return bool(in_matrix or inputs.frame[[name for name in columns if name in inputs.kinds]].isna().any(axis=None))


def raw_columns(inputs: Inputs, learner_input: LearnerInput) -> Any:
    """All rows, as a frame, or as the matrix that they came in."""
    if learner_input.form == "nothing":
        return np.zeros((len(inputs.frame), 1))
    if learner_input.form == "text":
        return inputs.frame[learner_input.columns[0]].fillna("")
    if learner_input.columns and not set(learner_input.columns) & set(inputs.kinds):
        return matrix_columns(inputs, learner_input.columns)
    places = {name: at for at, name in enumerate(inputs.kinds)}
    frame = inputs.frame if inputs.given is None else inputs.given
    return frame.iloc[:, [places[name] for name in learner_input.columns if name in places]]


def take(columns: Any, rows: Ints) -> Any:
    return columns.iloc[rows] if hasattr(columns, "iloc") else columns[rows]


def preparation_for(learner_input: LearnerInput, encoder: Encoder, train: Encoded) -> Preparation:
    return Preparation.learned(encoder, train, scale=learner_input.form != "encoded")


def prepared_columns(rows: Encoded, learner_input: LearnerInput, preparation: Preparation) -> Any:
    prepared = preparation.apply(rows, as_codes=learner_input.form == "coded")
    if learner_input.form != "encoded":
        return prepared
    if not isinstance(prepared, np.ndarray):
        return prepared.toarray() if learner_input.dense else prepared
    # XGBoost and LightGBM refuse these marks in names, and every estimator refuses a name twice.
    names = pd.Series([re.sub(r'[\[\]<>{}":,]', "_", name) for name in preparation.names()])
    repeat = names.groupby(names).cumcount()
    return pd.DataFrame(prepared, columns=names.where(repeat == 0, names + "." + repeat.astype(str)))
