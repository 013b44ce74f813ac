"""Which columns are features, and their values over the rows of one or more tables."""

import contextlib
import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Bools, Matrix, Values
from fairtrial.core.dataset import ColumnKind, Inputs
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.values.column_kinds import Column, identifies_rows, read_column


@dataclass(frozen=True, eq=False)
class Stack:
    """Tables with the same columns, one under another, without their rows that have no target."""

    tables: Sequence[Table]
    kept: Sequence[Bools]

    def column(self, name: str, kind: ColumnKind | None = None) -> Column:
        """The first table settles the kind."""
        first = read_column(self.tables[0], name, kind)
        parts = [first, *(read_column(table, self.name_in(table, name), first.kind) for table in self.tables[1:])]
        notices = tuple(notice for part in parts for notice in part.notices)
        values, whole = self.joined([part.values for part in parts]), all(part.whole for part in parts)
        return dataclasses.replace(first, values=values, notices=notices, whole=whole)

    def first(self, count: int) -> "Stack":
        return Stack(self.tables[:count], self.kept[:count])

    def joined(self, parts: Sequence[Values]) -> Values:
        return np.concatenate([part[kept] for part, kept in zip(parts, self.kept, strict=True)])

    def place(self, row: int) -> str:
        owner = int(self.joined([np.full(len(table), at) for at, table in enumerate(self.tables)])[row])
        return self.tables[owner].place(int(self.joined([np.arange(len(table)) for table in self.tables])[row]))

    def row_numbers(self) -> Values:
        return self.joined([table.source_rows() + 1 for table in self.tables])

    def name_in(self, table: Table, name: str) -> str:
        if name.casefold() not in map(str.casefold, table.names):
            raise InputError(
                f'{table.name} has no column "{name}", which {self.tables[0].name} has. Add it, or --ignore it. '
                f"Its columns are: {listing(table.names)}."
            )
        return table.find(name)


@dataclass(frozen=True, eq=False)
class Features:
    inputs: Inputs
    names: tuple[str, ...]
    dropped: dict[str, str]
    notices: list[Notice]
    ignored: Inputs


def read_features(stack: Stack, dropped: dict[str, str], keep: Collection[str], gold: Mapping[str, str]) -> Features:
    """`dropped` gives the columns that have another role, with the reason."""
    main, main_rows = stack.tables[0], int(stack.kept[0].sum())
    columns = {name: stack.column(name) for name in main.cells.columns if name not in dropped}
    notices = [notice for column in columns.values() for notice in column.notices]
    dropped = dict(dropped)
    for predicted, true in gold.items():
        columns[true], dropped[true] = stack.column(true, columns[predicted].kind), "oracle"
    for name, column in columns.items():
        in_main = Column(column.kind, column.values[:main_rows])
        if name in keep or name in dropped:
            continue
        if identifies_rows(name, in_main) or (name == "qid" and main.matrix is not None):
            dropped[name] = "id-column"
            notices.append(_id_notice(name, in_main))
        elif len(pd.unique(column.values)) == 1:
            dropped[name] = "constant"

    matrix, matrix_names = _matrix(stack, dropped)
    if isinstance(matrix, np.ndarray):
        for name, values in zip(matrix_names, matrix[:main_rows].T, strict=True):
            if name not in keep and identifies_rows(name, Column("number", values)):
                message = (
                    f"Column {name} looks like a row number. Arrays are used whole: remove it, or pass ignore={name}."
                )
                notices.append(Notice("id-column", message))
    whole = frozenset(name for name, column in columns.items() if column.whole)
    inputs = Inputs(*_framed(stack, columns), _as_given(stack, list(columns)), matrix, matrix_names, whole)
    names = tuple(name for name in inputs.names if name not in dropped)
    return Features(inputs, names, dropped, notices, _ignored(stack, dropped))


def _framed(stack: Stack, columns: Mapping[str, Column]) -> tuple["pd.DataFrame", dict[str, ColumnKind]]:
    frame = pd.DataFrame(
        {name: pd.Series(column.values, dtype=column.values.dtype) for name, column in columns.items()},
        index=range(sum(int(kept.sum()) for kept in stack.kept)),
    )
    return frame, {name: column.kind for name, column in columns.items()}


def _ignored(stack: Stack, dropped: Mapping[str, str]) -> Inputs:
    columns = {}
    for name in stack.tables[0].cells.columns:
        if dropped.get(name) == "ignored":
            # To ignore a column is also the way past one that cannot be read, or that another file lacks.
            with contextlib.suppress(InputError):
                columns[name] = stack.column(name)
    return Inputs(*_framed(stack, columns))


def with_gold(inputs: Inputs, gold: Mapping[str, str]) -> Inputs:
    """Each predicted column keeps its name and takes the true values."""

    def swapped(frame: Any) -> Any:
        places, copy = list(inputs.kinds), frame.copy()
        for predicted, true in gold.items():
            copy.isetitem(places.index(predicted), frame.iloc[:, places.index(true)].array)
        return copy

    return dataclasses.replace(
        inputs,
        whole=inputs.whole - {name for name, true in gold.items() if true not in inputs.whole},
        frame=swapped(inputs.frame),
        given=None if inputs.given is None else swapped(inputs.given),
    )


def _id_notice(name: str, column: Column) -> Notice:
    repeats = len(pd.unique(column.values)) < 0.95 * len(column.values)
    hint = f' If rows that share a value belong together, pass --group "{name}".' if repeats else ""
    message = f'"{name}" only identifies rows, so it was left out (--keep uses it).{hint}'
    return Notice("id-column", message, concerns=((name,),))


def _as_given(stack: Stack, names: list[str]) -> "pd.DataFrame | None":
    given = stack.tables[0].given_names
    if given is None or any(table.given_names is None for table in stack.tables):
        return None
    parts = [
        table.cells.loc[kept, [stack.name_in(table, name) for name in names]].set_axis(names, axis=1)
        for table, kept in zip(stack.tables, stack.kept, strict=True)
    ]
    joined = pd.concat(parts, ignore_index=True).rename(columns=given)
    if any(table.index is None for table in stack.tables):
        return joined
    # A learner may read the index, or look its answers up by it.
    first, *others = (table.index[kept] for table, kept in zip(stack.tables, stack.kept, strict=True))
    return joined.set_axis(first.append(others))


def _matrix(stack: Stack, dropped: Collection[str]) -> tuple[Matrix, tuple[str, ...]]:
    from scipy import sparse

    main = stack.tables[0]
    if main.matrix is None:
        return None, ()
    names = tuple(name for name in main.matrix_names if name not in dropped)
    parts = [aligned_matrix(table, names)[kept] for table, kept in zip(stack.tables, stack.kept, strict=True)]
    if isinstance(main.matrix, np.ndarray):
        return np.vstack([part.toarray() if sparse.issparse(part) else part for part in parts]), names
    return sparse.vstack(list(map(sparse.csr_matrix, parts)), format="csr"), names


def aligned_matrix(table: Table, names: Sequence[str]) -> Matrix:
    from scipy import sparse

    matrix, places = table.matrix, {name: at for at, name in enumerate(table.matrix_names)}
    if table.lines is not None and matrix is not None:
        # A LIBSVM file does not mention a feature that is 0 in all of its rows.
        matrix = sparse.hstack([matrix, sparse.csr_matrix((len(table), 1))], format="csr")
    elif not places.keys() >= set(names):
        raise InputError(
            f"{table.name} is no matrix of the {len(names)} columns that were trained on. Give it in the same form."
        )
    return matrix[:, [places.get(name, len(places)) for name in names]]
