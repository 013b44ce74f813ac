import gc
import json
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from fairtrial.cli.main import execute
from fairtrial.core.process import collect_seldom

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
collect_seldom()

DATA = Path(os.environ.get("FAIRTRIAL_DATA") or Path(__file__).parents[2] / "shared" / "data")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"data", "browser"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """The peers and the tests themselves are a vast heap, which each search for garbage would walk again."""
    gc.freeze()


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("FAIRTRIAL_REQUIRE_DATA") else pytest.skip)(f"the real data is not in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def cases(data):
    """Made-up inputs, each of a kind that is easily misread."""
    return data.parent / "cases"


@pytest.fixture(scope="session")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("FAIRTRIAL_REQUIRE_DATA") else pytest.skip)("chromium is not on the path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def words(self):
        return " ".join(self.out.split())


@pytest.fixture
def command(capsys):
    def call(*arguments):
        status = execute([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def compare(command):
    """The document that the command prints."""
    return lambda *arguments: command("compare", *arguments, "--json").json


@pytest.fixture
def refused(command):
    """Runs a command that must exit 2 with nothing on standard output, and gives its message."""

    def call(*arguments):
        outcome = command(*arguments)
        assert (outcome.status, outcome.out) == (2, ""), outcome
        assert "error: " in outcome.err
        return outcome.err

    return call


@pytest.fixture
def asked(command, refused):
    """Runs a command that must ask, follows each line of its advice, and gives each one's document by its flags."""

    def call(*arguments):
        _, *lines = refused(*arguments).rstrip().split("\n")
        advice = [line.strip().split("   ")[0] for line in lines]
        assert advice
        return {flags: command(*arguments, *shlex.split(flags), "--json").json for flags in advice}

    return call


@pytest.fixture
def write(tmp_path):
    def call(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        elif isinstance(content, list):
            content = "".join(f"{line}\n" for line in content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return call


@pytest.fixture
def visits():
    """120 visits. Only `marker` predicts `relapse`."""
    rng = np.random.default_rng(0)
    marker = rng.normal(size=120).round(3)
    return pd.DataFrame(
        {
            "marker": marker,
            "age": rng.uniform(20, 80, 120).round(1),
            "site": rng.choice(["north", "south", "east"], 120),
            "relapse": np.where(marker + rng.normal(0, 0.6, 120) > 0.3, "yes", "no"),
        }
    )
