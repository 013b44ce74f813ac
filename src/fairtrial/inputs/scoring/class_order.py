"""Whether the columns of some probabilities belong to other classes than they were taken for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
_MOST_CLASSES, _FEWEST_TO_TELL = 2000, 6
_CLEARLY = 3.5
"""So many standard errors."""
_NEARLY_CONSTANT, _FAR_AHEAD = 0.01, 0.2


@dataclass(frozen=True)
class BestOrder:
    recall: float
    """The mean over the classes, in the order that fits best."""
    sentence: str | None = None
    """Where that is not the order that was taken."""
    seems_trained: bool = False


def about_other_orders(systems: Mapping[str, Sequence[BestOrder | None]], *, is_common_guess: bool) -> list[Notice]:
    """`is_common_guess`: the order was only assumed, and fits no system.

    An untrained network fits some order by chance. So a system that is far ahead of it in any order keeps its verdict.
    The score of one that seems trained is wrong as it stands, and so is every difference from it.
    """
    found = {name: best for name, runs in systems.items() for best in runs if best and best.sentence}
    if found and is_common_guess:
        raise InputError(
            f"{next(iter(found.values())).sentence} Give each true class as the number of its column from 0, or give "
            f"a frame whose columns are named by their classes. If the order is right, pass --accept {CLASS_ORDER}."
        )
    recalls = {name: min(best.recall if best else 0 for best in runs) for name, runs in systems.items()}
    notices = []
    for name, best in found.items():
        reach = math.inf if best.seems_trained else best.recall + _FAR_AHEAD
        rivals = [other for other in systems if other != name and recalls[other] < reach]
        message = f"{best.sentence} If it is a trained model, put them in the order of the classes."
        notice = Notice(CLASS_ORDER, message, concerns=tuple((name, other) for other in rivals))
        notices.append(notice if rivals or len(systems) == 1 else notice.as_note())
    return notices


def best_orders_if_sorted(truth: Any, outputs: Sequence[Cells]) -> dict[Cells, BestOrder | None]:
    """For scikit-learn's functions, which take the columns so. A function of the user's own may know better."""
    classes, codes = np.unique(truth, return_inverse=True)
    names, found = list(map(label_text, classes)), {}
    for cells in outputs:
        if width_of(cells) == len(names) and np.isfinite(numbers := cells.parsed()).all() and (numbers % 1).any():
            found[cells] = best_order(codes, numbers - numbers.min(), names, names, cells.place(0))
    return found


def best_order(
    truth: Ints, probabilities: Floats, classes: Sequence[str], columns: Sequence[str], place: str
) -> BestOrder | None:
    """The probabilities are in the order of `classes`, and were given in that of `columns`."""
    count = len(classes)
    if count > _MOST_CLASSES or probabilities.std(axis=0).max() < min(_NEARLY_CONSTANT, 0.1 / count):
        return None
    # Otherwise a common class would be picked throughout, whichever column it is in.
    picked = (probabilities / np.maximum(probabilities.mean(axis=0), 1e-12)).argmax(axis=1)
    order, weights = _fitted(truth, picked, count), 1 / np.bincount(truth)[truth]
    recall = float(np.average(order[picked] == truth, weights=weights))
    if (order[truth] == truth).all():
        return BestOrder(recall)
    # Each half of the items is judged by the order of the other.
    half, gains = np.zeros(len(truth), dtype=bool), -1.0 * (picked == truth)
    half[np.argsort(truth, kind="stable")[::2]] = True
    for own in (half, ~half):
        gains[own] += _fitted(truth[~own], picked[~own], count)[picked[own]] == truth[own]
    if gains @ weights <= _CLEARLY * np.linalg.norm(gains * weights):
        return BestOrder(recall)
    seeming = [classes[order[classes.index(name)]] for name in columns]
    sentence = (
        f"{place} and the other rows have columns that were taken for {listing(columns, 12)}, but fit "
        f"{listing(seeming, 12)} far better, with a balanced accuracy of {recall:.2f}."
    )
    return BestOrder(recall, sentence, _has_a_column_for_each(_counts(truth, picked, count)))


def _counts(truth: Ints, picked: Ints, count: int) -> Ints:
    """A row for each column that is picked, and a column for each true class."""
    return np.bincount(picked * count + truth, minlength=count**2).reshape(count, count)


def _has_a_column_for_each(counts: Ints) -> bool:
    """An untrained network sends several classes to one column, and so uses about two thirds of them.

    With a few classes it uses them all as often as not.
    """
    favourites = counts.argmax(axis=0)[counts.any(axis=0)]
    return len(np.unique(favourites)) >= max(_FEWEST_TO_TELL, min(len(favourites), 0.7 * len(favourites) + 3))


def _fitted(truth: Ints, picked: Ints, count: int) -> Ints:
    """The class of each column, for the highest mean recall. In a tie, a column keeps its class."""
    counts = _counts(truth, picked, count)
    recalls = counts / np.maximum(counts.sum(axis=0), 1) + 1e-9 * np.eye(count)
    if (recalls.argmax(axis=0) == np.arange(count)).all():
        return np.arange(count)
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(recalls, maximize=True)[1])
