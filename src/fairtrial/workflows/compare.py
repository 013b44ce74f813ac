"""The steps of `compare`."""

import dataclasses
import functools
from typing import Any

from fairtrial.analysis.assemble import for_each_metric, judged
from fairtrial.analysis.claims import settled
from fairtrial.analysis.frontier import cost_among, frontier
from fairtrial.analysis.output_facts import described
from fairtrial.analysis.outputs import OutputComparison, by_level, unpaired_draft
from fairtrial.core.errors import InputError
from fairtrial.core.notices import unused
from fairtrial.core.options import CompareOptions
from fairtrial.core.results.judged import CompareRecord
from fairtrial.files.outputs.from_sklearn import holds_fold_scores
from fairtrial.files.paths import is_path
from fairtrial.inputs.evaluation.arrange import Arrangement, arrange, with_implied_samples
from fairtrial.inputs.evaluation.choose_metrics import scorables
from fairtrial.inputs.evaluation.human_labels import with_labels
from fairtrial.inputs.evaluation.line_up import line_up
from fairtrial.inputs.evaluation.systems import (
    OneTable,
    check_not_tokens,
    input_paths,
    open_systems,
    output_digest,
    systems_in,
)
from fairtrial.inputs.run_predictions import holds_run_predictions
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.workflows.compare_labelled import check_human_options, with_human
from fairtrial.workflows.compare_sequential import for_growing_files, sequentially
from fairtrial.workflows.compare_steps import (
    StandIns,
    input_notices,
    with_agreement,
    with_missing,
)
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
    roles = options.outputs.roles
    if holds_fold_scores(given):
        from fairtrial.workflows.compare_fitted import on_fold_scores

        _check_finished(options)
        return on_fold_scores(given, options)

    if options.outputs.sequential:
        options = for_growing_files(options)
    if roles.human is not None:
        check_human_options(options)
    wanted = wanted_metrics(options.scoring.metrics)
    options = dataclasses.replace(options, outputs=with_implied_samples(options.outputs, wanted))
    check_not_tokens(given, roles.reference, wanted)
    opened = open_systems(given, options.outputs)
    if isinstance(opened, OneTable) and holds_run_predictions(opened.table, roles):
        from fairtrial.workflows.compare_fitted import on_run_predictions

        _check_finished(options)
        return on_run_predictions(opened.table, options)
    systems = systems_in(opened, options.outputs) if isinstance(opened, OneTable) else opened
    labelled = systems if roles.human is None else with_labels(systems, roles.human)
    arranged = arrange(labelled, options.outputs, options.folds, wanted)
    low, high = options.judging.bounds or (0, 0)
    if options.outputs.missing == "zero" and not low <= 0 <= high:
        raise InputError(f"--missing zero gives scores of 0, outside --bounds {low:g},{high:g}. Widen the bounds.")
    record = _by_its_route(arranged, options)

    def outputs() -> dict[str, str]:
        return {name: output_digest(runs) for name, runs in systems.items()}

    return with_looks(record, files, outputs, override=options.override)


def _check_finished(options: CompareOptions) -> None:
    if options.outputs.sequential:
        raise InputError("--sequential needs independent items, and these are from cross-validation. Leave it out.")


def _by_its_route(arranged: Arrangement, options: CompareOptions) -> CompareRecord:
    if options.outputs.sequential:
        return sequentially(arranged, options, None)
    if options.outputs.roles.human is not None:
        return with_human(arranged, options)
    return (_unpaired if arranged.options.unpaired else _paired)(arranged, options, None)


def _paired(arranged: Arrangement, options: CompareOptions, stand_ins: StandIns) -> CompareRecord:
    """With `stand_ins`, a trial of the first metric alone."""
    judging, claims = settled(options.judging, list(arranged.systems))
    evaluation = line_up(arranged, options.folds, stand_ins)
    judgings = for_each_metric(dataclasses.replace(judging, bounds=judging.bounds or arranged.bounds))
    if options.oracles and evaluation.folding is not None:
        raise InputError("--oracles is for one test set, and --fold says that there are several. Leave one out.")
    metrics = scorables(evaluation, wanted_metrics(options.scoring.metrics), options.scoring, options.outputs)
    comparisons = [
        OutputComparison(evaluation, metric, next(judgings), options.folds, by_task=options.outputs.by_task)
        for metric in (metrics if stand_ins is None else metrics[:1])
    ]
    parts, notices = by_level(evaluation, comparisons) if stand_ins is None else ((), [])
    notices += input_notices(arranged, [evaluation], metrics, options)
    compared, data = described(arranged, [evaluation], metrics, options)
    drafts = [comparison.whole() for comparison in comparisons]
    cost = cost_among(metrics, options.scoring.directions.lower)
    reads_bounds = evaluation.gaps is not None or (cost is not None and judging.margin is not None)
    verdicts = judged(compared, drafts, judging, claims, notices, reads_bounds=reads_bounds)
    if stand_ins is not None:
        return CompareRecord(**vars(verdicts), data=data)

    first, primary = comparisons[0], verdicts.metrics[0]
    oracles = tuple(first.oracles(primary)) if options.oracles else ()
    # A failure that counts as 0 would make its system look cheap.
    free_failures = (
        cost is not None
        and options.outputs.missing == "zero"
        and evaluation.gaps is not None
        and metrics[cost].key in evaluation.gaps.keys
    )
    cheapest = None if cost is None or free_failures else frontier(cost, drafts, verdicts.metrics, judging)
    verdicts = dataclasses.replace(verdicts, details=first.details(primary))
    record = CompareRecord(**vars(verdicts), data=data, by=parts, oracles=oracles, frontier=cheapest)
    record = with_agreement(record, arranged, evaluation)
    return with_missing(record, metrics[:1], arranged, functools.partial(_paired, arranged, options), judging.bounds)


def _unpaired(arranged: Arrangement, options: CompareOptions, stand_ins: StandIns) -> CompareRecord:
    need_pairs = {
        "--by": options.outputs.roles.by is not None,
        "--folds": options.folds,
        "--oracles": options.oracles,
        "--rater": bool(arranged.ratings),
    }
    for flag, given in need_pairs.items():
        if given:
            raise InputError(
                f"{flag} needs the same items for all systems, and --unpaired says they differ. Leave one out."
            )
    judging, claims = settled(options.judging, list(arranged.systems))
    wanted, judgings = wanted_metrics(options.scoring.metrics), for_each_metric(judging)
    samples = {
        name: line_up(dataclasses.replace(arranged, systems={name: runs}), stand_ins=stand_ins)
        for name, runs in arranged.systems.items()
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
    notices = input_notices(arranged, list(samples.values()), metrics, options)
    compared, data = described(arranged, list(samples.values()), metrics, options)
    reads_bounds = any(sample.gaps is not None for sample in samples.values())
    record = CompareRecord(
        **vars(judged(compared, drafts, judging, claims, notices, reads_bounds=reads_bounds)), data=data
    )
    if stand_ins is not None:
        return record
    first = [scored[name][common[0]] for name in samples]
    return with_missing(record, first, arranged, functools.partial(_unpaired, arranged, options), judging.bounds)
