"""Scores on whole test sets, with a number of items or a standard error."""

import json
import math

import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from statsmodels.stats.proportion import test_proportions_2indep as two_shares

import fairtrial


def totals(rows, columns=("model", "accuracy", "n")):
    return pd.DataFrame(rows, columns=list(columns))


@pytest.mark.parametrize("n", ["n", 1319, "1,319"])
def test_two_totals_of_a_paper_are_undecided(data, n):
    result = fairtrial.compare(data.parent / "cases/suites/totals.csv", n=n)
    pair = result.pair("ours", "theirs")
    assert (pair.diff, round(pair.p, 2), pair.verdict) == (pytest.approx(0.018), 0.30, "undecided")
    assert "items would decide more" in str(result)


@pytest.mark.parametrize("top", [1, 100])
@pytest.mark.parametrize(("a", "b"), [((45, 50), (300, 400)), ((19, 20), (11, 20)), ((700, 1000), (640, 1000))])
def test_shares_pass_the_score_test_and_have_wilson_s_interval(a, b, top):
    table = totals([("a", top * a[0] / a[1], a[1]), ("b", top * b[0] / b[1], b[1])])
    result = fairtrial.compare(table, n="n", accept="opposite-errors")
    assert result.pair("a", "b").p == pytest.approx(two_shares(*a, *b, method="score").pvalue, rel=0.02)
    pair = result.pair("a", "b")
    if a[1] - a[0] > 3:
        assert (pair.low / top, pair.high / top) == pytest.approx(confint_proportions_2indep(*a, *b, method="newcomb"))
    system = result.system("b")
    assert (system.low / top, system.high / top) == pytest.approx(proportion_confint(*b, method="wilson"))


def test_the_interval_is_that_of_paired_items_on_which_just_one_system_is_right():
    gaps = [1] * 505 + [-1] * 495
    pair = fairtrial.compare(totals([("a", 0.505, 1000), ("b", 0.495, 1000)]), n="n").pair("a", "b")
    assert (pair.low, pair.high) == pytest.approx(tuple(stats.ttest_1samp(gaps, 0).confidence_interval()), abs=3e-4)


def test_standard_errors_give_welch_s_test_and_without_counts_a_normal_one():
    table = totals([("a", 27.312, 0.4, 3), ("b", 26.105, 0.1, 3)], ["model", "bleu", "se", "n"])
    welch = stats.ttest_ind_from_stats(27.312, 0.4 * 3**0.5, 3, 26.105, 0.1 * 3**0.5, 3, equal_var=False)
    assert fairtrial.compare(table, se="se", n="n").pair("a", "b").p == pytest.approx(welch.pvalue)
    normal = 2 * stats.norm.sf(1.207 / math.hypot(0.4, 0.1))
    assert fairtrial.compare(table, se="se", accept="small-errors").pair("a", "b").p == pytest.approx(normal)


def test_a_paper_s_table_is_a_suite(write):
    lines = ["Benchmark,n,Ours,Theirs", "MMLU,14042,68.4,66.1", "GSM8K,1319,73.0,79.2", "Average,,70.7,72.65"]
    result = fairtrial.compare(write("paper.csv", lines), n="n", claim="Ours >= Theirs", margin=2)
    assert (result.system("Ours").score, result.to_dict()["n"]) == (pytest.approx(70.7), 15361)
    assert result.claims[0].fails_on == ("GSM8K",)


def test_rounding_that_could_undo_a_verdict_withholds_it():
    for better, withheld in ((0.73, ("rounded-totals",)), (0.7301, ()), (0.75, ())):
        pair = fairtrial.compare(totals([("a", better, 100_000), ("b", 0.72, 100_000)]), n="n").pair("a", "b")
        assert (pair.withheld, pair.verdict) == (withheld, "undecided" if withheld else "better")


@pytest.mark.parametrize(("n", "established"), [(40, False), (300, True)])
def test_perfect_totals_are_no_worse_only_on_enough_items(n, established):
    result = fairtrial.compare(totals([("old", 1, n), ("new", 1, n)]), n="n", claim="new >= old", margin=0.05)
    assert result.claims[0].established == established


@pytest.mark.parametrize(
    ("rows", "columns", "options", "cause"),
    [
        ([("a", 0.5, 10), ("b", 0.4, 2.5)], "model accuracy n", {"n": "n"}, "no number of items"),
        ([("a", 0.5, 10), ("b", 0.4, 10)], "model accuracy n", {"n": 0}, "whole number"),
        ([("a", 0.5, 10), ("b", 0.4, 10)], "model rmse n", {"n": "n"}, "only for a share"),
        ([("a", 12.5, 10), ("b", 11.4, 10)], "model perplexity n", {"n": "n"}, "only for a share"),
        ([("a", "73.0", "1.2%"), ("b", "72.2", "1.3%")], "model accuracy se", {"se": "se"}, "on both"),
        ([("x", 73.0, 71.2), ("y", 0.8, 0.3)], "benchmark old new", {"n": 500}, "in percent"),
        ([("x", 73.0, 71.2), ("WikiText perplexity", 12.1, 31.5)], "benchmark old new", {"n": 500}, "only for a share"),
        ([("a", 0.5, 0.1), ("b", 0.4, -0.1)], "model accuracy se", {"se": "se"}, "below 0"),
        ([("a", 0.5, 10), ("b", 0.4, 10)], "model accuracy n", {"n": "n", "oracles": True}, "no items"),
        ([(m, s, 0.5 + s / 9) for m in "ab" for s in (1, 2, 3)], "model seed accuracy", {"n": 50}, "several totals"),
    ],
)
def test_what_is_no_total_is_refused(rows, columns, options, cause):
    with pytest.raises(fairtrial.InputError, match=cause):
        fairtrial.compare(totals(rows, columns.split()), **options)


def test_the_harness_s_results_files_alone_give_its_figures(data):
    folder = data / "evals/pythia-totals"
    expected = json.loads((folder / "expected.json").read_text())["reported_by_the_tool"]
    found = fairtrial.compare(folder, metrics="acc").to_frame("parts").set_index(["name", "part"])
    for model, tasks in expected.items():
        for task, theirs in tasks.items():
            assert tuple(found.loc[model, task][["score", "se"]]) == pytest.approx(
                (theirs["acc"], theirs["acc_stderr"])
            )
    subjects = json.loads((folder / "410m_step1000.json").read_text())["results"]
    shares = [own["acc"] for task, own in subjects.items() if task.startswith("hendrycksTest")]
    assert (len(shares), found.loc["410m_step1000", "hendrycksTest"]["score"]) == (57, pytest.approx(sum(shares) / 57))
    assert found.index.get_level_values("part").nunique() == 11


def test_results_files_join_their_groups_as_the_samples_do(data):
    folder = data / "evals/lm-eval-suite"
    alone, with_items = (
        fairtrial.compare(given).to_frame("parts") for given in (sorted(folder.glob("*/results*")), folder)
    )
    assert sorted(zip(alone["part"], alone["score"].round(9), strict=True)) == sorted(
        zip(with_items["part"], with_items["score"].round(9), strict=True)
    )


def test_a_perplexity_with_no_error_stops_the_gate_if_it_rose(write):
    def gate(perplexity):
        for model, share, own in (("old", 0.5, 20.0), ("new", 0.6, perplexity)):
            results = {
                "arc": {"alias": "arc", "acc,none": share, "acc_stderr,none": 0.01},
                "wikitext": {"word_perplexity,none": own, "word_perplexity_stderr,none": "N/A"},
            }
            folder = write(f"runs/{model}.json", json.dumps({"results": results})).parent
        return fairtrial.compare(folder, claim="new >= old", margin=0.02).claims[0]

    assert (gate(19.0).established, gate(25.0).fails_on) == (True, ("wikitext",))


def test_rank_takes_a_column_of_errors_for_no_system():
    table = pd.DataFrame({"dataset": list("abcdef"), "x": [1, 2, 3, 4, 5, 6.5], "y": [2, 3, 4, 5, 6, 7.5], "size": 5.0})
    assert {system.name for system in fairtrial.rank(table, se="size").metrics[0].systems} == {"x", "y"}


def test_a_benchmark_that_is_named_like_a_loss_is_not_averaged_as_a_gain():
    rows = [("old", "mmlu", 60.1), ("new", "mmlu", 60.2), ("old", "wikitext_ppl", 12.1), ("new", "wikitext_ppl", 31.5)]
    table = totals(rows, ["model", "benchmark", "score"]).assign(se=0.3)
    assert fairtrial.compare(table, se="se").pair("new", "old").diff == pytest.approx(0.1)
    with pytest.raises(fairtrial.InputError, match='lower="wikitext_ppl"'):
        fairtrial.compare(table, se="se", claim="new > old")


def test_a_score_may_carry_its_own_error_and_an_error_of_0_leaves_the_other():
    table = totals([("a", "10.0 ± 1.0"), ("b", "0.0 ± 0.0")], ["model", "accuracy"])
    pair = fairtrial.compare(table, value="accuracy", se="accuracy").pair("a", "b")
    assert (pair.se, pair.verdict) == (1, "better")


@pytest.mark.parametrize("broken", ["old", "new"])
@pytest.mark.parametrize("value", [math.nan, None, "N/A"])
def test_a_main_total_that_is_no_number_is_not_replaced_by_the_next_metric(tmp_path, broken, value):
    files = {name: tmp_path / f"{name}.json" for name in ("old", "new")}
    for name, share in (("old", 0.4), ("new", 0.8)):
        figures = {"acc,none": share, "acc_norm,none": share}
        results = {"arc": figures | ({"acc,none": value} if name == broken else {}), "piqa": figures}
        sizes = {task: {"effective": 500} for task in results}
        files[name].write_text(json.dumps({"results": results, "n-samples": sizes, "versions": {}, "config": {}}))
    with pytest.raises(fairtrial.InputError, match=f'{broken}.json, task arc has no score for "acc,none"'):
        fairtrial.compare(files, claim="new > old")
    assert fairtrial.compare(files, metrics="acc_norm").pair("new", "old").diff == pytest.approx(0.4)


def test_totals_give_no_verdict_that_their_opposite_items_would_undo(data):
    files = sorted((data / "evals/lm-eval-suite").glob("*/results*"))
    task, claim = (
        "bbh_zeroshot_boolean_expressions",
        "HuggingFaceTB/SmolLM2-135M-Instruct >= HuggingFaceTB/SmolLM2-135M",
    )
    for accept, verdict, words in (((), "undecided", "unproven"), ("opposite-errors", "better", "shown to be worse")):
        result = fairtrial.compare(files, filter="flexible-extract", accept=accept, claim=claim, margin=0.01)
        (part,) = (part for part in result.to_dict()["by"] if part["name"] == task)
        assert part["metrics"][0]["pairs"][0]["verdict"] == verdict
        assert (result.claims[0].fails_on, words in result.claims[0].note) == ((task,), True)


@pytest.mark.parametrize(
    ("a", "b", "columns", "withheld"),
    [
        ((0.551, 1000), (0.502, 1000), "accuracy n", True),
        ((0.571, 1000), (0.502, 1000), "accuracy n", False),
        # As close as the first, but two such shares cannot correlate below -0.03.
        ((0.981, 1000), (0.964, 1000), "accuracy n", False),
        # Nor can two test sets that have few items in common.
        ((0.612, 100), (0.502, 10_000), "accuracy n", False),
        ((31.551, 0.5), (30.001, 0.5), "bleu se", True),
        ((32.051, 0.5, 200), (30.001, 0.5, 200), "bleu se n", False),
        ((30.351, 0.1, 5), (30.001, 0.1, 5), "bleu se n", False),
    ],
)
def test_a_close_verdict_is_withheld_only_where_the_items_could_undo_it(a, b, columns, withheld):
    table, flags = totals([("a", *a), ("b", *b)], ["model", *columns.split()]), {at: at for at in columns.split()[1:]}
    result = fairtrial.compare(table, claim="a > b", **flags)
    accepted = fairtrial.compare(table, accept="opposite-errors", **flags).pair("a", "b")
    assert (accepted.verdict, accepted.p) == ("better", result.pair("a", "b").p)
    assert (result.claims[0].established, "opposite-errors" in str(result)) == (not withheld, withheld)


def paper(*row):
    rows = [("MMLU", 14042, 66.1, 68.4), ("GSM8K", 1319, 79.2, 83.0), row]
    return totals(rows, ["benchmark", "n", "old", "new"])


@pytest.mark.parametrize(
    "row",
    [
        ("Chat", 80, 7.1, 8.9),
        ("MT-Bench", 80, 7.5, 8.8),
        ("Fluency (1-5)", 5000, 3.9, 4.2),
        ("x", 2500, 7.13, 8.94),
        ("helpfulness", 1000, 8.2, 8.9),
        ("Chat", 1000, 8.2, 8.9),
        ("Chat", 200, 8.0, 8.5),
    ],
)
def test_a_rating_among_percentages_is_a_question_whose_answers_work(row):
    with pytest.raises(fairtrial.InputError, match=r'(?s)where="benchmark!=.*accept="small-percentages"'):
        fairtrial.compare(paper(*row), n="n")
    assert fairtrial.compare(paper(*row), n="n", where=f"benchmark!={row[0]}").system("new").score == pytest.approx(
        75.7
    )
    accepted = fairtrial.compare(paper(*row), n="n", accept="small-percentages")
    assert accepted.system("new").score == pytest.approx((151.4 + row[3]) / 3)
    long = paper(*row).melt(["benchmark", "n"], var_name="model", value_name="score")
    long["se"] = (1 / long["n"] ** 0.5).where(long["benchmark"] == row[0])
    assert fairtrial.compare(long, n="n", se="se").system("new").score == pytest.approx(75.7)


@pytest.mark.parametrize(
    "row", [("HLE (%)", 2500, 3.5, 8.9), ("AIME", 30, 3.3, 10.0), ("CIFAR-10 0-shot", 315, 3.49, 8.89)]
)
def test_a_hard_benchmark_that_is_shown_to_be_in_percent_needs_no_flag(row):
    assert fairtrial.compare(paper(*row), n="n").system("new").score == pytest.approx((151.4 + row[3]) / 3)


def test_a_rating_with_its_error_stays_out_of_an_average_of_percentages():
    long = paper("MT-Bench", 80, 7.1, 8.9).melt(["benchmark", "n"], var_name="model", value_name="score")
    assert fairtrial.compare(long.drop(columns="n").assign(se=0.3), se="se").system("new").score == pytest.approx(75.7)


def long_paper(*row):
    return paper(*row).melt(["benchmark", "n"], var_name="model", value_name="score").drop(columns="n")


@pytest.mark.parametrize("given", ["errors", "runs"])
def test_a_fall_in_what_may_be_a_rating_does_not_pass_as_a_small_loss(given):
    def gate(name, **options):
        table = long_paper(name, 80, 8.9, 7.1)
        if given == "errors":
            table, options = table.assign(se=0.1), options | {"se": "se", "n": 5}
        else:
            table = pd.concat(table.assign(seed=at, score=table["score"] + table.index * at / 99) for at in range(12))
            options |= {"by": "benchmark", "average": "benchmark"}
        return fairtrial.compare(table, claim="new >= old", margin=2, **options).claims[0]

    with pytest.raises(fairtrial.InputError, match=r'(?s)"Chat \(1-10\)".*benchmark!=Chat.*small-percentages'):
        gate("Chat")
    assert gate("Chat (1-10)", higher="Chat (1-10)").fails_on == ("Chat (1-10)",)
    assert gate("Chat", accept="small-percentages").established
    assert gate("Chat", where="benchmark!=Chat").established


def test_an_elo_rating_stays_out_of_an_average_of_percentages():
    table = long_paper("Codeforces", 80, 1189, 1450).assign(se=1.0)
    assert fairtrial.compare(table, se="se").system("new").score == pytest.approx(75.7)
    one_metric = table.rename(columns={"score": "reward"})
    assert fairtrial.compare(one_metric, se="se").system("new").score == pytest.approx((151.4 + 1450) / 3)


def test_items_that_never_score_above_10_are_not_averaged_with_percentages():
    tops = {"mmlu": 100, "gsm": 100, "chat": 5}
    rows = [(m, b, f"{b}{at}", top * (at % 4 > 0)) for m in "ab" for b, top in tops.items() for at in range(20)]
    table = totals(rows, ["model", "benchmark", "id", "score"])
    assert fairtrial.compare(table, by="benchmark", average="benchmark").system("a").score == pytest.approx(75)


def typed(text, tmp_path):
    (tmp_path / "paper.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
    return tmp_path / "paper.csv"


def test_percentages_on_metrics_of_different_names_are_averaged(tmp_path):
    rows = "MMLU,acc,14042,70.1,73.1|GSM8K,EM,1319,80.2,78.0|HumanEval,pass@1,164,60.4,50.0"
    result = fairtrial.compare(typed(f"benchmark,metric,n,old,new|{rows}", tmp_path), n="n", claim="new > old")
    assert result.system("new").score == pytest.approx((73.1 + 78 + 50) / 3)
    assert not result.claims[0].established


@pytest.mark.parametrize(("metric", "score"), [("correctness", 4.5), ("reward", 45), ("mcc", -0.5), ("latency", 45)])
def test_other_metrics_stay_out_of_an_average_of_percentages(metric, score):
    rows = [(m, *row, 0.4) for m in "ab" for row in [("x", "acc", 70), ("y", "f1", 80), ("z", metric, score)]]
    table = totals(rows, ["model", "benchmark", "metric", "score", "se"])
    assert fairtrial.compare(table, se="se").system("a").score == pytest.approx(75)


@pytest.mark.parametrize("column", ["score", "accuracy"])
@pytest.mark.parametrize("odd", [{"Codeforces": 1200}, {"MME": 1500, "OCRBench": 700}, {"Throughput (tok/s)": 90}])
def test_what_is_no_percentage_stays_out_even_if_it_is_half_of_the_suite(odd, column):
    rows = [
        (model, *row, 1.0) for model in "ab" for row in (odd | dict.fromkeys(["MMLU", "ARC"][: len(odd)], 70.1)).items()
    ]
    table = totals(rows, ["model", "benchmark", column, "se"])
    assert fairtrial.compare(table, se="se").system("a").score == pytest.approx(70.1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("HarmBench ASR (↓)", {}),
        ("XSTest (lower is better)", {}),
        ("Hallucination rate", {"lower": "Hallucination rate"}),
    ],
)
def test_a_benchmark_that_is_better_when_lower_fails_the_gate_by_rising(name, options):
    result = fairtrial.compare(paper(name, 2000, 12.0, 35.0), n="n", claim="new >= old", margin=2, **options)
    assert result.claims[0].fails_on == (name,)
    assert result.system("new").score == pytest.approx(75.7)


def test_points_and_shares_are_not_taken_for_each_other(tmp_path):
    file = typed("benchmark,n,old,new|MMLU,14042,70.1%,60.5%|GSM8K,1319,80.2%,70.0%", tmp_path)
    result = fairtrial.compare(file, n="n", claim="new >= old", margin=0.5)
    assert not result.claims[0].established
    assert "--margin 0.005" in " ".join(str(result).split()).replace("margin=", "--margin ")
    assert "within the margin" not in " ".join(str(result).split())
    assert fairtrial.compare(file, n="n", claim="new >= old", margin=0.5, accept="wide-margin").claims[0].established
    with pytest.raises(fairtrial.InputError, match="If you mean 80"):
        fairtrial.compare(totals([("old", 70.0, 1000), ("new", 74.3, 1000)]), n="n", claim="new > 0.8")


@pytest.mark.parametrize(
    ("text", "se"),
    [
        ("benchmark,old,new|MMLU,70.1 ± 0.4,72.5 ± 0.5|GSM8K,80.2 ± 1.1,82.0 ± 1.3", "new"),
        ("Model,MMLU,GSM8K|old,70.1 ± 0.4,80.2 ± 1.1|new,72.5 ± 0.5,82.0 ± 1.3", "MMLU"),
    ],
    ids=["a row for each benchmark", "a row for each model"],
)
def test_each_score_may_have_its_own_error(text, se, tmp_path):
    pair = fairtrial.compare(typed(text, tmp_path), se=se, average="benchmark").pair("new", "old")
    assert (pair.diff, pair.se) == pytest.approx((2.1, (0.4**2 + 0.5**2 + 1.1**2 + 1.3**2) ** 0.5 / 2))


def test_a_row_for_each_model_is_a_suite_too(tmp_path):
    file = typed("Model,MMLU,GSM8K,ARC,Size (B)|old,70.1,80.2,60.4,13|new,72.5,60.0,82.2,70", tmp_path)
    with pytest.raises(fairtrial.InputError, match='average="benchmark"'):
        fairtrial.compare(file, n=1000)
    result = fairtrial.compare(file, n=1000, average="benchmark", claim="new >= old", margin=2)
    assert result.system("new").score == pytest.approx((72.5 + 60 + 82.2) / 3)
    assert result.claims[0].fails_on == ("GSM8K",)


@pytest.mark.parametrize(("name", "values"), [("Δ", (2.4, 1.8, 1.7)), ("∆", (2.4, 1.8, 1.7)), ("shots", (5, 8, 25))])
def test_a_column_that_helps_the_reader_is_no_model(name, values):
    table = pd.DataFrame({"benchmark": list("xyz"), "old": [70.1, 80.2, 60.4], "new": [72.5, 82.0, 62.1], name: values})
    assert [one.name for one in fairtrial.compare(table, n=1000).metrics[0].systems] == ["new", "old"]


def test_a_claim_asks_for_the_direction_by_a_name_that_a_flag_takes():
    table = long_paper("ARC", 80, 60.1, 62.2).rename(columns={"score": "performance"}).assign(se=1.0)
    with pytest.raises(fairtrial.InputError, match='a higher or a lower "performance"'):
        fairtrial.compare(table, se="se", claim="new > old")


def test_arrows_do_not_make_metrics_of_benchmarks(tmp_path):
    file = typed("benchmark,old,new|MMLU ↑,60.1,66.1|GSM8K ↑,50.2,30.2|ARC ↑,70.3,50.3", tmp_path)
    assert fairtrial.compare(file, n=1000).pair("new", "old").diff == pytest.approx(-34 / 3)


def test_rank_refuses_a_data_set_whose_arrow_points_the_other_way():
    table = pd.DataFrame({"dataset": ["x", "y", "ASR ↓"], "old": [60.1, 50.2, 12.4], "new": [66.1, 53.2, 47.4]})
    with pytest.raises(fairtrial.InputError, match="says that lower is better"):
        fairtrial.rank(table)


def test_one_small_benchmark_neither_drowns_among_large_ones_nor_stands_for_them():
    games = {"Pong": 15.5, "Breakout": 400.5, "Seaquest": 2000.5, "Qbert": 9000.5}
    rows = [(model, *row, 1.0) for model in "ab" for row in games.items()]
    table = totals(rows, ["model", "benchmark", "score", "se"])
    with pytest.raises(fairtrial.InputError, match='would outweigh "Pong"'):
        fairtrial.compare(table, se="se")
    assert fairtrial.compare(table.assign(metric="points"), se="se").system("a").score == pytest.approx(2854.25)
    assert fairtrial.compare(table, se="se", where="benchmark!=Pong").system("a").score == pytest.approx(3800.5)


def test_a_ceiling_in_points_does_not_pass_an_error_rate_in_shares(tmp_path):
    with pytest.raises(fairtrial.InputError, match=r"write 0\.15"):
        fairtrial.compare(typed("model,error_rate|old,30.0%|new,40.0%", tmp_path), n=1000, claim="new > 15")


@pytest.mark.parametrize("name", ["Arena Elo", "Codeforces ↑"])
def test_a_column_on_another_scale_stays_in_the_gate(name, tmp_path):
    file = typed(
        f"Model,MMLU,GSM8K,{name}|old,68.1 ± 0.4,71.2 ± 1.2,1250 ± 5|new,71.0 ± 0.4,75.0 ± 1.2,1100 ± 5", tmp_path
    )
    result = fairtrial.compare(file, se="MMLU", average="benchmark", higher=name, claim="new >= old", margin=1)
    assert result.claims[0].fails_on == (name,)
    assert result.system("new").score == pytest.approx(73)


def test_a_column_on_another_scale_without_an_error_is_asked_about(tmp_path):
    file = typed("Model,MMLU,GSM8K,Elo|old,68.1,71.2,1250|new,71.1,75.3,1100", tmp_path)
    with pytest.raises(fairtrial.InputError, match='ignore="Elo"'):
        fairtrial.compare(file, n=1000, average="benchmark")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("said", ["arrows", "each", "all"])
def test_benchmarks_of_one_loss_are_averaged(order, said, tmp_path):
    names = [f"{name} WER{' ↓' * (said == 'arrows')}" for name in ("LibriSpeech", "TEDLIUM", "CommonVoice")]
    cells = ["2.91 ± 0.1,2.41 ± 0.1", "6.12 ± 0.3,6.83 ± 0.3", "12.21 ± 0.4,13.14 ± 0.4"]
    file = typed("|".join(["dataset,old,new", *list(map(",".join, zip(names, cells, strict=True)))[::order]]), tmp_path)
    lower = {"arrows": [], "each": names, "all": ["score"]}[said]
    result = fairtrial.compare(file, se="old", lower=lower, claim="new > old")
    assert (result.system("old").score, result.system("new").score) == pytest.approx((7.08, 7.46))
    assert not result.claims[0].established


def test_the_order_of_the_rows_does_not_choose_what_is_averaged(tmp_path):
    file = typed("dataset,old,new|FID ↓,12.2 ± 0.1,10.1 ± 0.1|wiki ppl ↓,5.5 ± 0.1,9.5 ± 0.1", tmp_path)
    with pytest.raises(fairtrial.InputError, match=r'(?s)has no average.*where="dataset!=FID ↓"'):
        fairtrial.compare(file, se="old", claim="new > old")


@pytest.mark.parametrize("name", ["Accuracy ↑", "Accuracy (%)", "MMLU ↑", "score"])
def test_a_floor_in_shares_does_not_pass_percentages_under_any_name(name, tmp_path):
    file = typed(f"model,{name}|old,61.0 ± 0.1|new,62.2 ± 0.1", tmp_path)
    with pytest.raises(fairtrial.InputError, match="If you mean 80"):
        fairtrial.compare(file, se=name, claim="new > 0.8")
    assert fairtrial.compare(file, se=name, claim="new > 60").claims[0].established


@pytest.mark.parametrize(("name", "score"), [("ASR ↓", "16.2% ± 0.1%"), ("WER", "0.162 ± 0.001")])
def test_a_ceiling_in_points_does_not_pass_shares_with_errors(name, score, tmp_path):
    with pytest.raises(fairtrial.InputError, match=r"write 0\.07"):
        fairtrial.compare(typed(f"model,{name}|old,{score}|new,{score}", tmp_path), se=name, claim="new > 7")


@pytest.mark.parametrize(("name", "score", "value"), [("WER (%)", 0.9, 2), ("latency", 0.3, 2), ("reward", 45, 0.5)])
def test_a_value_far_from_the_scores_may_be_meant(name, score, value, tmp_path):
    file = typed(f"model,{name}|old,{score} ± 0.01|new,{score} ± 0.01", tmp_path)
    assert fairtrial.compare(file, se=name, claim=f"new > {value}").claims[0].established


@pytest.mark.parametrize("name", ["Avg", "Avg. ↑"])
def test_an_average_of_other_benchmarks_is_asked_about(name, tmp_path):
    file = typed(f"Model,MMLU,GSM8K,HumanEval,{name}|old,68.1,71.2,60.4,62.0|new,69.5,72.6,61.9,69.0", tmp_path)
    with pytest.raises(fairtrial.InputError, match=f'ignore="{name}"'):
        fairtrial.compare(file, n=1000, average="benchmark")
    assert fairtrial.compare(file, n=1000, average="benchmark", ignore=name).pair("new", "old").verdict == "undecided"


@pytest.mark.parametrize("layout", ["rows", "columns"])
@pytest.mark.parametrize("fact", [("Active params", 12.9, 39.1), ("TFLOPs", 20.5, 60.5), ("Experts", 16, 64)])
def test_a_fact_about_the_model_is_no_benchmark(fact, layout):
    table = totals([("MMLU", 68.1, 67.2), ("GSM8K", 71.2, 70.5), fact], ["benchmark", "old", "new"])
    flag, value = "where", f"benchmark!={fact[0]}"
    if layout == "columns":
        table, flag, value = table.set_index("benchmark").T.reset_index(names="model"), "ignore", fact[0]

    def average(**options):
        return fairtrial.compare(table, n=1000, average="benchmark", **options).system("new").score

    with pytest.raises(fairtrial.InputError, match=f'(?s){flag}="{value}".*all-benchmarks'):
        average()
    assert average(**{flag: value}) == pytest.approx(68.85)
    assert average(accept="all-benchmarks") == pytest.approx((137.7 + fact[2]) / 3)


def test_columns_with_arrows_need_no_further_flag(tmp_path):
    rows = "old,68.1 ± 0.4,7.2 ± 0.2,1.20 ± 0.01|new,71.2 ± 0.4,11.5 ± 0.1,1.42 ± 0.02"
    file = typed(f"Model,Accuracy ↑,ECE ↓,NLL ↓|{rows}", tmp_path)
    result = fairtrial.compare(file, se="ECE ↓", average="benchmark", claim="new >= old", margin=1)
    assert set(result.claims[0].fails_on) == {"ECE ↓", "NLL ↓"}


@pytest.mark.parametrize("stem", ["", "_score", " MetricX"])
def test_an_arrow_on_every_system_says_the_direction(stem):
    old, new = f"old{stem} ↓", f"new{stem} ↓"
    table = pd.DataFrame({"id": range(40), old: [5 + at / 7 for at in range(40)]})
    table[new] = table[old] + [0.4 + at % 3 / 9 for at in range(40)]
    assert fairtrial.compare(table, claim=f"{old} > {new}").claims[0].established
    with pytest.raises(fairtrial.InputError, match="not all one quantity"):
        fairtrial.compare(table.rename(columns={new: "other ↑"}))


@pytest.mark.parametrize("header", ["Name", "Size", "Checkpoint", ""])
@pytest.mark.parametrize("cell", ["{}", "{} ± 1.5"])
def test_totals_whose_header_does_not_say_what_the_rows_are_are_asked_about(header, cell, tmp_path):
    scores = pd.DataFrame({"MMLU": [65.3, 69.8], "GSM8K": [52.1, 60.4]}, index=["7B", "13B"]).map(cell.format)
    label, file = header or "Unnamed: 0", tmp_path / "paper.csv"
    for table, flags in ((scores, {"system": label, "average": "benchmark"}), (scores.T, {"id": label})):
        table.to_csv(file, index_label=header)
        errors = {"se": table.columns[0]} if "±" in cell else {"n": 1000}
        with pytest.raises(fairtrial.InputError, match=f'(?s)system="{label}".*id="{label}"'):
            fairtrial.compare(file, **errors)
        assert fairtrial.compare(file, **errors, **flags).system("13B").score == pytest.approx(65.1)


def test_numbers_of_items_do_not_say_what_the_rows_are(tmp_path):
    file = typed("Name,n,MMLU,GSM8K|llama,500,65.3,52.1|qwen,1000,69.8,60.4", tmp_path)
    with pytest.raises(fairtrial.InputError, match='system="Name"'):
        fairtrial.compare(file, n="n")
    assert fairtrial.compare(file, n="n", system="Name", average="benchmark").system("qwen").score == pytest.approx(
        65.1
    )


def test_totals_at_several_steps_are_not_offered_as_benchmarks_alone(tmp_path):
    with pytest.raises(fairtrial.InputError, match=r'(?s)system="step".*step="step"'):
        fairtrial.compare(typed("step,old,new|100,65.3,69.8|200,52.1,60.4", tmp_path), n=1000)


def test_an_arrow_on_a_single_benchmark_counts_under_any_header(tmp_path):
    file = typed("Name,old,new|Wiki PPL ↓,15.3 ± 0.1,19.8 ± 0.1", tmp_path)
    assert fairtrial.compare(file, se="old").pair("old", "new").verdict == "better"


def test_a_lone_column_of_a_suite_has_no_direction_unless_its_name_gives_one(tmp_path):
    file = typed("model,hd95|a,20.1 ± 1|b,35.3 ± 1", tmp_path)
    with pytest.raises(fairtrial.InputError, match='lower="hd95"'):
        fairtrial.compare(file, se="hd95", average="benchmark", claim="b > a")
    assert fairtrial.compare(file, se="hd95", average="benchmark", lower="hd95", claim="a > b").claims[0].established


@pytest.mark.parametrize(
    ("table", "flags", "remedy"),
    [
        ("model,wer,se|a,21%,1%|b,25%,1%", {"se": "se", "claim": "b > 5", "bounds": (0, 100)}, "write 0.05"),
        ("model,accuracy|a,60.1|b,65.3", {"n": 1000, "claim": "b > 0.8", "bounds": (0, 1)}, "mean 80"),
        ("model,score,se|a,60.1,1|b,65.3,1", {"se": "se", "claim": "b > 0.8", "bounds": (0, 1)}, "mean 80"),
    ],
)
def test_bounds_that_the_scores_contradict_do_not_change_the_unit_of_a_claim(table, flags, remedy, tmp_path):
    with pytest.raises(fairtrial.InputError, match=remedy):
        fairtrial.compare(typed(table, tmp_path), **flags)


def test_totals_that_only_a_bare_index_names_get_a_remedy_that_works():
    frame = pd.DataFrame({"old": [65.3, 52.1], "new": [69.8, 60.4]}, index=["MMLU", "GSM8K"])
    with pytest.raises(fairtrial.InputError, match="reset_index"):
        fairtrial.compare(frame, n=1000)
    with pytest.raises(fairtrial.InputError, match='id="index"'):
        fairtrial.compare(frame.reset_index(), n=1000)
    assert fairtrial.compare(frame.reset_index(), n=1000, id="index").system("new").score == pytest.approx(65.1)


@pytest.mark.parametrize("name", ["Reward ↑", "Hopper return ↑", "PSNR ↑"])
def test_a_gain_without_a_ceiling_is_no_percentage(name, tmp_path):
    header = f"model,MMLU ↑,GSM8K ↑,{name}"
    with pytest.raises(fairtrial.InputError, match=f'ignore="{name}"'):
        fairtrial.compare(typed(f"{header}|a,70.1,55.2,95.5|b,75.0,60.1,40.3", tmp_path), n=1000, average="benchmark")
    file = typed(f"{header}|a,70.1 ± 1,55.2 ± 1,95.5 ± 1|b,75.0 ± 1,60.1 ± 1,40.3 ± 1", tmp_path)
    result = fairtrial.compare(file, se=name, average="benchmark", claim="a > b")
    assert (result.pair("a", "b").diff, result.claims[0].established) == (pytest.approx(-4.9), False)


def test_losses_of_different_kinds_stay_apart_when_a_flag_says_the_direction(tmp_path):
    rows = "a,2.9 ± 0.01,3.1 ± 0.01,40.0 ± 0.2|b,2.1 ± 0.01,2.3 ± 0.01,44.0 ± 0.2"
    file = typed(f"model,Wiki loss,C4 loss,Pile PPL|{rows}", tmp_path)
    result = fairtrial.compare(file, se="C4 loss", average="benchmark", lower_is_better=True, claim="a > b")
    assert (result.system("a").score, result.claims[0].established) == (pytest.approx(3), False)


@pytest.mark.parametrize("names", ["Wiki PPL ↓,C4 Perplexity ↓", "Libri WER ↓,TED CER ↓"])
def test_losses_of_one_kind_under_two_names_are_averaged(names, tmp_path):
    file = typed(f"model,{names}|a,13.1 ± 0.1,18.2 ± 0.2|b,14.1 ± 0.1,19.2 ± 0.2", tmp_path)
    result = fairtrial.compare(file, se=names.split(",")[0], average="benchmark")
    assert (result.system("a").score, result.pair("a", "b").verdict) == (pytest.approx(15.65), "better")


def test_the_remedy_for_tied_kinds_may_leave_one_benchmark(tmp_path):
    file = typed("model,FID ↓,RMSE ↓|a,13.1 ± 0.1,18.2 ± 0.2|b,14.1 ± 0.1,17.2 ± 0.2", tmp_path)
    with pytest.raises(fairtrial.InputError, match='ignore="FID ↓"'):
        fairtrial.compare(file, se="FID ↓", average="benchmark")
    assert fairtrial.compare(file, se="FID ↓", average="benchmark", ignore="FID ↓").pair("a", "b").verdict == "worse"


@pytest.mark.parametrize("other", ["", "|a,MMLU,60.1,0.1|b,MMLU,61.1,0.1"])
def test_the_name_of_a_single_benchmark_bears_on_the_direction(other, tmp_path):
    def claim(name):
        file = typed(f"model,benchmark,score,se|a,{name},20.1,0.1|b,{name},21.1,0.1{other}", tmp_path)
        return fairtrial.compare(file, se="se", where="benchmark!=MMLU" if other else (), claim="b > a", n=5).claims[0]

    assert claim("ARC").established
    assert not claim("Wiki PPL ↓").established
    with pytest.raises(fairtrial.InputError, match="lower"):
        claim("Wiki PPL")


def test_the_filter_of_the_harness_does_not_hide_that_losses_differ_in_kind(tmp_path):
    for model, score in (("a", 12.0), ("b", 14.4)):
        metrics = {"lambada": "perplexity", "wikitext": "bits_per_byte"}
        results = {
            "model_name": model,
            "config": {"model": "hf"},
            "configs": {task: {"task": task} for task in metrics},
            "versions": dict.fromkeys(metrics, 1),
            "results": {task: {f"{name},none": score, f"{name}_stderr,none": 0.2} for task, name in metrics.items()},
            "higher_is_better": {task: {name: False} for task, name in metrics.items()},
            "n-samples": {task: {"original": 500, "effective": 500} for task in metrics},
        }
        (tmp_path / f"results_{model}.json").write_text(json.dumps(results))
    files = sorted(tmp_path.iterdir())
    with pytest.raises(fairtrial.InputError, match="differ in scale"):
        fairtrial.compare(files)
    assert fairtrial.compare(files, where="benchmark!=lambada").pair("results_a", "results_b").verdict == "better"


@pytest.mark.parametrize(
    ("rows", "n"),
    [
        ("a,70.1,55.2,16|b,65.0,50.1,16", 1000),
        ("a,70.1,55.2,64|b,65.0,50.1,8", 100),
        ("a,70.1,55.2,64|b,69.9,55.0,80", 1000),
        ("a,70.1%,55.2%,64|b,65.0%,50.1%,8", 1000),
    ],
)
def test_a_count_beside_scores_is_asked_about(rows, n, tmp_path):
    with pytest.raises(fairtrial.InputError, match='ignore="Experts"'):
        fairtrial.compare(typed(f"model,MMLU,GSM8K,Experts|{rows}", tmp_path), n=n, average="benchmark")


def test_stated_bounds_overrule_the_guess_that_scores_are_percentages():
    scores = {"a": [1 + at % 5 / 10 for at in range(40)], "b": [10 + at % 7 for at in range(40)]}
    with pytest.raises(fairtrial.InputError, match="bounds"):
        fairtrial.compare(scores, claim="a > 0.5")
    assert fairtrial.compare(scores, claim="a > 0.5", bounds=(0, 20)).claims[0].established


def test_a_claim_on_a_value_says_why_no_system_has_a_score():
    with pytest.raises(fairtrial.InputError, match="a true value is 0"):
        fairtrial.compare({"a": [1, 2, 2.5], "b": [2, 3, 1.5]}, reference=[0, 1, 2.2], metrics="mape", claim="a > 0.5")


@pytest.mark.parametrize("name", ["WikiText PPL ↓", "WikiText PPL", "Hopper return"])
@pytest.mark.parametrize("average", [None, "benchmark"])
def test_a_lone_column_that_is_named_as_no_share_gets_no_error_from_a_number_of_items(name, average, tmp_path):
    with pytest.raises(fairtrial.InputError, match="no standard error"):
        fairtrial.compare(typed(f"model,{name}|a,25.1|b,15.2", tmp_path), n=1000, average=average)


def test_an_arrow_in_a_note_says_nothing_of_the_scores(tmp_path):
    file = typed("model,change,accuracy|a,lr ↓,60.1|b,lr ↓,70.2", tmp_path)
    assert fairtrial.compare(file, n=1000).pair("b", "a").verdict == "better"
    file = typed("name,direction,a,b|MMLU,higher is better,60.1,70.2|GSM8K,higher is better,33.2,44.1", tmp_path)
    with pytest.raises(fairtrial.InputError, match='id="name"'):
        fairtrial.compare(file, n=1000)


def test_a_flag_for_the_direction_makes_no_share_of_a_perplexity(tmp_path):
    file = typed("benchmark,a,b|Wiki PPL,25.1,15.2|C4 PPL,28.1,19.2", tmp_path)
    with pytest.raises(fairtrial.InputError, match="no standard error"):
        fairtrial.compare(file, n=1000, lower_is_better=True)
