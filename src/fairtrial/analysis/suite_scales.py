"""The scale of each benchmark of a suite. Only those on one scale can be averaged, or share a margin."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairtrial.analysis.item_parts import has_parts
from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.core.errors import InputError
from fairtrial.core.options import Directions
from fairtrial.core.warning_codes import ONE_SCALE, SMALL_PERCENT
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.totals import mark_or_percentage
from fairtrial.metrics.metric import UNBOUNDED
from fairtrial.metrics.score_names import (
    BEST_RATING,
    closing_loss,
    closing_open_gain,
    hints_at_a_loss,
    is_nameless,
    is_open_ended,
    names_a_cost,
    names_a_rating,
    names_a_share,
    names_a_speed,
    names_an_error_rate,
)

SHARE = ""
"""The scale of scores from 0 to 1. Most others go by the name of their metric."""
PERCENTAGES = "percentages"
"""That of scores up to 100 on any metric that could be one, such as accuracy and pass@1."""
_RATING = "marks of up to 10"
_FAR_PAST_PERCENT = 200
_MANY_ITEMS = 10


def scales_of(panels: Sequence[Panel], benchmarks: Sequence[str], said: Directions, grid: Grid) -> list[str]:
    """Scores that are all 0 show no scale, and have that of the others with their metric."""
    if ONE_SCALE in grid.roles.options.reading.accept:
        return [ONE_SCALE] * len(panels)
    names = [panel.metric.name.partition(",")[0] for panel in panels]
    ends = list(map(score_ends, panels))
    beyond = {name for name, (low, high) in zip(names, ends, strict=True) if not are_shares(low, high)}
    large = {name for name, (_, high) in zip(names, ends, strict=True) if high > BEST_RATING}
    among_shares = any(own[:, 2].any() for panel in panels for own in panel.totals.values())
    small = [name for name, (low, high) in zip(benchmarks, ends, strict=True) if low >= 0 and 1 < high <= 100]
    among_percentages = 2 * len(small) >= len(ends)
    found = []
    for name, (low, high), panel, benchmark in zip(names, ends, panels, benchmarks, strict=True):
        called = (panel.metric.label or panel.metric.name).partition(",")[0]
        if are_shares(low, high) and (high > 0 or name not in beyond):
            found.append(SHARE)
        elif own := _scale_by_name(panel, benchmark):
            found.append(name if own != closing_open_gain(benchmark) and benchmark in said.higher else own)
        elif name in large and 1 < high <= BEST_RATING and _is_rated(panel, benchmark, grid, among_shares=among_shares):
            found.append(_RATING)
        elif is_open_ended(called):
            found.append(name)
        elif (high > _FAR_PAST_PERCENT or names_a_speed(benchmark)) and (
            names_a_share(called, ()) or (among_percentages and _is_nameless(panel))
        ):
            # One Elo rating would outweigh all the others.
            found.append(benchmark)
        elif high > _FAR_PAST_PERCENT and small and panel.totals and _is_nameless(panel):
            raise InputError(
                f'"{benchmark}" goes up to {high:g}, and would outweigh "{small[0]}" in an average. If they are on '
                "different scales, leave one kind out with --where (columns with --ignore). If not, "
                f'add a column "metric" that names their scale, or pass --accept {ONE_SCALE}.'
            )
        else:
            is_share = any(own[:, 2].any() for own in panel.totals.values()) or names_a_share(called, (low, high))
            found.append(PERCENTAGES if low >= 0 and high <= 100 and (is_share or high > BEST_RATING) else name)
    # Scores of one metric have one scale, unless something above has parted them.
    in_percent = {name for name, scale in zip(names, found, strict=True) if scale == PERCENTAGES}
    return [PERCENTAGES if scale in in_percent else scale for scale in found]


def _scale_by_name(panel: Panel, benchmark: str) -> str | None:
    """Where the scores have no name, the metric that a benchmark's name ends in shows their scale."""
    is_named_loss = _is_nameless(panel) and not panel.metric.higher_is_better and hints_at_a_loss(benchmark)
    if is_named_loss or may_be_a_loss(panel, benchmark):
        if names_a_share(benchmark, ()):
            return PERCENTAGES
        return "error rates" if names_an_error_rate(benchmark) else f"the loss {closing_loss(benchmark)}"
    return closing_open_gain(benchmark) if _is_nameless(panel) else None


def is_parted_by_a_guess(panel: Panel, benchmark: str, averaged: Mapping[str, Panel], direction: bool | None) -> bool:
    """Whether it may belong with these after all. "Energy" may be a data set, and a loss below 1 need be no share."""
    alike = {name: other for name, other in averaged.items() if other.metric.name == panel.metric.name}
    by_name = any(_scale_by_name(own, name) for name, own in (alike | {benchmark: panel}).items())
    return bool(alike) and has_parts(panel) and (by_name or direction is False)


def joined_by_a_guess(averaged: Mapping[str, Panel], scale: str) -> set[str]:
    """Those that only the size of their scores puts on this scale. Items from 0 to 1 leave no doubt.

    Nor do shares that each come with their own number of items.
    """
    by_name = {(_scale_by_name(panel, benchmark), closing_loss(benchmark)) for benchmark, panel in averaged.items()}
    if len(by_name) == 1 and by_name.pop()[0] is not None:
        return set()
    sizes = {size for panel in averaged.values() for own in panel.totals.values() for size in own[:, 1]}
    found = set()
    for benchmark, panel in averaged.items():
        is_counted = len(sizes) > 1 and all(own[:, 2].all() for own in panel.totals.values())
        is_named = not _is_nameless(panel) or names_a_share(benchmark, ()) or is_known_benchmark(benchmark)
        if not (is_counted or is_named) and (panel.totals or scale != SHARE):
            found.add(benchmark)
    return found


def _is_nameless(panel: Panel) -> bool:
    return is_nameless(panel.metric.label or panel.metric.name)


def _is_rated(panel: Panel, benchmark: str, grid: Grid, *, among_shares: bool) -> bool:
    """Whether scores of at most 10 among larger ones are marks. Where nothing shows it, the user is asked."""
    if any(own[:, 2].any() for own in panel.totals.values()):
        return False
    if among_shares and all(own[:, 1].all() for own in panel.totals.values()):
        # Beside shares of n items, a total is a rating if its items vary no more than marks can.
        each = ((score, panel.totals[system]) for system, score in panel.scores().items())
        return all((own[:, 0] ** 2 * (own[:, 1] - 1) <= score * (BEST_RATING - score)).all() for score, own in each)
    if names_a_rating(benchmark):
        return True
    ends = score_ends(panel)
    if not _is_nameless(panel) or names_a_share(benchmark, ends) or hints_at_a_loss(benchmark):
        return False
    if SMALL_PERCENT in grid.roles.options.reading.accept:
        return False
    if not (panel.totals or grid.roles.rows_are_runs) and panel.size >= _MANY_ITEMS:
        return True  # A hard benchmark in percent has some item that scores more.
    message = (
        f'"{benchmark}" has no score above {ends[1]:g}, and nothing shows whether these are marks or on the scale of '
        f'the other benchmarks. If they are marks, call it "{benchmark} (1-10)", and it stays out of the average.'
    )
    raise mark_or_percentage(message, grid, benchmark)


def may_be_a_loss(panel: Panel, benchmark: str) -> bool:
    """Where the scores have no name, that of a benchmark such as wikitext_ppl is all that says what they are.

    One of shares that is called "memory" or "time" is about that, and measures none.
    """
    if panel.metric.certainty != "assumed" or not hints_at_a_loss(benchmark):
        return False
    return not (names_a_cost(benchmark) and are_shares(*score_ends(panel)))


def are_shares(low: float, high: float) -> bool:
    return low >= 0 and high <= 1


def score_ends(panel: Panel) -> tuple[float, float]:
    """The metric's own range, or else that of the scores."""
    if panel.metric.bounds != UNBOUNDED or not panel.metric.is_mean:
        return panel.metric.bounds
    each = [runs for own in panel.paired for runs in own.statistics.values() if not isinstance(runs, str)]
    scores = np.concatenate([rows[:, 0] for runs in each for rows in runs])
    return float(scores.min()), float(scores.max())
