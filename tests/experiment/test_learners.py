import os
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairtrial
from fairtrial.experiment.learners.builtin import RECIPES
from tests.reading import metric, pair, scores, systems, warned


def run(table, learners, **options):
    return fairtrial.run(table, **{"target": "relapse", "learners": learners, "plan": 3, "jobs": 1} | options)


def reviews(rows=90):
    rng = np.random.default_rng(0)
    liked = np.arange(rows) % 2
    text = [
        " ".join([*(f"w{word}" for word in rng.integers(0, 3000, 12)), *["great" if up else "awful"] * 3])
        for up in liked
    ]
    return pd.DataFrame({"text": text, "relapse": liked})


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in RECIPES if name != "baseline"])
@pytest.mark.parametrize("problem", ["classification", "regression", "sparse text"])
def test_each_builtin_learns(visits, name, problem):
    table = reviews() if problem == "sparse text" else visits
    if problem == "regression":
        table["relapse"] = 1000 + 300 * table["marker"]
    learner = {"forest": "forest:trees=15", "boosting": "boosting:leaves=4", "mlp": "mlp:epochs=60:hidden=16"}.get(
        name, name
    )
    if (name, problem) == ("naive-bayes", "regression"):
        with pytest.raises(fairtrial.FairtrialError, match="predicts classes"):
            run(table, name)
        return
    result = run(
        table, ["baseline", learner], plan="holdout:0.4", metrics="mae" if problem == "regression" else "accuracy"
    )
    assert metric(result)["systems"][0]["name"] == learner
    assert abs(pair(result)["diff"]) > (80 if problem == "regression" else 0.05)
    assert len(systems(result)[learner]["chosen"]) == 1


@pytest.mark.slow
def test_workers_and_other_learners_change_no_score(visits):
    learners = ["forest:trees=5", "tree", "linear"]
    one, two = (run(visits, learners, plan="2x3", jobs=jobs, seed=7) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()
    more = run(visits, ["knn", *reversed(learners)], plan="2x3", seed=7)
    for name in learners:
        assert systems(more)[name]["split_scores"] == systems(one)[name]["split_scores"]
    assert scores(run(visits, learners, plan="2x3", seed=8)) != scores(one)


@pytest.mark.slow
def test_a_learner_that_draws_from_numpy_is_repeatable_and_leaves_its_state_alone(visits):
    class Coin(BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.random.choice(["yes", "no"], len(X))  # noqa: NPY002

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert scores(run(visits, Coin())) == scores(run(visits, Coin(), jobs=2))
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


@pytest.mark.slow
def test_a_bare_estimator_gets_encoded_columns_and_a_column_transformer_the_raw_ones(visits):
    by_name = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough"), LogisticRegression()
    )
    result = run(
        visits,
        {"bare": LogisticRegression(), "scaled": make_pipeline(StandardScaler(), LogisticRegression()), "own": by_name},
    )
    inputs = {name: learner["input"] for name, learner in result.to_dict()["plan"]["learners"].items()}
    assert inputs == {"bare": "encoded", "scaled": "encoded", "own": "raw"}
    assert scores(result)["bare"] == scores(result)["own"]


def test_a_vectoriser_gets_the_text_itself():
    table, pipeline = reviews(), make_pipeline(CountVectorizer(), LogisticRegression())
    assert scores(fairtrial.run(list(table.text), list(table.relapse), learners=pipeline, plan=3)) == {"Pipeline": 1}


@pytest.mark.slow
def test_a_plain_function_is_asked_once_for_each_row(visits):
    asked = []

    def rule(rows):
        asked.extend(rows.index)
        return np.where(rows["marker"] > 0.3, "yes", "no")

    result = run(visits, [rule, "baseline"], plan="2x3", jobs=2)
    assert sorted(asked) == list(range(120))
    assert scores(result)["rule"] == pytest.approx((rule(visits) == visits.relapse).mean())
    assert "undefined-metric" in warned(result)


@pytest.mark.slow
def test_do_these_features_help(visits):
    result = run(visits, "linear,linear:without=marker,linear:only=age+site", plan="5x5")
    assert pair(result, "linear", "linear:without=marker")["verdict"] == "better"
    assert pair(result, "linear:without=marker", "linear:only=age+site")["diff"] == 0


@pytest.mark.slow
def test_do_these_data_help(command, write):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1060, 30))
    table = pd.DataFrame(x).add_prefix("x").assign(y=x.sum(axis=1) + rng.normal(size=1060))
    more = write("more.csv", table[60:])
    result = command(
        "run",
        write("few.csv", table[:60]),
        "--target",
        "y",
        "--learners",
        f"old=ridge,new=ridge:extra={more}",
        "--claim",
        "new > old",
        "--json",
    )
    assert (result.status, result.json["n"]) == (0, 60)


@pytest.mark.slow
def test_every_form_of_input_gives_the_same_scores(visits):
    table = visits[["marker", "age"]]
    forms = [
        table,
        table.to_numpy(),
        table.to_numpy().tolist(),
        sparse.csr_array(table.to_numpy()),
        pl.DataFrame(table.to_dict("list")),
    ]
    found = [
        scores(fairtrial.run(form, visits.relapse, learners="linear", plan=3, metrics="log-loss")) for form in forms
    ]
    assert found == [pytest.approx(found[0])] * 5


@pytest.mark.slow
@pytest.mark.parametrize(("grid", "edge"), [([1e3, 1e4, 1e5], True), ([1e-3, 1, 1e3], False)])
def test_a_grid_whose_edge_keeps_winning_is_warned_of(visits, grid, edge):
    visits["relapse"] = visits["marker"] + np.random.default_rng(5).normal(size=120)
    result = run(visits, fairtrial.Tuned(Ridge(), {"alpha": grid}))
    assert ("grid-edge" in warned(result)) == edge


class Fragile(BaseEstimator):
    def __init__(self, way="raise"):
        self.way = way

    def fit(self, X, y):
        if self.way == "exit":
            os._exit(9)
        if self.way == "raise":
            raise RuntimeError("out of luck")
        return self

    def predict(self, X):
        return {"short": ["yes"], "unknown": ["maybe"] * len(X)}[self.way]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "cause"),
    [("raise", "RuntimeError: out of luck"), ("short", "shape"), ("unknown", '"maybe"'), ("exit", "worker died")],
)
def test_a_failing_learner_is_named_and_the_others_keep_their_results(visits, way, cause):
    with pytest.warns(RuntimeWarning, match="frail failed on split 1"):
        result = run(visits, {"frail": Fragile(way), "base": "baseline"}, jobs=2 if way == "exit" else 1)
    (failure,) = result.to_dict()["failures"]
    assert (failure["learner"], failure["split"]) == ("frail", 1)
    assert cause in failure["error"]
    assert list(scores(result)) == ["base"]


def test_with_no_learner_left_the_failure_is_an_error(visits):
    with pytest.raises(fairtrial.FairtrialError, match=r"Fragile failed on split 1.*out of luck"):
        run(visits, Fragile())


def test_the_saved_model_predicts_from_raw_rows(visits, write, command, tmp_path):
    table, file = write("visits.csv", visits), tmp_path / "model.pkl"
    outcome = command(
        "run", table, "--target", "relapse", "--learners", "baseline,linear:C=1", "--plan", "3", "--save-model", file
    )
    assert "The score describes the method, not that one model." in outcome.words
    model, features = pickle.loads(file.read_bytes()), visits.drop(columns="relapse")
    columns = make_column_transformer(
        (StandardScaler(), ["marker", "age"]), (OneHotEncoder(handle_unknown="ignore"), ["site"])
    )
    expected = make_pipeline(columns, LogisticRegression()).fit(features, visits.relapse)
    new = features[["site", "age", "marker"]].head(5).assign(site=["north", "west", "east", "east", "south"])
    assert model.predict_proba(new) == pytest.approx(expected.predict_proba(new[features.columns]), abs=1e-6)
    assert list(model.predict(table)) == list(expected.predict(features))
