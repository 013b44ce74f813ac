"""The formats of tables: how each is recognised, read and copied.

A new format is one file and one entry of `FORMATS`. Its file imports pandas only where it reads,
so that recognising a file loads nothing heavy.
"""

from collections.abc import Callable
from dataclasses import dataclass

from fairtrial.core.arrays import Ints
from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.tables import arff, delimited, excel, json_rows, libsvm, parquet
from fairtrial.files.tables.copy_lines import copy_lines
from fairtrial.files.text import Text


@dataclass(frozen=True)
class BinaryFormat:
    recognises: Callable[[bytes], bool]
    read: Callable[[bytes, str, Reading], Table]
    copy_rows: Callable[[Table, bytes, Ints], bytes]
    ending: str | None = None
    """Of the name of a copy, where that is not the original's."""
    has_sheets: bool = False


@dataclass(frozen=True)
class TextFormat:
    recognises: Callable[[Text], bool]
    read: Callable[[Text, Reading], Table]
    copy_rows: Callable[[Table, Text, Ints], str] = copy_lines
    declares_table: bool = True
    """Whether content that it recognises is surely a table, and not lines of prose."""


FORMATS: tuple[BinaryFormat | TextFormat, ...] = (
    BinaryFormat(excel.is_workbook, excel.read_workbook, excel.copy_rows, ending=".xlsx", has_sheets=True),
    BinaryFormat(parquet.is_parquet, parquet.read_parquet, parquet.copy_rows),
    TextFormat(arff.is_arff, arff.read_arff),
    TextFormat(libsvm.is_libsvm, libsvm.read_libsvm),
    TextFormat(Text.is_json, json_rows.read_json, json_rows.copy_rows),
    TextFormat(lambda _: True, delimited.read_delimited, declares_table=False),
)
"""The first that recognises a file reads it. The last takes any text."""


def binary_format(data: bytes) -> BinaryFormat | None:
    return next((entry for entry in FORMATS if isinstance(entry, BinaryFormat) and entry.recognises(data)), None)


def text_format(text: Text) -> TextFormat:
    return next(entry for entry in FORMATS if isinstance(entry, TextFormat) and entry.recognises(text))
