"""Files that a release wrote must still open. Add to tests/formats; change or remove nothing in it."""

import contextlib
import importlib.util
import json
import pickle
import shutil
import sqlite3
import traceback
from pathlib import Path

import pandas as pd
import pytest
import sklearn

import fairtrial
from fairtrial.experiment.racing.stored_scores import format_1_code
from fairtrial.files.truth_file import read_truth
from fairtrial.store.fits import FitStore

FORMATS = Path(__file__).with_name("formats")
MODELS = FORMATS / "models"
EXPECTED = json.loads((MODELS / "expected.json").read_text())
RESULTS = [
    *("run/result.json", "compare.json", "rank.json", "curve.json", "sweep.json", "power.json", "audit.json"),
    *("second-release/run/result.json", "second-release/race/result.json"),
    *(f"results/{path.name}" for path in sorted(FORMATS.glob("results/*.json"))),
]
SECOND = FORMATS / "second-release"
RUNS = [
    ("run", "toy.csv", {"target": "y", "learners": "baseline,linear"}),
    (
        "second-release/run",
        "second-release/gap.csv",
        {"target": "y", "group": "patient", "learners": "baseline,linear"},
    ),
]
PICKLED_NAMES = [
    "fairtrial.experiment.encoding:Encoder",
    "fairtrial.experiment.forests:CutForest",
    "fairtrial.experiment.intake:Feeder",
    "fairtrial.experiment.intake:Intake",
    "fairtrial.experiment.lassos:PathLasso",
    "fairtrial.experiment.models:SavedModel",
    "fairtrial.experiment.preparation:Preparation",
    "fairtrial.experiment.recipes:_dense",
]


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULTS)
def test_a_stored_result_opens_whole(name, tmp_path):
    result = fairtrial.load(FORMATS / name)
    assert result.to_dict() == json.loads((FORMATS / name).read_text())
    assert fairtrial.report(result, out=tmp_path / "r.md").stat().st_size


@pytest.mark.parametrize("name", PICKLED_NAMES)
def test_what_a_saved_model_names_can_be_found(name):
    """This holds under any scikit-learn: the pickle here is the one instruction that looks a name up."""
    module, _, member = name.partition(":")
    assert callable(pickle.loads(f"c{module}\n{member}\n.".encode()))


def answers_of(name, rows):
    """A saved model is promised to work only under the scikit-learn that fitted it, but it is tried under any.

    Under another, an exception from scikit-learn itself is excused. One of ours, or a changed answer, never is.
    """
    try:
        model = pickle.loads((MODELS / f"{name}.pkl").read_bytes())
        answers = {"predictions": model.predict(rows)}
        if "probabilities" in EXPECTED["models"][name]:
            answers |= {"classes": model.classes_, "probabilities": model.predict_proba(rows)}
    except Exception as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        theirs = frame.f_globals["__name__"].startswith("sklearn") or "'sklearn." in str(error)
        if theirs and sklearn.__version__ != EXPECTED["scikit-learn"]:
            pytest.xfail(f"scikit-learn {sklearn.__version__} cannot use a model of {EXPECTED['scikit-learn']}")
        raise
    return answers


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_saved_model_predicts_what_it_did(name):
    expected = EXPECTED["models"][name]
    path = MODELS / expected["rows"]
    for rows in [path, pd.read_csv(path)] if path.suffix == ".csv" else [path]:
        answers = answers_of(name, rows)
        assert answers["predictions"].tolist() == pytest.approx(expected["predictions"])
        if "probabilities" in expected:
            assert answers["classes"].tolist() == expected["classes"]
            assert answers["probabilities"].tolist() == list(map(pytest.approx, expected["probabilities"]))


@pytest.mark.slow
def test_the_other_stored_formats_open(command, tmp_path):
    folder = shutil.copytree(FORMATS, tmp_path / "formats")
    assert len(fairtrial.load(folder / "run").to_frame("predictions")) == 2 * 30
    keys = [key for (key,) in sqlite3.connect(folder / "run/fits.sqlite").execute("select key from fits")]
    assert [len(FitStore(folder / "run").get(key).items.predicted) for key in keys] == [10] * 6
    assert read_truth(folder / "toy.csv")[0]["accuracy"] == pytest.approx(0.8413, abs=1e-4)
    assert command("run", folder / "experiment.toml", "--json").json["claims"][0]["status"] == "confirmatory"
    assert (
        command("compare", folder / "a.txt", folder / "b.txt", "--ref", folder / "test.txt", "--json").json["blind"][
            "looks"
        ]
        == 1
    )


def test_a_race_goes_on_from_stored_calls(tmp_path):
    items = [{"n": n, "text": "é"} for n in range(12)]
    out = shutil.copytree(FORMATS / "race", tmp_path / "race")
    systems = dict.fromkeys("ab", lambda item: None)
    with pytest.raises(fairtrial.InputError, match="an earlier release stored 12 scores of a"):
        fairtrial.race(systems, items, out=out)
    result = fairtrial.race(systems, items, out=out, accept="changed-function")
    assert (result.system("a").score, result.system("b").score) == (0.75, 0)


@pytest.fixture
def second(tmp_path, monkeypatch):
    """A copy of what the second release wrote."""
    monkeypatch.chdir(shutil.copytree(SECOND, tmp_path / "second"))


@pytest.mark.slow
def test_a_race_of_the_second_release_goes_on_with_no_call_repeated(second):
    def race(**settings):
        spec = importlib.util.spec_from_file_location("bots", "bots.py")
        spec.loader.exec_module(bots := importlib.util.module_from_spec(spec))
        vars(bots).update(settings)
        systems = {"strong": bots.strong, "weak": bots.weak}
        return fairtrial.race(systems, [{"n": n} for n in range(200)], out="race")

    log = Path("race/calls.jsonl")
    before = log.read_text()
    with pytest.raises(fairtrial.InputError, match="changed-function"):
        race(SALT="second")
    assert race().best == race().best == ("strong",)
    calls = [(call["system"], call["item"]) for call in map(json.loads, log.read_text().splitlines())]
    assert log.read_text().startswith(before)
    assert len(set(calls)) == len(calls) > 40


@pytest.mark.parametrize("value", [3, True, ["a"], {"shots": 3}], ids=str)
def test_format_1_proves_nothing_of_a_function_that_reaches_what_it_passed_over(value):
    def system(text):
        return lambda item: (text, item)

    assert (format_1_code(system("a")) is None, format_1_code(system(value)) is None) == (False, True)


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "table", "options"), RUNS, ids=["first", "second"])
def test_a_run_into_an_old_folder_fits_anew(tmp_path, caplog, folder, table, options):
    caplog.set_level("INFO", "fairtrial")
    out = shutil.copytree(FORMATS / folder, tmp_path / "out")
    before = fairtrial.load(out).to_frame("predictions")
    with contextlib.closing(sqlite3.connect(out / "fits.sqlite")) as database:
        stored = database.execute("select count(*) from fits").fetchone()[0]
        fairtrial.run(FORMATS / table, plan=3, jobs=1, out=out, **options)
        assert database.execute("select count(*) from fits").fetchone()[0] == stored + 6
    assert not [line for line in caplog.messages if "already" in line]
    pd.testing.assert_frame_equal(fairtrial.load(out / "earlier").to_frame("predictions"), before)


@pytest.mark.slow
def test_old_folds_and_predictions_keep_their_numbering(second):
    """Row 5 of the table is empty. Format 1 gave it no number."""
    old = pd.read_csv("folds/folds.csv")
    result = fairtrial.run("gap.csv", target="y", group="patient", learners="baseline", plan="file:folds/folds.csv")
    new = result.to_frame("predictions")
    assert (new.row - (new.row > 5)).tolist() == old.row.tolist()
    assert new.fold.tolist() == old.fold.tolist()
    fairtrial.load("run").save("copy")
    assert pd.read_csv("copy/predictions.csv").equals(pd.read_csv("run/predictions.csv"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_an_old_model_still_gets_the_types_of_the_user_s_frame(second):
    """It one-hot encodes whole numbers as text, so 2 must not become 2.0."""
    model = pickle.loads(Path("frame.pkl").read_bytes())
    assert model.predict(pd.DataFrame({"code": [1, 2, 3]})).tolist() == ["a", "b", "a"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning", "ignore:Column .* has gaps")
@pytest.mark.parametrize("name", ["linear", "own", "threshold"])
def test_a_model_of_the_second_release_gets_the_mend(second, name):
    expected = json.loads(Path("expected.json").read_text())[name]
    model = pickle.loads(Path(f"{name}.pkl").read_bytes())
    header, *lines = Path("rows.csv").read_text().splitlines()
    for rows in ("rows.csv", pd.read_csv("rows.csv")):
        assert model.predict(rows).tolist() == expected["predictions"]
        assert model.predict_proba(rows)[:, 1] == pytest.approx(expected["probabilities"])
    for line, probability in zip(lines[:8], expected["probabilities"], strict=False):
        Path("one.csv").write_text(f"{header}\n{line}\n")
        assert model.predict_proba("one.csv")[0, 1] == pytest.approx(probability)
