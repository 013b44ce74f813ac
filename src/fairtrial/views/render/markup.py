"""Reports in Markdown and CSV. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from fairtrial.core.results.curve import CurveRecord
from fairtrial.core.results.record import Record, metrics_of, parts_in
from fairtrial.views.tables.long_rows import pair_rows, point_rows, system_rows
from fairtrial.views.tables.sheet import Sheet
from fairtrial.views.tables.sheets import sheets
from fairtrial.views.text_layout import printable
from fairtrial.views.words.cautions import cautions, other_warnings
from fairtrial.views.words.methods_paragraph import Methods
from fairtrial.views.words.outline import remarks, sentences

_COLUMNS = (
    *("part", "metric", "name", "a", "b", "size", "params", "score", "diff", "se", "low", "high"),
    *("rank", "best", "p", "p_adjusted", "verdict", "power"),
    *("elo", "elo_low", "elo_high", "chance", "chance_low", "chance_high", "judge_score", "human_score", "labelled"),
    "dropped_at",
)


def as_markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|$&#~]", r"\\\g<0>", printable(text))
    return re.sub(
        r"^([-+=])(?=[\s=-])|^(\d+)(?=[.)]\s)", lambda match: f"\\{match[1]}" if match[1] else f"{match[2]}\\", escaped
    )


def as_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + value if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _markdown_rows(sheet: Sheet) -> Iterator[str]:
    marks = dict.fromkeys(sheet.light, "*") | dict.fromkeys(sheet.bold, "**")
    for row, cells in enumerate(sheet.rows):
        marked = [as_markdown(cell).join([marks.get((row, column), "")] * 2) for column, cell in enumerate(cells)]
        yield f"| {' | '.join(marked)} |"
        if row == 0:
            yield "|:--|" + "--:|" * (len(cells) - 1)


def markdown(record: Record, *, details: bool = False) -> str:
    blocks = [*map(as_markdown, sentences(record)), *(f"> {as_markdown(text)}" for text in cautions(record))]
    for at, sheet in enumerate(sheets(record, details=details)):
        note = sheet.legend("Bold:", "Italics:")
        blocks += [f"## {as_markdown(sheet.title)}", "\n".join(_markdown_rows(sheet)), as_markdown(note)]
        if at == 0:
            blocks += map(as_markdown, remarks(record))
    blocks += (f"> {as_markdown(text)}" for text in other_warnings(record))
    methods = Methods(record)
    blocks += [
        "## Methods",
        as_markdown(methods.text),
        f"```bibtex\n{methods.bibtex}```" if methods.bibtex else "",
        f"Signature: {as_markdown(record.signature)}",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def spreadsheet(record: Record) -> str:
    """A row for each system, then for each pair or point of a curve, at full precision."""
    parts = [("", metrics_of(record)), *((part.name, part.metrics) for part in parts_in(record))]
    rows = [
        {"part": part} | row for each in (system_rows, pair_rows) for part, metrics in parts for row in each(metrics)
    ]
    # The points of a learning curve are there already, as its parts.
    if not isinstance(record, CurveRecord):
        rows += point_rows(record)
    columns = [key for key in _COLUMNS if any(row.get(key) not in (None, "") for row in rows)]
    table: list[Any] = (
        [columns, *([row.get(key) for key in columns] for row in rows)]
        if rows
        else [["finding"], *([text] for text in (*sentences(record), *cautions(record)))]
    )
    csv.writer(output := io.StringIO(), lineterminator="\n").writerows(
        [as_cell(value) for value in row] for row in table
    )
    return output.getvalue()
