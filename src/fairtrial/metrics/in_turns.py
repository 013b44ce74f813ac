"""A function of one item, called item by item, with the systems in a random order on each.

If one system came first throughout, whatever its outputs damaged, or a judge that tires, would count against the rest.
"""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Items
from fairtrial.core.progress import reported
from fairtrial.core.seeds import generator
from fairtrial.metrics.custom import FunctionError, item_score, side_by_side, watch_of
from fairtrial.metrics.metric import UndefinedScoreError, with_count
from fairtrial.metrics.side_effects import OPENING, FirstCall


class _OnDemand(Sequence[FirstCall]):
    """Few are ever repeated, and to make them all takes several times as long as a cheap function's scoring."""

    def __init__(self, make: Callable[[int], FirstCall], count: int) -> None:
        self._make, self._numbers = functools.cache(make), range(count)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, at: Any) -> Any:
        return self._make(self._numbers[at])


class InTurns:
    def __init__(self, name: str, function: Callable[..., Any], places: Mapping[Items, Callable[[int], str]]) -> None:
        """`places` has each run's outputs, all on the same items, and says where each of them stands."""
        self._name, self._function, self._places = name, function, list(places.values())
        self._runs = {items: run for run, items in enumerate(places)}
        self._rows = [side_by_side(items) for items in places]
        self._count = len(self._rows[0])
        self._order = generator(0, "turns").permuted(np.tile(range(len(places)), (self._count, 1)), axis=1)
        self._undefined: dict[int, UndefinedScoreError] = {}
        # These come at once, before the search for the function's direction can touch them.
        self._opening = self._scored(0, min(OPENING, self._count))

    def statistics(self, items: Items) -> Floats:
        scores = self._scores[:, self._runs[items]]
        if why := self._undefined.get(self._runs[items]):
            raise why
        return with_count(scores)

    def first_calls(self, earlier: Sequence[FirstCall]) -> Sequence[FirstCall]:
        """With one for each item, after those that were made `earlier`."""
        scores, means = self._scores, np.nan_to_num(self._scores).mean(axis=0)
        standings = (1 * (means == means.max()) - (means == means.min())).tolist()
        items = np.flatnonzero(~np.isin(self._order[:, 0], list(self._undefined))).tolist()

        def call(run: int, at: int, last: FirstCall | None = None) -> FirstCall:
            again, place = functools.partial(self._score, run, at), functools.partial(self._places[run], at)
            return FirstCall(again, scores[at, run], place, last, standings[run])

        def first_call(number: int) -> FirstCall:
            if number < len(earlier):
                return earlier[number]
            order = self._order[at := items[number - len(earlier)]].tolist()
            return call(order[0], at, call(order[-1], at) if order[1:] else None)

        return _OnDemand(first_call, len(earlier) + len(items))

    @functools.cached_property
    def _scores(self) -> Floats:
        """A row for each item, and a column for each run."""
        return np.vstack([self._opening, self._scored(len(self._opening), self._count)])

    def _scored(self, start: int, end: int) -> Floats:
        def scores() -> list[float]:
            found = np.full((end - start, len(self._rows)), np.nan)
            for at in reported(range(start, end), end - start, f"scoring the items on {self._name}"):
                for run in self._order[at].tolist():
                    if run not in self._undefined:
                        found[at - start, run] = self._score_or_nan(run, at)
            return list(found.flat)

        watch = watch_of(itertools.chain.from_iterable(rows[start:end].flat for rows in self._rows))
        return np.reshape(watch.scored(f"The metric {self._name}", scores), (-1, len(self._rows)))

    def _score_or_nan(self, run: int, at: int) -> float:
        try:
            return self._score(run, at)
        except UndefinedScoreError as why:
            self._undefined[run] = why
            return np.nan

    def _score(self, run: int, at: int) -> float:
        try:
            return item_score(self._name, self._function, self._rows[run][at], at)
        except FunctionError as error:
            raise error.at(self._places[run](at)) from error.__cause__
