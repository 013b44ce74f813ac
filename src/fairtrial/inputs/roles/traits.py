"""Columns without a role that say something of each item, and so may show its group or its time."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.factor import ABSENT, Factor, combined, first_rows, occurrences
from fairtrial.core.options import mentioned
from fairtrial.files.values.column_names import Counted, counted_by, named_like_time, phrase_of
from fairtrial.inputs.logs import ASKED_AGAIN, BENCHMARK, CLUSTER, TASK
from fairtrial.inputs.observations import Observations, Origin

_FEWEST_LEVELS, _MANY_VALUES = 3, 10
_SLIPS = 0.02
"""The share of its labels in which runs may disagree by a slip of the pen."""


def item_traits(found: Observations, listed: Sequence[tuple[Origin, Ints]]) -> dict[str, Factor]:
    """Each has an entry for every item, which is `ABSENT` where it is blank.

    The parts of an id are among them, and so is an id itself.

    `listed` has the first run of each grid, with the row in which it has each item.
    """
    first, traits = found.origins[0], dict[str, Factor]()
    if found.roles.rows_are_runs or found.roles.rows_are_totals:
        return traits
    if first.is_log:
        return dict(_fields_of_logs(found, listed))
    given = {entry.column for entry in found.roles.report if entry.source == "given" and entry.role != "id"}
    systems = {name.casefold() for name in found.systems}
    names = dict.fromkeys(name for origin in found.origins for name in (*origin.keys, *origin.roles.unused))
    of_systems = [name for name in names if is_of_a_system(name, systems)]
    for name in names:
        runs = [run for run in found.runs if found.origins[run].has(name)]
        if (
            name in given
            or (name in of_systems and of_systems[1:])
            or not runs
            or (_has_fractions(found.origins[runs[0]], name) and not named_like_time(name))
        ):
            continue
        labels = _of_shared_items(found, name, runs, listed[0][1]) if len(listed) == 1 else _of_own_items(name, listed)
        if labels is None:
            continue
        # Past so many, more values would change nothing.
        present = np.flatnonzero(np.bincount(labels.codes[labels.codes != ABSENT]))[: len(systems) + _MANY_VALUES]
        values = [labels.labels[code].casefold() for code in present]
        # Where no item is shared, only its many values show that a column is no result of the system.
        if len(values) >= (_FEWEST_LEVELS if len(listed) == 1 else _MANY_VALUES) and not name_winners(values, systems):
            traits[name] = labels
    return traits


def folds_among(traits: Mapping[str, Factor]) -> list[str]:
    """A "split" may also be dev or test."""
    named = (name for name in traits if counted_by(name) is Counted.FOLD)
    return [name for name in named if all(label[-1:].isdigit() for label in traits[name].labels)]


def name_winners(values: Sequence[str], systems: Collection[str]) -> bool:
    """Whether a column's values are the systems' names, with perhaps a word for a tie."""
    return len(set(systems).intersection(values)) >= max(len(values) - 2, 2)


def _fields_of_logs(found: Observations, listed: Sequence[tuple[Origin, Ints]]) -> Iterator[tuple[str, Factor]]:
    """Those of many values that the items of a task share, as questions do a passage.

    A few values are the answer or a fixed part, and so is a field that only restates the task.
    """
    named = {name.casefold() for name in mentioned(*found.roles.options.roles.of_items.values())}
    tasks = Factor.stacked([labels_at(origin, TASK, rows) for origin, rows in listed])
    for name in found.origins[0].source.columns:
        if (
            name in (TASK, ASKED_AGAIN, BENCHMARK, CLUSTER, *found.origins[0].source.declared)
            or name.casefold() in named
            or _has_fractions(found.origins[0], name)
        ):
            continue
        if not all(origin.has(name) for origin, _ in listed):
            continue
        labels = Factor.stacked([labels_at(origin, name, rows) for origin, rows in listed])
        known = np.flatnonzero(labels.codes != ABSENT)
        if not len(known):
            continue
        own = tasks.codes[known]
        values = np.bincount(own[first_rows(combined(own, labels.codes[known]))], minlength=len(tasks.labels))
        telling = (values >= _MANY_VALUES) & (values < 0.9 * np.bincount(own, minlength=len(tasks.labels)))
        if telling.any():
            yield name, Factor(np.where(telling[tasks.codes], labels.codes, ABSENT), labels.labels)


def labels_at(origin: Origin, name: str, rows: Ints) -> Factor:
    """A row that is `ABSENT` has no label."""
    labels = _labels(origin, name)
    return Factor(np.append(labels.codes, ABSENT)[rows], labels.labels)


def is_of_a_system(column: str, systems: Collection[str]) -> bool:
    """As old_answer and new_answer are, beside the scores of old and new."""
    words = f" {phrase_of(column)} "
    return any(f" {phrase_of(name)} " in words for name in systems)


def _has_fractions(origin: Origin, name: str) -> bool:
    cells = origin.source.columns[origin.source.spelling(name) or name]()
    start = cells.take(np.arange(min(len(cells), 200)))
    return (
        start.nested
        or sum(bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*(e-?\d+)?", str(one))) for one in start.values) > len(start) / 2
    )


def _labels(origin: Origin, name: str) -> Factor:
    coded = origin.source.coded(origin.source.spelling(name) or name)
    return coded if origin.rows is None else coded.take(origin.rows)


def _of_own_items(name: str, listed: Sequence[tuple[Origin, Ints]]) -> Factor | None:
    if not all(origin.has(name) for origin, _ in listed):
        return None
    return Factor.stacked([_labels(origin, name).take(rows) for origin, rows in listed])


def _of_shared_items(found: Observations, name: str, runs: Sequence[int], rows: Ints) -> Factor | None:
    """From the first run that says it of each item. Where the runs disagree, it holds results of theirs."""
    if found.origins[0].roles.systems and not found.roles.runs:
        runs = runs[:1]  # The systems of a wide table share their columns.
    items = occurrences(found.run) if found.item is None or (found.item.codes == ABSENT).any() else found.item.codes
    items = items if found.sample is None else combined(items, found.sample)
    labels = Factor.stacked([_labels(found.origins[run], name) for run in runs])
    known = labels.codes != ABSENT
    said_of, said = np.concatenate([items[found.rows_of(run)] for run in runs])[known], labels.codes[known]
    of_items = np.full(items.max() + 1, ABSENT)
    of_items[said_of[::-1]] = said[::-1]
    if np.count_nonzero(of_items[said_of] != said) > _SLIPS * len(said):
        return None
    return Factor(np.append(of_items[items[found.rows_of(0)]], ABSENT)[rows], labels.labels)
