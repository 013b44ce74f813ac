"""The conditions under which a learner's code runs, the same in any process.

It gets one thread, known seeds and a time limit. The files that it reads are noted, and a crash shows its name.
"""

import contextlib
import functools
import hashlib
import os
import random
import signal
import stat
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from fairtrial.core.hashing import digest

_MOST_FILES = 1000
_LARGEST_HASHED = 64 << 20
"""A larger file is known by its size and its time."""
_NO_DATA = ("site-packages", "dist-packages", "__pycache__", "/proc/", "/sys/")

_WATCHING: list[list[tuple[str, bool]]] = []

Returned = TypeVar("Returned")


class TimeIsUp(BaseException):
    """Raised in a fit at its timeout. It is no `Exception`, so that a learner's own handlers let it pass."""


def too_slow(seconds: float) -> str:
    return f"it took longer than --timeout {seconds:g} s"


@contextlib.contextmanager
def isolated(seed: int, timeout: float | None = None) -> Iterator[None]:
    """Run the block with one thread, seeded global random states, no warnings, and the timeout."""
    states = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        with _thread_pools().limit(limits=1), warnings.catch_warnings(), _alarm(timeout):
            warnings.simplefilter("ignore")
            yield
    finally:
        np.random.set_state(states[0])  # noqa: NPY002
        random.setstate(states[1])


@contextlib.contextmanager
def _alarm(seconds: float | None) -> Iterator[None]:
    """Where no signal can stop the fit, the scheduler gives up on it a little later."""
    if seconds is None or not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise TimeIsUp(too_slow(seconds))

    before = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@functools.cache
def _thread_pools() -> Any:
    import sklearn  # noqa: F401  (its OpenMP must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def files_read() -> Iterator[dict[str, str]]:
    """Yield a dict that, after the block, maps a hash of each path that Python read to a hash of its content.

    A file that was also written is a log, and is left out.
    """
    _listen()
    hashes: dict[str, str] = {}
    opened: list[tuple[str, bool]] = []
    _WATCHING.append(opened)
    try:
        yield hashes
    finally:
        _WATCHING[:] = [other for other in _WATCHING if other is not opened]
    written = {path for path, writing in opened if writing}
    paths = [path for path in dict(opened) if path not in written and not any(part in path for part in _NO_DATA)]
    for path in paths[:_MOST_FILES]:
        with contextlib.suppress(OSError):
            if stat.S_ISREG((state := Path(path).stat()).st_mode):
                hashes[digest(path)] = _content(path, state.st_size, state.st_mtime_ns)


@functools.cache
def _listen() -> None:
    """Add the hook that notes opened files. It is added once, since Python cannot take a hook away again."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _WATCHING and not isinstance(arguments[0], int):
            for opened in _WATCHING:
                opened.append((os.fsdecode(arguments[0]), bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))))

    sys.addaudithook(note)


def _content(path: str, size: int, changed: int) -> str:
    if size > _LARGEST_HASHED:
        return digest(size, changed)
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def named_in_a_crash(learner: str, function: Callable[..., Returned], *arguments: Any) -> Returned:
    """Call the function so that the stack which Python prints after a crash in compiled code names the learner.

    After a crash no code of ours runs, and `faulthandler` prints only the names of the calls under way.
    """

    def call() -> Returned:
        return function(*arguments)

    call.__code__ = call.__code__.replace(co_name=f"the learner {learner}")
    return call()
