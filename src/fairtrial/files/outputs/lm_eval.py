"""The samples_*.jsonl files of lm-evaluation-harness. A document has one line for each filter."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.compression import plain_name
from fairtrial.files.outputs.eval_log import Log, LogFormat, Sample, plain_fields
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.source import PROMPT
from fairtrial.files.text import parse_json, read_text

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
    first = file.text.content.lstrip()[:1_000_000].partition("\n")[0]
    return (
        file.text.is_json()
        and first.startswith("{")
        and '"doc_id"' in first
        and any(f'"{key}"' in first for key in ("filtered_resps", "resps", "doc_hash", "doc", "filter", "metrics"))
    )


def _read(file: File) -> Log:
    text = file.text
    records = list(text.json_lines())
    for number, record in records:
        if not isinstance(record.get("doc_id"), int | str) or not isinstance(record.get("metrics", []), list):
            raise InputError(
                f"{text.name}, line {number} has no doc_id or no list of metrics. Use a file that --log_samples wrote."
            )
    # Older versions write a line for each filter too, but do not name it.
    repeats = set(Counter(str(record["doc_id"]) for _, record in records if "filter" not in record).values())
    unnamed_filters = len(repeats) == 1 and repeats != {1}

    samples: dict[str, Sample] = {}
    seen, composite = Counter[tuple[str, str]](), set()
    for number, record in records:
        key, place, named = str(record["doc_id"]), f"{text.name}, line {number}", record.get("filter")
        seen[key, str(named)] += 1
        if unnamed_filters and named is None:
            named = f"filter-{seen[key, 'None']}"
        elif seen[key, str(named)] > 1:
            raise InputError(f"{place} repeats doc_id {key}. Keep one line for each document and filter.")
        sample = samples.setdefault(key, Sample(key, place, {}, _shared(record), plain_fields(record.get("doc"))))
        for metric in map(str, record.get("metrics") or [name for name in record if name not in _NOT_METRICS]):
            value = record.get(metric)
            if isinstance(value, list | dict):
                composite.add(metric)
            elif "metrics" in record or not isinstance(value, str):
                # An item's "perplexity" is its log-likelihood; the harness reports exp(-mean), which ranks the
                # other way.
                metric = "log_likelihood" if metric == "perplexity" else metric
                sample.scores[metric if named is None else f"{metric},{named}"] = (
                    float(value) if isinstance(value, int | float) and abs(value) < 1e300 else math.nan
                )

    why = (
        f"{listing(sorted(composite))} cannot be averaged over items, as the harness computes it over the whole corpus"
    )
    if not any(sample.scores for sample in samples.values()):
        raise InputError(
            f"{text.name} holds no per-item score{': ' + why if composite else ''}. "
            "Compare the outputs themselves, with --ref."
        )
    notices = list(text.notices)
    if composite:
        notices.append(Notice("undefined-metric", f"Left out: {why}."))
    task = re.sub(r"^samples_|(_\d{4}-\d\d-\d\dT[\d:.-]+)?\.jsonl$", "", plain_name(Path(text.name).name))
    return Log(text.name, FORMAT, task, list(samples.values()), notices, higher_is_better=_declared(text.name, task))


def _declared(name: str, task: str) -> dict[str, bool]:
    """From the results_*.json beside the samples. The one of the same run ends in the same time."""
    samples = Path(name).expanduser()
    files = sorted(samples.parent.glob("results*.json"), key=lambda file: file.stem.removeprefix("results") in name)
    for file in reversed(files):
        text = read_text(file)
        found = parse_json(text.content, text.name) if text.is_json() else None
        for key in ("higher_is_better", task):
            found = found.get(key) if isinstance(found, dict) else None
        if isinstance(found, dict):
            return {metric: higher for metric, higher in found.items() if isinstance(higher, bool)}
    return {}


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
    name="lm-eval", signs={Sign.FIELDS: _is_lm_eval}, read=_read, pattern="samples_*.jsonl*", folder_is_system=True
)
