"""What `promptfoo eval --output` writes, as JSON, JSON lines or CSV. A prompt with a provider is a system."""

import dataclasses
import json
import math
import re
from collections import Counter
from collections.abc import Sequence

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.delimiter import delimited_rows, guess_delimiter
from fairtrial.files.outputs.eval_log import COST, GAIN, Log, LogFormat, Sample, expecting, score_at
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.promptfoo_results import (
    DECLARED,
    JUDGE_S_ERROR,
    REDACTED,
    Prompt,
    id_of_test,
    prompts_of_json,
)
from fairtrial.files.outputs.promptfoo_texts import texts_of_cell
from fairtrial.files.outputs.rows import Declared
from fairtrial.files.text import Text

_HEADING = re.compile(r"\[(?P<provider>[^\]]+)\] (?P<label>.*)", re.DOTALL)
_OLD_CELL = re.compile(r"\[(?P<status>PASS|FAIL|ERROR)\](?: \((?P<score>-?[\d.]+)(?:, (?P<named>[^\n]*?))?\)\s)?")
_SUCCESS = {"PASS": 1.0, "FAIL": 0.0, "ERROR": math.nan}


def _is_promptfoo(file: Glimpse) -> bool:
    if file.text.is_json():
        if not file.has_fields("promptIdx", "testIdx"):
            return False
        if file.has_fields("results", "prompts") and file.is_one_document:
            return True
        return file.has_fields("namedScores", "success", "provider") and not file.rows_named
    start = file.text.content[: 1 << 20]
    newer = re.search(r'Status"?[,;\t]"?Score"?[,;\t]"?Named Scores', start)
    older = re.search(r'(^|[,;\t]) ?"?\[[^\]]+\] ', start.partition("\n")[0]) and re.search(
        r'[,;\t\n] ?"?\[(PASS|FAIL)\] ', start
    )
    # An ordinary table may look like the older form.
    return bool(newer or (older and not (file.has_reference or file.rows_named)))


def _read(file: File) -> list[Log]:
    text = file.text
    read = prompts_of_json if text.is_json() else _of_csv
    prompts = [prompt for prompt in read(text, with_texts=file.with_texts) if prompt.samples]
    if not prompts:
        raise InputError(f"{text.name} holds no result of a test. Run `promptfoo eval --output` again.")
    return [
        Log(
            text.name,
            FORMAT,
            "promptfoo",
            prompt.samples,
            [*text.notices, *prompt.notices, *_about_copies(prompt, name)],
            _declared(prompt, name),
            prompt.totals,
            name,
        )
        for prompt, name in zip(prompts, _names(prompts), strict=True)
    ]


def _about_copies(prompt: Prompt, name: str) -> list[Notice]:
    message = (
        f"{name}: left out, as copies of another repeat from promptfoo's cache: {counted(prompt.copies, 'answer')}. "
        "Run it with --no-cache."
    )
    return [Notice("skipped-lines", message)] if prompt.copies else []


def _declared(prompt: Prompt, name: str) -> dict[str, Declared]:
    # A named score is that of an assertion, which is higher where it passes, whatever it is called.
    declared = {key: GAIN for sample in prompt.samples for key in sample.scores} | DECLARED
    declared |= dict.fromkeys(prompt.weighted, dataclasses.replace(GAIN, ratio="share"))
    if not prompt.cached:
        return declared
    message = (
        f"{prompt.cached:,} of the answers of {name} came from promptfoo's cache, so latencyMs is not that of "
        "the provider. Run it with --no-cache."
    )
    return declared | {"latencyMs": dataclasses.replace(COST, notices=(Notice("cached-calls", message),))}


def _names(prompts: Sequence[Prompt]) -> list[str]:
    """By what tells them apart."""
    labels, providers = [prompt.label for prompt in prompts], [prompt.provider for prompt in prompts]
    names = [f"[{prompt.provider}] {prompt.label}" for prompt in prompts]
    if len(set(labels)) == 1 and all(providers):
        names = providers
    elif len(set(providers)) == 1:
        names = labels
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]


def _of_csv(text: Text, *, with_texts: bool) -> list[Prompt]:
    mark = guess_delimiter(text.content, ",;\t") or ","
    header, *rows = (row for _, row in delimited_rows(text.content, mark, {"strict": True}, text.name) if any(row))
    newer = [at for at in range(len(header)) if header[at + 1 : at + 4] == ["Status", "Score", "Named Scores"]]
    starts = newer or [at for at, name in enumerate(header) if _HEADING.fullmatch(name)]
    headings = {start: _HEADING.fullmatch(header[start]) for start in starts}
    prompts = {
        start: Prompt(found["provider"], found["label"].strip()) if found else Prompt("", header[start])
        for start, found in headings.items()
    }
    # In the newer form, the columns after the last prompt describe one answer and not the test.
    of_tests = range(newer[0]) if newer else [at for at in range(len(header)) if at not in starts]
    names = set()
    for number, row in enumerate(rows, 1):
        if len(row) != len(header):
            raise InputError(
                f"{text.name}, test {number} has {len(row)} cells under {len(header)} headings. Export it again."
            )
        fields = {header[at]: row[at] for at in of_tests}
        variables = {name: value for name, value in fields.items() if name != "Description" and value}
        name = id_of_test(variables, fields.get("Description"))
        if name in names and any(REDACTED in value for value in variables.values()):
            raise InputError(
                f"{text.name}, test {number} differs from an earlier one at most in what promptfoo has redacted, so it "
                "may be a repeat or another test. Give the JSON of this evaluation, which tells them apart."
            )
        names.add(name)
        for start, prompt in prompts.items():
            place = f"{text.name}, test {number}, column {start + 1}"
            with expecting(place, "promptfoo writes a result"):
                status, score, named = row[start + 1 : start + 4] if newer else _old_cell(row[start])
                scores = _cell_scores(status, score, named, place)
            reason = row[start + 4] if header[start + 4 : start + 5] == ["Grader Reason"] else ""
            if status == "FAIL" and JUDGE_S_ERROR.match(reason):
                scores = dict.fromkeys(scores, math.nan)
            sample = Sample(name, place, scores, fields=fields)
            if with_texts:
                cell = row[start] if newer else _without_verdict(row[start])
                sample.texts = texts_of_cell(variables, cell, status, with_reason=not newer)
            prompt.samples.append(sample)
    return list(prompts.values())


def _old_cell(cell: str) -> list[str]:
    """As the three cells that newer versions have for it."""
    found = _OLD_CELL.match(cell)
    if found is None:
        return [cell[:40], "", ""]
    named = dict(re.findall(r"\s*([^,]+): (-?[\d.]+)", found["named"] or ""))
    return [found["status"], found["score"] or "", json.dumps(named)]


def _without_verdict(cell: str) -> str:
    found = _OLD_CELL.match(cell)
    return cell[found.end() :] if found else cell


def _cell_scores(status: str, score: str, named: str, place: str) -> dict[str, float]:
    if status and status not in _SUCCESS:
        raise InputError(f'{place} has "{status:.40}" in place of PASS, FAIL or ERROR. Export it again.')
    success = _SUCCESS.get(status, math.nan)
    values = {"success": success, "score": score.replace(",", ".")}
    values |= {key: value for key, value in json.loads(named or "{}").items() if key not in DECLARED}
    return {key: math.nan if math.isnan(success) else score_at(place, key, value) for key, value in values.items()}


FORMAT = LogFormat(name="promptfoo", signs={Sign.FIELDS: _is_promptfoo}, read=_read, named_as_logged=True, item="test")
