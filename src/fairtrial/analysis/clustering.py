"""Evidence that items are not independent: their differences cluster by a column, or follow each other in time."""

import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from shlex import quote

import numpy as np

from fairtrial.analysis.dependence import Estimand, Grouped, Uncertainty, allowing_for, blocks_in_time, by_groups
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.item_parts import parts_of
from fairtrial.analysis.metric_drafts import WHOLE, Drafts
from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import combined, count_distinct, first_rows, renumbered
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.inputs.folds import groups_parted
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.possible_groups import PossibleGroups
from fairtrial.stats.dependence import clustering_p, persistence_p

_LEVELS = {12: 0.15, 6: 0.3, 4: 0.5, 0: 0.6}
"""Of the check for groups, from so many on. They keep the false alarms of a missed clustering near alpha."""
_OF_FIXED_PARTS = {5: 0.1, 0: 0.05}
_OF_ANY_FIELD = 0.15
"""A number in an item's id is mostly no group at all."""
_IN_TIME, _SURELY = 0.1, 0.01
_LONG_BLOCK, _FEWEST_BLOCKS = 4, 6


def level_for(groups: PossibleGroups, among: Collection[PossibleGroups] = ()) -> float:
    """Below which p-value these groups are taken to matter. `among` are all columns that are looked at.

    Columns that may be harmless share twice their level at most. A sample is no less of a danger beside others.
    """
    levels = _OF_FIXED_PARTS if groups.are_fixed_parts else _LEVELS
    level = next(level for fewest, level in levels.items() if groups.count >= fewest)
    if groups.are_individuals:
        return level
    if groups.part is not None and groups.part.column is not None:
        level = min(level, _OF_ANY_FIELD)
    others = sum(
        one is not groups and one.are_fixed_parts == groups.are_fixed_parts and not one.are_individuals for one in among
    )
    return level / (1 + others / 2)


class ItemChecks:
    """The parts of all systems on one metric, and checks of each system and each pair at once."""

    def __init__(self, panel: Panel, *, may_be_restated: bool = True) -> None:
        parts, self._may_be_restated = parts_of(panel), may_be_restated
        self._panel, self._names = panel, list(parts)
        self._rows = np.array(list(parts.values())).reshape(len(parts), len(panel.places_among_all))

    def clustered(self, labels: Ints, level: float) -> set[Estimand]:
        """Those whose parts cluster by these labels of all items, beyond what the panel's own groups explain."""
        panel = self._panel
        groups = renumbered(labels[panel.places_among_all])
        # An item that several passes of a cross-validation have tested is still one item.
        of_passes = None if panel.folding is None else panel.folding.items
        units = panel.unit_of_each if of_passes is None or panel.sampling.groups is not None else of_passes
        cells = renumbered(combined(units, groups))
        means = self._sums(cells) / np.bincount(cells)
        means -= means.mean(axis=1, keepdims=True)
        of_cells = groups[first_rows(cells)]
        sums = np.array([np.bincount(of_cells, row) for row in means]) / np.sqrt(np.bincount(of_cells))
        between, total, count = _products(sums, sums), _products(means, means), sums.shape[1]
        p = clustering_p(between, total, count - 1, means.shape[1] - count)
        if count == 3 and self._may_be_restated:
            # Three values that leave nothing of a difference unexplained only say who won the item.
            p[between > (1 - 1e-9) * total] = 1
        return self._subjects(p < level)

    def follow_each_other(self, times: Ints) -> bool:
        """Whether any difference does, from one time to the next or within one. A lone system's scores stand in."""
        steps = np.unique(times[self._panel.places_among_all], return_inverse=True)[1]
        series = self._sums(steps)
        p = persistence_p(_products(series[:, 1:], series[:, :-1]), _products(series, series), series.shape[1])
        size = min(len(self._names), 2)
        level = _IN_TIME / max(math.comb(len(self._names), 2), 1)
        return any(len(found) == size for found in self._subjects(p < level) | self.clustered(times, level / 2))

    def _sums(self, codes: Ints) -> Floats:
        return np.array([np.bincount(codes, row) for row in self._rows], dtype=float).reshape(
            len(self._rows), codes.max() + 1
        )

    def _subjects(self, shown: Bools) -> set[Estimand]:
        return {frozenset((self._names[a], self._names[b])) for a, b in np.argwhere(shown)}


def _products(left: Floats, right: Floats) -> Floats:
    """Sums of products: on the diagonal for each row, and off it for the difference of two rows."""
    products = left @ right.T
    own = np.diag(products).copy()
    found = own[:, None] + own - products - products.T
    # What is left of two equal rows is rounding error.
    found[np.abs(found) < 1e-12 * np.abs(own[:, None] + own)] = 0
    np.fill_diagonal(found, own)
    return np.asarray(found)


def grouping_doubt(
    column: str, groups: PossibleGroups, *, takes_by: bool = True, takes_pattern: bool = True, such_as: str = "speakers"
) -> Notice:
    # Few groups are doubted on slight evidence.
    surely = "seem to" if level_for(groups) <= min(_LEVELS.values()) else "may"
    remedy, fixed = f"Pass --group {quote(column)}", ""
    if (part := groups.part) is None:
        if takes_by and groups.count <= len(groups.codes) / 2:
            fixed = f"; or --by {quote(column)} if they are fixed parts, as the subjects of a benchmark are"
    elif takes_pattern and part.column is not None:
        remedy = f"Pass --group {quote(part.column)} --group-pattern {quote(part.pattern)}"
    else:
        remedy = "Give that part a column, and name it with --group,"
    return Notice(
        "groups-suspected",
        f"The results {surely} cluster by {_named(column, groups)}, and what is withheld may not hold for other values "
        f"of it. {remedy} if its {groups.count:,} values are a sample, as {such_as} are{fixed}.",
    )


def _named(column: str, groups: PossibleGroups) -> str:
    if (part := groups.part) is None:
        return f'"{column}"'
    whole = "the names" if part.column is None else f'"{part.column}"'
    return f'a part of {whole}, such as "{part.example}"'


def if_grouped(
    doubt: Notice, design: Design[Grouped], labels: Ints, shown: Callable[[Grouped], Collection[Estimand] | None]
) -> OtherReading[Grouped]:
    """`shown` gives the systems and pairs of a metric that cluster by these labels, or None for all of them."""

    def redrafted(found: Drafts[Grouped]) -> Iterator[Drafts[Grouped]]:
        subjects = shown(found.panels[WHOLE])
        if subjects is not None and not any(len(one) == 2 or found.judging.claims for one in subjects):
            return

        def spreads(panel: Grouped, draft: Draft, judging: Judging) -> dict[Estimand, Uncertainty]:
            every = by_groups(design, labels)(panel, draft, judging)
            return {key: spread for key, spread in every.items() if subjects is None or key in subjects}

        # A column by which nothing can be grouped is no other reading.
        with contextlib.suppress(InputError):
            yield allowing_for([spreads], found)

    return OtherReading(doubt, redrafted)


def of_column(reading: OtherReading[Grouped], column: str, groups: PossibleGroups) -> OtherReading[Grouped]:
    return dataclasses.replace(reading, fixed_part=column) if groups.are_fixed_parts else reading


def if_dates_matter(
    design: Design[Grouped],
    column: str,
    times: Ints,
    shown: Callable[[Grouped, Ints, float], Collection[Estimand] | None],
) -> Iterator[OtherReading[Grouped]]:
    """For a design that has no test in time. Blocks of time stand in as groups, which `shown` checks at some level."""
    message = (
        f'The results of neighbours in "{column}" are alike, which this design cannot allow for. '
        "Give --group a column of longer spans of time."
    )

    def in_blocks(blocks: Ints) -> OtherReading[Grouped]:
        level = level_for(PossibleGroups(blocks, count_distinct(blocks)))
        doubt = Notice("time-order", message, kind="withhold")
        return if_grouped(doubt, design, blocks, lambda panel: shown(panel, blocks, level))

    yield in_blocks(short := blocks_in_time(times))
    # A spell may outlast a block.
    if short.max() >= _FEWEST_BLOCKS * _LONG_BLOCK:
        yield in_blocks(short * (short.max() // _LONG_BLOCK + 1) // (short.max() + 1))


def clustered_in(panel: Panel, labels: Ints, level: float) -> set[Estimand]:
    return ItemChecks(panel).clustered(labels, level)


def groups_across_folds(panel: Panel, columns: Mapping[str, PossibleGroups]) -> Iterator[Notice]:
    """No test mends folds whose models were trained on the groups that they were tested on."""
    parted = [name for name, one in columns.items() if groups_parted(panel.folding, one.codes[panel.places_among_all])]
    if not parted:
        return
    checks = ItemChecks(panel)
    for name in parted:
        if any(len(one) == 2 for one in checks.clustered(columns[name].codes, _SURELY / len(panel.systems) ** 2)):
            fixed = "" if columns[name].part else f"; or pass --by {quote(name)} if its values are fixed parts"
            yield Notice(
                "groups-suspected",
                f"The differences cluster by {_named(name, columns[name])}, and the folds part its values. "
                f"Make the folds from whole groups{fixed}.",
            )


def if_columns_are_groups(
    design: Design[Panel], columns: Mapping[str, PossibleGroups], *, takes_by: bool = True
) -> list[OtherReading[Panel]]:
    """`columns` have no role, and give each item one of three labels or more."""
    parts = functools.lru_cache(maxsize=1)(ItemChecks)

    def reading(name: str, groups: PossibleGroups) -> OtherReading[Panel]:
        doubt, level = grouping_doubt(name, groups, takes_by=takes_by), level_for(groups, columns.values())
        found = if_grouped(doubt, design, groups.codes, lambda panel: parts(panel).clustered(groups.codes, level))
        return of_column(found, name, groups)

    return list(itertools.starmap(reading, columns.items()))
