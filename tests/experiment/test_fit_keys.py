"""The keys of stored fits equal those of version 0.1.0, which wrote formats/fit_keys.json.

A key holds the versions of Python and the libraries, and the libraries' own objects. So each case is stored twice:
as it is, and with those parts masked, which leaves what fairtrial puts in and can be checked anywhere.
"""

import hashlib
import json
import math
import operator
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge

import fairtrial
from fairtrial.experiment.cache import fingerprint, fit_key
from fairtrial.experiment.learners import cut_forest
from fairtrial.metrics.metric import Metric
from fairtrial.store.fits import FitStore

STORED = json.loads((Path(__file__).parents[1] / "formats/fit_keys.json").read_text())
# Left to their defaults, linear, forest and boosting now fit otherwise, so they must not find the old fits.
AS_THEY_WERE = "linear:fit_intercept=true,forest:features=1:node=5,boosting:max_bins=99:rounds=5"
BUILT_IN = f"baseline,ridge,lasso,knn,tree,svm,mlp,lasso:degree=2,ridge:extra=test.csv,{AS_THEY_WERE}"
OF_LABELS = "accuracy balanced-accuracy f1 f1-macro f1-micro precision recall mcc auc average-precision log-loss brier"
OF_NUMBERS = "mse rmse mae median-ae r2 pearson spearman"
CASES = {
    "classifiers": {"target": "label", "learners": BUILT_IN + ",naive-bayes"},
    "regressors": {"target": "y", "learners": BUILT_IN},
    "sparse": {"target": "y", "learners": "baseline,boosting:rounds=5", "keep": "text"},
    "users' learners": {
        "target": "y",
        "learners": {
            "baseline": "baseline",
            "encoded": Ridge(),
            "raw": {"use": Ridge(), "only": "x"},
            "tuned": fairtrial.Tuned(Ridge(), {"alpha": [1, 2]}),
            "function": operator.itemgetter("x"),
        },
    },
    "user's metric": {"target": "y", "metrics": math.dist},
    "cost": {"target": "label", "metrics": "cost", "cost": "cost.csv"},
    **{name: {"target": "label", "metrics": name} for name in OF_LABELS.split()},
    **{name: {"target": "y", "metrics": name} for name in OF_NUMBERS.split()},
}


class KeysAreKnown(BaseException):
    """Ends a run at its first fit."""


def keys_of(case, monkeypatch):
    """One hash of all the keys that the run looks for."""
    at = np.arange(60)
    text = [" ".join(f"w{(row * 11 + word) % 620}" for word in range(20)) for row in at]
    table = pd.DataFrame({"x": at * 7 % 61 / 4, "site": np.take(list("abc"), at % 3), "y": at * 13 % 59 / 8})
    table["label"] = np.where(at * 5 % 7 < 3, "yes", "no")
    if case == "sparse":
        table["text"] = text
    table[:45].to_csv("train.csv", index=False)
    table[45:].to_csv("test.csv", index=False)
    Path("cost.csv").write_text("true,no,yes\nno,0,1\nyes,5,0\n")
    keys = []

    def stop(*_):
        raise KeysAreKnown

    monkeypatch.setattr(FitStore, "get", lambda store, key: keys.append(key))
    monkeypatch.setattr(FitStore, "put", stop)
    options = {"learners": "baseline,ridge", "test_data": "test.csv", "jobs": 1, "out": "out"} | CASES[case]
    with pytest.raises(KeysAreKnown):
        fairtrial.run("train.csv", **options)
    return hashlib.sha256(" ".join(sorted(keys)).encode()).hexdigest()[:16]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def masked(monkeypatch):
    members = fingerprint._Walk._members

    def without_libraries(walk, value):
        if not isinstance(value, BaseEstimator):
            return members(walk, value)
        inner = [getattr(value, name, None) for name in ("steps", "func", "forest", "regressor")]
        return inner if type(value).__module__.startswith("sklearn.") else [type(value), *inner]

    monkeypatch.setattr(fingerprint._Walk, "_members", without_libraries)
    monkeypatch.setattr(fingerprint, "version_of", lambda module: "any")
    monkeypatch.setattr(fit_key, "_versions", lambda: STORED["versions"])


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_our_part_of_a_key_stays_as_it_is(case, masked, monkeypatch):
    assert keys_of(case, monkeypatch) == STORED["masked"][case], "Stored fits would be lost: see stable_names.py."


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_stored_fits_are_found_under_the_versions_that_made_them_and_no_others(case, monkeypatch):
    same_versions = json.loads(json.dumps(fit_key._versions())) == STORED["versions"]
    assert (keys_of(case, monkeypatch) == STORED["whole"][case]) == same_versions


def test_moving_our_code_changes_no_key(masked, monkeypatch):
    monkeypatch.setitem(sys.modules, "fairtrial.elsewhere", cut_forest)
    for moved in (cut_forest.CutForest, Metric):
        monkeypatch.setattr(moved, "__module__", "fairtrial.elsewhere")
    assert keys_of("regressors", monkeypatch) == STORED["masked"]["regressors"]
