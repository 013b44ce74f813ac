"""Columns whose values are groups of like rows, such as patients."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairtrial.checks.likeness import each_target, labelled, likeness, trained_on
from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.dataset import AuditRows
from fairtrial.core.factor import first_rows
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.values.column_names import named_like_group, named_like_id

_PREFIXES = (r"(.*)_", r"(.*)-", r"(.*)[./: ]", r"(.*?)_", r"(.*?)-")
_ALIKE, _NEAR_COPIES = 0.5, 0.8


class FoundGroups(NamedTuple):
    column: str
    what: str
    """The column, or the start of its values, as a sentence opens with it."""
    labels: Values
    """For every row, those of dev, test and extra files included."""
    alike: bool
    """The rows of one group are so alike that a split by row leaks."""
    finding: Notice


def _group_candidates(rows: AuditRows) -> Iterator[tuple[str, str | None, Values, bool]]:
    """A column, a pattern, each row's label, and whether name or form says that they are groups."""
    for name in (*rows.ids, *rows.features):
        if rows.inputs.kinds.get(name) not in ("category", "number"):
            continue
        column = rows.inputs.frame[name]
        if rows.inputs.kinds[name] == "number" and (column.dropna() % 1).any():
            continue
        yield name, None, column.to_numpy(), named_like_id(name) or named_like_group(name)
        if name not in rows.ids or rows.inputs.kinds[name] != "category":
            continue
        for pattern in _PREFIXES:
            prefixes = column.astype(str).str.extract(pattern)[0]
            if prefixes.notna().all():
                yield name, pattern, prefixes.to_numpy(), True


def possible_groups(rows: AuditRows) -> Iterator[Notice]:
    return (found.finding for found in groups_shown(rows))


def _are_quantities(values: Values, groups: Ints, others: Floats) -> bool:
    """Whole numbers are no mere labels if the rows of one value are also like those of the next."""
    order = np.argsort(values[first_rows(groups)], kind="stable")
    means = np.column_stack([np.bincount(groups, column) / np.bincount(groups) for column in others.T])[order]
    centred = means - means.mean(axis=0)
    return bool((centred[1:] * centred[:-1]).sum() > 0.3 * (centred**2).sum())


def groups_shown(rows: AuditRows) -> Iterator[FoundGroups]:
    layout = rows.layout
    if layout.groups is not None:
        return
    train, reported = labelled(rows), set()
    numbers = [name for name in rows.features if rows.inputs.kinds.get(name) == "number"][:50]
    ranks = functools.cache(lambda: rows.inputs.frame[numbers].iloc[train].rank().fillna(len(train) / 2).to_numpy())
    for name, pattern, labels, named in _group_candidates(rows):
        groups = pd.factorize(labels[train], use_na_sentinel=False)[0]
        count = int(groups.max()) + 1
        fewest = 5 if named else max(15, len(train) / 50)
        if name in reported or not fewest <= count <= len(train) / 1.5:
            continue
        in_target = 0.0 if rows.target is None else max(likeness(one, groups) for one in each_target(rows, train))
        others = ranks()[:, [other != name for other in numbers]]
        in_features = likeness(others, groups) if others.size else 0.0
        # A category that merely predicts the target is a feature, and only one whose rows are near copies is more.
        are_copies = in_features >= (_ALIKE if in_target > 0.2 or rows.target is None else _NEAR_COPIES)
        if not named and (not are_copies or (name in numbers and _are_quantities(labels[train], groups, others))):
            continue
        reported.add(name)
        alike = max(in_target, in_features if rows.target is None else 0) > 0.2 or in_features >= _ALIKE
        if count < 10 and not (in_features or pattern or named_like_id(name)):
            alike = False  # A few values that only bear on the target are a feature, as the arms of a trial are.
        shared = None
        if layout.test is not None:
            shared = int(pd.Series(labels[layout.test]).isin(set(labels[trained_on(rows)])).sum())
        what = f'The start of "{name}"' if pattern else f'"{name}"'
        flags = f'--group "{name}"'
        if pattern:
            flags += f" --group-pattern '{pattern}'"
        if shared is not None:
            effect = f"{counted(shared, 'test row')} share a group with training rows."
        elif alike:
            effect = "Rows of one group are alike, so a split by row leaks."
        else:
            effect = "If they are, a split by row leaks."
        example = f'"{labels[train[0]]}" has {counted(int((groups == groups[0]).sum()), "row")}'
        message = f"{what} looks like {count:,} groups. {effect} Pass {flags}."
        finding = Notice("possible-groups", message, alike and shared != 0, count, (example,))
        yield FoundGroups(name, what, labels, alike, finding)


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
