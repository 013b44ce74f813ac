"""The steps of a race on finished scores, which shows what a real one would save."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from fairtrial.analysis.claims import settled
from fairtrial.analysis.missing_items import about_missing, missing_in
from fairtrial.analysis.race import Rules, run_race
from fairtrial.analysis.race_record import race_record
from fairtrial.core.errors import InputError
from fairtrial.core.notices import unused, unused_option
from fairtrial.core.options import CompareOptions, RaceOptions
from fairtrial.core.results.judged import RaceRecord
from fairtrial.files.outputs.from_sklearn import holds_fold_scores
from fairtrial.inputs.evaluation.arrange import arrange, with_implied_samples
from fairtrial.inputs.evaluation.bounded_scores import bounded_scores
from fairtrial.inputs.evaluation.choose_metrics import scorables
from fairtrial.inputs.evaluation.line_up import line_up
from fairtrial.inputs.evaluation.systems import OneTable, input_paths, open_systems, output_digest, systems_in
from fairtrial.inputs.run_predictions import holds_run_predictions
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.workflows.compare_steps import input_notices
from fairtrial.workflows.ledger import with_looks
from fairtrial.workflows.write_out import check_destination

_NOT_ITEMS = "A race needs scores on independent items, and these are from cross-validation. Use compare."


def replayed(given: Any, options: RaceOptions) -> RaceRecord:
    if isinstance(given, Mapping) and any(map(callable, given.values())):
        raise InputError("A race of functions needs items to call them on. Give those too: race(systems, items).")
    if holds_fold_scores(given):
        raise InputError(_NOT_ITEMS)
    wanted = wanted_metrics(options.scoring.metrics)
    outputs = with_implied_samples(options.outputs, wanted)
    files = input_paths(given, outputs.roles.reference)
    check_destination(options.destination, files)
    opened = open_systems(given, outputs)
    if isinstance(opened, OneTable) and holds_run_predictions(opened.table, outputs.roles):
        raise InputError(_NOT_ITEMS)
    systems = systems_in(opened, outputs) if isinstance(opened, OneTable) else opened
    arranged = arrange(systems, outputs, None, wanted)
    evaluation = line_up(arranged)
    first, *others = scorables(evaluation, wanted, options.scoring, outputs)
    measure, scores = bounded_scores(evaluation, first, options.judging.bounds or arranged.bounds)

    judging, claims = settled(options.judging, list(scores))
    rules = Rules(list(scores), len(next(iter(scores.values()))), measure, judging, claims, options.budget)
    finish = run_race(rules, lambda names, places: np.array([scores[name][places] for name in names]))

    notices = input_notices(arranged, [evaluation], [first], CompareOptions(outputs))
    notices += unused({"--jobs": options.jobs, "--timeout": options.timeout}, "a replay makes no calls")
    if len(wanted) > 1 or len(outputs.roles.value) > 1:
        notices.append(unused_option([other.metric.name for other in others], "a race has one metric"))
    record = race_record(rules, finish, notices, replayed=True)
    if missing := missing_in([evaluation]):
        gaps = about_missing(
            missing, record.metrics, zero=outputs.missing == "zero", judged=bool(evaluation.references)
        )
        record = dataclasses.replace(record, warnings=(*gaps, *record.warnings))
    return with_looks(
        record, files, lambda: {name: output_digest(runs) for name, runs in systems.items()}, override=False
    )
