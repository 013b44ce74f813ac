"""LightGBM and XGBoost, precomputed kernels, and weights for fitting."""

import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, pairwise_distances, recall_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor
from xgboost.callback import EarlyStopping

import fairtrial
from fairtrial import InputError, Tuned
from fairtrial.experiment.learners.builtin import RECIPES
from tests.experiment.test_saved_models import NotingNames

pytestmark = pytest.mark.slow

rng = np.random.default_rng(0)
X = rng.normal(size=(240, 3))
SHOP = rng.integers(8, size=240)
SCORE = X[:, 0] + 2 * (SHOP % 2) + rng.normal(0, 0.5, 240)
LABELS = np.take(["low", "mid", "high"], np.digitize(SCORE, [0.3, 1.7]))
TABLE = pd.DataFrame({"shop, or [not]": [f"s{shop}" for shop in SHOP], "u": np.where(X[:, 2] > 1, np.nan, X[:, 0])})
FOLDS = KFold(3)


def scores_of(learner, x, y, **options):
    result = fairtrial.run(x, y, learners={"it": learner}, **{"plan": FOLDS, "jobs": 1} | options)
    assert not result.failures
    return result.system("it")


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
@pytest.mark.parametrize("target", [LABELS, SCORE], ids=["classes", "numbers"])
def test_a_booster_by_name_learns_from_categories_and_stops_early(name, target, tmp_path, capfd):
    file = tmp_path / "model.pkl"
    found = scores_of(name, TABLE, target, save_model=file, metrics="accuracy" if target is LABELS else "r2")
    assert found.score > 0.62
    assert all(5 < one["rounds"] < 1000 for one in found.chosen)
    assert capfd.readouterr() == ("", "")

    reader = NotingNames(file.read_bytes())
    model = reader.load()
    assert reader.ours == {"fairtrial.experiment.models.restore_model"}
    new = TABLE.iloc[:40, ::-1].replace("s3", "a new shop")
    assert len(model.predict(new)) == 40
    agreement = (
        (model.predict(TABLE) == target).mean() if target is LABELS else np.corrcoef(model.predict(TABLE), target)[0, 1]
    )
    assert agreement > 0.7


@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(n_estimators=20, min_data_per_group=5, verbose=-1, random_state=0),
        XGBClassifier(n_estimators=20, enable_categorical=True, random_state=0),
        HistGradientBoostingClassifier(max_iter=20, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("typed", [False, True])
def test_a_user_s_booster_gets_native_categories_and_any_labels(model, typed):
    frame = TABLE.set_axis(["shop", "u"], axis=1)
    as_categories, codes = frame.astype({"shop": "category"}), np.unique(LABELS, return_inverse=True)[1]
    expected = -cross_val_score(model, as_categories, codes, cv=FOLDS, scoring="neg_log_loss")
    found = scores_of(model, as_categories if typed else frame, LABELS, metrics="log-loss")
    assert found.split_scores == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        LGBMRegressor(n_estimators=500, early_stopping_round=5),
        LGBMRegressor(num_iterations=500, early_stopping_rounds=5),
        XGBRegressor(n_estimators=500, early_stopping_rounds=5),
        XGBRegressor(n_estimators=500, callbacks=[EarlyStopping(5)]),
        make_pipeline(StandardScaler(), XGBRegressor(n_estimators=500, early_stopping_rounds=5)),
    ],
)
def test_the_rounds_found_by_stopping_early_are_made_on_the_whole_training_part(model):
    x, y = 100 + X, X[:, 0] + X[:, 1] ** 2
    found = scores_of(model, x, y, metrics="r2")
    plain = LGBMRegressor(verbose=-1) if isinstance(model, LGBMRegressor) else XGBRegressor()
    for chosen, score, (train, test) in zip(found.chosen, found.split_scores, FOLDS.split(x), strict=True):
        assert 3 < chosen["rounds"] < 500
        refitted = plain.set_params(n_estimators=chosen["rounds"]).fit(x[train], y[train])
        assert score == pytest.approx(refitted.score(x[test], y[test]), abs=0.02)


def test_a_booster_stops_early_under_tuning_and_in_a_search_of_the_user_s():
    model, grid = XGBClassifier(n_estimators=300, early_stopping_rounds=3), {"max_depth": [1, 3]}
    labels = np.where(X[:, 0] > 0, "up", "down")
    assert set(scores_of(Tuned(model, grid), X, labels).chosen[0]) == {"max_depth", "rounds"}
    assert scores_of(GridSearchCV(model, grid, cv=2), X, labels).score > 0.9


def test_xgboost_takes_a_training_part_that_lacks_a_class():
    labels = np.where(np.arange(240) < 6, "a rare one", LABELS)
    assert scores_of("xgboost", TABLE, labels, metrics="accuracy").score > 0.55


@pytest.mark.parametrize(
    ("model", "matrix"),
    [
        (SVC(kernel="precomputed"), rbf_kernel(X)),
        (KNeighborsClassifier(metric="precomputed"), pairwise_distances(X)),
        (GridSearchCV(SVC(kernel="precomputed"), {"C": [0.1, 10]}, cv=2), rbf_kernel(X)),
    ],
    ids=["svm", "knn", "search"],
)
def test_a_precomputed_matrix_is_cut_on_both_axes(model, matrix):
    expected = cross_val_score(model, matrix, LABELS, cv=FOLDS)
    assert scores_of(model, matrix, LABELS).split_scores == pytest.approx(expected)


def test_a_tuned_kernel_does_as_the_same_kernel_on_the_features(tmp_path):
    grid, file = {"C": [0.1, 10]}, tmp_path / "model.pkl"
    labels = np.where(np.arange(240) == 5, None, LABELS)
    given = scores_of(Tuned(SVC(kernel="precomputed"), grid), rbf_kernel(X, gamma=0.5), labels, save_model=file)
    computed = scores_of(Tuned(SVC(gamma=0.5), grid), X, labels, save_model=tmp_path / "other.pkl")
    assert given.split_scores == pytest.approx(computed.split_scores)
    first, second = (pickle.loads(path.read_bytes()) for path in (file, tmp_path / "other.pkl"))
    assert list(first.predict(rbf_kernel(X[:9] + 1, X, gamma=0.5))) == list(second.predict(X[:9] + 1))
    with pytest.raises(InputError, match="a column for each of the 240 rows"):
        scores_of(SVC(kernel="precomputed"), X, LABELS)


WEIGHTS = rng.exponential(size=240) * np.where(X[:, 1] > 0, 20, 1)


@pytest.mark.parametrize("in_search", [False, True])
def test_weights_for_fitting_reach_the_last_step(in_search):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    if in_search:
        model = GridSearchCV(model, {"logisticregression__C": [0.01, 1]}, cv=2)
    weights = {"logisticregression__sample_weight": WEIGHTS}
    expected = cross_validate(model, X, LABELS, cv=FOLDS, params=weights, scoring="neg_log_loss")["test_score"]
    assert scores_of(model, X, LABELS, fit_weight=WEIGHTS, metrics="log-loss").split_scores == pytest.approx(-expected)


@pytest.mark.parametrize("name", sorted(RECIPES.keys() - {"knn", "naive-bayes"}))
def test_rows_of_no_weight_teach_a_built_in_learner_nothing(name):
    wrong = np.arange(240) % 4 == 0
    y = np.where(wrong, 30, X[:, 0])
    options = {"weight": 1.0 - wrong, "metrics": "mae", "plan": "holdout"}
    learner = {"forest": "forest:trees=10"}.get(name, name)
    assert scores_of(learner, X, y, fit_weight=1.0 - wrong, **options).score < 1.2


def test_weights_rule_out_the_closed_form_of_ridge_and_learners_that_take_none():
    x, y, weights = X[:30], SCORE[:30], WEIGHTS[:30]
    errors = cross_val_score(Ridge(), x, y, cv=30, params={"sample_weight": weights}, scoring="neg_mean_absolute_error")
    assert scores_of(Ridge(), x, y, fit_weight=weights, plan="loo", metrics="mae").score == pytest.approx(
        -errors.mean()
    )
    with pytest.raises(InputError, match="takes no weights"):
        scores_of("knn", x, y, fit_weight=weights)


@pytest.mark.parametrize(("labels", "positive"), [(["no", "yes"], "yes"), (["a", "b"], "a"), ([1, 2], 1)])
def test_a_search_around_xgboost_scores_the_class_that_its_scorer_names(labels, positive):
    codes = (X[:, 0] > 0.8).astype(int)

    def search(label):
        grid = {"learning_rate": [0.001, 0.3], "scale_pos_weight": [1, 30]}
        return GridSearchCV(
            XGBClassifier(n_estimators=5), grid, cv=3, scoring=make_scorer(recall_score, pos_label=label)
        )

    theirs = cross_validate(search(labels.index(positive)), X, codes, cv=FOLDS, return_estimator=True)["estimator"]
    ours = scores_of(search(positive), X, np.take(labels, codes), metrics="accuracy")
    assert list(ours.chosen) == [fitted.best_params_ for fitted in theirs]


@pytest.mark.parametrize(
    ("model", "scoring", "message"),
    [
        (XGBClassifier(n_estimators=2), make_scorer(lambda truth, _: np.mean(truth == "low")), "Number the classes"),
        (DecisionTreeClassifier(), "f1", "could score no candidate"),
    ],
)
@pytest.mark.filterwarnings("ignore:search failed")
def test_a_search_that_cannot_score_its_candidates_fails(model, scoring, message):
    learners = {"search": GridSearchCV(model, {"max_depth": [1, 2]}, cv=2, scoring=scoring), "other": "baseline"}
    (failure,) = fairtrial.run(X, LABELS, learners=learners, plan=FOLDS, jobs=1).failures
    assert message in failure.error
