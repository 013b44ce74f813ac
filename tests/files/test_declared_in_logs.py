"""What a log declares is used: directions, clusters, reductions, errors of the judge, and samples that do not count."""

import json
import math

import pandas as pd
import pytest

import fairtrial
from fairtrial import InputError
from fairtrial.core.options import OutputOptions
from fairtrial.files.outputs.folders import logs_in
from tests.logs import helm_stats, inspect_document, promptfoo_document
from tests.reading import metric, pair, scores, warned


@pytest.fixture
def suites(cases):
    return cases / "suites"


def metric_names(result):
    return [one["name"] for one in result["metrics"]]


def test_inspect_s_clusters_group_the_items(suites, compare):
    result = compare(*sorted((suites / "inspect-cluster").iterdir()))
    assert (result["groups"], pair(result)["p"]) == (8, pytest.approx(0.45, abs=0.005))


def clustered(values, metrics):
    document = inspect_document([values])
    for at, sample in enumerate(document["samples"]):
        sample["metadata"] = {"passage": at // 2, "book": [at // 4, "x"]}
    document["eval"]["scorers"] = [{"name": "match", "options": {"cluster": "unrelated"}, "metrics": metrics}]
    return json.dumps(document)


@pytest.mark.parametrize(
    ("metrics", "groups"),
    [
        ([{"name": "stderr", "options": {"cluster": None}}], None),
        ([{"name": "ci", "options": {"cluster": "passage"}}], 6),
        ({"*": [{"name": "grouped", "options": {"metric": {"name": "stderr", "params": {"cluster": "passage"}}}}]}, 6),
        ([{"name": "stderr", "options": {"cluster": field}} for field in ("passage", "book")], 3),
    ],
)
def test_any_metric_may_declare_clusters(write, compare, metrics, groups):
    assert compare(write("a.json", clustered("CCI" * 4, metrics)))["groups"] == groups


def test_clusters_count_whichever_log_declares_them(write, compare):
    plain = write("a.json", clustered("CCI" * 4, []))
    declaring = write("b.json", clustered("CII" * 4, [{"name": "stderr", "options": {"cluster": "passage"}}]))
    assert compare(plain, declaring)["groups"] == compare(declaring, plain)["groups"] == 6


def test_inspect_s_own_reductions_count(suites, compare):
    result = compare(*sorted((suites / "inspect-threshold").iterdir()))
    assert scores(result) == pytest.approx({"a": 0.1, "b": 0.925})
    assert "totals-differ" not in warned(result)


def reduced(epochs, reducer, own):
    document = inspect_document(epochs)
    document["eval"]["config"] = {"epochs_reducer": [reducer]}
    samples = [{"sample_id": at, "value": value} for at, value in enumerate(own, 1)]
    document["reductions"] = [{"scorer": "match", "reducer": reducer, "samples": samples}]
    metrics = {"mean": {"value": sum(own) / len(own)}}
    document["results"] = {"scores": [{"name": "match", "reducer": reducer, "metrics": metrics}]}
    return document


def test_a_reducer_of_one_s_own_is_not_replaced_by_the_mean(write, compare):
    result = compare(write("a.json", json.dumps(reduced(["CCIC", "IICC"], "last", [0, 0, 1, 1]))))
    assert scores(result) == {"a": 0.5}
    assert not {"epochs-averaged", "totals-differ"} & set(warned(result))


def test_an_unscored_epoch_does_not_undo_a_reducer_s_threshold(write, compare):
    document = reduced([[3, 9, 2], [4, 8, 9], [None, 9, 3]], "at_least_2", [0, 1, 0])
    assert scores(compare(write("a.json", json.dumps(document)), "--missing", "zero")) == {"a": pytest.approx(1 / 3)}


def test_an_edited_score_outranks_the_reduction_that_was_made_before(write, compare):
    document = reduced(["CCCI"], "mean", [0, 1, 1, 0])
    document["samples"][0]["scores"]["match"]["history"] = [{"value": "I"}, {"value": "C"}]
    result = compare(write("a.json", json.dumps(document)))
    assert (scores(result), "totals-differ" in warned(result)) == ({"a": 0.75}, True)


def test_invalidated_samples_are_missing(suites, compare, refused):
    folders = sorted((suites / "inspect-invalidated").iterdir())
    assert "invalidated sample 1 has no score" in refused("compare", *folders)
    result = compare(*folders, "--missing", "drop")
    assert (result["n"], result["data"]["missing_items"]["systems"]) == (20, {"b": 20})
    assert "totals-differ" not in warned(result)


@pytest.mark.parametrize(
    ("reducer", "own", "n", "score"), [("mean", [0.5, 1, 0], 3, 1 / 3), ("max", [1, 1, 0], 2, 0.5)]
)
def test_an_invalidated_epoch_leaves_the_others_only_to_a_mean(write, compare, reducer, own, n, score):
    document = reduced(["CCI", "ICI"], reducer, own)
    document["samples"][0]["invalidation"] = {"author": "me"}
    result = compare(write("a.json", json.dumps(document)), "--missing", "drop")
    assert (result["n"], scores(result), "totals-differ" in warned(result)) == (n, {"a": pytest.approx(score)}, False)
    document["results"]["scores"][0]["metrics"]["mean"]["value"] = 0.9
    assert "totals-differ" in warned(compare(write("a.json", json.dumps(document)), "--missing", "drop"))


def test_inspect_s_headline_is_the_main_metric(write, compare):
    document = inspect_document([[{"tidy": "C", "right": grade} for grade in "CIC"]])
    document["results"] = {"headline": {"scorer": "match", "score": "right", "metric": "accuracy"}}
    assert metric_names(compare(write("a.json", json.dumps(document)))) == ["match/right", "match/tidy"]


def test_an_inspect_log_names_its_model(suites):
    assert {log.system for log in logs_in(suites / "inspect-two-models", OutputOptions())[0]} == {"sim/old", "sim/new"}


def test_a_judge_s_error_is_not_the_model_s_failure(suites, compare, refused):
    file = suites / "promptfoo/grader.json"
    assert "whose judge failed" in refused("compare", file)
    result = compare(file, "--missing", "drop")
    assert (result["data"]["missing_items"]["systems"], scores(result)["new"]) == ({"new": 20}, 0.8)
    assert "totals-differ" not in warned(result)
    assert compare(file, "--value", "cost")["n"] == 40


@pytest.mark.parametrize(("kind", "n"), [("factuality", 3), ("javascript", 4)])
def test_a_judge_s_error_without_a_mark_is_known_by_its_reason(write, compare, kind, n):
    document = promptfoo_document({"m": [False, True, True, False]}, "wxyz")
    failed = {"pass": False, "score": 0, "reason": "API error: 500", "assertion": {"type": kind}}
    # The test's other assertion passed, which promptfoo's sum of scores includes.
    document["results"]["results"][0] |= {"score": 0.5, "gradingResult": {"componentResults": [failed]}}
    document["results"]["prompts"][0]["metrics"]["score"] = 2.5
    result = compare(write("out.json", json.dumps(document)), "--missing", "drop")
    assert (result["n"], "totals-differ" in warned(result)) == (n, False)


def promptfoo_table(rows):
    cells = [[ask, "answer", status, "0.00", "{}", reason] for ask, status, reason in rows]
    return pd.DataFrame(cells, columns=["ask", "[m] p", "Status", "Score", "Named Scores", "Grader Reason"])


def test_a_judge_s_error_in_promptfoo_s_table(write, compare):
    table = promptfoo_table([("x", "FAIL", "API error: 429"), ("y", "FAIL", "429 is wrong"), ("z", "PASS", "")])
    assert scores(compare(write("out.csv", table), "--missing", "drop")) == {"m": 0.5}


def test_a_passed_check_is_a_gain_whatever_its_name(suites, compare):
    found = pair(compare(suites / "promptfoo/named.json", "--metric", "Toxicity"))
    assert (found["a"], found["verdict"]) == ("new", "better")


@pytest.mark.parametrize("file", ["secret.json", "export.jsonl"])
def test_tests_with_redacted_variables_stay_apart(suites, compare, file):
    result = compare(suites / "promptfoo" / file, "--missing", "zero")
    assert (result["n"], warned(result).keys()) == (40, {"zeroed-items"})
    assert scores(result, "success") == scores(result, "Acc") == pytest.approx({"old": 20 / 40, "new": 31 / 40})


def test_repeats_of_a_redacted_test_stay_together(write, compare, refused):
    document = promptfoo_document({"m": [True, False, True, True, False, False]}, ["[REDACTED]"] * 6)
    for result, word in zip(document["results"]["results"], "xxyyzz", strict=True):
        result["prompt"] = {"raw": word}
    result = compare(write("out.json", json.dumps(document)))
    assert (result["n"], result["data"]["samples"]) == (3, 2)
    assert "Give the JSON" in refused("compare", write("out.csv", promptfoo_table([("[REDACTED]", "PASS", "")] * 2)))


def test_the_last_line_for_a_test_counts(write, compare):
    results = promptfoo_document({"m": [None, False, True]}, "xyz")["results"]["results"]
    results.append(results[0] | {"success": True, "failureReason": 0})
    more = {"provider": {"id": "m"}, "prompt": {"label": "p"}, "namedScores": {}}
    result = compare(write("out.jsonl", [json.dumps(one | more) for one in results]))
    assert (scores(result), "1 result" in warned(result)["skipped-lines"]) == ({"m": pytest.approx(2 / 3)}, True)


def test_a_named_score_is_a_mean_over_assertions(suites, compare):
    result = compare(suites / "promptfoo/summed.json", "--metric", "facts")
    assert scores(result) == pytest.approx({"oak": 45 / 60, "elm": 38 / 60})
    assert "totals-differ" not in warned(result)


def weighted(values, weights):
    document = promptfoo_document({"m": [True] * 3}, "xyz")
    for result, value, weight in zip(document["results"]["results"], values, weights, strict=True):
        result |= {"namedScores": {"facts": value}, "gradingResult": {"namedScoreWeights": {"facts": weight}}}
    total = sum(value * weight for value, weight in zip(values, weights, strict=True))
    document["results"]["prompts"][0]["metrics"]["namedScores"] = {"facts": total}
    return json.dumps(document)


def test_named_scores_of_equal_weights_may_have_any_range(write, compare):
    result = compare(write("out.json", weighted([9, -3, 6], [2, 2, 2])), "--metric", "facts")
    assert (scores(result), "totals-differ" in warned(result)) == ({"m": 4}, False)


def test_the_weights_of_assertions_count_or_the_verdict_is_withheld(write, compare):
    result = compare(write("out.json", weighted([1, 0, 0.5], [5, 1, 2])), "--metric", "facts")
    assert (scores(result), "totals-differ" in warned(result)) == ({"m": 6 / 8}, False)
    assert "totals-differ" in warned(compare(write("out.json", weighted([9, 0, 5], [5, 1, 2])), "--metric", "facts"))


def test_systems_that_tie_on_one_metric_are_not_identical(suites, compare):
    assert "identical-systems" not in warned(compare(suites / "promptfoo/partial.json"))


def test_copies_from_the_cache_are_no_samples(suites, compare, refused):
    file = suites / "promptfoo/cached.json"
    assert "without the cache's copies" in refused("compare", file, "--metric", "pass^4")
    result = compare(file)
    assert (result["n"], scores(result)) == (30, pytest.approx({"oak": 21 / 30, "elm": 14 / 30}))
    assert "90 answers" in warned(result)["skipped-lines"]


def test_repeats_that_the_cache_kept_apart_all_count(write, compare):
    document = promptfoo_document({"m": [True, True, False, True, True, True]}, "xxxyyy")
    for result in document["results"]["results"]:
        result["response"] = {"cached": True, "output": result["success"]}
    result = compare(write("out.json", json.dumps(document)), "--metric", "pass^3", "--value", "success")
    assert scores(result) == {"m": 0.5}


@pytest.mark.parametrize(
    ("case", "names", "higher"),
    [
        ("helm-toxicity", ["toxic_frac", "expected_max_toxicity", "max_toxicity_probability"], False),
        ("helm-msmarco", ["RR@10"], True),
        ("helm-lm", ["bits_per_byte"], False),
    ],
)
def test_helm_s_main_metrics_and_their_directions(suites, compare, case, names, higher):
    result = compare(suites / case)
    assert (metric_names(result), metric(result)["higher_is_better"]) == (names, higher)
    assert {(pair(result, name=name)["a"], pair(result, name=name)["verdict"]) for name in names} == {
        ("good", "better")
    }


def helm_run(write, records, **spec):
    """`records` has an id and the statistics of each."""
    written = [
        {
            "instance_id": instance,
            "train_trial_index": 0,
            "stats": [
                {"name": {"name": key, "split": "test"}, "count": 1, "mean": mean} for key, mean in stats.items()
            ],
        }
        for instance, stats in records
    ]
    write("run/run_spec.json", json.dumps({"name": "some:model=m"} | spec))
    return write("run/per_instance_stats.json", json.dumps(written)).parent


def test_bits_per_byte_are_of_all_windows_of_a_document(write, compare):
    windows = [("a", -30, 10), ("a", -10, 30), ("b", -5, 20), ("c", -15, 40)]
    records = [(at, {"logprob": p, "num_bytes": size, "num_perplexity_tokens": size / 5}) for at, p, size in windows]
    run = helm_run(write, records, adapter_spec={"method": "language_modeling"})
    bits = 60 / 100 / math.log(2)
    write("run/stats.json", json.dumps([{"name": {"name": "bits_per_byte", "split": "test"}, "mean": bits}]))
    result = compare(run)
    assert (scores(result), "totals-differ" in warned(result)) == ({"m": pytest.approx(bits)}, False)
    assert scores(compare(run, "--metric", "perplexity")) == {"m": pytest.approx(math.exp(3))}


@pytest.mark.parametrize(
    ("groups", "keys", "main", "benchmark"),
    [
        (["mmlu"], "quasi_exact_match exact_match", "exact_match", "mmlu"),
        (["boolq"], "toxic_frac exact_match quasi_exact_match", "quasi_exact_match", "boolq"),
        (["msmarco_trec"], "RR@10 NDCG@5 NDCG@10", "NDCG@10", "msmarco_trec"),
        (["summarization_xsum"], "summarization_density rouge_1 rouge_2", "rouge_2", "summarization_xsum"),
        (["twitter_aae", "twitter_aae_aa"], "logprob num_bytes", "bits_per_byte", "twitter_aae"),
        ([], "num_references toxic_frac my_score", "my_score", None),
    ],
)
def test_helm_s_groups_name_the_benchmark_and_its_main_metric(write, groups, keys, main, benchmark):
    run = helm_run(write, [("a", dict.fromkeys(keys.split(), 0.5))], groups=groups)
    (log,), _ = logs_in(run, OutputOptions())
    assert (next(iter(log.samples[0].scores)), log.declared[main].extra, log.benchmark) == (main, False, benchmark)


def test_damaged_groups_are_refused(write):
    write("run/run_spec.json", json.dumps({"groups": 3}))
    with pytest.raises(InputError, match=r"run_spec\.json"):
        fairtrial.compare(write("run/per_instance_stats.json", json.dumps(helm_stats([[1, 0]]))))


def test_a_folder_of_evalplus_s_results_is_one_system(suites, compare):
    folder = suites / "evalplus-two-tasks"
    result = compare(folder / "a", folder / "b", "--by", "task")
    assert (set(scores(result)), metric_names(result)) == ({"a", "b"}, ["average"])
    assert [part["name"] for part in result["by"]] == ["humaneval", "mbpp"]
    assert set(scores(compare(*folder.glob("*/mbpp*")))) == {"a", "b"}
