"""The roles of all columns of the systems' outputs: which name the item, and what the rows of one item are.

Each step reads the inputs with the roles so far, looks at the observations, and may add what a flag would have said.
"""

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from shlex import quote
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.factor import Factor, count_distinct, first_repeat
from fairtrial.core.notices import Notice
from fairtrial.core.options import Named, OutputOptions, OutputRoles, mentioned
from fairtrial.files.folds_file import own_columns
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.from_python import references_in, rows_of_values
from fairtrial.files.outputs.read import read_reference
from fairtrial.files.outputs.rows import Rows
from fairtrial.files.paths import exists, is_path, names_a_file
from fairtrial.files.values.column_names import Counted, counted_by, named_like_id
from fairtrial.inputs.gaps import MISSING_FLAG
from fairtrial.inputs.item_attributes import unknown
from fairtrial.inputs.observations import ColumnRoles, Observations, Origin, SettledRoles, observations_of
from fairtrial.inputs.roles.clues import (
    RERUNS,
    completing_column,
    counters_in,
    flags_for_folds,
    item_column,
    only_numbers_rows,
    surely_items,
)
from fairtrial.inputs.roles.columns import column_roles, reference_roles
from fairtrial.inputs.roles.doubts import about_folds, about_missing_reference, about_rows
from fairtrial.inputs.roles.judges import judges_in
from fairtrial.inputs.roles.named_scores import with_chosen_scores
from fairtrial.inputs.samples import about_unequal, one_row_each
from fairtrial.inputs.systems import Input
from fairtrial.metrics.registry import Wanted


def settle_roles(inputs: Sequence[Input], options: OutputOptions, wanted: Wanted, folds: int | None) -> SettledRoles:
    roles = SettledRoles(options, [column_roles(given, options) for given in inputs])
    logs = [isinstance(given.rows.format, LogFormat) for given in inputs]
    if any(logs) and not all(logs):
        other = inputs[logs.index(False)].rows.name
        raise InputError(f"{other} is no evaluation log, but other inputs are. Compare files of one kind.")
    _check_columns(inputs, options.roles)
    offered = list(roles.columns[0].values)
    roles = with_chosen_scores(inputs, roles, wanted)

    def read(roles: SettledRoles) -> Observations:
        return one_row_each(observations_of(inputs, roles))

    found = read(roles)
    if any(logs):
        found = _noting(found, *about_unequal(found))
    elif folds is None or options.roles.counters or options.samples:
        found = _with_structure(found, folds, read)
    judges = judges_in(found, list(found.values) if any(logs) or not offered else offered)
    roles = _with_references(found)
    return dataclasses.replace(roles, judges=judges, notices=(*about_missing_reference(found), *roles.notices))


_Read = Callable[[SettledRoles], Observations]


def _changed(found: Observations, **roles: Any) -> Observations:
    """For roles that change no row, so that nothing needs to be read again."""
    return dataclasses.replace(found, roles=dataclasses.replace(found.roles, **roles))


def _noting(found: Observations, *notices: Notice) -> Observations:
    return _changed(found, notices=(*found.roles.notices, *notices))


def _with_structure(found: Observations, folds: int | None, read: _Read) -> Observations:
    options = found.roles.options
    flags = options.roles
    if folds is not None and flags.run is not None and flags.fold is None:
        raise InputError("With --run, name the column of folds: pass --fold COLUMN in place of --folds.")
    if (keys := _item_keys(found, options)) is not None:
        found = read(dataclasses.replace(found.roles, columns=_identified(found, keys, flags)))
    if flags.fold is not None:
        return _with_repeats(found)
    of_folds = [] if folds else about_folds(found.origins[0], flags)
    if flags.run is not None:
        found = _with_runs(found, flags.run, read)
    advised = False
    if _repeats(found) and not options.samples:
        found, advised = _with_evident_runs(found, read)
    if _repeats(found):
        found = _with_repeated_items(found, advised=advised)
    elif options.samples and found.items_of(0) is None:
        flag = "--samples" if flags.rater is None else "--rater"
        raise InputError(f"{flag} needs to know the items, and {found.origins[0].name} has no ids. Pass --id COLUMN.")
    several_runs = len(found.origins) > len(found.systems)
    if of_folds or folds or several_runs or found.roles.rows_are_runs or found.roles.repeated != "never":
        return _noting(found, *of_folds)
    return _noting(found, *about_rows(found))


def _check_columns(inputs: Sequence[Input], flags: OutputRoles) -> None:
    if flags.repeat is not None and flags.fold is None:
        raise InputError(
            "--repeat names the repeats of a cross-validation, so add --fold COLUMN. "
            f"For runs on one test set, pass --run {flags.repeat} instead."
        )
    if len(set(flags.counters)) < len(flags.counters):
        raise InputError("Two of --run, --fold and --repeat name one column. Keep the one that says what it counts.")
    named = {"--run": flags.run, "--fold": flags.fold, "--repeat": flags.repeat, "--rater": flags.rater}
    for flag, name in named.items():
        for rows in (given.rows for given in inputs):
            is_log = isinstance(rows.format, LogFormat)
            if name is not None and (is_log or rows.spelling(name) is None):
                usable = rows.columns and not is_log
                remedy = suggestion(name, rows.columns) if usable else "Give a table that has one, or leave it out."
                raise InputError(f'{flag} "{name}" is no column of {rows.name}. {remedy}')


def _item_keys(found: Observations, options: OutputOptions) -> tuple[str, ...] | None:
    """The columns that name the item alone, without a seed that is part of the id. None where the ids stay as read."""
    first, ids, flags = found.origins[0], found.items_of(0), options.roles
    keys = _without_counters(first, _unflagged(first.keys, flags))
    said = bool(flags.counters) or options.samples
    unique = ids is not None and first_repeat(ids.codes) is None
    named = bool(flags.id or (flags.fold is not None and own_columns(first.source.columns)))
    # An id that nobody named may only number the rows, or the attempts at each item.
    doubtful = not named and keys == first.keys and (said if unique else all(map(counted_by, keys)))
    if not keys or doubtful:
        grouping = mentioned(flags.group) if options.samples or not said else ()
        column = item_column(found.origins, [*first.roles.unused, *grouping])
        if column is not None and _names_items(found.origins, column, options, has_ids=bool(keys)):
            keys = (column,)
    everywhere = all(
        origin.has(key) or (keys == (key,) and origin.levels(key)) for origin in found.origins for key in keys
    )
    return keys if everywhere and keys != first.keys else None


def _identified(found: Observations, keys: tuple[str, ...], flags: OutputRoles) -> list[ColumnRoles]:
    """Each input's roles with these ids. The columns that were its ids before have no role."""
    changed = {}
    for origin in found.origins:
        if all(map(origin.has, keys)):
            unused = _unflagged([name for name in (*origin.keys, *origin.roles.unused) if name not in keys], flags)
            changed[id(origin.roles)] = dataclasses.replace(origin.roles, id=keys, unused=unused)
    return [changed.get(id(columns), columns) for columns in found.roles.columns]


def _unflagged(columns: Sequence[str], flags: OutputRoles) -> tuple[str, ...]:
    return tuple(name for name in columns if name.casefold() not in map(str.casefold, flags.counters))


def _distinct(run: Origin, columns: Sequence[str]) -> int:
    """How many combinations of values these columns have."""
    return count_distinct(*(run.labels([name]).codes for name in columns)) if columns else 0


def _without_counters(run: Origin, keys: tuple[str, ...]) -> tuple[str, ...]:
    """A fold stays where the other ids count anew in each."""
    items = tuple(key for key in keys if counted_by(key) is None)
    if not items or items == keys:
        return keys
    if _distinct(run, [key for key in keys if counted_by(key) is not Counted.FOLD]) == len(run):
        return items
    return tuple(key for key in keys if counted_by(key) in (None, Counted.FOLD))


def _names_items(runs: Sequence[Origin], column: str, options: OutputOptions, *, has_ids: bool) -> bool:
    first, flags = runs[0], options.roles
    levels = first.labels([column])
    count = count_distinct(levels.codes)
    if count == len(first):
        # In the same order everywhere it adds nothing, and a file of references may have other ids.
        return not has_ids and (
            options.samples or any(run.labels([column]).texts() != levels.texts() for run in runs[1:])
        )
    if options.samples or column in mentioned(flags.group):
        return True
    if only_numbers_rows([column]) and levels[0].isdecimal():
        # pandas' index counts anew in each of several joined frames, whether their items are the same or not.
        return False
    if not flags.counters:
        return surely_items(first, column)
    with_counters = _distinct(first, [column, *flags.counters])
    if flags.fold is not None and with_counters == count * _distinct(first, flags.counters):
        # It is in every fold, as a task is and an item is not.
        return False
    return with_counters == len(first) or named_like_id(column) or surely_items(first, column)


def _with_repeats(found: Observations) -> Observations:
    """Settles the columns that tell the passes of a cross-validation apart."""
    if len(found.origins) > len(found.systems):
        raise InputError(
            "--fold needs one table for each system, all on the same folds. "
            "Put a system's repeats into one table with a column for --repeat."
        )
    first, (*named, fold) = found.origins[0], found.roles.options.roles.counters
    for name in counters_in(first, RERUNS):
        passes = _distinct(first, [*named, name])
        if passes > _distinct(first, named) and _distinct(first, [*named, name, fold]) >= 2 * passes:
            _check_all_have(found, name)
            message = (
                f'"{name}" was taken to number the repeats of the cross-validation. Pass --repeat {name} to say so.'
            )
            return _noting(_changed(found, repeats=(*named, name)), Notice("repeated-items", message))
    return _changed(found, repeats=tuple(named))


def _check_all_have(found: Observations, repeats: str) -> None:
    if other := next((origin for origin in found.origins if not origin.has(repeats)), None):
        raise InputError(
            f'{found.origins[0].name} has the repeats "{repeats}", and {other.name} has no such column. '
            "Give all systems the same folds and repeats."
        )


def _counts_by_run(found: Observations) -> Iterator[Ints]:
    """How many rows each run has for each id."""
    assert found.item is not None
    return (found.item.take(found.rows_of(run)).counts() for run in found.runs)


def _repeats(found: Observations) -> bool:
    if any(found.items_of(run) is None for run in found.runs):
        return False
    return any(counts.max() > 1 for counts in _counts_by_run(found))


def _count_alike(found: Observations) -> bool:
    """Whether each item has as many rows in one run as in another."""
    counts = _counts_by_run(found)
    first = next(counts)
    return all(np.array_equal(first, other) for other in counts)


def _with_runs(found: Observations, column: str, read: _Read) -> Observations:
    roles = dataclasses.replace(found.roles, runs=(*found.roles.runs, column))
    if found.item is not None or any(_distinct(origin, [column]) < len(origin) for origin in found.origins):
        return read(roles)
    found = read(dataclasses.replace(roles, rows_are_runs=True))
    # Runs with other seeds are still runs, only not in pairs.
    unpaired = roles.options.unpaired or not _count_alike(found)
    return _changed(found, options=dataclasses.replace(roles.options, unpaired=unpaired))


def _with_evident_runs(found: Observations, read: _Read) -> tuple[Observations, bool]:
    """Where each seed goes through the same items. Also says whether a warning now names the flag for that."""
    first, options = found.origins[0], found.roles.options
    flags = options.roles
    for column in counters_in(first, RERUNS):
        if column in mentioned(flags.group) or not all(origin.has(column) for origin in found.origins):
            continue
        split = _with_runs(found, column, read)
        if _repeats(split) or not (options.unpaired or options.missing or _count_alike(split)):
            continue
        remedy = f"--run {quote(column)}"
        if counters_in(first, [Counted.FOLD]):
            remedy += f", or for a verdict on the methods of a cross-validation, {flags_for_folds(first)}"
        if not _holds_for_each_run(first, flags, column):
            message = f'Each "{column}" has the same items, and the test ignores the variation between them. '
            return _noting(found, Notice("repeated-items", f"{message}Pass {remedy}.")), True
        # Ids that the user chose are not reinterpreted.
        if (flags.id or flags.system) and column.casefold() not in map(str.casefold, flags.id):
            raise InputError(
                f'{first.name} has each id once for each "{column}", so its {len(first):,} rows are not that many '
                f"items. Pass {remedy}."
            )
        message = f'Each "{column}" was taken as a run on the same items. To say so, pass {remedy}.'
        return _noting(split, Notice("repeated-items", message)), True
    return found, False


def _is_column(run: Origin, given: object) -> bool:
    """ "id" names the ids, whatever they are made of."""
    return run.has(given) or (isinstance(given, str) and given.casefold() == "id")


def _holds_for_each_run(run: Origin, flags: OutputRoles, column: str) -> bool:
    """Values from Python have an entry for each row. And whoever groups by the id has said what its rows are."""
    beside = [given for given in (flags.reference, flags.group, flags.by, flags.weight) if given is not None]
    entries = [entry for given in beside for entry in (given[:1] if isinstance(given, list | tuple) else [given])]
    named = all(_is_column(run, entry) or names_a_file(entry) for entry in entries)
    return named and not {column, *run.keys} & set(mentioned(flags.group, flags.by))


def _with_repeated_items(found: Observations, *, advised: bool) -> Observations:
    """Settles what the rows of one id are. Where nothing shows that they are meant, they are refused later."""
    options, first = found.roles.options, found.origins[0]
    flags, counts = options.roles, [own[own > 0] for own in _counts_by_run(found)]
    common = any(len(own) <= own.sum() / 2 for own in counts)
    grouped = flags.group is not None or flags.group_pattern is not None
    if not (options.samples or common or grouped or counters_in(first)):
        return found
    alike = options.unpaired or _count_alike(found)
    as_attempts = options.samples or (not grouped and not any(map(np.ptp, counts)))
    # An average would change the score of items with unequal rows, so unasked it is the last resort.
    if (as_attempts or not alike) and _can_average(found):
        found, done = _changed(found, repeated="averaged"), f"as {len(counts[0]):,} items, each the mean of its rows"
        if not options.unpaired and flags.rater is None:
            found = _noting(found, *about_unequal(found))
    else:
        if not (alike or options.missing):
            _refuse_unequal_counts(found)
        truth_varies = any(_varies_within_items(found, name) for name in mentioned(flags.reference))
        repeated = "samples" if options.samples or (as_attempts and not truth_varies) else "items"
        found = _changed(found, repeated=repeated, sample_order=tuple(counters_in(first)))
        done = f"in {len(counts[0]):,} groups, one for each id"
        if grouped:
            return found
    if options.samples or advised:
        return found
    column, ids = first.keys[0] if first.keys else "id", found.items_of(0)
    message = (
        f'"{column}" repeats, so the {len(first):,} rows of {first.name} were tested {done}. Pass --samples '
        f"if they are attempts at one item, or --group {quote(column)} if they are items that belong together."
    )
    if ids is not None and (other := completing_column(first, ids)):
        message += f' If ids count anew for each "{other}", pass --id {quote(other)} --id {quote(column)}.'
    return _noting(found, Notice("repeated-items", message))


def _varies_within_items(found: Observations, name: object) -> bool:
    cells, ids = found.origins[0].column(name), found.items_of(0)
    if cells is None or ids is None:
        return False
    return count_distinct(ids.codes, Factor.of(map(str, cells.values)).codes) > count_distinct(ids.codes)


def _can_average(found: Observations) -> bool:
    """Scores can be, unless an item's rows differ in their group, level or weight."""
    options = found.roles.options
    flags = options.roles
    if flags.reference is not None or any(found.cells(run).numeric_share() < 0.5 for run in found.runs):
        return False
    for given in (flags.group, flags.by, flags.weight):
        apart = given is not None and not _is_column(found.origins[0], given)
        if (apart and not options.samples) or _varies_within_items(found, given):
            return False
    return True


def _refuse_unequal_counts(found: Observations) -> None:
    assert found.item is not None
    first, *others = _counts_by_run(found)
    for run, counts in enumerate(others, 1):
        listed = np.concatenate([found.item.codes[found.rows_of(at)] for at in (0, run)])
        if len(odd := listed[(first != counts)[listed]]):
            raise InputError(
                f'The id "{found.item.labels[odd[0]]}" stands {first[odd[0]]} times in {found.origins[0].name} and '
                f"{counts[odd[0]]} times in {found.origins[run].name}. Give each system as many rows for it, or give "
                f"scores and pass --samples. {MISSING_FLAG}"
            )


def _with_references(found: Observations) -> SettledRoles:
    """`--ref` names columns of the systems' table, files, or values from Python."""
    first, options = found.origins[0], found.roles.options
    given = options.roles.reference
    if given is None:
        return found.roles
    if first.is_log:
        raise InputError(f"{first.name} is a log with scores of its own. Leave out --ref.")

    def names_something(entry: Any) -> bool:
        return isinstance(entry, os.PathLike | Named) or (
            isinstance(entry, str) and (first.has(entry) or exists(entry))
        )

    def opened(path: Any) -> Rows:
        if first.source.columns and not exists(str(path)):
            raise unknown("ref", str(path), first.source.columns, first.name)
        return read_reference(path, first.source, options)

    several = isinstance(given, list | tuple) and len(given) > 0 and all(map(names_something, given))
    if is_path(given) or several:
        entries = list(given) if several else [given]
        columns = [entry for entry in entries if first.has(entry)]
        apart = [opened(entry) for entry in entries if entry not in columns]
    else:
        columns, streams = [], references_in(given, found.cells(0))
        apart = [
            rows_of_values("reference" if len(streams) == 1 else f"reference {at}", stream)
            for at, stream in enumerate(streams, 1)
        ]
    references = [(rows, reference_roles(rows, options.roles)) for rows in apart]
    return dataclasses.replace(found.roles, reference_columns=columns, references=references)
