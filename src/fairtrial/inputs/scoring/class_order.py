"""Whether the columns of some probabilities belong to other classes than they were taken for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.lists import width_of

CLASS_ORDER = "class-order"
_MOST_CLASSES = 2000
_CLEARLY = 3.5
"""So many standard errors."""
_NEARLY_CONSTANT = 0.01


def about_other_orders(systems: Mapping[str, Sequence[str | None]], *, is_common_guess: bool) -> list[Notice]:
    """From what `other_order` said of each run. `is_common_guess`: the order was only assumed, and fits no system."""
    found = {name: other for name, runs in systems.items() for other in runs if other}
    if found and is_common_guess:
        raise InputError(
            f"{next(iter(found.values()))} Give each true class as the number of its column from 0, or give a "
            f"frame whose columns are named by their classes. If the order is right, pass --accept {CLASS_ORDER}."
        )
    return [
        Notice(CLASS_ORDER, f"{other} Put them in the order of the classes.", concerns=((name,),))
        for name, other in found.items()
    ]


def other_orders_than_sorted(truth: Any, outputs: Sequence[Cells]) -> dict[Cells, str | None]:
    """For scikit-learn's functions, which take the columns so. A function of the user's own may know better."""
    classes, codes = np.unique(truth, return_inverse=True)
    names, found = list(map(label_text, classes)), {}
    for cells in outputs:
        if width_of(cells) == len(names) and np.isfinite(numbers := cells.parsed()).all() and (numbers % 1).any():
            found[cells] = other_order(codes, numbers - numbers.min(), names, names, cells.place(0))
    return found


def other_order(
    truth: Ints, probabilities: Floats, classes: Sequence[str], columns: Sequence[str], place: str
) -> str | None:
    """A sentence on it. The probabilities are in the order of `classes`, and were given in that of `columns`."""
    if (order := _better_order(truth, probabilities)) is None:
        return None
    seeming = [classes[order[classes.index(name)]] for name in columns]
    return (
        f"{place} and the other rows have columns that were taken for {listing(columns, 12)}, but fit "
        f"{listing(seeming, 12)} far better."
    )


def _better_order(truth: Ints, probabilities: Floats) -> Ints | None:
    """The class of each column. Each half of the items is judged by the order of the other."""
    count = probabilities.shape[1]
    if count > _MOST_CLASSES or probabilities.std(axis=0).max() < min(_NEARLY_CONSTANT, 0.1 / count):
        return None
    # Otherwise a common class would be picked throughout, whichever column it is in.
    picked = (probabilities / np.maximum(probabilities.mean(axis=0), 1e-12)).argmax(axis=1)
    order = _fitted(truth, picked, count)
    if (order[truth] == truth).all():
        return None
    half, gains = np.zeros(len(truth), dtype=bool), -1.0 * (picked == truth)
    half[np.argsort(truth, kind="stable")[::2]] = True
    for own in (half, ~half):
        gains[own] += _fitted(truth[~own], picked[~own], count)[picked[own]] == truth[own]
    gains /= np.bincount(truth)[truth]
    return order if gains.sum() > _CLEARLY * np.linalg.norm(gains) else None


def _fitted(truth: Ints, picked: Ints, count: int) -> Ints:
    """The order with the highest mean recall. In a tie, a column keeps its class."""
    counts = np.bincount(picked * count + truth, minlength=count**2).reshape(count, count)
    recalls = counts / np.maximum(counts.sum(axis=0), 1) + 1e-9 * np.eye(count)
    if (recalls.argmax(axis=0) == np.arange(count)).all():
        return np.arange(count)
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(recalls, maximize=True)[1])
