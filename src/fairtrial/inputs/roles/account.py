"""One input, with the role that each of its columns has been given so far."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, Factor
from fairtrial.core.notices import Notice
from fairtrial.core.results.facts import ColumnRole, RoleSource
from fairtrial.files.outputs.rows import Rows
from fairtrial.files.values.cells import Cells
from fairtrial.metrics.score_names import shared_name

if TYPE_CHECKING:
    from fairtrial.files.table import Table

UNUSED = "unused"
AVERAGED = "averaged"
"""The note on a column whose rows were pooled."""


class Account:
    """The steps that settle roles fill it in, and may leave out rows or reshape the table as they go."""

    def __init__(self, rows: Rows, system_name: str = "") -> None:
        self.rows, self.system_name = rows, system_name
        self.systems: list[str] = []
        """In a wide table, the systems' columns."""
        self.system: str | None = None
        """In a long table, the column of system names."""
        self.measure: str | None = None
        """What the values are called, where the name of their column does not say."""
        self.higher_is_better: bool | None = None
        """Where the values themselves say, as pass and fail do."""
        self.notices: list[Notice] = []
        self._written = list(rows.columns)
        self._roles: list[ColumnRole] = []
        self._released: list[ColumnRole] = []
        self._numbers: dict[str, Floats | None] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def name(self) -> str:
        return self.rows.name

    @property
    def table(self) -> "Table":
        assert self.rows.table is not None
        return self.rows.table

    @property
    def values(self) -> list[str]:
        """The columns of scores or outputs, in either layout."""
        return self.systems or self.having("value")

    @property
    def free(self) -> list[str]:
        """The columns that have no role yet."""
        taken = {entry.column for entry in self._roles}
        return [name for name in self.rows.columns if name not in taken]

    def give(self, column: str, role: str, source: RoleSource = "found", note: str | None = None) -> None:
        if column not in self.having(role):
            self._roles.append(ColumnRole(column, role, source, note))

    def regive(self, column: str, role: str, note: str | None = None) -> None:
        """In place of the roles that it had."""
        source: RoleSource = next((entry.source for entry in self._roles if entry.column == column), "found")
        self._roles = [entry for entry in self._roles if entry.column != column]
        self.give(column, role, source, note)

    def release(self, column: str, role: str) -> None:
        """It is free again, and is reported with this role unless it gets another."""
        self._released += [entry for entry in self._roles if (entry.column, entry.role) == (column, role)]
        self._roles = [entry for entry in self._roles if entry not in self._released]

    def is_written(self, *columns: str) -> bool:
        """Whether the user's table has them, so that a flag can name them."""
        return set(columns) <= set(self._written)

    def was_named(self, column: str) -> bool:
        """By any flag, even if it is free again."""
        return any(entry.column == column and entry.source == "given" for entry in (*self._roles, *self._released))

    def having(self, *roles: str, given: bool | None = None) -> list[str]:
        """The columns with any of these roles. `given` asks for those that a flag named, or for the others."""
        entries = (entry for entry in self._roles if entry.role in roles and entry.column in self.rows.columns)
        return list(dict.fromkeys(one.column for one in entries if given in (None, one.source == "given")))

    def report(self) -> list[ColumnRole]:
        """One role for each column that the user wrote."""
        first = {entry.column: entry for entry in reversed([*self._roles, *self._released])}
        return [first.get(name, ColumnRole(name, UNUSED, "found")) for name in self._written]

    def cells(self, name: str) -> Cells:
        return self.rows.columns[name]()

    def labels(self, name: str) -> Factor:
        """A blank cell has the label ""."""
        coded = self.rows.coded(name)
        if not (blanks := coded.codes == ABSENT).any():
            return coded
        return Factor(np.where(blanks, len(coded.labels), coded.codes), [*coded.labels, ""])

    def levels(self, name: str) -> list[str]:
        """The column's distinct labels, without the blank one."""
        return list(self.rows.coded(name).labels)

    def numbers(self, name: str) -> Floats | None:
        """None unless it is a column of single numbers. What is no finite number is NaN."""
        if name not in self._numbers:
            self._numbers[name] = _any_numbers(self.cells(name))
        return self._numbers[name]

    def is_measure(self, name: str) -> bool:
        """Fractions that hardly repeat were measured. They cannot say what a row is."""
        if (numbers := self.numbers(name)) is None:
            return self.cells(name).nested
        present = numbers[np.isfinite(numbers)]
        return bool((present % 1).any()) and len(np.unique(present)) > len(present) / 2

    def is_round(self, name: str) -> bool:
        """Whether all its numbers are such as people choose: of one or two digits, or powers of two."""
        if (numbers := self.numbers(name)) is None:
            return False
        sizes = np.unique(np.abs(numbers[np.isfinite(numbers) & (numbers != 0)]))[:200]
        return all(float(f"{size:.2g}") == size or math.log2(size).is_integer() for size in sizes)

    def is_text(self, name: str) -> bool:
        """True and False count as text."""
        cells = self.cells(name)
        if cells.nested:
            return False
        return cells.numeric_share() <= 0.5 or str(cells.values[0]).strip().casefold() in ("true", "false")

    def keep(self, kept: Bools) -> None:
        """Leave out the other rows."""
        if not kept.all():
            self._read(self.rows.take(np.flatnonzero(kept)))

    def add(self, name: str, values: Any) -> str:
        """Add a column, and return the name that it got."""
        while name in self.rows.columns or name in self._written:
            name += "_"
        self.rewrite(name, values)
        return name

    def rewrite(self, name: str, values: Any) -> None:
        self._use(self.table.with_cells(self.table.cells.assign(**{name: values}), [name]))

    def drop(self, *columns: str) -> None:
        self._use(self.table.with_cells(self.table.cells.drop(columns=list(columns))))

    def melt(self, into: str, parts: Mapping[str, Mapping[str, str]]) -> str:
        """Stack columns that stand side by side, and return the name of the new column that tells them apart.

        `parts` has, for each label of that column, the old column that each new column of values takes its cells from.
        """
        import pandas as pd

        table, old = self.table, {column for part in parts.values() for column in part.values()}
        self.drop(*old)
        self._use(self.table.take(np.tile(np.arange(len(table)), len(parts))))
        for value in next(iter(parts.values())):
            pieces = [table.column(part[value]).astype(object) for part in parts.values()]
            name = self.add(value, pd.concat(pieces, ignore_index=True))
            written = np.repeat(np.array([part[value] for part in parts.values()], dtype=object), len(table))
            self._use(dataclasses.replace(self.table, stacked_from=self.table.stacked_from | {name: written}))
            self.give(name, "value")
        return self.add(into, np.repeat(np.array(list(parts), dtype=object), len(table)))

    def lengthen(self, parts: Mapping[str, Mapping[str, str]] | None = None) -> None:
        """Make a long table of a wide one. Without `parts`, each system has one column of scores."""
        if parts is None:
            self.measure = self.measure or shared_name(self.systems, of_columns=True)
            parts = {name: {"score": name} for name in self.systems}
        self.systems, self.system = [], self.melt("system", parts)
        self.give(self.system, "system")

    def _use(self, table: "Table") -> None:
        self._read(self.rows.with_table(table))

    def _read(self, rows: Rows) -> None:
        self.rows, self._numbers = rows, {}


def _any_numbers(cells: Cells) -> Floats | None:
    """For a look at a column that may never be used, so that a doubt about its decimal mark is not raised."""
    if cells.nested or cells.numeric_share() <= 0.5:
        return None
    try:
        numbers = cells.parsed()
    except InputError:
        numbers = dataclasses.replace(cells, decimal=".").parsed()
    return np.where(np.isinf(numbers), np.nan, numbers) if numbers.ndim == 1 else None


def give_all(accounts: Sequence[Account], column: str, role: str, note: str | None = None) -> None:
    for account in accounts:
        account.give(column, role, note=note)
