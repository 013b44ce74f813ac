"""Rows that are not independent: those of one group, and neighbours in time or in the file."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.dataset import AuditRows
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.values.column_names import named_like_id, words_of

_GROUP_WORDS = {
    "patient",
    "subject",
    "participant",
    "speaker",
    "user",
    "customer",
    "author",
    "document",
    "doc",
    "session",
    "household",
    "person",
    "group",
    "cluster",
}
_TIME_WORDS = {"time", "timestamp", "date", "day", "week", "year", "t"}
_PREFIXES = (r"(.*)_", r"(.*)-", r"(.*)[./: ]", r"(.*?)_", r"(.*?)-")
_SURE = 1e-4


def target_columns(rows: AuditRows, among: Ints) -> Floats:
    """The target as numbers that can be averaged: a 0/1 column for each common class, or ranks."""
    assert rows.target is not None
    target = rows.target[among]
    if rows.layout.class_names:
        return np.asarray(target[:, None] == np.argsort(-np.bincount(target.astype(int)))[:20], dtype=float)
    return np.asarray(pd.Series(target).rank()).reshape(-1, 1)


def labelled(rows: AuditRows) -> Ints:
    train = rows.layout.rows
    return train if rows.target is None else train[~np.isnan(rows.target[train])]


def _trained_on(rows: AuditRows) -> Ints:
    """Beside a test file, dev and extra rows are trained on too."""
    assert rows.layout.test is not None
    others = np.delete(np.arange(len(rows.inputs.frame)), rows.layout.test)
    return others if rows.target is None else others[~np.isnan(rows.target[others])]


def likeness(values: Floats, groups: Ints) -> float:
    """The intraclass correlation; 0 unless it is clearly more than chance."""
    sizes, n = np.bincount(groups), len(groups)
    centred = values - values.mean(axis=0)
    between = sum(float((np.bincount(groups, column) ** 2 / sizes).sum()) for column in centred.T)
    total, k = float((centred**2).sum()), len(sizes)
    if not total or k in (1, n):
        return 0.0
    f = between / (k - 1) / max((total - between) / (n - k), 1e-12 * total)
    return (f - 1) / (f + n / k - 1) if special.fdtrc(k - 1, n - k, f) < _SURE else 0.0


def neighbour_likeness(values: Floats) -> float:
    """The correlation of each row with the next; 0 unless it is clearly more than chance."""
    centred = values - values.mean(axis=0)
    lagged = float((centred[1:] * centred[:-1]).sum()) / max(float((centred**2).sum()), 1e-300)
    return lagged if lagged * np.sqrt(len(values)) > 4 else 0.0


def _group_candidates(rows: AuditRows) -> Iterator[tuple[str, str | None, Values, bool]]:
    """A column, a pattern, each row's label, and whether name or form says that they are groups."""
    for name in (*rows.ids, *rows.features):
        if rows.inputs.kinds.get(name) not in ("category", "number"):
            continue
        column, words = rows.inputs.frame[name], set(words_of(name))
        if rows.inputs.kinds[name] == "number" and (column.dropna() % 1).any():
            continue
        named = named_like_id(name) or (
            bool(words & _GROUP_WORDS) and words <= _GROUP_WORDS | {"id", "no", "number", "code", "name", "#"}
        )
        if named or rows.inputs.kinds[name] == "category":
            yield name, None, column.to_numpy(), named
        if name not in rows.ids or rows.inputs.kinds[name] != "category":
            continue
        for pattern in _PREFIXES:
            prefixes = column.astype(str).str.extract(pattern)[0]
            if prefixes.notna().all():
                yield name, pattern, prefixes.to_numpy(), True


def possible_groups(rows: AuditRows) -> Iterator[Notice]:
    layout = rows.layout
    if layout.groups is not None:
        return
    train, reported = labelled(rows), set()
    numbers = [name for name in rows.features if rows.inputs.kinds.get(name) == "number"][:50]
    for name, pattern, labels, named in _group_candidates(rows):
        groups = pd.factorize(labels[train], use_na_sentinel=False)[0]
        count = int(groups.max()) + 1
        fewest = 5 if named else max(15, len(train) / 50)
        if name in reported or not fewest <= count <= len(train) / 1.5:
            continue
        others = (
            rows.inputs.frame[[other for other in numbers if other != name]]
            .iloc[train]
            .rank()
            .fillna(len(train) / 2)
            .to_numpy()
        )
        in_target = 0.0 if rows.target is None else likeness(target_columns(rows, train), groups)
        in_features = likeness(others, groups) if others.size else 0.0
        # A category that merely predicts the target is a feature, and only one whose rows are near copies is more.
        if not named and min(in_features, in_target if rows.target is not None else 1) < 0.5:
            continue
        reported.add(name)
        alike = max(in_target, in_features if rows.target is None else 0) > 0.2
        shared = None
        if layout.test is not None:
            shared = int(pd.Series(labels[layout.test]).isin(set(labels[_trained_on(rows)])).sum())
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
        yield Notice(
            "possible-groups",
            f"{what} looks like {count:,} groups. {effect} Pass {flags}.",
            alike and shared != 0,
            count,
            (example,),
        )


def parted_groups(rows: AuditRows) -> Iterator[Notice]:
    layout = rows.layout
    if layout.test is None:
        return
    if layout.groups is not None:
        shared = layout.test[np.isin(layout.groups[layout.test], layout.groups[layout.rows])]
        if count := len(np.unique(layout.groups[shared])):
            message = (
                f"{counted(count, 'group')}, with {counted(len(shared), 'test row')}, are on both sides. "
                "Split by group: fairtrial split --group."
            )
            yield Notice("group-overlap", message, True, count, tuple(rows.place(int(row)) for row in shared[:3]))
    if layout.times is None:
        return
    if count := int((layout.times[layout.rows] >= layout.times[layout.test].min()).sum()):
        yield Notice(
            "time-order",
            f"{counted(count, 'training row')} are not earlier than the test rows. "
            "Split by time: fairtrial split --time.",
            True,
            count,
        )


def time_order(rows: AuditRows) -> Iterator[Notice]:
    if rows.layout.times is not None:
        return
    train, test = labelled(rows), rows.layout.test
    for name in rows.features:
        kind = rows.inputs.kinds.get(name)
        if kind != "date" and not (kind == "number" and set(words_of(name)) <= _TIME_WORDS):
            continue
        every = rows.inputs.frame[name]
        when = every.iloc[train]
        in_order = when.is_monotonic_increasing or when.is_monotonic_decreasing
        if (
            when.isna().any()
            or when.nunique() < 20
            or not (in_order or (kind == "date" and when.nunique() > len(train) / 2))
        ):
            continue
        if test is not None and every.iloc[test].min() > every.iloc[_trained_on(rows)].max():
            continue
        alike = 0.0 if rows.target is None else _likeness_along(when, rows, train)
        leak = alike > 0.3
        if leak:
            effect = (
                f"neighbours in time have like targets (correlation {alike:.2f}), so a random split trains on "
                "the future"
            )
        elif in_order:
            effect = "a random split would train on the future"
        else:
            continue
        relation = "are in the order of" if in_order else "are dated by"
        message = f'The rows {relation} "{name}", and {effect}. Pass --time "{name}".'
        span = f"from {when.min()} to {when.max()}".replace(" 00:00:00", "")
        yield Notice("time-order", message, leak, len(train), (span,))
        return


def _likeness_along(column: pd.Series, rows: AuditRows, train: Ints) -> float:
    """Of the targets of neighbours, once the rows are sorted by the column."""
    return neighbour_likeness(target_columns(rows, train[np.argsort(column.to_numpy(), kind="stable")]))


def telling_order(rows: AuditRows) -> Iterator[Notice]:
    """Neither reaches a learner in `run`, but other tools would use them."""
    train = labelled(rows)
    if rows.target is None:
        return
    if (alike := neighbour_likeness(target_columns(rows, train))) > 0.5:
        message = (
            f"The order of the rows predicts the target (neighbours correlate {alike:.2f}). "
            "Shuffle before any split or batch; fairtrial does."
        )
        yield Notice("row-order", message, False, len(train))
    for name in rows.ids:
        ids = rows.inputs.frame[name].iloc[train]
        if ids.is_unique and ids.notna().all() and (alike := _likeness_along(ids, rows, train)) > 0.5:
            yield Notice(
                "target-leak",
                f'The id "{name}" predicts the target (neighbouring ids correlate {alike:.2f}). '
                "Never use it as a feature.",
                True,
                len(train),
            )
