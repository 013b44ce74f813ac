"""The ledger's part in every command that scores."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from fairtrial.analysis.followups.declaration import against_declaration
from fairtrial.analysis.followups.test_reuse import look_at, tried, with_wear
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Experiment
from fairtrial.core.results.judged import Declarable
from fairtrial.core.results.record import AnyJudged
from fairtrial.core.wording import counted
from fairtrial.files.seal_hash import content_hash, is_file
from fairtrial.store.ledgers import ENDING, Ledger, ledger_path, read_ledger, writing


@dataclass(frozen=True)
class Seal:
    name: str
    ledger: Ledger
    sha256: str


def sealed_among(sources: Iterable[object]) -> tuple[list[Seal], list[Notice]]:
    """A file is known by its content, under any name, from the ledgers in its folder and in the current one."""
    found, notices = dict[Path, Seal](), []
    for source in sources:
        if not isinstance(source, str | Path):
            continue
        file = Path(source).expanduser()
        folders = (file.parent, file.resolve().parent, Path())
        paths = {path.resolve() for folder in folders for path in folder.glob(f"*{ENDING}")}
        if not paths or not is_file(file):
            continue
        sha256 = content_hash(file)
        matching = [ledger for ledger in map(read_ledger, sorted(paths)) if ledger.of("seal", sha256)]
        found |= {ledger.path: Seal(str(source), ledger, sha256) for ledger in matching}
        if not matching and read_ledger(ledger_path(file)).of("seal"):
            message = f"{source} has changed since it was sealed, so this look is not counted. Seal it again."
            notices.append(Notice("seal-broken", message))
    return list(found.values()), notices


def with_looks(
    record: AnyJudged, sources: Iterable[object], outputs: Callable[[], Mapping[str, str]], *, override: bool
) -> AnyJudged:
    """Note this look in the ledger of each sealed file, before any score is shown."""
    seals, notices = sealed_among(sources)
    for seal in seals:
        this = look_at(record, outputs())
        with writing(seal.ledger.path) as ledger:
            looks, budget = ledger.of("look", seal.sha256), ledger.of("seal", seal.sha256)[-1].get("budget")
            if not tried([this]) <= tried(looks):
                spent = isinstance(budget, int) and len(looks) >= budget
                if spent and not override:
                    raise InputError(
                        f"{seal.name} has had all of its {counted(len(looks), 'look')}. "
                        "Score on dev data, or pass --override, which the ledger records."
                    )
                ledger.append("look", sha256=seal.sha256, **this, override=spent)
        record = with_wear(record, seal.name, ledger.of("look", seal.sha256), this, budget)
    return dataclasses.replace(record, warnings=(*record.warnings, *notices))


def with_declaration(record: Declarable, experiment: Experiment) -> Declarable:
    if experiment.file is None or not ledger_path(experiment.file).exists():
        return record
    with writing(ledger_path(experiment.file)) as ledger:
        ledger.append("run", signature=record.signature)
    declared = ledger.of("declare")
    return against_declaration(record, declared[-1], experiment.settings()) if declared else record
