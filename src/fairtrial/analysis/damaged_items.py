"""What the side effects of the user's own metric do to the verdicts: take them all, or only the close ones."""

import dataclasses
import functools
import math
from collections.abc import Sequence

from fairtrial.analysis.claims import Claim
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft, untested
from fairtrial.analysis.metric_drafts import WHOLE, Drafts
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Pair
from fairtrial.inputs.compared import Judgeable
from fairtrial.metrics.side_effects import FirstCalls

_BARELY, _CLEAR, _BEYOND_DOUBT = 1.3, 3.1, 5
"""So many standard errors. Damage that makes a clear verdict on all items shows without a close search."""


def about_side_effects(
    first_calls: Sequence[FirstCalls], each: Sequence[Drafts[Judgeable]], claims: Sequence[Claim], judging: Judging
) -> tuple[list[Notice], list[OtherReading[Judgeable]]]:
    """The calls that this takes may be paid for, so whoever accepts the doubt is spared them."""
    if not first_calls or "side-effects" in judging.accept:
        return [], []
    close = {
        key
        for found in each
        for key, draft in found.drafts.items()
        if any(_is_close(one.pair, found.judging, _CLEAR if key == WHOLE else _BEYOND_DOUBT) for one in draft.contrasts)
    }
    near_a_number = any(_is_near_its_number(claim, each[0].whole, judging) for claim in claims)
    of_all = judging.margin is not None or near_a_number or bool(close - {WHOLE})
    found = (calls.damage(is_close=bool(close) or near_a_number, of_all=of_all) for calls in first_calls)
    damages = list(filter(None, found))
    return (
        [one.doubt for one in damages if one.is_sure],
        [
            OtherReading(one.doubt, functools.partial(_without_the_close, near_a_number=near_a_number))
            for one in damages
            if not one.is_sure
        ],
    )


def _is_close(pair: Pair, judging: Judging, errors: float) -> bool:
    is_decided = pair.p is not None and pair.p < judging.alpha
    if not pair.se:
        return pair.se is None and (is_decided or judging.margin is not None)
    clear = pair.se * errors
    room = [] if judging.margin is None else [judging.margin - pair.diff, judging.margin + pair.diff]
    return (is_decided and abs(pair.diff) < clear) or any(_BARELY * pair.se < one < clear for one in room)


def _is_near_its_number(claim: Claim, draft: Draft, judging: Judging) -> bool:
    numbers = [side for side in (claim.a, claim.b) if not isinstance(side, str)]
    return any(
        abs((system.score or 0) - number + shift) < _BEYOND_DOUBT * (system.se or math.inf)
        for system in draft.comparison.systems
        if system.name in claim.systems
        for number in numbers
        for shift in (0, judging.margin or 0, -(judging.margin or 0))
    )


def _without_the_close(found: Drafts[Judgeable], *, near_a_number: bool) -> list[Drafts[Judgeable]]:
    drafts = {}
    for key, draft in found.drafts.items():
        contrasts = [
            untested(one.pair.a, one.pair.b, one.pair.diff, "")
            if _is_close(one.pair, found.judging, _BEYOND_DOUBT)
            else one
            for one in draft.contrasts
        ]
        drafts[key] = dataclasses.replace(
            draft.without_claims_on_numbers() if near_a_number else draft, contrasts=contrasts
        )
    return [dataclasses.replace(found, drafts=drafts)]
