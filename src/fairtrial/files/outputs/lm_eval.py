"""The per-item files of lm-evaluation-harness. A document has one record for each filter."""

import contextlib
import dataclasses
import functools
import json
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.files.compression import plain_name
from fairtrial.files.outputs.eval_log import (
    UNNAMED,
    Log,
    LogFormat,
    Sample,
    is_score,
    not_a_number,
    plain_fields,
    without_corpus_metrics,
)
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.lm_eval_results import Results, declared_direction
from fairtrial.files.outputs.lm_eval_texts import add_texts
from fairtrial.files.outputs.rows import DOCUMENT, PROMPT, Declared, Ratio
from fairtrial.files.text import decode, parse_json, read_bytes

_RATIOS: dict[str, Ratio] = {
    "word_perplexity": "perplexity",
    "byte_perplexity": "perplexity",
    "bits_per_byte": "bits",
    "inst_level_strict_acc": "share",
    "inst_level_loose_acc": "share",
}
_OLD_NAME = re.compile(r"(pretrained|model)__.+")
"""Up to version 0.4.2 a file was named for the model's arguments, and then for the task."""
_TIME = r"_\d{4}-\d\d-\d\dT[\d:.-]+"
"""What the files of one run end in."""
_RIGHT_OR_WRONG, _NO_PLAIN_MEANS = (0.0, 1.0), {*_RATIOS, "perplexity"}
"""Most scores are of the first kind, and need no further look."""
_IDS = (int, str)
_SHARED = ((DOCUMENT, "doc", "doc_hash"), ("target", "target", "target_hash"), (PROMPT, "prompt_hash", "arguments"))
_NO_RESULTS = Results(None)
_NOT_METRICS = {
    "doc_id",
    "doc",
    "target",
    "arguments",
    "resps",
    "filtered_resps",
    "filter",
    "metrics",
    "doc_hash",
    "prompt_hash",
    "target_hash",
}


def _is_lm_eval(file: Glimpse) -> bool:
    keys = ("filtered_resps", "resps", "doc_hash", "doc", "filter", "metrics")
    start = file.text.content.lstrip()[:1_000_000]
    if start.startswith("["):
        return file.has_fields("doc_id", "doc", "filtered_resps")
    first = start.partition("\n")[0]
    return file.text.is_json() and '"doc_id"' in first and any(f'"{key}"' in first for key in keys)


def _read(file: File) -> list[Log]:
    text = file.text
    samples: dict[str, Sample] = {}
    seen, composite, faults = dict[tuple[str, str], int](), set[str](), dict[str, str]()
    unnamed: list[tuple[str, dict[str, Any], Sample]] = []
    for place, record in text.json_records():
        doc_id, named = record.get("doc_id"), record.get("filter")
        if not isinstance(doc_id, _IDS) or not isinstance(record.get("metrics", []), list):
            raise InputError(f"{place} has no doc_id or no list of metrics. Use a file that --log_samples wrote.")
        if (sample := samples.get(key := str(doc_id))) is None:
            sample = samples[key] = Sample(key, place, {}, _shared(record), plain_fields(record.get("doc")))
        if named is None:
            unnamed.append((place, record, sample))
        elif (line := (key, f",{named}")) in seen:
            raise _repeated(place, key)
        else:
            seen[line] = 1
            _add_scores(sample, record, line[1], faults, composite)
            if file.with_texts:
                add_texts(sample, record, line[1])
    # Older versions write a line for each filter too, but do not name it.
    repeats = set(Counter(sample.id for _, _, sample in unnamed).values())
    for place, record, sample in unnamed:
        seen[sample.id, ""] = count = seen.get((sample.id, ""), 0) + 1
        if count > 1 and len(repeats) > 1:
            raise _repeated(place, sample.id)
        suffix = f",filter-{count}" if min(repeats) > 1 else ""
        _add_scores(sample, record, suffix, faults, composite)
        if file.with_texts:
            add_texts(sample, record, suffix)

    keys = list(dict.fromkeys(key for sample in samples.values() for key in sample.scores))
    composite -= {key.partition(",")[0] for key in keys}
    log = _as_declared(Log(text.name, FORMAT, UNNAMED, list(samples.values()), list(text.notices)), keys, faults)
    return [without_corpus_metrics(log, sorted(composite), "the harness")]


def _repeated(place: str, doc_id: str) -> InputError:
    return InputError(f"{place} repeats doc_id {doc_id}. Keep one line for each document and filter.")


def _add_scores(
    sample: Sample, record: dict[str, Any], suffix: str, faults: dict[str, str], composite: set[str]
) -> None:
    """The metrics that have no score for one item are added to `composite`."""
    for listed in record.get("metrics") or [name for name in record if name not in _NOT_METRICS]:
        metric = str(listed)
        value: Any = record.get(metric)
        if value in _RIGHT_OR_WRONG and metric not in _NO_PLAIN_MEANS:
            sample.scores[metric + suffix] = float(value)
            continue
        # An item's "perplexity" is its log-likelihood; the harness reports exp(-mean), which ranks the other way.
        key = ("log_likelihood" if metric == "perplexity" else metric) + suffix
        value = _decoded(value)
        if value == -1 and metric.isdecimal():
            continue  # RULER names its metrics by length, and gives a document -1 for every length but its own.
        if metric not in _RATIOS and is_score(value):
            sample.scores[key] = float(value)
            if metric == "perplexity":
                sample.scores[metric + suffix], sample.sizes[metric + suffix] = float(value), 1
        elif parts := _parts_of_ratio(metric, value):
            sample.scores[key], sample.sizes[key] = parts[0] / parts[1] if parts[1] else 0, parts[1]
        elif isinstance(value, list | dict):
            composite.add(metric)
            faults.setdefault(key, not_a_number(sample.place, key, value))
        elif "metrics" in record or not isinstance(value, str):
            sample.scores[key] = math.nan
            if value is not None and value == value:
                faults.setdefault(key, not_a_number(sample.place, key, value))


def _decoded(value: Any) -> Any:
    """Some versions write what JSON does not know, such as NumPy's booleans, as text."""
    if isinstance(value, list):
        return list(map(_decoded, value))
    if isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value.lower())
    return value


def _parts_of_ratio(metric: str, value: Any) -> tuple[float, float] | None:
    """A share has a mark for each instruction. A perplexity has the log-likelihood, and the count of words or bytes."""
    if metric not in _RATIOS or not isinstance(value, list) or not all(map(is_score, value)):
        return None
    if _RATIOS[metric] == "share":
        return sum(value), len(value)
    return (value[0], value[1]) if len(value) == 2 else None


def _as_declared(log: Log, keys: list[str], faults: dict[str, str]) -> Log:
    """With what the results files beside it say. Only the totals of this very run count."""
    file = Path(log.name).expanduser()
    beside = sorted(entry.name for entry in os.scandir(file.parent))
    time = found[0] if (found := re.search(rf"{_TIME}(?=\.jsonl)", file.name)) else ""
    # --output_path may have given the results another name.
    own = [name for name in beside if (name.endswith(f"{time}.json") if time else name == "results.json")]
    others = [name for name in beside if name.startswith("results") and name.endswith(".json") and name not in own]
    every = [_results_at(log.name, name) for name in (*own, *reversed(others))]
    task = _task(file.name, every)
    knowing = next((results for results in every if results.knows(task)), _NO_RESULTS)
    this_run = knowing if knowing in every[: len(own)] else _NO_RESULTS
    logged = _tasks_of(tuple(beside), tuple(every))
    by_name = knowing.guessed(logged)
    name = own[0].removesuffix(f"{time}.json") if own else "results"
    return dataclasses.replace(
        log,
        task=task,
        declared=_declared(keys, knowing.directions(task), faults),
        totals=this_run.totals(task, keys),
        system=this_run.model if name == "results" else name,
        settings=this_run.settings(task),
        benchmark=knowing.benchmarks[task][0] if task in knowing.benchmarks else by_name.get(task),
        benchmark_guessed=task in by_name,
        absent=_absent(tuple(every), logged),
    )


def _results_at(log: str, name: str) -> Results:
    """All the tasks of a run read the same file, so it is parsed once for as long as it stays unchanged."""
    path = Path(log).expanduser().with_name(name)
    return _parsed(log.removesuffix(Path(log).name), name, read_bytes(path)) if path.is_file() else _NO_RESULTS


@functools.lru_cache(maxsize=16)
def _parsed(folder: str, name: str, data: bytes) -> Results:
    text = decode(data, folder + name)
    return Results(parse_json(text.content, text.name)) if text.is_json() else _NO_RESULTS


@functools.lru_cache(maxsize=4)
def _tasks_of(files: tuple[str, ...], results: tuple[Results, ...]) -> tuple[str, ...]:
    logs = (name for name in files if any(fnmatch(name, pattern) for pattern in FORMAT.patterns))
    return tuple(dict.fromkeys(_task(name, results) for name in logs))


@functools.lru_cache(maxsize=4)
def _absent(results: tuple[Results, ...], logged: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(task for one in results for task in one.tasks if task not in logged and one.figures(task))


def _task(name: str, results: Sequence[Results]) -> str:
    stem = re.sub(rf"^samples_|({_TIME})?\.jsonl$", "", plain_name(name))
    if not _OLD_NAME.fullmatch(stem):
        return stem
    return max((task for one in results for task in one.tasks if stem.endswith(f"_{task}")), key=len, default=UNNAMED)


def _declared(keys: list[str], directions: dict[str, Any], faults: dict[str, str]) -> dict[str, Declared]:
    declared = {}
    for key in keys:
        ratio = _RATIOS.get(key.partition(",")[0])
        higher = declared_direction(directions, key) if ratio is None else frozenset([ratio == "share"])
        declared[key] = Declared(higher, ratio=ratio, fault=faults.get(key))
    for key in keys:
        if key.partition(",")[0] == "perplexity":
            logged = key.replace("perplexity", "log_likelihood", 1)
            declared[key] = Declared(frozenset([False]), extra=True, ratio="perplexity", fault=faults.get(logged))
            declared[logged] = dataclasses.replace(declared[logged], reported_as=key)
    return declared


def _shared(record: dict[str, Any]) -> dict[str, Any]:
    """The content where it is there, since the way it is hashed has changed between versions."""
    shared = {}
    for what, key, otherwise in _SHARED:
        if key in record or (key := otherwise) in record:
            shared[what] = str(record[key]) if what == "target" else record[key]
    return shared


FORMAT = LogFormat(
    name="lm-eval",
    signs={Sign.FIELDS: _is_lm_eval},
    read=_read,
    patterns=("samples_*.jsonl*", "pretrained__*.jsonl*", "model__*.jsonl*"),
    folder_is_system=True,
)
