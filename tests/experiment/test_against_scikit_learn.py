import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import fairtrial
from fairtrial.core.options import Roles, TableOptions
from fairtrial.inputs.dataset.load import load_dataset
from fairtrial.splits.outer_inner import inner_splits
from fairtrial.splits.splitter import splitter_for
from tests.reading import systems


def nested(X, y, estimator, grid, scoring, group=None):
    """scikit-learn's own search, on the splits that a run with seed 0 uses."""
    layout = load_dataset(X, TableOptions(Roles(y, group=group))).layout
    found, chosen = [], []
    for number, split in enumerate(splitter_for("2x3")(layout, 0, "").splits):
        train, test = split.train, split.test
        inner = [
            (np.searchsorted(train, part.train), np.searchsorted(train, part.test))
            for part in inner_splits(train, layout, 0, number)
        ]
        search = GridSearchCV(estimator, grid, cv=inner, scoring=scoring, error_score="raise").fit(
            X.iloc[train], y[train]
        )
        found.append(abs(get_scorer(scoring)(search, X.iloc[test], y[test])))
        chosen.append(search.best_params_)
    return found, chosen


def cancer():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    return X.iloc[:240, :8], y.to_numpy()[:240]


def diabetes():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    return X, y.to_numpy()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("load", "estimator", "grid", "ours", "theirs"),
    [
        (
            cancer,
            make_pipeline(StandardScaler(), SVC()),
            {"svc__C": [0.1, 1, 10], "standardscaler__with_std": [True, False]},
            "accuracy",
            "accuracy",
        ),
        (
            cancer,
            make_pipeline(StandardScaler(), LogisticRegression()),
            {"logisticregression__C": [0.01, 1, 100]},
            "auc",
            "roc_auc",
        ),
        (
            cancer,
            KNeighborsClassifier(),
            {"n_neighbors": [1, 4, 9, 20], "weights": ["uniform", "distance"]},
            "f1-macro",
            "f1_macro",
        ),
        (cancer, HistGradientBoostingClassifier(), {"max_iter": [2, 5, 12]}, "log-loss", "neg_log_loss"),
        (cancer, RandomForestClassifier(random_state=1), {"n_estimators": [2, 5]}, "brier", "neg_brier_score"),
        (diabetes, Ridge(), {"alpha": np.logspace(-4, 1, 6)}, "rmse", "neg_root_mean_squared_error"),
    ],
)
@pytest.mark.parametrize("grouped", [False, True])
def test_split_scores_equal_nested_cross_validation(load, estimator, grid, ours, theirs, grouped):
    X, y = load()
    group = np.arange(len(y)) % 40 if grouped else None
    result = fairtrial.run(
        X, y, learners={"it": fairtrial.Tuned(estimator, grid)}, metrics=ours, plan="2x3", group=group, jobs=1
    )
    expected, chosen = nested(X, y, estimator, grid, theirs, group)
    assert systems(result)["it"]["split_scores"] == pytest.approx(expected, rel=1e-9)
    assert systems(result)["it"]["chosen"] == chosen


@pytest.mark.slow
def test_a_builtin_on_mixed_columns_equals_a_column_transformer(visits):
    rng = np.random.default_rng(1)
    y = visits.pop("relapse").to_numpy(str)
    visits.loc[rng.choice(120, 15), "age"] = np.nan
    visits["site"] = visits["site"].astype(object).where(rng.random(120) > 0.1)
    visits.loc[3, "site"] = "seen once"
    visits["note"] = [" ".join(rng.choice([f"word{i}" for i in range(90)], 6)) for _ in y]
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()), ["marker", "age"]),
        (OneHotEncoder(handle_unknown="ignore"), ["site"]),
        (TfidfVectorizer(), "note"),
    )
    pipeline = Pipeline([("prepare", prepare), ("model", LogisticRegression(solver="newton-cholesky"))])
    expected, _ = nested(visits, y, pipeline, {"model__C": [0.001, 0.01, 0.1, 1, 10, 100]}, "neg_log_loss")
    result = fairtrial.run(visits, y, learners="linear", metrics="log-loss", plan="2x3", jobs=1)
    assert systems(result)["linear"]["split_scores"] == pytest.approx(expected, rel=1e-6)


def test_ridge_penalises_the_average_error():
    X, y = diabetes()
    result = fairtrial.run(X[:300], y[:300], test_data=(X[300:], y[300:]), learners="ridge:lambda=0.5")
    scaled = StandardScaler().fit(X[:300]).transform(X)
    train = scaled[:300]
    weights = np.linalg.solve(train.T @ train / 300 + 0.5 * np.eye(10), train.T @ y[:300] / 300)
    expected = scaled[300:] @ weights + y[:300].mean()
    assert result.to_frame("predictions")["prediction"].to_numpy() == pytest.approx(expected)
