"""Steps that the routes of `compare` on outputs share."""

import dataclasses
from collections.abc import Mapping

from fairtrial.analysis.missing_items import Trial, about_missing, at_the_extremes, extremes_of
from fairtrial.analysis.raters import agreement_of
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import CompareOptions
from fairtrial.core.results.judged import CompareRecord
from fairtrial.inputs.evaluation.arrange import Arrangement
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.missing import StandIn
from fairtrial.inputs.evaluation.missing_reference import about_missing_reference
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.inputs.unused_options import unread_on_outputs

StandIns = Mapping[str, StandIn] | None


def input_notices(
    arranged: Arrangement, samples: list[Evaluation], metrics: list[Scorable], options: CompareOptions
) -> list[Notice]:
    of_parts = [notice for sample in samples for notice in sample.notices]
    of_parts += [notice for metric in metrics for notice in metric.notices]
    no_reference = about_missing_reference(arranged.systems, arranged.options.roles)
    return [*no_reference, *arranged.notices, *of_parts, *unread_on_outputs(options, samples[0], metrics)]


def with_missing(
    record: CompareRecord,
    first: list[Scorable],
    arranged: Arrangement,
    trial: Trial,
    bounds: tuple[float, float] | None,
) -> CompareRecord:
    if "missing_items" not in record.data:
        return record
    missing, by_reference = record.data["missing_items"], record.data["references"] > 0
    extremes = extremes_of(first, bounds or arranged.bounds, judged=by_reference)
    zero = arranged.options.missing == "zero"
    notices = list(about_missing(missing, record.metrics, zero=zero, judged=by_reference))
    notices += at_the_extremes(record, missing, extremes, trial)
    return dataclasses.replace(record, warnings=(*notices, *record.warnings))


def with_agreement(record: CompareRecord, arranged: Arrangement, evaluation: Evaluation) -> CompareRecord:
    if not arranged.ratings:
        return record
    agreement, notices = agreement_of(arranged.ratings, evaluation, record.alpha)
    return dataclasses.replace(record, agreement=agreement, warnings=(*record.warnings, *notices))


def check_one_plain_test_set(flag: str, options: CompareOptions, others: Mapping[str, bool]) -> None:
    """`others` says of further options that cannot go with the flag whether they were given."""
    outputs, roles = options.outputs, options.outputs.roles
    given = {
        "--by": roles.by is not None,
        "--weight": roles.weight is not None,
        "--run": roles.run is not None,
        "--fold": roles.fold is not None,
        "--folds": options.folds is not None,
        "--unpaired": outputs.unpaired,
        "--average": outputs.by_task,
        "--oracles": options.oracles,
        **others,
    }
    if clash := next((other for other, found in given.items() if found), None):
        raise InputError(f"{flag} is for a plain mean on one set of items, and cannot go with {clash}. Leave one out.")
