"""The difference on each benchmark of a suite."""

from typing import Any

import numpy as np

from fairtrial.analysis.lookup import pairs_against
from fairtrial.core.results.judged import CompareRecord
from fairtrial.views.plots.canvas import ORANGE, label, legend_below, row_axes, style
from fairtrial.views.words.open_questions import pairs_in_view
from fairtrial.views.words.suites import on_benchmarks

_MOST_PAIRS = 4


def benchmarks(record: CompareRecord) -> Any:
    """One that is not averaged has another scale or direction, so its difference is given in words."""
    pairs = pairs_in_view(record)[:_MOST_PAIRS]
    apart = {one["name"] for one in record.data["benchmarks"] if "not_averaged" in one}
    rows = [*on_benchmarks(record).items(), (None, record.primary)]
    axes = row_axes(
        [label("Average" if name is None else name) for name, _ in rows], 1.0 + 0.08 * len(rows) * len(pairs)
    )
    offsets, handles = np.linspace(-0.4, 0.4, len(pairs) + 2)[1:-1], []
    for at, (of_average, offset) in enumerate(zip(pairs, offsets, strict=True)):
        colour, marker = style(at)["color"], style(at)["marker"]
        handles += axes.plot([], [], color=colour, marker=marker)
        for row, (name, metric) in enumerate(rows):
            if (pair := pairs_against(metric, of_average.b).get(of_average.a)) is None:
                continue
            if name in apart:
                text = label(f"{pair.diff:+.3g} in {metric.title}, {pair.outcome}", 60)
                place = axes.get_yaxis_transform()
                axes.text(0.02, row + offset, text, transform=place, va="center", fontsize=7, color=colour)
                continue
            if pair.low is not None:
                axes.plot([pair.low, pair.high], [row + offset] * 2, color=colour, linewidth=1.6)
            face = "white" if pair.verdict == "undecided" else colour
            axes.plot(pair.diff, row + offset, marker, color=colour, markerfacecolor=face, markersize=5)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.axhline(len(rows) - 1.5, color="black", linewidth=0.5)
    names = [f"{pair.a} minus {pair.b}" for pair in pairs]
    if record.margin:
        handles.append(axes.axvspan(-record.margin, record.margin, color=ORANGE, alpha=0.12, linewidth=0))
        names.append(f"within the margin of {record.margin:g}")
    axes.set_xlabel("difference")
    legend_below(axes, handles, names)
    return axes
