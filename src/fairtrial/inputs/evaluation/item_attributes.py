"""A value for each item, as `--group`, `--by` and `--weight` name it: COLUMN, FILE or FILE:N."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.wording import counted, listing
from fairtrial.files.outputs.from_python import source_of_values
from fairtrial.files.outputs.registry import is_path
from fairtrial.files.outputs.source import Source
from fairtrial.files.text import read_text
from fairtrial.files.values.cells import Cells, on_lines


def column_of(source: Source, name: object) -> Cells | None:
    if not isinstance(name, str):
        return None
    alike = [key for key in source.columns if key.casefold() == name.casefold()]
    if alike:
        return source.columns[name if name in alike else alike[0]]()
    return Cells(source.ids, source.output.place) if name.casefold() == "id" and source.ids else None


def unknown(flag: str, name: str, source: Source) -> InputError:
    hint = suggestion(name, source.columns) if source.columns else "Check the path."
    return InputError(
        f'--{flag} "{name}" is no file{f" and no column of {source.name}" * bool(source.columns)}. {hint}'
    )


def attribute(given: Any, flag: str, source: Source, encoding: str | None) -> Cells:
    """In the order of `source`."""
    if (column := column_of(source, given)) is not None:
        return column
    if not is_path(given):
        own = source_of_values(flag, given)
        if own.ids and source.ids and not ((own.counted_ids or source.counted_ids) and set(own.ids) != set(source.ids)):
            return _by_id(own.output, own.ids, source, flag)
        return _by_position(own.output, flag, source, "value")

    path, position = str(given), None
    start, _, end = path.rpartition(":")
    if start and end and not Path(path).exists():
        path, position = start, end
    if path != "-" and not Path(path).expanduser().exists():
        raise unknown(flag, path, source)
    return _from_file(path, position, flag, source, encoding)


def _from_file(path: str, position: str | None, flag: str, source: Source, encoding: str | None) -> Cells:
    text = read_text(path, encoding)
    lines = text.lines()
    while len(lines) > len(source) and not lines[-1].strip():
        lines.pop()
    marks = [mark for mark in "\t;," if lines and all(mark in line for line in lines[:50] if line)]
    try:
        rows = (
            list(csv.reader(lines, delimiter=marks[0]))
            if marks and marks[0] != "\t"
            else [line.split("\t" if marks else None) for line in lines]
        )
    except csv.Error as error:
        raise InputError(f"{text.name} cannot be read as a table: {error}. Give one {flag} a line.") from None
    fold = str.casefold if source.format == "trn" else str
    keys = [fold(row[0].strip()) if row else "" for row in rows]
    keyed = (
        source.ids is not None
        and len(rows) > 0
        and len(rows[0]) > 1
        and len(set(source.ids) & set(keys)) > len(source) / 2
    )

    header = [cell.strip().casefold() for cell in rows[0]] if rows else []
    named = position is not None and not position.isdecimal() and position.casefold() in header
    if position is not None and not named and not (position.isdecimal() and 1 <= int(position) <= len(header)):
        raise InputError(
            f"--{flag}: {text.name} has no column {position}. "
            f"Its first line has {counted(len(header), 'column')}: {listing(header)}."
        )
    at = (
        header.index(position.casefold())
        if position and named
        else int(position) - 1
        if position
        else 1
        if keyed
        else None
    )
    cells = on_lines(lines if at is None else [row[at] if at < len(row) else "" for row in rows], text.name)
    if keyed:
        return _by_id(cells, keys, source, text.name)
    titled = named or (len(rows) == len(source) + 1 and path.lower().endswith(".csv"))
    return _by_position(cells.take(np.arange(1, len(cells))) if titled else cells, text.name, source, "line")


def _by_id(cells: Cells, keys: list[str], source: Source, name: str) -> Cells:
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


def _by_position(cells: Cells, name: str, source: Source, noun: str) -> Cells:
    if len(cells) != len(source):
        raise InputError(
            f"{name} has {counted(len(cells), noun)} but there are {len(source):,} items. "
            "It needs one for each, in their order."
        )
    return cells
