"""The intervals of a race, as they narrowed."""

from typing import Any

from fairtrial.core.results.judged import RaceRecord
from fairtrial.views.plots.canvas import label, legend_below, log_x, new_axes, style
from fairtrial.views.words.number_format import level

_MOST_NAMED = 5


def narrowing(record: RaceRecord) -> Any:
    metric, axes, lines = record.primary, new_axes(), []
    for at, system in enumerate(metric.systems):
        band = record.details["bands"][system.name]
        look = style(at, markers=False) if at < _MOST_NAMED else {"color": "#bbbbbb", "linewidth": 0.7, "zorder": 1}
        lines += axes.plot(band["n"], band["score"], **look)
        if at < _MOST_NAMED:
            axes.fill_between(band["n"], band["low"], band["high"], color=look["color"], alpha=0.1, linewidth=0)
        axes.plot(
            band["n"][-1], band["score"][-1], "x" if system.dropped_at else "o", color=look["color"], markersize=5
        )
    log_x(axes)
    axes.set(xlabel="items", ylabel=label(f"{metric.name}, {level(record.alpha)} interval", 40))
    names = [system.name for system in metric.systems[:_MOST_NAMED]]
    if others := len(metric.systems) - len(names):
        names.append(f"{others} more")
    legend_below(axes, lines[: len(names)], names)
    return axes
