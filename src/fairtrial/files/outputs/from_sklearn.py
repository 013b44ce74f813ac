"""Fold scores that scikit-learn has already computed: a fitted search, or results of `cross_validate`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.files.values.cells import Cells


@dataclass(frozen=True)
class Splitting:
    """What one result tells of its splits."""

    cv: Any = None
    """The `cv` argument of a search."""
    from_search: bool = False
    indices: Mapping[str, Any] | None = None
    """The "train" and "test" rows of each split, where `cross_validate` returned them."""
    of_classes: bool = False


@dataclass(frozen=True)
class ScoresByMetric:
    scores: dict[str, dict[str, Floats]]
    """By metric, under scikit-learn's name and with its sign, and then by system."""
    splittings: list[Splitting]
    scorers: frozenset[str]
    """The metrics that have the name of one of scikit-learn's own scorers."""


def holds_fold_scores(given: Any) -> bool:
    def one(value: Any) -> bool:
        return (
            hasattr(value, "best_index_")
            or hasattr(value, "param_grid")
            or hasattr(value, "cv_results_")
            or (isinstance(value, Mapping) and "fit_time" in value)
        )

    return one(given) or (isinstance(given, Mapping) and len(given) > 0 and all(map(one, given.values())))


def read_split_scores(given: Any) -> ScoresByMetric:
    named = given if isinstance(given, Mapping) and "fit_time" not in given else {"": given}
    scores: dict[str, dict[str, Floats]] = {}
    for name, result in named.items():
        for metric, system, values in _columns(str(name), result):
            scores.setdefault(metric, {})[system] = Cells(values, _split_of(system)).numbers(" Did a fit fail?")
    from sklearn.metrics import get_scorer_names

    scorers = frozenset(scores).intersection(get_scorer_names())
    return ScoresByMetric(scores, list(map(_splitting, named.values())), scorers)


def _splitting(result: Any) -> Splitting:
    from sklearn.base import is_classifier

    if isinstance(result, Mapping):
        return Splitting(indices=result.get("indices"))
    return Splitting(
        getattr(result, "cv", None),
        from_search=hasattr(result, "cv"),
        of_classes=hasattr(result, "get_params") and is_classifier(result),
    )


def _split_of(system: str) -> Any:
    return lambda at: f'"{system}", split {at}'


def _columns(name: str, value: Any) -> list[tuple[str, str, Any]]:
    if isinstance(value, Mapping):
        return [
            (key.removeprefix("test_"), name or "estimator", np.asarray(scores))
            for key, scores in value.items()
            if key.startswith("test_")
        ]
    if not hasattr(value, "cv_results_"):
        raise InputError("The search has not been fitted. Call its fit first.")
    results = value.cv_results_
    if "n_resources" in results:
        raise InputError("A halving search scores its candidates on different amounts of data. Use GridSearchCV.")
    found = []
    for key in [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]:
        table = np.column_stack([results[f"split{split}_test_{key}"] for split in range(value.n_splits_)])
        scoring = value.scoring.get(key) if isinstance(value.scoring, Mapping) else value.scoring
        metric = scoring if isinstance(scoring, str) else key
        for settings, scores in zip(results["params"], table, strict=True):
            system = " ".join([name, *(f"{setting}={chosen}" for setting, chosen in settings.items())]).strip()
            found.append((metric, system or "estimator", scores))
    return found
