"""`fairtrial synth`."""

import functools
from dataclasses import dataclass

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import QUESTION, Number, OutputFlags, keywords


@Parameter(name="*", group=QUESTION)
@dataclass(frozen=True, kw_only=True)
class SynthFlags:
    out: str
    """The table to write, .csv or .tsv. Its truth goes to FILE.truth.json."""
    rows: int | None = None
    """Default: 1000."""
    features: int | None = None
    """Those that matter. Default: 5."""
    irrelevant: int | None = None
    """Further features of pure noise. Default: 0."""
    noise: Number = None
    """Its standard deviation. Default: 1."""
    imbalance: Number = None
    """The share of class 1. Default: 0.5."""
    groups: int | None = None
    """How many groups of rows share half of their noise."""
    degree: int | None = None
    """Of a polynomial. Default: 3."""
    terms: int | None = None
    """Of a polynomial. Default: 4."""
    seed: int | None = None
    """Fixes the truth and the rows. Default: 0."""
    plot: str | None = None
    """Draw the first rows: FILE.svg, .png or .pdf."""
    force: bool | None = None
    """Overwrite a file that synth did not write."""
    json: bool = False
    """Print one JSON document and nothing else."""
    details: bool = False
    """Also print the true coefficients."""
    quiet: bool = False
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
