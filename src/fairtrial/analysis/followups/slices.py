"""The slices of the items in which a difference is shown to be another than in the rest."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.item_parts import pseudo_values
from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.factor import ABSENT, Factor, count_distinct
from fairtrial.core.results.changes import Slice
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import UndefinedScoreError
from fairtrial.stats.inference import satterthwaite, t_above

FEWEST_UNITS = 10
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class _Side:
    """Some rows: the difference on them, and each one's share of it and part in its error."""

    rows: Ints
    diff: float
    shares: Floats
    parts: Floats
    of_runs: tuple[Floats, Floats]
    """Each run's score, for both systems."""


class SliceSearch:
    """`units` and `items` have a code for each row of the panel: that of its group, and that of its item."""

    def __init__(self, panel: Panel, pair: tuple[str, str], units: Ints, items: Ints, *, trained_on: bool) -> None:
        # Rows that train the fits which score their neighbours are lucky together, which may double the variance.
        self._widening = 2 if trained_on else 1
        self._metric, self._units, self._items = panel.metric, units, items
        self._runs = [panel.runs_of(name) for name in pair]
        self._weights = panel.item_weights

    def search(self, fields: Mapping[str, Factor], alpha: float) -> tuple[list[Slice], dict[str, int]]:
        """Those that are shown to differ, and how many of each field were searched.

        A slice that is found is set aside, since beside it all others would differ from "the rest".
        """
        left, found = self._weights > 0, list[Slice]()
        candidates = [(name, code) for name, labels in fields.items() for code in self._values(labels, left)]
        searched = {name: sum(own == name for own, _ in candidates) for name, _ in candidates}
        while candidates and len(found) < _MOST_NAMED:
            try:
                spread = self._spread(self._side(left))
            except UndefinedScoreError:
                break
            tests = {one: self._test(left & (fields[one[0]].codes == one[1]), left, spread) for one in candidates}
            name, code = min(candidates, key=lambda one: tests[one][0])
            p, diff, rest = tests[name, code]
            if (adjusted := max([p * sum(searched.values()), *(one.p_adjusted for one in found)])) >= alpha:
                break
            inside = left & (fields[name].codes == code)
            found.append(
                Slice(name, fields[name].labels[code], count_distinct(self._items[inside]), diff, rest, adjusted)
            )
            left &= ~inside
            candidates.remove((name, code))
        return found, searched

    def _values(self, labels: Factor, left: Bools) -> Iterator[int]:
        """Those with enough units inside and outside. Of two values the rarer is the slice, and the other the rest."""
        codes, counts = np.unique(labels.codes[left], return_counts=True)
        if len(codes) == 2 and ABSENT not in codes:
            codes = codes[[counts.argmin()]]
        for code in codes[codes != ABSENT].tolist():
            if self._fewer_units(left & (labels.codes == code), left) >= FEWEST_UNITS:
                yield code

    def _fewer_units(self, inside: Bools, left: Bools) -> int:
        return min(int(np.count_nonzero(np.bincount(self._units[rows]))) for rows in (inside, left & ~inside))

    def _side(self, chosen: Bools) -> _Side:
        rows = np.flatnonzero(chosen)
        weights = self._weights[rows]
        first, second = (
            np.array([pseudo_values(self._metric, run[rows], weights) for run in runs]) for runs in self._runs
        )
        gaps, shares = first.mean(axis=0) - second.mean(axis=0), weights / weights.sum()
        diff = float(shares @ gaps)
        return _Side(rows, diff, shares, shares * (gaps - diff), (first @ shares, second @ shares))

    def _spread(self, whole: _Side) -> float:
        """The variance of one row's difference, raised by as much as the rows of a group go together."""
        sums = np.bincount(self._units[whole.rows], whole.parts)
        return float(sums @ sums / (whole.shares @ whole.shares))

    def _test(self, inside: Bools, left: Bools, spread: float) -> tuple[float, float, float]:
        """The p-value, and the differences inside and outside.

        A small slice may lack the rare changes that the rest shows, or have far more. So it has the larger of its own
        variance and the one that it would have if it were like the rest.
        """
        if (units := self._fewer_units(inside, left)) < FEWEST_UNITS:
            return 1, 0, 0
        try:
            some, rest = self._side(inside), self._side(left & ~inside)
        except UndefinedScoreError:
            return 1, 0, 0
        sums = np.bincount(
            self._units[np.concatenate([some.rows, rest.rows])], np.concatenate([some.parts, -rest.parts])
        )
        pooled = spread * float(some.shares @ some.shares + rest.shares @ rest.shares)
        parts = [(self._widening * max(float(sums @ sums) * units / (units - 1), pooled), units - 1.0)]
        for mine, others in zip(some.of_runs, rest.of_runs, strict=True):
            # A run may be lucky on one kind of item.
            if len(mine) > 1:
                parts.append((float(np.var(mine - others, ddof=1)) / len(mine), len(mine) - 1.0))
        se, df = satterthwaite(parts)
        gap = abs(some.diff - rest.diff)
        is_real = se > 0 and not math.isclose(some.diff, rest.diff, rel_tol=1e-9, abs_tol=1e-14)
        return 2 * t_above(gap / se, df) if is_real else 1, some.diff, rest.diff
