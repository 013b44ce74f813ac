"""Several columns that are one output or reference: those of a,b,c, or all such as true_a and true_b."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from fairtrial.core.options import OutputRoles, mentioned
from fairtrial.files.outputs.rows import Rows
from fairtrial.files.table import Table
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.lists import bare_names

_MARK = r"[\W_]"


def gathered(rows: Rows, flags: OutputRoles) -> Rows:
    """Where --ref or --value stands for several columns, they become one column of rows. Those like it follow suit."""
    if (table := rows.table) is None or flags.reference is None:
        return rows
    known = {name.casefold(): name for name in table.cells.columns}
    groups: dict[str, list[str]] = {}
    for name in mentioned(flags.reference, flags.value):
        if name.casefold() not in known and len(columns := _columns_of(name, known)) > 1:
            groups[name] = columns
    for columns in list(groups.values()):
        taken = {column for each in groups.values() for column in each}
        groups |= _alike([name for name in table.names if name not in taken], bare_names(columns))
    if not groups:
        return rows
    joined = {name: _rows(table, columns) for name, columns in groups.items()}
    cells = table.cells.drop(columns=[column for each in groups.values() for column in each], errors="ignore")
    parts = {name: bare_names(columns) for name, columns in groups.items()}
    return rows.with_table(dataclasses.replace(table.with_cells(cells.assign(**joined), joined), gathered_from=parts))


def stands_for_several(stem: str, names: Sequence[str]) -> bool:
    """Whether it opens or ends several names, and another stem has the same labels."""
    columns = _columns_of(stem, {name.casefold(): name for name in names})
    return len(columns) > 1 and bool(_alike([name for name in names if name not in columns], bare_names(columns)))


def _columns_of(name: str, known: dict[str, str]) -> list[str]:
    listed = [part.strip().casefold() for part in name.split(",")]
    if set(listed) <= known.keys():
        return [known[part] for part in listed]
    stem = re.escape(name.casefold())
    for pattern in (f"{stem}{_MARK}.+", f".+{_MARK}{stem}"):
        if found := [column for folded, column in known.items() if re.fullmatch(pattern, folded)]:
            return found
    return []


def _alike(names: Sequence[str], labels: Sequence[str]) -> dict[str, list[str]]:
    """By the rest of their names, the columns that have the same labels. One that lacks a label is refused later."""
    found: dict[str, list[str]] = {}
    any_label = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    for name in names:
        match = re.fullmatch(f"(.+?){_MARK}(?:{any_label})", name) or re.fullmatch(f"(?:{any_label}){_MARK}(.+)", name)
        if match and match[1] not in names:
            found.setdefault(match[1], []).append(name)
    return {stem: columns for stem, columns in found.items() if len(columns) > 1}


def _rows(table: Table, columns: Sequence[str]) -> object:
    """Of numbers if all columns hold them. A row that is wholly blank is a missing one."""
    each = [in_column(table, name) for name in columns]
    if not all(cells.numeric_share() > 0.9 for cells in each):
        return np.fromiter(map(list, zip(*(cells.values for cells in each), strict=True)), dtype=object)
    numbers = np.column_stack([cells.parsed() for cells in each])
    rows = np.fromiter(numbers, dtype=object)
    rows[np.isnan(numbers).all(axis=1)] = None
    return rows
