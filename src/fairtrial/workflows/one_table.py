"""One table with its learners, splits and metrics: checked as a whole, then fitted, then judged."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from fairtrial.analysis.assemble import Compared, for_each_metric, record_of
from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.on_fits import Fits, LearnerComparison
from fairtrial.analysis.followups.figure_data import run_details
from fairtrial.analysis.run_metrics import scoring_for
from fairtrial.checks.run_checks import run_warnings
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.hashing import digest
from fairtrial.core.judging import Judging
from fairtrial.core.learner_spec import LearnerSpec
from fairtrial.core.options import Execution
from fairtrial.core.raw_options import RunOptions
from fairtrial.core.record import Failure, Record
from fairtrial.experiment.execution.scheduling import carry_out_all
from fairtrial.experiment.fit_one import Job
from fairtrial.experiment.fit_warnings import fitting_notices
from fairtrial.experiment.learners.parse import parse_learners
from fairtrial.experiment.learners.resolve import resolve
from fairtrial.experiment.split_data import SplitData
from fairtrial.files.cost_file import read_costs
from fairtrial.files.truth_file import read_truth
from fairtrial.files.values.classes import positive_position
from fairtrial.inputs.dataset.for_audit import rows_of
from fairtrial.inputs.dataset.load import load_dataset
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import RESOURCES, wanted_metrics
from fairtrial.splits.checked_plan import schedule
from fairtrial.splits.outer_inner import INNER_FOLDS, unit_count
from fairtrial.store.prediction_table import prediction_table, stacked
from fairtrial.workflows.ledger import with_looks

Given = TypeVar("Given", bound=RunOptions)


def with_target(options: Given, y: Any) -> Given:
    if y is not None:
        if "target" in options:
            raise InputError("Both y and target are given. Give one of them.")
        options["target"] = y
    return options


class Study:
    def __init__(
        self,
        source: Any,
        options: RunOptions,
        judging: Judging,
        folder: Path | None = None,
        specs: list[LearnerSpec] | None = None,
    ) -> None:
        """Reads and checks everything, and fits nothing."""
        self.oracles = bool(options.get("oracles"))
        self.specs = specs or parse_learners(options.get("learners"), folder)
        self.inputs = [
            source,
            *map(options.get, ("dev_data", "test_data", "cost")),
            *(spec.extra for spec in self.specs),
        ]
        self.scored_files = [options.get("test_data", source), options.get("dev_data")]
        self.judging, self.claims = settled(judging, [spec.name for spec in self.specs])
        wanted = wanted_metrics(options.get("metrics"), folder)
        self.dataset = dataset = load_dataset(
            source, options, {spec.name: spec.extra for spec in self.specs if spec.extra is not None}
        )
        plan = options.get("plan", "5x2" if self.judging.test == "5x2" and dataset.layout.test is None else None)
        self.schedule = schedule(
            plan, dataset.layout, self.judging.seed, dataset.name, halves=self.judging.test == "conservative"
        )
        self.scoring = scoring_for(dataset, self.schedule, wanted, self._metric_options(options))
        learners = {spec.name: resolve(spec, dataset) for spec in self.specs}
        sized = any(metric.name == "model-size" for metric in self.scoring.metrics)
        timed = any(metric.name in RESOURCES for metric in self.scoring.metrics)
        self.split_data = SplitData(dataset, learners, self.scoring.objectives, self.judging.seed, sized, timed)
        self._best, self._truth_notices = read_truth(source)
        constant = [
            name for name, learner in learners.items() if type(learner.recipe.estimator).__name__.startswith("Dummy")
        ]
        self.comparison = LearnerComparison(dataset, self.schedule, constant)
        for metric in self.scoring.metrics:
            self.comparison.check(metric, self.judging)

    def _metric_options(self, options: RunOptions) -> MetricOptions:
        layout, lower = self.dataset.layout, bool(options.get("lower_is_better"))
        if layout.classes is None:
            for flag in ("positive", "cost"):
                if flag in options:
                    raise InputError(
                        f"--{flag} is about classes, but the task is regression. "
                        "Leave it out, or pass --task classification."
                    )
            return MetricOptions(lower_is_better=lower)
        positive = positive_position(layout.class_names, layout.classes[layout.rows], options.get("positive"))
        cost = read_costs(options["cost"], layout.class_names) if "cost" in options else None
        return MetricOptions(layout.class_names, positive, cost, lower_is_better=lower)

    def jobs(self) -> list[Job]:
        kind: Literal["with-candidates", "nested"] = "with-candidates" if self.oracles else "nested"
        return [
            Job(name, number, split, kind)
            for number, split in enumerate(self.schedule.splits)
            for name in self.split_data.learners
        ]

    def fit(self, execution: Execution, jobs: Sequence[Job] | None = None) -> tuple[Fits, list[Failure]]:
        jobs = jobs or self.jobs()
        queue = carry_out_all(self.split_data, jobs, execution)
        failures = [queue.failures[name] for name in self.split_data.learners if name in queue.failures]
        fits = {
            name: [queue.fits[job] for job in jobs if job.learner == name]
            for name in self.split_data.learners
            if name not in queue.failures
        }
        if not fits:
            raise LearnerError(
                " ".join(
                    f"{failure.learner} failed on split {failure.split} of {self.dataset.name}: {failure.error}."
                    for failure in failures
                )
            )
        return fits, failures

    def record(self, fits: Fits, failures: Sequence[Failure]) -> Record:
        dataset, splits, learners = self.dataset, self.schedule.splits, self.split_data.learners
        judgings = for_each_metric(self.judging)
        drafts = [self.comparison.draft(metric, fits, next(judgings)) for metric in self.scoring.metrics]
        notices = [
            *dataset.notices,
            *run_warnings(rows_of(dataset)),
            *self._truth_notices,
            *self.schedule.notices,
            *self.scoring.notices,
            *self.comparison.notices(fits),
            *(notice for name, own in fits.items() for notice in fitting_notices(dataset, learners[name], splits, own)),
        ]
        record = record_of(self.subject(), drafts, self.judging, self.claims, notices)
        best = {
            metric.name: self._best[metric.name]
            for metric in record.metrics
            if metric.name in self._best and dataset.facts["target"] == "y"
        }
        details = run_details(dataset, splits, fits, self.scoring.options.positive)
        return dataclasses.replace(
            record,
            plan=self.plan_facts(),
            failures=tuple(failures),
            truth={"best": best} if best else {},
            details=details,
        )

    def looked_at(self, record: Record, fits: Fits, options: Mapping[str, Any]) -> Record:
        def outputs() -> dict[str, str]:
            """A sweep's settings are systems that were tried, too."""
            every = dict(fits)
            for name, own in fits.items() if record.kind == "sweep" or self.oracles else ():
                every |= {
                    f"{name} {variant.chosen}": [fit.variants[at] for fit in own]
                    for at, variant in enumerate(own[0].variants)
                }
            return {
                name: digest(*(part for fit in own for part in (fit.items.predicted, fit.items.probabilities)))
                for name, own in every.items()
            }

        return with_looks(record, self.scored_files, outputs, options)

    def predictions(self, fits: Fits) -> Any:
        return prediction_table(self.dataset, self.schedule.splits, fits)

    def predictions_by(self, column: str, parts: Mapping[Any, Fits]) -> Any:
        return stacked(column, {key: self.predictions(fits) for key, fits in parts.items()})

    def subject(self) -> Compared:
        dataset, options = self.dataset, self.scoring.options
        positive = None if options.positive is None else options.classes[options.positive]
        data = dataset.facts | ({} if positive is None else {"positive": positive})
        fixed_by = {
            "data": dataset.digest,
            "plan": self.schedule.plan,
            **{role: dataset.facts.get(role) for role in ("group", "time", "weight")},
            "positive": positive,
            "cost": None if options.cost is None else digest(options.cost),
        }
        about_method = self.comparison.about_method
        return Compared(
            "run",
            "method" if about_method else "models",
            len(dataset.layout.rows),
            self.comparison.groups,
            data,
            fixed_by,
        )

    def plan_facts(self) -> dict[str, Any]:
        plan, layout = self.schedule.plan, self.dataset.layout
        tested = np.unique(np.concatenate([split.test for split in self.schedule.splits]))
        return {
            "name": str(plan),
            **dataclasses.asdict(plan),
            "splits": len(self.schedule.splits),
            "tested": [len(tested), None if layout.groups is None else unit_count(layout, tested)],
            "inner_folds": INNER_FOLDS,
            "tuned_on": self.scoring.objectives[0].name,
            "learners": {name: learner.description(self.dataset) for name, learner in self.split_data.learners.items()},
        }
