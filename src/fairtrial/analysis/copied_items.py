"""Results in which every row stands several times, as after a careless join, and no id says so."""

import math
from collections.abc import Iterator

import numpy as np

from fairtrial.analysis.dependence import Estimand, Uncertainty, allowing_for, spreads_in
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.metric_drafts import Drafts
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.inputs.panel import Panel

_FEWEST_ROWS, _FINE = 30, 0.8


def if_items_are_copies(first: Panel) -> Iterator[OtherReading[Panel]]:
    if first.sampling.groups is not None or (times := _times_each(first)) < 2:
        return

    def spreads(panel: Panel, draft: Draft, _: Judging) -> dict[Estimand, Uncertainty]:
        plain = spreads_in(draft, panel.unit_of_each)
        return {key: Uncertainty(times * own.variance, max(own.df / times, 1)) for key, own in plain.items()}

    def redrafted(found: Drafts[Panel]) -> list[Drafts[Panel]]:
        return [allowing_for([spreads], found)]

    message = f"Each row of results stands {times} times, and copies add no evidence. Keep one of each."
    yield OtherReading(Notice("groups-suspected", message), redrafted)


def _times_each(panel: Panel) -> int:
    """Only fine-grained numbers can show it, since marks and labels come again by chance."""
    outputs = [runs[0].predicted for runs in panel.outputs.values()]
    columns = [own for own in outputs if isinstance(own, np.ndarray) and own.dtype.kind == "f" and own.ndim == 1]
    # A look at two rows spares nearly every table the sorting.
    if not columns or math.gcd(*(int(np.sum(own == own[at])) for own in columns for at in (0, -1))) < 2:
        return 1
    rows, counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)
    is_fine = len(rows) >= _FEWEST_ROWS and max(len(np.unique(own)) for own in rows.T) > _FINE * len(rows)
    return math.gcd(*counts.tolist()) if is_fine else 1
