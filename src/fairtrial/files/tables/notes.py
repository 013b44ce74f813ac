"""Rows of a file that are notes and no data: footers, footnotes and comments."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from fairtrial.files.delimiter import Row
from fairtrial.files.tables.summary_names import named_like_summary
from fairtrial.files.values.parse_dates import is_date
from fairtrial.files.values.parse_numbers import is_number

_MARK = re.compile(
    r"(data )?(sources?|notes?|footnotes?|legend|key|quelle|fuente) ?:"
    r"|(generated|exported|downloaded|printed) (on|by|at|from)"
    r"|copyright |©|[*†]+ ?\w|# |\(\d+ rows?( affected)?\)$",
    re.IGNORECASE,
)
_HELD_BACK = 50


def without_notes(rows: Iterable[Row], width: int, margin: int, notes: list[Row]) -> Iterator[Row]:
    """The rows below the header, less those that are put in `notes`. The first `margin` columns are empty."""
    if width - margin < 2:
        yield from rows
        return
    held: deque[Row] = deque()
    for row in rows:
        cells = row[1]
        if (len(cells) != width or not cells[-1]) and _is_marked(_inside(cells, margin), width - margin):
            notes.append(row)
            continue
        held.append(row)
        if len(held) > _HELD_BACK:
            yield held.popleft()
    last = list(held)
    inside = [(line, _inside(cells, margin)) for line, cells in last]
    end = _footer_start(inside, width - margin, notes[-1][0] if notes else 0)
    notes += last[end:]
    notes.sort()
    yield from last[:end]


def _inside(cells: list[str], margin: int) -> list[str]:
    return cells if any(map(str.strip, cells[:margin])) else cells[margin:]


def _footer_start(rows: Sequence[Row], width: int, last_note: int) -> int:
    """A last row that was merely cut short is no footer, so that it is refused."""
    start = len(rows)
    while start > 1 and _is_prose(rows[start - 1][1], width):
        start -= 1
    under_numbers = all(is_number(cells[0].strip()) or is_date(cells[0].strip()) for _, cells in rows[:start])
    for at in range(start, len(rows)):
        line, (first, *_) = rows[at]
        sentence = under_numbers and re.search(r"[^\W\d] \w", first)
        if sentence or _MARK.match(first) or _set_apart(rows, at) or rows[start - 1][0] < last_note < line:
            return at
    return len(rows)


def _is_prose(cells: list[str], width: int) -> bool:
    """It starts with words, and does not fill the columns."""
    first = cells[0].strip()
    if not re.search(r"[^\W\d]", first) or is_number(first) or is_date(first):
        return False
    return len(cells) != width or not any(map(str.strip, cells[1:]))


def _is_marked(cells: list[str], width: int) -> bool:
    first = cells[0].strip()
    if len(cells) < width and named_like_summary(first):
        return True
    # Beside one other column, it may be a text whose label or output is empty.
    return (
        _MARK.match(first) is not None and _is_prose(cells, width) and (len(cells) < width or len(cells) == width > 2)
    )


def _set_apart(rows: Sequence[Row], at: int) -> bool:
    """A blank line stands above it, and none above the row before."""

    def after_gap(row: int) -> bool:
        line, cells = rows[row - 1]
        return rows[row][0] > line + 1 + sum(cell.count("\n") for cell in cells)

    return at > 1 and after_gap(at) and not after_gap(at - 1)
