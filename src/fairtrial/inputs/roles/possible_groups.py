"""A column without a role whose values may be groups, and whether they are a sample or all that there are."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.factor import ABSENT, Factor, count_distinct, determines, with_blanks_apart
from fairtrial.files.values.column_names import named_like_group
from fairtrial.inputs.roles.odd_columns import is_a_size

_FEWEST_OF_A_SAMPLE = 6
"""Fewer words or grades are nearly always fixed parts, and to allow for them as a sample costs half of the power."""
_LONGEST_SCALE, _MOST_READ = 10, 100
_LIKE_AN_ID = re.compile(r"[^\W\d]\S*\d\S*|[\da-f-]{6,}|0\d+", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class PossibleGroups:
    codes: Ints
    count: int
    are_individuals: bool
    """The column's name or its values show a sample, as of speakers."""

    @classmethod
    def of(cls, column: str, labels: Factor, *, is_drawn: bool = False) -> "PossibleGroups":
        codes = with_blanks_apart(labels)
        values = [labels.labels[code] for code in np.unique(labels.codes)[:_MOST_READ] if code != ABSENT]
        is_drawn = is_drawn or named_like_group(column, surely_drawn=True) or _stand_for_individuals(values)
        return cls(codes, count_distinct(codes), is_drawn)

    @property
    def are_fixed_parts(self) -> bool:
        """As easy, medium and hard are. They are taken as they are, unless the results plainly cluster by them."""
        return self.count < _FEWEST_OF_A_SAMPLE and not self.are_individuals

    def take(self, rows: Ints) -> "PossibleGroups":
        codes = self.codes[rows]
        return dataclasses.replace(self, codes=codes, count=count_distinct(codes))


def _stand_for_individuals(values: Sequence[str]) -> bool:
    """Kinds have names or grades, where the members of a sample have ids.

    >>> list(map(_stand_for_individuals, [["s1", "s2", "s3"], ["Speaker A", "Speaker B"], ["84", "174", "251"]]))
    [True, True, True]
    >>> list(map(_stand_for_individuals, [["easy", "hard"], ["Level 1", "Level 2"], ["1", "2", "5"], ["4k", "8k"]]))
    [False, False, False, False]
    """
    if all(re.fullmatch(r"0|[1-9]\d{0,17}", value) for value in values):
        numbers = sorted(map(int, values))
        is_scale = max(numbers, default=0) <= _LONGEST_SCALE or len(set(np.diff(numbers))) == 1
        return not is_scale and math.gcd(*numbers) == 1
    return all(
        _LIKE_AN_ID.fullmatch(value) or named_like_group(value.rpartition(" ")[0], surely_drawn=True)
        for value in values
    )


def possible_groups_among(traits: Mapping[str, Factor], fixed: Sequence[Ints]) -> dict[str, PossibleGroups]:
    """`fixed` are the parts that the user or a log has named. What they determine is as fixed as they are."""
    found: dict[str, PossibleGroups] = {}
    for name, labels in traits.items():
        own = PossibleGroups.of(name, labels)
        if is_a_size(name, labels.labels) or own.count > 0.9 * len(own.codes):
            continue
        if any(determines(parts, own.codes) for parts in fixed):
            continue
        twin = next(
            (key for key, one in found.items() if one.count == own.count and determines(one.codes, own.codes)), None
        )
        if twin is None:
            found[name] = own
        elif own.are_individuals:
            # A column of names may be followed by one of their ids.
            found[twin] = own
    return found
