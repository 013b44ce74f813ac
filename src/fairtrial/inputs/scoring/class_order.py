"""Whether the columns of some outputs belong to other classes, labels or targets than they were taken for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.seeds import generator
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.lists import width_of

CLASS_ORDER = "class-order"
_MOST_CLASSES, _SHORTEST_HORIZON = 2000, 4
_SOMEWHAT, _CLEARLY = 1, 3.5
"""So many standard errors."""
_NEARLY_CONSTANT, _FAR_AHEAD = 0.01, 0.2
_FEWEST_ROWS, _ENOUGH_ROWS = 10, 4000


@dataclass(frozen=True)
class BestOrder:
    fit: float
    """In the order that fits best: the mean recall of the classes, or the share of the variance that is explained."""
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
    fits = {name: min(best.fit if best else 0 for best in runs) for name, runs in systems.items()}
    notices = []
    for name, best in found.items():
        reach = math.inf if best.seems_trained else best.fit + _FAR_AHEAD
        rivals = [other for other in systems if other != name and fits[other] < reach]
        message = f"{best.sentence} If it is a trained model, put them in the order of the reference."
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
    sentence = f"{_taken_for(place, columns, seeming)}, with a balanced accuracy of {recall:.2f}."
    return BestOrder(recall, sentence, _has_a_column_for_each(_counts(truth, picked, count)))


def best_order_of_several(
    truth: Floats, given: Floats, names: Sequence[str], output: Cells, *, are_labels: bool
) -> BestOrder | None:
    """Each has a column for each label or number. An `output` that lists its labels has no order to mistake."""
    if len(names) > _MOST_CLASSES or len(truth) < _FEWEST_ROWS:
        return None
    rows = generator(0, "order of columns").permutation(len(truth))[:_ENOUGH_ROWS]
    truth, given = truth[rows] * 1.0, given[rows] * 1.0
    if are_labels:
        # Otherwise a column would be put with the label that is as common, and not with the one that it predicts.
        truth, given = ((own - own.mean(axis=0)) / np.maximum(own.std(axis=0), 1e-12) for own in (truth, given))
    else:
        centre, scale = truth.mean(), max(np.abs(truth).max(), np.abs(given).max(), 1e-300)
        truth, given = (truth - centre) / scale, (given - centre) / scale
    as_given = np.arange(len(names))
    order = as_given if width_of(output) is None else _assigned(given.T @ truth)
    fit = 1 - float(((given - truth[:, order]) ** 2).mean() / max(truth.var(axis=0).mean(), 1e-300))
    if (order == as_given).all():
        return BestOrder(fit)
    if not are_labels and _may_lag(truth, given, order):
        return BestOrder(fit)
    # Each half of the items is judged by the order of the other.
    half, (before, after) = np.arange(len(truth)) % 2 == 0, np.zeros((2, len(truth)))
    for own in (half, ~half):
        other = _assigned(given[~own].T @ truth[~own])
        for losses, columns in ((before, as_given), (after, other)):
            losses[own] = ((given[own] - truth[own][:, columns])[:, other != as_given] ** 2).sum(axis=1)
    gains = before - after
    if gains.sum() <= _CLEARLY * np.linalg.norm(gains):
        return BestOrder(fit)
    sentence = _taken_for(output.place(0), names, [names[at] for at in order.tolist()])
    return BestOrder(fit, f"{sentence}.", _has_a_column_for_each(given.T @ (truth - truth.mean(axis=0))))


def _may_lag(truth: Floats, given: Floats, order: Ints) -> bool:
    """A forecast that lags fits another order too. But then some column fits worse, or it is of use as it stands."""
    moved = order != np.arange(len(order))
    before, after = (((given - own) ** 2)[:, moved] for own in (truth, truth[:, order]))
    if ((after - before).sum(axis=0) > _SOMEWHAT * np.linalg.norm(after - before, axis=0)).any():
        return True
    is_of_use = before.mean() < truth.var(axis=0)[moved].mean() and after.mean() > before.mean() / 2
    return bool(is_of_use and moved.sum() >= _SHORTEST_HORIZON)


def _taken_for(place: str, columns: Sequence[str], seeming: Sequence[str]) -> str:
    return (
        f"{place} and the other rows have columns that were taken for {listing(columns, 12)}, but fit "
        f"{listing(seeming, 12)} far better"
    )


def _counts(truth: Ints, picked: Ints, count: int) -> Ints:
    """A row for each column that is picked, and a column for each true class."""
    return np.bincount(picked * count + truth, minlength=count**2).reshape(count, count)


def _has_a_column_for_each(fits: Ints | Floats) -> bool:
    """An untrained network sends several classes to one column, and so uses about two thirds of them."""
    favourites = fits.argmax(axis=0)[fits.any(axis=0)]
    return len(np.unique(favourites)) >= min(len(favourites), 0.7 * len(favourites) + 3)


def _fitted(truth: Ints, picked: Ints, count: int) -> Ints:
    """The class of each column, for the highest mean recall."""
    counts = _counts(truth, picked, count)
    return _assigned(counts / np.maximum(counts.sum(axis=0), 1))


def _assigned(fits: Floats) -> Ints:
    """For each row of `fits` a column of its own, so that their sum is highest. In a tie, the order stays."""
    fits = fits + 1e-9 * max(np.abs(fits).max(), 1e-9) * np.eye(len(fits))
    if (fits.argmax(axis=0) == np.arange(len(fits))).all():
        return np.arange(len(fits))
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(fits, maximize=True)[1])
