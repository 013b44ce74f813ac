"""The steps of `arena`."""

from typing import Any

from fairtrial.analysis.assemble import Compared, judged
from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.on_battles import compare_strengths, effects, strengths_of
from fairtrial.analysis.designs.on_duels import compare_duel, compare_win_rates, is_duel, is_sweep
from fairtrial.analysis.position import position_of
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.options import ArenaOptions
from fairtrial.core.results.facts import ArenaFacts
from fairtrial.core.results.judged import ArenaRecord
from fairtrial.files.paths import is_path
from fairtrial.inputs.battles.load import Battles, load_battles
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out


def judge_battles(given: Any, options: ArenaOptions) -> Outcome:
    check_destination(options.destination, [given] if is_path(given) else [])
    battles = load_battles(given, options)
    judging, claims = settled(options.judging, battles.names)
    for claim in claims:
        if len(claim.systems) == 1:
            raise InputError(
                f"--claim '{claim.text}' sets a strength against a number, but strengths are only relative. "
                "Name two systems. To claim a win rate above a half, write 'new > old'."
            )

    strengths = None if is_sweep(battles) else strengths_of(battles)
    if strengths is None:
        draft = compare_win_rates(battles, judging)
    else:
        draft = (compare_duel if is_duel(battles) else compare_strengths)(strengths, judging)
    position, of_sides = position_of(battles, strengths, judging.alpha)
    notices = [*battles.notices, *of_sides, *unused_force(options.destination)]
    compared, data = _described(battles, options)
    record = ArenaRecord(
        **vars(judged(compared, [draft], judging, claims, notices)),
        data=data,
        position=position,
        covariates=() if strengths is None else tuple(effects(strengths, judging.alpha)),
    )
    return write_out(record, options.destination)


def _described(battles: Battles, options: ArenaOptions) -> tuple[Compared, ArenaFacts]:
    data = ArenaFacts(source=battles.source, ties=int((battles.left_share == 0.5).sum()))
    if battles.group is not None:
        data["group"] = battles.group
    if options.roles.ignore:
        data["ignored"] = list(options.roles.ignore)
    groups = None if battles.groups is None else int(battles.groups.max()) + 1
    content = (battles.names, battles.left, battles.right, battles.left_share, battles.groups)
    fixed_by = {
        "data": digest(*content, *battles.covariates.values()),
        "groups": groups,
        "covariates": ",".join(battles.covariates) or None,
    }
    return Compared("arena", "models", len(battles), groups, fixed_by), data
