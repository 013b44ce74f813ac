"""A test of promptfoo and its answer. The input is the test's variables, since the prompt belongs to the system."""

import re
from typing import Any

from fairtrial.files.outputs.eval_log import Texts
from fairtrial.files.outputs.questions import own_question
from fairtrial.files.outputs.readable import as_dict, as_list, named_values, or_no_texts, readable

_REASON = re.compile(r"(?:\A|\n\n)(?:(?:Pass|Fail) )?Reason: ")


@or_no_texts
def texts_of_result(result: Any, variables: Any) -> Texts:
    test, response = as_dict(result.get("testCase")), as_dict(result.get("response"))
    question = named_values(as_dict(variables)) or own_question(as_dict(result.get("prompt")).get("raw"))
    # An error is no answer, and may quote the request with its headers.
    output = "[binary data]" if response.get("isBase64") else readable(response.get("output"))
    if not output and response.get("audio"):
        output = readable(as_dict(response["audio"]).get("transcript")) or "[audio]"
    return Texts(question, "\n".join(_expected(test.get("assert"))), output)


def _expected(assertions: Any) -> list[str]:
    lines = []
    for check in map(as_dict, as_list(assertions)):
        kind, value = readable(check.get("type")), check.get("value")
        if kind == "assert-set":
            lines += _expected(check.get("assert"))
        elif kind == "webhook":
            lines.append(kind)  # Its address may hold a key.
        elif kind:
            text = ", ".join(map(readable, as_list(value)))
            lines.append(text if kind == "equals" else f"{kind}: {text}".removesuffix(": "))
    return lines


def texts_of_cell(variables: dict[str, str], cell: str, status: str, *, with_reason: bool) -> Texts:
    """`with_reason`: in the older form, the grader's reason follows the answer in its cell."""
    if with_reason:
        cell = cell.strip()
        reasons = list(_REASON.finditer(cell))
        cell = cell[: reasons[-1].start()] if reasons else cell
    return Texts(named_values(variables), output="" if status == "ERROR" else readable(cell))
