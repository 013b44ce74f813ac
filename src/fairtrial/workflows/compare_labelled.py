"""The steps of `compare --human`."""

import functools

import numpy as np

from fairtrial.analysis.assemble import judged
from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.on_labels import LabelEvidence
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.judge_worth import judge_of
from fairtrial.analysis.output_facts import described
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, unused
from fairtrial.core.options import CompareOptions, Scoring, mentioned
from fairtrial.core.results.judged import CompareRecord
from fairtrial.inputs.evaluation.arrange import Arrangement
from fairtrial.inputs.evaluation.choose_metrics import scorables
from fairtrial.inputs.evaluation.human_labels import labels_of
from fairtrial.inputs.evaluation.line_up import line_up
from fairtrial.metrics.direction import Subject, all_negative, directions_of
from fairtrial.metrics.metric import UNBOUNDED, UNIT, Measure
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.workflows.compare_steps import StandIns, input_notices, with_agreement, with_missing


def with_human(arranged: Arrangement, options: CompareOptions, stand_ins: StandIns) -> CompareRecord:
    judging, claims = settled(options.judging, list(arranged.systems))
    evaluation = line_up(arranged, stand_ins=stand_ins)
    wanted = wanted_metrics(options.scoring.metrics)
    first, *others = scorables(evaluation, wanted, Scoring(), options.outputs)
    if (others and len(wanted) > 1) or not first.metric.is_mean or first.rows is not None or any(wanted.values()):
        raise InputError("--human corrects the plain mean of one score that all items have. Leave out --metric.")
    if evaluation.weights is not None:
        raise InputError("--human needs one score for each item. Give all rows of an item the same group.")

    labels = {name: labels_of(run) for name, (run,) in evaluation.systems.items()}
    given = np.concatenate([own[~np.isnan(own)] for own in labels.values()])
    # The estimates are on people's scale, so its name and its values say which way is better.
    names = (*mentioned(options.outputs.roles.human), "human")[:1]
    subject = Subject((*names, first.metric.name), negative=all_negative([given]))
    (direction,) = directions_of([subject], options.scoring.directions)
    bounds = UNIT if np.isin(given, (0, 1)).all() else UNBOUNDED
    scores = {name: first.metric.statistics(items)[:, 0] for name, (items,) in first.systems.items()}
    evidence = LabelEvidence(direction.of(Measure(first.metric.name, True, bounds)), scores, labels, evaluation.groups)

    notices: list[Notice] = [*direction.notices, *input_notices(arranged, [evaluation], [], options)]
    notices += unused({"--resamples": judging.resamples}, "this test draws none")
    compared, data = described(arranged, [evaluation], [first], options)
    verdicts = judged(compared, [draft_of(evidence, judging)], judging, claims, notices)
    if stand_ins is not None:
        return CompareRecord(**vars(verdicts), data=data)
    record = CompareRecord(**vars(verdicts), data=data, judge=judge_of(evidence, verdicts.primary, judging))
    record = with_agreement(record, arranged, evaluation)
    return with_missing(record, [first], arranged, functools.partial(with_human, arranged, options), judging)
