"""The conditions under which a learner's code runs, the same in any process."""

import contextlib
import functools
import random
import signal
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np


class TimeIsUp(BaseException):
    """No Exception, so that a learner's own handlers let it pass."""


def too_slow(seconds: float) -> str:
    return f"it took longer than --timeout {seconds:g} s"


@contextlib.contextmanager
def isolated(seed: int, timeout: float | None = None) -> Iterator[None]:
    """One thread, known global random states, and no warnings."""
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
