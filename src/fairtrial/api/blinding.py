"""`fairtrial.blind`, and the ledger's part in every command that scores."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from fairtrial.analysis.records import bare_record
from fairtrial.analysis.wear import against_declaration, look_at, tried, with_wear
from fairtrial.api.result import Result
from fairtrial.core.errors import InputError, choose, counted
from fairtrial.core.judging import check_whole
from fairtrial.core.options import Location
from fairtrial.core.record import Notice, Record
from fairtrial.store.ledgers import ENDING, Ledger, ledger_path, read_ledger, writing
from fairtrial.store.results import RESULT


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
    from fairtrial.files.seals import content_hash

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
    from fairtrial.api.study import Study
    from fairtrial.files.experiments import read_experiment
    from fairtrial.files.seals import bearing_settings

    experiment = read_experiment(file)
    if not experiment.options.get("claim"):
        raise InputError(f'{file} states no claim. Add [hypothesis] with claim = "new > old".')
    seen = "out" in experiment.options and (Path(experiment.options["out"]) / RESULT).exists()
    for source, own in experiment.tables:
        options: Any = experiment.options | own
        study = Study(source, options, experiment.folder)
        seen = seen or any(ledger.of("look", sha256) for _, ledger, sha256 in _sealed(study.scored_files)[0])
    with writing(ledger_path(file)) as ledger:
        if seen or ledger.of("run"):
            raise InputError(
                f"There is already a result for {file} or its test data, so a declaration would come too "
                "late. Report it as exploratory, or use fresh data."
            )
        ledger.append("declare", settings=bearing_settings(experiment, {}))


def with_declaration(record: Record, file: Any, experiment: Any, given: Mapping[str, Any]) -> Record:
    from fairtrial.files.seals import bearing_settings

    if experiment.folder is None or not ledger_path(file).exists():
        return record
    with writing(ledger_path(file)) as ledger:
        ledger.append("run", signature=record.signature)
    declared = ledger.of("declare")
    return against_declaration(record, declared[-1], bearing_settings(experiment, given)) if declared else record


def _sealed(sources: Iterable[object]) -> tuple[list[tuple[str, Ledger, str]], list[Notice]]:
    """A file is known by its content, under any name, from the ledgers in its folder and in the current one."""
    found, notices = dict[Path, tuple[str, Ledger, str]](), []
    for source in sources:
        if not isinstance(source, str | Path):
            continue
        file = Path(source).expanduser()
        paths = {
            path.resolve()
            for folder in (file.parent, file.resolve().parent, Path())
            for path in folder.glob(f"*{ENDING}")
        }
        if not paths:
            continue
        from fairtrial.files.seals import content_hash, is_file

        if is_file(file):
            sha256 = content_hash(file)
            matching = [ledger for ledger in map(read_ledger, sorted(paths)) if ledger.of("seal", sha256)]
            found |= {ledger.path: (str(source), ledger, sha256) for ledger in matching}
            if not matching and read_ledger(ledger_path(file)).of("seal"):
                notices.append(
                    Notice(
                        "seal-broken",
                        f"{source} has changed since it was sealed, so this look is not counted. Seal it again.",
                    )
                )
    return list(found.values()), notices


def with_looks(
    record: Record, sources: Iterable[object], outputs: Callable[[], Mapping[str, str]], options: Mapping[str, Any]
) -> Record:
    """Note this look in the ledger of each sealed file, before any score is shown."""
    sealed, notices = _sealed(sources)
    for name, known, sha256 in sealed:
        this = look_at(record, outputs())
        with writing(known.path) as ledger:
            looks, budget = ledger.of("look", sha256), ledger.of("seal", sha256)[-1].get("budget")
            if not tried([this]) <= tried(looks):
                spent = isinstance(budget, int) and len(looks) >= budget
                if spent and not options.get("override"):
                    raise InputError(
                        f"{name} has had all of its {counted(len(looks), 'look')}. "
                        "Score on dev data, or pass --override, which the ledger records."
                    )
                ledger.append("look", sha256=sha256, **this, override=spent)
        record = with_wear(record, name, ledger.of("look", sha256), this, budget)
    return dataclasses.replace(record, warnings=(*record.warnings, *notices))
