"""What `promptfoo eval --output` writes, as JSON or CSV. Each prompt with each provider is a system."""

import dataclasses
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.files.delimiter import delimited_rows, guess_delimiter
from fairtrial.files.outputs.eval_log import (
    COST,
    GAIN,
    Log,
    LogFormat,
    Sample,
    Total,
    expecting,
    id_of_text,
    is_score,
    plain_fields,
    score_at,
)
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.rows import Declared
from fairtrial.files.text import Text, parse_json

_ERROR = 2
"""The `failureReason` of a call that failed, as against an assertion."""
_HEADING = re.compile(r"\[(?P<provider>[^\]]+)\] (?P<label>.*)", re.DOTALL)
_OLD_CELL = re.compile(r"\[(?P<status>PASS|FAIL|ERROR)\](?: \((?P<score>-?[\d.]+)(?:, (?P<named>[^\n]*?))?\)\s)?")
_SUCCESS = {"PASS": 1.0, "FAIL": 0.0, "ERROR": math.nan}
_DECLARED = {"success": GAIN, "score": GAIN, "cost": COST, "latencyMs": COST, "tokens": COST}


@dataclass(frozen=True)
class _Prompt:
    provider: str
    label: str
    samples: list[Sample] = field(default_factory=list)
    totals: list[Total] = field(default_factory=list)
    cached: list[str] = field(default_factory=list)
    """The tests whose answer came from promptfoo's cache."""


def _is_promptfoo(file: Glimpse) -> bool:
    if file.text.is_json():
        return file.has_fields("results", "prompts", "promptIdx", "testIdx") and file.is_one_document
    start = file.text.content[: 1 << 20]
    newer = re.search(r'Status"?[,;\t]"?Score"?[,;\t]"?Named Scores', start)
    older = re.search(r'(^|[,;\t]) ?"?\[[^\]]+\] ', start.partition("\n")[0]) and re.search(
        r'[,;\t\n] ?"?\[(PASS|FAIL)\] ', start
    )
    # An ordinary table may look like the older form.
    return bool(newer or (older and not (file.has_reference or file.rows_named)))


def _read(file: File) -> list[Log]:
    text = file.text
    prompts = [prompt for prompt in (_of_json(text) if text.is_json() else _of_csv(text)) if prompt.samples]
    if not prompts:
        raise InputError(f"{text.name} holds no result of a test. Run `promptfoo eval --output` again.")
    return [
        Log(
            text.name,
            FORMAT,
            "promptfoo",
            prompt.samples,
            list(text.notices),
            _declared(prompt, name),
            prompt.totals,
            name,
        )
        for prompt, name in zip(prompts, _names(prompts), strict=True)
    ]


def _declared(prompt: _Prompt, name: str) -> dict[str, Declared]:
    # A named score is that of an assertion, which is higher where it passes, whatever it is called.
    declared = {key: GAIN for sample in prompt.samples for key in sample.scores} | _DECLARED
    if not prompt.cached:
        return declared
    message = (
        f"{len(prompt.cached):,} of the answers of {name} came from promptfoo's cache, so latencyMs is not that of "
        "the provider. Run it with --no-cache."
    )
    return declared | {"latencyMs": dataclasses.replace(COST, notices=(Notice("cached-calls", message),))}


def _names(prompts: Sequence[_Prompt]) -> list[str]:
    """By what tells them apart."""
    labels, providers = [prompt.label for prompt in prompts], [prompt.provider for prompt in prompts]
    names = [f"[{prompt.provider}] {prompt.label}" for prompt in prompts]
    if len(set(labels)) == 1 and all(providers):
        names = providers
    elif len(set(providers)) == 1:
        names = labels
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]


def _test_id(variables: dict[str, Any], description: object) -> str:
    """`--repeat` gives each attempt at a test a number of its own, so a test is known by what it holds."""
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in variables.items()}
    parts = [*([str(description)] if description else []), *(f"{name}={texts[name]}" for name in sorted(texts))]
    return id_of_text(", ".join(parts) or "test")


def _of_json(text: Text) -> list[_Prompt]:
    document = parse_json(text.content, text.name)
    with expecting(text.name, "promptfoo writes its results"):
        prompts = [
            _Prompt(prompt.get("provider") or "", prompt["label"], totals=list(_totals(prompt.get("metrics") or {})))
            for prompt in document["results"]["prompts"]
        ]
        results = sorted(document["results"]["results"], key=lambda result: result["testIdx"])
        tests = [_test_of(result) for result in results]
    versions = Counter(name for name, _ in {(test.name, test.version) for test in tests})
    for result, test in zip(results, tests, strict=True):
        place = f"{text.name}, test {result['testIdx']} of prompt {result.get('promptIdx')}"
        with expecting(place, "promptfoo writes a result"):
            name = test.name if versions[test.name] == 1 else f"{test.name} ({test.version[:8]})"
            prompt = prompts[result["promptIdx"]]
            prompt.samples.append(Sample(name, place, _scores(result, place), {"assertions": test.checks}, test.fields))
            if (result.get("response") or {}).get("cached"):
                prompt.cached.append(name)
    return prompts


class _Test(NamedTuple):
    name: str
    version: str
    """Tells apart the tests of one name."""
    checks: list[Any]
    fields: dict[str, Any]


def _test_of(result: Any) -> _Test:
    test = result.get("testCase") or {}
    variables, metadata = test.get("vars") or result.get("vars") or {}, plain_fields(test.get("metadata"))
    checks = [[check.get(key) for key in ("type", "value", "threshold")] for check in test.get("assert") or []]
    version = digest(json.dumps([checks, metadata, plain_fields(test.get("options"))], sort_keys=True))
    return _Test(_test_id(variables, test.get("description")), version, checks, metadata | plain_fields(variables))


def _scores(result: Any, place: str) -> dict[str, float]:
    usage = (result.get("response") or {}).get("tokenUsage") or {}
    values = {key: result[key] for key in ("success", "score")}
    spent = {"cost": result.get("cost"), "latencyMs": result.get("latencyMs"), "tokens": usage.get("total")}
    values |= {key: value for key, value in spent.items() if value is not None}
    values |= {key: value for key, value in (result.get("namedScores") or {}).items() if key not in _DECLARED}
    reason = result.get("failureReason")
    failed = reason == _ERROR if reason is not None else bool(result.get("error") and not result.get("gradingResult"))
    return {key: math.nan if failed else score_at(place, key, value) for key, value in values.items()}


def _totals(metrics: Any) -> Iterator[Total]:
    for key, reported in (("success", "testPassCount"), ("score", "score"), ("cost", "cost")):
        if is_score(metrics.get(reported)):
            yield Total(key, metrics[reported], summed=True)


def _of_csv(text: Text) -> list[_Prompt]:
    mark = guess_delimiter(text.content, ",;\t") or ","
    header, *rows = (row for _, row in delimited_rows(text.content, mark, {"strict": True}, text.name) if any(row))
    newer = [at for at in range(len(header)) if header[at + 1 : at + 4] == ["Status", "Score", "Named Scores"]]
    starts = newer or [at for at, name in enumerate(header) if _HEADING.fullmatch(name)]
    headings = {start: _HEADING.fullmatch(header[start]) for start in starts}
    prompts = {
        start: _Prompt(found["provider"], found["label"].strip()) if found else _Prompt("", header[start])
        for start, found in headings.items()
    }
    # In the newer form, the columns after the last prompt describe one answer and not the test.
    of_tests = range(newer[0]) if newer else [at for at in range(len(header)) if at not in starts]
    for number, row in enumerate(rows, 1):
        if len(row) != len(header):
            raise InputError(
                f"{text.name}, test {number} has {len(row)} cells under {len(header)} headings. Export it again."
            )
        fields = {header[at]: row[at] for at in of_tests}
        variables = {name: value for name, value in fields.items() if name != "Description" and value}
        name = _test_id(variables, fields.get("Description"))
        for start, prompt in prompts.items():
            place = f"{text.name}, test {number}, column {start + 1}"
            with expecting(place, "promptfoo writes a result"):
                status, score, named = row[start + 1 : start + 4] if newer else _old_cell(row[start])
                scores = _cell_scores(status, score, named, place)
            prompt.samples.append(Sample(name, place, scores, fields=fields))
    return list(prompts.values())


def _old_cell(cell: str) -> list[str]:
    """As the three cells that newer versions have for it."""
    found = _OLD_CELL.match(cell)
    if found is None:
        return [cell[:40], "", ""]
    named = dict(re.findall(r"\s*([^,]+): (-?[\d.]+)", found["named"] or ""))
    return [found["status"], found["score"] or "", json.dumps(named)]


def _cell_scores(status: str, score: str, named: str, place: str) -> dict[str, float]:
    if status and status not in _SUCCESS:
        raise InputError(f'{place} has "{status:.40}" in place of PASS, FAIL or ERROR. Export it again.')
    success = _SUCCESS.get(status, math.nan)
    values = {"success": success, "score": score.replace(",", ".")}
    values |= {key: value for key, value in json.loads(named or "{}").items() if key not in _DECLARED}
    return {key: math.nan if math.isnan(success) else score_at(place, key, value) for key, value in values.items()}


FORMAT = LogFormat(name="promptfoo", signs={Sign.FIELDS: _is_promptfoo}, read=_read, named_as_logged=True, item="test")
