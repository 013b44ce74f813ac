"""Quality against cost."""

from typing import Any

from fairtrial.core.results.judged import CompareRecord
from fairtrial.views.plots.canvas import GREY, label, legend_below, log_x, new_axes, style
from fairtrial.views.words.cost_text import quality_and_cost

_MOST_NAMED, _WIDE = 12, 30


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
    axes.set(xlabel=label(cost.name, 50), ylabel=label(quality.name))
    legend_below(axes, marks, named)
    return axes
