"""The steps of `split`."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.analysis.assemble import data_signature, versions
from fairtrial.checks.duplicates import ties_of
from fairtrial.core.audit_rows import AuditRows
from fairtrial.core.errors import InputError
from fairtrial.core.options import SplitOptions
from fairtrial.core.results.audit import Portion, SplitFacts, SplitRecord, Way
from fairtrial.files.paths import names_a_file
from fairtrial.files.tables.write_rows import copy_of, ending_of
from fairtrial.inputs.dataset.for_audit import RowsFile, parallel_rows
from fairtrial.splits.train_dev_test import parse_shares, portions
from fairtrial.store.atomic import check_writable, write_bytes
from fairtrial.workflows.blind import seal


def split_files(data: Any, options: SplitOptions) -> SplitRecord:
    roles = options.rows.roles
    if options.out is None:
        raise InputError("split needs a folder to write to. Pass --out FOLDER.")
    if roles.group is not None and roles.time is not None:
        raise InputError("A group can span the cut in time, so both cannot hold. Pass --group or --time.")
    shares = parse_shares(options.shares)
    several = isinstance(data, list | tuple) and len(data) > 0 and all(map(names_a_file, data))
    sources = list(data) if several else [data]
    files, rows = parallel_rows(sources, options.rows)

    ties = ties_of(rows, parallel=len(files) > 1)
    part = portions(rows.layout, rows.target, ties, np.array(list(shares.values())), options.seed)
    if len(np.unique(part)) < len(shares):
        raise InputError(
            f"{files[0].table.name} has too few distinct rows, groups or times to fill {len(shares)} parts. "
            "Give more data, or --shares 50/50."
        )

    paths = _paths(Path(options.out).expanduser(), list(shares), files, sources, force=options.force)
    written = []
    for at, (name, copies) in enumerate(paths.items()):
        chosen = np.flatnonzero(part == at)
        for path, file in zip(copies, files, strict=True):
            write_bytes(path, copy_of(*file, chosen, path.name))
        written.append(Portion(name, len(chosen), tuple(map(str, copies))))
    for path in paths["test"]:
        seal(path, options.looks)

    facts = SplitFacts(tuple(written), _way(rows))
    return SplitRecord(
        n=len(part),
        groups=None if rows.layout.groups is None else len(np.unique(rows.layout.groups)),
        warnings=files[0].table.notices,
        signature=data_signature("split", len(part), facts),
        seed=options.seed,
        versions=versions(),
        data=facts,
    )


def _paths(
    folder: Path, parts: Sequence[str], files: Sequence[RowsFile], sources: Sequence[object], *, force: bool
) -> dict[str, list[Path]]:
    """For each part, where its copy of each file goes."""
    endings = [ending_of(*file) for file in files]
    if len(set(endings)) < len(endings):
        endings = [f".{Path(file.table.name).name}" for file in files]
    paths = {part: [folder / f"{part}{ending}" for ending in endings] for part in parts}
    for path in itertools.chain(*paths.values()):
        check_writable(path, sources)
        if len(set(endings)) < len(endings) or (path.exists() and not force):
            raise InputError(f"{path} would be overwritten. Choose another --out, or pass --force.")
    return paths


def _way(rows: AuditRows) -> Way:
    if rows.layout.times is not None:
        return "in time"
    if rows.layout.groups is not None:
        return "by group"
    return "at random" if rows.target is None else "stratified"
