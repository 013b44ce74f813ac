"""lighteval, Terminal-Bench and SWE-bench, and the dotted columns of Parquet."""

import json
import shutil

import pandas as pd
import pytest

import fairtrial
from fairtrial import InputError
from fairtrial.core.options import OutputOptions, Reading
from fairtrial.files.outputs.folders import logs_in
from fairtrial.files.race_items import read_items
from tests.reading import metric, pair, scores, warned

TIME = "2025-01-02T03-04-05.000006"


def expected_in(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("pattern", ["", "*", "details/*", "details/*/*", "details/*/*/*"])
def test_lighteval(data, compare, pattern):
    folder = data / "evals/lighteval"
    expected, result = expected_in(folder), compare(*(sorted(folder.glob(pattern)) if pattern else [folder]))
    assert scores(result, "acc") == {name: own["acc"] for name, own in expected["results"].items()}
    assert (result["n"], pair(result)["p"]) == (expected["items"], pytest.approx(expected["mcnemar_exact_p"]))
    assert set(warned(result)) <= {"skipped-files"}


@pytest.mark.parametrize("pattern", ["", "*", "*/*", "*/*/results.json"])
def test_terminal_bench(data, compare, pattern):
    folder = data / "evals/terminal-bench"
    expected, result = expected_in(folder), compare(*(sorted(folder.glob(pattern)) if pattern else [folder]))
    wanted = expected["mean_of_the_reported_accuracies"]
    assert scores(result) == pytest.approx(wanted)
    assert (result["n"], result["data"]["runs"]) == (expected["items"], dict.fromkeys(wanted, expected["runs_each"]))
    assert "totals-differ" not in warned(result)


@pytest.mark.parametrize("pattern", ["", "*", "info*"])
def test_swe_bench_s_leaderboard(data, compare, pattern):
    folder = data / "evals/swe-bench-costs"
    counted, given = expected_in(folder)["counted_from_the_file"], folder.glob(pattern) if pattern else [folder]
    result = compare(*(given := sorted(given)))
    assert scores(result) == {name: own["resolved"] / own["items"] for name, own in counted.items()}
    result = compare(*given, "--value", "resolved", "--value", "cost")
    assert scores(result, "cost") == pytest.approx({name: own["cost"] / 500 for name, own in counted.items()}, abs=1e-5)
    assert metric(result, "cost")["higher_is_better"] is False


def test_what_an_agent_spent_is_no_group_of_items(data, compare):
    result = compare(data / "evals/swe-bench-costs/info_for_leaderboard.json")
    assert "groups-suspected" not in [one["code"] for one in result["warnings"]]


def test_whoever_names_the_rows_of_a_log_reads_it_as_a_table(data, compare):
    file = data / "evals/swe-bench-costs/info_for_leaderboard.json"
    assert scores(compare(file, "--system", "outer key", "--value", "resolved"))["gpt-5"] == 0.65
    files = sorted(data.glob("evals/lighteval/details/*/*/*"))
    assert sorted(scores(compare(*files, "--id", "doc.id", "--value", "metric.acc")).values()) == [0.24, 0.31]


def test_the_structs_of_parquet_are_dotted_columns(cases, compare):
    folder = cases / "suites/nested"
    for given in ([folder], folder.iterdir()):
        result = compare(*given, "--id", "doc.id", "--value", "metric.extractive_match")
        assert scores(result) == {"oak": 0.7, "elm": 0.4}
    assert read_items(folder / "oak.parquet", Reading(), None)[0][0]["doc"] == {"id": "0", "query": "q0"}


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_structs_may_nest(tmp_path, form):
    rows = [{"id": at, "of": {"old": {"ok": at < 1}, "new": {"ok": at < 3}}} for at in range(4)]
    getattr(pd.DataFrame(rows), f"to_{form}")(tmp_path / "t")
    assert scores(fairtrial.compare(tmp_path / "t")) == {"of.old.ok": 0.25, "of.new.ok": 0.75}


@pytest.fixture
def lighteval(tmp_path, write):
    """Each task has rows of an id, a query and the metrics."""

    def call(model, tasks, results, directions=(), time=TIME, **config):
        for task, rows in tasks.items():
            records = [
                {"doc": {"id": str(at), "query": query, "gold_index": 0, "task_name": task}, "metric": values}
                for at, query, values in rows
            ]
            file = write(f"out/details/{model}/{time}/details_{task}_{time}.parquet", b"")
            pd.DataFrame(records).to_parquet(file)
        document = {
            "config_general": {"model_name": model, "model_config": {"model_name": model, **config}},
            "results": results,
            "config_tasks": {task: {"metrics": list(directions)} for task in tasks},
        }
        write(f"out/results/{model}/results_{time}.json", json.dumps(document))
        return tmp_path / "out"

    return call


def marks(*values, name="acc"):
    return [(at, f"q{at}", {name: value}) for at, value in enumerate(values)]


def test_lighteval_s_directions_and_totals_count(lighteval):
    group = {"metric_name": ["slips"], "higher_is_better": {"slips": False}}
    lighteval("org/a", {"t.1|0": marks(1, 0, name="slips")}, {"t.1|0": {"slips": 0.5}}, [group])
    out = lighteval("other/b", {"t.1|0": marks(3, 0, name="slips")}, {"t.1|0": {"slips": 3}}, [group])
    result = fairtrial.compare(out)
    assert (scores(result), metric(result)["higher_is_better"]) == ({"org/a": 0.5, "other/b": 1.5}, False)
    assert "reports 3 for slips" in warned(result)["totals-differ"]
    shutil.rmtree(out / "results")
    assert "no-totals" in warned(fairtrial.compare(out))


def test_lighteval_s_subsets_are_one_benchmark_only_where_it_joins_them(lighteval):
    tasks = dict.fromkeys(("arc:easy|0", "mmlu:anatomy|5", "mmlu:law|5"), marks(1, 0))
    logs, _ = logs_in(lighteval("m", tasks, {"mmlu:_average|5": {"acc": 0.5}}), OutputOptions())
    assert [log.benchmark for log in logs] == [None, "mmlu|5", "mmlu|5"]


def test_lighteval_s_seeds_are_runs_and_its_few_shot_counts_are_systems(lighteval):
    for day, (shots, seed) in enumerate([(0, 1), (0, 2), (5, 1)], 1):
        out = lighteval("m", {f"t|{shots}": marks(1, 0, day % 2)}, {}, time=TIME.replace("-02", f"-0{day}"), seed=seed)
    result = fairtrial.compare(out)
    assert (set(scores(result)), result.to_dict()["data"]["runs"]) == ({"m shots=0", "m shots=5"}, {"m shots=0": 2})


def test_lighteval_s_rows_are_joined_by_their_question(lighteval):
    """It writes a row for each kind of metric, and counts its ids anew in each split."""
    questions = [(0, "first", 1), (1, "second", 0), (0, "of another split", 1)]
    rows = [(at, query, {name: mark}) for name in ("acc", "em") for at, query, mark in questions]
    result = fairtrial.compare(lighteval("m", {"t|0": rows}, {"t|0": {"acc": 2 / 3, "em": 2 / 3}}))
    assert (result.to_dict()["n"], list(scores(result, "em").values())) == (3, [pytest.approx(2 / 3)])
    assert {"totals-differ", "unscored-samples"}.isdisjoint(warned(result))


def test_lighteval_s_gaps_corpus_metrics_and_damage_are_not_passed_over(lighteval):
    rows = [(at, f"q{at}", {"bleu": {"preds": ["a"]}, "acc": mark}) for at, mark in enumerate([1, None, 0])]
    out = lighteval("m", {"t|0": rows}, {})
    with pytest.raises(InputError, match='record 2 has no score for "acc"'):
        fairtrial.compare(out)
    assert "bleu" in warned(fairtrial.compare(out, missing="drop"))["undefined-metric"]
    file = next(out.rglob("*.parquet"))
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged Parquet"):
        fairtrial.compare(out)


def test_a_task_of_lighteval_with_only_a_corpus_metric_can_be_left_out(lighteval):
    metrics = {"t|0": {"acc": 1}, "wmt|0": {"bleu": {"preds": ["a"]}}}
    out = lighteval("m", {task: [(at, f"{task}{at}", own) for at in range(3)] for task, own in metrics.items()}, {})
    with pytest.raises(InputError, match="no per-item score: bleu cannot be averaged"):
        fairtrial.compare(out)
    assert list(scores(fairtrial.compare(out, where="task!=wmt|0")).values()) == [1]


def test_the_numbered_runs_of_one_folder_are_joined_under_a_glob_unless_that_leaves_nothing_to_compare(write, tmp_path):
    def given(*runs):
        for run in runs:
            write(f"runs/{run}/results.json", json.dumps(trials(True, run.endswith("1"))))
        return scores(fairtrial.compare(sorted(tmp_path.glob("runs/*"))))

    assert given("opus_1", "opus_2") == {"opus_1": 1, "opus_2": 0.5}
    assert given("gpt_1", "gpt_2") == scores(fairtrial.compare(tmp_path / "runs")) == {"opus": 0.75, "gpt": 0.75}


def trials(*outcomes, tokens=0):
    results = [
        {"trial_name": "t", "task_id": f"t{at}", "is_resolved": outcome, "total_input_tokens": tokens}
        for at, outcome in enumerate(outcomes)
    ]
    return {"results": results, "n_resolved": outcomes.count(True), "accuracy": outcomes.count(True) / len(outcomes)}


def test_terminal_bench_s_own_folder_of_runs(write, tmp_path):
    for day, model in enumerate("aab", 1):
        run, document = f"runs/2025-01-0{day}__03-04-05", trials(True, None, day == 1)
        write(f"{run}/results.json", json.dumps(document))
        write(f"{run}/t0/t0.1-of-1/results.json", json.dumps(document["results"][0]))
        write(f"{run}/run_metadata.json", json.dumps({"agent_name": "terminus", "model_name": model}))
    for given in (tmp_path / "runs", sorted(tmp_path.glob("runs/*")), sorted(tmp_path.glob("runs/*/results.json"))):
        assert scores(fairtrial.compare(given)) == pytest.approx({"terminus a": 1 / 2, "terminus b": 1 / 3})


def test_terminal_bench_s_totals_and_tokens(write):
    old = write("runs/gpt-4/results.json", json.dumps(trials(True, False, tokens=9) | {"n_resolved": 2}))
    write("runs/gpt-5/results.json", json.dumps(trials(True, True)))
    result = fairtrial.compare(old.parent.parent)
    assert scores(result) == {"gpt-4": 0.5, "gpt-5": 1}
    assert "reports 2 for the sum of resolved" in warned(result)["totals-differ"]
    with pytest.raises(InputError, match='has no score for "input_tokens"'):
        fairtrial.compare(old.parent.parent, value="input_tokens")


@pytest.mark.parametrize("field", ["task_id", "is_resolved"])
def test_a_record_that_lacks_a_field_is_refused(write, field):
    document = trials(True, False)
    del document["results"][1][field]
    with pytest.raises(InputError, match=f'record 2 has no "{field}"'):
        fairtrial.compare(write("run/results.json", json.dumps(document)))


def test_swe_bench_s_run_reports(write):
    def report(name, **lists):
        lists = {f"{key}_ids": list(ids) for key, ids in lists.items()}
        return write(f"reports/{name}.json", json.dumps({"resolved_instances": len(lists["resolved_ids"]), **lists}))

    folder = report("old.run", resolved="a", unresolved="b", error="c", empty_patch="d").parent
    report("new.run", resolved="abd", unresolved="", incomplete="c")
    with pytest.raises(InputError, match='no score for "resolved"'):
        fairtrial.compare(folder)
    result = fairtrial.compare(folder, missing="zero")
    assert (scores(result), "totals-differ" in warned(result)) == ({"old.run": 0.25, "new.run": 0.75}, False)
    with pytest.raises(InputError, match="in both resolved_ids and unresolved_ids"):
        fairtrial.compare(report("odd", resolved="a", unresolved="a"))
