"""What a system can be expected to score on new items, if it was picked from many for its score on these."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from fairtrial.analysis.drafts import Draft
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.core.results.additions import Picked
from fairtrial.core.results.comparison import System
from fairtrial.core.seeds import generator
from fairtrial.stats.picking import luck_at

_FEWEST = 3


def picked_in(draft: Draft, judging: Judging) -> Picked | None:
    """Of the leader, where there is one."""
    comparison, rivals = draft.comparison, _rivals(draft)
    if len(comparison.systems) < _FEWEST or comparison.higher_is_better is None or not rivals:
        return None
    leader = comparison.systems[0]
    if leader is not rivals[0] or leader.score is None or leader.low is None or leader.high is None:
        return None
    side, se = 1 if comparison.higher_is_better else -1, leader.se or 0
    luck = _luck(draft, leader.name, side, judging)
    # The luck is itself uncertain, so the worse end moves further than the score, and the better end less far.
    worse, better = (leader.low, leader.high)[::side]
    ends = worse - side * _with_room(luck, se), better - side * max(luck - se, 0) / 2
    low, score, high = np.clip(sorted([leader.score - side * luck, *ends]), *draft.bounds).tolist()
    return Picked(leader.name, score, low, high)


def allowance(draft: Draft, name: str, side: int, judging: Judging) -> float:
    """By how much more a system must clear a value on this side, since it may have been picked for doing so."""
    system = next((one for one in _rivals(draft) if one.name == name), None)
    if system is None or len(draft.comparison.systems) < _FEWEST or judging.adjust == "none":
        return 0
    return _with_room(_luck(draft, name, side, judging), system.se or 0)


def _with_room(luck: float, se: float) -> float:
    return luck + min(luck, se) / 2


def _rivals(draft: Draft) -> list[System]:
    """Those whose scores could have come in another order. One that a race has dropped could not have led."""
    if draft.comparison.ideal is not None:
        return []
    return [one for one in draft.comparison.systems if one.se is not None and one.dropped_at is None]


def _luck(draft: Draft, name: str, side: int, judging: Judging) -> float:
    """How far its place among the rivals has moved its score to that side."""
    # Of systems with one score, any could have been named first.
    rivals = sorted(_rivals(draft), key=lambda one: (-side * (one.score or 0), one.name != name))
    scores = side * np.array([one.score for one in rivals], dtype=float)
    # A perfect score has no standard error, but its interval shows how far it could fall.
    errors = np.abs(scores - side * np.array([one.low if side > 0 else one.high for one in rivals], dtype=float))
    covariance = _covariance(draft, rivals, judging.baseline)
    if not np.isfinite(covariance).all():
        return 0
    place = [one.name for one in rivals].index(name)
    df = max((one.pair.df or math.inf for one in draft.contrasts), default=math.inf)
    luck = luck_at(place, scores, covariance, errors, generator(judging.seed, "picking"), df)
    return luck if luck > 1e-12 * np.abs(scores).max() else 0


def _covariance(draft: Draft, rivals: Sequence[System], baseline: str | None) -> Floats:
    """Of the scores, less their mean or the baseline's. Systems without a tested pair count as independent."""
    places, own = {one.name: at for at, one in enumerate(rivals)}, np.array([one.se for one in rivals], dtype=float)
    gaps = own[:, None] ** 2 + own**2
    known = [one for one in draft.contrasts if one.likely_se is not None and {one.pair.a, one.pair.b} <= places.keys()]
    for one in known:
        a, b = places[one.pair.a], places[one.pair.b]
        gaps[a, b] = gaps[b, a] = (one.likely_se or 0) ** 2
    if baseline is not None:
        # The other pairs were not tested, but the units' parts show how the leads over the baseline move together.
        moves = {
            places[one.pair.a]: _scaled(one.influence, one.likely_se or 0) for one in known if one.influence is not None
        }
        for _, alike in itertools.groupby(sorted(moves, key=lambda at: len(moves[at])), lambda at: len(moves[at])):
            rows = list(alike)
            parts = np.array([moves[at] for at in rows])
            products = parts @ parts.T
            gaps[np.ix_(rows, rows)] = np.diag(products)[:, None] + np.diag(products) - 2 * products
    np.fill_diagonal(gaps, 0)
    return np.asarray((gaps.mean(axis=0) + gaps.mean(axis=1)[:, None] - gaps.mean() - gaps) / 2)


def _scaled(parts: Floats, se: float) -> Floats:
    return np.asarray(parts * se / (np.linalg.norm(parts) or 1))
