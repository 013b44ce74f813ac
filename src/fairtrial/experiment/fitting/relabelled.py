"""A classifier that had to be fitted on the classes 0 to k - 1, and that answers in the user's labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Values
from fairtrial.core.errors import LearnerError
from fairtrial.core.wording import listing
from fairtrial.experiment.fitting.anatomy import GRIDS, can, components, grids_of, is_a, is_search
from fairtrial.experiment.fitting.boosters import booster_of
from fairtrial.metrics.custom import on_codes

_ABOUT_CLASS_ONE = ("scale_pos_weight", "pos_bagging_fraction", "neg_bagging_fraction")
"""Settings that know the positive class only as 1. With any other labels, they take it to be the last by name."""
_BY_CLASS = ("class_weight", "class_weights", "sampling_strategy")
_NUMBER_CLASSES_THEMSELVES = (
    *(f"sklearn.ensemble.{kind}Classifier" for kind in ("Voting", "Stacking", "Bagging")),
    *(f"sklearn.multiclass.{kind}Classifier" for kind in ("OneVsRest", "OneVsOne", "OutputCode")),
)


@dataclass(eq=False)
class Relabelled:
    model: Any
    labels: Values
    """The label of each code."""

    @property
    def classes_(self) -> Values:
        return np.sort(self.labels)

    def predict(self, rows: Any) -> Any:
        return self.labels[np.asarray(self.model.predict(rows)).astype(np.intp)]

    def __getattr__(self, name: str) -> Any:
        """Its beliefs, where it has any, in the order of `classes_`."""
        if name not in ("predict_proba", "decision_function") or not can(self.model, name):
            raise AttributeError(name)

        def beliefs(rows: Any) -> Any:
            found, order = np.asarray(getattr(self.model, name)(rows)), np.argsort(self.labels)
            if found.ndim == 2:
                return found[:, order]
            return found if order[0] == 0 else -found

        return beliefs


def favours_class_one(model: Any) -> bool:
    def is_set(value: Any) -> bool:
        return not (value is None or (isinstance(value, int | float) and value == 1))

    return any(
        key.rpartition("__")[2] in _ABOUT_CLASS_ONE and is_set(value)
        for part in components(model)
        for settings in (part.get_params(deep=False), *grids_of(part))
        for key, value in settings.items()
    )


def labels_by_code(model: Any, target: Values, positive: Any) -> Values | None:
    """None where the model can take the labels as they are. Of two, the positive one is 1, unless they are 0 and 1."""
    labels = np.unique(target)
    swapped = len(labels) == 2 and labels.tolist() != [0, 1] and labels[0] == positive
    needs_codes = _needs_codes(model)
    if swapped and (needs_codes or favours_class_one(model)):
        return labels[::-1]
    return labels if needs_codes else None


def _needs_codes(model: Any) -> bool:
    served = {
        id(member)
        for part in components(model)
        if any(is_a(part, kind) for kind in _NUMBER_CLASSES_THEMSELVES)
        for member in components(part)
    }
    return any(
        (booster := booster_of(part)) and booster.needs_codes for part in components(model) if id(part) not in served
    )


def name_codes(model: Any, labels: list[Any]) -> None:
    """The model will see the codes, so its settings must name those in place of the labels."""
    for part in list(components(model)):
        settings = part.get_params(deep=False)
        changed = {key: _on_codes(key, value, labels) for key, value in settings.items() if _names_labels(key, value)}
        if is_search(part):
            for key in GRIDS:
                if key in settings:
                    grids = [_grid_on_codes(grid, labels) for grid in grids_of(part)]
                    changed[key] = grids[0] if isinstance(settings[key], dict) else grids
        if changed:
            part.set_params(**changed)


def _grid_on_codes(grid: dict[str, Any], labels: list[Any]) -> dict[str, Any]:
    def changed(key: str, values: Any) -> Any:
        if not isinstance(values, list | tuple):
            return values
        return [_on_codes(key, one, labels) if _names_labels(key, one) else one for one in values]

    return {key: changed(key.rpartition("__")[2], values) for key, values in grid.items()}


def _names_labels(key: str, value: Any) -> bool:
    if key in _BY_CLASS:
        return isinstance(value, dict)
    return key in ("scoring", "pos_label") and value is not None and not (isinstance(value, str) and value == "loss")


def _on_codes(key: str, value: Any, labels: list[Any]) -> Any:
    codes = {label: at for at, label in enumerate(labels)}
    if key == "scoring":
        return _scoring_on_codes(value, labels)
    if key == "pos_label":
        return codes.get(value, value)
    # Keys that are no labels were written for the codes.
    return {codes[label]: one for label, one in value.items()} if value.keys() <= codes.keys() else value


def _scoring_on_codes(scoring: Any, labels: list[Any]) -> Any:
    from sklearn.metrics import get_scorer

    if isinstance(scoring, dict):
        return {name: _scoring_on_codes(one, labels) for name, one in scoring.items()}
    if isinstance(scoring, list | tuple | set):
        return {name: _scoring_on_codes(name, labels) for name in scoring}
    if (scorer := on_codes(get_scorer(scoring), labels)) is None:
        raise LearnerError(
            "its booster needs the classes as 0, 1 and so on, to take them or to weight the positive one, and its own "
            "scoring function would get those in place "
            f"of {listing(labels, 4)}. Number the classes from 0, with the positive one as 1, or use fairtrial.Tuned"
        )
    return scorer
