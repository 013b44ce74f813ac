"""Numbered attempts that may be whole runs: a column such as "trial" is either, and only runs differ on all items."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from shlex import quote
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from fairtrial.analysis.dependence import Estimand, Uncertainty, allowing_for, widened_each
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.item_parts import has_parts, parts_of
from fairtrial.analysis.raters import item_weights, places_among_all, rating_shares, widened_as_the_mean
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.factor import ABSENT, renumbered
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.observations import Observations, Ratings
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.traits import labels_at
from fairtrial.stats.inference import satterthwaite

_WITH_ONE_DF, _IF_NAMED_ATTEMPTS = 0.65, 0.02
"""The level of the check, which falls with the root of its degrees of freedom. A few runs show little."""


class _Spread(NamedTuple):
    """The variance of a system's score, from its whole attempts and from the attempts at each item."""

    whole: float
    by_chance: float
    df: int

    @classmethod
    def of(cls, parts: Floats, items: Ints, numbers: Ints) -> "_Spread":
        """`parts` add up to the score."""
        items, numbers = renumbered(items), renumbered(numbers)
        tries, count = np.bincount(items)[items], int(numbers.max(initial=0)) + 1
        within = parts - np.bincount(items, parts)[items] / tries
        whole = np.sum(np.bincount(numbers, within) ** 2) * count / max(count - 1, 1)
        return cls(float(whole), float(within**2 @ (tries / np.maximum(tries - 1, 1))), count - 1)


_Spreads: TypeAlias = Callable[[Panel], Mapping[str, _Spread]]


def if_attempts_are_runs(found: Observations, grids: Sequence[Grid]) -> Iterator[OtherReading[Panel]]:
    if (column := found.unexplained_counter) is None:
        return
    if found.roles.repeated == "averaged":
        of_systems, widened = _of_averages(found.attempts, grids), widened_as_the_mean
    else:
        of_systems, widened = _of_rows(column, grids), widened_each
    level = _WITH_ONE_DF if found.roles.samples_may_be_runs else _IF_NAMED_ATTEMPTS

    def spreads(panel: Panel, draft: Draft, _: Judging) -> dict[Estimand, Uncertainty]:
        each = of_systems(panel)
        return widened(
            panel, draft, lambda key, own: _as_runs(own, [each[name] for name in key if name in each], level)
        )

    message = (
        f'The values of "{column}" may differ as whole runs do, and what is withheld may not hold for other runs. '
        f"Pass --run {quote(column)} if they are runs, or --samples if they are attempts at each item."
    )
    yield OtherReading(Notice("groups-suspected", message), lambda drafts: [allowing_for([spreads], drafts)])


def _as_runs(own: Uncertainty, systems: Sequence[_Spread], level: float) -> Uncertainty | None:
    """None without a sign of it."""
    by_chance, varying = sum(one.by_chance for one in systems), [(one.whole, one.df) for one in systems if one.df]
    if not by_chance:
        return None
    df = satterthwaite([(one.by_chance, one.df) for one in systems if one.df])[1]
    if special.chdtrc(df, df * sum(whole for whole, _ in varying) / by_chance) >= level / math.sqrt(df):
        return None
    se, df = satterthwaite([(max(own.variance - by_chance, 0), own.df), *varying])
    return Uncertainty(se**2, df)


def _of_averages(attempts: Sequence[Ratings], grids: Sequence[Grid]) -> _Spreads:
    def spreads(panel: Panel) -> dict[str, _Spread]:
        found, weights = {}, item_weights(panel, grids)
        for own, items in zip(attempts, places_among_all(attempts, grids), strict=True):
            if panel.key in own.scores:
                kept, shares = rating_shares(own.scores[panel.key], items, weights)
                found[own.system] = _Spread.of(shares * own.scores[panel.key][kept], items[kept], own.rater.codes[kept])
        return found

    return spreads


def _of_rows(column: str, grids: Sequence[Grid]) -> _Spreads:
    """Outputs cannot be averaged, so each attempt has a row of its own."""

    def spreads(panel: Panel) -> dict[str, _Spread]:
        grid, rows = grids[0], panel.places_among_all
        if len(grids) > 1 or grid.item is None or not has_parts(panel):
            return {}
        numbers = labels_at(grid.origins[0], column, grid.rows).codes - ABSENT
        return {name: _Spread.of(own, grid.item.codes[rows], numbers[rows]) for name, own in parts_of(panel).items()}

    return spreads
