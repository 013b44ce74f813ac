"""Columns that give the time, where neighbours in it are alike."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from fairtrial.checks.likeness import labelled, likeness_along, trained_on
from fairtrial.core.dataset import AuditRows
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.values.column_names import named_like_time


class FoundTime(NamedTuple):
    column: str
    alike: bool
    """Neighbours in time have like targets."""
    finding: Notice | None
    """None where the test rows come after all others, so that nothing leaks."""


def time_order(rows: AuditRows) -> Iterator[Notice]:
    return (found.finding for found in itertools.islice(times_shown(rows), 1) if found.finding)


def times_shown(rows: AuditRows) -> Iterator[FoundTime]:
    """Dates along which the targets are alike, and columns of time that the rows are in the order of."""
    if rows.layout.times is not None:
        return
    train, test = labelled(rows), rows.layout.test
    for name in rows.features:
        kind = rows.inputs.kinds.get(name)
        if kind != "date" and not (kind == "number" and named_like_time(name)):
            continue
        every = rows.inputs.frame[name]
        dated = train[every.iloc[train].notna().to_numpy()]
        when = every.iloc[dated]
        in_order = when.is_monotonic_increasing or when.is_monotonic_decreasing
        fewest = 8 if kind == "date" else 20
        if len(dated) < 0.9 * len(train) or when.nunique() < fewest:
            continue
        # Dates that many unsorted rows share, as those of a field season are, are a trait like any other.
        if not (in_order or (kind == "date" and when.nunique() > min(len(train) / 2, 100))):
            continue
        alike = 0.0 if rows.target is None else likeness_along(when, rows, dated)
        leak = alike > 0.3
        if test is not None and every.iloc[test].min() > every.iloc[trained_on(rows)].max():
            yield FoundTime(name, leak, None)
        elif leak or in_order:
            effect = "a random split would train on the future"
            if leak:
                effect = f"neighbours in time have like targets (correlation {alike:.2f}), so {effect}"
            relation = "are in the order of" if in_order else "are dated by"
            message = f'The rows {relation} "{name}", and {effect}. Pass --time "{name}".'
            span = f"from {when.min()} to {when.max()}".replace(" 00:00:00", "")
            yield FoundTime(name, leak, Notice("time-order", message, leak, len(train), (span,)))


def parted_times(rows: AuditRows) -> Iterator[Notice]:
    layout = rows.layout
    if layout.test is None or layout.times is None:
        return
    if count := int((layout.times[layout.rows] >= layout.times[layout.test].min()).sum()):
        yield Notice(
            "time-order",
            f"{counted(count, 'training row')} are not earlier than the test rows. "
            "Split by time: fairtrial split --time.",
            True,
            count,
        )
