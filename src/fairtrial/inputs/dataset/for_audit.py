"""Files to audit or split: tables, or lines of text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.audit_rows import AuditRows
from fairtrial.core.dataset import Dataset, Inputs
from fairtrial.core.errors import InputError, choose
from fairtrial.core.options import Reading, names
from fairtrial.core.plan import Layout
from fairtrial.core.raw_options import ReadingOptions, RowOptions, mentioned, picked
from fairtrial.files.outputs.registry import exists, is_path
from fairtrial.files.outputs.source import OUTPUT, Source
from fairtrial.files.tables.arff import is_arff
from fairtrial.files.tables.libsvm import is_libsvm
from fairtrial.files.tables.read import is_binary, read_table, table_from_bytes, table_from_text
from fairtrial.files.tables.table import Table
from fairtrial.files.text import Text, decode, display_name, read_bytes
from fairtrial.files.values.cells import on_lines
from fairtrial.files.values.classes import encode_classes
from fairtrial.files.values.groups import captured, group_codes
from fairtrial.files.values.parse_numbers import is_number
from fairtrial.inputs.dataset.features import Stack, read_features
from fairtrial.inputs.dataset.load import group_numbers, time_ranks
from fairtrial.inputs.dataset.targets import infer_task
from fairtrial.inputs.evaluation.item_attributes import attribute

TEXT = "text"
"""The one column of a file of lines."""


def read_rows_file(source: Any, options: RowOptions, like: Table | None = None) -> tuple[Table, bytes | None]:
    """The table, and the bytes that it came from. A second file is read `like` the first."""
    reading = Reading(
        **picked(options, ReadingOptions),
        expected=(*mentioned(options, "target", "group", "time", "ignore"), *(like.names if like else ())),
    )
    if not is_path(source):
        flat = isinstance(source, list | tuple) or getattr(source, "ndim", None) == 1
        if flat and all(isinstance(line, str) for line in source):
            return _lines("the test lines" if like else "the lines", list(source)), None
        return read_table(source, reading, "the test table" if like else "the table"), None
    data, name = read_bytes(source), display_name(source)
    if is_binary(data):
        return table_from_bytes(data, name, reading), data
    text = decode(data, name, reading.encoding)
    asked = options.get("format") and choose(options["format"], ("table", "lines"), "There is no --format")
    tabular = asked == "table" if asked else like.reading.delimiter != "\n" if like else _is_table(text, options)
    return table_from_text(text, reading) if tabular else _lines(name, text.lines()), data


def _lines(name: str, lines: list[str]) -> Table:
    if not lines:
        raise InputError(f"{name} is empty. It needs one line for each item.")
    cells = pd.DataFrame({TEXT: pd.Series(lines, dtype=object)})
    return Table(name, cells, range(1, len(lines) + 1), Reading(delimiter="\n"), {TEXT: "text"})


def _is_table(text: Text, options: RowOptions) -> bool:
    if options.keys() & {"target", "time", "delimiter", "header"} or (
        "group" in options and not any(map(exists, (str(options["group"]), str(options["group"]).rpartition(":")[0])))
    ):
        return True
    if text.is_json() or is_arff(text) or is_libsvm(text) or re.search(r"\.[ct]sv(\.gz)?$", text.name, re.IGNORECASE):
        return True
    head = [line for line in Text("", text.content[:100_000]).lines()[:50] if line.strip()]
    cut_alike = [mark for mark in "\t;|," if len({line.count(mark) for line in head}) == 1 and mark in head[0]]
    return any(mark == "\t" or any(is_number(cell.strip()) for cell in head[-1].split(mark)) for mark in cut_alike)


def audit_rows(tables: Sequence[Table], options: RowOptions) -> AuditRows:
    main = tables[0]
    roles = {
        role: main.find(name)
        for role in ("target", "group", "time")
        if (name := dict(options).get(role, main.usual_target if role == "target" else None)) is not None
    }
    stack, target, classes = Stack(tables, [np.ones(len(table), dtype=bool) for table in tables]), None, None
    if "target" in roles:
        classify = infer_task(main, roles["target"], options.get("task"))[0] == "classification"
        # A blind test file may come without its answers.
        labelled = [table for table in tables if roles["target"].casefold() in map(str.casefold, table.names)]
        column = Stack(labelled, stack.kept[: len(labelled)]).column(
            roles["target"], "category" if classify else "number"
        )
        known = np.flatnonzero(~column.missing)
        classes = encode_classes(column.values[known]) if classify else None
        target = np.full(sum(map(len, tables)), np.nan)
        target[known] = classes.codes if classes else column.values[known]
    dropped = {name: role for role, name in roles.items()} | dict.fromkeys(
        map(main.find, names(options.get("ignore"))), "ignored"
    )
    features = read_features(stack, dropped, [TEXT] * (main.reading.delimiter == "\n"), {})
    rows = np.arange(sum(map(len, tables)))
    layout = Layout(
        rows[: len(main)],
        class_names=classes.names if classes else (),
        groups=group_numbers(stack, roles.get("group"), options.get("group_pattern")),
        times=time_ranks(stack, roles.get("time")),
        test=rows[len(main) :] if len(tables) > 1 else None,
    )
    ids = tuple(name for name, why in features.dropped.items() if why == "id-column")
    return AuditRows(features.inputs, features.names, ids, target, layout, stack.place)


def rows_of(dataset: Dataset) -> AuditRows:
    ids = tuple(entry["column"] for entry in dataset.facts["dropped"] if entry["reason"] == "id-column")
    return AuditRows(
        dataset.inputs,
        dataset.features,
        ids,
        dataset.truth.astype(float),
        dataset.layout,
        lambda row: f"row {dataset.row_numbers[row]}",
    )


def parallel_rows(sources: Sequence[Any], options: RowOptions) -> tuple[list[tuple[Table, bytes | None]], AuditRows]:
    """One table; or files of lines side by side, each as a column, whose groups come from a further file."""
    if len(sources) > 1 and (flags := options.keys() & {"target", "time"}):
        raise InputError(
            f"--{min(flags)} names a column of one table, and several files are parallel text. Give one file."
        )
    files = [
        read_rows_file(source, {**options, "format": "lines"} if len(sources) > 1 else options) for source in sources
    ]
    first = files[0][0]
    if first.reading.delimiter != "\n":
        if first.matrix is not None and files[0][1] is None:
            raise InputError("split copies a file or a frame, and this is an array. Put it in a frame.")
        return files, audit_rows([first], options)
    for table, _ in files:
        if len(table) != len(first):
            raise InputError(
                f"{table.name} has {len(table):,} lines but {first.name} has {len(first):,}. "
                "Parallel files need one line for each item."
            )
    frame, groups = pd.DataFrame({str(at): table.cells[TEXT] for at, (table, _) in enumerate(files)}), None
    if "group" in options:
        lines = Source(first.name, "lines", {OUTPUT: on_lines(range(len(first)), first.name)})
        cells = attribute(options["group"], "group", lines, options.get("encoding"))
        groups = group_codes(captured(cells.filled("group"), options.get("group_pattern"), cells.place))
    inputs = Inputs(frame, dict.fromkeys(frame, "text"))
    return files, AuditRows(inputs, inputs.names, (), None, Layout(np.arange(len(first)), groups=groups), first.place)
