"""`fairtrial blind`."""

import functools
from typing import Annotated, Literal

from cyclopts import App, Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import QUESTION, PrintFlags

blind = App(
    name="blind",
    help="Keep a test set blind, and count the looks at it.\n\nExample: fairtrial blind seal test.csv --looks 3",
)


@blind.command(sort_key=0)
def seal(
    file: str, /, *, looks: Annotated[int | None, Parameter(group=QUESTION)] = None, output: PrintFlags | None = None
) -> int:
    """Start a ledger beside a test file. From then on, each scoring against it is recorded.

    Example: fairtrial blind seal test.csv --looks 3

    Parameters
    ----------
    file
        The test file.
    looks
        How often it may be scored. Default: no limit.
    """
    return _blind("seal", file, output, looks)


@blind.command(sort_key=1)
def declare(experiment: str, /, *, output: PrintFlags | None = None) -> int:
    """Record an experiment file's hypothesis before any result exists.

    Example: fairtrial blind declare experiment.toml

    Parameters
    ----------
    experiment
        An experiment file (.toml) that has a hypothesis.
    """
    return _blind("declare", experiment, output)


@blind.command(sort_key=2)
def log(file: str, /, *, output: PrintFlags | None = None) -> int:
    """Show the looks at a sealed file.

    Example: fairtrial blind log test.csv

    Parameters
    ----------
    file
        The sealed test file.
    """
    return _blind("log", file, output)


def _blind(
    action: Literal["seal", "declare", "log"], file: str, output: PrintFlags | None, looks: int | None = None
) -> int:
    return finish(functools.partial(fairtrial.blind, action, file, looks=looks), output)
