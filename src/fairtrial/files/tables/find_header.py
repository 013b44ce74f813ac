"""Rows of text cells to a table: titles, the header, and empty rows and columns."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading
from fairtrial.core.wording import counted
from fairtrial.files.delimiter import SAMPLE_ROWS, Row
from fairtrial.files.table import Table, check_distinct
from fairtrial.files.values.parse_dates import is_date
from fairtrial.files.values.parse_numbers import MISSING_NUMBER, decimal_mark, is_number


def table_from_rows(name: str, rows: Iterable[Row], reading: Reading, notices: Sequence[Notice] = ()) -> Table:
    import pandas as pd

    filled = (row for row in rows if any(map(str.strip, row[1])))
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
    head = head[titles:]

    first = [cell.strip() for cell in head[0][1]]
    body = [[cell.strip() for cell in cells] for _, cells in head[1:] if len(cells) == width]
    if len(first) == width - 1 and body and not any(map(is_number, first)):
        # R's write.table names no column for the row names; other tools end data rows with a delimiter.
        first = ["", *first] if any(cells[-1] for cells in body) else [*first, ""]
    header = _is_header(first, body, reading.expected) if reading.header is None else reading.header
    if header and (len(first) < width or any(first[width:])):
        raise _ragged(name, head[0][0], len(first), width)

    if header:
        head = head[1:]
    lines, flat = [], []
    for line, cells in itertools.chain(head, filled):
        if len(cells) != width:
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise _ragged(name, line, len(cells), width)
            cells = cells[:width]
        lines.append(line)
        flat += cells
    if not lines:
        raise InputError(f"{name} has a header but no rows. Add the rows, or pass --no-header.")
    grid = np.array(flat, dtype=object).reshape(-1, width)

    used = [at for at in range(width) if (header and first[at]) or any(map(str.strip, grid[:, at]))]
    names = [first[at] or f"Unnamed: {at}" for at in used] if header else [str(at + 1) for at in range(len(used))]
    check_distinct(names, name)
    cells = pd.DataFrame({column: pd.Series(grid[:, at], dtype=object) for column, at in zip(names, used, strict=True)})
    decimal = reading.decimal or _file_decimal(body)
    return Table(
        name, cells, lines, dataclasses.replace(reading, header=header, decimal=decimal), notices=tuple(notices)
    )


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
    return not like_data and not all(map(is_number, first))


def _file_decimal(body: list[list[str]]) -> str | None:
    """The decimal mark of the whole file, if its columns agree on one. It settles cells such as 1,234."""
    marks = {decimal_mark(column) for column in zip(*body, strict=True)} - {None}
    return marks.pop() if len(marks) == 1 else None
