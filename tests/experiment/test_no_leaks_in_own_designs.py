"""Spies record the rows of every fit, stop and prediction, under the user's own plans, searches and thresholds."""

import numpy as np
import optuna
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from optuna_integration import OptunaSearchCV
from scipy import stats
from sklearn import model_selection as selection
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

import fairtrial
from fairtrial import Tuned
from tests.reading import warned

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental")]

CALLS = []
"""Of the rows that a model was trained on, and those that it predicted or stopped on."""
ROWS = np.arange(240)
TABLE = pd.DataFrame({"tag": ROWS + 0.5, "patient": ROWS // 8, "day": ROWS // 2, "fold": ROWS // 48, "y": ROWS % 2})
SHUFFLED = TABLE.sample(frac=1, random_state=0)


def tags(rows):
    return np.asarray(rows)[:, 0].astype(int)


class Spy(ClassifierMixin, BaseEstimator):
    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.trained_, self.classes_ = tags(X), np.unique(y)
        return self

    def predict_proba(self, X):
        CALLS.append((self.trained_, tags(X)))
        risk = tags(X) % 7 / 7
        return np.column_stack([1 - risk, risk])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


@pytest.fixture(autouse=True)
def spies_on_boosters(monkeypatch):
    CALLS.clear()

    def watch(kind):
        fit, predict = kind.fit, kind.predict

        def fitting(self, X, y, **more):
            stop_on = more["eval_set"][0][0] if "eval_set" in more else more.get("X_val")
            if stop_on is not None:
                CALLS.append((tags(X), tags(stop_on)))
            self.trained_ = tags(X)
            return fit(self, X, y, **more)

        def predicting(self, X, **more):
            CALLS.append((self.trained_, tags(X)))
            return predict(self, X, **more)

        monkeypatch.setattr(kind, "fit", fitting)
        monkeypatch.setattr(kind, "predict", predicting)

    for kind in (LGBMClassifier, XGBClassifier, HistGradientBoostingClassifier):
        watch(kind)


def check_apart(options, train, test):
    assert not set(train) & set(test)
    if "group" in options:
        assert not set(train // 8) & set(test // 8)
    if "time" in options:
        end = test.min() // 2 - options.get("gap", 0)
        assert end - options.get("window", np.inf) <= train.min() // 2 <= train.max() // 2 < end


def without_looks_ahead(outer):
    """In time, the model of a block may also predict the block after its own."""
    own_block, kept = {}, []
    for train, test in CALLS:
        if set(test) in outer:
            block = outer.index(set(test))
            if own_block.setdefault(train.tobytes(), block) == block - 1:
                continue
        kept.append((train, test))
    return kept


def spied(learner, options, table=SHUFFLED):
    """Checks every call, and gives the result."""
    it = {"use": learner, "only": "tag"}
    result = fairtrial.run(table, target="y", learners={"it": it}, metrics="accuracy", jobs=1, **options)
    assert not result.failures
    outer = [set(tags(table)[rows - 1]) for _, rows in result.to_frame("predictions").groupby("split").row]
    at, inner, calls = 0, 0, without_looks_ahead(outer) if "time" in options else CALLS
    for number, (train, test) in enumerate(calls):
        check_apart(options, train, test)
        if set(test) == outer[at]:
            # A model may be asked about its test rows more than once.
            at += number + 1 < len(calls) and set(calls[number + 1][1]) != outer[at]
        else:
            inner += 1
            check_apart(options, np.union1d(train, test), np.array(sorted(outer[at])))
    assert at == len(outer) - 1
    assert inner >= len(outer)
    return result


GRID = {"setting": [0, 1]}
BY_GROUP, IN_TIME = {"group": "patient", "plan": 2}, {"time": "day", "gap": 4, "window": 50, "plan": 2}
PLANS = {
    "a column": {"plan": "column:fold", "group": "patient"},
    "a column in time": {"plan": "column:fold", "time": "day", "gap": 2},
    "groups": {"plan": "groups", "group": "patient"},
    "a splitter": {"plan": selection.GroupShuffleSplit(3, random_state=0), "group": "patient"},
    "a gap and a window": IN_TIME | {"plan": 4, "gap": 2},
    "a gap and groups": IN_TIME | {"group": "patient"},
}


@pytest.mark.parametrize("plan", PLANS)
def test_no_test_row_reaches_a_fit_under_any_plan(plan):
    spied(Tuned(Spy(), GRID), PLANS[plan])


def test_nor_under_a_file_of_folds(tmp_path):
    fairtrial.split(SHUFFLED, target="y", out=tmp_path, **IN_TIME)
    spied(Tuned(Spy(), GRID), IN_TIME | {"plan": f"file:{tmp_path / 'folds.csv'}"})


def test_tuning_follows_the_order_and_the_gap_that_a_splitter_shows():
    spied(Tuned(Spy(), GRID), {"plan": selection.TimeSeriesSplit(3, gap=6)}, TABLE)
    assert min(test.min() - train.max() - 1 for train, test in CALLS) == 6


LEARNERS = {
    "random": lambda: Tuned(Spy(), {"setting": stats.norm()}, budget=2),
    "optuna": lambda: Tuned(Spy(), {"setting": stats.norm()}, budget=2, search="optuna"),
    "GridSearchCV": lambda: selection.GridSearchCV(Spy(), GRID, cv=3),
    "RandomizedSearchCV": lambda: make_pipeline("passthrough", selection.RandomizedSearchCV(Spy(), GRID, n_iter=2)),
    "OptunaSearchCV": lambda: OptunaSearchCV(
        Spy(), {"setting": optuna.distributions.IntDistribution(0, 5)}, n_trials=2
    ),
    "TunedThresholdClassifierCV": lambda: selection.TunedThresholdClassifierCV(Spy(), cv=2),
    "lightgbm": lambda: "lightgbm",
    "xgboost": lambda: "xgboost",
    "own LightGBM": lambda: make_pipeline("passthrough", LGBMClassifier(early_stopping_rounds=2)),
    "own XGBoost": lambda: XGBClassifier(early_stopping_rounds=2),
    "own histogram boosting": lambda: HistGradientBoostingClassifier(early_stopping=True),
    "XGBoost in a search": lambda: selection.GridSearchCV(
        XGBClassifier(early_stopping_rounds=2), {"eta": [1, 0.1]}, cv=2
    ),
}


@pytest.mark.parametrize("options", [BY_GROUP, IN_TIME], ids=["groups", "time"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_no_search_or_early_stop_sees_a_test_row_or_crosses_a_group_or_time(learner, options):
    assert "inner-overlap" not in warned(spied(LEARNERS[learner](), options))


@pytest.mark.parametrize("options", [{"plan": 2}, BY_GROUP, IN_TIME], ids=["rows", "groups", "time"])
def test_a_threshold_is_tuned_inside_the_training_part(options):
    spied(Spy(), options | {"threshold": "tuned"})


@pytest.mark.parametrize(
    ("cv", "options"), [(selection.GroupKFold(2), BY_GROUP), (selection.TimeSeriesSplit(2), IN_TIME)]
)
def test_a_search_with_a_splitter_that_suits_gets_the_groups_or_the_order(cv, options):
    assert "inner-overlap" not in warned(spied(selection.GridSearchCV(Spy(), GRID, cv=cv), options))


@pytest.mark.parametrize(
    "learner",
    [
        selection.GridSearchCV(Spy(), GRID, cv=selection.KFold(2)),
        BaggingClassifier(selection.GridSearchCV(Spy(), GRID, cv=2), n_estimators=1),
        MLPClassifier(early_stopping=True, max_iter=2),
    ],
    ids=["its own KFold", "out of reach", "its own validation rows"],
)
def test_inner_splits_that_cannot_be_kept_apart_are_warned_of(learner):
    learners = {"it": {"use": learner, "only": "tag"}}
    assert "inner-overlap" in warned(fairtrial.run(SHUFFLED, target="y", learners=learners, jobs=1, **BY_GROUP))
    by_row = fairtrial.run(SHUFFLED, target="y", learners=learners, jobs=1, plan=2, accept="possible-groups")
    assert "inner-overlap" not in warned(by_row)


def test_the_spy_catches_a_search_that_crosses_groups():
    with pytest.raises(AssertionError):
        spied(selection.GridSearchCV(Spy(), GRID, cv=selection.KFold(2)), BY_GROUP)
