"""The steps of `race`: with the user's functions, or as a replay of finished scores."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.analysis.claims import Claim, settled
from fairtrial.analysis.designs.streams import streams_of
from fairtrial.analysis.race import Finish, Rules, race_record, run_race
from fairtrial.analysis.suites import check_whole_suite
from fairtrial.core.errors import FairtrialError, InputError, with_flags
from fairtrial.core.judging import Judging
from fairtrial.core.notices import unused, unused_option
from fairtrial.core.options import CompareOptions, Destination, RaceOptions
from fairtrial.core.process import Halt
from fairtrial.core.results.judged import RaceRecord
from fairtrial.core.warning_codes import CHANGED_FUNCTION
from fairtrial.core.wording import counted
from fairtrial.experiment.racing.caller import Caller
from fairtrial.experiment.racing.functions import functions_of
from fairtrial.experiment.racing.stored_scores import StoredScores
from fairtrial.files.outputs.from_sklearn import holds_fold_scores
from fairtrial.files.paths import is_path
from fairtrial.files.race_items import read_items
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.missing import StandIns, extremes_of
from fairtrial.inputs.outputs import SystemOutputs, observe, output_digests, system_outputs, with_implied_flags
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.settle import run_predictions_among, settle_roles
from fairtrial.inputs.scoring.panels import bounded
from fairtrial.inputs.systems import files_read, input_paths, open_inputs
from fairtrial.inputs.unused_flags import FORM_OF_A_TABLE, all_but
from fairtrial.metrics.direction import Subject, directions_of, require_direction
from fairtrial.metrics.metric import UNIT, Measure
from fairtrial.metrics.registry import wanted_metrics
from fairtrial.store.atomic import check_writable
from fairtrial.store.calls import CALLS, CallLog, call_log, spare_call_log
from fairtrial.workflows.asking import read_or_ask
from fairtrial.workflows.item_doubts import doubts_of_a_race
from fairtrial.workflows.ledger import with_looks
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out

_NOT_ITEMS = "A race needs scores on independent items, and these are from cross-validation. Use compare."


_FLAGS_OF_A_REPLAY = ("system", "id", "value", "ref", "ignore", "keep", "where", "missing", "higher", "lower")


def hold_race(systems: Any, items: Any, options: RaceOptions) -> Outcome:
    # With Bonferroni's adjustment, no system that is still in the race can have a verdict against it.
    options = dataclasses.replace(options, judging=dataclasses.replace(options.judging, adjust="bonferroni"))
    record = _replayed(systems, options) if items is None else _live(systems, items, options)
    warnings = (*record.warnings, *unused_force(options.destination))
    return write_out(dataclasses.replace(record, warnings=warnings), options.destination)


def _replayed(given: Any, options: RaceOptions) -> RaceRecord:
    """A race on finished scores, which shows what a real one would save."""
    if isinstance(given, Mapping) and any(map(callable, given.values())):
        raise InputError("A race of functions needs items to call them on. Give those too: race(systems, items).")
    if options.outputs.roles.crossed is not None:
        raise InputError("A race takes one independent group at a time, and so one --group. Give one.")
    if holds_fold_scores(given):
        raise InputError(_NOT_ITEMS)
    wanted = wanted_metrics(options.scoring.metrics)
    outputs = with_implied_flags(options.outputs, wanted)
    files = input_paths(given, outputs.roles.reference)
    check_destination(options.destination, [*files, *filter(is_path, [outputs.roles.group])])
    inputs = open_inputs(given, outputs)
    files += files_read(inputs)
    if run_predictions_among(inputs, outputs.roles) is not None:
        raise InputError(_NOT_ITEMS)

    def reading(options: RaceOptions) -> tuple[SystemOutputs, Judging, list[Claim]]:
        outputs = with_implied_flags(options.outputs, wanted)
        roles = settle_roles(inputs, outputs, wanted, None, pooled=True)
        if roles.rows_are_totals:
            raise InputError("A race needs each item's score, and these are totals. Use compare.")
        if roles.options.roles.fold is not None:
            raise InputError(_NOT_ITEMS)
        if roles.options.unpaired:
            raise InputError("A race needs all systems on the same items, and nothing pairs these. Use compare.")
        found = observe(roles)
        judging, claims = settled(options.judging, list(found.systems))
        read = system_outputs(found, wanted, CompareOptions(outputs, options.scoring, judging))
        require_direction(read.compared.panels[0].metric, "A race")
        check_whole_suite(read, claims)
        return read, judging, claims

    read, judging, claims = read_or_ask(reading, options, lambda _: None, _FLAGS_OF_A_REPLAY)
    (first, *others), missing = read.compared.panels, read.compared.missing
    bounds = judging.bounds or first.bounds

    def raced(panel: Panel) -> tuple[Rules, Finish]:
        scores = {name: stream.values for name, stream in streams_of(panel).items()}
        sizes = None if panel.sampling.groups is None else panel.sampling.unit_sizes(0).astype(np.intp)
        rules = Rules(list(scores), panel.units, panel.measure, judging, claims, options.budget, sizes)
        return rules, run_race(rules, lambda names, places: np.array([scores[name][places] for name in names]))

    first = bounded(first, bounds)
    rules, finish = raced(first)
    of_others = {notice for other in others for notice in other.notices}.difference(first.notices)
    notices = [notice for notice in read.compared.notices if notice not in of_others]
    notices += unused({"--jobs": options.jobs, "--timeout": options.timeout}, "a replay makes no calls")
    if len(wanted) > 1 or len(outputs.roles.value) > 1:
        notices.append(unused_option([other.metric.name for other in others], "a race has one metric"))
    if missing is not None:
        filled_with = missing.filled_with

        def raced_with(stand_ins: StandIns) -> Compared[Panel]:
            filled = filled_with(stand_ins)
            return dataclasses.replace(filled, panels=[raced(bounded(filled.panels[0], bounds))[1].panel])

        extremes = extremes_of(first, None, by_reference=missing.by_reference)
        missing = dataclasses.replace(missing, extremes=lambda _: extremes, filled_with=raced_with)
    doubts, readings = doubts_of_a_race(read, judging)
    record = race_record(rules, finish, [*notices, *doubts], replayed=True, missing=missing, readings=readings)
    return with_looks(record, files, lambda: output_digests(read.observations.roles), override=False)


def _live(systems: Any, given: Any, options: RaceOptions) -> RaceRecord:
    destination, inputs = options.destination, [given] if is_path(given) else []
    check_destination(destination, inputs)
    if destination.out is not None:
        check_writable(Path(destination.out, CALLS), inputs)
    functions = functions_of(systems)
    items, notices = read_items(given, options.outputs.reading, options.outputs.format)
    for notice in notices:
        # The result says so too, but only when the calls are paid for.
        logging.getLogger("fairtrial").info("%s", notice.message)
    why = "the functions give the scores"
    notices += all_but(CompareOptions(options.outputs), FORM_OF_A_TABLE, why)
    notices += unused({"--metric": options.scoring.metrics}, why)

    judging, claims = settled(options.judging, list(functions))
    (direction,) = directions_of([Subject(("score",), aliases=("mean",))], options.scoring.directions)
    measure = direction.of(Measure("mean", True, judging.bounds or UNIT, label="score"))
    rules = Rules(list(functions), len(items), measure, judging, claims, options.budget)
    with _calls_kept(destination) as log:
        stored = StoredScores(log, functions, items, measure.bounds)
        if CHANGED_FUNCTION not in judging.accept:
            stored.check_unchanged()
        _say_what_is_stored(log)
        with stored.while_calling(), _saying_where(log, spare=destination.out is None), (halt := Halt()).on_signals():
            finish = run_race(rules, Caller(functions, items, measure.bounds, stored, options, halt))
    return race_record(rules, finish, notices, replayed=False)


def _calls_kept(destination: Destination) -> contextlib.AbstractContextManager[CallLog]:
    """They are paid for, so they are written down even without `--out`."""
    return spare_call_log() if destination.out is None else call_log(destination.out, force=destination.force)


def _say_what_is_stored(log: CallLog) -> None:
    if log.calls or log.damaged:
        damage = f", and {counted(log.damaged, 'line')} that cannot be read" if log.damaged else ""
        logging.getLogger("fairtrial").warning(
            "%s", f"Going on from {counted(len(log.calls), 'score')} in {log.folder}{damage}."
        )


@contextlib.contextmanager
def _saying_where(log: CallLog, *, spare: bool) -> Iterator[None]:
    """A race that breaks off says where its scores are."""

    def where() -> str:
        kept = f"The race has {counted(len(log.calls), 'score')} so far"
        if spare:
            return f"{kept}. To go on from there, start it again with --out {log.folder}"
        return f"{kept}, in {log.folder}. Start it again to go on."

    try:
        yield
    except FairtrialError as error:
        if not log.calls:
            raise
        raise type(error)(f"{with_flags(error)} {where()}") from error.__cause__
    except BaseException:
        if log.calls:
            logging.getLogger("fairtrial").warning("%s", where())
        raise
