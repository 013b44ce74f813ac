"""The steps of `synth`."""

import dataclasses
import hashlib
from pathlib import Path

import pandas as pd

from fairtrial.analysis.signature import data_signature, versions
from fairtrial.core.errors import InputError
from fairtrial.core.options import Destination, Location
from fairtrial.core.results.judged import Truth
from fairtrial.core.results.synth import FirstRows, ProblemFacts, SynthRecord
from fairtrial.files.truth_file import truth_file_content, truth_path
from fairtrial.store.atomic import write_together
from fairtrial.store.marks import marked
from fairtrial.store.own_files import by_mark, check_replaceable
from fairtrial.synthetic import ProblemSpec, generate
from fairtrial.workflows.write_out import Outcome, check_figure, write_out

_SHOWN_ROWS = 300


def write_problem(spec: ProblemSpec, destination: Destination, *, force: bool) -> Outcome:
    """Here `out` is the file for the table."""
    out = destination.out
    if destination.plot is not None:
        check_figure(destination.plot, (), force=force)
    if out is not None:
        _check_table_file(out, force=force)

    columns, truth = generate(spec)
    table, recipe = pd.DataFrame(columns), dataclasses.asdict(spec)
    if out is not None:
        delimiter = "\t" if str(out).lower().endswith(".tsv") else ","
        content = table.to_csv(index=False, sep=delimiter, lineterminator="\n").encode()
        truth_content = marked(truth_file_content(recipe | {"target": "y"} | truth, content), "json")
        write_together({truth_path(out): truth_content, Path(out).expanduser(): content})

    data = ProblemFacts(
        **recipe, path=None if out is None else str(out), task="classification" if spec.classify else "regression"
    )
    record = SynthRecord(
        n=spec.rows,
        groups=spec.groups,
        warnings=(),
        signature=data_signature("synth", spec.rows, data),
        seed=spec.seed,
        versions=versions(),
        data=data,
        truth=Truth(**truth),
        details=FirstRows(
            {name: columns[name][:_SHOWN_ROWS].tolist() for name in ("x1", "x2", "y") if name in columns}
        ),
    )
    return write_out(record, Destination(plot=destination.plot), lambda: table)


def _check_table_file(out: Location, *, force: bool) -> None:
    if not str(out).lower().endswith((".csv", ".tsv")):
        raise InputError(f"synth writes CSV or TSV, and --out is {out}. End it in .csv or .tsv.")
    check_replaceable(out, (), _is_as_written, "a table as synth wrote it", force=force)
    check_replaceable(truth_path(out), (), by_mark("json"), "a truth as this version of synth wrote it", force=force)


def _is_as_written(table: Path) -> bool:
    """Its truth holds its hash."""
    truth = truth_path(table)
    return truth.is_file() and hashlib.sha256(table.read_bytes()).hexdigest().encode() in truth.read_bytes()
