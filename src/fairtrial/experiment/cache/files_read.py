"""The files that a learner reads while it is fitted, as far as it opens them through Python."""

import contextlib
import functools
import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairtrial.core.hashing import digest

_MOST_FILES = 1000
_LARGEST_HASHED = 64 << 20
"""A larger file is known by its size and its time."""
_NO_DATA = ("site-packages", "dist-packages", "__pycache__", "/proc/", "/sys/")

_WATCHING: list[list[tuple[str, bool]]] = []


@contextlib.contextmanager
def files_read() -> Iterator[dict[str, str]]:
    """Afterwards it holds a hash of each file, under a hash of its path. One that was also written is a log."""
    _listen()
    hashes: dict[str, str] = {}
    opened: list[tuple[str, bool]] = []
    _WATCHING.append(opened)
    try:
        yield hashes
    finally:
        _WATCHING[:] = [other for other in _WATCHING if other is not opened]
    written = {path for path, writing in opened if writing}
    paths = [path for path in dict(opened) if path not in written and not any(part in path for part in _NO_DATA)]
    for path in paths[:_MOST_FILES]:
        with contextlib.suppress(OSError):
            if stat.S_ISREG((state := Path(path).stat()).st_mode):
                hashes[digest(path)] = _content(path, state.st_size, state.st_mtime_ns)


@functools.cache
def _listen() -> None:
    """Once, since Python cannot take a hook away again."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _WATCHING and not isinstance(arguments[0], int):
            for opened in _WATCHING:
                opened.append((os.fsdecode(arguments[0]), bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))))

    sys.addaudithook(note)


def _content(path: str, size: int, changed: int) -> str:
    if size > _LARGEST_HASHED:
        return digest(size, changed)
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
