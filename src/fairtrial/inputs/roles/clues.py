"""What the names and values of a run's columns show: which count its folds, seeds or attempts, and which its items."""

import re
import string
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from shlex import quote
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, count_distinct
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.column_names import Counted, counted_by, named_like_id, named_like_item, phrase_of
from fairtrial.inputs.observations import Origin

RERUNS = (Counted.RUN, Counted.REPEAT)
_FEWEST_CHANGES = 12
_OF_THE_RUN = re.compile(r"\b(time|timestamp|date|day|batch|chunk|shard|created|started|finished)\b")
"""Such columns follow the order of arrival, whatever that is."""


def values_in(run: Origin, name: str) -> Counter[str]:
    """How often each value occurs. Nothing, where the column is absent or has gaps."""
    if (levels := run.levels(name)) is None:
        return Counter()
    return Counter(
        {label: count for label, count in zip(levels.labels, levels.counts().tolist(), strict=True) if count}
    )


def counters_in(run: Origin, kinds: Collection[Counted] = tuple(Counted)) -> list[str]:
    """The columns with no role of their own that count such things, and more than one."""
    found = [name for name in (*run.keys, *run.roles.unused) if kind_of(run, name) in kinds]
    return [name for name in found if _counts(run, name)]


def kind_of(run: Origin, name: str) -> Counted | None:
    """By the column's name, or else by values such as Fold01, which caret and tidymodels write."""
    cells = None if counted_by(name) else run.take(np.arange(min(len(run), 1))).column(name)
    numbered = cells and re.fullmatch(r"(?i)(fold|repeat|seed)\W?_?\d+(\W\w+)?", str(cells.values[0]))
    return counted_by(numbered[1] if numbered else name)


def _counts(run: Origin, name: str) -> bool:
    levels = values_in(run, name)
    if "split" in name.casefold():
        # It may also be dev or test.
        return len(levels) > 1 and all(level[-1].isdigit() for level in levels)
    if counted_by(name) is Counted.ATTEMPT and name.casefold() != "trial":
        # A "sample" that never repeats is the item.
        return 1 < len(levels) < len(run)
    return len(levels) > 1


def item_column(runs: Sequence[Origin], offered: Iterable[str]) -> str | None:
    """Of those that are named like an item and that all runs fill alike, the one that tells most rows apart."""
    sizes = {}
    for name in offered:
        if not (named_like_id(name) or named_like_item(name)) or counted_by(name) not in (None, Counted.ATTEMPT):
            continue
        first, *others = (values_in(run, name).keys() for run in runs)
        if len(first) > 1 and all(len(levels & first) > len(first) / 2 for levels in others):
            sizes[name] = len(first)
    return max(sizes, key=lambda name: (counted_by(name) is None, sizes[name]), default=None)


def surely_items(run: Origin, name: str) -> bool:
    """Many values with a few rows each, and not a few subjects or tasks with many."""
    counts = values_in(run, name)
    balanced = named_like_id(name) and len(set(counts.values())) == 1 and len(counts) >= 10
    return len(counts) <= len(run) / 2 and (balanced or len(counts) ** 2 >= len(run))


def flags_for_folds(run: Origin) -> str:
    flags = (("--fold", Counted.FOLD), ("--run", Counted.RUN), ("--repeat", Counted.REPEAT))
    return " ".join(f"{flag} {quote(name)}" for flag, kind in flags for name in counters_in(run, [kind])[:1])


def completing_column(run: Origin, ids: Factor) -> str | None:
    """One that tells the rows of each id apart, as a subject does where ids count anew in each."""
    for name in run.roles.unused:
        if kind_of(run, name) is not None or (levels := run.levels(name)) is None:
            continue
        if 1 < count_distinct(levels.codes) <= len(run) / 2 and count_distinct(ids.codes, levels.codes) == len(run):
            return name
    return None


def only_numbers_rows(keys: Sequence[str]) -> bool:
    """The id is the unnamed first column that pandas writes, which a shuffled table may have had reset."""
    return len(keys) == 1 and keys[0].startswith("Unnamed")


def check_same_order(first: Origin, other: Origin) -> None:
    """Of two runs whose rows are to be paired as they stand."""
    if first.source is other.source and np.array_equal(first.rows, other.rows):  # type: ignore[arg-type]
        return
    for name in [name for name in first.roles.unused if name in other.roles.unused]:
        mine, theirs = first.column(name), other.column(name)
        if not mine or not theirs or mine.nested or re.search(r"(?i)rank|order|position", name):
            continue
        a, b = (Cells(list(map(str, cells.values)), cells.place) for cells in (mine, theirs))
        at = first_difference(a, b)
        if at is not None and len(set(a.values)) >= _telling(name, mine) and Counter(a.values) == Counter(b.values):
            remedy = f"Pass --id {name}" if len(set(a.values)) == len(a) else "Name the item's column with --id"
            raise InputError(
                f'{a.place(at)} has "{a.values[at]:.60}" and {b.place(at)} has "{b.values[at]:.60}": the same '
                f"values in another order, so rows cannot be paired by position. {remedy}, or sort both alike."
            )


def _telling(name: str, cells: Cells) -> int:
    """How many different values it takes. Two systems' own labels or marks may be equally many by chance."""
    if counted_by(name):
        return 2
    return 4 if named_like_id(name) or named_like_item(name) or cells.numeric_share() < 0.5 else 12


def first_difference(a: Cells, b: Cells) -> int | None:
    mine: Any = a.values.tolist() if isinstance(a.values, np.ndarray) else a.values
    theirs: Any = b.values.tolist() if isinstance(b.values, np.ndarray) else b.values
    return None if mine == theirs else next(at for at, (x, y) in enumerate(zip(mine, theirs, strict=True)) if x != y)


def sorted_by(run: Origin, ids: Factor | None) -> str | None:
    """What the rows are evidently sorted by, in words."""
    for name in run.source.columns if run.is_log else (*run.keys, *run.roles.unused):
        cells = None if _OF_THE_RUN.search(phrase_of(name)) else run.column(name)
        if cells is not None and _in_runs(Factor.of(map(str, cells.values)).codes):
            return f'"{name}"'
    if ids is not None and _in_runs(Factor.of(key.rstrip(string.digits) for key in ids.texts()).codes):
        return "the start of their ids"
    return None


def _in_runs(codes: Ints) -> bool:
    """Whether neighbours differ far less often than they would by chance."""
    counts = np.bincount(codes)
    expected = len(codes) - counts @ counts / len(codes)
    return bool(expected >= _FEWEST_CHANGES and np.count_nonzero(np.diff(codes)) < expected / 3)
