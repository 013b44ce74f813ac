"""How the rows of the systems meet, once their columns have roles: by id, as runs, by position, or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.options import OutputOptions
from fairtrial.core.questions import Question, advice
from fairtrial.files.values.column_names import counted_by, named_like_id, named_like_item
from fairtrial.files.values.parsing import is_date
from fairtrial.inputs.roles.account import UNUSED, Account
from fairtrial.inputs.roles.keys import counts_anew
from fairtrial.inputs.roles.naming import numbers_rows
from fairtrial.inputs.roles.readings import no_pairs, variants_differ
from fairtrial.inputs.roles.structure import Structure

_FEW_ROWS = 30


@dataclass(frozen=True)
class Pairing:
    ids: tuple[str, ...] | None
    """The columns that name a row's item, or its run where rows are runs. None leaves that to each input."""
    rows_are_runs: bool = False
    unpaired: bool = False
    group: str | None = None
    """Where an id stands once in each level of `--by`, its rows belong together."""
    explained: bool = False
    """A column that the user has set aside tells the rows of one id apart."""


def pairing_of(structure: Structure, options: OutputOptions, *, folds: int | None) -> Pairing:
    first = structure.first
    ids, runs = (structure.common(first.having(*roles)) for roles in (["id"], ["run", "repeat"]))
    counters = structure.common(first.having("run", "repeat", "fold", "sample", "rater"))
    ignored = structure.common(first.having(UNUSED, given=True))
    parts = structure.common(first.having("by", "group", "time"))
    groups = structure.common(first.having("group"))
    if not ids and (first.having("sample", "rater") or (runs and structure.is_key([*runs, *groups]))):
        ids = [name for name in groups if structure.splits(runs, name)]
    key = [*ids, *counters]
    dividing = [name for name in parts if structure.splits(key, name) and structure.is_key([*key, *parts, *ignored])]
    explained = any(structure.splits([*key, *parts], name) for name in ignored)
    explained |= bool(runs and first.having("sample"))
    if first.having("fold"):
        return Pairing(tuple(ids))
    rows_are_runs = (
        bool(runs)
        and not ids
        and (explained or structure.is_key([*runs, *parts]))
        and not _lists_items(structure, runs)
    )
    if rows_are_runs:
        ids = runs
    if ids or (dividing and structure.is_key(dividing)):
        by = [name for name in dividing if name in first.having("by")]
        one_item = len(ids) == 1 and by and not first.having("group") and not counts_anew(structure, ids[0], by[0])
        if not rows_are_runs:
            dividing = [name for name in dividing if name not in first.having("group") or name not in ids]
        unpaired = rows_are_runs and not _same_for_all(structure, [*ids, *dividing])
        return Pairing(
            (*ids, *dividing), rows_are_runs and folds is None, unpaired, ids[0] if one_item else None, explained
        )
    for name in structure.common(first.having("by")) if not (options.unpaired or options.sequential or runs) else ():
        if not np.ptp(np.bincount(structure.owner)) and not structure.in_one_order(name):
            raise Question(
                f'The systems list "{name}" in different orders, so their rows cannot be paired by position. '
                "Name the column of items with --id, or sort them alike.",
                [advice("takes the rows for independent samples", ("unpaired", None))],
            )
    if first.system is None or structure.owners == 1:
        return Pairing(None)
    return _without_ids(structure, options, has_runs=bool(runs))


def _lists_items(structure: Structure, runs: Sequence[str]) -> bool:
    """Whether a run has many rows, which are then its items although a column of them was set aside."""
    return structure.size > _FEW_ROWS * structure.cells(runs) and not any(
        counted_by(name) for name in structure.first.having(UNUSED, "sample")
    )


def _same_for_all(structure: Structure, columns: Sequence[str]) -> bool:
    return structure.cells(columns) == structure.owners * structure.levels(*columns)


def _without_ids(structure: Structure, options: OutputOptions, *, has_runs: bool) -> Pairing:
    """Of a long table in which no column names the items."""
    first, counts = structure.first, np.bincount(structure.owner)
    for name in structure.candidates():
        if numbers_rows(first, name) and structure.is_key([name]) and structure.overlap([name]).shared == 1:
            first.give(name, "id")
            return Pairing((name,))
    if options.unpaired or has_runs or counts.max() == 1 or options.samples:
        return Pairing(())
    if np.ptp(counts) and not options.sequential:
        raise no_pairs(structure)
    for name in structure.candidates():
        if structure.levels(name) < structure.size or numbers_rows(first, name):
            continue
        if named_like_id(name) or named_like_item(name):
            raise Question(
                f'No two systems in {first.name} share a value of "{name}", so it cannot pair their rows.',
                [
                    advice("takes the rows for independent samples", ("unpaired", None)),
                    advice("pairs them as they stand", ("ignore", name)),
                ],
            )
        if counts.max() <= _FEW_ROWS and first.is_text(name) and not any(map(is_date, first.levels(name)[:1])):
            raise variants_differ(structure, [name], [])
    return Pairing((), unpaired=_sorted_by_score(structure))


def _sorted_by_score(structure: Structure) -> bool:
    """Rows that were sorted by their scores would pair the best with the best, and seem to differ by little."""
    scores = structure.scores()
    if scores is None or structure.first.having("ref") or np.bincount(structure.owner).min() < 4:
        return False
    steps = [np.diff(scores[structure.owner == owner]) for owner in range(structure.owners)]
    return any(map(np.any, steps)) and any(all((sign * own >= 0).all() for own in steps) for sign in (1, -1))


def usual_id(account: Account) -> list[str]:
    """Of a table that is read by itself: a column that is named like an id, or else a first one that never repeats."""
    free = account.free
    if len(account.rows.columns) < 2 or not free:
        return []
    if named := [name for name in free if named_like_id(name) and len(account.levels(name)) ** 2 >= len(account)]:
        return sorted(named, key=lambda name: (numbers_rows(account, name), -len(account.levels(name))))[:1]
    first = next(iter(account.rows.columns))
    if first not in free:
        return []
    if (numbers := account.numbers(first)) is not None:
        return [first] * bool(len(numbers) > 4 and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
    levels = account.levels(first)
    return [first] if len(levels) > 0.9 * len(account) > 4 and not any(" " in label for label in levels) else []
