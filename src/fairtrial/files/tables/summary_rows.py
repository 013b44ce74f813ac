"""Rows of a table that only sum up the others, wherever they stand.

A label alone never settles it, since "average" is also a grade and "total" a kind of operation. A row must show it in
its numbers too. Where its label and its place say one thing and its numbers do not bear that out, we ask.
"""

import functools
import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Bools, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor
from fairtrial.core.notices import Notice
from fairtrial.core.warning_codes import SUMMARY_ROW
from fairtrial.core.wording import counted, listing
from fairtrial.files.packed_texts import PackedTexts
from fairtrial.files.table import Table
from fairtrial.files.tables.summary_arithmetic import NumberColumn, chance_of_row, is_a_tally
from fairtrial.files.values.cells import Cells, blank, in_column
from fairtrial.files.values.column_names import (
    named_like_counter,
    named_like_id,
    named_like_row_label,
    named_like_summary,
    statistic_named,
    statistics_among,
)
from fairtrial.files.values.parsing import bare_score, is_number

_INDEX = ""
"""Stands for the index of a frame among the names of columns."""
_COLUMNS_AT_EACH_END = 20
_FEW_CANDIDATES, _MOST_CANDIDATES = 50, 2000
# How easily a row's numbers may fit by chance, given what else marks it.
_CHANCE_WITH_LABEL_AND_PLACE = 0.6
_CHANCE_WITH_MANY_LABELS = 0.3
_CHANCE_WITH_LABEL = 0.05
_CHANCE_WITH_GAPS = 0.01
_CHANCE_WITH_NEITHER = 1e-4


@dataclass(frozen=True, eq=False)
class _Label:
    """A text that may mark summaries, and all the rows that have it in one column."""

    text: str
    column: str
    rows: Ints
    statistic: str

    @property
    def plain(self) -> bool:
        return named_like_summary(self.text)


def without_summary_rows(table: Table, naming: Collection[str] | None = None, *, asks: bool = True) -> Table:
    """In the `naming` columns, a label such as "Average" is enough to make a row doubtful.

    With None, that holds for the first column in the first and last rows of a table of scores. Unless it `asks`, a
    doubtful row stays.
    """
    if table.matrix is not None or table.declared or len(table) < 3 or SUMMARY_ROW in table.reading.accept:
        return table
    rows = _Rows(table)
    found, by_label_alone = rows.labelled(naming)
    found |= dict.fromkeys(rows.bare(list(found)), "")
    alien, doubtful = rows.beyond_the_others(list(found), scores=naming != ())
    found |= dict.fromkeys(alien, "")
    if asks and (unsettled := {row: label for row, label in by_label_alone.items() if row not in found}):
        places = [f'{table.spot(row)} ("{label}")' for row, label in sorted(unsettled.items())]
        raise InputError(
            f"{table.name}, {listing(places, 4)}: the label is that of a summary, but the numbers do not sum up the "
            f"other rows. If every row is data, pass --accept {SUMMARY_ROW}. Otherwise remove the summaries."
        )
    if doubtful:
        message = (
            f"{table.name}: {listing(map(table.spot, doubtful))} lies far outside the other rows, and still counted. "
            "If it only sums them up, remove it."
        )
        table = table.with_notices(Notice("summary-row", message))
    if not found or len(found) == len(table):
        return table
    places = [f"{table.spot(row)} ({label})" if label else table.spot(row) for row, label in sorted(found.items())]
    notice = Notice(
        "summary-row",
        f"{table.name}: {counted(len(found), 'row')} only summed up others, and did not count: {listing(places, 6)}.",
    )
    return table.without_rows(list(found)).with_notices(notice)


class _Rows:
    def __init__(self, table: Table) -> None:
        names = dict.fromkeys([*table.names[:_COLUMNS_AT_EACH_END], *table.names[-_COLUMNS_AT_EACH_END:]])
        self.size, self.first = len(table), table.names[:1]
        self.cells = {name: in_column(table, name) for name in names}
        self.worded = [name for name, cells in self.cells.items() if not _holds_numbers(cells)]
        self.numbers = [
            NumberColumn(cells)
            for name, cells in self.cells.items()
            if name not in self.worded and not named_like_id(name)
        ]
        if table.index is not None and table.index.dtype.kind == "O":
            self.cells[_INDEX] = Cells(table.index.get_level_values(-1).tolist(), table.place)
        self.texts = {name: _distinct_texts(cells) for name, cells in self.cells.items()}
        self.table = table

    def labelled(self, naming: Collection[str] | None) -> tuple[dict[int, str], dict[int, str]]:
        """The labels of the rows whose numbers bear them out, and of those for which only the label speaks."""
        labels = sorted(self._labels(), key=lambda label: not label.plain)[:_MOST_CANDIDATES]
        if not labels:
            return {}, {}
        suspects = [row for label in labels for row in label.rows.tolist()]
        unsuspected = self._others([*suspects, *self._with_gaps])
        top, bottom = self._run(labels, range(self.size)), self._run(labels, reversed(range(self.size)))[::-1]
        # Below a plain label, words such as "max" are summaries too.
        below = itertools.dropwhile(lambda label: not label.plain, bottom)
        at_ends = [label for label in top if label.plain]
        at_ends += [label for label in below if label.plain or label.text.strip().isalpha()]
        likely = [int(label.rows[0]) for label in labels if label in bottom or (label.plain and len(label.rows) == 1)]
        found: dict[int, str] = {}
        doubtful: dict[int, str] = {}
        for label in labels:
            named = label.column in (naming or ()) and label.plain
            closing = label.column in (*(self.first if naming is None else naming), _INDEX) and label in at_ends
            suggested = ((named or closing) and not self._right_or_wrong()) or self._among_numbered(label)
            # Many labels such as "north total" can only be subtotals, and trying more would take long.
            near_only = not label.plain and len(labels) > _FEW_CANDIDATES
            # The other suspects may be the rows of a class that is called "average".
            rest = [unsuspected] if near_only else [unsuspected, self._others([*likely, *label.rows.tolist()])]
            rows = dict.fromkeys(label.rows.tolist(), label.text.strip())
            if (
                self._towers(label)
                or any(self._adds_up(label, others, near_only=near_only, suggested=suggested) for others in rest)
                or (suggested and self._is_of_another_kind(label, unsuspected))
                or (suggested and self._is_a_tally(label, rest[-1]))
            ):
                found |= rows
            elif suggested:
                doubtful |= rows
        # Beside a summary that is borne out, a mean may be a little off, as a weighted one is.
        among = np.flatnonzero(unsuspected)
        for row, text in doubtful.items():
            near = statistic_named(text) == "mean" and all(column.is_near_mean(row, among) for column in self.numbers)
            if near and {row - 1, row + 1} & found.keys():
                found[row] = text
        return found, doubtful

    def bare(self, known: list[int]) -> list[int]:
        """Sums and means with no label, or with one that is not known."""
        gaps = [row for row in self._with_gaps if row not in known]
        others = self._others([*known, *gaps])
        enough, near_only = _CHANCE_WITH_GAPS / max(len(gaps), 1), len(gaps) > _FEW_CANDIDATES
        found = [
            row
            for row in gaps
            if self._sums_up(row, others, "sum", enough, near_only=near_only and row < self.size - 1)
        ]
        rest = np.flatnonzero(self._others([*known, *found]))
        if len(rest) < 6 or not self.numbers:
            return found
        largest = np.nan_to_num(np.abs(self.numbers[0].values[rest])).argmax()
        for tried in (rest[-2:], rest[-1:], rest[:1], rest[[largest]]):
            among = rest[~np.isin(rest, tried)]
            if all(
                chance_of_row(self.numbers, row, among, among, "sum", exact=True) <= _CHANCE_WITH_NEITHER
                for row in tried
            ):
                return [*found, *tried.tolist()]
        return found

    def beyond_the_others(self, known: list[int], *, scores: bool) -> tuple[list[int], list[int]]:
        """Last rows, whatever their labels, that cannot be of a kind with the others, and those that hardly can."""
        alien, doubtful, rest = [], [], np.flatnonzero(self._others(known))
        for row in rest[:-4:-1].tolist() if len(rest) > 8 and self.numbers else []:
            filled = [column for column in self.numbers if np.isfinite(column.values[row])]
            body, half = rest[:-3], len(self.numbers) / 2
            blanks = sum(blank(cells.values[row]) for cells in self.cells.values())
            mostly_blank = blanks >= len(self.cells) / 2 and any(column.towers(row, body) for column in filled)
            no_shares = scores and sum(column.is_no_share(row, body) for column in filled) > max(half, 1)
            no_shares = no_shares and _counts_or_ranks([column.values[row] for column in filled])
            if (mostly_blank and row in self._with_gaps) or no_shares:
                alien.append(row)
            elif scores and len(self.numbers) > 1 and sum(column.lies_outside(row, body) for column in filled) > half:
                doubtful.append(row)
        return alien, doubtful

    def _labels(self) -> Iterator[_Label]:
        for name, cells in self.cells.items():
            if _only_numbers(list(self.texts[name])):
                continue
            # Among numbers that name no row, a word may be a system's wrong answer, unless the row has gaps too.
            suspect = range(self.size) if name in self.worded or self._names_rows(name) else self._with_gaps
            statistics = statistics_among(self.texts[name])
            rows: dict[str, list[int]] = {}
            for row, value in enumerate(cells.values if statistics else ()):
                if isinstance(value, str) and value in statistics and row in suspect:
                    rows.setdefault(value, []).append(row)
            yield from (_Label(text, name, np.array(rows[text]), statistics[text]) for text in rows)

    def _right_or_wrong(self) -> bool:
        """All rows hold only 0 and 1, as no mean or total would. So a task is merely called "sum"."""
        return bool(self.numbers) and all(np.isin(column.values, (0, 1)).all() for column in self.numbers)

    def _names_rows(self, name: str) -> bool:
        named = named_like_id(name) or named_like_counter(name) or named_like_row_label(name)
        return named or name in (*self.first, _INDEX)

    def _others(self, rows: list[int]) -> Bools:
        others = np.ones(self.size, dtype=bool)
        others[rows] = False
        return others

    @functools.cached_property
    def _with_gaps(self) -> list[int]:
        """The rows that are blank in a column which nearly all others fill, and which names or sorts them."""
        rows: set[int] = set()
        for name in {*self.worded, *self.first}:
            blanks = list(itertools.filterfalse(str.strip, self.texts[name]))
            if name in self.table.packed and not blanks:
                continue
            column = self.table.column(name)
            gaps = np.flatnonzero(column.isna() | column.isin(blanks) if blanks else column.isna()).tolist()
            if len(gaps) <= min(self.size / 3, _MOST_CANDIDATES / 10):
                rows.update(gaps)
        return sorted(rows)

    def _run(self, labels: list[_Label], rows: Iterable[int]) -> list[_Label]:
        """The labels of these rows, up to the first row that has none."""
        by_row = {int(label.rows[0]): label for label in reversed(labels) if self._heads_numbers(label)}
        return [by_row[row] for row in itertools.takewhile(by_row.__contains__, rows)]

    def _heads_numbers(self, label: _Label) -> bool:
        """It occurs once, beside numbers and no other word."""
        if len(label.rows) > 1 or not self.numbers:
            return False
        beside = [self.cells[name].values[label.rows[0]] for name in self.worded if name != label.column]
        return all(map(blank, beside))

    def _among_numbered(self, label: _Label) -> bool:
        """A plain label among numbers, dates or ids such as q17."""
        if not (label.plain and self._names_rows(label.column)):
            return False
        texts = {str(value) for value in self.cells[label.column].values if not blank(value)}
        numbered = {text for text in texts if re.search(r"\d", text)}
        return len(numbered) >= max(3, len(label.rows)) and all(map(statistic_named, texts - numbered))

    def _towers(self, label: _Label) -> bool:
        """A first or last total far above all other rows. It need not add up, if rows were removed since."""
        if not label.plain or label.statistic != "sum" or label.rows.tolist() not in ([0], [self.size - 1]):
            return False
        among = np.flatnonzero(self._others(label.rows.tolist()))
        return any(column.towers(int(label.rows[0]), among) for column in self.numbers)

    def _is_of_another_kind(self, label: _Label, others: Bools) -> bool:
        """Most of its cells cannot be what the other rows hold, as with wins or ranks below fractions."""
        among = np.flatnonzero(others)
        return all(
            sum(column.is_of_another_kind(row, among) for column in self.numbers) >= max(len(self.numbers) / 2, 1)
            for row in label.rows.tolist()
        )

    def _is_a_tally(self, label: _Label, others: Bools) -> bool:
        is_named_so = label.statistic == "tally" or "rank" in label.text.casefold()
        return is_named_so and all(is_a_tally(self.numbers, row, np.flatnonzero(others)) for row in label.rows.tolist())

    def _adds_up(self, label: _Label, others: Bools, *, near_only: bool, suggested: bool) -> bool:
        """Every row with the label must, which the rows of a class do not."""
        # Words such as "max" and "all" are common, and every column has a largest cell.
        enough = _CHANCE_WITH_LABEL if label.plain else _CHANCE_WITH_GAPS
        if len(label.rows) > 3:
            enough = _CHANCE_WITH_MANY_LABELS
        if suggested:
            enough = _CHANCE_WITH_LABEL_AND_PLACE
        return all(
            self._sums_up(row, others, label.statistic, enough, label.column, near_only=near_only)
            for row in label.rows.tolist()
        )

    def _sums_up(
        self, row: int, others: Bools, statistic: str, enough: float, column: str | None = None, *, near_only: bool
    ) -> bool:
        ordinary = np.flatnonzero(others)
        return any(
            chance_of_row(self.numbers, row, summed, ordinary, statistic, exact=False) <= enough
            for summed in itertools.islice(self._summed(row, others, ordinary, column), 2 if near_only else None)
        )

    def _summed(self, row: int, others: Bools, ordinary: Ints, column: str | None) -> Iterator[Ints]:
        """What a row may sum up: the block above it or below it, all others, or those that share its other labels."""
        at = int(np.searchsorted(ordinary, row))
        for side in (ordinary[:at][::-1], ordinary[at:]):
            breaks = np.flatnonzero(np.abs(np.diff(side)) > 1)
            yield side[: breaks[0] + 1] if len(breaks) else side
        yield ordinary
        alike = others.copy()
        for name in self.worded:
            if name != column and not blank(self.cells[name].values[row]):
                alike &= self._codes[name] == self._codes[name][row]
        yield np.flatnonzero(alike)

    @functools.cached_property
    def _codes(self) -> dict[str, Ints]:
        return {name: Factor.of(map(str, self.cells[name].values)).codes for name in self.worded}


def _counts_or_ranks(values: list[float]) -> bool:
    """The ranks of k systems have the mean (k + 1) / 2."""
    return all(value == round(value) for value in values) or bool(abs(np.mean(values) - (len(values) + 1) / 2) < 0.05)


def _holds_numbers(cells: Cells) -> bool:
    if isinstance(cells.values, np.ndarray):
        return True
    head = [bare_score(str(value).strip()) for value in cells.values[:50] if not blank(value)]
    return sum(map(is_number, head)) > len(head) / 2


def _distinct_texts(cells: Cells) -> Collection[str]:
    """None are needed of a column of numbers alone, which has no label and no blank."""
    if isinstance(cells.values, np.ndarray) or cells.as_floats is not None:
        return set()
    if isinstance(cells.values, PackedTexts):
        return list(cells.values.factor.labels)
    return {value for value in cells.values if isinstance(value, str)}


def _only_numbers(values: list[str]) -> bool:
    """A quick way to pass over most columns."""
    try:
        np.asarray([value for value in values if value], dtype=float)
    except ValueError:
        return False
    return True
