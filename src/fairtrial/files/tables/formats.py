"""The formats of tables: how each is recognised, read and copied.

A new format is one file and one entry of `FORMATS`. Its file imports pandas only where it reads,
so that recognising a file loads nothing heavy.
"""

from collections.abc import Callable
from dataclasses import dataclass

from fairtrial.core.arrays import Ints
from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.tables import arff, delimited, excel, feather, json_rows, libsvm, markdown, parquet, stata
from fairtrial.files.tables.copy_lines import copy_lines
from fairtrial.files.text import Text
from fairtrial.files.unused_reading import OF_CELLS


@dataclass(frozen=True)
class BinaryFormat:
    noun: str
    recognises: Callable[[bytes], bool]
    read: Callable[[bytes, str, Reading], Table]
    copy_rows: Callable[[Table, bytes, Ints], bytes]
    ending: str | None = None
    """Of the name of a copy, where that is not the original's."""
    options: tuple[str, ...] = OF_CELLS
    """The fields of `Reading` that it uses."""


@dataclass(frozen=True)
class TextFormat:
    noun: str
    recognises: Callable[[Text], bool]
    read: Callable[[Text, Reading], Table]
    copy_rows: Callable[[Table, Text, Ints], str] = copy_lines
    declares_table: bool = True
    """Whether content that it recognises is surely a table, and not lines of prose."""
    options: tuple[str, ...] = OF_CELLS
    """The fields of `Reading` that it uses, besides the encoding."""


FORMATS: tuple[BinaryFormat | TextFormat, ...] = (
    BinaryFormat(
        "a workbook",
        excel.is_workbook,
        excel.read_workbook,
        excel.copy_rows,
        ending=".xlsx",
        options=("sheet", "header", *OF_CELLS),
    ),
    BinaryFormat("a Parquet file", parquet.is_parquet, parquet.read_parquet, parquet.copy_rows),
    BinaryFormat("a Feather file", feather.is_feather, feather.read_feather, feather.copy_rows),
    BinaryFormat("a Stata file", stata.is_stata, stata.read_stata, stata.copy_rows),
    TextFormat("an ARFF file", arff.is_arff, arff.read_arff, options=("dates",)),
    TextFormat("a LIBSVM file", libsvm.is_libsvm, libsvm.read_libsvm, options=()),
    TextFormat("JSON", Text.is_json, json_rows.read_json, json_rows.copy_rows),
    TextFormat("a Markdown table", markdown.is_markdown, markdown.read_markdown, options=("header", *OF_CELLS)),
    TextFormat(
        "delimited text",
        lambda _: True,
        delimited.read_delimited,
        declares_table=False,
        options=("header", "delimiter", *OF_CELLS),
    ),
)
"""The first that recognises a file reads it. The last takes any text."""


def binary_format(data: bytes) -> BinaryFormat | None:
    return next((entry for entry in FORMATS if isinstance(entry, BinaryFormat) and entry.recognises(data)), None)


def text_format(text: Text) -> TextFormat:
    return next(entry for entry in FORMATS if isinstance(entry, TextFormat) and entry.recognises(text))
