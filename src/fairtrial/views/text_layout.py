"""Paragraphs and tables of plain text, 80 columns wide."""

import re
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells

WIDTH = 80
LONG, TOP = 25, 20
"""A list of more than `LONG` rows is cut to its `TOP`."""
_GAP = "  "
_NARROWEST_NAME, _LONGEST_LABEL = 18, 14


def printable(text: str) -> str:
    """Escape control characters, so that users' text cannot move the cursor, start a line or turn one round."""
    return re.sub(
        "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text
    )


def paragraph(text: str, indent: str = "") -> str:
    # A p-value stays on one line with its "p".
    bound = re.sub(r"\bp ([=<]) ", "p\0\\1\0", printable(text))
    lines = textwrap.wrap(bound, WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)
    return "\n".join(lines).replace("\0", " ")


def labelled(texts: Sequence[tuple[str, str]]) -> list[str]:
    """Each text beside its label, indented. A long label keeps its end, where names mostly differ."""
    labels = [
        printable(label if len(label) <= _LONGEST_LABEL else f"…{label[1 - _LONGEST_LABEL :]}") for label, _ in texts
    ]
    width, lines = max(map(cell_len, labels), default=0), []
    room = max(WIDTH - width - 2 * len(_GAP), _NARROWEST_NAME)
    for label, (_, text) in zip(labels, texts, strict=True):
        pieces = [piece for line in textwrap.wrap(printable(text), room) for piece in chop_cells(line, room)] or [""]
        starts = [label + " " * (width - cell_len(label)), *[" " * width] * (len(pieces) - 1)]
        lines += [f"{_GAP}{start}{_GAP}{piece}".rstrip() for start, piece in zip(starts, pieces, strict=True)]
    return lines


def more_follow(count: int) -> str:
    return f"{count:,} more follow; --details has all."


def fits(rows: Sequence[Sequence[str]]) -> bool:
    return _fit(_widths(rows))


def fits_whole(rows: Sequence[Sequence[str]], spare: str = "") -> bool:
    """With no name cut, and with room for so much more."""
    widths = _widths(rows)
    return sum(widths) + len(_GAP) * (len(widths) - 1) + len(spare) <= WIDTH


def _fit(widths: Sequence[int]) -> bool:
    return min(widths[0], _NARROWEST_NAME + 10) + sum(widths[1:]) + len(_GAP) * (len(widths) - 1) <= WIDTH


def tables(rows: Sequence[Sequence[str]]) -> list[str]:
    """The columns that do not fit go into further tables, each with the names again."""
    widths = _widths(rows)
    widths[0] = min(widths[0], _NARROWEST_NAME)
    groups = [[0]]
    for column in range(1, len(widths)):
        if len(groups[-1]) > 1 and not _fit([widths[at] for at in (*groups[-1], column)]):
            groups.append([0])
        groups[-1].append(column)
    return [table([[row[at] for at in group] for row in rows]) for group in groups]


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first column holds names, which go on over further lines where they do not fit."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = _widths(cells)
    widths[0] = min(widths[0], max(_NARROWEST_NAME, WIDTH - sum(widths[1:]) - len(_GAP) * (len(widths) - 1)))
    lines = []
    for name, *others in cells:
        first, *rest = _pieces(name, widths[0])
        lines.append(
            _GAP.join(
                cell + " " * (width - cell_len(cell)) for cell, width in zip([first, *others], widths, strict=True)
            )
        )
        lines += [_GAP + piece for piece in rest]
    return "\n".join(line.rstrip() for line in lines)


def _pieces(name: str, width: int) -> list[str]:
    """Cut a name into what fits its column, and the rest, which has the following lines to itself."""
    if cell_len(name) <= width:
        return [name]
    first = chop_cells(name, width)[0]
    if (space := name.rfind(" ", 1, len(first) + 1)) > 0:
        first = name[:space]
    return [first, *chop_cells(name[len(first) :].lstrip(), WIDTH - len(_GAP))]


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
