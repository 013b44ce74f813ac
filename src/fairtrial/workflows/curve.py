"""The steps of `curve`."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairtrial.analysis.doubts import as_they_acted, codes_taken, with_doubts
from fairtrial.analysis.followups.learning_curve import FEWEST_SIZES, checked_sizes, curve_of, relations, rows_needed
from fairtrial.analysis.metric_drafts import WHOLE, Drafts
from fairtrial.core.errors import InputError
from fairtrial.core.held_out import Fits
from fairtrial.core.notices import Failure, Notice, unused
from fairtrial.core.options import CurveOptions, Experiment
from fairtrial.core.plan import Split
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.curve import CurveRecord, RowCurve
from fairtrial.core.results.judged import Fitted, Part
from fairtrial.experiment.job import Job
from fairtrial.experiment.staged import check_steps, length_settings
from fairtrial.metrics.metric import Metric
from fairtrial.splits.outer_inner import can_train, growth_order
from fairtrial.store.prediction_table import stacked
from fairtrial.workflows.one_table import Study, only_table
from fairtrial.workflows.unused_options import unused_without_pairs
from fairtrial.workflows.write_out import Outcome, check_destination, write_out

_TRAINED_IN_STEPS = "boosting,mlp"


def learning_curves(experiment: Experiment, question: CurveOptions) -> Outcome:
    source, options, notices = only_table(experiment)
    over_steps = question.over == "steps"
    if over_steps and options.learners is None:
        options = dataclasses.replace(options, learners=_TRAINED_IN_STEPS)
    if over_steps and str(options.threshold).strip().lower() == "tuned":
        raise InputError(
            "--threshold tuned is for a finished model, and --over steps scores it along the way. Give a number."
        )
    study = Study(source, options, experiment.folder)
    metric, judging = study.first_metric(), study.judging
    _check_goal(question, metric)
    check_destination(options.destination, [experiment.file, *study.inputs])

    sizes, at_size, failures = (_fit_in_steps if over_steps else _fit_on_subsets)(study, question)
    study.notices += [*notices, *_unused_options(study, question, sizes)]
    title = f"curve|{'steps' if over_steps else 'sizes'}:{','.join(map(str, sizes))}"
    largest, comparisons = _judged_across_sizes(study, title, at_size, failures)
    curves = []
    for name in (system.name for system in comparisons[-1].systems):
        curve = curve_of(name, sizes, comparisons, [fits[name] for fits in at_size], metric)
        if not over_steps:
            curve = RowCurve(name, curve.points, rows_needed(sizes, comparisons, name, metric, question.goal, judging))
        curves.append(curve)

    largest = dataclasses.replace(largest, plan=largest.plan | {"over": question.over})
    record = CurveRecord(
        **vars(largest),
        by=tuple(Part(str(size), size, None, (found,)) for size, found in zip(sizes, comparisons, strict=True)),
        curves=tuple(curves),
        relations=relations(sizes, comparisons),
    )

    def predictions() -> Any:
        return stacked("size", dict(zip(sizes, map(study.predictions, at_size), strict=True)))

    return write_out(study.looked_at(record, at_size[-1]), options.destination, predictions)


def _judged_across_sizes(
    study: Study, title: str, at_size: Sequence[Fits], failures: Sequence[Failure]
) -> tuple[Fitted, list[Comparison]]:
    """The result at the largest size, and the first metric at each size, whose verdicts are adjusted across all."""
    largest, judging = study.fitted(title, at_size[-1], failures), study.judging
    keys = [*map(str, range(len(at_size) - 1)), WHOLE]
    drafts = {key: study.draft(study.first_metric(), fits, judging) for key, fits in zip(keys, at_size, strict=True)}
    doubts = study.doubts(at_size[-1])
    found, _ = with_doubts(
        Drafts(0, judging, dict.fromkeys(keys), drafts, as_one_family=True), study.claims, doubts, ()
    )
    comparisons = [found.comparisons[key] for key in keys]

    metrics = (comparisons[-1], *largest.metrics[1:])
    taken = codes_taken([*comparisons, *metrics], found.claims)
    unsaid = taken - {notice.code for notice in largest.warnings if notice.withholds}
    every = (*doubts, *(notice for draft in drafts.values() for notice in draft.notices))
    warnings = [notice for notice in largest.warnings if notice.code not in unsaid]
    warnings += {notice.code: notice for notice in every if notice.code in unsaid}.values()
    warnings = list(as_they_acted(warnings, taken, judging.accept))
    return dataclasses.replace(largest, metrics=metrics, claims=found.claims, warnings=tuple(warnings)), comparisons


def _unused_options(study: Study, question: CurveOptions, sizes: Sequence[int]) -> Iterator[Notice]:
    extrapolates = question.over == "rows" and len(sizes) >= FEWEST_SIZES
    if not extrapolates:
        yield from unused({"--goal": question.goal is not None}, f"the rows needed take {FEWEST_SIZES} --sizes or more")
    if len(study.learners) == 1:
        yield from unused_without_pairs(study.judging, margin_used=extrapolates and question.goal is None)
    if question.over == "steps":
        for name, learner in study.learners.items():
            lengths = {f"The setting {key} of {name}": True for key in length_settings(learner)}
            yield from unused(lengths, "--sizes gives the steps")


def _check_goal(question: CurveOptions, metric: Metric) -> None:
    goal, (low, high) = question.goal, metric.bounds
    if goal is not None and (question.over == "steps" or not (math.isfinite(goal) and low <= goal <= high)):
        raise InputError(
            f"--goal {goal} needs --over rows, and a value that {metric.name} can take ({low:g} to {high:g})."
        )


def _fit_in_steps(study: Study, question: CurveOptions) -> tuple[list[int], list[Fits], list[Failure]]:
    """The sizes, the fits at each, and the failures."""
    sizes = checked_sizes(question.sizes, 1, None)
    for learner in study.learners.values():
        check_steps(learner)
    fits, failures = study.fit([dataclasses.replace(job, kind="steps", steps=tuple(sizes)) for job in study.jobs()])
    at_size: list[Fits] = [
        {name: [fit.variants[at] for fit in learner_fits] for name, learner_fits in fits.items()}
        for at in range(len(sizes))
    ]
    return sizes, at_size, failures


def _fit_on_subsets(study: Study, question: CurveOptions) -> tuple[list[int], list[Fits], list[Failure]]:
    layout, splits = study.dataset.layout, study.schedule.splits
    orders = [growth_order(split.train, layout, study.judging.seed, at) for at, split in enumerate(splits)]
    fewest = [next(size for size in range(1, len(order) + 1) if can_train(layout, order[:size])) for order in orders]
    sizes = checked_sizes(question.sizes, max(2, len(layout.class_names), *fewest), min(map(len, orders)))
    subsets = [
        (at, Split(np.sort(order[:size]), split.test))
        for at, (split, order) in enumerate(zip(splits, orders, strict=True))
        for size in sizes
    ]
    fits, failures = study.fit(
        [Job(name, at, part, "with-training") for at, part in subsets for name in study.learners]
    )
    at_size: list[Fits] = [
        {name: learner_fits[at :: len(sizes)] for name, learner_fits in fits.items()} for at in range(len(sizes))
    ]
    return sizes, at_size, failures
