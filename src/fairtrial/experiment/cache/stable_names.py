"""What a fingerprint calls our own classes and functions.

They are known by their name and fairtrial's version, never by the file that holds them, so a move costs nobody
their stored fits. The keys of version 0.1.0 spell out a module too, and the tables here supply that spelling.
Every key holds the version, so the tables can go once it rises.
"""

import dataclasses
from typing import Any

_NAMES_UNDER = {
    "fairtrial.core.learners": "Tuned",
    "fairtrial.experiment.forests": "CutForest",
    "fairtrial.experiment.intake": "Intake",
    "fairtrial.experiment.lassos": "PathLasso",
    "fairtrial.experiment.learners": "Learner",
    "fairtrial.experiment.recipes": "Recipe _dense _inverse_penalty _leaf_that_can_split _per_row_penalty",
    "fairtrial.metrics.beliefs": "curve_area _auc _average_precision _log_losses _squared_errors",
    "fairtrial.metrics.custom": "from_function",
    "fairtrial.metrics.labels": "accuracy cost from_hits one_class over_classes _balanced_accuracy _f1_macro _mcc",
    "fairtrial.metrics.metric": "Metric mean_of ratio",
    "fairtrial.metrics.numbers": "mean_error median_error pearson r2 rmse spearman",
}
_MODULES = {name: module for module, names in _NAMES_UNDER.items() for name in names.split()}
_NAMES = {"LearnerInput": "Intake"}
_FIELDS = {("Learner", "input"): "intake"}


def _is_ours(module: str | None) -> bool:
    return str(module).startswith("fairtrial.")


def stable_name(module: str, qualname: str) -> tuple[str, str]:
    """The module and name of a class or function. Those of other packages stay as they are."""
    if not _is_ours(module):
        return module, qualname
    qualname = _NAMES.get(qualname, qualname)
    return _MODULES.get(qualname.partition(".")[0], "fairtrial"), qualname


def stable_attributes(value: Any) -> dict[str, Any]:
    """A field of ours that only describes, and changes no fit, is left out: mark it `compare=False`."""
    kind = type(value)
    if not (_is_ours(kind.__module__) and dataclasses.is_dataclass(value)):
        attributes: dict[str, Any] = vars(value)
        return attributes
    return {
        _FIELDS.get((kind.__name__, field.name), field.name): getattr(value, field.name)
        for field in dataclasses.fields(value)
        if field.compare
    }
