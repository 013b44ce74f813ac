"""Real processes are interrupted and killed. A learner notes each of its fits in a file."""

import importlib
import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso, Ridge

import fairtrial
from fairtrial.core.options import Execution
from fairtrial.core.predictions import Fit
from fairtrial.experiment import code_origin
from fairtrial.experiment.execution import scheduling
from fairtrial.experiment.execution.job_queue import JobQueue
from fairtrial.experiment.fingerprint import fingerprint
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.path_lasso import PathLasso
from tests.reading import scores

MODELS = """
import os, pathlib, time
from sklearn.linear_model import LogisticRegression

STRENGTH = 1.0

class Noted:
    def fit(self, X, y):
        with open(os.environ["FIT_LOG"], "a") as log:
            print(os.getpid(), file=log)
        time.sleep(float(os.environ.get("FIT_SECONDS", 0)))
        self.model = LogisticRegression(C=STRENGTH).fit(X, y)
        return self

    def predict(self, X):
        return self.model.predict(X)
"""


class Trial:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "fits.log"
        self.log.touch()

    def environment(self, seconds=0):
        return os.environ | {"FIT_LOG": str(self.log), "FIT_SECONDS": str(seconds), "PYTHONDONTWRITEBYTECODE": "1"}

    def start(self, *flags, seconds=0, learners="noted_models:Noted,baseline", **options):
        arguments = [
            sys.executable,
            "-m",
            "fairtrial",
            "run",
            "t.csv",
            "--target",
            "relapse",
            "--learners",
            learners,
            "--plan",
            "3x4",
            "--metric",
            "accuracy",
            "--json",
            *flags,
        ]
        return subprocess.Popen(
            arguments,
            cwd=self.folder,
            env=self.environment(seconds),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def result(self, process):
        out, err = process.communicate(timeout=180)
        assert process.returncode == 0, err
        return json.loads(out)["metrics"]

    def fits(self):
        return list(map(int, self.log.read_text().split()))

    def wait_for(self, count, process):
        while len(self.fits()) < count:
            assert process.poll() is None, process.communicate()
            time.sleep(0.02)


@pytest.fixture
def trial(write, visits, tmp_path):
    write("t.csv", visits.drop(columns="site"))
    write("noted_models.py", MODELS)
    return Trial(tmp_path)


@pytest.fixture
def unbroken(visits):
    from sklearn.linear_model import LogisticRegression

    visits = visits.drop(columns="site")
    learners = {"noted_models:Noted": LogisticRegression(), "baseline": "baseline"}
    return fairtrial.run(visits, target="relapse", learners=learners, plan="3x4", metrics="accuracy", jobs=1).to_dict()[
        "metrics"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("blow", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_run_that_is_stopped_goes_on_where_it_was(trial, unbroken, blow, status):
    process = trial.start(
        "--out",
        "out",
        "--jobs",
        "2",
        seconds=0.3,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    trial.wait_for(7, process)
    process.send_signal(blow)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    before = len(trial.fits())
    assert process.returncode == status
    assert trial.result(trial.start("--out", "out", "--jobs", "1")) == unbroken
    assert 0 < len(trial.fits()) - before < 12


@pytest.mark.slow
def test_a_killed_worker_costs_nothing(trial, unbroken):
    process = trial.start("--jobs", "2", seconds=0.2)
    trial.wait_for(3, process)
    os.kill(trial.fits()[-1], signal.SIGKILL)
    assert trial.result(process) == unbroken


@pytest.mark.slow
def test_a_full_disk_is_an_error_and_the_run_goes_on_later(trial, unbroken):
    process = trial.start(
        "--out", "out", "--jobs", "1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (24_000, 24_000))
    )
    err = process.communicate(timeout=60)[1]
    assert (process.returncode, "The fits so far are kept" in err) == (2, True), err
    assert trial.result(trial.start("--out", "out", "--jobs", "1")) == unbroken
    # One fit could not be stored, and one stored fit is checked.
    assert len(trial.fits()) <= 14


@pytest.mark.slow
def test_two_runs_share_a_folder_and_changed_code_is_fitted_anew(trial, unbroken, write):
    both = [trial.start("--out", "out", "--jobs", "1", seconds=0.05) for _ in range(2)]
    assert [trial.result(process) for process in both] == [unbroken] * 2
    assert fairtrial.load(trial.folder / "out").to_dict()["metrics"] == unbroken
    trial.log.write_text("")
    write("noted_models.py", MODELS.replace("STRENGTH = 1.0", "STRENGTH = 0.01"))
    assert trial.result(trial.start("--out", "out", "--jobs", "1")) != unbroken
    assert len(trial.fits()) == 12


@pytest.mark.slow
def test_only_what_is_new_is_fitted(visits, tmp_path, monkeypatch):
    fitted, carry_out = [], scheduling.carry_out
    monkeypatch.setattr(scheduling, "carry_out", lambda data, job: fitted.append(job.learner) or carry_out(data, job))
    monkeypatch.setattr("fairtrial.views.render.html.page", lambda record: "")

    def newly_fitted(table=visits, **options):
        fitted.clear()
        fairtrial.run(
            table,
            **{"target": "relapse", "learners": "baseline,ridge", "plan": 3, "jobs": 1, "out": tmp_path} | options,
        )
        return set(fitted)

    assert newly_fitted() == {"baseline", "ridge"}
    assert newly_fitted(metrics=["accuracy", "f1", "model-size", "fit-time"], test="t", alpha=0.1) == set()
    assert newly_fitted(learners="baseline,ridge,knn") == {"knn"}
    assert newly_fitted(metrics="auc") == {"ridge"}
    assert newly_fitted(learners={"ridge": "ridge:lambda=3"}) == {"ridge"}
    assert newly_fitted(visits.assign(age=visits.age + (visits.index == 5))) == {"ridge"}
    assert newly_fitted(seed=1) == {"baseline", "ridge"}
    with sqlite3.connect(tmp_path / "fits.sqlite") as database:
        database.execute("update fits set fit = substr(fit, 1, 300)")
    assert newly_fitted() == {"baseline", "ridge"}


NOISE = np.random.default_rng(0)


class Reading:
    """It predicts from the column that a file, or else the environment, names."""

    def __init__(self, file=None, noise=0.0):
        self.file, self.noise = file, noise

    def fit(self, rows, y):
        self.column = self.file.read_text() if self.file else os.environ["OWN_COLUMN"]
        self.model = Ridge().fit(rows[[self.column]], y)
        return self

    def predict(self, rows):
        return self.model.predict(rows[[self.column]]) + NOISE.normal(0, self.noise, len(rows))


@pytest.fixture
def resuming(visits, tmp_path, monkeypatch, caplog):
    """Runs a learner into a folder. Gives its score, and how many of its fits were said to be there."""
    monkeypatch.setattr("fairtrial.views.render.html.page", lambda record: "")
    monkeypatch.setitem(globals(), "NOISE", np.random.default_rng(0))
    caplog.set_level("INFO", "fairtrial")
    table = visits.assign(y=3 * visits.marker).drop(columns=["site", "relapse"])

    def run(learner, plan=3, out=tmp_path):
        caplog.clear()
        result = fairtrial.run(table, target="y", learners={"it": learner}, plan=plan, jobs=1, metrics="mae", out=out)
        return result.system("it").score, sum(int(line.split()[0]) for line in caplog.messages if "already" in line)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["file", "environment", "function"])
def test_a_learner_that_reads_what_has_changed_is_fitted_anew(resuming, write, monkeypatch, kind):
    file = write("column.txt", "marker")
    monkeypatch.setenv("OWN_COLUMN", "marker")
    learner = {"file": Reading(file), "environment": Reading(), "function": lambda rows: rows[file.read_text()]}[kind]
    first, _ = resuming(learner)
    assert resuming(learner) == (first, 3)
    file.write_text("age")
    monkeypatch.setenv("OWN_COLUMN", "age")
    fresh, _ = resuming(learner, out=None)
    assert fresh > first
    assert [resuming(learner), resuming(learner)] == [(fresh, 0), (fresh, 3)]


@pytest.mark.slow
def test_fits_from_before_a_change_are_not_mixed_with_later_ones(resuming, write):
    learner = Reading(file := write("column.txt", "marker"))
    resuming(learner, plan="2x3")
    file.write_text("age")
    resuming(learner, plan=3)
    assert resuming(learner, plan="2x3") == resuming(learner, plan="2x3", out=None)


@pytest.mark.slow
def test_a_learner_that_answers_at_random_resumes_until_it_changes(resuming, monkeypatch):
    monkeypatch.setenv("OWN_COLUMN", "marker")
    learner = Reading(noise=0.3)
    first, _ = resuming(learner)
    assert resuming(learner) == (first, 3)
    monkeypatch.setenv("OWN_COLUMN", "age")
    assert resuming(learner)[1] == 0


@pytest.mark.slow
def test_a_random_learner_that_got_worse_and_noisier_is_fitted_anew(resuming, monkeypatch):
    monkeypatch.setenv("OWN_NOISE", "0.1")

    def noisy(rows):
        return 3 * rows.marker + NOISE.normal(0, float(os.environ["OWN_NOISE"]), len(rows))

    resuming(noisy)
    monkeypatch.setenv("OWN_NOISE", "2")
    assert resuming(noisy)[1] == 0


@pytest.mark.slow
def test_one_label_is_too_few_to_check_by(visits, monkeypatch, tmp_path):
    monkeypatch.setenv("OWN_CUT", "0.3")
    learners = {"it": lambda rows: np.where(rows.marker > float(os.environ["OWN_CUT"]), "yes", "no")}

    def score(out):
        result = fairtrial.run(visits, target="relapse", learners=learners, plan="loo", metrics="accuracy", out=out)
        return result.system("it").score

    before = score(tmp_path)
    monkeypatch.setenv("OWN_CUT", "9")
    assert score(tmp_path) == score(None) < before


@pytest.mark.slow
def test_a_learner_that_holds_a_lock_resumes(resuming):
    lock = threading.Lock()

    def guarded(rows):
        with lock:
            return rows.marker

    assert [resuming(guarded)[1], resuming(guarded)[1]] == [0, 3]


@pytest.mark.slow
def test_a_change_in_a_file_counts_even_if_the_checked_split_does_not_show_it(resuming, visits, write):
    file = write("answers.csv", visits.marker.to_frame())

    def looked_up(rows):
        return 3 * pd.read_csv(file).marker[rows.index].to_numpy()

    plan = [(np.arange(60, 120), np.arange(60)), (np.arange(60), np.arange(60, 120))]
    assert [resuming(looked_up, plan), resuming(looked_up, plan)] == [(0, 0), (0, 2)]
    write("answers.csv", (visits.marker + 40 * (visits.index == 119)).to_frame())
    assert resuming(looked_up, plan) == (pytest.approx(1), 0)


@pytest.mark.slow
def test_a_learner_that_needed_encoding_resumes_in_that_form(visits, tmp_path, caplog):
    caplog.set_level("INFO", "fairtrial")
    for _ in range(2):
        fairtrial.run(visits, target="age", learners={"it": Ridge(), "b": "baseline"}, plan=3, jobs=1, out=tmp_path)
    assert caplog.messages == [f"6 of 6 fits are already in {tmp_path}."]


def test_objects_that_all_hold_each_other_are_hashed_at_once():
    nodes = [{"n": n} for n in range(40)]
    for node in nodes:
        node["others"] = list(nodes)
    before = fingerprint(nodes).digest
    nodes[-1]["n"] = 0
    assert fingerprint(nodes).digest != before


def test_code_is_known_by_what_it_does():
    def rule(threshold):
        return lambda rows: rows > threshold

    digests = [
        fingerprint(value) for value in (rule(1), rule(1), rule(2), lambda rows: rows < 1, Ridge(1), Ridge(1), Ridge(2))
    ]
    assert [digests.index(digest) for digest in digests] == [0, 0, 2, 3, 4, 4, 6]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "inside", "changed"),
    [
        ("", "import own_helper", "own_helper.py"),
        ("", "from own_helper import LIMIT", "own_deeper.py"),
        ("", "from . import sibling", "own_package/sibling.py"),
        ("", "from own_folder.inner.part import LIMIT", "own_folder/inner/part.py"),
        ("import own_folder.inner.part", "return own_folder.inner.part.LIMIT", "own_folder/inner/part.py"),
        ("", "import own_library", "site-packages/own_library-1.dist-info/METADATA"),
        ("import own_library", "return own_library.LIMIT", "site-packages/own_library-1.dist-info/METADATA"),
    ],
)
def test_code_is_known_by_what_it_imports(tmp_path, monkeypatch, top, inside, changed):
    files = {
        "own_package/__init__.py": "",
        "own_package/rule.py": f"{top}\ndef rule():\n    {inside}\n    import absent, json",
        "own_package/sibling.py": "LIMIT = 1",
        "own_helper.py": "from own_deeper import *\nOTHER = 1\nraise SystemExit('it must be read, not run')",
        "own_deeper.py": "import own_helper\nLIMIT = 1",
        "own_folder/inner/part.py": "LIMIT = 1",
        "site-packages/own_library.py": "LIMIT = 1",
        "site-packages/own_library-1.dist-info/METADATA": "Name: own_library\nVersion: 1",
        "site-packages/own_library-1.dist-info/top_level.txt": "own_library",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def digest():
        code_origin._distributions.cache_clear()
        try:
            return fingerprint(importlib.import_module("own_package.rule").rule, with_versions=True).digest
        finally:
            for name in [name for name in sys.modules if name.startswith("own_")]:
                del sys.modules[name]

    before = digest()
    assert digest() == before
    (tmp_path / changed).write_text(files[changed].replace("1", "22"))
    assert digest() != before


@pytest.mark.slow
def test_a_timeout_fails_only_the_slow_learner(trial):
    process = trial.start("--timeout", "1", "--jobs", "1", seconds=600)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, list(scores(json.loads(out)))) == (2, ["baseline"])
    assert "Noted failed on split 1: it took longer than --timeout 1 s" in err


def test_the_last_jobs_go_longest_first():
    jobs = [Job(name, number, None) for number in range(3) for name in ("quick", "slow", "unknown")]
    queue = JobQueue(jobs, Execution())
    for seconds in (0.1, 5):
        queue.record(queue.next_job(), Fit(None, {"fit-time": seconds}))
    queue.longest_first()
    assert [job.learner[0] + str(job.number) for job in queue.waiting] == ["u0", "u1", "u2", "s1", "s2", "q1", "q2"]


def test_a_worker_is_started_before_it_imports_anything_heavy():
    module = "fairtrial.experiment.execution.worker_main"
    check = f"import sys, {module}; print({{'pandas', 'scipy', 'sklearn'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_a_long_run_says_so_at_its_start(command, write, monkeypatch, visits):
    monkeypatch.setattr(scheduling, "_LONG_RUN", 100)
    err = command("run", write("t.csv", visits), "--target", "relapse", "--learners", "ridge", "--plan", "3").err
    assert ("--plan 5" in err, "cannot be resumed" in err) == (True, True)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_result(trial, unbroken, tmp_path_factory):
    import distributed

    elsewhere = tmp_path_factory.mktemp("cluster")
    file = elsewhere / "scheduler.json"

    def dask(*arguments):
        arguments = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            file,
        ]
        return subprocess.Popen(arguments, cwd=elsewhere, env=trial.environment(0.3), stderr=subprocess.DEVNULL)

    cluster = [dask("scheduler", "--port", "0"), *(dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2))]
    try:
        while not (file.exists() and file.read_text().endswith("}")):
            assert cluster[0].poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        process = trial.start("--scheduler", address)
        while len(set(trial.fits())) < 2:
            trial.wait_for(len(trial.fits()) + 1, process)
        next(worker for worker in cluster[1:] if worker.pid == trial.fits()[-1]).kill()
        assert trial.result(process) == unbroken
        assert set(trial.fits()) == {worker.pid for worker in cluster[1:]}
    finally:
        for member in cluster:
            member.kill()
            member.wait()


@pytest.mark.slow
def test_an_unreachable_scheduler_is_an_error(refused, write, visits):
    import socket

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "cannot be reached" in refused(
            "run", write("t.csv", visits), "--target", "relapse", "--scheduler", address
        )


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["ridge:lambda=0.3", {"use": Ridge(2.0), "without": ["site"]}])
def test_leave_one_out_in_closed_form_equals_a_fit_for_each_row(visits, learner, monkeypatch):
    table = visits.head(30).assign(relapse=visits.marker * 3 + visits.age, rare=[1.5] + [0] * 29)
    table.loc[4, "site"] = "seen once"

    def predictions():
        return fairtrial.run(table, target="relapse", learners={"it": learner}, plan="loo", jobs=1).to_frame(
            "predictions"
        )

    with monkeypatch.context() as patched:
        patched.setattr(scheduling, "carry_out", lambda *_: pytest.fail("a row was fitted"))
        fast = predictions()
    monkeypatch.setattr(scheduling, "leave_one_out_ridge", lambda *_: None)
    pd.testing.assert_frame_equal(fast, predictions(), rtol=1e-8)


def test_the_lasso_s_path_equals_its_single_fits_and_scikit_learn_s():
    x = np.random.default_rng(0).normal(size=(60, 8))
    y, alphas = x[:, :3].sum(axis=1) + np.random.default_rng(1).normal(size=60), [10, 0.3, 0.1, 0.002]
    for alpha, along in zip(alphas, PathLasso().along(x, y, alphas), strict=True):
        assert (
            list(along.coef_)
            == list(PathLasso(alpha).fit(x, y).coef_)
            == pytest.approx(Lasso(alpha).fit(x, y).coef_, abs=1e-3)
        )
