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
from fairtrial.experiment.fitting.anatomy import is_search
from fairtrial.experiment.fitting.boosters import booster_of, settings_of

Form = Literal["scaled", "coded", "encoded", "native", "raw", "pairwise", "text", "nothing"]
"""Built-in learners get "scaled", or "coded", in which a category is one column of codes. "encoded" is "scaled" with
numbers left as they are, in a frame. "native" is a frame of numbers with their gaps, and of pandas' categories.
"pairwise" is a square matrix of kernels or distances, of which a fit sees only the columns of its training rows."""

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
        return self.form in ("scaled", "coded", "encoded", "native")


def input_for(estimator: Any, inputs: Inputs, columns: tuple[str, ...], prepare: bool | None) -> LearnerInput:
    """A user's estimator gets the columns as they are, unless its first step could not take them."""
    entries = _entry_steps(estimator)
    kinds = {inputs.kinds.get(name, "number") for name in columns}
    names = {type(step).__name__ for step in entries}
    if not prepare and is_pairwise(estimator):
        return LearnerInput("pairwise", columns)
    if prepare is None and "category" in kinds and all(_takes_categories(step, inputs, columns) for step in entries):
        if _is_typed(inputs, columns):
            return LearnerInput("raw", columns)
        if has_native_form(inputs, columns):
            return LearnerInput("native", columns)
    if prepare is None:
        mixed = inputs.matrix is not None and len({name in inputs.kinds for name in columns}) > 1
        prepare = mixed or not any(_takes(step, kinds, _has_gaps(inputs, columns)) for step in entries)
    if prepare:
        return LearnerInput("encoded", columns, dense=not all(_tag(step, "sparse", default=True) for step in entries))
    one_text = len(columns) == 1 and kinds != {"number"} and names & _READS_TEXT
    return LearnerInput("text" if one_text else "raw", columns)


def is_pairwise(estimator: Any) -> bool:
    return all(_tag(step, "pairwise", default=False) for step in _entry_steps(estimator))


def has_native_form(inputs: Inputs, columns: Sequence[str]) -> bool:
    """Words and sparse matrices have none."""
    dense = isinstance(inputs.matrix, np.ndarray) or all(name in inputs.kinds for name in columns)
    return dense and not any(inputs.kinds.get(name) == "text" for name in columns)


def _takes_categories(step: Any, inputs: Inputs, columns: Sequence[str]) -> bool:
    booster = booster_of(step)
    if booster is None or not booster.takes_categories(settings_of(step)):
        return False
    categorical = [name for name in columns if inputs.kinds.get(name) == "category"]
    return all(inputs.frame[name].nunique() <= booster.most_categories for name in categorical)


def _is_typed(inputs: Inputs, columns: Sequence[str]) -> bool:
    """The user's own frame already has pandas' categories wherever it has any."""
    if inputs.given is None or not all(name in inputs.kinds for name in columns):
        return False
    types = dict(zip(inputs.kinds, inputs.given.dtypes, strict=True))
    return all(
        isinstance(types[name], pd.CategoricalDtype)
        if inputs.kinds[name] == "category"
        else pd.api.types.is_numeric_dtype(types[name])
        for name in columns
    )


def _entry_steps(estimator: Any) -> list[Any]:
    """The steps that see the data first, inside any pipelines, searches and ensembles."""
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline) and (steps := estimator.steps):
        return _entry_steps(next((step for _, step in steps if step not in (None, "passthrough")), None))
    if type(estimator).__module__.startswith("sklearn.") or is_search(estimator):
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


def against_rows(part: Any, positions: Ints) -> Any:
    """Of a pairwise matrix, the columns that stand for these rows."""
    return part.to_numpy()[:, positions] if hasattr(part, "iloc") else part[:, positions]


def preparation_for(learner_input: LearnerInput, encoder: Encoder, train: Encoded) -> Preparation:
    return Preparation.learned(encoder, train, scale=learner_input.form in ("scaled", "coded"))


def prepared_columns(rows: Encoded, learner_input: LearnerInput, preparation: Preparation) -> Any:
    if learner_input.form == "native":
        return _native_frame(rows, preparation.encoder)
    prepared = preparation.apply(rows, as_codes=learner_input.form == "coded")
    if learner_input.form != "encoded":
        return prepared
    if not isinstance(prepared, np.ndarray):
        return prepared.toarray() if learner_input.dense else prepared
    return pd.DataFrame(prepared, columns=_usable(preparation.names()))


def _native_frame(rows: Encoded, encoder: Encoder) -> Any:
    """In the order of the table, since settings may name columns by position. An unknown category is missing."""
    columns = list(zip(encoder.number_names, rows.numbers.T, strict=True))
    for (name, known), codes in zip(encoder.categories.items(), rows.codes.T, strict=True):
        columns.append((name, pd.Categorical.from_codes(np.maximum(codes - 2, -1), known)))
    places = {name: at for at, name in enumerate(encoder.kinds)}
    columns.sort(key=lambda column: places.get(column[0], len(places)))
    return pd.DataFrame(
        dict(zip(_usable([name for name, _ in columns]), (values for _, values in columns), strict=True))
    )


def _usable(given: Sequence[str]) -> Any:
    # XGBoost and LightGBM refuse these marks in names, and every estimator refuses a name twice.
    names = pd.Series([re.sub(r'[\[\]<>{}":,]', "_", name) for name in given])
    repeat = names.groupby(names.str.replace(" ", "_")).cumcount()
    return names.where(repeat == 0, names + "." + repeat.astype(str))
