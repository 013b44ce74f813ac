"""Paths: telling the name of a file from other values, and the hash by which a ledger knows a file."""

import hashlib
import os
from pathlib import Path

from fairtrial.core.options import Location
from fairtrial.files.text import read_bytes


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def exists(name: str) -> bool:
    """Whether it names a file or standard input."""
    try:
        return name == "-" or (Path(name).exists() and not Path(name).is_dir())
    except OSError:
        # A sentence can be too long for the name of a file.
        return False


def names_a_file(value: object) -> bool:
    """A Path always does. Text does only if there is such a file, since it could as well be an output."""
    return isinstance(value, Path) or (isinstance(value, str) and exists(value))


def is_file(source: object) -> bool:
    """Whether this is the path of a regular file, which unlike a pipe can be read twice."""
    if not isinstance(source, str | os.PathLike) or str(source).startswith("/dev/"):
        return False
    # Unlike those of Path, these do not raise on a name that is too long or a folder that is closed.
    return os.path.isfile(os.path.expanduser(source))  # noqa: PTH111, PTH113


def content_hash(path: Location) -> str:
    """The SHA-256 of a file's content, which is the same after compression or a change of line ends."""
    data = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    return hashlib.sha256(data.replace(b"\r\n", b"\n").rstrip(b"\n")).hexdigest()
