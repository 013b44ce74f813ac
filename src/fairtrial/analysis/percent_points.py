"""A margin or a threshold in points where the scores are shares, or the other way round. Either passes any gate."""

from collections.abc import Iterator, Sequence

from fairtrial.analysis.claims import Claim
from fairtrial.analysis.suite_scales import score_ends
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.inputs.observations import Observations
from fairtrial.inputs.outputs import SystemOutputs
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import PERCENT, UNIT
from fairtrial.metrics.score_names import BEST_RATING, is_open_ended, names_an_error_rate

_MAY_BE_POINTS = 0.1


def margin_in_points(found: Observations, margin: float | None) -> Iterator[Notice]:
    """A % sign divides by 100. A margin of 1 or more is doubted for any shares."""
    if margin is not None and _MAY_BE_POINTS <= margin < 1 and _has_percent_signs(found):
        message = (
            f"Scores with a % sign are read as shares, so --margin {margin:g} is {100 * margin:g} points. "
            f"For {margin:g} points, pass --margin {margin / 100:g}."
        )
        yield Notice("wide-margin", message)


def _has_percent_signs(found: Observations) -> bool:
    if found.roles.options.roles.reference is not None:
        return False
    heads = (runs[0].cells.values[:200] for runs in found.values.values())
    return any(isinstance(value, str) and "%" in value for head in heads for value in head)


def _shown_ranges(read: SystemOutputs) -> set[tuple[float, float] | None]:
    """Those that the metric declares or is named for, and that a % sign gives."""
    panel = read.compared.panels[0]
    metric, name = panel.metric, panel.metric.label or panel.metric.name
    ranges = {metric.bounds, metric.named_range} | {(0, own[:, 2].min()) for own in panel.totals.values()}
    if not (means := _means(panel)):
        return ranges
    averaged = [level.name for level in read.compared.levels if level.kind == "averaged"]
    names = [name, *averaged, *(read.compared.of_levels[0][level].metric.label or "" for level in averaged)]
    named_as_shares = any(map(names_an_error_rate, names)) and not any("%" in one for one in names)
    if max(means) <= 1 and (named_as_shares or _has_percent_signs(read.observations)):
        ranges.add(UNIT)
    return ranges


def _means(panel: Panel) -> list[float]:
    return [own.mean() for part in panel.paired for own in part.scores().values()] if panel.metric.is_mean else []


def _look_like_percentages(panel: Panel, bounds: tuple[float, float] | None) -> bool:
    """By their size. Bounds overrule this guess, if the scores keep to them."""
    if not (means := _means(panel)) or is_open_ended(panel.metric.label or panel.metric.name):
        return False
    low, high = score_ends(panel)
    is_overruled = bounds is not None and bounds[0] <= low and high <= bounds[1]
    return low >= 0 and high <= 100 and max(means) > BEST_RATING and not is_overruled


def check_unit_of_values(claims: Sequence[Claim], read: SystemOutputs, bounds: tuple[float, float] | None) -> None:
    panel = read.compared.panels[0]
    metric = panel.metric
    for claim in claims:
        if not isinstance(value := claim.b, float) or claim.relation == "equivalent":
            continue
        ranges = _shown_ranges(read) | {bounds}
        if metric.higher_is_better and 0 < value < 1 and (PERCENT in ranges or _look_like_percentages(panel, bounds)):
            or_bounds = "" if PERCENT in ranges else ", or their range as --bounds LOW,HIGH"
            raise InputError(
                f"--claim '{claim.text}' asks for {value:g} on a scale from 0 to 100. If you mean {100 * value:g}, "
                f"write that. If not, give the scores as shares from 0 to 1{or_bounds}."
            )
        if not metric.higher_is_better and UNIT in ranges and value > 1:
            rename = (
                "" if _has_percent_signs(read.observations) else " If the scores are in percent, add (%) to their name."
            )
            raise InputError(
                f"--claim '{claim.text}' asks for {value:g} on a scale from 0 to 1. "
                f"For {value:g}%, write {value / 100:g}.{rename}"
            )
