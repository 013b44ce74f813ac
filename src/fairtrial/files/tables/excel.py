"""Excel and OpenDocument workbooks. One sheet is read; sheets are never stacked."""

import contextlib
import io
import re
import zipfile
import zlib
from typing import Any

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError, choose
from fairtrial.core.limits import check_limit
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.compression import archived_files
from fairtrial.files.table import Table
from fairtrial.files.tables.find_header import table_from_rows


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def _sheet_values(data: bytes, name: str, reading: Reading) -> tuple[str, list[str], list[list[Any]]]:
    """The name of the sheet that is meant, the names of all, and its rows."""
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    _check_size(data, name)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = book.sheet_names
        wanted = str(1 if reading.sheet is None else reading.sheet)
        by_position = wanted.isdecimal() and 1 <= int(wanted) <= len(sheets)
        if by_position and (reading.sheet is None or wanted not in sheets):
            wanted = sheets[int(wanted) - 1]
        sheet = choose(wanted, sheets, f"{name} has no sheet")
        try:
            content = book.get_sheet_by_name(sheet, load_merged_cells=True)
            merged = content.merged_cell_ranges
        except MergedCellsNotSupported:  # In OpenDocument.
            content, merged = book.get_sheet_by_name(sheet, load_merged_cells=False), None
        rows = content.to_python(skip_empty_area=False)
        _fill_merged(rows, merged or [])
    except CalamineError as error:
        files = archived_files(data)
        if files and all(file.endswith(".npy") for file in files):
            raise InputError(
                f"{name} holds NumPy arrays, and no table. Give it to compare, or to rank with --average iqm."
            ) from None
        if files and not {"[Content_Types].xml", "mimetype"} & set(files):
            raise InputError(
                f"{name} is a zip archive of {len(files):,} files ({listing(files, 4)}). Unpack it, and name one."
            ) from None
        raise InputError(f"{name} is not a workbook that can be read ({error}). Save it as .xlsx or CSV.") from None
    return sheet, sheets, rows


def _fill_merged(rows: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell that spans rows belongs to each of them. One that spans columns is a title, or heads a group."""
    filled = [any(cell != "" for cell in row) for row in rows]
    for (top, column), (bottom, _) in ranges:
        for row in range(top + 1, min(bottom + 1, len(rows))):
            if filled[row] and column < len(rows[row]):
                rows[row][column] = rows[top][column]


def read_workbook(data: bytes, name: str, reading: Reading) -> Table:
    sheet, sheets, rows = _sheet_values(data, name, reading)
    notices = []
    if reading.sheet is None and len(sheets) > 1:
        message = (
            f"{name} has {len(sheets)} sheets ({listing(sheets)}). "
            f'Only the first, "{sheet}", was read; --sheet picks another.'
        )
        notices.append(Notice("first-sheet", message))
    cells = ([cell if isinstance(cell, str) else label_text(cell) for cell in row] for row in rows)
    return table_from_rows(name, enumerate(cells, 1), reading, notices)


def copy_rows(table: Table, data: bytes, rows: Ints) -> bytes:
    """Values, and no formatting or formulas."""
    from openpyxl import Workbook

    assert table.lines is not None
    title, _, values = _sheet_values(data, table.name, table.reading)
    book = Workbook()
    book.active.title = title
    above = values[: min([table.lines[0], *table.omitted_lines]) - 1]
    chosen = [values[table.lines[row] - 1] for row in rows]
    for at, row in enumerate(above + chosen, 1):
        for column, value in enumerate(row, 1):
            cell = book.active.cell(at, column, None if value == "" else value)
            if isinstance(value, str) and value:
                cell.data_type = "s"
    copy = io.BytesIO()
    book.save(copy)
    return copy.getvalue()


def _check_size(data: bytes, name: str) -> None:
    """A small workbook can unpack to gigabytes, or name one far corner of a sheet that is then held whole."""
    with (
        contextlib.suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, UnicodeError),
        zipfile.ZipFile(io.BytesIO(data)) as book,
    ):
        check_limit("bytes", sum(entry.file_size for entry in book.infolist()), f"{name}, once decompressed,")
        for sheet in (book.read(path) for path in book.namelist() if path.startswith("xl/worksheets/")):
            rows = max(map(int, re.findall(rb'c r="[A-Z]{1,3}(\d{1,9})"[^>/]*>', sheet)), default=0)
            names = set(re.findall(rb'c r="([A-Z]{1,3})\d+"[^>/]*>', sheet))
            columns = max(map(_column_number, names), default=0)
            check_limit("bytes", 16 * rows * columns, f"A sheet of {name}")


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))
