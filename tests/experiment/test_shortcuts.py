"""The cheaper ways in which the built-in learners are tuned."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

import fairtrial
from fairtrial.experiment.fitting.train_test import TrainTest
from fairtrial.experiment.learners.cut_forest import CutForest
from fairtrial.experiment.tuning.shared_fits import outputs_for, outputs_one_by_one

pytestmark = pytest.mark.slow


@pytest.fixture
def table():
    rng, rows = np.random.default_rng(0), np.arange(720)
    site = rng.choice(list("abcd"), 720)
    y = np.where((site == "b") + rng.normal(0, 0.5, 720) > 0.4, "yes", "no")
    return pd.DataFrame({"site": site, "x": rng.normal(size=720), "patient": rows // 4, "day": rows // 2, "y": y})


def run(table, learner, **options):
    ignored = [name for name in ("patient", "day") if name not in (options.get("group"), options.get("time"))]
    return fairtrial.run(table, target="y", learners={"it": learner}, ignore=ignored, jobs=1, **{"plan": 2} | options)


def facts(result):
    return result.to_dict()["plan"]["learners"]["it"]


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_out_of_bag_averages_and_the_forest_equal_scikit_learn_s(kind, form):
    x = np.random.default_rng(0).normal(size=(150, 4))
    y = np.digitize(x[:, 0] + x[:, 1], [-1, 1])
    theirs, ours = kind(40, oob_score=True, random_state=3).fit(form(x), y), CutForest(kind(40, random_state=3))
    whole, stumps = ours.fit_out_of_bag(form(x), y, [2, 1000])
    expected = theirs.oob_decision_function_ if kind is RandomForestClassifier else theirs.oob_prediction_[:, None]
    assert whole == pytest.approx(expected)
    assert np.ptp(stumps, axis=0).max() < 0.2
    assert ours.predict(form(x + 0.1)) == pytest.approx(theirs.predict(form(x + 0.1)))
    assert ours.forest_.predict(form(x + 0.1)) == pytest.approx(theirs.predict(form(x + 0.1)))
    assert ours.forest_.feature_importances_ == pytest.approx(theirs.feature_importances_)


def test_the_logistic_path_ends_where_a_fit_for_each_c_does():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 8))
    parts = TrainTest(x[:200], x[:200, 0] + rng.normal(size=200) > 0, x[200:], beliefs=True)
    model, grid = (
        LogisticRegression(solver="newton-cholesky", warm_start=True),
        [{"C": 10.0**at} for at in range(-3, 3)],
    )
    for fast, plain in zip(outputs_for(model, grid, parts), outputs_one_by_one(model, grid, parts), strict=True):
        assert fast.probabilities == pytest.approx(plain.probabilities, abs=1e-3)


@pytest.mark.parametrize(
    ("learner", "options", "shortcut", "form"),
    [
        ("forest", {}, "out-of-bag", "scaled"),
        ("forest:leaf=2", {}, "out-of-bag", "scaled"),
        ("forest:trees=5", {}, None, "scaled"),
        ("forest:bootstrap=false", {}, None, "scaled"),
        ("forest:node=5", {}, None, "scaled"),
        ({"use": "forest", "grid": {"leaf": [1, 5]}}, {}, None, "scaled"),
        ("forest", {"group": "patient"}, None, "scaled"),
        ("forest", {"time": "day"}, None, "scaled"),
        ("boosting", {"group": "patient"}, "early-stopping", "coded"),
        ("boosting:max_bins=3", {}, "early-stopping", "scaled"),
        ("boosting:early_stopping=true", {}, None, "coded"),
        ({"use": "boosting", "grid": {"rounds": [5, 30]}}, {}, None, "coded"),
    ],
)
def test_a_shortcut_is_taken_only_where_it_is_sound(table, learner, options, shortcut, form):
    result = run(table, learner, **options)
    assert (facts(result).get("shortcut"), facts(result)["input"], result.failures) == (shortcut, form, ())
    assert result.system("it", metric="auc").score > 0.65


@pytest.mark.parametrize("options", [{}, {"group": "patient"}, {"time": "day"}])
def test_boosting_stops_on_inner_rows_and_never_on_test_rows(table, options, monkeypatch):
    sizes, fit = [], HistGradientBoostingClassifier.fit

    def spying(model, x, y, **validation):
        sizes.append((len(x), len(validation.get("X_val", ())), fit(model, x, y, **validation).n_iter_))
        return model

    monkeypatch.setattr(HistGradientBoostingClassifier, "fit", spying)
    run(table, "boosting", plan="holdout:0.25", **options)
    *inner, (trained, stopped_on, _) = sizes
    assert (len(inner), stopped_on) == (3, 0)
    assert all(rows + held <= trained and held and made < 200 for rows, held, made in inner)
    sizes.clear()
    run(table, "boosting", plan="holdout:0.25", oracles=True, **options)
    assert all(rows + held <= trained for rows, held, _ in sizes)


@pytest.mark.parametrize("learner", ["linear", "forest", "boosting"])
def test_other_test_rows_change_no_prediction(table, learner):
    train, test = table[:660], table[660:]
    other = test.assign(y=test.y.to_numpy()[::-1])
    other.loc[other.index[-20:], ["site", "x"]] = "ab", 99.0
    first, second = (run(train, learner, plan=None, test_data=rows).to_frame("predictions") for rows in (test, other))
    predicted = [name for name in first if first[name].dtype.kind == "f"]
    assert predicted
    pd.testing.assert_frame_equal(first[predicted][:40], second[predicted][:40])


def test_the_unit_of_the_target_does_not_change_when_boosting_stops():
    x = np.random.default_rng(0).normal(size=(800, 3))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2]
    options = {"learners": "boosting", "metrics": "r2", "plan": "holdout:0.25", "jobs": 1}
    large, small = (fairtrial.run(x, y * unit, **options).system("boosting") for unit in (1, 2.0**-14))
    assert small.chosen == large.chosen
    assert small.score == pytest.approx(large.score, abs=0.003)


def test_a_saved_booster_takes_categories_as_scikit_learn_does(table, tmp_path):
    run(table, "boosting:rounds=20", save_model=tmp_path / "model.pkl")
    new = pd.DataFrame({"site": ["b", "d", "never seen"], "x": [0.0, 1.0, -1.0]})
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan).fit(table[["site"]])
    scale = StandardScaler().fit(table[["x"]])
    x, x_new = (np.hstack([codes.transform(rows[["site"]]), scale.transform(rows[["x"]])]) for rows in (table, new))
    expected = (
        HistGradientBoostingClassifier(max_iter=20, categorical_features=[0]).fit(x, table.y).predict_proba(x_new)
    )
    assert pickle.loads((tmp_path / "model.pkl").read_bytes()).predict_proba(new) == pytest.approx(expected)


def test_a_saved_forest_keeps_the_node_size_that_was_chosen(table, tmp_path):
    result = run(table, "forest", save_model=tmp_path / "model.pkl")
    model = pickle.loads((tmp_path / "model.pkl").read_bytes())
    assert model.estimator.node == result.to_dict()["model"]["chosen"]["node"]
    assert list(model.predict(pd.DataFrame({"site": ["b", "d"], "x": [0.0, 0.0]}))) == ["yes", "no"]


def test_the_methods_paragraph_says_how_each_was_tuned(table, tmp_path):
    result = fairtrial.run(table[["site", "x", "y"]], target="y", plan=2, jobs=1)
    text = fairtrial.report(result, out=tmp_path / "r.md").read_text()
    assert "While tuning boosting, a fit could stop" in text
    assert text.index("3 inner folds") < text.index("out-of-bag rows (forest: node in")
