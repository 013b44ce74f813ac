"""A random forest whose node size is chosen after it is grown.

A tree that stops at nodes of under `node` rows is the full tree, read no further than those nodes. So one
fit serves every size, where scikit-learn's `min_samples_split`, the same model, needs a fit for each.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.metaestimators import available_if

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.experiment.model_output import Output
from fairtrial.experiment.sklearn_internals import forest_of, trees_one_by_one


class CutForest(BaseEstimator):  # type: ignore[misc]
    # Its name in pickles, whose length is part of model-size. See the __init__ of fairtrial.experiment.
    __module__ = "fairtrial.experiment.forests"

    def __init__(self, forest: Any, node: int = 2) -> None:
        self.forest, self.node = forest, node

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> "CutForest":
        return self.with_trees(clone(self.forest).fit(X, y, sample_weight))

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

    def output(self, averages: Floats) -> Output:
        classes = getattr(self, "classes_", None)
        return Output(self.decide(averages), classes, None if classes is None else averages)

    def averages(self, X: Any, nodes: Sequence[int]) -> list[Floats]:
        """For each node size, the mean over the trees of the class shares or the target."""
        trees = [member.tree_ for member in self.forest_.estimators_]
        if _fits_a_tree(X) and X.shape[1] == self.forest_.n_features_in_:
            rows = np.ascontiguousarray(X, np.float32)
            return _averages(((tree, tree.apply(rows)) for tree in trees), nodes)
        return _averages(zip(trees, self.forest_.apply(X).T, strict=True), nodes)

    def along(self, X: Any, y: Values, test: Any, nodes: Sequence[int]) -> list[Floats]:
        """The same as `fit(X, y).averages(test, nodes)`, where the trees are not needed afterwards."""
        if not (self._is_usual(X) and _fits_a_tree(test)):
            return self.fit(X, y).averages(test, nodes)
        test = np.ascontiguousarray(test, np.float32)
        return _averages(((member.tree_, member.tree_.apply(test)) for member, _ in self._grown(X, y)), nodes)

    def fit_out_of_bag(self, X: Any, y: Values, nodes: Sequence[int]) -> list[Floats]:
        """Fits, and gives each training row's averages over the trees that did not draw it."""
        if self._is_usual(X):
            grown = [(member, np.flatnonzero(drawn == 0)) for member, drawn in self._grown(X, y)]
            self.with_trees(forest_of(self.forest, [member for member, _ in grown], X, y))
            X = np.ascontiguousarray(X, np.float32)
        else:
            forest, rows = self.fit(X, y).forest_, np.arange(len(y))
            X, bags = X.astype(np.float32), forest.estimators_samples_
            grown = [(member, np.setdiff1d(rows, bag)) for member, bag in zip(forest.estimators_, bags, strict=True)]
        totals = np.zeros((len(nodes), len(y), grown[0][0].tree_.value.shape[2]))
        counts = np.zeros((len(y), 1))
        for member, left_out in grown:
            tree, leaves = member.tree_, member.tree_.apply(X[left_out])
            counts[left_out] += 1
            totals[:, left_out] += np.array([_read(tree, leaves, node) for node in nodes])
        # A row that every tree drew gets what a forest with no split would say.
        prior = np.mean([member.tree_.value[0, 0] for member, _ in grown], axis=0)
        return list(np.where(counts > 0, totals / np.maximum(counts, 1), prior))

    def _is_usual(self, X: Any) -> bool:
        forest = self.forest
        usual = forest.bootstrap and forest.max_samples is None and not getattr(forest, "class_weight", None)
        counted = type(forest.random_state) is type(forest.n_estimators) is int and forest.n_estimators > 0
        return bool(usual and counted and _fits_a_tree(X))

    def _grown(self, X: Any, y: Values) -> Iterator[tuple[Any, Values]]:
        if is_classifier(self.forest):
            self.classes_, y = np.unique(y, return_inverse=True)
            y = y.astype(np.min_scalar_type(len(self.classes_)))
        return trees_one_by_one(self.forest, np.asfortranarray(X, np.float32), y)


def _fits_a_tree(rows: Any) -> bool:
    return (
        isinstance(rows, np.ndarray)
        and rows.ndim == 2
        and rows.dtype.kind == "f"
        and np.abs(rows).max(initial=0) < np.finfo(np.float32).max
    )


def _averages(reached: Iterable[tuple[Any, Ints]], nodes: Sequence[int]) -> list[Floats]:
    """From each tree and the leaves that the rows reach in it."""
    totals: list[Any] = [0.0] * len(nodes)
    count = 0
    for tree, leaves in reached:
        count += 1
        for at, node in enumerate(nodes):
            totals[at] += _read(tree, leaves, node)
    return [total / count for total in totals]


def _read(tree: Any, leaves: Ints, node: int) -> Floats:
    """What the tree says for the rows that reach these leaves, if it is read no further than this node size."""
    values: Floats = tree.value[:, 0].take(_stops(tree, node).take(leaves), axis=0)
    return values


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
