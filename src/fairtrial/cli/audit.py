"""`fairtrial split`, `audit` and `blind`."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import DATA, OUTPUT, PrintFlags, ReadingFlags, Several, keywords


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class RowFlags:
    target: str | None = None
    """The column to predict."""
    task: str | None = None
    """classification or regression. Inferred if not given."""
    group: str | None = None
    """A column whose rows belong together. For splitting lines of text: FILE or FILE:N."""
    group_pattern: str | None = None
    """Take the group from this expression's first capture."""
    time: str | None = None
    """A column of dates or numbers."""
    ignore: Several = None
    """A column that is no feature. Repeatable."""
    format: str | None = None
    """table or lines. Normally recognised."""


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class SplitFlags:
    out: str
    """The folder to write to."""
    shares: str | None = None
    """train/dev/test or train/test. Default: 70/15/15."""
    looks: int | None = None
    """How often the test file may be scored. Default: no limit."""
    seed: int | None = None
    """Default: 0."""
    force: bool | None = None
    """Overwrite parts that are already there."""


def split(
    *data: Annotated[Path, Parameter(required=True)],
    rows: RowFlags | None = None,
    parts: SplitFlags,
    reading: ReadingFlags | None = None,
    output: PrintFlags | None = None,
) -> int:
    """Write train, dev and test files, and seal the test file.

    Example: fairtrial split visits.csv --target relapse --group patient --out parts

    Parameters
    ----------
    data
        A table, or parallel text files.
    """
    from fairtrial.api import audit

    return finish(functools.partial(audit.split, list(data), **keywords(rows, parts, reading)), output)


def audit(
    train: str,
    test: str | None = None,
    /,
    *,
    rows: RowFlags | None = None,
    clean: Annotated[str | None, Parameter(group=OUTPUT)] = None,
    reading: ReadingFlags | None = None,
    output: PrintFlags | None = None,
) -> int:
    """Look for leaks. Exits 1 if there is one.

    Example: fairtrial audit train.csv test.csv --target relapse

    Parameters
    ----------
    train
        A table, or lines of text.
    test
        The test set, in the same form.
    clean
        Write the test set to this file, without the items that the training set has.
    """
    from fairtrial.api import audit

    return finish(functools.partial(audit.audit, train, test, **keywords(rows, reading, clean=clean)), output)


blind = App(
    name="blind",
    help="Keep a test set blind, and count the looks at it.\n\nExample: fairtrial blind seal test.csv --looks 3",
)


@blind.command
def seal(file: str, /, *, looks: int | None = None, output: PrintFlags | None = None) -> int:
    """Start a ledger beside a test file. From then on, each scoring against it is recorded.

    Example: fairtrial blind seal test.csv --looks 3

    Parameters
    ----------
    looks
        How often it may be scored. Default: no limit.
    """
    return _blind("seal", file, output, looks)


@blind.command
def declare(experiment: str, /, *, output: PrintFlags | None = None) -> int:
    """Record an experiment file's hypothesis before any result exists.

    Example: fairtrial blind declare experiment.toml
    """
    return _blind("declare", experiment, output)


@blind.command
def log(file: str, /, *, output: PrintFlags | None = None) -> int:
    """Show the looks at a sealed file.

    Example: fairtrial blind log test.csv
    """
    return _blind("log", file, output)


def _blind(action: str, file: str, output: PrintFlags | None, looks: int | None = None) -> int:
    from fairtrial.api import blind

    return finish(functools.partial(blind.blind, action, file, looks=looks), output)
