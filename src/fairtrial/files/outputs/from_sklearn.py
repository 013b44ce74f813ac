"""Fold scores that scikit-learn has already computed: a fitted search, or results of `cross_validate`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.record import Notice
from fairtrial.files.values.cells import Cells

_SURELY_ONE_PASS = 10


@dataclass(frozen=True)
class FoldScores:
    scores: dict[str, dict[str, Floats]]
    """By metric, under scikit-learn's name for it, and then by system."""
    folds: int
    test_share: float
    in_time: bool = False
    notices: tuple[Notice, ...] = ()


def holds_fold_scores(given: Any) -> bool:
    def one(value: Any) -> bool:
        return (
            hasattr(value, "best_index_")
            or hasattr(value, "param_grid")
            or hasattr(value, "cv_results_")
            or (isinstance(value, Mapping) and "fit_time" in value)
        )

    return one(given) or (isinstance(given, Mapping) and len(given) > 0 and all(map(one, given.values())))


def read_fold_scores(given: Any, folds: int | None) -> FoldScores:
    named = given if isinstance(given, Mapping) and "fit_time" not in given else {"": given}
    scores: dict[str, dict[str, Floats]] = {}
    for name, value in named.items():
        for metric, system, own in _columns(str(name), value):
            scores.setdefault(metric, {})[system] = Cells(own, _split_of(system)).numbers(" Did a fit fail?")
    most = {system for systems in scores.values() for system in systems}
    if not (scores := {metric: systems for metric, systems in scores.items() if len(systems) == len(most)}):
        raise InputError("The results have no metric in common. Give them all the same scoring.")
    counts = {len(own) for systems in scores.values() for own in systems.values()}
    if len(counts) != 1:
        raise InputError(
            f"The results have {sorted(counts)} scores. All must come from the same splits: use one cv for all."
        )
    _check_same_splits(list(named.values()))
    count, first = counts.pop(), next(iter(named.values()))
    if folds is not None:
        return FoldScores(scores, folds, 1 / folds)
    return _from_splitter(scores, count, first) if hasattr(first, "cv") else _from_results(scores, count, first)


def _split_of(system: str) -> Any:
    return lambda at: f'"{system}", split {at}'


def _columns(name: str, value: Any) -> list[tuple[str, str, Any]]:
    if isinstance(value, Mapping):
        return [
            (key.removeprefix("test_"), name or "estimator", np.asarray(own))
            for key, own in value.items()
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
        for settings, own in zip(results["params"], table, strict=True):
            found.append(
                (
                    metric,
                    " ".join([name, *(f"{setting}={chosen}" for setting, chosen in settings.items())]).strip()
                    or "estimator",
                    own,
                )
            )
    return found


def _check_same_splits(values: list[Any]) -> None:
    tests = [value["indices"]["test"] for value in values if isinstance(value, Mapping) and "indices" in value]
    splitters = [value.cv for value in values if hasattr(value, "cv") and not isinstance(value.cv, list)]
    unseeded = any(getattr(cv, "shuffle", True) and getattr(cv, "random_state", 0) is None for cv in splitters)
    apart = len(splitters) > 1 and (unseeded or len(set(map(repr, splitters))) > 1)
    if apart or any(not all(map(np.array_equal, tests[0], other)) for other in tests[1:]):
        raise InputError(
            "The results come from different splits, so they cannot be paired. Use one cv with a fixed random_state."
        )


def _from_splitter(scores: dict[str, dict[str, Floats]], count: int, search: Any) -> FoldScores:
    cv, kind = search.cv, type(search.cv).__name__
    if cv is None or isinstance(cv, int) or "KFold" in kind or kind.startswith("LeaveOne") or kind == "TimeSeriesSplit":
        folds = count // getattr(cv, "n_repeats", 1)
        return FoldScores(scores, folds, 1 / folds, in_time=kind == "TimeSeriesSplit")
    if "ShuffleSplit" in kind and all(
        size is None or isinstance(size, float) for size in (cv.test_size, cv.train_size)
    ):
        test = cv.test_size or (1 - cv.train_size if cv.train_size else cv._default_test_size)
        return FoldScores(scores, 1, test / (test + (cv.train_size or 1 - test)))
    if isinstance(cv, list):
        return _from_results(
            scores, count, {"indices": dict(zip(("train", "test"), zip(*cv, strict=True), strict=True))}
        )
    raise InputError(f"How much of the data {kind} tests on is not known. Pass folds=K, where 1/K is that share.")


def _from_results(scores: dict[str, dict[str, Floats]], count: int, results: Mapping[str, Any]) -> FoldScores:
    if "indices" in results:
        train, test = (sum(map(len, results["indices"][part])) for part in ("train", "test"))
        folds = round((train + test) / test)
        return FoldScores(scores, folds if count % folds == 0 else 1, test / (train + test))
    if count > _SURELY_ONE_PASS:
        raise InputError(
            f"cross_validate does not say whether its {count} scores are repeats. "
            "Pass folds=K, or call it with return_indices=True."
        )
    message = (
        f"The {count} scores were taken as one pass of {count}-fold cross-validation on shared splits. "
        "If it was repeated, pass folds=K."
    )
    return FoldScores(scores, count, 1 / count, notices=(Notice("folds-assumed", message),))
