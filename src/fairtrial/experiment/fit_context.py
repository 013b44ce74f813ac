"""The conditions under which a learner's code runs, the same in any process.

It gets one thread, known seeds and a time limit. A crash shows its name.
"""

import contextlib
import functools
import random
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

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


def named_in_a_crash(learner: str, function: Callable[..., Returned], *arguments: Any) -> Returned:
    """Call the function so that the stack which Python prints after a crash in compiled code names the learner.

    After a crash no code of ours runs, and `faulthandler` prints only the names of the calls under way.
    """

    def call() -> Returned:
        return function(*arguments)

    call.__code__ = call.__code__.replace(co_name=f"the learner {learner}")
    return call()
