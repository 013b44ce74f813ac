"""Predictions that came without `--ref`. Where they are numbers, nothing but a name tells them from scores."""

import re
from collections.abc import Iterable
from shlex import quote

from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputRoles
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.column_names import phrase_of, words_of
from fairtrial.inputs.evaluation.named_scores import has_named_scores
from fairtrial.inputs.evaluation.systems import Systems

# The surest first.
_TRUTHS = (
    re.compile(
        r"((y|label|class) )?((ground ?)?truth|gt|gold|true|actuals?)( (labels?|class|values?|answer|y|target))?"
    ),
    re.compile(r"((y|test|val|dev|correct) )?(labels?|targets?|obs|observed)|y( ?(true|test|val))?|actual \w+"),
    re.compile(r"reference|ref|class|expected|measured|outcome|answer"),
)
_PREDICTION = re.compile(r"(y?pred(s|ict|icted|ictions?)?|y?hat|forecast)\d*")
_MAYBE_PREDICTION = re.compile(r"(prob(s|a|as|ability|abilities)?|logits?|outputs?)\d*")
_SCORE = re.compile(r"scores?|correct|acc|accuracy|err|errors?|loss|log|time|f1|auc|r?mse|mae")


def about_missing_reference(systems: Systems, roles: OutputRoles) -> list[Notice]:
    first = next(iter(systems.values()))[0]
    if roles.reference is not None or has_named_scores(first) or _has(_SCORE, first.measure or ""):
        return []
    message = _truth_among_systems(list(systems), first) or _named_predictions(list(systems), first)
    return [Notice("reference-suspected", message)] if message else []


def _truth_among_systems(names: list[str], first: Source) -> str | None:
    truth = _likeliest_truth(names)
    # Among single letters with an x, a y is only the next one.
    if truth is None or (all(len(name) == 1 for name in names) and "x" in map(str.casefold, names)):
        return None
    remedy = "take it out of the systems and give it with --ref."
    if first.column(truth) is not None:
        remedy = f"pass --ref {quote(truth)}. If the others are scores already, pass --ignore {quote(truth)}."
    return (
        f'"{truth}" was taken as a system, and all values as scores. If it holds the true values and the others '
        f"predict them, this answer means nothing: {remedy}"
    )


def _named_predictions(names: list[str], first: Source) -> str | None:
    truth = _likeliest_truth(first.spare)

    def predicts(name: str) -> bool:
        if _has(_SCORE, name):
            return False
        if _has(_PREDICTION, name) or (first.measure is not None and name.casefold() == "label"):
            return True
        return truth is not None and _has(_MAYBE_PREDICTION, name)

    name = next(filter(predicts, [first.measure] if first.measure else names), None)
    if name is None:
        return None
    remedy = f"pass --ref {quote(truth)}" if truth else "name the true values with --ref"
    return f'The values of "{name}" were taken as scores. If they are predictions, this answer means nothing: {remedy}.'


def _likeliest_truth(names: Iterable[str]) -> str | None:
    spelt = {name: phrase_of(name) for name in names if not _has(_PREDICTION, name)}
    return next((name for kind in _TRUTHS for name, words in spelt.items() if kind.fullmatch(words)), None)


def _has(word: re.Pattern[str], name: str) -> bool:
    return any(map(word.fullmatch, words_of(name)))
