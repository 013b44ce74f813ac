"""Public evaluations of language models give their published figures, from the files as their tools wrote them."""

import json

import pandas as pd
import pytest

from tests.reading import metric, pair, scores, systems, warned


@pytest.fixture
def evals(data):
    return lambda name: (data / "evals" / name, json.loads((data / "evals" / name / "expected.json").read_text()))


def test_cruxeval_is_decided_on_one_sample_and_not_on_five(evals, compare):
    folder, expected = evals("cruxeval")
    files, flags = sorted(folder.glob("samples/*")), ("--metric", "pass@1,pass@5")
    result, by_t = compare(*files, *flags), compare(*files, *flags, "--test", "t")
    for k, verdict in ((1, "better"), (5, "undecided")):
        name = f"pass@{k}"
        wanted = {model: expected["runs"][f"{model}_temp0.8"][f"pass_at_{k}"] / 100 for model in scores(result)}
        assert scores(result, name) == pytest.approx(wanted)
        assert pair(result, "codellama-34b", "codellama-13b", name)["verdict"] == verdict
        found, theirs = (
            pair(by_t, "codellama-34b", "codellama-13b", name),
            expected["codellama_34b_minus_13b_temp08"][name],
        )
        assert [found[key] for key in ("diff", "low", "high", "p")] == pytest.approx(
            [theirs["diff"], *theirs["ci"], theirs["p"]]
        )
    assert (result["n"], result["data"]["samples"]) == (800, 10)


def test_tau_bench(evals, compare):
    folder, expected = evals("tau-bench")
    result = compare(folder / "gpt-4o-airline.json", "--metric", "pass^1,pass^2,pass^3,pass^4")
    for k, wanted in expected["recomputed"].items():
        assert scores(result, f"pass^{k}") == {"gpt-4o-airline": pytest.approx(wanted)}
    assert (result["n"], warned(result)) == (50, {})


@pytest.mark.parametrize(("kind", "flags"), [("unstemmed", []), ("stemmed", ["--normalize", "stem"])])
def test_realsumm(evals, compare, kind, flags):
    folder, expected = evals("realsumm")
    names = list(expected["systems"])
    lines = compare(
        *(folder / f"{name}.txt" for name in names),
        "--ref",
        folder / "ref.txt",
        "--metric",
        "rouge1,rouge2,rougeL",
        *flags,
    )
    sentences = compare(*folder.glob("sentences/*"), "--ref", "reference", "--metric", "rougeLsum", *flags)
    for name, result in {"rouge1": lines, "rouge2": lines, "rougeL": lines, "rougeLsum": sentences}.items():
        assert scores(result, name) == pytest.approx({one: expected["systems"][one][kind][name] for one in names})


@pytest.mark.parametrize("benchmark", ["humaneval", "mbpp"])
def test_evalplus(evals, compare, benchmark):
    folder, expected = evals("evalplus")
    result, wanted = compare(*folder.glob(f"*{benchmark}*")), expected["recomputed"][benchmark]
    found = {one["name"]: one["systems"][0]["score"] for one in result["metrics"]}
    assert {"problems": result["n"], **found} == pytest.approx(wanted)


def test_helm(evals, compare):
    folder, expected = evals("helm")
    for run, stats in expected["runs"].items():
        result = compare(folder / run, "--by", "split")
        parts = {part["name"]: part for part in result["by"]}
        for stat in stats:
            assert metric(parts[stat["name"]["split"]], stat["name"]["name"])["systems"][0]["score"] == pytest.approx(
                stat["mean"]
            )
        main = "f1_score" if run.startswith("narrative_qa") else "exact_match"
        assert (metric(result)["name"], "totals-differ" in warned(result)) == (main, False)


def test_mt_bench_s_unparsed_verdicts_are_missing(evals, compare, refused):
    folder, expected = evals("mt-bench")
    file = folder / "gpt-4_single.jsonl.gz"
    assert "--missing drop" in refused("compare", file)
    for flags in ([], ["--system", "model", "--id", "question_id", "--id", "turn", "--value", "score"]):
        result = compare(file, "--missing", "drop", *flags)
        assert scores(result) == {"granite-7b-lab": pytest.approx(expected["mean"])}
        missing = {"items": expected["unparsed"], "of": expected["rows"], "systems": {"granite-7b-lab": 120}}
        assert (result["n"], result["groups"], result["data"]["missing_items"]) == (40, 38, missing)


@pytest.mark.parametrize("file", ["output.json", "output.csv"])
def test_promptfoo(evals, compare, file):
    folder, expected = evals("promptfoo")
    result = compare(folder / file)
    passed = {name: round(score * result["n"]) for name, score in scores(result, "success").items()}
    assert {name: {"passed": count, "failed": result["n"] - count} for name, count in passed.items()} == expected[
        "systems"
    ]
    assert "totals-differ" not in warned(result)


def test_alpacaeval_s_annotations(evals, compare):
    folder, expected = evals("alpacaeval2")
    wanted = {name: rate / 100 for name, rate in expected["native_win_rate"].items()}
    for given in ([folder / "native"], folder.glob("native/*"), folder.glob("native/*/*")):
        assert scores(compare(*given), "win_rate") == pytest.approx(wanted)


def test_alpacaeval_s_leaderboard(evals, compare, refused):
    folder, expected = evals("alpacaeval2")
    for name, found in systems(compare(folder / "wide.csv.gz", "--test", "t")).items():
        wanted = expected["systems"][name]
        assert 100 * found["score"] == pytest.approx(wanted["recomputed_win_rate"])
        assert found["rank_low"] <= wanted["rank_95"][0] <= wanted["rank_95"][1] <= found["rank_high"]

    long = (folder / "preferences.csv.gz", "--system", "model", "--id", "item", "--value", "preference", "--test", "t")
    assert "--missing drop" in refused("compare", *long)
    result = compare(*long, "--missing", "drop")
    complete = pd.read_csv(long[0]).pivot(index="item", columns="model", values="preference").dropna()
    assert (len(scores(result)), result["n"]) == (57, 797)
    assert scores(result) == pytest.approx(complete.mean().to_dict())
    assert "phi-2 lacks 2" in warned(result)["dropped-items"]


@pytest.mark.parametrize(
    ("case", "name", "wanted"),
    [
        ("inspect-pass-at-3", "grade", (1, 0.667)),
        ("inspect-unscored-epoch", "grade", (0.722, 0.5)),
        ("inspect-text-in-score", "grade/ok", (0.722, 0.5)),
        ("lm-eval-ruler", "4096", (0.94, 0.72)),
        ("lm-eval-ifeval", "inst_level_strict_acc", (0.9, 0.685)),
        ("lm-eval-wikitext", "word_perplexity", (4.485, 6.349)),
        ("lm-eval-images", "acc", (0.667, 0.433)),
        ("lm-eval-0.4.2", "acc", (0.9, 0.58)),
        ("lm-eval-string-booleans", "acc", (0.87, 0.73)),
    ],
)
def test_a_log_gives_its_tool_s_own_figures(cases, compare, case, name, wanted):
    given = sorted((cases / "logs" / case).iterdir())
    result = compare(*given, "--metric", name)
    assert scores(result) == pytest.approx(dict(zip("ab", wanted, strict=True)), abs=5e-4)
    assert (metric(result)["systems"][0]["name"], "totals-differ" in warned(result)) == ("a", False)
    assert metric(result)["name"] in [one["name"] for one in compare(*given)["metrics"]]


def test_figures_that_differ_from_a_log_s_own_are_pointed_out(cases, compare):
    message = warned(compare(*sorted(cases.glob("logs/inspect-numeric-grades/*"))))["totals-differ"]
    assert "reports 0.722222 for grade, but its items give 1.27778" in message


def test_beir_s_qrels(cases, compare):
    folder = cases / "logs/beir"
    assert scores(compare(folder / "a.run", folder / "b.run", "--ref", folder / "test.tsv"), "map") == {
        "a": 1,
        "b": 0.5,
    }
