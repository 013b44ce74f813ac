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
_SLIGHTLY, _CLEARLY, _SURELY, _DRIFT_T = 1.3, 2, 3, 4
"""So many standard errors."""
_ROUNDING = 0.02


@dataclass(frozen=True, eq=False)
class FirstCall:
    call: Callable[[], float]
    score: float
    place: Callable[[], str]
    last: "FirstCall | None" = None
    """The last call on its item, if the systems differ there, as they do where one has spoilt it for another."""
    items: int = 1

    @classmethod
    def on(cls, metric: Metric, items: Items, place: str) -> "FirstCall":
        call = functools.partial(metric.score, items)
        return cls(call, _result_of(call), lambda: place, items=len(items.predicted))


@dataclass(frozen=True, eq=False)
class FirstCalls:
    name: str
    made: Callable[[], Sequence[FirstCall]]

    def doubts(self, *, is_close: bool) -> list[Notice]:
        """To be asked when every system has been scored. `is_close`: a little damage could have made a verdict."""
        calls, rng = self.made(), generator(0, "repeated calls")
        shuffled, count = rng.permutation(len(calls)).tolist(), max(_FEWEST_REPEATS, math.isqrt(len(calls)))
        drawn = [*range(min(OPENING + _ON_THE_TRUTH, len(calls))), *shuffled[:count]]
        telling = itertools.islice((at for at in shuffled if calls[at].last), count)
        now = {at: _result_of(calls[at].call) for at in dict.fromkeys([*drawn, *telling])}
        if not any(_way(calls[at].score, now[at]) for at in now):
            return []
        # A cache may give back a score with fewer digits.
        slack = _ROUNDING * np.abs(np.nan_to_num([one.score for one in calls])).mean()
        changed = [at for at in now if not abs(now[at] - calls[at].score) <= slack / calls[at].items]
        examples = {way: at for at in reversed(changed) if (way := _way(calls[at].score, now[at]))}
        before, after = np.array([(calls[at].score, now[at]) for at in set(drawn)]).T
        drift = _drift(before, after) if examples else 0
        for way, at in examples.items():
            if way == drift or _lasts(way, [calls[one] for one in (at, *shuffled)]):
                return [self._doubt(calls[at], now[at])]
        if examples and (found := _changed_beyond_chance(calls, is_close=is_close)):
            return [self._doubt(*found)]
        return []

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


def _changed_beyond_chance(calls: Sequence[FirstCall], *, is_close: bool) -> tuple[FirstCall, float] | None:
    """Of a random function: an example, if first calls change otherwise than last ones, which no damage follows.

    Damage that makes a clear verdict also makes the first scores differ from the last, which takes no call to see.
    """
    pairs = [(first, first.last) for first in calls if first.last]
    if not (is_close or _sign_of([first.score - last.score for first, last in pairs], _SLIGHTLY)):
        return None
    now = [(_result_of(first.call), _result_of(last.call)) for first, last in pairs]
    moves = [(one - first.score) - (other - last.score) for (first, last), (one, other) in zip(pairs, now, strict=True)]
    way = _sign_of(moves, _CLEARLY if is_close else _SURELY)
    again = ((first, one) for (first, _), (one, _) in zip(pairs, now, strict=True))
    return next(((first, one) for first, one in again if way and _way(first.score, one) == way), None)


def _sign_of(values: Sequence[float], errors: float) -> int:
    """That of their sum, if it is so many standard errors from 0."""
    each = np.nan_to_num(values)
    return _way(0, each.sum()) if abs(each.sum()) > errors * np.linalg.norm(each) else 0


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
