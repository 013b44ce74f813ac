"""folds.csv: a line for each tested row of each split. With a column `part`, it lists the training rows too."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Bools, Ints
from fairtrial.core.dataset import SourceRows
from fairtrial.core.errors import InputError
from fairtrial.core.options import Location, Reading
from fairtrial.core.plan import Split
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.tables.formats import read_table
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.labels import encode_classes

FOLDS = "folds.csv"
FORMAT = 2
"""It stands in a last column. Format 1 has none, and gave no number to empty rows and notes."""
_COLUMNS = ("row", "repeat", "fold")
_PART, _FORMAT = "part", "format"


@dataclass(frozen=True, eq=False)
class ListedSplit:
    """Places among the rows of the table as it came, from 0."""

    train: Ints | None
    """None stands for all the other rows."""
    test: Ints


def own_columns(names: Collection[str]) -> list[str]:
    """Those that a table of predictions has kept from a file of folds, if it has kept them all."""
    kept = {_as_written(name): name for name in names if _as_written(name) in (*_COLUMNS, _PART, _FORMAT)}
    return list(kept.values()) if kept.keys() >= set(_COLUMNS) else []


def _as_written(name: str) -> str:
    """R puts a dot after "repeat", which is one of its keywords."""
    return name.removesuffix(".")


def runs_in_time(names: Collection[str]) -> bool:
    """Several folds list their training rows only under a plan in time."""
    return _PART in own_columns(names)


def folds_text(splits: Sequence[Split], row_numbers: Ints, *, with_training: bool) -> str:
    lines = [",".join([*_COLUMNS, _PART, _FORMAT] if with_training else [*_COLUMNS, _FORMAT])]
    for split in splits:
        parts = {",train": split.train, ",test": split.test} if with_training else {"": split.test}
        for part, rows in parts.items():
            rest = f"{split.repeat + 1},{split.fold + 1}{part},{FORMAT}"
            lines += (f"{row},{rest}" for row in row_numbers[rows].tolist())
    return "\n".join([*lines, ""])


def read_folds(path: Location, rows: SourceRows, of: str) -> list[ListedSplit]:
    """For a table called `of`, which came with these rows."""
    table = read_table(path, Reading(expected=_COLUMNS))
    names = {_as_written(name.casefold()): name for name in table.names}
    if not {"row", "fold"} <= names.keys():
        raise InputError(
            f"{table.name} needs the columns row and fold, as split --plan writes them, but has "
            f"{listing(table.names)}. For folds in a column of the table itself, pass --plan column:NAME."
        )
    row, filled = _rows(table, names["row"], rows.count, of), rows.filled()
    # A file that names a row beyond the filled ones is the user's own, and counts as pandas does.
    if _format_of(table, names.get(_FORMAT)) == 1 and row.max() < len(filled):
        row = filled[row]
    repeat, fold = (_codes(table, names.get(name)) for name in ("repeat", "fold"))
    tested = _tested(table, names["part"]) if "part" in names else None
    split = repeat * (fold.max() + 1) + fold
    order = np.argsort(split, kind="stable")
    return [
        ListedSplit(None, row[lines])
        if tested is None
        else ListedSplit(row[lines[~tested[lines]]], row[lines[tested[lines]]])
        for lines in np.split(order, np.flatnonzero(np.diff(split[order])) + 1)
    ]


def _format_of(table: Table, name: str | None) -> int:
    # A file of the user's may have a column of this name that means something else.
    values = [] if name is None else np.unique(in_column(table, name).parsed()).tolist()
    found = int(values[0]) if len(values) == 1 and values[0] >= FORMAT and values[0] % 1 == 0 else 1
    if found > FORMAT:
        raise InputError(f"{table.name} is in format {found}, from a newer fairtrial. Upgrade fairtrial.")
    return found


def _rows(table: Table, name: str, rows: int, of: str) -> Ints:
    numbers = in_column(table, name).numbers()
    if (wrong := (numbers % 1 != 0) | (numbers < 1) | (numbers > rows)).any():
        at = int(wrong.argmax())
        raise InputError(
            f"{table.place(at)} names row {numbers[at]:g}, but the rows of {of} count from 1 to {rows:,}. "
            "Give the folds of this very table."
        )
    return numbers.astype(np.intp) - 1


def _codes(table: Table, name: str | None) -> Ints:
    if name is None:
        return np.zeros(len(table), dtype=np.intp)
    cells = in_column(table, name)
    cells.filled(name)
    return encode_classes(cells.labels()).codes


def _tested(table: Table, name: str) -> Bools:
    parts = [part.casefold() for part in in_column(table, name).filled(name)]
    for at, part in enumerate(parts):
        if part not in ("train", "test"):
            raise InputError(f'{table.place(at)} has the part "{part}". Write train or test.')
    return np.array([part == "test" for part in parts])
