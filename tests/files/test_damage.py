"""Damaged input gives a result or a FairtrialError, and input past a limit a quick refusal."""

import contextlib
import gzip
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import fairtrial
from fairtrial.core.options import Roles, TableOptions
from fairtrial.files.experiment_file import read_experiment
from fairtrial.inputs.dataset.load import load_dataset
from tests.files.test_outputs import SCORES, archive
from tests.files.test_tables import CLEAN, HEADER, TYPED, VARIANTS
from tests.logs import harness_lines, helm_stats, inspect_document, mt_bench_lines, promptfoo_document

FORMATS = Path(__file__).parents[1] / "formats"


def table(path):
    load_dataset(path, TableOptions(Roles("last")))


def alone(path):
    str(fairtrial.compare(path, resamples=100))


def against(reference):
    def compare(path):
        path.with_name("ref").write_text(reference)
        str(fairtrial.compare(path, reference=str(path.with_name("ref")), resamples=100))

    return compare


def reference_for(output):
    def compare(path):
        path.with_name("out").write_text(output)
        str(fairtrial.compare(path.with_name("out"), reference=str(path), resamples=100))

    return compare


def groups(path):
    fairtrial.compare({"a": {"u1": 1, "u2": 0, "u3": 1}}, group=path, resamples=100)


def ledger(path):
    path.rename(path.with_name("x.ledger.jsonl"))
    str(fairtrial.blind("log", path.with_name("x")))


TRN, KALDI = "a b c (u1)\nd e (u2)\nf (u3)\n", "u1 a b\nu2 c\nu3 d e\n"
TRN_REFERENCE = TRN.replace("b", "{ b / @ }")
TREC, QRELS = "1 Q0 d1 1 2 r\n1 Q0 d2 2 1 r\n2 Q0 d1 1 1 r\n", "1 0 d1 1\n2 0 d2 1\n"
ANNOTATION = {"output_1": "a", "output_2": "b", "generator_2": "m", "annotator": "j", "preference": 1.25}
SAMPLES = {
    "CSV": (CLEAN, table),
    "TSV": (VARIANTS["tabs"], table),
    "decimal commas": (VARIANTS["decimal commas"], table),
    "JSONL": (VARIANTS["JSONL"], table),
    "ARFF": (HEADER + "1,None,no\n{0 2.5, 1 'x, y', 2 yes}\n", table),
    "LIBSVM": ("1 1:0.5 3:2\n-1 qid:1 2:1 # note\n", table),
    "wide scores": (SCORES.to_csv(index=False), alone),
    "scores by data set": (SCORES.to_csv(index=False), lambda path: str(fairtrial.rank(path))),
    "a score a line": ("0.5\n1\n0.25\n", alone),
    "CoNLL": ("a B-X B-X\nb I-X O\n\nc O O\nd B-Y B-Y\n", alone),
    "lm-eval": ("\n".join(harness_lines([[1, 0, 1]])), alone),
    "Inspect": (json.dumps(inspect_document([["C", "I"]])), alone),
    "Inspect archive": (archive(inspect_document([["C", "I"]]), zstd=True), alone),
    "promptfoo": (json.dumps(promptfoo_document({"a": [True, False], "b": [True, True]}, "xy")), alone),
    "promptfoo table": ('ask,[m] p\nx,"[PASS] (1.00, tone: 0.5)\n\nyes"\ny,"[FAIL] (0.00)\n\nno"\n', alone),
    "EvalPlus": (
        json.dumps({"eval": {task: [{"base_status": "pass", "plus_status": "fail"}] for task in "xy"}}),
        alone,
    ),
    "HELM": (json.dumps(helm_stats([[1, 0]])), alone),
    "MT-Bench": ("\n".join(mt_bench_lines({"a": [9, 8, 7, 6]})), alone),
    "AlpacaEval": (json.dumps([{"instruction": ask, **ANNOTATION} for ask in "xy"]), alone),
    "split JSON": (SCORES.to_json(orient="split"), alone),
    "BEIR": ("query-id\tcorpus-id\tscore\n1\td1\t1\n2\td2\t1\n", reference_for(TREC)),
    "trn": (TRN, against(TRN_REFERENCE)),
    "trn reference": (TRN_REFERENCE, reference_for(TRN)),
    "id and text": (KALDI, against(KALDI)),
    "id and text reference": (KALDI, reference_for(KALDI)),
    "TREC": (TREC, against(QRELS)),
    "qrels": (QRELS, reference_for(TREC)),
    "groups": ("u1 x\nu2 x\nu3 y\n", groups),
    "experiment": ((FORMATS / "experiment.toml").read_text(), read_experiment),
    "ledger": ((FORMATS / "test.txt.ledger.jsonl").read_text(), ledger),
    "result": ((FORMATS / "compare.json").read_text(), lambda path: str(fairtrial.load(path))),
}
SPLINTERS = [
    b"",
    b"\n",
    b"\r",
    b" ",
    b"\t",
    b",",
    b'"',
    b"'",
    b"{",
    b"}",
    b"[",
    b"]",
    b":",
    b"\\",
    b"\0",
    b"\xff",
    b"?",
    b"-",
    b"1e999",
    b"null",
    b"9" * 30,
    "²".encode(),
]
DAMAGE = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 12, 10_000]), st.sampled_from(SPLINTERS)),
    min_size=1,
    max_size=3,
)


def read_sample(kind, damage):
    content, read = SAMPLES[kind]
    content = content if isinstance(content, bytes) else content.encode()
    for share, length, splinter in damage:
        at = int(share * len(content))
        content = content[:at] + splinter + content[at + length :]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "damaged").write_bytes(content)
        read(Path(folder, "damaged"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", SAMPLES)
def test_a_sample_loads_undamaged(kind):
    read_sample(kind, [])


@pytest.mark.slow
@pytest.mark.parametrize("kind", SAMPLES)
@settings(max_examples=int(os.environ.get("FAIRTRIAL_DAMAGE", 100)))
@given(DAMAGE)
def test_damage_never_gives_another_exception(kind, damage):
    with contextlib.suppress(fairtrial.FairtrialError):
        read_sample(kind, damage)


def far_corner():
    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "variable"),
    [
        (lambda: gzip.compress(b"1,2\n" * (1 << 22), 1) * 200, "BYTES"),
        (far_corner, "BYTES"),
        (lambda: b"x" * (40 << 20), "LINE"),
        (lambda: b"a," * 2_000_000 + b"y\n", "COLUMNS"),
        (lambda: b'{"a":' * 100_000, "NESTING"),
    ],
    ids=["gzip", "workbook", "line", "columns", "nesting"],
)
def test_a_huge_input_is_refused_within_2_gb(write, content, variable):
    arguments = [sys.executable, "-m", "fairtrial", "rank", write("huge", content())]
    done = subprocess.run(
        arguments,
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 << 30,) * 2),
    )
    assert (done.returncode, f"FAIRTRIAL_MAX_{variable}" in done.stderr) == (2, True), done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "variable"),
    [
        ("run --resamples 99999999999", "RESAMPLES"),
        ("run --learners lasso:degree=99", "TERMS"),
        ("run --plan 99999999x5", "SPLITS"),
        ("sweep --learner ridge --vary lambda=0.1..10:999999", "GRID"),
    ],
)
def test_huge_work_is_refused(refused, write, visits, flags, variable):
    assert f"FAIRTRIAL_MAX_{variable}" in refused(*flags.split(), write("t.csv", visits), "--target", "relapse")


def test_a_limit_can_be_moved(write, monkeypatch):
    monkeypatch.setenv("FAIRTRIAL_MAX_COLUMNS", "3")
    with pytest.raises(fairtrial.FairtrialError, match="limit of 3 columns"):
        table(write("t.parquet", TYPED.to_parquet()))
    monkeypatch.setenv("FAIRTRIAL_MAX_COLUMNS", "4")
    table(write("t.parquet", TYPED.to_parquet()))


@pytest.mark.slow
def test_standard_input_and_flags_in_any_case(write):
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "fairtrial",
        "compare",
        "-",
        "--REF",
        write("ref", ["a b c d", "e f g h"]),
        "--Metric",
        "BLEU",
        "--json",
    ]
    done = subprocess.run(arguments, input="a b c d\nw x y z\n", capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["metrics"][0]["systems"][0]["score"] == pytest.approx(50)
    assert (" sacrebleu" in done.stderr, " sklearn" in done.stderr, " pandas" in done.stderr) == (True, False, False)
