"""Rows that are not independent: those of one group, and neighbours in time or in the file."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.audit_rows import AuditRows
from fairtrial.core.record import Notice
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
    own = rows.layout.rows
    return own if rows.target is None else own[~np.isnan(rows.target[own])]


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
        for pattern in _PREFIXES if name in rows.ids and rows.inputs.kinds[name] == "category" else ():
            prefixes = column.astype(str).str.extract(pattern)[0]
            if prefixes.notna().all():
                yield name, pattern, prefixes.to_numpy(), True


def possible_groups(rows: AuditRows) -> Iterator[Notice]:
    own, layout, reported = labelled(rows), rows.layout, set()
    numbers = [name for name in rows.features if rows.inputs.kinds.get(name) == "number"][:50]
    for name, pattern, labels, named in _group_candidates(rows) if layout.groups is None else ():
        groups = pd.factorize(labels[own], use_na_sentinel=False)[0]
        count = int(groups.max()) + 1
        if name in reported or not (5 if named else max(15, len(own) / 50)) <= count <= len(own) / 1.5:
            continue
        others = (
            rows.inputs.frame[[other for other in numbers if other != name]]
            .iloc[own]
            .rank()
            .fillna(len(own) / 2)
            .to_numpy()
        )
        in_target = 0.0 if rows.target is None else likeness(target_columns(rows, own), groups)
        in_features = likeness(others, groups) if others.size else 0.0
        # A category that merely predicts the target is a feature, and only one whose rows are near copies is more.
        if not named and min(in_features, in_target if rows.target is not None else 1) < 0.5:
            continue
        reported.add(name)
        alike = max(in_target, in_features if rows.target is None else 0) > 0.2
        shared = None if layout.test is None else int(pd.Series(labels[layout.test]).isin(set(labels[own])).sum())
        what = f'The start of "{name}"' if pattern else f'"{name}"'
        flags = f'--group "{name}"' + (f" --group-pattern '{pattern}'" if pattern else "")
        effect = (
            "Rows of one group are alike, so a split by row leaks." if alike else "If they are, a split by row leaks."
        )
        effect = effect if shared is None else f"{counted(shared, 'test row')} share a group with training rows."
        example = f'"{labels[own[0]]}" has {counted(int((groups == groups[0]).sum()), "row")}'
        yield Notice(
            "possible-groups",
            f"{what} looks like {count:,} groups. {effect} Pass {flags}.",
            alike and shared != 0,
            count,
            (example,),
        )


def parted_groups(rows: AuditRows) -> Iterator[Notice]:
    layout = rows.layout
    if layout.test is not None and layout.groups is not None:
        shared = layout.test[np.isin(layout.groups[layout.test], layout.groups[layout.rows])]
        if count := len(np.unique(layout.groups[shared])):
            message = (
                f"{counted(count, 'group')}, with {counted(len(shared), 'test row')}, are on both sides. "
                "Split by group: fairtrial split --group."
            )
            yield Notice("group-overlap", message, True, count, tuple(rows.place(int(row)) for row in shared[:3]))
    if (
        layout.test is not None
        and layout.times is not None
        and (count := int((layout.times[layout.rows] >= layout.times[layout.test].min()).sum()))
    ):
        yield Notice(
            "time-order",
            f"{counted(count, 'training row')} are not earlier than the test rows. "
            "Split by time: fairtrial split --time.",
            True,
            count,
        )


def time_order(rows: AuditRows) -> Iterator[Notice]:
    own, test = labelled(rows), rows.layout.test
    for name in rows.features if rows.layout.times is None else ():
        kind = rows.inputs.kinds.get(name)
        if kind != "date" and not (kind == "number" and set(words_of(name)) <= _TIME_WORDS):
            continue
        every = rows.inputs.frame[name]
        when = every.iloc[own]
        in_order = when.is_monotonic_increasing or when.is_monotonic_decreasing
        if (
            when.isna().any()
            or when.nunique() < 20
            or not (in_order or (kind == "date" and when.nunique() > len(own) / 2))
        ):
            continue
        if test is not None and every.iloc[test].min() > when.max():
            continue
        alike = (
            0.0
            if rows.target is None
            else neighbour_likeness(target_columns(rows, own[np.argsort(when.to_numpy(), kind="stable")]))
        )
        if alike > 0.3 or in_order:
            effect = (
                f"neighbours in time have like targets (correlation {alike:.2f}), so a random split trains on "
                "the future"
                if alike > 0.3
                else "a random split would train on the future"
            )
            message = (
                f'The rows {"are in the order of" if in_order else "are dated by"} "{name}", and {effect}. '
                f'Pass --time "{name}".'
            )
            yield Notice(
                "time-order",
                message,
                alike > 0.3,
                len(own),
                (f"from {when.min()} to {when.max()}".replace(" 00:00:00", ""),),
            )
            return


def telling_order(rows: AuditRows) -> Iterator[Notice]:
    """Neither reaches a learner in `run`, but other tools would use them."""
    own = labelled(rows)
    if rows.target is None:
        return
    if (alike := neighbour_likeness(target_columns(rows, own))) > 0.5:
        message = (
            f"The order of the rows predicts the target (neighbours correlate {alike:.2f}). "
            "Shuffle before any split or batch; fairtrial does."
        )
        yield Notice("row-order", message, False, len(own))
    for name in rows.ids:
        ids = rows.inputs.frame[name].iloc[own]
        if (
            ids.is_unique
            and ids.notna().all()
            and (alike := neighbour_likeness(target_columns(rows, own[np.argsort(ids.to_numpy(), kind="stable")])))
            > 0.5
        ):
            yield Notice(
                "target-leak",
                f'The id "{name}" predicts the target (neighbouring ids correlate {alike:.2f}). '
                "Never use it as a feature.",
                True,
                len(own),
            )
