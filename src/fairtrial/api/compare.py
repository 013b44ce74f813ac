"""`fairtrial.compare`."""

import dataclasses
from typing import Any, Unpack

import numpy as np

from fairtrial.analysis.assemble import Compared, for_each_metric, record_of
from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.on_folds import Folds, Measure, compare_folds
from fairtrial.analysis.designs.on_outputs import OutputComparison, by_level
from fairtrial.analysis.designs.unpaired import compare_unpaired
from fairtrial.api.options import parsed
from fairtrial.api.result import Result
from fairtrial.api.write_out import check_outputs, deliver
from fairtrial.core.errors import InputError, choose
from fairtrial.core.hashing import digest
from fairtrial.core.judging import Judging, check_whole
from fairtrial.core.options import names
from fairtrial.core.raw_options import CompareOptions, checked, mentioned
from fairtrial.core.record import Record
from fairtrial.files.outputs.from_sklearn import holds_fold_scores, read_fold_scores
from fairtrial.inputs.evaluation.choose_metrics import scorables
from fairtrial.inputs.evaluation.line_up import Evaluation, line_up
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.inputs.evaluation.systems import Systems, input_paths, output_digest, read_systems, reference_paths
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.workflows.ledger import with_looks


def compare(systems: Any, **options: Unpack[CompareOptions]) -> Result:
    """Compare finished systems on one test set.

    `systems` maps names to outputs, per-item scores or files. It may also be paths, a frame with a column
    for each system, a fitted GridSearchCV, or a mapping of names to results of `cross_validate`. The
    keywords are the flags of `fairtrial compare`, with `reference` for --ref and `metrics` for --metric.

    >>> result = compare({"old": [0] * 8 + [1, 1], "new": [1] * 10})
    >>> result.to_dict()["metrics"][0]["pairs"][0]["p"]
    0.0078125
    """
    options = checked(options, CompareOptions, "compare")
    judging = parsed(Judging, options)
    if "folds" in options:
        check_whole("--folds", options["folds"], 2)
    files = [*input_paths(systems, options), *reference_paths(options)]
    check_outputs(options, [*files, *mentioned(options, "group", "by")])
    if holds_fold_scores(systems):
        return deliver(_from_scikit_learn(systems, judging, options), options)
    read = read_systems(systems, options)
    record = (_unpaired if options.get("unpaired") else _paired)(read, judging, options)
    record = with_looks(record, files, lambda: {name: output_digest(runs) for name, runs in read.items()}, options)
    return deliver(record, options)


def _paired(systems: Systems, judging: Judging, options: CompareOptions) -> Record:
    judging, claims = settled(judging, list(systems))
    evaluation, judgings = line_up(systems, options), for_each_metric(judging)
    metrics = list(scorables(evaluation, wanted_metrics(options.get("metrics")), options))
    by_task = options.get("average", "").casefold() == "task"
    comparisons = [
        OutputComparison(evaluation, metric, next(judgings), options.get("folds"), by_task=by_task)
        for metric in metrics
    ]
    parts, notices = by_level(evaluation, comparisons)
    notices += [*evaluation.notices, *(notice for metric in metrics for notice in metric.notices)]
    drafts = [comparison.whole() for comparison in comparisons]
    record = record_of(_subject([evaluation], metrics, options), drafts, judging, claims, notices)
    oracles = comparisons[0].oracles(record.metrics[0]) if options.get("oracles") else []
    return dataclasses.replace(
        record, by=parts, oracles=tuple(oracles), details=comparisons[0].details(record.metrics[0])
    )


def _unpaired(systems: Systems, judging: Judging, options: CompareOptions) -> Record:
    for flag in ("by", "folds", "oracles"):
        if options.get(flag) is not None and options.get(flag) is not False:
            raise InputError(
                f"--{flag} needs the same items for all systems, and --unpaired says they differ. Leave one out."
            )
    judging, claims = settled(judging, list(systems))
    wanted, judgings = wanted_metrics(options.get("metrics")), for_each_metric(judging)
    samples = {name: line_up({name: runs}, options) for name, runs in systems.items()}
    scored = {
        name: {own.metric.name: own for own in scorables(sample, wanted, options)} for name, sample in samples.items()
    }
    common = [metric for metric in next(iter(scored.values())) if all(metric in own for own in scored.values())]
    if not common:
        raise InputError("The samples have no metric in common. Name one with --metric.")
    drafts = [
        compare_unpaired({name: (samples[name], scored[name][metric]) for name in samples}, next(judgings))
        for metric in common
    ]
    metrics = [own[metric] for own in scored.values() for metric in common]
    notices = [notice for sample in samples.values() for notice in sample.notices]
    notices += [notice for metric in metrics for notice in metric.notices]
    return record_of(_subject(list(samples.values()), metrics, options), drafts, judging, claims, notices)


def _subject(samples: list[Evaluation], metrics: list[Scorable], options: CompareOptions) -> Compared:
    first = samples[0]
    settings = {key: value for metric in metrics for key, value in metric.facts.items()}
    settings |= {
        key: value
        for key, value in options.items()
        if key in ("average", "folds", "unpaired", "lower_is_better") and value
    }
    runs = {name: len(own) for sample in samples for name, own in sample.systems.items() if len(own) > 1}
    tasks = 0 if first.tasks is None else int(first.tasks.max()) + 1
    data = {"format": first.format, "references": len(first.references), **settings}
    data |= {
        key: value
        for key, value in {"runs": runs, "tasks": tasks * (tasks > 1), "weighted": "weight" in options}.items()
        if value
    }
    groups = sum(len(np.unique(sample.groups)) for sample in samples if sample.groups is not None) or None
    fixed_by = {
        "data": digest(*(sample.digest() for sample in samples)),
        "refs": len(first.references) or None,
        "groups": groups,
        **settings,
    }
    return Compared(
        "compare", "method" if "folds" in options else "models", sum(map(len, samples)), groups, data, fixed_by
    )


def _from_scikit_learn(given: Any, judging: Judging, options: CompareOptions) -> Record:
    found = read_fold_scores(given, options.get("folds"))
    asked = [
        choose(name, found.scores, "The results have no metric") for name in names(options.get("metrics"))
    ] or list(found.scores)
    first = found.scores[asked[0]]
    judging, claims = settled(judging, list(first))
    count, judgings = len(next(iter(first.values()))), for_each_metric(judging)
    folds = Folds(count // found.folds, found.folds, found.test_share, found.in_time)
    drafts = []
    for name in asked:
        # scikit-learn negates its losses, and we never do.
        losses = options.get("lower_is_better") and all((own <= 0).all() for own in found.scores[name].values())
        negated = name.startswith("neg_") or losses
        scores = {system: -own if negated else own for system, own in found.scores[name].items()}
        measure = Measure(name.removeprefix("neg_"), not (negated or options.get("lower_is_better")))
        drafts.append(compare_folds(measure, scores, folds, next(judgings)))
    data = {"format": "scikit-learn", "references": 0, "folds": found.folds, "test_share": found.test_share}
    subject = Compared(
        "compare",
        "method",
        count,
        None,
        data,
        {"data": digest(*first.values()), "test_share": f"{found.test_share:.4g}"},
    )
    return record_of(subject, drafts, judging, claims, found.notices)
