"""Parquet, through pyarrow, which is optional."""

import io

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.tables.from_python import table_from_stored_frame


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and b"\0" in data


def read_parquet(data: bytes, name: str, reading: Reading) -> Table:
    import pandas as pd

    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise InputError(f"{name} is Parquet, which needs pyarrow. Install it: pip install pyarrow") from None
    try:
        layout = parquet.ParquetFile(io.BytesIO(data)).metadata
        check_limit("columns", layout.num_columns, name)
        stored = sum(layout.row_group(at).total_byte_size for at in range(layout.num_row_groups))
        check_limit("bytes", max(stored, 2 * layout.num_rows * layout.num_columns), f"{name}, once decompressed,")
        frame = pd.read_parquet(io.BytesIO(data))
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Write it again.") from None
    return table_from_stored_frame(frame, name, reading)


def copy_rows(table: Table, data: bytes, rows: Ints) -> bytes:
    from pyarrow import parquet

    copy = io.BytesIO()
    parquet.write_table(parquet.read_table(io.BytesIO(data)).take(table.source_rows()[rows]), copy)
    return copy.getvalue()
