"""An option of run, curve, sweep, power or audit that changes nothing is reported."""

import pytest

import fairtrial

ONE, TWO = "--learners knn:k=1", "--learners knn:k=1,baseline"
SWEEP = "sweep --learner knn --vary k=1,3"


@pytest.fixture
def unused(command, write, visits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("t.csv", visits)
    write("u.csv", visits[:90])
    write("cost.csv", ["true,no,yes", "no,0,1", "yes,5,0"])
    write("e.toml", ['data = "t.csv"', "oracles = true", 'save-model = "m.pkl"'])

    def call(line):
        words = line.split()
        if words[0] in ("run", "curve", "sweep"):
            words += ["--target", "relapse", "--jobs", 1]
            words += [] if "--plan" in words else ["--plan", 2]
            words += [] if "e.toml" in words else ["t.csv"]
        warnings = command(*words, "--json").json["warnings"]
        return [found["message"].split(" not used")[0] for found in warnings if found["code"] == "unused-option"]

    return call


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "named"),
    [
        (f"run {TWO} --force", "--force was"),
        (f"run {TWO} --override", "--override was"),
        (f"run u.csv {TWO} --override", "--override was"),
        (f"run {TWO} --cost cost.csv --metric accuracy", "--cost was"),
        (f"run {ONE} --margin 0.1 --adjust bh --baseline knn:k=1", "--baseline, --margin, --adjust were"),
        (f"run {ONE} --ignore age --keep age", '--keep "age" was'),
        (f"run {ONE} --ignore age --categorical age", '--categorical "age" was'),
        (f"run {ONE} --oracles --metric fit-time", "--oracles was"),
        ("run --learners a=knn:k=1:only=site --oracle-input marker=age", "--oracle-input marker=age was"),
        ("run --learners a=knn:k=1:prepare=false", "prepare of a was"),
        ("run --learners a=baseline:only=age", "only of a was"),
        ("run --learners baseline --test conservative --plan 3x2", "The number of repeats in --plan 3x2 was"),
        (f"curve {TWO} --sizes 20,40 --goal 0.9", "--goal was"),
        (f"curve {ONE} --sizes 20,30,40 --goal 0.9 --margin 0.1", "--margin was"),
        (f"curve e.toml {ONE} --sizes 20", "--save-model, --oracles were"),
        ("curve --learners a=boosting:rounds=50 --over steps --sizes 1,2", "The setting rounds of a was"),
        (f"{SWEEP} --margin 0.1 --baseline knn", "--baseline, --margin were"),
        (f"{SWEEP} --learners tree", "--learners was"),
        ("sweep --learner a=knn:k=5 --vary k=1,3", "The setting k of a was"),
        ("power --sd 1 --effect 0.5 --claim a>b", "--claim was"),
        ("power --sd 1 --effect 0.5 --n 30 --power 0.9", "--power was"),
        ("power --sd 1 --effect 0.5 --adjust none --comparisons 3", "--comparisons was"),
        ("power --sd 1 --effect 0.5 --adjust bonferroni", "--adjust was"),
        ("power --sd 1 --effect 0.5 --force", "--force was"),
        ("power --accuracies 0.8,0.83 --disagreement 0.2 --effect 0.1", "--accuracies was"),
        ("audit t.csv --task regression", "--task was"),
    ],
)
def test_an_option_that_changes_nothing_is_named(unused, line, named):
    assert unused(line) == [named]


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        f"run {TWO} --margin 0.1 --adjust bh --baseline baseline --cost cost.csv",
        f"curve {ONE} --sizes 20,30,40 --margin 0.1",
        f"{SWEEP} --adjust bh",
        "power --sd 1 --effect 0.5 --power 0.9 --adjust bonferroni --comparisons 3",
        "audit t.csv --target relapse --task classification --format table",
    ],
)
def test_options_that_are_used_are_not(unused, line):
    assert unused(line) == []


def test_override_is_used_on_a_sealed_file(unused, command):
    assert command("blind", "seal", "t.csv").status == 0
    assert unused(f"run {TWO} --override") == []


def test_the_text_of_power_shows_the_warning(command):
    assert "(unused-option): --claim" in command("power", "--sd", 1, "--effect", 0.5, "--claim", "a > b").words


def test_from_python(visits):
    learner = fairtrial.Tuned("knn", {"k": [5, 7]})
    swept = fairtrial.sweep(visits, target="relapse", learner=learner, vary={"k": [1, 3]}, plan=2, jobs=1)
    audited = fairtrial.audit(visits, format="lines")
    assert any(notice.message.startswith("The grid of knn was not used") for notice in swept.warnings)
    assert [(notice.code, notice.leak) for notice in audited.warnings] == [("unused-option", False)]
