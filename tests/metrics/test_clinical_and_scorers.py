import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics as peer
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVC

import fairtrial
from fairtrial import InputError
from fairtrial.core.predictions import Items
from fairtrial.metrics.custom import OUR_NAMES
from fairtrial.metrics.metric import MetricOptions, UndefinedScoreError
from fairtrial.metrics.registry import find_metric


def sensitivity_at(truth, risk, weights):
    alarms, found, _ = peer.roc_curve(truth, risk, sample_weight=weights, drop_intermediate=False)
    return found[alarms <= 0.2 + 1e-12].max()


def slope(truth, risk, weights):
    return sm.GLM(truth, sm.add_constant(logit(risk)), sm.families.Binomial(), freq_weights=weights).fit().params[1]


OF_RISKS = {
    "specificity": lambda y, p, w: peer.recall_score(y, p > 0.5, pos_label=0, sample_weight=w),
    "npv": lambda y, p, w: peer.precision_score(y, p > 0.5, pos_label=0, sample_weight=w),
    "sensitivity": lambda y, p, w: peer.recall_score(y, p > 0.5, sample_weight=w),
    "f1:0": lambda y, p, w: peer.f1_score(y, p > 0.5, pos_label=0, sample_weight=w),
    "sensitivity@0.8": sensitivity_at,
    "calibration-slope": slope,
}


@pytest.mark.parametrize("name", OF_RISKS)
@pytest.mark.parametrize("seed", range(6))
def test_clinical_metrics_equal_their_peers(name, seed):
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 1.5, 80)
    truth, risk = (rng.random(80) < expit(odds)).astype(int), expit(odds * (seed + 1) / 2).round(2).clip(0.01, 0.99)
    weights = rng.integers(4, size=80).astype(float) if seed % 2 else np.ones(80)
    items = Items(truth, (risk > 0.5).astype(int), np.column_stack([1 - risk, risk]))
    found = find_metric(name, "labels", MetricOptions(("0", "1"), 1)).score(items, weights)
    assert found == pytest.approx(OF_RISKS[name](truth, risk, weights))


@pytest.mark.parametrize(("name", "weighting"), [("kappa", None), ("kappa-quadratic", "quadratic")])
@pytest.mark.parametrize("seed", range(4))
def test_kappa_is_scikit_learn_s(name, weighting, seed):
    rng = np.random.default_rng(seed)
    truth, weights = rng.integers(4, size=90), rng.random(90)
    predicted = (truth + rng.integers(-1, 2, 90)).clip(0, 3)
    # In the order of text, which is not that of the grades.
    classes, place = ("1.5", "10.5", "2.5", "3.5"), np.array([0, 2, 3, 1])
    found = find_metric(name, "labels", MetricOptions(classes)).score(Items(place[truth], place[predicted]), weights)
    assert found == pytest.approx(peer.cohen_kappa_score(truth, predicted, weights=weighting, sample_weight=weights))


def test_what_has_no_value_is_never_a_number():
    with pytest.raises(InputError, match="needs the order of the classes"):
        find_metric("kappa-quadratic", "labels", MetricOptions(("high", "low", "mid")))
    with pytest.raises(UndefinedScoreError, match="a true value is 0"):
        find_metric("mape", "numbers", MetricOptions()).score(Items(np.array([0.0, 1]), np.ones(2)))
    risk = np.array([0.1, 0.2, 0.7, 0.9])
    with pytest.raises(UndefinedScoreError, match="without a mistake"):
        metric = find_metric("calibration-slope", "labels", MetricOptions(("0", "1"), 1))
        metric.score(Items(np.array([0, 0, 1, 1]), None, np.column_stack([1 - risk, risk])))


def test_a_steeper_calibration_slope_is_never_called_better():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 1.5, 600)
    truth = (rng.random(600) < expit(odds)).astype(int)
    systems = {"timid": expit(odds / 3), "right": expit(odds)}
    result = fairtrial.compare(
        systems, reference=truth, metrics="calibration-slope", resamples=200, claim="timid > right"
    )
    assert [system.name for system in result.metrics[0].systems] == ["right", "timid"]
    assert result.system("right").low < 1 < result.system("right").high < result.system("timid").low
    assert (result.pair("timid", "right").verdict, result.claims[0].established) == ("undecided", False)
    assert "Higher is better" not in result.to_text()


rng = np.random.default_rng(0)
X = rng.normal(size=(90, 2))
SIGNAL = X[:, 0] + rng.normal(size=90)
TWO, THREE, COUNTS = (SIGNAL > 0.3).astype(int), np.digitize(SIGNAL, [-0.5, 0.5]), np.exp(SIGNAL / 2)
OF_NUMBERS = [name for name in OUR_NAMES if name.endswith("error")]
CASES = [
    *((name, TWO, LogisticRegression()) for name in OUR_NAMES if name not in OF_NUMBERS),
    *((name, COUNTS, PoissonRegressor()) for name in [*OF_NUMBERS, "neg_mean_poisson_deviance", "explained_variance"]),
    *((name, THREE, LogisticRegression()) for name in ("f1_weighted", "roc_auc_ovo", "neg_log_loss", "top_k_accuracy")),
    (peer.get_scorer("roc_auc"), TWO, SVC()),
    (peer.get_scorer("neg_log_loss"), TWO, LogisticRegression()),
    (peer.make_scorer(peer.fbeta_score, beta=2, pos_label=0), TWO, SVC()),
    (
        peer.make_scorer(peer.average_precision_score, response_method="predict_proba", pos_label=0),
        TWO,
        LogisticRegression(),
    ),
    (peer.make_scorer(lambda y, said: np.abs(y - said).max(), greater_is_better=False), COUNTS, PoissonRegressor()),
]


@pytest.mark.parametrize(("scorer", "y", "model"), CASES, ids=lambda value: value if isinstance(value, str) else "")
def test_a_scorer_gives_scikit_learn_s_scores_and_is_never_negated(scorer, y, model):
    expected = cross_val_score(model, X, y, cv=KFold(3), scoring=scorer)
    result = fairtrial.run(X, y, learners={"it": model}, plan=KFold(3), metrics=scorer, jobs=1)
    is_loss = peer.get_scorer(scorer)._sign < 0
    assert result.metrics[0].higher_is_better != is_loss
    found = result.system("it", metric=scorer if isinstance(scorer, str) else None)
    assert found.split_scores == pytest.approx(-expected if is_loss else expected)


def test_compare_takes_scorers_too():
    said = {"a": COUNTS + X[:, 1] / 9}
    result = fairtrial.compare(
        said, reference=COUNTS, metrics=["neg_mean_squared_error", "neg_max_error"], resamples=20
    )
    assert [(one.name, one.higher_is_better) for one in result.metrics] == [("mse", False), ("max_error", False)]
    assert result.metrics[1].systems[0].score == pytest.approx(np.abs(X[:, 1] / 9).max())


def test_a_scorer_that_needs_the_model_is_refused():
    with pytest.raises(InputError, match="takes a model"):
        fairtrial.run(X, TWO, metrics=lambda estimator, X, y: 1.0)
