"""People's scores beside a judge's, from a column or from Python values."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, choose, suggestion
from fairtrial.files.outputs.from_python import source_of_values
from fairtrial.files.outputs.source import Source, constant
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.gaps import lacking
from fairtrial.inputs.evaluation.systems import Systems

HUMAN = "(labels)"
"""The column under which each source holds its labels, as numbers, with NaN where there is none."""


def with_labels(systems: Systems, human: Any) -> Systems:
    """`human` names a column, or maps each system to its labels."""
    if several := next((name for name, runs in systems.items() if len(runs) > 1), None):
        raise InputError(f"--human takes one run of each system, and {several} has several. Give one.")
    if isinstance(human, Mapping):
        given = {choose(str(name), systems, "--human: there is no system"): own for name, own in human.items()}
        if absent := next((name for name in systems if name not in given), None):
            raise InputError(
                f"--human has no labels for {absent}. A judge's bias differs by system, so each needs some."
            )
        found = {name: _from_values(name, given[name], run) for name, (run,) in systems.items()}
    else:
        found = {name: _from_column(human, run) for name, (run,) in systems.items()}
    return {
        name: [dataclasses.replace(run, columns={**run.columns, HUMAN: constant(found[name])})]
        for name, (run,) in systems.items()
    }


def labels_of(run: Source) -> Floats:
    return run.columns[HUMAN]().parsed()


def _from_column(name: Any, run: Source) -> Cells:
    if not isinstance(name, str):
        raise InputError("--human takes the name of a column, or a mapping from each system to its labels.")
    if (cells := run.column(name)) is None:
        remedy = suggestion(name, run.columns) if run.columns else "Give a table that has one."
        raise InputError(f'--human "{name}" is no column of {run.name}. {remedy}')
    if run.measure is None and run.columns and not run.declared:
        raise InputError(
            "With --human, each system needs its own labels. Give a long table, and name --system and --value; "
            "or give a table for each system."
        )
    if run.measure is not None and run.measure.casefold() == name.casefold():
        raise InputError(f'--human and --value both name "{name}". Name the judge\'s column with --value.')
    return _as_numbers(cells)


def _from_values(name: str, values: Any, run: Source) -> Cells:
    given = source_of_values(f'the labels of "{name}"', values)
    labels = _as_numbers(given.output)
    if given.ids is None or (given.counted_ids and len(given) == len(run)):
        if len(given) != len(run):
            raise InputError(
                f"{given.name} are {len(given):,}, and it has {len(run):,} items. "
                "Give None where an item has no label, or give a mapping from ids to labels."
            )
        return labels
    ids = run.ids or list(map(str, range(len(run))))
    if stray := sorted(set(given.ids) - set(ids)):
        raise InputError(f'{given.name} have the id "{stray[0]}", which its scores lack. Give both the same ids.')
    by_id = dict(zip(given.ids, labels.values, strict=True))
    return Cells(np.array([by_id.get(key, np.nan) for key in ids]), run.output.place)


def _as_numbers(cells: Cells) -> Cells:
    rows, numbers = np.flatnonzero(~lacking(cells, numbers=True)), np.full(len(cells), np.nan)
    if len(rows):
        given = cells.take(rows).numbers(" Leave it empty where people gave no score.")
        if given.ndim > 1:
            raise InputError(f"{cells.place(rows[0])} has several labels. Give a row for each, and name --rater.")
        numbers[rows] = given
    return Cells(numbers, cells.place)
