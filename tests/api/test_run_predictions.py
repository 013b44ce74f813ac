"""`compare` on the predictions.csv of a run gives that run's verdicts."""

import csv
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import fairtrial

pytestmark = pytest.mark.slow

LEARNERS = {"relapse": "baseline,linear:C=1,tree:leaf=5", "age": "baseline,ridge:lambda=1,tree:leaf=5"}
SETUPS = {
    "folds": {"plan": "2x3"},
    "numbers": {"plan": "2x3", "target": "age"},
    "groups": {"plan": "2x3", "group": "ward"},
    "weights": {"plan": 6, "weight": "size"},
    "time": {"plan": 4, "time": "day"},
    "subsamples": {"plan": "subsample:6:0.1", "group": "ward"},
    "holdout": {"plan": "holdout:0.4", "resamples": 300},
    "leave a group out": {"plan": "loo", "group": "ward"},
    "asked": {"plan": "2x3", "metrics": ["recall", "mcc"], "positive": "no", "test": "corrected-t", "margin": 0.2},
    "halves": {"plan": 2, "test": "conservative", "learners": "baseline,tree:leaf=5"},
}


@pytest.fixture
def run(visits, tmp_path):
    table = visits.assign(ward=np.arange(120) % 15, size=np.arange(120) % 4 + 0.5, day=np.arange(120) // 2)

    def call(target="relapse", **options):
        unused = {"ward", "size", "day"} - {options.get(role) for role in ("group", "weight", "time")}
        options = {"learners": LEARNERS[target], "jobs": 1, "out": tmp_path / "out", **options}
        return fairtrial.run(table.drop(columns=list(unused)), target=target, **options)

    return call


def verdicts(result):
    """Sums in another order may differ in the last digit."""
    return json.loads(json.dumps(result.to_dict()["metrics"]), parse_float=lambda text: round(float(text), 10))


@pytest.mark.parametrize("setup", SETUPS)
def test_the_same_verdicts(run, tmp_path, setup):
    options = SETUPS[setup]
    result = run(**options)
    again = fairtrial.compare(tmp_path / "out/predictions.csv", resamples=options.get("resamples"))
    assert verdicts(again) == verdicts(result)
    assert "old-predictions" not in [warning.code for warning in again.warnings]

    asked = {key: options.get(key) for key in ("resamples", "metrics", "positive", "test", "margin")}
    for alone in (shutil.copy(tmp_path / "out/predictions.csv", tmp_path), result.to_frame("predictions")):
        for mine, theirs in zip(fairtrial.compare(alone, **asked).metrics, result.metrics, strict=True):
            p, ran = ([pair.p or 0 for pair in metric.pairs] for metric in (mine, theirs))
            if setup == "time":
                # Only the run's result says how stable the learners were. Without it, the variance is doubled.
                assert (np.array(p) >= np.array(ran) - 1e-12).all()
            else:
                assert [pair.verdict for pair in mine.pairs] == [pair.verdict for pair in theirs.pairs]
                assert p == pytest.approx(ran, rel=0.1)


def test_an_old_file_that_lacks_the_groups_is_warned_of(run, tmp_path):
    run(plan=3, group="ward", alpha=0.1)
    file = tmp_path / "out/predictions.csv"
    pd.read_csv(file).drop(columns=["group", "format"]).to_csv(file, index=False)
    said = {warning.code: warning.message for warning in fairtrial.compare(file).warnings}
    assert "The run had --group" in said["old-predictions"]
    assert "--alpha 0.1" in said["other-options"]
    assert "old-predictions" in [warning.code for warning in fairtrial.compare(shutil.copy(file, tmp_path)).warnings]


def test_learners_on_other_splits_are_refused(run):
    first, second = (run(plan=3, seed=seed).to_frame("predictions") for seed in (0, 1))
    mixed = pd.concat([first[first.learner == "baseline"], second[second.learner != "baseline"]])
    with pytest.raises(fairtrial.InputError, match="same splits"):
        fairtrial.compare(mixed)


@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (["007", "=1+1"], {"'007", "'=1+1"}),
        (["@home", "-"], {"'@home", "'-"}),
        (["'=", "'s"], {"''=", "'s"}),
        (["1.10", "1.2"], {"1.10", "1.2"}),
        ([-1, 1], {"-1", "1"}),
        ([True, False], {"True", "False"}),
    ],
)
def test_labels_come_back_unchanged_and_are_text_in_a_spreadsheet(visits, tmp_path, labels, written):
    table = visits.assign(relapse=np.where(visits.relapse == "yes", *labels))
    learners = {"=base": "baseline", "tree": "tree:leaf=5"}
    result = fairtrial.run(table, target="relapse", learners=learners, plan=3, jobs=1, out=tmp_path)
    with (tmp_path / "predictions.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["truth"] for row in rows} == written
    assert rows[0]["learner"] == "'=base"
    back = fairtrial.load(tmp_path).to_frame("predictions")
    assert set(back.truth) == set(labels)
    assert back.prediction.tolist() == result.to_frame("predictions").prediction.tolist()
    assert verdicts(fairtrial.compare(tmp_path / "predictions.csv")) == verdicts(result)
