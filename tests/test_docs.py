"""The manual's `sh` and `python` blocks are run, page by page, and so are the examples."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import fairtrial
from fairtrial.core.limits import LIMITS

ROOT = Path(__file__).parents[1]
PAGES = [page for page in sorted(ROOT.glob("docs/**/*.md")) if re.search("```(sh|python)\n", page.read_text())]


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(ROOT / "examples" / name)
        return capsys.readouterr().out

    return run


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_works_as_written(page, example, command):
    example("toy_files.py")
    for language, block in re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text()):
        if language == "python":
            exec(block, defined := {})
            for test in (value for name, value in defined.items() if name.startswith("test_") and callable(value)):
                test()
            continue
        for step in filter(str.strip, re.split(r"(?m)^(fairtrial .*)$", block.replace("\\\n", ""))):
            if step.startswith("fairtrial "):
                outcome = command(*shlex.split(step)[1:])
                assert outcome.status == 0, (step, outcome)
            else:
                subprocess.run(["bash", "-e", "-c", step], check=True)


@pytest.mark.slow
def test_the_readme_shows_what_the_demo_prints(command):
    shown = re.search(r"(?s)```text\n(.*?)```", (ROOT / "README.md").read_text())[1]
    assert command("demo").out == shown


def test_the_worked_t_test_shows_what_is_printed(command, tmp_path):
    page = (ROOT / "docs/tests.md").read_text()
    (tmp_path / "marks.csv").write_text(re.search("printf '(.*)'", page)[1].replace(r"\n", "\n"))
    shown = re.search(r"(?s)```text\n(.*?)```", page)[1]
    assert shown in command("compare", tmp_path / "marks.csv", "--test", "t", "--details").out


def test_the_files_that_the_architecture_names_exist():
    named = set(re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text()))
    assert len(named) > 30
    assert {
        name for name in named if not (ROOT / name).exists() and not (ROOT / "src/fairtrial" / name).exists()
    } == set()


def test_the_reference_builds_a_section_for_every_public_name():
    pages = "".join(page.read_text() for page in ROOT.glob("docs/reference/*.md"))
    assert set(re.findall(r"(?m)^::: fairtrial\.(\w+)", pages)) == set(fairtrial.__all__) - {"__version__"}


def test_every_limit_is_documented():
    page = (ROOT / "docs/reference/limits.md").read_text()
    assert all(f"`FAIRTRIAL_MAX_{name.upper()}` | {most:,} |" in page for name, (most, _) in LIMITS.items())


def test_example_of_learning_curves(example, data):
    assert "linear is better than tree" in example("learning_curves.py", data / "tables/bank-marketing/bank.csv", "y")


@pytest.mark.slow
def test_example_of_ridge_s_penalty(example):
    printed = example("ridge_penalty.py")
    training, validation = zip(*re.findall(r"training rmse (\S+)  validation rmse (\S+)", printed), strict=True)
    assert list(training) == sorted(training)
    assert min(validation) not in (validation[0], validation[-1])
    assert "Refitted on 80 rows" in printed


@pytest.mark.slow
def test_example_of_a_sparse_polynomial(example):
    *_, terms, true, found = example("sparse_polynomial.py").splitlines()
    assert terms == "Of 2,002 terms"
    assert re.findall("'(.*?)'", true) == re.findall("'(.*?)'", found)


@pytest.mark.slow
def test_example_of_the_winner_s_curse(example):
    assert [line.rpartition(": ")[2] for line in example("winners_curse.py").splitlines()] == [
        "clear of the field",
        "one of the field",
    ]
