"""Inspect's logs: one JSON document, or a zip archive (.eval) of one for each sample."""

import io
import re
import struct
import zipfile
import zlib
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.files.outputs.eval_log import Log, LogFormat
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.inspect_scores import log_of
from fairtrial.files.text import Text, parse_json

_HEADERS = ("header.json", "_journal/start.json")
_ZSTANDARD = 93


def _is_document(file: Glimpse) -> bool:
    return bool(file.text.is_json() and re.search(r'"eval"\s*:\s*\{', file.text.content) and file.is_one_document)


def _is_archive(data: bytes) -> bool:
    # The names of an archive's members stand in it as plain text, even once it is cut short.
    return data.startswith(b"PK\x03\x04") and any(name.encode() in data for name in _HEADERS)


def _read(file: File) -> list[Log]:
    if not isinstance(file.content, Text):
        return [_read_archive(file.content, file.name, with_texts=file.with_texts)]
    document = parse_json(file.content.content, file.name)
    records = document.get("samples") if isinstance(document, dict) else None
    return [log_of(file.name, FORMAT, document, records or [], with_texts=file.with_texts)]


def _read_archive(data: bytes, name: str, *, with_texts: bool) -> Log:
    import zstandard

    def member(archive: zipfile.ZipFile, path: str) -> Any:
        entry = archive.getinfo(path)
        check_limit("bytes", entry.file_size, f"{name}, {path}, once decompressed,")
        if entry.compress_type != _ZSTANDARD:
            return parse_json(archive.read(entry), f"{name}, {path}")
        # zipfile reads Zstandard only from Python 3.14 on.
        start = entry.header_offset + 30 + sum(struct.unpack_from("<HH", data, entry.header_offset + 26))
        stream = zstandard.ZstdDecompressor().stream_reader(
            data[start : start + entry.compress_size], read_across_frames=True
        )
        return parse_json(stream.read(entry.file_size), f"{name}, {path}")

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # A sample that was run again is appended under the same name, and the last one counts.
            paths = dict.fromkeys(archive.namelist())
            header = member(archive, next(path for path in _HEADERS if path in paths))
            if "reductions.json" in paths:
                header = {**header, "reductions": member(archive, "reductions.json")}
            samples = (path for path in paths if path.startswith("samples/") and path.endswith(".json"))
            return log_of(name, FORMAT, header, (member(archive, path) for path in samples), with_texts=with_texts)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        zstandard.ZstdError,
        struct.error,
        StopIteration,
        RuntimeError,
        TypeError,
        ValueError,
        EOFError,
        OSError,
    ) as error:
        raise InputError(f"{name} is a damaged Inspect log ({error}). Copy it again.") from None


FORMAT = LogFormat(
    name="inspect",
    signs={Sign.FIELDS: _is_document},
    recognises_bytes=_is_archive,
    read=_read,
    patterns=("*.eval",),
    skips_unscored=True,
)
