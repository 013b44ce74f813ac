"""Some rows of a file, in that file's own format and with their cells unchanged."""

import csv
from pathlib import Path

from fairtrial.core.arrays import Ints
from fairtrial.files.compression import packed_as_named, plain_name
from fairtrial.files.table import Table
from fairtrial.files.tables.read import binary_format, text_format
from fairtrial.files.text import decode


def ending_of(table: Table, data: bytes | None) -> str:
    """What the name of a copy should end in."""
    if data is None:
        return ".txt" if _is_plain_lines(table) else ".csv"
    binary = binary_format(data)
    if binary and binary.ending:
        return binary.ending
    name = Path(table.name).name
    plain = plain_name(name)
    return Path(plain).suffix + name.removeprefix(plain)


def copy_of(table: Table, data: bytes | None, rows: Ints, name: str) -> bytes:
    """`data` is the file that the table came from, and `name` that of the copy."""
    content = _from_cells(table, rows) if data is None else _from_file(table, data, rows)
    return packed_as_named(content, name)


def _from_cells(table: Table, rows: Ints) -> bytes:
    part = table.cells.iloc[rows]
    if _is_plain_lines(table):
        return "".join(f"{line}\n" for line in part.iloc[:, 0]).encode()
    return str(part.to_csv(index=False, quoting=csv.QUOTE_MINIMAL)).encode()


def _from_file(table: Table, data: bytes, rows: Ints) -> bytes:
    if binary := binary_format(data):
        return binary.copy_rows(table, data, rows)
    text = decode(data, table.name, table.reading.encoding)
    return text_format(text).copy_rows(table, text, rows).encode(text.encoding)


def _is_plain_lines(table: Table) -> bool:
    return table.reading.delimiter == "\n"
