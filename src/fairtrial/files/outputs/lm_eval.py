"""The per-item files of lm-evaluation-harness. A document has one record for each filter."""

import contextlib
import json
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.compression import plain_name
from fairtrial.files.outputs.eval_log import (
    UNNAMED,
    Log,
    LogFormat,
    Sample,
    Total,
    is_score,
    json_beside,
    not_a_number,
    plain_fields,
)
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.rows import PROMPT, Declared, Ratio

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
    records = list(text.json_records())
    for place, record in records:
        if not isinstance(record.get("doc_id"), int | str) or not isinstance(record.get("metrics", []), list):
            raise InputError(f"{place} has no doc_id or no list of metrics. Use a file that --log_samples wrote.")
    # Older versions write a line for each filter too, but do not name it.
    repeats = set(Counter(str(record["doc_id"]) for _, record in records if "filter" not in record).values())
    unnamed_filters = len(repeats) == 1 and repeats != {1}

    samples: dict[str, Sample] = {}
    seen, composite, faults = Counter[tuple[str, str]](), set[str](), dict[str, str]()
    for place, record in records:
        key, named = str(record["doc_id"]), record.get("filter")
        seen[key, str(named)] += 1
        if unnamed_filters and named is None:
            named = f"filter-{seen[key, 'None']}"
        elif seen[key, str(named)] > 1:
            raise InputError(f"{place} repeats doc_id {key}. Keep one line for each document and filter.")
        sample = samples.setdefault(key, Sample(key, place, {}, _shared(record), plain_fields(record.get("doc"))))
        composite.update(_add_scores(sample, record, "" if named is None else f",{named}", faults))

    keys = list(dict.fromkeys(key for sample in samples.values() for key in sample.scores))
    composite -= {key.partition(",")[0] for key in keys}
    why = (
        f"{listing(sorted(composite))} cannot be averaged over items, as the harness computes it over the whole corpus"
    )
    if not keys:
        raise InputError(
            f"{text.name} holds no per-item score{': ' + why if composite else ''}. "
            "Compare the outputs themselves, with --ref."
        )
    notices = list(text.notices)
    if composite:
        notices.append(Notice("undefined-metric", f"Left out: {why}."))
    results = _results_beside(text.name)
    task = _task(text.name, results)
    declared = _declared(keys, _of_task(results, "higher_is_better", task), faults)
    totals = _totals(text.name, results, task, keys)
    return [Log(text.name, FORMAT, task, list(samples.values()), notices, declared, totals)]


def _add_scores(sample: Sample, record: dict[str, Any], suffix: str, faults: dict[str, str]) -> list[str]:
    """Gives the metrics that have no score for one item."""
    composite = []
    for metric in map(str, record.get("metrics") or [name for name in record if name not in _NOT_METRICS]):
        value = _decoded(record.get(metric))
        # An item's "perplexity" is its log-likelihood; the harness reports exp(-mean), which ranks the other way.
        key = ("log_likelihood" if metric == "perplexity" else metric) + suffix
        if metric.isdecimal() and value == -1:
            continue  # RULER names its metrics by length, and gives a document -1 for every length but its own.
        if parts := _parts_of_ratio(metric, value):
            sample.scores[key], sample.sizes[key] = parts[0] / parts[1] if parts[1] else 0, parts[1]
        elif isinstance(value, list | dict):
            composite.append(metric)
            faults.setdefault(key, not_a_number(sample.place, key, value))
        elif is_score(value) and metric not in _RATIOS:
            sample.scores[key] = float(value)
        elif "metrics" in record or not isinstance(value, str):
            sample.scores[key] = math.nan
            if value is not None and value == value:
                faults.setdefault(key, not_a_number(sample.place, key, value))
    return composite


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


def _results_beside(name: str) -> dict[str, Any]:
    """By their names. The results_*.json of the same run, which ends in the same time, comes first."""
    files = sorted(
        Path(name).expanduser().parent.glob("results*.json"), key=lambda file: file.stem.removeprefix("results") in name
    )
    return {file.name: json_beside(name, file.name) for file in reversed(files)}


def _part(results: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        results = results.get(key) if isinstance(results, dict) else None
    return results if isinstance(results, dict) else {}


def _of_task(results: dict[str, Any], part: str, task: str) -> dict[str, Any]:
    return next(filter(None, (_part(one, part, task) for one in results.values())), {})


def _task(name: str, results: dict[str, Any]) -> str:
    stem = re.sub(rf"^samples_|({_TIME})?\.jsonl$", "", plain_name(Path(name).name))
    if not _OLD_NAME.fullmatch(stem):
        return stem
    known = [task for one in results.values() for task in _part(one, "results") if stem.endswith(f"_{task}")]
    return max(known, key=len, default=UNNAMED)


def _declared(keys: list[str], directions: dict[str, Any], faults: dict[str, str]) -> dict[str, Declared]:
    declared = {}
    for key in keys:
        metric = key.partition(",")[0]
        ratio = _RATIOS.get(metric)
        higher = directions.get(metric) if ratio is None else ratio == "share"
        declared[key] = Declared(
            frozenset([higher] if isinstance(higher, bool) else []), ratio=ratio, fault=faults.get(key)
        )
    return declared


def _totals(name: str, results: dict[str, Any], task: str, keys: list[str]) -> list[Total]:
    """Only those of this very run count."""
    time = re.search(rf"{_TIME}(?=\.jsonl)", Path(name).name)
    reported = _part(results.get(f"results{time[0] if time else ''}.json"), "results", task)
    found = {key: reported.get(key, reported.get(f"{key},none")) for key in keys}
    return [Total(key, value) for key, value in found.items() if is_score(value)]


def _shared(record: dict[str, Any]) -> dict[str, Any]:
    """The content where it is there, since the way it is hashed has changed between versions."""
    sources = {
        "document": ("doc", "doc_hash"),
        "target": ("target", "target_hash"),
        PROMPT: ("prompt_hash", "arguments"),
    }
    found = {what: next((key for key in keys if key in record), None) for what, keys in sources.items()}
    return {what: str(record[key]) if what == "target" else record[key] for what, key in found.items() if key}


FORMAT = LogFormat(
    name="lm-eval",
    signs={Sign.FIELDS: _is_lm_eval},
    read=_read,
    patterns=("samples_*.jsonl*", "pretrained__*.jsonl*", "model__*.jsonl*"),
    folder_is_system=True,
)
