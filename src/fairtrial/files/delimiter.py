"""Which mark cuts a text into cells, and the rows that it gives.

The mark is chosen here because the sniffers of pandas and its peers misread real files in silence.
"""

import csv
import functools
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.progress import reported

Row = tuple[int, list[str]]
"""A line number and its cells. A blank line has none."""

Quoting = dict[str, Any]
"""Keywords of `csv.reader`."""

SAMPLE_ROWS = 500
SAMPLE_CHARACTERS = 1 << 20
_HEAD_LINES = 50
_PIECE = 1 << 19


def guess_delimiter(content: str, among: str = "\t;|,", *, in_every_line: bool = False) -> str | None:
    """The mark that cuts the most rows into the same number of cells, or None if no mark cuts them.

    Of marks that do about as well, the first in `among` wins. A space stands for runs of spaces and tabs.
    With `in_every_line`, the answer is the best of the marks that each of the first lines holds, and never a space.
    """
    if in_every_line:
        among = _in_every_line(content, among)
    if not among:
        return None
    sample = content[:SAMPLE_CHARACTERS]
    unquoted = {"quoting": csv.QUOTE_NONE}
    shares = {mark: max(_agreement(sample, mark, {}), _agreement(sample, mark, unquoted)) for mark in among}
    # A title or a mended header costs the true delimiter a row or two; commas also hide in numbers and prose.
    best = next(mark for mark, share in shares.items() if share >= max(shares.values()) - 0.02)
    if best not in sample.lstrip().partition("\n")[0]:
        # A mark that cuts the header too wins over one that only stands within the cells, as between labels.
        best = next((mark for mark, share in shares.items() if share == 1), best)
    if in_every_line or shares[best] == 1:
        return best
    spaces = _agreement(sample, " ", {})
    if shares[best] >= 0.5 and spaces < 1:
        return best
    return " " if spaces >= 0.9 else None


def delimited_rows(content: str, delimiter: str, quoting: Quoting, name: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), min(len(content), 2**31 - 1)))
    lines: Iterator[str] = itertools.chain.from_iterable(
        io.StringIO(piece, newline="") for piece in pieces(content, name)
    )
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    as_written = functools.cache(lambda: list(io.StringIO(content, newline="")))
    reader = csv.reader(lines, delimiter=delimiter, **{"skipinitialspace": True, **quoting})
    line = 1
    try:
        for cells in reader:
            # As in pandas, a line of nothing but spaces is blank. One that holds a delimiter or "" is an empty row.
            blank = len(cells) == 1 and not cells[0].strip() and not as_written()[line - 1].strip()
            yield line, [] if blank else cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line} has a quote that does not close at the end of its cell. "
            'Close it, and write a quote inside a quoted cell as "".'
        ) from None


def pieces(content: str, name: str, start: int = 0, end: int | None = None) -> Iterator[str]:
    """Whole lines, many at a time. If working through them takes long, progress is shown."""
    cuts, end = [start], len(content) if end is None else end
    while cuts[-1] < end:
        cuts.append(content.find("\n", cuts[-1] + _PIECE, end) + 1 or end)
    texts = (content[first:last] for first, last in itertools.pairwise(cuts))
    return reported(texts, end - start, f"reading the characters of {name}", size=len)


def _agreement(sample: str, delimiter: str, quoting: Quoting) -> float:
    """The share of rows that have the commonest number of cells, if that is two or more."""
    rows = itertools.islice(delimited_rows(sample, delimiter, quoting, ""), SAMPLE_ROWS)
    widths = Counter(len(cells) for _, cells in rows if any(map(str.strip, cells)))
    return max((count for width, count in widths.items() if width > 1), default=0) / max(widths.total(), 1)


def _in_every_line(content: str, marks: str) -> str:
    """Lines end as in `Text.lines`, but only the first are cut out."""
    lines = (match[0] for match in re.finditer(r"[^\n]+" if "\n" in content else r"[^\r]+", content))
    head = list(itertools.islice(filter(str.strip, lines), _HEAD_LINES))
    return "".join(mark for mark in marks if head and all(mark in line for line in head))
