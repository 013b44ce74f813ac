"""What all figures share."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from fairtrial.views.text_layout import printable

WIDTH = 5.0
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"
_COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS, _DASHES = "os^Dv", ("-", "--", "-.", ":")
_LINE_HEIGHT = 0.16


def new_axes(height: float = 3.4) -> Any:
    axes = Figure(figsize=(WIDTH, height), layout="constrained").add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return axes


def label(text: object, width: int = 26, lines: int = 3) -> str:
    """Wrapped, with the middle left out if it is very long. A dollar sign would open a formula."""
    shown = printable(str(text))
    if len(shown) > (most := (width - 3) * lines):
        shown = f"{shown[: most // 2]}…{shown[-most // 2 + 1 :]}"
    return "\n".join(textwrap.wrap(shown, width)).replace("$", r"\$")


def row_axes(names: Sequence[str], extra: float = 0.8) -> Any:
    """A row for each label, from the top, with room for the tallest."""
    step = 0.1 + _LINE_HEIGHT * max((name.count("\n") + 1 for name in names), default=1)
    axes = new_axes(extra + step * len(names))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x", color="#e5e5e5")
    axes.set_axisbelow(True)
    axes.locator_params(axis="x", nbins=5)
    return axes


def style(at: int, *, markers: bool = True) -> dict[str, Any]:
    marked = {"marker": _MARKERS[at % len(_MARKERS)], "markersize": 4} if markers else {}
    return {"color": _COLOURS[at % len(_COLOURS)], "linestyle": _DASHES[at % len(_DASHES)], **marked}


def legend_below(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    labels = [label(name, 30) for name in names]
    figure, lines = axes.get_figure(root=True), sum(text.count("\n") + 1.4 for text in labels)
    figure.set_figheight(figure.get_figheight() + _LINE_HEIGHT * (lines / 2 + 1.5))
    # Labels are set afterwards, since Matplotlib would leave out one that starts with an underscore.
    legend = figure.legend(handles, ["-"] * len(labels), loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    for text, shown in zip(legend.get_texts(), labels, strict=True):
        text.set_text(shown)


def log_x(axes: Any) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=8))
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value:,.0f}" if 1000 <= value < 1e7 else f"{value:g}")
    )
    axes.xaxis.set_minor_formatter(NullFormatter())
