"""The steps of `compare --human`."""

from fairtrial.analysis.assemble import judged
from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.on_labels import LabelEvidence
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.judge_worth import judge_of
from fairtrial.analysis.missing_items import about_missing
from fairtrial.analysis.output_facts import described
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, unused
from fairtrial.core.options import CompareOptions, Scoring
from fairtrial.core.results.judged import CompareRecord
from fairtrial.inputs.evaluation.arrange import Arrangement
from fairtrial.inputs.evaluation.choose_metrics import scorables
from fairtrial.inputs.evaluation.human_labels import labels_of
from fairtrial.inputs.evaluation.judge_scale import human_measure
from fairtrial.inputs.evaluation.line_up import line_up
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.workflows.compare_steps import check_one_plain_test_set, input_notices, with_agreement


def check_human_options(options: CompareOptions) -> None:
    roles = options.outputs.roles
    others = {"--ref": roles.reference is not None, "a second --value": len(roles.value) > 1}
    check_one_plain_test_set("--human", options, others)
    if options.outputs.missing == "zero":
        raise InputError(
            "--missing zero cannot go with --human, since no label could have fallen on a missing item. Give each "
            "a row with a score of 0, and a label of 0 where it is in the random sample; or pass --missing drop."
        )


def with_human(arranged: Arrangement, options: CompareOptions) -> CompareRecord:
    judging, claims = settled(options.judging, list(arranged.systems))
    evaluation = line_up(arranged)
    wanted = wanted_metrics(options.scoring.metrics)
    first, *others = scorables(evaluation, wanted, Scoring(), options.outputs)
    if (others and len(wanted) > 1) or not first.metric.is_mean or first.rows is not None or any(wanted.values()):
        raise InputError("--human is for the plain mean of one score that all items have. Leave out --metric.")
    if evaluation.weights is not None:
        raise InputError("--human needs one score for each item. Give all rows of an item the same group.")

    labels = {name: labels_of(run) for name, (run,) in evaluation.systems.items()}
    scores = {name: first.metric.statistics(items)[:, 0] for name, (items,) in first.systems.items()}
    measure, opposite, of_direction = human_measure(evaluation, first, options)
    evidence = LabelEvidence(measure, scores, labels, evaluation.groups, opposite)

    notices = [*of_direction, *input_notices(arranged, [evaluation], [], options)]
    notices += unused({"--resamples": judging.resamples}, "this test draws none")
    compared, data = described(arranged, [evaluation], [first], options)
    if missing := data.get("missing_items"):
        message = "No label could fall on a missing item, so the verdicts are about the other items alone."
        notices += [*about_missing(missing, (), zero=False, judged=False), Notice("missing-matters", message)]
    verdicts = judged(compared, [draft_of(evidence, judging)], judging, claims, notices, reads_bounds=True)
    record = CompareRecord(**vars(verdicts), data=data, judge=judge_of(evidence, verdicts.primary, judging))
    return with_agreement(record, arranged, evaluation)
