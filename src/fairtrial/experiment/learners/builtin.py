"""The built-in learners. Each grid lists its simplest model first, which is the one that wins a tie."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairtrial.core.arrays import Matrix
from fairtrial.core.learner_spec import Settings
from fairtrial.core.results.facts import Shortcut
from fairtrial.experiment.extras import import_extra
from fairtrial.experiment.learners.space import Part, Range, whole

_DENSE_COLUMNS = 300
_NEWTON_COLUMNS = 150
_MOST_ROUNDS, _PATIENCE = 1000, 20
_DEGREE = {"degree": "terms__degree"}


@dataclass(frozen=True)
class Problem:
    classify: bool
    sparse: bool
    width: int
    coded: int = 0
    """How many columns, at the start, hold the codes of categories. With none, categories are one-hot."""
    two_classes: bool = False
    named: frozenset[str] = frozenset()
    """The settings that the user fixes or varies."""


@dataclass(frozen=True)
class Recipe:
    estimator: Any
    grid: dict[str, Sequence[Any]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """Short names of settings, and the parameter that each stands for."""
    prefix: str = ""
    """What leads to the model inside a pipeline."""
    for_rows: Callable[[Settings, int], Settings] | None = None
    """Turns settings into those for a training part of so many rows."""
    outer: dict[str, str] = field(default_factory=dict)
    """Settings that belong to a step around the model, with their full parameter."""
    shortcut: Shortcut | None = None
    """A cheaper way to tune over its own grid, which may choose otherwise than plain inner folds."""
    space: Part = field(default_factory=dict)
    """What takes the place of the grid under a budget."""
    native: bool = False
    """It takes categories and missing numbers as they are."""

    def parameters(self, settings: Settings, rows: int) -> Settings:
        sized = self.for_rows(settings, rows) if self.for_rows else settings
        return {self.parameter(key): value for key, value in sized.items()}

    def parameter(self, key: str) -> str:
        return self.outer.get(key) or self.prefix + self.aliases.get(key, key)


def _per_row_penalty(settings: Settings, rows: int) -> Settings:
    """The penalty is on the average error, so a tuned lambda carries over to the refit on more rows."""
    return settings | {"lambda": settings["lambda"] * rows}


def _inverse_penalty(settings: Settings, rows: int) -> Settings:
    return settings | {"lambda": 1 / max(settings["lambda"] * rows, 1e-12)}


def _leaf_that_can_split(settings: Settings, rows: int) -> Settings:
    """scikit-learn's 20 rows a leaf would leave a small table with no split at all."""
    return {"leaf": max(1, min(20, rows // 10))} | settings


def _categories_that_can_split(settings: Settings, rows: int) -> Settings:
    """LightGBM wants 100 rows on each side of a split on categories, and 10 in a category."""
    usual = {"min_data_per_group": max(1, min(100, rows // 20)), "cat_smooth": max(1, min(10, rows // 100))}
    return usual | _leaf_that_can_split(settings, rows)


def _behind(recipe: Recipe, *steps: tuple[str, Any]) -> Recipe:
    from sklearn.pipeline import Pipeline

    estimator = Pipeline([*steps, ("model", recipe.estimator)])
    return dataclasses.replace(recipe, estimator=estimator, prefix="model__" + recipe.prefix)


def with_terms(recipe: Recipe, problem: Problem) -> Recipe:
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    scale = StandardScaler(with_mean=not problem.sparse)
    return _behind(recipe, ("terms", PolynomialFeatures(include_bias=False)), ("scale", scale))


def densified(matrix: Matrix) -> Matrix:
    return matrix.toarray()


# Its name in pickles, whose length is part of model-size. See the __init__ of fairtrial.experiment.
densified.__module__, densified.__qualname__ = "fairtrial.experiment.recipes", "_dense"


def _on_dense(recipe: Recipe, problem: Problem) -> Recipe:
    """For a model that takes no sparse input: the columns that say most about the training targets."""
    from sklearn.feature_selection import SelectKBest, f_classif, f_regression
    from sklearn.preprocessing import FunctionTransformer

    if not problem.sparse:
        return recipe
    select = SelectKBest(f_classif if problem.classify else f_regression, k=_DENSE_COLUMNS)
    return _behind(recipe, ("select", select), ("dense", FunctionTransformer(densified)))


def _on_scaled_target(recipe: Recipe) -> Recipe:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.preprocessing import StandardScaler

    estimator = TransformedTargetRegressor(recipe.estimator, transformer=StandardScaler())
    return dataclasses.replace(recipe, estimator=estimator, prefix="regressor__")


def _scale(low: float, high: float) -> Range:
    return Range(low, high, log=True)


def baseline(problem: Problem) -> Recipe:
    from sklearn.dummy import DummyClassifier, DummyRegressor

    return Recipe(DummyClassifier() if problem.classify else DummyRegressor())


def linear(problem: Problem) -> Recipe:
    from sklearn.linear_model import LogisticRegression

    if problem.classify:
        estimator = LogisticRegression(max_iter=1000)
        if problem.two_classes and not problem.sparse and problem.width <= _NEWTON_COLUMNS and not problem.named:
            # From the solution at one C, Newton's method reaches the next in two or three steps.
            estimator.set_params(solver="newton-cholesky", warm_start=True)
        return Recipe(estimator, {"C": (0.001, 0.01, 0.1, 1, 10, 100)}, outer=_DEGREE, space={"C": _scale(1e-4, 1e3)})
    return dataclasses.replace(ridge(problem), grid={"lambda": (10, 1, 0.1, 0.01, 1e-4, 1e-6)})


def ridge(problem: Problem) -> Recipe:
    from sklearn.linear_model import Ridge, RidgeClassifier

    grid = (100, 10, 1, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)
    estimator = RidgeClassifier() if problem.classify else Ridge()
    return Recipe(
        estimator,
        {"lambda": grid},
        {"lambda": "alpha"},
        for_rows=_per_row_penalty,
        outer=_DEGREE,
        space={"lambda": _scale(1e-6, 100)},
    )


def lasso(problem: Problem) -> Recipe:
    from sklearn.linear_model import LogisticRegression

    from fairtrial.experiment.learners.path_lasso import PathLasso

    if problem.classify:
        estimator = LogisticRegression(l1_ratio=1, solver="saga", max_iter=1000, tol=1e-3)
        grid: dict[str, Sequence[Any]] = {"lambda": (0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)}
        return Recipe(
            estimator,
            grid,
            {"lambda": "C"},
            for_rows=_inverse_penalty,
            outer=_DEGREE,
            space={"lambda": _scale(1e-4, 0.3)},
        )
    return Recipe(
        PathLasso(max_iter=5000),
        {"lambda": (100, 10, 1, 0.1, 0.01, 1e-3, 1e-4)},
        {"lambda": "alpha"},
        outer=_DEGREE,
        space={"lambda": _scale(1e-4, 100)},
    )


def knn(problem: Problem) -> Recipe:
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    estimator = KNeighborsClassifier() if problem.classify else KNeighborsRegressor()
    space = {"k": whole(1, 100), "weights": ("uniform", "distance")}
    return Recipe(estimator, {"k": (45, 25, 15, 9, 5, 3, 1)}, {"k": "n_neighbors"}, space=space)


_TREE_ALIASES = {"depth": "max_depth", "leaf": "min_samples_leaf"}


def tree(problem: Problem) -> Recipe:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    estimator = DecisionTreeClassifier() if problem.classify else DecisionTreeRegressor()
    space = {"leaf": whole(1, 100), "depth": whole(2, 30)}
    return Recipe(estimator, {"leaf": (100, 30, 10, 3, 1)}, _TREE_ALIASES, space=space)


def forest(problem: Problem) -> Recipe:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    from fairtrial.experiment.learners.cut_forest import CutForest

    # A third of the features for regression is Breiman's choice; scikit-learn's, all of them, is plain bagging.
    estimator = RandomForestClassifier() if problem.classify else RandomForestRegressor(max_features=1 / 3)
    aliases = _TREE_ALIASES | {"trees": "n_estimators", "features": "max_features"}
    grid: dict[str, Sequence[Any]] = {"node": (100, 40, 15, 5, 2)}
    space = {"node": whole(2, 100), "features": (0.1, 0.2, 0.35, 0.5, 0.8)}
    return Recipe(
        CutForest(estimator), grid, aliases, "forest__", outer={"node": "node"}, shortcut="out-of-bag", space=space
    )


def boosting(problem: Problem) -> Recipe:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    model = HistGradientBoostingClassifier if problem.classify else HistGradientBoostingRegressor
    # Its own early stopping would hold out random rows, across groups and time; the inner splits choose instead.
    estimator = model(early_stopping=False)
    if problem.coded:
        estimator.set_params(categorical_features=list(range(problem.coded)))
    aliases = _TREE_ALIASES | {"rounds": "max_iter", "rate": "learning_rate", "leaves": "max_leaf_nodes"}
    grid: dict[str, Sequence[Any]] = {"rounds": (10, 25, 50, 100, 200)}
    space = {"rounds": whole(10, 300), "rate": _scale(0.02, 0.3), "leaves": whole(4, 64), "leaf": whole(2, 50)}
    recipe = Recipe(estimator, grid, aliases, for_rows=_leaf_that_can_split, shortcut="early-stopping", space=space)
    return _on_dense(recipe, problem)


def _stopping_early(problem: Problem) -> Settings:
    """Whoever names the number of rounds gets that many."""
    stops = not problem.named & {"rounds"}
    return {"n_estimators": _MOST_ROUNDS, "early_stopping_rounds": _PATIENCE if stops else None}


def lightgbm(problem: Problem) -> Recipe:
    library = import_extra("lightgbm", "The learner lightgbm")
    model = library.LGBMClassifier if problem.classify else library.LGBMRegressor
    # Left to itself, it picks between two ways of building histograms by timing them.
    estimator = model(**_stopping_early(problem), deterministic=True, force_col_wise=True)
    estimator.set_params(min_data_per_group=100, cat_smooth=10)
    aliases = {"rounds": "n_estimators", "rate": "learning_rate", "leaves": "num_leaves", "depth": "max_depth"}
    aliases |= {"leaf": "min_child_samples", "features": "colsample_bytree"}
    space = {"rate": _scale(0.02, 0.3), "leaves": whole(4, 128), "leaf": whole(2, 50), "features": Range(0.5, 1.0)}
    return Recipe(
        estimator, {"leaves": (4, 16, 64)}, aliases, for_rows=_categories_that_can_split, space=space, native=True
    )


def xgboost(problem: Problem) -> Recipe:
    library = import_extra("xgboost", "The learner xgboost")
    model = library.XGBClassifier if problem.classify else library.XGBRegressor
    estimator = model(**_stopping_early(problem), learning_rate=0.1, enable_categorical=True)
    aliases = {"rounds": "n_estimators", "rate": "learning_rate", "leaves": "max_leaves", "depth": "max_depth"}
    aliases |= {"features": "colsample_bytree"}
    space = {"rate": _scale(0.02, 0.3), "depth": whole(2, 8), "features": Range(0.5, 1.0)}
    space["min_child_weight"] = _scale(0.5, 20)
    return Recipe(estimator, {"depth": (2, 4, 6)}, aliases, space=space, native=True)


def svm(problem: Problem) -> Recipe:
    from sklearn.svm import SVC, SVR

    usual = 1 / max(problem.width, 1)
    space = {"C": _scale(0.03, 300), "gamma": _scale(usual / 30, usual * 10)}
    recipe = Recipe(SVC() if problem.classify else SVR(), {"C": (0.1, 1, 10, 100)}, space=space)
    return recipe if problem.classify else _on_scaled_target(recipe)


def mlp(problem: Problem) -> Recipe:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    model = MLPClassifier if problem.classify else MLPRegressor
    estimator = model(hidden_layer_sizes=64, learning_rate_init=0.005)
    recipe = Recipe(
        estimator,
        {"alpha": (10, 1, 0.1, 1e-3)},
        {"hidden": "hidden_layer_sizes", "epochs": "max_iter", "rate": "learning_rate_init"},
        space={"alpha": _scale(1e-4, 10), "hidden": whole(16, 256), "rate": _scale(1e-3, 0.03)},
    )
    return recipe if problem.classify else _on_scaled_target(recipe)


def naive_bayes(problem: Problem) -> Recipe:
    from sklearn.naive_bayes import BernoulliNB, GaussianNB

    estimator, smoothing = (BernoulliNB(), "alpha") if problem.sparse else (GaussianNB(), "var_smoothing")
    grid: dict[str, Sequence[Any]] = {"smoothing": (10, 1, 0.1, 0.01, 1e-3, 1e-6)}
    return Recipe(estimator, grid, {"smoothing": smoothing}, space={"smoothing": _scale(1e-6, 10)})


RECIPES: dict[str, Callable[[Problem], Recipe]] = {
    "baseline": baseline,
    "linear": linear,
    "ridge": ridge,
    "lasso": lasso,
    "knn": knn,
    "tree": tree,
    "forest": forest,
    "boosting": boosting,
    "lightgbm": lightgbm,
    "xgboost": xgboost,
    "svm": svm,
    "mlp": mlp,
    "naive-bayes": naive_bayes,
}
CLASSIFIERS_ONLY = ("naive-bayes",)
TAKE_CODES = ("boosting",)
"""A forest on codes was no quicker, and a little worse on tables of mostly categories."""
MOST_CODES = 250
"""Histogram boosting takes no more than 255 levels in a column."""
ABOUT_COLUMNS = frozenset({"monotonic_cst", "interaction_cst", "categorical_features", "max_bins"})
"""Settings whose meaning hangs on the columns. Whoever names one gets the one-hot columns."""
