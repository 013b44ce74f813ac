"""Group labels, and the part of each that `--group-pattern` keeps."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError


def captured(labels: Iterable[str], pattern: str | None, place: Callable[[int], str]) -> list[str]:
    if pattern is None:
        return list(labels)
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"--group-pattern '{pattern}' is no regular expression: {error}. Try '(.*)_'.") from None
    if not expression.groups:
        raise InputError(f"--group-pattern '{pattern}' captures nothing. Put ( ) around the group, as in '(.*)_'.")
    found = []
    for position, label in enumerate(labels):
        match = expression.search(label)
        if match is None or not match[1]:
            raise InputError(
                f"{place(position)}: --group-pattern '{pattern}' finds no group in \"{label}\". "
                "Change the pattern so that it matches every one."
            )
        found.append(match[1])
    return found


def group_codes(labels: Iterable[str]) -> Ints:
    """Numbers in order of first appearance."""
    known: dict[str, int] = {}
    return np.array([known.setdefault(label, len(known)) for label in labels], dtype=np.intp)
