"""What other class shares would do to a learner's score, against fitting it again with other shares."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from fairtrial.analysis.designs.class_shares import ShareEffects, share_variances
from fairtrial.core.predictions import Items
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric


def effects(items, classes):
    metric = find_metric("balanced-accuracy", "labels", MetricOptions(tuple("abc"[:classes])))
    return ShareEffects.of(metric, items, Sampling(), 1)


@pytest.mark.parametrize(
    ("shares", "form"), [((0.85, 0.15), "probabilities"), ((0.85, 0.15), "scores"), ((0.7, 0.2, 0.1), "probabilities")]
)
def test_the_slopes_are_those_of_a_refit_with_other_shares(shares, form):
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), 20_000, p=shares)
    x = rng.normal(size=(len(y), len(shares))) + 1.2 * np.eye(len(shares))[y]

    def refitted(label, shift):
        model = LogisticRegression().fit(x, y, sample_weight=np.exp(shift * (y == label)))
        return balanced_accuracy_score(y, model.predict(x))

    model = LogisticRegression().fit(x, y)
    beliefs = model.predict_proba(x) if form == "probabilities" else 7 * model.decision_function(x) + 3
    found = effects(Items(y, model.predict(x), **{form: beliefs}), len(shares))
    slopes = [refitted(label, 0.5) - refitted(label, -0.5) for label in range(len(shares))]
    assert found.trained * np.sqrt(np.bincount(y)) == pytest.approx(slopes, rel=0.1, abs=0.003)


def test_learners_that_move_alike_add_nothing_to_their_difference():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    scores = rng.normal(size=2000) + 1.5 * y
    cautious, eager = (effects(Items(y, (scores > cut) * 1, None, scores), 2) for cut in (1.6, -0.1))
    found = {"cautious": cautious, "twin": cautious, "eager": eager}
    assert share_variances(found, "cautious", "twin")[1] == 0
    assert share_variances(found, "cautious", "eager")[1] > 2 * share_variances(found, "cautious", None)[1] > 0
