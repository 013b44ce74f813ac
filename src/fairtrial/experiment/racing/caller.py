"""The scores that a race asks for: from the log if they are there, and else from the functions.

A failed call is tried again, and the user is told why a race is slow.
"""

import contextlib
import copy
import functools
import logging
import math
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.judging import outside_bounds
from fairtrial.core.options import RaceOptions
from fairtrial.core.process import Halt
from fairtrial.core.wording import counted, described
from fairtrial.experiment.racing.functions import Function
from fairtrial.experiment.racing.service_errors import is_hopeless, seconds_asked, within
from fairtrial.experiment.racing.stored_scores import StoredScores
from fairtrial.experiment.racing.threads import answer_of, run_all

PAUSES = (0.5, 1, 2, 4)
"""The seconds before each further try."""
_SIGNAL_LAG = 0.1
_MOST_ASKED_WAITS, _LONGEST_ASKED_WAIT = 20, 900
"""A service that says when to come back is tried more often than one that just fails, but not for ever."""
LONG_WAIT = 10.0
"""Seconds after which a call is named as slow, if it also took five times as long as any that has ended."""
_LINE_EVERY = 60.0


class _HaltedError(Exception):
    """The race ended while a call was waiting for its turn."""


class Caller:
    """Called with systems and the places of items, it returns their scores, with a row for each system."""

    def __init__(
        self,
        functions: Mapping[str, Function],
        items: Sequence[Any],
        bounds: tuple[float, float],
        stored: StoredScores,
        options: RaceOptions,
        halt: Halt,
    ) -> None:
        self._functions, self._items, self._bounds, self._stored = functions, items, bounds, stored
        self._jobs, self._progress, self._timeout = options.jobs or 1, options.progress, options.timeout
        self._halt, self._counting = halt, threading.Lock()
        self._calls, self._running = 0, list(functions)
        self._delays = Delays(has_timeout=options.timeout is not None)
        self._not_before = dict.fromkeys(functions, 0.0)
        """When each system's service has asked to be called again. That holds for all of its calls."""

    def __call__(self, systems: Sequence[str], places: Ints) -> Floats:
        wanted, self._running = [(name, at) for at in places.tolist() for name in systems], list(systems)
        absent = [(name, at) for name, at in wanted if self._stored.score(name, at) is None]
        self._count(len(wanted) - len(absent))
        with self._delays.watched():
            run_all([functools.partial(self._call, name, at) for name, at in absent], self._jobs, self._halt)
        self._halt.raise_if_asked()
        return np.array([self._stored.score(name, at) for name, at in wanted]).reshape(len(places), len(systems)).T

    def _count(self, more: int) -> None:
        with self._counting:
            self._calls += more
            if self._progress is not None:
                self._progress(self._calls, self._running)

    def _place(self, at: int) -> str:
        return f"item {at + 1} ({self._items[at]!r:.80})"

    def _call(self, name: str, at: int) -> None:
        ended_before = _children_ended()
        try:
            value = self._answer(name, at)
        except _HaltedError:
            return
        self._halt.raise_if_swallowed()
        if self._may_be_due_to_a_signal(child_ended=_children_ended() != ended_before):
            return
        if (score := _as_score(value)) is None:
            raise LearnerError(
                f"{name} gave {value!r:.60} for {self._place(at)}. It must give one number, or True or False."
            )
        self._stored.add(name, at, score)
        if self._stored.score(name, at) is None:
            raise InputError(f"On {self._place(at)}, {outside_bounds(name, score, self._bounds)}")
        self._count(1)

    def _may_be_due_to_a_signal(self, *, child_ended: bool) -> bool:
        """A signal to the race often ends its child processes too, which a system may score as a failure."""
        if child_ended and self._jobs > 1:
            # The child may have felt the signal before the main thread has.
            time.sleep(_SIGNAL_LAG)
        return self._halt.was_signalled and (child_ended or _has_children())

    def _answer(self, name: str, at: int) -> Any:
        call, pause, failures, asked_waits = f"{name} on item {at + 1}", 0.0, 0, 0
        while True:
            self._wait(name, pause)
            try:
                with self._delays.of_call(call):
                    # What one system does to an item, such as adding its answer, must not reach the next.
                    return answer_of(self._functions[name], _own_copy(self._items[at]), self._timeout)
            except (Exception, SystemExit) as error:
                self._halt.raise_if_swallowed()
                asked = seconds_asked(error)
                if why := _why_give_up(error, asked, failures, asked_waits):
                    attempts = counted(failures + asked_waits + 1, "attempt")
                    cause = described(within(error)).rstrip(".")
                    raise LearnerError(f"{name} failed on {self._place(at)}, in {attempts}: {cause}. {why}") from error
                if asked is None:
                    pause, failures = PAUSES[failures], failures + 1
                else:
                    pause, asked_waits = max(asked, PAUSES[0]), asked_waits + 1
                    self._not_before[name] = max(self._not_before[name], time.monotonic() + asked)
                self._delays.retrying(call, within(error), pause)

    def _wait(self, name: str, pause: float) -> None:
        end = time.monotonic() + pause
        while (left := max(end, self._not_before[name]) - time.monotonic()) > 0:
            if self._halt.is_set:
                raise _HaltedError
            time.sleep(min(left, 0.1))


def _why_give_up(error: BaseException, asked: float | None, failures: int, asked_waits: int) -> str | None:
    if is_hopeless(error):
        return "Another attempt would fail in the same way."
    if asked is None:
        return "It may pass later." if failures == len(PAUSES) else None
    if asked > _LONGEST_ASKED_WAIT:
        return f"Its service asks for a wait of {math.ceil(asked / 60):,} minutes."
    return "Its service is still busy. Try fewer --jobs." if asked_waits == _MOST_ASKED_WAITS else None


def _own_copy(item: Any) -> Any:
    try:
        return copy.deepcopy(item)
    except Exception:  # It holds something like an open file.
        return copy.copy(item) if isinstance(item, dict | list) else item


def _as_score(value: Any) -> float | None:
    if isinstance(value, str | bytes):
        return None
    try:
        return float(value) if math.isfinite(value) else None
    except (TypeError, ValueError, OverflowError):
        return None


def _children_ended() -> object:
    """Return a value that changes whenever a child process has ended and been waited for."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN)


def _has_children() -> bool:
    """Whether this process has child processes. Where the operating system cannot say, it may have."""
    if not hasattr(os, "waitid"):
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


class Delays:
    """Tells the user why a race is slow, in a line now and then and not in one for each call."""

    def __init__(self, *, has_timeout: bool) -> None:
        self._has_timeout = has_timeout
        self._under_way: dict[object, tuple[float, str]] = {}
        self._slowest, self._retries, self._told_pause = 0.0, 0, 0.0
        self._told = {"retry": -math.inf, "wait": -math.inf}
        self._lock = threading.Lock()

    def retrying(self, call: str, error: BaseException, pause: float) -> None:
        with self._lock:
            self._retries += 1
            if not (self._is_due("retry") or self._told_pause < LONG_WAIT <= pause):
                return
            self._told_pause = pause
            more = f"That makes {counted(self._retries, 'repeat')}." if self._retries > 1 else "Others may follow."
        logging.getLogger("fairtrial").info(
            "%s failed, and is tried again in %.3g s: %a. %s", call, pause, described(error)[:200], more
        )

    @contextlib.contextmanager
    def of_call(self, call: str) -> Iterator[None]:
        ticket, start = object(), time.monotonic()
        with self._lock:
            self._under_way[ticket] = start, call
        try:
            yield
        finally:
            with self._lock:
                del self._under_way[ticket]
                self._slowest = max(self._slowest, time.monotonic() - start)

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        """Meanwhile, a call that seems to hang is named."""
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(LONG_WAIT / 20):
                self._name_the_oldest()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _name_the_oldest(self) -> None:
        with self._lock:
            start, call = min(self._under_way.values(), default=(math.inf, ""))
            waited = time.monotonic() - start
            if waited < max(LONG_WAIT, 5 * self._slowest) or not self._is_due("wait"):
                return
        remedy = "" if self._has_timeout else " --timeout SECONDS gives up on such a call, and tries it again."
        logging.getLogger("fairtrial").warning("Still waiting for %s, after %.0f s.%s", call, waited, remedy)

    def _is_due(self, line: str) -> bool:
        due = time.monotonic() > self._told[line] + _LINE_EVERY
        if due:
            self._told[line] = time.monotonic()
        return due
