"""A random forest whose node size is chosen after it is grown.

A tree that stops at nodes of under `node` rows is the full tree, read no further than those nodes. So one
fit serves every size, where scikit-learn's `min_samples_split`, the same model, needs a fit for each.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.metaestimators import available_if

from fairtrial.core.arrays import Floats, Ints


class CutForest(BaseEstimator):  # type: ignore[misc]
    def __init__(self, forest: Any, node: int = 2) -> None:
        self.forest, self.node = forest, node

    def fit(self, X: Any, y: Any) -> "CutForest":
        self.forest_ = clone(self.forest).fit(X, y)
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
        totals: list[Any] = [0.0] * len(nodes)
        for member, leaves in zip(self.forest_.estimators_, self.forest_.apply(X).T, strict=True):
            tree = member.tree_
            for at, node in enumerate(nodes):
                totals[at] += tree.value[_stops(tree, node)[leaves], 0]
        return [total / len(self.forest_.estimators_) for total in totals]


def _stops(tree: Any, node: int) -> Ints:
    """For each node of the tree, its highest ancestor that is too small to split, or else itself."""
    stops = np.arange(tree.node_count)
    small = np.flatnonzero((tree.children_left >= 0) & (tree.n_node_samples < node))
    stops[tree.children_left[small]] = stops[tree.children_right[small]] = small
    for _ in range(int(min(tree.max_depth, node)).bit_length() if len(small) else 0):
        stops = stops[stops]
    return stops
