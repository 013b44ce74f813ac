"""What a ledger knows of a file: its hash, never its data."""

import hashlib
import os

from fairtrial.core.options import Location
from fairtrial.files.text import read_bytes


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
