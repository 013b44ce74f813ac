"""Saying how far slow work has come. The command shows this log, and a program may."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from fairtrial.core.pace import Pace, in_words

Step = TypeVar("Step")

_FIRST_LINE_AFTER, _LINE_EVERY = 2.0, 10.0
_NEARLY_DONE, _WORTH_ADVICE = 1.0, 5.0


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
