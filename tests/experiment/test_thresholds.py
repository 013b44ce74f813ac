import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, KFold, cross_val_predict, cross_val_score

import fairtrial
from fairtrial import InputError
from tests.reading import metric, warned

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 2))
Y = np.where(rng.random(600) < 1 / (1 + np.exp(2.6 - 1.5 * X[:, 0])), "ill", "well")
COST = {"ill": {"ill": 0, "well": 10}, "well": {"ill": 1, "well": 0}}
FOLDS = KFold(3)


def run(y=Y, learners=None, **options):
    return fairtrial.run(
        X, y, learners=learners or {"it": LogisticRegression()}, **{"plan": FOLDS, "jobs": 1} | options
    )


def test_a_fixed_threshold_is_scikit_learn_s():
    peer = FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label="ill")
    expected = cross_val_score(peer, X, Y, cv=FOLDS, scoring="balanced_accuracy")
    result = run(threshold=0.2, metrics="balanced-accuracy")
    assert result.system("it").split_scores == pytest.approx(expected)
    assert 'Rows were called "ill" from a probability of 0.2.' in result.to_text()


def test_costs_imply_elkan_s_threshold():
    assert metric(run(threshold="cost", cost=COST)) == metric(run(threshold=1 / 11, cost=COST))


def test_costs_decide_among_many_classes():
    y = np.digitize(X[:, 0] + rng.normal(size=600), [-1, 1])
    cost = np.array([[0, 1, 1], [1, 0, 1], [9, 5, 0]])
    expected = (cross_val_predict(LogisticRegression(), X, y, cv=FOLDS, method="predict_proba") @ cost).argmin(axis=1)
    prices = {true: dict(enumerate(row.tolist())) for true, row in enumerate(cost)}
    assert list(run(y, threshold="cost", cost=prices).to_frame("predictions").prediction) == list(expected)


@pytest.mark.slow
def test_under_a_dear_miss_logistic_regression_wins_only_with_a_threshold():
    options = {"learners": "linear,baseline", "cost": COST, "plan": "3x5"}
    usual = run(**options)
    assert "--threshold cost" in warned(usual)["costs-ignored"]
    for threshold in ("cost", "tuned"):
        result = run(threshold=threshold, **options)
        assert result.pair("linear", "baseline").verdict == "better"
        assert result.system("linear").score < 0.7 * usual.system("linear").score
        assert result.system("baseline").score == pytest.approx((Y == "well").mean(), abs=0.01)
        assert "costs-ignored" not in warned(result)


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["linear", "ridge", "knn", "forest:trees=50", "boosting", "xgboost"])
def test_a_tuned_threshold_finds_a_rare_class_and_is_saved_with_the_model(learner, tmp_path):
    file = tmp_path / "model.pkl"
    result = run(learners={"it": learner}, threshold="tuned", metrics=["auc", "f1"], save_model=file)
    assert result.system("it", metric="f1").score > 0.22
    assert all("threshold" in one for one in result.system("it").chosen)
    model = pickle.loads(file.read_bytes())
    assert (model.predict(X) == "ill").mean() > 0.08
    if learner != "ridge":
        assert list(model.predict(X) == "ill") == list(model.predict_proba(X)[:, 0] >= model.settings["threshold"])


def test_settings_are_tuned_under_the_threshold():
    # At 0.5 neither finds a row, and the first would win the tie.
    learner = fairtrial.Tuned(LogisticRegression(), {"C": [1e-6, 0.01]})
    chosen = run(learners={"it": learner}, threshold=0.15, metrics="balanced-accuracy").system("it").chosen
    assert chosen == ({"C": 0.01},) * 3


def test_a_learner_without_probabilities_is_named():
    assert "ridge, which gives no probabilities" in warned(run(learners="ridge,linear", threshold=0.2))["no-threshold"]


def test_another_threshold_finds_no_stored_fit(tmp_path):
    scores = [run(threshold=threshold, out=tmp_path).system("it").score for threshold in (None, 0.1, 0.2, "tuned")]
    assert scores == [run(threshold=threshold).system("it").score for threshold in (None, 0.1, 0.2, "tuned")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.5}, "between 0 and 1"),
        ({"threshold": "best"}, "between 0 and 1"),
        ({"threshold": "cost"}, "Pass cost=FILE"),
        ({"threshold": "tuned", "metrics": "auc"}, "a metric that scores decisions"),
        ({"threshold": 0.3, "y": np.arange(600) % 3}, "parts two classes"),
        ({"threshold": 0.3, "y": X[:, 0], "learners": "ridge"}, "the task is regression"),
    ],
)
def test_a_threshold_that_cannot_apply_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        run(**options)
