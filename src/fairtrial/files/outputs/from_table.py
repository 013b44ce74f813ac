"""Systems in tables: a column for each, a long table of them all, or a table for each."""

import dataclasses
import functools
import re
from collections import Counter
from shlex import quote
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.options import OutputOptions, OutputRoles, mentioned, names
from fairtrial.core.wording import listing
from fairtrial.files.folds_file import own_columns
from fairtrial.files.outputs.source import OUTPUT, Source
from fairtrial.files.outputs.system_columns import system_columns
from fairtrial.files.outputs.table_format import FORMAT
from fairtrial.files.table import Table
from fairtrial.files.values.cells import blank, in_column
from fairtrial.files.values.column_kinds import Column
from fairtrial.files.values.column_names import named_like_counter, named_like_id, phrase_of
from fairtrial.files.values.counters import counted_by, named_like_item
from fairtrial.files.values.groups import group_codes
from fairtrial.files.values.id_columns import identifies_rows

_OUTPUT_NAMES = re.compile(r"pred(iction|icted)?s?|y pred|outputs?|hyp(othesis)?|response")
_SCORE_NAMES = re.compile(r"scores?|correct|value")
_OUTCOME_NAMES = re.compile(r"passed|reward|success|resolved")
_SYSTEM_NAMES = re.compile(r"(model|system|method|agent)( name)?")
_REFERENCE_NAMES = re.compile(r"ref(erence)?s?|gold|label|target|truth|y true|answers?")


def table_sources(table: Table, options: OutputOptions, *, alone: bool) -> list[tuple[str | None, Source]]:
    """Each system of the table, with its name unless the file as a whole is one system."""
    roles = options.roles
    whole, free = _without_outputs(table, roles)
    if options.samples and roles.reference is None and not roles.value:
        roles = dataclasses.replace(roles, value=_outcome_of_samples(table, free))
    if options.samples and roles.value and roles.system is None:
        _check_one_system(table, free, whole.ids)
    if alone and roles.system is None and not roles.value:
        reference = next(iter(_columns_among(table, roles.reference)), None)
        offered = [name for name in free if not (named_like_id(name) and _numbers_rows(table, name))]
        systems, notices = system_columns(
            table, offered, reference, judged=roles.reference is not None, samples=options.samples
        )
        spare = tuple(name for name in free if name not in systems)
        whole = dataclasses.replace(whole, notices=(*table.notices, *notices), spare=spare)
        sources = {name: _with_output(whole, table, name, unpaired=options.unpaired) for name in systems}
        if len(systems) == 1 and roles.reference is not None and not _columns_among(table, roles.reference):
            return [(None, sources[systems[0]])]
        return list(sources.items())

    columns = list(dict.fromkeys(map(table.find, roles.value)))
    columns = columns or [_value_column(table, free, None, scores=roles.reference is None)]
    whole = dataclasses.replace(whole, spare=tuple(name for name in free if name not in columns))
    if len(columns) == 1:
        whole = dataclasses.replace(_with_output(whole, table, columns[0], unpaired=False), measure=columns[0])
    elif roles.reference is None:
        whole = dataclasses.replace(whole, values={name: in_column(table, name) for name in columns})
    else:
        raise InputError(
            "Each --value is a column of scores, and --ref says that they are outputs. Give one, or leave out --ref."
        )
    if roles.system is None:
        return [(None, whole)]
    owners = in_column(table, table.find(roles.system)).filled("system")
    codes = group_codes(owners)
    return [
        (name, dataclasses.replace(whole.take(np.flatnonzero(codes == code)), name=f'"{name}" in {table.name}'))
        for code, name in enumerate(dict.fromkeys(owners))
    ]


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


def _without_outputs(table: Table, roles: OutputRoles) -> tuple[Source, list[str]]:
    """The table's ids and columns, and the names of those that have no role yet."""
    taken = {table.find(name) for name in (*names(roles.system), *roles.ignore, *roles.counters)}
    taken.update(_columns_among(table, roles.reference, roles.group, roles.by, roles.weight))
    taken.update(_columns_among(table, roles.human, roles.rater))
    keys = [table.find(name) for name in roles.id]
    if roles.fold is not None and (of_folds := own_columns(table.names)):
        keys = keys or ["row"]
        taken.update(of_folds)
    keys = keys or _id_columns(table, taken, roles.system)
    ids = None
    if keys:
        ids = [" ".join(parts) for parts in zip(*(in_column(table, key).filled("id") for key in keys), strict=True)]
    columns = {name: functools.partial(in_column, table, name) for name in table.names}
    free = [name for name in table.names if name not in taken and name not in keys]
    return Source(table.name, FORMAT, {}, ids, {}, columns, table.notices, keys=tuple(keys)), free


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


def _with_output(whole: Source, table: Table, column: str, *, unpaired: bool) -> Source:
    cells = in_column(table, column)
    source = dataclasses.replace(whole, values={OUTPUT: cells})
    if not unpaired:
        return source
    # Independent samples side by side need not be of one length.
    filled = [at for at, value in enumerate(cells.values) if not blank(value)]
    return source.take(np.arange(max(filled, default=-1) + 1))


def _id_columns(table: Table, roles: set[str], system: str | None) -> list[str]:
    """The first column that is named like an id, or else a first column that never repeats.

    Of a long table an id may repeat, but one that does not is preferred, and a counter such as `run_id` comes last.
    """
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


def reference_source(table: Table, roles: OutputRoles) -> Source:
    """A table of references: an id, if any, and one other column or the one that `--value` names."""
    has_ids = len(_columns_among(table, roles.id)) == len(roles.id)
    whole, free = _without_outputs(table, OutputRoles(id=roles.id if has_ids else ()))
    usual = [name for name in table.names if _REFERENCE_NAMES.fullmatch(phrase_of(name))]
    named = _columns_among(table, roles.value) or usual
    column = _value_column(table, free, named[0] if len(named) == 1 else None, scores=False)
    return dataclasses.replace(whole, values={OUTPUT: in_column(table, column)})
