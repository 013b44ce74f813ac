"""The predictions.csv of a `run`, made ready to be judged again: as the run was, unless other options are given."""

import dataclasses
from dataclasses import dataclass

from fairtrial.analysis.designs.held_out import held_out_notices
from fairtrial.analysis.doubts import OtherReading, doubts_stored_in
from fairtrial.analysis.followups.figure_data import run_details
from fairtrial.analysis.run_metrics import run_metrics
from fairtrial.analysis.unstable_fits import if_fits_are_unstable
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.options import CompareOptions, Directions
from fairtrial.core.results.details import Details
from fairtrial.core.results.facts import OutputFacts
from fairtrial.core.results.judged import Fitted
from fairtrial.core.warning_codes import WAIVERS
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.panel import Panel, levels_of_tested
from fairtrial.inputs.run_predictions import RunPredictions, level_of_each_row, run_predictions
from fairtrial.inputs.unused_flags import FORM_OF_A_TABLE, all_but
from fairtrial.metrics.registry import RESOURCES, families_of, wanted_metrics


@dataclass(frozen=True, eq=False)
class StoredRun:
    compared: Compared[Panel]
    judging: Judging
    test: str | None
    """The one that the run itself used on this first metric, if the file still holds all that it took."""
    data: OutputFacts
    details: Details
    readings: list[OtherReading[Panel]]


def stored_run(table: Table, options: CompareOptions) -> StoredRun:
    found = run_predictions(table)
    held_out, schedule = found.held_out, found.held_out.schedule
    read = [*FORM_OF_A_TABLE, "--positive", "--cost", "--by", "--changes"]
    notices = [
        *found.notices,
        *all_but(options, read, "the predictions of a run say for themselves what their rows are"),
    ]
    if options.outputs.changes and found.run is not None and found.run.blind is not None:
        raise InputError(f"{found.run.blind.file} is sealed, and --changes would show its rows. Leave it out.")
    options, remarks = _as_in_run(options, found)
    wanted = wanted_metrics(options.scoring.metrics)
    if measured := [name for name in wanted if name in RESOURCES]:
        raise InputError(f"{table.name} does not hold {measured[0]}. The run's own result does.")
    scoring = run_metrics(found, schedule, wanted, options.scoring)
    notices += [*remarks, *scoring.notices, *held_out_notices(held_out)]
    if found.run is not None:
        held_out = dataclasses.replace(held_out, shared_past=found.run.plan.get("shared_past", {}))
        notices += doubts_stored_in(found.run, "The run")
    by, levels = options.outputs.roles.by, []
    if by is not None:
        labels = level_of_each_row(by, table, found, options.outputs.reading)
        levels = levels_of_tested(labels, held_out, by if isinstance(by, str) else "by")
    outputs = [part for name in held_out.fits for part in vars(held_out.joined(name)).values()]
    compared = Compared(
        [Panel.of_fits(metric, held_out) for metric in scoring.metrics],
        "compare",
        "method" if held_out.about_method else "models",
        held_out.rows if held_out.about_method else len(held_out.layout.rows),
        held_out.groups,
        {"data": digest(*outputs, held_out.weights), "plan": schedule.plan, "groups": held_out.groups},
        notices,
        levels,
    )
    ran = found.run.metrics[0] if found.run and found.whole else None
    test = ran.test if ran and ran.pairs and ran.name == scoring.metrics[0].name else None
    positive = scoring.options.positive
    readings = if_fits_are_unstable(held_out, found.run.plan["learners"] if found.run else {})
    data, details = _facts(held_out, positive), run_details(held_out, positive)
    return StoredRun(compared, options.judging, test, data, details, readings)


def _facts(held_out: HeldOut, positive: int | None) -> OutputFacts:
    data = OutputFacts(format="predictions", references=1)
    if held_out.about_method:
        data.update({"splits": len(held_out.schedule.splits), "test_share": held_out.schedule.test_share})
    if positive is not None:
        data["positive"] = held_out.layout.class_names[positive]
    if held_out.weights is not None:
        data["weighted"] = True
    return data


def _as_in_run(options: CompareOptions, found: RunPredictions) -> tuple[CompareOptions, list[Notice]]:
    run, scoring, judging, notices = found.run, options.scoring, options.judging, list[Notice]()
    if run is None:
        return options, notices
    if scoring.positive is None:
        scoring = dataclasses.replace(scoring, positive=run.data.get("positive"))
    if scoring.metrics is None:
        names = [metric.name for metric in run.metrics]
        known = [name for name in names if families_of(name) and (name != "cost" or scoring.cost is not None)]
        scoring = dataclasses.replace(scoring, metrics=known or None)
        if scoring.directions == Directions() and known:
            scoring = dataclasses.replace(scoring, directions=_directions(run, known))
        if judging.margin is None and known[:1] == names[:1]:
            judging = dataclasses.replace(judging, margin=run.margin)
        if lost := [name for name in names if name not in known]:
            message = f"The run also had {listing(lost)}, which takes more than predictions. Pass --metric or --cost."
            notices.append(Notice("undefined-metric", message))
    if judging.baseline is None and not judging.claims and run.baseline in found.held_out.fits:
        judging = dataclasses.replace(judging, baseline=run.baseline)

    judging = dataclasses.replace(
        judging, accept=(*judging.accept, *(code for code in run.accepted if code in WAIVERS))
    )

    # These have defaults, which cannot be told from the same value given on purpose.
    usual = Judging()
    taken = {
        key: getattr(run, key) for key in ("alpha", "adjust", "seed") if getattr(judging, key) == getattr(usual, key)
    }
    judging = dataclasses.replace(judging, seed=taken.pop("seed", judging.seed))
    if other := [f"--{key} {value}" for key, value in taken.items() if value != getattr(usual, key)]:
        notices.append(Notice("other-options", f"For the run's own verdicts, pass {' '.join(other)} as it did."))
    return dataclasses.replace(options, scoring=scoring, judging=judging), notices


def _directions(run: Fitted, names: list[str]) -> Directions:
    kept = [metric for metric in run.metrics if metric.name in names]
    lower = tuple(metric.name for metric in kept if metric.lower_is_better)
    return Directions(lower, tuple(metric.name for metric in kept if metric.higher_is_better))
