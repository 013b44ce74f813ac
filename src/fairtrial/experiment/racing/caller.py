"""The scores that a race asks for: from the log if they are there, and else from the functions."""

import copy
import functools
import math
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.judging import outside_bounds
from fairtrial.core.options import RaceOptions
from fairtrial.core.termination import Halt
from fairtrial.core.wording import counted, described
from fairtrial.experiment.racing import children
from fairtrial.experiment.racing.delays import Delays
from fairtrial.experiment.racing.functions import Function
from fairtrial.experiment.racing.service_errors import is_hopeless, seconds_asked, within
from fairtrial.experiment.racing.stored_scores import StoredScores
from fairtrial.experiment.racing.threads import answer_of, run_all

PAUSES = (0.5, 1, 2, 4)
"""The seconds before each further try."""
_SIGNAL_LAG = 0.1
_MOST_ASKED_WAITS, _LONGEST_ASKED_WAIT = 20, 900
"""A service that says when to come back is tried more often than one that just fails, but not for ever."""


class _HaltedError(Exception):
    """The race ended while a call was waiting for its turn."""


class Caller:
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
        ended_before = children.ended_so_far()
        try:
            value = self._answer(name, at)
        except _HaltedError:
            return
        self._halt.raise_if_swallowed()
        if self._may_be_due_to_a_signal(child_ended=children.ended_so_far() != ended_before):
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
        if child_ended and self._jobs > 1:
            # The child may have felt the signal before the main thread has.
            time.sleep(_SIGNAL_LAG)
        return self._halt.was_signalled and (child_ended or children.any_now())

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
