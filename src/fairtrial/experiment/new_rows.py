"""The table that a saved model is to predict, read in the form of its training file and under the same names."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.tables.read import read_table
from fairtrial.files.values.learned_columns import LearnedColumn

Columns = Mapping[str, LearnedColumn]


def read_new_rows(data: Any, columns: Columns, trained: Reading) -> Table:
    """With a row for each that pandas would see, so that predictions can be put beside the rows."""
    reading = dataclasses.replace(trained, expected=tuple(map(str.strip, columns)), keeps_rows=True)
    try:
        table = _with_columns(read_table(data, reading), columns, trained)
    except InputError:
        if reading.delimiter is None:
            raise
        # The file may have been saved by another program than the training file.
        table = _with_columns(read_table(data, dataclasses.replace(reading, delimiter=None)), columns, trained)
    return table.with_empty_rows()


def _with_columns(table: Table, columns: Columns, trained: Reading) -> Table:
    labels = (table.given_names or {}).values()
    if labels and all(isinstance(label, int) for label in labels) and _counts_from_one(columns, trained):
        # pandas counts the columns of a file with no header from 0, and we from 1.
        names = {str(place): str(at + 1) for at, place in enumerate(trained.places)}
        names = names or {str(label): str(label + 1) for label in labels}
        table = dataclasses.replace(table, cells=table.cells.filter(list(names)).rename(columns=names))
    spellings = {name.strip().casefold(): name for name in table.names if name not in columns}
    cells = table.cells.copy(deep=False)
    for name, column in columns.items():
        if name in table.names:
            continue
        if (spelling := spellings.get(name.strip().casefold())) is None and column.constant is None:
            raise InputError(f'{table.name} has no column "{name}", which the model was trained on. Add it.')
        cells[name] = column.constant if spelling is None else table.column(spelling)
    return dataclasses.replace(table, cells=cells)


def _counts_from_one(columns: Columns, trained: Reading) -> bool:
    named_by_pandas = any(isinstance(column.label, int) for column in columns.values())
    return "0" not in columns and not named_by_pandas and not trained.header
