"""The ledger's part in every command that scores."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from fairtrial.analysis.followups.ledger_findings import against_declaration, look_at, tried, with_wear
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Experiment
from fairtrial.core.results.judged import Declarable
from fairtrial.core.results.record import AnyJudged
from fairtrial.core.wording import counted
from fairtrial.files.paths import content_hash, is_file
from fairtrial.store.ledgers import ENDING, Ledger, ledger_path, read_ledger, writing


@dataclass(frozen=True)
class Seal:
    name: str
    ledger: Ledger
    sha256: str


def sealed_among(sources: Iterable[object]) -> tuple[list[Seal], list[Notice]]:
    """A file is known by its content, under any name, from the ledgers in its folder and in the current one."""
    found, notices = dict[Path, Seal](), []
    ledgers_in = functools.cache(lambda folder: [path.resolve() for path in folder.glob(f"*{ENDING}")])
    for source in dict.fromkeys(one for one in sources if isinstance(one, str | Path)):
        if not is_file(source):
            continue
        file = Path(source).expanduser()
        folders = (file.parent, file.resolve().parent, Path())
        paths = {path for folder in folders for path in ledgers_in(folder)}
        if not paths:
            continue
        sha256, beside = content_hash(file), ledger_path(file).resolve()
        ledgers = {path: read_ledger(path) for path in sorted(paths)}
        matching = [ledger for ledger in ledgers.values() if ledger.knows(sha256)]
        if not matching and beside in ledgers:
            if ledgers[beside].of("seal"):
                message = f"{source} has changed since it was sealed, so this look is not counted. Seal it again."
                notices += [Notice("seal-broken", message), *damage_in(ledgers[beside])]
            else:
                # Only a seal starts the ledger of a data file, so this one has lost it.
                matching = [ledgers[beside]]
        found |= {ledger.path: Seal(str(source), ledger, sha256) for ledger in matching}
    return list(found.values()), list(dict.fromkeys(notices))


def check_not_sealed(sources: Iterable[object]) -> None:
    """For `--changes`."""
    if seals := sealed_among(sources)[0]:
        raise InputError(
            f"{seals[0].name} is sealed, and --changes would show its items. Look at the changes on dev data, or "
            "leave it out."
        )


def damage_in(ledger: Ledger, sha256: str | None = None) -> list[Notice]:
    """`sha256` is that of the sealed content, if the ledger is of a test file."""
    sentences = []
    if ledger.torn:
        sentences.append(f"{counted(len(ledger.torn), 'line')} of {ledger.path} could not be read.")
    if sha256 is not None:
        if lost := ledger.lost_looks(sha256):
            sentences.append(f"The damage in {ledger.path.name} counts as {counted(len(lost), 'look')}.")
        if ledger.seal_of(sha256) is None:
            sentences.append(f"The seal in {ledger.path} is lost. Until you seal the file again, its budget is 1.")
    if not sentences:
        return []
    return [Notice("torn-ledger", " ".join([*sentences, "Restore the ledger from version control if you can."]))]


def with_looks(
    record: AnyJudged, sources: Iterable[object], outputs: Callable[[], Mapping[str, str]], *, override: bool
) -> AnyJudged:
    """Note this look in the ledger of each sealed file, before any score is shown."""
    seals, notices = sealed_among(sources)
    for seal in seals:
        this = look_at(record, outputs())
        with writing(seal.ledger.path) as ledger:
            damage, in_force = damage_in(ledger, seal.sha256), ledger.seal_of(seal.sha256)
            # No budget is less than one look.
            budget = in_force["budget"] if in_force else 1
            looks = [*ledger.lost_looks(seal.sha256), *ledger.of("look", seal.sha256)]
            if not tried([this]) <= tried(looks):
                spent = budget is not None and len(looks) >= budget
                if spent and not override:
                    raise InputError(
                        f"{seal.name} has had all of its {counted(len(looks), 'look')}. "
                        + "".join(f"({notice.code}: {notice.message}) " for notice in damage)
                        + "Score on dev data, or pass --override, which the ledger records."
                    )
                ledger.append("look", sha256=seal.sha256, **this, override=spent)
                looks.append(this)
        record = with_wear(record, seal.name, looks, this, budget)
        notices += damage
    return _with_notices(record, notices)


def with_declaration(record: Declarable, experiment: Experiment) -> Declarable:
    if experiment.file is None or not ledger_path(experiment.file).exists():
        return record
    with writing(ledger_path(experiment.file)) as ledger:
        ledger.append("run", signature=record.signature)
    declared = ledger.of("declare")
    if declared:
        record = against_declaration(record, declared[-1], experiment.settings())
    return _with_notices(record, damage_in(ledger))


def _with_notices(record: AnyJudged, notices: Iterable[Notice]) -> AnyJudged:
    return dataclasses.replace(record, warnings=(*record.warnings, *notices))
