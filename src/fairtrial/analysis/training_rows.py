"""Scores on training rows as a level of `--by`. Each level has its verdicts, but their pool favours overfitting."""

import dataclasses
from collections.abc import Iterator, Sequence

from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import untested
from fairtrial.analysis.metric_drafts import WHOLE, Drafts
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.inputs.compared import Judgeable
from fairtrial.inputs.panel import Level
from fairtrial.inputs.roles.naming import seen_parts


def if_levels_were_trained_on(levels: Sequence[Level]) -> Iterator[OtherReading[Judgeable]]:
    parts = [level.name for level in levels if level.kind == "part"]
    if seen := seen_parts(parts) or seen_parts([level.name for level in levels if level.kind != "part"]):
        message = (
            f'The scores of all levels together include those on "{listing(seen)}", where a system that memorises '
            "does best. Read the verdicts of each level, or choose one with --where."
        )
        yield OtherReading(Notice("training-rows", message), _without_the_whole)


def _without_the_whole(found: Drafts[Judgeable]) -> list[Drafts[Judgeable]]:
    contrasts = [untested(one.pair.a, one.pair.b, one.pair.diff, "") for one in found.whole.contrasts]
    whole = dataclasses.replace(found.whole, contrasts=contrasts).without_claims_on_numbers()
    return [dataclasses.replace(found, drafts={**found.drafts, WHOLE: whole})]
