"""Which columns of one table of outputs are its systems, its values and its ids."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from shlex import quote
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, OutputRoles, mentioned, names
from fairtrial.core.wording import listing
from fairtrial.files.folds_file import own_columns
from fairtrial.files.outputs.from_python import VALUES
from fairtrial.files.outputs.rows import OUTPUT, Rows
from fairtrial.files.table import Table
from fairtrial.files.tables.find_header import unnamed_systems
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.column_names import (
    counted_by,
    named_like_counter,
    named_like_id,
    named_like_item,
    phrase_of,
)
from fairtrial.inputs.observations import ColumnRoles, Origin
from fairtrial.inputs.systems import Input

_OF_A_RUN = {"learner", "split", "repeat", "fold", "row", "truth", "prediction"}
_OUTPUT_NAMES = re.compile(r"pred(iction|icted)?s?|y pred|outputs?|hyp(othesis)?|response")
_SCORE_NAMES = re.compile(r"scores?|correct|value")
_OUTCOME_NAMES = re.compile(r"passed|reward|success|resolved")
_SYSTEM_NAMES = re.compile(r"(model|system|method|agent)( name)?")
_REFERENCE_NAMES = re.compile(r"ref(erence)?s?|gold|label|target|truth|y true|answers?")


def run_predictions_among(inputs: Sequence[Input], flags: OutputRoles) -> Table | None:
    """The predictions.csv of a `run`. Someone who names its columns wants it read as any other table."""
    table = inputs[0].rows.table if inputs[0].alone else None
    return table if table and set(table.names) >= _OF_A_RUN and flags.system is None and not flags.value else None


def column_roles(given: Input, options: OutputOptions) -> ColumnRoles:
    table, flags = given.rows.table, options.roles
    if table is None:
        return _declared(given.rows)
    keys, free = _ids_and_free_columns(table, flags)
    if options.samples and flags.reference is None and not flags.value:
        flags = dataclasses.replace(flags, value=_outcome_of_samples(table, free))
    if options.samples and flags.value and flags.system is None:
        ids = Origin(given.name, table.name, given.rows, ColumnRoles(id=keys)).ids()
        _check_one_system(table, free, None if ids is None else ids.texts())
    if given.alone and flags.system is None and not flags.value:
        reference = next(iter(_columns_among(table, flags.reference)), None)
        offered = [name for name in free if not (named_like_id(name) and _numbers_rows(table, name))]
        by_reference = flags.reference is not None
        columns, notices = _system_columns(table, offered, reference, judged=by_reference, samples=options.samples)
        # The one column of outputs beside a file of references is named as any other file of outputs is.
        names = [given.name] if len(columns) == 1 and by_reference and reference is None else columns
        unused = tuple(name for name in free if name not in columns)
        return ColumnRoles(
            systems=dict(zip(names, columns, strict=True)), id=keys, unused=unused, notices=tuple(notices)
        )
    columns = list(dict.fromkeys(map(table.find, flags.value)))
    columns = columns or [_value_column(table, free, None, scores=flags.reference is None)]
    if len(columns) > 1 and flags.reference is not None:
        raise InputError(
            "Each --value is a column of scores, and --ref says that they are outputs. Give one, or leave out --ref."
        )
    return ColumnRoles(
        values={OUTPUT: columns[0]} if len(columns) == 1 else {name: name for name in columns},
        system=None if flags.system is None else table.find(flags.system),
        id=keys,
        unused=tuple(name for name in free if name not in columns),
    )


def reference_roles(rows: Rows, flags: OutputRoles) -> ColumnRoles:
    """A table of references has an id, if any, and one other column or the one that `--value` names."""
    if (table := rows.table) is None:
        return _declared(rows)
    has_ids = len(_columns_among(table, flags.id)) == len(flags.id)
    keys, free = _ids_and_free_columns(table, OutputRoles(id=flags.id if has_ids else ()))
    usual = [name for name in table.names if _REFERENCE_NAMES.fullmatch(phrase_of(name))]
    named = _columns_among(table, flags.value) or usual
    return ColumnRoles(
        {OUTPUT: _value_column(table, free, named[0] if len(named) == 1 else None, scores=False)}, id=keys
    )


def _declared(rows: Rows) -> ColumnRoles:
    """Other formats say what their values and ids are. An index of pandas that repeats is no id, but may name items."""
    unused = tuple(rows.columns) if rows.format is VALUES and rows.ids is None else ()
    return ColumnRoles({key: key for key in rows.values}, unused=unused)


def _outcome_of_samples(table: Table, free: list[str]) -> tuple[str, ...]:
    """As human-eval and tau-bench write one system's samples: its only plain number beside counters, by its name."""
    plain = [
        name for name in free if "." not in name and counted_by(name) is None and not in_column(table, name).nested
    ]
    numeric = [
        name for name in plain if in_column(table, name).numeric_share() > 0.5 and not _numbers_rows(table, name)
    ]
    return tuple(numeric) if len(numeric) == 1 and _OUTCOME_NAMES.fullmatch(numeric[0].casefold()) else ()


def _check_one_system(table: Table, free: list[str], ids: list[str] | None) -> None:
    """The rows of several systems would pass for samples of one. A column shows them by name, or by its pattern."""
    if ids is None and (named := [name for name in free if named_like_id(name) or named_like_item(name)]):
        ids = list(map(str, table.column(named[0])))
    for name in free:
        levels = list(map(str, table.column(name)))
        count = len(set(levels))
        if count == 1 or counted_by(name) is not None or count > len(table) / 2:
            continue
        cells = Counter(zip(levels, ids or (), strict=False))
        crossed = (
            len(cells) == count * len(set(ids or ())) and len(set(cells.values())) == 1 and len(cells) >= 5 * count
        )
        if _SYSTEM_NAMES.fullmatch(phrase_of(name)) or (crossed and in_column(table, name).numeric_share() < 0.5):
            raise InputError(
                f'{table.name} seems to hold several systems, by its column "{name}". '
                f"Pass --system {quote(name)}; or, to pool their samples, --ignore {quote(name)}."
            )


def _ids_and_free_columns(table: Table, flags: OutputRoles) -> tuple[tuple[str, ...], list[str]]:
    """The columns that identify a row, and those that have no role yet."""
    taken = {table.find(name) for name in (*names(flags.system), *flags.ignore, *flags.counters)}
    taken.update(_columns_among(table, flags.reference, flags.group, flags.by, flags.weight))
    taken.update(_columns_among(table, flags.human, flags.rater))
    keys = [table.find(name) for name in flags.id]
    if flags.fold is not None and (of_folds := own_columns(table.names)):
        keys = keys or ["row"]
        taken.update(of_folds)
    keys = keys or _id_columns(table, taken, flags.system)
    return tuple(keys), [name for name in table.names if name not in taken and name not in keys]


def _columns_among(table: Table, *options: Any) -> list[str]:
    """A reference or group that is no column of the table is looked for elsewhere."""
    known = {name.casefold() for name in table.names}
    return [table.find(name) for name in mentioned(*options) if name.casefold() in known]


def _numbers_rows(table: Table, name: str) -> bool:
    """A column such as `problem` or `attempt` that holds whole numbers, and not just right and wrong."""
    counter = counted_by(name) is not None
    if not (counter or named_like_item(name) or named_like_id(name)):
        return False
    cells = in_column(table, name)
    if cells.numeric_share() < 1:
        return False
    numbers = cells.parsed()
    counts = np.unique(numbers, return_counts=True)[1]
    return bool((numbers % 1 == 0).all()) and (len(counts) > 2 or (counter and not np.ptp(counts)))


def _id_columns(table: Table, roles: set[str], system: str | None) -> list[str]:
    """The first column that is named like an id, or else a first column that never repeats.

    Of a long table an id may repeat, but one that does not is preferred, and a counter such as `run_id` comes last.
    """
    # It loads pandas, which outputs in lines do without.
    from fairtrial.files.values.column_kinds import Column, identifies_rows

    if len(table.names) < 2:
        return []
    long, named = system is not None, []
    for name in filter(named_like_id, table.names):
        repeats = table.column(name).astype(str).nunique() <= len(table) / 2
        if not (repeats and (name in roles or not long)):
            named.append(name)
    if long and len(named) > 1:
        owners = table.column(table.find(system)).astype(str)
        unique = [
            name for name in named if len(set(zip(owners, table.column(name).astype(str), strict=True))) == len(table)
        ]
        named = unique or sorted(named, key=lambda name: counted_by(name) is not None)
    if named:
        return named[:1]
    first = table.names[0]
    if long or first in roles:
        return []
    cells = in_column(table, first)
    if cells.numeric_share() == 1:
        numbers = cells.parsed()
        identifies = bool((np.diff(numbers) > 0).all()) and identifies_rows(first, Column("number", numbers))
    else:
        texts = [str(value) for value in cells.values]
        distinct = len(set(texts)) > 0.9 * len(texts) > 4
        identifies = cells.numeric_share() < 0.5 and distinct and not any(" " in text.strip() for text in texts)
    return [first] if identifies else []


def _value_column(table: Table, free: list[str], value: str | None, *, scores: bool) -> str:
    if value is not None:
        return table.find(value)
    usual = _SCORE_NAMES if scores else _OUTPUT_NAMES
    named = [name for name in free if usual.fullmatch(phrase_of(name))]
    uncounted = [name for name in free if not named_like_counter(name) and not _numbers_rows(table, name)]
    numeric = [name for name in uncounted if scores and in_column(table, name).numeric_share() > 0.5]
    outcomes = [name for name in numeric if not named and _OUTCOME_NAMES.fullmatch(phrase_of(name))]
    for candidates in (free, named, numeric, uncounted, outcomes):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"Say which column of {table.name} holds the outputs or scores: --value COLUMN. "
        f"It has: {listing(table.names, 30)}."
    )


def _system_columns(
    table: Table, free: list[str], reference: str | None, *, judged: bool, samples: bool
) -> tuple[list[str], list[Notice]]:
    """Those of the `free` columns. `judged`: there is a reference, in the column `reference` or elsewhere."""
    from fairtrial.inputs.roles.odd_columns import without_odd_columns

    labels = {str(value).strip().casefold() for value in table.column(reference)} if reference else set()
    free_text = judged and (
        not reference or (len(labels) > len(table) / 2 and in_column(table, reference).numeric_share() < 0.5)
    )

    def holds_outputs(name: str) -> bool:
        cells = in_column(table, name)
        if named_like_counter(name) or named_like_id(name):
            return False
        return (
            free_text
            or cells.numeric_share() > 0
            or any(str(value).strip().casefold() in labels for value in cells.values)
        )

    candidates = list(filter(holds_outputs, free))
    if not (judged or samples):
        # Beside plain scores, a list is something else, such as the tokens or the steps of an answer.
        candidates = [name for name in candidates if not in_column(table, name).nested] or candidates
    systems, notices = without_odd_columns(table, candidates, scores=not judged)
    if not systems:
        odd = [f'"{name}"' for name in candidates]
        cause = f": the numbers in {listing(odd)} are ids or codes, and no scores" if odd else ""
        raise InputError(
            f"{table.name} has no column of scores (it has {listing(table.names)}){cause}. "
            "If it holds labels or text, name the true ones with --ref COLUMN. "
            "If one column does hold scores, name it with --value."
        )
    if others := [f'"{name}"' for name in free if name not in candidates]:
        message = (
            f"{table.name}: not taken as systems: {listing(others)}. In a long table, name --system, --id and --value."
        )
        notices.append(Notice("ignored-column", message))
    return systems, [*notices, *unnamed_systems(table)]
