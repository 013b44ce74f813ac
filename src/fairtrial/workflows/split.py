"""The steps of `split`."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.analysis.judge_panels import data_signature, versions
from fairtrial.checks.duplicates import ties_of
from fairtrial.core.audit_rows import AuditRows
from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_whole
from fairtrial.core.notices import Notice
from fairtrial.core.options import SplitOptions
from fairtrial.core.results.audit import Portion, SplitFacts, SplitRecord, Way
from fairtrial.files.paths import content_hash, names_a_file
from fairtrial.files.tables.formats import copy_of, ending_of
from fairtrial.inputs.dataset.for_audit import RowsFile, parallel_rows
from fairtrial.splits.train_dev_test import parse_shares, portions
from fairtrial.store.atomic import Content, check_writable, is_among, write_together
from fairtrial.store.ledgers import ledger_path, read_ledger, writing
from fairtrial.workflows.blind import seal
from fairtrial.workflows.split_folds import write_folds


def split_files(data: Any, options: SplitOptions) -> SplitRecord:
    roles = options.rows.roles
    if options.out is None:
        raise InputError("split needs a folder to write to. Pass --out FOLDER.")
    several = isinstance(data, list | tuple) and len(data) > 0 and all(map(names_a_file, data))
    sources = list(data) if several else [data]
    if options.plan is not None:
        return write_folds(sources, Path(options.out).expanduser(), options)
    if roles.gap is not None or roles.window is not None:
        raise InputError(
            "Only the folds of a plan have a gap or a window. Add --plan 6, or leave out --gap and --window."
        )
    if roles.group is not None and roles.time is not None:
        raise InputError("A group can span the cut in time, so both cannot hold. Pass --group or --time.")
    if options.looks is not None:
        check_whole("--looks", options.looks, 1)
    shares = parse_shares(options.shares)
    files, rows = parallel_rows(sources, options.rows)

    ties = ties_of(rows, parallel=len(files) > 1)
    part = portions(rows.layout, rows.target, ties, np.array(list(shares.values())), options.seed)
    if len(np.unique(part)) < len(shares):
        raise InputError(
            f"{files[0].table.name} has too few distinct rows, groups or times to fill {len(shares)} parts. "
            "Give more data, or --shares 50/50."
        )

    folder, endings = Path(options.out).expanduser(), _endings(files)
    inputs = [*sources, roles.group]
    paths = {name: [folder / f"{name}{ending}" for ending in endings] for name in shares}
    for path in itertools.chain(*paths.values()):
        check_writable(path, inputs)
        if path.exists() and not options.force:
            raise InputError(f"{path} would be overwritten. Choose another --out, or pass --force.")

    contents: dict[Path, Content] = {}
    written = []
    for at, (name, copies) in enumerate(paths.items()):
        chosen = np.flatnonzero(part == at)
        contents |= {path: copy_of(*file, chosen, path.name) for path, file in zip(copies, files, strict=True)}
        written.append(Portion(name, len(chosen), tuple(map(str, copies))))
    notices = list(files[0].table.notices)
    for ending, test in zip(endings, paths["test"], strict=True):
        dev = folder / f"dev{ending}"
        if "dev" in shares or not dev.is_file():
            continue
        if options.force and not is_among(dev, inputs) and _is_earlier_part(dev, test):
            contents |= {dev: None, ledger_path(dev): None}
        else:
            message = f"{dev} is no part of this split, and may hold rows of its test file. Move it away."
            notices.append(Notice("stale-part", message))
    write_together(contents)
    for ending, test in zip(endings, paths["test"], strict=True):
        seal(test, options.looks)
        dev_hash = content_hash(folder / f"dev{ending}") if "dev" in shares else None
        with writing(ledger_path(test)) as ledger:
            ledger.append("split", dev=dev_hash)

    facts = SplitFacts(tuple(written), _way(rows))
    return SplitRecord(
        n=len(part),
        groups=None if rows.layout.groups is None else len(np.unique(rows.layout.groups)),
        warnings=tuple(notices),
        signature=data_signature("split", len(part), facts),
        seed=options.seed,
        versions=versions(),
        data=facts,
    )


def _endings(files: Sequence[RowsFile]) -> list[str]:
    """What follows the name of the part, in the copies of each file."""
    endings = [ending_of(*file) for file in files]
    if len(set(endings)) < len(endings):
        endings = [f".{Path(file.table.name).name}" for file in files]
    if len(set(endings)) < len(endings):
        raise InputError("Two of the files have the same name, so their parts would be overwritten. Rename one.")
    return endings


def _is_earlier_part(dev: Path, test: Path) -> bool:
    """Whether split wrote this dev file, and nobody has changed it since."""
    return content_hash(dev) in {entry.get("dev") for entry in read_ledger(ledger_path(test)).of("split")}


def _way(rows: AuditRows) -> Way:
    if rows.layout.times is not None:
        return "in time"
    if rows.layout.groups is not None:
        return "by group"
    return "at random" if rows.target is None else "stratified"
