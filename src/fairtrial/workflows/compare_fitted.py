"""The steps of `compare` on work that is already cross-validated: scikit-learn's scores, or a run's predictions."""

import dataclasses
from pathlib import Path
from typing import Any

from fairtrial.analysis.assemble import Compared, for_each_metric, judged
from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.folds import FoldEvidence, Folds
from fairtrial.analysis.designs.on_fits import FitEvidence, held_out_notices
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.followups.figure_data import run_details
from fairtrial.analysis.run_metrics import run_metrics
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.notices import unused_option
from fairtrial.core.options import CompareOptions
from fairtrial.core.results.facts import OutputFacts
from fairtrial.core.results.judged import About, CompareRecord, Fitted
from fairtrial.files.table import Table
from fairtrial.inputs.fold_scores import fold_scores
from fairtrial.inputs.run_options import as_in_run
from fairtrial.inputs.run_predictions import run_predictions
from fairtrial.inputs.unused_options import FORM_OF_A_TABLE, all_but
from fairtrial.metrics.registry import RESOURCES, wanted_metrics
from fairtrial.store.results import RESULT, is_result, load_record


def on_fold_scores(given: Any, options: CompareOptions) -> CompareRecord:
    found = fold_scores(given, options.scoring, options.folds)
    judging, claims = settled(options.judging, list(found.metrics[0].systems))
    plan, judgings = found.resampling, for_each_metric(judging)
    folds = Folds(found.splits // plan.folds, plan.folds, plan.test_share, plan.in_time)
    drafts = [draft_of(FoldEvidence(one.measure, one.systems, folds), next(judgings)) for one in found.metrics]
    notices = [*found.notices, *all_but(options, ["--folds"], "scikit-learn has already scored the folds")]
    if judging.resamples and not folds.test(judging).resamples:
        notices.append(unused_option(["--resamples"], "this test draws none"))
    fixed_by = {"data": found.digest, "test_share": f"{plan.test_share:.4g}"}
    verdicts = judged(Compared("compare", "method", found.splits, None, fixed_by), drafts, judging, claims, notices)
    data = OutputFacts(format="scikit-learn", references=0, folds=plan.folds, test_share=plan.test_share)
    return CompareRecord(**vars(verdicts), data=data)


def on_run_predictions(table: Table, options: CompareOptions) -> CompareRecord:
    found = run_predictions(table, _result_beside(table))
    held_out, notices = found.held_out, list(found.notices)
    read = [*FORM_OF_A_TABLE, "--positive", "--cost"]
    notices += all_but(options, read, "the predictions of a run say for themselves what their rows are")
    options, remarks = as_in_run(options, found)
    wanted = wanted_metrics(options.scoring.metrics)
    if measured := [name for name in wanted if name in RESOURCES]:
        raise InputError(f"{table.name} does not hold {measured[0]}. The run's own result does.")
    scoring = run_metrics(found, held_out.schedule, wanted, options.scoring)
    judging, claims = settled(options.judging, list(held_out.fits))

    def drafts_by(test: str | None) -> list[Draft]:
        judgings = for_each_metric(dataclasses.replace(judging, test=test))
        return [draft_of(FitEvidence(metric, held_out), next(judgings)) for metric in scoring.metrics]

    drafts = drafts_by(judging.test)
    ran, tested = found.run and found.run.metrics[0], drafts[0].comparison
    # A result names its test, but not whether that was asked for or the default.
    if (
        ran
        and found.whole
        and judging.test is None
        and ran.pairs
        and ran.name == tested.name
        and ran.test != tested.test
    ):
        drafts = drafts_by(ran.test)
    notices += [*remarks, *scoring.notices, *held_out_notices(held_out)]

    schedule, classes, positive = held_out.schedule, scoring.options.classes, scoring.options.positive
    data = OutputFacts(format="predictions", references=1)
    if held_out.about_method:
        data.update({"splits": len(schedule.splits), "test_share": schedule.test_share})
    if positive is not None:
        data["positive"] = classes[positive]
    if held_out.weights is not None:
        data["weighted"] = True
    outputs = [part for name in held_out.fits for part in vars(held_out.joined(name)).values()]
    fixed_by = {"data": digest(*outputs, held_out.weights), "plan": schedule.plan, "groups": held_out.groups}
    about: About = "method" if held_out.about_method else "models"
    rows = held_out.rows if held_out.about_method else len(held_out.layout.rows)
    verdicts = judged(Compared("compare", about, rows, held_out.groups, fixed_by), drafts, judging, claims, notices)
    return CompareRecord(**vars(dataclasses.replace(verdicts, details=run_details(held_out, positive))), data=data)


def _result_beside(table: Table) -> Fitted | None:
    file = Path(table.name).with_name(RESULT)
    record = load_record(file) if table.lines is not None and is_result(file) else None
    return record if isinstance(record, Fitted) else None
