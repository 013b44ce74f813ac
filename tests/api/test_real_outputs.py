import json

import pytest

from tests.reading import metric, pair, scores, systems, warned


@pytest.fixture
def outputs(data):
    def open_set(name):
        folder = data / "outputs" / name
        return folder, json.loads((folder / "expected.json").read_text())

    return open_set


def test_wmt24_german(outputs, compare):
    folder, expected = outputs("wmt24-en-de")
    files, first = sorted(folder.glob("systems/*")), ("--ref", folder / "refA.txt")
    result = compare(*files, *first, "--metric", "bleu", "--metric", "chrf")
    assert result["n"] == expected["segments"]
    assert scores(result, "bleu") == pytest.approx(expected["bleu, refA"], abs=1e-4)
    assert scores(result, "chrf") == pytest.approx(expected["chrf, refA"], abs=1e-4)
    assert len(metric(result)["pairs"]) == 66
    assert pair(result, "CycleL", "CycleL2")["p"] == 1
    assert "CycleL and CycleL2" in warned(result)["identical-systems"]
    both = compare(*files, *first, "--ref", folder / "refB.txt", "--metric", "bleu")
    assert scores(both) == pytest.approx(expected["bleu, refA and refB"], abs=1e-4)


def test_wmt24_ter(outputs, compare):
    folder, expected = outputs("wmt24-en-de")
    result = compare(folder / "systems/ONLINE-B.txt", "--ref", folder / "refA.txt", "--metric", "ter")
    assert scores(result) == pytest.approx(expected["ter, refA, two decimals"], abs=5e-3)


def test_a_gap_decided_by_segment_is_undecided_by_document(outputs, compare):
    folder, expected = outputs("wmt24-en-de")
    two = (
        folder / "systems/ONLINE-W.txt",
        folder / "systems/ONLINE-B.txt",
        "--ref",
        folder / "refA.txt",
        "--metric",
        "bleu",
    )
    by_segment, by_document = (
        compare(*two),
        compare(*two, "--group", f"{folder}/docs.tsv:2", "--by", f"{folder}/docs.tsv:1"),
    )
    assert (pair(by_segment)["verdict"], pair(by_segment)["p"]) == ("better", pytest.approx(0.002, abs=0.0015))
    assert (pair(by_document)["verdict"], pair(by_document)["p"]) == ("undecided", pytest.approx(0.06, abs=0.01))
    assert by_document["groups"] == expected["documents"]
    assert [part["name"] for part in by_document["by"]] == ["canary", "literary", "news", "social", "speech"]


def test_wmt24_chinese(outputs, compare):
    folder, expected = outputs("wmt24-en-zh")
    run = (*folder.glob("systems/*"), "--ref", folder / "refA.txt", "--metric", "bleu")
    chosen, forced = compare(*run), compare(*run, "--tokenize", "13a")
    assert scores(chosen) == pytest.approx(expected["bleu, tokenize zh"], abs=1e-4)
    assert scores(forced) == pytest.approx(expected["bleu, tokenize 13a"], abs=1e-4)
    assert "tokenize:zh" in chosen["signature"]
    assert "--tokenize zh" in warned(forced)["tokenizer"]


def test_librispeech_is_joined_by_id(outputs, compare):
    folder, expected = outputs("librispeech")
    run, counts = (*folder.glob("systems/*"), "--ref", folder / "ref.tsv"), expected["counts"]
    result = compare(*run, "--group", folder / "utt2spk")
    errors = {
        name: system["computed"]["errors"] / counts["reference_words"] for name, system in expected["systems"].items()
    }
    assert scores(result, "wer") == pytest.approx(errors)
    assert (result["n"], result["groups"]) == (counts["utterances"], counts["speakers"])
    assert compare(*run, "--group-pattern", "(.*?)-")["metrics"] == result["metrics"]


def test_nist_trn_with_alternations(outputs, compare):
    folder, expected = outputs("nist-trn")
    result = compare(folder / "hyp.trn", "--ref", folder / "ref.trn")
    assert (result["n"], scores(result)["hyp"]) == (
        expected["utterances"],
        pytest.approx(expected["errors"] / expected["reference words"]),
    )


def test_wnut16(outputs, compare):
    folder, expected = outputs("wnut16")
    result = compare(*folder.glob("*.conll"), "--metric", "span-f1,span-f1-strict,precision,recall,accuracy")
    for name, system in expected["systems"].items():
        wanted = system["computed"]
        values = [
            wanted["conlleval"]["f1"],
            wanted["strict_iob2"]["f1"],
            wanted["conlleval"]["precision"],
            wanted["conlleval"]["recall"],
            wanted["token_accuracy"],
        ]
        assert [scores(result, entry["name"])[name] for entry in result["metrics"]] == pytest.approx(values, abs=1e-6)
        assert result["n"] == wanted["sentences"]


def test_swe_bench(outputs, compare, command):
    folder, expected = outputs("swe-bench")
    result = compare(folder / "resolved.csv")
    assert scores(result) == pytest.approx(
        {name: count / expected["items"] for name, count in expected["resolved"].items()}
    )
    for wanted in expected["pairs"]:
        found = pair(result, wanted["a"], wanted["b"])
        assert (found["wins"], found["losses"], found["p"]) == (
            wanted["only a"],
            wanted["only b"],
            pytest.approx(wanted["p"], rel=1e-4, abs=0),
        )
    lines = command("compare", folder / "resolved.csv").out.splitlines()
    assert len(lines) < 47
    assert max(map(len, lines)) <= 80
    assert compare(folder / "resolved.csv", "--group-pattern", "(.*)__")["groups"] == 12


def test_trec(outputs, compare):
    folder, expected = outputs("trec-robust03")
    result = compare(*folder.glob("runs/*"), "--ref", folder / "qrels.txt")
    for name in ("map", "ndcg@10", "mrr"):
        assert scores(result, name) == pytest.approx(
            {run: values[name] for run, values in expected.items() if run != "origin"}, abs=1e-6
        )
    assert result["n"] == 100


def test_lm_evaluation_harness(outputs, compare):
    folder, expected = outputs("lm-eval")
    filters = compare(folder / "two-filters")
    found = {entry["name"]: entry["systems"][0]["score"] for entry in filters["metrics"]}
    assert (filters["n"], found) == (10, {"exact_match,strict-match": 0.1, "exact_match,flexible-extract": 0.8})
    assert scores(compare(folder / "two-filters", "--filter", "flexible-extract")) == {"two-filters": 0.8}

    three = compare(*folder.glob("winogrande/*/*.jsonl"))
    assert scores(three) == {
        name: figures["exact_match"] for name, figures in expected["winogrande"].items() if name != "note"
    }
    assert "prompts-differ" in warned(three)

    one, wanted = systems(compare(folder / "one-task"))["one-task"], expected["one-task"]
    assert (one["score"], one["se"]) == pytest.approx((wanted["exact_match"], wanted["se"]), abs=1e-6)


@pytest.mark.parametrize("name", ["mmlu.eval", "popularity.json", "popularity-a.eval", "popularity-b.eval"])
def test_inspect(outputs, compare, refused, name):
    folder, expected = outputs("inspect")
    if not expected[name]["scores"]:
        assert "never scored" in refused("compare", folder / name)
    for scorer, wanted in expected[name]["scores"].items():
        result = compare(folder / name)
        (found,) = systems(result, scorer).values()
        assert (result["n"], found["score"], found["se"]) == pytest.approx(
            (expected[name]["samples"], wanted["accuracy"], wanted["stderr"]), abs=1e-6
        )
