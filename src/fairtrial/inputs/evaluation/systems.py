"""What was given to `compare`, as named systems that each have one run or more."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.options import OutputOptions
from fairtrial.files.outputs.eval_log import Log, LogFormat
from fairtrial.files.outputs.format import File
from fairtrial.files.outputs.from_python import looks_tokenised, runs_of, source_of_values
from fairtrial.files.outputs.read import as_source, as_table, common_format, logs_in, open_file
from fairtrial.files.outputs.source import Purpose, Source, TextFormat
from fairtrial.files.paths import is_path, names_a_file
from fairtrial.files.table import Table
from fairtrial.inputs.evaluation.logs import source_of_logs
from fairtrial.inputs.evaluation.system_names import distinct_names, names_of_file

Systems = dict[str, list[Source]]


@dataclass(frozen=True)
class _Entry:
    name: str | None
    given: Any


@dataclass(frozen=True)
class _Run:
    name: str | None
    """As the user gave it."""
    path: Any
    content: Source | list[Log]
    in_folder: bool
    """It would rather have its folder's name than its file's."""
    one_of_several: bool = False
    """Its file or folder holds other systems too."""


@dataclass(frozen=True)
class OneTable:
    """The only input, which holds all the systems."""

    table: Table
    name: str
    """For its system, if it has just one."""


def open_systems(given: Any, options: OutputOptions) -> OneTable | Systems:
    if hasattr(given, "columns") or (isinstance(given, list) and given and isinstance(given[0], Mapping)):
        return OneTable(as_table(given, options), "system")
    entries = _entries(given, options.roles.reference, samples=options.samples)
    alone = len(entries) == 1 and entries[0].name is None
    opened = [_opened(entry, options, alone=alone) for entry in entries]
    if alone and isinstance(opened[0], File) and not isinstance(opened[0].format, TextFormat | LogFormat):
        return OneTable(as_table(opened[0], options), names_of_file(entries[0].given, folder_first=False)[0])

    runs: list[_Run] = []
    for entry, item in zip(entries, _in_one_format(opened), strict=True):
        content = _read(item, options) if isinstance(item, File) else item
        for run in _runs_in(entry, content, folder=isinstance(item, list)):
            _add_run(runs, run)
    name_tasks = any(isinstance(run.content, list) and len(run.content) > 1 for run in runs)
    systems: Systems = {}
    for name, run in zip(distinct_names(list(map(_wishes, runs))), runs, strict=True):
        source = run.content
        if isinstance(source, list):
            source = source_of_logs(source, name_tasks=name_tasks)
        systems.setdefault(name, []).append(source)
    return systems


def systems_in(one: OneTable, options: OutputOptions) -> Systems:
    from fairtrial.files.outputs.from_table import table_sources

    return {system or one.name: [source] for system, source in table_sources(one.table, options, alone=True)}


def check_not_tokens(given: Any, reference: Any, metrics: Iterable[str]) -> None:
    """Only exact matching makes sense of as many runs as references, all of single words."""
    if not isinstance(given, Mapping) or set(metrics) & {"exact-match", "token-f1"}:
        return
    for name, values in given.items():
        if runs_of(values, reference)[0] is not values and looks_tokenised(values, reference):
            raise InputError(
                f'"{name}" and the reference seem to be sentences given as lists of tokens. Give each as one text, '
                'such as " ".join(tokens). If they are runs of one-word answers, pass --metric exact-match.'
            )


def input_paths(given: Any, reference: Any) -> list[Any]:
    """Whatever among the systems and references may be a file."""
    listed = isinstance(given, Mapping | tuple) or (isinstance(given, list) and all(map(is_path, given)))
    systems = [entry.given for entry in _entries(given, reference)] if listed or is_path(given) else []
    references = reference[:20] if isinstance(reference, list | tuple) else [reference]
    return [*systems, *filter(names_a_file, references)]


def output_digest(runs: list[Source]) -> str:
    """The same for the same outputs, in whatever order their ids come."""
    ordered = [run if run.ids is None else run.take(np.argsort(run.ids, kind="stable")) for run in runs]
    return digest(*(cells.values for run in ordered for cells in run.values.values()))


def _entries(given: Any, reference: Any, *, samples: bool = False) -> list[_Entry]:
    if isinstance(given, Mapping):
        entries = [
            _Entry(str(name), run) for name, values in given.items() for run in runs_of(values, reference, samples)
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


def _entry(given: Any) -> _Entry:
    if isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], str):
        return _Entry(*given)
    if not is_path(given):
        raise InputError('Outputs from Python need names. Give a mapping: {"old": outputs, "new": outputs}.')
    name, equals, path = str(given).partition("=")
    # A path may hold an equals sign of its own, as in lr=0.1/out.txt.
    return (
        _Entry(name, path)
        if isinstance(given, str) and equals and name and not Path(given).exists()
        else _Entry(None, given)
    )


def _opened(entry: _Entry, options: OutputOptions, *, alone: bool) -> File | list[Log] | Source:
    if not is_path(entry.given):
        return source_of_values(f'"{entry.name}"', entry.given)
    folder = Path(entry.given).expanduser()
    return logs_in(folder, options) if folder.is_dir() else open_file(entry.given, options, alone=alone)


def _in_one_format(opened: list[File | list[Log] | Source]) -> list[File | list[Log] | Source]:
    """A damaged text file is not recognised, so it follows the others."""
    usual = common_format([item for item in opened if isinstance(item, File)])
    return [
        dataclasses.replace(item, format=usual)
        if usual and isinstance(item, File) and isinstance(item.format, TextFormat)
        else item
        for item in opened
    ]


def _read(file: File, options: OutputOptions) -> Source | list[Log]:
    if isinstance(file.format, LogFormat):
        return file.format.read(file)
    if isinstance(file.format, TextFormat):
        purpose = Purpose.OUTPUTS_WITHOUT_REFERENCE if options.roles.reference is None else Purpose.OUTPUTS
        return as_source(file, purpose, options.reading)
    from fairtrial.files.outputs.from_table import table_sources

    if options.roles.system is not None:
        raise InputError("--system reads one long table of all the systems. Give one file, or leave out --system.")
    return table_sources(as_table(file, options), options, alone=False)[0][1]


def _runs_in(entry: _Entry, content: Source | list[Log], *, folder: bool) -> list[_Run]:
    if not isinstance(content, list):
        return [_Run(entry.name or None, entry.given, content, in_folder=False)]
    systems: dict[str | None, list[Log]] = {}
    for log in content:
        systems.setdefault(log.system, []).append(log)
    in_folder, several = folder or content[0].format.folder_is_system, len(systems) > 1
    return [
        _Run(
            f"{entry.name}: {system}" if entry.name and several else entry.name or None,
            entry.given,
            logs,
            in_folder,
            several,
        )
        for system, logs in systems.items()
    ]


def _wishes(run: _Run) -> str | list[str]:
    """The name that was given, or else those that it could go by."""
    if run.name:
        return run.name
    of_file = names_of_file(run.path, folder_first=run.in_folder)
    system = run.content[0].system if isinstance(run.content, list) else None
    return [system or of_file[0], *(f"{name}: {system}" if run.one_of_several else name for name in of_file)]


def _add_run(runs: list[_Run], new: _Run) -> None:
    """Logs from one folder, or that name one system, may be the tasks of one run, unless a task comes twice."""
    for run in runs:
        if run.name or new.name or not isinstance(run.content, list) or not isinstance(new.content, list):
            continue
        logs, more = run.content, new.content
        same_folder = Path(logs[0].name).parent == Path(more[0].name).parent
        if (
            logs[0].format.folder_is_system
            and logs[0].system == more[0].system
            and (same_folder or logs[0].system is not None)
            and {log.test_set for log in logs}.isdisjoint(log.test_set for log in more)
        ):
            logs.extend(more)
            return
    runs.append(new)
