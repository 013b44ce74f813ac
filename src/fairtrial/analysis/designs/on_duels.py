"""Two systems that met in battles. Their win rate is tested against a half, as a mean over items is."""

import dataclasses
import math

import numpy as np
from scipy import special

from fairtrial.analysis.designs.on_battles import Strengths, chances, compare_strengths, strength
from fairtrial.analysis.designs.on_items import ItemEvidence, compare_items
from fairtrial.analysis.drafts import Draft, within_range
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.analysis.tests.on_means import WIN_RATE
from fairtrial.analysis.tests.on_ranks import SIGN
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.inputs.battles.load import Battles
from fairtrial.metrics.metric import UNIT, mean_of, with_count


def is_duel(battles: Battles) -> bool:
    return len(battles.names) == 2 and not battles.covariates


def _first_share(battles: Battles) -> Floats:
    return np.where(battles.left == 0, battles.left_share, 1 - battles.left_share)


def is_sweep(battles: Battles) -> bool:
    """One of the two won every battle, so it has a win rate, but no finite strength."""
    return is_duel(battles) and float(_first_share(battles).mean()) in (0, 1)


def compare_win_rates(battles: Battles, judging: Judging) -> Draft:
    share = _first_share(battles)
    statistics = {name: [with_count(own)] for name, own in zip(battles.names, (share, 1 - share), strict=True)}
    with_ties = battles.groups is None and (share == 0.5).any() and np.isin(share, (0, 0.5, 1)).all()
    # A margin is in log odds, and this is the same lead in win rate.
    margin = judging.margin and math.tanh(judging.margin / 2)
    evidence = ItemEvidence(mean_of("win-rate", lambda items: items.predicted), statistics, Sampling(battles.groups))
    draft = compare_items(evidence, dataclasses.replace(judging, test=SIGN.name if with_ties else None, margin=margin))
    (found,) = draft.contrasts
    of_lead = found.tails
    tails = None if of_lead is None else lambda log_odds: of_lead(math.tanh(log_odds / 2))
    comparison = dataclasses.replace(draft.comparison, note=battles.note)
    notices = [notice for notice in draft.notices if notice.code != "identical-systems"]
    contrasts = [dataclasses.replace(found, tails=tails)]
    return within_range(Draft(comparison, contrasts, notices), UNIT)


def compare_duel(strengths: Strengths, judging: Judging) -> Draft:
    """The strengths are the log odds of the win rates, whose test is exact where battles are few."""
    draft, rates = compare_strengths(strengths, judging), compare_win_rates(strengths.battles, judging)
    (found,), (exact,) = draft.contrasts, rates.contrasts
    pair = found.pair
    rate = next(system for system in rates.comparison.systems if system.name == pair.a)
    low, high = (
        float(special.logit(end)) if end is not None and 0 < end < 1 else usual or 0
        for end, usual in ((rate.low, pair.low), (rate.high, pair.high))
    )
    if not np.isin(strengths.battles.left_share, (0, 1)).all():
        # Ties show too little spread.
        low, high = min(low, pair.low or 0), max(high, pair.high or 0)
    se = (pair.se or 0) / 2
    each = {
        pair.a: strength(pair.a, pair.diff / 2, se, low / 2, high / 2),
        pair.b: strength(pair.b, -pair.diff / 2, se, -high / 2, -low / 2),
    }
    comparison = dataclasses.replace(
        draft.comparison,
        systems=tuple(each[system.name] for system in draft.comparison.systems),
        test=WIN_RATE.label,
        interval="win-rate",
        resamples=rates.comparison.resamples,
    )
    tested = found.changed(low=low, high=high, p=exact.pair.p, statistic=None, **chances(pair.diff, low, high))
    return Draft(comparison, [dataclasses.replace(tested, at_floor=exact.at_floor)], rates.notices)
