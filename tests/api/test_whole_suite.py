"""A gate never passes on a part of the suite, wherever the rest of it lies."""

import json
import shutil

import pandas as pd
import pytest

import fairtrial
from tests.api.test_suites import TIME, parts, right, write_run
from tests.logs import helm_stats, inspect_document

COUNTS = {"old": 10, "new": 40}


def withheld(given, **flags):
    (claim,) = fairtrial.compare(given, claim="new > old", **flags).claims
    assert claim.established == (not claim.withheld)
    return claim.withheld


OTHERS = {
    "another tool's log": ("quiz.json", inspect_document([["C", "I"]])),
    "results alone": (f"results_{TIME}.json", {"results": {"gsm8k": {"alias": "gsm8k", "acc,none": 0.5}}}),
}


@pytest.mark.parametrize(("name", "document"), OTHERS.values(), ids=OTHERS)
@pytest.mark.parametrize("place", ["harness/more", "more"])
def test_scores_in_another_format_are_a_part_of_the_suite(name, document, place, write, tmp_path):
    for model, count in COUNTS.items():
        write_run(write, f"{model}/harness", dict.fromkeys(["one", "two"], ("acc", right(count, 50))))
    assert not withheld([tmp_path / model for model in COUNTS])
    for model in COUNTS:
        write(f"{model}/{place}/{name}", json.dumps(document))
    assert withheld([tmp_path / model for model in COUNTS]) == ("partial-suite",)


@pytest.mark.parametrize("later", [False, True], ids=["of the same run", "of a run without details"])
def test_a_task_of_lighteval_without_details_is_a_part_of_the_suite(later, data, tmp_path):
    folder = shutil.copytree(data / "evals/lighteval", tmp_path / "logs", copy_function=shutil.copyfile)
    for file in list(folder.glob("results/*/results_*.json")):
        document = json.loads(file.read_text())
        document["results"]["gsm8k|0"] = {"em": 0.5}
        (file.with_name(f"results_{TIME}.json") if later else file).write_text(json.dumps(document))
    best = fairtrial.compare(folder).metrics[0].systems[0].name
    assert fairtrial.compare(folder, claim=f"{best} > 0.01").claims[0].withheld == ("partial-suite",)


def inspect_logs(write, **more):
    files = []
    for model, count in COUNTS.items():
        document = inspect_document([["C"] * count + ["I"] * (50 - count)])
        document["eval"]["dataset"] = {"samples": more.get("planned", 50)}
        figures = {name: {"value": value(count / 50)} for name, value in more.get("metrics", {}).items()}
        document |= {"status": more.get("status", "success")}
        document |= {"results": {"scores": [{"name": "match", "scorer": "match", "metrics": figures}]}}
        files.append(write(f"{model}.json", json.dumps(document)))
    return files


def test_evaluations_that_all_stopped_early_pass_no_gate(write):
    assert withheld(inspect_logs(write, status="error", planned=500)) == ("partial-suite",)
    assert not withheld(inspect_logs(write, status="error", planned=50))
    running = fairtrial.compare(inspect_logs(write, status="started", planned=500), claim="new > old", sequential=True)
    assert "partial-suite" not in running.claims[0].withheld


def test_a_figure_of_inspect_that_is_no_mean_is_not_replaced_by_one(write):
    assert withheld(inspect_logs(write, metrics={"macro_f1": lambda mean: 1 - mean})) == ("totals-differ",)
    assert not withheld(inspect_logs(write, metrics={"easy": lambda _: 1, "all": lambda mean: mean}))
    assert not withheld(inspect_logs(write, metrics={"percent": lambda mean: 100 * mean}))


@pytest.mark.parametrize(
    ("group", "tasks", "scored", "benchmarks"),
    [
        ("leaderboard_bbh", ["leaderboard_bbh_dates", "leaderboard_bbh_snarks"], False, ["leaderboard_bbh"]),
        ("mine", ["arc_easy", "hellaswag"], True, ["arc_easy", "hellaswag"]),
        ("mine", ["tickets", "refunds"], True, ["mine"]),
        ("kobest", ["kobest_boolq", "kobest_copa"], True, ["kobest"]),
        ("leaderboard_mc", ["leaderboard_gpqa", "leaderboard_musr"], False, ["leaderboard_gpqa", "leaderboard_musr"]),
        ("xcopa", ["xcopa_it", "xcopa_zh"], False, ["xcopa_it", "xcopa_zh"]),
        ("mine", ["tickets", "refunds"], False, ["refunds", "tickets"]),
    ],
)
def test_a_group_is_one_benchmark_unless_it_gathers_several(group, tasks, scored, benchmarks, write):
    results = {name: {"acc,none": 0.5} for name in (*tasks, "solo", *[group] * scored)}
    document = {"results": results, "group_subtasks": {group: tasks}}
    folder = write_run(write, "m", dict.fromkeys([*tasks, "solo"], ("acc", right(2, 4))), document)
    assert list(parts(fairtrial.compare(folder))) == sorted([*benchmarks, "solo"])


@pytest.mark.parametrize("names", [("faq", "safety"), ("release_piqa", "release_gsm8k")])
def test_a_group_of_unlike_tasks_hides_no_fall_from_the_gate(names, write):
    folders = []
    for model, counts in {"old": (100, 160), "new": (190, 110)}.items():
        tasks = {name: ("acc", right(count, 200)) for name, count in zip(names, counts, strict=True)}
        results = {"release": {"acc,none": sum(counts) / 400}} | {name: {"alias": name} for name in (*tasks, "solo")}
        document = {"results": results, "group_subtasks": {"release": list(tasks)}}
        folders.append(write_run(write, model, tasks | {"solo": ("acc", right(100, 200))}, document))
    assert fairtrial.compare(folders, claim="new >= old", margin=0.05).claims[0].withheld == ("guessed-benchmark",)


def test_mmlu_is_one_benchmark_though_neither_it_nor_its_parts_have_a_score(write):
    groups = {"mmlu_flan": ["stem", "other"], "stem": ["mmlu_flan_math"], "other": ["mmlu_flan_law"]}
    tasks = dict.fromkeys(["mmlu_flan_math", "mmlu_flan_law", "solo"], ("acc", right(2, 4)))
    document = {"results": {task: {"acc,none": 0.5} for task in tasks}, "group_subtasks": groups}
    assert list(parts(fairtrial.compare(write_run(write, "m", tasks, document)))) == ["mmlu_flan", "solo"]


def test_a_run_of_helm_without_its_instances_is_a_part_of_the_suite(write, tmp_path):
    for model, count in COUNTS.items():
        write(f"runs/boolq-{model}/per_instance_stats.json", json.dumps(helm_stats([right(count, 50)])))
        write(f"runs/boolq-{model}/run_spec.json", json.dumps({"name": f"boolq:model={model}"}))
    assert not withheld(tmp_path / "runs")
    write("runs/gsm-old/run_spec.json", json.dumps({"name": "gsm:model=old"}))
    assert not withheld(tmp_path / "runs")
    write("runs/gsm-old/stats.json", "[]")
    assert withheld(tmp_path / "runs") == ("partial-suite",)


@pytest.mark.parametrize(("planned", "codes"), [(50, ()), (80, ("partial-suite",))])
def test_runs_of_terminal_bench_that_were_cut_short_pass_no_gate(planned, codes, write):
    folders = []
    for model, count in COUNTS.items():
        trials = [{"task_id": f"t{at}", "trial_name": f"t{at}.1", "is_resolved": at < count} for at in range(50)]
        write(f"{model}/run_metadata.json", json.dumps({"agent_name": model, "dataset_size": planned}))
        folders.append(write(f"{model}/results.json", json.dumps({"results": trials})).parent)
    assert withheld(folders) == codes


def test_metrics_of_logs_may_be_listed_with_commas(data):
    folder = data / "evals/lm-eval-suite"
    listed, repeated = (fairtrial.compare(folder, metrics=own) for own in ("acc,acc_norm", ["acc", "acc_norm"]))
    assert listed.to_dict()["metrics"] == repeated.to_dict()["metrics"]


def test_errors_that_were_left_as_shares_beside_percentages_are_refused():
    table = pd.DataFrame({"model": ["a", "b"], "accuracy": [65.2, 65.4], "se": [0.004, 0.004]})
    with pytest.raises(fairtrial.InputError, match="multiply these by 100"):
        fairtrial.compare(table, se="se")
    with pytest.raises(fairtrial.InputError, match="multiply these by 100"):
        fairtrial.compare(table.assign(se=0.035), se="se")
    assert fairtrial.compare(table.assign(se=0.1), se="se", n=5).system("a").se == pytest.approx(0.1)
    for error, n in ((0.012, 5), (0.079, 240), (0.079, 960)):
        with pytest.raises(fairtrial.InputError, match="multiply these by 100"):
            fairtrial.compare(table.assign(se=error), se="se", n=n)
    with pytest.raises(fairtrial.InputError, match="multiply these by 100"):
        fairtrial.compare(table.assign(se=0.0021), se="se", n=50_000)
    signed = table.assign(**{name: table[name].astype(str) + "%" for name in ("accuracy", "se")})
    assert fairtrial.compare(signed, se="se").system("a").se == pytest.approx(0.00004)


@pytest.mark.parametrize("name", ["BLEU", "spBLEU", "comet", "wer", "test_error", "score"])
def test_so_are_those_beside_scores_with_partial_credit(name):
    table = pd.DataFrame({"model": ["a", "b"], name: [30.1, 30.3], "se": 0.004})
    with pytest.raises(fairtrial.InputError, match="multiply these by 100"):
        fairtrial.compare(table, se="se")
    assert fairtrial.compare(table.assign(se=0.12), se="se", n=2000).system("a").se == pytest.approx(0.12)
    assert fairtrial.compare(table, se="se", accept="small-errors").system("a").se == pytest.approx(0.004)


def test_the_error_of_one_benchmark_may_have_been_left_as_a_share():
    table = pd.DataFrame({"benchmark": ["MMLU", "GSM8K", "ARC"], "score": [60, 50, 55], "se": [0.41, 0.0138, 1.4]})
    both = pd.concat([table.assign(model="a"), table.assign(model="b", score=table.score + 0.5)])
    with pytest.raises(fairtrial.InputError, match=r"error 0\.0138"):
        fairtrial.compare(both, se="se", by="benchmark", average="benchmark")


@pytest.mark.parametrize(
    ("scores", "errors", "n"),
    [([55, 60], [0.1141, 0.1124], 20), ([55, 60], 0.11, 20), ([55.3, 60.2], 0.08, 15)],
)
def test_so_may_that_of_a_benchmark_of_few_items_however_it_was_rounded(scores, errors, n):
    table = pd.DataFrame({"model": ["a", "b"], "accuracy": scores, "se": errors})
    for given in (None, n):
        with pytest.raises(fairtrial.InputError, match="multiply these by 100"):
            fairtrial.compare(table, se="se", n=given)
    assert fairtrial.compare(table, se="se", accept="small-errors").pair("b", "a").verdict == "better"
    assert fairtrial.compare(table.assign(se=100 * table.se), se="se").pair("b", "a").verdict == "undecided"


def test_benchmarks_of_which_little_is_known_do_not_hide_that():
    table = pd.DataFrame({"benchmark": ["MMLU", "tickets", "refunds"], "score": [55, 71, 61], "se": [0.004, 3.2, 3.4]})
    both = pd.concat([table.assign(model="a"), table.assign(model="b", score=table.score + 0.5)])
    with pytest.raises(fairtrial.InputError, match="multiply these by 100"):
        fairtrial.compare(both, se="se", by="benchmark", average="benchmark")


@pytest.mark.parametrize(("name", "score"), [("rmse", 30.1), ("psnr", 30.1), ("rating", 4.1)])
def test_a_small_error_beside_what_is_no_percentage_stands(name, score):
    table = pd.DataFrame({"model": ["a", "b"], name: [score, score + 0.2], "se": 0.004})
    assert fairtrial.compare(table, se="se").system("a").se == pytest.approx(0.004)


def test_helm_is_scored_on_the_test_split_of_each_benchmark_that_has_one(write, tmp_path):
    marks = {"old": {"test": right(40, 50), "valid": [0] * 50}, "new": {"test": right(35, 50), "valid": [1] * 50}}
    for model, own in marks.items():
        for name, splits in (("med_qa", ["test"] * 50 + ["valid"] * 50), ("boolq", ["valid"] * 50)):
            stats = helm_stats([[*own["test"], *own["valid"]][: len(splits)]], splits)
            write(f"runs/{name}-{model}/per_instance_stats.json", json.dumps(stats))
            write(f"runs/{name}-{model}/run_spec.json", json.dumps({"name": f"{name}:model={model}"}))
    result = fairtrial.compare(tmp_path / "runs")
    assert [result.system(model).score for model in marks] == pytest.approx([0.8, 0.7])
    assert [one.code for one in result.warnings].count("skipped-lines") == 1
    assert withheld(tmp_path / "runs", by="split") == ("training-rows",)
    pooled = fairtrial.compare(tmp_path / "runs", where=["split=test", "split=valid"])
    assert [pooled.system(model).score for model in marks] == pytest.approx([0.6, 0.775])
