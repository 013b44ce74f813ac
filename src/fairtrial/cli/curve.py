"""`fairtrial curve`."""

import functools
from dataclasses import dataclass

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import (
    QUESTION,
    JudgingFlags,
    Number,
    OutputFlags,
    ReadingFlags,
    ScoringFlags,
    TableFlags,
    WorkFlags,
    keywords,
)
from fairtrial.cli.progress import fit_display


@Parameter(name="*", group=QUESTION)
@dataclass(frozen=True, kw_only=True)
class CurveFlags:
    sizes: str | None = None
    """Training sizes, or steps: 50,100,200. Default: six sizes, up to all rows."""
    goal: Number = None
    """A score to reach. Without it, the goal is to come within --margin of the plateau."""
    over: str | None = None
    """rows (the default) or steps."""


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
    """Draw learning curves: would more data help, and how much?

    Example: fairtrial curve visits.csv --target relapse --learners linear,tree --plot curve.svg

    Parameters
    ----------
    data
        A table, or an experiment file.
    """
    return finish(
        functools.partial(fairtrial.curve, data, **keywords(question, table, work, scoring, judging, reading, output)),
        output,
        display=fit_display,
    )
