"""A spy records the rows of every fit and prediction."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import fairtrial
from tests.reading import pair

CALLS = []


class Spy(ClassifierMixin, BaseEstimator):
    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.trained_, self.classes_ = X["tag"].to_numpy().astype(int), np.unique(y)
        return self

    def predict(self, X):
        CALLS.append((self.trained_, X["tag"].to_numpy().astype(int)))
        return np.full(len(X), self.classes_[0])


@pytest.fixture
def table():
    CALLS.clear()
    rng, rows = np.random.default_rng(0), np.arange(120)
    # Patients overlap a little in time, and two rows share each day.
    patient = (rows + rng.integers(0, 4, 120)) // 6
    frame = pd.DataFrame({"tag": rows + 0.5, "patient": patient, "day": rows // 2, "y": rows % 2})
    return frame.sample(frac=1, random_state=0)


def apart(table, options, train, test):
    by_tag = table.set_index(table["tag"].astype(int))
    assert not set(train) & set(test)
    if "group" in options:
        assert not set(by_tag.patient[train]) & set(by_tag.patient[test])
    if "time" in options:
        assert by_tag.day[train].max() < by_tag.day[test].min()


FORMS = [{}, {"group": "patient"}, {"time": "day"}, {"group": "patient", "time": "day"}]


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS, ids=lambda form: "+".join(form) or "stratified")
@pytest.mark.parametrize("plan", ["2x4", "loo", "holdout:0.25", "subsample:3:0.2", "test file", "dev and test files"])
@pytest.mark.parametrize("extra", [False, True], ids=["", "extra"])
def test_no_test_row_reaches_any_fit(table, form, plan, extra):
    main, options = table, {"plan": plan}
    if "file" in plan:
        main, options = table[table.tag < 90], {"test_data": table[table.tag > 90]}
    if "dev" in plan:
        main, options["dev_data"] = table[table.tag < 60], table[table.tag.between(60, 90)]
    spy = {"use": Spy(), "grid": {"setting": [0, 1]}, "only": "tag"} | ({"extra": table} if extra else {})
    result = fairtrial.run(main, target="y", learners={"spy": spy}, metrics="accuracy", jobs=1, **form, **options)

    held_out = result.to_frame("predictions").groupby("split")["row"]
    tags = options.get("test_data", main)["tag"].astype(int).to_numpy()
    calls, tuned = iter(CALLS), 0
    for _, rows in held_out:
        outer = tags[rows.to_numpy() - 1]
        # Each split makes its inner fits, then the one that predicts the outer test rows.
        for train, test in calls:
            apart(table, form, train, test)
            apart(table, form, train, outer)
            if set(test) == set(outer):
                break
            assert not set(test) & set(outer)
            tuned += 1
        else:
            pytest.fail("no fit predicted this split's test rows")
    assert next(calls, None) is None
    assert tuned >= 2 * len(held_out)


def test_the_chosen_setting_is_refitted_on_the_whole_training_part(table):
    table = table.drop(columns="patient")
    fairtrial.run(table, target="y", learners=fairtrial.Tuned(Spy(), {"setting": [0, 1]}), plan="holdout:0.25", jobs=1)
    assert [len(train) for train, _ in CALLS] == [60] * 6 + [90]


@pytest.mark.slow
def test_on_shuffled_labels_a_tuned_learner_seldom_beats_the_baseline():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(60, 5)), np.arange(60) % 2
    wins = 0
    for seed in range(100):
        result = fairtrial.run(
            features,
            rng.permutation(labels),
            learners="baseline,ridge",
            metrics="accuracy",
            plan="2x4",
            seed=seed,
            jobs=1,
        )
        wins += pair(result)["a"] == "ridge" and pair(result)["verdict"] == "better"
    assert wins <= 10
