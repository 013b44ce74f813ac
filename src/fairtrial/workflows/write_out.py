"""What commands do with `out` and `plot`: check them before the work, and write them after it."""

import dataclasses
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairtrial.core.command_line import COMMAND
from fairtrial.core.options import Destination, Location
from fairtrial.core.results.record import Record
from fairtrial.store.atomic import check_writable, write_bytes
from fairtrial.store.results import check_folder, save_result
from fairtrial.views.render.endings import figure_format


@dataclass(frozen=True)
class Outcome:
    record: Record
    predictions: Callable[[], Any] | None = None
    """Gives them as a frame, which is made only if it is asked for."""


def check_destination(destination: Destination, inputs: Sequence[object]) -> None:
    if destination.out is not None:
        check_folder(destination.out, inputs)
    if destination.plot is not None:
        figure_format(destination.plot)
        check_writable(destination.plot, inputs)


def write_out(record: Record, destination: Destination, predictions: Callable[[], Any] | None = None) -> Outcome:
    if destination.out is not None:
        record = dataclasses.replace(record, command=COMMAND.get())
        save(Outcome(record, predictions), destination.out)
    if destination.plot is not None:
        draw(record, destination.plot, None)
    return Outcome(record, predictions)


def save(outcome: Outcome, folder: Location) -> Path:
    from fairtrial.views.render.html import page

    predictions = outcome.predictions() if outcome.predictions else None
    return save_result(folder, outcome.record, predictions, lambda: page(outcome.record))


def draw(record: Record, file: Location | None, figure: str | None) -> Any:
    """The axes of the figure, which goes to the file or else to any notebook."""
    from fairtrial.views.plots import registry

    ending = None if file is None else figure_format(file)
    axes = registry.draw(record, figure)
    if file is not None and ending:
        write_bytes(file, registry.rendered(axes, ending))
    elif "IPython" in sys.modules:
        registry.show_in_notebook(axes)
    return axes
