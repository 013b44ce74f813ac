"""Class labels, their order, and which of them is the positive one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Ints, Values
from fairtrial.core.errors import choose
from fairtrial.core.label_text import label_text
from fairtrial.files.values.parse_numbers import parse_number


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
