"""Fits that nearly interpolate. Their scores vary far more between tables than one pass of folds can show."""

from collections.abc import Iterator, Mapping

import numpy as np

from fairtrial.analysis.dependence import Uncertainty, allowing_for
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.significance import Variance
from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.inputs.panel import Panel

_NEAR = 0.7, 4
"""Features for each training row, between which least squares with a light penalty is that unstable."""
_TIMES = 6
"""How much the corrected t-test can then understate the variance."""


def if_fits_interpolate(held_out: HeldOut, widths: Mapping[str, int]) -> Iterator[OtherReading[Panel]]:
    """`widths` has the number of features of each learner that could be least squares with a fixed penalty."""
    rows = np.mean([len(split.pool) for split in held_out.schedule.splits])
    near = [name for name, width in widths.items() if _NEAR[0] <= width / rows <= _NEAR[1]]
    if not near or held_out.layout.classes is not None or held_out.schedule.in_time:
        return

    def spreads(panel: Panel, draft: Draft, _: Judging) -> dict[frozenset[str], Uncertainty]:
        if panel.is_resource or stored_test(draft.comparison.test).variance is not Variance.OVERLAP:
            return {}
        pairs = (one.pair for one in draft.contrasts if {one.pair.a, one.pair.b}.intersection(near))
        return {frozenset((one.a, one.b)): Uncertainty(_TIMES * one.se**2, one.df or 1) for one in pairs if one.se}

    message = (
        f"For {listing(near, 4)}, there are about as many features as training rows. Such a fit can be far less stable "
        "than these splits are able to show. Repeat the folds, as --plan 5x5 does, and score them by rmse or mae."
    )
    yield OtherReading(Notice("near-interpolation", message), lambda found: [allowing_for([spreads], found)])
