"""A random forest whose node size is chosen after it is grown.

A tree that stops at nodes of under `node` rows is the full tree, read no further than those nodes. So one
fit serves every size, where scikit-learn's `min_samples_split`, the same model, needs a fit for each.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.metaestimators import available_if

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.experiment.sklearn_internals import trees_one_by_one


class CutForest(BaseEstimator):  # type: ignore[misc]
    # Its name in pickles, whose length is part of model-size. See the __init__ of fairtrial.experiment.
    __module__ = "fairtrial.experiment.forests"

    def __init__(self, forest: Any, node: int = 2) -> None:
        self.forest, self.node = forest, node

    def fit(self, X: Any, y: Any) -> "CutForest":
        return self.with_trees(clone(self.forest).fit(X, y))

    def with_trees(self, fitted_forest: Any) -> "CutForest":
        self.forest_ = fitted_forest
        if is_classifier(self.forest_):
            self.classes_ = self.forest_.classes_
        return self

    def predict(self, X: Any) -> Any:
        return self.decide(self.averages(X, [self.node])[0])

    @available_if(lambda self: is_classifier(self.forest))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return self.averages(X, [self.node])[0]

    def decide(self, averages: Floats) -> Any:
        return self.classes_[averages.argmax(axis=1)] if is_classifier(self.forest) else averages[:, 0]

    def averages(self, X: Any, nodes: Sequence[int]) -> list[Floats]:
        """For each node size, the mean over the trees of the class shares or the target."""
        trees = (member.tree_ for member in self.forest_.estimators_)
        return _averages(zip(trees, self.forest_.apply(X).T, strict=True), nodes)

    def along(self, X: Any, y: Values, test: Any, nodes: Sequence[int]) -> list[Floats]:
        """The same as `fit(X, y).averages(test, nodes)`, where the trees are not needed afterwards."""
        forest = self.forest
        usual = forest.bootstrap and forest.max_samples is None and not getattr(forest, "class_weight", None)
        counted = type(forest.random_state) is type(forest.n_estimators) is int and forest.n_estimators > 0
        if not (usual and counted and _fits_a_tree(X) and _fits_a_tree(test)):
            return self.fit(X, y).averages(test, nodes)
        if is_classifier(forest):
            self.classes_, y = np.unique(y, return_inverse=True)
            y = y.astype(np.min_scalar_type(len(self.classes_)))
        X, test = (np.ascontiguousarray(rows, np.float32) for rows in (X, test))
        return _averages(((tree, tree.apply(test)) for tree in trees_one_by_one(forest, X, y)), nodes)


def _fits_a_tree(rows: Any) -> bool:
    return isinstance(rows, np.ndarray) and rows.dtype.kind == "f" and np.abs(rows).max() < np.finfo(np.float32).max


def _averages(reached: Iterable[tuple[Any, Ints]], nodes: Sequence[int]) -> list[Floats]:
    """From each tree and the leaves that the rows reach in it."""
    totals: list[Any] = [0.0] * len(nodes)
    count = 0
    for tree, leaves in reached:
        count += 1
        values = tree.value[:, 0]
        for at, node in enumerate(nodes):
            totals[at] += values.take(_stops(tree, node).take(leaves), axis=0)
    return [total / count for total in totals]


def _stops(tree: Any, node: int) -> Ints:
    """For each node of the tree, its highest ancestor that is too small to split, or else itself."""
    stops = np.arange(tree.node_count)
    small = np.flatnonzero((tree.children_left >= 0) & (tree.n_node_samples < node))
    stops[tree.children_left[small]] = stops[tree.children_right[small]] = small
    if not len(small):
        return stops
    for _ in range(int(min(tree.max_depth, node)).bit_length()):
        stops = stops[stops]
    return stops
