"""`fairtrial.blind`."""

from pathlib import Path
from typing import Any

from fairtrial.analysis.assemble import bare_record
from fairtrial.api.options import parsed
from fairtrial.api.result import Result
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import Judging, check_whole
from fairtrial.core.options import Location
from fairtrial.core.record import Notice
from fairtrial.core.wording import counted
from fairtrial.store.ledgers import ledger_path, read_ledger, writing
from fairtrial.store.results import RESULT
from fairtrial.workflows.ledger import sealed_among


def blind(action: str, file: Location, *, looks: int | None = None) -> Result:
    """Either "seal" a test file, with a budget of `looks`, "declare" an experiment file, or show a "log".

    This keeps honest people honest. It is no access control.
    """
    action = choose(action, ("seal", "declare", "log"), "blind has no action")
    if looks is not None and action != "seal":
        raise InputError("--looks is set when a file is sealed. Leave it out here.")
    if action == "seal":
        seal(file, looks)
    elif action == "declare":
        _declare(file)
    ledger = read_ledger(ledger_path(file))
    if not ledger.entries:
        raise InputError(f"{file} has no ledger. Start one: fairtrial blind seal {file}")
    seals, declared = ledger.of("seal"), ledger.of("declare")
    data = {
        "action": action,
        "file": str(file),
        "ledger": str(ledger.path),
        "seal": seals[-1] if seals else None,
        "declaration": declared[-1] if declared else None,
    }
    torn = Notice(
        "torn-ledger",
        f"{counted(ledger.torn, 'line')} of {ledger.path} could not be read, as when a writer is killed. "
        "All others count.",
    )
    found = tuple(ledger.of("look", seals[-1]["sha256"] if seals else None))
    return Result(bare_record("blind", len(found), data, looks=found, warnings=(torn,) * bool(ledger.torn)))


def seal(file: Location, looks: int | None) -> None:
    from fairtrial.files.seal_hash import content_hash

    if looks is not None:
        check_whole("--looks", looks, 1)
    sha256 = content_hash(file)
    with writing(ledger_path(file)) as ledger:
        earlier = ledger.of("seal", sha256)
        if earlier and looks not in (None, earlier[-1].get("budget")) and ledger.of("look", sha256):
            raise InputError(
                f"{file} has been looked at, so its budget stands. "
                "To score past it, pass --override, which is recorded."
            )
        if not earlier or looks not in (None, earlier[-1].get("budget")) or ledger.of("seal")[-1] is not earlier[-1]:
            ledger.append(
                "seal", sha256=sha256, budget=earlier[-1].get("budget") if earlier and looks is None else looks
            )


def _declare(file: Location) -> None:
    from fairtrial.files.experiment_file import read_experiment
    from fairtrial.files.seal_hash import bearing_settings
    from fairtrial.workflows.one_table import Study

    experiment = read_experiment(file)
    if not experiment.options.get("claim"):
        raise InputError(f'{file} states no claim. Add [hypothesis] with claim = "new > old".')
    seen = "out" in experiment.options and (Path(experiment.options["out"]) / RESULT).exists()
    for source, own in experiment.tables:
        options: Any = experiment.options | own
        study = Study(source, options, parsed(Judging, options), experiment.folder)
        seen = seen or any(ledger.of("look", sha256) for _, ledger, sha256 in sealed_among(study.scored_files)[0])
    with writing(ledger_path(file)) as ledger:
        if seen or ledger.of("run"):
            raise InputError(
                f"There is already a result for {file} or its test data, so a declaration would come too "
                "late. Report it as exploratory, or use fresh data."
            )
        ledger.append("declare", settings=bearing_settings(experiment, {}))
