"""Labels as integer codes: classes and the positive one, and groups with the part that `--group-pattern` keeps."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Ints, Values
from fairtrial.core.errors import InputError, choose
from fairtrial.core.spelling import label_text
from fairtrial.files.values.parsing import parse_number

_SECONDS, _SECONDS_A_LABEL = 1.0, 1e-4


@dataclass(frozen=True, eq=False)
class Classes:
    labels: Values
    """Whole numbers or booleans where all labels are such, and else text: what learners are given."""
    names: tuple[str, ...]
    codes: Ints


def encode_classes(texts: Iterable[str]) -> Classes:
    """From labels in their one spelling. They are ordered as scikit-learn orders them."""
    distinct: dict[str, int] = {}
    codes = np.array([distinct.setdefault(text, len(distinct)) for text in texts], dtype=np.intp)
    if set(distinct) <= {"True", "False"}:
        labels = np.array([text == "True" for text in distinct])
    elif all(
        len(text) < 16 and parse_number(text) is not None and text.lstrip("-").isdecimal() and str(int(text)) == text
        for text in distinct
    ):
        labels = np.array([int(text) for text in distinct])
    else:
        labels = np.array(list(distinct), dtype=str)
    order = np.argsort(labels, kind="stable")
    return Classes(labels[order], tuple(map(label_text, labels[order])), np.argsort(order)[codes])


def positive_position(names: tuple[str, ...], codes: Ints, asked: object | None) -> int | None:
    """The class asked for; of two, by default the rarer, and the second if they are as common."""
    if asked is not None:
        return names.index(choose(label_text(asked), names, "--positive: there is no class"))
    if len(names) != 2:
        return None
    counts = np.bincount(codes, minlength=2)
    return int(counts[1] <= counts[0])


def captured(labels: Iterable[str], pattern: str | None, place: Callable[[int], str]) -> list[str]:
    if pattern is None:
        return list(labels)
    # Unlike `re`, it can give up on a search.
    import regex

    try:
        expression = regex.compile(pattern)
    except regex.error as error:
        raise InputError(f"--group-pattern '{pattern}' is no regular expression: {error}. Try '(.*)_'.") from None
    if not expression.groups:
        raise InputError(f"--group-pattern '{pattern}' captures nothing. Put ( ) around the group, as in '(.*)_'.")
    found, start = [], time.process_time()
    for position, label in enumerate(labels):
        left = _SECONDS + _SECONDS_A_LABEL * position - (time.process_time() - start)
        try:
            match = expression.search(label, timeout=max(left, 0))
        except TimeoutError:
            raise InputError(
                f"{place(position)}: --group-pattern '{pattern}' takes too long on \"{label[:60]}\". "
                "Write it without a repeat inside a repeat, as in '(.*)_'."
            ) from None
        if match is None or not match[1]:
            raise InputError(
                f"{place(position)}: --group-pattern '{pattern}' finds no group in \"{label}\". "
                "Change the pattern so that it matches every one."
            )
        found.append(match[1])
    return found
