"""A sign of fits that nearly interpolate, where the learners are unknown: they err on different rows and folds.

Sound regressions share most of their error, which is the target's noise. A fit that nearly interpolates has an error of
its own, whose size varies far more between tables than between folds. A bounded score, such as accuracy, is spared.
"""

import math
from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias

import numpy as np

from fairtrial.analysis.dependence import Estimand, Uncertainty, allowing_for
from fairtrial.analysis.designs.held_out_rows import row_sampling
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.frontier import is_cost
from fairtrial.analysis.item_parts import has_parts, parts_of
from fairtrial.analysis.significance import Variance
from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.arrays import Floats
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.results.comparison import Comparison, Pair
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import Metric

_BY_ROWS, _BY_FOLDS = 7, 4
"""How many times the variance may exceed that of independent rows, and that of the test of several passes."""
_UNSHARED, _SHARED = 0.1, 0.8
"""Correlations of two learners' losses, between which the doubt fades."""
_LEAST_OWN, _LEAST_UNSTABLE = 0.4, 0.2
_NEARLY_CONSTANT, _LEAST_OVERSHOOT = 0.05, 0.15

_Sign: TypeAlias = Callable[[Pair], Uncertainty | None]
"""The spread that a pair's difference may have, if it shows the sign."""


def if_errors_are_unshared() -> OtherReading[Panel]:
    message = (
        "The systems share little of their error, as fits with about as many coefficients as rows do. Such a fit can "
        "be far less stable than these scores show. Compare the rmse of predictions in 5 repeats of 5 folds."
    )
    return OtherReading(Notice("near-interpolation", message), lambda found: [allowing_for([_spreads], found)])


def _spreads(panel: Panel, draft: Draft, judging: Judging) -> dict[Estimand, Uncertainty]:
    is_default = judging.test is None and stored_test(draft.comparison.test).variance is Variance.OVERLAP
    if not is_default or not _may_be_errors(panel, draft.comparison) or (sign := _sign(panel, draft)) is None:
        return {}
    pairs = (found.pair for found in draft.contrasts if found.pair.se)
    return {frozenset((pair.a, pair.b)): spread for pair in pairs if (spread := sign(pair))}


def _may_be_errors(panel: Panel, comparison: Comparison) -> bool:
    """A regression's have no worst value. Where more is better, they are negated or have a best one, as R2 has."""
    low, high = panel.measure.bounds
    if panel.is_resource or is_cost(panel, ()):
        return False
    if not panel.measure.higher_is_better:
        return math.isinf(high)
    return math.isinf(low) and (math.isfinite(high) or any((one.score or 0) < 0 for one in comparison.systems))


def _sign(panel: Panel, draft: Draft) -> _Sign | None:
    if (held_out := panel.held_out) is not None:
        is_regression = not held_out.layout.classifies and held_out.layout.form != "objects"
        return _by_predictions(panel.metric, held_out) if is_regression and not held_out.schedule.in_time else None
    if (folding := panel.folding) is None or folding.in_time:
        return None
    if folding.splits is not None and not folding.of_scores:
        # Several passes test each row again, which adds no rows.
        again = math.sqrt(max(folding.count * folding.test_share, 1))
        return _by_rows({name: again * own for name, own in parts_of(panel).items()}, sound=())
    scores = {one.name: np.array(one.split_scores) for one in draft.comparison.systems if one.split_scores}
    if not folding.is_complete or not 1 < folding.folds < len(next(iter(scores.values()), ())):
        return None  # The few scores of one pass show nothing.
    by_pass = {name: own.reshape(-1, folding.folds) for name, own in scores.items()}
    return _by_folds(by_pass, is_scaled=panel.measure.bounds[1] == 1)


def _by_predictions(metric: Metric, held_out: HeldOut) -> _Sign:
    splits = held_out.schedule.first_pass
    items = {name: held_out.joined(name, splits) for name in held_out.fits}
    sound = [name for name, own in items.items() if not _overshoots(own)]
    # A subsample tests only some of the rows.
    scale = math.sqrt(len(held_out.tested_rows(splits)) / held_out.rows)
    panel = Panel(metric, sampling=row_sampling(held_out, splits), outputs={name: [own] for name, own in items.items()})
    parts = parts_of(panel)
    return _by_rows({name: scale * own for name, own in parts.items()}, sound, in_units=has_parts(panel))


def _overshoots(items: Items) -> bool:
    """Whether its predictions hold noise of their own, so that to shrink them would lessen the error."""
    swings, errors = items.predicted - items.predicted.mean(axis=0), items.predicted - items.truth
    varies = np.mean(swings**2) > _NEARLY_CONSTANT * np.mean(items.truth.var(axis=0))
    return bool(varies and np.vdot(swings, errors) > _LEAST_OVERSHOOT * np.linalg.norm(swings) * np.linalg.norm(errors))


def _by_rows(parts: Mapping[str, Floats], sound: Collection[str], *, in_units: bool = True) -> _Sign:
    """The part of the variance that a `sound` learner has is not in doubt.

    Parts that are not `in_units` of the metric give no variance, so that of the splits stands in.
    """
    own = {name: float(one @ one) for name, one in parts.items()}

    def spread(pair: Pair) -> Uncertainty | None:
        a, b = own.get(pair.a), own.get(pair.b)
        if not a or not b or (common := float(parts[pair.a] @ parts[pair.b])) >= _SHARED * math.sqrt(a * b):
            return None
        fitted = sum(own[name] for name in (pair.a, pair.b) if name not in sound) / (a + b)
        if not fitted:
            return None
        times = 1 + fitted * float(np.interp(common / math.sqrt(a * b), (_UNSHARED, _SHARED), (_BY_ROWS - 1, 0)))
        return Uncertainty(times * (a + b - 2 * common if in_units else (pair.se or 0) ** 2), len(parts[pair.a]) - 1)

    return spread


def _by_folds(scores: Mapping[str, Floats], *, is_scaled: bool) -> _Sign:
    """Each system has a row for each repeat. Scores that are scaled by their fold's variance all share its noise."""

    def spread(pair: Pair) -> Uncertainty | None:
        both = np.array([scores[pair.a], scores[pair.b]])
        of_repeats, of_folds = both.mean(axis=2).var(axis=1, ddof=1).sum(), both.var(axis=2, ddof=1).mean(axis=1).sum()
        is_unstable = both.shape[2] * of_repeats > _LEAST_UNSTABLE * of_folds
        is_unshared = is_scaled or (both[0] - both[1]).var() > _LEAST_OWN * both.var(axis=(1, 2)).sum()
        return Uncertainty(_BY_FOLDS * (pair.se or 0) ** 2, pair.df or 1) if is_unstable and is_unshared else None

    return spread
