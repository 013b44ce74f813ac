"""`fairtrial split`."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import Number, PrintFlags, ReadingFlags, RowFlags, Several, keywords
from fairtrial.cli.help_page import subject


@Parameter(name="*", group=subject("Parts and folds", 3))
@dataclass(frozen=True, kw_only=True)
class SplitFlags:
    out: str
    """The folder to write to."""
    shares: str | None = None
    """train/dev/test or train/test. Default: 70/15/15."""
    plan: str | None = None
    """A plan of run, such as 5x5: write its splits to folds.csv, in place of the parts."""
    gap: Number = None
    """With --plan and --time: the time before each test block that is not trained on."""
    window: Number = None
    """With --plan and --time: the longest stretch of time to train on."""
    looks: int | None = None
    """How often the test file may be scored. Default: no limit."""
    accept: Several = None
    """possible-groups or time-order: split at random although the table shows groups or time. Repeatable."""
    seed: int | None = None
    """Fixes which rows go where. Default: 0."""
    force: bool | None = None
    """Overwrite parts that are already there, and remove an earlier dev part."""


def split(
    *data: Annotated[Path, Parameter(required=True)],
    rows: RowFlags | None = None,
    parts: SplitFlags,
    reading: ReadingFlags | None = None,
    output: PrintFlags | None = None,
) -> int:
    """Write train, dev and sealed test files, or the folds of a plan.

    Example: fairtrial split visits.csv --target relapse --group patient --out parts

    Parameters
    ----------
    data
        A table, or parallel text files.
    """
    return finish(functools.partial(fairtrial.split, list(data), **keywords(rows, parts, reading)), output)
