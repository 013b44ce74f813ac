"""A table as read, with the line of each row, and the warning for reading options that its format does not use."""

import dataclasses
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints, Matrix, Values
from fairtrial.core.dataset import ColumnKind, SourceRows
from fairtrial.core.errors import InputError, choose
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.options import Reading
from fairtrial.files.packed_texts import PackedTexts
from fairtrial.files.text import Text

OF_CELLS = ("decimal", "dates")
"""These apply wherever a cell may hold text."""
_OPTIONS = ("sheet", "header", "delimiter", "encoding", *OF_CELLS)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    cells: Any
    """A pandas frame of text, or of values where the source has types."""
    lines: Sequence[int] | None = None
    reading: Reading = Reading()
    """The options that it was read with: those of the user, completed by what the content showed."""
    declared: dict[str, ColumnKind] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    """Columns that the user calls categories, whatever they hold."""
    matrix: Matrix = None
    matrix_names: tuple[str, ...] = ()
    given_names: dict[str, Any] | None = None
    """For a frame from Python, each column's own label, which need not be text."""
    usual_target: str | None = None
    notices: tuple[Notice, ...] = ()
    stray_remedy: str = ""
    """The end of the error for a word in a column of numbers: what the user can do besides correcting it."""
    index: Any = None
    """The index of the pandas frame that it came from."""
    positions: Ints | None = None
    """Each row's place among the rows of its source, from 0, once some have been left out."""
    omitted_lines: tuple[int, ...] = ()
    """Where notes and summaries start below the header. A copy of some rows leaves them out."""
    header_guessed: bool = False
    """Only the content said whether the first row is a header."""
    source: SourceRows | None = None
    """How many rows its source had, and which were empty or like notes. None means just the rows in `cells`."""
    stacked_from: dict[str, Values] = field(default_factory=dict)
    """For a column that was stacked from several, the one that each of its cells was written in."""
    gathered_from: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a column of rows that was gathered from several, what each entry of a row is called."""
    packed: dict[str, PackedTexts] = field(default_factory=dict)
    """The columns of a long file, for which `cells` only keeps a place. `column` gives them as it does any other."""
    read_columns: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    """What `in_column` has made."""

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        return [*self.cells.columns, *self.matrix_names]

    def find(self, name: object) -> str:
        """The column that a user means by a name in any case, a position from 1, or "last"."""
        text, known = str(name), self.names
        if text.casefold() not in map(str.casefold, known):
            if text.casefold() == "last":
                return self.usual_target or known[-1]
            if text.isdecimal() and 1 <= int(text) <= len(known) and self.given_names is None:
                return known[int(text) - 1]
        subject = self.name
        if self.reading.header is False:
            subject += " was read as having no header (--header overrides), so it"
        elif any(notice.code == "first-sheet" for notice in self.notices):
            subject += " on its first sheet (--sheet picks another)"
        return choose(text, known, f"{subject} has no column")

    def column(self, name: str) -> Any:
        import pandas as pd

        if name in self.packed:
            return pd.Series(self.packed[name].tolist(), dtype=object, name=name)
        if name in self.cells.columns:
            return self.cells[name]
        values = self.matrix[:, [self.matrix_names.index(name)]]
        return pd.Series(np.ravel(values if isinstance(values, np.ndarray) else values.toarray()))

    def place(self, row: int) -> str:
        return f"{self.name}, {self.spot(row)}"

    def place_of_cell(self, row: int, column: str) -> str:
        written = self.stacked_from[column][row] if column in self.stacked_from else column
        return f'{self.place(row)}, column "{written}"'

    def spot(self, row: int) -> str:
        if self.lines is not None:
            return f"line {self.lines[row]}"
        return f"row {(row if self.positions is None else self.positions[row]) + 1}"

    def source_rows(self) -> Ints:
        return np.arange(len(self)) if self.positions is None else self.positions

    def as_it_came(self) -> SourceRows:
        return self.source or SourceRows(len(self))

    def without_rows(self, rows: Sequence[int]) -> "Table":
        """Leave out these rows, and remember where the others came from. The table must have no `matrix`."""
        kept = np.delete(np.arange(len(self)), rows)
        table = dataclasses.replace(
            self,
            cells=self.cells.iloc[kept].reset_index(drop=True),
            index=None if self.index is None else self.index[kept],
            packed={name: texts.take(kept) for name, texts in self.packed.items()},
            positions=self.source_rows()[kept],
            source=self.as_it_came(),
        )
        if self.lines is None:
            return table
        omitted = (*self.omitted_lines, *(self.lines[row] for row in rows))
        return dataclasses.replace(table, lines=[self.lines[row] for row in kept.tolist()], omitted_lines=omitted)

    def take(self, rows: Ints) -> "Table":
        """These rows, in this order, of a table that is only to be read. Each keeps its place for messages."""
        return dataclasses.replace(
            self,
            cells=self.cells.iloc[rows].reset_index(drop=True),
            lines=None if self.lines is None else np.asarray(self.lines)[rows].tolist(),
            index=None,
            packed={name: texts.take(rows) for name, texts in self.packed.items()},
            positions=self.source_rows()[rows],
            stacked_from={name: written[rows] for name, written in self.stacked_from.items()},
        )

    def with_empty_rows(self) -> "Table":
        """Put back the empty rows that reading passed over. Each gets the line number of the row after it."""
        if self.lines is None or not (empty := self.as_it_came().empty):
            return self
        places = np.union1d(self.source_rows(), empty)
        following = np.minimum(np.searchsorted(self.source_rows(), places), len(self) - 1)
        cells = self.cells.set_axis(self.source_rows()).reindex(places, fill_value="").reset_index(drop=True)
        return dataclasses.replace(self, cells=cells, positions=places, lines=[self.lines[row] for row in following])

    def with_cells(self, cells: Any, rewritten: Collection[str] = ()) -> "Table":
        """With other columns for the same rows. `rewritten` are those that have new values."""
        packed = {name: texts for name, texts in self.packed.items() if name in cells and name not in rewritten}
        return dataclasses.replace(self, cells=cells, packed=packed)

    def with_notices(self, *notices: Notice) -> "Table":
        return dataclasses.replace(self, notices=(*self.notices, *notices))

    def with_column(self, name: str, values: Any, what: str) -> "Table":
        """Add values that came beside the table, matched to its rows by position."""
        import pandas as pd

        column = values if isinstance(values, pd.Series) else np.asarray(values)
        if column.ndim == 2 and column.shape[1] == 1:
            column = column[:, 0]
        if column.shape != (len(self),):
            raise InputError(
                f"{what} has shape {column.shape}, but {self.name} has {len(self)} rows. Give one value a row."
            )
        if not isinstance(values, pd.Series | np.ndarray) and column.dtype.kind == "U":
            # NumPy would spell a None or NaN among strings as a word.
            column = np.array(values, dtype=object).ravel()
        return self.with_cells(self.cells.assign(**{name: pd.Series(column).reset_index(drop=True)}), [name])


def check_distinct(names: Sequence[str], place: str) -> None:
    for column, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f'{place} has {count} columns named "{column}". Give each its own name, '
                "or pass --no-header if the first row is data."
            )


def copy_lines(table: Table, text: Text, rows: Ints) -> str:
    """The text of a file with only these rows of its table: its titles and header, then each row as written."""
    assert table.lines is not None
    any_end = table.reading.delimiter not in (None, "\n") or "\n" not in text.content
    lines = list(io.StringIO(text.content, newline="" if any_end else "\n"))
    if not lines[-1].endswith(("\n", "\r")):
        lines[-1] += re.findall(r"\r\n|\n|\r|$", lines[0])[0] or "\n"
    starts = sorted(line - 1 for line in (*table.lines, *table.omitted_lines))
    ends = dict(itertools.pairwise([*starts, len(lines)]))
    copied = lines[: starts[0]]
    for row in rows.tolist():
        start = table.lines[row] - 1
        copied += lines[start : ends[start]]
    return "".join(copied)


def unused_reading(reading: Reading, used: Collection[str], what: str) -> tuple[Notice, ...]:
    """`used` names fields of `reading`, and `what` the kind of input, as in "a workbook"."""
    flags = [
        "--no-header" if getattr(reading, option) is False else f"--{option}"
        for option in _OPTIONS
        if option not in used and getattr(reading, option) is not None
    ]
    return (unused_option(flags, f"{what} needs no such setting"),) if flags else ()
