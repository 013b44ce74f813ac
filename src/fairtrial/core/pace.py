"""Estimating how long the rest of some work will take."""

import math
import time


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
