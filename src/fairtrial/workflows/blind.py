"""The steps of `blind seal`, `blind declare` and `blind log`."""

from pathlib import Path

from fairtrial.analysis.assemble import data_signature, versions
from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_whole
from fairtrial.core.notices import Notice
from fairtrial.core.options import Experiment, Location
from fairtrial.core.results.blind import BlindRecord, LedgerFacts
from fairtrial.core.wording import counted
from fairtrial.files.seal_hash import content_hash
from fairtrial.store.ledgers import ledger_path, read_ledger, writing
from fairtrial.store.results import RESULT
from fairtrial.workflows.ledger import sealed_among


def seal(file: Location, looks: int | None) -> None:
    if looks is not None:
        check_whole("--looks", looks, 1)
    sha256 = content_hash(file)
    with writing(ledger_path(file)) as ledger:
        earlier = ledger.of("seal", sha256)
        if not earlier:
            ledger.append("seal", sha256=sha256, budget=looks)
            return
        budget = earlier[-1].get("budget")
        if looks not in (None, budget):
            if ledger.of("look", sha256):
                raise InputError(
                    f"{file} has been looked at, so its budget stands. "
                    "To score past it, pass --override, which is recorded."
                )
            ledger.append("seal", sha256=sha256, budget=looks)
        elif ledger.of("seal")[-1] is not earlier[-1]:
            # The file has changed back to an earlier content.
            ledger.append("seal", sha256=sha256, budget=budget)


def declare(file: Location, experiment: Experiment) -> None:
    from fairtrial.workflows.one_table import Study

    if not experiment.shared.judging.claims:
        raise InputError(f'{file} states no claim. Add [hypothesis] with claim = "new > old".')
    out = experiment.shared.destination.out
    seen = out is not None and (Path(out) / RESULT).exists()
    for source, options in experiment.tables:
        seals, _ = sealed_among(Study(source, options, experiment.folder).scored_files)
        seen = seen or any(seal.ledger.of("look", seal.sha256) for seal in seals)
    with writing(ledger_path(file)) as ledger:
        if seen or ledger.of("run"):
            raise InputError(
                f"There is already a result for {file} or its test data, so a declaration would come too "
                "late. Report it as exploratory, or use fresh data."
            )
        ledger.append("declare", settings=experiment.settings())


def ledger_record(action: str, file: Location) -> BlindRecord:
    ledger = read_ledger(ledger_path(file))
    if not ledger.entries:
        raise InputError(f"{file} has no ledger. Start one: fairtrial blind seal {file}")
    sealed, declared = (next(reversed(ledger.of(event)), None) for event in ("seal", "declare"))
    looks = tuple(ledger.of("look", sealed["sha256"] if sealed else None))
    notices = []
    if ledger.torn:
        message = (
            f"{counted(ledger.torn, 'line')} of {ledger.path} could not be read, as when a writer is killed. "
            "All others count."
        )
        notices.append(Notice("torn-ledger", message))
    data = LedgerFacts(action, str(file), str(ledger.path), sealed, declared)
    return BlindRecord(
        n=len(looks),
        groups=None,
        warnings=tuple(notices),
        signature=data_signature("blind", len(looks), data),
        versions=versions(),
        data=data,
        looks=looks,
    )
