"""Figures of a score against its cost: money, latency, the time to fit or predict, or a model's size."""

from typing import Any

from fairtrial.core.results.judged import CompareRecord, Judged
from fairtrial.views.plots.canvas import GREY, label, legend_below, log_x, new_axes, style
from fairtrial.views.words.special_designs import quality_and_cost

_MOST_NAMED = 12
_WIDE = 30
"""Costs that span more than this factor get a logarithmic axis."""


def frontier(record: CompareRecord) -> Any:
    found = record.frontier
    assert found is not None
    quality, cost = quality_and_cost(record, found)
    costs = {system.name: system for system in cost.systems if system.score is not None}
    scores = {system.name: system for system in quality.systems if system.score is not None and system.name in costs}
    # Of many systems, those that the answer names come first, and then the frontier.
    foremost = list(dict.fromkeys([found.cheapest, found.against, *found.efficient, *scores]))[:_MOST_NAMED]
    named = [name for name in scores if name in foremost]

    axes, marks = new_axes(), []
    steps = [(costs[name].score, scores[name].score) for name in found.efficient]
    axes.step(*zip(*steps, strict=True), where="post", color=GREY, linewidth=0.8, linestyle="--")
    for name, score in scores.items():
        spent = costs[name]
        look = style(named.index(name)) if name in named else {"color": "#bbbbbb", "marker": "o"}
        if score.low is not None and spent.low is not None:
            axes.plot([spent.score] * 2, [score.low, score.high], color=look["color"], linewidth=1)
            axes.plot([spent.low, spent.high], [score.score] * 2, color=look["color"], linewidth=1)
        face = look["color"] if name in found.efficient else "white"
        look |= {"markersize": 7, "linestyle": "", "markerfacecolor": face, "zorder": 3}
        (mark,) = axes.plot(spent.score, score.score, **look)
        if name in named:
            marks.append(mark)
    ends = [end for name in scores for end in (costs[name].low, costs[name].score) if end is not None]
    if min(ends) > 0 and max(ends) > _WIDE * min(ends):
        log_x(axes)
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel=label(cost.title, 50), ylabel=label(quality.title))
    legend_below(axes, marks, named)
    return axes


def _against_resource(record: Judged, resource: str, unit: str) -> Any:
    costs = {
        system.name: system.score for metric in record.metrics if metric.name == resource for system in metric.systems
    }
    systems = [system for system in record.primary.systems if system.score is not None and costs.get(system.name)]
    axes = new_axes()
    marks = [
        axes.plot(costs[system.name], system.score, **style(at) | {"markersize": 7, "linestyle": ""})[0]
        for at, system in enumerate(systems)
    ]
    for at, system in enumerate(systems):
        if system.low is not None:
            axes.plot([costs[system.name]] * 2, [system.low, system.high], color=style(at)["color"])
    log_x(axes)
    axes.set(xlabel=f"{resource}, {unit}", ylabel=label(record.primary.title))
    legend_below(axes, marks, [system.name for system in systems])
    return axes


def fit_time(record: Judged) -> Any:
    return _against_resource(record, "fit-time", "seconds")


def predict_time(record: Judged) -> Any:
    return _against_resource(record, "predict-time", "seconds")


def model_size(record: Judged) -> Any:
    return _against_resource(record, "model-size", "bytes")
