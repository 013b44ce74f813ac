"""Whether scores that are still arriving have answered the question, and after how many they first did.

A course has an entry for each unit, which is 0 while the matter is open. Its levels are Bonferroni's, which every
adjustment reaches at the latest.
"""

import math
from collections.abc import Sequence

import numpy as np

from fairtrial.analysis.claims import Claim, against_a_value
from fairtrial.analysis.designs.on_streams import StreamEvidence
from fairtrial.core.arrays import Bools, Ints
from fairtrial.core.judging import Judging
from fairtrial.core.results.judged import Judged
from fairtrial.core.results.sequential import Decision
from fairtrial.stats.betting import Stream


def _shown(stream: Stream, value: float, side: int, level: float) -> Bools:
    return stream.course(value, side) > -math.log(level)


def shown_within(stream: Stream, value: float, margin: float | None, level: float) -> Bools:
    if margin is None:
        return np.zeros(len(stream.values), dtype=bool)
    return _shown(stream, value - margin, 1, level) & _shown(stream, value + margin, -1, level)


def pair_level(systems: int, judging: Judging) -> float:
    pairs = math.comb(systems, 2) if judging.baseline is None else systems - 1
    return judging.alpha / (1 if judging.adjust == "none" else max(pairs, 1))


def _difference_course(stream: Stream, value: float, side: int, margin: float | None, level: float) -> Ints:
    """1 where it is shown to lie on that side of the value, -1 on the other, and -2 within the margin."""
    shown = [_shown(stream, value, way, level / 2) for way in (side, -side)]
    return np.select([*shown, shown_within(stream, value, margin, level)], [1, -1, -2], 0)


def claim_courses(claims: Sequence[Claim], evidence: StreamEvidence, judging: Judging) -> list[Ints]:
    """1 where a claim is established, and below 0 where it is ruled out."""
    measure, streams, margin = evidence.measure, evidence.streams, judging.margin or 0
    own = len({claim for claim in claims if not claim.follows_the_pair})

    def course(claim: Claim) -> Ints:
        if len(claim.systems) == 2:
            stream = streams[claim.systems[0]] - streams[claim.systems[1]]
            value, side = 0.0, 1 if measure.higher_is_better else -1
        else:
            name, value, side = against_a_value(claim, measure.name, measure.higher_is_better)
            stream = streams[name]
        level = pair_level(len(streams), judging) if claim.follows_the_pair else judging.alpha / own
        if claim.relation == "better":
            return _difference_course(stream, value, side, judging.margin if claim.follows_the_pair else None, level)
        if claim.relation == "no worse":
            return np.select([_shown(stream, value - side * margin, way, level) for way in (side, -side)], [1, -1], 0)
        beyond = _shown(stream, value + margin, 1, level / 2) | _shown(stream, value - margin, -1, level / 2)
        return np.select([shown_within(stream, value, margin, level), beyond], [1, -1], 0)

    return list(map(course, claims))


def decision_of(verdicts: Judged, evidence: StreamEvidence, claims: Sequence[Claim], judging: Judging) -> Decision:
    """The question is the claims, or else how the baseline or the leader stands against each other system."""
    metric, streams = verdicts.metrics[0], evidence.streams
    if claims:
        courses = claim_courses(claims, evidence, judging)
        settled = [
            outcome.established or course[-1] < 0 for outcome, course in zip(verdicts.claims, courses, strict=True)
        ]
    else:
        name, level = judging.baseline or metric.systems[0].name, pair_level(len(streams), judging)
        pairs = [pair for pair in metric.pairs if name in (pair.a, pair.b)]
        courses = [_difference_course(streams[pair.a] - streams[pair.b], 0, 1, judging.margin, level) for pair in pairs]
        settled = [pair.verdict != "undecided" for pair in pairs]
    if not settled or not all(settled):
        return Decision(False, None)
    as_now = np.all([(course == course[-1]) & (course != 0) for course in courses], axis=0)
    return Decision(True, int(as_now.argmax()) + 1 if as_now.any() else len(as_now))
