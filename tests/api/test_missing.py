"""`--missing`: the same result as from files that were mended by hand, and a warning where it matters."""

import json

import numpy as np
import pandas as pd
import pytest
import pytrec_eval

import fairtrial
from fairtrial import InputError
from tests.logs import harness_lines, inspect_document
from tests.reading import metric, scores, warned

rng = np.random.default_rng(0)
WHOLE = pd.DataFrame(
    {
        "id": [f"q{at}" for at in range(40)],
        "doc": np.arange(40) // 4,
        "topic": ["x", "y"] * 20,
        "w": rng.integers(1, 4, 40),
    }
).assign(a=rng.random(40).round(3), b=rng.random(40).round(3))
GAPPED = WHOLE.assign(a=WHOLE.a.mask(WHOLE.index.isin([0, 5])), b=WHOLE.b.mask(WHOLE.index.isin([6, 9, 39])))
ROLES = {"group": "doc", "by": "topic", "weight": "w"}


def same(result, other):
    first, second = result.to_dict(), other.to_dict()
    return all(first[key] == second[key] for key in ("n", "groups")) and all(
        (scores(one), one["metrics"][0]["pairs"][0]["se"])
        == (pytest.approx(scores(two)), pytest.approx(two["metrics"][0]["pairs"][0]["se"]))
        for one, two in zip([first, *first.get("by", [])], [second, *second.get("by", [])], strict=True)
    )


@pytest.mark.parametrize("form", ["wide", "NA", "long", "long without rows", "files"])
@pytest.mark.parametrize("missing", ["drop", "zero"])
def test_the_result_is_that_of_the_mended_table(form, missing, write):
    table = GAPPED
    long = table.melt(["id", *ROLES.values()], var_name="model", value_name="score")
    given, options = {
        "wide": (table, {}),
        "NA": (write("t.csv", table.to_csv(index=False, na_rep="NA")), {}),
        "long": (long, {"system": "model"}),
        "long without rows": (long.dropna(), {"system": "model"}),
        "files": ([write(f"{name}.csv", rows.dropna().iloc[::-1]) for name, rows in long.groupby("model")], {}),
    }[form]
    with pytest.raises(InputError, match='missing="drop"'):
        fairtrial.compare(given, **ROLES, **options)
    result = fairtrial.compare(given, missing=missing, test="t", **ROLES, **options)
    assert same(result, fairtrial.compare(table.dropna() if missing == "drop" else table.fillna(0), test="t", **ROLES))
    assert result.to_dict()["data"]["missing_items"]["systems"]["a"] == 2
    assert "a lacks 2" in warned(result)["dropped-items" if missing == "drop" else "zeroed-items"]
    assert f"missing:{missing}" in result.to_dict()["signature"]
    assert fairtrial.load(result.save(write("kept/x", "").parent / "out")).to_text() == result.to_text()


def test_a_plain_table_has_no_placeholder_and_a_mistake_is_not_missing():
    assert scores(fairtrial.compare({"a": [-1, 3, 7]}, missing="drop")) == {"a": 3}
    with pytest.raises(InputError, match='"oops"'):
        fairtrial.compare({"a": [1, "oops", 0, None, 1]}, missing="drop")


def marks(a_only, b_only, lacking):
    a = [1] * a_only + [0] * b_only + [1] * 30 + [None] * lacking
    return {"a": a, "b": [0] * a_only + [1] * b_only + [1] * (30 + lacking)}


def test_a_verdict_that_the_missing_items_could_undo_is_withheld():
    close, clear = (fairtrial.compare(marks(wins, 0, 3), missing="drop") for wins in (7, 30))
    assert (close.pair("a", "b").verdict, close.pair("a", "b").withheld) == ("undecided", ("missing-matters",))
    assert (clear.pair("a", "b").verdict, set(warned(clear))) == ("better", {"dropped-items"})
    assert (
        fairtrial.compare(marks(7, 0, 3), missing="drop", accept="missing-matters").pair("a", "b").verdict == "better"
    )


def test_each_system_is_tried_at_its_worst_against_each_other_at_its_best():
    # Only b at its worst together with c at its best undoes a verdict.
    base = [1] * 8 + [0] * 40
    outputs = {"a": [None, *[1] * 47], "b": [*base, None], "c": [0] * 48 + [None], "d": [1] * 49}
    outputs["a"].append(1)
    outputs["b"][0] = outputs["c"][0] = 0
    result = fairtrial.compare(outputs, missing="drop", adjust="none")
    assert [(pair.a, pair.b) for pair in result.metrics[0].pairs if pair.withheld] == [("b", "c")]


def test_bounds_say_what_the_worst_score_is():
    given = {"a": [*np.linspace(8, 9, 30), None], "b": [*np.linspace(8, 9, 30) - 0.2, 8.0]}
    assert "missing-matters" not in warned(fairtrial.compare(given, missing="drop", test="t"))
    assert "missing-matters" in warned(fairtrial.compare(given, missing="drop", test="t", bounds=(0, 10)))


def test_a_zero_that_is_a_reward_is_refused():
    with pytest.raises(InputError, match="rewards a failure"):
        fairtrial.compare(GAPPED[["id", "a", "b"]], missing="zero", lower_is_better=True)


TEXTS = {f"u{at}": f"the cat number {at} sat on the mat" for at in range(6)}


@pytest.mark.parametrize("name", ["wer", "bleu", "rouge1"])
def test_a_missing_text_is_dropped_or_empty(name):
    a = {key: text.replace("mat", "hat") for key, text in TEXTS.items() if key != "u0"}
    b = TEXTS | {"u1": None, "u0": ""}

    def found(a, b, reference, **options):
        return scores(fairtrial.compare({"a": a, "b": b}, reference=reference, metrics=name, resamples=50, **options))

    kept = [{key: texts[key] for key in list(TEXTS)[2:]} for texts in (a, b, TEXTS)]
    assert found(a, b, TEXTS, missing="drop") == found(*kept)
    assert found(a, b, TEXTS, missing="zero") == found(a | {"u0": ""}, b | {"u1": ""}, TEXTS)


def test_a_missing_label_is_wrong_and_a_missing_quantity_has_no_zero():
    assert scores(
        fairtrial.compare({"a": [0, 1, None, 1] * 3}, reference=[0, 1, 0, 1] * 3, missing="zero"), "accuracy"
    ) == {"a": 0.75}
    numbers = {"a": [0.5, None, 2.5, 3.0], "b": [1.5, 2.0, 2.0, 3.0]}
    with pytest.raises(InputError, match="has no zero"):
        fairtrial.compare(numbers, reference=[1.1, 2, 3, 4], missing="zero")
    far_apart = {"a": [None, *np.linspace(0.1, 0.2, 30)], "b": np.linspace(5, 6, 31)}
    result = fairtrial.compare(far_apart, reference=np.linspace(0, 0.3, 31), metrics="rmse", missing="drop")
    assert result.pair("a", "b").withheld == ("missing-matters",)


def test_a_run_that_lacks_a_topic_scores_as_with_trec_eval_c(command, write):
    qrels = {f"q{at}": {f"d{at}": 1} for at in range(4)}
    run = {topic: dict.fromkeys(qrels[topic], 1.0) for topic in ("q0", "q1", "q2")}
    files = (
        write("a.run", [f"q{at} Q0 d{at} 1 1.0 a" for at in range(3)]),
        "--ref",
        write("qrels", [f"q{at} 0 d{at} 1" for at in range(4)]),
    )
    total = sum(topic["map"] for topic in pytrec_eval.RelevanceEvaluator(qrels, {"map"}).evaluate(run).values())
    assert (
        scores(command("compare", *files, "--missing", "zero", "--json").json, "map") == {"a": total / 4} == {"a": 0.75}
    )


def test_failed_samples_are_passed_over_or_count_as_zero(write):
    log = write("a.json", json.dumps(inspect_document([["C", "C", None], [None, "I", None]])))
    for given in (log, {"a": {"1": [1, None], "2": [1, 0], "3": [None, None]}}):
        dropped, zeroed = (fairtrial.compare(given, samples=True, missing=missing) for missing in ("drop", "zero"))
        assert (scores(dropped), scores(zeroed)) == ({"a": 0.75}, {"a": pytest.approx(1 / 3)})
        assert "1 sample" in warned(dropped)["unscored-samples"]
        assert scores(fairtrial.compare(given, metrics="pass@2", missing="zero")) == {"a": pytest.approx(2 / 3)}


def test_samples_with_a_reference_may_be_unequal():
    rows = [("a", "x", "y"), ("a", "x", "n"), ("a", "z", "n"), ("a", "z", "n"), ("a", "v", "y")]
    rows += [("b", "x", "y"), ("b", "z", "y"), ("b", "z", "n")]
    table = pd.DataFrame(rows, columns=["model", "id", "prediction"]).assign(
        gold=lambda t: np.where(t.id == "z", "n", "y")
    )
    result = fairtrial.compare(
        table, system="model", reference="gold", samples=True, missing="drop", metrics="accuracy"
    )
    assert scores(result) == {"a": 1, "b": 0.75}


def test_a_log_may_lack_items_and_whole_tasks(write):
    write("a/samples_one.jsonl", harness_lines([[1, 0, 1, 1]]))
    first = write("a/samples_two.jsonl", harness_lines([[0, 0]])).parent
    second = write("b/samples_one.jsonl", harness_lines([[1, 1, None]])).parent
    with pytest.raises(fairtrial.InputError, match=r"no log of two(.|\n)*benchmark!=two"):
        fairtrial.compare([first, second], missing="drop")
    for options in ({"average": "item"}, {"where": "benchmark!=two"}):
        assert scores(fairtrial.compare([first, second], missing="drop", **options)) == {"a": 0.5, "b": 1}
    zeroed = fairtrial.compare([first, second], missing="zero", average="task")
    assert scores(zeroed) == pytest.approx({"a": 0.375, "b": 0.25})


def test_independent_samples_each_lose_their_own():
    result = fairtrial.compare({"a": [1, None, 0, 1, 1], "b": [0, 0, 1]}, unpaired=True, missing="drop")
    assert [system["n"] for system in metric(result)["systems"]] == [4, 3]


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ({"a": {"x": 1, "y": 0}, "b": {"1": 1, "2": 0}}, {}, "no id in common"),
        ({"a": [1, None], "b": [None, 0]}, {}, "No item is left"),
        ({"a": pd.Series([1, 0, 1]), "b": pd.Series([1, 0])}, {}, "has 2 items"),
        ({"a": {"x": "p", "y": "q"}, "b": {"x": "p", "z": "q"}}, {"reference": ["p", "q", "p"]}, "Give it ids"),
        ({"a": {"x": 1, "y": 0}, "b": {"x": 1, "z": 0}}, {"group": [1, 2, 2]}, "cannot follow their order"),
        ({"a": {"x": "p", "y": "q"}}, {"reference": {"x": "p"}}, 'reference has no id "y"'),
        ({"a": [0.1, 0.2, None, 0.3]}, {"folds": 2}, "nothing says which repeat"),
        ({"a": [1, None, 5]}, {"missing": "zero", "bounds": (1, 5)}, "Widen the bounds"),
        ({"a": [1, None, 3]}, {"missing": "zero", "reference": [1, 2, 4], "metrics": "rmse"}, "has no zero"),
        ({"a": [1, 0]}, {"missing": "skip"}, "There is no"),
    ],
)
def test_what_cannot_be_lined_up_is_still_refused(given, options, message):
    with pytest.raises(InputError, match=message):
        fairtrial.compare(given, **{"missing": "drop"} | options)


def test_failed_samples_are_tried_at_their_worst_too():
    whole = {item: [1, 0, 1, 0] for item in range(30)}
    given = {"a": {item: [1, None, 1, None] for item in whole}, "b": whole}
    result = fairtrial.compare(given, metrics="pass@1", missing="drop", claim="a > b")
    assert (result.claims[0].established, result.claims[0].withheld) == (False, ("missing-matters",))
    assert "60 unscored samples left out" in " ".join(result.to_text().split())
    absent = {"a": {item: [1] * (1 + item % 4) for item in whole}, "b": whole}
    assert "from 1 to 4" in warned(fairtrial.compare(absent, metrics="pass@1"))["unequal-samples"]
    assert not warned(fairtrial.compare({"a": {item: [1, item % 2] for item in whole}, "b": whole}, samples=True))


def test_zero_reaches_a_sample_before_the_log_s_reducer_does(write):
    document = inspect_document([["C", "C"], [None, "C"]])
    document["eval"]["config"] = {"epochs_reducer": ["min"]}
    log = write("a.json", json.dumps(document))
    assert [scores(fairtrial.compare(log, missing=missing))["a"] for missing in (None, "zero")] == [1, 0.5]


def test_leaving_out_one_s_mistakes_gains_no_precision():
    gold, whole = [1, 0] * 20, [1, 1, 1, 0] * 10
    given = {"a": [None if at % 4 == 1 else label for at, label in enumerate(whole)], "b": whole}
    result = fairtrial.compare(given, reference=gold, missing="zero", metrics="precision", positive=1)
    assert scores(result) == pytest.approx({"a": 2 / 3, "b": 2 / 3})


def test_rows_of_probabilities_and_of_tags_may_be_missing():
    risks = np.array([[np.nan, np.nan], [0.2, 0.8], [0.9, 0.1], [0.6, 0.4]])
    assert fairtrial.compare({"a": risks}, reference=[0, 1, 0, 1], missing="drop").to_dict()["n"] == 3
    tags = [["B-X", "O"], ["B-X"], ["O", "B-Y"]]
    assert scores(fairtrial.compare({"a": [None, *tags[1:]]}, reference=tags, missing="zero")) == {"a": 0.8}
