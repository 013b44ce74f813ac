"""Rows that come from cross-validation: scores of folds, or scores or predictions of their items."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, OutputRoles
from fairtrial.files.folds_file import runs_in_time
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.classes import encode_classes
from fairtrial.files.values.groups import group_codes
from fairtrial.inputs.evaluation import clues
from fairtrial.inputs.evaluation.samples import numbered

SURELY_ONE_PASS = 10


@dataclass(frozen=True, eq=False)
class Folding:
    """Where each row stands in a cross-validation."""

    splits: Ints
    """Numbered by pass, and within it by fold."""
    folds: int
    items: Ints | None
    """Each row's item, where every pass is known to test the same ones once."""
    in_time: bool = False
    """The folds are test blocks, numbered from the earliest."""

    @property
    def count(self) -> int:
        return int(self.splits.max()) + 1

    @property
    def of_scores(self) -> bool:
        """Each fold has one row."""
        return self.count == len(self.splits)


def pass_columns(source: Source, roles: OutputRoles) -> tuple[tuple[str, ...], str | None]:
    """The columns that tell passes apart, and the one among them that no flag has named."""
    *named, fold = roles.counters
    for name in clues.counters_in(source, clues.RERUNS):
        levels = source.labels([*named, name])
        splits = set(zip(levels, source.labels([fold]), strict=True))
        if len(set(levels)) > len(set(source.labels(named))) and len(splits) >= 2 * len(set(levels)):
            return (*named, name), name
    return tuple(named), None


def folded(source: Source, options: OutputOptions, passes: Sequence[str]) -> Source:
    """With ids that are distinct over all passes. Without ids of items, rows meet by their order in the fold."""
    fold, items = str(options.roles.fold), source.ids
    if items is None:
        return dataclasses.replace(source, ids=numbered(_named(source, [*passes, fold])))
    counted_anew = len(set(zip(items, _named(source, passes), strict=True))) < len(source)
    if counted_anew and fold.casefold() in map(str.casefold, options.roles.id):
        items = [f"{item}, {label}" for item, label in zip(items, _named(source, [fold]), strict=True)]

    ids = [", ".join(filter(None, parts)) for parts in zip(items, _named(source, passes), strict=True)]
    folds, first = source.labels([fold]), dict[str, int]()
    for at, key in enumerate(ids):
        if folds[first.setdefault(key, at)] != folds[at]:
            raise InputError(
                f'{source.output.place(at)} has the id "{items[at]}" in a second fold, after '
                f"{source.output.place(first[key])}. If the cross-validation was repeated, pass --repeat COLUMN. "
                f"If ids count anew in each fold, name the id and add --id {fold}."
            )
    shared = source.shared | {"fold": Cells(folds, source.output.place)}
    return dataclasses.replace(source, ids=numbered(ids), items=items, shared=shared, counted_ids=False)


def _named(source: Source, columns: Sequence[str]) -> list[str]:
    """Each row's values of these columns, as a message would give them."""
    each = [[f"{name} {label}" for label in source.labels([name])] for name in columns]
    return [", ".join(parts) for parts in zip(*each, strict=True)] if each else [""] * len(source)


def folding_of(source: Source, fold: str, passes: Sequence[str], folds: int | None) -> tuple[Folding, list[Notice]]:
    """`folds` says how many make a pass, where the column counts on through all of them."""
    in_pass = group_codes(_named(source, passes))
    # caret writes the repeat into the name of the fold.
    repeats = [re.fullmatch(r"Fold\d+\.(Rep\d+)", label) for label in source.labels([fold])]
    if not passes and all(repeats):
        in_pass, passes = group_codes(match[1] for match in repeats if match), [fold]
    _, firsts, splits = np.unique(
        in_pass * len(source) + group_codes(source.labels([fold])), return_index=True, return_inverse=True
    )
    each, notices = np.bincount(in_pass[firsts]), []
    if np.ptp(each):
        raise InputError(
            f"The repeats of {source.name} have from {each.min()} to {each.max()} folds. "
            "Give every fold of each, or leave out the unfinished repeat."
        )
    if each[0] < 2:
        raise InputError(
            f'{source.name} has one "{fold}" in each repeat, so the share that was tested on is not known. '
            "For a single split, leave out --fold and --repeat. Otherwise name the column that numbers the folds."
        )
    if folds is not None and each[0] % folds:
        raise InputError(f'"{fold}" has {each[0]} values in a repeat, and --folds says {folds}. Leave out --folds.')
    if folds is None and not passes and each[0] > SURELY_ONE_PASS and source.items is None:
        message = f"The {each[0]} folds were taken as one pass. If they are repeats of K folds, pass --folds K."
        notices.append(Notice("folds-assumed", message))
    folds = folds or int(each[0])
    if runs_in_time(source.columns) and len(each) == 1 and set(source.labels(["part"])) == {"test"}:
        in_order = encode_classes(source.labels([fold])).codes
        if _may_be_in_time(source.columns["row"]().parsed(), in_order):
            return Folding(in_order, folds, _items(source, in_order // folds), in_time=True), []
    return Folding(splits, folds, _items(source, splits // folds)), notices


def _may_be_in_time(rows: Floats, folds: Ints) -> bool:
    """The earliest rows are then never tested. They show as gaps, unless the table has them at its end."""
    untested = rows.max() - len(rows)
    backwards = (np.diff(folds[np.argsort(rows)]) <= 0).all()
    return bool(backwards or untested >= np.bincount(folds).min() / 2)


def _items(source: Source, in_pass: Ints) -> Ints | None:
    passes = int(in_pass.max()) + 1
    if source.items is None:
        return np.arange(len(source)) if passes == 1 else None
    items = group_codes(source.items)
    once_each = len(np.unique(in_pass * len(source) + items)) == len(source) == passes * (items.max() + 1)
    return items if once_each else None


def groups_parted(folding: Folding, groups: Ints | None) -> list[Notice]:
    if groups is None or folding.in_time:
        return []
    within_pass = folding.splits // folding.folds * len(groups) + groups
    if len(np.unique(np.column_stack([within_pass, folding.splits]), axis=0)) == len(np.unique(within_pass)):
        return []
    message = (
        "Some groups have rows in several folds of one repeat, so the models were trained on the groups that they "
        "were tested on. The scores may be too good. Make the folds from whole groups."
    )
    return [Notice("group-overlap", message)]
