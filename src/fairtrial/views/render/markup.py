"""Reports in Markdown, LaTeX and CSV. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from typing import Any

from fairtrial.core.results.curve import CurveRecord
from fairtrial.core.results.record import Record, metrics_of, parts_in
from fairtrial.views.tables.long_rows import pair_rows, point_rows, system_rows
from fairtrial.views.tables.sheets import Sheet, sheets
from fairtrial.views.text_layout import printable
from fairtrial.views.words.methods_paragraph import Methods
from fairtrial.views.words.outline import sentences, troubles

_TEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{
        mark: f"\\text{name}{{}}"
        for mark, name in zip(
            "~^\\<>|", ("asciitilde", "asciicircum", "backslash", "less", "greater", "bar"), strict=True
        )
    },
    **{mark: f"{{{mark}}}" for mark in "[]*`"},
    '"': "''",
    "±": "$\\pm$",
}
_COLUMNS = (
    *("part", "metric", "name", "a", "b", "size", "params", "score", "diff", "se", "low", "high"),
    *("rank", "best", "p", "p_adjusted", "verdict", "power"),
)


def as_markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|$&#~]", r"\\\g<0>", printable(text))
    return re.sub(
        r"^([-+=])(?=[\s=-])|^(\d+)(?=[.)]\s)", lambda match: f"\\{match[1]}" if match[1] else f"{match[2]}\\", escaped
    )


def as_tex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(_TEX.get(character, character) for character in printable(text)))


def as_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + value if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _cells(sheet: Sheet, escape: Callable[[str], str], bold: str) -> Iterator[list[str]]:
    for row, cells in enumerate(sheet.rows):
        yield [
            bold % escape(cell) if (row, column) in sheet.bold else escape(cell) for column, cell in enumerate(cells)
        ]


def markdown(record: Record) -> str:
    blocks = [as_markdown(sentence) for sentence in sentences(record)] + [
        f"> {as_markdown(text)}" for text in troubles(record)
    ]
    for sheet in sheets(record):
        header, *body = (f"| {' | '.join(cells)} |" for cells in _cells(sheet, as_markdown, "**%s**"))
        blocks += [
            f"## {as_markdown(sheet.title)}",
            "\n".join([header, "|:--|" + "--:|" * (len(sheet.rows[0]) - 1), *body]),
            as_markdown(sheet.note),
        ]
    methods = Methods(record)
    blocks += [
        "## Methods",
        as_markdown(methods.text),
        f"```bibtex\n{methods.bibtex}```" if methods.bibtex else "",
        f"Signature: {as_markdown(record.signature)}",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def latex(record: Record) -> str:
    """To be \\input in a document that loads booktabs."""
    blocks = ["% Needs \\usepackage{booktabs}. Names outside Latin scripts need XeLaTeX or LuaLaTeX."]
    for sheet in sheets(record):
        header, *body = (" & ".join(cells) + r" \\" for cells in _cells(sheet, _tex_cell, r"\textbf{%s}"))
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{as_tex(sheet.title)}. {as_tex(sheet.note)}}}",
        ]
        lines += [
            rf"\begin{{tabular}}{{l{'r' * (len(sheet.rows[0]) - 1)}}}",
            r"\toprule",
            header,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join([*blocks, rf"\paragraph{{Methods.}} {as_tex(Methods(record).text)}"]) + "\n"


def _tex_cell(text: str) -> str:
    if text.startswith("("):
        # After \\ or a rule of booktabs, an opening bracket would be read as an argument.
        return "{}" + as_tex(text)
    if re.fullmatch(r"[-+\d.e() ]+(to[-+\d.e() ]+)?", text):
        return re.sub(r"(?<![\de])-", "$-$", text)
    return as_tex(text)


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
        else [["finding"], *([text] for text in (*sentences(record), *troubles(record)))]
    )
    csv.writer(output := io.StringIO(), lineterminator="\n").writerows(
        [as_cell(value) for value in row] for row in table
    )
    return output.getvalue()
