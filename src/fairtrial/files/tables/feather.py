"""Feather, which is Arrow's file format, through pyarrow, which is optional."""

import io
from typing import Any

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.tables.from_python import table_from_stored_frame


def is_feather(data: bytes) -> bool:
    return data.startswith(b"ARROW1\0\0")


def read_feather(data: bytes, name: str, reading: Reading) -> Table:
    try:
        import pyarrow
    except ImportError:
        raise InputError(f"{name} is Feather, which needs pyarrow. Install it: pip install pyarrow") from None
    try:
        frame = _arrow_table(data, name).to_pandas()
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name} is a damaged Feather file ({error}). Write it again.") from None
    return table_from_stored_frame(frame, name, reading)


def copy_rows(table: Table, data: bytes, rows: Ints) -> bytes:
    import pyarrow

    part, copy = _arrow_table(data, table.name).take(table.source_rows()[rows]), io.BytesIO()
    with pyarrow.ipc.new_file(copy, part.schema) as writer:
        writer.write_table(part)
    return copy.getvalue()


def _arrow_table(data: bytes, name: str) -> Any:
    """Batch by batch, since the file does not say how large it is once decompressed."""
    import pyarrow

    file = pyarrow.ipc.open_file(data)
    check_limit("columns", len(file.schema), name)
    batches, size = [], 0
    for at in range(file.num_record_batches):
        batches.append(file.get_batch(at))
        size += batches[-1].nbytes
        check_limit("bytes", size, f"{name}, once decompressed,")
    table = pyarrow.Table.from_batches(batches, file.schema)
    table.validate(full=True)
    return table
