"""`run` with objects as `y`, which only the user's own learners and metrics look into."""

import dataclasses
import decimal
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold

import fairtrial
from fairtrial import InputError, LearnerError

X = np.random.default_rng(0).normal(size=(30, 2))
KINDS = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0)
FOLDS = KFold(3)


@dataclasses.dataclass
class Parse:
    depth: int


TARGETS = {
    "sets": [set(range(kind)) for kind in KINDS],
    "dicts": tuple({"a": int(kind), "b": [1]} for kind in KINDS),
    "parses": pd.Series([Parse(kind) for kind in KINDS]),
    "boxes": [[(0, 0, 1, 1)] * kind for kind in KINDS],
    "pairs": [(kind, kind) for kind in KINDS],
    "masks": np.array([np.eye(3, k=kind, dtype=bool) for kind in KINDS]),
    "masks of any size": [np.ones((kind + 1, 2)) for kind in KINDS],
    "times and events": np.array([(kind > 0, kind + 0.5) for kind in KINDS], dtype=[("event", bool), ("time", float)]),
    "unlike columns": pd.DataFrame({"event": KINDS % 2, "time": KINDS + 0.5}),
}
SETS = TARGETS["sets"]


class Nearest(BaseEstimator):
    def __init__(self, columns=2, expects=object):
        self.columns, self.expects = columns, expects

    def fit(self, X, y):
        assert isinstance(y, self.expects)
        self.x_, self.y_ = np.asarray(X), y
        return self

    def predict(self, X):
        rows = np.abs(np.asarray(X)[:, None] - self.x_)[..., : self.columns].sum(axis=2).argmin(axis=1)
        if hasattr(self.y_, "iloc"):
            return self.y_.iloc[rows].reset_index(drop=True)
        return self.y_[rows] if isinstance(self.y_, np.ndarray) else [self.y_[row] for row in rows]


@fairtrial.per_item
def same(truth, predicted):
    assert type(truth) is type(predicted)
    return repr(truth) == repr(predicted)


def share_same(truth, predicted):
    return np.mean(list(map(same, truth, predicted)))


def run(*given, **options):
    return fairtrial.run(*given, **{"plan": FOLDS, "jobs": 1, "learners": [Nearest()], "metrics": same} | options)


def score(result):
    return result.to_dict()["metrics"][0]["systems"][0]["score"]


EXPECTED = np.mean([Nearest().fit(X[a], KINDS[a]).predict(X[b]) == KINDS[b] for a, b in FOLDS.split(X)])


@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_objects_reach_the_learner_in_their_container_and_the_metric_as_they_are(y):
    learners = {"both": Nearest(expects=type(y)), "again": Nearest(), "one": Nearest(1)}
    result = run(X, y, learners=learners, metrics=[same, share_same], changes=True)
    assert [metric["systems"][0]["score"] for metric in result.to_dict()["metrics"]] == pytest.approx([EXPECTED] * 2)
    assert [one["code"] for one in result.to_dict()["warnings"]] == ["identical-systems"]


@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_a_test_set_of_objects_comes_as_a_pair(y):
    result = run(X[:20], y[:20], test_data=(X[20:], y[20:]), plan=None, learners=[Nearest(expects=type(y))])
    assert score(result) == np.mean(Nearest().fit(X[:20], KINDS[:20]).predict(X[20:]) == KINDS[20:])


def test_a_column_of_a_file_may_hold_json_values(tmp_path):
    rows = ({"p": p, "q": q, "boxes": boxes} for (p, q), boxes in zip(X.tolist(), TARGETS["boxes"], strict=True))
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = run(tmp_path / "t.jsonl", target="boxes")
    assert score(result) == pytest.approx(EXPECTED)
    assert result.to_frame("predictions")["truth"].tolist() == json.loads(json.dumps(TARGETS["boxes"]))


def test_objects_that_are_a_column_of_x_are_no_feature():
    frame = pd.DataFrame({"p": X[:, 0], "q": X[:, 1], "tags": SETS})
    assert run(frame, frame["tags"]).to_dict()["data"]["features"] == ["p", "q"]


def test_texts_that_are_too_many_for_classes_are_passed_on():
    assert run(X, [f"sentence {at}" for at in range(30)]).to_dict()["data"]["task"] == "structured"


class FirstColumn(Nearest):
    def predict(self, X):
        return X[:, 0]


def test_a_prediction_need_not_have_the_form_of_the_truth():
    def gap(truth, risks):
        return np.abs(truth[:, 1] - risks).mean()

    options = {"learners": [FirstColumn()], "metrics": gap, "lower": "gap"}
    assert score(run(X, X + 1, task="structured", **options)) == pytest.approx(gap(X + 1, X[:, 0]))
    with pytest.raises(LearnerError, match=r"shape \(10,\), and needs a column for each of 2 targets.*structured"):
        run(X, X + 1, **options | {"metrics": lambda truth, risks: 0, "lower": None, "lower_is_better": True})


@pytest.mark.slow
@pytest.mark.parametrize(("name", "is_stored", "cell"), [("sets", False, "[0]"), ("masks", True, "[[false, true")])
def test_only_plain_arrays_are_stored_and_predictions_are_written_as_json(name, is_stored, cell, tmp_path, caplog):
    with caplog.at_level("INFO", "fairtrial"):
        for _ in range(2):
            result = run(X, TARGETS[name], out=tmp_path, save_model=tmp_path / "m.pkl")
    assert score(result) == pytest.approx(EXPECTED)
    assert ("3 of 3 fits are already" in caplog.text, "not stored" in caplog.text) == (is_stored, not is_stored)
    assert pd.read_csv(tmp_path / "predictions.csv")["truth"][list(KINDS).index(1)].startswith(cell)
    assert share_same(TARGETS[name], pickle.loads((tmp_path / "m.pkl").read_bytes()).predict(X)) == 1
    with pytest.raises(InputError, match="only as text"):
        fairtrial.compare(tmp_path / "predictions.csv")


def odd_one(rows):
    return [None if first == X[16, 0] else set() for first in rows[:, 0]]


@pytest.mark.parametrize("metric", [same, share_same])
def test_an_output_that_the_metric_cannot_take_is_named_by_its_row(metric):
    with pytest.raises(InputError, match=r"failed on what odd_one predicts for row 17: AssertionError.*Mend that"):
        run(X, SETS, learners=[Nearest(), odd_one], metrics=metric)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (SETS, {"learners": "forest"}, "y holds more than a label or a number for each row.*MultiLabelBinarizer"),
        (SETS, {"metrics": None}, "a metric function of your own"),
        (SETS, {"learners": "forest", "task": "structured"}, "forest learns labels or numbers"),
        (SETS, {"metrics": [same, "f1"], "task": "structured"}, "which f1 cannot score"),
        (SETS, {"threshold": 0.5}, "each row has an object"),
        (SETS[1:], {}, "y has 29 rows, but .* has 30"),
    ],
)
def test_what_cannot_take_objects_is_refused(y, options, message):
    with pytest.raises(InputError, match=message):
        run(X, y, **options)


@fairtrial.per_item
def is_equal(truth, predicted):
    return np.array_equal(truth, predicted)


def on_its_own(y, learner=None, **options):
    options = {"plan": FOLDS, "jobs": 1, "metrics": is_equal, "higher": "is_equal"} | options
    return fairtrial.run(X, y, learners={"it": learner or Nearest()}, **options)


class Editing(Nearest):
    def fit(self, X, y):
        kept = [mask.copy() for mask in y]
        for mask in y:
            mask *= 0
        return super().fit(X, kept)


def test_a_fit_that_edits_its_targets_does_not_change_the_truth():
    masks = TARGETS["masks of any size"]
    assert on_its_own(masks, Editing()).system("it").score == on_its_own(masks).system("it").score
    assert masks[0].all()


def test_a_test_frame_of_objects_may_have_its_columns_in_another_order():
    y = TARGETS["unlike columns"]
    plain, turned = (on_its_own(y, plan=None, test_data=(X + 0.01, part)) for part in (y, y.iloc[:, ::-1]))
    assert turned.system("it").score == plain.system("it").score > 0.9


def test_the_predictions_of_objects_are_never_read_as_classes(tmp_path):
    on_its_own(SETS, out=tmp_path / "out")
    moved = (tmp_path / "out" / "predictions.csv").rename(tmp_path / "moved.csv")
    with pytest.raises(InputError, match="only as text"):
        fairtrial.compare(moved)


@dataclasses.dataclass(slots=True)
class Timed:
    time: float


@dataclasses.dataclass(slots=True)
class Later(Timed):
    more: int = 0


RNG = np.random.default_rng(1)
NOISE = pd.DataFrame(RNG.normal(size=(120, 2)), columns=["p", "q"])
DAYS, DIED = RNG.exponential(100, 120), RNG.random(120) < 0.6
SENTENCES = [f"the answer to this one is {at} and no other" for at in range(120)]
LEAKS = {
    "a time in a pair": (list(zip(DAYS, DIED, strict=True)), DAYS / 7),
    "an event in a record": (np.rec.fromarrays([DIED, DAYS], names="event,time"), DIED * 2),
    "a column of a frame": (pd.DataFrame({"event": DIED, "time": DAYS}), np.log(DAYS)),
    "a member of a set": ([{"cat", at % 7} if has else {at % 7} for at, has in enumerate(DIED)], DIED * 1),
    "an attribute": (list(map(Parse, DAYS)), -DAYS),
    "a class within JSON": ([{"top": {"label": "ab"[int(has)]}} for has in DIED], DIED * 1),
    "the area of a mask": ([np.arange(900).reshape(30, 30) < day for day in DAYS], np.ceil(DAYS)),
    "an entry of a series": ([pd.Series({"time": day, "one": 1.0}) for day in DAYS], DAYS),
    "a decimal": ([(decimal.Decimal(day), "x") for day in DAYS], DAYS),
    "an inherited slot": (list(map(Later, DAYS)), DAYS),
    "an array of one number": (list(map(np.array, DAYS)), DAYS),
    "a text": ([{"text": text} for text in SENTENCES], SENTENCES),
}


class OnNoise(Nearest):
    def fit(self, X, y):
        return super().fit(X[["p", "q"]], y)

    def predict(self, X):
        return super().predict(X[["p", "q"]])


def codes(result):
    return [one["code"] for one in result.to_dict()["warnings"]]


@pytest.mark.parametrize(("y", "leak"), LEAKS.values(), ids=LEAKS)
def test_a_feature_that_gives_away_a_part_of_the_objects_is_found(y, leak):
    assert "target-leak" in codes(run(NOISE.assign(later=leak), y, learners=[OnNoise()]))
    assert "target-leak" not in codes(run(NOISE.assign(later=RNG.permutation(leak)), y, learners=[OnNoise()]))


def test_a_record_that_carries_its_input_along_is_no_leak():
    y = [{"text": text, "entities": []} for text in SENTENCES]
    assert "target-leak" not in codes(run(SENTENCES, y, learners={"none": lambda X: [{}] * len(X)}))


def test_objects_that_drift_with_the_date_are_not_split_at_random():
    frame = NOISE.assign(day=pd.date_range("2020-01-01", periods=120))
    y = [(level, "x") for level in NOISE["p"].cumsum()]
    assert run(frame, y, learners=[OnNoise()], plan=None).to_dict()["data"]["time"] == "day"


class Shortens(Nearest):
    def fit(self, X, y):
        for parse in y:
            parse.depth -= 1
        return super().fit(X, y)


def pops(X):
    return [tokens.pop() for tokens in X["tokens"]]


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_learner_that_edits_the_objects_of_y_stops_the_run(jobs):
    with pytest.raises(fairtrial.FairtrialError, match=r'"edits" changed an object.*deepcopy'):
        run(X, list(map(Parse, KINDS)), learners={"edits": Shortens(), "next": Nearest()}, jobs=jobs)


def test_a_learner_that_edits_the_cells_of_x_stops_the_run():
    frame = pd.DataFrame({"p": X[:, 0], "tokens": [[at, 9, kind] for at, kind in enumerate(KINDS.tolist())]})
    with pytest.raises(fairtrial.FairtrialError, match='"first" changed an object'):
        fairtrial.run(frame, KINDS, learners={"first": pops, "second": pops}, plan=FOLDS)
