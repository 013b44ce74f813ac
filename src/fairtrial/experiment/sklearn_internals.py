"""All that we assume of scikit-learn beyond its public interface. Look here first when an upgrade breaks a test."""

import copy
import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Values

OF_THE_PROCESS = frozenset({"_stop_words_id", "refit_time_", "cv_results_"})
"""Attributes of fitted estimators that hold addresses or times, and so differ between two equal fits."""
SETTINGS_KEPT_BY_CLONE = frozenset({"_metadata_request", "_skl_callbacks", "_sklearn_output_config"})
"""What `clone` carries over besides the parameters. None of it is learned."""
KNN_TREE_COLUMNS = 15
"""Up to so many, its k-NN searches a k-d tree."""


def knn_uses_brute_force(k: int, rows: int) -> bool:
    """From half of the rows on, its k-NN searches no tree, and so breaks ties in another way."""
    return k >= rows // 2


def check_parameters(estimator: Any) -> None:
    """Raises the ValueError that `fit` would, for a setting of the estimator or of one inside it.

    There is no public way to ask without fitting.
    """
    for part in [estimator, *estimator.get_params().values()]:
        if hasattr(part, "_parameter_constraints") and not inspect.isclass(part):
            part._validate_params()


def trees_one_by_one(forest: Any, X: Values, y: Values) -> Iterator[tuple[Any, Values]]:
    """The trees that `forest.fit` would grow, each with how often it drew each row, by its way of seeding and drawing.

    By hand, since on a few thousand rows its forest spends a third of its time on setting up each tree,
    and holds them all in memory.
    """
    from sklearn import config_context
    from sklearn.base import clone

    seeds, random = np.random.RandomState(forest.random_state), np.random.RandomState()
    member = clone(forest.estimator).set_params(**{name: getattr(forest, name) for name in forest.estimator_params})
    member.set_params(random_state=random)
    for at in range(forest.n_estimators):
        random.seed(seed := seeds.randint(np.iinfo(np.int32).max))
        drawn = np.bincount(random.randint(0, len(y), len(y)), minlength=len(y)).astype(float)
        random.seed(seed)
        with config_context(skip_parameter_validation=at > 0, assume_finite=at > 0):
            member.fit(X, y, drawn, check_input=False)
        grown = copy.copy(member)
        grown.random_state = int(seed)
        yield grown, drawn


def forest_of(forest: Any, trees: list[Any], X: Values, y: Values) -> Any:
    """A fitted forest of these trees. Fitting one stump gives it all its other attributes."""
    from sklearn.base import clone

    fitted = clone(forest).set_params(n_estimators=1, max_depth=1).fit(X, y)
    fitted.estimators_ = trees
    return fitted.set_params(n_estimators=forest.n_estimators, max_depth=forest.max_depth)


def ridge_of(ridge: Any, X: Any, weights: Floats, intercept: float) -> Any:
    """The ridge itself, with all that `fit` would have left in it for this solution."""
    from sklearn.utils.validation import validate_data

    validate_data(ridge, X, skip_check_array=True)
    ridge.coef_, ridge.n_iter_, ridge.solver_, ridge.intercept_ = weights, None, "cholesky", intercept
    return ridge
