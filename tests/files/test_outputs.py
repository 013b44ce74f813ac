import gzip
import io
import json
import zipfile

import pandas as pd
import pytest
import zstandard

import fairtrial
from tests.logs import harness_lines, inspect_document
from tests.reading import metric, pair, scores, warned

IDS = [f"u{at}" for at in range(8)]
SCORES = pd.DataFrame(
    {"id": IDS, "old": [0.5, 0.25, 0.75, 0.5, 0.125, 1, 0, 0.5], "new": [0.75, 0.5, 0.75, 1, 0.25, 1, 0.5, 0.25]}
)
REFERENCE = ["the cat sat down", "on the mat", "and then it slept"]
OUTPUT = ["the cat sat", "", "and so it\u2028slept"]


def per_system(write, name, content):
    return [
        write(name.format(system), content(SCORES[["id", system]].set_axis(["id", "score"], axis=1)[::step]))
        for system, step in (("old", 1), ("new", -1))
    ]


SCORE_FORMS = {
    "wide": lambda write: [write("t.csv", SCORES)],
    "wide, no id": lambda write: [write("t", SCORES[["old", "new"]].to_csv(index=False, sep="\t"))],
    "wide, decimal commas": lambda write: [write("t.txt", SCORES.to_csv(index=False, sep=";", decimal=","))],
    "wide, index and a last row of means": lambda write: [
        write("t.csv", SCORES.to_csv(index=False) + "Average,0.45,0.62\n")
    ],
    "wide JSONL": lambda write: [write("t.jsonl", SCORES.to_json(orient="records", lines=True))],
    "long": lambda write: [
        write("t.csv", SCORES.melt("id", var_name="who").sort_values(["value", "id"])),
        "--system",
        "who",
        "--id",
        "id",
        "--value",
        "value",
    ],
    "a score a line": lambda write: [write(f"{name}.txt", [*SCORES[name], ""]) for name in ("old", "new")],
    "percentages": lambda write: [
        write(f"{name}.txt", [f"{100 * score}%" for score in SCORES[name]]) for name in ("old", "new")
    ],
    "clashing stems": lambda write: [write(f"{name}/scores.txt", list(SCORES[name])) for name in ("old", "new")],
    "named": lambda write: [
        f"{name}={write(f'lr=0.{at}/s.gz', gzip.compress(SCORES[name].to_csv(index=False, header=False).encode()))}"
        for at, name in enumerate(("old", "new"))
    ],
    "a CSV each": lambda write: per_system(write, "{}.csv", lambda frame: frame),
    "a TSV each": lambda write: per_system(write, "{}.tsv", lambda frame: frame.to_csv(index=False, sep="\t")),
    "id and score": lambda write: per_system(
        write, "{}", lambda frame: frame.to_csv(index=False, header=False, sep=" ")
    ),
    "a JSONL each": lambda write: per_system(
        write, "{}.jsonl", lambda frame: frame.assign(note="x").to_json(orient="records", lines=True)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", SCORE_FORMS)
def test_scores_in_any_form_give_one_result(compare, write, form):
    result, expected = compare(*SCORE_FORMS[form](write)), fairtrial.compare(SCORES)
    assert scores(result) == {"new": SCORES.new.mean(), "old": SCORES.old.mean()}
    assert pair(result) == pytest.approx(pair(expected))


def keyed(lines, pattern):
    return [pattern.format(id=f"spk_{at}", text=text) for at, text in enumerate(lines)]


TEXT_FORMS = {
    "lines": lambda lines: "\n".join(lines) + "\n",
    "CR LF, no last end, UTF-16": lambda lines: "\r\n".join(lines).encode("utf-16"),
    "blank lines at the end": lambda lines: lines + [""] * (lines is OUTPUT),
    "Kaldi": lambda lines: keyed(lines, "{id} {text}")[:: 1 if lines is OUTPUT else -1],
    "TSV": lambda lines: keyed(lines, "{id}\t{text}")[:: 1 if lines is OUTPUT else -1],
    "trn": lambda lines: keyed(lines, "{text} ({id})")[:: 1 if lines is OUTPUT else -1],
    "JSONL": lambda lines: [json.dumps({"id": at, "text": text}) for at, text in enumerate(lines)][
        :: 1 if lines is OUTPUT else -1
    ],
}


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_in_any_form_gives_one_score(compare, write, form):
    result = compare(
        write("out", TEXT_FORMS[form](OUTPUT)), "--ref", write("ref", TEXT_FORMS[form](REFERENCE)), "--metric", "wer"
    )
    assert (result["n"], scores(result)) == (3, {"out": pytest.approx(5 / 11)})


def test_a_table_of_labels_against_a_column(compare, write):
    table = pd.DataFrame(
        {
            "text": [f"item number {at}" for at in range(8)],
            "gold": ["cat", "dog"] * 4,
            "a": ["cat", "Dog"] * 4,
            "b": ["cat", "cat", "?", "dog"] * 2,
            "doc": list("wwxxyyzz"),
        }
    )
    result = compare(write("t.csv", table), "--ref", "gold", "--group", "doc")
    assert (scores(result, "accuracy"), result["groups"]) == ({"a": 1, "b": 0.5}, 4)
    assert "merged-labels" in warned(result)


def test_conll_in_two_files_equals_one(compare, write):
    rows = [
        ("-DOCSTART-", "O", "O"),
        (),
        ("Ada", "S-PER", "S-PER"),
        ("in", "O", "O"),
        ("New", "B-LOC", "B-LOC"),
        ("York", "E-LOC", "O"),
        (),
        ("#", "O", "O"),
    ]
    gold, out, both = (
        write(name, [" ".join(row[at] for at in columns if row) for row in rows])
        for name, columns in (("gold", (0, 1)), ("a/out", (0, 2)), ("b/out", (0, 1, 2)))
    )
    assert scores(compare(out, "--ref", gold)) == scores(compare(both)) == {"out": 0.5}


def test_from_python_mappings_are_joined_by_key_and_tags_are_sentences():
    assert scores(fairtrial.compare({"a": {"y": "no", "x": "yes"}}, reference={"x": "yes", "y": "no"})) == {"a": 1}
    tags = [["B-X", "I-X"], ["O", "B-Y"]]
    assert scores(fairtrial.compare({"a": [tags[0], ["O", "O"]]}, reference=tags), "span-f1") == {
        "a": pytest.approx(2 / 3)
    }
    run = {"q1": {"d1": 2.0, "d2": 1.0}, "q2": {"d1": 1.0}}
    assert scores(fairtrial.compare({"a": run}, reference={"q1": {"d2": 1}, "q2": {"d1": 1}}), "mrr") == {"a": 0.75}


def archive(document, *, zstd):
    members = {"header.json": {key: value for key, value in document.items() if key != "samples"}}
    members |= {f"samples/{sample['id']}_epoch_{sample['epoch']}.json": sample for sample in document["samples"]}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        for name, content in members.items():
            raw = json.dumps(content).encode()
            file.writestr(name, zstandard.compress(raw) if zstd else raw)
            if zstd:
                file.getinfo(name).compress_type, file.getinfo(name).file_size = 93, len(raw)
    return buffer.getvalue()


@pytest.mark.parametrize("form", ["json", "eval", "zstd"])
def test_the_epochs_of_a_sample_are_one_item(compare, write, form):
    document = inspect_document([["C", "I", "P"], ["C", "C", "I"]])
    result = compare(write("log", json.dumps(document) if form == "json" else archive(document, zstd=form == "zstd")))
    assert (result["n"], scores(result, "match")) == (3, {"log": pytest.approx((1 + 0.5 + 0.25) / 3)})


def test_a_metric_of_some_tasks_covers_those_and_fields_of_the_documents_can_group(compare, write):
    folder = write("m/samples_one.jsonl", harness_lines([[1, 0, 1, 1]])).parent
    write("m/samples_two.jsonl", harness_lines([[0, 0, 1, 0]], metric="exact_match"))
    result = compare(folder, "--by", "subject", "--average", "item")
    assert (scores(result, "acc,none"), scores(result, "exact_match,none")) == ({"m": 0.75}, {"m": 0.25})
    assert [scores(part, "acc,none") for part in result["by"]] == [{"m": 1}, {"m": 0.5}]
    assert metric(compare(folder, "--metric", "exact_match", "--average", "item"))["name"] == "exact_match,none"


KALDI = keyed(REFERENCE, "{id} {text}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("output", "reference", "message"),
    [
        (KALDI[:2], KALDI, 'out has no id "spk_2", which'),
        ([*KALDI, "spk_9 more"], KALDI, 'ref has no id "spk_9"'),
        ([*KALDI, KALDI[0]], KALDI, 'out, line 4 repeats the id "spk_0"'),
        (["a (u1)", "b", "c (u3)"], ["a (u1)", "b (u2)", "c (u3)"], "out, line 2 does not end in"),
        (["0.5", "oops", "0.7"], None, 'out, line 2 has "oops"'),
        (["0.5", "", "0.7"], None, "out, line 2 has no value"),
        (["0.5", "nan", "0.7"], None, "out, line 2"),
        (["id,a,b", "x1,1,0", "x2,,1", "x3,1,1"], None, 'line 3, column "a" has no value'),
        (["id,a,b", "x1,1,0", "x2,0,1", "x1,1,1"], None, 'repeats the id "x1"'),
        (["a B-X B-X", "b I-X", "c O O"], None, "out, line 2 has 2 columns"),
        (["a B-X", "b O"], ["a B-X", "c O"], "differ in the tokens"),
        (["1 Q0 d1 1 2 r", "1 Q0 d2 2 x r", "2 Q0 d1 1 1 r"], ["1 0 d1 1"], "out, line 2 should read"),
        (["1 Q0 d1 1 2 r"], None, "--ref QRELS"),
        (harness_lines([[1, None, 1]]), None, 'out, line 2 has no score for "acc,none"'),
        ([json.dumps(inspect_document([["C", None]]))], None, 'sample 2 has no score for "match"'),
        ([json.dumps(inspect_document([["C", "great"]]))], None, 'sample 2 has no score for "match" that is a number'),
        (["{ a / b } (u1)", "c (u2)"], ["a (u1)", "c (u2)"], "only a reference may have"),
        (REFERENCE, None, "--ref"),
    ],
)
def test_a_broken_input_is_refused_with_its_place(refused, write, output, reference, message):
    assert message in refused(
        "compare", write("out", output), *(["--ref", write("ref", reference)] if reference else [])
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--metric blue", 'Did you mean "bleu"?'),
        ("--metric bleu", "Pass --ref"),
        ("--metric quantile:2", "a share"),
        ("--metric geometric-mean", "above 0"),
        ("--ref olld", 'Did you mean "old"?'),
        ("--group nothing", "is no file and no column"),
        ("--test mcnemar", "does not suit"),
        ("--format xml", "There is no --format"),
        ("--average task", "needs tasks"),
        ("--folds 3", "no multiple of --folds 3"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(refused, write, flags, message):
    assert message in refused("compare", write("t.csv", SCORES), *flags.split())


def test_a_claim_is_a_gate_and_lower_can_be_better(command, write):
    table = write("t.csv", pd.DataFrame({"old": [1] * 9 + [0], "new": [0] * 10}))
    assert command("compare", table, "--claim", "new > old").status == 1
    assert command("compare", table, "--claim", "new > old", "--lower-is-better").status == 0


@pytest.mark.parametrize(
    ("output", "reference", "score"),
    [
        (
            ["1 Q0 a 1 0.999999991 r note", "1 Q0 b 2 0.99999999 r note", "2 Q0 a 1 1 r", "2 Q0 b 2 -inf r"],
            ["1 0 a 1", "2 0 a 1"],
            1,
        ),
        (["a B-X B-X", "-X- O O", "b I-X O", "-X- O O", "c B-Y B-Y"], None, 0.8),
        (["and/or c (u1)", "x (u2)"], ["{ and/or / { a / b } } c (u1)", "x { y / @ } (u2)"], 0),
    ],
    ids=["TREC: close scores and further fields", "CoNLL: -X- ends a sentence", "trn: nested choices"],
)
def test_corners_of_each_format_s_own_grammar(compare, write, output, reference, score):
    assert scores(compare(write("out", output), *(["--ref", write("ref", reference)] if reference else []))) == {
        "out": score
    }


def test_the_harness_s_perplexity_is_a_log_likelihood(compare, write):
    result = compare(write("m/samples_t.jsonl", harness_lines([[-1.0, -2.0]], metric="perplexity")))
    assert (metric(result)["name"], metric(result)["higher_is_better"]) == ("log_likelihood,none", True)


def test_one_scorer_s_fault_does_not_cost_another(compare, refused, write):
    document = inspect_document([["C", "I"]])
    for sample in document["samples"]:
        sample["scores"]["tone"] = {"value": "polite"}
    log = write("log.json", json.dumps(dict(reversed(document.items())), indent=1))
    assert '"tone"' in refused("compare", log)
    assert scores(compare(log, "--metric", "match")) == {"log": 0.5}
