"""The doubt about an average whose benchmarks were chosen by a guess at their scales."""

import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Contrast
from fairtrial.analysis.metric_drafts import WHOLE, Drafts, drafts_of
from fairtrial.core.notices import Notice
from fairtrial.core.warning_codes import ONE_SCALE
from fairtrial.core.wording import listing
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.panel import Level, Panel

_CODE = "guessed-scale"
_FAR_WIDER = 4


def if_scales_are_misread(
    levels: Sequence[Level], design: Design[Panel], averaged_over: Callable[[Collection[str]], Compared[Panel]]
) -> Iterator[OtherReading[Panel]]:
    averaged = [level.name for level in levels if level.kind == "averaged"]
    left_out = [level.name for level in levels if level.kind == "apart" and level.scale_is_guessed]

    def with_all(found: Drafts[Panel]) -> Iterator[Drafts[Panel]]:
        if not found.place:
            # The bounds were given for the benchmarks in the average.
            judging = dataclasses.replace(found.judging, bounds=None)
            yield drafts_of(design, judging, averaged_over([*averaged, *left_out]), 0)

    def without(names: Sequence[str], found: Drafts[Panel]) -> Iterator[Drafts[Panel]]:
        others = [other for other in averaged if other not in names]
        if not found.place and (carried := _carried_by(names, others, found)):
            rest = design.draft(averaged_over(others).panels[0], found.judging, 1)
            swapped = {_systems(one): one for one in rest.contrasts if _systems(one) in carried}
            # Pairs are adjusted for each other on the same items.
            contrasts = [
                dataclasses.replace(swapped.get(_systems(one), one), influence=one.influence)
                for one in found.whole.contrasts
            ]
            whole = dataclasses.replace(found.whole, contrasts=contrasts)
            yield dataclasses.replace(found, drafts={**found.drafts, WHOLE: whole})

    if left_out:
        message = (
            f"Only a guess at the scale keeps {listing(left_out, 4)} out of the average, and a verdict does not hold "
            f"with that in it. If all share a scale, pass --accept {ONE_SCALE}."
        )
        yield OtherReading(Notice(_CODE, message), with_all, of_the_whole=True)
    guessed = [level.name for level in levels if level.kind == "averaged" and level.scale_is_guessed]
    # Two such columns may share the load.
    for names in dict.fromkeys([*((name,) for name in guessed), tuple(guessed)]):
        message = (
            f"A verdict on the average rests on {listing(names, 4)}, where the mean gap is far wider than on the other "
            "benchmarks, and nothing shows a score on their scale. If it is none, leave it out with --ignore or "
            f"--where. If it is, pass --accept {ONE_SCALE}."
        )
        yield OtherReading(Notice(_CODE, message), functools.partial(without, names), of_the_whole=True)


def _systems(contrast: Contrast) -> frozenset[str]:
    return frozenset((contrast.pair.a, contrast.pair.b))


def _carried_by(names: Sequence[str], others: Sequence[str], found: Drafts[Panel]) -> set[frozenset[str]]:
    """The pairs that clearly differ on the first benchmarks, and several times as much as on the others."""
    if not (names and others and {*names, *others} <= found.drafts.keys()):
        return set()

    wide, usual = (_mean_scores(some, found) for some in (names, others))
    contrasts = (one for name in names for one in found.drafts[name].contrasts)
    pairs = {_systems(one) for one in contrasts if one.pair.p is not None and one.pair.p < found.judging.alpha}
    return {
        frozenset((a, b))
        for pair in pairs
        for a, b in itertools.permutations(pair)
        if wide[a] - wide[b] > max(_FAR_WIDER * (usual[a] - usual[b]), 0)
    }


def _mean_scores(benchmarks: Sequence[str], found: Drafts[Panel]) -> dict[str, float]:
    means = defaultdict[str, float](float)
    for name in benchmarks:
        for system in found.drafts[name].comparison.systems:
            means[system.name] += (system.score or 0) / len(benchmarks)
    return means
