"""Columns without a role that say something of each item, and so may show its group or its time."""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, Factor, combined, count_distinct, occurrences
from fairtrial.core.options import Reading
from fairtrial.files.values.column_names import Counted, counted_by, named_like_time, phrase_of
from fairtrial.inputs.item_attributes import ranks_in_time
from fairtrial.inputs.observations import Observations, Origin

_FEWEST_LEVELS, _MANY_VALUES, _FEWEST_TIMES = 3, 10, 20
_LIKE_A_DATE = re.compile(r"\d{1,4}[-/.](\d{1,2}|[^\W\d]{3,})\b.*|.*\b[^\W\d]{3,}\.? (\d{1,2},? )?\d{4}\b.*")


def item_traits(found: Observations, listed: Sequence[tuple[Origin, Ints]]) -> dict[str, Factor]:
    """Each with a label for every item. The parts of an id are among them, and so is an id itself.

    `listed` has the first run of each grid, with the row in which it has each item.
    """
    first, traits = found.origins[0], dict[str, Factor]()
    if first.is_log or found.roles.rows_are_runs:
        return traits
    given = {entry.column for entry in found.roles.report if entry.source == "given" and entry.role != "id"}
    systems = {name.casefold() for name in found.systems}
    for name in (*first.keys, *first.roles.unused):
        if name in given or not all(origin.has(name) for origin, _ in listed) or _is_of_a_system(name, systems):
            continue
        if _has_fractions(first, name):
            continue
        labels = Factor.stacked([_labels(origin, name, rows) for origin, rows in listed]).compact()
        if len(labels.labels) < _FEWEST_LEVELS or not systems.isdisjoint(map(str.casefold, labels.labels[:50])):
            continue
        # Where no item is shared, only its many values show that a column is no result of the system.
        if len(labels.labels) >= _MANY_VALUES if len(listed) > 1 else _all_agree(found, name):
            traits[name] = labels
    return traits


def _is_of_a_system(column: str, systems: Collection[str]) -> bool:
    """As old_answer is, beside the scores of old."""
    words = f" {phrase_of(column)} "
    return any(f" {phrase_of(name)} " in words for name in systems)


def _has_fractions(origin: Origin, name: str) -> bool:
    cells = origin.source.columns[name]()
    start = cells.take(np.arange(min(len(cells), 200)))
    return (
        start.nested
        or sum(bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*(e-?\d+)?", str(one))) for one in start.values) > len(start) / 2
    )


def _labels(origin: Origin, name: str, rows: Ints) -> Factor:
    """A row that has no label, or that the run lacks, gets one of its own: nothing says that they belong together."""
    coded = origin.source.coded(origin.source.spelling(name) or name)
    codes = np.append(coded.codes if origin.rows is None else coded.codes[origin.rows], ABSENT)[rows]
    blanks = np.flatnonzero(codes == ABSENT)
    codes[blanks] = len(coded.labels) + np.arange(len(blanks))
    return Factor(codes, [*coded.labels, *(f"\0{at}" for at in range(len(blanks)))])


def _all_agree(found: Observations, name: str) -> bool:
    """Whether all runs that have the column say the same of each item. Otherwise it holds results of theirs."""
    if found.origins[0].roles.systems and not found.roles.runs:
        return True
    runs = [run for run in found.runs if found.origins[run].has(name)]
    rows = np.concatenate([np.arange(found.rows_of(run).start, found.rows_of(run).stop) for run in runs])
    items = occurrences(found.run) if found.item is None or (found.item.codes == ABSENT).any() else found.item.codes
    items = (items if found.sample is None else combined(items, found.sample))[rows]
    origins = [found.origins[run] for run in runs]
    labels = Factor.stacked([_labels(origin, name, np.arange(len(origin))) for origin in origins])
    known = np.array([not label.startswith("\0") for label in labels.labels])[labels.codes]
    return count_distinct(items[known], labels.codes[known]) == count_distinct(items[known])


def possible_groups_among(traits: Mapping[str, Factor], fixed: Sequence[Ints]) -> dict[str, Ints]:
    """`fixed` are the parts that the user or a log has named. What they determine is as fixed as they are."""
    found: dict[str, Ints] = {}
    for name, labels in traits.items():
        codes, count = labels.codes, len(labels.labels)
        if count > 0.9 * len(codes) or any(count_distinct(parts, codes) == count_distinct(parts) for parts in fixed):
            continue
        if not any(count_distinct(other, codes) == count == count_distinct(other) for other in found.values()):
            found[name] = codes
    return found


def possible_times_among(traits: Mapping[str, Factor], reading: Reading) -> Iterator[tuple[str, Ints]]:
    """Dates, and numbers that are named like a time or a step, each with the rank of every item."""
    for name, labels in traits.items():
        if len(labels.labels) < _FEWEST_TIMES or any(label.startswith("\0") for label in labels.labels):
            continue
        is_date = all(map(_LIKE_A_DATE.fullmatch, labels.labels[:20]))
        if is_date or named_like_time(name) or counted_by(name) is Counted.STEP:
            with contextlib.suppress(InputError):
                yield name, ranks_in_time(labels, name, reading)
