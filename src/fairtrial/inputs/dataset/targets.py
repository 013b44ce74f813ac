"""What a run predicts: one column, several columns of labels or of numbers, or objects of any kind."""

import dataclasses
import enum
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Values
from fairtrial.core.containers import as_rows, one_after_another, take
from fairtrial.core.dataset import ColumnKind
from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.notices import Notice
from fairtrial.core.plan import TargetForm
from fairtrial.core.results.facts import Task
from fairtrial.core.wording import counted, listing
from fairtrial.files.table import Table, check_distinct
from fairtrial.files.tables.summary_rows import without_summary_rows
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.column_kinds import read_column
from fairtrial.files.values.lists import unbracketed
from fairtrial.inputs.dataset.beside import column_holding, in_row_order, with_role
from fairtrial.inputs.dataset.features import Stack
from fairtrial.inputs.dataset.special_columns import asked_task, infer_task, too_many_for_classes
from fairtrial.inputs.scoring.as_label_sets import separator_of
from fairtrial.inputs.scoring.spaced_labels import may_be_parted_by_spaces

_YES, _NO = frozenset({"1", "true", "t", "yes", "y"}), frozenset({"0", "false", "f", "no", "n"})
_OWN = "give learners of your own and a metric function of your own, which get it as it is"


@dataclass(frozen=True, eq=False)
class WithTargets:
    """A table, and where its targets are."""

    table: Table
    columns: dict[str, str]
    """The column of each target, by the target's name. There is none for objects that came beside the table."""
    beside: Any = None
    """The `y` that came beside it, with an entry for each of its rows."""

    def without_summaries(self) -> "WithTargets":
        table = without_summary_rows(self.table, naming=())
        if self.beside is None or len(table) == len(self.table):
            return dataclasses.replace(self, table=table)
        kept = np.searchsorted(self.table.source_rows(), table.source_rows())
        return WithTargets(table, self.columns, take(self.beside, kept))


@dataclass(frozen=True, eq=False)
class Targets:
    task: Task
    form: TargetForm
    stack: Stack
    """The rows that have them."""
    values: Values
    notices: tuple[Notice, ...]
    given: Any = None
    """Objects in the container that they came in."""


def names_in(asked: Any) -> list[str]:
    """All that might be the name of a column, before the table is read."""
    if isinstance(asked, str):
        return [asked, *(part.strip() for part in asked.split(","))]
    listed = isinstance(asked, list | tuple) and all(isinstance(entry, str) for entry in asked)
    return list(asked) if listed and len(set(asked)) == len(asked) else []


def named_columns(table: Table, asked: Any) -> list[str]:
    """The columns that `asked` names, or none if it holds values. A column's own name wins over its commas."""
    known, names = set(map(str.casefold, table.names)), names_in(asked)
    if isinstance(asked, int) or (isinstance(asked, str) and ("," not in asked or asked.casefold() in known)):
        return [table.find(asked)]
    if isinstance(asked, str):
        names = [name for name in names[1:] if name] or [asked]
    else:
        are_columns = [name.casefold() in known for name in names]
        if not (all(are_columns) if len(names) == len(table) else any(are_columns)):
            return []
    columns = list(map(table.find, names))
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f'--target names "{twice[0]}" twice. Name each column once.')
    return columns


def with_targets(table: Table, asked: Any, task: str | None, *, own: bool) -> WithTargets:
    """`own`: all learners and metrics are the user's, so that lists need not be taken for the rows of a matrix."""
    if columns := named_columns(table, asked):
        return WithTargets(table, dict(zip(columns, columns, strict=True)))
    if hasattr(asked, "tocsr"):
        check_limit("bytes", asked.shape[0] * asked.shape[1], "y, as a dense matrix,")
        asked = asked.toarray()
    listed, untouched = isinstance(asked, list | tuple), asked_task(task) == "structured"
    frame = None if untouched or (own and listed and task is None) else _as_columns(asked)
    if frame is None and not untouched and _is_one_column(asked):
        table, column = with_role(table, "target", asked)
        return WithTargets(table, {column: column}, in_row_order(table, asked, "y")[0])
    table, beside = _paired(table, asked, "y")
    if frame is None:
        parts = [beside] if not isinstance(beside, pd.DataFrame) else [column for _, column in beside.items()]
        held = filter(None, (column_holding(table, part) for part in parts))
        return WithTargets(table, {name: name for name in held}, beside)
    frame, found = _as_columns(beside), {}
    for name, values in frame.items():
        found[name] = column_holding(table, values) or (name if name not in table.names else f"<{name}>")
    return WithTargets(_with_columns(table, frame, found), found, beside)


def with_targets_like(table: Table, given: Any, what: str, main: WithTargets) -> WithTargets:
    """For a dev, test or extra table that came as a pair (X, y)."""
    given = given.toarray() if hasattr(given, "tocsr") else given
    if len(main.columns) == 1:
        values, notices = in_row_order(table, given, what)
        if not _holds_objects(values):
            (column,) = main.columns.values()
            return WithTargets(table.with_column(column, values, what).with_notices(*notices), main.columns, values)
    table, given = _paired(table, _in_columns_of(main.beside, given, what), what)
    if len(main.columns) < 2:
        return WithTargets(table, main.columns, given)
    frame, names = _as_columns(given), list(main.columns)
    if frame is None or frame.shape[1] != len(names):
        raise InputError(f"{what} needs a column for each of the {len(names)} targets: {listing(names, 6)}.")
    if set(frame) != set(names):
        if stray := [name for at, name in enumerate(frame) if name in names and name != names[at]]:
            raise InputError(f'{what} has "{stray[0]}" in another place. Name its columns {listing(names, 6)}.')
        frame = frame.set_axis(names, axis=1)
    return WithTargets(_with_columns(table, frame, main.columns), main.columns, given)


def _in_columns_of(main: Any, given: Any, what: str) -> Any:
    """A frame gets the order and the spelling of the main frame's columns, unless it has wholly other ones."""
    if not isinstance(main, pd.DataFrame) or not isinstance(given, pd.DataFrame):
        return given
    wanted, own = ([str(name).casefold() for name in frame.columns] for frame in (main, given))
    if set(own).isdisjoint(wanted) or list(given.columns) == list(main.columns):
        return given
    if sorted(own) != sorted(set(wanted)):
        raise InputError(f"{what} needs the columns {listing(map(str, main.columns), 6)}. Name them so.")
    return given.iloc[:, list(map(own.index, wanted))].set_axis(main.columns, axis=1)


def _paired(table: Table, values: Any, what: str) -> tuple[Table, Any]:
    if isinstance(values, Mapping | set | frozenset) or not hasattr(values, "__len__"):
        raise InputError(f"{what} is a {type(values).__name__}. Give a list, an array or a frame, in the order of X.")
    if len(values) != len(table):
        raise InputError(
            f"{what} has {counted(len(values), 'row')}, but {table.name} has {len(table):,}. Give one each."
        )
    values, notices = in_row_order(table, values, what)
    return table.with_notices(*notices), values


def _holds_objects(values: Any) -> bool:
    """Whether some row is more than one label or number."""
    if not isinstance(values, list | tuple):
        values = np.asarray(values)
        if values.dtype.names or values.shape[1:] not in ((), (1,)):
            return True
        values = values.ravel() if values.dtype == object else ()
    return not all(pd.api.types.is_scalar(value) or isinstance(value, enum.Enum) for value in values)


def _is_one_column(values: Any) -> bool:
    """A series or an array of objects is one too, and what it holds is seen once it is in the table."""
    if not isinstance(values, list | tuple):
        return (
            not isinstance(values, Mapping)
            and np.shape(values)[1:] in ((), (1,))
            and not np.asarray(values).dtype.names
        )
    if all(isinstance(row, list | tuple | np.ndarray) and np.iterable(row) and len(row) == 1 for row in values):
        values = [row[0] for row in values]
    return not _holds_objects(values)


def _as_columns(values: Any) -> Any:
    """A frame, if the values are two or more columns of labels or numbers."""
    if isinstance(values, list | tuple):
        rows = all(isinstance(row, list | tuple) or np.ndim(row) == 1 for row in values)
        if not rows or len(set(map(len, values))) != 1 or _holds_objects(list(itertools.chain(*values))):
            return None
    elif np.ndim(values) != 2:
        return None
    frame = values if isinstance(values, pd.DataFrame) else pd.DataFrame(np.asarray(values)).infer_objects()
    if frame.shape[1] < 2 or any(_holds_objects(column) for _, column in frame.items()):
        return None
    names = list(map(str, getattr(values, "columns", range(frame.shape[1]))))
    check_distinct(names, "y")
    return frame.set_axis(names, axis=1)


def _with_columns(table: Table, frame: Any, columns: Mapping[str, str]) -> Table:
    added = frame.rename(columns=columns).reset_index(drop=True)
    added = added.drop(columns=[name for name in added if name in table.matrix_names])
    cells = table.cells.drop(columns=[name for name in added if name in table.cells.columns])
    return dataclasses.replace(table, cells=pd.concat([cells, added], axis=1))


def read_targets(parts: Sequence[WithTargets], asked: str | None, *, own: bool) -> Targets:
    """Of the main table and its companions. With `own` learners and metrics, all that is no usual task is objects."""
    main, tables, task = parts[0], [part.table for part in parts], asked_task(asked)
    columns = list(main.columns.values())
    if task == "structured":
        return _objects(parts)
    of_objects = task is None and any(_holds_objects(main.table.column(name)) for name in columns)
    # A tuple may well name a class, as (species, sex) does.
    of_tuples = len(columns) == 1 and all(isinstance(value, tuple) for value in main.table.column(columns[0]))
    if not columns or (of_objects and (own or not of_tuples)):
        if own and task is None:
            return _objects(parts)
        what = f'{main.table.name}, column "{listing(columns, 6)}",' if main.beside is None else "y"
        raise InputError(
            f"{what} holds more than a label or a number for each row. Built-in learners and metrics need a column "
            f"for each label (0 or 1, as MultiLabelBinarizer makes them) or number. Otherwise {_OWN}."
        )
    if len(columns) > 1:
        try:
            form = form_of(main.table, columns, task)
        except UnlikeTargetsError:
            if own and task is None:
                return _objects(parts)
            raise
        stack, notices = _rows_with_targets(tables, columns, "category" if form == "labels" else "number")
        values = several_targets(stack, columns, form)
        if form == "labels":
            return Targets("multi-label", form, stack, values.astype(np.intp), notices)
        return Targets("regression", form, stack, values, notices)
    task, remarks = infer_task(main.table, columns[0], asked)
    kind: ColumnKind = "category" if task == "classification" else "number"
    stack, notices = _rows_with_targets(tables, columns, kind)
    column = stack.column(columns[0], kind)
    if own and asked is None and kind == "category" and too_many_for_classes(column.values):
        return _objects(parts)
    may_be_listed = asked is None and kind == "category" and not (own or of_tuples)
    if may_be_listed and _lists_labels(Cells(column.values, stack.place)):
        longest = max(map(str, column.values), key=len)
        raise InputError(
            f'{main.table.name}, column "{columns[0]}", seems to list several labels, as in "{longest:.60}". Give each '
            "label a column of 0 and 1, and name them all in --target. To take each cell for one class, pass "
            "--task classification."
        )
    return Targets(task, "single", stack, column.values, (*remarks, *notices, *column.notices))


def _lists_labels(cells: Cells) -> bool:
    if (listed := unbracketed(cells)) is cells:
        return separator_of(cells) is not None or may_be_parted_by_spaces(cells)
    return len({len(own) for own in listed.values if own is not None}) > 1


class UnlikeTargetsError(InputError):
    """Several columns are neither all labels nor all numbers."""


def form_of(table: Table, columns: Sequence[str], task: str | None) -> TargetForm:
    if task == "regression":
        return "numbers"
    spellings = {name: set(pd.Series(_spelt(read_column(table, name, "category").values)).dropna()) for name in columns}
    labels = [name for name in columns if spellings[name] <= _YES | _NO]
    others = [name for name in columns if name not in labels]
    if not others:
        check_limit("classes", len(labels), f"{table.name}, with {len(labels):,} labels,")
        return "labels"
    classes = [name for name in others if task is not None or infer_task(table, name, None)[0] == "classification"]
    if not labels and not classes:
        return "numbers"
    cause = f'"{labels[0]}" is a label of 0 or 1, and "{others[0]}" holds numbers' if not classes else ""
    cause = cause or f'"{classes[0]}" has the classes {listing(sorted(spellings[classes[0]]), 4)}'
    numeric = all(read_column(table, name).kind == "number" for name in columns)
    raise UnlikeTargetsError(
        f"{table.name}: several targets must all be labels (0 or 1, true or false, yes or no) or all be numbers, but "
        f"{cause}. {'If all are quantities, pass --task regression. ' if numeric else ''}"
        f"Run on one target at a time, with --ignore for the others; or {_OWN}."
    )


def _spelt(labels: Values) -> Values:
    return np.asarray(pd.Series(labels, dtype=object).map(str.casefold, na_action="ignore"))


def several_targets(stack: Stack, columns: Sequence[str], form: TargetForm) -> Values:
    """A column of numbers for each. A label is 0 or 1, and what is missing is NaN."""
    if form == "numbers":
        return np.column_stack([stack.column(name, "number").values for name in columns])
    found = []
    for name in columns:
        column = stack.column(name, "category")
        spelt = pd.Series(_spelt(column.values))
        if (stray := ~(spelt.isin(_YES | _NO).to_numpy() | column.missing)).any():
            row = int(stray.argmax())
            raise InputError(f'{stack.place(row)}: the label "{name}" is "{column.values[row]}". Write 0 or 1.')
        found.append(np.where(column.missing, np.nan, spelt.isin(_YES)))
    return np.column_stack(found)


def _rows_with_targets(
    tables: Sequence[Table], columns: Sequence[str], kind: ColumnKind
) -> tuple[Stack, tuple[Notice, ...]]:
    every, kept, notices = Stack(tables, []), [], []
    for table in tables:
        read = {name: read_column(table, every.name_in(table, name), kind) for name in columns}
        lacking = {name: column for name, column in read.items() if column.missing.any()}
        for name, column in lacking.items():
            if column.missing.all():
                raise InputError(f'{table.name} has no value at all in column "{name}". Check --target.')
            if len(columns) > 1 and kind == "category" and set(_spelt(column.values[~column.missing])) <= _YES:
                raise InputError(
                    f'{table.place(int(column.missing.argmax()))}: the label "{name}" is empty, and it is nowhere 0. '
                    "Write 0 where a row does not have the label."
                )
        kept.append(has := ~np.any([column.missing for column in read.values()], axis=0))
        names = listing((f'"{name}"' for name in lacking), 4).replace('", "', '" or "')
        if not has.any():
            raise InputError(f"Each row of {table.name} has no {names}. Name fewer columns in --target.")
        if lacking:
            message = (
                f"{counted(int((~has).sum()), 'row')} with no {names} were left out, and {has.sum():,} remain. "
                f"The first is {table.place(int(has.argmin()))}."
            )
            notices.append(Notice("missing-target", message))
    return Stack(tables, kept), tuple(notices)


def _objects(parts: Sequence[WithTargets]) -> Targets:
    """No row is left out, since only the user knows what an empty one means."""
    stack = Stack([part.table for part in parts], [np.ones(len(part.table), dtype=bool) for part in parts])
    each = [_in_table(part.table, stack, parts[0]) if part.beside is None else part.beside for part in parts]
    values = one_after_another(list(map(as_rows, each)))
    if len(each) == 1:
        given = each[0]
    elif all(isinstance(one, pd.Series | pd.DataFrame) for one in each):
        given = pd.concat(each)
    else:
        given = type(each[0])(itertools.chain(*each)) if isinstance(each[0], list | tuple) else values
    return Targets("structured", "objects", stack, values, (), given)


def _in_table(table: Table, stack: Stack, main: WithTargets) -> Any:
    """As a series or a frame, with the types and the index of a frame from Python. A file's numbers are parsed."""
    if not main.columns:
        raise InputError(f"{table.name} has no y, which came beside {main.table.name}. Give it as a pair (X, y).")
    found = {}
    for name, column in main.columns.items():
        cells = table.column(column := stack.name_in(table, column))
        if (
            table.given_names is None
            and not _holds_objects(cells)
            and (read := read_column(table, column)).kind == "number"
        ):
            cells = pd.Series(read.values.astype(np.int64) if read.whole else read.values)
        found[name] = cells
    frame = pd.DataFrame(found) if table.index is None else pd.DataFrame(found).set_axis(table.index)
    return frame if len(found) > 1 else frame.iloc[:, 0]
