"""`fairtrial synth`."""

import functools
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import DATA, OUTPUT, Number, OutputFlags, keywords


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class SynthFlags:
    out: str
    """The table to write, .csv or .tsv. Its truth goes to FILE.truth.json."""
    rows: int | None = None
    """How many rows to write. Default: 1000."""
    features: int | None = None
    """How many features matter. Default: 5."""
    irrelevant: int | None = None
    """Further features of pure noise. Default: 0."""
    noise: Number = None
    """The standard deviation of the noise. Default: 1."""
    imbalance: Number = None
    """The share of class 1. Default: 0.5."""
    groups: int | None = None
    """How many groups of rows share half of their noise."""
    degree: int | None = None
    """The degree of a polynomial. Default: 3."""
    terms: int | None = None
    """The number of terms of a polynomial. Default: 4."""
    seed: int | None = None
    """Fixes the truth and the rows. Default: 0."""
    plot: Annotated[str | None, Parameter(group=OUTPUT)] = None
    """Draw the first rows: FILE.svg, .png or .pdf."""
    force: Annotated[bool | None, Parameter(group=OUTPUT)] = None
    """Overwrite a file that synth did not write."""
    json: Annotated[bool, Parameter(group=OUTPUT)] = False
    """Print one JSON document and nothing else."""
    details: Annotated[bool, Parameter(group=OUTPUT)] = False
    """Also print the true coefficients."""
    quiet: Annotated[bool, Parameter(group=OUTPUT)] = False
    """Show no progress."""


def synth(kind: str, /, *, problem: SynthFlags) -> int:
    """Write a table whose best possible score is known.

    Example: fairtrial synth gaussian --rows 2000 --out toy.csv

    Parameters
    ----------
    kind
        gaussian, linear, polynomial, network or null.
    """
    return finish(
        functools.partial(fairtrial.synth, **keywords(problem, kind=kind)),
        OutputFlags(json=problem.json, details=problem.details),
    )
