"""Inspect's logs: one JSON document, or a zip archive (.eval) of one for each sample."""

import dataclasses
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
from fairtrial.core.wording import listing
from fairtrial.files.outputs.eval_log import (
    COST,
    GAIN,
    Log,
    LogFormat,
    Sample,
    Total,
    is_score,
    not_a_number,
    plain_fields,
    settings_in,
)
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.rows import Declared
from fairtrial.files.text import Text, parse_json

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_HEADERS = ("header.json", "_journal/start.json")
_ZSTANDARD = 93
_TIMES, _USAGE = ("total_time", "working_time"), ("total_cost", "total_tokens")


def _is_document(file: Glimpse) -> bool:
    return bool(file.text.is_json() and re.search(r'"eval"\s*:\s*\{', file.text.content) and file.is_one_document)


def _is_archive(data: bytes) -> bool:
    # The names of an archive's members stand in it as plain text, even once it is cut short.
    return data.startswith(b"PK\x03\x04") and any(name.encode() in data for name in _HEADERS)


def _read(file: File) -> list[Log]:
    if not isinstance(file.content, Text):
        return [_read_archive(file.content, file.name)]
    document = parse_json(file.content.content, file.name)
    records = document.get("samples") if isinstance(document, dict) else None
    return [_log(file.name, document, records or [])]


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


@dataclasses.dataclass(frozen=True)
class _Epoch:
    number: int
    sample: Sample
    """With what it has cost as its only scores."""
    values: dict[str, Any]
    """The scores as the scorers gave them."""


def _log(name: str, header: Any, records: Iterable[Any]) -> Log:
    try:
        epochs = [_epoch(record, name, header["eval"].get("model")) for record in records]
        task, status = str(header["eval"]["task"]), header.get("status", "started")
        reducers = list(map(str, (header["eval"].get("config") or {}).get("epochs_reducer") or ["mean"]))
        totals = list(_totals(header, reducers[0]))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name} lacks part of an Inspect log ({error!r}). Write it again with `inspect log convert`."
        ) from None
    if not epochs:
        raise InputError(f"{name} holds no samples. Run the evaluation without --no-log-samples.")
    if not any(epoch.values for epoch in epochs):
        raise InputError(f"{name} was never scored, so it has no score to give. Run `inspect score` on it first.")
    notices = []
    if status != "success":
        logged = len({epoch.sample.id for epoch in epochs})
        message = f'{name} has the status "{status}". Only its {logged:,} logged samples count.'
        notices.append(Notice("unfinished-log", message))
    # Samples are written as they finish, in no fixed order.
    epochs.sort(key=lambda epoch: (len(epoch.sample.id), epoch.sample.id, epoch.number))

    keys = list(dict.fromkeys(key for epoch in epochs for key in epoch.values))
    numeric = [key for key in keys if any(math.isfinite(_number(epoch.values.get(key))) for epoch in epochs)]
    # A scorer that gives several values may explain itself in one of them.
    texts = [key for key in keys if key not in numeric and "/" in key and numeric]
    if texts:
        notices.append(Notice("undefined-metric", f"Left out, since they hold no number: {listing(texts)}."))
    keys = [key for key in keys if key not in texts]
    columns = {_reduced_name(key, reducer, reducers[0]): (key, reducer) for reducer in reducers for key in keys}
    costs = dict.fromkeys(cost for epoch in epochs for cost in epoch.sample.scores if cost not in columns)
    declared = {
        column: Declared(_direction(key, epochs), reducer=reducer, fault=_fault(key, epochs))
        for column, (key, reducer) in columns.items()
    }
    samples = []
    for epoch in epochs:
        scores = {column: _number(epoch.values.get(key)) for column, (key, _) in columns.items()}
        scores |= {cost: epoch.sample.scores.get(cost, math.nan) for cost in costs}
        samples.append(dataclasses.replace(epoch.sample, scores=scores))
    declared |= dict.fromkeys(costs, COST)
    model = header["eval"].get("model")
    return Log(name, FORMAT, task, samples, notices, declared, totals, model, settings=_settings(header))


def _settings(header: Any) -> dict[str, Any]:
    parts = ("model_args", "model_base_url", "model_generate_config", "model_roles", "task_args", "task_version")
    return settings_in(**{part: header["eval"].get(part) for part in parts}, plan=header.get("plan"))


def _reduced_name(key: str, reducer: str, first_reducer: str) -> str:
    return key if reducer == first_reducer else f"{key}/{reducer}"


def _totals(header: Any, first_reducer: str) -> Iterator[Total]:
    for score in (header.get("results") or {}).get("scores") or []:
        scorer, part = score.get("scorer", score["name"]), score["name"]
        key = scorer if part == scorer else f"{scorer}/{part}"
        means = [metric["value"] for name, metric in score["metrics"].items() if name in ("accuracy", "mean")]
        if means and is_score(means[0]):
            yield Total(_reduced_name(key, score.get("reducer") or first_reducer, first_reducer), means[0])


def _direction(key: str, epochs: list[_Epoch]) -> frozenset[bool]:
    """The grades stand for correct and incorrect. A plain number could be anything."""
    graded = any(isinstance(value := epoch.values.get(key), str) and value in _GRADES for epoch in epochs)
    return GAIN.higher_is_better if graded else frozenset()


def _fault(key: str, epochs: list[_Epoch]) -> str | None:
    """Inspect counts as 0 a value that it cannot read. One that was never given is only missing."""
    for epoch in epochs:
        if (value := epoch.values.get(key)) is not None and math.isnan(_number(value)):
            return not_a_number(epoch.sample.place, key, value)
    return None


def _epoch(record: Any, name: str, model: str | None) -> _Epoch:
    place = f"{name}, sample {record['id']}"
    scores = record.get("scores") or ({"score": record["score"]} if record.get("score") else {})
    values = {key: value for scorer, score in scores.items() for key, value in _values(scorer, score["value"])}
    asked, target = record.get("input"), record.get("target")
    if isinstance(asked, list):
        # Messages carry ids that are drawn anew for each run.
        asked = [message.get("content") for message in asked if message.get("role") == "user"]
    # Shuffled choices move the target's letter, not its text.
    choices = record.get("choices") or []
    letters = {chr(ord("A") + at): choice for at, choice in enumerate(choices)}
    target = sorted(str(letters.get(part, part)) for part in (target if isinstance(target, list) else [target]))
    usage = (record.get("model_usage") or {}).get(model) or {}
    spent = {key: record.get(key) for key in _TIMES} | {key: usage.get(key) for key in _USAGE}
    costs = {key: float(value) for key, value in spent.items() if is_score(value)}
    shared = {"document": asked, "target": target}
    sample = Sample(str(record["id"]), place, costs, shared, plain_fields(record.get("metadata")))
    return _Epoch(int(record.get("epoch") or 1), sample, values)


def _values(scorer: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _values(f"{scorer}/{key}", part)
    elif value is not None and value == value:
        yield scorer, value


def _number(value: Any) -> float:
    try:
        known = _GRADES.get(value, _WORDS.get(value.lower())) if isinstance(value, str) else None
        number = float(value) if known is None else known
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    return number if math.isfinite(number) else math.nan


FORMAT = LogFormat(
    name="inspect",
    signs={Sign.FIELDS: _is_document},
    recognises_bytes=_is_archive,
    read=_read,
    patterns=("*.eval",),
    skips_unscored=True,
)
