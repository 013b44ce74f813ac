"""The middle of a long delimited text, cut into cells many lines at a time where none of them needs a closer look.

Titles, headers and notes stand at the two ends, which are read row by row. pandas' reader would not do: it fills up a
row that is too short, and it is slow to give text, which alone tells the id "1.10" from "1.1".
"""

import csv
import io
import itertools
from collections.abc import Iterator

import numpy as np

from fairtrial.core.arrays import Ints, Values
from fairtrial.files.delimiter import SAMPLE_ROWS, Quoting, Row, delimited_rows, pieces
from fairtrial.files.packed_texts import LONGEST
from fairtrial.files.tables.find_header import HELD_BACK, Middle

_FEWEST_LINES = 5_000
_AT_THE_START, _AT_THE_END = 2 * SAMPLE_ROWS, 2 * HELD_BACK
_MAY_BE_SPACE = np.isin(np.arange(256), [*range(33), 0xC2, 0xE1, 0xE2, 0xE3])
"""By the first byte of a character in UTF-8."""


def ends_and_middle(content: str, delimiter: str, quoting: Quoting, name: str) -> tuple[Iterator[Row], Middle] | None:
    """None for a short text, or one whose middle has anything but a full row of short, plain cells on each line."""
    lines = content.count("\n")
    if lines < _FEWEST_LINES or delimiter == " " or not delimiter.isascii() or "escapechar" in quoting:
        return None
    if "\0" in content or ("\r" in content and content.count("\r") != content.count("\r\n")):
        return None
    start, end = 0, len(content)
    for _ in range(_AT_THE_START):
        start = content.index("\n", start) + 1
    for _ in range(_AT_THE_END):
        end = content.rindex("\n", 0, end - 1) + 1
    head, tail = content[:start], content[end:]
    widths = _widths(head, delimiter, quoting)[:SAMPLE_ROWS]
    if len(widths) < SAMPLE_ROWS or widths.count(widths[-1]) <= SAMPLE_ROWS / 2:
        return None
    if len(_widths(tail, delimiter, quoting)) < HELD_BACK:
        return None
    parts = []
    for piece in pieces(content, name, start, end):
        if (columns := _columns(piece, delimiter, quoting.get("quotechar", '"'), widths[-1])) is None:
            return None
        parts.append(columns)
    above = lines - tail.count("\n")
    ends = itertools.chain(
        delimited_rows(head, delimiter, quoting, name),
        ((above + line, cells) for line, cells in delimited_rows(tail, delimiter, quoting, name)),
    )
    return ends, Middle(range(_AT_THE_START + 1, above + 1), list(zip(*parts, strict=True)))


def _widths(text: str, delimiter: str, quoting: Quoting) -> list[int]:
    """Of the rows that hold anything. There are none if a quote is amiss, as where a cell runs on over the cut."""
    dialect = {"skipinitialspace": True, **quoting, "strict": True}
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, **dialect)
        return [len(cells) for cells in rows if any(map(str.strip, cells))]
    except csv.Error:
        return []


def _columns(text: str, delimiter: str, quote: str, width: int) -> list[Values] | None:
    """Of some whole lines, as arrays of bytes."""
    data = np.frombuffer(text.replace("\r", "").encode() + bytes(LONGEST), np.uint8)
    stops = np.flatnonzero((data == ord(delimiter)) | (data == ord("\n")))
    line_ends = np.flatnonzero(data[stops] == ord("\n"))
    if not np.array_equal(line_ends, np.arange(width - 1, len(stops), width)):
        return None
    starts = np.append(0, stops[:-1] + 1)
    if (data[starts] == ord(" ")).any():
        return None
    if quote in text:
        wrapped = (data[starts] == ord(quote)) & (data[stops - 1] == ord(quote)) & (stops - starts > 1)
        if 2 * wrapped.sum() != text.count(quote):
            return None
        starts, stops = starts + wrapped, stops - wrapped
    sizes = stops - starts
    filled = ((sizes > 0) & ~_MAY_BE_SPACE[data[starts]]).reshape(-1, width)
    # A row that is empty, or may be a note, fills neither its last cell nor two others.
    if sizes.max() > LONGEST or (filled[~filled[:, -1]].sum(axis=1) < 2).any():
        return None
    return [_cells(data, starts[at::width], sizes[at::width]) for at in range(width)]


def _cells(data: Values, starts: Ints, sizes: Ints) -> Values:
    longest = max(int(sizes.max()), 1)
    found = np.lib.stride_tricks.sliding_window_view(data, longest)[starts]
    found *= np.arange(longest, dtype=np.uint8) < sizes.astype(np.uint8)[:, None]
    return found.view(f"S{longest}").ravel()
