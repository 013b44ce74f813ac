"""Whether the columns of some outputs belong to other classes, labels or targets than they were taken for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.seeds import generator
from fairtrial.core.wording import listing
from fairtrial.files.values.cells import Cells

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
    output: Cells
    places: Sequence[int]
    """For each column of the `output`, its place in that order. Those past the `names` are never moved."""
    assumed: bool = False
    """Neither a name nor a position says which is which, so that the order is a guess of ours."""

    def sources(self, order: Ints) -> list[int]:
        """For each column, the one that belongs there, if what is scored in each place is for that of `order`."""
        given_at = {place: column for column, place in enumerate(self.places)}
        moved = dict(zip(order.tolist(), range(len(order)), strict=True))
        return [given_at[moved.get(place, place)] for place in self.places]

    def fit_far_better(self, order: Ints) -> str:
        places = [place for place in self.places if place < len(order)]
        taken, seeming = ([self.names[at] for at in own] for own in (places, order[places].tolist()))
        return (
            f"{self.output.place(0)} and the other rows have columns that were taken for {listing(taken, 12)}, but fit "
            f"{listing(seeming, 12)} far better"
        )


@dataclass(frozen=True)
class OtherOrder:
    """One that the data does not rule out."""

    sources: Sequence[int] = ()
    """For each column, the one that would belong there."""
    sentence: str | None = None
    """Where there is more to say against the given order than that it is not confirmed."""
    voids_the_score: bool = False
    """An untrained network fits some order by chance, and its score stands. That of a trained one is wrong."""


def other_order(columns: Columns) -> OtherOrder | None:
    return _of_classes(columns) if columns.kind == "classes" else _of_several(columns)


def _of_classes(columns: Columns) -> OtherOrder | None:
    truth, probabilities, count = columns.truth, columns.given, columns.given.shape[1]
    if _are_class_shares(probabilities):
        return None
    if count > _MOST_CLASSES:
        return _unchecked(columns)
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
    if _exceed(gains * weights, _CLEARLY):
        recall = np.average(order[picked] == truth, weights=weights)
        sentence = f"{columns.fit_far_better(order)}, with a balanced accuracy of {recall:.2f}."
        return OtherOrder(columns.sources(order), sentence, _has_a_column_for_each(_counts(truth, picked, count)))
    hits = (picked == truth) - np.bincount(picked, minlength=count)[truth] / len(truth)
    return _if_unconfirmed(columns, order, gains * weights, hits * weights)


def _are_class_shares(probabilities: Floats) -> bool:
    """Those of the other folds hardly vary, and run against the truth. Cosines hardly vary too, but seldom repeat."""
    spreads = probabilities.std(axis=0)
    is_flat = spreads.max() < min(_NEARLY_CONSTANT, 0.1 / len(spreads))
    return bool(is_flat and len(np.unique(probabilities[:, spreads.argmax()].round(12))) <= len(probabilities) / 2)


def _of_several(columns: Columns) -> OtherOrder | None:
    truth, count, are_labels = columns.truth, len(columns.names), columns.kind == "labels"
    if count > _MOST_CLASSES:
        return _unchecked(columns)
    rows = generator(0, "order of columns").permutation(len(truth))[: max(_ENOUGH_ROWS, _MOST_PRODUCTS // count**2)]
    truth, given = truth[rows, :count] * 1.0, columns.given[rows, :count] * 1.0
    if are_labels:
        # Otherwise a column would be put with the label that is as common, and not with the one that it predicts.
        truth, given = ((own - own.mean(axis=0)) / np.maximum(own.std(axis=0), 1e-12) for own in (truth, given))
    else:
        centre, scale = truth.mean(), max(np.abs(truth).max(), np.abs(given).max(), 1e-300)
        truth, given = (truth - centre) / scale, (given - centre) / scale
    as_given, order = np.arange(count), _assigned(given.T @ truth)
    if (order == as_given).all():
        return None
    # Each half of the items is judged by the order of the other.
    half, gains = np.arange(len(truth)) % 2 == 0, np.zeros(len(truth))
    for own in (half, ~half):
        other = _assigned(given[~own].T @ truth[~own])
        gains[own] = (given[own] * (truth[own][:, other] - truth[own])).sum(axis=1)
    centred = truth - truth.mean(axis=0)
    if _exceed(gains, _CLEARLY) and (are_labels or not _may_lag(truth, given, order)):
        sentence = f"{columns.fit_far_better(order)}."
        return OtherOrder(columns.sources(order), sentence, _has_a_column_for_each(given.T @ centred))
    return _if_unconfirmed(columns, order, gains, ((given - given.mean(axis=0)) * centred).sum(axis=1))


def _if_unconfirmed(columns: Columns, order: Ints, gains: Floats, hits: Floats) -> OtherOrder | None:
    """For each item, what it `gains` by another order, and by how much its `hits` in this one exceed chance.

    A weak model cannot show its order. So the user's is believed unless something is amiss, and our guess never is.
    """
    is_in_doubt = columns.assumed or gains.sum() > 0 or not _exceed(hits, _ABOVE_CHANCE)
    return OtherOrder(columns.sources(order)) if is_in_doubt else None


def _unchecked(columns: Columns) -> OtherOrder | None:
    sentence = (
        f"{columns.output.place(0)} has over {_MOST_CLASSES:,} columns without names, too many to check their order."
    )
    return OtherOrder(sentence=sentence, voids_the_score=True) if columns.assumed else None


def _exceed(terms: Floats, errors: float) -> bool:
    """Whether their sum is above 0 by so many standard errors."""
    return bool(terms.sum() > errors * np.linalg.norm(terms))


def _may_lag(truth: Floats, given: Floats, order: Ints) -> bool:
    """A forecast that lags fits another order too. But then some target fits worse, or it is of use as it stands."""
    moved = order != np.arange(len(order))
    before, after = (((own - truth) ** 2)[:, moved] for own in (given, given[:, order.argsort()]))
    if any(_exceed(losses, _SOMEWHAT) for losses in (after - before).T):
        return True
    is_of_use = before.mean() < truth.var(axis=0)[moved].mean() and after.mean() > before.mean() / 2
    return bool(is_of_use and moved.sum() >= _SHORTEST_HORIZON)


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
