"""Whether a learner still gives what it gave. No key can hold the files, settings and services that its code reads."""

import itertools
from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Fit

_MOST_REFITS = 4
_CHANCE_MARGIN = 1.5
"""How much further a stored fit may lie from fresh ones than these lie from each other."""


def still_holds(stored: Fit, fresh: Sequence[Fit]) -> bool | None:
    """From fresh fits of the same job. None asks for one more.

    One that equals the stored fit settles it. Further ones show whether the learner answers at random, in which case
    the stored fit need only be as near to them as they are to each other.
    """
    nearest = min(_distance(stored, fit) for fit in fresh)
    if nearest == 0:
        return True
    if len(fresh) == 1:
        return None
    chance = max(itertools.starmap(_distance, itertools.combinations(fresh, 2)))
    if nearest <= _CHANCE_MARGIN * chance < np.inf:
        return True
    return False if chance == 0 or len(fresh) == _MOST_REFITS else None


def _distance(a: Fit, b: Fit) -> float:
    """Rounding errors, which differ from one processor to the next, count as nothing."""
    first, second = _answers(a), _answers(b)
    if first.shape != second.shape:
        return np.inf
    return float(np.abs(first - second)[~np.isclose(first, second, rtol=1e-9, atol=1e-12)].sum())


def _answers(fit: Fit) -> Floats:
    items = fit.items
    parts = [np.ravel(part) for part in (items.predicted, items.probabilities, items.scores) if part is not None]
    return np.concatenate([*parts, *map(_answers, fit.variants)], dtype=float)
