"""The steps of `report`, and of opening a stored result."""

import contextlib
import functools
import shlex

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.core.results.judged import Fitted, RankRecord
from fairtrial.core.results.record import Record
from fairtrial.store.atomic import write_bytes
from fairtrial.store.marks import marked
from fairtrial.store.own_files import by_mark, check_replaceable
from fairtrial.store.results import PREDICTIONS, load_predictions, load_record, result_file
from fairtrial.views.render.brief import brief
from fairtrial.views.render.endings import FIGURES, REPORTS, format_of
from fairtrial.views.render.html import report_text
from fairtrial.views.render.terminal import render
from fairtrial.views.tables.sheets import sheets
from fairtrial.workflows.write_out import Outcome, check_figure, draw

_WITH_DETAILS = ("html", "md", "tex")


def write_report(
    source: Record | Location, out: Location, figure: str | None, *, details: bool, in_brief: bool, force: bool
) -> None:
    ending = format_of(out, REPORTS + FIGURES)
    if in_brief and (ending != "md" or details):
        raise InputError("--brief is a short Markdown report. End its name in .md, and leave out --details.")
    if isinstance(source, Record):
        record, stored = source, []
    else:
        record, stored = open_result(source).record, [result_file(source), result_file(source).with_name(PREDICTIONS)]
    if details and ending not in _WITH_DETAILS:
        raise InputError(f"--details adds tables to a report, and {out} cannot hold them. Use .html, .md or .tex.")
    if ending in FIGURES:
        check_figure(out, stored, force=force)
        draw(record, out, figure)
        return
    if figure is not None:
        raise InputError(f"--figure picks one picture, and {out} is a report. End its name in .svg, .png or .pdf.")
    what = "a report as this version of fairtrial wrote it"
    check_replaceable(out, [*stored, *_data_files(record)], by_mark(ending), what, force=force)
    text = brief(record) if in_brief else report_text(record, ending, details=details)
    write_bytes(out, marked(text.encode(errors="backslashreplace"), ending))


def _data_files(record: Record) -> list[object]:
    """Whatever may name a file that the result was made from."""
    named: list[object] = []
    if isinstance(record, Fitted | RankRecord):
        named.append(record.data["source"])
    if isinstance(record, RankRecord):
        named += [part.data["source"] for part in record.datasets]
    with contextlib.suppress(ValueError):
        for word in shlex.split(record.command or ""):
            named += [word, word.partition("=")[2]]
    return named


def open_result(folder: Location) -> Outcome:
    record = load_record(folder)
    try:
        # Each field has the right type by now. Showing the result finds those that contradict each other.
        render(record)
        list(sheets(record, details=True))
    except (LookupError, TypeError, ValueError, StopIteration, AssertionError, ArithmeticError) as error:
        raise InputError(f"{folder} is a damaged result ({error!r}). Run the command again with --out.") from None
    return Outcome(record, functools.partial(load_predictions, folder))
