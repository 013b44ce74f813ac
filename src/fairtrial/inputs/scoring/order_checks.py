"""What is done about runs whose columns may be in another order: refuse, withhold, or score them in that one too."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.lists import width_of, with_entries_from
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.observations import Origin
from fairtrial.inputs.scoring.class_order import Columns, OtherOrder, other_order

_CODE = "class-order"


class OrderChecks:
    """Metrics that read the outputs in the same form share one check."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._notices: dict[str, list[Notice]] = {}
        self.reordered: dict[Origin, Callable[[], Cells]] = {}
        """For each run that is in doubt, its outputs as they would be in the other order."""

    def notices(self, form: str, each: Sequence[Columns | None]) -> list[Notice]:
        """`each` has the columns of each run, or None if it has none."""
        if _CODE in self._grid.roles.options.reading.accept:
            return []
        if form not in self._notices:
            self._notices[form] = self._check(
                {run: own for run, own in zip(self._grid.origins, each, strict=True) if own}
            )
        return self._notices[form]

    def _check(self, runs: dict[Origin, Columns]) -> list[Notice]:
        others = {run: other for run, own in runs.items() if (other := other_order(own))}
        for run, other in others.items():
            if not other.voids_the_score:
                self.reordered[run] = functools.partial(with_entries_from, runs[run].output, other.sources)
        shown = {run: other for run, other in others.items() if other.sentence}
        if len(shown) == len(runs) and any(own.assumed and own.kind == "classes" for own in runs.values()):
            raise InputError(
                f"{next(iter(shown.values())).sentence} Give each true class as the number of its column from 0, or "
                f"give a frame whose columns are named by their classes. If the order is right, pass --accept "
                f"{_CODE}."
            )
        by_system = {run.system: other for run, other in sorted(shown.items(), key=lambda one: one[1].voids_the_score)}
        return [self._notice(system, other) for system, other in by_system.items()]

    def _notice(self, system: str, other: OtherOrder) -> Notice:
        message = f"{other.sentence} If it is a trained model, name them, or put them in the order of the reference."
        notice = Notice(_CODE, message, concerns=((system,),))
        is_alone = all(run.system == system for run in self._grid.origins)
        return notice if other.voids_the_score or is_alone else notice.as_note()


def about_unconfirmed(systems: Sequence[str]) -> Notice:
    message = (
        f"The data does not confirm the order of the columns of {listing(systems, 4)}, and a verdict does not hold in "
        "the order that fits best. Name them, or check that they come in the order of the reference."
    )
    return Notice(_CODE, message)


def columns_if_sorted(truth: Any, outputs: Sequence[Cells], *, assumed: bool) -> list[Columns | None]:
    """For scikit-learn's functions, which take them so. A function of the user's own may know better."""
    classes, codes = np.unique(truth, return_inverse=True)
    names = list(map(label_text, classes))

    def of_output(cells: Cells) -> Columns | None:
        if width_of(cells) != len(names) or not (np.isfinite(numbers := cells.parsed()).all() and (numbers % 1).any()):
            return None
        return Columns("classes", names, codes, numbers - numbers.min(), cells, range(len(names)), assumed)

    return list(map(of_output, outputs))
