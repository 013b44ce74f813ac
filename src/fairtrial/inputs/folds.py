"""Rows that come from cross-validation: scores of folds, or scores or predictions of their items."""

import dataclasses
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, combined, count_distinct, first_rows, occurrences, renumbered
from fairtrial.core.held_out import HeldOut
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Layout, Plan, Schedule, Split
from fairtrial.core.predictions import Fit, Items
from fairtrial.files.folds_file import runs_in_time
from fairtrial.files.outputs.rows import Rows
from fairtrial.files.values.labels import encode_classes
from fairtrial.inputs.observations import Observations

SURELY_ONE_PASS = 10
_OUT_OF_BAG = math.exp(-1)
"""The share of the rows that a bootstrap sample leaves to test on. With it, the standard error is a little over the
spread of single resamples, and so it also holds for those of one test set."""


@dataclass(frozen=True, eq=False)
class Folding:
    """Where each row stands in a cross-validation."""

    folds: int
    """In one pass."""
    test_share: float
    in_time: bool = False
    """The folds are test blocks, numbered from the earliest."""
    splits: Ints | None = None
    """Numbered by pass, and within it by fold. None where the rows are the splits, in their order."""
    count: int = 0
    """Of the splits, including those that no row is left of."""
    items: Ints | None = None
    """Each row's item, where every pass is known to test the same ones once."""
    of_scores: bool = True
    """Each fold has one row."""

    @property
    def is_complete(self) -> bool:
        return self.splits is None or count_distinct(self.splits) == self.count

    def take(self, rows: Ints) -> "Folding":
        splits, items = (None if codes is None else codes[rows] for codes in (self.splits, self.items))
        return dataclasses.replace(self, splits=splits, items=items)

    def check_whole_passes(self, rows: int) -> None:
        if self.splits is None and rows % self.folds:
            raise InputError(
                f"There are {rows} scores for each system, which is no multiple of --folds {self.folds}. "
                "Give a row for each fold of each repeat."
            )


def with_folds(found: Observations) -> Observations:
    """Adds the columns of folds and repeats. Rows without ids meet by their order in the fold."""
    flags, origins = found.roles.options.roles, found.origins
    if flags.fold is None:
        return found
    fold = Factor.stacked([origin.labels([flags.fold]) for origin in origins])
    passes = [
        _named(name, Factor.stacked([origin.labels([name]) for origin in origins])) for name in found.roles.repeats
    ]
    repeat = Factor.crossed(passes, ", ") if passes else None
    a_pass = found.run if repeat is None else combined(found.run, repeat.codes)
    found = dataclasses.replace(found, repeat=repeat, fold=fold)
    if found.item is None:
        return dataclasses.replace(found, sample=occurrences(combined(a_pass, fold.codes)))
    if bare := next((origins[run] for run in found.runs if found.items_of(run) is None), None):
        raise InputError(f"{bare.name} has no ids to find the others' items by. Give it ids too.")
    item = found.item
    counted_anew = count_distinct(a_pass, item.codes) < len(item)
    if counted_anew and flags.fold.casefold() in map(str.casefold, flags.id):
        item = Factor.crossed([item, _named(flags.fold, fold)], ", ")
    tested = combined(a_pass, item.codes)
    firsts = first_rows(tested)[tested]
    if len(moved := np.flatnonzero(fold.codes != fold.codes[firsts])):
        row, run = int(moved[0]), int(found.run[moved[0]])
        here, before = (found.cells(run).place(at - found.rows_of(run).start) for at in (row, int(firsts[row])))
        raise InputError(
            f'{here} has the id "{item[row]}" in a second fold, after {before}. If the cross-validation was repeated, '
            f"pass --repeat COLUMN. If ids count anew in each fold, name the id and add --id {flags.fold}."
        )
    return dataclasses.replace(found, item=item, sample=occurrences(tested))


def _named(column: str, factor: Factor) -> Factor:
    """With labels such as "fold 3", as a message would give them."""
    return Factor(factor.codes, [f"{column} {label}" for label in factor.labels])


def tests_of(found: Observations) -> Factor:
    """What each row is a test of, within its pass: its item, or else its fold."""
    assert found.fold is not None
    repeats = [] if found.repeat is None else [found.repeat]
    if found.item is None:
        return Factor.crossed([*repeats, _named(str(found.roles.options.roles.fold), found.fold)], ", ")
    return Factor.crossed([found.item, *repeats], ", ")


def folding_of(found: Observations, rows: Ints, described: Rows, folds: int | None) -> tuple[Folding, list[Notice]]:
    """Of the items that these observations stand for, whose other columns are `described`.

    `folds` says how many make a pass, where the column counts on through all of them.
    """
    assert found.fold is not None
    name, fold = found.roles.options.roles.fold, found.fold.take(rows).compact()
    in_pass = None if found.repeat is None else renumbered(found.repeat.codes[rows])
    # caret writes the repeat into the name of the fold.
    repeats = [re.fullmatch(r"Fold\d+\.(Rep\d+)", label) for label in fold.labels]
    if in_pass is None and all(repeats):
        in_pass = Factor.of(match[1] for match in repeats if match).codes[fold.codes]
    has_passes = in_pass is not None
    in_pass = np.zeros(len(rows), dtype=np.intp) if in_pass is None else in_pass
    _, firsts, splits = np.unique(in_pass * len(rows) + fold.codes, return_index=True, return_inverse=True)
    if folds is None and found.roles.folds_are_resamples:
        return Folding(1, _OUT_OF_BAG, False, splits, len(firsts), None, len(firsts) == len(rows)), []
    each, notices = np.bincount(in_pass[firsts]), []
    if np.ptp(each):
        raise InputError(
            f"The repeats of {described.name} have from {each.min()} to {each.max()} folds. "
            "Give every fold of each, or leave out the unfinished repeat."
        )
    if each[0] < 2:
        raise InputError(
            f'{described.name} has one "{name}" in each repeat, so the share that was tested on is not known. '
            "For a single split, leave out --fold and --repeat. Otherwise name the column that numbers the folds."
        )
    if folds is not None and each[0] % folds:
        raise InputError(f'"{name}" has {each[0]} values in a repeat, and --folds says {folds}. Leave out --folds.')
    if folds is None and not has_passes and each[0] > SURELY_ONE_PASS and found.item is None:
        message = f"The {each[0]} folds were taken as one pass. If they are repeats of K folds, pass --folds K."
        notices.append(Notice("folds-assumed", message))
    folds, in_time = folds or int(each[0]), False
    if (
        runs_in_time(described.columns)
        and len(each) == 1
        and set(described.columns["part"]().filled("part")) == {"test"}
    ):
        in_order = encode_classes(fold.labels).codes[fold.codes]
        if _may_be_in_time(described.columns["row"]().parsed(), in_order):
            splits, in_time, notices = in_order.astype(np.intp), True, []
    items = _items(None if found.item is None else found.item.codes[rows], splits // folds)
    return Folding(folds, 1 / folds, in_time, splits, len(firsts), items, len(firsts) == len(rows)), notices


def _may_be_in_time(rows: Floats, folds: Ints) -> bool:
    """The earliest rows are then never tested. They show as gaps, unless the table has them at its end."""
    untested = rows.max() - len(rows)
    backwards = (np.diff(folds[np.argsort(rows)]) <= 0).all()
    return bool(backwards or untested >= np.bincount(folds).min() / 2)


def _items(ids: Ints | None, in_pass: Ints) -> Ints | None:
    passes = int(in_pass.max()) + 1
    if ids is None:
        return np.arange(len(in_pass)) if passes == 1 else None
    once_each = count_distinct(in_pass, ids) == len(ids) == passes * count_distinct(ids)
    return renumbered(ids) if once_each else None


def groups_parted(folding: Folding | None, groups: Ints | None) -> list[Notice]:
    if folding is None or folding.splits is None or groups is None or folding.in_time:
        return []
    if count_distinct(folding.splits, groups) == count_distinct(folding.splits // folding.folds, groups):
        return []
    message = (
        "Some groups have rows in several folds of one repeat, so the models were trained on the groups that they "
        "were tested on. Make the folds from whole groups."
    )
    return [Notice("group-overlap", message)]


def held_out_in(
    name: str,
    systems: Mapping[str, Items],
    folding: Folding,
    groups: Ints | None,
    weights: Floats | None,
    classes: tuple[str, ...],
) -> HeldOut | None:
    """Predictions that were made in these folds, as a `run` would hold them. None unless each pass tests every item."""
    splits, items = folding.splits, folding.items
    if splits is None or items is None or not folding.is_complete:
        return None
    one_row_each = folding.of_scores and folding.count == folding.folds
    plan = Plan("loo") if one_row_each else Plan("folds", folding.count // folding.folds, folding.folds)
    tested = Layout(items, class_names=classes, groups=groups, times=splits if folding.in_time else None)
    return held_out_of(name, systems, tested, splits, weights, plan)


def held_out_of(
    name: str,
    systems: Mapping[str, Items],
    tested: Layout,
    splits: Ints,
    weights: Floats | None,
    plan: Plan,
    untested: tuple[int, int] = (0, 0),
) -> HeldOut:
    """From predictions that come as rows, one for each time that an item was tested.

    `tested`, `splits` and `weights` have an entry for each such row, and `tested.rows` are their items.
    """
    _, firsts, items = np.unique(tested.rows, return_index=True, return_inverse=True)
    order = np.argsort(splits, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(splits[order])) + 1)

    def of_items(values: Any) -> Any:
        return None if values is None else values[firsts]

    truth = of_items(next(iter(systems.values())).truth)
    classes = truth if tested.class_names else None
    layout = Layout(
        np.arange(len(firsts)), classes, tested.class_names, of_items(tested.groups), of_items(tested.times)
    )
    in_a_pass = len(parts) // plan.repeats
    each = [Split(layout.rows, items[part], *divmod(number, in_a_pass)) for number, part in enumerate(parts)]
    share = len(items) / len(parts) / (len(firsts) + untested[0])
    schedule = Schedule(plan, each, share, in_time=tested.times is not None)
    fits = {system: [Fit(every.take(part), {}) for part in parts] for system, every in systems.items()}
    return HeldOut(name, truth, layout, schedule, of_items(weights), fits, untested=untested)
