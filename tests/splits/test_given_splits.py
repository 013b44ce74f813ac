"""Splits that the user brings: splitters, index pairs, a column, groups and a file."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from sklearn import model_selection as selection
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.metrics import jaccard_score, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairtrial
from fairtrial import InputError
from tests.reading import metric, warned

ROWS = 120
rng = np.random.default_rng(0)
X = rng.normal(size=(ROWS, 3))
Y = (X[:, 0] + rng.normal(size=ROWS) > 0).astype(int)
GROUPS = rng.integers(12, size=ROWS)
HEART = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression())


def run(plan, x=X, y=Y, **options):
    options = {"learners": {"a": LogisticRegression(), "b": "baseline"}, "metrics": "accuracy"} | options
    return fairtrial.run(x, y, plan=plan, jobs=1, **options)


def rows_tested(result):
    rows = result.to_frame("predictions").query("learner == 'a'")
    return [sorted(part.row) for _, part in rows.groupby("split")]


@pytest.mark.parametrize(
    ("splitter", "grouped", "kind", "test"),
    [
        (selection.KFold(4), False, "folds", "corrected-t"),
        (selection.StratifiedKFold(5, shuffle=True, random_state=1), False, "folds", "corrected-t"),
        (selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=1), False, "folds", "instability"),
        (selection.ShuffleSplit(6, test_size=0.2, train_size=0.5, random_state=1), False, "subsample", "corrected-t:2"),
        (selection.TimeSeriesSplit(4, gap=3, max_train_size=50), False, "folds", "corrected-t"),
        (selection.PredefinedSplit(np.arange(ROWS) % 4 - 1), False, "folds", "corrected-t"),
        (selection.GroupKFold(4), True, "folds", "corrected-t"),
        (selection.GroupShuffleSplit(4, test_size=0.3, random_state=1), True, "subsample", "corrected-t"),
        (selection.LeaveOneGroupOut(), True, "folds", "corrected-t:2"),
    ],
    ids=lambda value: type(value).__name__ if hasattr(value, "split") else "",
)
def test_split_scores_are_those_of_cross_validate(splitter, grouped, kind, test):
    # Its fit depends on the order of the rows.
    model, groups = SGDClassifier(random_state=0), GROUPS if grouped else None
    expected = selection.cross_validate(model, X, Y, groups=groups, cv=splitter)["test_score"]
    result = run(splitter, group=groups, learners={"a": model, "b": "baseline"})
    assert result.system("a").split_scores == pytest.approx(expected)
    assert (result.to_dict()["plan"]["kind"], result.metrics[0].test) == (kind, test)


def test_the_same_splits_give_the_same_verdict_however_they_come(tmp_path):
    own = run("2x4")
    fairtrial.split(pd.DataFrame(X).assign(y=Y), target="y", plan="2x4", out=tmp_path)
    pairs = [(np.setdiff1d(np.arange(ROWS), np.array(test) - 1), np.array(test) - 1) for test in rows_tested(own)]
    masks = [tuple(np.isin(np.arange(ROWS), part) for part in pair) for pair in pairs]
    for plan in (pairs, iter(pairs), masks, f"file:{tmp_path / 'folds.csv'}"):
        assert metric(run(plan)) == metric(own)


def test_leave_one_out_is_pooled_as_our_own_is():
    x, y = X[:40], Y[:40]
    assert metric(run(selection.LeaveOneOut(), x, y)) == metric(run("loo", x, y))


def test_an_unseeded_splitter_follows_the_seed_and_is_left_as_it_was():
    splitter = selection.KFold(3, shuffle=True)
    assert rows_tested(run(splitter)) == rows_tested(run(splitter)) != rows_tested(run(splitter, seed=1))
    assert splitter.random_state is None


@pytest.mark.parametrize("as_splitter", [False, True])
def test_positions_count_the_rows_that_have_no_target(as_splitter):
    splitter = selection.PredefinedSplit(np.arange(ROWS) // 40)
    y = np.where(np.arange(ROWS) == 2, None, np.array(["no", "yes"])[Y])
    found = rows_tested(run(splitter if as_splitter else list(splitter.split()), y=y))
    assert found == [[1, 2, *range(4, 41)], list(range(41, 81)), list(range(81, 121))]


def test_order_in_time_is_seen_in_a_shuffled_table_too():
    order = np.random.default_rng(1).permutation(ROWS)
    result = run([(order[train], order[test]) for train, test in selection.TimeSeriesSplit(4).split(X)])
    assert result.metrics[0].test == "corrected-t"
    assert "4 test blocks as given, trained on the past only" in result.to_text()


def test_test_parts_that_mostly_repeat_each_other_count_as_less():
    def splits(shared):
        others = np.array_split(np.arange(shared, 20 + 4 * (20 - shared)), 5)
        tests = [np.concatenate([np.arange(shared), part]) for part in others]
        return [(np.setdiff1d(np.arange(ROWS), test), test) for test in tests]

    def widening(result):
        gaps = np.subtract(*(result.system(name).split_scores for name in "ab"))
        return result.pair("a", "b").se / gaps.std(ddof=1)

    options = {"y": X[:, 0] + X[:, 1] ** 2, "learners": {"a": Ridge(), "b": "baseline"}, "metrics": "mae"}
    # Nadeau and Bengio's sqrt(1/J + rho / (1 - rho)), where rho is the share of a test part that another has too.
    assert widening(run(splits(15), **options)) == pytest.approx(np.sqrt(1 / 5 + 15 / 5))
    assert widening(run(splits(0), **options)) == pytest.approx(np.sqrt(1 / 5 + 1 / 4))


HALF, REST = np.arange(60), np.arange(60, ROWS)


@pytest.mark.parametrize(
    ("plan", "options", "message"),
    [
        ([(np.arange(61), REST)], {}, "row 61 of .* is both trained and tested on"),
        (selection.KFold(3), {"group": GROUPS}, r'split 1 has the group "\d+" on both sides'),
        (selection.GroupKFold(3), {}, "Name them with group=COLUMN"),
        (selection.KFold(3), {"time": np.arange(ROWS)}, "80 rows that come after its first test row"),
        ([(HALF, REST), (HALF[:50], REST)], {}, "every split tests the same rows"),
        ([(HALF, REST[:30]), (np.arange(70), REST[10:])], {}, "in several test blocks"),
        ([(HALF, REST + 1)], {}, "position 120, but the rows count from 0 to 119"),
        ([(HALF, [])], {}, "has no row to test on"),
        ([(HALF, [70, 70])], {}, "tests a row twice"),
        ([(HALF, REST / 2)], {}, "other things than positions"),
        ([0, 1, 2] * 40, {}, "Entry 1 of `plan` is no pair"),
        ([], {}, "gives no split"),
        (selection.KFold, {}, "Make an instance"),
        ("groups", {}, "Name their column with group=COLUMN"),
        ("column:nope", {}, 'no column "nope"'),
        (selection.KFold(3), {"test": "conservative"}, "makes its own splits"),
        (selection.KFold(3), {"test_data": (X, Y)}, "both say what to test on"),
    ],
)
def test_splits_that_leak_or_make_no_sense_are_refused(plan, options, message):
    with pytest.raises(InputError, match=message):
        run(plan, **options)


@pytest.fixture
def table():
    return pd.DataFrame(X, columns=list("uvw")).assign(y=Y, fold=np.arange(ROWS) % 11, day=np.arange(ROWS) // 2)


def on(table, plan, **options):
    return run(plan, table, None, target="y", **options)


def test_a_column_of_folds_is_no_feature_and_minus_one_always_trains(table):
    table["fold"] -= 1
    result = on(table, "column:FOLD", ignore="day")
    expected = selection.cross_validate(LogisticRegression(), X, Y, cv=selection.PredefinedSplit(table.fold))
    assert result.system("a").split_scores == pytest.approx(expected["test_score"])
    assert result.to_dict()["data"]["features"] == list("uvw")
    assert "11 rows of the 120 are in no test part" in warned(result)["untested-rows"]


def test_a_column_of_train_dev_and_test_is_one_fixed_split(table):
    table["part"] = np.take(["Train", "val", "Train", "test"], np.arange(ROWS) % 4)
    parts = {name: rows.drop(columns="part") for name, rows in table.groupby("part")}
    options = {"learners": {"a": "knn", "b": "baseline"}, "ignore": ["fold", "day"]}
    apart = on(parts["Train"], None, dev_data=parts["val"], test_data=parts["test"], **options)
    together = on(table, "column:part", **options)
    assert metric(together) == metric(apart)
    assert rows_tested(together) == [list(range(4, ROWS + 1, 4))]


def test_folds_in_time_train_on_the_earlier_folds(table):
    result = on(table.assign(fold=3 - table.day // 15), "column:fold", time="day")
    assert rows_tested(result) == [list(range(start, start + 30)) for start in (31, 61, 91)]
    with pytest.raises(InputError, match="come after its first test row"):
        on(table, "column:fold", time="day")


def test_rows_of_the_first_test_time_are_not_trained_on(table):
    result = on(table.assign(day=table.day // 4), selection.TimeSeriesSplit(5), time="day")
    assert "Up to 4 training rows share a time" in warned(result)["time-order"]


@pytest.mark.parametrize("unit", ["days", "tenths"])
def test_gap_and_window_are_those_of_time_series_split(unit):
    y, step = X[:, 0] + X[:, 1] ** 2, 1 if unit == "days" else 0.1
    time = pd.date_range("2024-02-01", periods=ROWS) if unit == "days" else np.arange(ROWS) * step
    result = run(5, y=y, time=time, gap=3 * step, window=30 * step, learners={"a": Ridge()}, metrics="r2")
    splitter = selection.TimeSeriesSplit(5, gap=3, max_train_size=30)
    assert result.system("a").split_scores == pytest.approx(selection.cross_val_score(Ridge(), X, y, cv=splitter))


def test_a_saved_model_is_fitted_on_the_last_window(tmp_path):
    y, file = X[:, 0] + X[:, 1] ** 2, tmp_path / "model.pkl"
    run(3, y=y, time=np.arange(ROWS), gap=3, window=30, learners={"a": Ridge()}, metrics="r2", save_model=file)
    assert pickle.loads(file.read_bytes()).predict(X) == pytest.approx(Ridge().fit(X[-30:], y[-30:]).predict(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gap": 3}, "Add time=COLUMN"),
        ({"time": "day", "gap": -1}, "0 or more"),
        ({"time": "day", "window": 0}, "above 0"),
        ({"time": "day", "gap": 500}, "within the gap and the window"),
    ],
)
def test_a_gap_or_window_that_cannot_hold_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        on(table, None, **options)


def test_each_group_that_was_left_out_is_named_with_its_score():
    names = np.take(["west", "east", "north"], GROUPS % 3)
    result = run("groups", group=names)
    expected = selection.cross_val_score(LogisticRegression(), X, Y, groups=names, cv=selection.LeaveOneGroupOut())
    rows = result.to_frame("splits").query("name == 'a'")
    assert dict(zip(rows.group, rows.score, strict=True)) == pytest.approx(
        dict(zip(["east", "north", "west"], expected, strict=True))
    )
    assert f'for a: "{["east", "north", "west"][expected.argmin()]}"' in result.to_text()


def test_the_four_hospitals(data, command):
    folder = data / "clinical/heart-sites"
    outcome = [
        command(
            *("run", folder / "heart.csv", "--target", "disease", "--group", "site", "--plan", "groups"),
            *("--by", "site", "--positive", 1, "--metric", "recall,specificity,auc", *form),
            *("--learners", f"risk={__name__}:HEART:only=age+trestbps+thalch+oldpeak"),
        )
        for form in (["--json"], [])
    ]
    found = {
        part["name"]: {"n": part["n"]} | {one["name"]: one["systems"][0]["score"] for one in part["metrics"]}
        for part in outcome[0].json["by"]
    }
    expected = json.loads((folder / "expected.json").read_text())["by_site"]
    assert found == {site: pytest.approx(scores, abs=1e-6) for site, scores in expected.items()}
    assert {part["about"] for part in outcome[0].json["by"]} == {"models"}
    screen = " ".join(outcome[1].out.splitlines()[:24])
    assert '"Switzerland" (recall 0.63, specificity 0.38, auc 0.60)' in " ".join(screen.split())
    assert "the rows are the unit, so this speaks of the fitted models there" in outcome[1].words


def test_fixed_rules_in_time_get_the_plain_t_and_the_named_test_doubles_its_variance():
    gaps = 1.3 + np.array([-1, 1, -1, 1, -1, 1])
    day = np.repeat(range(7), 3)
    table = pd.DataFrame({"day": day, "block": day, "y": np.tile([-0.1, 0, 0.1], 7), "miss": 10 + gaps[day - 1]})
    learners = {"steady": lambda rows: np.full(len(rows), 10.0), "other": lambda rows: rows["miss"].to_numpy()}
    options = {"target": "y", "task": "regression", "time": "day", "plan": "column:block", "metrics": "mae", "jobs": 1}
    plain, corrected = (fairtrial.run(table, learners=learners, test=test, **options) for test in (None, "corrected-t"))
    expected = scipy.stats.ttest_1samp(gaps, 0)
    assert plain.pair("other", "steady").p == pytest.approx(expected.pvalue)
    assert corrected.pair("other", "steady").p == pytest.approx(2 * scipy.stats.t.sf(expected.statistic / 2**0.5, 5))
    assert (plain.pair("other", "steady").verdict, plain.warnings) == ("worse", ())


@pytest.mark.parametrize(("learner", "least", "most"), [("ridge:lambda=0.01", 1, 1.1), ("knn:k=1", 1.6, 2.001)])
def test_the_variance_in_time_grows_with_instability_also_from_stored_fits_and_predictions(
    learner, least, most, tmp_path
):
    noise = np.random.default_rng(0).normal(size=(600, 3))
    table = pd.DataFrame({"day": range(600), "a": noise[:, 0], "b": noise[:, 1], "y": noise.sum(axis=1)})
    learners = {name: f"{learner}:only={name}" for name in "ab"}
    options = {
        "target": "y",
        "time": "day",
        "learners": learners,
        "metrics": "mse",
        "jobs": 1,
        "out": tmp_path / "kept",
    }
    result = fairtrial.run(table, **options)
    plain = scipy.stats.sem(np.subtract(*(result.system(name).split_scores for name in "ab")))
    assert least <= (result.pair("a", "b").se / plain) ** 2 <= most
    for again in (fairtrial.run(table, **options), fairtrial.compare(tmp_path / "kept/predictions.csv")):
        assert again.pair("a", "b").se == pytest.approx(result.pair("a", "b").se)


@pytest.mark.parametrize("train", [np.arange(40), np.arange(80, 120)])
def test_splits_with_one_training_part_are_one_test_set(train):
    tested = np.setdiff1d(np.arange(ROWS), train)
    joined, single = run([(train, part) for part in np.split(tested, 8)]), run([(train, tested)])
    assert (joined.to_dict()["about"], metric(joined)) == ("models", metric(single))
    assert "one-training-part" in warned(joined)


@pytest.mark.parametrize("name", ["balanced-accuracy", "f1-macro"])
def test_a_mean_over_classes_is_refused_where_each_group_is_of_one_class(name):
    diagnosis = (GROUPS < 4).astype(int)
    with pytest.raises(InputError, match="all of one class"):
        run("groups", y=diagnosis, group=GROUPS, metrics=name)
    with pytest.raises(InputError, match="all of one class"):
        table = pd.DataFrame({"id": range(ROWS), "fold": GROUPS, "truth": diagnosis, "a": 0, "b": 1})
        fairtrial.compare(table, reference="truth", fold="fold", metrics=name)
    assert [one.name for one in run("groups", y=diagnosis, group=GROUPS, metrics=None).metrics] == ["accuracy"]


@pytest.mark.parametrize("positive", [0, 1])
def test_a_scorer_of_one_class_follows_the_positive_class(positive):
    folds, labels = selection.KFold(3), np.take(["no", "yes"], Y)
    scorer = make_scorer(jaccard_score, pos_label=positive)
    wanted = selection.cross_val_score(LogisticRegression(), X, Y, cv=folds, scoring=scorer)
    for y, label in ((Y, positive), (labels, ["no", "yes"][positive])):
        found = run(folds, y=y, metrics="jaccard", positive=label, resamples=20).system("a")
        assert found.split_scores == pytest.approx(wanted)
    guess = (X[:, 0] > 0).astype(int)
    finished = fairtrial.compare({"a": guess}, reference=Y, metrics="jaccard", positive=positive, resamples=20)
    assert finished.system("a").score == pytest.approx(jaccard_score(Y, guess, pos_label=positive))


def test_in_time_a_model_of_your_own_predicts_each_row_once_and_gets_twice_the_variance():
    asked = []

    class Counting(LogisticRegression):
        def predict(self, x):
            asked.append(len(x))
            return super().predict(x)

    result = run(selection.TimeSeriesSplit(4), learners={"a": Counting(), "b": LogisticRegression(C=0.001)})
    gaps = np.subtract(*(result.system(name).split_scores for name in "ab"))
    assert len(asked) == 4
    assert result.pair("a", "b").se == pytest.approx(2**0.5 * scipy.stats.sem(gaps))
