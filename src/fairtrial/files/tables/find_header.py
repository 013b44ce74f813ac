"""Finding the table among rows of text cells: its header, and the titles, notes, empty rows and columns around it."""

import bisect
import dataclasses
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fairtrial.core.arrays import Values
from fairtrial.core.dataset import SourceRows
from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading
from fairtrial.core.wording import counted, listing
from fairtrial.files.delimiter import SAMPLE_ROWS, Row
from fairtrial.files.packed_texts import PackedTexts, between
from fairtrial.files.table import Table, check_distinct
from fairtrial.files.values.column_names import named_like_id, named_like_row_label, named_like_summary
from fairtrial.files.values.parsing import (
    MISSING_NUMBER,
    bare_score,
    decimal_mark,
    is_date,
    is_number,
    parse_number,
)

_MARK = re.compile(
    r"(data )?(sources?|notes?|footnotes?|legend|key|quelle|fuente) ?:"
    r"|(generated|exported|downloaded|printed) (on|by|at|from)"
    r"|copyright |©|[*†]+ ?\w|# |\(\d+ rows?( affected)?\)$",
    re.IGNORECASE,
)
HELD_BACK = 50
"""A footer is looked for in so many last rows."""
_WORDS_OF_A_TEXT, _LETTERS_OF_A_TEXT = 3, 25


@dataclasses.dataclass(frozen=True, eq=False)
class Middle:
    """Rows that are known to be data, with the table's width. They are not among the rows that are looked at."""

    lines: range
    columns: Sequence[Sequence[Values]]
    """Each in several parts, which are arrays of bytes."""


def table_from_rows(
    name: str, rows: Iterable[Row], reading: Reading, notices: Sequence[Notice] = (), middle: Middle | None = None
) -> Table:
    import pandas as pd

    empty: list[int] = []
    filled = _filled(rows, empty)
    head = list(itertools.islice(filled, SAMPLE_ROWS))
    if not head:
        raise InputError(f"{name} is empty. Give a table with one row for each item.")
    width = Counter(len(cells) for _, cells in reversed(head)).most_common(1)[0][0]
    check_limit("columns", max(len(cells) for _, cells in head), name)
    titles = _title_rows(head, width)
    notices = list(notices)
    if titles:
        message = f"{name}: the table starts on line {head[titles][0]}; the text above it was left out."
        notices.append(Notice("skipped-lines", message))
    above, head = head[:titles], head[titles:]

    first = [cell.strip() for cell in head[0][1]]
    body = [[cell.strip() for cell in cells] for _, cells in head[1:] if len(cells) == width]
    if len(first) == width - 1 and body and not any(map(is_number, first)):
        # R's write.table names no column for the row names; other tools end data rows with a delimiter.
        first = ["", *first] if any(cells[-1] for cells in body) else [*first, ""]
    header = _is_header(first, body, reading.expected) if reading.header is None else reading.header
    if not header and reading.header is None and _unlike_the_rows(first, body):
        header = True
        message = (
            f"{name}: the numbers on line {head[0][0]} are unlike those below them, and were taken as the names of "
            "the columns. Pass --header if they are, or --no-header if they are data."
        )
        notices.append(Notice("header-guessed", message))
    if header and (len(first) < width or any(first[width:])):
        raise _ragged(name, head[0][0], len(first), width)
    if header:
        above, head = head[:1], head[1:]
    if header and _has_second_row(first[:width], body) and len(head[0][1]) == width:
        first, above, head, body = _joined(first[:width], body[0]), head[:1], head[1:], body[1:]
        if not first[0] and not any(body[0][1:]):
            # pandas gives the name of the index a third row.
            first[0], above, head, body = body[0][0], head[:1], head[1:], body[1:]

    starts, flat = [], []
    notes = Notes(body, width, keeps_rows=bool(reading.keeps_rows))
    for line, cells in notes.without(itertools.chain(head, filled)):
        if len(cells) != width:
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise _ragged(name, line, len(cells), width)
            cells = cells[:width]
        starts.append(line)
        flat += cells
    if notes.found:
        places = listing((f'line {line} ("{" ".join(cells).strip()[:40]}")' for line, cells in notes.found), 4)
        notices.append(Notice("skipped-lines", f"{name}: left out as notes, and no rows: {places}."))
    if not starts:
        raise InputError(f"{name} has a header but no rows. Add the rows, or pass --no-header.")
    lines, columns = _with_middle(starts, [flat[at::width] for at in range(width)], middle)

    used = [at for at in range(width) if (header and first[at]) or any(map(str.strip, columns[at]))]
    if reading.places and not header:
        used = [at for at in reading.places if at < width]
    names = [first[at] or f"Unnamed: {at}" for at in used] if header else [str(at + 1) for at in range(len(used))]
    check_distinct(names, name)
    named = {column: columns[at] for column, at in zip(names, used, strict=True)}
    packed = {column: own for column, own in named.items() if isinstance(own, PackedTexts)}
    series = {column: pd.Series(own, dtype=object) for column, own in named.items() if column not in packed}
    no_cells = np.full(len(lines), np.nan, np.float32)
    cells = pd.DataFrame({column: series.get(column, no_cells) for column in names})
    decimal = reading.decimal or _file_decimal(body)
    noted = [line for line, _ in notes.found]
    empty = [line for line in empty if not above or line > above[-1][0]]
    # Other programs count these rows too, and must find a row again by its number.
    with_others = noted or empty or notes.suspects
    counted_lines = np.sort(np.array([*lines, *noted, *empty] if with_others else []))
    return Table(
        name,
        cells,
        lines,
        dataclasses.replace(reading, header=header, decimal=decimal, places=() if header else tuple(used)),
        notices=tuple(notices),
        packed=packed,
        positions=np.searchsorted(counted_lines, lines) if noted or empty else None,
        omitted_lines=tuple(noted),
        header_guessed=reading.header is None,
        source=SourceRows(
            len(lines) + len(noted) + len(empty),
            tuple(np.searchsorted(counted_lines, empty).tolist()),
            tuple(np.searchsorted(counted_lines, sorted(notes.suspects)).tolist()),
        ),
    )


def _with_middle(
    lines: list[int], columns: list[list[str]], middle: Middle | None
) -> tuple[Sequence[int], list[Values | PackedTexts]]:
    if middle is None:
        return lines, [np.array(column, dtype=object) for column in columns]
    at, size = bisect.bisect(lines, middle.lines.start), len(lines) + len(middle.lines)
    whole = [between(ends[:at], parts, ends[at:]) for ends, parts in zip(columns, middle.columns, strict=True)]
    if lines[-1] - lines[0] + 1 == size:
        return range(lines[0], lines[-1] + 1), whole
    return [*lines[:at], *middle.lines, *lines[at:]], whole


def _filled(rows: Iterable[Row], empty: list[int]) -> Iterator[Row]:
    """Yield the rows that hold anything, and add the line numbers of rows of empty cells to `empty`."""
    for row in rows:
        if any(map(str.strip, row[1])):
            yield row
        elif row[1]:
            empty.append(row[0])


def unnamed_systems(table: Table) -> list[Notice]:
    """Warn if a table with a column for each system was guessed to have no header: its names may be numbers."""
    if table.reading.header or not table.header_guessed:
        return []
    message = (
        f"{table.name}: {table.spot(0)} was read as data, so the systems are named by their positions. "
        "Pass --header if it holds their names, or --no-header if it does not."
    )
    return [Notice("header-guessed", message)]


def _ragged(name: str, line: int, found: int, width: int) -> InputError:
    return InputError(
        f"{name}, line {line} has {counted(found, 'cell')}, but the other rows have {width}. "
        "Mend the line, put quotes around cells that hold the delimiter, or name the --delimiter."
    )


def _title_rows(head: list[Row], width: int) -> int:
    """How many rows at the top are prose: they fill far fewer cells than the table's first row."""
    for count, (_, cells) in enumerate(head[:20]):
        texts = [cell.strip() for cell in cells if cell.strip()]
        usual = sum(map(bool, map(str.strip, head[-1][1])))
        lone = len(texts) == 1 and (len(cells) != width or (usual > 1 and bool(cells[0].strip())) or usual > 2)
        misfit = len(cells) < width - 1 or (len(cells) != width and texts[0].startswith("#"))
        if not (lone or misfit) or is_number(texts[0]):
            return count
    return 0


def _is_header(first: list[str], body: list[list[str]], expected: Sequence[str]) -> bool:
    if len(first) > 1 and not first[0] and all(first[1:]) and all(cells[0] for cells in body):
        return True
    if first == [str(position) for position in range(len(first))] and len(first) > 2:
        return True
    if {name.casefold() for name in expected if not is_number(name)} & set(map(str.casefold, first)):
        return True
    like_data = False
    for cell, column in zip(first, zip(*body, strict=True), strict=False):
        present = [text for text in column if text.casefold() not in MISSING_NUMBER]
        if not present or cell.casefold() in MISSING_NUMBER:
            continue
        if sum(is_number(text) or is_date(text) for text in present) > len(present) / 2:
            if not (is_number(cell) or is_date(cell)):
                return True
            like_data = True
        elif cell in present:
            like_data = True
        elif named_like_row_label(cell) or (named_like_id(cell) and not any(map(named_like_id, present))):
            return True
    return not like_data and not all(map(is_number, first))


def _unlike_the_rows(first: list[str], body: list[list[str]]) -> bool:
    """Whether all the numbers of the first row are settings, such as 10 and 50, and not values like those below."""
    pairs = [
        (number, np.array([value for text in column if (value := parse_number(text)) is not None]))
        for cell, column in zip(first, zip(*body, strict=True), strict=False)
        if (number := parse_number(cell)) is not None
    ]
    if len({number for number, _ in pairs}) < max(2, len(pairs)) or any(len(below) < 5 for _, below in pairs):
        return False
    if not all(np.isfinite(below).all() for _, below in pairs):
        return False
    far = [abs(number - np.median(below)) > 3 * np.ptp(below) for number, below in pairs]
    only_whole = [number.is_integer() and np.mean(below == below.round()) < 0.2 for number, below in pairs]
    return any(far) and all(np.logical_or(far, only_whole))


def _has_second_row(first: list[str], body: list[list[str]]) -> bool:
    """Whether the first row only names groups of columns, and the next has words above all columns of numbers."""
    if len(body) < 3 or len(first) != len(body[0]):
        return False
    groups = [group for group, name in zip(first, body[0], strict=True) if group or name]
    if all(groups[1:]) and len(set(groups)) == len(groups):
        return False
    above_numbers = [
        cell
        for cell, column in zip(body[0], zip(*body[1:], strict=True), strict=True)
        if cell and sum(is_number(bare_score(text)) for text in column) > len(column) / 2
    ]
    return bool(above_numbers) and not any(
        is_number(bare_score(cell)) or cell.casefold() in MISSING_NUMBER for cell in above_numbers
    )


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Column names from two header rows: the lower names, each after its upper one if they would repeat."""
    names = [name or group for group, name in zip(upper, lower, strict=True)]
    if len(set(filter(None, names))) == sum(map(bool, names)):
        return names
    groups: Iterable[str] = itertools.accumulate(upper, lambda before, group: group or before)
    return [
        name if name in (group, "") else f"{group} {name}".strip() for group, name in zip(groups, names, strict=True)
    ]


def _file_decimal(body: list[list[str]]) -> str | None:
    """The decimal mark of the whole file, if its columns agree on one. It settles cells such as 1,234."""
    marks = {decimal_mark(column) for column in zip(*body, strict=True)} - {None}
    return marks.pop() if len(marks) == 1 else None


class Notes:
    """Picks out the rows that are notes and no data: footers, footnotes and comments.

    Wording such as "Source:" only makes a row a suspect, since a prompt may start so too. Its shape and its place
    decide. `sample` holds the first full rows of the table, which show what an ordinary row is like.
    """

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
            if len(held) > HELD_BACK:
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
    """Where the footer starts in `rows`. A last row that was merely cut short is none, so that it is refused."""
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
    """Whether a row starts with words, and does not fill the columns."""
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
    """Whether a blank line stands above this row, and none above the row before it."""

    def after_gap(row: int) -> bool:
        line, cells = rows[row - 1]
        return rows[row][0] > line + 1 + sum(cell.count("\n") for cell in cells)

    return at > 1 and after_gap(at) and not after_gap(at - 1)
