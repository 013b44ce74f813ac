"""Telling the user why a race is slow, in a line now and then and not in one for each call."""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Iterator

from fairtrial.core.wording import counted, described

LONG_WAIT = 10.0
"""Seconds. A call must also take five times as long as any that has ended, since some systems are always slow."""
_LINE_EVERY = 60.0


class Delays:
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
