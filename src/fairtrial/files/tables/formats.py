"""The formats of tables: recognising and reading each, and copying some rows of a file in its own format.

A new format is one file and one entry of `FORMATS`. Its file imports pandas only where it reads,
so that recognising a file loads nothing heavy.
"""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairtrial.core.arrays import Ints
from fairtrial.core.options import Reading
from fairtrial.files.compression import packed_as_named, plain_name
from fairtrial.files.paths import is_path
from fairtrial.files.table import OF_CELLS, Table, copy_lines, unused_reading
from fairtrial.files.tables import arff, delimited, excel, frames, json_rows, libsvm, markdown
from fairtrial.files.tables.from_python import table_from_python
from fairtrial.files.text import Text, decode, display_name, read_bytes


def read_table(source: Any, reading: Reading, name: str = "the table") -> Table:
    """Read a path, a frame, an array or records. `name` is what messages call a table that is no file."""
    if is_path(source):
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


@dataclass(frozen=True)
class BinaryTableFormat:
    noun: str
    recognises: Callable[[bytes], bool]
    read: Callable[[bytes, str, Reading], Table]
    copy_rows: Callable[[Table, bytes, Ints], bytes]
    ending: str | None = None
    """The file ending of a copy of some rows, if it may differ from that of the original."""
    options: tuple[str, ...] = OF_CELLS
    """The fields of `Reading` that it uses."""


@dataclass(frozen=True)
class TextTableFormat:
    noun: str
    recognises: Callable[[Text], bool]
    read: Callable[[Text, Reading], Table]
    copy_rows: Callable[[Table, Text, Ints], str] = copy_lines
    declares_table: bool = True
    """Whether content that it recognises is surely a table, and not lines of prose."""
    options: tuple[str, ...] = OF_CELLS
    """The fields of `Reading` that it uses, besides the encoding."""


FORMATS: tuple[BinaryTableFormat | TextTableFormat, ...] = (
    BinaryTableFormat(
        "a workbook",
        excel.is_workbook,
        excel.read_workbook,
        excel.copy_rows,
        ending=".xlsx",
        options=("sheet", "header", *OF_CELLS),
    ),
    BinaryTableFormat("a Parquet file", frames.is_parquet, frames.read_parquet, frames.copy_parquet),
    BinaryTableFormat("a Feather file", frames.is_feather, frames.read_feather, frames.copy_feather),
    BinaryTableFormat("a Stata file", frames.is_stata, frames.read_stata, frames.copy_stata),
    TextTableFormat("an ARFF file", arff.is_arff, arff.read_arff, options=("dates",)),
    TextTableFormat("a LIBSVM file", libsvm.is_libsvm, libsvm.read_libsvm, options=()),
    TextTableFormat("JSON", Text.is_json, json_rows.read_json, json_rows.copy_rows),
    TextTableFormat("a Markdown table", markdown.is_markdown, markdown.read_markdown, options=("header", *OF_CELLS)),
    TextTableFormat(
        "delimited text",
        lambda _: True,
        delimited.read_delimited,
        declares_table=False,
        options=("header", "delimiter", *OF_CELLS),
    ),
)
"""The first that recognises a file reads it. The last takes any text."""


def binary_format(data: bytes) -> BinaryTableFormat | None:
    return next((entry for entry in FORMATS if isinstance(entry, BinaryTableFormat) and entry.recognises(data)), None)


def text_format(text: Text) -> TextTableFormat:
    return next(entry for entry in FORMATS if isinstance(entry, TextTableFormat) and entry.recognises(text))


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
