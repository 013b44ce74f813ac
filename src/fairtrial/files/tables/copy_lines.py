"""Rows copied out of a text by the lines that they came from."""

import io
import itertools
import re

from fairtrial.core.arrays import Ints
from fairtrial.files.table import Table
from fairtrial.files.text import Text


def copy_lines(table: Table, text: Text, rows: Ints) -> str:
    """Each row is copied character for character, after whatever stands above the first."""
    assert table.lines is not None
    any_end = table.reading.delimiter not in (None, "\n") or "\n" not in text.content
    lines = list(io.StringIO(text.content, newline="" if any_end else "\n"))
    if not lines[-1].endswith(("\n", "\r")):
        lines[-1] += re.findall(r"\r\n|\n|\r|$", lines[0])[0] or "\n"
    starts = sorted(line - 1 for line in (*table.lines, *table.omitted_lines))
    ends = dict(itertools.pairwise([*starts, len(lines)]))
    copied = lines[: starts[0]]
    for row in rows.tolist():
        start = table.lines[row] - 1
        copied += lines[start : ends[start]]
    return "".join(copied)
