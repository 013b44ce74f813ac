"""promptfoo's results in JSON: which test each is of, whether it counts, and what it scored."""

import dataclasses
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.outputs.eval_log import (
    COST,
    GAIN,
    Sample,
    Total,
    expecting,
    id_of_text,
    is_score,
    plain_fields,
    score_at,
)
from fairtrial.files.outputs.format import Glimpse
from fairtrial.files.outputs.promptfoo_texts import texts_of_result
from fairtrial.files.text import Text, parse_json

DECLARED = {"success": GAIN, "score": GAIN, "cost": COST, "latencyMs": COST, "tokens": COST}
REDACTED = "[REDACTED]"
"""Stands for a variable whose name or value looks like a secret."""
JUDGE_S_ERROR = re.compile(
    r"API (call )?error: |(429 )?Rate limit exceeded|429 Too Many|No output$|Could not extract JSON from "
    r"|Could not perform remote grading: |Error parsing output: "
)
"""How the reason starts where a judge gave no verdict. Only some assertions of newer versions also mark that."""
_JUDGED = re.compile(
    r"(not-)?(llm-rubric|g-eval|(model-graded-)?factuality|model-graded-closedqa|answer-relevance|context-.*|similar.*"
    r"|classifier|moderation|select-best)"
)
_ERROR = 2
"""The `failureReason` of a call that failed, as against an assertion."""
_SUMS = {"success": "testPassCount", "score": "score", "cost": "cost"}


@dataclass(frozen=True)
class Prompt:
    provider: str
    label: str
    samples: list[Sample] = field(default_factory=list)
    totals: list[Total] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    weighted: frozenset[str] = frozenset()
    """The named scores to which some tests contribute more assertions, or weightier ones, than others."""
    cached: int = 0
    """Its samples that came from promptfoo's cache."""
    copies: int = 0
    """Its answers that the cache copied from another repeat. They are no samples."""


@dataclass(frozen=True)
class _Column:
    """A prompt with a provider, as the file has it."""

    provider: str
    label: str
    reported: dict[str, float] = field(default_factory=dict)
    """promptfoo's sums over all results."""
    results: list[tuple[str, Any]] = field(default_factory=list)
    """Each with its place."""
    notices: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class _Answer:
    sample: Sample
    """With the scores as promptfoo counts them."""
    failed: Literal["call", "judge"] | None
    version: str
    """Tells apart the tests of one name."""
    number: int
    hidden: str | None
    """Where the file hides the variables: what else tells the test from others."""
    output: str
    cached: bool


def prompts_of_json(text: Text, *, with_texts: bool) -> list[Prompt]:
    document = parse_json(text.content, text.name) if Glimpse(text).is_one_document else None
    with expecting(text.name, "promptfoo writes its results"):
        if isinstance(document, dict) and "testIdx" not in document:
            columns, once = _of_document(document, text.name), (document.get("runtimeOptions") or {}).get("repeat") == 1
        else:
            columns, once = _of_lines(list(text.json_records()), text.name), False
    answers = _named(
        [[_answer(result, place, once=once, with_texts=with_texts) for place, result in one.results] for one in columns]
    )
    weights = _weights(answers)
    weighted = _weighted([answer for each in answers for answer in each])
    return [_prompt(column, each, weights, weighted) for column, each in zip(columns, answers, strict=True)]


def id_of_test(variables: dict[str, Any], description: object) -> str:
    """`--repeat` gives each attempt at a test a number of its own, so a test is known by what it holds."""
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in variables.items()}
    parts = [*([str(description)] if description else []), *(f"{name}={texts[name]}" for name in sorted(texts))]
    return id_of_text(", ".join(parts) or "test")


def _of_document(document: Any, name: str) -> list[_Column]:
    columns = []
    for prompt in document["results"]["prompts"]:
        metrics = prompt.get("metrics") or {}
        sums = (metrics.get("namedScores") or {}) | dict.fromkeys(DECLARED)
        sums |= {key: metrics.get(reported) for key, reported in _SUMS.items()}
        reported = {key: value for key, value in sums.items() if is_score(value)}
        columns.append(_Column(prompt.get("provider") or "", prompt["label"], reported))
    for result in sorted(document["results"]["results"], key=lambda result: result["testIdx"]):
        place = f"{name}, test {result['testIdx']} of prompt {result.get('promptIdx')}"
        with expecting(place, "promptfoo writes a result"):
            columns[result["promptIdx"]].results.append((place, result))
    return columns


def _of_lines(records: Sequence[tuple[str, Any]], name: str) -> list[_Column]:
    """Results are written as they finish. One that is run again is appended, and the last one counts."""
    found: dict[tuple[int, str, str], dict[tuple[int, str], tuple[str, Any]]] = {}
    for place, result in records:
        with expecting(place, "promptfoo writes a result"):
            provider = result["provider"].get("label") or result["provider"]["id"]
            column = found.setdefault((int(result["promptIdx"]), str(provider), str(result["prompt"]["label"])), {})
            column[int(result["testIdx"]), id_of_test(_variables(result), None)] = place, result
    columns = [
        _Column(provider, label, results=[results[test] for test in sorted(results)])
        for (_, provider, label), results in sorted(found.items())
    ]
    if replaced := len(records) - sum(len(column.results) for column in columns):
        message = f"{name}: left out, since a later line has the same test and prompt: {counted(replaced, 'result')}."
        columns[0].notices.append(Notice("skipped-lines", message))
    return columns


def _variables(result: Any) -> Any:
    return (result.get("testCase") or {}).get("vars") or result.get("vars") or {}


def _answer(result: Any, place: str, *, once: bool, with_texts: bool) -> _Answer:
    """`once`: the evaluation declares that it had no repeats."""
    with expecting(place, "promptfoo writes a result"):
        test, response, variables = result.get("testCase") or {}, result.get("response") or {}, _variables(result)
        metadata, options = plain_fields(test.get("metadata")), plain_fields(test.get("options"))
        checks = [[check.get(key) for key in ("type", "value", "threshold")] for check in test.get("assert") or []]
        scores, sizes = _scores(result, place)
        name, fields = id_of_test(variables, test.get("description")), metadata | plain_fields(variables)
        redacted, hidden = REDACTED in json.dumps(variables), None
        if redacted and once and options.get("repeat", 1) == 1:
            hidden = str(result["testIdx"])
        elif redacted or not variables:
            hidden = str((result.get("prompt") or {}).get("raw"))
        texts = texts_of_result(result, variables) if with_texts else None
        return _Answer(
            Sample(name, place, scores, {"assertions": checks}, fields, sizes, texts=texts),
            _failure(result),
            digest(json.dumps([checks, metadata, options], sort_keys=True)),
            int(result["testIdx"]),
            hidden,
            json.dumps(response.get("output"), sort_keys=True),
            bool(response.get("cached")),
        )


def _scores(result: Any, place: str) -> tuple[dict[str, float], dict[str, float]]:
    """With the weight of each named score: promptfoo's figure is a weighted mean over assertions, not over tests."""
    usage = (result.get("response") or {}).get("tokenUsage") or {}
    values = {key: result[key] for key in ("success", "score")}
    spent = {"cost": result.get("cost"), "latencyMs": result.get("latencyMs"), "tokens": usage.get("total")}
    values |= {key: value for key, value in spent.items() if value is not None}
    scores, sizes = {key: score_at(place, key, value) for key, value in values.items()}, {}
    grading, variables = result.get("gradingResult") or {}, _variables(result)
    weights = grading.get("namedScoreWeights") or {}
    assertions = Counter(_metric_of(part, variables) for part in grading.get("componentResults") or [])
    for key, value in (result.get("namedScores") or {}).items():
        if key in DECLARED:
            continue
        if is_score(weights.get(key)):
            scores[key], sizes[key] = score_at(place, key, value), weights[key]
        else:
            # Versions that write no weights write the sum over the test's assertions.
            sizes[key] = assertions[key] or 1
            scores[key] = score_at(place, key, value) / sizes[key]
    return scores, sizes


def _metric_of(component: Any, variables: Any) -> str:
    """The name of an assertion's metric may hold variables of its test."""
    name = str((component.get("assertion") or {}).get("metric"))
    return re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda found: str(variables.get(found[1], "")), name)


def _failure(result: Any) -> Literal["call", "judge"] | None:
    reason, grading = result.get("failureReason"), result.get("gradingResult")
    if reason == _ERROR or (reason is None and result.get("error") and not grading):
        return "call"
    return "judge" if grading and _judge_failed(grading) else None


def _judge_failed(grading: Any) -> bool:
    if (grading.get("metadata") or {}).get("graderError") is True:
        return True
    judged = _JUDGED.fullmatch(str((grading.get("assertion") or {}).get("type")))
    if judged and not grading.get("pass") and JUDGE_S_ERROR.match(str(grading.get("reason"))):
        return True
    return any(map(_judge_failed, grading.get("componentResults") or []))


def _named(columns: list[list[_Answer]]) -> list[list[_Answer]]:
    """Tests of one name are told apart by their assertions, and if their variables are hidden, by their order."""
    answers = [answer for column in columns for answer in column]
    versions = Counter(name for name, _ in {(answer.sample.id, answer.version) for answer in answers})
    # Each prompt renders a test in its own way. The one that tells the most tests apart speaks for all.
    telling = sorted(columns, key=lambda column: len({answer.hidden for answer in column}))
    hidden = {answer.number: answer.hidden for column in telling for answer in column}
    seen: dict[tuple[str, str], dict[str | None, int]] = {}
    for answer in sorted(answers, key=lambda answer: answer.number):
        alike = seen.setdefault((answer.sample.id, answer.version), {})
        alike.setdefault(hidden[answer.number], len(alike) + 1)

    def named(answer: _Answer) -> _Answer:
        name, alike = answer.sample.id, seen[answer.sample.id, answer.version]
        if versions[name] > 1:
            name += f" ({answer.version[:8]})"
        if len(alike) > 1:
            name += f" #{alike[hidden[answer.number]]}"
        return dataclasses.replace(answer, sample=dataclasses.replace(answer.sample, id=name))

    return [list(map(named, column)) for column in columns]


def _weights(columns: list[list[_Answer]]) -> dict[str, dict[str, float]]:
    """For each test, its named scores with their weights. A call that failed does not list them."""
    found: dict[str, dict[str, float]] = {}
    for column in columns:
        for answer in column:
            found.setdefault(answer.sample.id, {}).update(answer.sample.sizes)
    return found


def _weighted(answers: list[_Answer]) -> frozenset[str]:
    """A ratio of sums is a share. Scores outside 0 to 1 are averaged over tests, and held against the total."""
    sizes = {(key, size) for answer in answers for key, size in answer.sample.sizes.items()}
    no_shares = {key for answer in answers for key, score in answer.sample.scores.items() if score < 0 or score > 1}
    return frozenset(key for key, count in Counter(key for key, _ in sizes).items() if count > 1) - no_shares


def _prompt(
    column: _Column, answers: list[_Answer], weights: dict[str, dict[str, float]], weighted: frozenset[str]
) -> Prompt:
    kept = _without_copies(answers)
    copies = Counter(answer.sample.id for answer in answers) - Counter(answer.sample.id for answer in kept)
    samples = []
    for answer in kept:
        sample = answer.sample
        if answer.failed:
            # Where only the judge failed, the answer was given, and what it has cost is known.
            unscored = [key for key in sample.scores if answer.failed == "call" or DECLARED.get(key) is not COST]
            sizes = weights[sample.id] | sample.sizes
            scores = sample.scores | dict.fromkeys([*unscored, *sizes], math.nan)
            place = f"{sample.place}, whose {answer.failed} failed,"
            sample = dataclasses.replace(sample, place=place, scores=scores, sizes=sizes)
        elif copies[sample.id]:
            sample = dataclasses.replace(sample, place=f"{sample.place}, without the cache's copies of it,")
        samples.append(sample)
    totals = list(_totals(column.reported, [answer.sample for answer in answers], samples))
    cached = sum(answer.cached for answer in kept)
    return Prompt(column.provider, column.label, samples, totals, column.notices, weighted, cached, copies.total())


def _without_copies(answers: list[_Answer]) -> list[_Answer]:
    """Older versions answer each repeat from one entry of the cache. Newer ones keep an entry for each repeat."""
    cached = {(answer.sample.id, answer.output) for answer in answers if answer.cached}
    if len(cached) > len({test for test, _ in cached}):
        # Cached repeats differ, so those that agree do so by chance, and count.
        return answers
    kept, seen = [], {(answer.sample.id, answer.output) for answer in answers if not answer.cached}
    for answer in answers:
        if not answer.cached or (answer.sample.id, answer.output) not in seen:
            kept.append(answer)
            seen.add((answer.sample.id, answer.output))
    return kept


def _totals(reported: dict[str, float], all_samples: list[Sample], counting: list[Sample]) -> Iterator[Total]:
    """promptfoo's sums, less what they owe to failures and copies."""
    for key, total in reported.items():
        rest = total - _sum(all_samples, key) + _sum(counting, key)
        if key in _SUMS:
            yield Total(key, rest, summed=True)
            continue
        scored = [sample for sample in counting if is_score(sample.scores.get(key))]
        weight = sum(sample.sizes[key] for sample in scored)
        # Here a test counts the same however often it was scored, and in promptfoo's sum it does not.
        if weight and len(set(Counter(sample.id for sample in scored).values())) == 1:
            yield Total(key, rest / weight)


def _sum(samples: list[Sample], key: str) -> float:
    return sum(one.scores[key] * one.sizes.get(key, 1) for one in samples if is_score(one.scores.get(key)))
