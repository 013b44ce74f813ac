"""Of scores that are still arriving: whether they come in random order, and when they have answered the question.

A course has an entry for each unit, which is 0 while the matter is open. Its levels are Bonferroni's, which every
adjustment reaches at the latest.
"""

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from scipy import special

from fairtrial.analysis.claims import Claim, against_a_value
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.analysis.designs.streams import ArrivingItems, streams_of
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.metric_drafts import Drafts, drafts_of
from fairtrial.analysis.picking import allowance
from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.factor import count_distinct, first_rows
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.additions import Stopping
from fairtrial.core.results.judged import Judged
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.observations import Observations
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.row_order import sorted_by
from fairtrial.stats.betting import Stream
from fairtrial.stats.skew import effective_count
from fairtrial.stats.tails import Sides, Tails

_NOT_RANDOM = "order-not-random"
_SURELY = 0.001
_MOST_STRETCHES, _SHORTEST_STRETCH = 20, 10
_NEARLY_EQUAL = 0.9


def about_order(panel: Panel, grid: Grid, found: Observations) -> Iterator[Notice]:
    """The longest run may show the order of items that the others have not reached."""
    groups, unit = grid.sampling.groups, grid.sampling.noun
    if groups is None:
        longest = max(found.runs, key=lambda run: len(found.origins[run]))
        order = sorted_by(found.origins[longest], found.items_of(longest))
    else:
        firsts = first_rows(groups)
        order = sorted_by(grid.origins[0].take(grid.rows[firsts]), grid.names and grid.names.take(firsts))
    remedy = f"Shuffle the {unit}s before you evaluate them."
    if groups is not None and np.count_nonzero(np.diff(groups)) >= count_distinct(groups):
        sign, remedy = "the items of a group do not stand together", "Evaluate whole groups, in random order."
    elif order:
        sign = f"they are sorted by {order}"
    elif _drifts(streams_of(panel)):
        sign = "the scores differ from one stretch of them to the next"
    else:
        return
    yield Notice(
        _NOT_RANDOM,
        f"The {unit}s seem not to arrive in random order: {sign}. Those still to come could undo a verdict on "
        f"those so far. {remedy}",
    )


def _drifts(streams: Mapping[str, Stream]) -> bool:
    """In the items' difficulty, or in how any system stands to the rest."""
    scores = np.array([stream.values for stream in streams.values()])
    usual = scores.mean(axis=0)
    series = [usual, *(scores - usual if len(scores) > 2 else scores[1:] - usual)]
    most = min(_MOST_STRETCHES, len(usual) // _SHORTEST_STRETCH)
    p = [_stretches_p(values, count) for values in series for count in {min(3, most), most} if count > 1]
    return bool(p) and min(p) * len(p) < _SURELY


def _stretches_p(values: Floats, count: int) -> float:
    """Of an analysis of variance between so many stretches of equal length."""
    centred = values - values.mean()
    total = float(centred @ centred)
    if total <= 1e-20 * float(values @ values):
        return 1
    between = sum(part.sum() ** 2 / len(part) for part in np.array_split(centred, count))
    return float(special.betainc((len(values) - count) / 2, (count - 1) / 2, max(1 - between / total, 0)))


def if_items_count_alike(finished: Compared[Panel], *, growing: bool) -> Iterator[OtherReading[Panel]]:
    """A bet counts each group the same, and `compare` each item. In `growing` files the last may be incomplete."""
    groups = finished.panels[0].sampling.groups
    sizes = np.zeros(0) if groups is None else np.bincount(groups)[: -1 if growing else None].astype(float)
    if len(sizes) and effective_count(sizes) < _NEARLY_EQUAL * len(sizes):
        message = (
            f"Each group counts the same here, though they have from {sizes.min():,.0f} to {sizes.max():,.0f} items. "
            "A verdict does not hold if each item does. For that question, use compare without --sequential."
        )
        yield on_all_so_far(OtherReading(Notice("unequal-groups", message), lambda found: [found]), finished)


def on_all_so_far(reading: OtherReading[Panel], finished: Compared[Panel]) -> OtherReading[Panel]:
    """A doubt about a stream is computed as if its items were all that there are, by the tests of `compare`."""

    def redrafted(found: Drafts[Panel]) -> Iterable[Drafts[Panel]]:
        judging = dataclasses.replace(found.judging, test=None)
        return reading.redrafted(drafts_of(PairedItems(), judging, finished, found.place))

    return dataclasses.replace(reading, redrafted=redrafted)


def if_skipped_items_failed(skipped: int) -> OtherReading[Panel]:
    """Of items that one system has no row for, although it has later ones. Each could have gone either way."""

    def at_the_worst(panel: Panel, draft: Draft, judging: Judging) -> Draft:
        low, high = panel.metric.bounds
        share = skipped / (panel.size + skipped)

        def shifted(tails: Tails, least: float, most: float) -> Tails:
            return lambda value: Sides(
                tails((value - share * least) / (1 - share)).above, tails((value - share * most) / (1 - share)).below
            )

        streams = streams_of(panel)
        contrasts = [
            one.also_passing(
                shifted((streams[one.pair.a] - streams[one.pair.b]).tails, low - high, high - low), judging.margin
            )
            for one in draft.contrasts
        ]
        tails = {name: shifted(own, low, high) for name, own in draft.tails.items()}
        return dataclasses.replace(draft, contrasts=contrasts, tails=tails)

    message = "A verdict would not hold if the items that were skipped had gone against it. Give each of them a row."
    return OtherReading(
        Notice("missing-matters", message),
        lambda found: [found.amended(functools.partial(at_the_worst, judging=found.judging))],
    )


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


def claim_courses(claims: Sequence[Claim], panel: Panel, judging: Judging) -> list[Ints]:
    """1 where a claim is established, and below 0 where it is ruled out."""
    measure, streams, margin = panel.measure, streams_of(panel), judging.margin or 0
    own = len({claim for claim in claims if not claim.follows_the_pair})

    draft = functools.cache(lambda: ArrivingItems().draft(panel, judging))

    def course(claim: Claim, stream: Stream, value: float, side: int) -> Ints:
        level = pair_level(len(streams), judging) if claim.follows_the_pair else judging.alpha / own
        if claim.relation == "better":
            return _difference_course(stream, value, side, judging.margin if claim.follows_the_pair else None, level)
        if claim.relation == "no worse":
            return np.select([_shown(stream, value - side * margin, way, level) for way in (side, -side)], [1, -1], 0)
        beyond = _shown(stream, value + margin, 1, level / 2) | _shown(stream, value - margin, -1, level / 2)
        return np.select([shown_within(stream, value, margin, level), beyond], [1, -1], 0)

    def of_a_claim(claim: Claim) -> Ints:
        if len(claim.systems) == 2:
            lead = streams[claim.systems[0]] - streams[claim.systems[1]]
            return course(claim, lead, 0, 1 if measure.higher_is_better else -1)
        name, value, side = against_a_value(claim, measure.name, measure.higher_is_better)
        found = course(claim, streams[name], value, side)
        # The luck of being picked is dear to compute, and matters only to a claim that would stand without it.
        for way in claim.sides(side) if found[-1] > 0 else ():
            further = course(claim, streams[name], value + way * allowance(draft(), name, way, judging), side)
            found[(found > 0) & (further <= 0)] = 0
        return found

    return list(map(of_a_claim, claims))


def stopping_point(verdicts: Judged, panel: Panel, claims: Sequence[Claim], judging: Judging) -> Stopping:
    """The question is the claims, or else how the baseline or the leader stands against each other system."""
    metric, streams = verdicts.metrics[0], streams_of(panel)
    if any(notice.withholds and notice.code == _NOT_RANDOM for notice in verdicts.warnings):
        return Stopping(False, None)
    if claims:
        courses = claim_courses(claims, panel, judging)
        settled = [
            outcome.established or course[-1] < 0 for outcome, course in zip(verdicts.claims, courses, strict=True)
        ]
    else:
        name, level = judging.baseline or metric.systems[0].name, pair_level(len(streams), judging)
        pairs = [pair for pair in metric.pairs if name in (pair.a, pair.b)]
        courses = [_difference_course(streams[pair.a] - streams[pair.b], 0, 1, judging.margin, level) for pair in pairs]
        settled = [pair.verdict != "undecided" for pair in pairs]
    if not settled or not all(settled):
        return Stopping(False, None)
    as_now = np.all([(course == course[-1]) & (course != 0) for course in courses], axis=0)
    return Stopping(True, int(as_now.argmax()) + 1 if as_now.any() else len(as_now))
