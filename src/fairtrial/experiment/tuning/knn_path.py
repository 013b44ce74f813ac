"""The predictions of k-NN for every k, from one search for the largest."""

import functools
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.experiment.model_output import Output
from fairtrial.experiment.train_test import Trial, configured, plain_numbers

_EUCLIDEAN = {"algorithm": "auto", "metric": "minkowski", "p": 2, "metric_params": None}
_TREE_COLUMNS = 15
"""Up to so many, scikit-learn searches a k-d tree."""


def every_k(estimator: Any, ks: list[Any], trial: Trial) -> list[Output] | None:
    from sklearn.base import is_classifier

    most, half = max(ks), len(trial.target) // 2
    counts = all(isinstance(k, int | np.integer) and 0 < k < len(trial.target) for k in ks)
    if not counts or estimator.weights != "uniform" or estimator.metric == "precomputed":
        return None

    @functools.cache
    def fitted(k: int) -> Any:
        return configured(estimator, {"n_neighbors": k}).fit(trial.train, trial.target)

    def exact(k: int) -> Any:
        # From half of the rows on, scikit-learn searches in another way.
        return fitted(most if (k >= half) == (most >= half) else k).set_params(n_neighbors=k)

    distances, nearest = _in_tree(estimator, most, trial) or exact(most).kneighbors(trial.test, most + 1)
    classes, values = np.unique(trial.target, return_inverse=True) if is_classifier(estimator) else (None, trial.target)
    found = values[nearest]
    votes = found[..., None] if classes is None else found[..., None] == np.arange(len(classes))
    running = votes.cumsum(axis=1, dtype=float)
    slack = 1e-9 * np.maximum(distances[:, -1:], 1e3 * (distances[:, -1:] == 0))
    close = np.diff(distances) <= slack

    outputs = []
    for k in ks:
        shares = running[:, k - 1] / k
        # Where rows with different targets tie for the last place, only the estimator knows which it takes.
        edge = np.flatnonzero(close[:, k - 1])
        tied = np.abs(distances[edge] - distances[edge, k - 1 : k]) <= slack[edge]
        differ = (tied & (found[edge] != found[edge, k - 1 : k])).any(axis=1) | tied[:, -1]
        if (doubtful := edge[differ]).size:
            rows = trial.test.iloc[doubtful] if hasattr(trial.test, "iloc") else trial.test[doubtful]
            shares[doubtful] = exact(k).predict(rows)[:, None] if classes is None else exact(k).predict_proba(rows)
        outputs.append(
            Output(shares[:, 0]) if classes is None else Output(classes[shares.argmax(axis=1)], classes, shares)
        )
    return outputs


def _in_tree(estimator: Any, k: int, trial: Trial) -> tuple[Floats, Ints] | None:
    """From SciPy's tree, which takes 0.6 of scikit-learn's time. Two more than k settle a row and its copy."""
    from scipy.spatial import KDTree

    usual = estimator.get_params().items() >= _EUCLIDEAN.items()
    x, test = plain_numbers(trial.train), plain_numbers(trial.test)
    if not usual or x is None or test is None or x.ndim != 2:
        return None
    if not 0 < x.shape[1] <= _TREE_COLUMNS or k >= len(x) // 2:
        return None
    distances, nearest = KDTree(x, leafsize=32, balanced_tree=False).query(test, k + 2)
    # It gives no neighbour at all where a distance overflows.
    return (distances, nearest) if np.isfinite(distances).all() else None
