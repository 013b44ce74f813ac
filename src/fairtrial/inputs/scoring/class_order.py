"""Whether the columns of some outputs belong to other classes, labels or targets than they were taken for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.core.seeds import generator
from fairtrial.core.wording import listing

_MOST_CLASSES, _SHORTEST_HORIZON = 2000, 4
_SOMEWHAT, _ABOVE_CHANCE, _CLEARLY = 1, 2.5, 3.5
"""So many standard errors."""
_NEARLY_CONSTANT = 0.01
_ENOUGH_ROWS, _MOST_PRODUCTS = 4000, 2 * 10**9


@dataclass(frozen=True, eq=False)
class Columns:
    """Those of one output, and what they were taken for."""

    kind: Literal["classes", "labels", "targets"]
    names: Sequence[str]
    """In the order in which they are scored, which `truth` and `given` are in too."""
    truth: Any
    given: Floats
    where: str
    written: Sequence[int] = ()
    """The place among the `names` of each column of the file, if they come in another order there."""
    assumed: bool = False
    """Neither a name nor a position says which is which, so that the order is a guess of ours."""

    def fit_far_better(self, order: Ints) -> str:
        places = [place for place in self.written or range(len(order)) if place < len(order)]
        taken, seeming = ([self.names[at] for at in own] for own in (places, order[places].tolist()))
        return (
            f"{self.where} and the other rows have columns that were taken for {listing(taken, 12)}, but fit "
            f"{listing(seeming, 12)} far better"
        )


@dataclass(frozen=True, eq=False)
class OtherOrder:
    """One that the data does not rule out."""

    order: Ints
    """For each column, the place where it would belong."""
    sentence: str | None = None
    """Where there is more to say against the given order than that it is not confirmed."""
    voids_the_score: bool = False
    """An untrained network fits some order by chance, and its score stands. That of a trained one is wrong."""


def other_order(columns: Columns, *, is_named: bool, by_log_loss: bool) -> OtherOrder | None:
    """Columns that the user has named are believed, unless another order is shown."""
    truth, given, count = columns.truth, columns.given, len(columns.names)
    if count > _MOST_CLASSES:
        sentence = f"{columns.where} has over {_MOST_CLASSES:,} columns without names, too many to check their order."
        return OtherOrder(np.arange(count), sentence, voids_the_score=True) if columns.assumed else None
    if columns.kind == "classes":
        if _are_class_shares(truth, given):
            return None
        truth = sparse.csr_array((np.ones(len(truth)), truth, np.arange(len(truth) + 1)), shape=given.shape)
        shown = _shown_for_classes(columns)
    else:
        rows = generator(0, "order of columns").permutation(len(truth))[: max(_ENOUGH_ROWS, _MOST_PRODUCTS // count**2)]
        truth, given = truth[rows, :count] * 1.0, given[rows, :count] * 1.0
        centre, scale = truth.mean(), max(np.abs(truth).max(), np.abs(given).max(), 1e-300)
        truth, given = (truth - centre) / scale, (given - centre) / scale
        shown = _shown_for_several(columns, truth, given)
    # An overconfident model has another best order by its log-loss than by its squared error.
    fitted = np.log(given.clip(np.finfo(float).eps)) if by_log_loss and columns.kind == "classes" else given
    if (shown and shown.voids_the_score) or (order := _closest(truth, fitted)) is None:
        return shown
    if shown:
        # It was found with all classes alike, so it may put a common one in the place of a rare one.
        return OtherOrder(order, shown.sentence)
    return None if is_named else _if_unconfirmed(columns, truth, given, order)


def _are_class_shares(truth: Ints, probabilities: Floats) -> bool:
    """Those of the other folds run against the truth. They hardly vary, repeat, and average to the shares."""
    spreads, shares = probabilities.std(axis=0), np.bincount(truth, minlength=probabilities.shape[1]) / len(truth)
    if spreads.max() > _NEARLY_CONSTANT or np.abs(probabilities.mean(axis=0) - shares).max() > spreads.max() / 10:
        return False
    return len(np.unique(probabilities[:, spreads.argmax()].round(12))) <= len(truth) / 2


def _shown_for_classes(columns: Columns) -> OtherOrder | None:
    truth, probabilities, count = columns.truth, columns.given, len(columns.names)
    # Otherwise a common class would be picked throughout, whichever column it is in.
    picked = (probabilities / np.maximum(probabilities.mean(axis=0), 1e-12)).argmax(axis=1)
    order, weights = _fitted(truth, picked, count), 1 / np.bincount(truth)[truth]
    if (order[truth] == truth).all():
        return None
    # Each half of the items is judged by the order of the other.
    half, gains = np.zeros(len(truth), dtype=bool), -1.0 * (picked == truth)
    half[np.argsort(truth, kind="stable")[::2]] = True
    for own in (half, ~half):
        gains[own] += _fitted(truth[~own], picked[~own], count)[picked[own]] == truth[own]
    if not _exceed(gains * weights, _CLEARLY):
        return None
    seems_trained, likeliest = _has_a_column_for_each(_counts(truth, picked, count)), probabilities.argmax(axis=1)
    if not seems_trained and (likeliest == truth).sum() > (order[likeliest] == truth).sum():
        return None
    recall = np.average(order[picked] == truth, weights=weights)
    sentence = f"{columns.fit_far_better(order)}, with a balanced accuracy of {recall:.2f}."
    return OtherOrder(order, sentence, seems_trained)


def _shown_for_several(columns: Columns, truth: Floats, given: Floats) -> OtherOrder | None:
    if columns.kind == "labels":
        # Otherwise a column would be put with the label that is as common, and not with the one that it predicts.
        truth, given = ((own - own.mean(axis=0)) / np.maximum(own.std(axis=0), 1e-12) for own in (truth, given))
    if (order := _closest(truth, given)) is None or not _exceed(_held_out_gains(truth, given), _CLEARLY):
        return None
    if columns.kind == "targets" and _may_lag(truth, given, order):
        return None
    seems_trained = _has_a_column_for_each(given.T @ (truth - truth.mean(axis=0)))
    return OtherOrder(order, f"{columns.fit_far_better(order)}.", seems_trained)


def _if_unconfirmed(columns: Columns, truth: Matrix, given: Floats, order: Ints) -> OtherOrder | None:
    """A weak model cannot show its order. Positions are believed unless something is amiss, and our guess never is."""
    if columns.kind == "targets" and _harms_a_target(truth, given, order, _ABOVE_CHANCE):
        return None
    gains = _held_out_gains(truth, given)
    beats_chance = _exceed((truth * (given - given.mean(axis=0))).sum(axis=1), _ABOVE_CHANCE)
    if columns.assumed and not beats_chance and _exceed(gains, _CLEARLY):
        return OtherOrder(order, f"{columns.fit_far_better(order)}.")
    return OtherOrder(order) if columns.assumed or gains.sum() > 0 or not beats_chance else None


def _closest(truth: Matrix, given: Floats) -> Ints | None:
    """The order that puts the highest numbers on the truth, unless that is the given one."""
    order = _assigned((truth.T @ given).T)
    return None if (order == np.arange(len(order))).all() else order


def _held_out_gains(truth: Matrix, given: Floats) -> Floats:
    """Each half of the items is judged by the order of the other."""
    half, gains = np.arange(len(given)) % 2 == 0, np.zeros(len(given))
    for own in (half, ~half):
        if (order := _closest(truth[~own], given[~own])) is not None:
            gains[own] = (truth[own] * (given[own][:, order.argsort()] - given[own])).sum(axis=1)
    return gains


def _exceed(terms: Floats, errors: float) -> bool:
    """Whether their sum is above 0 by so many standard errors."""
    return bool(terms.sum() > errors * np.linalg.norm(terms))


def _harms_a_target(truth: Floats, given: Floats, order: Ints, errors: float) -> bool:
    """The true order harms none. The best one for a forecast that lags does."""
    losses = (given[:, order.argsort()] - truth) ** 2 - (given - truth) ** 2
    return any(_exceed(own, errors) for own in losses.T)


def _may_lag(truth: Floats, given: Floats, order: Ints) -> bool:
    """Over many steps, such a forecast is also of use as it stands."""
    moved = order != np.arange(len(order))
    before, after = (((own - truth) ** 2)[:, moved].mean() for own in (given, given[:, order.argsort()]))
    is_of_use = before < truth.var(axis=0)[moved].mean() and after > before / 2
    return bool(is_of_use and moved.sum() >= _SHORTEST_HORIZON) or _harms_a_target(truth, given, order, _SOMEWHAT)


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
