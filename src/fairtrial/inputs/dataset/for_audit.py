"""Files to audit or split: tables, or lines of text."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairtrial.core.dataset import AuditRows, Dataset, Inputs
from fairtrial.core.errors import InputError, choose
from fairtrial.core.factor import Factor
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading, RowOptions, mentioned
from fairtrial.core.plan import Layout, TargetForm
from fairtrial.files.compression import plain_name
from fairtrial.files.delimiter import guess_delimiter
from fairtrial.files.outputs.registry import PLAIN, TABLE
from fairtrial.files.outputs.rows import OUTPUT, Rows
from fairtrial.files.paths import exists, is_path
from fairtrial.files.table import Table, unused_reading
from fairtrial.files.tables.formats import declares_table, is_binary, read_table, table_from_bytes, table_from_text
from fairtrial.files.tables.summary_rows import without_summary_rows
from fairtrial.files.text import Text, decode, display_name, read_bytes
from fairtrial.files.values.cells import on_lines
from fairtrial.files.values.labels import captured, encode_classes
from fairtrial.files.values.parsing import is_number
from fairtrial.inputs.dataset.features import Stack, read_features
from fairtrial.inputs.dataset.special_columns import asked_task, infer_task, with_groups_and_times
from fairtrial.inputs.dataset.targets import form_of, named_columns, names_in, several_targets
from fairtrial.inputs.item_attributes import attribute

TEXT = "text"
"""The one column of a file of lines."""


class RowsFile(NamedTuple):
    table: Table
    content: bytes | None
    """The bytes that it came from, if it was a file."""


def read_rows_file(source: Any, options: RowOptions, like: Table | None = None) -> RowsFile:
    """A second file is read `like` the first."""
    table, content = _every_row(source, options, like)
    if _is_lines(table):
        used = () if content is None else ("encoding",)
        return RowsFile(
            table.with_notices(*unused_reading(options.reading, used, "text with one item a line")), content
        )
    return RowsFile(without_summary_rows(table, naming=(), asks=False), content)


def _every_row(source: Any, options: RowOptions, like: Table | None) -> RowsFile:
    roles = options.roles
    expected = (
        *mentioned(*names_in(roles.target), roles.group, roles.time, roles.ignore),
        *(like.names if like else ()),
    )
    reading = dataclasses.replace(options.reading, expected=expected)
    if not is_path(source):
        flat = isinstance(source, list | tuple) or getattr(source, "ndim", None) == 1
        if flat and all(isinstance(line, str) for line in source):
            return RowsFile(_lines("the test lines" if like else "the lines", list(source)), None)
        return RowsFile(read_table(source, reading, "the test table" if like else "the table"), None)
    data, name = read_bytes(source), display_name(source)
    if is_binary(data):
        return RowsFile(table_from_bytes(data, name, reading), data)
    text = decode(data, name, reading.encoding)
    if options.format:
        tabular = choose(options.format, (TABLE.name, PLAIN.name), "There is no --format") == TABLE.name
    elif like is not None:
        tabular = not _is_lines(like)
    else:
        tabular = _is_table(text, options)
    return RowsFile(
        table_from_text(text, reading) if tabular else _lines(name, text.lines()).with_notices(*text.notices), data
    )


def _lines(name: str, lines: list[str]) -> Table:
    if not lines:
        raise InputError(f"{name} is empty. It needs one line for each item.")
    cells = pd.DataFrame({TEXT: pd.Series(lines, dtype=object)})
    return Table(name, cells, range(1, len(lines) + 1), Reading(delimiter="\n"), {TEXT: "text"})


def _is_lines(table: Table) -> bool:
    return table.reading.delimiter == "\n"


def _is_table(text: Text, options: RowOptions) -> bool:
    roles, reading = options.roles, options.reading
    if any(option is not None for option in (roles.target, roles.time, reading.delimiter, reading.header)):
        return True
    if roles.group is not None and not exists(str(roles.group)) and not exists(str(roles.group).rpartition(":")[0]):
        return True
    if declares_table(text) or plain_name(text.name).lower().endswith((".csv", ".tsv")):
        return True
    head = [line for line in Text("", text.content[:100_000]).lines()[:50] if line.strip()]
    mark = guess_delimiter("\n".join(head), in_every_line=True)
    if mark is None or len({line.count(mark) for line in head}) > 1:
        return False
    return mark == "\t" or any(is_number(cell.strip()) for cell in head[-1].split(mark))


def audit_rows(tables: Sequence[Table], options: RowOptions) -> AuditRows:
    main = tables[0]
    asked = options.roles
    roles = {role: main.find(name) for role, name in (("group", asked.group), ("time", asked.time)) if name is not None}
    named = main.usual_target if asked.target is None else asked.target
    columns = [] if named is None else named_columns(main, named) or [main.find(named)]
    stack, classes = Stack(tables, [np.ones(len(table), dtype=bool) for table in tables]), None
    target: Any = None
    form: TargetForm = "single"
    if columns and asked_task(asked.task) != "structured":
        # A blind test file may come without its answers.
        having = [table for table in tables if columns[0].casefold() in map(str.casefold, table.names)]
        labelled = Stack(having, stack.kept[: len(having)])
        if len(columns) > 1:
            form = form_of(main, columns, asked_task(asked.task))
            target = np.full((sum(map(len, tables)), len(columns)), np.nan)
            target[: sum(map(len, having))] = several_targets(labelled, columns, form)
        else:
            classify = infer_task(main, columns[0], asked.task)[0] == "classification"
            column = labelled.column(columns[0], "category" if classify else "number")
            known = np.flatnonzero(~column.missing)
            classes = encode_classes(column.values[known]) if classify else None
            target = np.full(sum(map(len, tables)), np.nan)
            target[known] = classes.codes if classes else column.values[known]
    dropped = dict.fromkeys(map(main.find, asked.ignore), "ignored")
    dropped |= dict.fromkeys(columns, "target") | {name: role for role, name in roles.items()}
    features = read_features(stack, dropped, [TEXT] if _is_lines(main) else [], {})
    rows = np.arange(sum(map(len, tables)))
    layout = Layout(
        rows[: len(main)],
        class_names=classes.names if classes else (),
        test=rows[len(main) :] if len(tables) > 1 else None,
        form=form,
        target_names=() if form == "single" else tuple(columns),
    )
    layout = with_groups_and_times(layout, stack, roles, asked)
    ids = tuple(name for name, why in features.dropped.items() if why == "id-column")
    return _with_ignored(AuditRows(features.inputs, features.names, ids, target, layout, stack.place), features.ignored)


def rows_of(dataset: Dataset) -> AuditRows:
    ids = tuple(entry["column"] for entry in dataset.facts["dropped"] if entry["reason"] == "id-column")
    layout, texts = dataset.layout, dict[str, Any]()
    if dataset.target_parts is not None:
        columns, texts = dataset.target_parts
        target = np.column_stack(list(columns.values())) if columns else None
        layout = dataclasses.replace(layout, target_names=tuple(columns))
    else:
        target = dataset.truth.astype(float)
    rows = AuditRows(
        dataset.inputs, dataset.features, ids, target, layout, lambda row: f"row {dataset.row_numbers[row]}", texts
    )
    return _with_ignored(rows, dataset.ignored)


def _with_ignored(rows: AuditRows, ignored: Inputs | None) -> AuditRows:
    if ignored is None or not ignored.kinds:
        return rows
    frame, kinds = pd.concat([rows.inputs.frame, ignored.frame], axis=1), rows.inputs.kinds | ignored.kinds
    inputs = dataclasses.replace(rows.inputs, frame=frame, kinds=kinds)
    return dataclasses.replace(rows, inputs=inputs, ignored=ignored.names)


def parallel_rows(sources: Sequence[Any], options: RowOptions) -> tuple[list[RowsFile], AuditRows]:
    """One table; or files of lines side by side, each as a column, whose groups come from a further file."""
    roles = options.roles
    if len(sources) > 1:
        for flag, column in {"--target": roles.target, "--time": roles.time}.items():
            if column is not None:
                raise InputError(
                    f"{flag} names a column of one table, and several files are parallel text. Give one file."
                )
        options = dataclasses.replace(options, format=PLAIN.name)
    files = [read_rows_file(source, options) for source in sources]
    first = files[0].table
    if not _is_lines(first):
        if first.matrix is not None and files[0].content is None:
            raise InputError("split copies a file or a frame, and this is an array. Put it in a frame.")
        return files, audit_rows([first], options)
    for table, _ in files:
        if len(table) != len(first):
            raise InputError(
                f"{table.name} has {len(table):,} lines but {first.name} has {len(first):,}. "
                "Parallel files need one line for each item."
            )
    frame, groups = pd.DataFrame({str(at): table.cells[TEXT] for at, (table, _) in enumerate(files)}), None
    if roles.group is not None:
        lines = Rows(first.name, PLAIN, {OUTPUT: on_lines(range(len(first)), first.name)})
        notices: list[Notice] = []
        cells = attribute(roles.group, "group", lines, options.reading.encoding, notices)
        files[0] = files[0]._replace(table=first.with_notices(*notices))
        groups = Factor.of(captured(cells.filled("group"), roles.group_pattern, cells.place)).codes
    inputs = Inputs(frame, dict.fromkeys(frame, "text"))
    return files, AuditRows(inputs, inputs.names, (), None, Layout(np.arange(len(first)), groups=groups), first.place)
