"""The running process: its command line, garbage collection, and requests to end it."""

import contextlib
import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

_GRACE = 10.0
"""Seconds for the work under way. Whoever asked may not wait much longer."""
_ECHO = 1.0
"""Within so many seconds a further signal is the same request, sent to the process and then to its group."""
CALL_THREAD = "fairtrial-call"
"""The name of each thread that runs the user's calls."""
_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

COMMAND = ContextVar[str | None]("command", default=None)


class Terminated(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.status = 128 + number
        """As a shell reports a process that this signal has ended."""


class Halt:
    """Whether to start no further work. It holds plain flags, since a signal's handler must take no lock."""

    def __init__(self) -> None:
        self.is_set = False
        self._asked: Terminated | None = None
        self._raised: BaseException | None = None
        self._timer: threading.Timer | None = None
        self._asked_at = 0.0

    @property
    def was_signalled(self) -> bool:
        return self._asked is not None or self._raised is not None

    def raise_if_asked(self) -> None:
        if self._asked is not None:
            raise self._asked

    def raise_if_swallowed(self) -> None:
        """Code with a bare `except` may have caught the interrupt, and then gave no true answer."""
        if self._raised is not None and _in_main_thread():
            raise self._raised

    @contextlib.contextmanager
    def on_signals(self) -> Iterator[None]:
        """A handler that the program has set for its end stays, and so does a signal that `nohup` ignores."""
        before = {number: signal.getsignal(number) for number in (*_ENDING, signal.SIGINT) if _in_main_thread()}
        handlers: dict[Any, Any] = {number: self._ask for number in _ENDING if before.get(number) == signal.SIG_DFL}
        if callable(on_interrupt := before.get(signal.SIGINT)):
            handlers[signal.SIGINT] = lambda *given: self._noting(on_interrupt, *given)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        try:
            yield
            self.raise_if_asked()
        finally:
            if self._timer is not None:
                self._timer.cancel()
            for number in handlers:
                signal.signal(number, before[number])

    def _ask(self, number: int, _: object) -> None:
        if self._asked is not None:
            if time.monotonic() < self._asked_at + _ECHO:
                return
            self._raised = self._asked
            raise self._asked
        self._asked, self._asked_at, self.is_set = Terminated(number), time.monotonic(), True
        self._timer = threading.Timer(_GRACE, os.kill, (os.getpid(), number))
        self._timer.start()
        logging.getLogger("fairtrial").warning("Told to end. The calls under way have %g more seconds.", _GRACE)

    def _noting(self, handler: Any, *given: Any) -> None:
        try:
            handler(*given)
        except KeyboardInterrupt as interrupt:
            self._raised = interrupt
            raise


def exit_despite_calls(status: int) -> None:
    """For the end of the program. Python would wait for ever for a pool in which a call that was given up hangs."""
    if any(thread.name == CALL_THREAD for thread in threading.enumerate()):
        timer = threading.Timer(2, os._exit, [status])
        timer.daemon = True
        timer.start()


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _let_a_child_end() -> None:
    """A system may run code in a child process, and end that when it takes too long."""
    for number in _ENDING:
        if isinstance(getattr(signal.getsignal(number), "__self__", None), Halt):
            signal.signal(number, signal.SIG_DFL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_let_a_child_end)


def collect_seldom(*, keeps_records: bool = False) -> None:
    # Python's default of 700 spends a sixth of a short command on searching fresh imports for garbage.
    # Logs become far more objects, and all of them are kept.
    gc.set_threshold(1_000_000 if keeps_records else 50_000)
