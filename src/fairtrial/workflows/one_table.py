"""One table with its learners, splits and metrics: checked as a whole, then fitted, then judged."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.held_out import HeldOutPredictions, check_before_fitting, held_out_notices
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.followups.figure_data import run_details
from fairtrial.analysis.judge_panels import judge_panels
from fairtrial.analysis.run_metrics import check_one_target, first_calls_in, run_metrics
from fairtrial.analysis.shared_past import with_shared_past
from fairtrial.analysis.significance import Variance
from fairtrial.analysis.significance_tests import asked_test
from fairtrial.analysis.unstable_fits import if_fits_are_unstable
from fairtrial.checks.run_checks import run_doubts
from fairtrial.core.errors import InputError, LearnerError
from fairtrial.core.factor import distinct
from fairtrial.core.hashing import digest
from fairtrial.core.held_out import Fits, HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.learner_spec import LearnerSpec
from fairtrial.core.notices import Failure, Notice, unused, unused_option
from fairtrial.core.options import Execution, Experiment, RunOptions
from fairtrial.core.plan import plan_argument
from fairtrial.core.results.facts import TableFacts
from fairtrial.core.results.judged import About, Fitted, Part, RunRecord, Truth
from fairtrial.core.results.record import AnyJudged
from fairtrial.experiment.decision import decision_notices, decision_of
from fairtrial.experiment.execution.scheduling import carry_out_all
from fairtrial.experiment.fingerprint import fingerprint
from fairtrial.experiment.fit_facts import fitting_notices, plan_facts, unequal_budgets, without_threshold
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.parse import parse_learners
from fairtrial.experiment.learners.resolve import USUAL_LEARNER, ablated, resolve
from fairtrial.experiment.many_classes import check_classes, check_probabilities, predicted_rows
from fairtrial.experiment.prefitted import prefitted_notices
from fairtrial.experiment.split_data import SplitData, extras_trained_on
from fairtrial.files.truth_file import read_truth
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.dataset.for_audit import rows_of
from fairtrial.inputs.panel import Panel, levels_of_tested
from fairtrial.inputs.positive_class import label_meant_as_one
from fairtrial.metrics.custom import FunctionError
from fairtrial.metrics.failing_row import naming_the_row
from fairtrial.metrics.metric import Measure, Metric
from fairtrial.metrics.registry import RESOURCES, wanted_metrics
from fairtrial.splits.splitter import parse_plan
from fairtrial.store.prediction_table import prediction_table
from fairtrial.workflows.ledger import with_looks
from fairtrial.workflows.planning import loaded, planned
from fairtrial.workflows.unused_options import (
    unused_by_call,
    unused_by_learner,
    unused_on_columns,
    unused_without_pairs,
)


class Study:
    def __init__(
        self,
        source: Any,
        options: RunOptions,
        folder: Path | None = None,
        specs: list[LearnerSpec] | None = None,
        *,
        among_several: bool = False,
    ) -> None:
        """Reads and checks everything, and fits nothing."""
        self.options, table = options, options.table
        self._among_several = among_several
        if options.ablate and options.learners is None:
            specs = parse_learners(USUAL_LEARNER)
        specs = specs or parse_learners(options.learners, folder)
        extras = {spec.name: spec.extra for spec in specs if spec.extra is not None}
        folds = plan_argument(options.plan, "file")
        self.inputs = [source, table.dev_data, table.test_data, options.scoring.cost, folds, *extras.values()]
        self.scored_files = [source if table.test_data is None else table.test_data, table.dev_data]
        wanted, judging = wanted_metrics(options.scoring.metrics, folder), options.judging

        scored = [function for name, function in wanted.items() if name not in RESOURCES]
        own = bool(scored) and None not in scored and all(spec.is_own for spec in specs)
        dataset = loaded(source, table, options.plan, extras, own=own)
        check_one_target(dataset.layout, {"--threshold": options.threshold})
        # Workers are sent the dataset, and need no copy of the cells.
        self.table: Any = dataset.table if options.save_model else None
        dataset = dataclasses.replace(dataset, table=None)
        if options.ablate:
            specs = ablated(specs, options.ablate, dataset)
            shared = {spec.name: rows for rows in dataset.extras.values() for spec in specs}
            dataset = dataclasses.replace(dataset, extras=shared)
            if judging.baseline not in (None, specs[0].name):
                raise InputError(f"--ablate uses the whole {specs[0].name} as the baseline. Leave out --baseline.")
            judging = dataclasses.replace(judging, baseline=specs[0].name)
        self.judging, self.claims = settled(judging, [spec.name for spec in specs])
        check_classes(dataset)
        chosen = options.ablate or table.roles.keep or dataset.gold or any(spec.picks_columns for spec in specs)
        found = planned(dataset, source, options.plan, judging, needs_every_feature=bool(chosen))
        dataset, self.schedule, self._planned = dataclasses.replace(found.dataset, ignored=None), found.schedule, found
        self.dataset = dataset
        check_probabilities(dataset, len(specs) * sum(len(split.test) for split in self.schedule.splits))
        self.scoring = run_metrics(dataset, self.schedule, wanted, options.scoring)
        positive = label_meant_as_one(dataset, self.scoring.options, options.scoring.positive)
        self.learners = {spec.name: resolve(spec, dataset, options.budget, positive) for spec in specs}
        resources = {metric.name for metric in self.scoring.metrics if isinstance(metric, Measure)}
        self.split_data = SplitData(
            dataset,
            self.learners,
            self.scoring.objectives,
            self.judging.seed,
            "model-size" in resources,
            bool(resources),
            decision_of(options.threshold, self.scoring.options, self.scoring.metrics),
        )
        self._best, self._truth_notices = read_truth(source)
        constant = tuple(name for name, learner in self.learners.items() if learner.is_constant)
        self.held_out = HeldOut(
            dataset.name, dataset.truth, dataset.layout, self.schedule, dataset.weights, {}, constant
        )
        for metric in self.scoring.metrics:
            check_before_fitting(metric, self.held_out, self.judging)
        # Tuning calls the metric before there is any prediction of a test row to try it on.
        tunes = any(learner.is_tuned for learner in self.learners.values())
        self._calls_before_fitting = first_calls_in(self.scoring.objectives, self.held_out) if tunes else []
        self._levels = []
        if dataset.levels is not None:
            self._levels = levels_of_tested(dataset.levels, self.held_out, dataset.facts["by"])
        self.notices = [notice for learner in self.learners.values() for notice in prefitted_notices(learner)]
        self.notices += decision_notices(self.split_data.decision, self.scoring.options, self.scoring.metrics)
        self.notices += self._unused_options(specs)
        """What is known before any fit. A command adds the options that it does not use."""

    def _unused_options(self, specs: Sequence[LearnerSpec]) -> Iterator[Notice]:
        options, gold = self.options, self.dataset.gold
        yield from unused_on_columns(options.table.roles, self.dataset)
        for spec in specs:
            yield from unused_by_learner(spec, self.learners[spec.name], options.budget)
        if self.schedule.in_halves and options.plan is not None and parse_plan(options.plan).repeats > 1:
            why = f"--test {self.judging.test} takes only its folds, and makes its own repeats"
            yield unused_option([f"The number of repeats in --plan {options.plan}"], why)
        if not any(isinstance(metric, Metric) for metric in self.scoring.metrics):
            yield from unused({"--oracles": options.oracles, "--oracle-input": gold}, "no metric scores predictions")
        read = {column for learner in self.learners.values() for column in learner.input.columns}
        unread = {f"--oracle-input {predicted}={true}": predicted not in read for predicted, true in gold.items()}
        yield from unused(unread, "no learner reads the predicted column")

    def first_metric(self) -> Metric:
        metric = self.scoring.metrics[0]
        if metric.ideal is not None:
            raise InputError(
                f"The first --metric must say which score is better, and {metric.name} does not. Put another first."
            )
        if not isinstance(metric, Metric):
            raise InputError(
                f"The first --metric must score predictions, and {metric.name} does not. Put another first."
            )
        return metric

    def jobs(self) -> list[Job]:
        splits, in_blocks = self.schedule.splits, self.schedule.in_time and not self.schedule.leaves_one_out
        # A further call of the user's own model may cost money, or change its state. A rule is asked only once anyway.
        looking_ahead = {
            name for name, one in self.learners.items() if in_blocks and (one.rule or not fingerprint(one).user_modules)
        }
        following = [*(split.test for split in splits[1:]), None]
        kind: Literal["with-candidates", "nested"] = "with-candidates" if self.options.oracles else "nested"
        return [
            Job(name, number, split, kind, ahead=following[number] if name in looking_ahead else None)
            for number, split in enumerate(splits)
            for name in self.learners
        ]

    def fit(self, jobs: Sequence[Job] | None = None, execution: Execution | None = None) -> tuple[Fits, list[Failure]]:
        jobs = jobs or self.jobs()
        check_probabilities(self.dataset, sum(predicted_rows(job, self.learners[job.learner]) for job in jobs))
        fits, failures = fits_by_learner(self.split_data, jobs, execution or self.options.execution)
        if not fits:
            raise LearnerError(" ".join(failure_sentence(failure, self.dataset.name) for failure in failures))
        return fits, failures

    def draft(self, metric: Metric | Measure, fits: Fits, judging: Judging) -> Draft:
        return HeldOutPredictions().draft(Panel.of_fits(metric, self.held_out.with_fits(fits)), judging)

    def fitted(self, title: str, fits: Fits, failures: Sequence[Failure]) -> Fitted:
        """What `run`, `curve` and `sweep` all report. `title` opens the signature."""
        return self._judged(title, fits, failures)[0]

    def doubts(self, fits: Fits) -> list[Notice]:
        """The warnings that may bear on a verdict, and what else was known before any fit."""
        return [*self._about_the_rows, *held_out_notices(self.held_out.with_fits(fits)), *self.notices]

    @functools.cached_property
    def _about_the_rows(self) -> list[Notice]:
        dataset, tested = self.dataset, distinct(self.held_out.tested_rows())
        doubts = run_doubts(rows_of(dataset), tested, extras_trained_on(dataset, tested), self._planned.columns)
        # Of a table that `synth` made, it is known that the target follows from the features.
        return [*self._planned.notices, *(one for one in doubts if not (self._best and one.code == "target-leak"))]

    def _judged(self, title: str, fits: Fits, failures: Sequence[Failure]) -> tuple[Fitted, tuple[Part, ...]]:
        dataset, held_out, options = self.dataset, with_shared_past(self.held_out.with_fits(fits)), self.scoring.options
        first_calls = [*self._calls_before_fitting, *first_calls_in(self.scoring.metrics, held_out)]
        notices = [
            *dataset.notices,
            *self._truth_notices,
            *self.schedule.notices,
            *self.scoring.notices,
            *self.doubts(fits),
        ]
        for name, learner_fits in fits.items():
            notices += fitting_notices(dataset, self.learners[name], self.schedule.splits, learner_fits)
        plan = plan_facts(held_out, self.split_data)
        notices += without_threshold(self.split_data.decision, fits)
        notices += unequal_budgets(self.options.budget, plan["learners"])

        data = dataset.facts.copy()
        if options.positive is not None:
            data["positive"] = options.classes[options.positive]
        compared = dataclasses.replace(self._compared(title, held_out, data, notices), first_calls=first_calls)
        readings = if_fits_are_unstable(held_out, plan["learners"])
        try:
            judged = judge_panels(compared, HeldOutPredictions(), self.judging, self.claims, readings=readings)
        except FunctionError:
            self._raise_at_its_row(fits)
            raise
        verdicts = dataclasses.replace(judged.verdicts, details=run_details(held_out, options.positive))
        best = {metric.name: self._best[metric.name] for metric in verdicts.metrics if metric.name in self._best}
        truth = Truth(best=best) if best and data["target"] == "y" else None
        return Fitted(**vars(verdicts), data=data, plan=plan, failures=tuple(failures), truth=truth), judged.by

    def _raise_at_its_row(self, fits: Fits) -> None:
        """The analysis knows only an item's place in some test part."""
        metrics = [metric for metric in self.scoring.metrics if isinstance(metric, Metric)]
        for metric, name in itertools.product(metrics, fits):
            for split, fit in zip(self.schedule.splits, fits[name], strict=False):
                with naming_the_row(self.dataset.row_numbers[split.test], name):
                    metric.merit(fit.items, None)

    def run_record(self, fits: Fits, failures: Sequence[Failure]) -> RunRecord:
        fitted, parts = self._judged("run", fits, failures)
        record = RunRecord(**vars(fitted), by=parts)
        if len(self.learners) == 1:
            record = dataclasses.replace(record, warnings=(*record.warnings, *unused_without_pairs(self.judging)))
        return self.looked_at(record, fits, with_variants=self.options.oracles)

    def looked_at(self, record: AnyJudged, fits: Fits, *, with_variants: bool = False) -> AnyJudged:
        """`with_variants`: each setting was scored on the test rows, so each is a system that was tried."""

        def outputs() -> dict[str, str]:
            return _output_digests({**fits, **_variants_of(fits)} if with_variants else fits)

        record = with_looks(record, self.scored_files, outputs, override=self.options.override)
        if self._among_several:
            return record
        notices = unused_by_call(self.options, sealed=record.blind is not None)
        return dataclasses.replace(record, warnings=(*record.warnings, *notices))

    def predictions(self, fits: Fits) -> Any:
        return prediction_table(self.dataset, self.schedule.splits, fits)

    def _compared(self, title: str, held_out: HeldOut, data: TableFacts, notices: list[Notice]) -> Compared[Panel]:
        cost, schedule, roles = self.scoring.options.cost, self.schedule, self.options.table.roles
        decision, fit_weights = self.split_data.decision, self.dataset.fit_weights
        given = [rows for split in schedule.splits for rows in (split.pool, split.test)] if schedule.plan.given else []
        fixed_by = {
            "data": self.dataset.digest,
            "plan": schedule.plan,
            "splits": digest(*given) if given else None,
            **{key: data.get(key) for key in ("group", "time", "weight", "positive")},
            "cost": None if cost is None else digest(cost),
            "gap": f"{roles.gap:g}" if roles.gap else None,
            "window": roles.window and f"{roles.window:g}",
            "fit-weight": None if fit_weights is None else digest(fit_weights),
            "budget": self.options.budget,
            "threshold": decision and decision.as_asked,
        }
        about: About = "method" if self.held_out.about_method else "models"
        panels, n = [Panel.of_fits(metric, held_out) for metric in self.scoring.metrics], len(self.dataset.layout.rows)
        return Compared(panels, title, about, n, held_out.groups, fixed_by, notices, self._levels)


def only_table(experiment: Experiment) -> tuple[Any, RunOptions, list[Notice]]:
    """For `curve` and `sweep`, which report the keys of an experiment file that only `run` has."""
    (source, options), *others = experiment.tables
    if others:
        raise InputError("curve and sweep work on one table at a time. Give one.")
    if (test := asked_test(options.judging)) and test.variance is Variance.HALVES:
        raise InputError(f"--test {test.name} belongs to run. Leave it out here.")
    for_run = {
        "--save-model": options.save_model,
        "--oracles": options.oracles,
        "--changes": options.changes,
        "--oracle-input": options.table.roles.oracle_input,
        "--by": options.table.roles.by is not None,
        "--ablate": options.ablate,
    }
    notices = unused(for_run, "only run has that")
    table = dataclasses.replace(options.table, roles=dataclasses.replace(options.table.roles, by=None))
    return source, dataclasses.replace(options, table=table, ablate=(), oracles=False, save_model=None), notices


def fits_by_learner(split_data: SplitData, jobs: Sequence[Job], execution: Execution) -> tuple[Fits, list[Failure]]:
    """A learner has either all of its fits or a failure."""
    done, learners = carry_out_all(split_data, jobs, execution), dict.fromkeys(job.learner for job in jobs)
    fits = {
        name: [done.fits[job] for job in jobs if job.learner == name] for name in learners if name not in done.failures
    }
    return fits, [done.failures[name] for name in learners if name in done.failures]


def failure_sentence(failure: Failure, table: str | None) -> str:
    return f"{failure.learner} failed on split {failure.split} of {table}: {failure.error}."


def _variants_of(fits: Fits) -> Fits:
    return {
        f"{name} {variant.chosen}": [fit.variants[at] for fit in learner_fits]
        for name, learner_fits in fits.items()
        for at, variant in enumerate(learner_fits[0].variants)
    }


def _output_digests(fits: Fits) -> dict[str, str]:
    return {
        name: digest(*(part for fit in learner_fits for part in (fit.items.predicted, fit.items.probabilities)))
        for name, learner_fits in fits.items()
    }
