"""Rows that occur more than once: within the training data, or in two parts of the data.

The parts are the training, dev and test rows, and a learner's extra rows.
"""

import dataclasses
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import special

from fairtrial.checks.coincidence import are_copies, target_keys, without_tag
from fairtrial.checks.text_overlap import LEVELS, find_passages, near_copies, normalised
from fairtrial.core.arrays import Ints, Values
from fairtrial.core.dataset import AuditRows
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.inputs.dataset.fingerprints import row_fingerprints

_WORTH_A_WARNING = 0.01
_BY_DESIGN = 0.15
_EXAMPLES = 3
_MOST_FOR_NEAR_COPIES = 100_000
Copies = dict[int, tuple[int, int]]
"""For each place among the held-out rows: the place of its level in LEVELS, and the row that has it."""

_SURE = 1e-6
_BEYOND_CHANCE = 0.2
_FEWEST_FOR_A_WHOLE_COPY = 10


def feature_keys(rows: AuditRows, *, loosely: bool = False) -> Values:
    """Return a key for each row, equal for rows with equal features. `loosely` normalises text first."""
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
    """Return labellings of the rows, such that a split must not part two rows with the same label in any of them.

    Among parallel files, the same text on any one side ties two rows.
    """
    if not rows.features:
        return [rows.layout.rows]
    if not parallel:
        rows = without_tag(rows)[0]
    keys = feature_keys(rows, loosely=True)
    if rows.target is not None and not are_copies(rows):
        # Equal features are common here, so only rows that are equal in the target too are duplicates.
        keys = keys + pd.util.hash_array(target_keys(rows))
    ties = [keys]
    if parallel:
        sides = [feature_keys(dataclasses.replace(rows, features=(name,)), loosely=True) for name in rows.features]
        ties += [side for side in sides if len(np.unique(side)) > len(side) / 2]
        columns = [rows.inputs.frame[name].tolist() for name in rows.features]
    else:
        columns = [_row_texts(rows)]
    for texts in columns:
        if 0 < len(texts) <= _MOST_FOR_NEAR_COPIES:
            near = near_copies(texts)
            # A template can chain most rows together, and no split could then keep its shares.
            if np.bincount(near).max() <= max(len(texts) / 20, 2):
                ties.append(near)
    return ties


def _row_texts(rows: AuditRows) -> list[str]:
    """Each row's text, where that is most of the row: beside many other columns, a remark that recurs is no copy."""
    names = [name for name in rows.features if rows.inputs.kinds.get(name) == "text"]
    if not names or len(rows.features) - len(names) > 2:
        return []
    return list(map(" ".join, zip(*(rows.inputs.frame[name].fillna("").tolist() for name in names), strict=True)))


def but_for(tag: str | None) -> str:
    return "" if tag is None else f' but for "{tag}"'


def repeated_rows(rows: AuditRows, keys: Values, tag: str | None) -> Iterator[Notice]:
    train, groups = rows.layout.rows, rows.layout.groups
    table = pd.DataFrame({"key": keys[train], "target": target_keys(rows)[train], "row": train})
    distinctive, exact = are_copies(rows), table.duplicated(["key", "target"]).to_numpy()
    # A second measurement or a second annotator hardly ever gives just the same numbers, or all the same labels.
    # But a few rows with equal features and another number are more likely other things of one make.
    again = rows.layout.form == "labels" or (
        not rows.layout.class_names and table.duplicated("key").mean() > _BY_DESIGN
    )
    same = ["key"] if distinctive and again else ["key", "target"]
    copies = table.duplicated(same).to_numpy()

    def pairs(flags: Values, columns: list[str]) -> tuple[str, ...]:
        first = table.groupby(columns, dropna=False)["row"].transform("first").to_numpy()
        return tuple(
            f"{rows.place(int(first[at]))} and {rows.place(int(train[at]))}" for at in np.flatnonzero(flags)[:_EXAMPLES]
        )

    if count := int(copies.sum()):
        parted = count
        if groups is not None:
            parted -= int(table.assign(group=groups[train]).duplicated([*same, "group"]).sum())
        leak = distinctive and rows.layout.test is None and parted >= max(_WORTH_A_WARNING * len(train), 4)
        effect = (
            "In a random split a learner that memorises looks too good: remove them, or use fairtrial split"
            if distinctive
            else "With so few possible rows, that may be chance"
        )
        yield Notice(
            "duplicate-rows",
            f"{counted(count, 'row')} of {len(train):,} repeat an earlier one{but_for(tag)}. {effect}.",
            leak,
            count,
            pairs(copies, same),
        )
    conflicts = table.duplicated("key").to_numpy() & ~exact & table["target"].notna().to_numpy()
    if distinctive and (count := int(conflicts.sum())):
        message = (
            f"{counted(count, 'row')} repeat the features of an earlier one with another target. Check which is right."
        )
        yield Notice("conflicting-labels", message, False, count, pairs(conflicts, ["key"]))


def overlap(rows: AuditRows, keys: Values) -> tuple[list[Notice], list[int]]:
    """Return the warning that test items are in the training data, and the places of those items in the test set."""
    train, test = rows.layout.rows, rows.layout.test
    if test is None or not (found := _copies(rows, keys, train, test)):
        return [], []
    leak, texts = _is_leak(rows, keys, train, test, found), _row_texts(rows)
    remedy = (
        "audit --clean FILE writes the test set without them"
        if leak
        else "With so few possible rows, that may be chance"
    )
    examples = tuple(
        f"{rows.place(int(test[at]))} is {rows.place(found[at][1])}" + (f': "{texts[test[at]][:60]}"' if texts else "")
        for at in sorted(found)[:_EXAMPLES]
    )
    message = f"{len(found):,} of the {len(test):,} test items are in the training data: {_how(found)}. {remedy}."
    return [Notice("test-overlap", message, leak, len(found), examples)], sorted(found)


def tested_and_trained_on(rows: AuditRows, keys: Values) -> Ints:
    """The test rows that the training or the dev data has too, more often than by chance."""
    test, found = rows.layout.test, list[int]()
    assert test is not None
    for seen in (rows.layout.rows, rows.layout.dev):
        if (
            seen is not None
            and (copies := _copies(rows, keys, seen, test))
            and _is_leak(rows, keys, seen, test, copies)
        ):
            found += copies
    return test[np.unique(np.array(found, dtype=np.intp))]


def further_overlaps(rows: AuditRows, keys: Values, tested: Ints, extras: Mapping[str, Ints]) -> Iterator[Notice]:
    """The leaks of dev and extra data. `extras` has the extra rows that each learner does train on."""

    def shared(held_out: Ints, part: str, seen: Ints, where: str) -> Iterator[str]:
        if len(seen) and (found := _copies(rows, keys, seen, held_out)) and _is_leak(rows, keys, seen, held_out, found):
            yield f"{len(found):,} of the {len(held_out):,} {part} items are in {where}: {_how(found)}."

    remedy = "Remove them from one of the two."
    for name, extra in extras.items():
        for found in shared(tested, "test", extra, f"the extra data of {name}"):
            yield Notice("test-overlap", f"{found} {remedy}", kind="withhold", concerns=((name,),))
    if (dev := rows.layout.dev) is not None:
        sources = {"the training data": rows.layout.rows} | {
            f"the extra data of {name}": own for name, own in extras.items()
        }
        for where, seen in sources.items():
            for found in shared(dev, "dev", seen, where):
                yield Notice(
                    "test-overlap", f"{found} Tuning then favours settings that memorise. {remedy}", kind="note"
                )


def _copies(rows: AuditRows, keys: Values, seen: Ints, held_out: Ints) -> Copies:
    found: Copies = {}
    if texts := _row_texts(rows):
        passages = find_passages([texts[row] for row in seen], [texts[row] for row in held_out])
        found = {at: (level, int(seen[source])) for at, (level, source) in passages.items()}
    if any(rows.inputs.kinds.get(name) != "text" for name in rows.features):
        twin = pd.Series(seen).groupby(keys[seen]).first().reindex(keys[held_out]).to_numpy()
        found |= {int(at): (0, int(twin[at])) for at in np.flatnonzero(~np.isnan(twin))}
    return found


def _is_leak(rows: AuditRows, keys: Values, seen: Ints, held_out: Ints, found: Copies) -> bool:
    """Whether the copies are more than chance, which makes some rows equal where few different rows are possible."""
    if are_copies(rows):
        return True
    if len(held_out) >= _FEWEST_FOR_A_WHOLE_COPY and np.array_equal(keys[seen], keys[held_out]):
        return len(np.unique(keys[seen])) > 1
    # A new row has a twin about as often as one of the seen rows has (Good 1953).
    chance = (pd.Series(keys[seen]).duplicated(keep=False).sum() + 1) / (len(seen) + 1)
    return bool(special.bdtrc(len(found) - 1, len(held_out), min(chance + _BEYOND_CHANCE, 1)) < _SURE)


def _how(found: Copies) -> str:
    levels = np.bincount([level for level, _ in found.values()], minlength=len(LEVELS))
    return "; ".join(f"{count:,} {level}" for level, count in zip(LEVELS, levels, strict=True) if count)
