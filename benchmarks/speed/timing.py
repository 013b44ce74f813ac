"""Clocks for calls and for whole processes."""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = int(os.environ.get("FAIRTRIAL_ROUNDS", "3"))
ROOT, RELEASE = Path(__file__).parents[2], "fa40fa6"


def in_turns(*calls):
    """The median seconds of each call, and what it returned. They take turns, so a slow spell hits all alike."""
    times, values = [[] for _ in calls], [None] * len(calls)
    for _ in range(ROUNDS):
        for at, call in enumerate(calls):
            start = time.perf_counter()
            values[at] = call()
            times[at].append(time.perf_counter() - start)
    return list(map(statistics.median, times)), values


def command(*arguments):
    return functools.partial(process, *arguments)


def released(*arguments):
    """As `command`, with the source of the latest release, which is taken from git."""
    return functools.partial(process, *arguments, env=os.environ | {"PYTHONPATH": f"{_release().name}/src"})


@functools.cache
def _release():
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder.name], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder.name], check=True)
    return folder


def process(*arguments, env=None):
    """Seconds, and the peak memory in MB of the largest process, for `python ARGUMENTS`."""
    start = time.perf_counter()
    # Through a small go-between, since a child's peak starts from the size of the process that forks it.
    probe = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", probe, sys.executable, *map(os.fspath, arguments)],
        capture_output=True,
        text=True,
        env=env,
    )
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:  # audit gives 1 for a finding
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, int(done.stdout) / 1024


def ratio(job, theirs, ours):
    print(f"| {job} | {theirs:.3g} s | {ours:.3g} s | {theirs / ours:.3g}x |", flush=True)


def cost(job, measured):
    print(f"| {job} | {measured[0]:.3g} s | {measured[1]:.0f} MB |", flush=True)
