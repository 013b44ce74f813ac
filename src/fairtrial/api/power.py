"""`fairtrial.power` and `fairtrial.synth`."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any, Unpack

from fairtrial.analysis.assemble import bare_record
from fairtrial.analysis.followups.power import plan_experiment
from fairtrial.api.options import parsed
from fairtrial.api.result import Result
from fairtrial.api.write_out import check_outputs, deliver
from fairtrial.core.errors import InputError
from fairtrial.core.options import Location, PowerOptions
from fairtrial.core.raw_options import SynthOptions, checked
from fairtrial.files.truth_file import FORMAT, truth_path
from fairtrial.store.atomic import check_writable, write_bytes
from fairtrial.store.results import load_record, result_file
from fairtrial.synthetic.problems import Recipe, generate
from fairtrial.views.render.endings import figure_format

_SHOWN_ROWS = 300


def power(pilot: Result | Location | None = None, **options: Any) -> Result:
    """The items needed to detect an `effect`, or the effect that `n` items detect.

    The variance comes from a pilot result, from `sd`, or from `accuracies` and their `disagreement`.

    >>> power(effect=0.5, sd=1).to_dict()["n"]
    34
    """
    options = {key: value for key, value in options.items() if value is not None}
    check_outputs(options, [] if pilot is None or isinstance(pilot, Result) else [result_file(pilot)])
    record = None if pilot is None else pilot._record if isinstance(pilot, Result) else load_record(pilot)
    return deliver(plan_experiment(record, parsed(PowerOptions, options)), options)


def synth(kind: str, **options: Unpack[SynthOptions]) -> Result:
    """Write a table whose best possible score is known to `out`, and that score beside it.

    `kind` is gaussian, linear, polynomial, network or null. `to_frame("rows")` of the result is the table.

    >>> round(synth("gaussian", rows=50).to_dict()["truth"]["best"]["accuracy"], 3)
    0.841
    """
    import pandas as pd

    given: dict[str, Any] = dict(checked(options, SynthOptions, "synth"))
    out, plot = options.get("out"), options.get("plot")
    recipe = Recipe(kind, **{key: value for key, value in given.items() if key not in ("out", "plot", "force")})
    if plot is not None:
        figure_format(plot)
    if out is not None:
        check_writable(out)
        if not str(out).lower().endswith((".csv", ".tsv")):
            raise InputError(f"synth writes CSV or TSV, and --out is {out}. End it in .csv or .tsv.")
        if Path(out).exists() and not truth_path(out).exists() and not options.get("force"):
            raise InputError(f"{out} exists and was not made by synth. Choose another name, or pass --force.")
    columns, truth = generate(recipe)
    table, facts = pd.DataFrame(columns), dataclasses.asdict(recipe)
    if out is not None:
        content = table.to_csv(
            index=False, sep="\t" if str(out).lower().endswith(".tsv") else ",", lineterminator="\n"
        ).encode()
        document = {"format": FORMAT, **facts, "target": "y", **truth, "sha256": hashlib.sha256(content).hexdigest()}
        write_bytes(truth_path(out), json.dumps(document, indent=2).encode())
        write_bytes(out, content)
    shown = {name: columns[name][:_SHOWN_ROWS].tolist() for name in ("x1", "x2", "y") if name in columns}
    data = facts | {"path": out and str(out), "task": "classification" if recipe.classify else "regression"}
    record = bare_record(
        "synth", recipe.rows, data, groups=recipe.groups, seed=recipe.seed, truth=truth, details={"sample": shown}
    )
    return deliver(record, {} if plot is None else {"plot": plot}, lambda: table)
