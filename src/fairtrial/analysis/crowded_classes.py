"""Learners that crowd out some of many classes, as least squares does with fewer features than classes.

Which classes win then turns on their shares among the training rows, and stratified folds never vary those.
"""

from collections.abc import Iterator

import numpy as np

from fairtrial.analysis.dependence import Estimand, Uncertainty, allowing_for, spreads_in
from fairtrial.analysis.designs.held_out_splits import learns
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.wording import listing
from fairtrial.inputs.panel import Panel

_FEWEST_CLASSES, _MOST_UNDERSTATED = 6, 36


def if_classes_are_crowded_out(held_out: HeldOut) -> Iterator[OtherReading[Panel]]:
    if held_out.layout.classes is None or not held_out.about_method or held_out.schedule.in_time:
        return
    times = {name: _understated(held_out.joined(name, held_out.schedule.first_pass)) for name in held_out.fits}
    crowding = [name for name in times if times[name] > 1 and learns(held_out, name) is not False]
    if not crowding:
        return

    def spreads(panel: Panel, draft: Draft, _: Judging) -> dict[Estimand, Uncertainty]:
        found = {} if panel.is_resource else spreads_in(draft, np.arange(len(held_out.schedule.splits)))
        return {
            names: Uncertainty(own.variance * max(times[name] for name in names.intersection(crowding)), own.df)
            for names, own in found.items()
            if not names.isdisjoint(crowding)
        }

    message = (
        f"For {listing(crowding, 4)}, several common classes are seldom predicted. Such a score can vary far more "
        "between samples than these splits show. Use a learner that gives probabilities, such as linear."
    )
    yield OtherReading(Notice("crowded-classes", message), lambda found: [allowing_for([spreads], found)])


def _understated(items: Items) -> int:
    """How many times the variance may be understated. Probabilities show what other shares would do."""
    if items.probabilities is not None or items.truth.ndim > 1:
        return 1
    sizes = np.bincount(items.truth)
    common = sizes >= np.median(sizes[sizes > 0]) / 2
    said = np.bincount(items.predicted, minlength=len(sizes))[: len(sizes)]
    is_crowded = common.sum() >= _FEWEST_CLASSES and np.mean(said[common] < sizes[common] / 2) >= 0.1
    return min(int(common.sum()), _MOST_UNDERSTATED) if is_crowded else 1
