"""Whether the numbers of a row are a statistic of other rows, and how easily that could be chance."""

import dataclasses
import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.spelling import label_text
from fairtrial.files.values.cells import Cells, blank
from fairtrial.files.values.parsing import bare_score, decimal_mark

_FORMULAS: dict[str, tuple[Callable[..., Any], ...]] = {
    # Pivot tables call their means totals too.
    "sum": (np.sum, np.mean),
    "mean": (np.mean,),
    "median": (np.median,),
    "std": (np.std, functools.partial(np.std, ddof=1)),
    "quartile": tuple(functools.partial(np.percentile, q=share) for share in (25, 50, 75)),
    "min": (np.min,),
    "max": (np.max,),
    "count": (len,),
}
_CHANCE_OF_TOWERING = 1e-5


class NumberColumn:
    def __init__(self, cells: Cells) -> None:
        self.cells = cells

    @functools.cached_property
    def values(self) -> Floats:
        # A comma that could mean either is reported where the column is read for its own sake.
        if self.cells.decimal:
            return self.cells.parsed()
        mark = decimal_mark(map(str, self.cells.values[:200])) or "."
        return dataclasses.replace(self.cells, decimal=mark).parsed()

    def towers(self, row: int, among: Ints) -> bool:
        """Whether it is far above the others, as a sum of many is."""
        others = self._finite(among)
        return len(others) > 2 and bool(abs(self.values[row]) > 2 * np.abs(others).max() > 0)

    def is_no_share(self, row: int, among: Ints) -> bool:
        """The others are fractions of 1, and it is a count or a rank. A loss may just pass 1."""
        others = self._finite(among)
        shares = len(others) > 5 and others.min() >= 0.3 and others.max() <= 1
        return bool(shares and self.values[row] >= 1.5)

    def is_of_another_kind(self, row: int, among: Ints) -> bool:
        """It is no number, as "3/1/2" is, or a count or a rank below fractions of 1."""
        others, value = self._finite(among), self.values[row]
        if not np.isfinite(value):
            return True
        return len(others) > 2 and bool(others.min() >= 0 and others.max() <= 1 < value)

    def is_near_mean(self, row: int, among: Ints) -> bool:
        others = self._finite(among)
        return len(others) > 2 and bool(abs(self.values[row] - others.mean()) <= others.std() / 4)

    def lies_outside(self, row: int, among: Ints) -> bool:
        """Further from the others than they are from each other."""
        others = self._finite(among)
        if len(others) < 6 or not np.ptp(others):
            return False
        return not others.min() - np.ptp(others) <= self.values[row] <= others.max() + np.ptp(others)

    def chance(self, row: int, summed: Ints, ordinary: Ints, statistic: str) -> float | None:
        """Roughly how often an ordinary cell would be as near to the statistic of `summed`. None if this one is not."""
        value, parts = self.values[row], self._finite(summed)
        if len(parts) < 2 or not np.isfinite(value):
            return None
        slack = self._rounding(row) + 1e-6 * abs(value)
        if not any(abs(formula(parts) - value) <= slack for formula in _FORMULAS.get(statistic, ())):
            return None
        if self.towers(row, ordinary):
            return _CHANCE_OF_TOWERING
        others = self._finite(ordinary)
        as_near = float(np.mean(np.abs(others - value) <= slack))
        chance = max(as_near, slack / max(float(min(parts.std(), others.std())), slack))
        only_fraction = value != round(value) and (others == others.round()).all()
        return chance / len(others) if only_fraction else chance

    def _finite(self, rows: Ints) -> Floats:
        values: Floats = self.values[rows]
        return values[np.isfinite(values)]

    def _rounding(self, row: int) -> float:
        """A whole unit of the last decimal, since the other cells were rounded too."""
        cell = self.cells.values[row]
        text = bare_score(cell if isinstance(cell, str) else label_text(cell))
        decimals = re.search(rf"[{self.cells.decimal or '.'}](\d+)", text)
        unit = 10.0 ** -len(decimals[1]) if decimals else 0.5
        if exponent := re.search(r"\d[eE]([+-]?\d{1,2})$", text):
            unit *= 10.0 ** int(exponent[1])
        return unit / 100 if text.endswith("%") else unit


def chance_of_row(
    columns: Sequence[NumberColumn], row: int, summed: Ints, ordinary: Ints, statistic: str, *, exact: bool
) -> float:
    """1 unless most of the row's numbers are the statistic; with `exact`, all of them."""
    filled = [column for column in columns if not blank(column.cells.values[row])]
    chances = []
    for column in filled:
        with np.errstate(all="ignore"):
            chance = column.chance(row, summed, ordinary, statistic)
        if chance is not None:
            chances.append(chance)
        elif exact:
            return 1.0
    if len(chances) > len(filled) / 2 or _CHANCE_OF_TOWERING in chances:
        return float(np.prod(chances))
    return 1.0


def is_a_tally(columns: Sequence[NumberColumn], row: int, among: Ints) -> bool:
    """Whether most cells of the row are the columns' mean ranks in the other rows, or their numbers of wins.

    Rounded scores tie more often than those that were counted, so a cell may be a little off.
    """
    scores = np.array([column.values[among] for column in columns])
    scores = scores[:, np.isfinite(scores).all(axis=0)] if len(columns) > 2 else np.zeros((0, 0))
    if scores.shape[1] < 5:
        return False
    cells = np.array([column.values[row] for column in columns])
    for merits in (scores, -scores):
        ranks = (merits[:, None] < merits).sum(axis=1) + ((merits[:, None] == merits).sum(axis=1) + 1) / 2
        most, least = (merits == merits.max(axis=0)).sum(axis=1), (ranks == 1).sum(axis=1)
        slack = scores.shape[1] // 20
        as_wins = (cells % 1 == 0) & (least - slack <= cells) & (cells <= most + slack)
        if max(as_wins.mean(), (np.abs(cells - ranks.mean(axis=1)) < 0.15).mean()) > 0.75:
            return True
    return False
