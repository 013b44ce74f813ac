"""The layouts of evaluation tools that the public files do not show, each made as its tool's source writes it."""

import json
import math

import pandas as pd
import pytest

import fairtrial
from fairtrial import InputError
from tests.logs import harness_lines, helm_stats, mt_bench_lines, promptfoo_document
from tests.reading import metric, scores, warned


def test_promptfoo_s_errors_are_missing_and_its_repeats_are_samples(write):
    outcomes = {"cheap": [True, False, None, True, True, True], "dear": [True, True, True, True, False, False]}
    file = write("out.json", json.dumps(promptfoo_document(outcomes, ["x", "x", "y", "z", "z", "z"])))
    with pytest.raises(InputError, match='test 2 of prompt 0, whose call failed, has no score for "success"'):
        fairtrial.compare(file)
    result = fairtrial.compare(file, missing="zero")
    assert (result.to_dict()["n"], result.to_dict()["data"]["samples"]) == (3, 3)
    assert scores(result, "success") == pytest.approx({"cheap": 1.5 / 3, "dear": (2 + 1 / 3) / 3})
    assert "totals-differ" not in warned(result)
    assert (
        fairtrial.compare(file, missing="drop", value=["success", "cost"]).to_dict()["frontier"]["cheapest"] == "cheap"
    )


def test_promptfoo_s_files_are_joined_by_their_tests_and_checked_against_their_totals(write):
    before = write("before.json", json.dumps(promptfoo_document({"m": [True, False, False]}, "xyz")))
    document = promptfoo_document({"m": [False, False, True]}, "zyx")
    document["results"]["prompts"][0]["metrics"]["testPassCount"] = 3
    result = fairtrial.compare([before, write("after.json", json.dumps(document))])
    assert result.pair("before", "after").ties == 3
    assert "reports 3 for the sum of success" in warned(result)["totals-differ"]


def test_promptfoo_s_failed_repeats_and_cached_answers_are_not_passed_over(write):
    document = promptfoo_document({"m": [True, None, True, True]}, "xxyy")
    for result in document["results"]["results"]:
        result |= {"latencyMs": 3, "response": {"cached": True, "output": f"take {result['testIdx']}"}}
    file = write("out.json", json.dumps(document))
    with pytest.raises(InputError, match='no "success" for 1 sample'):
        fairtrial.compare(file)
    assert "cached-calls" in warned(fairtrial.compare(file, missing="drop", value="latencyMs"))
    assert "cached-calls" not in warned(fairtrial.compare(file, missing="drop"))


def test_promptfoo_s_tests_with_the_same_variables_are_told_apart_by_their_assertions(write):
    def written(name, words):
        document = promptfoo_document({"m": [word == "a" for word in words]}, "x" * len(words))
        for result, word in zip(document["results"]["results"], words, strict=True):
            result["testCase"]["assert"] = [{"type": "contains", "value": word}]
        return write(f"{name}.json", json.dumps(document))

    assert fairtrial.compare([written("one", "abc"), written("two", "cba")]).pair("one", "two").ties == 3
    with pytest.raises(InputError, match="differ in the assertions"):
        fairtrial.compare([written("one", "a"), written("two", "b")])


def test_a_table_of_outputs_may_look_like_promptfoo_s(write):
    table = write("t.csv", ["id,[v1] out,gold", "1,[PASS] ok,[PASS] ok", "2,[FAIL] no,[PASS] ok"])
    assert scores(fairtrial.compare(table, reference="gold", metrics="exact-match")) == {"[v1] out": 0.5}


def test_scores_of_different_judges_are_not_compared(write):
    lines = mt_bench_lines({"a": [9, 8, 7, 6], "b": [1, 2, 3, 4]})
    files = [write("a.jsonl", lines[:4]), write("b.jsonl", [line.replace('["j"]', '["k"]') for line in lines[4:]])]
    with pytest.raises(InputError, match="differ in the judge"):
        fairtrial.compare(files)


def test_two_helm_runs_of_one_model_on_one_scenario_are_two_systems(write):
    for shots in "05":
        run = write(f"{shots}-shot/per_instance_stats.json", json.dumps(helm_stats([[1, 0, shots == "5"]]))).parent
        spec = {"name": f"boolq:model=m,max_train_instances={shots}", "scenario_spec": {"class_name": "BoolQ"}}
        (run / "run_spec.json").write_text(json.dumps(spec))
    assert scores(fairtrial.compare([run.with_name("0-shot"), run])) == pytest.approx(
        {"0-shot": 1 / 3, "5-shot": 2 / 3}
    )


def test_tables_in_split_form_are_joined_by_their_index(write):
    frame = pd.DataFrame({"score": [0.3, 0.9, 0.1, 0.5, 0.7, 0.2]})
    files = [
        write(f"{name}.json", each.to_json(orient="split"))
        for name, each in (("a", frame), ("b", frame.sort_values("score")))
    ]
    assert fairtrial.compare(files).pair("a", "b").ties == 6


def test_both_of_promptfoo_s_tables_give_the_same(write):
    cells = [("PASS", "1.00", {"tone": 0.5}), ("FAIL", "0.25", {"tone": 0.25}), ("ERROR", "0.00", {})]
    older = [
        [f"q{at}", f"[{status}] ({score}{''.join(f', {k}: {v}' for k, v in named.items())})\n\nanswer (1)"]
        for at, (status, score, named) in enumerate(cells)
    ]
    newer = [
        ["", f"q{at}", "[FAIL] a", status, score, json.dumps(named), "", ""]
        for at, (status, score, named) in enumerate(cells)
    ]
    headings = ["Description", "ask", "[m] p", "Status", "Score", "Named Scores", "Grader Reason", "Comment"]
    for table in (pd.DataFrame(older, columns=["ask", "[m] p"]), pd.DataFrame(newer, columns=headings)):
        result = fairtrial.compare(write("out.csv", table), missing="drop")
        assert {one.name: one.systems[0].score for one in result.metrics} == {
            "success": 0.5,
            "score": 0.625,
            "tone": 0.375,
        }


def test_evalplus_s_samples_in_both_layouts(write):
    outcomes = {"T/10": [("pass", "pass"), ("fail", "pass")], "T/2": [("pass", "timeout"), ("fail", "fail")]}
    words = {"pass": "success", "fail": "failed", "timeout": "timed out"}
    new = {task: [{"base_status": base, "plus_status": plus} for base, plus in each] for task, each in outcomes.items()}
    old = {
        task: {
            "nfiles": 2,
            **{tests: [[words[one[at]], []] for one in each] for at, tests in enumerate(("base", "plus"))},
        }
        for task, each in outcomes.items()
    }
    files = [
        write(f"{name}.json", json.dumps({"hash": "h", "eval": each})) for name, each in (("new", new), ("old", old))
    ]
    assert scores(fairtrial.compare(files), "plus") == {"new": 0.25, "old": 0.25}
    assert scores(fairtrial.compare(files, metrics="pass@2"), "pass@2(base)") == {"new": 1, "old": 1}
    with pytest.raises(InputError, match="differ in the tests"):
        fairtrial.compare([files[0], write("other.json", json.dumps({"hash": "g", "eval": new}))])


def test_a_helm_suite_has_a_system_for_each_model_and_a_task_for_each_scenario(write):
    for model, marks in {"a": [[1, 1, 0], [1, 0, 0]], "b": [[0, 0, 0], [0, 0, 1]]}.items():
        for scenario in ("boolq:", "mmlu:subject=law,"):
            records = helm_stats(marks) + [one | {"perturbation": {"name": "typos"}} for one in helm_stats([[0, 0, 0]])]
            run = write(
                f"suite/{scenario}model={model}/per_instance_stats.json".replace(":", "-"), json.dumps(records)
            ).parent
            (run / "run_spec.json").write_text(json.dumps({"name": f"{scenario}model={model}"}))
    for given in (run.parent, sorted(run.parent.iterdir())):
        result = fairtrial.compare(given, by="task")
        assert [one["metric"] for one in result.to_dict()["data"]["benchmarks"]] == ["exact_match"] * 2
        assert (scores(result), result.to_dict()["n"]) == (pytest.approx({"a": 1 / 2, "b": 1 / 6}), 6)
        assert [part["name"] for part in result.to_dict()["by"]] == ["boolq", "mmlu:subject=law"]
    (run / "stats.json").write_text(json.dumps([{"name": {"name": "exact_match", "split": "test"}, "mean": 0.9}]))
    assert "0.9 for exact_match in split test" in warned(fairtrial.compare(run))["totals-differ"]


def test_the_turns_of_an_mt_bench_question_stay_together(write):
    result = fairtrial.compare(
        write("gpt-4_single.jsonl", mt_bench_lines({"a": [9, 8, 7, 6, 5, 10], "b": [1, 2, 3, 4, 5, 6]})), by="turn"
    )
    assert (scores(result), result.to_dict()["groups"]) == ({"a": 7.5, "b": 3.5}, 3)


def test_alpacaeval_s_ties_and_gaps(write):
    def annotations(preferences, baseline="so"):
        each = {"output_1": baseline, "output_2": "thus", "annotator": "judge"}
        return json.dumps(
            [{"instruction": f"{'Why? ' * 20}{at}", **each, "preference": one} for at, one in enumerate(preferences)]
        )

    file = write("m/annotations.json", annotations([2, 0, 1.5, None, 2]))
    assert scores(fairtrial.compare(file, missing="drop"), "win_rate") == {"m": 0.75}
    with pytest.raises(InputError, match="differ in the baseline's output"):
        fairtrial.compare([file, write("n/annotations.json", annotations([1] * 5, "other"))], missing="drop")
    with pytest.raises(InputError, match="record 2 has the preference -1"):
        fairtrial.compare(write("o/annotations.json", annotations([1, -1])))


def test_the_harness_s_ratios_are_checked_against_its_results(write):
    time, parts = "_2025-01-02T03-04-05.6", [["-30.0", "10"], ["-10.0", "30"]]
    log = write(f"m/samples_t{time}.jsonl", harness_lines([parts], metric="byte_perplexity"))
    for reported, differs in ((math.e, False), (2.7, True)):
        write(f"m/results{time}.json", json.dumps({"results": {"t": {"byte_perplexity,none": reported}}}))
        result = fairtrial.compare(log)
        assert (scores(result), metric(result)["higher_is_better"]) == ({"m": pytest.approx(math.e)}, False)
        assert ("totals-differ" in warned(result)) == differs


def test_older_files_of_the_harness_find_their_task_in_its_results(write):
    for model in "ab":
        write(f"{model}/results.json", json.dumps({"results": {"easy": {}, "arc_easy": {}, "piqa": {}}}))
        for task in ("arc_easy", "piqa"):
            records = list(map(json.loads, harness_lines([[1, 0]])))
            folder = write(f"{model}/pretrained__org__{model}_{task}.jsonl", json.dumps(records, indent=2)).parent
    result = fairtrial.compare([folder.with_name("a"), folder], by="task")
    assert [part["name"] for part in result.to_dict()["by"]] == ["arc_easy", "piqa"]


FRAME = pd.DataFrame({"old": [0, 1, 0, 0], "new": [1, 1, 0, 1]})


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_json(orient="split"),
        FRAME.to_json(orient="split", index=False, indent=2),
        FRAME.set_axis(list("wxyz")).to_json(orient="split"),
        json.dumps({"_type": "table", "columns": list(FRAME), "data": FRAME.to_numpy().tolist(), "nrows": 4}),
    ],
)
def test_a_table_in_pandas_split_form(write, content):
    assert scores(fairtrial.compare(write("table.json", content))) == {"old": 0.25, "new": 0.75}


def test_the_parts_of_a_table_in_split_form_keep_that_form(write, tmp_path):
    frame = pd.DataFrame({"x": range(100, 120), "y": [0, 1] * 10}, index=range(40, 0, -2))
    fairtrial.split(write("t.json", frame.to_json(orient="split")), shares="50/50", out=tmp_path / "out")
    parts = [pd.read_json(tmp_path / "out" / f"{name}.json", orient="split") for name in ("train", "test")]
    assert pd.concat(parts).sort_values("x").equals(frame)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document", [{"model": "m", "runs": [{"a": 1}]}, {"model": {"name": "m"}, "runs": {"a": {"b": 0}}}]
)
def test_json_of_no_known_format_is_not_blamed(write, refused, document, indent):
    message = refused("compare", write("x.json", json.dumps(document, indent=indent)))
    assert "is valid JSON, but in no format that fairtrial knows. Its fields are: model, runs." in message


def test_the_order_of_a_reference_s_choices_does_not_matter(write):
    output = write("out.trn", ["i er go (u1)", "yes (u2)"])
    for choices in ("{ um / @ }", "{ @ / um }"):
        reference = write("ref.trn", [f"i {choices} go (u1)", "yes (u2)"])
        assert scores(fairtrial.compare(output, reference=reference)) == {"out": pytest.approx(1 / 3)}


def test_squad_keeps_marks_beyond_ascii_and_punctuation_strips_them():
    outputs, references = ["दिल्ली।", "¿Dónde?", "\u201cParis\u201d"], ["दिल्ली", "dónde", "paris"]
    for normalize, score in (("squad", 0), ("punctuation", 1)):
        result = fairtrial.compare({"a": outputs}, reference=references, metrics="exact-match", normalize=normalize)
        assert scores(result) == {"a": score}


def test_rouge_says_what_it_cannot_read():
    def rouge(texts, name="rouge1"):
        return fairtrial.compare({"a": texts}, reference=texts, metrics=name)

    with pytest.raises(InputError, match="only the letters a to z"):
        rouge(["Привет мир", "Добрый день"])
    assert "a to z" in warned(rouge(["Die Straße ist schön", "Guten Tag"]))["tokenizer"]
    assert "equals rougeL" in warned(rouge(["One. Two.", "Three."], "rougelsum"))["tokenizer"]


def test_details_score_each_type_of_entity(command, write):
    file = write("a.conll", ["Ann B-PER B-PER", "Rome B-LOC B-PER", "", "Bo B-PER B-PER", "Oslo B-LOC B-LOC"])
    types = command("compare", file, "--json").json["details"]["classes"]["a"]
    assert {name: (one["n"], one["f1"]) for name, one in types.items()} == {"LOC": (2, 2 / 3), "PER": (2, 0.8)}
    assert "the gold tags have no type" in command("compare", file, "--metric", "span-f1:ORG").err


@pytest.mark.parametrize(
    "qrels", [["Query-Id,Corpus-Id,Score", "q,d,1"], ["score\tnote\tcorpus-id\tquery-id", "1\t\td\tq"]]
)
def test_beir_s_columns_are_found_by_name(write, qrels):
    run = write("a.run", ["q Q0 x 1 2 a", "q Q0 d 2 1 a"])
    assert scores(fairtrial.compare(run, reference=write("test.tsv", qrels))) == {"a": 0.5}


def test_a_damaged_part_of_a_ratio_is_not_passed_over(write):
    log = write("m/samples_t.jsonl", harness_lines([[[-3.0, 1], [None, 2], [-1.0, 3]]], metric="word_perplexity"))
    with pytest.raises(InputError, match="line 2 has no score"):
        fairtrial.compare(log)
