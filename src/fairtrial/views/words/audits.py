"""The answers of `split`, `audit` and `blind`, and what a ledger adds to a result."""

from collections.abc import Iterator

from fairtrial.core.results.audit import AuditRecord, BlindRecord, FoldFacts, SplitRecord
from fairtrial.core.results.judged import Judged, RankRecord, RunRecord
from fairtrial.core.wording import counted, listing


def split_answer(record: SplitRecord) -> Iterator[str]:
    if record.data.folds is not None:
        yield from _folds_answer(record, record.data.folds)
        return
    yield (
        f"Split {counted(record.n, 'row')} {record.data.way}; duplicates stay together. "
        "The test part is sealed: each scoring against it is recorded."
    )


def _folds_answer(record: SplitRecord, folds: FoldFacts) -> Iterator[str]:
    (file,) = record.data.parts[0].files
    way = "" if record.data.way == "at random" else f", {record.data.way}"
    yield f"Wrote {file}: {counted(folds.splits, 'split')} of {counted(record.n, 'row')} (plan {folds.plan}{way})."
    if folds.lists_training:
        yield "Each line names a row, counted from 1, and whether its split trains or tests on it."
    else:
        yield "Each line names a row, counted from 1, that its split tests on. All other rows train."
    flags = "--ref TRUTH"
    if folds.splits > 1 and folds.kind != "subsample":
        flags += " --fold fold" + (" --repeat repeat" if folds.repeats > 1 else "")
    elif folds.splits > 1:
        yield f"To compare learners on these splits, give run --plan file:{file}."
        return
    if record.groups:
        flags += " --group GROUP"
    yield "Add the truth and a system's prediction to each tested line, and then:"
    yield f"fairtrial compare a.csv b.csv {flags}"


def audit_answer(record: AuditRecord) -> Iterator[str]:
    leaks = sum(bool(finding.leak) for finding in record.warnings)
    files = " and ".join(f"{file.name} ({counted(file.rows, 'row')})" for file in record.data.files)
    others = f" {counted(len(record.warnings) - leaks, 'other finding')}." if len(record.warnings) > leaks else ""
    yield f"{counted(leaks, 'leak') if leaks else 'No leak'} found in {files}.{others}"
    if not record.data.has_target:
        yield "For a table, name its --target to check what gives it away too."
    if clean := record.data.clean:
        yield f"Wrote {clean.name}: the {counted(clean.rows, 'test row')} that the training data does not have."


def blind_answer(record: BlindRecord) -> Iterator[str]:
    data = record.data
    if seal := data.seal:
        budget = f", of a budget of {seal['budget']}" if seal.get("budget") else ""
        yield f"{data.file} is sealed since {seal['at']}. It has had {counted(record.n, 'look')}{budget}."
    if declared := data.declaration:
        yield f"{data.file} declares {listing(declared['settings'].get('claim', []))} since {declared['at']}."
    yield f"The ledger is {data.ledger}. Commit it with the data."


def ledger_words(record: Judged) -> Iterator[str]:
    if blind := record.blind:
        budget = f" of {blind.budget}" if blind.budget else ""
        yield f"{blind.file} is sealed, and has had {counted(blind.looks, 'look')}{budget}."
    if not isinstance(record, RunRecord | RankRecord) or record.declaration is None:
        return
    if confirmed := [f"'{claim.claim}'" for claim in record.claims if claim.status == "confirmatory"]:
        yield (
            f"Confirmatory, as declared on {record.declaration.at[:10]}: {listing(confirmed)}. "
            "All else here is exploratory."
        )
    else:
        yield "All of this is exploratory: it is not what was declared."
