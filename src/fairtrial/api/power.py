"""`fairtrial.power`."""

from collections.abc import Sequence

from fairtrial.api.keywords import checks_keywords, parsed
from fairtrial.api.result import Result, result_of, stored
from fairtrial.core.judging import Adjustment
from fairtrial.core.options import (
    Destination,
    Location,
    Names,
    PowerOptions,
)
from fairtrial.workflows.power import plan_from


@checks_keywords
def power(
    pilot: Result | Location | None = None,
    *,
    effect: float | None = None,
    n: int | None = None,
    power: float | None = 0.8,
    sd: float | None = None,
    accuracies: str | Sequence[float] | None = None,
    disagreement: float | None = None,
    claim: Names | None = None,
    comparisons: int | None = None,
    alpha: float | None = None,
    adjust: Adjustment | None = None,
    out: Location | None = None,
    plot: Location | None = None,
    force: bool | None = None,
) -> Result:
    """The items needed to detect an `effect`, or the effect that `n` items detect.

    The variance comes from a pilot, from `sd`, or from `accuracies` and their `disagreement`.

    Args:
        pilot: A result of `run`, `compare` or `rank`, or its folder.
        effect: The smallest difference that matters, in the metric's units. Gives the items needed.
        n: The items at hand. Gives the effect that they detect.
        power: The wanted chance of a verdict.
        sd: The standard deviation of the paired differences.
        accuracies: Two expected accuracies.
        disagreement: The share of items that exactly one of the two gets right.
        claim: "new > old" picks the pair from a pilot of more than two systems.
        comparisons: How many pairs will be tested. Default: 1, or as in the pilot.
        alpha: The accepted chance of a false verdict. Default: 0.05, or as in the pilot.
        adjust: Any but "none" divides alpha among the comparisons. Default: "holm", or as in the pilot.
        out: A folder for the result and its report.
        plot: A file for the main figure: .svg, .png or .pdf.
        force: Write over files in `out` that are not fairtrial's.

    Returns:
        A result whose `to_dict()` has `n`, `effect` and `power`.

    Examples:
        >>> power(effect=0.5, sd=1).to_dict()["n"]
        34
    """
    keywords = locals()
    return result_of(plan_from(stored(pilot), parsed(PowerOptions, keywords), parsed(Destination, keywords)))
