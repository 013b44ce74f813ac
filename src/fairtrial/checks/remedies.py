"""The groups, time, copies and overlap that a table shows, and the dataset with each of them honoured."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from fairtrial.checks.dependence import groups_shown, times_shown
from fairtrial.checks.duplicates import feature_keys, repeated_rows, tested_and_trained_on
from fairtrial.core.arrays import Values
from fairtrial.core.dataset import AuditRows, Dataset
from fairtrial.core.factor import Factor, count_distinct, first_rows, renumbered
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Layout
from fairtrial.core.results.facts import TableFacts
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import counted
from fairtrial.inputs.dataset.fingerprints import row_fingerprints
from fairtrial.splits.train_dev_test import connected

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
    """The one that gets a role by it."""

    @property
    def notice(self) -> Notice:
        """That the remedy was carried out."""
        return dataclasses.replace(self.doubt, message=self.remedy, kind="remedy")


def _as_doubt(finding: Notice, message: str | None = None) -> Notice:
    return dataclasses.replace(finding, message=message or finding.message, leak=None, examples=(), kind="withhold")


def _with_layout(dataset: Dataset, layout: Layout, **facts: Any) -> Dataset:
    """The digest changes with it, so that no stored fit of other splits is taken for one of these."""
    facts["digest"] = digest(dataset.digest, layout.groups, layout.times, layout.test)
    return dataclasses.replace(dataset, layout=layout, facts=cast(TableFacts, {**dataset.facts, **facts}))


def without_feature(dataset: Dataset, column: str, role: str) -> Dataset:
    """As a flag would have left it out. A table keeps its last feature."""
    features, facts = tuple(name for name in dataset.features if name != column), dataset.facts.copy()
    if not features:
        return dataset
    facts["features"], facts["kinds"] = (
        list(features),
        {name: kind for name, kind in facts["kinds"].items() if name != column},
    )
    facts["dropped"] = [
        *(one for one in facts["dropped"] if one["column"] != column),
        {"column": column, "reason": role},
    ]
    facts["digest"] = digest(dataset.digest, column)
    fingerprints = row_fingerprints(dataset.inputs, features, dataset.truth)
    notices = tuple(one for one in dataset.notices if not (one.code == "id-column" and f'"{column}"' in one.message))
    return dataclasses.replace(dataset, features=features, facts=facts, fingerprints=fingerprints, notices=notices)


def _by_group(dataset: Dataset, rows: AuditRows) -> Iterator[Shown]:
    """By the coarsest of the columns whose rows are alike. Another that crosses it has no remedy."""
    alike = [(found, _groups(found.labels)) for found in groups_shown(rows) if found.alike]
    if not alike:
        return
    (first, groups), *others = sorted(alike, key=lambda entry: len(entry[1].labels))
    layout = dataclasses.replace(dataset.layout, groups=groups.codes, group_names=tuple(groups.labels))
    is_parted = layout.test is not None and bool(first.finding.leak)
    remedy = f"{first.what} makes {len(groups.labels):,} groups of like rows, and each stays on one side of a split."
    amended = None if is_parted else _with_layout(dataset, layout, group=first.column)
    yield Shown(amended, remedy, _as_doubt(first.finding), first.column)
    for found, finer in others:
        if found.finding.leak and count_distinct(finer.codes, groups.codes) > len(finer.labels):
            yield Shown(None, "", _as_doubt(found.finding))


def _groups(labels: Values) -> Factor:
    """A row without a label is a group of its own."""
    return Factor.of(f"row {at + 1}" if pd.isna(label) else label_text(label) for at, label in enumerate(labels))


def _by_time(dataset: Dataset, rows: AuditRows) -> Iterator[Shown]:
    found = next((one for one in times_shown(rows) if one.alike), None)
    if found is None:
        return
    times = np.unique(rows.inputs.frame[found.column].to_numpy(), return_inverse=True)[1]
    amended = _with_layout(dataset, dataclasses.replace(dataset.layout, times=times), time=found.column)
    cause = f'Neighbours in "{found.column}" have like targets'
    doubt = _as_doubt(found.finding or Notice("time-order", f'{cause}. Pass --time "{found.column}".'))
    is_mixed = dataset.layout.test is not None and found.finding is not None
    yield Shown(None if is_mixed else amended, f"{cause}, so it is the time.", doubt, found.column)


def _by_copies(dataset: Dataset, rows: AuditRows) -> Iterator[Shown]:
    """In time, a row that comes again later is no leak."""
    layout = dataset.layout
    if not rows.features or layout.times is not None:
        return
    keys = feature_keys(rows)
    for finding in repeated_rows(rows, keys):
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
        cause = f"{counted(finding.count or 0, 'row')} repeat an earlier one"
        doubt = f"{cause}, and a learner that memorises looks too good where the splits part them. Remove the copies."
        yield Shown(amended, f"{cause}, and copies stay in one fold.", _as_doubt(finding, doubt))


def _by_overlap(dataset: Dataset, rows: AuditRows) -> Iterator[Shown]:
    layout = dataset.layout
    if layout.test is None or not rows.features or not len(seen := tested_and_trained_on(rows, feature_keys(rows))):
        return
    test, amended = np.setdiff1d(layout.test, seen), None
    if len(test) >= _FEWEST_TEST_ROWS:
        amended = _with_layout(dataset, dataclasses.replace(layout, test=test), test_rows=len(test))
    cause = f"{len(seen):,} of the {len(layout.test):,} test rows are also trained on"
    doubt = Notice("test-overlap", f"{cause}. Test on other rows.", count=len(seen), kind="withhold")
    yield Shown(amended, f"{cause}, and were not scored.", doubt)


REMEDIES = (_by_group, _by_time, _by_copies, _by_overlap)
"""Each looks at the dataset as those before it have left it."""
