"""Frames, arrays, records and mappings of columns as tables."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.options import Reading
from fairtrial.files.table import Table, check_distinct
from fairtrial.files.values.column_names import tells_rows_apart


def table_from_python(source: Any, name: str, reading: Reading) -> Table:
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        name = str(source.attrs.get("name", name))
    if type(source).__module__.startswith("polars") and hasattr(source, "get_columns"):
        # Column by column, since Polars' own conversion needs pyarrow.
        source = {column.name: column.to_numpy() for column in source.get_columns()}
    try:
        records = isinstance(source, list) and all(isinstance(row, Mapping) for row in source)
        if records or isinstance(source, pd.DataFrame | pd.Series | Mapping):
            table = table_from_frame(pd.DataFrame(source), name, reading)
            # Records and plain lists have no index of their own.
            columns = source.values() if isinstance(source, Mapping) else [source]
            indexed = any(isinstance(column, pd.DataFrame | pd.Series | Mapping) for column in columns)
            return table if indexed else dataclasses.replace(table, index=None)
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


def table_from_frame(frame: Any, name: str, reading: Reading) -> Table:
    """A level of the index becomes a column if the user has mentioned it."""
    if not len(frame):
        raise InputError(f"{name} has no rows. Give a table with one row for each item.")
    index = frame.index
    frame = _with_levels(frame, {text.casefold() for text in reading.expected})
    names = [str(label) for label in frame.columns]
    check_distinct(names, name)
    cells = frame.set_axis(names, axis=1).reset_index(drop=True)
    return Table(name, cells, None, reading, given_names=dict(zip(names, frame.columns, strict=True)), index=index)


def table_from_stored_frame(frame: Any, name: str, reading: Reading) -> Table:
    """A level of its index is also a column if its name says what a row is, as it is to every reader but pandas."""
    levels = {level.casefold() for level in frame.index.names if tells_rows_apart(level)}
    return dataclasses.replace(table_from_frame(_with_levels(frame, levels), name, reading), given_names=None)


def _with_levels(frame: Any, wanted: set[str]) -> Any:
    wanted = wanted - {str(label).casefold() for label in frame.columns}
    levels = [at for at, level in enumerate(frame.index.names) if level is not None and str(level).casefold() in wanted]
    return frame.reset_index(level=levels) if levels else frame
