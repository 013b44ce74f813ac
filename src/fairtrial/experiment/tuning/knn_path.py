"""The predictions of k-NN for every k, from one search for the largest."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.experiment.fitting.train_test import TrainTest, configured, plain_numbers
from fairtrial.experiment.model_output import Output
from fairtrial.experiment.sklearn_internals import KNN_TREE_COLUMNS, knn_uses_brute_force

_EUCLIDEAN = {"algorithm": "auto", "metric": "minkowski", "p": 2, "metric_params": None}
_FURTHER = 16

Search = Callable[[Ints, int], tuple[Floats, Ints] | None]
"""From some of the rows to predict, the distances and places of so many neighbours."""


def every_k(estimator: Any, ks: list[Any], parts: TrainTest) -> list[Output] | None:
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
            rows = parts.test.iloc[doubtful] if hasattr(parts.test, "iloc") else parts.test[doubtful]
            shares[doubtful] = exact(k).predict(rows)[:, None] if classes is None else exact(k).predict_proba(rows)
        if classes is None:
            outputs.append(Output(shares[:, 0]))
        else:
            outputs.append(Output(classes[shares.argmax(axis=1)], classes, shares if parts.beliefs else None))
    return outputs


def _doubtful(distances: Floats, targets: Values, slack: Floats, k: int) -> Ints:
    """Where rows that may have different targets tie for the last place, only the estimator knows which it takes."""
    edge = np.flatnonzero(distances[:, k] - distances[:, k - 1] <= slack[:, 0])
    near, theirs = distances.take(edge, axis=0), targets.take(edge, axis=0)
    tied = np.abs(near - near[:, k - 1 : k]) <= slack.take(edge, axis=0)
    return edge.compress((tied & (theirs != theirs[:, k - 1 : k])).any(axis=1) | tied[:, -1])


def _votes(neighbours: Values, classes: int) -> Floats:
    """For each row, how many of its neighbours each class has."""
    rows = len(neighbours)
    cells = neighbours + classes * np.arange(rows)[:, None]
    return np.bincount(cells.ravel(), minlength=rows * classes).reshape(rows, classes).astype(float)


def _tree_search(estimator: Any, k: int, parts: TrainTest) -> Search | None:
    """In SciPy's tree, which takes 0.6 of scikit-learn's time."""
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
