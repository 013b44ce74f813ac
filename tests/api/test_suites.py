"""Several benchmarks as one suite: its average, its table and its gate."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

import fairtrial
from tests.logs import harness_lines

TIME = "2026-01-01T00-00-00.000000"
AS_SUITE = {"by": "benchmark", "average": "benchmark"}


@pytest.fixture(scope="module")
def cases(data):
    return data.parent / "cases/suites"


def scores(comparison):
    return {system["name"]: system["score"] for system in comparison["systems"]}


def parts(result):
    return {part["name"]: part["metrics"][0] for part in result.to_dict()["by"]}


def average(result):
    first = result.to_dict()["metrics"][0]
    assert first["name"] == "average"
    return scores(first)


def codes(result):
    return {warning["code"]: warning["kind"] for warning in result.to_dict()["warnings"]}


def flat(result):
    return " ".join(str(result).split())


def right(count, size):
    return [1.0] * count + [0.0] * (size - count)


def write_run(write, model, tasks, results=None):
    """`tasks` has each task's metric and scores. No two tasks share a document."""
    for task, (metric, values) in tasks.items():
        lines = harness_lines([values], metric=metric, topic=task)
        folder = write(f"{model}/samples_{task}_{TIME}.jsonl", lines).parent
    if results is not None:
        write(f"{model}/results_{TIME}.json", json.dumps(results))
    return folder


def table_of(**benchmarks):
    """Each benchmark has the scores of old and of new."""
    each = [
        pd.DataFrame({"benchmark": name, "id": [f"{name}/{at}" for at in range(len(old))], "old": old, "new": new})
        for name, (old, new) in benchmarks.items()
    ]
    return pd.concat(each, ignore_index=True)


def test_the_real_suite_has_the_harness_s_own_scores(data):
    folder = data / "evals/lm-eval-suite"
    expected = json.loads((folder / "expected.json").read_text())
    result = fairtrial.compare(folder, filter="flexible-extract")
    keys = {
        "arc_easy": "acc,none",
        "bbh_fewshot_sports_understanding": "exact_match,none",
        "bbh_zeroshot_boolean_expressions": "exact_match,flexible-extract",
        "mmlu": "acc,none",
    }
    assert {name: metric["name"] for name, metric in parts(result).items()} == keys
    for name, metric in parts(result).items():
        theirs = (expected["tasks"] | expected["groups"])[name][keys[name]]
        assert scores(metric) == pytest.approx({expected[model]: theirs[model] for model in ("base", "instruct")})
        assert metric["pairs"][0]["p"] == pytest.approx(theirs["mcnemar_exact_p"])
    assert average(result) == pytest.approx({expected["base"]: 0.366, expected["instruct"]: 0.289}, abs=5e-4)
    for one in (result, fairtrial.compare(folder)):
        assert len(str(one).splitlines()) <= 24
        assert set(codes(one).values()) <= {"note"}


def test_a_metric_replaces_the_main_one_only_where_a_benchmark_has_it(data):
    result = fairtrial.compare(data / "evals/lm-eval-suite", metrics="acc_norm")
    names = [metric["name"] for metric in parts(result).values()]
    assert names == ["acc_norm,none", "exact_match,none", "exact_match,strict-match", "acc,none"]
    assert len(result.metrics) == 1
    both = fairtrial.compare(data / "evals/lm-eval-suite", metrics=["acc", "acc_norm"])
    assert [metric.name for metric in both.metrics] == ["average", "acc_norm,none"]


@pytest.mark.parametrize("options", [{}, {"metrics": "acc"}, {"filter": "none"}, {"filter": "strict-match"}])
def test_a_benchmark_with_another_metric_stays_in_the_gate(cases, options):
    result = fairtrial.compare(cases / "two-metrics", claim="new >= old", margin=0.02, **options)
    assert average(result) == pytest.approx({"new": 0.45, "old": 0.70})
    assert (result.claims[0].established, result.claims[0].fails_on) == (False, ("gsm8k",))


@pytest.mark.parametrize("options", [{"average": "item"}, {"average": "task"}, {"sequential": True}])
def test_no_other_average_passes_a_claim_on_a_part(cases, options):
    with pytest.raises(fairtrial.InputError, match="pass over the benchmarks"):
        fairtrial.compare(cases / "two-metrics", claim="new >= old", margin=0.02, **options)
    part = fairtrial.compare(cases / "two-metrics", claim="new > old", where="benchmark=arc_easy", average="item")
    assert part.claims[0].established


def test_the_subjects_of_mmlu_are_one_benchmark_and_it_is_named_as_going_the_other_way(cases):
    result = fairtrial.compare(cases / "mmlu", claim=["A > B", "A >= B"], margin=0.02)
    assert list(parts(result)) == ["arc_easy", "hellaswag", "mmlu", "piqa"]
    assert average(result) == pytest.approx({"A": 0.65, "B": 0.475})
    assert [(claim.established, claim.fails_on) for claim in result.claims] == [(True, ()), (False, ("mmlu",))]
    assert "But A is worse than B on mmlu." in flat(result)
    by_task = fairtrial.compare(cases / "mmlu", by="task")
    assert len(parts(by_task)) == 14
    assert parts(by_task)["mmlu"] == parts(fairtrial.compare(cases / "mmlu"))["mmlu"]


def test_evalplus_s_two_tasks_are_two_benchmarks(cases):
    result = fairtrial.compare(cases / "evalplus-two-tasks")
    assert {name: metric["name"] for name, metric in parts(result).items()} == {"humaneval": "base", "mbpp": "base"}


def test_a_results_file_under_another_name_declares_the_direction(cases):
    result = fairtrial.compare(cases / "lm-eval-named-results", metrics="pct_stereotype")
    assert result.pair("fair", "biased").verdict == "better"


@pytest.mark.parametrize(("reported", "score", "doubted"), [(0.75, 0.75, False), (0.5, 0.5, False), (0.6, 0.75, True)])
def test_subtasks_are_joined_as_the_figure_of_their_group_shows(write, reported, score, doubted):
    tasks = {"g_small": ("acc", right(0, 10)), "g_large": ("acc", right(30, 30)), "other": ("acc", right(5, 20))}
    results = {
        "results": {"g": {"acc,none": reported}, "tag": {}},
        "group_subtasks": {"tag": ["g", "other"], "g": ["g_small", "g_large"]},
    }
    result = fairtrial.compare(write_run(write, "m", tasks, results))
    assert scores(parts(result)["g"]) == pytest.approx({"m": score})
    assert average(result) == pytest.approx({"m": (score + 0.25) / 2})
    assert ("totals-differ" in codes(result)) == doubted


def test_many_subjects_are_one_benchmark_without_a_results_file_and_numbered_tasks_are_not(write):
    subjects = {
        f"mmlu_{name}": ("acc", right(1, 4)) for name in ["law", "art", "war", "math", "logic", "music", "drama"]
    }
    numbered = {f"task_{at}": ("acc", right(1, 4)) for at in range(7)}
    assert list(parts(fairtrial.compare(write_run(write, "m", subjects | numbered)))) == ["mmlu", *numbered]


def test_samples_that_were_lost_withhold_the_claim_and_samples_that_were_not_given_do_not(write):
    folders = []
    for model, count in {"old": 10, "new": 40}.items():
        tasks = dict.fromkeys(["one", "two", "three"], ("acc", right(count, 50)))
        results = {"results": {task: {"acc,none": count / 50} for task in tasks}, "group_subtasks": {}}
        folders.append(write_run(write, model, tasks, results))
    chosen = [file for folder in folders for file in folder.glob("samples_t*")]
    assert fairtrial.compare(chosen, claim="new > old").claims[0].established
    (folders[0] / f"samples_one_{TIME}.jsonl").unlink()
    assert fairtrial.compare(folders, claim="new > old", where="benchmark!=one").claims[0].established
    (folders[1] / f"samples_one_{TIME}.jsonl").unlink()
    assert fairtrial.compare(folders, claim="new > old").claims[0].withheld == ("partial-suite",)


@pytest.mark.parametrize("claim", ["new >= old", "new > old"])
def test_a_perplexity_stays_out_of_the_average_and_in_the_gate(write, claim):
    likelihoods = np.random.default_rng(0).normal(-2, 0.3, 40)

    def gate(loss):
        for model, count, logged in (("old", 20, likelihoods), ("new", 45, likelihoods - loss)):
            folder = write_run(
                write, model, {"arc": ("acc", right(count, 60)), "lambada": ("perplexity", logged.tolist())}
            )
        return fairtrial.compare(folder.parent, claim=claim, margin=0.5)

    result = gate(0.01)
    assert average(result) == pytest.approx({"old": 1 / 3, "new": 0.75})
    assert scores(parts(result)["lambada"])["old"] == pytest.approx(math.exp(-likelihoods.mean()))
    assert "The average leaves out lambada" in flat(result)
    # The margin is in points of accuracy, so it does not excuse a rise in perplexity.
    assert result.claims[0].fails_on == ("lambada",)
    assert gate(-0.01).claims[0].established


def test_the_average_and_its_error_are_those_of_independent_benchmarks():
    rng = np.random.default_rng(0)
    benchmarks = {f"b{size}": tuple(rng.random((2, size)) * top) for size, top in ((20, 1), (300, 0.5), (75, 0.9))}
    pair = fairtrial.compare(table_of(**benchmarks), **AS_SUITE).pair("new", "old")
    gaps = [new - old for old, new in benchmarks.values()]
    assert pair.diff == pytest.approx(np.mean([gap.mean() for gap in gaps]))
    assert pair.se == pytest.approx(math.hypot(*map(stats.sem, gaps)) / 3)


def test_a_corpus_metric_is_averaged_over_the_benchmarks_and_not_pooled():
    rng = np.random.default_rng(0)
    table = table_of(a=tuple(rng.integers(2, size=(2, 40))), b=tuple(rng.integers(2, size=(2, 400))))
    table["gold"] = np.where(rng.random(440) < np.repeat([0.9, 0.3], [40, 400]), table["new"], 0)
    result = fairtrial.compare(table, reference="gold", metrics="f1", positive=1, **AS_SUITE)
    each = [f1_score(part["gold"], part["new"]) for _, part in table.groupby("benchmark")]
    assert result.system("new").score == pytest.approx(np.mean(each))
    errors = result.to_frame("parts").query("name == 'new'")["se"]
    assert result.system("new").se == pytest.approx(math.hypot(*errors) / 2, rel=0.15)


def test_a_loss_within_the_margin_passes_and_each_wants_proof():
    table = table_of(large=(right(1500, 3000), right(1470, 3000)), small=(right(5, 10), right(9, 10)))
    result = fairtrial.compare(table, claim="new >= old", margin=0.05, **AS_SUITE)
    assert parts(result)["large"]["pairs"][0]["verdict"] == "better"
    assert result.claims[0].established
    table = table_of(gains=(right(100, 400), right(300, 400)), unclear=(right(10, 20), right(10, 20)[::-1]))
    for each, fails_on in ((None, ()), (True, ("unclear",))):
        (claim,) = fairtrial.compare(table, claim="new >= old", margin=0.05, each=each, **AS_SUITE).claims
        assert (claim.established, claim.fails_on) == (not each, fails_on)


def test_each_holds_a_claim_to_the_levels_of_any_table():
    table = table_of(a=(right(20, 100), right(90, 100)), b=(right(20, 100), right(60, 100)))
    claims = fairtrial.compare(table, by="benchmark", claim=["new > old", "new > 0.6"], each=True).claims
    assert [(claim.established, claim.fails_on) for claim in claims] == [(True, ()), (False, ("b",))]
    with pytest.raises(fairtrial.InputError, match="each benchmark"):
        fairtrial.compare(table, ignore="benchmark", claim="new > old", each=True)


def test_nameless_scores_on_another_scale_have_no_direction_until_a_flag_names_their_benchmark():
    losses = np.linspace(10, 20, 30)
    table = table_of(a=(right(20, 100), right(90, 100)), b=(right(20, 100), right(60, 100)), wiki=(losses, losses + 1))
    with pytest.raises(fairtrial.InputError, match='lower="wiki"'):
        fairtrial.compare(table, claim="new >= old", margin=0.02, **AS_SUITE)
    for way, established in (("lower", False), ("higher", True)):
        result = fairtrial.compare(table, claim="new >= old", margin=0.02, **AS_SUITE, **{way: "wiki"})
        assert result.claims[0].established == established


def test_a_melted_table_gives_each_benchmark_its_own_metric():
    wide = table_of(arc=(right(60, 100), right(70, 100)), gsm=(right(80, 100), right(20, 100)))
    table = wide.melt(["benchmark", "id"], var_name="model", value_name="score")
    table["metric"] = table["benchmark"].map({"arc": "acc", "gsm": "exact_match"})
    result = fairtrial.compare(table, **AS_SUITE)
    assert [metric["name"] for metric in parts(result).values()] == ["acc", "exact_match"]
    assert average(result) == pytest.approx({"old": 0.7, "new": 0.45})


def test_missing_items_count_at_the_worst_of_their_own_benchmark(write):
    for model, count, losses in (("old", 10, [0.0] * 20), ("new", 55, [0.0] * 8 + [None] * 12)):
        tasks = {"arc": ("acc", right(count, 60)), "harm": ("toxicity", losses)}
        folder = write_run(write, model, tasks)
    (claim,) = fairtrial.compare(folder.parent, missing="drop", claim="new >= old", margin=0.1).claims
    assert claim.withheld == ("missing-matters",)


def test_a_document_that_several_tasks_ask_counts_once(write):
    for model, count in (("old", 10), ("new", 14)):
        for task in ("plain", "with_hints", "with_examples"):
            folder = write(f"{model}/samples_{task}.jsonl", harness_lines([right(count, 30)])).parent
    result = fairtrial.compare(folder.parent)
    assert (result.to_dict()["groups"], result.pair("new", "old").p) == (30, pytest.approx(2 / 2**4))


def test_questions_that_share_a_passage_are_a_doubt_in_a_log_too(write):
    for model, passages in (("old", range(4)), ("new", range(4, 12))):
        records = list(map(json.loads, harness_lines([[float(at // 20 in passages) for at in range(240)]])))
        lines = [json.dumps(one | {"doc": {"article": f"text {one['doc_id'] // 20}"}}) for one in records]
        folder = write(f"{model}/samples_race.jsonl", lines).parent
    assert fairtrial.compare(folder.parent).pair("new", "old").withheld == ("groups-suspected",)
    assert fairtrial.compare(folder.parent, accept="groups-suspected").pair("new", "old").verdict == "better"


def test_independent_samples_make_a_suite_too():
    rows = [
        ("old", "a", right(20, 50)),
        ("old", "b", right(90, 100)),
        ("new", "a", right(60, 80)),
        ("new", "b", right(9, 30)),
    ]
    table = pd.DataFrame(rows, columns=["model", "benchmark", "score"]).explode("score").reset_index(drop=True)
    result = fairtrial.compare(table, system="model", unpaired=True, claim="new >= old", margin=0.3, **AS_SUITE)
    assert average(result) == pytest.approx({"old": 0.65, "new": 0.525})
    assert result.claims[0].fails_on == ("b",)


def test_every_format_has_the_one_table_and_a_stored_result_shows_it_again(tmp_path):
    table = table_of(**{"a_<b>": (right(20, 60), right(40, 60)), "second": (right(1, 3), right(2, 3))})
    result = fairtrial.compare(table, out=tmp_path / "out", **AS_SUITE)
    assert str(fairtrial.load(tmp_path / "out")) == str(result)
    for ending, name in (("md", r"a\_\<b\>"), ("tex", r"a\_\textless{}b"), ("html", "a_&lt;b&gt;")):
        fairtrial.report(tmp_path / "out", out=tmp_path / f"report.{ending}")
        text = (tmp_path / f"report.{ending}").read_text()
        rows = text[text.index("Benchmark") :]
        assert rows.index(name) < rows.index("0.667") < rows.index("second") < rows.index("Average")
    assert [tick.get_text() for tick in result.plot().get_yticklabels()] == ["a_<b>", "second", "Average"]


def test_the_normal_law_of_many_swaps_agrees_with_drawing_them():
    rng = np.random.default_rng(0)
    old, new = rng.exponential(size=(2, 5001))
    new += 0.03
    drawn = fairtrial.stats.permutation_test(new - old, resamples=20_000).p
    assert fairtrial.compare({"old": old, "new": new}).pair("new", "old").p == pytest.approx(drawn, abs=0.01)


def test_a_race_pools_the_items_so_it_is_no_gate_for_a_suite(cases):
    with pytest.raises(fairtrial.InputError, match="pass over the benchmarks"):
        fairtrial.race(cases / "two-metrics")
    with pytest.raises(fairtrial.InputError, match="could pass the gate"):
        fairtrial.race(cases / "mmlu", claim="B >= A", margin=0.02)
    assert fairtrial.race(cases / "mmlu").metrics[0].name == "acc,none"


def test_a_task_that_ran_later_without_its_samples_withholds_the_claim(write):
    for model, count in {"old": 10, "new": 40}.items():
        folder = write_run(write, model, {"arc": ("acc", right(count, 50))}).parent
        write(f"{model}/results_2026-01-02T00-00-00.json", json.dumps({"results": {"gsm": {"exact_match,none": 0.1}}}))
    assert fairtrial.compare(folder, claim="new > old").claims[0].withheld == ("partial-suite",)
    assert fairtrial.compare(folder).pair("new", "old").verdict == "better"


def test_shares_among_percentages_are_not_averaged_and_do_not_take_their_margin():
    percent = np.linspace(40, 90, 50)
    table = table_of(a=(percent, percent + 1), b=(percent, percent + 2), c=(right(90, 100), right(14, 100)))
    result = fairtrial.compare(table, claim="new >= old", margin=2, higher="c", **AS_SUITE)
    assert (result.pair("new", "old").diff, result.claims[0].fails_on) == (pytest.approx(1.5), ("c",))


def test_a_task_with_only_a_corpus_metric_can_be_left_out(write):
    tasks = {"arc": ("acc", right(5, 10)), "piqa": ("acc", right(7, 10)), "wmt": ("bleu", [["a", "b"]] * 10)}
    folder = write_run(write, "m", tasks)
    with pytest.raises(fairtrial.InputError, match="no per-item score"):
        fairtrial.compare(folder)
    assert average(fairtrial.compare(folder, where="task!=wmt")) == pytest.approx({"m": 0.6})


@pytest.mark.parametrize("reverse", [False, True])
def test_the_order_of_a_results_file_s_keys_does_not_choose_the_main_metric(data, tmp_path, reverse):
    for name, folder in (("base", "HuggingFaceTB__SmolLM2-135M"), ("chat", "HuggingFaceTB__SmolLM2-135M-Instruct")):
        text = min((data / "evals/lm-eval-suite" / folder).glob("results_*")).read_text(encoding="utf-8")
        document = json.loads(text, object_pairs_hook=lambda pairs: dict(sorted(pairs, reverse=reverse)))
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    result = fairtrial.compare({name: tmp_path / f"{name}.json" for name in ("base", "chat")})
    # ARC's plain accuracy, and no right answer on either task of BBH under its first filter.
    assert average(result) == pytest.approx({"base": 33 / 180, "chat": 28 / 180})


@pytest.mark.parametrize("others", [{}, {"piqa": ("acc", right(5, 10))}])
@pytest.mark.parametrize("lacking", ["a", "b"])
@pytest.mark.parametrize(
    ("main", "flag", "options"),
    [
        (("acc", "flexible"), 'metrics="em"', {"metrics": "em"}),
        (("em", "strict"), 'filter="flexible"', {"filter": "flexible"}),
    ],
)
def test_a_main_metric_that_one_log_lacks_is_not_replaced_unasked(write, others, lacking, main, flag, options):
    for model in "ab":
        lines = harness_lines([right(8, 10)], metric="em", filters=["flexible"])
        if model != lacking and main[0] == "acc":
            lines = [json.dumps(json.loads(line) | {"metrics": ["acc", "em"], "acc": 0}) for line in lines]
        elif model != lacking:
            lines = harness_lines([right(1, 10), right(8, 10)], metric="em", filters=["strict", "flexible"])
        folder = write(f"{model}/samples_gsm_{TIME}.jsonl", lines).parent.parent
        if others:
            write_run(write, model, others)
    with pytest.raises(fairtrial.InputError, match=f'has no "{",".join(main)}".* with {flag}'):
        fairtrial.compare(folder)
    assert fairtrial.compare(folder, **options).system("a").score == pytest.approx(0.65 if others else 0.8)


def test_a_pilot_has_only_the_items_of_the_average():
    shares = {"a": (right(20, 100), right(30, 100)), "b": (right(40, 60), right(35, 60)[::-1])}
    losses = np.linspace(10, 20, 500)
    alone, beside = (
        fairtrial.power(fairtrial.compare(table_of(**shares, **more), **AS_SUITE), effect=0.05).to_dict()
        for more in ({}, {"wiki": (losses, losses + 1)})
    )
    assert (beside["data"]["pilot_n"], beside["n"]) == (160, alone["n"])


SUBJECTS = ["law", "art", "war", "math", "logic", "music", "drama"]


def test_tasks_with_one_first_word_and_unlike_documents_are_not_one_benchmark(write):
    fields = {f"board_bbh_{name}": "input" for name in SUBJECTS} | {"board_gpqa": "problem", "board_musr": "story"}
    for task, field in fields.items():
        lines = [line.replace('"question"', f'"{field}"') for line in harness_lines([right(1, 4)], topic=task)]
        folder = write(f"m/samples_{task}_{TIME}.jsonl", lines).parent
    assert list(parts(fairtrial.compare(folder))) == ["board_bbh", "board_gpqa", "board_musr"]


@pytest.mark.parametrize(
    ("family", "count", "withheld"), [("acme", 15, ("guessed-benchmark",)), ("acme", 30, ()), ("mmlu", 15, ())]
)
def test_a_verdict_that_rests_on_a_guessed_benchmark_is_withheld(write, family, count, withheld):
    for model, own, other in (("old", 20, 10), ("new", count, 45)):
        tasks = {f"{family}_{name}": ("acc", right(own, 50)) for name in SUBJECTS}
        folder = write_run(write, model, tasks | {"arc": ("acc", right(other, 50))}).parent
    result = fairtrial.compare(folder, claim="new > old", where="benchmark!=arc" if count == 30 else ())
    assert result.pair("new", "old").withheld == result.claims[0].withheld == withheld
    assert ("guessed-benchmark" in codes(result)) == bool(withheld)
    if withheld:
        assert [part["pairs"][0]["verdict"] for part in parts(result).values()] == ["better"] * 2
    assert fairtrial.compare(folder, claim="new > old", accept="guessed-benchmark").claims[0].established


def test_a_guessed_benchmark_does_not_hide_a_task_that_fell_from_the_gate(write):
    for model, own, last in (("old", 20, 45), ("new", 40, 10)):
        tasks = {f"acme_{name}": ("acc", right(last if name == "law" else own, 50)) for name in SUBJECTS}
        folder = write_run(write, model, tasks).parent
    assert fairtrial.compare(folder, claim="new >= old", margin=0.02).claims[0].withheld == ("guessed-benchmark",)
