"""A report as LaTeX that needs booktabs alone, and whose tables fit the text of a plain article."""

import math
import re
from collections.abc import Iterator, Sequence

from fairtrial.core.results.record import Record
from fairtrial.views.tables.sheet import Sheet
from fairtrial.views.tables.sheets import sheets
from fairtrial.views.text_layout import printable
from fairtrial.views.words.methods_paragraph import Methods

_ESCAPES = {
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
    "\u201c": "``",
    "\u2018": "`",
}
_OPENING_QUOTE = re.compile(r"""(?<![^\s(\[{=])["'](?=\S)""")
_SCORE = re.compile(r"([-+\d.e]+)( ± [-+\d.e]+(?: [-+])?| \([-+\d.e]+ to [-+\d.e]+\))")
_BREAK = re.compile(r"(?<=[/_])(?=\w)|(?<=[a-z])(?=[A-Z][a-z]{2})")
"""Where a long name without spaces may go on to the next line."""

# In points, for the article class at 10 points. Each size has about the width of a letter and the space by a column.
_TEXT_WIDTH, _NAME_WIDTH = 345, 110
_SIZES = (("small", 4.7, 6), ("small", 4.7, 3), ("footnotesize", 4.3, 2.5), ("scriptsize", 4.0, 2))
_MOST_LINES, _MOST_WAITING_TABLES = 40, 16


def as_tex(text: str) -> str:
    opened = _OPENING_QUOTE.sub(lambda quote: "\u201c" if quote[0] == '"' else "\u2018", printable(text))
    return re.sub("-(?=-)", "-{}", "".join(_ESCAPES.get(character, character) for character in opened))


def latex(record: Record, *, details: bool = False) -> str:
    """Return the tables and the methods paragraph, to be \\input in a document that loads booktabs."""
    blocks = ["% Needs \\usepackage{booktabs}. Names outside Latin scripts need XeLaTeX or LuaLaTeX."]
    floats = (text for sheet in sheets(record, details=details) for text in _tables(sheet))
    for count, text in enumerate(floats, 1):
        blocks.append(text if count % _MOST_WAITING_TABLES else f"{text}\n\\clearpage")
    return "\n\n".join([*blocks, rf"\paragraph{{Methods.}} {as_tex(Methods(record).text)}"]) + "\n"


def _tables(sheet: Sheet) -> Iterator[str]:
    """A sheet that is too wide or too long for a page goes on in further tables."""
    letters = [max(map(_letters, column)) for column in zip(*sheet.rows, strict=True)]
    caption = as_tex(f"{sheet.title}. {sheet.legend('Bold:', 'Underlined:')}".strip())
    for columns in _column_groups(letters):
        size, letter, gap = next((size for size in _SIZES if _fits(letters, columns, size)), _SIZES[-1])
        room = max(_NAME_WIDTH, math.floor(_TEXT_WIDTH - _width(letters, columns, letter, gap)))
        wraps = letters[0] * letter > room
        # Lines that wrap are not full.
        heights = [math.ceil(1.15 * _letters(row[0]) * letter / room) if wraps else 1 for row in sheet.rows]
        for rows in _row_groups(heights):
            lines = [
                r"\begin{table}[htbp]",
                rf"\centering\{size}\setlength{{\tabcolsep}}{{{gap}pt}}",
                rf"\caption{{{caption}}}\smallskip",
                rf"\begin{{tabular}}{{{f'p{{{room}pt}}' if wraps else 'l'}{'r' * len(columns)}}}",
                r"\toprule",
                _line(sheet, 0, columns),
                r"\midrule",
            ]
            for row in rows:
                if row == len(sheet.rows) - sheet.summary_rows and row > rows[0]:
                    lines.append(r"\midrule")
                lines.append(_line(sheet, row, columns, wraps=wraps))
            yield "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}"])
            caption = as_tex(f"{sheet.title}, continued.")


def _row_groups(heights: Sequence[int]) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for row in range(1, len(heights)):
        if groups[-1] and sum(heights[at] for at in (*groups[-1], row)) > _MOST_LINES:
            groups.append([])
        groups[-1].append(row)
    return groups


def _parted(cell: str) -> tuple[str, str]:
    """A score, and its error or interval, which is set in smaller type."""
    found = _SCORE.fullmatch(cell)
    return (found[1], found[2]) if found else (cell, "")


def _letters(cell: str) -> float:
    """A cell's width in ordinary letters. Capitals count for more, and the small type of an error for less."""
    value, spread = _parted(cell)
    return len(value) + 0.5 * sum(map(str.isupper, value)) + 0.68 * len(spread)


def _width(letters: Sequence[float], columns: Sequence[int], letter: float, gap: float) -> float:
    """The width in points of these columns and all gaps, without the column of names."""
    return sum(letters[column] * letter for column in columns) + 2 * gap * (len(columns) + 1)


def _fits(letters: Sequence[float], columns: Sequence[int], size: tuple[str, float, float]) -> bool:
    _, letter, gap = size
    return min(letters[0] * letter, _NAME_WIDTH) + _width(letters, columns, letter, gap) <= _TEXT_WIDTH


def _column_groups(letters: Sequence[float]) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for column in range(1, len(letters)):
        if groups[-1] and not _fits(letters, [*groups[-1], column], _SIZES[-1]):
            groups.append([])
        groups[-1].append(column)
    return groups


def _line(sheet: Sheet, row: int, columns: Sequence[int], *, wraps: bool = False) -> str:
    cells = []
    for column in (0, *columns):
        text = sheet.rows[row][column]
        value, spread = _parted(text) if row and column else (text, "")
        cell = _cell(value)
        if wraps and not column:
            cell = r"\raggedright " + r"\allowbreak{}".join(map(as_tex, _BREAK.split(value)))
        if (row, column) in sheet.bold:
            cell = rf"\textbf{{{cell}}}"
        elif (row, column) in sheet.light:
            cell = rf"\underline{{{cell}}}"
        if spread.startswith(" ±"):
            cell += rf"{{\scriptsize$\pm${_minus_signs(spread.removeprefix(' ± '))}}}"
        elif spread:
            cell += rf"{{\scriptsize{{}}{_minus_signs(spread)}}}"
        cells.append(cell)
    return " & ".join(cells) + r" \\"


def _cell(text: str) -> str:
    if text.startswith("("):
        # After \\ or a rule of booktabs, an opening bracket would be read as an argument.
        return "{}" + as_tex(text)
    if re.fullmatch(r"[-+\d.e() ]+(to[-+\d.e() ]+)?", text):
        return _minus_signs(text)
    return as_tex(text)


def _minus_signs(numbers: str) -> str:
    return re.sub(r"(?<![\de])-", "$-$", numbers)
