"""Files appear whole or not at all, and never in place of an input."""

import contextlib
import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location


@contextlib.contextmanager
def replacing(path: Location) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` once it is complete."""
    final = Path(path).expanduser()
    scratch = final.with_name(f".{uuid.uuid4().hex}.part")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(final)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Check the folder and its free space."
        ) from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def check_writable(path: Location, inputs: Iterable[object] = ()) -> None:
    """Find out before the work, not after it."""
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    for source in inputs:
        if isinstance(source, str | os.PathLike) and Path(source).exists() and file.exists() and file.samefile(source):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another place.")
    nearest = next(folder for folder in file.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{path} cannot be written: {nearest} is not a folder open to you. Choose another place.")


@contextlib.contextmanager
def locked(path: Path) -> Iterator[IO[bytes]]:
    """The file, open for appending, once no other process holds it. A killed holder lets go."""
    import portalocker

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            portalocker.lock(file, portalocker.LOCK_EX)
            yield file
    except (OSError, portalocker.LockException) as error:
        raise InputError(f"{path} cannot be written: {error}. Check the folder and its free space.") from error


def write_bytes(path: Location, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
