"""How much each item counts in a score."""

from collections.abc import Callable

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError


def checked_weights(weights: Floats, place: Callable[[int], str]) -> Floats:
    if (weights < 0).any():
        row = int((weights < 0).argmax())
        raise InputError(f"{place(row)} has the weight {weights[row]:g}. A weight must be 0 or more.")
    if not weights.any():
        raise InputError(f"{place(0)} and all others have the weight 0, so no row would count. Check the column.")
    return weights
