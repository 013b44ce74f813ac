"""Scores that people gave: their labels beside a judge's scores (`--human`), and single ratings (`--rater`)."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, choose, suggestion
from fairtrial.core.factor import Factor, combined, first_repeat, renumbered
from fairtrial.files.outputs.from_python import rows_of_values
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.gaps import numbers_or_gaps
from fairtrial.inputs.observations import Observations, Ratings


def with_labels(found: Observations) -> Observations:
    labels = {
        key: _from_mapping(human, found) if isinstance(human, Mapping) else _from_column(human, found)
        for key, human in found.roles.judges.items()
    }
    return dataclasses.replace(found, labels=labels)


def _from_column(name: Any, found: Observations) -> list[Cells]:
    if not isinstance(name, str):
        raise InputError("--human takes the name of a column, or a mapping from each system to its labels.")
    labels = []
    for origin in found.origins:
        if (cells := origin.column(name)) is None:
            remedy = suggestion(name, origin.source.columns) if origin.source.columns else "Give a table that has one."
            raise InputError(f'--human "{name}" is no column of {origin.name}. {remedy}')
        if origin.roles.systems:
            raise InputError(
                "With --human, each system needs its own labels. Give a long table, and name --system and --value; "
                "or give a table for each system."
            )
        if origin.source.spelling(name) in origin.roles.values.values() and not origin.is_log:
            raise InputError(f'--human and --value both name "{name}". Name the judge\'s column with --value.')
        labels.append(_as_numbers(cells))
    return labels


def _from_mapping(human: Mapping[Any, Any], found: Observations) -> list[Cells]:
    systems = found.systems
    given = {choose(str(name), systems, "--human: there is no system"): own for name, own in human.items()}
    if absent := next((name for name in systems if name not in given), None):
        raise InputError(f"--human has no labels for {absent}. A judge's bias differs by system, so each needs some.")
    return [_from_values(given[origin.system], found, run) for run, origin in enumerate(found.origins)]


def _from_values(values: Any, found: Observations, run: int) -> Cells:
    origin = found.origins[run]
    given = rows_of_values(f'the labels of "{origin.system}"', values)
    labels = _as_numbers(given.output)
    # Samples that came as a list in one cell share its label.
    positions = np.arange(len(origin)) if origin.rows is None else renumbered(origin.rows)
    count = int(positions.max()) + 1
    if given.ids is None or (given.counted_ids and len(given) == count):
        if len(given) != count:
            raise InputError(
                f"{given.name} are {len(given):,}, and it has {count:,} items. "
                "Give None where an item has no label, or give a mapping from ids to labels."
            )
        return labels.take(positions)
    ids = (origin.ids() or Factor.of(map(str, positions.tolist()))).texts()
    if stray := sorted(set(given.ids) - set(ids)):
        raise InputError(f'{given.name} have the id "{stray[0]}", which its scores lack. Give both the same ids.')
    by_id = dict(zip(given.ids, labels.values, strict=True))
    return Cells(np.array([by_id.get(key, np.nan) for key in ids]), found.cells(run).place)


def _as_numbers(cells: Cells) -> Cells:
    numbers = numbers_or_gaps(cells, " Leave it empty where people gave no score.")
    if numbers.ndim > 1:
        first = int(np.isfinite(numbers).any(axis=1).argmax())
        raise InputError(f"{cells.place(first)} has several labels. Give a row for each, and name --rater.")
    return Cells(numbers, cells.place)


def with_ratings(found: Observations) -> Observations:
    """Of people's labels if there are any, and else of the first set of scores."""
    if found.roles.options.roles.rater is None:
        return found
    return dataclasses.replace(found, ratings=[_ratings(found, run) for run in found.runs])


def _ratings(found: Observations, run: int) -> Ratings:
    origin, items = found.origins[run], found.items_of(run)
    if items is None:
        raise InputError(f"--rater needs to know the items, and {origin.name} has no ids. Pass --id COLUMN.")
    cells = next(iter(found.labels.values()))[run] if found.labels else found.cells(run)
    rows = np.flatnonzero(np.isfinite(cells.parsed()))
    column = origin.column(found.roles.options.roles.rater)
    assert column is not None
    scores = {key: runs[run].cells.parsed()[rows] for key, runs in found.values.items()}
    if found.labels:
        scores = {key: _beyond(labels[run].parsed()[rows], scores[key]) for key, labels in found.labels.items()}
    raters = Factor.of(column.take(rows).filled("rater"))
    ratings = Ratings(origin.system, items.take(rows), raters, cells.parsed()[rows], scores)
    if len(rows) and (twice := first_repeat(combined(ratings.item.codes, ratings.rater.codes))):
        at, before = twice
        raise InputError(
            f'{cells.place(rows[at])} is a second score by "{ratings.rater[at]}" for the item '
            f'"{ratings.item[at]}", after {cells.place(rows[before])}. '
            "Keep one, or name all the columns that identify an item with --id."
        )
    return ratings


def _beyond(labels: Floats, judged: Floats) -> Floats:
    """What a line through the judge's scores leaves of the labels. The luck of a rater's items is then not a taste."""
    known = np.isfinite(labels) & np.isfinite(judged)
    if not known.any() or not np.ptp(judged[known]):
        return labels
    centred = np.where(known, judged - judged[known].mean(), 0)
    return labels - centred * float(centred[known] @ labels[known] / (centred @ centred))
