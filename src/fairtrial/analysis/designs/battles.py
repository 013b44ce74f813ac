"""Systems that met in battles, by their strengths. For two, the win rate is tested as a mean over items is."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from fairtrial.analysis.cautions import FEW_GROUPS, few_groups
from fairtrial.analysis.designs.design import Amended, Analysis, Design, drafted
from fairtrial.analysis.designs.items import on_items
from fairtrial.analysis.drafts import Contrast, Draft, needs_influence, within_margin, within_range
from fairtrial.analysis.head_to_head import with_head_to_head
from fairtrial.analysis.significance_tests import JACKKNIFE, SIGN, WIN_RATE
from fairtrial.analysis.strengths import Strengths, by_opponent, chances, strength, strengths_of
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Pair, System
from fairtrial.inputs.battles import Battles
from fairtrial.inputs.panel import Level, Panel, Sampling
from fairtrial.metrics.metric import UNIT, Measure
from fairtrial.stats.power import by_t

BRADLEY_TERRY = "bradley-terry"


class HeadToHead(Design[Battles]):
    too_small = "there some system never wins or never loses, or too few battles tie the systems together"
    scores_carry_over = False
    passed_on = ("few-groups",)

    def __init__(self) -> None:
        self.strengths = functools.cache(_strengths_if_finite)

    def analysis(self, panel: Battles, judging: Judging, parts: int = 1) -> Analysis:
        if (strengths := self.strengths(panel)) is None:
            return _on_win_rates(panel, judging, parts)
        if not _is_duel(panel):
            return OnStrengths(strengths, judging)
        rates = drafted(_on_win_rates(panel, judging, parts))
        return Amended(OnStrengths(strengths, judging), functools.partial(_by_win_rates, panel, rates))

    def draft(self, panel: Battles, judging: Judging, parts: int = 1) -> Draft:
        """A margin and a strength are in log odds, which have no range to cut them to."""
        draft = drafted(self.analysis(panel, judging, parts))
        return dataclasses.replace(draft, comparison=dataclasses.replace(draft.comparison, note=panel.note))

    def within(self, panel: Battles, level: Level) -> Battles | None:
        part = panel.take(np.flatnonzero(level.rows))
        if not part.unit_of_each.any():
            return None
        if _is_duel(panel):
            # All levels are shown on one scale, and one that a system has swept has no strengths.
            wins, battles = np.bincount(level.among, _first_share(panel)), np.bincount(level.among)
            swept = ((wins == 0) | (wins == battles)) & (battles > 1)
            part = dataclasses.replace(part, as_win_rates=bool(swept.any()))
        try:
            return part if self.strengths(part) or part.as_win_rates else None
        except InputError:
            return None


def _is_duel(battles: Battles) -> bool:
    return len(battles.names) == 2 and not battles.covariates


def _first_share(battles: Battles) -> Floats:
    return np.where(battles.left == 0, battles.left_share, 1 - battles.left_share)


def _strengths_if_finite(battles: Battles) -> Strengths | None:
    """Where one of two has won every battle, it has a win rate, but no finite strength."""
    swept = _is_duel(battles) and float(_first_share(battles).mean()) in (0, 1)
    return None if swept or battles.as_win_rates else strengths_of(battles)


class OnStrengths(Analysis):
    def __init__(self, strengths: Strengths, judging: Judging) -> None:
        super().__init__(Measure(BRADLEY_TERRY, True), judging, strengths.battles.names)
        self._strengths, self._places = strengths, {name: at for at, name in enumerate(self.names)}

    def score(self, name: str) -> System:
        found = self._strengths.of(self._places[name]).tested(self.judging.alpha).interval()
        return strength(name, *dataclasses.astuple(found))

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        battles, judging = self._strengths.battles, self.judging
        share = battles.left_share
        wins, ties = by_opponent(battles, share > 0.5, share < 0.5), by_opponent(battles, share == 0.5, share == 0.5)
        won, tied = wins.astype(int).tolist(), ties.astype(int).tolist()
        spectrum, basis = np.linalg.eigh(self._strengths.covariance)
        root = basis * np.sqrt(spectrum.clip(0))
        places = [(self._places[a], self._places[b]) for a, b in pairs]
        for (a, b), (i, j), lead in zip(pairs, places, self._strengths.between(places), strict=True):
            found = lead.tested(judging.alpha)
            interval = found.interval()
            chance = chances(interval.estimate, interval.low, interval.high)
            pair = Pair(
                a,
                b,
                interval.estimate,
                interval.low,
                interval.high,
                found.p,
                None,
                "undecided",
                se=found.se,
                statistic=found.statistic,
                df=found.df,
                p_equivalence=within_margin(lead.tails, judging.margin),
                wins=won[i][j],
                ties=tied[i][j],
                losses=won[j][i],
                chance=chance["chance"],
                chance_low=chance["chance_low"],
                chance_high=chance["chance_high"],
            )
            influence = root[i] - root[j] if needs_influence(judging) else None
            yield Contrast(pair, pair.diff, influence, lead.tails, functools.partial(by_t, interval.se, lead.df))

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        battles = self._strengths.battles
        count = int(battles.unit_of_each.max()) + 1
        notices = [few_groups(count, permuted=False)] if battles.groups is not None and count < FEW_GROUPS else []
        draft = Draft(self.comparison(systems, JACKKNIFE.label, "jackknife"), contrasts, notices)
        return with_head_to_head(draft, self._strengths, self.judging)


def _on_win_rates(battles: Battles, judging: Judging, parts: int) -> Analysis:
    share = _first_share(battles)
    scores = dict(zip(battles.names, (share, 1 - share), strict=True))
    panel = Panel.of_scores(Measure("win-rate", True, UNIT), scores, sampling=Sampling(battles.groups))
    with_ties = battles.groups is None and (share == 0.5).any() and np.isin(share, (0, 0.5, 1)).all()
    # A margin is in log odds, and this is the same lead in win rate.
    margin = judging.margin and math.tanh(judging.margin / 2)
    analysis = on_items(
        panel, dataclasses.replace(judging, test=SIGN.name if with_ties else None, margin=margin), parts
    )
    return Amended(analysis, _with_tails_in_log_odds)


def _with_tails_in_log_odds(draft: Draft) -> Draft:
    def in_log_odds(found: Contrast) -> Contrast:
        of_lead = found.tails
        return dataclasses.replace(
            found, tails=of_lead and (lambda log_odds: of_lead(math.tanh(log_odds / 2))), in_doubt={}
        )

    notices = [notice for notice in draft.notices if notice.code != "identical-systems"]
    return within_range(Draft(draft.comparison, list(map(in_log_odds, draft.contrasts)), notices), UNIT)


def _by_win_rates(battles: Battles, rates: Draft, draft: Draft) -> Draft:
    """The strengths of two are the log odds of their win rates, whose test is exact where battles are few."""
    if not draft.contrasts:
        return draft
    (found,), (exact,) = draft.contrasts, rates.contrasts
    pair = found.pair
    rate = next(system for system in rates.comparison.systems if system.name == pair.a)
    low, high = (
        float(special.logit(end)) if end is not None and 0 < end < 1 else usual or 0
        for end, usual in ((rate.low, pair.low), (rate.high, pair.high))
    )
    if not np.isin(battles.left_share, (0, 1)).all():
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
