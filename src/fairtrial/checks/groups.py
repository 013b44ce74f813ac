"""Columns whose values are groups of like rows, such as patients."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairtrial.checks.likeness import beyond_the_target, each_target, feature_ranks, labelled, likeness, trained_on
from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.dataset import AuditRows
from fairtrial.core.factor import Factor, count_distinct, determines, first_rows, renumbered
from fairtrial.core.notices import Notice
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import counted
from fairtrial.files.values.column_kinds import Column, identifies_rows
from fairtrial.files.values.column_names import named_like_group, named_like_id
from fairtrial.files.values.id_parts import parts_of_ids
from fairtrial.inputs.roles.possible_groups import PossibleGroups

_LIKE_TARGETS, _ALIKE, _NEAR_COPIES = 0.2, 0.5, 0.8
FEWEST_GROUPS = 5
_FEWEST_OF_ANY_NAME = 10
_SEVERAL_FEATURES = 3
"""Fewer may just say where or what a category is, as latitude and longitude do of a town."""


class FoundGroups(NamedTuple):
    column: str
    what: str
    """The column, or a part of its values, as a sentence opens with it."""
    labels: Values
    """For every row, those of dev, test and extra files included."""
    alike: bool
    """The rows of one group are so alike that a split by row leaks."""
    finding: Notice


class Labelling(NamedTuple):
    """A column, or a part of its values, that may tell groups apart."""

    column: str
    labels: Values
    named: bool
    """The header or the form says that they are groups."""
    pattern: str | None = None

    def codes(self, rows: Ints) -> Ints:
        """A row without a label is a group of its own."""
        codes = pd.factorize(self.labels[rows])[0]
        return renumbered(np.where(codes < 0, len(codes) + np.arange(len(codes)), codes))


def labellings(rows: AuditRows) -> Iterator[Labelling]:
    for name in rows.without_role:
        kind, column = rows.inputs.kinds[name], rows.inputs.frame[name]
        if kind == "category" or (kind == "number" and not (column.dropna() % 1).any()):
            yield Labelling(name, column.to_numpy(), named_like_id(name) or named_like_group(name))
        if kind == "category" and is_an_id(rows, name) and column.notna().all():
            ids = column.tolist()
            for pattern, parts in parts_of_ids(ids):
                yield Labelling(name, np.array(parts, dtype=object), all(map(str.startswith, ids, parts)), pattern)


def is_an_id(rows: AuditRows, name: str) -> bool:
    """Whether or not it is ignored."""
    if name not in rows.ignored:
        return name in rows.ids
    return identifies_rows(name, Column(rows.inputs.kinds[name], rows.inputs.frame[name].to_numpy()[rows.layout.rows]))


def possible_groups(rows: AuditRows) -> Iterator[Notice]:
    """Of each column, the groups whose rows are alike, or else its coarsest."""
    found = list(groups_shown(rows))
    told = {one.column for one in found if one.alike}
    for one in found:
        if one.alike or one.column not in told:
            told.add(one.column)
            yield one.finding


def groups_shown(rows: AuditRows) -> Iterator[FoundGroups]:
    if rows.layout.groups is not None:
        return
    train, taken = labelled(rows), list[tuple[str, Ints]]()
    ranks = functools.cache(lambda: feature_ranks(rows, train))
    targets = [] if rows.target is None else each_target(rows, train)
    for one in labellings(rows):
        groups = one.codes(train)
        count = count_distinct(groups)
        if count < FEWEST_GROUPS or len(train) - count < max(FEWEST_GROUPS, len(train) / 100):
            continue
        if _are_the_classes(rows, train, groups):
            continue
        if any(column == one.column and determines(groups, coarser) for column, coarser in taken):
            continue
        in_target = max((likeness(target, groups) for target in targets), default=None)
        others = ranks().drop(columns=one.column, errors="ignore").to_numpy(dtype=float)
        if one.named:
            alike = _named_groups_are_alike(one, groups, others, in_target)
        else:
            alike = _are_near_copies(one, one.labels[train], groups, others, in_target)
        if alike and one.column in rows.ignored:
            own = likeness(beyond_the_target(others, rows, train), groups)
            alike = count >= _FEWEST_OF_ANY_NAME and own > _LIKE_TARGETS
        if alike:
            taken.append((one.column, groups))
        # A name alone is worth a remark, unless the user has seen to the column or few of its values recur.
        if alike or (one.named and one.column not in rows.ignored and count <= len(train) / 1.5):
            yield _found(rows, one, train, groups, alike=alike)


def _are_the_classes(rows: AuditRows, train: Ints, groups: Ints) -> bool:
    """As the digit is in 7_anna_0.wav. Kept whole, they would hide each class from the learner."""
    if rows.target is None or not rows.layout.class_names:
        return False
    return count_distinct(groups, rows.target[train].astype(np.intp)) < 1.5 * len(rows.layout.class_names)


def _named_groups_are_alike(one: Labelling, groups: Ints, others: Floats, in_target: float | None) -> bool:
    in_features = likeness(others, groups)
    if count_distinct(groups) < _FEWEST_OF_ANY_NAME and not (in_features or one.pattern or named_like_id(one.column)):
        return False  # A few values that only bear on the target are a feature, as the arms of a trial are.
    return (in_features if in_target is None else in_target) > _LIKE_TARGETS or in_features >= _ALIKE


def _are_near_copies(one: Labelling, labels: Values, groups: Ints, others: Floats, in_target: float | None) -> bool:
    """A category that merely predicts the target is a feature, and only one whose rows are near copies is more."""
    sizes, like_targets = np.bincount(groups), in_target is None or in_target > _LIKE_TARGETS
    is_number, count = labels.dtype.kind == "f", int((sizes > 1).sum())
    if is_number and len(sizes) > len(groups) / 1.5:
        # Where rows were copied, any amount that seldom recurs would pass for their group.
        kept = ~pd.DataFrame(others).assign(group=groups).duplicated().to_numpy()
        labels, groups, others = labels[kept], groups[kept], others[kept]
    in_features, are_many = likeness(others, groups), count >= max(15, len(groups) / 50)
    if not in_features or (is_number and _are_quantities(labels, groups, others)):
        return False
    if are_many and in_features >= (_ALIKE if like_targets else _NEAR_COPIES):
        return True
    if not like_targets or others.shape[1] < _SEVERAL_FEATURES:
        return False
    values = Factor.of(map(label_text, pd.unique(labels[~pd.isna(labels)])))
    if not PossibleGroups.of(one.column, values).are_individuals:
        return count >= _FEWEST_OF_ANY_NAME and in_features >= _NEAR_COPIES
    # A few features that tell individuals apart are enough for a learner, whatever the others hold.
    telling = sum(likeness(feature[:, None], groups) >= _NEAR_COPIES for feature in others.T)
    return in_features >= _ALIKE or telling >= _SEVERAL_FEATURES


def _are_quantities(values: Values, groups: Ints, others: Floats) -> bool:
    """Whole numbers are no mere labels if the rows of one value are also like those of the next."""
    order = np.argsort(values[first_rows(groups)], kind="stable")
    means = np.column_stack([np.bincount(groups, column) / np.bincount(groups) for column in others.T])[order]
    centred = means - means.mean(axis=0)
    return bool((centred[1:] * centred[:-1]).sum() > 0.3 * (centred**2).sum())


def _found(rows: AuditRows, one: Labelling, train: Ints, groups: Ints, *, alike: bool) -> FoundGroups:
    test, count, shared = rows.layout.test, count_distinct(groups), None
    what, flags = f'"{one.column}"', f'--group "{one.column}"'
    if one.pattern:
        what = f"{'The start' if one.named else 'A part'} of {what}"
        flags += f" --group-pattern '{one.pattern}'"
    if test is not None:
        shared = int(pd.Series(one.labels[test]).dropna().isin(set(one.labels[trained_on(rows)])).sum())
        effect = f"{counted(shared, 'test row')} share a group with training rows."
    elif alike:
        effect = "Rows of one group are alike, so a split by row leaks."
    else:
        effect = "If they are, a split by row leaks."
    sizes = np.bincount(groups)[groups]
    first = int((sizes > 1).argmax())
    example = f'"{one.labels[train[first]]}" has {counted(int(sizes[first]), "row")}'
    message = f"{what} looks like {count:,} groups. {effect} Pass {flags}."
    finding = Notice("possible-groups", message, alike and shared != 0, count, (example,))
    return FoundGroups(one.column, what, one.labels, alike, finding)


def parted_groups(rows: AuditRows) -> Iterator[Notice]:
    layout = rows.layout
    if layout.test is None or layout.groups is None:
        return
    shared = layout.test[np.isin(layout.groups[layout.test], layout.groups[layout.rows])]
    if count := len(np.unique(layout.groups[shared])):
        message = (
            f"{counted(count, 'group')}, with {counted(len(shared), 'test row')}, are on both sides. "
            "Split by group: fairtrial split --group."
        )
        yield Notice("group-overlap", message, True, count, tuple(rows.place(int(row)) for row in shared[:3]))
