"""The figures by name: which a result has, and each as a file."""

import contextlib
import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib

from fairtrial.core.errors import InputError, choose
from fairtrial.core.record import Record
from fairtrial.views.plots import comparisons, curves, predictions
from fairtrial.views.plots.comparisons import primary
from fairtrial.views.words.outline import compares_systems

_MOST_IN_A_MATRIX = 40


def _measured(resource: str) -> Callable[[Record], bool]:
    return lambda record: (
        primary(record).name != resource
        and any(metric.name == resource and any(system.score for system in metric.systems) for metric in record.metrics)
        if compares_systems(record)
        else False
    )


def _detail(key: str) -> Callable[[Record], bool]:
    return lambda record: compares_systems(record) and key in record.details


# The first that a result has is its main figure.
_FIGURES: dict[str, tuple[Callable[[Record], bool], Callable[[Record], Any], str]] = {
    "curve": (
        lambda record: record.kind == "curve",
        curves.learning,
        "Held-out scores with intervals. Thin lines are scores on the training rows.",
    ),
    "curve-seconds": (
        lambda record: record.plan.get("over") == "steps",
        curves.learning_by_second,
        "The same scores against the time spent training.",
    ),
    "sweep": (
        lambda record: record.kind == "sweep",
        curves.sweep,
        "Score against settings. Filled marks, or bold numbers, are not shown to be worse than the best.",
    ),
    "power": (
        lambda record: record.kind == "power",
        curves.power,
        "The chance of a verdict, against the size of the test set.",
    ),
    "sample": (lambda record: record.kind == "synth", curves.sample, "The first rows of the table."),
    "critical-difference": (
        lambda record: record.kind == "rank",
        comparisons.critical_difference,
        "Mean ranks; 1 is best. A bar joins systems of which none is shown to beat another.",
    ),
    "scores": (
        compares_systems,
        comparisons.scores,
        "Scores with intervals. Filled: no other system is shown to be better.",
    ),
    "differences": (
        lambda record: compares_systems(record) and bool(primary(record).pairs),
        comparisons.differences,
        "Paired differences with intervals; filled where decided. "
        "Grey dots are splits, data sets or quantiles of the items, and a band is the margin.",
    ),
    "matrix": (
        lambda record: (
            compares_systems(record)
            and 3 < len(primary(record).systems) <= _MOST_IN_A_MATRIX
            and record.baseline is None
        ),
        comparisons.matrix,
        "Each row against each column: + better, \u2212 worse, = equivalent, blank undecided.",
    ),
    "roc": (_detail("roc"), predictions.roc, "ROC curves of the leading systems, averaged over any splits."),
    "precision-recall": (
        _detail("precision_recall"),
        predictions.precision_recall,
        "Precision against recall, averaged over any splits.",
    ),
    "confusion": (_detail("confusion"), predictions.confusion, "The leading system's predictions, each test row once."),
    "residuals": (_detail("residuals"), predictions.residuals, "The leading system's errors on up to 200 test rows."),
    "fit-time": (_measured("fit-time"), predictions.fit_time, "Score against the time to tune and fit."),
    "predict-time": (
        _measured("predict-time"),
        predictions.predict_time,
        "Score against the time to predict a test part.",
    ),
    "model-size": (_measured("model-size"), predictions.model_size, "Score against the size of the model."),
}
CAPTIONS = {name: caption for name, (_, _, caption) in _FIGURES.items()}


def available(record: Record) -> list[str]:
    return [name for name, (has, _, _) in _FIGURES.items() if has(record)]


def draw(record: Record, name: str | None) -> Any:
    if not (names := available(record)):
        raise InputError(f"A result of {record.kind} has no figure. Write a report, such as .html, in its place.")
    return _FIGURES[choose(name or names[0], names, "This result has no figure")][1](record)


def rendered(axes: Any, ending: str) -> bytes:
    # Text stays text in SVG, so the reader's own fonts show any script. No date, so the same result gives the same
    # file.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "fairtrial", "pdf.fonttype": 42}
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(ending)
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        if ending == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        axes.get_figure(root=True).savefig(buffer := io.BytesIO(), format=ending, dpi=200, metadata=undated)
    return buffer.getvalue()


def show_in_notebook(axes: Any) -> None:
    """Hand the figure to pyplot, which a notebook shows at the end of the cell."""
    from matplotlib import pyplot

    # Older versions take only figures that pyplot has made itself.
    with contextlib.suppress(ValueError):
        pyplot.figure(axes.get_figure(root=True))
