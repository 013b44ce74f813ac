"""All the checks, and the cheap ones that every run makes."""

import dataclasses
from collections.abc import Mapping

from fairtrial.checks.dependence import parted_groups, possible_groups, telling_order, time_order
from fairtrial.checks.duplicates import feature_keys, further_overlaps, overlap, repeated_rows
from fairtrial.checks.shift import shift
from fairtrial.checks.target_leaks import giveaways
from fairtrial.core.arrays import Ints
from fairtrial.core.dataset import AuditRows
from fairtrial.core.notices import Notice


def _cheap(rows: AuditRows) -> tuple[list[Notice], list[int]]:
    if not rows.features:
        return list(possible_groups(rows)), []
    keys = feature_keys(rows)
    found, overlapping = overlap(rows, keys)
    return [
        *found,
        *giveaways(rows),
        *possible_groups(rows),
        *time_order(rows),
        *repeated_rows(rows, keys),
    ], overlapping


def all_findings(rows: AuditRows) -> tuple[list[Notice], list[int]]:
    """Leaks first; and the test items that the training data has."""
    found, overlapping = _cheap(rows)
    findings = [*parted_groups(rows), *found, *telling_order(rows), *shift(rows)]
    return sorted(findings, key=lambda notice: not notice.leak), overlapping


def run_warnings(rows: AuditRows, tested: Ints, extras: Mapping[str, Ints]) -> list[Notice]:
    """Only what could make this run's scores too good."""
    found = _cheap(rows)[0]
    if rows.features and (extras or rows.layout.dev is not None):
        found += further_overlaps(rows, feature_keys(rows), tested, extras)
    wanted = (
        notice for notice in found if notice.leak or (notice.code == "possible-groups" and rows.layout.test is None)
    )
    return [dataclasses.replace(notice, leak=None, examples=()) for notice in wanted]
