"""Finding the logs in a folder, among the other files that tools and people leave there."""

import contextlib
import dataclasses
import fnmatch
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, OutputRoles
from fairtrial.core.wording import listing
from fairtrial.files.compression import plain_name
from fairtrial.files.outputs.eval_log import Log, LogFormat
from fairtrial.files.outputs.format import Glimpse
from fairtrial.files.outputs.read import open_file
from fairtrial.files.outputs.registry import FORMATS, format_of_text
from fairtrial.files.text import decode

TIME = re.compile(r"\d{4}-\d\d-\d\d(T|_+)\d\d[-:]\d\d[-:]\d\d(\.\d+)?([-+]\d\d[-:]\d\d)?")
"""As tools write it into the names of files and folders."""
_LARGE = 10_000_000
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".feather")


def stem_of(path: Path) -> str:
    return Path(plain_name(path.name)).stem


def format_by_name(path: Path) -> LogFormat | None:
    """That of the tool which names its logs so."""
    logs = (known for known in FORMATS if isinstance(known, LogFormat))
    return next((known for known in logs if any(fnmatch.fnmatch(path.name, one) for one in known.patterns)), None)


def companions(paths: Collection[Path]) -> set[Path]:
    """The files that describe a run whose logs lie beside them, as the harness's results do. Its reader opens them."""
    times: dict[Path, set[str | None]] = {}
    others = []
    for path in paths:
        if (known := format_by_name(path)) is None:
            others.append(path)
        elif known.folder_is_system:
            times.setdefault(path.parent, set()).add(_time(path))
    return {
        path
        for path in others
        if path.parent in times
        and plain_name(path.name).endswith(".json")
        and (_time(path) in times[path.parent] if _time(path) else stem_of(path) == "results")
    }


def _time(path: Path) -> str | None:
    found = TIME.search(path.name)
    return found[0] if found else None


def logs_in(folder: Path, options: OutputOptions) -> tuple[list[Log], list[Notice]]:
    """At any depth, with a warning of those that were left out. Only one file's text is held at a time."""
    options = dataclasses.replace(options, roles=OutputRoles())
    paths = list(_files_below(folder))
    named = {path: known for path in paths if (known := format_by_name(path))}
    found = {path: _logs_of(path, options) for path in named}
    notices = skipped([path for path in named if not found[path]], "they are named like logs, but are none")
    formats = {logs[0].format for logs in found.values() if logs}
    closed = {path.parent for path, known in named.items() if known.folder_is_system and found[path]}
    filled = {path.parent for path, known in named.items() if known.fills_folder and found[path]}
    left_out: list[Log] = []
    passed, beside = {*named, *companions(paths)}, []
    converted = {(path.parent, stem_of(path)) for path in named}
    runs: set[Path] = set()
    for path in paths:
        if path in passed or not plain_name(path.name).endswith((".json", ".jsonl")):
            continue
        if (path.parent, stem_of(path)) in converted:
            beside.append(path)
        elif not closed.isdisjoint(path.parents):
            beside += [path] if path.parent in closed and _time(path) else []
            left_out += _logs_if_readable(path, options) if filled.isdisjoint(path.parents) else []
        elif runs.isdisjoint(path.parents[1:]):
            found[path] = logs = _logs_if_any(path, options, formats, notices, left_out)
            if logs and logs[0].format.folder_is_run:
                runs.add(path.parent)
    notices += skipped(beside, "only the logs of samples beside them count")
    summaries = {known.summary for known in formats}
    bare = [path.parent for path in paths if path.name in summaries and filled.isdisjoint(path.parents)]
    others = tuple(dict.fromkeys([*(log.task for log in left_out), *(one.name for one in bare)]))
    logs = [dataclasses.replace(log, absent=(*log.absent, *others)) for path in sorted(found) for log in found[path]]
    if not logs and options.format:
        logs = [log for path in sorted(folder.glob("*.json*")) for log in _logs_of(path, options)]
    return logs, notices


def _files_below(folder: Path) -> Iterator[Path]:
    """Those of a folder come before those of its subfolders. Hidden ones are caches and the like."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}. Check its permissions.")

    for above, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(above)
        shown = (name for name in sorted(folders) if not name.startswith("."))
        folders[:] = [name for name in shown if not _leads_back(here / name, folder)]
        yield from (here / name for name in sorted(files) if not name.startswith("."))


def _leads_back(path: Path, folder: Path) -> bool:
    """A link such as "latest" leads to logs that are found anyway, or round in a circle."""
    if not path.is_symlink():
        return False
    target = path.resolve()
    circular = any(above.resolve().is_relative_to(target) for above in path.parents)
    return circular or target.is_relative_to(folder.resolve())


def _logs_of(path: Path, options: OutputOptions) -> list[Log]:
    """A binary file is read as its name says, so that damage, or a library that is lacking, is reported as such."""
    file = open_file(path, options)
    known = file.format
    if isinstance(file.content, bytes) and not isinstance(known, LogFormat) and not options.format:
        known = format_by_name(path) or known
    return known.read(file) if isinstance(known, LogFormat) else []


def _logs_if_readable(path: Path, options: OutputOptions) -> list[Log]:
    """Of a file that is left out. Its tasks belong to the suite all the same."""
    with contextlib.suppress(InputError, OSError):
        if path.suffix == ".jsonl" and path.stat().st_size > _LARGE and not _opens_like_a_log(path):
            return []
        return _logs_of(path, dataclasses.replace(options, format=None))
    return []


def _opens_like_a_log(path: Path) -> bool:
    """Large files of lines are mostly data or generations, and need not be read to their end."""
    with path.open("rb") as file:
        start = b"".join(file.readlines(_LARGE // 10))
    return isinstance(format_of_text(Glimpse(decode(start, str(path)))), LogFormat)


def _logs_if_any(
    path: Path, options: OutputOptions, formats: set[LogFormat], notices: list[Notice], left_out: list[Log]
) -> list[Log]:
    """Only its content can show that it is a log. `formats` are those that the folder is known to hold."""
    try:
        file = open_file(path, dataclasses.replace(options, format=None))
    except InputError as error:
        notices.append(Notice("skipped-files", f"Left out: {error}"))
        return []
    if isinstance(file.format, LogFormat):
        if not formats or file.format in formats:
            return file.format.read(file)
        notices += skipped([path], f"the format {file.format.name} is not that of the other logs")
        with contextlib.suppress(InputError, OSError):
            left_out += file.format.read(file)
    elif not isinstance(file.content, bytes) and not file.content.content[-200:].rstrip().endswith(("}", "]")):
        notices += skipped([path], "the JSON is cut short")
    return []


def skipped(paths: Iterable[object], why: str) -> list[Notice]:
    names = listing(paths, 4)
    return [Notice("skipped-files", f"Left out, since {why}: {names}.")] if names else []


def tables_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.is_file() and plain_name(path.name).endswith(_TABLES) and not path.name.startswith(".")
    )


def is_whole_folder(folder: Path, given: Collection[Path]) -> bool:
    """Whether all that it shows is among the paths, as with FOLDER/* in a shell."""
    with contextlib.suppress(OSError):
        return all(path in given for path in folder.iterdir() if not path.name.startswith("."))
    return False
