"""The steps of `arena`."""

import functools
from collections.abc import Sequence
from typing import Any

from fairtrial.analysis.battle_doubts import (
    if_the_schedule_matters,
    if_the_side_matters,
    if_the_time_matters,
    with_groups_found,
    with_side_fitted,
)
from fairtrial.analysis.claims import settled
from fairtrial.analysis.dependence import by_groups
from fairtrial.analysis.designs.battles import HeadToHead
from fairtrial.analysis.head_to_head import anchored
from fairtrial.analysis.judge_panels import judge_panels
from fairtrial.analysis.strengths import effects
from fairtrial.core.errors import InputError
from fairtrial.core.factor import count_distinct
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.options import ArenaOptions
from fairtrial.core.results.facts import ArenaFacts
from fairtrial.core.results.judged import ArenaRecord
from fairtrial.files.paths import is_path
from fairtrial.inputs.battles import Battles, load_battles, open_battles
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.panel import check_few_levels, levels_of
from fairtrial.workflows.asking import read_or_ask
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out


def judge_battles(given: Any, options: ArenaOptions) -> Outcome:
    check_destination(options.destination, [given] if is_path(given) else [])
    battles = read_or_ask(functools.partial(load_battles, open_battles(given, options)), options, _try_to_judge)
    judging, claims = settled(options.judging, battles.names)
    for claim in claims:
        if len(claim.systems) == 1:
            raise InputError(
                f"--claim '{claim.text}' sets a strength against a number, but strengths are only relative. "
                "Name two systems. To claim a win rate above a half, write 'new > old'."
            )

    design = HeadToHead()
    battles, readings = with_groups_found(battles, design, judging)
    battles, position = with_side_fitted(battles, design, judging)
    readings += [*if_the_side_matters(battles, design, judging), *if_the_time_matters(battles, design)]
    readings.append(if_the_schedule_matters(design))
    strengths, notices = design.strengths(battles), [*battles.notices, *unused_force(options.destination)]
    dependence = [by_groups(design, labels) for labels in battles.crossed.values()]
    judged = judge_panels(
        _compared(battles, notices), design, judging, claims, dependence=dependence, readings=readings
    )
    record = ArenaRecord(
        **vars(judged.verdicts),
        data=_facts(battles),
        roles=battles.roles,
        by=judged.by,
        position=position,
        covariates=() if strengths is None else tuple(effects(strengths, judging.alpha)),
    )
    return write_out(record, options.destination)


def _try_to_judge(battles: Battles) -> None:
    HeadToHead().strengths(battles)


def _facts(battles: Battles) -> ArenaFacts:
    data = ArenaFacts(source=battles.source, ties=int((battles.left_share == 0.5).sum()))
    if battles.group is not None:
        data["group"] = battles.group
    if battles.crossed:
        data["crossed"] = {name: count_distinct(labels) for name, labels in battles.crossed.items()}
    if battles.ignored:
        data["ignored"] = list(battles.ignored)
    if anchored(battles).any():
        data["anchored"] = True
    return data


def _compared(battles: Battles, notices: Sequence[Notice]) -> Compared[Battles]:
    groups = None if battles.groups is None else int(battles.groups.max()) + 1
    content = (battles.names, battles.left, battles.right, battles.left_share, battles.groups)
    fixed_by = {
        "data": digest(*content, *battles.covariates.values(), *battles.crossed.values()),
        "groups": groups,
        "covariates": ",".join(battles.covariates) or None,
    }
    levels = []
    if battles.level is not None:
        check_few_levels(battles.level, "battles")
        levels = [level for level in levels_of(battles.level, battles.groups) if level.n]
    return Compared([battles], "arena", "models", len(battles), groups, fixed_by, notices, levels)
