"""The stored forms of a saved model. Users' pickles name this module and `restore_model`: never move or rename them.

A pickle is one call of `restore_model` on plain data and the libraries' own objects, so the rest of our code is free
to change. The keys of that data are the format. Format 1 is that of version 0.1.0, which pickled our objects whole.
Format 3 is format 2 with labels, a decision or native categories, which an older reader would pass over in silence.
"""

import copy
import operator
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import Lasso
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from fairtrial.core.errors import InputError
from fairtrial.experiment.decision import Decision
from fairtrial.experiment.features.encoding import Encoder
from fairtrial.experiment.features.impute_scale import Preparation
from fairtrial.experiment.features.input_form import LearnerInput
from fairtrial.experiment.final_model import FinalModel
from fairtrial.experiment.fitting.relabelled import Relabelled
from fairtrial.experiment.learners.builtin import densified
from fairtrial.experiment.learners.cut_forest import CutForest
from fairtrial.experiment.learners.path_lasso import PathLasso

FORMAT, _PLAIN_FORMAT = 3, 2

Stored = dict[str, Any]

# These are also the names of the classes' fields. Whoever renames a field must translate it here.
_INPUT_KEYS = ("form", "columns", "dense")
_ENCODER_KEYS = ("kinds", "matrix_names", "categories", "vocabularies", "wide_matrix", "sparse")
_PREPARATION_KEYS = ("encoder", "flagged", "medians", "centre", "spread", "offsets", "seen", "words", "reach")


class SavedModel(FinalModel):
    """A final model that is pickled in the stored form."""

    def __reduce__(self) -> tuple[Any, ...]:
        stored = _stored(self)
        plain = not {"labels", "decision"} & stored.keys() and self.input.form != "native"
        return restore_model, (_PLAIN_FORMAT if plain else FORMAT, stored)

    def __setstate__(self, attributes: Stored) -> None:
        """Only a pickle of format 1 comes this way."""
        vars(self).update(vars(restore_model(FORMAT, _from_format_1(attributes))))


def restore_model(format_number: int, stored: Stored) -> SavedModel:
    if format_number > FORMAT:
        raise InputError(f"This saved model is in format {format_number}, from a newer fairtrial. Upgrade fairtrial.")
    estimator = stored["estimator"]
    if stored["node"] is not None:
        estimator = CutForest(clone(estimator), stored["node"]).with_trees(estimator)
    if "labels" in stored:
        estimator = Relabelled(estimator, stored["labels"])
    decision = stored.get("decision", {})
    return SavedModel(
        decision=Decision(decision["positive"], decision["cut"], decision["cost"]) if decision else None,
        cut=decision.get("tuned"),
        classes=decision.get("classes"),
        estimator=estimator,
        settings=stored["settings"],
        rows=stored["rows"],
        input=LearnerInput(**_only(_INPUT_KEYS, stored["input"])),
        kinds=stored["kinds"],
        matrix_names=stored["matrix_names"],
        preparation=stored["preparation"] and _restored_preparation(stored["preparation"]),
    )


def _restored_preparation(stored: Stored) -> Preparation:
    categories = {name: pd.Index(levels, dtype=object) for name, levels in stored["encoder"]["categories"].items()}
    encoder = Encoder(**_only(_ENCODER_KEYS, stored["encoder"] | {"categories": categories}))
    return Preparation(**_only(_PREPARATION_KEYS, stored | {"encoder": encoder}))


def _stored(model: FinalModel) -> Stored:
    estimator, node, further = model.estimator, None, dict[str, Any]()
    if isinstance(estimator, Relabelled):
        estimator, further["labels"] = estimator.model, estimator.classes_
    if model.decision is not None:
        rule = _only(("positive", "cut", "cost"), vars(model.decision))
        further["decision"] = rule | {"tuned": model.cut, "classes": model.classes}
    if isinstance(estimator, CutForest):
        estimator, node = estimator.forest_, estimator.node
    return {
        "estimator": _without_our_code(estimator),
        "node": node,
        "settings": model.settings,
        "rows": model.rows,
        "input": _only(_INPUT_KEYS, vars(model.input)),
        "kinds": model.kinds,
        "matrix_names": model.matrix_names,
        "preparation": model.preparation and _stored_preparation(model.preparation),
        **further,
    }


def _stored_preparation(preparation: Preparation) -> Stored:
    categories = {name: levels.tolist() for name, levels in preparation.encoder.categories.items()}
    encoder = _only(_ENCODER_KEYS, vars(preparation.encoder)) | {"categories": categories}
    return _only(_PREPARATION_KEYS, vars(preparation)) | {"encoder": encoder}


def _only(keys: tuple[str, ...], entries: Stored) -> Stored:
    return {key: entries[key] for key in keys}


def _without_our_code(estimator: Any) -> Any:
    """A fitted estimator that predicts the same."""
    if type(estimator) is Pipeline:
        pipeline = copy.copy(estimator)
        pipeline.steps = [(name, _without_our_code(step)) for name, step in estimator.steps]
        return pipeline
    if type(estimator) is PathLasso:
        lasso = Lasso()
        vars(lasso).update(vars(estimator))
        return lasso
    if type(estimator) is FunctionTransformer and estimator.func is densified:
        return copy.copy(estimator).set_params(func=operator.methodcaller("toarray"))
    return estimator


def _from_format_1(attributes: Stored) -> Stored:
    preparation = None
    if feeder := attributes["feeder"]:
        preparation = {name.removeprefix("_"): value for name, value in vars(feeder._preparation).items()}
        preparation["encoder"] = vars(attributes["encoder"])
    return attributes | {"node": None, "input": vars(attributes["intake"]), "preparation": preparation}


class Attributes:
    """Takes the place of a class that format 1 names, and only holds its attributes. See this package's __init__."""
