"""A value for each item, as `--group`, `--by` and `--weight` name it: COLUMN, FILE or FILE:N."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.factor import Factor
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading
from fairtrial.core.wording import counted, listing
from fairtrial.files.compression import plain_name
from fairtrial.files.outputs.from_python import rows_of_values
from fairtrial.files.outputs.item_file import ItemFile, read_item_file
from fairtrial.files.outputs.rows import Rows
from fairtrial.files.paths import is_path
from fairtrial.files.values.cells import Cells, on_lines

Order = Literal["same", "start", "none"]
"""Whether values without ids can follow the items: one for one, with more for items to come, or not at all."""


def unknown(flag: str, name: str, columns: Collection[str], table: str) -> InputError:
    if not columns:
        return InputError(f'--{flag} "{name}" is no file. Check the path.')
    return InputError(f'--{flag} "{name}" is no file and no column of {table}. {suggestion(name, columns)}')


def column_of(source: Rows, name: str, flag: str) -> Cells:
    if (spelling := source.spelling(name)) is None:
        raise unknown(flag, name, source.columns, source.name)
    return source.columns[spelling]()


def attribute(
    given: Any, flag: str, source: Rows, encoding: str | None, notices: list[Notice], *, order: Order = "same"
) -> Cells:
    """In the order of `source`. What is to be said of how a file was read is added to `notices`."""
    if source.spelling(given) is not None:
        return column_of(source, given, flag)
    if isinstance(given, str) and given.casefold() == "id" and source.ids:
        return Cells(source.ids, source.output.place)
    if not is_path(given):
        values = rows_of_values(flag, given)
        only_counted = values.counted_ids or source.counted_ids
        if values.ids and source.ids and (not only_counted or set(values.ids) == set(source.ids)):
            return _by_id(values.output, values.ids, source, flag)
        return _by_position(values.output, flag, source, "value", order)

    path, position = str(given), None
    start, _, end = path.rpartition(":")
    if start and end and not Path(path).exists():
        path, position = start, end
    if path != "-" and not Path(path).expanduser().exists():
        raise unknown(flag, path, source.columns, source.name)
    file = read_item_file(path, flag, encoding, len(source))
    notices += file.notices
    return _from_file(file, position, flag, source, order)


def ranks_in_time(labels: Factor, name: str, reading: Reading) -> Ints:
    """From each item's date or number. Equal times share a rank."""
    import pandas as pd

    from fairtrial.files.tables.from_python import table_from_python
    from fairtrial.files.values.column_kinds import read_column

    table = table_from_python(
        pd.DataFrame({name: list(labels.labels)}), "--time", Reading(decimal=reading.decimal, dates=reading.dates)
    )
    column = read_column(table, name)
    if column.digit_codes:
        column = read_column(table, name, "number")
    if column.kind not in ("number", "date") or column.missing.any():
        odd = labels.labels[int(column.missing.argmax())]
        raise InputError(
            f'--time "{name}" has values such as "{odd}", which are neither all numbers nor all dates, so the items '
            "cannot be put in order. Write dates as 2024-01-31."
        )
    return np.asarray(np.unique(column.values, return_inverse=True)[1][labels.codes])


def _from_file(file: ItemFile, position: str | None, flag: str, source: Rows, order: Order) -> Cells:
    rows = file.rows
    keys = [row[0].strip() if row else "" for row in rows]
    if source.format.ignores_case:
        keys = list(map(str.casefold, keys))
    header = [cell.strip().casefold() for cell in rows[0]] if rows else []
    keyed = len(header) > 1 and len(set(source.ids or ()) & set(keys)) > len(source) / 2
    named = False
    if position is None:
        at = 1 if keyed else None
    elif position.isdecimal() and 1 <= int(position) <= len(header):
        at = int(position) - 1
    elif not position.isdecimal() and position.casefold() in header:
        at, named = header.index(position.casefold()), True
    else:
        raise InputError(
            f"--{flag}: {file.name} has no column {position}. "
            f"Its first line has {counted(len(header), 'column')}: {listing(header)}."
        )
    cells = on_lines(file.lines if at is None else file.column(at), file.name)
    if keyed:
        return _by_id(cells, keys, source, file.name)
    is_csv = plain_name(file.name).lower().endswith(".csv")
    if order == "start" and is_csv and not named and len(rows) > len(source):
        raise InputError(
            f"{file.name} is longer than the results so far, so nothing shows whether it has a header. "
            f"Name its column, as in --{flag} FILE:NAME, or give it ids."
        )
    titled = named or (len(rows) == len(source) + 1 and is_csv)
    return _by_position(cells.take(np.arange(1, len(cells))) if titled else cells, file.name, source, "line", order)


def _by_id(cells: Cells, keys: Sequence[str], source: Rows, name: str) -> Cells:
    places: dict[str, int] = {}
    for at, key in enumerate(keys):
        if key and cells.values[places.setdefault(key, at)] != cells.values[at]:
            raise InputError(f'{cells.place(at)} gives the id "{key}" a second value. Keep one.')
    for at, key in enumerate(source.ids or ()):
        if key not in places:
            raise InputError(
                f'{name} has nothing for the id "{key}" of {source.output.place(at)}. Every item needs an entry.'
            )
    return cells.take(np.array([places[key] for key in source.ids or ()]))


def _by_position(cells: Cells, name: str, source: Rows, noun: str, order: Order) -> Cells:
    if order == "none":
        raise InputError(f"No system has all the items, so {name} cannot follow their order. Give it ids.")
    if order == "start" and len(cells) > len(source):
        return cells.take(np.arange(len(source)))
    if len(cells) != len(source):
        raise InputError(
            f"{name} has {counted(len(cells), noun)} but there are {len(source):,} items. "
            "It needs one for each, in their order."
        )
    return cells
