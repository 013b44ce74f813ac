"""The question, the right answer and the model's answer in a record of lm-evaluation-harness."""

import ast
import contextlib
import dataclasses
import itertools
import re
from typing import Any

from fairtrial.files.outputs.eval_log import Sample, Texts, plain_fields
from fairtrial.files.outputs.questions import likeliest, own_question, question_field, with_choices
from fairtrial.files.outputs.readable import (
    ODD,
    any_of,
    as_dict,
    as_list,
    extracted,
    named_values,
    or_no_texts,
    readable,
)

_TRUTHS = ("True", "False")


def add_texts(sample: Sample, record: dict[str, Any], suffix: str) -> None:
    """From the record of one filter, whose scores the sample already has, under keys that end in `suffix`."""
    scores = {key.removesuffix(suffix): score for key, score in sample.scores.items() if key.endswith(suffix)}
    found = _texts(record, scores)
    first = sample.texts or dataclasses.replace(found, of_metrics={})
    outputs = {metric + suffix: found.of_metrics.get(metric, found.output) for metric in scores}
    others = {key: output for key, output in outputs.items() if output != first.output}
    sample.texts = dataclasses.replace(first, of_metrics=first.of_metrics | others)


@or_no_texts
def _texts(record: dict[str, Any], scores: dict[str, float]) -> Texts:
    document, target, requests = record.get("doc"), record.get("target"), _requests(record.get("arguments"))
    filtered = as_list(record.get("filtered_resps"))
    if requests and len(requests[0]) == 1:
        # The likelihood of a whole text, which is then the target too.
        return Texts(readable(requests[0][0]))
    question = own_question(requests[0][0] if requests else "", document, str(target))
    question = question or named_values(plain_fields(document))
    if not filtered or not all(map(_is_likelihood, filtered)) or (requests and isinstance(requests[0][1], dict)):
        raw = [answer for answers in as_list(record.get("resps")) or filtered for answer in as_list(answers)]
        output, kept = any_of(raw), any_of(answer for answers in filtered for answer in as_list(answers))
        of_metrics = dict.fromkeys(scores, extracted(kept, output)) if filtered and kept != output else {}
        return Texts(question, _reference(target), output, of_metrics)
    if len(filtered) == 1:
        # The log tells whether the model would have written the target, but not what else.
        reference = readable(target).strip()
        return Texts(question, reference, reference if str(filtered[0][1]) == "True" else "")
    with contextlib.suppress(*ODD):
        return _of_choices(record, requests, question, scores)
    return Texts(question)


def _requests(arguments: Any) -> list[list[Any]]:
    """Older versions write lists, where newer ones write {"gen_args_0": {"arg_0": ...}}."""
    requests = list(arguments.values()) if isinstance(arguments, dict) else as_list(arguments)
    return [list(one.values()) if isinstance(one, dict) else as_list(one) for one in requests if one]


def _is_likelihood(response: Any) -> bool:
    """With whether the continuation is the greedy one."""
    return isinstance(response, list) and len(response) == 2 and str(response[1]) in _TRUTHS


def _listed(target: Any) -> list[Any]:
    """The harness writes several targets as Python prints their list."""
    if isinstance(target, str) and re.match(r"""\[['"\d]""", target) and "\\" not in target:
        with contextlib.suppress(SyntaxError, MemoryError, *ODD):
            return as_list(ast.literal_eval(target))
    return as_list(target)


def _reference(target: Any) -> str:
    answers = _listed(target)
    # A list of numbers is more likely to be the one answer.
    return any_of(answers) if all(isinstance(answer, str) for answer in answers) else readable(target)


def _of_choices(record: dict[str, Any], requests: list[list[Any]], question: str, scores: dict[str, float]) -> Texts:
    likelihoods = [float(response[0]) for response in record["filtered_resps"]]
    unconditional: list[float] = []
    if "acc_mutual_info" in scores:
        # Each choice is asked for once more, without the question.
        half = len(requests) // 2
        requests, likelihoods, unconditional = requests[:half], likelihoods[:half], likelihoods[half:]
    contexts, choices = [str(one[0]) for one in requests], [str(one[1]) for one in requests]
    if len(set(choices)) == 1 and len(set(contexts)) > 1:
        before, options = _differing([readable(one[0]) for one in requests])
        before = before.rpartition("\n")[2]
        question = readable(question_field(record.get("doc")) or f"{before}_{choices[0]}")
        question, shown = with_choices(question, options)
        choices, answers = [before + option for option in options], []
    else:
        # A task without a context, such as BLiMP, asks only which sentence is likelier.
        question, shown = with_choices(question if contexts[0] else "", choices, as_dict(record.get("doc")))
        answers = _answers(record.get("target"), choices)
    chosen = likeliest(likelihoods)
    right = _right(answers, len(choices), chosen, scores.get("acc"))
    picks = {
        metric: _normalised(likelihoods, choices, metric, right, score)
        for metric, score in scores.items()
        if metric.startswith(("acc_norm", "acc_bytes"))
    }
    if unconditional:
        picks["acc_mutual_info"] = likeliest(
            [one - alone for one, alone in zip(likelihoods, unconditional, strict=True)]
        )
    of_metrics = {metric: shown[at] for metric, at in picks.items()}
    return Texts(question, any_of(shown[at] for at in right), shown[chosen], of_metrics)


def _differing(contexts: list[str]) -> tuple[str, list[str]]:
    """What all begin with, and the whole words in which they differ. A chat template may follow those."""
    words = [re.split(r"(?<=\s)|(?=<\||</s>|\n)", context) for context in contexts]
    start = _alike([one[:-1] for one in words])
    end = _alike([one[:start:-1] for one in words])
    return "".join(words[0][:start]), ["".join(one[start : len(one) - end]) for one in words]


def _alike(lists: list[list[str]]) -> int:
    """How many first words they have in common."""
    return len(list(itertools.takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


def _answers(target: Any, choices: list[str]) -> list[list[int]]:
    """The ways to read a target, which is the number of a choice or its text. Logged as text, "2" may be either."""
    numbers = [str(one) for one in _listed(target)]
    readings = []
    if numbers and all(one.isdecimal() and int(one) < len(choices) for one in numbers):
        readings.append(list(map(int, numbers)))
    texts = [choice.strip() for choice in choices]
    if (text := str(target).strip()) in texts:
        readings.append([texts.index(text)])
    return readings


def _right(readings: list[list[int]], choices: int, chosen: int, accuracy: float | None) -> list[int]:
    """Where the target does not settle it, the score may. That of winogrande is only the end of the sentence."""
    possible = readings or [[at] for at in range(choices)]
    agreeing = [right for right in possible if (chosen in right) == accuracy]
    if readings:
        return (agreeing or readings)[0]
    return agreeing[0] if len(agreeing) == 1 else []


def _normalised(likelihoods: list[float], choices: list[str], metric: str, right: list[int], score: float) -> int:
    """A length does not count the task's delimiter. That is usually a space, but a choice may bring its own."""
    bare = [choice[1:] for choice in choices] if all(choice[:1].isspace() for choice in choices) else choices
    picks = [
        likeliest(likelihoods, [len(text.encode() if "bytes" in metric else text) for text in texts])
        for texts in (bare, choices)
    ]
    return next((at for at in picks if right and (at in right) == score), picks[0])
