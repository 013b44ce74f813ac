"""Progress on standard error, of fits and of a race: a live display on a terminal, and an occasional line in a log."""

import contextlib
import logging
import sys
import time
from collections.abc import Iterator, Sequence

from fairtrial.cli.streams import note
from fairtrial.core.options import Progress, RaceProgress
from fairtrial.core.progress import Pace, in_words
from fairtrial.core.wording import counted, listing

_FIRST_LINE_AFTER, LINE_EVERY = 5.0, 30.0


@contextlib.contextmanager
def fit_display() -> Iterator[Progress]:
    if sys.stderr.isatty():
        with _bar() as show:
            yield show
    else:
        yield _lines()


@contextlib.contextmanager
def messages_shown(*, quiet: bool) -> Iterator[None]:
    """What the library logs about the work, such as that it will take long."""
    logger, handler = logging.getLogger("fairtrial"), _Messages()
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextlib.contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("fitting"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}"),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, clock = bar.add_task(""), _Clock()

    def show(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total, description=clock.left(done, total))
        bar.start()

    try:
        yield show
    finally:
        bar.stop()


def _lines() -> Progress:
    clock, due = _Clock(), time.monotonic() + _FIRST_LINE_AFTER

    def show(done: int, total: int) -> None:
        nonlocal due
        left = clock.left(done, total)
        if left and done < total and time.monotonic() > due:
            due = time.monotonic() + LINE_EVERY
            note(f"fitting: {done}/{total}, {left}")

    return show


class _Clock:
    """Counts from the second report. The first holds the fits that were already there, and the next fit also
    pays for imports and for starting the workers."""

    def __init__(self) -> None:
        self._pace, self._before, self._reports = Pace(), 0, 0

    def left(self, done: int, total: int) -> str:
        self._reports += 1
        if self._reports <= 2:
            self._pace, self._before = Pace(), done
        if done - self._before < 3:
            return ""
        return f"about {in_words(self._pace.seconds_left(done - self._before, total - done))} left"


@contextlib.contextmanager
def race_display() -> Iterator[RaceProgress]:
    if not sys.stderr.isatty():
        yield _race_lines()
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")
    with Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield lambda calls, left: spinner.update(text=Text(_state(calls, left)))


def _state(calls: int, left: Sequence[str]) -> str:
    from fairtrial.views.text_layout import printable

    return printable(f"racing: {counted(calls, 'call')}; {len(left)} left: {listing(left, 8)}")


def _race_lines() -> RaceProgress:
    due, shown = 0.0, 0

    def show(calls: int, left: Sequence[str]) -> None:
        nonlocal due, shown
        if len(left) != shown or time.monotonic() > due:
            due, shown = time.monotonic() + LINE_EVERY, len(left)
            note(_state(calls, left))

    return show
