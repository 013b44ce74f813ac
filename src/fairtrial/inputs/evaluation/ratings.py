"""The single ratings that `--rater` names, before they are averaged within each item."""

from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.options import OutputRoles
from fairtrial.files.outputs.source import Source
from fairtrial.inputs.evaluation.human_labels import HUMAN


@dataclass(frozen=True, eq=False)
class Ratings:
    """Of one run of one system. With `--human` they are people's, and else those of its first score."""

    system: str
    items: list[str]
    raters: list[str]
    values: Floats


def ratings_of(system: str, run: Source, roles: OutputRoles) -> Ratings:
    if run.ids is None:
        raise InputError(f"--rater needs to know the items, and {run.name} has no ids. Pass --id COLUMN.")
    cells = run.columns[HUMAN]() if HUMAN in run.columns else run.output
    rows = np.flatnonzero(np.isfinite(cells.parsed()))
    column = run.column(roles.rater)
    assert column is not None
    items, raters = [run.ids[row] for row in rows], column.take(rows).filled("rater")
    first: dict[tuple[str, str], int] = {}
    for row, key in zip(rows.tolist(), zip(items, raters, strict=True), strict=True):
        if first.setdefault(key, row) != row:
            raise InputError(
                f'{cells.place(row)} is a second score by "{key[1]}" for the item "{key[0]}", after '
                f"{cells.place(first[key])}. Keep one, or name all the columns that identify an item with --id."
            )
    return Ratings(system, items, raters, cells.parsed()[rows])
