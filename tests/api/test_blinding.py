import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fairtrial.analysis.followups.ledger_findings import expected_maximum
from fairtrial.store.ledgers import read_ledger
from tests.reading import pair, warned

GOLD = ["secret-yes", "secret-no"] * 30


@pytest.fixture
def look(command, write):
    reference = write("test.txt", GOLD)
    command("blind", "seal", reference, "--looks", "2")

    def score(*seeds, against=reference, flags=()):
        files = [
            write(f"s{seed}.txt", list(np.where(np.random.default_rng(seed).random(60) < 0.7, GOLD, GOLD[::-1])))
            for seed in seeds
        ]
        return command("compare", *files, "--ref", against, "--json", *flags)

    return score


@pytest.mark.slow
def test_looks_are_counted_priced_and_then_refused(look, command, tmp_path):
    assert "worn-test" not in warned(look(1, 2).json) | warned(look(2, 1).json) | warned(look(1).json)
    second = look(2, 3, against=shutil.copy(tmp_path / "test.txt", tmp_path / "renamed.txt")).json
    assert "No adjustment covers" in warned(second)["worn-test"]
    assert second["blind"]["luck"] == pytest.approx(1.5 / np.sqrt(np.pi) * pair(second)["se"] / np.sqrt(2))
    assert pair(second)["p_ledger"] == min(1, 2 * pair(second)["p"])

    refused = look(4, 5)
    assert (refused.status, refused.out, "--override" in refused.err) == (2, "", True)
    assert look(1, 2).status == look(4, 5, flags=["--override"]).status == 0
    looks = command("blind", "log", tmp_path / "test.txt", "--json").json["looks"]
    assert [(len(entry["systems"]), entry["override"]) for entry in looks] == [(2, False), (2, False), (2, True)]
    assert "3 (override)" in command("blind", "log", tmp_path / "test.txt").out
    assert "secret" not in (tmp_path / "test.txt.ledger.jsonl").read_text()
    assert command("blind", "seal", tmp_path / "test.txt", "--looks", "9").status == 2


def test_a_changed_file_is_said_to_be_no_longer_sealed(look, write):
    write("test.txt", GOLD[::-1])
    assert "seal-broken" in warned(look(1).json)


@pytest.mark.slow
def test_run_looks_at_its_test_file(command, write, visits):
    run = (
        "run",
        write("train.csv", visits[:80]),
        "--test-data",
        test := write("test.csv", visits[80:]),
        "--target",
        "relapse",
        "--json",
        "--learners",
    )
    command("blind", "seal", test)
    assert [command(*run, learners).json["blind"]["looks"] for learners in ("ridge,knn", "ridge,knn", "tree")] == [
        1,
        1,
        2,
    ]


def test_expected_maxima_equal_the_published_table():
    assert [expected_maximum(count) for count in (1, 2, 10, 50)] == pytest.approx([0, 0.5642, 1.5388, 2.2491], abs=1e-4)


WRITER = """
import sys, pathlib
from fairtrial.store.ledgers import writing
for _ in range(10):
    with writing(pathlib.Path(sys.argv[1])) as ledger:
        ledger.append("run", number=len(ledger.entries), padding="x" * 9000)
"""


@pytest.mark.slow
def test_twenty_writers_lose_nothing(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "ledger"]) for _ in range(20)]
    assert [writer.wait(120) for writer in writers] == [0] * 20
    assert [entry["number"] for entry in read_ledger(tmp_path / "ledger").entries] == list(range(200))


def test_a_torn_last_line_costs_only_itself(look, command, tmp_path):
    look(1, 2)
    with (tmp_path / "test.txt.ledger.jsonl").open("a") as ledger:
        ledger.write('{"format": 1, "event": "look", "at": "20')
    look(3)
    log = command("blind", "log", tmp_path / "test.txt", "--json").json
    assert (len(log["looks"]), list(warned(log))) == (2, ["torn-ledger"])


EXPERIMENT = (
    'learners = ["baseline", "ridge"]\n[[data]]\npath = "visits.csv"\ntarget = "relapse"\n[hypothesis]\nclaim = '
    '"ridge > baseline"\nmetric = "auc"\n'
)


@pytest.mark.slow
def test_a_declared_claim_is_confirmatory_until_something_changes(command, refused, write, visits):
    write("visits.csv", visits)
    file = write("e.toml", EXPERIMENT)
    assert command("blind", "declare", file).status == 0
    declared = command("run", file, "--json", "--jobs", "1").json
    assert (declared["claims"][0]["status"], "undeclared" in warned(declared)) == ("confirmatory", False)
    assert "too late" in refused("blind", "declare", file)

    loosened = command("run", file, "--alpha", "0.1", "--json").json
    assert (loosened["claims"][0]["status"], loosened["declaration"]["changes"]) == (
        "exploratory",
        {"alpha": [0.05, 0.1]},
    )
    write("e.toml", EXPERIMENT.replace("auc", "accuracy"))
    assert "metric was auc, and is accuracy" in warned(command("run", file, "--json").json)["undeclared"]
    assert json.loads(file.with_name("e.toml.ledger.jsonl").read_text().splitlines()[0])["format"] == 1
