"""The doubt about an average whose benchmarks were chosen by a guess at their scales."""

import dataclasses
import functools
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

    def without(name: str, found: Drafts[Panel]) -> Iterator[Drafts[Panel]]:
        others = [other for other in averaged if other != name]
        if not found.place and (carried := _opposed_by(others, found)):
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
    for name in (level.name for level in levels if level.kind == "averaged" and level.scale_is_guessed):
        message = (
            f'"{name}" alone carries a verdict on the average, against all the other benchmarks, and nothing shows '
            "that it is a score on their scale. If it is none, leave it out with --ignore or --where. If it is, "
            f"pass --accept {ONE_SCALE}."
        )
        yield OtherReading(Notice(_CODE, message), functools.partial(without, name), of_the_whole=True)


def _systems(contrast: Contrast) -> frozenset[str]:
    return frozenset((contrast.pair.a, contrast.pair.b))


def _opposed_by(benchmarks: Sequence[str], found: Drafts[Panel]) -> set[frozenset[str]]:
    """The pairs that differ on average, though none of these benchmarks favours their leader."""
    if len(benchmarks) < 2 or not set(benchmarks) <= found.drafts.keys():
        return set()
    scores = [{one.name: one.score or 0 for one in found.drafts[name].comparison.systems} for name in benchmarks]
    return {
        _systems(one)
        for one in found.whole.contrasts
        if one.pair.p is not None and one.pair.p < found.judging.alpha
        if all((own[one.pair.a] - own[one.pair.b]) * one.pair.diff <= 0 for own in scores)
    }
