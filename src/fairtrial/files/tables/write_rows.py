"""Some rows of a file, in that file's own format and with their cells unchanged."""

import csv
import gzip
import io
import json
import re
from pathlib import Path

from fairtrial.core.arrays import Ints
from fairtrial.files.tables.excel import is_workbook, sheet_values
from fairtrial.files.tables.read import is_binary
from fairtrial.files.tables.table import Table
from fairtrial.files.text import decode


def ending_of(table: Table, data: bytes | None) -> str:
    """What the name of a copy should end in."""
    if data is None:
        return ".txt" if table.reading.delimiter == "\n" else ".csv"
    if is_workbook(data):
        return ".xlsx"
    name = Path(table.name).name
    return Path(name.removesuffix(".gz")).suffix + ".gz" * name.endswith(".gz")


def copy_of(table: Table, data: bytes | None, rows: Ints, name: str) -> bytes:
    """`data` is the file that the table came from, and `name` that of the copy."""
    if data is None:
        part = table.cells.iloc[rows]
        content = (
            "".join(f"{line}\n" for line in part.iloc[:, 0])
            if table.reading.delimiter == "\n"
            else part.to_csv(index=False, quoting=csv.QUOTE_MINIMAL)
        ).encode()
    elif is_workbook(data):
        content = _workbook(table, data, rows)
    elif is_binary(data):
        from pyarrow import parquet

        parquet.write_table(parquet.read_table(io.BytesIO(data)).take(rows), buffer := io.BytesIO())
        content = buffer.getvalue()
    else:
        content = _text(table, data, rows)
    return gzip.compress(content, mtime=0) if name.endswith(".gz") else content


def _text(table: Table, data: bytes, rows: Ints) -> bytes:
    """Each row is copied character for character, after whatever stands above the first."""
    text = decode(data, table.name, table.reading.encoding)
    if table.lines is None:
        records = json.loads(text.content)
        return json.dumps([records[row] for row in rows], ensure_ascii=False, indent=1).encode(text.encoding)
    any_end = table.reading.delimiter not in (None, "\n") or "\n" not in text.content
    lines = list(io.StringIO(text.content, newline="" if any_end else "\n"))
    if not lines[-1].endswith(("\n", "\r")):
        lines[-1] += re.findall(r"\r\n|\n|\r|$", lines[0])[0] or "\n"
    starts = [*(line - 1 for line in table.lines), len(lines)]
    return "".join(
        [*lines[: starts[0]], *(line for row in rows.tolist() for line in lines[starts[row] : starts[row + 1]])]
    ).encode(text.encoding)


def _workbook(table: Table, data: bytes, rows: Ints) -> bytes:
    """Values, and no formatting or formulas."""
    from openpyxl import Workbook

    assert table.lines is not None
    title, _, values = sheet_values(data, table.name, table.reading)
    book = Workbook()
    book.active.title = title
    for at, row in enumerate([*values[: table.lines[0] - 1], *(values[table.lines[row] - 1] for row in rows)], 1):
        for column, value in enumerate(row, 1):
            cell = book.active.cell(at, column, None if value == "" else value)
            if isinstance(value, str) and value:
                cell.data_type = "s"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()
