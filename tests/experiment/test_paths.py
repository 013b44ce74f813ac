"""Each fast path gives what a fit for each setting gives."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model, neighbors
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from fairtrial.experiment.fitting.train_test import TrainTest
from fairtrial.experiment.learners.cut_forest import CutForest
from fairtrial.experiment.tuning.ridge_refit import refit
from fairtrial.experiment.tuning.shared_fits import outputs_for, outputs_one_by_one

ALPHAS = {"alpha": [1e-3, 0.1, 10, 1e3]}
KS = {"n_neighbors": [1, 2, 5, 16, 45]}
FEW_KS = {"n_neighbors": [1, 2, 5, 16]}
"""Under half of the rows, so that a tree is searched."""
CASES = [
    (CutForest(ensemble.RandomForestClassifier(5, random_state=0)), {"node": [2, 9, 40]}),
    (CutForest(ensemble.RandomForestRegressor(5, random_state=0)), {"node": [2, 9, 40]}),
    (linear_model.Ridge(), ALPHAS),
    (linear_model.Ridge(fit_intercept=False), ALPHAS),
    (linear_model.RidgeClassifier(), ALPHAS),
    (neighbors.KNeighborsClassifier(), KS),
    (neighbors.KNeighborsRegressor(), KS | {"p": [1, 2]}),
    (neighbors.KNeighborsClassifier(), FEW_KS),
    (neighbors.KNeighborsRegressor(), FEW_KS),
    (ensemble.HistGradientBoostingClassifier(min_samples_leaf=3), {"max_iter": [1, 3, 6]}),
    (
        ensemble.HistGradientBoostingRegressor(early_stopping=True, n_iter_no_change=1, random_state=0),
        {"max_iter": [2, 30]},
    ),
    (ensemble.GradientBoostingClassifier(subsample=0.7, random_state=0), {"n_estimators": [1, 4]}),
    (ensemble.RandomForestClassifier(random_state=0), {"n_estimators": [1, 4], "max_depth": [2, None]}),
    (ensemble.ExtraTreesRegressor(random_state=0), {"n_estimators": [2, 5]}),
    (
        make_pipeline(PolynomialFeatures(), linear_model.Ridge()),
        {"ridge__alpha": [0.1, 10], "polynomialfeatures__degree": [1, 2]},
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("estimator", "grid"), CASES, ids=lambda value: type(value).__name__)
@pytest.mark.parametrize("shape", ["tall", "wide", "tied", "tied and wide"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_path_equals_a_fit_for_each_setting(estimator, grid, shape, classes):
    rng = np.random.default_rng(classes)
    x = rng.normal(size=(100, 90 if shape == "wide" else 20 if "wide" in shape else 4))
    x = x.round() if "tied" in shape else x
    y = np.digitize(x[:, 0] + rng.normal(size=100), [-0.3, 0.6][: classes - 1])
    classify = "Classifier" in repr(estimator)
    parts = TrainTest(x[:70], y[:70] if classify else y[:70] + x[:70, 1], x[70:], beliefs=classify)
    candidates = list(ParameterGrid(grid))
    for fast, plain in zip(
        outputs_for(estimator, candidates, parts), outputs_one_by_one(estimator, candidates, parts), strict=True
    ):
        for part in ("predicted", "probabilities", "scores"):
            found, expected = getattr(fast, part), getattr(plain, part)
            assert found is None if expected is None else found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("settings", "form", "solved_here"),
    [
        ({}, np.asarray, True),
        ({"alpha": 30, "solver": "cholesky"}, lambda x: pd.DataFrame(x, columns=list("abc")), True),
        ({"alpha": 1e-3}, lambda x: x + 1e6, True),
        ({}, lambda x: x.astype(int), True),
        ({}, lambda x: x.astype(np.float32), False),
        ({}, lambda x: np.tile(x, 20), False),
        ({}, sparse.csr_matrix, False),
        ({"alpha": 0}, np.asarray, False),
        ({"fit_intercept": False}, np.asarray, False),
        ({"positive": True}, np.asarray, False),
        ({"solver": "svd"}, np.asarray, False),
    ],
)
def test_a_refitted_ridge_is_the_one_that_scikit_learn_fits(settings, form, solved_here, monkeypatch):
    x, y = np.split(np.random.default_rng(0).normal(3, 2, (40, 4)), [3], axis=1)
    x, y = form(x), y.ravel()
    plain = linear_model.Ridge(**settings).fit(x, y)
    if solved_here:
        monkeypatch.setattr(linear_model.Ridge, "fit", None)
    ours = refit(linear_model.Ridge(**settings), TrainTest(x, y, x, False)).model
    assert list(vars(ours)) == list(vars(plain))
    assert len(pickle.dumps(ours)) == len(pickle.dumps(plain))
    assert ours.predict(x) == pytest.approx(plain.predict(x), abs=1e-9)


@pytest.mark.parametrize(("alpha", "cell", "said"), [(-1, 0.0, "parameter of"), (1, np.nan, "NaN")])
def test_a_refit_refuses_what_a_plain_fit_refuses(alpha, cell, said):
    x = np.array([[1.0], [2.0], [cell]])
    with pytest.raises(ValueError, match=said):
        refit(linear_model.Ridge(alpha), TrainTest(x, np.arange(3.0), x, False))


def test_a_path_really_saves_fits(monkeypatch):
    fits, fit = [], ensemble.HistGradientBoostingRegressor.fit
    monkeypatch.setattr(
        ensemble.HistGradientBoostingRegressor, "fit", lambda *arguments: fits.append(1) or fit(*arguments)
    )
    x = np.random.default_rng(0).normal(size=(50, 2))
    outputs_for(
        ensemble.HistGradientBoostingRegressor(), [{"max_iter": 2}, {"max_iter": 4}], TrainTest(x, x[:, 0], x, False)
    )
    assert len(fits) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_depth": 3, "max_features": 2, "min_samples_leaf": 0.02, "criterion": "entropy", "ccp_alpha": 0.01},
        {"bootstrap": False},
        {"max_samples": 0.5},
        {"class_weight": "balanced_subsample"},
    ],
)
@pytest.mark.parametrize("form", ["dense", "sparse", "gaps"])
def test_trees_grown_one_by_one_are_scikit_learn_s_forest(settings, form):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(120, 5)).round(1), np.array(["rare", *rng.choice(["no", "yes"], 89)])
    x = {"dense": x, "sparse": sparse.csr_matrix(x), "gaps": np.where(x > 1, np.nan, x)}[form]
    forest = ensemble.RandomForestClassifier(7, random_state=3, **settings)
    cut = CutForest(forest)
    (shares,) = cut.along(x[:90], y, x[90:], [2])
    assert shares == pytest.approx(forest.fit(x[:90], y).predict_proba(x[90:]), abs=1e-15)
    assert list(cut.classes_) == ["no", "rare", "yes"]


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (CutForest(ensemble.RandomForestRegressor(3, random_state=0, max_depth=-1)), {"node": [2, 9]}),
        (CutForest(ensemble.RandomForestRegressor(0, random_state=0)), {"node": [2, 9]}),
        (neighbors.KNeighborsRegressor(), {"n_neighbors": [0, 3]}),
        (neighbors.KNeighborsRegressor(), {"n_neighbors": [1.5, 3]}),
    ],
)
def test_a_path_refuses_the_settings_that_a_plain_fit_refuses(estimator, grid):
    x = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.raises(ValueError, match="parameter of"):
        outputs_for(estimator, list(ParameterGrid(grid)), TrainTest(x, x[:, 0], x, False))


@pytest.mark.parametrize("node", [2, 3, 10, 45, 1000])
def test_a_cut_forest_is_the_forest_that_stops_at_that_node_size(node):
    # With one feature no draw of features, and no tie between them, can set the two apart.
    x, y = np.random.default_rng(0).normal(size=(2, 300, 1))
    forest = ensemble.RandomForestRegressor(10, random_state=0)
    cut = CutForest(forest, node).fit(x[:200], y[:200, 0]).predict(x[200:])
    assert cut == pytest.approx(forest.set_params(min_samples_split=node).fit(x[:200], y[:200, 0]).predict(x[200:]))
