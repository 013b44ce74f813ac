"""What the side effects of the user's own metric do to the verdicts: take them all, or only the close ones."""

import dataclasses
from collections.abc import Sequence

from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import untested
from fairtrial.analysis.metric_drafts import WHOLE, Drafts
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Pair
from fairtrial.inputs.compared import Judgeable
from fairtrial.metrics.side_effects import FirstCalls

_BARELY, _CLEAR, _CLEAR_IN_A_LEVEL = 1.3, 3.1, 5
"""So many standard errors. Damage is sought among all items, so within one level it can do more unseen."""


def about_side_effects(
    first_calls: Sequence[FirstCalls], each: Sequence[Drafts[Judgeable]], judging: Judging
) -> tuple[list[Notice], list[OtherReading[Judgeable]]]:
    """The calls that this takes may be paid for, so whoever accepts the doubt is spared them."""
    if not first_calls or "side-effects" in judging.accept:
        return [], []
    close = {
        key
        for found in each
        for key, draft in found.drafts.items()
        if any(_is_close(one.pair, key, found.judging) for one in draft.contrasts)
    }
    of_all = judging.margin is not None or bool(close - {WHOLE})
    damages = [one for calls in first_calls if (one := calls.damage(is_close=bool(close), of_all=of_all))]
    return (
        [one.doubt for one in damages if one.is_sure],
        [OtherReading(one.doubt, _without_the_close) for one in damages if not one.is_sure],
    )


def _is_close(pair: Pair, key: str | None, judging: Judging) -> bool:
    is_decided = pair.p is not None and pair.p < judging.alpha
    if not pair.se:
        return pair.se is None and (is_decided or judging.margin is not None)
    clear = pair.se * (_CLEAR if key == WHOLE else _CLEAR_IN_A_LEVEL)
    room = [] if judging.margin is None else [judging.margin - pair.diff, judging.margin + pair.diff]
    return (is_decided and abs(pair.diff) < clear) or any(_BARELY * pair.se < one < clear for one in room)


def _without_the_close(found: Drafts[Judgeable]) -> list[Drafts[Judgeable]]:
    drafts = {}
    for key, draft in found.drafts.items():
        contrasts = [
            untested(one.pair.a, one.pair.b, one.pair.diff, "") if _is_close(one.pair, key, found.judging) else one
            for one in draft.contrasts
        ]
        drafts[key] = dataclasses.replace(draft, contrasts=contrasts)
    return [dataclasses.replace(found, drafts=drafts)]
