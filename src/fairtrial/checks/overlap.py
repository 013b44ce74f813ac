"""Items that two parts of the data share: training, dev, test, or a learner's extra rows."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import special

from fairtrial.checks.duplicates import fine_grained, row_texts
from fairtrial.checks.text_overlap import LEVELS, find_passages
from fairtrial.core.arrays import Ints, Values
from fairtrial.core.audit_rows import AuditRows
from fairtrial.core.notices import Notice

Copies = dict[int, tuple[int, int]]
"""For each place among the held-out rows: the place of its level in LEVELS, and the row that has it."""

_EXAMPLES = 3
_SURE = 1e-6
_BEYOND_CHANCE = 0.2
_FEWEST_FOR_A_WHOLE_COPY = 10


def overlap(rows: AuditRows, keys: Values) -> tuple[list[Notice], list[int]]:
    """The finding, and the places within the test set of the items that the training data has."""
    train, test = rows.layout.rows, rows.layout.test
    if test is None or not (found := _copies(rows, keys, train, test)):
        return [], []
    leak, texts = _is_leak(rows, keys, train, test, found), row_texts(rows)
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


def further_overlaps(rows: AuditRows, keys: Values, tested: Ints, extras: Mapping[str, Ints]) -> Iterator[Notice]:
    """The leaks of dev and extra data. `extras` has the extra rows that each learner does train on."""
    train, dev = rows.layout.rows, rows.layout.dev
    too_good, memorising = "so the scores may be too good", "so tuning favours settings that memorise"
    pairs = []
    if dev is not None:
        pairs.append((tested, "test", dev, "the dev data", f"Dev data is tuned and refitted on, {too_good}"))
        pairs.append((dev, "dev", train, "the training data", f"Learners have seen them, {memorising}"))
    for name, extra in extras.items():
        pairs.append((tested, "test", extra, f"the extra data of {name}", f"It is trained on them, {too_good}"))
        if dev is not None:
            pairs.append((dev, "dev", extra, f"the extra data of {name}", f"It has seen them, {memorising}"))
    for held_out, part, seen, where, effect in pairs:
        if len(seen) and (found := _copies(rows, keys, seen, held_out)) and _is_leak(rows, keys, seen, held_out, found):
            message = (
                f"{len(found):,} of the {len(held_out):,} {part} items are in {where}: {_how(found)}. {effect}. "
                "Remove them from one of the two."
            )
            yield Notice("test-overlap", message, True, len(found))


def _copies(rows: AuditRows, keys: Values, seen: Ints, held_out: Ints) -> Copies:
    found: Copies = {}
    if texts := row_texts(rows):
        passages = find_passages([texts[row] for row in seen], [texts[row] for row in held_out])
        found = {at: (level, int(seen[source])) for at, (level, source) in passages.items()}
    if any(rows.inputs.kinds.get(name) != "text" for name in rows.features):
        twin = pd.Series(seen).groupby(keys[seen]).first().reindex(keys[held_out]).to_numpy()
        found |= {int(at): (0, int(twin[at])) for at in np.flatnonzero(~np.isnan(twin))}
    return found


def _is_leak(rows: AuditRows, keys: Values, seen: Ints, held_out: Ints, found: Copies) -> bool:
    """Where few rows are possible, some are equal by chance. Far more than that, or the very same rows, are not."""
    if fine_grained(rows):
        return True
    if len(held_out) >= _FEWEST_FOR_A_WHOLE_COPY and np.array_equal(keys[seen], keys[held_out]):
        return len(np.unique(keys[seen])) > 1
    # A new row has a twin about as often as one of the seen rows has (Good 1953).
    chance = (pd.Series(keys[seen]).duplicated(keep=False).sum() + 1) / (len(seen) + 1)
    return bool(special.bdtrc(len(found) - 1, len(held_out), min(chance + _BEYOND_CHANCE, 1)) < _SURE)


def _how(found: Copies) -> str:
    levels = np.bincount([level for level, _ in found.values()], minlength=len(LEVELS))
    return "; ".join(f"{count:,} {level}" for level, count in zip(LEVELS, levels, strict=True) if count)
