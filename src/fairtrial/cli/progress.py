"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import contextlib
import logging
import sys
import time
from collections.abc import Iterator

from fairtrial.core.options import Progress

_FIRST_LINE_AFTER, _LINE_EVERY = 5.0, 30.0


@contextlib.contextmanager
def progress_display(*, quiet: bool) -> Iterator[Progress | None]:
    if quiet:
        yield None
    elif sys.stderr.isatty():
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
        # Looked up each time: under a progress bar, standard error is the bar's own.
        print(record.getMessage(), file=sys.stderr, flush=True)


def time_left(done: int, total: int, seconds: float) -> str:
    if done < 3:
        return ""
    left = seconds / done * (total - done)
    return (
        f"about {left:.0f} s left"
        if left < 90
        else f"about {left / 60:.0f} min left"
        if left < 5400
        else f"about {left / 3600:.1f} h left"
    )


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
            due = time.monotonic() + _LINE_EVERY
            print(f"fitting: {done}/{total}, {left}", file=sys.stderr, flush=True)

    return show


class _Clock:
    """Counts from the first report, so that fits which were already there do not speed up the estimate."""

    def __init__(self) -> None:
        self._start: tuple[float, int] | None = None
        self._warming = True

    def left(self, done: int, total: int) -> str:
        if self._start is None or self._warming:
            # The first fit also pays for imports and for starting the workers.
            self._warming = self._start is None
            self._start = time.monotonic(), done
        began, before = self._start
        return time_left(done - before, total - before, time.monotonic() - began)
