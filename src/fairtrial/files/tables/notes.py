"""Rows of a file that are notes and no data: footers, footnotes and comments.

Wording such as "Source:" only makes a row a suspect, since a prompt may start so too. Its shape and its place decide.
"""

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
_WORDS_OF_A_TEXT, _LETTERS_OF_A_TEXT = 3, 25


class Notes:
    """`sample` holds the first full rows of the table."""

    def __init__(self, sample: Sequence[Sequence[str]], width: int, *, keeps_rows: bool) -> None:
        self.found: list[Row] = []
        self.suspects: set[int] = set()
        """The lines of the notes, and of the rows that only read like one."""
        self._margin = next((at for at in range(width) if any(cells[at] for cells in sample)), 0)
        self._width, self._keeps_rows = width - self._margin, keeps_rows
        firsts = [cells[self._margin] for cells in sample if cells[self._margin] and any(cells[self._margin + 1 :])]
        texts = [one for one in firsts if len(one.split()) >= _WORDS_OF_A_TEXT or len(one) >= _LETTERS_OF_A_TEXT]
        self._under_numbers = bool(firsts) and all(is_number(one) or is_date(one) for one in firsts)
        self._under_texts = len(texts) >= len(firsts) / 2

    def without(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows below the header, less those that are put in `found`."""
        if self._width < 2:
            yield from rows
            return
        held, full = deque[Row](), self._width + self._margin
        for row in rows:
            line, cells = row
            if (len(cells) != full or not cells[-1]) and _is_marked(self._inside(cells), self._width):
                self.suspects.add(line)
            held.append(row)
            if len(held) > _HELD_BACK:
                oldest = held.popleft()
                if oldest[0] in self.suspects and self._cannot_be_a_row(oldest, in_footer=False):
                    self.found.append(oldest)
                else:
                    yield oldest
        yield from self._without_footer(list(held))

    def _without_footer(self, last: list[Row]) -> Iterator[Row]:
        others = [(line, self._inside(cells)) for line, cells in last if line not in self.suspects]
        start = _footer_start(others, self._width, max(self.suspects, default=0))
        self.suspects.update(line for line, _ in others[start:])
        end, set_apart = others[start - 1][0] if start else 0, False
        for at, row in enumerate(last):
            in_footer = row[0] > end
            set_apart = set_apart or (in_footer and _set_apart(last, at))
            if row[0] in self.suspects and (set_apart or self._cannot_be_a_row(row, in_footer=in_footer)):
                self.found.append(row)
            else:
                yield row

    def _cannot_be_a_row(self, row: Row, *, in_footer: bool) -> bool:
        if self._under_numbers:
            return True
        if self._keeps_rows:
            return False
        return len(self._inside(row[1])) != self._width or (in_footer and not self._under_texts)

    def _inside(self, cells: list[str]) -> list[str]:
        return cells if any(map(str.strip, cells[: self._margin])) else cells[self._margin :]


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
