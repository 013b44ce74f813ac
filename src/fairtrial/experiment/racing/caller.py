"""The scores that a race asks for: from the log if they are there, and else from the functions."""

import copy
import functools
import inspect
import logging
import math
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.judging import outside_bounds
from fairtrial.core.notices import Notice
from fairtrial.core.options import RaceOptions
from fairtrial.core.wording import counted, described, listing
from fairtrial.experiment.racing.functions import Function
from fairtrial.experiment.racing.keys import code_key, item_keys
from fairtrial.experiment.racing.threads import awaited, run_all
from fairtrial.store.calls import Call, CallLog

PAUSES = (0.5, 1, 2, 4)
"""The seconds before each further try."""


class Caller:
    def __init__(
        self,
        functions: Mapping[str, Function],
        items: Sequence[Any],
        bounds: tuple[float, float],
        log: CallLog,
        options: RaceOptions,
    ) -> None:
        self._functions, self._items, self._bounds, self._log = functions, items, bounds, log
        self._jobs, self._progress = options.jobs or 1, options.progress
        self._keys = item_keys(items)
        self._codes = {name: code_key(function) for name, function in functions.items()}
        self._halt, self._counting = threading.Event(), threading.Lock()
        self._calls, self._running = 0, list(functions)
        self._of_other_code = Counter[str]()

    def __call__(self, systems: Sequence[str], places: Ints) -> Floats:
        wanted, self._running = [(name, at) for at in places.tolist() for name in systems], list(systems)
        absent = [(name, at) for name, at in wanted if not self._is_stored(name, at)]
        self._count(len(wanted) - len(absent))
        run_all([functools.partial(self._call, name, at) for name, at in absent], self._jobs, self._halt)
        calls = [self._log.calls[name, self._keys[at]] for name, at in wanted]
        self._of_other_code.update(call.system for call in calls if call.code != self._codes[call.system])
        return np.array([call.score for call in calls]).reshape(len(places), len(systems)).T

    def notices(self) -> Iterator[Notice]:
        if self._of_other_code:
            whose = listing(
                f"{counted(count, 'stored score')} of {name}" for name, count in self._of_other_code.items()
            )
            yield Notice(
                "changed-function",
                f"The function has changed since it gave {whose}. If it now scores differently, give that system a "
                "new name, so that it is called anew.",
            )

    def _is_stored(self, name: str, at: int) -> bool:
        """A score outside the bounds has stopped an earlier race. If they are the same, the function was mended."""
        call = self._log.calls.get((name, self._keys[at]))
        return call is not None and self._bounds[0] <= call.score <= self._bounds[1]

    def _count(self, more: int) -> None:
        with self._counting:
            self._calls += more
            if self._progress is not None:
                self._progress(self._calls, self._running)

    def _place(self, at: int) -> str:
        return f"item {at + 1} ({self._items[at]!r:.80})"

    def _call(self, name: str, at: int) -> None:
        for tries, pause in enumerate((*PAUSES, None), 1):
            try:
                value = self._attempt(name, self._items[at])
                break
            except (Exception, SystemExit) as error:
                if pause is None or isinstance(error, SystemExit):
                    raise LearnerError(
                        f"{name} failed on {self._place(at)}, in {counted(tries, 'attempt')}: {described(error)}."
                    ) from error
                logging.getLogger("fairtrial").info(
                    "%s failed on item %d, and is tried again: %a", name, at + 1, described(error)[:200]
                )
                if self._halt.wait(pause):
                    return
        if (score := _as_score(value)) is None:
            raise LearnerError(
                f"{name} gave {value!r:.60} for {self._place(at)}. It must give one number, or True or False."
            )
        self._log.add(Call(name, at + 1, score, self._keys[at], self._codes[name]))
        if not self._is_stored(name, at):
            raise InputError(f"On {self._place(at)}, {outside_bounds(name, score, self._bounds)}")
        self._count(1)

    def _attempt(self, name: str, item: Any) -> Any:
        # What one system does to an item, such as adding its answer, must not reach the next.
        value = self._functions[name](_own_copy(item))
        return awaited(value) if inspect.isawaitable(value) else value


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
