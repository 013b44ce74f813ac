"""The steps of `compare`."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fairtrial.analysis.claims import Claim, check_direction, settled
from fairtrial.analysis.designs.choice import design_for, structural_flags
from fairtrial.analysis.designs.cross_validation import CrossValidation
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.designs.held_out import HeldOutPredictions
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.analysis.designs.labels import CorrectedByLabels, OnLabels
from fairtrial.analysis.designs.streams import ArrivingItems
from fairtrial.analysis.doubts import OtherReading, codes_taken
from fairtrial.analysis.followups.changes import changes_between, changes_in_outputs, check_itemised, panel_of_run
from fairtrial.analysis.followups.figure_data import output_details
from fairtrial.analysis.followups.oracles import best_per_item_oracle
from fairtrial.analysis.frontier import cost_among, frontier
from fairtrial.analysis.judge_panels import judge_panels
from fairtrial.analysis.percent_points import check_unit_of_values, margin_in_points
from fairtrial.analysis.raters import agreement_of
from fairtrial.analysis.sequential import stopping_point
from fairtrial.analysis.significance_tests import asked_test
from fairtrial.analysis.suites import as_suite, check_whole_suite
from fairtrial.core.errors import InputError, with_flags
from fairtrial.core.judging import Judging
from fairtrial.core.notices import unused, unused_option
from fairtrial.core.options import CompareOptions
from fairtrial.core.questions import Question, advice
from fairtrial.core.results.details import Details
from fairtrial.core.results.judged import CompareRecord
from fairtrial.files.outputs.from_sklearn import holds_fold_scores
from fairtrial.files.paths import is_path
from fairtrial.inputs.fold_scores import fold_scores
from fairtrial.inputs.observations import SettledRoles
from fairtrial.inputs.outputs import (
    SystemOutputs,
    observe,
    output_digests,
    shown_flags,
    system_outputs,
    with_implied_flags,
)
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.main_scores import about_absent
from fairtrial.inputs.roles.settle import run_predictions_among, settle_roles
from fairtrial.inputs.shown_items import items_of_grid, items_of_run
from fairtrial.inputs.systems import Input, check_nesting, files_read, input_paths, open_inputs, with_paths_as_items
from fairtrial.metrics.direction import require_direction
from fairtrial.metrics.registry import Wanted, wanted_metrics
from fairtrial.workflows.asking import read_or_ask
from fairtrial.workflows.guessed_benchmarks import if_tasks_are_benchmarks
from fairtrial.workflows.item_doubts import Cautions
from fairtrial.workflows.ledger import check_not_sealed, with_looks
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out

if TYPE_CHECKING:
    from fairtrial.files.table import Table


def compare_systems(given: Any, options: CompareOptions) -> Outcome:
    roles = options.outputs.roles
    if not is_path(given) and roles.reference is not None and any(wanted_metrics(options.scoring.metrics).values()):
        given, reference = with_paths_as_items(given, roles.reference)
        roles = dataclasses.replace(roles, reference=reference)
        options = dataclasses.replace(options, outputs=dataclasses.replace(options.outputs, roles=roles))
    files = input_paths(given, roles.reference)
    check_destination(options.destination, [*files, *filter(is_path, (*roles.of_items.values(), options.scoring.cost))])
    record = _compared(given, files, options)
    idle = unused({"--override": options.override and record.blind is None}, "no file that was scored is sealed")
    warnings = (*record.warnings, *idle, *unused_force(options.destination))
    return write_out(dataclasses.replace(record, warnings=warnings), options.destination)


def _compared(given: Any, files: list[Any], options: CompareOptions) -> CompareRecord:
    if holds_fold_scores(given):
        return _of_fold_scores(given, options)
    wanted = wanted_metrics(options.scoring.metrics)
    design_for(structural_flags(options))  # What has no method is refused before any file is read.
    check_nesting(given, options.outputs.roles.reference, wanted)
    inputs = open_inputs(given, with_implied_flags(options.outputs, wanted))
    files = [*files, *files_read(inputs)]
    if options.outputs.changes:
        check_not_sealed([*files, *filter(is_path, options.outputs.roles.of_items.values())])
    if (table := run_predictions_among(inputs, options.outputs.roles)) is not None:
        return _of_run_predictions(table, options)
    found = read_or_ask(functools.partial(_read, inputs, wanted), options, _try_to_judge)
    roles = found.outputs.observations.roles
    regrouped = if_tasks_are_benchmarks(
        roles, found.design, options, lambda others, flags: _read(others, wanted, flags).outputs.compared
    )
    record = _of_outputs(found, list(regrouped), options)
    steps: Details = {"steps": dict(roles.curves)} if roles.curves else {}
    record = dataclasses.replace(record, details=record.details | steps)
    if options.outputs.changes:
        shown = items_of_grid(found.outputs.grids[0])
        record = dataclasses.replace(record, changes=changes_in_outputs(record, found.outputs.compared, shown))
    return with_looks(record, files, lambda: output_digests(roles), override=options.override)


@dataclass(frozen=True, eq=False)
class _Read:
    outputs: SystemOutputs
    design: Design[Panel]
    judging: Judging
    claims: Sequence[Claim]


def _read(inputs: Sequence[Input], wanted: Wanted, options: CompareOptions) -> _Read:
    flags = structural_flags(options)
    design_for(flags)
    if options.outputs.sequential and options.outputs.roles.crossed is not None:
        raise InputError("--sequential bets on one independent group at a time, so it takes one --group. Give one.")
    options = dataclasses.replace(options, outputs=with_implied_flags(options.outputs, wanted))
    roles = settle_roles(inputs, options.outputs, wanted, options.folds)
    design = _design_of(flags, roles)
    found = observe(roles)
    judging, claims = settled(options.judging, list(found.systems))
    outputs = system_outputs(found, wanted, options)
    if outputs.compared.benchmarks:
        outputs = as_suite(outputs, options.scoring.directions)
    _check_claims(claims, judging, outputs)
    notices = [*outputs.compared.notices, *margin_in_points(found, judging.margin)]
    if claims or outputs.compared.benchmarks:
        notices += about_absent([given.rows for given in roles.inputs], still_growing=options.outputs.sequential)
    outputs = dataclasses.replace(outputs, compared=dataclasses.replace(outputs.compared, notices=notices))
    if options.outputs.changes:
        data = outputs.data
        if "rows_are_runs" in data or ("folds" in data and outputs.grids[0].item is None and "splits" not in data):
            raise InputError("--changes lists items, and these rows are whole runs or folds. Leave it out.")
        check_itemised(outputs.compared.panels[0])
    if options.oracles:
        require_direction(outputs.compared.panels[0].metric, "--oracles")
    return _Read(outputs, design, judging, claims)


def _check_claims(claims: Sequence[Claim], judging: Judging, read: SystemOutputs) -> None:
    compared = read.compared
    if judging.each and not (claims and compared.levels):
        raise InputError(
            "--each holds a --claim to each benchmark, or to each level of --by. Add them, or leave it out."
        )
    # No flag can name the average, so its benchmarks are asked about first.
    for level in compared.levels:
        if level.kind in ("averaged", "apart"):
            metric = compared.of_levels[0][level.name].metric
            check_direction(claims, dataclasses.replace(metric, label=level.name) if level.kind == "apart" else metric)
    check_direction(claims, compared.panels[0].metric)
    check_unit_of_values(claims, read, judging.bounds)
    if claims and not compared.benchmarks:
        check_whole_suite(read, claims)


def _design_of(flags: set[str], roles: SettledRoles) -> Design[Panel]:
    """A role that was only found may not go with the user's flags, who then has no flag to leave out."""
    shown = shown_flags(roles)
    try:
        return design_for((flags - {"--folds"} if "--fold" in shown else flags) | shown)
    except InputError as error:
        found = [one.column for one in roles.report if one.source != "given" and f"--{one.role}" in shown - flags]
        readings = [advice(f'pools the rows that "{name}" tells apart', ("ignore", name)) for name in found]
        raise Question(with_flags(error), readings) from None


def _try_to_judge(found: _Read) -> None:
    found.design.analysis(found.outputs.compared.panels[0], dataclasses.replace(found.judging, resamples=20))


def _of_outputs(found: _Read, readings: Sequence[OtherReading[Panel]], options: CompareOptions) -> CompareRecord:
    """The verdicts, and what only some designs can add to them."""
    read, design, judging, claims = found.outputs, found.design, found.judging, found.claims
    cautions = Cautions(read, design, judging)
    compared, first = cautions.compared, read.compared.panels[0]
    if isinstance(design, ArrivingItems | CorrectedByLabels):
        idle = unused({"--resamples": judging.resamples}, "this test draws none")
        compared = dataclasses.replace(compared, notices=[*compared.notices, *idle])
    finished_pairs = type(design) in (PairedItems, CrossValidation)
    cost = cost_among(compared.panels, options.scoring.directions.lower) if finished_pairs else None
    judged = judge_panels(
        compared,
        design,
        judging,
        claims,
        dependence=cautions.dependence,
        readings=[*cautions.readings, *readings],
        reads_bounds=cost is not None and judging.margin is not None,
    )
    verdicts, primary = judged.verdicts, judged.verdicts.metrics[0]
    record = CompareRecord(
        **vars(verdicts),
        data=cautions.data,
        roles=cautions.roles,
        by=judged.by if compared.benchmarks else tuple(sorted(judged.by, key=lambda part: part.name)),
    )
    if finished_pairs:
        oracles = best_per_item_oracle(first, primary) if options.oracles else ()
        record = dataclasses.replace(record, details=output_details(first, primary), oracles=oracles)
    if cost is not None and codes_taken(verdicts.metrics):
        cost = None  # A verdict that is withheld would pass for no difference.
    # A failure that counts as 0 would make its system look cheap.
    if cost is not None and not (options.outputs.missing == "zero" and compared.panels[cost].key in read.lacking):
        record = dataclasses.replace(record, frontier=frontier(cost, judged.drafts, verdicts.metrics, judging))
    if isinstance(design, ArrivingItems):
        record = dataclasses.replace(record, sequential=stopping_point(verdicts, first, claims, judging))
    if isinstance(design, CorrectedByLabels):
        record = dataclasses.replace(record, judge=OnLabels(first, judging).judge_alone(primary))
    if read.observations.ratings:
        agreement, of_raters = agreement_of(read.observations.ratings, read.grids, judging.alpha)
        record = dataclasses.replace(record, agreement=agreement, warnings=(*record.warnings, *of_raters))
    return record


def _check_finished(options: CompareOptions) -> None:
    if options.judging.each:
        raise InputError("--each is for benchmarks and for a table of outputs with --by. Leave it out.")
    if options.outputs.sequential:
        raise InputError("--sequential needs independent items, and these are from cross-validation. Leave it out.")


def _of_fold_scores(given: Any, options: CompareOptions) -> CompareRecord:
    _check_finished(options)
    compared, data = fold_scores(given, options)
    judging, claims = settled(options.judging, compared.panels[0].systems)
    check_direction(claims, compared.panels[0].metric)
    if judging.resamples and not ((test := asked_test(judging)) and test.resamples):
        notices = [*compared.notices, unused_option(["--resamples"], "this test draws none")]
        compared = dataclasses.replace(compared, notices=notices)
    return CompareRecord(**vars(judge_panels(compared, CrossValidation(), judging, claims).verdicts), data=data)


def _of_run_predictions(table: "Table", options: CompareOptions) -> CompareRecord:
    from fairtrial.analysis.stored_run import stored_run

    _check_finished(options)
    run = stored_run(table, options)
    judging, claims = settled(run.judging, run.compared.panels[0].systems)
    judged_with = functools.partial(judge_panels, run.compared, HeldOutPredictions(), readings=run.readings)
    judged = judged_with(judging, claims)
    # A result names its test, but not whether that was asked for or the default.
    if judging.test is None and run.test not in (None, judged.verdicts.metrics[0].test):
        judged = judged_with(dataclasses.replace(judging, test=run.test), claims)
    verdicts = dataclasses.replace(judged.verdicts, details=run.details)
    record = CompareRecord(**vars(verdicts), data=run.data, by=judged.by)
    first = run.compared.panels[0]
    if not options.outputs.changes or first.held_out is None:
        return record
    check_itemised(panel := panel_of_run(first.metric, first.held_out))
    return dataclasses.replace(
        record, changes=changes_between(record, {"": panel}, panel, items_of_run(first.held_out, panel.metric))
    )
