"""Doubts about fits whose scores vary far more between tables than their splits can show."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from fairtrial.analysis.dependence import Estimand, Uncertainty, allowing_for, spreads_in
from fairtrial.analysis.designs.rare_predictions import crowding
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.significance import Variance
from fairtrial.analysis.significance_tests import stored_test
from fairtrial.analysis.unshared_errors import if_errors_are_unshared
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.facts import LearnerFacts
from fairtrial.core.wording import listing
from fairtrial.inputs.panel import Panel

_UNDERSTATED = {4: 1.5, 0.7: 6, 0: 1}
"""From so many coefficients for each training row, how many times the corrected t-test can understate the variance."""


def if_fits_are_unstable(held_out: HeldOut, learners: Mapping[str, LearnerFacts]) -> list[OtherReading[Panel]]:
    interpolating = list(_if_fits_interpolate(held_out, learners)) or [if_errors_are_unshared()]
    return [*interpolating, *_if_classes_are_crowded_out(held_out)]


def _if_fits_interpolate(held_out: HeldOut, learners: Mapping[str, LearnerFacts]) -> Iterator[OtherReading[Panel]]:
    """A learner that is tuned would choose a heavier penalty, and its facts have no count of coefficients."""
    rows = held_out.rows * (1 - held_out.schedule.test_share)
    times = {
        name: next(factor for least, factor in _UNDERSTATED.items() if facts.get("coefficients", 0) >= least * rows)
        for name, facts in learners.items()
    }
    wide = {name: factor for name, factor in times.items() if factor > 1}
    if not wide or held_out.schedule.in_time:
        return
    message = (
        f"For {listing(wide, 4)}, the coefficients could fit nearly every training row. Such a fit can be far less "
        "stable than these splits can show. Use --plan 5x5 and a metric such as rmse, or tune the penalty."
    )
    yield _with_more_variance(
        Notice("near-interpolation", message),
        held_out,
        wide,
        lambda draft, _: stored_test(draft.comparison.test).variance is Variance.OVERLAP,
    )


def _if_classes_are_crowded_out(held_out: HeldOut) -> Iterator[OtherReading[Panel]]:
    times = {name: factor for name in held_out.fits if (factor := crowding(held_out, name)) > 1}
    if not times:
        return
    message = (
        f"For {listing(times, 4)}, several common classes are seldom predicted. Such a score can vary far more "
        "between samples than these splits show. Use a learner that gives probabilities, such as linear."
    )
    # A learner's own interval allows for it already.
    yield _with_more_variance(Notice("crowded-classes", message), held_out, times, lambda _, names: len(names) > 1)


def _with_more_variance(
    doubt: Notice, held_out: HeldOut, times: Mapping[str, float], applies: Callable[[Draft, Estimand], bool]
) -> OtherReading[Panel]:
    """`times` has a factor for each learner in doubt. A pair takes the larger."""

    def spreads(panel: Panel, draft: Draft, _: Judging) -> dict[Estimand, Uncertainty]:
        if panel.is_resource:
            return {}
        return {
            names: Uncertainty(plain.variance * max(times.get(name, 1) for name in names), plain.df)
            for names, plain in spreads_in(draft, np.arange(len(held_out.schedule.splits))).items()
            if not names.isdisjoint(times) and applies(draft, names)
        }

    return OtherReading(doubt, lambda found: [allowing_for([spreads], found)])
