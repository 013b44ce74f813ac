"""What a ledger knows of a file: its hash, never its data."""

import hashlib
import os
from pathlib import Path

from fairtrial.core.options import Location
from fairtrial.files.text import read_bytes


def is_file(source: object) -> bool:
    """A regular file, which unlike a pipe can be read twice."""
    return (
        isinstance(source, str | os.PathLike)
        and Path(source).expanduser().is_file()
        and not str(source).startswith("/dev/")
    )


def content_hash(path: Location) -> str:
    """The same after compression, or a checkout that changes the line ends."""
    data = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    return hashlib.sha256(data.replace(b"\r\n", b"\n").rstrip(b"\n")).hexdigest()
