"""Inspect's logs: one JSON document, or a zip archive (.eval) of one for each sample."""

import io
import math
import re
import statistics
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.record import Notice
from fairtrial.files.outputs.eval_log import Log, Sample, plain_fields
from fairtrial.files.text import Text, parse_json

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_HEADERS = ("header.json", "_journal/start.json")
_ZSTANDARD = 93


def is_inspect_json(text: Text) -> bool:
    """One document, where JSON lines would have a second object start a line."""
    return re.search(r'"eval"\s*:\s*\{', text.content) is not None and re.search(r"\}\s*\n\s*\{", text.content) is None


def is_inspect_archive(data: bytes) -> bool:
    # The names of an archive's members stand in it as plain text, even once it is cut short.
    return data.startswith(b"PK\x03\x04") and any(name.encode() in data for name in _HEADERS)


def read_inspect_json(text: Text) -> Log:
    document = parse_json(text.content, text.name)
    return _log(text.name, document, document.get("samples") or [] if isinstance(document, dict) else [])


def read_inspect_archive(data: bytes, name: str) -> Log:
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
    epochs: dict[str, list[Sample]] = {}
    try:
        for record in records:
            sample = _sample(record, name)
            epochs.setdefault(sample.id, []).append(sample)
        task, status = str(header["eval"]["task"]), header.get("status", "started")
        reducers = (header["eval"].get("config") or {}).get("epochs_reducer") or ["mean"]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{name} lacks part of an Inspect log ({error!r}). Write it again with `inspect log convert`."
        ) from None
    if not epochs:
        raise InputError(f"{name} holds no samples. Run the evaluation without --no-log-samples.")
    if not any(sample.scores for own in epochs.values() for sample in own):
        raise InputError(f"{name} was never scored, so it has no score to give. Run `inspect score` on it first.")

    notices = []
    if status != "success":
        notices.append(
            Notice(
                "unfinished-log", f'{name} has the status "{status}". Only its {len(epochs):,} logged samples count.'
            )
        )
    if reducers != ["mean"] and any(len(own) > 1 for own in epochs.values()):
        notices.append(
            Notice(
                "epochs-averaged",
                f"{name}: the epochs of each sample were averaged, though the log reduces them by {reducers}.",
            )
        )
    # Samples are written as they finish, in no fixed order.
    ordered = sorted(epochs, key=lambda key: (len(key), key))
    return Log(name, "inspect", task, [_averaged(epochs[key]) for key in ordered], notices)


def _averaged(epochs: list[Sample]) -> Sample:
    first, scorers = epochs[0], dict.fromkeys(key for epoch in epochs for key in epoch.scores)
    scores = {key: statistics.fmean(epoch.scores.get(key, math.nan) for epoch in epochs) for key in scorers}
    return Sample(first.id, first.place, scores, first.shared, first.fields)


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
