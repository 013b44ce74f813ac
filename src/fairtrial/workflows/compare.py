"""The steps of `compare`."""

import dataclasses
from typing import Any, cast

import numpy as np

from fairtrial.analysis.assemble import Compared, for_each_metric, judged
from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.on_folds import FoldEvidence, Folds
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.drafts import Measure
from fairtrial.analysis.outputs import OutputComparison, by_level, unpaired_draft
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.options import CompareOptions, mentioned
from fairtrial.core.results.facts import OutputFacts, OutputSettings
from fairtrial.core.results.judged import About, CompareRecord
from fairtrial.files.outputs.from_sklearn import holds_fold_scores
from fairtrial.inputs.evaluation.choose_metrics import scorables
from fairtrial.inputs.evaluation.line_up import Evaluation, line_up
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.inputs.evaluation.systems import Systems, input_paths, output_digest, read_systems
from fairtrial.inputs.fold_scores import fold_scores
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.workflows.ledger import with_looks
from fairtrial.workflows.write_out import Outcome, check_destination, write_out


def compare_systems(given: Any, options: CompareOptions) -> Outcome:
    roles = options.outputs.roles
    files = input_paths(given, roles.reference)
    check_destination(options.destination, [*files, *mentioned(roles.group, roles.by)])
    if holds_fold_scores(given):
        return write_out(_on_fold_scores(given, options), options.destination)

    systems = read_systems(given, options.outputs)
    record = _unpaired(systems, options) if options.outputs.unpaired else _paired(systems, options)

    def outputs() -> dict[str, str]:
        return {name: output_digest(runs) for name, runs in systems.items()}

    return write_out(with_looks(record, files, outputs, override=options.override), options.destination)


def _paired(systems: Systems, options: CompareOptions) -> CompareRecord:
    judging, claims = settled(options.judging, list(systems))
    evaluation, judgings = line_up(systems, options.outputs), for_each_metric(judging)
    metrics = list(scorables(evaluation, wanted_metrics(options.scoring.metrics), options.scoring, options.outputs))
    comparisons = [
        OutputComparison(evaluation, metric, next(judgings), options.folds, by_task=options.outputs.by_task)
        for metric in metrics
    ]
    parts, notices = by_level(evaluation, comparisons)
    notices += [*evaluation.notices, *(notice for metric in metrics for notice in metric.notices)]
    compared, data = _described([evaluation], metrics, options)
    verdicts = judged(compared, [comparison.whole() for comparison in comparisons], judging, claims, notices)

    first, primary = comparisons[0], verdicts.metrics[0]
    oracles = tuple(first.oracles(primary)) if options.oracles else ()
    verdicts = dataclasses.replace(verdicts, details=first.details(primary))
    return CompareRecord(**vars(verdicts), data=data, by=parts, oracles=oracles)


def _unpaired(systems: Systems, options: CompareOptions) -> CompareRecord:
    need_pairs = {"--by": options.outputs.roles.by is not None, "--folds": options.folds, "--oracles": options.oracles}
    for flag, given in need_pairs.items():
        if given:
            raise InputError(
                f"{flag} needs the same items for all systems, and --unpaired says they differ. Leave one out."
            )
    judging, claims = settled(options.judging, list(systems))
    wanted, judgings = wanted_metrics(options.scoring.metrics), for_each_metric(judging)
    samples = {name: line_up({name: runs}, options.outputs) for name, runs in systems.items()}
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
    notices = [notice for sample in samples.values() for notice in sample.notices]
    notices += [notice for metric in metrics for notice in metric.notices]
    compared, data = _described(list(samples.values()), metrics, options)
    return CompareRecord(**vars(judged(compared, drafts, judging, claims, notices)), data=data)


def _described(
    samples: list[Evaluation], metrics: list[Scorable], options: CompareOptions
) -> tuple[Compared, OutputFacts]:
    first, settings = samples[0], _settings(metrics, options)
    data = cast(OutputFacts, {"format": first.format.name, "references": len(first.references), **settings})
    if runs := {name: len(runs) for sample in samples for name, runs in sample.systems.items() if len(runs) > 1}:
        data["runs"] = runs
    if first.tasks is not None and first.tasks.any():
        data["tasks"] = int(first.tasks.max()) + 1
    if options.outputs.roles.weight is not None:
        data["weighted"] = True

    groups = sum(len(np.unique(sample.groups)) for sample in samples if sample.groups is not None) or None
    fixed_by = {
        "data": digest(*(sample.digest() for sample in samples)),
        "refs": len(first.references) or None,
        "groups": groups,
        **settings,
    }
    about: About = "models" if options.folds is None else "method"
    return Compared("compare", about, sum(map(len, samples)), groups, fixed_by), data


def _settings(metrics: list[Scorable], options: CompareOptions) -> OutputSettings:
    settings = OutputSettings()
    for metric in metrics:
        settings.update(metric.facts)
    if options.outputs.average:
        settings["average"] = options.outputs.average
    if options.folds:
        settings["folds"] = options.folds
    if options.outputs.unpaired:
        settings["unpaired"] = True
    if options.scoring.directions.lower_is_better:
        settings["lower_is_better"] = True
    return settings


def _on_fold_scores(given: Any, options: CompareOptions) -> CompareRecord:
    found = fold_scores(given, options.scoring, options.folds)
    judging, claims = settled(options.judging, list(found.metrics[0].systems))
    plan, judgings = found.resampling, for_each_metric(judging)
    folds = Folds(found.splits // plan.folds, plan.folds, plan.test_share, plan.in_time)
    drafts = [
        draft_of(FoldEvidence(Measure(metric.name, metric.higher_is_better), metric.systems, folds), next(judgings))
        for metric in found.metrics
    ]
    fixed_by = {"data": found.digest, "test_share": f"{plan.test_share:.4g}"}
    verdicts = judged(
        Compared("compare", "method", found.splits, None, fixed_by), drafts, judging, claims, plan.notices
    )
    data = OutputFacts(format="scikit-learn", references=0, folds=plan.folds, test_share=plan.test_share)
    return CompareRecord(**vars(verdicts), data=data)
