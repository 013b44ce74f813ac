"""The steps of `synth`."""

import dataclasses
from pathlib import Path

import pandas as pd

from fairtrial.analysis.assemble import data_signature, versions
from fairtrial.core.errors import InputError
from fairtrial.core.options import Destination, Location
from fairtrial.core.results.judged import Truth
from fairtrial.core.results.synth import FirstRows, ProblemFacts, SynthRecord
from fairtrial.files.truth_file import truth_file_content, truth_path
from fairtrial.store.atomic import check_writable, write_bytes
from fairtrial.synthetic.problems import ProblemSpec, generate
from fairtrial.views.render.endings import figure_format
from fairtrial.workflows.write_out import Outcome, write_out

_SHOWN_ROWS = 300


def write_problem(spec: ProblemSpec, destination: Destination, *, force: bool) -> Outcome:
    """Here `out` is the file for the table."""
    out = destination.out
    if destination.plot is not None:
        figure_format(destination.plot)
    if out is not None:
        _check_table_file(out, force=force)

    columns, truth = generate(spec)
    table, recipe = pd.DataFrame(columns), dataclasses.asdict(spec)
    if out is not None:
        delimiter = "\t" if str(out).lower().endswith(".tsv") else ","
        content = table.to_csv(index=False, sep=delimiter, lineterminator="\n").encode()
        write_bytes(truth_path(out), truth_file_content(recipe | {"target": "y"} | truth, content))
        write_bytes(out, content)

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
    check_writable(out)
    if not str(out).lower().endswith((".csv", ".tsv")):
        raise InputError(f"synth writes CSV or TSV, and --out is {out}. End it in .csv or .tsv.")
    if Path(out).exists() and not truth_path(out).exists() and not force:
        raise InputError(f"{out} exists and was not made by synth. Choose another name, or pass --force.")
