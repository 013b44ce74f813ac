"""Scores, differences, the matrix of verdicts, and the critical-difference diagram."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.results.comparison import Pair, opposite
from fairtrial.core.results.judged import Fitted, Judged
from fairtrial.core.results.record import is_of_fixed_tasks
from fairtrial.views.plots.canvas import BLUE, GREY, ORANGE, label, legend_below, row_axes
from fairtrial.views.tables.sheets import shown_pairs
from fairtrial.views.words.number_format import level, unbeaten

_SIGNS = {
    "better": ("+", "#b3d7ee"),
    "worse": ("\u2212", "#f6cdb0"),
    "higher": ("+", "#d9d9d9"),
    "lower": ("\u2212", "#d9d9d9"),
    "equivalent": ("=", "#c4e8d9"),
    "undecided": ("", "#f2f2f2"),
}


def _interval(axes: Any, row: int, value: float, ends: tuple[float | None, float | None], *, strong: bool) -> None:
    colour = BLUE if strong else GREY
    if None not in ends:
        axes.plot(ends, [row, row], color=colour, linewidth=1.8)
    axes.plot(value, row, "o", color=colour, markerfacecolor=colour if strong else "white", markersize=6)


def scores(record: Judged, most: int | None = None) -> Any:
    metric = record.primary
    systems = [system for system in metric.systems if system.score is not None][:most]
    axes = row_axes([label(system.name) for system in systems])
    for row, system in enumerate(systems):
        _interval(
            axes,
            row,
            system.score or 0,
            (system.low, system.high),
            strong=len(metric.systems) == 1 or unbeaten(system.name, metric),
        )
    if floor := draw_floor(record, axes.axvline):
        legend_below(axes, [floor], ["best possible"])
    axes.set_xlabel(label(f"{metric.title}, {level(record.alpha)} interval", 40))
    return axes


def draw_floor(record: Judged, line: Any) -> Any:
    if not isinstance(record, Fitted) or record.truth is None:
        return None
    best = record.truth.best.get(record.primary.name)
    return None if best is None else line(best, color="black", linestyle=":", linewidth=1)


def differences(record: Judged, most: int | None = None) -> Any:
    metric = record.primary
    pairs = [metric.pairs[at] for at in shown_pairs(metric)[:most]]
    by_split = {system.name: system.split_scores for system in metric.systems}
    names, against = _pair_labels(pairs)
    axes = row_axes(names, 1.1)
    rng = np.random.default_rng(0)
    for row, pair in enumerate(pairs):
        spread = (
            np.subtract(by_split[pair.a], by_split[pair.b])
            if len(by_split[pair.a]) > 1
            else _by_dataset(record, pair.a, pair.b)
        )
        if len(pairs) == 1 and not len(spread) and "differences" in record.details:
            spread = np.array(record.details["differences"]["spread"])
        axes.plot(spread, row + rng.uniform(-0.25, 0.25, len(spread)), ".", color="#bbbbbb", markersize=3)
        # A verdict on ranks is not about the mean difference, whose interval may hold 0.
        beside_the_point = pair.differs and (pair.low or 0) <= 0 <= (pair.high or 0)
        ends = (None, None) if beside_the_point and metric.omnibus else (pair.low, pair.high)
        _interval(axes, row, pair.diff, ends, strong=pair.verdict != "undecided")
    axes.axvline(0, color="black", linewidth=0.8)
    if record.margin:
        band = axes.axvspan(-record.margin, record.margin, color=ORANGE, alpha=0.12, linewidth=0)
        legend_below(axes, [band], [f"within the margin of {record.margin:g}"])
    axes.set_xlabel(label(f"difference in {metric.title}{against}", 40))
    return axes


def _pair_labels(pairs: Sequence[Pair]) -> tuple[list[str], str]:
    """Return a label for each pair, and words for the axis, which name a system that all pairs share."""
    if len(pairs) > 1 and len({pair.a for pair in pairs}) == 1:
        return [label(pair.b) for pair in pairs], f": {pairs[0].a} minus each"
    if len(pairs) > 1 and len({pair.b for pair in pairs}) == 1:
        return [label(pair.a) for pair in pairs], f": each minus {pairs[0].b}"
    return [f"{label(pair.a)}\n{label('vs ' + pair.b)}" for pair in pairs], ""


def _by_dataset(record: Judged, a: str, b: str) -> Any:
    """None stand beside a difference of IQMs, which is no mean of those on the tasks."""
    scores = {} if is_of_fixed_tasks(record) else record.details.get("scores", {})
    return np.subtract(scores.get(a, []), scores.get(b, []))


def matrix(record: Judged) -> Any:
    from matplotlib.patches import Rectangle

    metric = record.primary
    places = {system.name: at for at, system in enumerate(metric.systems)}
    axes = row_axes([label(f"{at + 1}. {name}") for name, at in places.items()], 0.5)
    size = min(9.0, 170 / len(places))
    for pair in metric.pairs:
        for row, column, verdict in (
            (places[pair.a], places[pair.b], pair.verdict),
            (places[pair.b], places[pair.a], opposite(pair.verdict)),
        ):
            sign, colour = _SIGNS[verdict]
            axes.add_patch(
                Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=colour, edgecolor="white")
            ).set_in_layout(False)
            axes.text(column, row, sign, ha="center", va="center", fontsize=size).set_in_layout(False)
    shown = range(0, len(places), math.ceil(len(places) / 14))
    axes.set(xlim=(-0.5, len(places) - 0.5), xticks=shown, xticklabels=[at + 1 for at in shown])
    axes.xaxis.tick_top()
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    return axes


def critical_difference(record: Judged) -> Any:
    metric = record.primary
    ranks = {system.name: system.rank or 0 for system in metric.systems}
    axes = row_axes([label(name) for name in ranks], 1.0 + 0.1 * len(metric.cliques))
    top = -0.8 - 0.35 * len(metric.cliques)
    for row, (name, rank) in enumerate(ranks.items()):
        axes.plot([0.5, rank, rank], [row, row, top], color=GREY, linewidth=0.7)
        axes.plot(rank, row, "o", color=BLUE, markerfacecolor=BLUE if unbeaten(name, metric) else "white")
    for at, clique in enumerate(metric.cliques):
        axes.plot(
            [ranks[clique[0]], ranks[clique[-1]]],
            [top + 0.35 * (at + 1)] * 2,
            color="black",
            linewidth=3,
            solid_capstyle="round",
        )
    axes.set(
        xlim=(0.5, len(ranks) + 0.5),
        ylim=(len(ranks) - 0.5, top),
        xticks=range(1, len(ranks) + 1, math.ceil(len(ranks) / 10)),
    )
    difference = ""
    if metric.omnibus and stored_test(metric.test).adjusted:
        difference = f" (critical difference {metric.omnibus.critical_difference:.2f})"
    axes.set_xlabel(f"mean rank{difference}")
    axes.xaxis.set_label_position("top")
    axes.xaxis.tick_top()
    axes.grid(visible=False)
    axes.spines[["bottom", "left"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return axes
