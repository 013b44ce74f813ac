import asyncio
import json
import signal
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

import fairtrial
from benchmarks.speed.evaluations import leaderboards
from fairtrial.analysis.race import Rules, run_race
from fairtrial.core.judging import Judging
from fairtrial.metrics.metric import UNIT, Measure
from fairtrial.store.calls import call_log

SKILLS = {"good": 0.75, "fair": 0.6, "poor": 0.2}


def mark(name, item):
    return zlib.crc32(f"{item} {name}".encode()) * 2654435761 % 1000 < 1000 * SKILLS[name]


class Field:
    """Systems that count their calls."""

    def __init__(self):
        self.calls, self.broken = Counter(), None
        self.systems = {name: self._system(name) for name in SKILLS}

    def _system(self, name):
        def score(item):
            if self.broken is not None and self.calls.total() >= self.broken:
                raise ConnectionError("the line is down")
            self.calls[name, item] += 1
            return mark(name, item)

        return score


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch, tmp_path):
    monkeypatch.setattr("fairtrial.experiment.racing.caller.PAUSES", (0, 0))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


def outcome(document):
    return {key: value for key, value in document.items() if key not in ("command", "versions")}


def table(n=1000):
    return {name: [mark(name, item) for item in range(n)] for name in SKILLS}


def test_a_race_drops_the_weak_first_and_counts_its_calls():
    field, seen = Field(), []
    result = fairtrial.race(field.systems, range(1000), progress=lambda calls, left: seen.append((calls, len(left))))
    found, (good, fair, poor) = result.to_dict(), map(result.system, SKILLS)
    assert (found["kind"], result.best, found["data"]["stopped"]) == ("race", ("good",), "winner")
    assert poor.n == poor.dropped_at < fair.dropped_at == good.n
    assert good.dropped_at is None
    assert found["calls"] == field.calls.total() == len(field.calls) == 3000 - found["calls_saved"]
    assert poor.score == np.mean([mark(*call) for call in field.calls if call[0] == "poor"])
    assert (seen[0], seen[-1]) == ((0, 3), (found["calls"], 2))
    assert "dropped" in str(result)


def test_jobs_async_and_a_replay_all_give_the_same_race():
    loops = set()

    def awaiting(name):
        async def score(item):
            loops.add(asyncio.get_running_loop())
            await asyncio.sleep(item % 3 / 1000)
            return mark(name, item)

        return score

    async def in_a_notebook():
        return fairtrial.race({name: awaiting(name) for name in SKILLS}, range(1000), jobs=16)

    plain = fairtrial.race(Field().systems, range(1000))
    others = [fairtrial.race(Field().systems, range(1000), jobs=7), *(asyncio.run(in_a_notebook()) for _ in range(2))]
    for other in others:
        assert outcome(other.to_dict()) == outcome(plain.to_dict())
    assert len(loops) == 1
    assert fairtrial.race(table()).metrics == plain.metrics
    assert fairtrial.race(table(), seed=1).metrics != plain.metrics


def test_calls_really_overlap():
    together = threading.Barrier(16, timeout=20)
    result = fairtrial.race(dict.fromkeys("ab", lambda _: together.wait() >= 0), range(24), jobs=16)
    assert result.to_dict()["calls"] == 48


@pytest.mark.parametrize("seed", range(8))
def test_of_two_systems_a_drop_is_a_verdict(seed):
    scores = {name: own for name, own in table(160).items() if name != "poor"}
    result = fairtrial.race(scores, seed=seed)
    assert (result.best == ("good",)) == (result.pair("good", "fair").verdict == "better")


def test_lower_scores_can_be_the_better_ones():
    costs = {name: [5 - 4 * one for one in own] for name, own in table().items()}
    result = fairtrial.race(costs, bounds=(1, 5), lower_is_better=True)
    assert (result.best, result.to_dict()["calls"]) == (("good",), fairtrial.race(table()).to_dict()["calls"])


@pytest.mark.parametrize(
    ("options", "stopped", "established"),
    [
        ({}, "items", []),
        ({"margin": 0.1}, "equivalent", []),
        ({"budget": 101}, "budget", []),
        ({"claim": "fair > poor"}, "claims", [True]),
        ({"claim": "poor > fair"}, "claims", [False]),
        ({"claim": ["twin >= good", "fair > 0.5"], "margin": 0.1}, "claims", [True, True]),
        ({"claim": "twin > good"}, "items", [False]),
    ],
)
def test_a_race_stops_for_the_reason_that_it_gives(options, stopped, established):
    result = fairtrial.race(table() | {"twin": table()["good"]}, **options)
    found = result.to_dict()
    assert (found["data"]["stopped"], [claim.established for claim in result.claims]) == (stopped, established)
    assert (found["n"] == 1000) == (stopped == "items")
    assert found["calls"] <= options.get("budget", 4000)
    assert (result.pair("twin", "good").verdict == "equivalent") or stopped != "equivalent"


@pytest.mark.parametrize(("board", "most"), [("SWE-bench", 0.35), ("CRUXEval", 0.15)])
def test_on_real_leaderboards_a_race_saves_most_calls_and_keeps_the_best(data, board, most):
    board = leaderboards()[board]
    scores = {name: own.to_numpy(float) for name, own in board.items()}
    finishes = [
        run_race(
            Rules(list(scores), len(board), Measure("mean", True, UNIT), Judging(seed=seed)),
            lambda names, places: np.array([scores[name][places] for name in names]),
        )
        for seed in range(100)
    ]
    assert np.mean([finish.calls for finish in finishes]) <= most * board.size
    assert sum(board.mean().idxmax() not in finish.panel.dropped_at for finish in finishes) >= 95
    assert fairtrial.race(board.reset_index()).to_dict()["calls"] == finishes[0].calls


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_call_that_keeps_failing_stops_the_race_and_loses_nothing(tmp_path, jobs):
    field = Field()
    field.broken = 70
    with pytest.raises(
        fairtrial.LearnerError, match=r"failed on item \d+ \(\d+\), in 3 attempts: Conn.* is down"
    ) as raised:
        fairtrial.race(field.systems, range(1000), jobs=jobs)
    (kept,) = tmp_path.glob("fairtrial-race-*")
    assert str(kept) in str(raised.value)
    field.broken = None
    resumed = fairtrial.race(field.systems, range(1000), out=kept, accept="changed-function")
    assert resumed.metrics == fairtrial.race(table()).metrics
    assert set(field.calls.values()) == {1}


def test_a_larger_budget_and_a_torn_line_cost_only_the_new_calls(tmp_path):
    field, log = Field(), tmp_path / "out/calls.jsonl"
    fairtrial.race(field.systems, range(1000), budget=100, out=log.parent)
    log.write_bytes(log.read_bytes()[:-9])
    for _ in range(2):
        assert fairtrial.race(field.systems, range(1000), out=log.parent).metrics == fairtrial.race(table()).metrics
    assert field.calls.total() == len(field.calls) + 1


def test_stored_scores_follow_the_item_and_a_changed_function_is_named(tmp_path):
    systems = {"a": lambda item: item < 10, "b": lambda item: item < 9}
    fairtrial.race(systems, range(20), out=tmp_path)
    assert fairtrial.race(systems, range(10, 30), out=tmp_path).system("a").score == 0
    with pytest.raises(fairtrial.InputError, match="b has changed since it gave 20 scores"):
        fairtrial.race(systems | {"b": lambda item: True}, range(20), out=tmp_path)


class Chat:
    def __init__(self, favourite):
        self.favourite, self.messages = favourite, []


def test_objects_are_copied_for_each_call_and_stored_by_their_state(tmp_path):
    def speaker(name):
        def score(chat):
            chat.messages.append(name)
            return chat.messages == [chat.favourite]

        return score

    for favourite in "ab":
        items = [Chat(favourite) for _ in range(60)]
        assert fairtrial.race({name: speaker(name) for name in "ab"}, items, out=tmp_path).best == (favourite,)


SETTINGS = {"model": "good"}


def configured(item):
    return mark(SETTINGS["model"], item)


def test_a_change_of_settings_is_noticed_and_an_order_of_keys_is_none(tmp_path, monkeypatch):
    def race(model, items):
        systems = {"a": lambda item, model=model: mark(model, item["q"]), "b": lambda item: configured(item["q"])}
        fairtrial.race(systems, items, out=tmp_path)

    items = [{"q": q, "a": 1} for q in range(20)]
    race("good", items)
    race("good", [dict(reversed(item.items())) for item in items])
    assert len((tmp_path / "calls.jsonl").read_text().splitlines()) == 40
    with pytest.raises(fairtrial.InputError, match="a has changed"):
        race("poor", items)
    monkeypatch.setitem(SETTINGS, "model", "fair")
    with pytest.raises(fairtrial.InputError, match="b has changed"):
        race("good", items)


def test_a_folder_has_one_race_at_a_time(tmp_path):
    with call_log(tmp_path), pytest.raises(fairtrial.InputError, match="Another race is running"):
        fairtrial.race(Field().systems, range(10), out=tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("i.csv", "prompt\nx = 1; y = 2\na = 3; b = 4\nc = 5; d = 6\n", "its only column"),
        ("i.json", '{\n "data": [1, 2]\n}', "one JSON object, with the fields data"),
        ("i.jsonl", "", "is empty"),
    ],
)
def test_items_that_could_be_misread_are_refused(write, name, content, message):
    with pytest.raises(fairtrial.InputError, match=message):
        fairtrial.race(Field().systems, write(name, content))


def test_the_scores_of_dropped_systems_are_not_ranked():
    with pytest.raises(fairtrial.InputError, match="scored on fewer items"):
        fairtrial.rank([fairtrial.race(table(), seed=seed) for seed in range(2)])


def test_a_file_of_the_user_s_is_not_taken_for_the_log(write):
    own = write("out/calls.jsonl", '{"mine": 1}\n')
    with pytest.raises(fairtrial.InputError, match="force"):
        fairtrial.race(Field().systems, range(10), out=own.parent)
    assert own.read_text() == '{"mine": 1}\n'


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize(
    ("system", "message"),
    [
        (lambda item: None, "bad gave None for item"),
        (lambda item: float("nan"), "bad gave nan"),
        (lambda item: "1", "bad gave '1'"),
        (lambda item: 7, "bad scores 7, outside"),
        (lambda item: sys.exit(0), "SystemExit"),
        (lambda item, more: 1, "function of one item"),
        ([1, 0], "no function"),
    ],
)
def test_what_is_no_score_is_never_taken_for_one(system, message, jobs):
    with pytest.raises(fairtrial.FairtrialError, match=message):
        fairtrial.race({"fine": lambda item: 1, "bad": system}, range(30), jobs=jobs)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("i.jsonl", '{"q": {"a": 1}}\n{"q": [2]}\n', [{"q": {"a": 1}}, {"q": [2]}]),
        ("i.jsonl", '["a", 1]\n["b", 2]\n', [["a", 1], ["b", 2]]),
        ("i.json", '[\n "a",\n "b"\n]', ["a", "b"]),
        ("i.csv", "q;a\nwho;007\nwhat;who\n", [{"q": "who", "a": "007"}, {"q": "what", "a": "who"}]),
        ("i.csv", "q,a\n  def f():, x\nb,c\n", [{"q": "  def f():", "a": " x"}, {"q": "b", "a": "c"}]),
        ("i.txt", "one, two\r\n\r\nthree, four\r\n", ["one, two", "three, four"]),
        ("frame", pd.DataFrame({"q": ["a", "b"], "n": [1, 2]}), [{"q": "a", "n": 1}, {"q": "b", "n": 2}]),
    ],
)
def test_the_functions_get_the_items_as_they_are(write, name, content, expected):
    seen = []

    def spoiler(item):
        if isinstance(item, dict | list):
            item.clear()
        return 0

    fairtrial.race(
        {"a": spoiler, "b": lambda item: seen.append(item) or 1}, content if name == "frame" else write(name, content)
    )
    assert sorted(seen, key=str) == sorted(expected, key=str)


CLIENT = """
import asyncio, json, urllib.request

def ask(name, item):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
    with opener.open(f"http://127.0.0.1:{port}/{{name}}/{{item['id']}}") as answer:
        return json.load(answer)

def good(item):
    return ask("good", item)

def poor(item):
    return ask("poor", item)

async def fair(item):
    return await asyncio.to_thread(ask, "fair", item)
"""


@pytest.fixture
def server():
    """It is slow, and the first request for one item in sixty fails."""
    asked, served = Counter(), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, name, item = self.path.split("/")
            time.sleep(0.02)
            asked[self.path] += 1
            if asked[self.path] == 1 and int(item) % 60 == 0:
                self.send_error(503)
                return
            served.append((name, int(item)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(mark(name, item)).encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, *_):
            pass  # A client that is killed hangs up.

    with Server(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running.server_port, served
        running.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_race_against_a_server_resumes_after_a_kill(server, write, tmp_path, how):
    port, served = server
    write("bots.py", CLIENT.format(port=port))
    write("items.jsonl", [json.dumps({"id": item}) for item in range(1000)])
    line = [sys.executable, "-m", "fairtrial", "race", "items.jsonl", "--systems", "bots:good,bots:fair,bots:poor"]
    line += ["--jobs", "8", "--out", "out", "--json"]
    killed = subprocess.Popen(line, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while len(served) < 100 and killed.poll() is None:
        time.sleep(0.005)
    killed.send_signal(how)
    assert killed.wait(60) == (130 if how == signal.SIGINT else -how)
    time.sleep(0.2)

    calls = map(json.loads, (tmp_path / "out/calls.jsonl").read_text().splitlines())
    finished, before = {(call["system"], call["item"] - 1) for call in calls}, len(served)
    assert before - len(finished) <= (0 if how == signal.SIGINT else 8)
    resumed = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert served[before:]
    assert finished.isdisjoint(served[before:])
    assert "2 left: good, fair" in resumed.stderr
    assert outcome(json.loads(resumed.stdout)) == outcome(fairtrial.race(Field().systems, range(1000)).to_dict())


@pytest.mark.slow
def test_a_replay_has_a_report_and_a_plot(command, write, tmp_path):
    found = command("race", write("s.csv", pd.DataFrame(table())), "--out", tmp_path / "out", "--details")
    assert "A race would have taken" in found.words
    assert all(text in (tmp_path / "out/report.html").read_text() for text in ("figure-race", "We raced 3 systems"))
    band = fairtrial.load(tmp_path / "out").to_dict()["details"]["bands"]["good"]
    assert band["high"][-1] - band["low"][-1] < (band["high"][0] - band["low"][0]) / 2
