"""Estimators for which one fit gives the exact predictions of a whole range of one setting."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fairtrial.experiment.exact_type import is_exactly
from fairtrial.experiment.fitting.train_test import TrainTest, plain_numbers
from fairtrial.experiment.model_output import Output, output_of
from fairtrial.experiment.tuning.knn_path import every_k

Path = Callable[[Any, list[Any], TrainTest], list[Output] | None]
"""From an estimator and values of one setting, an output for each; None where it would not be exact."""

_FEWEST_TO_STOP_ON = 100
"""On fewer rows the loss is so noisy that fits stopped too soon, and all the rounds cost little."""


def is_plain_ridge(estimator: Any) -> bool:
    exact = estimator.solver in ("auto", "cholesky", "svd")
    return bool(
        exact and estimator.fit_intercept and not estimator.positive and not getattr(estimator, "class_weight", None)
    )


def _lasso(estimator: Any, alphas: list[Any], parts: TrainTest) -> list[Output] | None:
    return [Output(model.predict(parts.test)) for model in estimator.along(parts.train, parts.target, alphas)]


def _logistic(estimator: Any, strengths: list[Any], parts: TrainTest) -> list[Output] | None:
    """Each fit starts from the last. Newton's method ends so near the one optimum that the start hardly shows."""
    from sklearn import config_context

    if not (estimator.warm_start and estimator.solver == "newton-cholesky"):
        return None
    outputs = []
    for at, strength in enumerate(strengths):
        # The first fit has checked the rows.
        with config_context(assume_finite=at > 0):
            model = estimator.set_params(C=strength).fit(parts.train, parts.target)
            outputs.append(output_of(model, parts.test, beliefs=parts.beliefs))
    return outputs


def _ridge(estimator: Any, alphas: list[Any], parts: TrainTest) -> list[Output] | None:
    """One eigendecomposition, of whichever Gram matrix is smaller."""
    x, test = plain_numbers(parts.train), plain_numbers(parts.test)
    if x is None or test is None or not is_plain_ridge(estimator) or not all(map(np.isscalar, alphas)):
        return None
    classes = np.unique(parts.target) if hasattr(estimator, "class_weight") else None
    if classes is None:
        y = parts.target[:, None].astype(float)
    else:
        y = np.where(parts.target[:, None] == (classes[1:] if len(classes) == 2 else classes), 1.0, -1.0)
    centre, level = x.mean(axis=0), y.mean(axis=0)
    x, test, y = x - centre, test - centre, y - level
    tall = x.shape[0] >= x.shape[1]
    spectrum, basis = np.linalg.eigh(x.T @ x if tall else x @ x.T)
    if spectrum[0] + min(alphas) <= 1e-11 * spectrum[-1]:
        return None
    if tall:
        left, right = test @ basis, basis.T @ (x.T @ y)
    else:
        left, right = test @ x.T @ basis, basis.T @ y
    weights = right.T / (spectrum + np.array(alphas)[:, None, None])
    fitted = (weights.reshape(-1, len(spectrum)) @ left.T).reshape(len(alphas), len(level), -1).swapaxes(1, 2) + level
    if classes is None:
        return [Output(values[:, 0]) for values in fitted]
    if len(classes) == 2:
        return [Output(classes[(values[:, 0] > 0).astype(int)], classes, None, values[:, 0]) for values in fitted]
    return [Output(classes[values.argmax(axis=1)]) for values in fitted]


def _boosting(estimator: Any, rounds: list[Any], parts: TrainTest) -> list[Output] | None:
    """One fit to the most rounds, read off at each stage."""
    from sklearn.base import is_classifier

    setting = "max_iter" if hasattr(estimator, "max_iter") else "n_estimators"
    model, made = estimator.set_params(**{setting: max(rounds)}), max(rounds)
    if validation := _validation(parts, classify=is_classifier(model)):
        # Log loss soon rises as a fit grows too sure. Squared error may go on falling by fits and starts.
        model.set_params(early_stopping=True, n_iter_no_change=10 if is_classifier(model) else 30)
        # Its own tolerance is absolute, so the unit of the target would decide when to stop.
        model.set_params(tol=1e-7 if is_classifier(model) else 1e-7 * float(np.var(parts.target)))
        made = model.fit(parts.train, parts.target, **validation).n_iter_
    else:
        model.fit(parts.train, parts.target)

    def stages(method: str, wanted: bool) -> list[Any]:
        if not wanted:
            return [None] * len(rounds)
        # A fit that stops early gives its last stage to every longer setting.
        kept, last = {}, None
        for stage, last in enumerate(getattr(model, method)(parts.test), 1):
            if stage in rounds:
                kept[stage] = np.array(last)
        return [kept.get(count, last) for count in rounds]

    classes = getattr(model, "classes_", None)
    beliefs = parts.beliefs and classes is not None
    scores = stages("staged_decision_function", beliefs and len(model.classes_) == 2)
    columns = zip(stages("staged_predict", True), stages("staged_predict_proba", beliefs), scores, rounds, strict=True)
    return [
        Output(labels, classes, shares, None if score is None else score.ravel(), min(made / count, 1))
        for labels, shares, score, count in columns
    ]


def _validation(parts: TrainTest, *, classify: bool) -> dict[str, Any]:
    """The rows to stop on, if there are enough. A class that the fit never saw has no loss to follow."""
    if parts.stop_on is None:
        return {}
    known = np.isin(parts.stop_on, parts.target) if classify else np.ones(len(parts.stop_on), dtype=bool)
    return {"X_val": parts.test[known], "y_val": parts.stop_on[known]} if known.sum() >= _FEWEST_TO_STOP_ON else {}


def _forest(estimator: Any, sizes: list[Any], parts: TrainTest) -> list[Output] | None:
    """The first trees of a forest are the smaller forest of the same seed."""
    model = estimator.set_params(n_estimators=max(sizes)).fit(parts.train, parts.target)

    def smaller() -> Iterator[Any]:
        for size in sizes:
            part = copy.copy(model)
            part.estimators_, part.n_estimators = model.estimators_[:size], size
            yield part

    return [output_of(part, parts.test, beliefs=parts.beliefs) for part in smaller()]


def _cut_forest(estimator: Any, nodes: list[Any], parts: TrainTest) -> list[Output] | None:
    return list(map(estimator.output, estimator.along(parts.train, parts.target, parts.test, nodes)))


_PATHS: dict[str, tuple[str, Path]] = {
    "fairtrial.experiment.learners.path_lasso.PathLasso": ("alpha", _lasso),
    "fairtrial.experiment.learners.cut_forest.CutForest": ("node", _cut_forest),
    "sklearn.linear_model.LogisticRegression": ("C", _logistic),
    "sklearn.linear_model.Ridge": ("alpha", _ridge),
    "sklearn.linear_model.RidgeClassifier": ("alpha", _ridge),
    "sklearn.neighbors.KNeighborsClassifier": ("n_neighbors", every_k),
    "sklearn.neighbors.KNeighborsRegressor": ("n_neighbors", every_k),
    "sklearn.ensemble.HistGradientBoostingClassifier": ("max_iter", _boosting),
    "sklearn.ensemble.HistGradientBoostingRegressor": ("max_iter", _boosting),
    "sklearn.ensemble.GradientBoostingClassifier": ("n_estimators", _boosting),
    "sklearn.ensemble.GradientBoostingRegressor": ("n_estimators", _boosting),
    "sklearn.ensemble.RandomForestClassifier": ("n_estimators", _forest),
    "sklearn.ensemble.RandomForestRegressor": ("n_estimators", _forest),
    "sklearn.ensemble.ExtraTreesClassifier": ("n_estimators", _forest),
    "sklearn.ensemble.ExtraTreesRegressor": ("n_estimators", _forest),
}
ONLY_READ_SETTINGS = (_ridge, every_k)
"""They need no copy of the estimator, which would take as long as a small ridge."""


def path_of(estimator: Any) -> tuple[str, Path] | None:
    """The setting that one fit covers, and the way to read it off."""
    return next((entry for kind, entry in _PATHS.items() if is_exactly(estimator, kind)), None)
