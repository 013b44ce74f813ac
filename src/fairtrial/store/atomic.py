"""Files appear whole or not at all, and never in place of an input."""

import contextlib
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location

Content = bytes | Callable[[Path], None] | None
"""The bytes of a file, a function that writes it, or None for a file that is to go."""


def write_together(files: Mapping[Path, Content]) -> None:
    """Nothing changes until all are complete, and at no time does an old one stand beside a new one."""
    ready: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            if content is None:
                continue
            ready[path] = path.with_name(f".{uuid.uuid4().hex}.part")
            with _writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, bytes):
                    ready[path].write_bytes(content)
                else:
                    content(ready[path])
        first = next(iter(ready), None)
        for path in reversed(list(files)):
            if path != first:
                with _writing(path):
                    path.unlink(missing_ok=True)
        for path, scratch in ready.items():
            with _writing(path):
                scratch.replace(path)
    finally:
        for scratch in ready.values():
            with contextlib.suppress(OSError):
                scratch.unlink()


def write_bytes(path: Location, content: bytes) -> None:
    write_together({Path(path).expanduser(): content})


@contextlib.contextmanager
def _writing(path: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Check the name, the folder and its free space."
        ) from error


def check_writable(path: Location, inputs: Iterable[object] = ()) -> None:
    """Find out before the work, not after it."""
    file = Path(path).expanduser()
    with _writing(path):
        # From Python 3.14 on, `is_dir` and `exists` hide a closed folder or a name that is too long.
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            file.stat()
        if file.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        if file.exists() and not file.is_file():
            raise InputError(f"{path} is a device or a pipe, and would be replaced. Name a file to write.")
        if is_among(file, inputs):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another place.")
        nearest = next(folder for folder in file.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{path} cannot be written: {nearest} is not a folder open to you. Choose another place.")


def is_among(file: Path, inputs: Iterable[object]) -> bool:
    """Under any spelling or link. An input may name a column too, as FILE:N does."""
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            continue
        name = os.fspath(source)
        for spelling in (name, name.rpartition(":")[0]):
            # Text that is no path can be too long for one, hold a null, or start with a tilde.
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                if file.samefile(Path(spelling).expanduser()):
                    return True
    return False


@contextlib.contextmanager
def locked(path: Path, *, if_busy: str | None = None) -> Iterator[IO[bytes]]:
    """The file, open for appending, once no other process holds it. A killed holder lets go.

    With `if_busy`, that is the error, and there is no waiting.
    """
    import portalocker

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB if if_busy else portalocker.LOCK_EX)
            yield file
    except portalocker.AlreadyLocked:
        raise InputError(if_busy or f"{path} is in use. Try again.") from None
    except (OSError, portalocker.LockException) as error:
        raise InputError(f"{path} cannot be written: {error}. Check the folder and its free space.") from error
