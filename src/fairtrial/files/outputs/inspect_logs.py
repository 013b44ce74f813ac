"""Inspect's logs: one JSON document, or a zip archive (.eval) of one for each sample."""

import io
import math
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.notices import Notice
from fairtrial.files.outputs.eval_log import Log, LogFormat, Sample, plain_fields
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.text import Text, parse_json

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_HEADERS = ("header.json", "_journal/start.json")
_ZSTANDARD = 93


def _is_document(file: Glimpse) -> bool:
    """One document, where JSON lines would have a second object start a line."""
    content = file.text.content
    return bool(
        file.text.is_json() and re.search(r'"eval"\s*:\s*\{', content) and not re.search(r"\}\s*\n\s*\{", content)
    )


def _is_archive(data: bytes) -> bool:
    # The names of an archive's members stand in it as plain text, even once it is cut short.
    return data.startswith(b"PK\x03\x04") and any(name.encode() in data for name in _HEADERS)


def _read(file: File) -> Log:
    if not isinstance(file.content, Text):
        return _read_archive(file.content, file.name)
    document = parse_json(file.content.content, file.name)
    records = document.get("samples") if isinstance(document, dict) else None
    return _log(file.name, document, records or [])


def _read_archive(data: bytes, name: str) -> Log:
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
            return _log(
                name,
                header,
                (member(archive, path) for path in paths if path.startswith("samples/") and path.endswith(".json")),
            )
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        zstandard.ZstdError,
        struct.error,
        StopIteration,
        RuntimeError,
        ValueError,
        EOFError,
        OSError,
    ) as error:
        raise InputError(f"{name} is a damaged Inspect log ({error}). Copy it again.") from None


def _log(name: str, header: Any, records: Iterable[Any]) -> Log:
    try:
        samples = [_sample(record, name) for record in records]
        task, status = str(header["eval"]["task"]), header.get("status", "started")
        reducers = (header["eval"].get("config") or {}).get("epochs_reducer") or []
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{name} lacks part of an Inspect log ({error!r}). Write it again with `inspect log convert`."
        ) from None
    if not samples:
        raise InputError(f"{name} holds no samples. Run the evaluation without --no-log-samples.")
    if not any(sample.scores for sample in samples):
        raise InputError(f"{name} was never scored, so it has no score to give. Run `inspect score` on it first.")
    notices = []
    if status != "success":
        logged = len({sample.id for sample in samples})
        message = f'{name} has the status "{status}". Only its {logged:,} logged samples count.'
        notices.append(Notice("unfinished-log", message))
    # Samples are written as they finish, in no fixed order.
    samples.sort(key=lambda sample: (len(sample.id), sample.id))
    return Log(name, FORMAT, task, samples, notices, reducers)


def _sample(record: Any, name: str) -> Sample:
    place = f"{name}, sample {record['id']}"
    scores = record.get("scores") or ({"score": record["score"]} if record.get("score") else {})
    found = {key: value for scorer, score in scores.items() for key, value in _values(scorer, score["value"])}
    asked, target = record.get("input"), record.get("target")
    if isinstance(asked, list):
        # Messages carry ids that are drawn anew for each run.
        asked = [message.get("content") for message in asked if message.get("role") == "user"]
    # Shuffled choices move the target's letter, not its text.
    choices = record.get("choices") or []
    letters = {chr(ord("A") + at): choice for at, choice in enumerate(choices)}
    target = sorted(str(letters.get(part, part)) for part in (target if isinstance(target, list) else [target]))
    return Sample(
        str(record["id"]), place, found, {"document": asked, "target": target}, plain_fields(record.get("metadata"))
    )


def _values(scorer: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _values(f"{scorer}/{key}", part)
        return
    try:
        known = _GRADES.get(value, _WORDS.get(value.lower())) if isinstance(value, str) else None
        number = float(value) if known is None else known
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    yield scorer, number if math.isfinite(number) else math.nan


FORMAT = LogFormat(
    name="inspect", signs={Sign.FIELDS: _is_document}, recognises_bytes=_is_archive, read=_read, pattern="*.eval"
)
