"""`fairtrial.audit` and `fairtrial.split`."""

import dataclasses
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from fairtrial.analysis.assemble import bare_record
from fairtrial.api.blind import seal
from fairtrial.api.result import Result
from fairtrial.checks.duplicates import ties_of
from fairtrial.checks.run_checks import all_findings
from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_whole
from fairtrial.core.raw_options import AuditOptions, SplitOptions, checked
from fairtrial.files.outputs.registry import exists
from fairtrial.files.tables.write_rows import copy_of, ending_of
from fairtrial.inputs.dataset.for_audit import audit_rows, parallel_rows, read_rows_file
from fairtrial.splits.train_dev_test import parse_shares, portions
from fairtrial.store.atomic import check_writable, write_bytes


def audit(train: Any, test: Any = None, **options: Unpack[AuditOptions]) -> Result:
    """Look for leaks in one table or file of lines, or between a training and a test set.

    Each finding is a warning with `leak` and `count`.

    >>> found = audit(["The cat sat.", "It rained."], ["the cat sat", "Dogs bark."]).to_dict()["warnings"]
    >>> [(finding["code"], finding["count"]) for finding in found]
    [('test-overlap', 1)]
    """
    options = checked(options, AuditOptions, "audit")
    if (clean := options.get("clean")) is not None:
        if test is None:
            raise InputError("--clean writes the test set without what the training set has. Give both files.")
        check_writable(clean, [train, test])
    tables = [read_rows_file(train, options)[0]]
    if test is not None:
        table, content = read_rows_file(test, options, tables[0])
        tables.append(table)
    found, overlapping = all_findings(audit_rows(tables, options))
    data: dict[str, Any] = {
        "files": [{"name": table.name, "rows": len(table)} for table in tables],
        "has_target": "target" in options or bool(tables[0].usual_target),
    }
    if clean is not None:
        kept = np.setdiff1d(np.arange(len(table)), overlapping).astype(np.intp)
        write_bytes(clean, copy_of(table, content, kept, str(clean)))
        data["clean"] = {"name": str(clean), "rows": len(kept)}
    reading = [dataclasses.replace(notice, leak=False, count=1) for table in tables for notice in table.notices]
    return Result(bare_record("audit", len(tables[0]), data, warnings=(*found, *reading)))


def split(data: Any, **options: Unpack[SplitOptions]) -> Result:
    """Write train, dev and test files into the folder `out`, and seal the test file.

    `data` is a table, or a list of paths to parallel text files.
    """
    options = checked(options, SplitOptions, "split")
    if "out" not in options:
        raise InputError("split needs a folder to write to. Pass --out FOLDER.")
    if "group" in options and "time" in options:
        raise InputError("A group can span the cut in time, so both cannot hold. Pass --group or --time.")
    shares, seed = parse_shares(options.get("shares", "70/15/15")), options.get("seed", 0)
    check_whole("--seed", seed, 0)
    if "looks" in options:
        check_whole("--looks", options["looks"], 1)
    sources = (
        list(data)
        if isinstance(data, list | tuple)
        and data
        and all(isinstance(entry, Path) or (isinstance(entry, str) and exists(entry)) for entry in data)
        else [data]
    )
    files, rows = parallel_rows(sources, options)
    part = portions(
        rows.layout, rows.target, ties_of(rows, parallel=len(files) > 1), np.array(list(shares.values())), seed
    )
    if len(np.unique(part)) < len(shares):
        raise InputError(
            f"{files[0][0].name} has too few distinct rows, groups or times to fill {len(shares)} parts. "
            "Give more data, or --shares 50/50."
        )

    endings = [ending_of(*file) for file in files]
    if len(set(endings)) < len(endings):
        endings = [f".{Path(table.name).name}" for table, _ in files]
    paths = {name: [Path(options["out"]).expanduser() / f"{name}{ending}" for ending in endings] for name in shares}
    for path in (path for own in paths.values() for path in own):
        check_writable(path, sources)
        if len(set(endings)) < len(endings) or (path.exists() and not options.get("force")):
            raise InputError(f"{path} would be overwritten. Choose another --out, or pass --force.")
    for at, own in enumerate(paths.values()):
        for path, file in zip(own, files, strict=True):
            write_bytes(path, copy_of(*file, np.flatnonzero(part == at), path.name))
    for path in paths["test"]:
        seal(path, options.get("looks"))

    parts = [
        {"name": name, "rows": int((part == at).sum()), "files": list(map(str, own))}
        for at, (name, own) in enumerate(paths.items())
    ]
    way = (
        "in time"
        if "time" in options
        else "by group"
        if rows.layout.groups is not None
        else "stratified"
        if rows.target is not None
        else "at random"
    )
    groups = None if rows.layout.groups is None else len(np.unique(rows.layout.groups))
    return Result(
        bare_record(
            "split", len(part), {"parts": parts, "way": way}, groups=groups, seed=seed, warnings=files[0][0].notices
        )
    )
