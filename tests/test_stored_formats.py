"""Files that a release wrote must still open. Add to tests/formats; change or remove nothing in it."""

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
from fairtrial.files.truth_file import read_truth
from fairtrial.store.fits import FitStore

FORMATS = Path(__file__).with_name("formats")
MODELS = FORMATS / "models"
EXPECTED = json.loads((MODELS / "expected.json").read_text())
RESULTS = [
    *("run/result.json", "compare.json", "rank.json", "curve.json", "sweep.json", "power.json", "audit.json"),
    *(f"results/{path.name}" for path in sorted(FORMATS.glob("results/*.json"))),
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
    result = fairtrial.race(dict.fromkeys("ab", lambda item: None), items, out=out)
    assert (result.system("a").score, result.system("b").score) == (0.75, 0)
