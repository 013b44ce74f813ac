"""Scores that are written with their spread, as in 73.0 ± 1.2."""

import re

from fairtrial.files.values.cells import Cells

_SPREAD = re.compile(r"\d[%*$\s]*(?:±|\+/?-|\\pm\$?) ?([\d.,]+)")


def spread_in(value: object) -> str | None:
    """What follows the ±, in the unit of the score."""
    found = _SPREAD.search(str(value))
    return found and found[1] + "%" * ("%" in found.string)


def has_spreads(cells: Cells) -> bool:
    return any(map(spread_in, cells.values[:200]))
