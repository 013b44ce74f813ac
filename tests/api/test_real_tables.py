import json

import pytest

from tests.reading import scores, warned

TABLES = [
    "adult/adult.data",
    "bank-marketing/bank.csv",
    "bike-sharing/day.csv",
    "credit-g/credit-g.arff",
    "heart-scale/heart_scale",
    "parkinsons/parkinsons.data",
    "penguins/penguins.csv",
    "penguins/penguins_raw.csv",
    "power-plant/Folds5x2_pp.xlsx",
    "sms-spam/SMSSpamCollection",
    *(
        f"weka-arff/{name}.arff"
        for name in ["breast-cancer", "cpu", "diabetes", "glass", "ionosphere", "iris", "labor", "soybean", "vote"]
    ),
    "wine-quality/winequality-red.csv",
    "wine-quality/winequality-white.csv",
]
QUICK = ("--learners", "baseline,ridge:lambda=0.001", "--plan", "3", "--jobs", "1", "--json")


def test_no_table_is_missing_from_the_list(data):
    found = {
        f"{file.parent.name}/{name}"
        for file in data.glob("tables/*/expected.json")
        for name in json.loads(file.read_text())
    }
    assert found == set(TABLES)


@pytest.mark.parametrize("name", TABLES)
def test_each_table_runs_as_it_is_and_its_facts_hold(data, command, name):
    path = data / "tables" / name
    expected = json.loads(path.with_name("expected.json").read_text())[path.name]
    result = command("run", path, *([] if "heart" in name else ["--target", expected["target"]]), *QUICK).json
    facts, counts = result["data"], result["data"].get("classes", {}).values()
    found = {
        "task": facts["task"],
        "rows": result["n"],
        "columns": facts["columns"],
        "features": len(facts["features"]),
        "missing cells": facts["missing_cells"],
        "duplicate rows": facts["duplicate_rows"],
        "classes": len(counts),
        "majority share": max(counts, default=0) / result["n"],
        "rarest class": min(counts, default=0),
        "target mean": facts.get("target_mean"),
    }
    checked = {key: value for key, value in expected.items() if key not in ("target", "note", "sheets", "subjects")}
    assert {key: found[key] for key in checked} == pytest.approx(checked, abs=1e-4)
    assert result["metrics"][1]["systems"][0]["name"] != "baseline"
    if counts:
        assert scores(result)["baseline"] == pytest.approx(expected["majority share"], abs=0.02)


def test_nearest_neighbour_looks_good_by_row_and_not_by_subject(data, command):
    run = ("run", data / "tables/parkinsons/parkinsons.data", "--target", "status", "--learners", "knn:k=1", "--json")
    by_row = command(*run, "--accept", "possible-groups").json
    by_subject = command(*run, "--group", "name", "--group-pattern", "(.*)_").json
    assert command(*run).json["metrics"] == by_subject["metrics"]
    assert scores(by_row)["knn:k=1"] > 0.90
    assert by_row["data"]["dropped"] == [{"column": "name", "reason": "id-column"}]
    assert scores(by_subject)["knn:k=1"] < 0.82
    assert by_subject["groups"] == 32


def test_rows_with_no_target_are_left_out_with_a_warning(data, command):
    result = command("run", data / "tables/penguins/penguins.csv", "--target", "sex", *QUICK).json
    assert result["n"] == 333
    assert "11 rows" in warned(result)["missing-target"]


def test_each_kind_of_column_is_told_apart(data, command):
    facts = command("run", data / "tables/penguins/penguins_raw.csv", "--target", "Species", *QUICK).json["data"]
    dropped = {entry["column"]: entry["reason"] for entry in facts["dropped"]}
    assert dropped == {
        "Sample Number": "id-column",
        "Individual ID": "id-column",
        "Region": "constant",
        "Stage": "constant",
    }
    assert (facts["kinds"]["Date Egg"], facts["kinds"]["Island"]) == ("date", "category")


def test_free_text_is_a_feature_and_not_an_id(data, command):
    result = command("run", data / "tables/sms-spam/SMSSpamCollection", "--target", "1", *QUICK).json
    assert result["data"]["kinds"] == {"2": "text"}
    assert scores(result)["ridge:lambda=0.001"] > 0.95


def test_a_workbook_gives_its_first_sheet_and_says_so(data, command):
    run = ("run", data / "tables/power-plant/Folds5x2_pp.xlsx", "--target", "PE", *QUICK)
    first, second = command(*run).json, command(*run, "--sheet", "Sheet2").json
    assert "5 sheets" in warned(first)["first-sheet"]
    assert "first-sheet" not in warned(second)
    assert first["signature"] != second["signature"]


def test_a_grade_may_be_either_task(data, command):
    run = ("run", data / "tables/wine-quality/winequality-red.csv", "--target", "quality", *QUICK)
    assert "--task classification" in warned(command(*run).json)["task-guessed"]
    assert len(command(*run, "--task", "classification").json["data"]["classes"]) == 6


def test_the_cost_of_calling_every_risk_good(data, command, write):
    cost = write("cost.csv", "true,good,bad\ngood,0,1\nbad,5,0\n")
    result = command("run", data / "tables/credit-g/credit-g.arff", "--target", "class", "--cost", cost, *QUICK).json
    assert scores(result, "cost")["baseline"] == pytest.approx(0.3 * 5, abs=1e-4)
    assert result["metrics"][0]["name"] == "cost"
    assert result["metrics"][0]["pairs"][0]["verdict"] == "better"
