"""The steps of `power`."""

import dataclasses

from fairtrial.analysis.followups.power import plan_experiment
from fairtrial.core.options import Destination, Location, PowerOptions
from fairtrial.core.results.record import Record
from fairtrial.store.results import load_record, result_file
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out


def plan_from(pilot: Record | Location | None, options: PowerOptions, destination: Destination) -> Outcome:
    if pilot is None or isinstance(pilot, Record):
        check_destination(destination, [])
    else:
        check_destination(destination, [result_file(pilot)])
        pilot = load_record(pilot)
    record = plan_experiment(pilot, options)
    return write_out(dataclasses.replace(record, warnings=(*record.warnings, *unused_force(destination))), destination)
