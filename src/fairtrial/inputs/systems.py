"""What was given to `compare`, opened and named: files, folders of logs, tables, and values from Python."""

import dataclasses
import os
from collections import Counter
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairtrial.core.containers import as_rows
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions
from fairtrial.files.outputs.eval_log import Log, LogFormat
from fairtrial.files.outputs.folders import companions, format_by_name, is_whole_folder, logs_in, skipped, tables_in
from fairtrial.files.outputs.format import File
from fairtrial.files.outputs.from_python import check_not_transposed, indexed_by_id, rows_of_values, runs_of
from fairtrial.files.outputs.read import common_format, open_file, table_rows, text_rows
from fairtrial.files.outputs.rows import Purpose, Rows, TextFormat
from fairtrial.files.paths import is_file, is_path, names_a_file
from fairtrial.inputs.log_systems import Found, Source, doubts_of, systems_of
from fairtrial.inputs.logs import rows_of_logs
from fairtrial.inputs.system_names import Wish, distinct_names, names_of_file, wishes_of

_FEWEST_PATHS = 6
"""Fewer items can give no verdict, and so many files of runs or references are common."""


@dataclass(frozen=True, eq=False)
class Input:
    """One run of one system, or a table that may hold them all."""

    name: str
    """Of its system. Runs of one system share it."""
    rows: Rows
    alone: bool = False
    """It is a table, and the only input."""


@dataclass(frozen=True)
class _Given:
    name: str | None
    given: Any


@dataclass(frozen=True)
class _Logs:
    """Those of one file or folder."""

    logs: list[Log]
    notices: Sequence[Notice] = ()


def open_inputs(given: Any, options: OutputOptions) -> list[Input]:
    if hasattr(given, "columns") or (isinstance(given, list) and given and isinstance(given[0], Mapping)):
        return [Input("system", table_rows(given, options), alone=True)]
    entries = _without_companions(_entries(given, options.roles.reference, samples=options.samples))
    alone = len(entries) == 1 and entries[0].name is None
    opened = [_opened(entry, options, alone=alone) for entry in entries]
    if alone and isinstance(opened[0], File) and not isinstance(opened[0].format, TextFormat):
        name = names_of_file(entries[0].given, folder_first=False)[0]
        rows = table_rows(opened[0], options)
        return [Input(name, rows, alone=rows.table is not None)]
    if alone and isinstance(opened[0], _Logs) and not opened[0].logs:
        # Whoever names columns says that the files of the folder are tables.
        tables = tables_in(Path(entries[0].given).expanduser()) if options.roles.id or options.roles.value else []
        if tables:
            return open_inputs(tables, options)
    strays = _strays(entries, opened)
    kept = [at for at in range(len(entries)) if at not in strays]
    notices = skipped([entries[at].given for at in strays], "no log was found in them")
    return _inputs([entries[at] for at in kept], [opened[at] for at in kept], notices, options)


def _inputs(
    entries: list[_Given], opened: list[File | _Logs | Rows], notices: list[Notice], options: OutputOptions
) -> list[Input]:
    others: list[tuple[Wish, Rows]] = []
    logs: list[Found] = []
    for entry, item in zip(entries, _in_one_format(opened), strict=True):
        if isinstance(item, _Logs):
            logs += _found(entry, item.logs, alone=len(entries) == 1 and entry.name is None)
            notices = [*notices, *item.notices]
        else:
            wish = entry.name or names_of_file(entry.given, folder_first=False)
            others.append((wish, _read(item, options) if isinstance(item, File) else item))
    systems = systems_of(logs)
    names = distinct_names([*wishes_of(systems), *(wish for wish, _ in others)])
    name_tasks = any(len(system.runs[0]) > 1 for system in systems)
    notices = [*notices, *doubts_of(dict(zip(names, systems, strict=False)))]
    inputs = []
    for name, system in zip(names, systems, strict=False):
        for run in system.runs:
            rows = rows_of_logs([found.log for found in run], name_tasks=name_tasks)
            inputs.append(Input(name, dataclasses.replace(rows, notices=(*rows.notices, *notices))))
            notices = []
    inputs += [Input(name, rows) for name, (_, rows) in zip(names[len(systems) :], others, strict=True)]
    return inputs


def with_paths_as_items(given: Any, reference: Any) -> tuple[Any, Any]:
    """For a function of the user's. A list of paths names files of runs or references, unless each item has one."""
    if not isinstance(given, Mapping) or is_path(reference):
        return given, reference
    every = [*given.values(), reference]
    # A sparse matrix has a shape, and refuses to give its length.
    counts = (
        getattr(own, "shape", None) or [len(own) if isinstance(own, Sized) and not is_path(own) else 0] for own in every
    )
    sizes = {shape[0] for shape in counts}
    if len(sizes) > 1 or min(sizes) < _FEWEST_PATHS:
        return given, reference
    *outputs, reference = (
        as_rows(own) if isinstance(own, list | tuple) and all(map(names_a_file, own)) else own for own in every
    )
    return dict(zip(given, outputs, strict=True)), reference


def check_nesting(given: Any, reference: Any, metrics: Mapping[str, Any]) -> None:
    for name, values in given.items() if isinstance(given, Mapping) else ():
        check_not_transposed(name, values, reference, metrics)


def files_read(inputs: Sequence[Input]) -> list[str]:
    """Also those that were found in a folder."""
    tables = (given.rows.name for given in inputs if given.rows.table is not None and is_file(given.rows.name))
    return list(dict.fromkeys([*tables, *(file for given in inputs for file in given.rows.logs)]))


def input_paths(given: Any, reference: Any) -> list[Any]:
    """Whatever among the systems and references may be a file."""
    listed = isinstance(given, Mapping | tuple) or (isinstance(given, list) and all(map(is_path, given)))
    systems = [entry.given for entry in _entries(given, reference)] if listed or is_path(given) else []
    references = reference[:20] if isinstance(reference, list | tuple) else [reference]
    return [*systems, *filter(names_a_file, references)]


def _entries(given: Any, reference: Any, *, samples: bool = False) -> list[_Given]:
    if isinstance(given, Mapping):
        entries = [
            _Given(str(name), run) for name, values in given.items() for run in runs_of(values, reference, samples)
        ]
    elif is_path(given) or isinstance(given, list | tuple):
        entries = list(map(_entry, [given] if is_path(given) else given))
    else:
        entries = []
    if not entries:
        raise InputError(
            'There is nothing to compare. Give files, a table, or a mapping {"old": outputs, "new": outputs}.'
        )
    return entries


def _entry(given: Any) -> _Given:
    if isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], str):
        return _Given(*given)
    if not is_path(given):
        raise InputError('Outputs from Python need names. Give a mapping: {"old": outputs, "new": outputs}.')
    name, equals, path = str(given).partition("=")
    # A path may hold an equals sign of its own, as in lr=0.1/out.txt.
    return (
        _Given(name, path)
        if isinstance(given, str) and equals and name and not Path(given).exists()
        else _Given(None, given)
    )


def _path(entry: _Given) -> Path:
    return _absolute(entry.given)


def _absolute(path: Any) -> Path:
    """A link keeps its own name."""
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


def _without_companions(entries: list[_Given]) -> list[_Given]:
    """A shell's MODEL/* gives the harness's results along with its samples."""
    paths = {at: _path(entry) for at, entry in enumerate(entries) if entry.name is None}
    beside = companions(paths.values())
    return [entry for at, entry in enumerate(entries) if paths.get(at) not in beside]


def _opened(entry: _Given, options: OutputOptions, *, alone: bool) -> File | _Logs | Rows:
    """A log is read at once, so that its text need not be kept."""
    if not is_path(entry.given):
        return rows_of_values(f'"{entry.name}"', indexed_by_id(entry.given, options.reading))
    if (folder := Path(entry.given).expanduser()).is_dir():
        logs, notices = logs_in(folder, options)
        return _Logs(logs, tuple(notices))
    file = open_file(entry.given, options, alone=alone)
    return _Logs(file.format.read(file)) if isinstance(file.format, LogFormat) else file


def _strays(entries: list[_Given], opened: list[File | _Logs | Rows]) -> list[int]:
    """The places of what holds no log, and is there only since a shell's FOLDER/* has brought it along with logs."""
    counts = [len(item.logs) if isinstance(item, _Logs) else 0 for item in opened]
    if sum(counts) < 2:
        return []
    paths = {at: _path(entry) for at, entry in enumerate(entries) if entry.name is None}
    with_logs = {path.parent for at, path in paths.items() if counts[at]}
    whole = {folder for folder in with_logs if is_whole_folder(folder, set(paths.values()))}
    # A folder with no log beside two that have some is more likely a run that failed, so it is refused.
    # But lighteval keeps the totals of all its runs in the folder "results".
    return [
        at
        for at, path in paths.items()
        if not counts[at]
        and path.parent in whole
        and not format_by_name(path)
        and (not path.is_dir() or path.name == "results")
    ]


def _found(entry: _Given, logs: list[Log], *, alone: bool) -> list[Found]:
    if not logs:
        raise InputError(f"{entry.given} has no log of an evaluation tool in it. For other outputs, name the files.")
    path = _path(entry)
    source = Source(entry.name or None, str(entry.given), path, path.is_dir(), alone)
    tasks = Counter(name for name, _ in {(log.name, log.task) for log in logs})
    paths = {name: _absolute(name) if source.is_folder else path for name in tasks}
    # Whoever names files has chosen the tasks.
    logs = logs if source.is_folder else [dataclasses.replace(log, absent=()) for log in logs]
    return [Found(log, paths[log.name], source, tasks[log.name] == 1) for log in logs]


def _in_one_format(opened: list[File | _Logs | Rows]) -> list[File | _Logs | Rows]:
    """A damaged text file is not recognised, so it follows the others."""
    usual = common_format([item for item in opened if isinstance(item, File)])
    return [
        dataclasses.replace(item, format=usual)
        if usual and isinstance(item, File) and isinstance(item.format, TextFormat)
        else item
        for item in opened
    ]


def _read(file: File, options: OutputOptions) -> Rows:
    if isinstance(file.format, TextFormat):
        purpose = Purpose.OUTPUTS_WITHOUT_REFERENCE if options.roles.reference is None else Purpose.OUTPUTS
        return text_rows(file, purpose, options.reading)

    return table_rows(file, options)
