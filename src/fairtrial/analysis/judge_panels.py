"""The one path from evidence to verdicts, which every command takes."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from fairtrial.analysis.cautions import few_carry_in_levels
from fairtrial.analysis.claims import Claim, outcomes, unused_bounds
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.signature import signature_of, versions
from fairtrial.analysis.verdicts import judge
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import ClaimOutcome, Comparison, Verdict, opposite
from fairtrial.core.results.judged import Judged, Part
from fairtrial.core.wording import counted, listing
from fairtrial.inputs.compared import Compared, Judgeable, Missing
from fairtrial.inputs.missing import StandIn, StandIns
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
    reads_bounds: bool = False,
) -> Judgement:
    """`judging` and `claims` are as `settled` gives them. `reads_bounds` says that the command's own body does."""
    drafts = [design.draft(panel, own) for panel, own in zip(compared.panels, _for_each_metric(judging), strict=False)]
    if all(system.score is None for draft in drafts for system in draft.comparison.systems):
        raise InputError(f"{drafts[0].notices[0].message} Nothing is left to compare: choose another --metric.")
    metrics = tuple(judge([draft], judging)[0] for draft in drafts)
    settled_claims = outcomes(claims, drafts[0], metrics[0], judging)
    warnings = [*compared.notices, *(notice for draft in drafts for notice in draft.notices)]
    if not (reads_bounds or design.reads_bounds or compared.missing):
        warnings += unused_bounds(claims, drafts[0], judging)
    parts, of_levels = _by_level(compared.panels, compared.levels, design, judging)
    warnings = [*of_levels, *warnings] if design.levels_warn_first else [*warnings, *of_levels]
    if (missing := compared.missing) is not None:

        def trial(stand_ins: StandIns) -> tuple[Comparison, Sequence[ClaimOutcome]]:
            draft = design.draft(missing.first_with(stand_ins), judging)
            (metric,) = judge([draft], judging)
            return metric, outcomes(claims, draft, metric, judging)

        warnings = [
            *about_missing(missing, metrics),
            *_at_the_extremes(metrics[0], settled_claims, missing, trial),
            *warnings,
        ]
    verdicts = Judged(
        about=compared.about,
        n=compared.n,
        groups=compared.groups,
        alpha=judging.alpha,
        adjust=judging.adjust,
        metrics=metrics,
        warnings=tuple(dict.fromkeys(warnings)),
        signature=signature_of(compared, metrics, judging),
        margin=judging.margin,
        baseline=judging.baseline,
        seed=judging.seed,
        claims=settled_claims,
        accepted=judging.accept,
        versions=versions(),
    )
    return Judgement(verdicts, parts, drafts)


def _for_each_metric(judging: Judging) -> Iterator[Judging]:
    """The margin and the bounds are in the primary metric's units, so they hold for that metric alone."""
    yield judging
    while True:
        yield dataclasses.replace(judging, margin=None, bounds=None)


def _by_level(
    panels: Sequence[Judgeable], levels: Sequence[Level], design: Design[Judgeable], judging: Judging
) -> tuple[tuple[Part, ...], list[Notice]]:
    """Each metric within each level. A metric's pairs are adjusted across all the levels."""
    if not levels:
        return (), []
    evidence: dict[str, list[Judgeable]] = {level.name: [] for level in levels}
    found: dict[str, list[Comparison]] = {level.name: [] for level in levels}
    notices, lacking = list[Notice](), []
    for panel, own in zip(panels, _for_each_metric(dataclasses.replace(judging, claims=())), strict=False):
        parts = {level.name: part for level in levels if (part := design.within(panel, level)) is not None}
        drafts = {name: _draft_of_level(design, part, own, len(levels)) for name, part in parts.items()}
        judged = dict(zip(drafts, judge(list(drafts.values()), judging), strict=True))
        for name, comparison in judged.items():
            evidence[name].append(parts[name])
            found[name].append(comparison)
        notices += [*few_carry_in_levels(drafts, judged), *_passed_on(drafts, design.passed_on)]
        lacking.append((panel, [level.name for level in levels if level.name not in parts]))
    judged_parts = tuple(
        design.part(level, evidence[level.name], tuple(found[level.name])) for level in levels if found[level.name]
    )
    return judged_parts, [*notices, *design.about_levels(levels, judged_parts, lacking)]


def _passed_on(drafts: Mapping[str, Draft], codes: Sequence[str]) -> Iterator[Notice]:
    """Each warning once, in the words of the first level that has it."""
    for code in codes:
        found = {
            f'"{name}"': notice for name, draft in drafts.items() for notice in draft.notices if notice.code == code
        }
        if found:
            first, *others = found
            likewise = f" Likewise within {listing(others, 5)}." if others else ""
            yield dataclasses.replace(found[first], message=f"Within {first}: {found[first].message}{likewise}")


def _draft_of_level(design: Design[Judgeable], panel: Judgeable, judging: Judging, levels: int) -> Draft:
    """A level may not suit the test that was asked for the whole, and it then gets its own default."""
    try:
        return design.draft(panel, judging, levels)
    except InputError:
        if judging.test is None:
            raise
        return design.draft(panel, dataclasses.replace(judging, test=None), levels)


def about_missing(missing: Missing[Judgeable], metrics: Sequence[Comparison]) -> Iterator[Notice]:
    """How many items were missing, whose they were, and what became of them."""
    found, losses = missing.items, [metric.title for metric in metrics if metric.lower_is_better]
    reward = (
        f" Lower is better for {listing(losses)}, so there it is a reward."
        if losses and not missing.by_reference
        else ""
    )
    whose, items = _whose(found["systems"]), f"{found['items']:,} of the {counted(found['of'], 'item')}"
    if found["items"] and missing.as_zero:
        stand_in = "an empty or wrong output" if missing.by_reference else "0"
        yield Notice("zeroed-items", f"On {items}, what is missing counts as {stand_in}: {whose}.{reward}")
    elif found["items"]:
        yield Notice("dropped-items", f"Left out, for all systems: {items}. {whose}.")
    if failed := found.get("samples"):
        fate = f"Each counts as 0.{reward}" if missing.as_zero else "Their items rest on their other samples."
        count = counted(sum(failed.values()), "sample")
        yield Notice("unscored-samples", f"There is no score for {count}: {_whose(failed)}. {fate}")


def _whose(counts: Mapping[str, int]) -> str:
    return listing((f"{name} lacks {count:,}" for name, count in counts.items()), 6)


def _at_the_extremes(
    primary: Comparison,
    claims: Sequence[ClaimOutcome],
    missing: Missing[Judgeable],
    trial: Callable[[StandIns], tuple[Comparison, Sequence[ClaimOutcome]]],
) -> Iterator[Notice]:
    """Whether the missing items could have changed a verdict on the first metric."""
    extremes, lacking = missing.extremes, list(missing.items["systems"] | missing.items.get("samples", {}))
    opening = f"Had the missing results been {extremes.words}"
    if len(primary.systems) > 1 and not primary.pairs and not claims:
        return
    of_claims, of_pairs, scores = dict[str, str](), dict[str, str](), []
    try:
        for case in _cases(lacking, extremes.worst, extremes.best):
            other, other_claims = trial(case)
            scores.append(other.systems[0].score)
            of_pairs.update(_changed_pairs(primary, other))
            for claim, then in zip(claims, other_claims, strict=True):
                if claim.established != then.established:
                    of_claims[f"the claim '{claim.claim}'"] = "established" if then.established else "not established"
            # Each trial takes as long as the comparison, and one change is warning enough. A claim needs them all.
            if of_pairs and not claims:
                break
    except InputError:
        message = f"A missing item has no worst or best {primary.title}, so nothing shows that the result would hold."
        yield Notice("missing-matters", message)
        return
    if changes := [f"{subject} could be {verdict}" for subject, verdict in (of_claims | of_pairs).items()]:
        more = f"; and at least {counted(len(changes) - 2, 'more verdict')} could change" if len(changes) > 2 else ""
        yield Notice("missing-matters", f"{opening}, then on {primary.title} {'; '.join(changes[:2])}{more}.")
    elif len(primary.systems) == 1 and len(known := sorted(score for score in scores if score is not None)) > 1:
        yield Notice("missing-matters", f"{opening}, {primary.title} would be {known[0]:.3g} or {known[-1]:.3g}.")


def _cases(systems: Sequence[str], worst: StandIn, best: StandIn) -> Iterator[dict[str, StandIn]]:
    """By the binary digits of the systems' numbers, so that each is once worst while each other is best."""
    for digit in range(max(len(systems) - 1, 1).bit_length()):
        for ends in ((worst, best), (best, worst)):
            yield {name: ends[at >> digit & 1] for at, name in enumerate(systems)}


def _changed_pairs(found: Comparison, other: Comparison) -> Iterator[tuple[str, str]]:
    verdicts: dict[tuple[str, str], Verdict] = {}
    for pair in other.pairs:
        verdicts[pair.a, pair.b], verdicts[pair.b, pair.a] = pair.verdict, opposite(pair.verdict)
    for pair in found.pairs:
        if (verdict := verdicts.get((pair.a, pair.b), "undecided")) != pair.verdict:
            yield f"{pair.a} against {pair.b}", verdict
