"""The columns that name the item alone: without a seed that is part of the id, and though they repeat."""

import dataclasses
from collections.abc import Sequence

from fairtrial.core.options import OutputOptions, OutputRoles, mentioned
from fairtrial.files.folds_file import own_columns
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.column_names import named_like_id
from fairtrial.files.values.counters import Counted, counted_by
from fairtrial.inputs.evaluation import clues


def item_keys(sources: Sequence[Source], options: OutputOptions) -> tuple[str, ...] | None:
    """None where the ids stay as they were read."""
    first, roles = sources[0], options.roles
    keys = _without_counters(first, _unflagged(first.keys, roles))

    said = bool(roles.counters) or options.samples
    unique = first.ids is not None and len(set(first.ids)) == len(first)
    named = bool(roles.id or (roles.fold is not None and own_columns(first.columns)))
    # An id that nobody named may only number the rows, or the attempts at each item.
    doubtful = not named and keys == first.keys and (said if unique else all(map(counted_by, keys)))
    if not keys or doubtful:
        grouping = mentioned(roles.group) if options.samples or not said else ()
        column = clues.item_column(sources, [*first.spare, *grouping])
        if column is not None and _names_items(sources, column, options, has_ids=bool(keys)):
            keys = (column,)
    everywhere = all(source.column(key) is not None for source in sources for key in keys)
    return keys if everywhere and keys != first.keys else None


def identified(source: Source, keys: tuple[str, ...] | None, roles: OutputRoles) -> Source:
    if keys is None:
        return source
    spare = _unflagged([name for name in (*source.keys, *source.spare) if name not in keys], roles)
    ids = source.labels(keys) if keys else None
    return dataclasses.replace(source, ids=ids, keys=keys, spare=spare, counted_ids=False)


def _unflagged(columns: Sequence[str], roles: OutputRoles) -> tuple[str, ...]:
    return tuple(name for name in columns if name.casefold() not in map(str.casefold, roles.counters))


def _without_counters(source: Source, keys: tuple[str, ...]) -> tuple[str, ...]:
    """A fold stays where the other ids count anew in each."""
    items = tuple(key for key in keys if counted_by(key) is None)
    if not items or items == keys:
        return keys
    if len(set(source.labels([key for key in keys if counted_by(key) is not Counted.FOLD]))) == len(source):
        return items
    return tuple(key for key in keys if counted_by(key) in (None, Counted.FOLD))


def _names_items(sources: Sequence[Source], column: str, options: OutputOptions, *, has_ids: bool) -> bool:
    first, roles = sources[0], options.roles
    levels = clues.levels_in(first, column)
    if len(set(levels)) == len(first):
        # In the same order everywhere it adds nothing, and a file of references may have other ids.
        differ = any(clues.levels_in(source, column) != levels for source in sources[1:])
        return not has_ids and (differ or options.samples)
    if options.samples or column == roles.group:
        return True
    if column.startswith("Unnamed") and levels[0].isdecimal():
        # pandas' index counts anew in each of several joined frames, whether their items are the same or not.
        return False
    if not roles.counters:
        return clues.surely_items(first, column)
    with_counters = len(set(first.labels([column, *roles.counters])))
    if roles.fold is not None and with_counters == len(set(levels)) * len(set(first.labels(roles.counters))):
        # It is in every fold, as a task is and an item is not.
        return False
    return with_counters == len(first) or named_like_id(column) or clues.surely_items(first, column)
