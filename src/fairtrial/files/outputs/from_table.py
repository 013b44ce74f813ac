"""Systems in tables: a column for each, a long table of them all, or a table for each."""

import dataclasses
import functools
import re

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.options import names
from fairtrial.core.raw_options import CompareOptions, mentioned
from fairtrial.core.record import Notice
from fairtrial.core.wording import listing
from fairtrial.files.outputs.source import OUTPUT, Source
from fairtrial.files.tables.score_tables import without_summary_rows
from fairtrial.files.tables.table import Table
from fairtrial.files.values.cells import Cells, blank, in_column
from fairtrial.files.values.column_kinds import Column
from fairtrial.files.values.column_names import named_like_counter, named_like_id, words_of
from fairtrial.files.values.groups import group_codes
from fairtrial.files.values.id_columns import identifies_rows

_OUTPUT_NAMES = re.compile(r"pred(iction|icted)?s?|y pred|outputs?|hyp(othesis)?|response")
_SCORE_NAMES = re.compile(r"scores?|correct|value")


def table_sources(table: Table, options: CompareOptions, *, alone: bool) -> list[tuple[str | None, Source]]:
    """Each system of the table, with its name unless the file as a whole is one system."""
    if "reference" not in options and "system" not in options:
        table = without_summary_rows(table)
    roles = {table.find(name) for name in _roles(table, options)}
    keys = [table.find(name) for name in names(options.get("id"))] or _id_columns(
        table, roles, long="system" in options
    )
    ids = (
        [" ".join(parts) for parts in zip(*(in_column(table, key).filled("id") for key in keys), strict=True)]
        if keys
        else None
    )
    columns = {name: functools.partial(in_column, table, name) for name in table.names}
    whole = Source(table.name, "table", {}, ids, {}, columns, table.notices)
    free = [name for name in table.names if name not in roles and name not in keys]

    if alone and "system" not in options and "value" not in options:
        systems, notices = _system_columns(table, free, options)
        whole = dataclasses.replace(whole, notices=(*table.notices, *notices))
        if len(systems) == 1 and "reference" in options and not _roles(table, {"reference": options["reference"]}):
            return [(None, _with_output(whole, in_column(table, systems[0]), options))]
        return [(name, _with_output(whole, in_column(table, name), options)) for name in systems]
    whole = dataclasses.replace(whole, values={OUTPUT: in_column(table, _value_column(table, free, options))})
    if "system" not in options:
        return [(None, whole)]
    owners = in_column(table, table.find(options["system"])).filled("system")
    codes = group_codes(owners)
    return [
        (name, dataclasses.replace(whole.take(np.flatnonzero(codes == code)), name=f'"{name}" in {table.name}'))
        for code, name in enumerate(dict.fromkeys(owners))
    ]


def _roles(table: Table, options: CompareOptions) -> list[str]:
    """The columns that hold no system. A reference or group that is none of them is looked for elsewhere."""
    known = {name.casefold() for name in table.names}
    certain = [*names(options.get("system")), *names(options.get("ignore"))]
    optional = mentioned(options, "reference", "group", "by", "weight")
    return certain + [name for name in optional if name.casefold() in known]


def _with_output(whole: Source, cells: Cells, options: CompareOptions) -> Source:
    source = dataclasses.replace(whole, values={OUTPUT: cells})
    if not options.get("unpaired"):
        return source
    # Independent samples side by side need not be of one length.
    filled = [at for at, value in enumerate(cells.values) if not blank(value)]
    return source.take(np.arange(max(filled, default=-1) + 1))


def _id_columns(table: Table, roles: set[str], *, long: bool) -> list[str]:
    """The first column that is named like an id, or else a first column that never repeats."""
    if len(table.names) < 2:
        return []
    for name in table.names:
        repeats = table.column(name).astype(str).nunique() <= len(table) / 2
        if named_like_id(name) and not (repeats and (name in roles or not long)):
            return [name]
    first = table.names[0]
    if long or first in roles:
        return []
    cells = in_column(table, first)
    if cells.numeric_share() == 1:
        numbers = cells.parsed()
        return [first] * bool((np.diff(numbers) > 0).all() and identifies_rows(first, Column("number", numbers)))
    texts = [str(value) for value in cells.values]
    return [first] * (
        cells.numeric_share() < 0.5
        and len(set(texts)) > 0.9 * len(texts) > 4
        and not any(" " in text.strip() for text in texts)
    )


def _system_columns(table: Table, free: list[str], options: CompareOptions) -> tuple[list[str], list[Notice]]:
    reference = next(
        (
            table.find(name)
            for name in mentioned(options, "reference")
            if name.casefold() in map(str.casefold, table.names)
        ),
        None,
    )
    labels = {str(value).strip().casefold() for value in table.column(reference)} if reference else set()
    free_text = "reference" in options and (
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

    systems = list(filter(holds_outputs, free))
    if not systems:
        raise InputError(
            f"{table.name} has no column of scores (it has {listing(table.names)}). "
            "If it holds labels or text, name the true ones with --ref COLUMN."
        )
    others = [f'"{name}"' for name in free if name not in systems]
    message = (
        f"{table.name}: not taken as systems: {listing(others)}. In a long table, name --system, --id and --value."
    )
    return systems, [Notice("ignored-column", message)] * bool(others)


def _value_column(table: Table, free: list[str], options: CompareOptions) -> str:
    if "value" in options:
        return table.find(options["value"])
    usual = _OUTPUT_NAMES if "reference" in options else _SCORE_NAMES
    named = [name for name in free if usual.fullmatch(" ".join(words_of(name)))]
    numeric = [
        name
        for name in free
        if "reference" not in options and not named_like_counter(name) and in_column(table, name).numeric_share() > 0.5
    ]
    for candidates in (free, named, numeric):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"Say which column of {table.name} holds the outputs or scores: --value COLUMN. "
        f"It has: {listing(table.names, 30)}."
    )


def reference_source(table: Table, options: CompareOptions) -> Source:
    """A table of references: an id, if any, and one other column or the one that `--value` names."""
    known = set(map(str.casefold, table.names))
    own: CompareOptions = {"reference": None}
    if all(name.casefold() in known for name in names(options.get("id"))):
        own["id"] = names(options.get("id"))
    if options.get("value", "").casefold() in known:
        own["value"] = options["value"]
    else:
        usual = [
            name
            for name in table.names
            if re.fullmatch(r"ref(erence)?s?|gold|label|target|truth|y true|answers?", " ".join(words_of(name)))
        ]
        if len(usual) == 1:
            own["value"] = usual[0]
    return table_sources(table, own, alone=False)[0][1]
