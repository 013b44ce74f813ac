"""Runs that list different items, each made to list them all. An item that it lacked has no value."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import Cells

_Place = tuple[Source, int]


def padded(references: Sequence[Source], runs: Sequence[Source]) -> tuple[list[Source], bool]:
    """The runs, and whether any one source shows the order of all the items."""
    named = [source for source in references if source.ids is not None and not source.counted_ids]
    if any(run.ids is None for run in runs):
        return list(runs), True
    leading = [*named, *sorted(runs, key=len, reverse=True)]
    ids = list(dict.fromkeys(key for source in leading for key in source.ids or ()))
    # An index that only counts the rows does not say which of them are missing.
    if all(len(run) >= len(ids) for run in runs) or any(run.counted_ids and len(run) < len(ids) for run in runs):
        return list(runs), True
    for source in references:
        if source.ids is None:
            raise InputError(
                f"The systems have different items, and {source.name} has no ids to find them by. Give it ids too."
            )
    for run in runs:
        if set(run.ids or ()).isdisjoint(key for other in leading if other is not run for key in other.ids or ()):
            raise InputError(
                f'{run.name} has no id in common with the others: its first is "{(run.ids or [""])[0]}". '
                "Give all systems the same ids, or name their column with --id."
            )
    holders: dict[str, _Place] = {}
    for run in reversed(runs):
        holders |= {key: (run, at) for at, key in enumerate(run.ids or ())}
    return [_with_all(run, ids, holders) for run in runs], len(leading[0]) == len(ids)


def _with_all(run: Source, ids: list[str], holders: dict[str, _Place]) -> Source:
    """What describes an item, such as its group, is taken from a run that has it."""
    own = {key: at for at, key in enumerate(run.ids or ())}
    rows = np.array([own.get(key, -1) for key in ids])
    places = [(run, own[key]) if key in own else holders.get(key) for key in ids]

    def values(cells: Cells) -> Cells:
        def place(at: int) -> str:
            return cells.place(int(rows[at])) if rows[at] >= 0 else f'{run.name}, id "{ids[at]}"'

        return Cells([cells.values[row] if row >= 0 else None for row in rows.tolist()], place, cells.decimal)

    def borrowed(part: Callable[[Source], Cells | None]) -> Cells:
        of = functools.cache(part)
        found = [None if place is None or (cells := of(place[0])) is None else (cells, place[1]) for place in places]

        def place(at: int) -> str:
            return one[0].place(one[1]) if (one := found[at]) else f'{run.name}, id "{ids[at]}"'

        return Cells([None if one is None else one[0].values[one[1]] for one in found], place)

    def column(name: str) -> Callable[[], Cells]:
        return lambda: borrowed(lambda source: source.column(name))

    def shared(what: str) -> Cells:
        return borrowed(lambda source: source.shared.get(what))

    tallies = {key: np.append(tally, np.zeros(1, tally.dtype))[rows] for key, tally in run.tallies.items()}
    items = None
    if run.items is not None:
        items = [
            key if place is None else (place[0].items or place[0].ids or [])[place[1]]
            for key, place in zip(ids, places, strict=True)
        ]
    return dataclasses.replace(
        run,
        values={key: values(cells) for key, cells in run.values.items()},
        ids=ids,
        shared={what: shared(what) for what in run.shared},
        columns={name: column(name) for name in run.columns},
        tallies=tallies,
        items=items,
    )
