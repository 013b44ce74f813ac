"""The drafts of one metric, on all items and within each level of `--by`, and the verdicts that they give."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeAlias

from fairtrial.analysis.claims import Claim, outcomes
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.gate import held_to_parts, judging_within
from fairtrial.analysis.verdicts import judge
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import ClaimOutcome, Comparison
from fairtrial.inputs.compared import Compared, Judgeable
from fairtrial.inputs.panel import Level

WHOLE = None
"""The key of all items, among the names of the levels."""


@dataclass(frozen=True, eq=False)
class Drafts(Generic[Judgeable]):
    place: int
    """The metric's, among all. Claims are about the first."""
    judging: Judging
    panels: Mapping[str | None, Judgeable]
    """Under the key `WHOLE`, and under the name of each level that can be judged."""
    drafts: Mapping[str | None, Draft]
    as_one_family: bool = False
    """The whole is adjusted together with the levels, as the largest size of a curve is with the others."""

    levels: Sequence[Level] = ()
    beside: Sequence[Mapping[str | None, Draft]] = ()
    """The drafts of the other metrics that this one is adjusted for."""

    @property
    def whole(self) -> Draft:
        return self.drafts[WHOLE]

    def amended(self, amend: Callable[[Judgeable, Draft], Draft]) -> "Drafts[Judgeable]":
        return dataclasses.replace(self, drafts={key: amend(self.panels[key], one) for key, one in self.drafts.items()})


Drafting: TypeAlias = Callable[[Compared[Judgeable], int], Drafts[Judgeable]]
"""From the evidence and the place of a metric, to its drafts."""


@dataclass(frozen=True, eq=False)
class Decisions:
    comparisons: Mapping[str | None, Comparison]
    """With the keys of the drafts."""
    claims: tuple[ClaimOutcome, ...]


def drafts_of(
    design: Design[Judgeable], judging: Judging, compared: Compared[Judgeable], place: int
) -> Drafts[Judgeable]:
    if place:
        # The margin and the bounds are in the primary metric's units, so they hold for that metric alone.
        judging = dataclasses.replace(judging, margin=None, bounds=None)
    panel, levels = compared.panels[place], compared.levels
    panels: dict[str | None, Judgeable] = {WHOLE: panel}
    metrics = len(compared.panels) - 1 if place else 1
    drafts: dict[str | None, Draft] = {WHOLE: design.draft(panel, judging, metrics)}
    for level in levels:
        source = compared.of_levels[place].get(level.name) if compared.of_levels else panel
        if source is not None and (part := design.within(source, level)) is not None:
            panels[level.name] = part
            drafts[level.name] = _draft_of_level(design, part, judging_within(level, judging), metrics * len(levels))
    return Drafts(place, judging, panels, drafts, levels=levels)


def _draft_of_level(design: Design[Judgeable], panel: Judgeable, judging: Judging, parts: int) -> Draft:
    """A level may not suit the test that was asked for the whole, and it then gets its own default."""
    try:
        return design.draft(panel, judging, parts)
    except InputError:
        if judging.test is None:
            raise
        return design.draft(panel, dataclasses.replace(judging, test=None), parts)


def adjusted_for_each_other(each: Sequence[Drafts[Judgeable]]) -> list[Drafts[Judgeable]]:
    return [dataclasses.replace(one, beside=[other.drafts for other in each if other is not one]) for one in each]


def decided(found: Drafts[Judgeable], claims: Sequence[Claim]) -> Decisions:
    """The pairs of the benchmarks are adjusted across all benchmarks, and those of other levels across those."""
    levels = [name for name in found.drafts if name is not WHOLE]
    comparisons: dict[str | None, Comparison] = {}
    benchmarks = {level.name for level in found.levels if level.kind != "part"}
    of_parts = [name for name in levels if name not in benchmarks]
    families: list[list[str | None]] = [[WHOLE], [name for name in levels if name in benchmarks], [*of_parts]]
    if found.as_one_family:
        families = [[*levels, WHOLE]]
    for family in filter(None, families):
        beside = [one for other in found.beside for key, one in other.items() if (key is WHOLE) == (WHOLE in family)]
        comparisons |= zip(family, judge([found.drafts[key] for key in family], found.judging, beside), strict=True)
    if found.place:
        return Decisions(comparisons, ())
    judged = {name: (found.drafts[name], comparisons[name]) for name in levels}
    on_the_whole = zip(claims, outcomes(claims, found.whole, comparisons[WHOLE], found.judging), strict=True)
    held = (held_to_parts(claim, outcome, found.levels, judged, found.judging) for claim, outcome in on_the_whole)
    return Decisions(comparisons, tuple(held))
