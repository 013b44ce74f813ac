"""The figures by name: which a result has, and each as a file."""

import contextlib
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from types import UnionType
from typing import Any

import matplotlib

from fairtrial.core.errors import InputError, choose
from fairtrial.core.results.curve import CurveRecord, SweepRecord
from fairtrial.core.results.judged import CompareRecord, RaceRecord, RankRecord
from fairtrial.core.results.power import PowerRecord
from fairtrial.core.results.record import ComparingRecord, Record, is_of_fixed_tasks
from fairtrial.core.results.synth import SynthRecord
from fairtrial.views.plots import comparisons, costs, curves, predictions, suites
from fairtrial.views.tables.sheets import shown_pairs

_MOST_IN_A_MATRIX = _MOST_ROWS_IN_A_REPORT = 40


@dataclass(frozen=True)
class FigureKind:
    records: type | UnionType
    """The types of result that can have it."""
    draw: Callable[..., Any]
    caption: str
    when: Callable[[Any], bool] = lambda record: True
    """Whether a result of such a type has what it takes."""
    shows_something: Callable[[Any], bool] = lambda record: True
    """Where this is false, a report leaves the figure out, though it can still be asked for by name."""
    rows: Callable[[Any], int] | None = None
    """How many it has, if `draw` can be told the most to show."""


def _measured(resource: str) -> Callable[[ComparingRecord], bool]:
    def has_it(record: ComparingRecord) -> bool:
        spent = [system.score for metric in record.metrics if metric.name == resource for system in metric.systems]
        return record.primary.name != resource and any(spent)

    return has_it


def _detail(key: str) -> Callable[[ComparingRecord], bool]:
    return lambda record: key in record.details


# The first that a result has is its main figure.
FIGURES = {
    "curve": FigureKind(CurveRecord, curves.learning, "Held-out scores, with their intervals as bands."),
    "curve-seconds": FigureKind(
        CurveRecord,
        curves.learning_by_second,
        "The same scores against the time spent training.",
        lambda record: record.plan["over"] == "steps",
    ),
    "sweep": FigureKind(
        SweepRecord,
        curves.sweep,
        "Score against settings. Filled marks, or bold numbers, are not shown to be worse than the best.",
    ),
    "power": FigureKind(PowerRecord, curves.power, "The chance of a verdict, against the size of the test set."),
    "sample": FigureKind(SynthRecord, curves.sample, "The first rows of the table."),
    "steps": FigureKind(
        CompareRecord | RankRecord,
        curves.steps,
        "The mean score at each step. A band reaches from the lowest score at that step to the highest. "
        "Only the last step of each run was tested.",
        _detail("steps"),
    ),
    "critical-difference": FigureKind(
        RankRecord,
        comparisons.critical_difference,
        "Mean ranks; 1 is the top. A bar joins systems of which none is shown to beat another. Filled: unbeaten.",
        lambda record: not is_of_fixed_tasks(record),
    ),
    "race": FigureKind(
        RaceRecord,
        curves.race,
        "Scores and their intervals as the items came. A cross marks where a system was dropped. "
        "That rests on paired differences, so it can happen while the bands overlap.",
        lambda record: "bands" in record.details,
    ),
    "frontier": FigureKind(
        CompareRecord,
        costs.frontier,
        "Quality against cost, with intervals. Filled, and on the line: no cheaper system scores as well.",
        lambda record: record.frontier is not None,
    ),
    "benchmarks": FigureKind(
        CompareRecord,
        suites.benchmarks,
        "The difference on each benchmark and on average, with intervals that are not adjusted; filled where decided.",
        lambda record: "benchmarks" in record.data and bool(record.primary.pairs),
    ),
    "scores": FigureKind(
        ComparingRecord,
        comparisons.scores,
        "Scores with intervals. Filled: no other system is shown to be better.",
        rows=lambda record: sum(system.score is not None for system in record.primary.systems),
    ),
    "differences": FigureKind(
        ComparingRecord,
        comparisons.differences,
        "Differences with intervals; filled where decided. "
        "Any grey dots are splits, data sets or quantiles of the items. "
        "A verdict on ranks has no interval where that would hold 0.",
        lambda record: bool(record.primary.pairs),
        lambda record: any(pair.diff or pair.se for pair in record.primary.pairs),
        rows=lambda record: len(shown_pairs(record.primary)),
    ),
    "matrix": FigureKind(
        ComparingRecord,
        comparisons.matrix,
        "Each row against each column: + better (or only higher), \u2212 worse (or only lower), "
        "= equivalent, blank undecided.",
        lambda record: 3 < len(record.primary.systems) <= _MOST_IN_A_MATRIX and record.baseline is None,
        lambda record: any(pair.verdict != "undecided" for pair in record.primary.pairs),
    ),
    "roc": FigureKind(
        ComparingRecord, predictions.roc, "ROC curves of the leading systems, averaged over any splits.", _detail("roc")
    ),
    "precision-recall": FigureKind(
        ComparingRecord,
        predictions.precision_recall,
        "Precision against recall, averaged over any splits.",
        _detail("precision_recall"),
    ),
    "calibration": FigureKind(
        ComparingRecord,
        predictions.calibration,
        "How often the positive class occurs among rows of like predicted probability. On the diagonal, they agree.",
        _detail("calibration"),
    ),
    "confusion": FigureKind(
        ComparingRecord,
        predictions.confusion,
        "The leading system's predictions, each test row once.",
        _detail("confusion"),
    ),
    "residuals": FigureKind(
        ComparingRecord,
        predictions.residuals,
        "The leading system's errors on up to 200 test rows.",
        _detail("residuals"),
    ),
    "fit-time": FigureKind(
        ComparingRecord, costs.fit_time, "Score against the time to tune and fit.", _measured("fit-time")
    ),
    "predict-time": FigureKind(
        ComparingRecord,
        costs.predict_time,
        "Score against the time to predict a test part.",
        _measured("predict-time"),
    ),
    "model-size": FigureKind(
        ComparingRecord, costs.model_size, "Score against the size of the model.", _measured("model-size")
    ),
}


def available(record: Record) -> list[str]:
    return [name for name, figure in FIGURES.items() if isinstance(record, figure.records) and figure.when(record)]


def in_a_report(record: Record) -> tuple[list[str], list[str]]:
    """Return the names of the figures that stand under a report's answer, and those of the rest."""
    names = [name for name in available(record) if FIGURES[name].shows_something(record)]
    leading = list(dict.fromkeys([*(name for name in names if name == "differences"), *names[:1]]))
    return leading, [name for name in names if name not in leading]


def draw(record: Record, name: str | None) -> Any:
    if not (names := available(record)):
        raise InputError(f"A result of {record.kind} has no figure. Write a report, such as .html, in its place.")
    return FIGURES[choose(name or names[0], names, "This result has no figure")].draw(record)


def for_a_report(record: Record, name: str) -> tuple[bytes, str]:
    """The figure in SVG, and its caption. Hundreds of rows would push the tables out of sight."""
    figure, most = FIGURES[name], _MOST_ROWS_IN_A_REPORT
    if figure.rows is None or (rows := figure.rows(record)) <= most:
        return rendered(figure.draw(record), "svg"), figure.caption
    caption = f"{figure.caption} These are the first {most} of {rows}; the tables have all."
    return rendered(figure.draw(record, most), "svg"), caption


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
