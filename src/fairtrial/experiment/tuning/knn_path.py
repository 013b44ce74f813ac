"""The predictions of k-NN for every k, from one search for the largest."""

import functools
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.experiment.model_output import Output
from fairtrial.experiment.sklearn_internals import KNN_TREE_COLUMNS, knn_uses_brute_force
from fairtrial.experiment.train_test import TrainTest, configured, plain_numbers

_EUCLIDEAN = {"algorithm": "auto", "metric": "minkowski", "p": 2, "metric_params": None}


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

    distances, nearest = _in_tree(estimator, most, parts) or exact(most).kneighbors(parts.test, most + 1)
    classes, values = None, parts.target
    if is_classifier(estimator):
        classes, values = np.unique(parts.target, return_inverse=True)
    found = values[nearest]
    slack = 1e-9 * np.maximum(distances[:, -1:], 1e3 * (distances[:, -1:] == 0))
    close = np.diff(distances) <= slack

    outputs = []
    for k in ks:
        shares = _votes(found[:, :k], classes) / k
        # Where rows with different targets tie for the last place, only the estimator knows which it takes.
        edge = np.flatnonzero(close[:, k - 1])
        tied = np.abs(distances[edge] - distances[edge, k - 1 : k]) <= slack[edge]
        differ = (tied & (found[edge] != found[edge, k - 1 : k])).any(axis=1) | tied[:, -1]
        if (doubtful := edge[differ]).size:
            rows = parts.test.iloc[doubtful] if hasattr(parts.test, "iloc") else parts.test[doubtful]
            shares[doubtful] = exact(k).predict(rows)[:, None] if classes is None else exact(k).predict_proba(rows)
        if classes is None:
            outputs.append(Output(shares[:, 0]))
        else:
            outputs.append(Output(classes[shares.argmax(axis=1)], classes, shares if parts.beliefs else None))
    return outputs


def _votes(neighbours: Values, classes: Values | None) -> Floats:
    """For each row, the sum of its neighbours' targets, or how many of them each class has."""
    if classes is None:
        return np.asarray(neighbours.cumsum(axis=1, dtype=float)[:, -1:])
    rows, width = len(neighbours), len(classes)
    cells = neighbours + width * np.arange(rows)[:, None]
    return np.bincount(cells.ravel(), minlength=rows * width).reshape(rows, width).astype(float)


def _in_tree(estimator: Any, k: int, parts: TrainTest) -> tuple[Floats, Ints] | None:
    """From SciPy's tree, which takes 0.6 of scikit-learn's time. Two more than k settle a row and its copy."""
    from scipy.spatial import KDTree

    usual = estimator.get_params().items() >= _EUCLIDEAN.items()
    x, test = plain_numbers(parts.train), plain_numbers(parts.test)
    if not usual or x is None or test is None or x.ndim != 2:
        return None
    if not 0 < x.shape[1] <= KNN_TREE_COLUMNS or knn_uses_brute_force(k, len(x)):
        return None
    distances, nearest = KDTree(x, leafsize=32, balanced_tree=False).query(test, k + 2)
    # It gives no neighbour at all where a distance overflows.
    return (distances, nearest) if np.isfinite(distances).all() else None
