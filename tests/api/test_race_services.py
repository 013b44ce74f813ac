"""A race against services that refuse, throttle and hang."""

import asyncio
import email.utils
import json
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import fairtrial
from fairtrial import LearnerError
from fairtrial.experiment.racing.service_errors import is_hopeless, seconds_asked


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr("fairtrial.experiment.racing.caller.PAUSES", (0, 0))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    caplog.set_level("INFO", "fairtrial")


@pytest.fixture
def service():
    """Starts a server whose `answer` gives a status and headers. Gives its client, and the times of its requests."""
    servers = []

    def start(answer):
        times = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                times.append(time.monotonic())
                status, headers = answer(times)
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def client(item):
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"http://127.0.0.1:{server.server_port}"
            ):
                return 1

        return client, times

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def race(system, items=6, **options):
    return fairtrial.race({"mine": system, "other": lambda item: 0}, range(items), **options)


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 3])
def test_retry_after_holds_back_all_calls_of_the_system(service, caplog, jobs):
    client, times = service(lambda times: (429, {"Retry-After": "1"}) if times[-1] < times[0] + 1 else (200, {}))
    assert race(client, jobs=jobs).system("mine").score == 1
    assert len(times) <= 6 + jobs
    (line,) = caplog.messages
    assert "is tried again in 1 s" in line


def test_a_wait_of_hours_ends_the_race_with_its_scores_kept(service):
    client, times = service(lambda times: (200, {}) if len(times) < 3 else (429, {"Retry-After": "7200"}))
    with pytest.raises(LearnerError, match=r"a wait of 120 minutes\. The race has 4 scores"):
        race(client)
    assert len(times) == 3


@pytest.mark.parametrize(("status", "tries"), [(400, 1), (401, 1), (403, 1), (404, 1), (408, 3), (429, 3), (503, 3)])
def test_a_call_that_cannot_succeed_is_not_repeated(service, status, tries):
    client, times = service(lambda times: (status, {}))
    with pytest.raises(LearnerError, match=f"mine failed on item .* in {tries} attempt.*{status}"):
        race(client)
    assert len(times) == tries


def error_with(**fields):
    error = RuntimeError()
    vars(error).update(fields)
    return error


def while_handling(first, second):
    second.__context__ = first
    return second


def wrapped(cause):
    error = ValueError("the judge failed")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "hopeless", "seconds"),
    [
        (error_with(response=SimpleNamespace(status_code=429, headers={"retry-after": "20"})), False, 20),
        (error_with(status_code=429, response=SimpleNamespace(headers={"retry-after-ms": "250"})), False, 0.25),
        (error_with(status_code=429, code="insufficient_quota"), True, None),
        (error_with(status=403, headers={"Retry-After": "5"}), False, 5),
        (error_with(response={"ResponseMetadata": {"HTTPStatusCode": 404, "HTTPHeaders": {}}}), True, None),
        (error_with(retry_after=3), False, 3),
        (error_with(status=503, headers={"Retry-After": "soon"}), False, None),
        (wrapped(error_with(status_code=401)), True, None),
        (ExceptionGroup("tasks", [error_with(status=429, headers={"Retry-After": "20"})]), False, 20),
        (ExceptionGroup("tasks", [error_with(status=401)]), True, None),
        (while_handling(error_with(status=404), ConnectionError()), False, None),
        (while_handling(error_with(status=401), RuntimeError()), True, None),
        (NameError("clinet"), True, None),
        (KeyError("choices"), False, None),
    ],
)
def test_the_errors_of_common_clients_are_understood(error, hopeless, seconds):
    assert (is_hopeless(error), seconds_asked(error)) == (hopeless, seconds)


def test_retry_after_may_be_a_date():
    error = error_with(headers={"Retry-After": email.utils.formatdate(time.time() + 600, usegmt=True)})
    assert seconds_asked(error) == pytest.approx(600, abs=60)


def test_many_retries_take_one_line(caplog):
    asked = Counter()

    def flaky(item):
        asked[item] += 1
        return 1 / (asked[item] > 1)

    assert race(flaky, jobs=4).system("mine").score == 1
    assert (asked.total(), len(caplog.messages)) == (12, 1)


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("kind", ["plain", "async", "async on a thread"])
def test_a_call_that_hangs_is_given_up_and_named(kind, jobs):
    never = threading.Event()

    def plain(item):
        return item != 2 or never.wait()

    async def sleeping(item):
        return item != 2 or await asyncio.sleep(600)

    system = {"plain": plain, "async": sleeping, "async on a thread": lambda item: asyncio.to_thread(plain, item)}[kind]
    with pytest.raises(LearnerError, match=r"mine failed on item 3 \(2\), in 3 attempts: .* within timeout=0.1 s"):
        race(system, jobs=jobs, timeout=0.1)
    never.set()


def test_without_a_timeout_a_call_that_hangs_is_named(monkeypatch, caplog):
    monkeypatch.setattr("fairtrial.experiment.racing.caller.LONG_WAIT", 0.1)
    logged = caplog.records

    def hanging(item):
        deadline = time.monotonic() + 60
        while item == 2 and not logged and time.monotonic() < deadline:
            time.sleep(0.01)
        return 1

    race(hanging)
    assert re.match("Still waiting for mine on item 3, .*--timeout", caplog.messages[0])


BOTS = """
import time

def slow(item):
    with open("paid.log", "a") as log:
        print(item, file=log)
    time.sleep(0.02)
    return 1
"""


@pytest.mark.slow
@pytest.mark.parametrize(("how", "jobs"), [(signal.SIGTERM, 1), (signal.SIGTERM, 4), (signal.SIGHUP, 4)])
def test_a_race_with_no_folder_keeps_its_scores_when_it_is_told_to_end(write, tmp_path, monkeypatch, how, jobs):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    write("bots.py", BOTS)
    write("items.txt", [f"q{at}" for at in range(2000)])
    paid = write("paid.log", "")
    line = [
        sys.executable,
        "-m",
        "fairtrial",
        "race",
        "items.txt",
        "--systems",
        "a=bots:slow,b=bots:slow",
        f"--jobs={jobs}",
    ]
    process = subprocess.Popen(
        line, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(how, signal.SIG_DFL)
    )
    while len(paid.read_text().split()) < 20 and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(how)
    said = process.communicate(timeout=60)[1]
    (kept,) = tmp_path.glob("fairtrial-race-*")
    assert (process.returncode, f"--out {kept}" in said) == (128 + how, True)
    calls = list(map(json.loads, (kept / "calls.jsonl").read_text().splitlines()))
    assert len(paid.read_text().split()) == len(calls)


def test_a_race_that_ends_well_leaves_no_folder_and_no_handler(tmp_path):
    before = signal.getsignal(signal.SIGTERM)
    race(lambda item: 1)
    assert (list(tmp_path.iterdir()), signal.getsignal(signal.SIGTERM)) == ([], before)


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGTERM, signal.SIGTERM]], ids=str)
def test_an_interrupt_that_a_system_swallows_gives_no_score(tmp_path, monkeypatch, signals):
    monkeypatch.setattr("fairtrial.core.process._ECHO", 0)

    def careless(item):
        try:
            for number in signals if item == 2 else ():
                signal.raise_signal(number)
            return 1
        except BaseException:
            return 0

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            race(careless, out=tmp_path)
    finally:
        signal.signal(signal.SIGINT, before)
    calls = map(json.loads, (tmp_path / "calls.jsonl").read_text().splitlines())
    assert all(call["score"] == 1 for call in calls if call["system"] == "mine")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_system_can_still_end_its_own_child():
    def ending_a_child(item):
        context = multiprocessing.get_context("fork")
        started = context.Event()
        child = context.Process(target=lambda: (started.set(), time.sleep(60)))
        child.start()
        started.wait(60)
        child.terminate()
        child.join()
        return child.exitcode == -signal.SIGTERM

    assert race(ending_a_child, items=1).system("mine").score == 1


CHILDREN = """
import pathlib, subprocess, time
from concurrent.futures import ThreadPoolExecutor

def right(item):
    return 1

def by_a_child(item):
    child = subprocess.Popen(["sleep", "60"])
    pathlib.Path(f"{item}.started").touch()
    return child.wait() == 0

def in_a_pool(item):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(time.sleep, 600).result()
"""


@pytest.mark.slow
@pytest.mark.parametrize(("how", "jobs"), [(signal.SIGTERM, 1), (signal.SIGTERM, 4), (signal.SIGINT, 4)])
def test_a_child_that_the_same_signal_ends_gives_no_score(write, tmp_path, how, jobs):
    write("bots.py", CHILDREN)
    write("items.txt", [f"q{at}" for at in range(9)])
    line = [sys.executable, "-m", "fairtrial", "race", "items.txt", "--systems", "bots:right,bots:by_a_child"]
    process = subprocess.Popen(
        [*line, f"--jobs={jobs}", "--out=out"],
        cwd=tmp_path,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(how, signal.SIG_DFL),
    )
    while len(list(tmp_path.glob("*.started"))) < jobs and process.poll() is None:
        time.sleep(0.01)
    os.killpg(process.pid, how)
    assert process.wait(50) == 128 + how
    assert {json.loads(line)["system"] for line in (tmp_path / "out/calls.jsonl").read_text().splitlines()} == {"right"}


@pytest.mark.slow
def test_the_command_ends_although_a_call_hangs_in_a_pool(write, tmp_path):
    write("bots.py", CHILDREN + "\nimport fairtrial.experiment.racing.caller as caller\ncaller.PAUSES = ()")
    line = [sys.executable, "-m", "fairtrial", "race", write("items.txt", ["q"]), "--timeout=0.1", "--out=out"]
    ended = subprocess.run(
        [*line, "--systems", "bots:right,bots:in_a_pool"], cwd=tmp_path, capture_output=True, timeout=60
    )
    assert (ended.returncode, b"in_a_pool failed on item 1" in ended.stderr) == (2, True)


@pytest.mark.slow
def test_a_failure_is_told_while_another_call_hangs(caplog):
    started, logged = threading.Event(), caplog.records

    def refused(item):
        started.wait(60)
        raise error_with(status=401)

    def hanging(item):
        started.set()
        deadline = time.monotonic() + 60
        while not logged and time.monotonic() < deadline:
            time.sleep(0.01)
        return 1

    with pytest.raises(LearnerError):
        fairtrial.race([refused, hanging], [0], jobs=2)
    assert re.match("refused failed on item 1.* Waiting for the calls under way", caplog.messages[0])


@pytest.mark.slow
def test_an_async_function_that_blocks_is_named_as_the_cause():
    release = threading.Event()

    async def blocking(item):
        return release.wait(60)

    try:
        with pytest.raises(LearnerError, match="a plain def"):
            race(blocking, timeout=0.05)
    finally:
        release.set()
