"""Any table: a file, recognised by its content, or a value from Python."""

import dataclasses
import io
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.files.tables.arff import is_arff, read_arff
from fairtrial.files.tables.delimited import read_delimited
from fairtrial.files.tables.excel import is_workbook, read_workbook
from fairtrial.files.tables.find_header import check_distinct
from fairtrial.files.tables.libsvm import is_libsvm, read_libsvm
from fairtrial.files.tables.table import Table
from fairtrial.files.text import Text, decode, display_name, parse_json, read_bytes


def read_table(source: Any, reading: Reading, name: str = "the table") -> Table:
    """`name` is what messages call a table that is no file."""
    if isinstance(source, str | os.PathLike):
        return table_from_bytes(read_bytes(source), display_name(source), reading)
    return _from_python(
        source, reading, str(source.attrs.get("name", name)) if isinstance(source, pd.DataFrame) else name
    )


def is_binary(data: bytes) -> bool:
    return is_workbook(data) or (data.startswith(b"PAR1") and b"\0" in data)


def table_from_bytes(data: bytes, name: str, reading: Reading) -> Table:
    if is_workbook(data):
        return read_workbook(data, name, reading)
    if reading.sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {name} is none. Leave it out.")
    if is_binary(data):
        return _read_parquet(data, name, reading)
    return table_from_text(decode(data, name, reading.encoding), reading)


def table_from_text(text: Text, reading: Reading) -> Table:
    for recognises, read in ((is_arff, read_arff), (is_libsvm, read_libsvm), (Text.is_json, _read_json)):
        if recognises(text):
            return read(text, reading)
    return read_delimited(text, reading)


def _read_json(text: Text, reading: Reading) -> Table:
    """One object a line, or one array of objects. Nested keys become dotted names."""
    if text.content.lstrip().startswith("["):
        lines, records = None, parse_json(text.content, text.name)
        if not all(isinstance(record, dict) for record in records):
            raise InputError(f"{text.name} is a JSON array that holds more than objects. Write one object a row.")
    else:
        numbered = dict(text.json_lines())
        lines, records = list(numbered), list(numbered.values())
    rows = [_flat(record) for record in records]
    check_limit("columns", columns := len(set().union(*rows)), text.name)
    check_limit("bytes", columns * len(rows), f"The table in {text.name}")
    if not columns:
        raise InputError(f"{text.name} has no values. Write one object with keys for each row.")
    cells = pd.DataFrame(rows, dtype=object)
    return Table(text.name, cells, lines, reading, notices=text.notices)


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _read_parquet(data: bytes, name: str, reading: Reading) -> Table:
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
    return dataclasses.replace(_from_frame(frame, reading, name), given_names=None)


def _from_frame(frame: Any, reading: Reading, name: str) -> Table:
    if not len(frame):
        raise InputError(f"{name} has no rows. Give a table with one row for each item.")
    names = [str(label) for label in frame.columns]
    check_distinct(names, name)
    cells = frame.set_axis(names, axis=1).reset_index(drop=True)
    return Table(name, cells, None, reading, given_names=dict(zip(names, frame.columns, strict=True)))


def _from_python(source: Any, reading: Reading, name: str) -> Table:
    if type(source).__module__.startswith("polars") and hasattr(source, "get_columns"):
        # Column by column, since Polars' own conversion needs pyarrow.
        source = {column.name: column.to_numpy() for column in source.get_columns()}
    try:
        records = isinstance(source, list) and all(isinstance(row, Mapping) for row in source)
        if records or isinstance(source, pd.DataFrame | pd.Series | Mapping):
            return _from_frame(pd.DataFrame(source), reading, name)
        sparse = hasattr(source, "tocsr")
        array = source.tocsr() if sparse else np.asarray(source)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a table: {error}. Give a path, a frame or an array.") from None
    if array.ndim not in (1, 2) or not array.shape[0]:
        raise InputError(f"{name} has shape {array.shape}. Give a path, a frame, or an array of rows and columns.")
    rows = array.shape[0]
    names = tuple(str(position + 1) for position in range(array.shape[1] if array.ndim == 2 else 1))
    if not sparse and array.dtype.kind not in "biuf":
        cells = pd.DataFrame(np.array(source, dtype=object).reshape(rows, -1), columns=list(names), dtype=object)
        return Table(name, cells, None, reading)
    if np.isinf(array.data if sparse else array).any():
        raise InputError(f"{name} has an infinite value. Replace it with a number, or with NaN for missing.")
    matrix = array if sparse else array.reshape(rows, -1)
    return Table(name, pd.DataFrame(index=range(rows)), None, reading, matrix=matrix, matrix_names=names)
