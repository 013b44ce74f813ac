"""`run --oracles` and `--oracle-input`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from fairtrial.analysis.designs.on_fits import Fits
from fairtrial.analysis.followups.oracles import best_per_item, best_variant, oracle
from fairtrial.core.options import Execution
from fairtrial.core.plan import Split
from fairtrial.core.predictions import Fit
from fairtrial.core.record import Notice, Record
from fairtrial.experiment.execution.scheduling import carry_out_all
from fairtrial.experiment.fit_one import Job
from fairtrial.inputs.dataset.features import with_gold
from fairtrial.splits.outer_inner import can_train
from fairtrial.workflows.one_table import Study


def with_oracles(record: Record, study: Study, fits: Fits, execution: Execution) -> Record:
    metric, dataset, splits = study.scoring.objectives[0], study.dataset, study.schedule.splits
    judged = next((own for own in record.metrics if own.name == metric.name), None)
    if judged is None or not (study.oracles or dataset.gold):
        return record
    weights = [None if dataset.weights is None else dataset.weights[split.test] for split in splits]
    learning = [name for name in fits if study.split_data.learners[name].intake.columns]
    found: list[dict[str, Any]] = []
    notices: list[Notice] = []

    def add(kind: str, name: str | None, own: Sequence[Fit]) -> None:
        (system,) = study.comparison.draft(
            metric, {"": own}, dataclasses.replace(study.judging, baseline=None)
        ).comparison.systems
        found.extend(oracle(kind, name, judged, system.score, system.split_scores))

    def refitted(kind: str, jobs: list[Job], on: Any = dataset) -> dict[str, list[Fit]]:
        queue = carry_out_all(study.split_data.on(on), jobs, execution)
        notices.extend(
            Notice("no-oracle", f"{name} has no {kind} oracle: {failure.error}.")
            for name, failure in queue.failures.items()
        )
        return {
            name: [queue.fits[job] for job in jobs if job.learner == name]
            for name in dict.fromkeys(job.learner for job in jobs)
            if name not in queue.failures
        }

    if study.oracles:
        for name in fits:
            if fits[name][0].variants:
                add(
                    "tuned-on-test",
                    name,
                    [
                        best_variant(metric, fit, own, with_own=True)
                        for fit, own in zip(fits[name], weights, strict=True)
                    ],
                )
        if all(len(split.test) > 1 and can_train(dataset.layout, split.test) for split in splits):
            jobs = [
                Job(name, at, Split(split.test, split.test), "capacity")
                for at, split in enumerate(splits)
                for name in learning
                if not study.split_data.learners[name].rule
            ]
            for name, own in refitted("trained-on-test", jobs).items():
                add(
                    "trained-on-test",
                    name,
                    [best_variant(metric, fit, each, with_own=False) for fit, each in zip(own, weights, strict=True)],
                )
        else:
            notices.append(
                Notice(
                    "no-oracle",
                    "There is no trained-on-test oracle: a test part has too few rows or classes to train on.",
                )
            )
        picked = [
            best_per_item(metric, [own[at].items for own in fits.values()], weights[at]) for at in range(len(splits))
        ]
        if all(picked):
            add("best-per-item", None, [Fit(items, {}) for items in picked if items])
    if dataset.gold:
        users = [name for name in learning if set(dataset.gold) & set(study.split_data.learners[name].intake.columns)]
        jobs = [Job(name, at, split) for at, split in enumerate(splits) for name in users]
        for name, own in refitted(
            "gold-input", jobs, dataclasses.replace(dataset, inputs=with_gold(dataset.inputs, dataset.gold))
        ).items():
            add("gold-input", name, own)
    return dataclasses.replace(record, oracles=tuple(found), warnings=(*record.warnings, *notices))
