"""Folds out, predictions in."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import fairtrial
from tests.reading import metric, warned

MODELS = {"a": LogisticRegression(), "b": KNeighborsClassifier()}


@pytest.fixture
def table(write):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(240, 2)).round(3), columns=["u", "v"])
    frame["y"] = np.where(frame.u + rng.normal(size=240) > 0.3, "yes", "no")
    frame.loc[7, "y"] = None
    return write("table.csv", frame.assign(patient=rng.integers(40, size=240), day=rng.permutation(240)))


def plain_script(table, folds, model):
    data, parts = pd.read_csv(table).set_axis(range(1, 241)), []
    for _, lines in pd.read_csv(folds).groupby(["repeat", "fold"]):
        tested = lines[lines.part == "test"] if "part" in lines else lines
        train = data.loc[lines.row[lines.part == "train"]] if "part" in lines else data.drop(tested.row).dropna()
        test = data.loc[tested.row]
        risk = model.fit(train[["u", "v"]], train.y).predict_proba(test[["u", "v"]])[:, 1]
        parts.append(tested.assign(truth=test.y.to_numpy(), prediction=risk, patient=test.patient.to_numpy()))
    return pd.concat(parts).sample(frac=1, random_state=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    ["--plan 3x4", "--plan 5", "--plan 2x4 --group patient", "--plan 12 --time day --gap 2", "--plan holdout:0.3"],
)
def test_folds_predicted_elsewhere_give_the_verdict_of_run(table, flags, command, write, tmp_path):
    shared = ["--target", "y", "--seed", 3, *flags.split()]
    advice = command("split", table, *shared, "--out", tmp_path).words.partition("a.csv b.csv ")[2].split("warning")[0]
    files = [write(f"{name}.csv", plain_script(table, tmp_path / "folds.csv", model)) for name, model in MODELS.items()]
    scoring = ["--metric", "brier", "--metric", "accuracy", "--json"]
    advised = advice.replace("TRUTH", "truth").replace("GROUP", "patient").split()
    outside = command("compare", *files, *advised, "--seed", 3, *scoring).json
    learners = ",".join(f"{name}={__name__}:{name.upper()}:only=u+v" for name in MODELS)
    inside = command("run", table, *shared, "--learners", learners, *scoring).json

    assert outside["about"] == inside["about"]
    for name in ("brier", "accuracy"):
        (ours,), (theirs,) = metric(inside, name)["pairs"], metric(outside, name)["pairs"]
        assert metric(outside, name)["test"] == metric(inside, name)["test"]
        keys = ("a", "diff", "verdict") if "holdout" in flags else ("a", "diff", "low", "high", "p", "verdict")
        assert {key: theirs[key] for key in keys} == pytest.approx({key: ours[key] for key in keys})


A, B = MODELS.values()


def test_systems_on_other_folds_are_refused(table, write, refused, tmp_path):
    files = []
    for seed, (name, model) in enumerate(MODELS.items()):
        fairtrial.split(table, target="y", plan=4, seed=seed, out=tmp_path / name)
        files.append(write(f"{name}.csv", plain_script(table, tmp_path / name / "folds.csv", model)))
    assert "fold" in refused("compare", *files, "--ref", "truth", "--value", "prediction", "--fold", "fold")


def test_a_file_of_folds_in_time_gives_run_its_own_plan_back(table, tmp_path):
    options = {"target": "y", "time": "day", "gap": 5, "window": 90}
    fairtrial.split(table, plan=4, out=tmp_path, **options)
    assert list(pd.read_csv(tmp_path / "folds.csv")) == ["row", "repeat", "fold", "part", "format"]
    own, given = (
        fairtrial.run(table, plan=plan, learners="knn,linear", jobs=1, **options)
        for plan in (4, f"file:{tmp_path / 'folds.csv'}")
    )
    assert metric(own) == metric(given)


def test_folds_need_no_target_and_are_never_overwritten_by_others(table, write, command, refused, tmp_path):
    lines = write("lines.txt", [f"sentence {number}" for number in range(20)])
    for _ in range(2):
        assert command("split", lines, "--plan", 4, "--out", tmp_path).status == 0
    assert sorted(pd.read_csv(tmp_path / "folds.csv").row) == list(range(1, 21))
    assert "--force" in refused("split", table, "--plan", 4, "--out", tmp_path)
    result = fairtrial.split(table, plan="groups", group="patient", looks=2, out=tmp_path, force=True)
    assert "--looks" in warned(result)["unused-option"]
    assert fairtrial.load(result.save(tmp_path / "kept")).to_text() == result.to_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("row,fold\n1,1\n241,2\n", "line 3 names row 241"),
        ("row,fold\n0,1\n1,2\n", "count from 1 to 240"),
        ("id,fold\n1,1\n2,2\n", "needs the columns row and fold"),
        ("row,fold,part\n1,1,dev\n2,1,test\n", 'line 2 has the part "dev"'),
        ("row,fold,part\n1,1,train\n1,1,test\n", "both trained and tested on"),
    ],
)
def test_a_wrong_file_of_folds_is_refused(table, write, refused, content, message):
    assert message in refused("run", table, "--target", "y", "--plan", f"file:{write('folds.csv', content)}")


def test_an_experiment_file_finds_its_folds_beside_itself(table, write, tmp_path):
    fairtrial.split(table, target="y", plan=3, out=tmp_path)
    text = 'plan = "file:folds.csv"\nlearners = "baseline"\n[[data]]\npath = "table.csv"\ntarget = "y"\n'
    assert fairtrial.run(write("it.toml", text)).to_dict()["plan"]["splits"] == 3


def predicted_elsewhere(table, folds, change):
    outputs = {name: change(plain_script(table, folds, model)) for name, model in MODELS.items()}
    long = pd.concat(frame.assign(model=name) for name, frame in outputs.items()).reset_index(drop=True)
    return fairtrial.compare(long, system="model", reference="truth", value="prediction", fold="fold", metrics="brier")


def test_folds_that_name_their_part_are_no_blocks_in_time(table, tmp_path):
    fairtrial.split(table, target="y", plan=5, out=tmp_path)
    plain = predicted_elsewhere(table, tmp_path / "folds.csv", lambda frame: frame)
    assert metric(
        predicted_elsewhere(table, tmp_path / "folds.csv", lambda frame: frame.assign(part="test"))
    ) == metric(plain)


def test_the_column_of_repeats_may_have_the_name_that_r_gives_it(table, write, tmp_path):
    def as_in_r(frame):
        return frame.rename(columns={"repeat": "repeat."})

    folds = tmp_path / "folds.csv"
    fairtrial.split(table, target="y", plan=4, time="day", out=tmp_path)
    assert metric(predicted_elsewhere(table, folds, as_in_r)) == metric(predicted_elsewhere(table, folds, lambda x: x))
    fairtrial.split(table, target="y", plan="2x3", out=tmp_path, force=True)
    ours, theirs = (
        fairtrial.run(table, target="y", plan=f"file:{file}", learners="baseline,naive-bayes", jobs=1)
        for file in (folds, write("r.csv", as_in_r(pd.read_csv(folds))))
    )
    assert metric(ours) == metric(theirs)
