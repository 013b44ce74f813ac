import json
import subprocess
import sys

import pandas as pd
import pytest

import fairtrial
from fairtrial.experiment.execution import job_queue
from tests.reading import scores, systems

QUICK = ("--target", "relapse", "--learners", "baseline,linear:C=1", "--jobs", "1")


@pytest.fixture
def table(write, visits):
    return write("my visits.csv", visits)


@pytest.mark.slow
def test_the_answer_leads_and_everything_fits_80_columns(command, table):
    outcome = command("run", table, *QUICK)
    assert outcome.out.startswith("linear:C=1 is better than baseline on accuracy, and also on")
    assert all(len(line) <= 80 for line in outcome.out.splitlines() if "/" not in line)
    assert '(positive "yes")' in outcome.words


@pytest.mark.slow
@pytest.mark.parametrize(
    ("claim", "status"), [("linear:C=1 > baseline", 0), ("baseline > linear:C=1", 1), ("baseline<linear:C=1", 0)]
)
def test_a_claim_sets_the_exit_status(command, table, claim, status):
    assert command("run", table, *QUICK, "--claim", claim).status == status


@pytest.mark.slow
def test_out_keeps_the_result_and_every_prediction(command, table, tmp_path, visits):
    printed = command("run", table, *QUICK, "--out", tmp_path / "out", "--json").json
    assert (
        fairtrial.load(tmp_path / "out").to_dict() == printed == json.loads((tmp_path / "out/result.json").read_text())
    )
    rows = pd.read_csv(tmp_path / "out/predictions.csv")
    assert len(rows) == 2 * 5 * 120
    assert list(rows.truth) == list(visits.relapse[rows.row - 1])
    again = (rows.truth == rows.prediction).groupby([rows.learner, rows.split]).mean()["linear:C=1"]
    assert list(again) == pytest.approx(systems(printed)["linear:C=1"]["split_scores"])
    fairtrial.load(tmp_path / "out").save(tmp_path / "copy")
    assert (tmp_path / "copy/predictions.csv").read_text() == (tmp_path / "out/predictions.csv").read_text()


MODELS = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

def make_pipeline():
    return Pipeline([("model", LogisticRegression())])

class Broken:
    def fit(self, X, y):
        print("fitting")
        raise OSError("no licence")
    def predict(self, X): ...
"""
EXPERIMENT = """
format = 1
metrics = ["auc", "accuracy"]
plan = "2x3"

[[data]]
path = "../my visits.csv"
target = "relapse"

[learners.old]
use = "linear"
without = ["marker"]

[learners.new]
use = "experiment_models:make_pipeline"
grid = { model__C = [0.1, 1, 10] }

[hypothesis]
claim = "new > old"
margin = 0.01
"""


@pytest.mark.slow
def test_an_experiment_file_says_what_a_call_says(command, table, write):
    write("study/experiment_models.py", MODELS)
    file = write("study/experiment.toml", EXPERIMENT)
    from_file = command("run", file, "--json", "--jobs", "2").json
    learners = {
        "old": "linear:without=marker",
        "new": fairtrial.Tuned("experiment_models:make_pipeline", {"model__C": [0.1, 1, 10]}),
    }
    called = fairtrial.run(
        table,
        target="relapse",
        learners=learners,
        metrics=["auc", "accuracy"],
        plan="2x3",
        claim="new > old",
        margin=0.01,
    )
    assert from_file["metrics"] == called.to_dict()["metrics"]
    assert from_file["claims"][0]["established"]
    assert command("run", file, "--json", "--plan", "3").json["plan"]["splits"] == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("plan =", "plann =", 'unknown key "plann". Did you mean "plan"?'),
        ("target =", "traget =", 'Did you mean "target"?'),
        ("without =", "withot =", 'Did you mean "without"?'),
        ("margin = 0.01", 'margin = "small"', "margin = 'small'"),
        ("format = 1", "format = 2", "format = 2"),
        ("[hypothesis]", "[hypothesis", "line 18"),
        ("model__C =", "model_C =", 'Did you mean "model__C"?'),
        (":make_pipeline", ":make_pipe", 'Did you mean "make_pipeline"?'),
    ],
)
def test_a_mistake_in_an_experiment_file_is_named(refused, table, write, old, new, message):
    write("study/experiment_models.py", MODELS)
    assert message in refused("run", write("study/experiment.toml", EXPERIMENT.replace(old, new)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target relaps", 'has no column "relaps". Did you mean "relapse"?'),
        ("", "--target COLUMN"),
        ("--target relapse --learners forrest", 'Did you mean "forest"?'),
        ("--target relapse --learners knn:kk=1", 'Did you mean "k"?'),
        ("--target relapse --learners knn:k=0", "out of range"),
        ("--target relapse --learners linear:without=agee", 'Did you mean "age"?'),
        ("--target relapse --learners linear:only=relapse", "never a feature"),
        ("--target relapse --learners tree,tree", 'Two learners are called "tree"'),
        ("--target relapse --learners nowhere:model", "could not be imported"),
        ("--target relapse --metric acuracy", 'Did you mean "accuracy"?'),
        ("--target relapse --metric rmse", "scores predicted numbers"),
        ("--target relapse --metric cost", "--cost FILE"),
        ("--target site --metric f1", "--positive LABEL"),
        ("--target relapse --positive yess", 'Did you mean "yes"?'),
        ("--target relapse --group site", "3 groups, too few for 5 folds"),
        ("--target relapse --time site", "neither a number nor a date"),
        ("--target relapse --weight marker", "A weight must be 0 or more"),
        ("--target relapse --task regression", "should hold numbers"),
        ("--target relapse --baseline base", 'Did you mean "baseline"?'),
        ("--target relapse --claim forest>linaer", 'Did you mean "linear"?'),
        ("--target relapse --claim forest~linear", "needs --margin"),
        ("--target relapse --test mcnemar", "does not suit"),
        ("--target relapse --test delong --plan holdout:0.2", "does not suit"),
        ("--target relapse --alpha 5", "between 0 and 0.5"),
        ("--target relapse --seed x", "--seed"),
        ("--target relapse --jobs 0", "--jobs"),
        ("--target relapse --lerners tree", "--learners"),
    ],
)
def test_bad_input_is_refused_before_any_fit(refused, table, monkeypatch, flags, message):
    monkeypatch.setattr(job_queue.JobQueue, "__init__", lambda *_: pytest.fail("fitting began"))
    assert message in refused("run", table, *flags.split())


@pytest.mark.slow
def test_no_output_overwrites_the_input(refused, table):
    before = table.read_bytes()
    assert "is an input" in refused("run", table, *QUICK, "--save-model", table)
    assert "cannot be written" in refused("run", table, *QUICK, "--out", table)
    assert table.read_bytes() == before


@pytest.mark.slow
def test_a_failed_learner_exits_2_and_standard_output_is_still_one_document(table, write):
    write("failing_models.py", MODELS)
    arguments = [
        "run",
        table.name,
        "--target",
        "relapse",
        "--learners",
        "baseline,failing_models:Broken",
        "--jobs",
        "2",
        "--json",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "fairtrial", *arguments], cwd=table.parent, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert list(scores(json.loads(done.stdout))) == ["baseline"]
    assert "failing_models:Broken failed on split 1: OSError: no licence" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_help_loads_no_heavy_library():
    code = (
        "import sys; from fairtrial.cli.main import execute; execute(['run', '--help']); execute(['--version']); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "cyclopts" in loaded
    assert not {"numpy", "pandas", "scipy", "sklearn", "matplotlib"} & set(loaded)
