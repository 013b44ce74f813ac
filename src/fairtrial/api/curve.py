"""`fairtrial.curve` and `fairtrial.sweep`."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from fairtrial.analysis.claims import outcomes
from fairtrial.analysis.followups.learning_curve import checked_sizes, curves_of, relations, rows_needed
from fairtrial.analysis.followups.sweep import swept
from fairtrial.analysis.verdicts import judge
from fairtrial.api.options import parsed
from fairtrial.api.result import Result
from fairtrial.api.write_out import check_outputs, deliver
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import Judging
from fairtrial.core.options import Execution
from fairtrial.core.plan import Split
from fairtrial.core.predictions import Fit
from fairtrial.core.raw_options import CurveOptions, RunOptions, SweepOptions, checked
from fairtrial.core.record import Part
from fairtrial.experiment.fit_one import Job
from fairtrial.experiment.learners.parse import parse_learners
from fairtrial.experiment.learners.resolve import only_varying
from fairtrial.experiment.staged import check_steps
from fairtrial.experiment.tuning.parse_vary import parse_vary
from fairtrial.files.experiment_file import experiment_of
from fairtrial.metrics.metric import Metric
from fairtrial.splits.nested_subsets import growth_order
from fairtrial.splits.outer_inner import can_train
from fairtrial.workflows.one_table import Study, with_target


def curve(X: Any, y: Any = None, **options: Unpack[CurveOptions]) -> Result:
    """Score against training size (or `over="steps"`): would more data help, and how much would it take?

    It takes the keywords of `run`, and `sizes`, `goal` and `over`.

    >>> from sklearn.datasets import load_iris
    >>> result = curve(*load_iris(return_X_y=True), learners="knn:k=1", sizes=[6, 30, 120])
    >>> [point["size"] for point in result.to_dict()["curves"][0]["points"]]
    [6, 30, 120]
    """
    given = with_target(checked(options, CurveOptions, "curve"), y)
    steps = choose(given.get("over", "rows"), ("rows", "steps"), "There is no --over") == "steps"
    source, merged, folder = _one_table(X, y, given)
    study = Study(
        source,
        cast(RunOptions, ({"learners": "boosting,mlp"} if steps else {}) | merged),
        parsed(Judging, merged),
        folder,
    )
    metric, goal, layout, splits = _primary(study), given.get("goal"), study.dataset.layout, study.schedule.splits
    if goal is not None and (steps or not (math.isfinite(goal) and metric.bounds[0] <= goal <= metric.bounds[1])):
        raise InputError(
            f"--goal {goal} needs --over rows, and a value that {metric.name} can take ({metric.bounds[0]:g} "
            f"to {metric.bounds[1]:g})."
        )
    check_outputs(merged, [X, *study.inputs])
    names = list(study.split_data.learners)
    if steps:
        sizes = checked_sizes(given.get("sizes"), 1, None)
        for learner in study.split_data.learners.values():
            check_steps(learner)
        jobs = [Job(name, at, split, "steps", tuple(sizes)) for at, split in enumerate(splits) for name in names]
    else:
        orders = [growth_order(split.train, layout, study.judging.seed, at) for at, split in enumerate(splits)]
        least = max(
            2,
            *(next(size for size in range(1, len(order) + 1) if can_train(layout, order[:size])) for order in orders),
            len(layout.class_names),
        )
        sizes = checked_sizes(given.get("sizes"), least, min(map(len, orders)))
        parts = [
            (at, Split(np.sort(order[:size]), split.test))
            for at, (split, order) in enumerate(zip(splits, orders, strict=True))
            for size in sizes
        ]
        jobs = [Job(name, at, part, "with-training") for at, part in parts for name in names]

    fits, failures = study.fit(parsed(Execution, cast(RunOptions, merged)), jobs)
    at_size = [
        {name: [fit.variants[at] for fit in own] if steps else own[at :: len(sizes)] for name, own in fits.items()}
        for at in range(len(sizes))
    ]
    comparisons = judge([study.comparison.draft(metric, own, study.judging) for own in at_size], study.judging)
    curves = curves_of(sizes, comparisons, {name: [_costs(metric, own[name]) for own in at_size] for name in fits})
    for own in [] if steps else curves:
        own["needed"] = rows_needed(sizes, comparisons, own["name"], metric, goal, study.judging)
    record = study.record(at_size[-1], failures)
    record = dataclasses.replace(
        record,
        kind="curve",
        signature=record.signature.replace(
            "fairtrial-run", f"fairtrial-curve|{'steps' if steps else 'sizes'}:{','.join(map(str, sizes))}", 1
        ),
        metrics=(comparisons[-1], *record.metrics[1:]),
        claims=outcomes(study.claims, comparisons[-1], study.judging.alpha),
        plan=record.plan | {"over": "steps" if steps else "rows"},
        by=tuple(
            Part(str(size), size, None, (comparison,)) for size, comparison in zip(sizes, comparisons, strict=True)
        ),
        curves=tuple(curves),
        relations=relations(sizes, comparisons),
    )
    return deliver(
        study.looked_at(record, at_size[-1], merged),
        merged,
        lambda: study.predictions_by("size", dict(zip(sizes, at_size, strict=True))),
    )


def _costs(metric: Metric, fits: Sequence[Fit]) -> dict[str, Any]:
    on_training = [metric.merit(variant.items, None) for fit in fits for variant in fit.variants]
    training = np.mean(on_training) * (1 if metric.higher_is_better else -1) if on_training else None
    return {"train_score": training, "fit_time": float(np.mean([fit.resources["fit-time"] for fit in fits]))}


def sweep(X: Any, y: Any = None, **options: Unpack[SweepOptions]) -> Result:
    """Score against one or two settings of a learner: does the result hang on one value?

    It takes the keywords of `run`, and `learner` and `vary`.

    >>> from sklearn.datasets import load_iris
    >>> result = sweep(*load_iris(return_X_y=True), learner="knn", vary={"k": [1, 9, 75]})
    >>> result.to_dict()["curves"][0]["robust"]
    {'k': [1, 9]}
    """
    given = with_target(checked(options, SweepOptions, "sweep"), y)
    source, merged, folder = _one_table(X, y, given)
    grid, offered = parse_vary(given.get("vary")), merged.get("learners")
    learner = given.get("learner", offered)
    if isinstance(offered, dict) and isinstance(learner, str) and learner in offered:
        learner = {learner: offered[learner]}
    specs = parse_learners(learner, folder) if learner is not None else []
    if len(specs) != 1:
        raise InputError("sweep varies the settings of one learner. Name it: --learner ridge.")
    study = Study(
        source, cast(RunOptions, merged), parsed(Judging, merged), folder, [dataclasses.replace(specs[0], grid=grid)]
    )
    name, metric = specs[0].name, _primary(study)
    study.split_data.learners[name] = only_varying(
        study.split_data.learners[name], grid, min(len(split.train) for split in study.schedule.splits)
    )
    check_outputs(merged, [X, *study.inputs])

    fits, failures = study.fit(
        parsed(Execution, cast(RunOptions, merged)),
        [Job(name, at, split, "with-candidates") for at, split in enumerate(study.schedule.splits)],
    )
    record = study.record(fits, failures)
    found = swept(name, fits[name], record.metrics[0].systems[0], study.comparison, metric, study.judging)
    record = dataclasses.replace(
        record, kind="sweep", signature=record.signature.replace("fairtrial-run", "fairtrial-sweep", 1), curves=(found,)
    )
    return deliver(study.looked_at(record, fits, merged), merged, lambda: study.predictions(fits))


def _one_table(X: Any, y: Any, given: Any) -> tuple[Any, dict[str, Any], Path | None]:
    experiment = experiment_of(X, in_list=y is None)
    (source, own), *others = experiment.tables
    merged = experiment.options | own | given
    if others:
        raise InputError("curve and sweep work on one table at a time. Give one.")
    if unfit := [key for key in ("save_model", "oracles", "oracle_input") if given.get(key)] + ["test conservative"] * (
        merged.get("test") == "conservative"
    ):
        raise InputError(f"--{unfit[0].replace('_', '-')} belongs to run. Leave it out here.")
    return (
        source,
        {key: value for key, value in merged.items() if key not in ("save_model", "oracles")},
        experiment.folder,
    )


def _primary(study: Study) -> Metric:
    metric = study.scoring.metrics[0]
    if not isinstance(metric, Metric):
        raise InputError(f"The first --metric must score predictions, and {metric.name} does not. Put another first.")
    return metric
