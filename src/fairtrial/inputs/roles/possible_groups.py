"""A column without a role whose values may be groups, and whether they are a sample or all that there are."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.factor import ABSENT, Factor, count_distinct, determines, with_blanks_apart
from fairtrial.files.values.column_names import abbreviates_individuals, names_a_text, names_individuals, words_of
from fairtrial.files.values.id_parts import parts_of_ids
from fairtrial.files.values.parsing import is_date
from fairtrial.inputs.roles.odd_columns import is_a_size

_FEWEST_OF_A_SAMPLE = 6
"""Fewer words or grades are nearly always fixed parts, and to allow for them as a sample costs half of the power."""
_FEWEST_GROUPS, _MOST_CLASSES, _MOST_PARTS, _MOST_READ = 3, 10, 2, 100
_NUMBERED = re.compile(r"(\D*?)[ _-]?(\d{1,18})")
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f-]{8,}", re.IGNORECASE)


class IdPart(NamedTuple):
    column: str | None
    """None for the names of data sets."""
    pattern: str
    example: str


@dataclass(frozen=True, eq=False)
class PossibleGroups:
    codes: Ints
    """Each blank has one of its own."""
    count: int
    are_individuals: bool = False
    """The column's name or its values show a sample, as of speakers."""
    are_fixed_parts: bool = False
    """As easy, medium and hard are. They are taken as they are, unless the results plainly cluster by them."""
    part: IdPart | None = None
    """Where they have no column of their own, but stand inside an id."""

    @classmethod
    def of(cls, column: str, labels: Factor) -> "PossibleGroups":
        codes = with_blanks_apart(labels)
        present = np.flatnonzero(np.bincount(labels.codes - ABSENT))[:_MOST_READ] + ABSENT
        values = [labels.labels[code] for code in present if code != ABSENT]
        are_individuals = _are_individuals(column, values)
        if len(values) < _FEWEST_OF_A_SAMPLE and not are_individuals:
            return cls(codes, len(values), are_fixed_parts=True)
        return cls(codes, count_distinct(codes), are_individuals)

    @property
    def are_shared(self) -> bool:
        """Whether enough rows have their value in common with others."""
        return count_distinct(self.codes) < 0.9 * len(self.codes)

    def take(self, rows: Ints) -> "PossibleGroups":
        codes = self.codes[rows]
        return dataclasses.replace(self, codes=codes, count=min(self.count, count_distinct(codes)))


def _are_individuals(column: str, values: Sequence[str]) -> bool:
    """Kinds have names or grades, where the members of a sample have ids. One value may say "unknown"."""
    enough = max(len(values) - 1, 2)
    numbered = [found for value in values if (found := _NUMBERED.fullmatch(value.removesuffix(".0")))]
    if names_individuals(column, numbered=len(numbered) >= enough):
        return True
    if sum(bool(_HASH.fullmatch(value)) or _is_a_member(value) for value in values) >= enough:
        return True
    if len(numbered) < enough or len({found[1] for found in numbered}) > 1:
        return False
    return abbreviates_individuals(numbered[0][1]) or _are_serial_numbers([found[2] for found in numbered])


def _is_a_member(value: str) -> bool:
    """As "Speaker A" and "annotator_2" are."""
    found = re.fullmatch(r"(.+)[ _-]([^\W\d]|\d+)", value)
    return found is not None and names_individuals(found[1], numbered=True)


def _are_serial_numbers(digits: Sequence[str]) -> bool:
    """Not grades, which are short, nor sizes, which are round, nor years."""
    numbers = list(map(int, digits))
    are_long = np.median(list(map(len, digits))) >= 3
    return bool(are_long) and math.gcd(*numbers) < 5 and not all(1900 <= number <= 2100 for number in numbers)


def _groups_in(traits: Mapping[str, Factor], datasets: Factor | None) -> Iterator[tuple[str, PossibleGroups]]:
    """The columns come before the parts of ids, which have no name of their own."""
    ids: dict[str | None, Factor] = {} if datasets is None else {None: datasets}
    for name, labels in traits.items():
        own = PossibleGroups.of(name, labels)
        if not own.are_shared:
            ids[name] = labels
        elif not (is_a_size(name, labels.labels) or _are_classes(name, own)):
            yield name, own
    for column, labels in ids.items():
        # Each further part costs power, and the coarsest can do the most harm.
        yield from itertools.islice(_parts_of(column, labels), _MOST_PARTS)


def _parts_of(column: str | None, labels: Factor) -> Iterator[tuple[str, PossibleGroups]]:
    for pattern, parts in () if is_date(labels.labels[0]) else parts_of_ids(labels.labels):
        if column is not None and not _are_numbered(parts):
            continue
        coded = Factor.of(parts)
        own = PossibleGroups.of("", Factor(np.append(coded.codes, ABSENT)[labels.codes], coded.labels))
        if _FEWEST_GROUPS <= len(coded.labels) < 0.7 * len(parts) and not own.are_fixed_parts:
            yield (
                f"{column} {pattern}",
                dataclasses.replace(own, part=IdPart(column, pattern, coded.labels[int(coded.counts().argmax())])),
            )


def _are_numbered(parts: Sequence[str]) -> bool:
    """Words in an item's id name what a benchmark is made of, as its subjects do. Members of a sample get numbers."""
    return np.mean([any(map(str.isdecimal, part)) for part in set(parts[:: len(parts) // 1000 + 1])]).item() > 0.8


def _are_classes(name: str, groups: PossibleGroups) -> bool:
    """The right answers to multiple choice, say. Other items would have the same few."""
    words = [word for word in words_of(name) if word not in ("correct", "true")]
    is_named = bool(words) and all(names_a_text(word) in ("reference", "answer") for word in words)
    return is_named and groups.count <= _MOST_CLASSES


def possible_groups_among(
    traits: Mapping[str, Factor], fixed: Sequence[Ints], datasets: Factor | None = None
) -> dict[str, PossibleGroups]:
    """`fixed` are the parts that the user or a log has named. What they determine is as fixed as they are.

    `datasets` are the units, so only parts of their names can be groups.
    """
    found: dict[str, PossibleGroups] = {}
    for name, own in _groups_in(traits, datasets):
        if any(determines(parts, own.codes) for parts in fixed):
            continue
        same = (
            key for key, one in found.items() if determines(one.codes, own.codes) and determines(own.codes, one.codes)
        )
        twin = next(same, None)
        if twin is None:
            found[name] = own
        elif own.are_individuals:
            # A column of names may be followed by one of their ids.
            found[twin] = own
    return found
