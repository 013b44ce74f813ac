"""The structure of some rows: which columns, with the system, tell each row from the others.

A column of the design has the same values for every system. One whose values no two systems share is a label of the
row, and one that varies freely is an outcome. Neither can pair the systems' rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.factor import Factor, combined, count_distinct, first_rows, renumbered
from fairtrial.files.values.column_names import (
    counted_by,
    named_like_dataset,
    named_like_id,
    named_like_item,
    names_a_status,
)
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import counter_kind

_NEARLY, _SHARED, _MOSTLY = 0.9, 0.8, 0.7


@dataclass(frozen=True)
class _Overlap:
    """How the systems agree in the values of some columns."""

    shared: float
    """Of a usual system's values, the share that the system with the most rows has too."""
    even: float
    """The share of the rows whose value stands equally often for all that have it."""


class Structure:
    """Of a wide table, of a long one, or of a table for each run."""

    def __init__(self, accounts: Sequence[Account]) -> None:
        self.accounts, self.first = accounts, accounts[0]
        self.size = sum(map(len, accounts))
        self.owner: Ints = np.repeat(np.arange(len(accounts)), list(map(len, accounts)))
        if self.first.system is not None:
            self.owner = renumbered(self.first.labels(self.first.system).codes)
        self.owners = int(self.owner.max()) + 1
        self._labels: dict[str, Factor] = {}
        self._cells: dict[frozenset[str], int] = {}

    def common(self, columns: Sequence[str]) -> list[str]:
        return [name for name in columns if all(name in account.rows.columns for account in self.accounts)]

    def candidates(self) -> list[str]:
        """The free columns that could tell rows apart."""
        free = [name for name in self.common(self.first.free) if counted_by(name) or not self.is_measure(name)]
        return [name for name in free if self.levels(name) > 1]

    def is_measure(self, name: str) -> bool:
        return all(account.is_measure(name) for account in self.accounts)

    def labels(self, name: str) -> Factor:
        """Over the rows of all inputs."""
        if name not in self._labels:
            self._labels[name] = Factor.stacked([account.labels(name) for account in self.accounts])
        return self._labels[name]

    def codes(self, *columns: str) -> Ints:
        each = [self.labels(name).codes for name in columns]
        return combined(*each) if each else np.zeros(self.size, dtype=np.intp)

    def levels(self, *columns: str) -> int:
        return int(self.codes(*columns).max()) + 1

    def cells(self, columns: Sequence[str]) -> int:
        """Into how many parts these columns, with the system, divide the rows."""
        if (key := frozenset(columns)) not in self._cells:
            self._cells[key] = count_distinct(self.owner, self.codes(*columns))
        return self._cells[key]

    def is_key(self, columns: Sequence[str]) -> bool:
        return self.cells(columns) == self.size

    def splits(self, key: Sequence[str], name: str) -> bool:
        return self.cells([*key, name]) > self.cells(key)

    def overlap(self, columns: Sequence[str]) -> _Overlap:
        key = self.codes(*columns)
        cells = combined(self.owner, key)
        firsts, counts = first_rows(cells), np.bincount(cells)
        if self.owners == 1:
            return _Overlap(1, float(np.bincount(counts, counts).max() / self.size))
        owner, key = self.owner[firsts], key[firsts]
        largest, most = np.bincount(self.owner).argmax(), np.zeros(key.max() + 1, dtype=np.intp)
        np.maximum.at(most, key, counts)
        shares = np.bincount(owner, np.isin(key, key[owner == largest])) / np.bincount(owner)
        return _Overlap(float(np.median(np.delete(shares, largest))), counts[counts == most[key]].sum() / self.size)

    def is_crossed(self, key: Sequence[str], name: str, share: float = _MOSTLY) -> bool:
        """Whether, within each system, nearly every value of the column meets every value of the key."""
        return self.cells([*key, name]) >= share * int(self._per_system(key) @ self._per_system([name]))

    def is_setting(self, key: Sequence[str], name: str) -> bool:
        """Whether it parts the rows of some systems as a setting does, and an outcome does not.

        Each of its values then has several rows, meets the values of the key, and has as many rows as the others.
        """
        levels, keys, rows = self._per_system([name]), self._per_system(key), np.bincount(self.owner)
        cells = combined(self.owner, self.codes(*key, name))
        counts, owner = np.bincount(cells), self.owner[first_rows(cells)]
        sizes = combined(owner, counts)
        commonest = np.zeros(self.owners)
        np.maximum.at(commonest, owner[first_rows(sizes)], np.bincount(sizes, counts))
        parts = np.bincount(owner)
        fits = (levels <= rows / 2) & (parts >= _MOSTLY * levels * keys) & (commonest >= _NEARLY * rows)
        return bool(fits[parts > keys].mean() > 0.5) if (parts > keys).any() else False

    def _per_system(self, columns: Sequence[str]) -> Ints:
        """How many values each system has."""
        return np.bincount(self.owner[first_rows(combined(self.owner, self.codes(*columns)))])

    def grown(self, known: Sequence[str], candidates: Sequence[str], *, apart: bool) -> list[str]:
        """The columns of the design that tell apart the rows which `known` leaves together, as far as any do.

        `apart`: the systems have samples of their own, so a named column need not be shared.
        """
        found: list[str] = []
        while not self.is_key([*known, *found]):
            fitting = [
                name for name in candidates if name not in found and self.belongs(known, found, name, apart=apart)
            ]
            if not fitting:
                break
            found.append(max(fitting, key=lambda name: (self.cells([*known, *found, name]), self.is_named(name))))
        for name in sorted(found, key=self.is_named):
            if self.cells([*known, *(other for other in found if other != name)]) == self.cells([*known, *found]):
                found.remove(name)
        return found

    def is_named(self, name: str) -> bool:
        named = named_like_id(name) or named_like_item(name) or named_like_dataset(name)
        return named or counter_kind(self.first, name) is not None

    def belongs(self, known: Sequence[str], found: Sequence[str], name: str, *, apart: bool) -> bool:
        """Whether the column is part of the design. A telling name asks for less proof, but cannot replace it."""
        key = [*known, *found]
        if not self.splits(key, name):
            return False
        overlap = self.overlap([*found, name])
        if self.is_named(name):
            return apart or (overlap.shared > 0 and self.overlap([name]).shared >= overlap.shared > 0.2)
        if np.median(self._per_system([name])) < 2 or names_a_status(name):
            return False
        if overlap.shared < _SHARED or (self.owners == 1 and key and not self.is_crossed(key, name, 0.5)):
            return False
        return self.is_key([*key, name]) or (
            overlap.even >= _NEARLY and self.cells([*key, name]) >= 1.5 * self.cells(key)
        )

    def is_grid(self, columns: Sequence[str]) -> bool:
        """Whether nearly all combinations of their values occur, which would hardly be chance."""
        return self.levels(*columns) >= _SHARED * math.prod(map(self.levels, columns))

    def in_one_order(self, name: str) -> bool:
        """Whether all systems list its values alike, so that their rows could be paired as they stand."""
        counts = np.bincount(self.owner)
        ordered = self.codes(name)[np.argsort(self.owner, kind="stable")]
        return not np.ptp(counts) and not np.ptp(ordered.reshape(self.owners, -1), axis=0).any()

    def numbers(self, name: str) -> Floats | None:
        each = [account.numbers(name) for account in self.accounts]
        return None if any(own is None for own in each) else np.concatenate([own for own in each if own is not None])

    def scores(self) -> Floats | None:
        """The first set of values, if they are numbers."""
        each = [account.numbers(account.values[0]) if account.values else None for account in self.accounts]
        return None if any(own is None for own in each) else np.concatenate([own for own in each if own is not None])

    def counts_up(self, name: str) -> bool:
        """Whether its values are whole numbers with no gaps between them."""
        numbers = self.numbers(name)
        distinct = np.unique(numbers[np.isfinite(numbers)]) if numbers is not None else np.zeros(0)
        return len(distinct) > 0 and not (distinct % 1).any() and bool(np.ptp(distinct) == len(distinct) - 1)

    def follows(self, name: str, others: Sequence[str]) -> bool:
        """Whether the scores of neighbours along this column are alike, as those of a training's steps are.

        This is von Neumann's ratio, averaged over the curves that the `others` tell apart. By chance it is about 1.
        """
        steps, scores = self.numbers(name), self.scores()
        if steps is None or scores is None:
            return False
        rows = np.flatnonzero(np.isfinite(scores) & np.isfinite(steps))
        curves = combined(self.owner, self.codes(*others))
        points = combined(curves[rows], self.codes(name)[rows]) if len(rows) else rows
        firsts, means = rows[first_rows(points)], np.bincount(points, scores[rows]) / np.bincount(points)
        order = np.lexsort((steps[firsts], curves[firsts]))
        curve, means = renumbered(curves[firsts][order]), means[order]
        neighbours = np.flatnonzero(curve[1:] == curve[:-1])
        spreads = np.bincount(curve, (means - (np.bincount(curve, means) / np.bincount(curve))[curve]) ** 2)
        neighbours = neighbours[spreads[curve[neighbours]] > 0]
        if not len(neighbours):
            return False
        pairs = np.bincount(curve)[curve[neighbours]] - 1
        ratio = np.mean(np.diff(means)[neighbours] ** 2 * pairs / (2 * spreads[curve[neighbours]]))
        return bool(ratio < min(_SHARED, 1 - 3 / math.sqrt(len(neighbours))))
