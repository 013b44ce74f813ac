"""The steps of `blind seal`, `blind declare` and `blind log`."""

from pathlib import Path

from fairtrial.analysis.signature import data_signature, versions
from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_whole
from fairtrial.core.options import Experiment, Location
from fairtrial.core.results.audit import BlindRecord, LedgerFacts
from fairtrial.files.paths import content_hash
from fairtrial.store.ledgers import ledger_path, read_ledger, writing
from fairtrial.store.results import RESULT
from fairtrial.workflows.ledger import damage_in, sealed_among


def seal(file: Location, looks: int | None) -> None:
    if looks is not None:
        check_whole("--looks", looks, 1)
    sha256 = content_hash(file)
    with writing(ledger_path(file)) as ledger:
        earlier = ledger.seal_of(sha256)
        if earlier is None:
            ledger.append("seal", sha256=sha256, budget=looks)
            return
        budget = earlier["budget"]
        if looks not in (None, budget):
            if ledger.of("look", sha256) or ledger.lost_looks(sha256):
                raise InputError(
                    f"{file} has been looked at, so its budget stands. "
                    "To score past it, pass --override, which is recorded."
                )
            ledger.append("seal", sha256=sha256, budget=looks)
        elif ledger.of("seal")[-1] is not earlier:
            # The file has changed back to an earlier content.
            ledger.append("seal", sha256=sha256, budget=budget)


def declare(file: Location, experiment: Experiment) -> None:
    from fairtrial.workflows.one_table import Study

    if not experiment.shared.judging.claims:
        raise InputError(f'{file} states no claim. Add [hypothesis] with claim = "new > old".')
    out = experiment.shared.destination.out
    seen = out is not None and (Path(out).expanduser() / RESULT).exists()
    for source, options in experiment.tables:
        seals, _ = sealed_among(Study(source, options, experiment.folder).scored_files)
        seen = seen or any(seal.ledger.of("look", seal.sha256) or seal.ledger.lost_looks(seal.sha256) for seal in seals)
    with writing(ledger_path(file)) as ledger:
        if seen or ledger.of("run") or any('"event": "declare"' not in line for line in ledger.torn):
            raise InputError(
                f"There is already a result for {file} or its test data, so a declaration would come too "
                "late. Report it as exploratory, or use fresh data."
            )
        ledger.append("declare", settings=experiment.settings())


def ledger_record(action: str, file: Location) -> BlindRecord:
    ledger = read_ledger(ledger_path(file))
    if not ledger.entries and not ledger.torn:
        raise InputError(f"{file} has no ledger. Start one: fairtrial blind seal {file}")
    sealed, declared = (next(reversed(ledger.of(event)), None) for event in ("seal", "declare"))
    looks = tuple(ledger.of("look", sealed["sha256"] if sealed else None))
    latest = sealed or next(reversed(looks), None)
    notices = damage_in(ledger, latest["sha256"] if latest else None)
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
