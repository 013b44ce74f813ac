"""Fits that nearly interpolate. Their scores vary far more between tables than one pass of folds can show."""

from collections.abc import Iterator, Mapping

import numpy as np

from fairtrial.analysis.dependence import Estimand, Uncertainty, allowing_for, spreads_in
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.significance import Variance
from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.facts import LearnerFacts
from fairtrial.core.wording import listing
from fairtrial.inputs.panel import Panel

_UNDERSTATED = {4: 1.5, 0.7: 6, 0: 1}
"""From so many coefficients for each training row, how many times the corrected t-test can understate the variance."""


def if_fits_interpolate(held_out: HeldOut, learners: Mapping[str, LearnerFacts]) -> Iterator[OtherReading[Panel]]:
    """A learner that is tuned would choose a heavier penalty, and its facts have no count of coefficients."""
    rows = held_out.rows * (1 - held_out.schedule.test_share)
    times = {
        name: next(factor for least, factor in _UNDERSTATED.items() if facts.get("coefficients", 0) >= least * rows)
        for name, facts in learners.items()
    }
    wide = [name for name in times if times[name] > 1]
    if not wide or held_out.schedule.in_time:
        return

    def spreads(panel: Panel, draft: Draft, _: Judging) -> dict[Estimand, Uncertainty]:
        if panel.is_resource or stored_test(draft.comparison.test).variance is not Variance.OVERLAP:
            return {}
        found = spreads_in(draft, np.arange(len(held_out.schedule.splits)))
        return {
            names: Uncertainty(own.variance * max(times.get(name, 1) for name in names), own.df)
            for names, own in found.items()
            if not names.isdisjoint(wide)
        }

    message = (
        f"For {listing(wide, 4)}, the coefficients could fit nearly every training row. Such a fit can be far less "
        "stable than these splits can show. Use --plan 5x5 and a metric such as rmse, or tune the penalty."
    )
    yield OtherReading(Notice("near-interpolation", message), lambda found: [allowing_for([spreads], found)])
