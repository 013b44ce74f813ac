"""Reading a result from Python."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.tree import DecisionTreeClassifier

import fairtrial

RNG = np.random.default_rng(3)
OLD = RNG.integers(0, 6, 40).astype(float)
NEW = OLD + RNG.integers(-1, 3, 40)
SCORES = {"old": OLD, "new": NEW}


def test_a_pair_is_about_its_first_system_whichever_leads():
    result = fairtrial.compare(SCORES, test="t")
    for a, b, verdict in [("new", "old", "better"), ("old", "new", "worse")]:
        pair, expected = result.pair(a, b), stats.ttest_rel(SCORES[a], SCORES[b])
        assert (pair.a, pair.b, pair.verdict) == (a, b, verdict)
        assert (pair.p, pair.statistic) == pytest.approx((expected.pvalue, expected.statistic))
        assert (pair.low, pair.high) == pytest.approx(tuple(expected.confidence_interval()))
        assert (pair.wins, pair.losses) == ((SCORES[a] > SCORES[b]).sum(), (SCORES[a] < SCORES[b]).sum())


def fields(pair):
    flat = dataclasses.asdict(pair)
    return flat | (flat.pop("bayes") or {}) | {"bayes": None, "withheld": ",".join(pair.withheld)}


@pytest.mark.slow
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(
    ("function", "given"),
    [
        *((fairtrial.compare, {"test": test}) for test in ("t", "wilcoxon", "sign")),
        *((fairtrial.compare, {"test": test, "folds": 5}) for test in ("corrected-t", "t", "wilcoxon", "sign")),
        *((fairtrial.rank, {"test": test}) for test in ("wilcoxon", "nemenyi", "sign", "t")),
    ],
)
def test_a_turned_pair_is_the_one_that_a_baseline_gives(function, given, lower):
    margin = 0.4 if function is fairtrial.compare else None
    one, other = (function(SCORES, baseline=name, margin=margin, lower_is_better=lower, **given) for name in SCORES)
    assert (one.metrics[0].pairs[0].a, other.metrics[0].pairs[0].a) == ("new", "old")
    expected = fields(other.metrics[0].pairs[0])
    if given["test"] in ("wilcoxon", "sign"):
        expected["statistic"] = None
    assert fields(one.pair("old", "new")) == pytest.approx(expected)


def test_systems_and_pairs_on_any_metric():
    truth = np.arange(40.0)
    result = fairtrial.compare({"near": truth + 1, "far": truth + OLD + 2}, reference=truth, metrics=["rmse", "mae"])
    assert [metric.name for metric in result.metrics] == ["rmse", "mae"]
    assert result.best == ("near",)
    assert result.system("far").score == pytest.approx(np.sqrt(((OLD + 2) ** 2).mean()))
    assert result.system("far", metric="mae").score == pytest.approx(OLD.mean() + 2)
    assert result.pair("far", "near", metric="mae").diff == pytest.approx(OLD.mean() + 1)
    assert result.pair("far", "near", metric="mae").verdict == "worse"


@pytest.mark.parametrize(
    ("ask", "said"),
    [
        (lambda result: result.system("nwe"), 'no system "nwe". Did you mean "new"'),
        (lambda result: result.pair("new", "old", metric="maen"), 'no metric "maen". Did you mean "mean"'),
        (lambda result: result.pair("new", "new"), "two different systems"),
        (lambda result: result.pair("new", "third"), "only the pairs with the baseline, old"),
        (lambda result: result.require(), "no claim"),
        (lambda result: result.to_frame("splits"), "no score for each split"),
        (lambda _: fairtrial.power(effect=1, sd=1).pair("a", "b"), "compares no systems"),
    ],
)
def test_what_a_result_lacks_is_explained(ask, said):
    with pytest.raises(fairtrial.InputError, match=said):
        ask(fairtrial.compare(SCORES | {"third": OLD[::-1]}, baseline="old"))


def test_a_pair_with_an_unscored_system_says_why():
    gold = ["yes", "no", "no"] * 5
    result = fairtrial.compare({"never": ["no"] * 15, "right": gold}, reference=gold, metrics="precision")
    assert result.system("never").score is None
    with pytest.raises(fairtrial.InputError, match="never has no precision: it predicts no"):
        result.pair("right", "never")


def test_require_passes_only_established_claims():
    fairtrial.compare(SCORES, claim="new > old").require()
    result = fairtrial.compare(SCORES, claim=["new > old", "old > new"])
    assert [claim.established for claim in result.claims] == [True, False]
    with pytest.raises(AssertionError) as raised:
        result.require()
    assert isinstance(raised.value, fairtrial.ClaimError)
    assert isinstance(raised.value, fairtrial.FairtrialError)
    assert str(raised.value).startswith("The claim 'old > new' is not established on score. new scores higher than old")


def broken(rows):
    raise RuntimeError("no licence")


def test_a_failed_learner_is_listed_and_its_claim_is_not_established(visits):
    learners = {"knn": "knn:k=3", "broken": broken}
    with pytest.warns(RuntimeWarning, match="no licence") as caught:
        result = fairtrial.run(visits, target="relapse", learners=learners, plan=2, claim="knn > broken")
    assert caught[0].filename == __file__
    assert [(failure.learner, failure.split) for failure in result.failures] == [("broken", 1)]
    with pytest.raises(fairtrial.ClaimError, match="no licence"):
        result.require()
    with pytest.raises(fairtrial.InputError, match="broken failed on split 1"):
        result.pair("knn", "broken")


def test_the_frame_of_splits_has_scikit_learn_s_scores(visits):
    models = {"linear": LogisticRegression(), "tree": DecisionTreeClassifier(random_state=0)}
    found = {name: cross_validate(model, visits[["marker"]], visits.relapse) for name, model in models.items()}
    table = fairtrial.compare(found).to_frame("splits").pivot(index="split", columns="name", values="score")
    assert table.index.tolist() == [1, 2, 3, 4, 5]
    assert table.to_dict("list") == {name: scores["test_score"].tolist() for name, scores in found.items()}


def test_the_splits_of_a_run_are_those_of_its_predictions(visits):
    result = fairtrial.run(visits, target="relapse", learners="baseline,knn:k=3", plan="2x3", metrics="accuracy")
    rows = result.to_frame("predictions")
    expected = (rows.truth == rows.prediction).groupby([rows.learner, rows.split]).mean()
    assert result.to_frame("splits").set_index(["name", "split"]).score.to_dict() == pytest.approx(expected.to_dict())


def test_the_splits_of_several_tables_name_their_table(visits):
    result = fairtrial.run([visits[:60], visits[60:]], target="relapse", learners="baseline,knn:k=3", plan=2)
    assert pd.crosstab(*(result.to_frame("splits")[key] for key in ("dataset", "name"))).shape == (2, 2)


def test_a_loaded_result_reads_as_the_first(tmp_path):
    result = fairtrial.compare(SCORES, claim="new > old", out=tmp_path)
    loaded = fairtrial.load(tmp_path)
    assert (loaded.metrics, loaded.claims, loaded.warnings) == (result.metrics, result.claims, result.warnings)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "place"),
    [
        (lambda document: document["data"].pop("format"), "data.format"),
        (lambda document: document["data"].update(references="two"), "data.references"),
        (lambda document: document["metrics"][0]["pairs"][0].update(verdict="great"), "metrics.0.pairs.0.verdict"),
        (lambda document: document.update(kind="sweep"), "data.source"),
        (lambda document: document.update(kind="duel"), "kind"),
    ],
)
def test_a_body_that_does_not_fit_its_kind_is_refused_with_the_place(write, damage, place):
    document = fairtrial.compare(SCORES).to_dict()
    assert fairtrial.load(write("whole.json", json.dumps(document))).best == ("new",)
    damage(document)
    with pytest.raises(fairtrial.InputError, match=f"is damaged at {place}: "):
        fairtrial.load(write("damaged.json", json.dumps(document)))


def test_a_failed_claim_speaks_only_of_its_own_pair():
    systems = {"a": [0, 1, 0, 1, 0, 1], "b": [1, 0, 0, 1, 1, 0], "c": [9] * 6}
    with pytest.raises(fairtrial.ClaimError, match=r"on score.\s+a and b are undecided") as failure:
        fairtrial.compare(systems, claim="A > b", test="t").require()
    assert "c is better" not in str(failure.value)
