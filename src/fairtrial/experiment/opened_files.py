"""The files that a user's code reads, so that what it has made can be dropped or doubted when one of them changes."""

import contextlib
import functools
import hashlib
import os
import stat
import sys
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairtrial.core.hashing import digest
from fairtrial.experiment.code_origin import attributes_of, is_library

_MOST_FILES = 1000
_LARGEST_HASHED = 64 << 20
"""A larger file is known by its size and its time."""
_NO_DATA = ("site-packages", "dist-packages", "__pycache__", "/proc/", "/sys/")

_Opened = deque[tuple[str, bool]]
"""Each path, and whether it was opened for writing."""
_WATCHING: list[_Opened] = []


@contextlib.contextmanager
def files_read() -> Iterator[dict[str, str]]:
    """Yield a dict that, after the block, maps a hash of each path that Python read to a hash of its content.

    A file that was also written is a log, and is left out.
    """
    hashes: dict[str, str] = {}
    with _noted_in(opened := _Opened()):
        yield hashes
    written = {path for path, writing in opened if writing}
    for path in [path for path in dict(opened) if path not in written][:_MOST_FILES]:
        if content := content_of_file(path):
            hashes[digest(path)] = content


class FileWatch:
    """For work that is stored bit by bit, and so cannot wait for the end to say what it has read."""

    def __init__(self) -> None:
        self._opened, self._written = _Opened(), dict[str, bool]()
        self._start, self._modules = time.time_ns(), set(sys.modules)

    def watching(self) -> contextlib.AbstractContextManager[None]:
        return _noted_in(self._opened)

    def news(self) -> dict[str, str | None]:
        """Return the hash of each file that was newly read, and None for an input that has turned out to be a log."""
        found: dict[str, str | None] = {path: content_of_file(path) for path in self._newly_imported()}
        while self._opened:
            path, writing = self._opened.popleft()
            was_written = self._written.get(path)
            self._written[path] = writing or bool(was_written)
            if writing and was_written is False:
                found[path] = None
            elif not writing and was_written is None and self._is_input(path) and (content := content_of_file(path)):
                found[path] = content
        return found

    def _newly_imported(self) -> list[str]:
        """The user's modules, whose names the code may have put together, so that no reading of it would find them."""
        new = set(sys.modules) - self._modules
        self._modules |= new
        files = (attributes_of(sys.modules.get(name)).get("__file__") for name in new if not is_library(name))
        return [file for file in files if isinstance(file, str)]

    def _is_input(self, path: str) -> bool:
        """A child process's output is none. Nor is a loaded module, which a traceback reads too."""
        if path.endswith(".py") and any(
            attributes_of(one).get("__file__") == path for one in list(sys.modules.values())
        ):
            return False
        try:
            return not self._start < Path(path).stat().st_mtime_ns <= time.time_ns()
        except (OSError, ValueError):
            return False


def content_of_file(path: str) -> str | None:
    """Return a hash of it, or None if it is no plain file that can be read."""
    with contextlib.suppress(OSError, ValueError):
        if stat.S_ISREG((state := Path(path).stat()).st_mode):
            if state.st_size > _LARGEST_HASHED:
                return digest(state.st_size, state.st_mtime_ns)
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return None


@contextlib.contextmanager
def _noted_in(opened: _Opened) -> Iterator[None]:
    _listen()
    _WATCHING.append(opened)
    try:
        yield
    finally:
        _WATCHING[:] = [other for other in _WATCHING if other is not opened]


@functools.cache
def _listen() -> None:
    """Add the hook that notes opened files. It is added once, since Python cannot take a hook away again."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _WATCHING and not isinstance(arguments[0], int):
            path = os.fsdecode(arguments[0])
            if not any(part in path for part in _NO_DATA):
                for opened in _WATCHING:
                    opened.append((path, bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))))

    sys.addaudithook(note)
