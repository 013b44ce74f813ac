"""`fairtrial sweep`."""

import functools
from dataclasses import dataclass

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import (
    QUESTION,
    JudgingFlags,
    OutputFlags,
    ReadingFlags,
    ScoringFlags,
    Several,
    TableFlags,
    WorkFlags,
    keywords,
)
from fairtrial.cli.progress import fit_display


@Parameter(name="*", group=QUESTION)
@dataclass(frozen=True, kw_only=True)
class SweepFlags:
    learner: str | None = None
    """The learner whose settings vary."""
    vary: Several = None
    """SETTING=v1,v2,... or, on a log scale, SETTING=1e-4..1e2[:COUNT]. Once or twice."""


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
    """Vary a learner's settings: does the result hang on one value?

    Example: fairtrial sweep visits.csv --target relapse --learner ridge --vary lambda=1e-4..1e2

    Parameters
    ----------
    data
        A table, or an experiment file.
    """
    return finish(
        functools.partial(fairtrial.sweep, data, **keywords(question, table, work, scoring, judging, reading, output)),
        output,
        display=fit_display,
    )
