"""Why a pair has no verdict, and about how large a new experiment would have to be to give it one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.claims import Claim, parse_claim
from fairtrial.analysis.followups.power import Pilot
from fairtrial.analysis.significance import Variance
from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.errors import InputError
from fairtrial.core.results.comparison import Comparison, Pair
from fairtrial.core.results.judged import CompareRecord, Judged
from fairtrial.core.results.record import ComparingRecord, JudgedRecord, failures_of
from fairtrial.stats.adjustments import adjust, next_level, without_resampling
from fairtrial.stats.inference import t_above, t_quantile
from fairtrial.stats.power import MOST_FLIPPED, POWER, by_simulation, by_t, least_size
from fairtrial.stats.proportions import paired_equivalence_p
from fairtrial.stats.ranks import rank_se

MOST_TIMES = 100
"""A gap that takes more than this many times the data is mostly noise, and so is any count made from it."""
_LEAST_TIMES = 2
"""An experiment that only just failed had an even chance, and four in five take about twice as many units."""
_MOST_TRIED = 5

Enough = Callable[[int], bool]


@dataclass(frozen=True)
class Need:
    pair: Pair
    have: int
    size: int | None
    """How many units would give a verdict four times in five, if the gap is as measured. None if out of reach."""
    unit: str
    as_ratio: bool
    """The result has counted folds, or both items and labels, so only the ratio of `size` to `have` means anything."""
    has_runs: bool
    """The count takes all variation between runs as lasting, though some of it may shrink with more items."""


def held_back(pairs: Sequence[Pair], alpha: float) -> list[Pair]:
    """The pairs that the adjustment alone leaves undecided."""
    return [
        pair
        for pair in pairs
        if pair.verdict == "undecided"
        and not pair.borderline
        and pair.p is not None
        and pair.p < alpha <= (pair.p_adjusted or 0)
    ]


def baseline_would_decide(record: Judged, pair: Pair) -> bool:
    """Whether the pair would get a verdict if either of its systems were the baseline."""
    if record.baseline is not None:
        return False
    for name in (pair.a, pair.b):
        family = [other for other in record.primary.pairs if name in (other.a, other.b) and other.p is not None]
        adjusted = adjust(np.array([other.p for other in family]), without_resampling(record.adjust))
        if adjusted[family.index(pair)] < record.alpha:
            return True
    return False


def claims_on_pairs(record: JudgedRecord, *, established: bool | None = None) -> list[tuple[Claim, Pair]]:
    """Each claim about two systems, with their pair."""
    metric, found = record.metrics[0], []
    names = [*(system.name for system in metric.systems), *(failure.learner for failure in failures_of(record))]
    for outcome in record.claims:
        if established in (None, outcome.established):
            try:
                claim = parse_claim(outcome.claim, names)
            except InputError:
                continue  # It names a learner that has no score on some table, and so is in no pair.
            found += [(claim, pair) for pair in metric.pairs if {pair.a, pair.b} == {claim.a, claim.b}]
    return found


def least_need(record: ComparingRecord, pairs: Sequence[Pair], claim: Claim | None = None) -> Need | None:
    """Of the pair that is nearest to a verdict. None if no pair shows what more data would do."""
    # Among very many pairs, the nearest has one of the least p-values, or else of the least for equivalence.
    tested = [pair for pair in pairs if pair.p is not None and (pair.se or pair.diff or claim)]
    by_p, by_margin = (
        sorted(tested, key=key)[:_MOST_TRIED] for key in (lambda one: one.p, lambda one: one.p_equivalence or 1)
    )
    level = _level(record) if tested else 0
    needs = [need for pair in tested if pair in (*by_p, *by_margin) and (need := _need(record, pair, claim, level))]
    return min(needs, key=lambda need: need.size or math.inf, default=None)


def _need(record: ComparingRecord, pair: Pair, claim: Claim | None, level: float) -> Need | None:
    metric = record.primary
    pilot, ways = Pilot(record, metric, pair), list[Enough]()
    exact = pilot.test.variance is Variance.DISAGREEMENTS
    if (claim is None or claim.relation == "better") and (pair.se or (pair.diff and (exact or pilot.test.discrete))):
        ways.append(_for_a_difference(pilot, metric, pair, level))
    if record.margin is not None and claim is not None and claim.relation == "no worse" and pair.se:
        p = next(one.p_adjusted for one in record.claims if one.claim == claim.text)
        gap = _for_a_gap(pilot, record.margin + lead_of(claim, pair, metric), 2 * record.alpha)
        ways.append(_beyond_rare_failures(gap, pilot, p, record.alpha))
    elif record.margin is not None and (claim is None or claim.relation == "equivalent"):
        if pair.se:
            within = _for_equivalence(pilot, pair, record.margin, level)
            ways.append(_beyond_rare_failures(within, pilot, pair.p_equivalence, record.alpha))
        elif exact and not pair.diff:
            margin = record.margin
            ways.append(lambda size: paired_equivalence_p(0, 0, size, margin) < level)
    if not ways:
        return None

    size = least_size(lambda units: any(enough(units) for enough in ways), _LEAST_TIMES * pilot.units)
    unit = pilot.item
    if isinstance(record, CompareRecord) and "rows_are_runs" in record.data:
        unit = "run"
    have, own = pilot.units, [system.n for system in metric.systems if system.name in (pair.a, pair.b) and system.n]
    if own and not pilot.groups and size is not None:
        # Each system has a sample of its own, and only these two need to grow.
        have, size = max(own), math.ceil(size * max(own) / pilot.units)
    return Need(
        pair,
        have,
        size if size is not None and size <= MOST_TIMES * have else None,
        "group" if pilot.groups else unit,
        pilot.of_folds or (isinstance(record, CompareRecord) and record.judge is not None),
        pilot.has_runs,
    )


def _beyond_rare_failures(enough: Enough, pilot: Pilot, p: float | None, alpha: float) -> Enough:
    """A p-value may be the chance that all units missed a rare failure, which falls as a power of their number."""
    return lambda size: enough(size) and (p is None or p >= 1 or p ** (size / pilot.units) < alpha)


def lead_of(claim: Claim, pair: Pair, metric: Comparison) -> float:
    """By how much the system that is claimed to be ahead is so."""
    return pair.diff if (pair.a == claim.a) != metric.lower_is_better else -pair.diff


def _level(record: Judged) -> float:
    """What the next pair's p-value must fall below."""
    if stored_test(record.primary.test).adjusted:
        return record.alpha
    tested = [pair.p_adjusted for pair in record.primary.pairs if pair.p_adjusted is not None]
    passed = min(sum(p < record.alpha for p in tested), len(tested) - 1)
    return next_level(record.adjust, record.alpha, len(tested), passed)


def _for_a_difference(pilot: Pilot, metric: Comparison, pair: Pair, level: float) -> Enough:
    z, z_power = t_quantile(1 - level / 2, math.inf), t_quantile(POWER, math.inf)
    one_way = pilot.units in (pair.wins, pair.losses)
    if one_way and (pilot.test.variance is Variance.DISAGREEMENTS or (pilot.test.discrete and pilot.test.on_ranks)):
        # One system won every time, so all that lacks is a count that chance would not give.
        return lambda size: 2.0 ** (1 - size) < level
    if pilot.test.variance is Variance.DISAGREEMENTS:
        # Connor's (1987) formula, less one disagreement for the steps of the exact test.
        gap, share = abs(pair.diff), pilot.disagreement
        spread = z * math.sqrt(share) + z_power * math.sqrt(max(share - gap * gap, 0))
        return lambda size: size * gap - 1 >= spread * math.sqrt(size)
    by_the_gap = _for_a_gap(pilot, abs(pair.diff), level)
    if not pair.se:
        return by_the_gap
    # The test may be nearer to a verdict than the standard error suggests, or further, so its own evidence is scaled.
    seen = -t_quantile((pair.p or 1) / 2, math.inf)
    if not pilot.test.on_ranks:
        return lambda size: by_the_gap(size) and seen * math.sqrt(size / pilot.units) >= z + z_power
    if pilot.test.adjusted and metric.omnibus:
        seen = pair.statistic or 0
        z = metric.omnibus.critical_difference / rank_se(pilot.units, len(metric.systems))
    return lambda size: pilot.can_reach(size, level) and seen * math.sqrt(size / pilot.units) >= z + z_power


def _for_a_gap(pilot: Pilot, gap: float, level: float) -> Enough:
    def enough(size: int) -> bool:
        se, df = pilot.spread(size)
        differing = math.floor(size * pilot.differing)
        if not pilot.can_reach(differing, level) or by_t(se, df, level) > gap:
            return False
        if not pilot.test.discrete or differing > MOST_FLIPPED:
            return True
        # On so few units that differ, swapping is weaker than the t-test.
        return (by_simulation(np.ones(differing), level, flipped=True, skewed=False) or 0) * se <= gap

    return enough


def _for_equivalence(pilot: Pilot, pair: Pair, margin: float, level: float) -> Enough:
    def enough(size: int) -> bool:
        se, df = pilot.spread(size)
        clears = (t_quantile(1 - level, df) - (margin + side * pair.diff) / se for side in (1, -1))
        return pilot.can_reach(size, level) and sum(1 - t_above(point, df) for point in clears) <= 1 - POWER

    return enough
