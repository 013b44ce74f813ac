"""Whether scoring has changed something that the user's function relies on, such as a file, a server or a global.

We cannot see those. But the first call on an item meets it untouched, so that call must give the same result when all
scoring is over. A function that is merely random gives itself away by differing between two repeats as well.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.containers import take
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.seeds import generator
from fairtrial.metrics.metric import Metric, UndefinedScoreError

OPENING, _ON_THE_TRUTH = 5, 3
"""So many of the earliest calls are always repeated, since all later ones may already have met the damage."""
_FEWEST_REPEATS = 20
_SURE = 7
"""A random function shows so many lasting changes in a row, and no unsteady repeat, at most once in 100 times."""
_ENOUGH_ITEMS = 800
"""To see that a function is random, where it is so on only one item in 100."""
_SLIGHTLY, _DRIFT_T = 1.3, 4
"""So many standard errors."""
_PERHAPS, _CLEARLY, _SURELY = 0.05, 0.02, 0.002
"""The levels at which a change is taken for more than chance."""
_PASSES, _DRAWS, _HINT = 4, 2000, 9
"""A further pass is made only while the p-value is within `_HINT` times the level."""
_ROUNDING = 0.02


@dataclass(frozen=True, eq=False)
class FirstCall:
    call: Callable[[], float]
    score: float
    place: Callable[[], str]
    last: "FirstCall | None" = None
    """The last call on its item, where systems take turns."""
    standing: int = 0
    """1 if its system has the highest mean score, and -1 if the lowest."""
    items: int = 1

    @classmethod
    def on(cls, metric: Metric, items: Items, place: str) -> "FirstCall":
        call = functools.partial(metric.score, items)
        return cls(call, _result_of(call), lambda: place, items=len(items.predicted))

    @property
    def lead(self) -> float:
        """Over the last call. There is one where a system has spoilt the item for another."""
        return self.score - self.last.score if self.last else 0


@dataclass(frozen=True)
class Damage:
    doubt: Notice
    is_sure: bool = True
    """Otherwise a random function shows as much now and then, and only a close verdict can be due to it."""


@dataclass(frozen=True, eq=False)
class FirstCalls:
    name: str
    made: Callable[[], Sequence[FirstCall]]

    def damage(self, *, is_close: bool, of_all: bool) -> Damage | None:
        """To be asked when every system has been scored.

        `is_close`: a little damage could have made a verdict. `of_all`: even damage to the leader could.
        """
        calls, rng = self.made(), generator(0, "repeated calls")
        shuffled, count = rng.permutation(len(calls)).tolist(), max(_FEWEST_REPEATS, math.isqrt(len(calls)))
        drawn = [*range(min(OPENING + _ON_THE_TRUTH, len(calls))), *shuffled[:count]]
        telling = itertools.islice((at for at in shuffled if calls[at].lead), count)
        now = {at: _result_of(calls[at].call) for at in dict.fromkeys([*drawn, *telling])}
        if not any(_way(calls[at].score, now[at]) for at in now):
            return None
        # A cache may give back a score with fewer digits.
        slack = _ROUNDING * np.abs(np.nan_to_num([one.score for one in calls])).mean()
        changed = [at for at in now if not abs(now[at] - calls[at].score) <= slack / calls[at].items]
        examples = {way: at for at in reversed(changed) if (way := _way(calls[at].score, now[at]))}
        before, after = np.array([(calls[at].score, now[at]) for at in set(drawn)]).T
        drift = _drift(before, after) if examples else 0
        for way, at in examples.items():
            if way == drift or _lasts(way, [calls[one] for one in (at, *shuffled)]):
                return Damage(self._doubt(calls[at], now[at]))
        if not examples or not (in_turns := [one for one in calls if one.last]):
            return None
        noisy = _BehindNoise(in_turns)
        # Each search says how strong a change must be, and whether that of any system counts.
        searches = [(_SURELY, True)] if noisy.favours_a_turn() else []
        searches += [(_PERHAPS, of_all)] if is_close else []
        for (level, of_each), way in itertools.product(searches, (-1, 1)):
            suspects = noisy.suspects(way, of_all=of_each)
            moved = [one for one in suspects if _way(one.score, noisy.now(one)) == way]
            if not moved or (p := noisy.p_of_moving(suspects, way, level)) > level:
                continue
            is_sure = p <= _SURELY and noisy.leads_have_moved(suspects, way)
            if is_sure or not noisy.all_have_drifted(way):
                return Damage(self._doubt(moved[0], noisy.now(moved[0])), is_sure)
        return None

    def _doubt(self, first: FirstCall, now: float) -> Notice:
        return Notice(
            "side-effects",
            f"The metric {self.name} gave {_worded(first.score)} for {first.place()}, and {_worded(now)} once all were "
            "scored. If scoring has changed a file, a database or other shared state, restore it, and give each call "
            "a copy or read-only access. If calls failed at first, let the function try again.",
        )


def _lasts(way: int, calls: Sequence[FirstCall]) -> bool:
    """Whether changes that go this way, as that of the first of these did, are more than chance.

    By chance a first result is the odd one as often as a repeat is. Time-outs make low ones, and excuse no fall.
    """
    lasting, scored = set[FirstCall](), 0
    for number, first in enumerate(itertools.cycle(calls)):
        if len(lasting) > _SURE or (number >= len(calls) and scored >= _ENOUGH_ITEMS):
            break
        now, scored = _result_of(first.call), scored + first.items
        if not (moved := _way(first.score, now)):
            if not lasting:
                return False
        elif (others := _unsteady(first.call, now)) is None:
            lasting |= {first} if moved == way else set()
        elif not lasting or moved != way or any(_way(first.score, other) for other in others):
            return False
    return True


class _BehindNoise:
    """Whether the first calls of a random function have changed."""

    def __init__(self, firsts: Sequence[FirstCall]) -> None:
        self._firsts, self._middle = firsts, float(np.mean([one.score for one in firsts]))
        self.now = functools.cache(lambda one: _result_of(one.call))

    def favours_a_turn(self) -> bool:
        """Damage that does more than tip a verdict makes first scores differ from last ones. That takes no call."""
        leads = np.nan_to_num([one.lead for one in self._firsts])
        return bool(abs(leads.sum()) > _SLIGHTLY * np.linalg.norm(leads))

    def suspects(self, way: int, *, of_all: bool) -> list[FirstCall]:
        """A fall is sought only where the score is now low, since the noise of all other calls would hide it."""
        return self._now_on_the_side(way, [one for one in self._firsts if of_all or one.standing != -way])

    def leads_have_moved(self, calls: Sequence[FirstCall], way: int) -> bool:
        """A drift, as of a timing, favours no system. It cancels between two calls that follow each other."""

        def lead(first: FirstCall, last: FirstCall) -> FirstCall:
            return FirstCall(lambda: _result_of(first.call) - _result_of(last.call), first.lead, first.place)

        return self.p_of_moving([lead(one, one.last) for one in calls if one.last], way, _CLEARLY) <= _CLEARLY

    def all_have_drifted(self, way: int) -> bool:
        """Even the last calls on items that show no damage. This misses more drifts, but fewer slight damages."""
        unharmed = self._now_on_the_side(-way, [one.last for one in self._firsts if one.last])
        return self.p_of_moving(unharmed, way, _PERHAPS) <= _PERHAPS

    def _now_on_the_side(self, side: int, calls: Sequence[FirstCall]) -> list[FirstCall]:
        return [one for one in calls if _way(self._middle, self.now(one)) == side]

    def p_of_moving(self, calls: Sequence[FirstCall], way: int, level: float) -> float:
        """A permutation test: if nothing has changed, the earliest result of a call is like any of its repeats."""
        results, rng = [[one.score for one in calls]], generator(0, "repeated calls")
        # An item that is spoilt is most often so for both systems.
        weights = np.array([2 if one.last and _way(self._middle, one.last.score) == way else 1 for one in calls])
        for _ in range(_PASSES):
            results.append([_result_of(one.call) for one in calls])
            each = way * weights * np.nan_to_num(results)
            each = each[:, np.ptp(each, axis=0) > 0]
            items, earliest = np.arange(each.shape[1]), each[0].sum()
            drawn = (each[rng.integers(len(each), size=len(items)), items].sum() for _ in range(_DRAWS))
            p = (1 + float(np.mean([_way(one, earliest) for one in drawn]))) / 2
            if p == 0 or p > _HINT * level:
                break
        return p


def _unsteady(call: Callable[[], float], last: float) -> list[float] | None:
    """Two further results, if they show that the function is random.

    Results that creep one way do not. They come from a running mean that nobody resets.
    """
    results = [last, _result_of(call)]
    while len(ways := set(map(_way, results, results[1:]))) == 1 and len(results) <= (2 if ways == {0} else _SURE):
        results.append(_result_of(call))
    return results[1:3] if len(ways) > 1 else None


def _drift(before: Floats, after: Floats) -> int:
    """The way that they have moved, if further than chance would take them. A timing may well drift a little."""
    moves = np.nan_to_num(after - before)
    far = max(np.nan_to_num(before).std(), np.abs(np.nan_to_num(before)).mean() / 2) / 2
    by_chance = _DRIFT_T * moves.std() / math.sqrt(len(moves))
    return _way(0, moves.mean()) if len(moves) >= _FEWEST_REPEATS and abs(moves.mean()) > max(by_chance, far) else 0


def _result_of(call: Callable[[], float]) -> float:
    with contextlib.suppress(InputError, UndefinedScoreError, SystemExit):
        return call()
    return math.nan


def _way(before: float, after: float) -> int:
    """1 for a rise and -1 for a fall. No score at all is the lowest."""
    before, after = (-math.inf if math.isnan(score) else score for score in (before, after))
    if math.isclose(before, after, rel_tol=1e-6, abs_tol=1e-9):
        return 0
    return 1 if after > before else -1


def _worded(score: float) -> str:
    return "no score" if math.isnan(score) else f"{score:.6g}"


def first_calls_on_the_truth(metric: Metric, truth: Any) -> list[FirstCall]:
    """References as outputs, right and wrong. They do no damage, and so come before any that the first outputs do.

    A dropped table makes the right ones fail, and an empty one makes the wrong one pass.
    """
    if truth is None:
        return []
    one, other = len(truth) // 3, 2 * len(truth) // 3
    return [
        FirstCall.on(
            metric, Items(take(truth, np.array([at])), take(truth, np.array([given]))), "a reference as output"
        )
        for at, given in ((one, one), (other, other), (one, other))
    ]


def first_calls_on_parts(metric: Metric, outputs: Mapping[str, Items]) -> FirstCalls:
    """Deal the items that these outputs share among them, and score each on its part."""
    first = next(iter(outputs.values()))
    parts = np.array_split(generator(0, "first calls").permutation(len(first.predicted)), len(outputs))
    made = first_calls_on_the_truth(metric, first.truth)
    for (name, items), rows in zip(outputs.items(), map(np.sort, parts), strict=True):
        if len(rows):
            made.append(FirstCall.on(metric, _part(items, rows), f"some items of {name}"))
    return FirstCalls(metric.name, lambda: made)


def _part(items: Items, rows: Ints) -> Items:
    return Items(None if items.truth is None else take(items.truth, rows), take(items.predicted, rows))
