"""What is done about runs whose columns may be in another order: refuse, withhold, or score them in that one too."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.spelling import label_text
from fairtrial.files.outputs.rows import OUTPUT
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.lists import bare_names, folded, is_marked, width_of
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.panel import Panel, Reordering
from fairtrial.inputs.scoring.as_labels import classes_named
from fairtrial.inputs.scoring.class_order import Columns, OtherOrder, other_order

_CODE = "class-order"


class OrderChecks:
    """Metrics that read the outputs in the same form share one check."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._others: dict[tuple[str, bool], list[OtherOrder | None]] = {}

    def on(self, panel: Panel, form: str, each: Sequence[Columns | None]) -> Panel:
        """With its doubts. `each` has the columns of each run, or None if it has none."""
        if _CODE in self._grid.roles.options.reading.accept:
            return panel
        by_log_loss = panel.metric.name.replace("_", "-") == "log-loss"
        if (key := (form, by_log_loss)) not in self._others:
            self._others[key] = [
                other_order(own, is_named=_are_named(run.cells, own), by_log_loss=by_log_loss) if own else None
                for own, run in zip(each, self._grid.values[OUTPUT], strict=True)
            ]
            _check_the_guess([(own, other) for own, other in zip(each, self._others[key], strict=True) if own])
        systems = self._grid.by_system(self._others[key])
        notices, reorderings = list(panel.notices), {}
        for name, runs in systems.items():
            shown = [other for other in runs if other and other.sentence]
            withholds = any(other.voids_the_score or len(systems) == 1 for other in shown)
            if shown:
                message = f"{shown[0].sentence} If it is a trained model, put them in the order of the reference."
                notice = Notice(_CODE, message, concerns=((name,),))
                notices.append(notice if withholds else notice.as_note())
            if any(runs) and not withholds:
                reorderings[name] = Reordering(
                    _about_unconfirmed(name), [other.order if other else None for other in runs]
                )
        return dataclasses.replace(panel, notices=tuple(notices), reorderings=reorderings)


def _are_named(output: Cells, columns: Columns) -> bool:
    """Headers that are not the reference's, such as out0 and out1, leave the columns to go by position."""
    if not output.columns or columns.assumed:
        return False
    if columns.kind == "classes":
        return classes_named(output.columns, columns.names) is not None
    own, true = (set(map(folded, bare_names(names))) for names in (output.columns, columns.names))
    # pandas numbers the columns of any frame that has no names.
    return true <= own and output.columns != tuple(map(str, range(len(output.columns))))


def _check_the_guess(runs: Sequence[tuple[Columns, OtherOrder | None]]) -> None:
    """If the order that we assumed fits no system, all scores are wrong."""
    sentences = [other.sentence for _, other in runs if other and other.sentence]
    if len(sentences) == len(runs) and any(own.assumed and own.kind == "classes" for own, _ in runs):
        raise InputError(
            f"{sentences[0]} Give each true class as the number of its column from 0, or give a frame whose columns "
            f"are named by their classes. If the order is right, pass --accept {_CODE}."
        )


def _about_unconfirmed(system: str) -> Notice:
    message = (
        f"The data does not confirm the order of the columns of {system}, and a verdict does not hold in the order "
        "that fits best. Give them the names that the reference has."
    )
    return Notice(_CODE, message, concerns=((system,),))


def columns_for_sklearn(reference: Cells, truth: Any, outputs: Sequence[Cells]) -> list[Columns | None]:
    """Its functions take them in the order of the reference's, or of the sorted classes. The user's may know better."""
    width = width_of(reference)
    if width is None and reference.holds_objects:
        return [None] * len(outputs)
    if width is None:
        classes, truth = np.unique(truth, return_inverse=True)
        names = list(map(label_text, classes))
    else:
        truth, names = reference.parsed(), list(reference.columns or (f"column {at + 1}" for at in range(width)))
    if not np.isfinite(truth).all():
        return [None] * len(outputs)
    are_labels, is_text = width is not None and is_marked(reference), width is None and reference.numeric_share() < 1

    def of_output(cells: Cells) -> Columns | None:
        if width_of(cells) != len(names) or not np.isfinite(given := cells.parsed()).all():
            return None
        if width is not None:
            return Columns("labels" if are_labels else "targets", names, truth, given, cells.place(0))
        if not (given % 1).any():
            return None
        assumed = is_text and not (cells.columns and classes_named(cells.columns, names))
        return Columns("classes", names, truth, given - min(given.min(), 0), cells.place(0), assumed=assumed)

    return list(map(of_output, outputs))
