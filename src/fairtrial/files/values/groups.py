"""Group labels, and the part of each that `--group-pattern` keeps."""

import time
from collections.abc import Callable, Iterable

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError

_SECONDS, _SECONDS_A_LABEL = 1.0, 1e-4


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


def group_codes(labels: Iterable[str]) -> Ints:
    """Numbers in order of first appearance."""
    known: dict[str, int] = {}
    return np.array([known.setdefault(label, len(known)) for label in labels], dtype=np.intp)
