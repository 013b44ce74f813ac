"""Any table: a file, recognised by its content, or a value from Python."""

import os
from typing import Any

from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.tables.formats import binary_format, text_format
from fairtrial.files.tables.from_python import table_from_python
from fairtrial.files.text import Text, decode, display_name, read_bytes
from fairtrial.files.unused_reading import OF_CELLS, unused_reading


def read_table(source: Any, reading: Reading, name: str = "the table") -> Table:
    """`name` is what messages call a table that is no file."""
    if isinstance(source, str | os.PathLike):
        return table_from_bytes(read_bytes(source), display_name(source), reading)
    table = table_from_python(source, name, reading)
    if table.matrix is not None:
        return table.with_notices(*unused_reading(reading, (), "an array of numbers"))
    return table.with_notices(*unused_reading(reading, OF_CELLS, "a table from Python"))


def is_binary(data: bytes) -> bool:
    """Whether this is a table in one of the formats that are not text."""
    return binary_format(data) is not None


def declares_table(text: Text) -> bool:
    """Whether the content itself says that it is a table. Delimited text does not: it could be prose."""
    return text_format(text).declares_table


def table_from_bytes(data: bytes, name: str, reading: Reading) -> Table:
    binary = binary_format(data)
    if binary:
        return binary.read(data, name, reading).with_notices(*unused_reading(reading, binary.options, binary.noun))
    return table_from_text(decode(data, name, reading.encoding), reading)


def table_from_text(text: Text, reading: Reading) -> Table:
    known = text_format(text)
    return known.read(text, reading).with_notices(*unused_reading(reading, ("encoding", *known.options), known.noun))
