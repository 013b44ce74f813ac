"""Which items a run has no value for."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import Cells, blank
from fairtrial.files.values.parse_numbers import MISSING_NUMBER

MISSING_FLAG = "To go on without, pass --missing drop or --missing zero."


def lacking(cells: Cells, *, numbers: bool) -> Bools:
    """Among numbers, "NA" and its kin are missing too. Any other text is only a mistake."""
    if isinstance(cells.values, np.ndarray) and cells.values.ndim == 2:
        return np.asarray(np.isnan(cells.parsed()).all(axis=1))
    if not numbers or any(isinstance(value, list | tuple | dict | np.ndarray) for value in cells.values[:2000]):
        return np.array(list(map(blank, cells.values)), dtype=bool)
    found = np.isnan(cells.parsed())
    for at in np.flatnonzero(found).tolist():
        value = cells.values[at]
        found[at] = blank(value) or (isinstance(value, str) and value.strip().casefold() in MISSING_NUMBER)
    return found


def gaps_in(run: Source, key: str, *, judged: bool) -> Bools:
    """`judged`: against a reference, where "None" or "-" may well be an output."""
    cells = run.values[key]
    return lacking(cells, numbers=not judged or cells.numeric_share() > 0.9)


def applying(runs: Sequence[Source], key: str) -> Bools:
    """The items for which any run should have this score. A log's metric may be of some tasks alone."""
    if not all(key in run.tallies and run.declared for run in runs):
        return np.ones(len(runs[0]), dtype=bool)
    return np.asarray(np.any([run.tallies[key]["asked"] > 0 for run in runs], axis=0))


def scores_of(run: Source, key: str, rows: Ints) -> Floats:
    cells = run.values[key].take(rows)
    if len(cells) and cells.nested:
        raise InputError(f"{cells.place(0)} holds a list, where one score is needed. Name the scores with --value.")
    if run.declared and len(absent := np.flatnonzero(np.isnan(cells.parsed()))):
        more = f" (nor have {len(absent) - 1:,} more)" if len(absent) > 1 else ""
        short = run.tallies[key]["scored"][rows[absent[0]]] > 0
        why = f", since its epochs are too few for {run.declared[key].reducer}" if short else ""
        raise InputError(
            f'{cells.place(absent[0])} has no score for "{key}"{why}{more}. Score it again. {MISSING_FLAG}'
        )
    with naming_the_flag(cells):
        return cells.numbers()


@contextlib.contextmanager
def naming_the_flag(cells: Cells, *, filled: bool = False) -> Iterator[None]:
    """Around the reading of a system's values. A refusal may be due to missing ones, or to those `filled` in."""
    try:
        yield
    except InputError as error:
        absent = np.flatnonzero(lacking(cells, numbers=cells.numeric_share() > 0.5))
        if len(absent) and str(error).startswith(f"{cells.place(absent[0])} has "):
            no_zero = (
                f"{cells.place(absent[0])} is missing, and for this metric an output has no zero. Pass --missing drop."
            )
            raise InputError(no_zero if filled else f"{error} {MISSING_FLAG}") from None
        raise
