"""`run` on several tables: each is run, and the learners are then ranked across them."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.pool_runs import (
    check_one_task,
    common_measures,
    dataset_names,
    entries_of,
    parts_of,
    ranking_record,
)
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.judging import Judging
from fairtrial.core.options import Execution, Progress
from fairtrial.core.record import Notice, Record
from fairtrial.core.wording import listing
from fairtrial.files.tables.score_tables import score_table
from fairtrial.store.prediction_table import stacked
from fairtrial.workflows.one_table import Study


def run_several(
    studies: Sequence[Study], judging: Judging, execution: Execution, options: Mapping[str, Any]
) -> tuple[Record, Any]:
    """The record, and a function that gives the predictions."""
    names = dataset_names([study.dataset.name for study in studies])
    check_one_task({study.dataset.name: study.dataset.task for study in studies})
    digests = [study.dataset.digest for study in studies]
    if twice := [study.dataset.name for study in studies if digests.count(study.dataset.digest) > 1]:
        raise InputError(f"{listing(twice)} hold the same data, which would count twice. Give it once.")
    if len(studies[0].specs) < 2:
        raise InputError("Ranking across tables needs two learners or more. Add one to --learners.")
    judging, claims = settled(judging, [spec.name for spec in studies[0].specs])

    sizes = [len(study.jobs()) for study in studies]
    outcomes = [
        study.fit(dataclasses.replace(execution, progress=_shifted(execution.progress, sum(sizes[:at]), sum(sizes))))
        for at, study in enumerate(studies)
    ]
    records = [
        study.looked_at(study.record(*outcome), outcome[0], options)
        for study, outcome in zip(studies, outcomes, strict=True)
    ]
    parts = [
        dataclasses.replace(parts_of(record, name)[0], name=name) for name, record in zip(names, records, strict=True)
    ]
    failures = tuple(
        dataclasses.replace(failure, dataset=name)
        for name, record in zip(names, records, strict=True)
        for failure in record.failures
    )
    notices = [
        Notice(notice.code, f"{name}: {notice.message}")
        for name, record in zip(names, records, strict=True)
        for notice in record.warnings
    ]

    tables = {}
    for measure in common_measures(parts):
        entries = entries_of(parts, measure)
        # A learner that lacks a score on any table is not ranked; its failure or warning says why.
        whole = {
            name
            for _, name, _ in entries
            if sum(other == name and not np.isnan(score) for _, other, score in entries) == len(parts)
        }
        if len(whole) > 1:
            tables[measure] = score_table(
                [entry for entry in entries if entry[1] in whole], "", [], drop_incomplete=False
            )
    if not tables:
        causes = [
            f"{failure.learner} failed on split {failure.split} of {failure.dataset}: {failure.error}."
            for failure in failures
        ]
        raise LearnerError(
            " ".join(["Fewer than two learners have a score on every table, so none are ranked.", *causes])
        )
    record = ranking_record(tables, listing(names, 4), judging, claims, notices)

    def predictions() -> Any:
        each = {name: study.predictions(fits) for name, study, (fits, _) in zip(names, studies, outcomes, strict=True)}
        return stacked("dataset", each)

    return dataclasses.replace(record, datasets=tuple(parts), failures=failures), predictions


def _shifted(progress: Progress | None, before: int, total: int) -> Progress | None:
    return None if progress is None else lambda done, _: progress(before + done, total)
