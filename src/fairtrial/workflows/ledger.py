"""The ledger's part in every command that scores."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from fairtrial.analysis.followups.test_reuse import against_declaration, look_at, tried, with_wear
from fairtrial.core.errors import InputError
from fairtrial.core.record import Notice, Record
from fairtrial.core.wording import counted
from fairtrial.store.ledgers import ENDING, Ledger, ledger_path, read_ledger, writing


def with_declaration(record: Record, file: Any, experiment: Any, given: Mapping[str, Any]) -> Record:
    from fairtrial.files.seal_hash import bearing_settings

    if experiment.folder is None or not ledger_path(file).exists():
        return record
    with writing(ledger_path(file)) as ledger:
        ledger.append("run", signature=record.signature)
    declared = ledger.of("declare")
    return against_declaration(record, declared[-1], bearing_settings(experiment, given)) if declared else record


def sealed_among(sources: Iterable[object]) -> tuple[list[tuple[str, Ledger, str]], list[Notice]]:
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
        from fairtrial.files.seal_hash import content_hash, is_file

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
    sealed, notices = sealed_among(sources)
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
