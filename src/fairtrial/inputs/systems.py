"""What was given to `compare`, opened and named: files, folders of logs, tables, and values from Python."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.options import OutputOptions
from fairtrial.files.compression import plain_name
from fairtrial.files.outputs.eval_log import Log, LogFormat
from fairtrial.files.outputs.format import File
from fairtrial.files.outputs.from_python import looks_tokenised, rows_of_values, runs_of
from fairtrial.files.outputs.read import common_format, logs_in, open_file, table_rows, text_rows
from fairtrial.files.outputs.rows import Purpose, Rows, TextFormat
from fairtrial.files.paths import is_path, names_a_file
from fairtrial.inputs.logs import rows_of_logs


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
class _Run:
    name: str | None
    """As the user gave it."""
    path: Any
    content: Rows | list[Log]
    in_folder: bool
    """It would rather have its folder's name than its file's."""
    one_of_several: bool = False
    """Its file or folder holds other systems too."""


def open_inputs(given: Any, options: OutputOptions) -> list[Input]:
    if hasattr(given, "columns") or (isinstance(given, list) and given and isinstance(given[0], Mapping)):
        return [Input("system", table_rows(given, options), alone=True)]
    entries = _entries(given, options.roles.reference, samples=options.samples)
    alone = len(entries) == 1 and entries[0].name is None
    opened = [_opened(entry, options, alone=alone) for entry in entries]
    if alone and isinstance(opened[0], File) and not isinstance(opened[0].format, TextFormat | LogFormat):
        name = _names_of_file(entries[0].given, folder_first=False)[0]
        return [Input(name, table_rows(opened[0], options), alone=True)]
    runs: list[_Run] = []
    for entry, item in zip(entries, _in_one_format(opened), strict=True):
        content = _read(item, options) if isinstance(item, File) else item
        for run in _runs_in(entry, content, folder=isinstance(item, list)):
            _add_run(runs, run)
    name_tasks = any(isinstance(run.content, list) and len(run.content) > 1 for run in runs)
    return [
        Input(name, rows_of_logs(run.content, name_tasks=name_tasks) if isinstance(run.content, list) else run.content)
        for name, run in zip(_distinct_names(list(map(_wishes, runs))), runs, strict=True)
    ]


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


def _opened(entry: _Given, options: OutputOptions, *, alone: bool) -> File | list[Log] | Rows:
    if not is_path(entry.given):
        return rows_of_values(f'"{entry.name}"', entry.given)
    folder = Path(entry.given).expanduser()
    return logs_in(folder, options) if folder.is_dir() else open_file(entry.given, options, alone=alone)


def _in_one_format(opened: list[File | list[Log] | Rows]) -> list[File | list[Log] | Rows]:
    """A damaged text file is not recognised, so it follows the others."""
    usual = common_format([item for item in opened if isinstance(item, File)])
    return [
        dataclasses.replace(item, format=usual)
        if usual and isinstance(item, File) and isinstance(item.format, TextFormat)
        else item
        for item in opened
    ]


def _read(file: File, options: OutputOptions) -> Rows | list[Log]:
    if isinstance(file.format, LogFormat):
        return file.format.read(file)
    if isinstance(file.format, TextFormat):
        purpose = Purpose.OUTPUTS_WITHOUT_REFERENCE if options.roles.reference is None else Purpose.OUTPUTS
        return text_rows(file, purpose, options.reading)

    return table_rows(file, options)


def _runs_in(entry: _Given, content: Rows | list[Log], *, folder: bool) -> list[_Run]:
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
    of_file = _names_of_file(run.path, folder_first=run.in_folder)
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


def _names_of_file(path: Any, *, folder_first: bool) -> list[str]:
    """The names that a file could go by, the most natural first."""
    file = Path(path).expanduser().absolute()
    stem = "stdin" if str(path) == "-" else Path(plain_name(file.name)).stem
    folder = file.resolve().name if file.is_dir() else file.parent.resolve().name
    short = [folder, stem] if folder_first else [stem, folder]
    return [*short, file.name, f"{file.parent.name}/{file.name}", str(path)]


def _distinct_names(wishes: Sequence[str | list[str]]) -> list[str]:
    """A name that is given stands, and may repeat. Of a list, the first that no other run takes is chosen."""
    chosen = {at: wish for at, wish in enumerate(wishes) if isinstance(wish, str)}
    lists = {at: wish for at, wish in enumerate(wishes) if at not in chosen}
    for candidates in zip(*lists.values(), strict=True):
        proposed = {at: name for at, name in zip(lists, candidates, strict=True) if at not in chosen}
        taken = Counter([*proposed.values(), *chosen.values()])
        chosen |= {at: name for at, name in proposed.items() if taken[name] == 1}
    for at, wish in lists.items():
        if at not in chosen:
            raise InputError(f"{wish[-1]} is given twice. To compare it with itself, name the two: a=FILE b=FILE.")
    return [chosen[at] for at in range(len(wishes))]
