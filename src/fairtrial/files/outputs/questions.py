"""An item's own question within a prompt, and the choices of a multiple-choice item."""

import contextlib
import json
import math
import re
from collections.abc import Sequence
from typing import Any

from fairtrial.files.outputs.readable import as_dict, as_list, readable

_QUESTION_FIELDS = ("question", "query", "problem", "prompt", "input", "instruction", "sentence", "goal", "text")
_USER_S_TURN = re.compile(
    r"<\|im_start\|>user|<\|user\|>|<\|User\|>|<\uff5cUser\uff5c>|\[\|user\|\]|<start_of_turn>user|\[INST\]"
    r"|<\|start_header_id\|>user<\|end_header_id\|>|### User:"
)
_END_OF_TURN = re.compile(
    r"<\|(im_end|eot_id|end|endoftext|assistant|Assistant)\|>|<\uff5cAssistant\uff5c>|\[\|(assistant|endofturn)\|\]"
    r"|<end_of_turn>|\[/INST\]|</s>|### Assistant:"
)
_OPENING = re.compile(r"\A(Question|Q): *")
_CUE = re.compile(r"\n(?:(?:Answer|A): Let's think step by step\.?|\w[\w ]{0,19}[:\uff1a])\Z")
"""The last line of a prompt, which calls for the answer."""
_LABEL = re.compile(r"\(?([A-Za-z0-9])[.)]?")
_LONGEST_GAP = 30
"""Between two fields of one item there is no more than a heading, such as "Hypothesis:"."""
_SHORTEST_PASSAGE = 16
"""A shorter field may be in the prompt for another reason, as the subject is in that of MMLU."""


def question_field(document: Any) -> str:
    fields = {name.lower(): value for name, value in as_dict(document).items() if isinstance(value, str)}
    return next((fields[name].strip() for name in _QUESTION_FIELDS if fields.get(name, "").strip()), "")


def own_question(prompt: Any, document: Any = None, answer: str = "") -> str:
    """Examples and instructions come first in a prompt, so the item begins where its own fields last stand."""
    text, named = _last_turn(prompt), question_field(document)
    fields = [value.strip() for value in as_dict(document).values() if isinstance(value, str)]
    present = [field for field in fields if field and field != answer.strip() and field in text]
    if named and named not in text:
        return readable(named)
    anchor = named or max(present, key=len, default="")
    if len(anchor) < _SHORTEST_PASSAGE and not named:
        return readable(_OPENING.sub("", _without_cue(text)))
    start = text.rfind(anchor)
    rest = text[start + len(anchor) :]
    for _ in present:
        for field in present:
            at = text.rfind(field, 0, start)
            if len(field) >= _SHORTEST_PASSAGE and at >= 0 and start - at - len(field) <= _LONGEST_GAP:
                start = at
    return readable(text[start : len(text) - len(rest)] + _without_cue(rest))


def last_question(messages: list[Any]) -> str:
    """The turns before it are examples, or lead up to it."""
    asked = [message.get("content") for message in map(as_dict, messages) if message.get("role") == "user"]
    return readable(asked[-1]) if asked else ""


def _last_turn(prompt: Any) -> str:
    if isinstance(prompt, list) and len(prompt) == 1 and isinstance(prompt[0], str):
        prompt = prompt[0]
    if isinstance(prompt, str) and prompt.startswith("[{"):
        # For a model behind an API, the harness logs the messages as JSON.
        with contextlib.suppress(ValueError):
            return last_question(json.loads(prompt)) or prompt
    if not isinstance(prompt, str):
        return last_question(as_list(prompt))
    *before, turn = _USER_S_TURN.split(prompt)
    end = _END_OF_TURN.search(turn) if before else None
    return (turn[: end.start()] if end else turn).strip()


def _without_cue(text: str) -> str:
    return _CUE.sub("", text.rstrip()).rstrip()


def with_choices(question: str, choices: Sequence[Any], document: Any = None) -> tuple[str, list[str]]:
    """The question with its choices, and each of them as it is shown for an answer. No two are shown alike."""
    texts = [readable(choice).strip() for choice in choices]
    labels = [found[1] for text in texts if (found := _LABEL.fullmatch(text))]
    if len(labels) == len(texts):
        if options := _options_in(question, labels):
            return question, labelled(labels, options)
        if all(map(str.isalpha, labels)) and len(options := _options_of(document)) == len(labels) and options != texts:
            shown = labelled(labels, options)
            return "\n".join([question, *shown]).lstrip(), shown
    shown = [text if texts.count(text) == 1 else f"{text} (choice {at})" for at, text in enumerate(texts, 1)]
    return "\n".join([question, *(f"- {text}" for text in shown)]).lstrip(), shown


def labelled(labels: Sequence[str], options: Sequence[str]) -> list[str]:
    return [f"{label}. {option}" for label, option in zip(labels, options, strict=True)]


def _options_in(question: str, labels: list[str]) -> list[str]:
    """The prompt knows best what a letter stood for, as a task may shuffle the document's choices."""
    for before in (r"^ *", r"(?<!\S)"):
        options: list[str] = []
        end = len(question)
        for label in reversed(labels):
            marks = list(re.finditer(rf"{before}\(?{label}[.):](?!\S)", question[:end], re.MULTILINE))
            if not marks:
                break
            options.insert(0, question[marks[-1].end() : end].strip())
            end = marks[-1].start()
        else:
            # An instruction may follow the last choice.
            if options and not any("\n" in option for option in options[:-1]):
                options[-1] = options[-1].partition("\n")[0]
            return options
    return []


def _options_of(document: Any) -> list[str]:
    options = as_dict(document).get("choices") or as_dict(document).get("options")
    return [readable(option).strip() for option in as_list(as_dict(options).get("text", options))]


def likeliest(likelihoods: Sequence[float], lengths: Sequence[int] | None = None) -> int:
    """As the tools find it with NumPy: the first of equals, and NaN before any number."""
    scores = list(likelihoods)
    if lengths is not None:
        scores = [one / length if length else one * math.inf for one, length in zip(scores, lengths, strict=True)]
    return max(range(len(scores)), key=lambda at: (math.isnan(scores[at]), scores[at]))
