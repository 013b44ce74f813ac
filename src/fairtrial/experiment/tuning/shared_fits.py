"""Predictions for every candidate of a grid, from as few fits as give the same answers.

For the estimators in `_PATHS`, one fit gives the exact predictions of a whole range of one setting.
"""

import copy
import dataclasses
import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.containers import take
from fairtrial.core.learner_spec import Settings
from fairtrial.experiment.fitting.anatomy import is_exactly, length_setting
from fairtrial.experiment.fitting.fit_model import fit_model
from fairtrial.experiment.fitting.per_target import constant_label, each_target
from fairtrial.experiment.fitting.train_test import TrainTest, configured, plain_numbers, through_head
from fairtrial.experiment.learners.space import identity
from fairtrial.experiment.model_output import Output, output_of, side_by_side
from fairtrial.experiment.sklearn_internals import KNN_TREE_COLUMNS, knn_uses_brute_force

_OneFitPath = Callable[[Any, list[Any], TrainTest], list[Output] | None]
"""From an estimator and values of one setting, an output for each; None where it would not be exact."""

_FEWEST_TO_STOP_ON = 100
"""On fewer rows the loss is so noisy that fits stopped too soon, and all the rounds cost little."""
_EUCLIDEAN = {"algorithm": "auto", "metric": "minkowski", "p": 2, "metric_params": None}
_FURTHER = 16

_NeighbourSearch = Callable[[Ints, int], tuple[Floats, Ints] | None]
"""Takes positions among the rows to predict and a count, and returns the distances and positions of the neighbours."""


def outputs_one_by_one(estimator: Any, candidates: Sequence[Settings], parts: TrainTest) -> list[Output]:
    outputs = []
    for parameters in candidates:
        fitted = fit_model(configured(estimator, parameters), parts)
        output = output_of(fitted.model, parts.test.copy(), beliefs=parts.beliefs)
        outputs.append(dataclasses.replace(output, rounds=fitted.rounds))
    return outputs


def outputs_for(estimator: Any, candidates: Sequence[Settings], parts: TrainTest) -> list[Output]:
    """Return the same as `outputs_one_by_one` from fewer fits. Only early stopping can make them differ."""
    if parts.apart:
        each = [_of_one_target(estimator, candidates, parts, one) for one in each_target(parts)]
        return list(map(side_by_side, zip(*each, strict=True)))
    if not parts.is_plain:
        return outputs_one_by_one(estimator, candidates, parts)
    if is_exactly(estimator, "sklearn.pipeline.Pipeline") and len(candidates) > 1:
        return _pipeline(estimator, candidates, parts)
    shortcut = _path_of(estimator)
    if shortcut is None or not all(shortcut[0] in candidate for candidate in candidates):
        return outputs_one_by_one(estimator, candidates, parts)
    setting, path = shortcut

    def along(shared: Settings, members: list[Settings]) -> list[Output]:
        values = [member[setting] for member in members]
        model = estimator if not shared and path in _ONLY_READ_SETTINGS else configured(estimator, shared)
        found = path(model, values, parts) if len(members) > 1 else None
        return found or outputs_one_by_one(estimator, members, parts)

    return _in_groups(candidates, lambda key: key != setting, along)


def _of_one_target(estimator: Any, candidates: Sequence[Settings], parts: TrainTest, one: TrainTest) -> list[Output]:
    if (constant := constant_label(parts, one)) is None:
        return outputs_for(estimator, candidates, one)
    return [output_of(constant, one.test, beliefs=one.beliefs)] * len(candidates)


def _in_groups(
    candidates: Sequence[Settings],
    shared: Callable[[str], bool],
    solve: Callable[[Settings, list[Settings]], list[Output]],
) -> list[Output]:
    """Call `solve` once for each group of candidates that agree in their shared settings, and keep their order."""
    groups: dict[Hashable, list[int]] = {}
    for at, candidate in enumerate(candidates):
        same = identity({key: value for key, value in candidate.items() if shared(key)})
        groups.setdefault(same, []).append(at)
    outputs: dict[int, Output] = {}
    for places in groups.values():
        members = [candidates[at] for at in places]
        common = {key: value for key, value in members[0].items() if shared(key)}
        outputs |= zip(places, solve(common, members), strict=True)
    return [outputs[at] for at in range(len(candidates))]


def _pipeline(pipeline: Any, candidates: Sequence[Settings], parts: TrainTest) -> list[Output]:
    """The steps before the model are fitted once for all of the model's settings."""
    prefix = pipeline.steps[-1][0] + "__"

    def behind_shared_steps(shared: Settings, members: list[Settings]) -> list[Output]:
        whole = configured(pipeline, shared)
        inner = through_head(whole, parts)
        model_settings = [
            {key.removeprefix(prefix): value for key, value in member.items() if key not in shared}
            for member in members
        ]
        return outputs_for(whole.steps[-1][1], model_settings, inner)

    return _in_groups(candidates, lambda key: not key.startswith(prefix), behind_shared_steps)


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
    # As a product, the mean of a few long columns takes a fifth of the time.
    centre, level = np.ones(len(x)) @ x / len(x), y.mean(axis=0)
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
    fitted = (weights.reshape(-1, len(spectrum)) @ left.T).reshape(len(alphas), len(level), -1).swapaxes(1, 2)
    fitted += level
    if classes is None:
        return [Output(values[:, 0]) for values in fitted]
    if len(classes) == 2:
        return [Output(classes[(values[:, 0] > 0).astype(int)], classes, None, values[:, 0]) for values in fitted]
    return [Output(classes[values.argmax(axis=1)]) for values in fitted]


def _boosting(estimator: Any, rounds: list[Any], parts: TrainTest) -> list[Output] | None:
    """One fit to the most rounds, read off at each stage."""
    from sklearn.base import is_classifier

    model, made = estimator.set_params(**{length_setting(estimator): max(rounds)}), max(rounds)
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


def _knn(estimator: Any, ks: list[Any], parts: TrainTest) -> list[Output] | None:
    """Predict for every k from one search for the largest."""
    from sklearn.base import is_classifier

    most, n = max(ks), len(parts.target)
    counts = all(isinstance(k, int | np.integer) and 0 < k < n for k in ks)
    if not counts or estimator.weights != "uniform" or estimator.metric == "precomputed":
        return None

    @functools.cache
    def fitted(k: int) -> Any:
        return configured(estimator, {"n_neighbors": k}).fit(parts.train, parts.target)

    def exact(k: int) -> Any:
        same_search = knn_uses_brute_force(k, n) == knn_uses_brute_force(most, n)
        return fitted(most if same_search else k).set_params(n_neighbors=k)

    search = _tree_search(estimator, most, parts)
    distances, nearest = (search and search(np.arange(len(parts.test)), most + 2)) or exact(most).kneighbors(
        parts.test, most + 1
    )
    classes, values = None, parts.target
    if is_classifier(estimator):
        classes, values = np.unique(parts.target, return_inverse=True)
    found = values[nearest]
    slack = 1e-9 * np.maximum(distances[:, -1:], 1e3 * (distances[:, -1:] == 0))
    width = 0 if classes is None else len(classes)
    sums = found.cumsum(axis=1, dtype=float) if classes is None else None

    outputs = []
    for k in ks:
        shares = (_votes(found[:, :k], width) if sums is None else sums[:, k - 1 : k]) / k
        doubtful = _doubtful(distances, found, slack, k)
        # Copies of a row are the usual tie, and a look further on shows that they agree.
        if doubtful.size and search and (further := search(doubtful, min(most + _FURTHER, n))):
            doubtful = doubtful[_doubtful(further[0], values[further[1]], slack[doubtful], k)]
        if doubtful.size:
            rows = take(parts.test, doubtful)
            shares[doubtful] = exact(k).predict(rows)[:, None] if classes is None else exact(k).predict_proba(rows)
        if classes is None:
            outputs.append(Output(shares[:, 0]))
        else:
            outputs.append(Output(classes[shares.argmax(axis=1)], classes, shares if parts.beliefs else None))
    return outputs


def _doubtful(distances: Floats, targets: Values, slack: Floats, k: int) -> Ints:
    """Return the rows whose k-th neighbour ties with one of another target. Only the estimator knows which it takes."""
    edge = np.flatnonzero(distances[:, k] - distances[:, k - 1] <= slack[:, 0])
    near, theirs = distances.take(edge, axis=0), targets.take(edge, axis=0)
    tied = np.abs(near - near[:, k - 1 : k]) <= slack.take(edge, axis=0)
    return edge.compress((tied & (theirs != theirs[:, k - 1 : k])).any(axis=1) | tied[:, -1])


def _votes(neighbours: Values, classes: int) -> Floats:
    """For each row, how many of its neighbours each class has."""
    rows = len(neighbours)
    cells = neighbours + classes * np.arange(rows)[:, None]
    return np.bincount(cells.ravel(), minlength=rows * classes).reshape(rows, classes).astype(float)


def _tree_search(estimator: Any, k: int, parts: TrainTest) -> _NeighbourSearch | None:
    """Return a search in SciPy's tree, which takes 0.6 of scikit-learn's time, or None if it would not be the same."""
    from scipy.spatial import KDTree

    usual = estimator.get_params().items() >= _EUCLIDEAN.items()
    x, test = plain_numbers(parts.train), plain_numbers(parts.test)
    if not usual or x is None or test is None or x.ndim != 2:
        return None
    if not 0 < x.shape[1] <= KNN_TREE_COLUMNS or knn_uses_brute_force(k, len(x)):
        return None
    tree = KDTree(x, leafsize=24, balanced_tree=False)

    def search(rows: Ints, count: int) -> tuple[Floats, Ints] | None:
        distances, nearest = tree.query(test[rows], count)
        # It gives no neighbour at all where a distance overflows.
        return (distances, nearest) if np.isfinite(distances).all() else None

    return search


_PATHS: dict[str, tuple[str, _OneFitPath]] = {
    "fairtrial.experiment.learners.path_lasso.PathLasso": ("alpha", _lasso),
    "fairtrial.experiment.learners.cut_forest.CutForest": ("node", _cut_forest),
    "sklearn.linear_model.LogisticRegression": ("C", _logistic),
    "sklearn.linear_model.Ridge": ("alpha", _ridge),
    "sklearn.linear_model.RidgeClassifier": ("alpha", _ridge),
    "sklearn.neighbors.KNeighborsClassifier": ("n_neighbors", _knn),
    "sklearn.neighbors.KNeighborsRegressor": ("n_neighbors", _knn),
    "sklearn.ensemble.HistGradientBoostingClassifier": ("max_iter", _boosting),
    "sklearn.ensemble.HistGradientBoostingRegressor": ("max_iter", _boosting),
    "sklearn.ensemble.GradientBoostingClassifier": ("n_estimators", _boosting),
    "sklearn.ensemble.GradientBoostingRegressor": ("n_estimators", _boosting),
    "sklearn.ensemble.RandomForestClassifier": ("n_estimators", _forest),
    "sklearn.ensemble.RandomForestRegressor": ("n_estimators", _forest),
    "sklearn.ensemble.ExtraTreesClassifier": ("n_estimators", _forest),
    "sklearn.ensemble.ExtraTreesRegressor": ("n_estimators", _forest),
}
_ONLY_READ_SETTINGS = (_ridge, _knn)
"""These paths leave the estimator as it is, and so need no copy of it, which would take as long as a small ridge."""


def _path_of(estimator: Any) -> tuple[str, _OneFitPath] | None:
    """The setting that one fit covers, and the way to read it off."""
    return next((entry for kind, entry in _PATHS.items() if is_exactly(estimator, kind)), None)
