"""Compressed files: known by their first bytes when they are read, and by their names when they are written."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, ValueError)
"""What reading a damaged or locked one raises."""


@dataclass(frozen=True)
class Compression:
    name: str
    ending: str
    recognises: Callable[[bytes], object]
    open: Callable[[io.BytesIO], Any]
    pack: Callable[[bytes, str], bytes]
    """From the content and its name. The same content always gives the same bytes."""


def archived_files(data: bytes) -> list[str]:
    """The names in a zip archive, without what macOS adds. Anything else has none."""
    if not data.startswith(b"PK\x03\x04"):
        return []
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except DAMAGE:
        return []
    return [name for name in names if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]


def _is_one_zipped_file(data: bytes) -> bool:
    """Workbooks and Inspect's logs are zip archives too, of several files unless the log has only just begun."""
    names = archived_files(data)
    return len(names) == 1 and not names[0].startswith("_journal/")


def _unzip(stream: io.BytesIO) -> Any:
    return zipfile.ZipFile(stream).open(archived_files(stream.getvalue())[0])


def _zip(content: bytes, name: str) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


_COMPRESSIONS = (
    Compression("gzip", ".gz", re.compile(b"\x1f\x8b").match, gzip.open, lambda data, _: gzip.compress(data, mtime=0)),
    Compression(
        "bzip2", ".bz2", re.compile(b"BZh[1-9](1AY&SY|\x17rE8P)").match, bz2.open, lambda data, _: bz2.compress(data)
    ),
    Compression("xz", ".xz", re.compile(b"\xfd7zXZ\0").match, lzma.open, lambda data, _: lzma.compress(data)),
    Compression("zip", ".zip", _is_one_zipped_file, _unzip, _zip),
)


def compression_of(data: bytes) -> Compression | None:
    return next((known for known in _COMPRESSIONS if known.recognises(data)), None)


def plain_name(name: str) -> str:
    """Without the ending of a compression."""
    return next((name.removesuffix(known.ending) for known in _COMPRESSIONS if name.endswith(known.ending)), name)


def packed_as_named(content: bytes, name: str) -> bytes:
    for known in _COMPRESSIONS:
        if name.endswith(known.ending):
            return known.pack(content, PurePosixPath(plain_name(name)).name)
    return content
