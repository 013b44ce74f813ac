"""What was given to `compare`, as named systems that each have one run or more."""

import dataclasses
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.options import Reading
from fairtrial.core.raw_options import CompareOptions, ReadingOptions, picked
from fairtrial.files.outputs.eval_log import Log, source_of
from fairtrial.files.outputs.from_python import runs_of, source_of_values
from fairtrial.files.outputs.registry import (
    LOGS,
    File,
    as_log,
    as_source,
    as_table,
    exists,
    is_path,
    logs_in,
    open_file,
)
from fairtrial.files.outputs.source import Source
from fairtrial.files.tables.table import Table

Systems = dict[str, list[Source]]

_TEXT = ("lines", "id-text", "trn", "conll", "trec")


@dataclass(frozen=True)
class _Entry:
    name: str | None
    given: Any


def read_systems(given: Any, options: CompareOptions) -> Systems:
    if hasattr(given, "columns") or (isinstance(given, list) and given and isinstance(given[0], Mapping)):
        from fairtrial.files.tables.read import read_table

        return _from_one_table(read_table(given, Reading(**picked(options, ReadingOptions))), options, "system")
    entries = _entries(given, options)
    alone = len(entries) == 1 and entries[0].name is None
    opened = [_opened(entry, options, alone=alone) for entry in entries]
    if alone and isinstance(opened[0], File) and opened[0].format == "table":
        return _from_one_table(as_table(opened[0], options), options, _names(entries[0].given, log=False)[0])

    named: list[tuple[str | list[str], Source | list[Log]]] = []
    for entry, content in zip(entries, _in_one_format(opened), strict=True):
        in_folder = is_path(entry.given) and (
            isinstance(content, list) or (isinstance(content, File) and content.format == "lm-eval")
        )
        named.append((entry.name or _names(entry.given, log=in_folder), _read(content, options)))
    return _by_name(named)


def input_paths(given: Any, options: CompareOptions) -> list[Any]:
    return (
        [entry.given for entry in _entries(given, options)]
        if is_path(given)
        or isinstance(given, Mapping | tuple)
        or (isinstance(given, list) and all(map(is_path, given)))
        else []
    )


def reference_paths(options: CompareOptions) -> list[Any]:
    given = options.get("reference")
    entries = given[:20] if isinstance(given, list | tuple) else [given]
    return [entry for entry in entries if isinstance(entry, Path) or (isinstance(entry, str) and exists(entry))]


def output_digest(runs: list[Source]) -> str:
    """The same for the same outputs, in whatever order their ids come."""
    ordered = [run if run.ids is None else run.take(np.argsort(run.ids, kind="stable")) for run in runs]
    return digest(*(cells.values for run in ordered for cells in run.values.values()))


def _entries(given: Any, options: CompareOptions) -> list[_Entry]:
    if isinstance(given, Mapping):
        entries = [
            _Entry(str(name), run)
            for name, values in given.items()
            for run in runs_of(values, options.get("reference"))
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


def _opened(entry: _Entry, options: CompareOptions, *, alone: bool) -> File | list[Log] | Source:
    if not is_path(entry.given):
        return source_of_values(f'"{entry.name}"', entry.given)
    folder = Path(entry.given).expanduser()
    return logs_in(folder, options) if folder.is_dir() else open_file(entry.given, options, alone=alone)


def _in_one_format(opened: list[File | list[Log] | Source]) -> list[File | list[Log] | Source]:
    """Plain lines are what is left when no format is recognised, so a damaged file follows the others."""
    texts = [file for file in opened if isinstance(file, File) and file.format in _TEXT]
    found = Counter(file.format for file in texts)
    if len(found) < 2:
        return opened
    usual = max(found, key=lambda name: (found[name], name != "lines"))
    return [
        dataclasses.replace(file, format=usual) if isinstance(file, File) and file in texts else file for file in opened
    ]


def _read(content: File | list[Log] | Source, options: CompareOptions) -> Source | list[Log]:
    if not isinstance(content, File):
        return content
    if content.format in LOGS:
        return [as_log(content)]
    if content.format != "table":
        return as_source(content, options)
    from fairtrial.files.outputs.from_table import table_sources

    if "system" in options:
        raise InputError("--system reads one long table of all the systems. Give one file, or leave out --system.")
    return table_sources(as_table(content, options), options, alone=False)[0][1]


def _from_one_table(table: Table, options: CompareOptions, name: str) -> Systems:
    from fairtrial.files.outputs.from_table import table_sources

    return {own or name: [source] for own, source in table_sources(table, options, alone=True)}


def _names(path: Any, *, log: bool) -> list[str]:
    """The names that a file could go by, the most natural first."""
    file = Path(path).expanduser().absolute()
    stem = "stdin" if str(path) == "-" else Path(file.name.removesuffix(".gz")).stem
    folder = file.resolve().name if file.is_dir() else file.parent.resolve().name
    return [*([folder, stem] if log else [stem, folder]), file.name, f"{file.parent.name}/{file.name}", str(path)]


def _by_name(named: list[tuple[str | list[str], Source | list[Log]]]) -> Systems:
    merged: list[tuple[str | list[str], Source | list[Log]]] = []
    for name, content in named:
        # Files of the harness from one folder are the tasks of one system, unless a task comes twice.
        twin = next(
            (logs for other, logs in merged if isinstance(logs, list) and _are_tasks(other, logs, name, content)), None
        )
        if twin is not None and isinstance(content, list):
            twin += content
        else:
            merged.append((name, content))

    chosen = {at: name for at, (name, _) in enumerate(merged) if isinstance(name, str)}
    for level in range(5):
        proposed = {at: options[level] for at, (options, _) in enumerate(merged) if at not in chosen}
        taken = Counter([*proposed.values(), *chosen.values()])
        chosen |= {at: name for at, name in proposed.items() if taken[name] == 1}
    systems: Systems = {}
    for at, (options, content) in enumerate(merged):
        if at not in chosen:
            raise InputError(f"{options[-1]} is given twice. To compare it with itself, name the two: a=FILE b=FILE.")
        source = (
            source_of(content[0].name if len(content) == 1 else str(Path(content[0].name).parent), content)
            if isinstance(content, list)
            else content
        )
        systems.setdefault(chosen[at], []).append(source)
    return systems


def _are_tasks(name: str | list[str], logs: list[Log], other: str | list[str], more: Source | list[Log]) -> bool:
    if isinstance(name, str) or isinstance(other, str) or not isinstance(more, list) or logs[0].format != "lm-eval":
        return False
    return Path(logs[0].name).parent == Path(more[0].name).parent and not {log.task for log in logs} & {
        log.task for log in more
    }
