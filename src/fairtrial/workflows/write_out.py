"""What commands do with `out` and `plot`: check them before the work, and write them after it."""

import dataclasses
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, finished, unused
from fairtrial.core.options import Destination, Location
from fairtrial.core.process import COMMAND
from fairtrial.core.results.judged import Judged
from fairtrial.core.results.record import Record
from fairtrial.store.atomic import write_bytes
from fairtrial.store.fits import FITS, is_store
from fairtrial.store.marks import marked
from fairtrial.store.own_files import OR_FORCE, OR_MOVE, by_mark, check_replaceable
from fairtrial.store.result_folder import check_folder, save_result
from fairtrial.store.results import PREDICTIONS, REPORT, RESULT
from fairtrial.views.render.endings import figure_format


@dataclass(frozen=True)
class Outcome:
    record: Record
    predictions: Callable[[], Any] | None = None
    """Gives them as a frame, which is made only if it is asked for."""


def check_destination(destination: Destination, inputs: Sequence[object]) -> None:
    if destination.out is not None:
        check_folder(destination.out, inputs, force=destination.force)
        fits = Path(destination.out) / FITS
        check_replaceable(fits, inputs, is_store, "a store of fits that this version can read", force=destination.force)
    if destination.plot is not None:
        check_figure(destination.plot, inputs, force=destination.force)


def check_figure(file: Location, inputs: Sequence[object], *, force: bool, remedy: str = OR_FORCE) -> None:
    proof = by_mark(figure_format(file))
    check_replaceable(file, inputs, proof, "a figure as this version of fairtrial drew it", force=force, remedy=remedy)


def check_model_file(file: Location, destination: Destination, inputs: Sequence[object]) -> None:
    what = "a model as this version of fairtrial saved it"
    check_replaceable(file, inputs, by_mark("pickle"), what, force=destination.force)
    others = [destination.plot]
    if destination.out is not None:
        others += [Path(destination.out, name) for name in ("", RESULT, PREDICTIONS, REPORT, FITS)]
    if Path(file).expanduser().resolve() in {Path(other).expanduser().resolve() for other in others if other}:
        raise InputError(f"{file} would hold both the model and another output. Give the model another name.")


def unused_force(destination: Destination) -> list[Notice]:
    writes = destination.out is not None or destination.plot is not None
    return unused({"--force": destination.force and not writes}, "it is for --out, which is not given")


def with_kinds(record: Record) -> Record:
    """Each warning says what became of it."""
    return dataclasses.replace(record, warnings=finished(record.warnings, with_verdicts=isinstance(record, Judged)))


def write_out(record: Record, destination: Destination, predictions: Callable[[], Any] | None = None) -> Outcome:
    record = with_kinds(record)
    if destination.out is not None:
        record = dataclasses.replace(record, command=COMMAND.get())
        _save(Outcome(record, predictions), destination.out, force=destination.force)
    if destination.plot is not None:
        # The work may have taken hours, in which a file can appear.
        check_figure(destination.plot, (), force=destination.force)
        draw(record, destination.plot, None)
    return Outcome(record, predictions)


def save(outcome: Outcome, folder: Location) -> Path:
    """For `Result.save`, which cannot be forced."""
    check_folder(folder, (), force=False, remedy=OR_MOVE)
    return _save(outcome, folder, force=False)


def plot(record: Record, file: Location | None, figure: str | None) -> Any:
    """For `Result.plot`, which cannot be forced."""
    if file is not None:
        check_figure(file, (), force=False, remedy=OR_MOVE)
    return draw(record, file, figure)


def _save(outcome: Outcome, folder: Location, *, force: bool) -> Path:
    from fairtrial.views.render.html import page

    predictions = outcome.predictions() if outcome.predictions else None
    return save_result(folder, outcome.record, predictions, page(outcome.record), force=force)


def draw(record: Record, file: Location | None, figure: str | None) -> Any:
    """The axes of the figure, which goes to the file or else to any notebook."""
    from fairtrial.views.plots import registry

    ending = None if file is None else figure_format(file)
    axes = registry.draw(record, figure)
    if file is not None and ending:
        write_bytes(file, marked(registry.rendered(axes, ending), ending))
    elif "IPython" in sys.modules:
        registry.show_in_notebook(axes)
    return axes
