"""Small tables on which other tools have gone wrong. Those about splits alone are in tests/splits."""

import numpy as np
import pandas as pd
import pytest

import fairtrial
from tests.reading import metric, pair, scores, systems, warned


def test_leave_one_out_pools_its_errors(command, write):
    table = write("t.csv", "x,y\n0.1,1\n0.4,5\n0.2,2\n0.9,9\n")
    result = command("run", table, "--target", "y", "--learners", "baseline", "--plan", "loo", "--json").json
    assert scores(result, "rmse")["baseline"] == pytest.approx(4.150, abs=5e-4)
    assert scores(result, "r2")["baseline"] == pytest.approx(-0.778, abs=5e-4)
    assert scores(result, "mae")["baseline"] == pytest.approx(3.667, abs=5e-4)


def test_a_class_too_rare_for_the_plan_is_named(refused, write):
    table = write("t.csv", pd.DataFrame({"x": np.linspace(0, 1, 7), "y": list("aaabbbc")}))
    message = refused("run", table, "--target", "y", "--plan", "3")
    assert 'class "c" has 1 row' in message
    assert "merge" in message


def test_more_folds_than_rows_gives_both_numbers(refused, write):
    table = write("t.csv", pd.DataFrame({"x": np.linspace(0, 1, 6), "y": list("aaabbb")}))
    assert "6 rows, too few for 10 folds" in refused("run", table, "--target", "y", "--plan", "10")


@pytest.mark.slow
def test_a_metric_that_one_learner_cannot_give_is_said_so_and_not_ranked(visits):
    result = fairtrial.run(visits, target="relapse", learners="svm,linear,baseline", metrics="log-loss", plan="3x5")
    assert systems(result)["svm"]["score"] is None
    assert "svm has no log-loss" in warned(result)["undefined-metric"]
    assert metric(result)["best"] == ["linear"]
    assert [(entry["a"], entry["b"]) for entry in metric(result)["pairs"]] == [("linear", "baseline")]


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("None", "Mild", "Severe"), ("NA", "DE", "FR")])
def test_none_and_namibia_stay_categories(command, write, labels):
    table = write("t.csv", ["kind,y", *(f"{label},{label}" for label in labels * 10)])
    result = command("run", table, "--target", "y", "--learners", "tree:leaf=1", "--json").json
    assert result["data"]["classes"] == dict.fromkeys(labels, 10)
    assert result["data"]["missing_cells"] == 0


@pytest.mark.slow
def test_a_row_number_in_a_sorted_file_is_left_out(command, write):
    noise = np.random.default_rng(1).normal(size=100)
    table = write("t.csv", pd.DataFrame({"n": range(1, 101), "x": noise, "y": ["a"] * 50 + ["b"] * 50}))
    run = ("run", table, "--target", "y", "--learners", "tree:leaf=1", "--json")
    result = command(*run).json
    assert result["data"]["features"] == ["x"]
    assert '"n"' in warned(result)["id-column"]
    assert scores(result)["tree:leaf=1"] < 0.7
    assert scores(command(*run, "--keep", "n").json)["tree:leaf=1"] > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("plan", ["2x3", "holdout:0.3"])
def test_one_learner_under_two_names_is_never_told_apart(visits, plan):
    result = fairtrial.run(visits, target="relapse", learners={"a": "linear", "b": "linear"}, plan=plan, margin=0.01)
    assert (pair(result)["diff"], pair(result)["p"], pair(result)["verdict"]) == (0, 1, "undecided")
    assert "identical-systems" in warned(result)
