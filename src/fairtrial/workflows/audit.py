"""The steps of `audit`."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.analysis.signature import data_signature, versions
from fairtrial.checks.run_checks import all_findings
from fairtrial.core.errors import InputError
from fairtrial.core.notices import unused_option
from fairtrial.core.options import Location, Reading, RowOptions
from fairtrial.core.results.audit import AuditFacts, AuditRecord, FileSize
from fairtrial.files.tables.formats import copy_of, is_binary, table_from_bytes
from fairtrial.files.text import read_bytes
from fairtrial.inputs.dataset.for_audit import audit_rows, read_rows_file
from fairtrial.store.atomic import check_writable, write_bytes
from fairtrial.store.own_files import check_replaceable


def audit_files(train: Any, test: Any, options: RowOptions, clean: Location | None, *, force: bool) -> AuditRecord:
    if clean is not None:
        if test is None:
            raise InputError("--clean writes the test set without what the training set has. Give both files.")
        check_writable(clean, [train, test])
    files = [read_rows_file(train, options)]
    if test is not None:
        files.append(read_rows_file(test, options, like=files[0].table))
    tables = [file.table for file in files]
    found, overlapping = all_findings(audit_rows(tables, options))

    cleaned = None
    if clean is not None:
        kept = np.setdiff1d(np.arange(len(tables[-1])), overlapping).astype(np.intp)
        same_rows = functools.partial(_has_rows_of, copy_of(*files[-1], kept, ""))
        check_replaceable(clean, [train, test], same_rows, "what this audit would write", force=force)
        write_bytes(clean, copy_of(*files[-1], kept, str(clean)))
        cleaned = FileSize(str(clean), len(kept))
    has_target = options.roles.target is not None or bool(tables[0].usual_target)
    data = AuditFacts(tuple(FileSize(table.name, len(table)) for table in tables), has_target, cleaned)
    remarks = [notice for table in tables for notice in table.notices]
    if options.roles.task is not None and not has_target:
        remarks.append(unused_option(["--task"], "there is no --target"))
    if force and clean is None:
        remarks.append(unused_option(["--force"], "there is no --clean"))
    if options.format is not None and all(file.content is None or is_binary(file.content) for file in files):
        remarks.append(unused_option(["--format"], "it says how to read a text file, and there is none"))
    reading = [dataclasses.replace(notice, leak=False, count=1) for notice in remarks]
    return AuditRecord(
        n=len(tables[0]),
        groups=None,
        warnings=(*found, *reading),
        signature=data_signature("audit", len(tables[0]), data),
        versions=versions(),
        data=data,
    )


def _has_rows_of(copy: bytes, file: Path) -> bool:
    """A copy of the user's rows has no room for a mark, and any other choice of them may be the user's own."""

    def rows(data: bytes) -> bytes:
        return table_from_bytes(data, str(file), Reading()).cells.to_csv().encode() if is_binary(data) else data

    try:
        return rows(read_bytes(file)) == rows(copy)
    except InputError:
        return False
