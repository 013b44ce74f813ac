import numpy as np
import pandas as pd
import pytest

import fairtrial
from fairtrial.checks.text_overlap import find_passages
from tests.reading import warned


def findings(result):
    return {
        warning["code"]: warning
        for warning in reversed(result["warnings"] if isinstance(result, dict) else result.to_dict()["warnings"])
    }


def leaks(result):
    return {code for code, warning in findings(result).items() if warning["leak"]}


@pytest.mark.parametrize(
    ("name", "target", "code", "count", "words"),
    [
        ("parkinsons/parkinsons.data", "status", "possible-groups", 32, "--group-pattern '(.*)_'"),
        ("bike-sharing/day.csv", "cnt", "target-leak", 731, "casual + registered"),
        ("bike-sharing/day.csv", "cnt", "time-order", 731, '--time "dteday"'),
        ("wine-quality/winequality-red.csv", "quality", "duplicate-rows", 240, "fairtrial split"),
    ],
)
def test_real_leaks_are_found_by_audit_and_by_run(data, command, name, target, code, count, words):
    outcome = command("audit", data / "tables" / name, "--target", target, "--json")
    found = findings(outcome.json)[code]
    assert (outcome.status, found["leak"], found["count"]) == (1, True, count)
    assert words in found["message"]
    assert found["examples"]
    assert code in warned(fairtrial.run(data / "tables" / name, target=target, learners="baseline", plan=2))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("penguins/penguins.csv", "species"),
        ("penguins/penguins_raw.csv", "Species"),
        ("credit-g/credit-g.arff", "class"),
        ("adult/adult.data", "15"),
        ("bank-marketing/bank.csv", "y"),
        ("power-plant/Folds5x2_pp.xlsx", "PE"),
        *(
            (f"weka-arff/{name}.arff", "last")
            for name in ("diabetes", "iris", "vote", "ionosphere", "cpu", "breast-cancer")
        ),
    ],
)
def test_sound_tables_have_no_leak(data, command, name, target):
    outcome = command("audit", data / "tables" / name, "--target", target)
    assert (outcome.status, outcome.out[:7]) == (0, "No leak"), outcome.out


def test_messages_repeat_across_a_random_split_and_clean_removes_them(data, command, write, tmp_path):
    lines = (data / "tables/sms-spam/SMSSpamCollection").read_text().splitlines()
    np.random.default_rng(0).shuffle(lines)
    train, test = write("train", lines[:4500]), write("test", lines[4500:])
    outcome = command("audit", train, test, "--target", "1", "--clean", tmp_path / "clean", "--json")
    kept, seen = (tmp_path / "clean").read_text().splitlines(), set(lines[:4500])
    assert outcome.status == 1
    assert (
        findings(outcome.json)["test-overlap"]["count"]
        == len(lines[4500:]) - len(kept)
        >= sum(line in seen for line in lines[4500:])
        > 50
    )
    assert set(kept) <= set(lines[4500:]) - seen
    assert "distribution-shift" not in findings(outcome.json)


def lightly_edited(line, rng):
    words = line.split()
    for _ in range(max(1, len(words) // 12)):
        at, edit = rng.integers([len(words), 3]).tolist()
        words[at : at + (edit < 2)] = ["zebra"] * (edit != 1)
    return " ".join(words).capitalize() + "."


def test_lightly_edited_lines_are_found_and_the_rest_are_not(data):
    rng = np.random.default_rng(0)
    lines = [line.split("\t")[1] for line in (data / "outputs/librispeech/ref.tsv").read_text().splitlines()]
    test, train = [line for line in lines[:2000] if len(line.split()) >= 8], lines[2000:]
    planted = set(rng.choice(len(test), len(test) // 20, replace=False).tolist())
    found = set(find_passages(train + [lightly_edited(test[at], rng) for at in planted], test))
    assert len(found & planted) >= 0.95 * len(planted)
    assert len(found - planted) < 0.01 * (len(test) - len(planted))


def test_each_level_of_overlap_and_a_template_that_is_none():
    prompt = "Answer the following question about the history of the world in one short sentence please: "
    passage = "it was the best of times it was the worst of times it was the age of wisdom"
    train = [
        "Exactly this.",
        "ONLY  the case, differs",
        f"A long page begins. {passage} and then it goes on and on. " + "More text. " * 30,
    ]
    train += [prompt + f"who was king{at} of land{at}" for at in range(30)]
    test = [
        "Exactly this.",
        "only the case differs!",
        passage,
        "",
        *(prompt + f"when did war{at} end" for at in range(30)),
    ]
    assert find_passages(train, test) == {0: (0, 0), 1: (1, 1), 2: (2, 2)}


@pytest.fixture
def rows():
    return fairtrial.synth("gaussian", rows=600).to_frame("rows")


GIVEAWAYS = {
    "a copy under other names": lambda rows, noise: rows.y.map({0: "home", 1: "ward"}),
    "a noisy copy": lambda rows, noise: rows.y + noise / 100,
    "missing for one class": lambda rows, noise: noise * np.where(rows.y, 1, np.nan),
    "zero for one class": lambda rows, noise: rows.y * (1 + abs(noise)),
    "the score that was cut": lambda rows, noise: 50 + abs(noise) * np.where(rows.y, 10, -10),
}


@pytest.mark.parametrize("kind", GIVEAWAYS)
def test_a_column_that_restates_the_class(rows, kind):
    result = fairtrial.audit(
        rows.assign(later=GIVEAWAYS[kind](rows, np.random.default_rng(0).normal(size=600))), target="y"
    )
    assert leaks(result) == {"target-leak"}
    assert '"later"' in findings(result)["target-leak"]["message"]


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "gaussian", "features": 1, "noise": 0.25},
        {"kind": "gaussian", "noise": 0.1},
        {"kind": "linear", "noise": 0},
        {"kind": "null"},
    ],
)
def test_an_easy_problem_is_no_leak(options):
    assert findings(fairtrial.audit(fairtrial.synth(rows=500, **options).to_frame("rows"), target="y")) == {}


@pytest.mark.slow
def test_groups_times_conflicts_and_shift_between_two_files(rows):
    rows = rows.assign(patient=np.arange(600) // 6, day=np.arange(600) // 4)
    assert findings(fairtrial.audit(rows[:420], rows[420:], target="y", group="patient", time="day")) == {}
    mixed = fairtrial.audit(rows[::2], rows[1::2], target="y", group="patient", time="day")
    assert (leaks(mixed), findings(mixed)["group-overlap"]["count"]) == ({"group-overlap", "time-order"}, 100)
    rows = rows.drop(columns=["patient", "day"])
    moved = findings(fairtrial.audit(rows[:400], rows[400:].assign(x3=rows.x3 + 1).drop(columns="y"), target="y"))[
        "distribution-shift"
    ]
    assert (moved["leak"], "x3" in moved["message"]) == (False, True)
    assert (
        findings(fairtrial.audit(pd.concat([rows, rows[:7].assign(y=1 - rows.y)]), target="y"))["conflicting-labels"][
            "count"
        ]
        == 7
    )


def test_a_sorted_file_is_no_leak_but_its_id_is(rows):
    ordered = rows.sort_values("y")
    assert (set(findings(fairtrial.audit(ordered, target="y"))), leaks(fairtrial.audit(ordered, target="y"))) == (
        {"row-order"},
        set(),
    )
    assert leaks(fairtrial.audit(ordered.assign(id=range(600)).sample(frac=1, random_state=0), target="y")) == {
        "target-leak"
    }


@pytest.mark.slow
@pytest.mark.parametrize("older", [0, 30])
def test_groups_that_were_kept_whole_are_no_shift(older):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(200), 5)
    table = pd.DataFrame({"patient": patient, "age": rng.normal(50, 10, 200)[patient], "x": rng.normal(size=1000)})
    train, test = table[patient < 150], table[patient >= 150]
    found = fairtrial.audit(train, test.assign(age=test.age + older), group="patient")
    assert ("distribution-shift" in {notice.code for notice in found.warnings}) == bool(older)
