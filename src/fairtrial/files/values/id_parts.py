"""The parts of ids that several rows share, such as the speaker in 1272-128104-0003."""

import re
import sys
from collections.abc import Iterator, Sequence

from fairtrial.core.factor import Factor
from fairtrial.files.values.column_names import abbreviates_individuals

_SEPARATORS = "_./:|#\\ -"
_SAMPLE, _MOST_FIELDS, _MOST_SPACES = 2000, 12, 2
_STRAYS = 0.05
_RANDOM = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|-?\d*\.\d+", re.IGNORECASE)
"""A UUID or a fraction, whose parts mean nothing."""


def parts_of_ids(labels: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each way to group the labels, coarsest first: a pattern for `--group-pattern`, and what it takes from each.

    >>> ids = [f"img_p{patient}_{scan}.png" for patient in (3, 5, 8) for scan in range(2)]
    >>> [(pattern, parts[:3]) for pattern, parts in parts_of_ids(ids)]
    [('(.*)_', ['img_p3', 'img_p3', 'img_p5'])]
    """
    # Rows of one group are often neighbours, and those of a shuffled file are anywhere.
    sample = list(dict.fromkeys([*labels[:_SAMPLE], *labels[:: len(labels) // _SAMPLE + 1]]))
    are_texts = sum(label.count(" ") > _MOST_SPACES for label in sample) > _STRAYS * len(sample)
    if are_texts or all(map(_RANDOM.fullmatch, sample)):
        return
    found: dict[bytes, tuple[int, str]] = {}
    for pattern in _patterns(sample):
        if (parts := _taken(pattern, sample)) is not None and 1 < len(set(parts)) < len(parts):
            coded = Factor.of(parts)
            found.setdefault(coded.codes.tobytes(), (len(coded.labels), pattern))
    for _, pattern in sorted(found.values(), key=lambda one: one[0]):
        if (parts := _taken(pattern, labels)) is not None:
            yield pattern, parts


def _taken(pattern: str, labels: Sequence[str]) -> list[str] | None:
    # Equal parts share one string, since there may be millions of ids.
    parts = [sys.intern(match[1]) for match in map(re.compile(pattern).search, labels) if match and match[1]]
    return parts if len(parts) == len(labels) else None


def _patterns(labels: Sequence[str]) -> Iterator[str]:
    """The plainest come first: all before a separator, then the first fields together, then each field alone."""
    used = []
    for mark in _SEPARATORS:
        literal, lacking = re.escape(mark) if mark in ".|\\" else mark, sum(mark not in label for label in labels)
        if not lacking:
            used.append(mark)
            yield from (f"(.*){literal}", f"(.*?){literal}")
        elif lacking <= _STRAYS * len(labels):
            # These take the whole of an id that lacks it.
            yield from (f"^(.+?)(?:{literal}[^{literal}]*)?$", f"^([^{literal}]+)")
    if not used:
        return
    marks = "".join(used).replace("\\", "\\\\")
    gap, field = f"[{marks}]", f"[^{marks}]*"
    fields = [re.split(gap, label) for label in labels]
    if len(set(map(len, fields))) > 1:
        return  # A field's place then says nothing of what it is.
    columns = list(zip(*fields, strict=True))[:_MOST_FIELDS]
    varying = [at for at, column in enumerate(columns) if len(set(column)) > 1]
    if varying and all(map(_only_counts, set(columns[varying[-1]]))):
        varying.pop()
    yield from (f"^((?:{field}{gap}){{{at}}}{field})" for at in varying[1:])
    yield from (f"^(?:{field}{gap}){{{at}}}({field})" for at in varying)


def _only_counts(last: str) -> bool:
    """At the end of an id, 7 or slice007 counts within the rest, while P07 may be a patient."""
    stem = last.rstrip("0123456789")
    return stem != last and not abbreviates_individuals(stem)
