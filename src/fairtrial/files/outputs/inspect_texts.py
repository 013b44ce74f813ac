"""The question, the target and the model's answer in a sample of an Inspect log."""

import re
from typing import Any

from fairtrial.files.outputs.eval_log import Texts
from fairtrial.files.outputs.questions import labelled, last_question
from fairtrial.files.outputs.readable import any_of, as_dict, as_list, extracted, or_no_texts, readable

_ATTACHMENT = re.compile(r"(?:attachment|tc)://(\w+)")
_LETTERS = 26


@or_no_texts
def texts_of(record: dict[str, Any]) -> Texts:
    """`of_metrics` has the names of scorers as its keys."""
    attachments = as_dict(record.get("attachments"))

    def resolved(text: str) -> str:
        return _ATTACHMENT.sub(lambda found: readable(attachments.get(found[1], found[0])), text)

    asked, targets = record.get("input"), as_list(record.get("target"))
    question = resolved(last_question(asked) if isinstance(asked, list) else readable(asked))
    output = resolved(_completion(as_dict(record.get("output"))))
    scores = as_dict(record.get("scores")) or {"score": record.get("score")}
    answers = {scorer: readable(as_dict(score).get("answer")) for scorer, score in scores.items()}

    options = list(map(readable, as_list(record.get("choices"))))
    labels = [chr(ord("A") + at) if at < _LETTERS else str(at - _LETTERS + 1) for at in range(len(options))]
    choices = dict(zip(labels, labelled(labels, options), strict=True))
    chosen = {scorer: text for scorer, answer in answers.items() if (text := _chosen(answer, choices))}
    # A scorer such as match() gives back the whole answer in lower case and without its punctuation.
    parts = {
        scorer: extracted(answer, output)
        for scorer, answer in answers.items()
        if answer and _letters(answer) != _letters(output)
    }
    reference = any_of(_chosen(readable(target), choices) or target for target in targets)
    shown = next(iter(chosen.values()), output)
    of_scorers = dict.fromkeys(answers, output) | parts | chosen
    of_scorers = {scorer: text for scorer, text in of_scorers.items() if text != shown}
    return Texts("\n".join([question, *choices.values()]), reference, shown, of_scorers)


def _completion(output: dict[str, Any]) -> str:
    first = next(iter(as_list(output.get("choices"))), None)
    message = as_dict(as_dict(first).get("message"))
    calls = [f"[call of {readable(as_dict(call).get('function'))}]" for call in as_list(message.get("tool_calls"))]
    # An agent sets the completion to what it submits, which need not be its last message.
    return readable(output.get("completion")) or readable(message.get("content")) or "\n".join(calls)


def _chosen(answer: str, choices: dict[str, str]) -> str:
    labels = re.findall(r"[^\s,]+", answer)
    return any_of(choices[label] for label in sorted(labels)) if set(labels) <= choices.keys() else ""


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
