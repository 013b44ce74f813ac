"""Excel and OpenDocument workbooks. One sheet is read; sheets are never stacked."""

import io

from fairtrial.core.errors import InputError, choose, listing
from fairtrial.core.labels import label_text
from fairtrial.core.record import Notice
from fairtrial.files.grid import table_from_rows
from fairtrial.files.table import Reading, Table


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(data: bytes, name: str, reading: Reading) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = book.sheet_names
        wanted = str(1 if reading.sheet is None else reading.sheet)
        by_position = wanted.isdecimal() and 1 <= int(wanted) <= len(sheets)
        if by_position and (reading.sheet is None or wanted not in sheets):
            wanted = sheets[int(wanted) - 1]
        sheet = choose(wanted, sheets, f"{name} has no sheet")
        rows = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{name} is not a workbook that can be read ({error}). Save it as .xlsx or CSV.") from None
    notices = []
    if reading.sheet is None and len(sheets) > 1:
        message = (
            f"{name} has {len(sheets)} sheets ({listing(sheets)}). "
            f'Only the first, "{sheet}", was read; --sheet picks another.'
        )
        notices.append(Notice("first-sheet", message))
    cells = ([cell if isinstance(cell, str) else label_text(cell) for cell in row] for row in rows)
    return table_from_rows(name, enumerate(cells, 1), reading, notices)
