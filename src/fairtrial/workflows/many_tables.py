"""The steps of `run` on several tables: each is run, and the learners are then ranked across them."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.analysis.across_datasets import (
    check_one_task,
    common_measures,
    dataset_names,
    on_table,
    ranking_record,
    scores_on_datasets,
)
from fairtrial.analysis.claims import Claim, settled
from fairtrial.analysis.doubts import is_about_scores
from fairtrial.analysis.significance import Situation
from fairtrial.analysis.significance_tests import asked_test, suiting
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.held_out import Fits
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Failure, Notice
from fairtrial.core.options import Execution, Experiment, Progress, RunOptions
from fairtrial.core.results.judged import RankRecord, RunRecord, TablePart
from fairtrial.core.wording import listing
from fairtrial.inputs.dataset_scores import dataset_panel
from fairtrial.store.prediction_table import stacked
from fairtrial.workflows.ledger import with_declaration
from fairtrial.workflows.one_table import Study, failure_sentence
from fairtrial.workflows.unused_options import unused_by_call
from fairtrial.workflows.write_out import Outcome, check_destination, write_out


def run_on_tables(experiment: Experiment) -> Outcome:
    shared, tables, judging = experiment.shared, experiment.tables, experiment.shared.judging
    # A test that suits data sets is for the ranking, and any other for each table.
    if asked_test(judging) in suiting([Situation.DATASETS]):
        each = dataclasses.replace(judging, test=None)
        tables = [(source, dataclasses.replace(options, judging=each)) for source, options in tables]
    else:
        judging = dataclasses.replace(judging, test=None)
    studies = [Study(source, options, experiment.folder, among_several=True) for source, options in tables]
    check_destination(shared.destination, [experiment.file, *(path for study in studies for path in study.inputs)])
    _check(studies, shared)
    judging, claims = settled(judging, list(studies[0].learners))

    fitted = _fit_all(studies, shared.execution)
    names = dataset_names([study.dataset.name for study in studies])
    records = {name: study.run_record(*found) for name, study, found in zip(names, studies, fitted, strict=True)}
    asked = dataclasses.replace(shared, override=any(options.override for _, options in tables))
    notices = unused_by_call(asked, sealed=any(record.blind is not None for record in records.values()))
    ranking = _ranking(records, judging, claims)
    record = with_declaration(dataclasses.replace(ranking, warnings=(*ranking.warnings, *notices)), experiment)

    def predictions() -> Any:
        each = (study.predictions(fits) for study, (fits, _) in zip(studies, fitted, strict=True))
        return stacked("dataset", dict(zip(names, each, strict=True)))

    return write_out(record, shared.destination, predictions)


def _check(studies: Sequence[Study], options: RunOptions) -> None:
    for_one_table = {
        "--save-model": options.save_model,
        "--oracles": options.oracles,
        "--changes": options.changes,
        "--oracle-input": options.table.roles.oracle_input,
        "--by": any(study.dataset.levels is not None for study in studies),
        "--ablate": any(study.options.ablate for study in studies),
    }
    for flag, given in for_one_table.items():
        if given:
            raise InputError(f"{flag} is for one table. Run that table on its own.")
    check_one_task({study.dataset.name: study.dataset.task for study in studies})
    digests = [study.dataset.digest for study in studies]
    if twice := [study.dataset.name for study in studies if digests.count(study.dataset.digest) > 1]:
        raise InputError(f"{listing(twice)} hold the same data, which would count twice. Give it once.")
    if len(studies[0].learners) < 2:
        raise InputError("Ranking across tables needs two learners or more. Add one to --learners.")


def _fit_all(studies: Sequence[Study], execution: Execution) -> list[tuple[Fits, list[Failure]]]:
    """Progress counts through all the tables."""
    sizes, fitted = [len(study.jobs()) for study in studies], []
    for at, study in enumerate(studies):
        progress = _shifted(execution.progress, sum(sizes[:at]), sum(sizes))
        fitted.append(study.fit(execution=dataclasses.replace(execution, progress=progress)))
    return fitted


def _shifted(progress: Progress | None, before: int, total: int) -> Progress | None:
    return None if not progress else lambda done, _: progress(before + done, total)


def _ranking(records: Mapping[str, RunRecord], judging: Judging, claims: Sequence[Claim]) -> RankRecord:
    parts, failures, notices = [], list[Failure](), list[Notice]()
    for name, record in records.items():
        parts.append(TablePart(name, record.n, record.groups, record.metrics, record.data, record.plan))
        failures += (dataclasses.replace(failure, dataset=name) for failure in record.failures)
        for notice in record.warnings:
            # A doubt about one table's own test does not reach the ranking, which reads only its scores.
            passed_on = notice.as_note() if notice.withholds and not is_about_scores(notice) else notice
            notices.append(dataclasses.replace(passed_on, message=f"{name}: {notice.message}", count=None))

    results, tables = list(map(on_table, parts)), []
    for measure in common_measures(results):
        found = scores_on_datasets(results, measure)
        # A learner that lacks a score on any table is not ranked; its failure or warning says why.
        whole = np.bincount(found.system.codes, ~np.isnan(found.scores)) == len(parts)
        if whole.sum() > 1:
            tables.append(dataset_panel(found.take(np.flatnonzero(whole[found.system.codes])), measure, ""))
    if not tables:
        causes = [failure_sentence(failure, failure.dataset) for failure in failures]
        raise LearnerError(
            " ".join(["Fewer than two learners have a score on every table, so none are ranked.", *causes])
        )
    ranking = ranking_record(tables, listing(records, 4), judging, claims, notices)
    return dataclasses.replace(ranking, datasets=tuple(parts), failures=tuple(failures))
