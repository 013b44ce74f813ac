"""A gate can trust the exit status and --json, whatever happens to the streams, the learners and the ledger."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import fairtrial
from tests.reading import scores, warned

COMPARE = ("compare", "good.txt", "bad.txt", "--ref", "ref.txt")
RUN = ("run", "visits.csv", "--target", "relapse", "--plan", "3")
LEARNERS = """
import atexit, ctypes, os, resource
from sklearn.svm import SVR

class Noisy(SVR):
    def fit(self, X, y):
        os.system("echo from a child")
        ctypes.CDLL(None).printf(b"buffered until the exit")
        atexit.register(print, "at the exit")
        return super().fit(X, y)

noisy = Noisy(verbose=True)

class Crashing(SVR):
    def fit(self, X, y):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, write, visits):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    write("visits.csv", visits)
    for name, labels in {"ref": "+-" * 20, "good": "+-" * 19 + "--", "bad": "++" * 20, "third": "--" * 20}.items():
        write(f"{name}.txt", list(labels))


def process(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, "-m", "fairtrial", *arguments], text=True, timeout=120, **streams)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flag", "status"),
    [("--claim=bad > good", 1), ("--claim=good > bad", 0), ("--claim=good > absent", 2), ("--help", 0)],
)
def test_a_closed_pipe_does_not_change_the_status(flag, status):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert process(*COMPARE, flag, stdout=pipe, stderr=pipe).returncode == status


@pytest.mark.slow
def test_closed_descriptors_do_not_change_the_status():
    assert process(*COMPARE, "--claim", "good > bad", preexec_fn=lambda: os.closerange(1, 3)).returncode == 0


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("arguments", [(*COMPARE, "--json"), ("--version",)])
def test_a_full_disk_under_standard_output_is_an_error(arguments):
    with Path("/dev/full").open("w") as full:
        done = process(*arguments, stdout=full)
    assert (done.returncode, "No space left" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


@pytest.mark.parametrize(
    ("module", "code", "flags"),
    [
        ("exiting_metric", "def it(truth, predicted): sys.exit(0)", (*COMPARE, "--metric")),
        ("exiting_module", "sys.exit()", (*COMPARE, "--metric")),
        ("exiting_script", "sys.exit(1)", (*RUN, "--learners")),
        ("exiting_learner", "def it(rows): sys.exit(0)", (*RUN, "--learners")),
    ],
)
def test_code_that_exits_gives_no_verdict(refused, write, module, code, flags):
    write(f"{module}.py", ["import sys", code])
    assert module in refused(*flags, f"{module}:it")


@pytest.mark.parametrize(
    "arguments",
    [(*COMPARE, "--out"), (*COMPARE, "--plot"), COMPARE, ("rank",), ("run",), ("blind", "log"), ("power",)],
    ids=" ".join,
)
def test_a_name_that_is_too_long_is_an_error(refused, arguments):
    assert "x" * 300 in refused(*arguments, "x" * 300 + ".svg")


def test_an_unreadable_folder_is_an_error(refused, monkeypatch):
    Path("closed").mkdir()

    def denying(usual):
        def call(path, *arguments, **options):
            if "closed/" in str(path):
                raise PermissionError(13, "Permission denied", str(path))
            return usual(path, *arguments, **options)

        return call

    monkeypatch.setattr(os, "stat", denying(os.stat))
    monkeypatch.setattr(Path, "open", denying(Path.open))
    assert "Permission denied" in refused(*COMPARE, "closed/a.txt")
    assert "Permission denied" in refused("report", "closed/result", "--out", "report.md")
    with pytest.raises(fairtrial.InputError, match="Permission denied"):
        fairtrial.compare(["good.txt", "bad.txt"], reference="ref.txt", out="closed/out")


START = """
import signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            sys.meta_path.remove(self)
            {action}

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
from fairtrial.cli.main import main
main()
"""
CTRL_C = "signal.raise_signal(signal.SIGINT)"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "action", "status", "last"),
    [
        ("cyclopts", CTRL_C, 130, "interrupted"),
        ("dataclasses", CTRL_C, 130, "interrupted"),
        ("numpy", f"try: {CTRL_C}\n            finally: raise ImportError", 130, "interrupted"),
        ("numpy", "raise RuntimeError('unforeseen')", 2, "RuntimeError: unforeseen"),
    ],
)
def test_what_stops_an_import_is_no_verdict(module, action, status, last):
    code = START.format(module=module, action=action)
    done = subprocess.run([sys.executable, "-c", code, *COMPARE], capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (status, last)
    assert ("Traceback" in done.stderr) == (status == 2)


@pytest.mark.slow
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_noisy_learner_leaves_only_json_on_standard_output(write, jobs):
    write("own.py", LEARNERS)
    done = process(
        "run", "visits.csv", "--target", "age", "--plan", "3", "--learners", "own:noisy", "--jobs", jobs, "--json"
    )
    assert list(scores(json.loads(done.stdout))) == ["own:noisy"]
    assert "[LibSVM]" in done.stderr or "optimization finished" in done.stderr


@pytest.mark.slow
def test_a_learner_that_crashes_python_is_named(write):
    write("own.py", LEARNERS)
    done = process("run", "visits.csv", "--target", "age", "--learners", "baseline,own:Crashing", "--jobs", "1")
    assert done.returncode not in (0, 1)
    assert "in the learner own:Crashing" in done.stderr


@pytest.mark.slow
def test_a_failure_names_its_table_when_there_are_several(command, write, visits):
    write("fewer.csv", visits[:90])
    write("picky.py", "def it(rows):\n    assert len(rows) > 100\n    return ['yes'] * len(rows)")
    done = command(*RUN, "fewer.csv", "--learners", "baseline,ridge:lambda=1,picky:it", "--jobs", 1)
    assert (done.status, "picky:it failed on split 1 of fewer" in done.err) == (2, True)


def test_a_hyphen_is_itself_where_no_file_is_meant(command, refused, write):
    assert command(*COMPARE, "--metric", "recall", "--positive", "-", "--json").json["data"]["positive"] == "-"
    table = write("scores.csv", ["a-b", "0.5-0.25", "0.75-0.5", "1-0.75"])
    assert scores(command("compare", table, "--delimiter", "-", "--json").json) == {"a": 0.75, "b": 0.5}
    assert "standard output" in refused(*COMPARE, "--out", "-")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "piped"), [((*COMPARE[:-1], "-", "--json"), "ref.txt"), ((*COMPARE, "--json", "-"), "third.txt")]
)
def test_a_hyphen_is_standard_input_where_a_file_is_read(arguments, piped):
    assert scores(json.loads(process(*arguments, input=Path(piped).read_text()).stdout))["good"] == 0.975


DAMAGE = {
    "cut by a few bytes": lambda seal, look: seal + look[:-5],
    "cut in half": lambda seal, look: seal + look[: len(look) // 2],
    "a look is zeroed": lambda seal, look: seal + "\0" * len(look),
    "a look's hash is changed": lambda seal, look: seal + look.replace('"sha256": "', '"sha256": "0'),
    "the seal is cut": lambda seal, look: seal[:-5] + "\n" + look,
    "the seal is gone": lambda seal, look: look,
    "the budget is garbled": lambda seal, look: seal.replace("budget", "budgxt") + look,
    "the lines are joined": lambda seal, look: seal.strip() + look,
    "all is garbage": lambda seal, look: "\xff" * 50,
}


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_ledger_frees_no_look(command, refused, write, damage):
    command("blind", "seal", "ref.txt", "--looks", 1)
    command(*COMPARE)
    ledger = Path("ref.txt.ledger.jsonl")
    write(ledger, DAMAGE[damage](*ledger.read_text().splitlines(keepends=True)))
    message = refused(*COMPARE, "third.txt")
    assert ("torn-ledger" in message, "--override" in message) == (True, True)
    assert "torn-ledger" in warned(command(*COMPARE, "third.txt", "--override", "--json").json)
    assert "torn-ledger" in warned(command("blind", "log", "ref.txt", "--json").json)


def test_a_damaged_look_is_counted_once_and_may_be_repeated(command, write):
    command("blind", "seal", "ref.txt", "--looks", 2)
    command(*COMPARE)
    write("ref.txt.ledger.jsonl", Path("ref.txt.ledger.jsonl").read_bytes()[:-5])
    again, further = command(*COMPARE, "--json").json, command(*COMPARE, "third.txt", "--json").json
    assert (again["blind"]["looks"], further["blind"]["looks"], "torn-ledger" in warned(again)) == (1, 2, True)


def test_a_lost_seal_can_be_made_again(command, write):
    command("blind", "seal", "ref.txt", "--looks", 2)
    write("ref.txt.ledger.jsonl", Path("ref.txt.ledger.jsonl").read_bytes()[:-5])
    assert "torn-ledger" in warned(command(*COMPARE, "--json").json)
    command("blind", "seal", "ref.txt", "--looks", 2)
    assert command(*COMPARE, "third.txt", "--json").json["blind"]["looks"] == 2


@pytest.mark.slow
def test_on_a_cluster_only_the_slow_learner_times_out(visits):
    import distributed
    from sklearn.dummy import DummyClassifier

    class Sleeping(DummyClassifier):
        def fit(self, X, y):
            import time

            time.sleep(600)

    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        pytest.warns(RuntimeWarning, match="sleeping failed"),
    ):
        learners = {"sleeping": Sleeping(), "baseline": "baseline", "ridge": "ridge:lambda=1"}
        result = fairtrial.run(visits, target="relapse", learners=learners, plan=3, timeout=2, scheduler=client)
    assert [(failure.learner, "longer than" in failure.error) for failure in result.failures] == [("sleeping", True)]
    assert set(scores(result.to_dict())) == {"baseline", "ridge"}


@pytest.mark.slow
def test_a_damaged_declaration_is_reported(command, write):
    experiment = 'learners = ["baseline", "ridge:lambda=1"]\nplan = "3"\n[[data]]\npath = "visits.csv"\n'
    file = write("e.toml", experiment + 'target = "relapse"\n[hypothesis]\nclaim = "ridge:lambda=1 > baseline"\n')
    assert command("blind", "declare", file).status == 0
    write("e.toml.ledger.jsonl", Path("e.toml.ledger.jsonl").read_bytes()[:-5])
    assert "torn-ledger" in warned(command("run", file, "--jobs", 1, "--json").json)


@pytest.mark.slow
def test_a_file_that_a_metric_leaves_open_is_written_at_the_end(tmp_path):
    (tmp_path / "own.py").write_text(
        'log = open("calls.log", "w")\ndef hit(y, p): return log.write("x") * (y == p).mean()'
    )
    (tmp_path / "t.csv").write_text("y,a,b\n" + "0,0,1\n1,0,1\n1,1,1\n" * 10)
    done = process("compare", "t.csv", "--ref", "y", "--metric", "own:hit", "--resamples", "20", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "calls.log").read_text()
