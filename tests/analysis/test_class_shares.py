"""What other class shares would do to a learner's score, against fitting it again with other shares."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fairtrial
from fairtrial.analysis.designs.class_shares import ShareEffects, share_variances
from fairtrial.core.predictions import Items
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric


def table(shares, rows, gap=1.2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), rows, p=shares)
    return rng.normal(size=(rows, len(shares))) + gap * np.eye(len(shares))[y], y


def effects(model, x, y, metric="balanced-accuracy", learns=True):
    chances = model.predict_proba(x) if hasattr(model, "predict_proba") else None
    found = find_metric(metric, "labels", MetricOptions(tuple("abc"[: y.max() + 1]), positive=1))
    return ShareEffects.of(found, Items(y, model.predict(x), chances), Sampling(), 1, learns)


@pytest.mark.parametrize(
    ("learner", "shares", "gap", "tolerance"),
    [
        (LogisticRegression, (0.85, 0.15), 1.2, 0.1),
        (LogisticRegression, (0.7, 0.2, 0.1), 1.2, 0.1),
        (RidgeClassifier, (0.9, 0.1), 1.7, 0.15),
        (RidgeClassifier, (0.8, 0.1, 0.1), 1.7, 0.35),
    ],
)
def test_the_slopes_are_those_of_a_refit_with_other_shares(learner, shares, gap, tolerance):
    x, y = table(shares, 20_000, gap)

    def refitted(label, shift):
        return balanced_accuracy_score(y, learner().fit(x, y, sample_weight=np.exp(shift * (y == label))).predict(x))

    found = effects(learner().fit(x, y), x, y)
    slopes = [(refitted(label, 0.25) - refitted(label, -0.25)) / 0.5 for label in range(len(shares))]
    assert found.trained * np.sqrt(np.bincount(y)) == pytest.approx(slopes, rel=tolerance, abs=0.003)


@pytest.mark.parametrize(("shares", "cancel"), [((0.8, 0.2), True), ((0.5, 0.5), False)])
def test_thresholds_cancel_only_where_they_are_seen_to_follow_the_shares(shares, cancel):
    """On even classes, a learner that weights them looks just like one that does not."""
    x, y = table(shares, 2000)
    found = dict.fromkeys("ab", effects(LogisticRegression().fit(x, y), x, y, "recall"))
    alone = share_variances(found, "a", None)[1]
    assert alone > 0
    assert share_variances(found, "a", "b")[1] == pytest.approx(0 if cancel else alone)


def test_a_learner_that_weights_uneven_classes_is_seen_not_to_follow_them():
    x, y = table((0.8, 0.2), 2000)
    assert not effects(LogisticRegression(class_weight="balanced").fit(x, y), x, y, "recall").follows


def test_a_rule_that_never_changes_its_mind_has_no_threshold_to_move():
    x, y = table((0.8, 0.2), 2000)
    assert not effects(LogisticRegression().fit(x, y), x, y, learns=False).trained.any()


def test_a_sample_s_class_shares_do_not_decide_between_plain_and_weighted():
    """The classes are even, but this sample has 276 of one and 224 of the other."""
    x, y = table((0.5, 0.5), 500, 0.5, seed=4)
    learners = {"plain": LogisticRegression(), "weighted": LogisticRegression(class_weight="balanced")}
    pair = fairtrial.run(x, y, learners=learners, metrics="recall", positive=1, jobs=1).pair("plain", "weighted")
    assert abs(pair.diff) > 0.05
    assert pair.verdict == "undecided"


def test_probabilities_of_0_and_1_show_no_threshold():
    x, y = table((0.9, 0.1), 1000)
    own = fairtrial.run(x, y, learners="knn:k=1", metrics="specificity", jobs=1).system("knn:k=1")
    assert own.se < 1.5 * np.sqrt(own.score * (1 - own.score) / 900)


def test_a_metric_of_one_s_own_need_not_take_shifted_predictions():
    def precision(truth, predicted):
        hits = [int(true) for true, said in zip(truth, predicted, strict=True) if said == 1]
        return sum(hits) / len(hits)

    def barely(rows):
        return np.column_stack([chances := np.where(np.asarray(rows)[:, 0] > 0, 0.49, 0.51), 1 - chances])

    x, y = table((0.5, 0.5), 400)
    result = fairtrial.run(x, y, learners={"it": barely}, metrics=precision, higher="precision", plan=5, jobs=1)
    assert result.system("it").score == pytest.approx(y[x[:, 0] > 0].mean(), abs=0.02)


def test_many_small_classes_do_not_hide_a_large_lead():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(100), 10)
    x = 1.5 * rng.normal(size=(100, 8))[y] + rng.normal(size=(1000, 8))
    learners = {"ridge": RidgeClassifier(), "bayes": "naive-bayes"}
    result = fairtrial.run(x, y, task="classification", learners=learners, metrics="balanced-accuracy", jobs=1)
    assert result.pair("bayes", "ridge").low > 0.15


class Coin(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.classes_, self.rng_ = np.unique(y), np.random.default_rng(int(abs(np.asarray(x).sum()) * 1e6))
        return self

    def predict(self, x):
        return self.rng_.choice(self.classes_, len(x))


@pytest.mark.parametrize("seed", range(4))
def test_a_coin_has_no_threshold_to_move(seed):
    x, y = table((0.9, 0.1), 500, seed=seed)
    assert fairtrial.run(x, y, learners={"coin": Coin()}, metrics="specificity", jobs=1).system("coin").se < 0.04


def test_a_close_verdict_on_a_learner_that_crowds_out_classes_is_withheld(tmp_path):
    rng, y = np.random.default_rng(0), np.repeat(np.arange(25), 80)
    x = 2.2 * rng.normal(size=(25, 4))[y] + rng.normal(size=(2000, 4))
    share = RidgeClassifier().fit(x, y).score(x, y) + 0.05
    x = np.column_stack([x, np.where(rng.random(2000) < share, y, (y + 1) % 25)])
    learners = {
        "ridge": make_pipeline(FunctionTransformer(lambda rows: np.asarray(rows)[:, :4]), RidgeClassifier()),
        "rule": lambda rows: np.asarray(rows)[:, 4].astype(int),
        "baseline": "baseline",
    }
    options = {"task": "classification", "learners": learners, "metrics": "accuracy", "jobs": 1}
    result = fairtrial.run(x, y, out=tmp_path / "run", **options)
    for found in (result, fairtrial.compare(tmp_path / "run/predictions.csv", metrics="accuracy")):
        assert found.pair("rule", "ridge").withheld == ("crowded-classes",)
        assert found.pair("ridge", "baseline").verdict == "better"
    assert fairtrial.run(x, y, accept="crowded-classes", **options).pair("rule", "ridge").verdict == "better"
