"""A margin or a threshold in points where the scores are shares, or the other way round. Either passes any gate."""

from collections.abc import Iterator, Sequence

from fairtrial.analysis.claims import Claim
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.inputs.observations import Observations
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import PERCENT, UNIT

_MAY_BE_POINTS = 0.1


def margin_in_points(found: Observations, margin: float | None) -> Iterator[Notice]:
    """A % sign divides by 100. A margin of 1 or more is doubted for any shares."""
    if margin is None or not _MAY_BE_POINTS <= margin < 1 or found.roles.options.roles.reference is not None:
        return
    heads = (runs[0].cells.values[:200] for runs in found.values.values())
    if any(isinstance(value, str) and "%" in value for head in heads for value in head):
        message = (
            f"Scores with a % sign are read as shares, so --margin {margin:g} is {100 * margin:g} points. "
            f"For {margin:g} points, pass --margin {margin / 100:g}."
        )
        yield Notice("wide-margin", message)


def check_unit_of_values(claims: Sequence[Claim], panel: Panel) -> None:
    metric = panel.metric
    ranges = {metric.bounds, metric.named_range} | {(0, own[:, 2].min()) for own in panel.totals.values()}
    for claim in claims:
        if not isinstance(value := claim.b, float) or claim.relation == "equivalent":
            continue
        if metric.higher_is_better and PERCENT in ranges and 0 < value < 1:
            raise InputError(
                f"--claim '{claim.text}' asks for {value:g} on a scale from 0 to 100. If you mean {100 * value:g}, "
                "write that. If not, give the scores as shares from 0 to 1."
            )
        if not metric.higher_is_better and UNIT in ranges and value > 1:
            raise InputError(
                f"--claim '{claim.text}' asks for {value:g} on a scale from 0 to 1. "
                f"For {value:g}%, write {value / 100:g}."
            )
