"""Classification and regression metrics against scikit-learn and SciPy."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import MetricOptions, UndefinedScoreError
from fairtrial.metrics.registry import find_metric

OF_LABELS = {
    "accuracy": sk.accuracy_score,
    "balanced-accuracy": sk.balanced_accuracy_score,
    "f1-macro": functools.partial(sk.f1_score, average="macro"),
    "f1-micro": functools.partial(sk.f1_score, average="micro"),
    "mcc": sk.matthews_corrcoef,
    "f1": functools.partial(sk.f1_score, labels=[1], average="macro"),
    "precision": functools.partial(sk.precision_score, labels=[1], average="macro"),
    "recall": functools.partial(sk.recall_score, labels=[1], average="macro"),
}
OF_PROBABILITIES = {
    "log-loss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "auc": functools.partial(sk.roc_auc_score, multi_class="ovr"),
    "average-precision": sk.average_precision_score,
}
OF_NUMBERS = {
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "median-ae": sk.median_absolute_error,
    "r2": sk.r2_score,
    "pearson": lambda a, b: stats.pearsonr(a, b)[0],
    "spearman": lambda a, b: stats.spearmanr(a, b)[0],
}
SEEDS = st.integers(0, 10_000)


@pytest.mark.slow
@given(SEEDS, st.integers(2, 4), st.booleans())
def test_classification_metrics(seed, classes, weighted):
    rng = np.random.default_rng(seed)
    truth, predicted = (np.concatenate([range(classes), rng.integers(classes, size=30)]) for _ in range(2))
    votes = rng.integers(1, 4, (len(truth), classes))
    beliefs = votes / votes.sum(axis=1, keepdims=True)
    weights = rng.uniform(0.1, 3, len(truth)) if weighted else None
    items, names = Items(truth, predicted, beliefs), tuple("abcd"[:classes])
    for name, peer in OF_LABELS.items():
        ours = find_metric(name, "labels", MetricOptions(names, positive=1)).score(items, weights)
        assert ours == pytest.approx(peer(truth, predicted, sample_weight=weights)), name
    for name, peer in OF_PROBABILITIES.items():
        ours = find_metric(name, "labels", MetricOptions(names, 1 if classes == 2 else None)).score(items, weights)
        assert ours == pytest.approx(peer(truth, beliefs[:, 1] if classes == 2 else beliefs, sample_weight=weights)), (
            name
        )


@pytest.mark.slow
@given(SEEDS, st.sampled_from([0, 1e9]))
def test_regression_metrics_count_a_weight_as_so_many_copies(seed, offset):
    rng = np.random.default_rng(seed)
    truth, predicted = rng.integers(0, 8, (2, 25)) + float(offset)
    copies = rng.integers(0, 4, 25)
    for name, peer in OF_NUMBERS.items():
        ours = find_metric(name, "numbers", MetricOptions()).score(Items(truth, predicted), copies.astype(float))
        assert ours == pytest.approx(
            peer(truth.repeat(copies) - offset, predicted.repeat(copies) - offset), abs=1e-6
        ), name


def test_what_is_undefined_is_never_scored_zero():
    with pytest.raises(UndefinedScoreError, match='predicts no "b"'):
        find_metric("precision", "labels", MetricOptions(("a", "b"), 1)).score(
            Items(np.array([0, 1]), np.array([0, 0]))
        )
    for name in ("pearson", "spearman"):
        with pytest.raises(UndefinedScoreError):
            find_metric(name, "numbers", MetricOptions()).score(Items(np.arange(3.0), np.full(3, 0.1)))
