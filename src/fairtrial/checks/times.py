"""Columns that give the time, where neighbours in it are alike."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairtrial.checks.groups import is_an_id, labellings
from fairtrial.checks.likeness import (
    beyond_the_target,
    each_target,
    feature_ranks,
    labelled,
    likeness_along,
    neighbour_likeness,
    trained_on,
)
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.dataset import AuditRows
from fairtrial.core.factor import count_distinct, first_rows, occurrences
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.values.column_names import CALENDAR, named_like_time, names_a_unit_of_time, words_of
from fairtrial.files.values.parsing import are_dates_in_digits

_ALIKE = 0.3
_FEWEST_DATES, _FEWEST_NUMBERS = 8, 20
_LAG = 4


class FoundTime(NamedTuple):
    columns: tuple[str, ...]
    """One, or the units of a calendar from the largest."""
    times: Floats
    """Each row's place among the distinct times, or NaN."""
    alike: bool
    """Neighbours in time have like targets."""
    finding: Notice | None
    """None where the test rows come after all others, so that nothing leaks."""

    @property
    def what(self) -> str:
        return " and ".join(f'"{name}"' for name in self.columns)


def time_order(rows: AuditRows) -> Iterator[Notice]:
    found = min(times_shown(rows), key=lambda one: not one.alike, default=None)
    if found is not None and found.finding is not None:
        yield found.finding


def times_shown(rows: AuditRows) -> Iterator[FoundTime]:
    """Times along which the targets are alike, and those that the rows are in the order of. The plainest come first."""
    if rows.layout.times is not None:
        return
    train, kinds = labelled(rows), rows.inputs.kinds
    dates = [name for name in rows.without_role if kinds[name] == "date"]
    named = [name for name in rows.without_role if kinds[name] == "number" and named_like_time(name)]
    unsure = [name for name in named if _may_be_a_duration(rows, name)]
    named = [name for name in named if name not in unsure]
    units = {words_of(name)[0]: name for name in named if len(words_of(name)) == 1}
    calendar = tuple(units[unit] for unit in CALENDAR if unit in units)
    for columns in dict.fromkeys(filter(None, [*zip(dates + named), calendar])):
        yield from _declared_time(rows, columns, train)
    if rows.target is None:
        return
    for name in rows.without_role:
        if name in unsure or (name not in (*dates, *named) and _counts_on(rows, name, train)):
            times = _places(rows, (name,))
            if _drifts_along(rows, name, times, train):
                yield _found(rows, (name,), times, "the target and the features drift along it")


def _places(rows: AuditRows, columns: tuple[str, ...]) -> Floats:
    return np.asarray(rows.inputs.frame.groupby(list(columns)).ngroup(), dtype=float)


def _declared_time(rows: AuditRows, columns: tuple[str, ...], train: Ints) -> Iterator[FoundTime]:
    """Dates, or numbers that are named like a time. Such a number may also be a duration, or the year of a car."""
    first, times = rows.inputs.frame[columns[0]], _places(rows, columns)
    is_date = rows.inputs.kinds[columns[0]] == "date" or are_dates_in_digits(first.min(), first.max())
    is_date = is_date or (len(columns) > 1 and words_of(columns[0]) == ["year"])
    dated = train[~np.isnan(times[train])]
    when = times[dated].astype(np.intp)
    if len(dated) < 0.9 * len(train) or (count := count_distinct(when)) < _FEWEST_DATES:
        return
    in_order, ungrouped = _one_way(when) == 1, rows.layout.groups is None
    if not (in_order or is_date) and first.max() <= CALENDAR.get(words_of(columns[0])[0], 0):
        return
    series = _series(rows, dated, when)
    # Beside groups, a number that starts anew in each is their own age, unless it is a year.
    is_shared = is_date or ungrouped or 1000 < first.min() < first.max() < 2200
    runs_on = in_order or (is_shared and (series is not None or _one_way(when) > 0.85))
    # Times that many unsorted rows share, as the dates of a field season are, may be a trait like any other.
    are_many = count > min(len(train) / 2, 100)
    is_plain = (runs_on or are_many) if is_date else (runs_on and count >= _FEWEST_NUMBERS)
    if series is None and count >= _FEWEST_NUMBERS and (runs_on or are_many or is_date):
        series = occurrences(when)
    evidence = None
    if rows.target is not None:
        if is_plain and (alike := likeness_along(pd.Series(when), rows, dated)) > _ALIKE:
            evidence = f"neighbours in time have like targets (correlation {alike:.2f})"
        elif ungrouped and series is not None and _target_drifts(rows, dated, when, series):
            evidence = "the target drifts in time"
    if evidence and columns[0] in rows.ignored and not _features_follow(rows, dated, when, series):
        return
    if evidence or (is_plain and in_order and len(columns) == 1 and columns[0] in rows.features):
        yield _found(rows, columns, times, evidence)


def _may_be_a_duration(rows: AuditRows, name: str) -> bool:
    """A file that is sorted by one has like neighbours too, so it takes as much evidence as a counter does."""
    column = rows.inputs.frame[name]
    by_name = names_a_unit_of_time(name) or (name in rows.ignored and CALENDAR.keys().isdisjoint(words_of(name)))
    return by_name and bool(column.notna().all()) and not are_dates_in_digits(column.min(), column.max())


def _one_way(when: Ints) -> float:
    """The share of the steps from row to row that go the usual way."""
    steps = np.diff(when)
    return float(max((steps > 0).sum(), (steps < 0).sum()) / np.count_nonzero(steps))


def _series(rows: AuditRows, dated: Ints, when: Ints) -> Ints | None:
    """In a panel, the column that tells the rows of one time apart, as shops do."""
    if count_distinct(when) > len(when) / 1.5:
        return None
    for codes in (one.codes(dated) for one in labellings(rows)):
        if count_distinct(codes) * _FEWEST_DATES <= len(when) == count_distinct(codes, when):
            return codes
    return None


def _target_drifts(rows: AuditRows, dated: Ints, when: Ints, series: Ints) -> bool:
    """Within each series, though they may have no course in common."""
    order = np.lexsort((when, series))
    starts = np.flatnonzero(series[order][_LAG:] == series[order][:-_LAG])
    return any(_drifts(target, starts) for target in each_target(rows, dated[order]))


def _features_follow(rows: AuditRows, dated: Ints, when: Ints, series: Ints | None) -> bool:
    order = dated[np.argsort(when, kind="stable") if series is None else np.lexsort((when, series))]
    features = beyond_the_target(feature_ranks(rows, order).to_numpy(dtype=float), rows, order)
    return any(neighbour_likeness(feature[:, None]) > _ALIKE for feature in features.T)


def _drifts(values: Floats, starts: Ints) -> bool:
    """Whether most columns get further from where they were with each step after the rows `starts`.

    Noise about a level or about a smooth curve, as in a sorted file, is as far after one step as after several.
    """
    if len(starts) < _FEWEST_NUMBERS:
        return False
    near = np.mean([(values[starts + at + 1] - values[starts + at]).var(axis=0) for at in range(_LAG)], axis=0)
    far = (values[starts + _LAG] - values[starts]).var(axis=0)
    by_chance = np.exp(5 / np.sqrt(len(starts)))
    return bool(np.median(far / np.maximum(near, 1e-12)) > max(1.5, by_chance))


def _counts_on(rows: AuditRows, name: str, train: Ints) -> bool:
    """Ids, and labels or whole numbers that first appear in their sorted order."""
    kind, every = rows.inputs.kinds[name], rows.inputs.frame[name]
    if kind == "text" or every.isna().any() or (kind == "number" and (every % 1).any()):
        return False
    values = every.iloc[train].drop_duplicates()
    if rows.layout.test is not None and len(values) == len(train) and every.iloc[rows.layout.test].isin(values).any():
        return False  # Each file counts its own rows.
    is_sorted = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return len(values) >= _FEWEST_NUMBERS and (is_sorted or is_an_id(rows, name))


def _drifts_along(rows: AuditRows, name: str, times: Floats, train: Ints) -> bool:
    """Nothing says that the column is a time, so the features must drift too, and not just from block to block."""
    order = train[first_rows(times[train].astype(np.intp))]
    order = order[np.argsort(times[order])]
    if (groups := rows.layout.groups) is not None:
        order = order[np.append(True, np.diff(groups[order]) != 0)]
    targets, starts = each_target(rows, order), np.arange(len(order) - _LAG)
    if not any(_drifts(target, starts) for target in targets):
        return False
    # The file may be sorted by a column, or by its target, whose values then stand in blocks.
    for codes in (*(one.codes(order) for one in labellings(rows)), *map(_codes_of_rows, targets)):
        if np.count_nonzero(np.diff(codes)) < count_distinct(codes) <= len(order) / 1.5:
            starts = starts[codes[starts] == codes[starts + _LAG]]
    features = feature_ranks(rows, order).drop(columns=name, errors="ignore").to_numpy(dtype=float)
    # In a grid of settings, only one changes from each row to the next.
    measured = features[:, (np.diff(features, axis=0) != 0).mean(axis=0) > 0.6]
    return measured.shape[1] > 1 and _drifts(measured, starts) and any(_drifts(target, starts) for target in targets)


def _codes_of_rows(values: Floats) -> Ints:
    return np.unique(values, axis=0, return_inverse=True)[1].ravel()


def _found(rows: AuditRows, columns: tuple[str, ...], times: Floats, evidence: str | None) -> FoundTime:
    found, test, train = FoundTime(columns, times, evidence is not None, None), rows.layout.test, labelled(rows)
    if test is not None and pd.Series(times[test]).min() > np.nanmax(times[trained_on(rows)]):
        return found
    when = rows.inputs.frame[columns[0]].iloc[train].dropna()
    relation = "are in the order of" if when.is_monotonic_increasing or when.is_monotonic_decreasing else "are dated by"
    effect = "a random split would train on the future"
    if evidence:
        effect = f"{evidence}, so {effect}"
    advice = f'Pass --time "{columns[0]}".'
    if rows.inputs.kinds[columns[0]] == "category":
        advice = f'Write it as dates or numbers, and pass --time "{columns[0]}".'
    if len(columns) > 1:
        advice = "Join them into a column of dates, and name that with --time."
    message = f"The rows {relation} {found.what}, and {effect}. {advice}"
    span = f"from {when.min()} to {when.max()}".replace(" 00:00:00", "")
    return found._replace(finding=Notice("time-order", message, found.alike, len(train), (span,)))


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
