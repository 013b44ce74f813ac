"""CSV, TSV and their dialects.

The dialect is decided here because the sniffers of pandas and its peers misread real files in silence.
"""

import csv
import dataclasses
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.files.tables.find_header import SAMPLE_ROWS, Row, table_from_rows
from fairtrial.files.tables.table import Table
from fairtrial.files.text import Text

_SPOKEN = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_SAMPLE_CHARACTERS = 1 << 20


def read_delimited(text: Text, reading: Reading) -> Table:
    content, delimiter = text.content, reading.delimiter
    if stated := re.match(r'"?sep=(.)"?[^\S\r\n]*(?=[\r\n])', content):
        content, delimiter = content[stated.end() :], delimiter or stated[1]
    delimiter = _SPOKEN.get(delimiter, delimiter) if delimiter else _delimiter(content)
    if len(delimiter) != 1 or delimiter in "\"'\r\n\\":
        raise InputError(f'--delimiter is "{delimiter}". Give one character, or "tab" or "space".')
    reading = dataclasses.replace(reading, delimiter=delimiter)
    if delimiter != " ":
        check_limit(
            "columns", re.split("[\r\n]", content[: 1 << 24].lstrip(), maxsplit=1)[0].count(delimiter), text.name
        )

    first_error: InputError | None = None
    for quoting in _quotings(content, delimiter):
        try:
            return table_from_rows(text.name, _rows(content, delimiter, quoting, text.name), reading, text.notices)
        except InputError as error:
            first_error = first_error or error
    assert first_error is not None
    raise first_error


def _rows(content: str, delimiter: str, quoting: dict[str, Any], name: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), min(len(content), 2**31 - 1)))
    lines: Iterator[str] = io.StringIO(content, newline="")
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **quoting)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line} has a quote that does not close at the end of its cell. "
            'Close it, and write a quote inside a quoted cell as "".'
        ) from None


def _delimiter(content: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def agreement(delimiter: str, quoting: dict[str, Any]) -> float:
        rows = itertools.islice(_rows(content[:_SAMPLE_CHARACTERS], delimiter, quoting, ""), SAMPLE_ROWS)
        widths = Counter(len(cells) for _, cells in rows if any(map(str.strip, cells)))
        return max((count for width, count in widths.items() if width > 1), default=0) / max(widths.total(), 1)

    quotings: list[dict[str, Any]] = [{}, {"quoting": csv.QUOTE_NONE}]
    shares = {mark: max(agreement(mark, quoting) for quoting in quotings) for mark in "\t;|,"}
    # A title or a mended header costs the true delimiter a row or two; commas also hide in numbers and prose.
    best = next(mark for mark, share in shares.items() if share >= max(shares.values()) - 0.02)
    if shares[best] >= 0.5 and (shares[best] == 1 or agreement(" ", {}) < 1):
        return best
    return " " if agreement(" ", {}) >= 0.9 else ","


def _quotings(content: str, delimiter: str) -> list[dict[str, Any]]:
    """The ways to read quotes, the likeliest first."""
    mark, sample = re.escape(delimiter), content[:_SAMPLE_CHARACTERS]

    def wrapped(quote: str) -> int:
        return len(re.findall(rf"(?:^|{mark}) ?{quote}[^{quote}\n]*{quote}(?={mark}|\r?$)", sample, re.MULTILINE))

    quote = "'" if wrapped("'") > max(wrapped('"'), sample.count("\n") / 2) else '"'
    strict = {"quotechar": quote, "strict": True}
    ways: list[dict[str, Any]] = [strict]
    if "\\" + quote in content:
        ways.append({**strict, "escapechar": "\\"})
    if delimiter == "\t":
        # Tabs seldom occur in text, so writers seldom quote: an opening quote may be just a character.
        plain = {"quoting": csv.QUOTE_NONE}
        lines = [line for line in re.split(r"\r\n|\r|\n", content) if line.strip()]
        even = len({line.count("\t") for line in lines}) == 1
        return (
            [plain]
            if even and any(cell.count('"') % 2 for line in lines for cell in line.split("\t"))
            else [*ways, plain]
        )
    if re.search(rf"{quote} +({mark}|\r?$)", sample, re.MULTILINE):
        ways.append({"quotechar": quote})
    return ways
