"""Rows that occur more than once: within the training data."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairtrial.checks.text_overlap import near_copies, normalised
from fairtrial.core.arrays import Values
from fairtrial.core.audit_rows import AuditRows
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.inputs.dataset.fingerprints import row_fingerprints

_WORTH_A_WARNING = 0.01
_EXAMPLES = 3
_MOST_FOR_NEAR_COPIES = 100_000


def feature_keys(rows: AuditRows, *, loosely: bool = False) -> Values:
    """Equal for rows with equal features; `loosely`, text is compared once normalised."""
    inputs = rows.inputs
    if loosely:
        texts = {
            name: inputs.frame[name].map(normalised, na_action="ignore")
            for name in rows.features
            if inputs.kinds.get(name) == "text"
        }
        inputs = dataclasses.replace(inputs, frame=inputs.frame.assign(**texts))
    return row_fingerprints(inputs, rows.features, np.zeros(len(inputs.frame)))


def ties_of(rows: AuditRows, *, parallel: bool) -> list[Values]:
    """Labellings under which equal rows must not be parted. Among parallel files, any side's text ties them."""
    if not rows.features:
        return [rows.layout.rows]
    keys = feature_keys(rows, loosely=True)
    if rows.target is not None and not fine_grained(rows):
        # Equal features are common here, so only rows that are equal in the target too are duplicates.
        keys = keys + pd.util.hash_array(rows.target)
    ties = [keys]
    if parallel:
        sides = [feature_keys(dataclasses.replace(rows, features=(name,)), loosely=True) for name in rows.features]
        ties += [side for side in sides if len(np.unique(side)) > len(side) / 2]
        columns = [rows.inputs.frame[name].tolist() for name in rows.features]
    else:
        columns = [row_texts(rows)]
    for texts in columns:
        if 0 < len(texts) <= _MOST_FOR_NEAR_COPIES:
            near = near_copies(texts)
            # A template can chain most rows together, and no split could then keep its shares.
            if np.bincount(near).max() <= max(len(texts) / 20, 2):
                ties.append(near)
    return ties


def row_texts(rows: AuditRows) -> list[str]:
    """Each row's text, where that is most of the row: beside many other columns, a remark that recurs is no copy."""
    names = [name for name in rows.features if rows.inputs.kinds.get(name) == "text"]
    if not names or len(rows.features) - len(names) > 2:
        return []
    return list(map(" ".join, zip(*(rows.inputs.frame[name].fillna("").tolist() for name in names), strict=True)))


def fine_grained(rows: AuditRows) -> bool:
    """Whether there are so many possible rows that two equal ones are copies, and no coincidence."""
    frame, kinds = rows.inputs.frame.head(20_000), rows.inputs.kinds
    if any(kinds.get(name) == "text" for name in rows.features):
        return True
    counts = [frame[name].nunique() for name in rows.features if name in kinds]
    if rows.inputs.matrix is not None:
        head = rows.inputs.matrix[:2000, :200]
        counts += [len(np.unique(column)) for column in (head if isinstance(head, np.ndarray) else head.toarray()).T]
    bits = sum(math.log2(max(count, 1)) for count in counts)
    rich = sum(count > min(20, len(frame) / 2) for count in counts)
    return bool(bits >= 1.8 * math.log2(len(frame)) and (rich >= 2 or bits > 100))


def repeated_rows(rows: AuditRows, keys: Values) -> Iterator[Notice]:
    train, groups = rows.layout.rows, rows.layout.groups
    table = pd.DataFrame({"key": keys[train], "target": 0 if rows.target is None else rows.target[train], "row": train})
    copies = table.duplicated(["key", "target"]).to_numpy()
    distinctive = fine_grained(rows)

    def pairs(flags: Values, columns: list[str]) -> tuple[str, ...]:
        first = table.groupby(columns, dropna=False)["row"].transform("first").to_numpy()
        return tuple(
            f"{rows.place(int(first[at]))} and {rows.place(int(train[at]))}" for at in np.flatnonzero(flags)[:_EXAMPLES]
        )

    if count := int(copies.sum()):
        parted = count
        if groups is not None:
            parted -= int(table.assign(group=groups[train]).duplicated(["key", "target", "group"]).sum())
        leak = distinctive and rows.layout.test is None and parted >= max(_WORTH_A_WARNING * len(train), 4)
        effect = (
            "In a random split a learner that memorises looks too good: remove them, or use fairtrial split"
            if distinctive
            else "With so few possible rows, that may be chance"
        )
        yield Notice(
            "duplicate-rows",
            f"{counted(count, 'row')} of {len(train):,} repeat an earlier one. {effect}.",
            leak,
            count,
            pairs(copies, ["key", "target"]),
        )
    conflicts = table.duplicated("key").to_numpy() & ~copies & table["target"].notna().to_numpy()
    if distinctive and (count := int(conflicts.sum())):
        message = (
            f"{counted(count, 'row')} repeat the features of an earlier one with another target. Check which is right."
        )
        yield Notice("conflicting-labels", message, False, count, pairs(conflicts, ["key"]))
