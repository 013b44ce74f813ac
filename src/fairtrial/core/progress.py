"""Estimating and logging how long slow work will still take."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Step = TypeVar("Step")

_FIRST_LINE_AFTER, _LINE_EVERY = 2.0, 10.0
_NEARLY_DONE, _WORTH_ADVICE = 1.0, 5.0


class Pace:
    """Assumes that the rest of some work goes as fast as it has gone since this was made."""

    def __init__(self) -> None:
        self._start = time.monotonic()

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    def seconds_left(self, done: int, left: int) -> float:
        if not left:
            return 0.0
        return self.spent / done * left if done else math.inf


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def reported(
    steps: Iterable[Step], total: int, work: str, *, size: Callable[[Step], int] = lambda _: 1, advice: str = ""
) -> Iterator[Step]:
    """Yield the same steps, and log now and then how long the rest will take at the pace so far."""
    pace, done, due = Pace(), 0, _FIRST_LINE_AFTER
    for step in steps:
        yield step
        done += size(step)
        if pace.spent > due and (left := pace.seconds_left(done, total - done)) > _NEARLY_DONE:
            due = pace.spent + max(_LINE_EVERY, left / 20)
            line = f"{work}: {done:,}/{total:,}, about {in_words(left)} left"
            if advice and left > _WORTH_ADVICE:
                line, advice = f"{line}. {advice}", ""
            logging.getLogger("fairtrial").info("%s", line)
