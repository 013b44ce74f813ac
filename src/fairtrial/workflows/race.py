"""The steps of `race`: with the user's functions, or as a replay of finished scores."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairtrial.analysis.claims import settled
from fairtrial.analysis.race import Rules, run_race
from fairtrial.analysis.race_record import race_record
from fairtrial.core.doubts import CHANGED_FUNCTION
from fairtrial.core.errors import FairtrialError, with_flags
from fairtrial.core.notices import unused
from fairtrial.core.options import CompareOptions, Destination, RaceOptions
from fairtrial.core.results.judged import RaceRecord
from fairtrial.core.termination import Halt
from fairtrial.core.wording import counted
from fairtrial.experiment.racing.caller import Caller
from fairtrial.experiment.racing.functions import functions_of
from fairtrial.experiment.racing.stored_scores import StoredScores
from fairtrial.files.paths import is_path
from fairtrial.files.race_items import read_items
from fairtrial.inputs.unused_options import FORM_OF_A_TABLE, all_but
from fairtrial.metrics.direction import Subject, directions_of
from fairtrial.metrics.metric import UNIT, Measure
from fairtrial.store.atomic import check_writable
from fairtrial.store.calls import CALLS, CallLog, call_log, spare_call_log
from fairtrial.workflows.race_replay import replayed
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out


def hold_race(systems: Any, items: Any, options: RaceOptions) -> Outcome:
    # With Bonferroni's adjustment, no system that is still in the race can have a verdict against it.
    options = dataclasses.replace(options, judging=dataclasses.replace(options.judging, adjust="bonferroni"))
    record = replayed(systems, options) if items is None else _live(systems, items, options)
    warnings = (*record.warnings, *unused_force(options.destination))
    return write_out(dataclasses.replace(record, warnings=warnings), options.destination)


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
    (direction,) = directions_of([Subject(("score", "mean"), nameless=True)], options.scoring.directions)
    measure = direction.of(Measure("mean", True, judging.bounds or UNIT))
    rules = Rules(list(functions), len(items), measure, judging, claims, options.budget)
    with _calls_kept(destination) as log:
        stored = StoredScores(log, functions, items, measure.bounds)
        if CHANGED_FUNCTION not in judging.accept:
            stored.check_unchanged()
        _say_what_is_stored(log)
        try:
            with _saying_where(log, spare=destination.out is None), (halt := Halt()).on_signals():
                finish = run_race(rules, Caller(functions, items, measure.bounds, stored, options, halt))
        finally:
            stored.note_own_changes()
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
