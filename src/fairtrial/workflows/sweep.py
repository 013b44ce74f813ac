"""The steps of `sweep`."""

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairtrial.analysis.doubts import is_about_scores
from fairtrial.analysis.followups.sweep import swept
from fairtrial.core.errors import InputError
from fairtrial.core.learner_spec import LearnerSpec
from fairtrial.core.notices import Notice, unused
from fairtrial.core.options import Experiment, RunOptions, SweepOptions
from fairtrial.core.results.curve import SweepRecord
from fairtrial.experiment.learners.parse import parse_learners, parse_vary
from fairtrial.experiment.learners.resolve import only_varying
from fairtrial.workflows.one_table import Study, only_table
from fairtrial.workflows.write_out import Outcome, check_destination, write_out


def sweep_settings(experiment: Experiment, question: SweepOptions) -> Outcome:
    source, options, notices = only_table(experiment)
    grid = parse_vary(question.vary)
    asked = _one_learner(question.learner, options.learners, experiment.folder)
    spec = dataclasses.replace(asked, grid=grid, budget=None, search=LearnerSpec.search)
    notices += unused({"--budget": options.budget}, "sweep tries every setting of --vary")
    options = dataclasses.replace(options, budget=None)
    study = Study(source, options, experiment.folder, [spec])
    study.notices += [*notices, *_unused_options(options, question, asked)]
    metric, fewest_rows = study.first_metric(), min(len(split.train) for split in study.schedule.splits)
    study.learners[spec.name] = only_varying(study.learners[spec.name], grid, fewest_rows)
    check_destination(options.destination, [experiment.file, *study.inputs])

    fits, failures = study.fit([dataclasses.replace(job, kind="with-candidates") for job in study.jobs()])
    nested = study.fitted("sweep", fits, failures)
    found = swept(
        study.held_out.with_fits(fits),
        nested.metrics[0].systems[0],
        metric,
        study.judging,
        in_doubt=any(map(is_about_scores, nested.warnings)),
    )
    record = study.looked_at(SweepRecord(**vars(nested), curves=(found,)), fits, with_variants=True)
    return write_out(record, options.destination, functools.partial(study.predictions, fits))


def _unused_options(options: RunOptions, question: SweepOptions, spec: LearnerSpec) -> Iterator[Notice]:
    judging = options.judging
    given = {"--baseline": judging.baseline, "--margin": judging.margin}
    yield from unused(given, "sweep asks only which settings are worse than the best")
    yield from unused({f"The grid of {spec.name}": spec.grid is not None}, "--vary gives the settings to try")
    if question.learner is not None and not _is_offered(question.learner, options.learners):
        yield from unused({"--learners": options.learners is not None}, "--learner names the one to sweep")


def _is_offered(learner: Any, offered: Any) -> bool:
    return isinstance(offered, dict) and isinstance(learner, str) and learner in offered


def _one_learner(asked: Any, offered: Any, folder: Path | None) -> LearnerSpec:
    learner = offered if asked is None else asked
    if _is_offered(learner, offered):
        learner = {learner: offered[learner]}
    specs = [] if learner is None else parse_learners(learner, folder)
    if len(specs) != 1:
        raise InputError("sweep varies the settings of one learner. Name it: --learner ridge.")
    return specs[0]
