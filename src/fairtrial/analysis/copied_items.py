"""Results in which every row stands several times, as after a careless join, and no id says so."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairtrial.analysis.dependence import allowing_for, times_the_variance
from fairtrial.analysis.doubts import OtherReading
from fairtrial.core.arrays import Floats
from fairtrial.core.notices import Notice
from fairtrial.inputs.panel import Panel

_FEWEST_ROWS, _NEARLY_ALL = 30, 0.8


def if_items_are_copies(first: Panel) -> Iterator[OtherReading[Panel]]:
    if first.sampling.groups is not None or (times := _times_each(first)) < 2:
        return

    copied = times_the_variance(times, fewer_units=times)
    message = f"Nearly every row of results stands {times} times, and copies add no evidence. Keep one of each."
    yield OtherReading(Notice("groups-suspected", message), lambda found: [allowing_for([copied], found)])


def _times_each(panel: Panel) -> int:
    """Only fine-grained numbers can show it, since marks and labels come again by chance."""
    outputs = [runs[0].predicted for runs in panel.outputs.values()]
    columns = [own for own in outputs if isinstance(own, np.ndarray) and own.dtype.kind == "f" and own.ndim == 1]
    # A look at a few rows spares nearly every table the sorting.
    if not columns or not any(_stands_again(columns, at) for at in (0, len(columns[0]) // 2)):
        return 1
    rows, counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)
    is_fine = len(rows) >= _FEWEST_ROWS and max(len(np.unique(own)) for own in rows.T) > _NEARLY_ALL * len(rows)
    usual = int(np.bincount(counts).argmax())
    return usual if is_fine and np.mean(counts == usual) > _NEARLY_ALL else 1


def _stands_again(columns: Sequence[Floats], at: int) -> bool:
    """Whether some of its numbers comes again only where the whole row does."""
    equal = [own == own[at] for own in columns]
    return bool(1 < np.all(equal, axis=0).sum() == min(map(np.sum, equal)) <= len(equal[0]) / _FEWEST_ROWS)
