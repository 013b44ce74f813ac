"""A file with a value for each item, such as its document or speaker."""

import csv
from dataclasses import dataclass

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Location
from fairtrial.files.delimiter import guess_delimiter
from fairtrial.files.text import read_text


@dataclass(frozen=True)
class ItemFile:
    name: str
    lines: list[str]
    rows: list[list[str]]
    """The same lines, cut into cells."""
    notices: tuple[Notice, ...]

    def column(self, at: int) -> list[str]:
        return [row[at] if at < len(row) else "" for row in self.rows]


def read_item_file(path: Location, what: str, encoding: str | None, items: int) -> ItemFile:
    """Blank lines at its end are left out once it has a line for each of the `items`."""
    text = read_text(path, encoding)
    lines = text.lines()
    while len(lines) > items and not lines[-1].strip():
        lines.pop()
    mark = guess_delimiter(text.content, "\t;,", in_every_line=True)
    if mark is None or mark == "\t":
        return ItemFile(text.name, lines, [line.split(mark) for line in lines], text.notices)
    try:
        return ItemFile(text.name, lines, list(csv.reader(lines, delimiter=mark)), text.notices)
    except csv.Error as error:
        raise InputError(f"{text.name} cannot be read as a table: {error}. Give one {what} a line.") from None
