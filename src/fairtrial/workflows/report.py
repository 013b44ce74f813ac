"""The steps of `report`, and of opening a stored result."""

import functools

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.core.results.record import Record
from fairtrial.store.atomic import check_writable, write_bytes
from fairtrial.store.results import PREDICTIONS, load_predictions, load_record, result_file
from fairtrial.views.render.endings import FIGURES, REPORTS, format_of
from fairtrial.views.render.html import report_text
from fairtrial.views.render.terminal import render
from fairtrial.workflows.write_out import Outcome, draw


def write_report(source: Record | Location, out: Location, figure: str | None) -> None:
    ending = format_of(out, REPORTS + FIGURES)
    if isinstance(source, Record):
        check_writable(out)
        record = source
    else:
        check_writable(out, [result_file(source), result_file(source).with_name(PREDICTIONS)])
        record = open_result(source).record
    if ending in FIGURES:
        draw(record, out, figure)
    elif figure is not None:
        raise InputError(f"--figure picks one picture, and {out} is a report. End its name in .svg, .png or .pdf.")
    else:
        write_bytes(out, report_text(record, ending).encode(errors="backslashreplace"))


def open_result(folder: Location) -> Outcome:
    record = load_record(folder)
    try:
        # Each field has the right type by now. Showing the result finds those that contradict each other.
        render(record)
    except (LookupError, TypeError, ValueError, StopIteration, AssertionError, ArithmeticError) as error:
        raise InputError(f"{folder} is a damaged result ({error!r}). Run the command again with --out.") from None
    return Outcome(record, functools.partial(load_predictions, folder))
