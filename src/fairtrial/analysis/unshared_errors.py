"""A sign of fits that nearly interpolate, where the learners are unknown: they err on different rows and folds.

Sound regressions share most of their error, which is the target's noise. A fit that nearly interpolates has an error of
its own, whose size varies far more between tables than between folds. A bounded score, such as accuracy, is spared.
"""

import math
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from fairtrial.analysis.dependence import Estimand, Uncertainty, allowing_for
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.frontier import is_cost
from fairtrial.analysis.item_parts import parts_of
from fairtrial.analysis.significance import Variance
from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.arrays import Floats
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison
from fairtrial.inputs.panel import Panel

_BY_ROWS, _BY_FOLDS = 6, 4
"""How many times the variance may be understated. The test of several passes is the more cautious already."""
_UNSHARED, _SHARED = 0.3, 0.5
"""Correlations of two learners' losses, between which the doubt fades."""
_LEAST_OWN, _LEAST_UNSTABLE, _NEARLY_CONSTANT = 0.4, 0.2, 0.05

_Sign: TypeAlias = Callable[[str, str], float]
"""For a pair, how many times its variance may be understated."""


def if_errors_are_unshared() -> OtherReading[Panel]:
    message = (
        "The systems share little of their error, as fits with about as many coefficients as rows do. Such a fit can "
        "be far less stable than these scores show. Compare each row's predictions in 5 repeats of 5 folds."
    )
    return OtherReading(Notice("near-interpolation", message), lambda found: [allowing_for([_spreads], found)])


def _spreads(panel: Panel, draft: Draft, judging: Judging) -> dict[Estimand, Uncertainty]:
    is_default = judging.test is None and stored_test(draft.comparison.test).variance is Variance.OVERLAP
    if not is_default or not _may_be_errors(panel, draft.comparison) or (times := _sign(panel, draft)) is None:
        return {}
    return {
        frozenset((pair.a, pair.b)): Uncertainty(factor * pair.se**2, pair.df or math.inf)
        for pair in (found.pair for found in draft.contrasts)
        if pair.se and (factor := times(pair.a, pair.b)) > 1
    }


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
        return _by_predictions(held_out, draft.comparison) if is_regression and not held_out.schedule.in_time else None
    if (folding := panel.folding) is None or folding.in_time:
        return None
    if folding.splits is not None and not folding.of_scores:
        return _by_losses(parts_of(panel))
    scores = {one.name: np.array(one.split_scores) for one in draft.comparison.systems if one.split_scores}
    if not folding.is_complete or not 1 < folding.folds < len(next(iter(scores.values()), ())):
        return None  # The few scores of one pass show nothing.
    by_pass = {name: own.reshape(-1, folding.folds) for name, own in scores.items()}
    return _by_folds(by_pass, is_scaled=panel.measure.bounds[1] == 1)


def _by_losses(losses: Mapping[str, Floats]) -> _Sign:
    def times(a: str, b: str) -> float:
        with np.errstate(all="ignore"):
            shared = float(np.nan_to_num(np.corrcoef(losses[a], losses[b])[0, 1], nan=1))
        return float(np.interp(shared, (_UNSHARED, _SHARED), (_BY_ROWS, 1)))

    return times


def _by_predictions(held_out: HeldOut, comparison: Comparison) -> _Sign:
    """A constant shares little with a good fit, but its own part of the variance is not in doubt."""
    items = {name: held_out.joined(name, held_out.schedule.first_pass) for name in held_out.fits}
    by_losses = _by_losses(
        {
            name: ((own.predicted - own.truth) ** 2).reshape(len(own.truth), -1).sum(axis=1)
            for name, own in items.items()
        }
    )
    variances = {one.name: (one.se or 0) ** 2 for one in comparison.systems}
    fitted = {
        name for name, own in items.items() if own.predicted.var(0).sum() > _NEARLY_CONSTANT * own.truth.var(0).sum()
    }

    def times(a: str, b: str) -> float:
        share = sum(variances[name] for name in fitted & {a, b}) / (variances[a] + variances[b] or 1)
        return 1 + share * (by_losses(a, b) - 1)

    return times


def _by_folds(scores: Mapping[str, Floats], *, is_scaled: bool) -> _Sign:
    """Each system has a row for each repeat. Scores that are scaled by their fold's variance all share its noise."""

    def times(a: str, b: str) -> float:
        both = np.array([scores[a], scores[b]])
        of_repeats, of_folds = both.mean(axis=2).var(axis=1, ddof=1).sum(), both.var(axis=2, ddof=1).mean(axis=1).sum()
        is_unstable = both.shape[2] * of_repeats > _LEAST_UNSTABLE * of_folds
        is_unshared = is_scaled or (scores[a] - scores[b]).var() > _LEAST_OWN * both.var(axis=(1, 2)).sum()
        return _BY_FOLDS if is_unstable and is_unshared else 1

    return times
