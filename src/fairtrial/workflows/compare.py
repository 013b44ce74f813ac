"""The steps of `compare`."""

import dataclasses
from typing import Any

from fairtrial.analysis.assemble import for_each_metric, judged
from fairtrial.analysis.claims import settled
from fairtrial.analysis.output_facts import described
from fairtrial.analysis.outputs import OutputComparison, by_level, unpaired_draft
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, unused
from fairtrial.core.options import CompareOptions
from fairtrial.core.results.judged import CompareRecord
from fairtrial.files.outputs.from_sklearn import holds_fold_scores
from fairtrial.files.paths import is_path
from fairtrial.inputs.evaluation.arrange import Arrangement, arrange
from fairtrial.inputs.evaluation.choose_metrics import scorables
from fairtrial.inputs.evaluation.line_up import Evaluation, line_up
from fairtrial.inputs.evaluation.missing_reference import about_missing_reference
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.inputs.evaluation.systems import (
    OneTable,
    check_not_tokens,
    input_paths,
    open_systems,
    output_digest,
    systems_in,
)
from fairtrial.inputs.run_predictions import holds_run_predictions
from fairtrial.inputs.unused_options import unread_on_outputs
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.workflows.ledger import with_looks
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out


def compare_systems(given: Any, options: CompareOptions) -> Outcome:
    roles = options.outputs.roles
    files = input_paths(given, roles.reference)
    check_destination(
        options.destination, [*files, *filter(is_path, (roles.group, roles.by, roles.weight, options.scoring.cost))]
    )
    record = _compared(given, files, options)
    idle = unused({"--override": options.override and record.blind is None}, "no file that was scored is sealed")
    warnings = (*record.warnings, *idle, *unused_force(options.destination))
    return write_out(dataclasses.replace(record, warnings=warnings), options.destination)


def _compared(given: Any, files: list[Any], options: CompareOptions) -> CompareRecord:
    if holds_fold_scores(given):
        from fairtrial.workflows.compare_fitted import on_fold_scores

        return on_fold_scores(given, options)

    roles = options.outputs.roles
    check_not_tokens(given, roles.reference, wanted_metrics(options.scoring.metrics))
    opened = open_systems(given, options.outputs)
    if isinstance(opened, OneTable) and holds_run_predictions(opened.table, roles):
        from fairtrial.workflows.compare_fitted import on_run_predictions

        return on_run_predictions(opened.table, options)
    systems = systems_in(opened, options.outputs) if isinstance(opened, OneTable) else opened
    arranged = arrange(systems, options.outputs, options.folds)
    record = _unpaired(arranged, options) if arranged.options.unpaired else _paired(arranged, options)

    def outputs() -> dict[str, str]:
        return {name: output_digest(runs) for name, runs in systems.items()}

    return with_looks(record, files, outputs, override=options.override)


def _paired(arranged: Arrangement, options: CompareOptions) -> CompareRecord:
    judging, claims = settled(options.judging, list(arranged.systems))
    evaluation = line_up(arranged, options.folds)
    judgings = for_each_metric(dataclasses.replace(judging, bounds=judging.bounds or arranged.bounds))
    if options.oracles and evaluation.folding is not None:
        raise InputError("--oracles is for one test set, and --fold says that there are several. Leave one out.")
    metrics = scorables(evaluation, wanted_metrics(options.scoring.metrics), options.scoring, options.outputs)
    comparisons = [
        OutputComparison(evaluation, metric, next(judgings), options.folds, by_task=options.outputs.by_task)
        for metric in metrics
    ]
    parts, notices = by_level(evaluation, comparisons)
    notices += _notices(arranged, [evaluation], metrics, options)
    compared, data = described(arranged, [evaluation], metrics, options)
    verdicts = judged(compared, [comparison.whole() for comparison in comparisons], judging, claims, notices)

    first, primary = comparisons[0], verdicts.metrics[0]
    oracles = tuple(first.oracles(primary)) if options.oracles else ()
    verdicts = dataclasses.replace(verdicts, details=first.details(primary))
    return CompareRecord(**vars(verdicts), data=data, by=parts, oracles=oracles)


def _unpaired(arranged: Arrangement, options: CompareOptions) -> CompareRecord:
    need_pairs = {"--by": options.outputs.roles.by is not None, "--folds": options.folds, "--oracles": options.oracles}
    for flag, given in need_pairs.items():
        if given:
            raise InputError(
                f"{flag} needs the same items for all systems, and --unpaired says they differ. Leave one out."
            )
    judging, claims = settled(options.judging, list(arranged.systems))
    wanted, judgings = wanted_metrics(options.scoring.metrics), for_each_metric(judging)
    samples = {
        name: line_up(dataclasses.replace(arranged, systems={name: runs})) for name, runs in arranged.systems.items()
    }
    scored = {
        name: {found.metric.name: found for found in scorables(sample, wanted, options.scoring, options.outputs)}
        for name, sample in samples.items()
    }
    common = [metric for metric in next(iter(scored.values())) if all(metric in has for has in scored.values())]
    if not common:
        raise InputError("The samples have no metric in common. Name one with --metric.")
    drafts = [
        unpaired_draft({name: (samples[name], scored[name][metric]) for name in samples}, next(judgings))
        for metric in common
    ]
    metrics = [scored[name][metric] for name in samples for metric in common]
    notices = _notices(arranged, list(samples.values()), metrics, options)
    compared, data = described(arranged, list(samples.values()), metrics, options)
    return CompareRecord(**vars(judged(compared, drafts, judging, claims, notices)), data=data)


def _notices(
    arranged: Arrangement, samples: list[Evaluation], metrics: list[Scorable], options: CompareOptions
) -> list[Notice]:
    of_parts = [notice for sample in samples for notice in sample.notices]
    of_parts += [notice for metric in metrics for notice in metric.notices]
    no_reference = about_missing_reference(arranged.systems, arranged.options.roles)
    return [*no_reference, *arranged.notices, *of_parts, *unread_on_outputs(options, samples[0], metrics)]
