"""`fairtrial power`."""

import functools
from dataclasses import dataclass

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import QUESTION, Number, OutputFlags, Several, keywords


@Parameter(name="*", group=QUESTION)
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
    """The accepted chance of a false verdict. Default: 0.05, or as in the pilot."""
    adjust: str | None = None
    """Any but none divides alpha among the comparisons."""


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
    return finish(functools.partial(fairtrial.power, result, **keywords(question, output)), output)
