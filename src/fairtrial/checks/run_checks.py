"""All the checks of an audit, and those that a run has no remedy for."""

import dataclasses
from collections.abc import Collection, Mapping

from fairtrial.checks.coincidence import without_tag
from fairtrial.checks.duplicates import feature_keys, further_overlaps, overlap, repeated_rows
from fairtrial.checks.groups import parted_groups, possible_groups
from fairtrial.checks.row_order import telling_order
from fairtrial.checks.shift import shift
from fairtrial.checks.target_leaks import giveaways
from fairtrial.checks.times import parted_times, time_order
from fairtrial.core.arrays import Ints
from fairtrial.core.dataset import AuditRows
from fairtrial.core.notices import Notice


def all_findings(rows: AuditRows) -> tuple[list[Notice], list[int]]:
    """Leaks first; and the test items that the training data has."""
    found, overlapping = list(possible_groups(rows)), list[int]()
    if rows.features:
        untagged, tag = without_tag(rows)
        keys = feature_keys(untagged)
        shared, overlapping = overlap(untagged, keys)
        found = [*shared, *giveaways(rows), *found, *time_order(rows), *repeated_rows(untagged, keys, tag)]
    findings = [*parted_groups(rows), *parted_times(rows), *found, *telling_order(rows), *shift(rows)]
    return sorted(findings, key=lambda notice: not notice.leak), overlapping


def run_doubts(rows: AuditRows, tested: Ints, extras: Mapping[str, Ints], explained: Collection[str]) -> list[Notice]:
    """What makes a run's scores too good, however its rows are split. The `explained` columns are groups or times."""
    if not rows.features:
        return []
    others = dataclasses.replace(rows, features=tuple(name for name in rows.features if name not in explained))
    found = [dataclasses.replace(notice, leak=None, examples=()) for notice in giveaways(others)]
    if extras or rows.layout.dev is not None:
        untagged = without_tag(rows)[0]
        found += further_overlaps(untagged, feature_keys(untagged), tested, extras)
    return found
