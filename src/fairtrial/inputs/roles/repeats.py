"""What several rows with one id are: attempts to average, attempts that stay apart, or items that belong together."""

import dataclasses
from collections.abc import Iterator, Sequence
from shlex import quote

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, determines
from fairtrial.core.notices import Notice
from fairtrial.core.options import mentioned
from fairtrial.files.values.column_names import names_attempts
from fairtrial.inputs.gaps import without_missing
from fairtrial.inputs.observations import Observations, Origin, Repeated, SettledRoles
from fairtrial.inputs.samples import about_unequal

_REPEATED = "repeated-items"


def with_repeats_settled(found: Observations, *, explained: bool, counters: Sequence[str]) -> SettledRoles:
    """`explained`: the user has said that something which tells the rows apart is to be passed over.

    Where nothing shows that repeats are meant, they are refused later.
    """
    roles, first = found.roles, found.origins[0]
    options, flags = roles.options, roles.options.roles
    if any(found.items_of(run) is None for run in found.runs):
        if options.samples:
            flag = "--samples" if flags.rater is None else "--rater"
            raise InputError(f"{flag} needs to know the items, and {first.name} has no ids. Pass --id COLUMN.")
        return roles
    counts = [own[own > 0] for own in _counts_by_run(found)]
    grouped = flags.group is not None or flags.group_pattern is not None
    common = any(len(own) <= own.sum() / 2 for own in counts)
    if all(own.max() == 1 for own in counts) or not (options.samples or common or grouped or explained or counters):
        return roles
    roles = dataclasses.replace(
        roles, sample_order=tuple(counters), samples_may_be_runs=not all(map(names_attempts, counters))
    )
    alike, notices = options.unpaired or _count_alike(found), []
    if _REPEATED in options.reading.accept and alike and not (options.samples or grouped or explained):
        return dataclasses.replace(roles, repeated="independent")
    as_attempts = options.samples or explained or (not grouped and not any(map(np.ptp, counts)))
    # An average would change the score of items with unequal rows, so unasked it is the last resort.
    if (as_attempts or not alike) and _can_average(found):
        roles, done = (
            dataclasses.replace(roles, repeated="averaged"),
            f"as {len(counts[0]):,} items, each the mean of its rows",
        )
        if not options.unpaired and flags.rater is None:
            notices += about_unequal(found)
    else:
        if not (alike or options.missing):
            _refuse_unequal_counts(found)
        truth_varies = any(_varies_within_items(found, name) for name in mentioned(flags.reference))
        repeated: Repeated = "samples" if options.samples or (as_attempts and not truth_varies) else "items"
        roles = dataclasses.replace(roles, repeated=repeated)
        done = "" if grouped else f"in {len(counts[0]):,} groups, one for each id"
    if done and not (options.samples or explained):
        column = first.keys[0] if first.keys else "id"
        message = (
            f'"{column}" repeats, so the {len(first):,} rows of {first.name} were tested {done}. Pass --samples '
            f"if they are attempts at one item, or --group {quote(column)} if they are items that belong together."
        )
        notices.append(Notice(_REPEATED, message))
    return dataclasses.replace(roles, notices=(*roles.notices, *notices))


def _counts_by_run(found: Observations) -> Iterator[Ints]:
    """How many rows each run has for each id."""
    assert found.item is not None
    return (found.item.take(found.rows_of(run)).counts() for run in found.runs)


def _count_alike(found: Observations) -> bool:
    """Whether each item has as many rows in one run as in another."""
    counts = _counts_by_run(found)
    first = next(counts)
    return all(np.array_equal(first, other) for other in counts)


def _is_column(run: Origin, given: object) -> bool:
    """ "id" names the ids, whatever they are made of."""
    return run.has(given) or (isinstance(given, str) and given.casefold() == "id")


def _varies_within_items(found: Observations, name: object) -> bool:
    cells, ids = found.origins[0].column(name), found.items_of(0)
    if cells is None or ids is None:
        return False
    return not determines(ids.codes, Factor.of(map(str, cells.values)).codes)


def _can_average(found: Observations) -> bool:
    """Scores can be, unless an item's rows differ in their group, level or weight."""
    options = found.roles.options
    flags = options.roles
    if flags.reference is not None or any(found.cells(run).numeric_share() < 0.5 for run in found.runs):
        return False
    for given in flags.of_items.values():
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
            raise without_missing(
                f'The id "{found.item.labels[odd[0]]}" stands {first[odd[0]]} times in {found.origins[0].name} and '
                f"{counts[odd[0]]} times in {found.origins[run].name}. Give each system as many rows for it, or give "
                "scores and pass --samples."
            )
