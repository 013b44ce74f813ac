"""`fairtrial audit`."""

import functools
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import OUTPUT, PrintFlags, ReadingFlags, RowFlags, keywords


def audit(
    train: str,
    test: str | None = None,
    /,
    *,
    rows: RowFlags | None = None,
    clean: Annotated[str | None, Parameter(group=OUTPUT)] = None,
    force: Annotated[bool | None, Parameter(group=OUTPUT)] = None,
    reading: ReadingFlags | None = None,
    output: PrintFlags | None = None,
) -> int:
    """Look for leaks in the data, and exit with 1 if there is one.

    Example: fairtrial audit train.csv test.csv --target relapse

    Parameters
    ----------
    train
        A table, or lines of text.
    test
        The test set, in the same form.
    clean
        Write the test set to this file, without the items that the training set has.
    force
        Write over a file of that name that holds anything else.
    """
    return finish(
        functools.partial(fairtrial.audit, train, test, **keywords(rows, reading, clean=clean, force=force)), output
    )
