"""The form in which a learner gets its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Ints
from fairtrial.core.dataset import Inputs
from fairtrial.experiment.features.named_columns import ColumnsMeant
from fairtrial.experiment.features.preparation import Encoded, Encoder, Preparation, matrix_columns
from fairtrial.experiment.fitting.anatomy import is_search, settings_of
from fairtrial.experiment.fitting.boosters import booster_of
from fairtrial.files.values.parsing import is_number

Form = Literal["scaled", "coded", "encoded", "native", "raw", "pairwise", "text", "nothing"]
"""Built-in learners get "scaled", or "coded", in which a category is one column of codes. "encoded" is "scaled" with
numbers left as they are, in a frame. "native" is a frame of numbers with their gaps, and of pandas' categories.
"pairwise" is a square matrix of kernels or distances, of which a fit sees only the columns of its training rows."""

Columns = tuple[str, ...]

_REFUSED_IN_NAMES = re.compile(r'[\[\]<>{}":,]')
"""By XGBoost and LightGBM."""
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
    plain_names: bool = False
    """Marks that boosters refuse are taken out of the names of raw columns."""
    typed: bool = False
    """Raw columns from a file have the types that pandas would give them, for which estimators are built."""

    @property
    def is_prepared(self) -> bool:
        return self.form in ("scaled", "coded", "encoded", "native")


def inputs_for(
    estimator: Any, inputs: Inputs, columns: Columns, features: Columns, meant: ColumnsMeant, prepare: bool | None
) -> list[LearnerInput]:
    """The forms to try in turn. A user's estimator gets its `columns` as they are, unless it fails on them.

    `features` are those among them that a learner can learn from.
    """
    entries, kinds = _entry_steps(estimator), {inputs.kinds.get(name, "number") for name in features}
    if not prepare and is_pairwise(estimator):
        return [LearnerInput("pairwise", features)]
    encoded = LearnerInput("encoded", features, dense=not all(_tag(step, "sparse", default=True) for step in entries))
    mixed = inputs.matrix is not None and len({name in inputs.kinds for name in features}) > 1
    if prepare or (prepare is None and mixed):
        return [encoded]
    if len(features) == 1 and kinds != {"number"} and {type(step).__name__ for step in entries} & _READS_TEXT:
        return [LearnerInput("text", features)]
    raw = _raw_forms(features if mixed else columns, features, meant)
    if prepare is False:
        return raw
    prepared = []
    native = all(_takes_categories(step, inputs, features) for step in entries) and has_native_form(inputs, features)
    if native and "category" in kinds:
        prepared.append(LearnerInput("native", features if meant.last_numbered is None else columns))
    # Encoding moves every column but numbers.
    keeps_places = meant.last_numbered is None or (kinds == {"number"} and columns == features)
    if keeps_places and not any(_takes(step, kinds, _has_gaps(inputs, features)) for step in entries):
        prepared.append(encoded)
    if not meant and _would_pass_for_numbers(inputs, features, alone=not native):
        return prepared + raw
    return raw + prepared


def _raw_forms(columns: Columns, features: Columns, meant: ColumnsMeant) -> list[LearnerInput]:
    moves_none = meant.last_numbered is None or columns[: len(features)] == features
    choices = list(dict.fromkeys([columns, features])) if moves_none else [columns]
    renamings = (False, True) if any(map(_REFUSED_IN_NAMES.search, columns)) else (False,)
    return [LearnerInput("raw", names, plain_names=plain, typed=True) for names in choices for plain in renamings]


def _would_pass_for_numbers(inputs: Inputs, columns: Columns, *, alone: bool) -> bool:
    """Whether some categories are written in digits, which an estimator would take for quantities and not fail on.

    With `alone`, no other column may be such that it would fail anyway.
    """
    types = {} if inputs.given is None else dict(zip(inputs.kinds, inputs.given.dtypes, strict=True))
    others = [name for name in columns if inputs.kinds.get(name, "number") != "number"]
    others = [name for name in others if _truth_values(inputs.frame[name]) is None]
    digits = [
        name
        for name in others
        if inputs.kinds[name] == "category"
        and not isinstance(types.get(name), pd.CategoricalDtype)
        and all(map(is_number, inputs.frame[name].dropna().unique()))
    ]
    return bool(digits) and (digits == others or not alone)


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
    """Whether it is made for such columns. If it fails on them all the same, encoding would only hide the cause."""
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
    frame = frame.iloc[:, [places[name] for name in learner_input.columns if name in places]]
    if learner_input.typed and inputs.given is None:
        frame = pd.DataFrame(
            {name: _as_pandas_reads(column, whole=name in inputs.whole) for name, column in frame.items()}
        )
    return frame.set_axis(_usable(list(map(str, frame.columns))), axis=1) if learner_input.plain_names else frame


def _as_pandas_reads(column: Any, *, whole: bool) -> Any:
    if whole and column.abs().max() < 2**53:
        return column.astype(np.int64)
    truth = _truth_values(column)
    return (column if truth is None else column.map(truth)).infer_objects()


def _truth_values(column: Any) -> dict[str, bool] | None:
    """For each spelling, if the column holds nothing but true and false."""
    spellings = column.dropna().unique() if column.dtype.kind == "O" else ()
    if not len(spellings) or not all(text.casefold() in ("true", "false") for text in spellings):
        return None
    return {text: text.casefold() == "true" for text in spellings}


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
    # Every estimator refuses a name twice.
    names = pd.Series([_REFUSED_IN_NAMES.sub("_", name) for name in given])
    repeat = names.groupby(names.str.replace(" ", "_")).cumcount()
    return names.where(repeat == 0, names + "." + repeat.astype(str))
