"""What an arena allows for unasked: a favoured side, who met whom, and the prompts, voters and times of battles."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from fairtrial.analysis.cautions import FEW_GROUPS
from fairtrial.analysis.clustering import grouping_doubt, if_dates_matter, if_grouped, level_for
from fairtrial.analysis.designs.battles import HeadToHead
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.head_to_head import with_any_schedule
from fairtrial.analysis.metric_drafts import Drafts
from fairtrial.analysis.strengths import fitted
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import combined, determines, first_rows, renumbered
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.additions import Position
from fairtrial.inputs.battles import Battles
from fairtrial.inputs.roles.battles import POSITION, names_battle_groups
from fairtrial.stats.bradley_terry import left_side_p
from fairtrial.stats.dependence import clustering_p
from fairtrial.stats.estimate import jackknifed_mean
from fairtrial.stats.inference import t_interval
from fairtrial.stats.proportions import wilson

_POSITION_BIAS = "position-bias"
_GROUPS_SUSPECTED = "groups-suspected"
_FEWEST_NAMED_GROUPS = 5
_SURELY = 0.001


def with_side_fitted(battles: Battles, design: HeadToHead, judging: Judging) -> tuple[Battles, Position | None]:
    """Only pairs that met in both orders can show that the side matters."""
    if not battles.has_sides:
        return battles, None
    others = {name: values for name, values in battles.covariates.items() if name.casefold() != POSITION}
    asked, p = len(others) < len(battles.covariates), None
    if (strengths := design.strengths(battles)) is not None:
        fit = fitted(dataclasses.replace(battles, covariates=others)) if asked else strengths.fit
        p = left_side_p(fit, battles.unit_of_each, _changes_of_side(battles))
    position = Position(*_share(battles, judging.alpha), p)

    left, right = ([battles.names[at] for at in np.unique(side)] for side in (battles.left, battles.right))
    if set(left).isdisjoint(right):
        message = (
            "No system ever changes sides, so a preference for the side shown first would pass for strength. "
            "Judge both orders."
        )
        return _noting(
            battles, Notice("fixed-sides", message, concerns=tuple(itertools.product(left, right)))
        ), position
    if asked or p is None or p >= judging.alpha or _POSITION_BIAS in judging.accept:
        return battles, position

    with_side = _with_side(battles)
    try:
        design.strengths(with_side)
    except InputError:
        message = "The side decides nearly every battle, so it cannot be told from strength. Check the winners' column."
        return _noting(battles, Notice(_POSITION_BIAS, message, kind="withhold")), position
    return _noting(with_side, Notice(_POSITION_BIAS, "The side matters, so the strengths allow for it.")), position


def _with_side(battles: Battles) -> Battles:
    return dataclasses.replace(battles, covariates={**battles.covariates, POSITION: np.ones(len(battles))})


def if_the_side_matters(battles: Battles, design: HeadToHead, judging: Judging) -> Iterator[OtherReading[Battles]]:
    """Where some system is mostly on one side, a preference too weak to be shown is enough for a false verdict."""
    settled = "fixed-sides" in (*judging.accept, *(notice.code for notice in battles.notices))
    if settled or not battles.has_sides or POSITION in map(str.casefold, battles.covariates):
        return
    if design.strengths(battles) is None:
        return  # One of two systems has won on both sides.
    first, second = (np.bincount(side, minlength=len(battles.names)) for side in (battles.left, battles.right))
    if special.chdtrc(1, ((first - second) ** 2 / (first + second)).max()) * len(first) > _SURELY:
        return

    def redrafted(found: Drafts[Battles]) -> list[Drafts[Battles]]:
        def with_side(part: Battles, draft: Draft) -> Draft:
            try:
                return design.draft(_with_side(part), found.judging)
            except InputError:
                if part is battles:
                    raise
                return draft  # A level may have too few battles in both orders.

        return [found.amended(with_side)]

    message = (
        "Some systems are shown first more often than others, and a verdict does not hold once the side is allowed "
        "for. Judge both orders."
    )
    yield OtherReading(Notice(_POSITION_BIAS, message, kind="withhold"), redrafted)


def if_the_schedule_matters(design: HeadToHead) -> OtherReading[Battles]:
    """Where some pairs met far more often than others, a misfit too weak to be shown is enough for a false verdict."""

    def redrafted(found: Drafts[Battles]) -> Iterator[Drafts[Battles]]:
        def allowed(battles: Battles, draft: Draft) -> Draft:
            strengths = None if len(battles.names) < 3 else design.strengths(battles)
            return draft if strengths is None else with_any_schedule(draft, strengths, found.judging)

        other = found.amended(allowed)
        if any(other.drafts[key] is not draft for key, draft in found.drafts.items()):
            yield other

    message = (
        "Some pairs met far more often than others, and what is withheld may not hold if all met equally often. "
        "Have those systems meet each other more often."
    )
    return OtherReading(Notice("no-single-order", message), redrafted)


def _noting(battles: Battles, notice: Notice) -> Battles:
    return dataclasses.replace(battles, notices=(*battles.notices, notice))


def _changes_of_side(battles: Battles) -> Floats:
    """Being on the left, less what the usual order of that pair explains. It is 0 for a pair with one order."""
    pairs = renumbered(battles.pair_of_each)
    order = np.where(battles.left < battles.right, 1.0, -1.0)
    return np.asarray(1 - order * (np.bincount(pairs, order) / np.bincount(pairs))[pairs])


def _share(battles: Battles, alpha: float) -> tuple[float, float, float]:
    share = battles.left_share
    if battles.groups is None and np.isin(share, (0, 1)).all():
        found = wilson(int(share.sum()), len(share), alpha=alpha)
    else:
        mean = jackknifed_mean(share, battles.unit_of_each)
        found = t_interval(mean.value, mean.se, mean.df, alpha)
    return found.estimate, max(found.low, 0), min(found.high, 1)


def with_groups_found(
    battles: Battles, design: HeadToHead, judging: Judging
) -> tuple[Battles, list[OtherReading[Battles]]]:
    """Grouped by each column of many values by which the results cluster. One of few values may name fixed parts."""
    if _GROUPS_SUSPECTED in judging.accept or not battles.traits:
        return battles, []
    residuals, readings, used = _residuals(battles, design), list[OtherReading[Battles]](), []
    fixed = [] if battles.level is None else [battles.level.codes]
    for name, groups in battles.traits.items():
        labels = groups.codes
        known = [*([] if battles.groups is None else [battles.groups]), *battles.crossed.values()]
        is_finer = any(determines(labels, codes) for codes in known)
        if is_finer or any(determines(codes, labels) for codes in fixed):
            continue
        doubt = grouping_doubt(name, groups, takes_pattern=False)
        # With many groups the check is keen, and it changes the whole analysis, so it is held to half the level.
        level = level_for(groups, battles.traits.values()) / (2 if groups.count >= FEW_GROUPS else 1)
        if _clustering_p(battles, residuals, labels) >= level:
            if groups.are_fixed_parts:
                readings.append(OtherReading(doubt, lambda _: (), fixed_part=name))
            continue
        is_coarser = any(determines(codes, labels) for codes in known)
        many = groups.count >= (_FEWEST_NAMED_GROUPS if names_battle_groups(name) else FEW_GROUPS)
        if many and groups.part is None and not is_coarser and _can_be_grouped(battles, design, labels):
            grouped: dict[str, Any] = (
                {"crossed": {**battles.crossed, name: labels}} if known else {"group": name, "groups": labels}
            )
            battles = dataclasses.replace(battles, **grouped)
            used.append(name)
        else:
            readings.append(if_grouped(doubt, design, labels, lambda _: None))
    if used:
        columns = " and by ".join(f'"{name}"' for name in used)
        message = f"The results cluster by {columns}, so battles that share one count together."
        roles = tuple(dataclasses.replace(one, role="group") if one.column in used else one for one in battles.roles)
        battles = _noting(dataclasses.replace(battles, roles=roles), Notice(_GROUPS_SUSPECTED, message, kind="remedy"))
    return battles, readings


def if_the_time_matters(battles: Battles, design: HeadToHead) -> Iterator[OtherReading[Battles]]:
    """Voters and prompts come and go, and the battles of one spell then belong together."""

    def shown(part: Battles, blocks: Ints, level: float) -> tuple[()] | None:
        return None if _clustering_p(part, _residuals(part, design), blocks) < level / 2 else ()

    for name, times in battles.times:
        if name != battles.group:
            yield from if_dates_matter(design, name, times, shown)


def _residuals(battles: Battles, design: HeadToHead) -> Floats:
    """How much better the left side did than the strengths expect. Nothing is left where one system has won all."""
    strengths = design.strengths(battles)
    return np.zeros(len(battles)) if strengths is None else strengths.fit.residuals


def _clustering_p(battles: Battles, residuals: Floats, labels: Ints) -> float:
    """That a system does better in some groups than in others, beyond what the battles' own groups explain."""
    systems, groups = np.concatenate([battles.left, battles.right]), np.tile(labels, 2)
    cells = renumbered(combined(systems, groups, np.tile(battles.unit_of_each, 2)))
    means, firsts = np.bincount(cells, np.concatenate([residuals, -residuals])) / np.bincount(cells), first_rows(cells)
    owners, parts = systems[firsts], renumbered(combined(systems, groups)[firsts])
    means -= (np.bincount(owners, means) / np.bincount(owners))[owners]
    between = (np.bincount(parts, means) ** 2 / np.bincount(parts)).sum()
    # Each battle stands here twice, once for each side.
    count, own = len(battles.names), 1 - 1 / len(battles.names)
    groups_df, error_df = own * (parts.max() + 1 - count), own * (len(means) - parts.max() - 1)
    return float(clustering_p(np.array(between), np.array(means @ means), groups_df, error_df))


def _can_be_grouped(battles: Battles, design: HeadToHead, labels: Ints) -> bool:
    """Not where a single group links a system to the others."""
    try:
        design.strengths(battles.regrouped(labels))
    except InputError:
        return False
    return True
