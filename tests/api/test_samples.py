"""pass@K and pass^K, with the item as the unit."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairtrial
from fairtrial import InputError
from fairtrial.metrics.attempts import pass_all, pass_at
from tests.logs import harness_lines, inspect_document
from tests.reading import metric, scores, warned

rng = np.random.default_rng(0)
SAMPLES = {
    name: {f"q{item}": (rng.random(rng.integers(3, 8)) < chance).tolist() for item, chance in enumerate(rng.random(30))}
    for name in "ab"
}
LONG = pd.DataFrame(
    [(name, item, passed) for name, items in SAMPLES.items() for item, each in items.items() for passed in each],
    columns=["model", "task_id", "passed"],
)


def over_all_draws(samples, k, test):
    return np.mean(list(map(test, itertools.combinations(samples, k))))


def test_the_estimators_equal_the_mean_over_all_draws():
    for n in range(1, 8):
        for passed, k in itertools.product(range(n + 1), range(1, n + 1)):
            samples = [True] * passed + [False] * (n - passed)
            assert pass_at(k, n, passed) == pytest.approx(over_all_draws(samples, k, any))
            assert pass_all(k, n, passed) == pytest.approx(over_all_draws(samples, k, all))
    assert pass_at(1000, 5000, 1) == pytest.approx(0.2)


@pytest.mark.parametrize("form", ["long", "files", "lists by id", "lists", "lists in a table"])
@pytest.mark.parametrize(("name", "test"), [("pass@3", any), ("pass^2", all)])
def test_each_item_counts_once_however_its_samples_come(form, name, test, write):
    given, options = SAMPLES, {}
    if form == "long":
        given, options = LONG.sample(frac=1, random_state=0), {"system": "model"}
    elif form == "files":
        given = [
            write(f"{model}.jsonl", rows.assign(completion="x = 1", result="ran").to_json(orient="records", lines=True))
            for model, rows in LONG.groupby("model")
        ]
    elif form == "lists":
        given = {model: list(items.values()) for model, items in SAMPLES.items()}
    elif form == "lists in a table":
        given = {
            model: write(f"{model}.jsonl", [json.dumps({"id": item, "score": each}) for item, each in items.items()])
            for model, items in SAMPLES.items()
        }
    result = fairtrial.compare(given, metrics=name, test="t", **options)
    a, b = ([over_all_draws(each, int(name[-1]), test) for each in items.values()] for items in SAMPLES.values())
    assert scores(result, name) == pytest.approx({"a": np.mean(a), "b": np.mean(b)})
    assert (result.to_dict()["n"], result.pair("a", "b").p) == (30, pytest.approx(stats.ttest_rel(a, b).pvalue))


def test_a_matrix_has_a_row_for_each_item():
    marks = np.array([[1, 0, 0], [0, 0, 0], [1, 1, 1], [0, 1, 0]])
    assert scores(fairtrial.compare({"a": marks}, metrics="pass@3")) == {"a": 0.75}
    assert fairtrial.compare({"a": [marks, 1 - marks]}, metrics="pass^3").system("a").run_scores == (0.25, 0.25)


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ({"x": [1, 0], "y": [1]}, {}, r'\(id "y"\) has 1 sample, but pass@2 needs 2'),
        ({"x": [1, 0], "y": [1, None]}, {"missing": "drop"}, r'\(id "y"\) has 1 sample'),
        ({"x": [1, 0], "y": [1, None]}, {}, '(?s)has no value.*missing="zero"'),
        ({"x": 1, "y": 0}, {}, "has 1 sample, and 1 more item too few"),
        ({"x": [1, 0], "y": [7, 9]}, {}, "outside 0 to 1"),
        ({"x": "a", "y": "b"}, {"reference": {"x": "a", "y": "c"}}, "counts the samples that passed"),
        ({"x": [1, 0], "y": [1, 1]}, {"metrics": "pass@k"}, "needs a number of samples"),
        ({"x": [1, 0], "y": [1, 1]}, {"metrics": "pass^0"}, "needs a number of samples"),
    ],
)
def test_what_gives_no_estimate_is_refused(given, options, message):
    with pytest.raises(InputError, match=message):
        fairtrial.compare({"a": given}, **{"metrics": "pass@2"} | options)


def test_partial_credit_does_not_pass_and_is_pointed_out():
    result = fairtrial.compare({"a": {"x": [0.5, 0.9], "y": [1, 0]}}, metrics="pass@2")
    assert (scores(result), "2 samples" in warned(result)["partial-scores"]) == ({"a": 0.5}, True)


def test_the_rows_of_several_systems_are_not_pooled_as_samples():
    assert scores(fairtrial.compare(LONG, metrics="pass@2")).keys() == set(LONG.model)
    even = LONG.groupby(["model", "task_id"]).head(3).rename(columns={"model": "llm"})
    with pytest.raises(InputError, match='system="llm"'):
        fairtrial.compare(even, metrics="pass@2")
    wide = pd.DataFrame({"id": [1, 1, 2, 2], "gpt": [1, 0, 1, 1], "success": [0, 0, 1, 1]})
    assert scores(fairtrial.compare(wide, samples=True, keep="success")) == {"gpt": 0.75, "success": 0.5}


def test_a_cost_beside_the_samples_is_averaged():
    table = LONG.assign(cost=np.where(LONG.model == "a", 2.0, 0.5))
    result = fairtrial.compare(table, system="model", value=["passed", "cost"], metrics="pass@2")
    assert scores(result, "cost") == {"a": 2, "b": 0.5}
    assert scores(result) == scores(fairtrial.compare(LONG, system="model", metrics="pass@2"), "pass@2")


EPOCHS = [["C", "I", "P", "I"], ["I", "I", "C", "C"], ["C", "I", "I", "P"], ["C", "C", "P", "C"]]


def inspect_log(write, name, reducers, epochs=EPOCHS):
    document = inspect_document(epochs)
    document["eval"]["config"] = {"epochs_reducer": reducers}
    return write(f"{name}.json", json.dumps(document))


@pytest.mark.parametrize(
    ("reducer", "items"),
    [
        ("mean", [0.75, 0.25, 0.5, 0.625]),
        ("median", [1, 0, 0.5, 0.75]),
        ("mode", [1, 0, 0.5, 1]),
        ("max", [1, 1, 1, 1]),
        ("min", [0, 0, 0, 0]),
        ("at_least_2", [1, 0, 0, 1]),
        ("pass_at_2", [1, 1 / 2, 1 / 2, 5 / 6]),
        ("pass_k_2", [1 / 2, 0, 0, 1 / 6]),
        ("majority", [1, 0]),
    ],
)
def test_inspect_s_reducers(write, reducer, items):
    result = fairtrial.compare(inspect_log(write, "log", [reducer]), missing="drop")
    assert (scores(result, "match"), result.to_dict()["n"]) == ({"log": pytest.approx(np.mean(items))}, len(items))


def test_logs_that_reduce_their_epochs_differently_are_compared_only_by_a_named_metric(write):
    logs = [inspect_log(write, "a", ["max"]), inspect_log(write, "b", ["mean", "min"])]
    with pytest.raises(InputError, match="mean different things"):
        fairtrial.compare(logs)
    assert scores(fairtrial.compare(logs, metrics="pass@1"), "pass@1") == {"a": 7 / 16, "b": 7 / 16}
    assert scores(fairtrial.compare(logs[1]), "match/min") == {"b": 0}
    assert "epochs-averaged" in warned(fairtrial.compare(inspect_log(write, "c", ["my_own"])))
    with pytest.raises(InputError, match="too few for pass_at_5"):
        fairtrial.compare(inspect_log(write, "d", ["pass_at_5"]))


def test_right_or_wrong_epochs_can_pass_a_gate_unchanged(write):
    epochs = [["C", "I"] * 200, ["C"] * 400]
    logs = [inspect_log(write, name, None, epochs) for name in ("old", "new")]
    assert fairtrial.compare(logs, claim="new >= old", margin=0.02).claims[0].established


def test_a_metric_that_the_harness_has_logged_keeps_its_name(write):
    log = write("m/samples_code.jsonl", harness_lines([[0.5, 1]], metric="pass@10"))
    assert metric(fairtrial.compare(log, metrics="pass@10"), "pass@10,none")["systems"][0]["score"] == 0.75
