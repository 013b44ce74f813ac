"""The steps of `compare --sequential`."""

import dataclasses
import functools

from fairtrial.analysis.arrival_order import about_order
from fairtrial.analysis.assemble import for_each_metric, judged
from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.on_streams import StreamEvidence, unequal_groups
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.output_facts import described
from fairtrial.analysis.stopping import decision_of
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, unused
from fairtrial.core.options import CompareOptions
from fairtrial.core.results.judged import CompareRecord
from fairtrial.inputs.evaluation.arrange import Arrangement
from fairtrial.inputs.evaluation.bounded_scores import bounded_scores
from fairtrial.inputs.evaluation.choose_metrics import scorables
from fairtrial.inputs.evaluation.line_up import Evaluation, line_up
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.workflows.compare_steps import (
    StandIns,
    check_one_plain_test_set,
    input_notices,
    with_agreement,
    with_missing,
)


def for_growing_files(options: CompareOptions) -> CompareOptions:
    """A score that is still to come may stand anywhere in a table. An empty output is an answer, as ever."""
    outputs = options.outputs
    check_one_plain_test_set("--sequential", options, {"--human": outputs.roles.human is not None})
    if options.judging.adjust == "romano-wolf":
        raise InputError("--adjust romano-wolf holds for one look alone. With --sequential, use holm.")
    missing = outputs.missing or ("drop" if outputs.roles.reference is None else "refuse")
    return dataclasses.replace(
        options, outputs=dataclasses.replace(outputs, missing=None if missing == "refuse" else missing)
    )


def sequentially(arranged: Arrangement, options: CompareOptions, stand_ins: StandIns) -> CompareRecord:
    judging, claims = settled(options.judging, list(arranged.systems))
    evaluation = line_up(arranged, stand_ins=stand_ins)
    first, *others = scorables(evaluation, wanted_metrics(options.scoring.metrics), options.scoring, options.outputs)
    evidence, notices = [_evidence(evaluation, first, judging.bounds or arranged.bounds)], list[Notice]()
    for other in others if stand_ins is None else ():
        try:
            evidence.append(_evidence(evaluation, other, None))
        except InputError:
            message = (
                f"{other.metric.name} was left out: it is no mean of scores in a known range. "
                "Put it first, with --bounds, or leave out --sequential."
            )
            notices.append(Notice("undefined-metric", message))

    notices += input_notices(arranged, [evaluation], [first, *others], options)
    if stand_ins is None:
        notices += about_order(evidence[0], evaluation, max(arranged.sources, key=len))
    notices += unequal_groups(evaluation.groups)
    notices += unused({"--resamples": judging.resamples}, "this test draws none")
    drafts = list(map(draft_of, evidence, for_each_metric(judging)))
    compared, data = described(arranged, [evaluation], [first, *others], options)
    verdicts = judged(compared, drafts, judging, claims, notices, reads_bounds=True)
    if stand_ins is not None:
        return CompareRecord(**vars(verdicts), data=data)
    record = CompareRecord(**vars(verdicts), data=data, sequential=decision_of(verdicts, evidence[0], claims, judging))
    record = with_agreement(record, arranged, evaluation)
    trial = functools.partial(sequentially, arranged, options)
    return with_missing(record, [first], arranged, trial, evidence[0].measure.bounds)


def _evidence(evaluation: Evaluation, scorable: Scorable, bounds: tuple[float, float] | None) -> StreamEvidence:
    groups = evaluation.groups
    if groups is not None and scorable.rows is not None:
        groups = groups[scorable.rows]
    return StreamEvidence.of(*bounded_scores(evaluation, scorable, bounds), groups)
