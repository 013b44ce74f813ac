"""A race on standard error: a live display on a terminal, and in a log a line for each change in the field."""

import contextlib
import sys
import time
from collections.abc import Iterator, Sequence

from fairtrial.cli.progress import LINE_EVERY
from fairtrial.cli.streams import note
from fairtrial.core.options import RaceProgress
from fairtrial.core.wording import counted, listing


@contextlib.contextmanager
def race_display() -> Iterator[RaceProgress]:
    if not sys.stderr.isatty():
        yield _lines()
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


def _lines() -> RaceProgress:
    due, shown = 0.0, 0

    def show(calls: int, left: Sequence[str]) -> None:
        nonlocal due, shown
        if len(left) != shown or time.monotonic() > due:
            due, shown = time.monotonic() + LINE_EVERY, len(left)
            note(_state(calls, left))

    return show
