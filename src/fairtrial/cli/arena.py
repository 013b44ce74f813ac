"""`fairtrial arena`."""

import functools
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import DATA, OutputFlags, PairFlags, ReadingFlags, Several, keywords


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class BattleFlags:
    left: str | None = None
    """The column of the system that was shown first, or its name if no column holds it. Normally recognised."""
    right: str | None = None
    """The column of the other system."""
    winner: str | None = None
    """The column that says who won: left, model_a, A, a system's name, tie, or 0 to 1 for the right side."""
    group: Several = None
    """The column of prompts or voters, whose battles are not independent. Give it twice for both. Normally found."""
    by: str | None = None
    """The column of topics or languages: repeat the comparison for each."""
    weight: str | None = None
    """The column that says how many battles a row stands for."""
    covariate: Several = None
    """What to allow for: position, a column of differences, or length for length_a and length_b. Repeatable."""
    ignore: Several = None
    """A system whose battles are left out, or a column that tells nothing. Repeatable."""
    where: Several = None
    """COLUMN=VALUE or COLUMN!=VALUE: keep only these battles. Repeatable."""
    votes: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """LEFT,RIGHT,TIE: how the winner's column spells them, as in 1,2,0. The tie is optional."""
    missing: str | None = None
    """For battles without a winner: refuse (the default) or drop."""


def arena(
    file: str,
    /,
    *,
    battles: BattleFlags | None = None,
    judging: PairFlags | None = None,
    reading: ReadingFlags | None = None,
    output: OutputFlags | None = None,
) -> int:
    """Rank systems by votes on which of two outputs is better.

    Example: fairtrial arena votes.csv --group prompt

    Parameters
    ----------
    file
        A table with two systems and a winner in each row.
    """
    return finish(functools.partial(fairtrial.arena, file, **keywords(battles, judging, reading, output)), output)
