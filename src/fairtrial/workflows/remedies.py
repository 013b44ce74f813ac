"""The groups, time, copies and overlap that a table shows, and the dataset with each of them honoured."""

import dataclasses
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from shlex import quote
from typing import Any, cast

import numpy as np
import pandas as pd

from fairtrial.checks.coincidence import without_tag
from fairtrial.checks.duplicates import but_for, feature_keys, repeated_rows, tested_and_trained_on
from fairtrial.checks.groups import FoundGroups, groups_shown
from fairtrial.checks.times import FoundTime, times_shown
from fairtrial.core.arrays import Ints, Values
from fairtrial.core.dataset import AuditRows, Dataset
from fairtrial.core.factor import Factor, count_distinct, determines, first_rows, renumbered
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Layout
from fairtrial.core.results.facts import TableFacts
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import counted
from fairtrial.inputs.dataset.fingerprints import comparable_targets, row_fingerprints
from fairtrial.splits.train_dev_test import connected

_GROUPS = "possible-groups"
_TIME = "time-order"
_ANEW = "Run on the whole table, with no --plan and no --test-data, or split it with fairtrial split."
_INDEX = "the index"
_COPIES = "copies of a row"
_FEWEST_TEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Shown:
    amended: Dataset | None
    """None where the user's own test file forbids a remedy."""
    remedy: str
    doubt: Notice
    """What withholds the verdicts if the remedy cannot be carried out."""
    column: str | None = None
    """The one that shows it, and that gets a role by the remedy."""

    @property
    def notice(self) -> Notice:
        """That the remedy was carried out."""
        return dataclasses.replace(self.doubt, message=self.remedy, kind="remedy")


def _doubt(code: str, message: str) -> Notice:
    return Notice(code, message, kind="withhold")


def _with_layout(dataset: Dataset, layout: Layout, **facts: Any) -> Dataset:
    """The digest changes with it, so that no stored fit of other splits is taken for one of these."""
    facts["digest"] = digest(dataset.digest, layout.groups, layout.times, layout.test)
    return dataclasses.replace(dataset, layout=layout, facts=cast(TableFacts, {**dataset.facts, **facts}))


def without_feature(dataset: Dataset, column: str, role: str) -> Dataset:
    """As a flag would have left it out. A table keeps its last feature."""
    features, facts = tuple(name for name in dataset.features if name != column), dataset.facts.copy()
    if not features:
        return dataset
    facts["features"] = list(features)
    facts["kinds"] = {name: kind for name, kind in facts["kinds"].items() if name != column}
    facts["dropped"] = [
        *(one for one in facts["dropped"] if one["column"] != column),
        {"column": column, "reason": role},
    ]
    facts["digest"] = digest(dataset.digest, column)
    fingerprints = row_fingerprints(dataset.inputs, features, comparable_targets(dataset.truth, dataset.layout.form))
    notices = tuple(one for one in dataset.notices if not (one.code == "id-column" and (column,) in one.concerns))
    return dataclasses.replace(dataset, features=features, facts=facts, fingerprints=fingerprints, notices=notices)


def _alike_groups(rows: AuditRows) -> list[tuple[FoundGroups, Factor]]:
    """The columns whose rows are alike, from the coarsest, whether or not the rows have groups already."""
    ungrouped = dataclasses.replace(rows, layout=dataclasses.replace(rows.layout, groups=None))
    alike = [(found, _groups(found.labels)) for found in groups_shown(ungrouped) if found.alike]
    return sorted(alike, key=lambda entry: len(entry[1].labels))


def _by_group(dataset: Dataset, rows: AuditRows) -> Iterator[Shown]:
    """By the coarsest of the columns whose rows are alike. One that crosses the groups has no remedy."""
    layout = dataset.layout
    for found, groups in _alike_groups(rows):
        cause = f"{found.what} makes {len(groups.labels):,} groups of like rows"
        if layout.groups is not None:
            if found.finding.leak and _cross(groups.codes, layout.groups):
                message = f"{cause}, which cross the other groups. Give --group a column that holds both together."
                yield Shown(None, "", _doubt(_GROUPS, message), found.column)
            continue
        if _belong_to_time(found.column, groups.codes, rows):
            continue
        layout = dataclasses.replace(layout, groups=groups.codes, group_names=tuple(groups.labels))
        amended: Dataset | None = _with_layout(dataset, layout, group=found.column)
        fault = "the splits cannot keep them whole"
        if layout.test is not None and found.finding.leak:
            trained_on = np.setdiff1d(layout.own_rows, layout.test)
            shared = int(np.isin(groups.codes[layout.test], groups.codes[trained_on]).sum())
            amended, fault = None, f"{counted(shared, 'test row')} share a group with training rows"
        doubt = _doubt(_GROUPS, f"{cause}, and {fault}. {_ANEW}")
        yield Shown(amended, f"{cause}, and each stays on one side of a split.", doubt, found.column)


def _cross(groups: Ints, others: Ints) -> bool:
    """Whether neither lies within the other."""
    return not (determines(groups, others) or determines(others, groups))


def _belong_to_time(column: str, groups: Ints, rows: AuditRows) -> bool:
    """The times themselves, or groups that last through much of the time, as shops do.

    A shop's past is then what a forecast is meant to use.
    """
    times: Values | None = rows.layout.times
    if times is None:
        grouped = dataclasses.replace(rows, layout=dataclasses.replace(rows.layout, groups=groups))
        if (found := _time_of(grouped)) is None:
            return False
        if column in found.columns:
            return True
        times = found.times
    by_group = pd.Series(times).groupby(groups)
    return bool((by_group.max() - by_group.min()).median() > np.nanmax(times) / 4)


def _time_of(rows: AuditRows) -> FoundTime | None:
    return next((one for one in times_shown(rows) if one.alike), None)


def _groups(labels: Values) -> Factor:
    """A row without a label is a group of its own."""
    return Factor.of(f"row {at + 1}" if pd.isna(label) else label_text(label) for at, label in enumerate(labels))


def _by_time(dataset: Dataset, rows: AuditRows) -> Iterator[Shown]:
    if dataset.dates is not None and _INDEX not in rows.inputs.kinds:
        frame = rows.inputs.frame.assign(**{_INDEX: dataset.dates})
        inputs = dataclasses.replace(rows.inputs, frame=frame, kinds={**rows.inputs.kinds, _INDEX: "date"})
        rows = dataclasses.replace(rows, inputs=inputs, features=(*rows.features, _INDEX))
    if (found := _time_of(rows)) is None:
        return
    cause, column = f"Neighbours in {found.what} have like targets", found.columns[0]
    amended, remedy = None, _ANEW
    if np.isnan(found.times).any():
        remedy = "Some rows have no date: fill those in, or remove the rows."
    elif dataset.layout.test is None or found.finding is None:
        layout = dataclasses.replace(dataset.layout, times=found.times.astype(np.intp))
        amended = _with_layout(dataset, layout, time=column)
        if dataset.layout.groups is not None:
            remedy = f"Its groups span the time, so pass --time {quote(column)} and no --group."
    doubt = _doubt(_TIME, f"{cause}, and the splits do not follow that order. {remedy}")
    yield Shown(amended, f"{cause}, so it is the time.", doubt, None if column == _INDEX else column)


def _by_copies(dataset: Dataset, rows: AuditRows) -> Iterator[Shown]:
    """In time, a row that comes again later is no leak."""
    layout = dataset.layout
    if not rows.features or layout.times is not None:
        return
    rows, tag = without_tag(rows)
    keys = feature_keys(rows)
    for finding in repeated_rows(rows, keys, tag):
        if not finding.leak:
            continue
        of_copies = np.unique(keys, return_inverse=True)[1]
        groups = renumbered(of_copies if layout.groups is None else connected([of_copies, layout.groups]))
        amended = None
        if layout.groups is None or count_distinct(groups) >= count_distinct(layout.groups) / 2:
            names = [f"row {number}" for number in dataset.row_numbers[first_rows(groups)]]
            if layout.groups is not None:
                names = [layout.group_names[code] for code in layout.groups[first_rows(groups)]]
            grouped = dataclasses.replace(layout, groups=groups, group_names=tuple(names))
            amended = _with_layout(dataset, grouped, group=dataset.facts.get("group", _COPIES))
        cause = f"{counted(finding.count or 0, 'row')} repeat an earlier one{but_for(tag)}"
        doubt = f"{cause}, and a learner that memorises looks too good where the splits part them. Remove the copies."
        # So few move a score by under half of its standard error.
        too_few = (finding.count or 0) < math.sqrt(len(layout.rows)) / 2
        notice = Notice(finding.code, doubt, kind="note" if too_few else "withhold")
        yield Shown(amended, f"{cause}, and copies stay in one fold.", notice)


def _by_overlap(dataset: Dataset, rows: AuditRows) -> Iterator[Shown]:
    layout = dataset.layout
    if layout.test is None or not rows.features:
        return
    rows = without_tag(rows)[0]
    if not len(seen := tested_and_trained_on(rows, feature_keys(rows))):
        return
    test, amended = np.setdiff1d(layout.test, seen), None
    if len(test) >= _FEWEST_TEST_ROWS and _is_like_the_whole(layout, test):
        amended = _with_layout(dataset, dataclasses.replace(layout, test=test), test_rows=len(test))
    cause = f"{len(seen):,} of the {len(layout.test):,} test rows are also trained on"
    doubt = _doubt("test-overlap", f"{cause}, and the rest cannot stand for the whole. Test on other rows.")
    yield Shown(amended, f"{cause}, and were not scored.", doubt)


def _is_like_the_whole(layout: Layout, kept: Ints) -> bool:
    """Where one class was copied, the test rows that are left are of the others."""
    if (strata := layout.strata) is None or layout.test is None:
        return True
    before, after = (np.bincount(strata[rows], minlength=strata.max() + 1) / len(rows) for rows in (layout.test, kept))
    return bool(np.abs(before - after).max() < 0.15)


def honoured(rows: AuditRows, accept: Collection[str]) -> tuple[AuditRows, list[Notice]]:
    """For the parts that `split` writes: with the groups that the rows show, or else their time."""
    if rows.layout.groups is not None or rows.layout.times is not None:
        return rows, []
    if _GROUPS not in accept:
        for found, groups in _alike_groups(rows):
            if not _belong_to_time(found.column, groups.codes, rows):
                message = f"{found.what} makes {len(groups.labels):,} groups of like rows, and each stays in one part."
                notice = Notice(_GROUPS, f"{message} --accept {_GROUPS} splits by row.")
                return dataclasses.replace(rows, layout=dataclasses.replace(rows.layout, groups=groups.codes)), [notice]
    if _TIME not in accept:
        for dates in times_shown(rows):
            if dates.alike and not np.isnan(dates.times).any():
                message = f"Neighbours in {dates.what} have like targets, so it is the time."
                layout = dataclasses.replace(rows.layout, times=dates.times.astype(np.intp))
                return dataclasses.replace(rows, layout=layout), [
                    Notice(_TIME, f"{message} --accept {_TIME} splits at random.")
                ]
    return rows, []


REMEDIES = (_by_group, _by_time, _by_copies, _by_overlap)
"""Each looks at the dataset as those before it have left it."""
