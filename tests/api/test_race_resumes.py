"""A race serves a stored score only while what made it is unchanged, and never erases or buys one again unasked."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import fairtrial
from fairtrial import InputError

RACE = ("race", "items.txt", "--systems", "old=own_bots:old,new=own_bots:new", "--out", "out")
OPENING = """
import dataclasses, enum, functools, os, re

def old(item):
    return 0.5

def new(item):
    with open("paid.log", "a") as log:
        print(item, file=log)
    return float(bool(setting()))
"""
SETTINGS = {
    "bool": "ON = {} == 1\ndef setting(): return ON",
    "int": "SHOTS = {}\ndef setting(): return SHOTS",
    "list": "SHOTS = [{}]\ndef setting(): return all(shot for shot in SHOTS)",
    "dataclass": "@dataclasses.dataclass\nclass Config:\n    k: int\nC = Config({})\ndef setting(): return C.k",
    "closure": "def make(k): return lambda: k\nsetting = make({})",
    "method": "class Bot:\n    def ask(self): return {}\nBOT = Bot()\ndef setting(): return BOT.ask()",
    "cached helper": "@functools.lru_cache\ndef setting(): return {}",
    "class attribute": "class Config:\n    k = {}\ndef setting(): return Config.k",
    "slots": "class C:\n    __slots__ = 'k',\nc = C()\nc.k = {}\ndef setting(): return c.k",
    "enum": "class Mode(enum.Enum):\n    ON = {}\ndef setting(): return Mode.ON.value",
    "pattern": "RULE = re.compile('{}')\ndef setting(): return RULE.match('1')",
    "pydantic": "import pydantic\nclass C(pydantic.BaseModel):\n    k: int = {}\ndef setting(): return C().k",
    "decorated": "K = {}\n@functools.singledispatch\ndef k(_): return K\ndef setting(): return k(None)",
    "docstring": "class Task:\n    '{} shots'\ndef setting(): return '1' in Task.__doc__",
    "annotation": "class A:\n    k: list[{}]\ndef setting(): return '1' in str(A.__annotations__)",
    "import by name": "import importlib\ndef setting(): return importlib.import_module('own_settings').K",
    "global by name": "import sys\nK = {}\ndef setting(): return getattr(sys.modules[__name__], 'K')",
    "another module": "import own_settings\ndef setting(): return own_settings.K",
    "an import inside": "def setting():\n    from own_settings import K\n    return K",
}
LIVE = """
import http.client, itertools, logging, queue, random, sqlite3, threading, time
from sklearn.feature_extraction.text import TfidfVectorizer
import numpy as np, pydantic
from random import random as chance

class Answer(pydantic.BaseModel):
    right: bool

LOCK, READY, JOBS, COUNT = threading.Lock(), threading.Event(), queue.Queue(), itertools.count()
CLIENT = http.client.HTTPConnection("127.0.0.1", os.getpid() % 60000)
DATABASE, LOG, NAMES = sqlite3.connect(":memory:"), logging.getLogger("own"), set("abcdef")
RANDOM, GENERATOR = random.Random(), np.random.default_rng()
ASKED, CALLS, LAST = [], 0, time.time()
WORDS = TfidfVectorizer().fit(["two words"])

def setting():
    global CALLS, LAST
    LAST = max(LAST, time.time()) + WORDS.transform(["words"]).sum()
    with LOCK:
        CALLS += 1
        ASKED.append((READY, JOBS, next(COUNT), CLIENT, DATABASE, LOG, len(NAMES), os.environ.get("HOME")))
    return Answer(right=RANDOM.random() + GENERATOR.random() + chance() > 1.5).right
"""


@pytest.fixture
def racing(tmp_path, monkeypatch, write, command):
    """Writes the module of the systems, and races them as a new process would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("fairtrial.views.plots.registry.available", lambda record: [])
    write("items.txt", [f"q{at}" for at in range(60)])

    def race(code, *flags, k=1, more=""):
        write("own_bots.py", OPENING + code)
        write("own_settings.py", f"K = {k}\n{more}")
        try:
            return command(*RACE, *flags)
        finally:
            for name in ("own_bots", "own_settings"):
                sys.modules.pop(name, None)

    return race


def paid():
    return Path("paid.log").read_text().split()


@pytest.mark.slow
@pytest.mark.parametrize("kind", SETTINGS)
def test_a_changed_setting_stops_the_race_until_it_is_accepted(racing, kind):
    def race(k, *flags):
        return racing(SETTINGS[kind].format(k), "--claim", "new > old", "--json", *flags, k=k)

    assert race(1).status == race(1).status == 0
    before = paid(), Path("out/calls.jsonl").read_bytes()
    stopped = race(0)
    assert (stopped.status, stopped.out) == (2, "")
    assert all(words in stopped.err for words in ("new has changed", "--accept changed-function", "a new folder"))
    assert "old has changed" not in stopped.err
    accepted = race(0, "--accept", "changed-function").json
    assert (accepted["accepted"], accepted["claims"][0]["established"]) == (["changed-function"], True)
    assert "Accepted (changed-function)" in Path("out/report.html").read_text()
    assert (paid(), Path("out/calls.jsonl").read_bytes()) == before
    assert len(set(paid())) == len(paid())


def test_the_message_names_what_has_changed(racing):
    racing(SETTINGS["int"].format(1))
    assert "(in own_bots.SHOTS)" in racing(SETTINGS["int"].format(2)).err


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("cached", ["", "@functools.cache\n"])
def test_a_file_that_a_call_has_read_stops_the_race_once_it_changes(racing, write, cached, jobs):
    code = cached + "def setting():\n    with open('prompt.txt') as file:\n        return 'polite' in file.read()"
    write("prompt.txt", "Be polite.")
    assert racing(code, "--jobs", jobs, "--budget", 10).status == 0
    write("prompt.txt", "Be polite.")
    assert racing(code, "--claim", "new > old").status == 0
    before = paid()
    write("prompt.txt", "Be rude.")
    stopped = racing(code, "--claim", "new > old")
    assert (stopped.status, stopped.out) == (2, "")
    assert "prompt.txt has changed" in stopped.err
    assert racing(code, "--accept", "changed-function").status == 0
    assert paid() == before


def test_a_module_that_a_call_imports_by_a_made_name_stops_the_race_once_it_changes(racing):
    code = "import importlib\nNAME = 'settings'\ndef setting(): return importlib.import_module('own_' + NAME).K"
    assert racing(code).status == racing(code).status == 0
    assert "own_settings.py has changed" in racing(code, k=0).err
    assert len(set(paid())) == len(paid())


def test_files_that_the_race_writes_itself_are_no_change(racing, write):
    code = """
import pathlib, subprocess, sys, traceback
def setting():
    traceback.format_stack()
    subprocess.run([sys.executable, "-Sc", "import time; open('answer.txt', 'w').write(str(time.time()))"])
    notes = pathlib.Path("notes.txt").read_text()
    if len(pathlib.Path("paid.log").read_text().split()) > 2:
        pathlib.Path("notes.txt").write_text(notes + "more")
    return pathlib.Path("answer.txt").read_text()
"""
    write("notes.txt", "")
    assert racing(code, "--budget", 10).status == 0
    assert racing(code + "# A comment.", "--budget", 12).status == 0
    assert len(set(paid())) == len(paid()) == 6


@pytest.mark.parametrize(
    "code",
    [
        "def setting(): return os.environ['OWN_MODEL'] == 'large'",
        "from os import getenv\nNAME = 'OWN_MODEL'\ndef setting(): return getenv(NAME) == 'large'",
        "def of(name): return os.getenv(name)\ndef setting(): return of('OWN_MODEL') == 'large'",
    ],
)
def test_a_variable_that_a_call_reads_stops_the_race_once_it_changes(racing, monkeypatch, code):
    monkeypatch.setenv("OWN_MODEL", "large")
    assert racing(code).status == 0
    monkeypatch.setenv("OWN_OTHER", "1")
    assert racing(code).status == 0
    monkeypatch.setenv("OWN_MODEL", "small")
    stopped = racing(code, "--claim", "new > old")
    assert (stopped.status, stopped.out) == (2, "")
    assert "(in $OWN_MODEL)" in stopped.err
    assert len(set(paid())) == len(paid())


def test_what_a_function_does_not_reach_may_change(racing):
    code = SETTINGS["another module"]
    racing(code)
    assert racing(f"# A comment.\nOTHER = 3\n\n{code}\ndef third(item): return 1", more="L = 2").status == 0
    assert len(set(paid())) == len(paid())


@pytest.mark.slow
def test_a_system_with_clients_counters_and_random_answers_resumes_in_any_process(write, tmp_path):
    write("own_bots.py", OPENING + LIVE)
    write("items.txt", [f"q{at}" for at in range(60)])
    script = "import fairtrial, own_bots as b\n"
    script += "for budget in {}: fairtrial.race([b.old, b.new], 'items.txt', budget=budget, out='out')"
    for seed, budgets in enumerate([(10, 20), (30,)]):
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        subprocess.run([sys.executable, "-c", script.format(budgets)], cwd=tmp_path, env=environment, check=True)
    calls = (tmp_path / "paid.log").read_text().split()
    assert len(set(calls)) == len(calls) == 15


def test_items_that_cannot_be_compared_are_not_bought_again_unasked(tmp_path):
    calls = []
    systems = dict.fromkeys("ab", lambda item: calls.append(1) or 1)

    def race(**options):
        fairtrial.race(systems, [{"n": n, "lock": threading.Lock()} for n in range(5)], out=tmp_path, **options)

    race()
    with pytest.raises(InputError, match="items that cannot be shown to be the same"):
        race()
    race(accept="changed-function")
    assert len(calls) == 10


def test_the_log_is_never_opened_a_second_time(racing, monkeypatch):
    code = SETTINGS["int"].format(1)
    racing(code, "--budget", 10)
    before, usual = Path("out/calls.jsonl").read_bytes(), Path.open

    def barred(path, mode="r", *arguments, **options):
        if path.name == "calls.jsonl" and "a" not in mode:
            raise PermissionError(13, "Another process has locked it")
        return usual(path, mode, *arguments, **options)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "open", barred)
        assert racing(code, "--force").status == 0
    assert Path("out/calls.jsonl").read_bytes().startswith(before)
    assert len(set(paid())) == len(paid())


@pytest.mark.parametrize("damage", [b"\0\0\0\n", b"# my note\n", b"\xef\xbb\xbf"])
def test_force_erases_no_score_behind_a_damaged_start(racing, damage):
    code, log = SETTINGS["int"].format(1), Path("out/calls.jsonl")
    racing(code, "--budget", 10)
    log.write_bytes(before := damage + log.read_bytes())
    assert racing(code, "--force").status == 0
    assert log.read_bytes().startswith(before)
    assert len(set(paid())) == len(paid())


def test_force_erases_no_score_of_a_later_release(racing, write):
    log = write("out/calls.jsonl", [json.dumps({"format": 9, "system": "new", "points": 1})])
    assert "Upgrade fairtrial" in racing(SETTINGS["int"].format(1), "--force").err
    assert "points" in log.read_text()


def test_an_unknown_doubt_is_refused(racing):
    assert 'Did you mean "changed-function"?' in racing(SETTINGS["int"].format(1), "--accept", "changed-func").err
