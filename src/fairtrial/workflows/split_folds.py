"""The steps of `split --plan`: the splits that `run` would make, as a file for any other trainer."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.analysis.judge_panels import data_signature, versions
from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice, unused
from fairtrial.core.options import USUAL_SHARES, SplitOptions, TableOptions
from fairtrial.core.plan import Layout, Schedule, plan_argument
from fairtrial.core.results.audit import FoldFacts, Portion, SplitFacts, SplitRecord, Way
from fairtrial.files.folds_file import FOLDS, folds_text
from fairtrial.inputs.dataset.for_audit import parallel_rows
from fairtrial.inputs.given_splits import is_given
from fairtrial.splits.given import by_group, from_splits
from fairtrial.splits.splitter import splitter_for
from fairtrial.store.atomic import check_writable, write_bytes
from fairtrial.workflows.planning import loaded, scheduled


def write_folds(sources: Sequence[Any], folder: Path, options: SplitOptions) -> SplitRecord:
    layout, schedule, row_numbers, notices = _planned(sources, options)
    everything = len(layout.own_rows)
    with_training = schedule.in_time or any(len(one.train) + len(one.test) != everything for one in schedule.splits)
    if with_training and not schedule.in_time and len(schedule.splits) > 1:
        raise InputError(
            f"{FOLDS} lists training rows only for a plan in time, and the splits of {schedule.plan} leave some "
            "rows out of both parts. Give them to run as they are."
        )
    content = folds_text(schedule.splits, row_numbers, with_training=with_training).encode()

    path = folder / FOLDS
    check_writable(path, [*sources, options.rows.roles.group, plan_argument(options.plan, "file")])
    if path.exists() and not options.force and not (path.is_file() and path.read_bytes() == content):
        raise InputError(f"{path} would be overwritten. Choose another --out, or pass --force.")
    write_bytes(path, content)

    idle = {"--shares": options.shares != USUAL_SHARES, "--looks": options.looks}
    plan, tested = schedule.plan, np.unique(np.concatenate([split.test for split in schedule.splits]))
    folds = FoldFacts(str(plan), plan.kind, plan.repeats, len(schedule.splits), with_training, digest(content.decode()))
    facts = SplitFacts((Portion("folds", len(tested), (str(path),)),), _way(layout, schedule), folds)
    return SplitRecord(
        n=everything,
        groups=None if layout.groups is None else len(np.unique(layout.groups)),
        warnings=(*notices, *schedule.notices, *unused(idle, "--plan writes folds, and no sealed parts")),
        signature=data_signature("split", everything, folds),
        seed=options.seed,
        versions=versions(),
        data=facts,
    )


def _planned(sources: Sequence[Any], options: SplitOptions) -> tuple[Layout, Schedule, Ints, Sequence[Notice]]:
    """The layout, its splits, each row's number in its file, and what reading had to say."""
    roles = options.rows.roles
    if roles.target is None or len(sources) > 1:
        files, rows = parallel_rows(sources, options.rows)
        table = files[0].table
        if rows.target is None:
            return *_without_target(rows.layout, table.name, options), table.source_rows() + 1, table.notices
        roles = dataclasses.replace(roles, target=table.usual_target)
    dataset = loaded(sources[0], TableOptions(roles, options.rows.reading), options.plan)
    dataset, schedule = scheduled(dataset, sources[0], options.plan, options.seed)
    # What was said of the features bears on no split.
    notices = [notice for notice in dataset.notices if notice.code != "id-column"]
    return dataset.layout, schedule, dataset.row_numbers, notices


def _without_target(layout: Layout, name: str, options: SplitOptions) -> tuple[Layout, Schedule]:
    if not is_given(options.plan):
        return layout, splitter_for(options.plan)(layout, options.seed, name)
    if isinstance(options.plan, str) and options.plan.strip().lower() == "groups":
        return layout, from_splits("groups", by_group(layout), layout, name)
    raise InputError("With a plan of your own, split needs the column to predict. Pass --target COLUMN.")


def _way(layout: Layout, schedule: Schedule) -> Way:
    if schedule.in_time:
        return "in time"
    if layout.groups is not None:
        return "by group"
    if schedule.plan.given or schedule.plan.kind == "fixed":
        return "as given"
    return "at random" if layout.classes is None else "stratified"
