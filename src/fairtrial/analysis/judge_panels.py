"""The one path from evidence to verdicts, which every command takes."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairtrial.analysis.claims import Claim, unused_bounds
from fairtrial.analysis.damaged_items import about_side_effects
from fairtrial.analysis.dependence import Dependence, allowing_for
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.doubts import OtherReading, as_they_acted, codes_taken, with_doubts
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.metric_drafts import WHOLE, Decisions, Drafts, adjusted_for_each_other, drafts_of
from fairtrial.analysis.missing_results import about_missing, at_the_extremes, range_of_a_lone_score
from fairtrial.analysis.picking import picked_in
from fairtrial.analysis.signature import signature_of, versions
from fairtrial.analysis.small_levels import if_levels_lack_failures
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.judged import Judged, Part
from fairtrial.core.wording import listing
from fairtrial.inputs.compared import Compared, Judgeable
from fairtrial.inputs.panel import Level


@dataclass(frozen=True, eq=False)
class Judgement:
    verdicts: Judged
    """The header of a record, to which each command adds its own body."""
    by: tuple[Part, ...]
    drafts: Sequence[Draft]


def judge_panels(
    compared: Compared[Judgeable],
    design: Design[Judgeable],
    judging: Judging,
    claims: Sequence[Claim],
    *,
    dependence: Sequence[Dependence[Judgeable]] = (),
    readings: Sequence[OtherReading[Judgeable]] = (),
    reads_bounds: bool = False,
) -> Judgement:
    """`judging` and `claims` are as `settled` gives them.

    Each test allows for `dependence`, and each verdict must survive the other `readings`. `reads_bounds` says that the
    command's own body does.
    """
    drafting = functools.partial(drafts_of, design, judging)
    each = [allowing_for(dependence, drafting(compared, place)) for place in range(len(compared.panels))]
    each[1:] = adjusted_for_each_other(each[1:])
    drafts, missing = [found.whole for found in each], compared.missing
    if all(system.score is None for draft in drafts for system in draft.comparison.systems):
        raise InputError(f"{drafts[0].notices[0].message} Nothing is left to compare: choose another --metric.")
    damages, hints = about_side_effects(compared.first_calls, each, claims, judging)
    compared, readings = dataclasses.replace(compared, notices=[*compared.notices, *damages]), [*readings, *hints]
    if missing is not None and not missing.as_zero:
        readings = [*readings, at_the_extremes(missing, drafting)]
    if compared.levels:
        readings = [*readings, if_levels_lack_failures([level for level in compared.levels if level.takes_margin])]

    decisions, raised = zip(*(with_doubts(found, claims, compared.notices, readings) for found in each), strict=True)
    metrics = tuple(found.comparisons[WHOLE] for found in decisions)
    parts, of_levels = _by_level(compared.levels, design, each, decisions)

    warnings = [*compared.notices, *_about_the_whole(drafts, each[0])]
    if not (reads_bounds or design.reads_bounds or missing):
        warnings += unused_bounds(claims, drafts[0], judging)
    warnings = [*of_levels, *warnings] if design.levels_warn_first else [*warnings, *of_levels]
    if missing is not None:
        alone = len(metrics[0].systems) == 1 and not claims and not missing.as_zero
        warnings = [
            *about_missing(missing),
            *(range_of_a_lone_score(missing, drafting) if alone else ()),
            *warnings,
        ]
    warnings += itertools.chain(*raised)
    taken = codes_taken((one for found in decisions for one in found.comparisons.values()), decisions[0].claims)

    verdicts = Judged(
        about=compared.about,
        n=compared.n,
        groups=compared.groups,
        alpha=judging.alpha,
        adjust=judging.adjust,
        metrics=metrics,
        warnings=tuple(dict.fromkeys(as_they_acted(warnings, taken, judging.accept))),
        signature=signature_of(compared, metrics, judging),
        margin=judging.margin,
        baseline=judging.baseline,
        seed=judging.seed,
        claims=decisions[0].claims,
        accepted=judging.accept,
        picked=picked_in(drafts[0], judging) if design.scores_carry_over else None,
        fixed_parts=tuple(one.fixed_part for one in readings if one.fixed_part and one.doubt not in warnings),
        versions=versions(),
    )
    return Judgement(verdicts, parts, drafts)


def _about_the_whole(drafts: Sequence[Draft], first: Drafts[Judgeable]) -> Iterator[Notice]:
    """Systems that tie on one metric, and differ on another or outside the average, are not identical."""
    apart = [first.drafts[level.name] for level in first.levels if level.kind == "apart" and level.name in first.drafts]
    for notice in (notice for draft in drafts for notice in draft.notices):
        if notice.code != "identical-systems" or all(notice in other.notices for other in (*drafts, *apart)):
            yield notice


def _by_level(
    levels: Sequence[Level],
    design: Design[Judgeable],
    each: Sequence[Drafts[Judgeable]],
    decisions: Sequence[Decisions],
) -> tuple[tuple[Part, ...], list[Notice]]:
    """What a result holds of each level, and the warnings about them, from the drafts and decisions of each metric."""
    if not levels:
        return (), []
    parts = []
    for level in levels:
        if places := [at for at, found in enumerate(each) if level.name in found.panels]:
            comparisons = tuple(decisions[at].comparisons[level.name] for at in places)
            parts.append(design.part(level, [each[at].panels[level.name] for at in places], comparisons))
    notices = [
        notice
        for found, made in zip(each, decisions, strict=True)
        for notice in _passed_on(found, made, design.passed_on)
    ]
    lacking = [(found.panels[WHOLE], [one.name for one in levels if one.name not in found.panels]) for found in each]
    return tuple(parts), [*notices, *design.about_levels(levels, parts, lacking)]


def _passed_on(found: Drafts[Judgeable], made: Decisions, codes: Sequence[str]) -> Iterator[Notice]:
    """Those with these codes, and those that took a verdict: each once, in the words of the first level that has it."""
    by_code: dict[str, dict[str, Notice]] = {}
    for name, draft in found.drafts.items():
        wanted = () if name is WHOLE else {*codes, *codes_taken([made.comparisons[name]])}
        for notice in draft.notices:
            if notice.code in wanted:
                by_code.setdefault(notice.code, {})[f'"{name}"'] = notice
    for of_levels in by_code.values():
        first, *others = of_levels
        likewise = f" Likewise within {listing(others, 5)}." if others else ""
        yield dataclasses.replace(of_levels[first], message=f"Within {first}: {of_levels[first].message}{likewise}")
