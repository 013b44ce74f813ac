"""`fairtrial.report`."""

from pathlib import Path

from fairtrial.api.result import Result, load
from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.store.atomic import check_writable, write_bytes
from fairtrial.store.results import PREDICTIONS, result_file
from fairtrial.views.render.endings import FIGURES, REPORTS, format_of
from fairtrial.views.render.html import report_text


def report(result: Result | Location, *, out: Location, figure: str | None = None) -> Path:
    """Write a report (.html, .md, .tex, .csv, .bib) or one `figure` (.svg, .png, .pdf) of a stored result."""
    ending = format_of(out, REPORTS + FIGURES)
    check_writable(
        out, [] if isinstance(result, Result) else [result_file(result), result_file(result).with_name(PREDICTIONS)]
    )
    opened = result if isinstance(result, Result) else load(result)
    if ending in FIGURES:
        opened.plot(out, figure=figure)
    elif figure is not None:
        raise InputError(f"--figure picks one picture, and {out} is a report. End its name in .svg, .png or .pdf.")
    else:
        write_bytes(out, report_text(opened._record, ending).encode(errors="backslashreplace"))
    return Path(out)
