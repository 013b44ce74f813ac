"""`fairtrial curve`, `sweep`, `power` and `synth`."""

import functools
from dataclasses import dataclass

from cyclopts import Group, Parameter

from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import (
    JudgingFlags,
    Number,
    OutputFlags,
    ReadingFlags,
    ScoringFlags,
    Several,
    TableFlags,
    WorkFlags,
    keywords,
)

_QUESTION = Group("Question", sort_key=0)


@Parameter(name="*", group=_QUESTION)
@dataclass(frozen=True, kw_only=True)
class CurveFlags:
    sizes: str | None = None
    """Training sizes, or steps: 50,100,200. Default: six sizes, up to all rows."""
    goal: Number = None
    """A score to reach. Without it, the goal is to come within --margin of the plateau."""
    over: str | None = None
    """rows (the default) or steps."""


@Parameter(name="*", group=_QUESTION)
@dataclass(frozen=True, kw_only=True)
class SweepFlags:
    learner: str | None = None
    """The learner whose settings vary."""
    vary: Several = None
    """SETTING=v1,v2,... or, on a log scale, SETTING=1e-4..1e2[:COUNT]. Once or twice."""


@Parameter(name="*", group=_QUESTION)
@dataclass(frozen=True, kw_only=True)
class PowerFlags:
    effect: Number = None
    """The smallest difference that matters, in the metric's units. Gives the items needed."""
    n: int | None = None
    """The items at hand. Gives the effect that they detect."""
    power: Number = None
    """The wanted chance of a verdict. Default: 0.8."""
    sd: Number = None
    """The standard deviation of the paired differences."""
    accuracies: str | None = None
    """Two expected accuracies: 0.80,0.83."""
    disagreement: Number = None
    """The share of items that exactly one of the two gets right."""
    claim: Several = None
    """'new > old' picks the pair from a pilot of more than two systems."""
    comparisons: int | None = None
    """How many pairs will be tested. Default: 1, or as in the pilot."""
    alpha: Number = None
    """Default: 0.05, or as in the pilot."""
    adjust: str | None = None
    """Any but none divides alpha among the comparisons."""


@Parameter(name="*", group=_QUESTION)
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
    quiet: bool = False
    """Show no progress."""


def curve(
    data: str,
    /,
    *,
    question: CurveFlags | None = None,
    table: TableFlags | None = None,
    work: WorkFlags | None = None,
    scoring: ScoringFlags | None = None,
    judging: JudgingFlags | None = None,
    reading: ReadingFlags | None = None,
    output: OutputFlags | None = None,
) -> int:
    """Learning curves: would more data help, and how much would it take?

    Example: fairtrial curve visits.csv --target relapse --learners linear,tree --plot curve.svg

    Parameters
    ----------
    data
        A table, or an experiment file.
    """
    from fairtrial.api import curve

    return finish(
        functools.partial(curve.curve, data, **keywords(question, table, work, scoring, judging, reading, output)),
        output,
        fits=True,
    )


def sweep(
    data: str,
    /,
    *,
    question: SweepFlags | None = None,
    table: TableFlags | None = None,
    work: WorkFlags | None = None,
    scoring: ScoringFlags | None = None,
    judging: JudgingFlags | None = None,
    reading: ReadingFlags | None = None,
    output: OutputFlags | None = None,
) -> int:
    """Score against settings: does the result hang on one value?

    Example: fairtrial sweep visits.csv --target relapse --learner ridge --vary lambda=1e-4..1e2

    Parameters
    ----------
    data
        A table, or an experiment file.
    """
    from fairtrial.api import curve

    return finish(
        functools.partial(curve.sweep, data, **keywords(question, table, work, scoring, judging, reading, output)),
        output,
        fits=True,
    )


def power(
    result: str | None = None, /, *, question: PowerFlags | None = None, output: OutputFlags | None = None
) -> int:
    """Plan an experiment: how many test items does a verdict take?

    Example: fairtrial power --accuracies 0.80,0.83 --disagreement 0.1

    Parameters
    ----------
    result
        A saved pilot, which gives the variance.
    """
    from fairtrial.api import power

    return finish(functools.partial(power.power, result, **keywords(question, output)), output)


def synth(kind: str, /, *, problem: SynthFlags) -> int:
    """Write a table whose best possible score is known.

    Example: fairtrial synth gaussian --rows 2000 --out toy.csv

    Parameters
    ----------
    kind
        gaussian, linear, polynomial, network or null.
    """
    from fairtrial.api import power

    return finish(functools.partial(power.synth, kind, **keywords(problem)), OutputFlags(json=problem.json))
