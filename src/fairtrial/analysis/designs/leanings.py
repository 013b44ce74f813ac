"""How near a learner was to predicting another class for each row, from its probabilities or else its labels."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import special

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.predictions import Items

_LEAST_CHANCE = 1e-6
_UNEVEN = 0.4
"""The log odds of 60 to 40."""


@dataclass(frozen=True, eq=False)
class Leaning:
    log_odds: Floats
    """A column for each class, the highest of which is the predicted one."""
    pace: Floats
    """For each class, how far its column moves with the logarithm of its number of training rows."""

    def spread(self, code: int) -> float:
        """The standard deviation of a class's lead over the best other one."""
        leads, _ = self._leads(code)
        known = leads[np.isfinite(leads)]
        return float(known.std()) if len(known) else 0

    def predicted(self, code: int, shift: float) -> Ints:
        leads, rivals = self._leads(code)
        return np.where(leads + shift > 0, code, rivals)

    def _leads(self, code: int) -> tuple[Floats, Ints]:
        second, first = self._best_two
        rivals = np.where(first == code, second, first)
        return self.log_odds[:, code] - self.log_odds[np.arange(len(rivals)), rivals], rivals

    @functools.cached_property
    def _best_two(self) -> Ints:
        return np.argpartition(self.log_odds, -2, axis=1)[:, -2:].T


def leaning_of(items: Items) -> Leaning:
    if items.probabilities is None:
        return _of_labels(items.truth, items.predicted)
    log_odds, said = np.log(np.maximum(items.probabilities, _LEAST_CHANCE)), int(np.sum(items.predicted == 1))
    if log_odds.shape[1] == 2 and 0 < said < len(log_odds):
        # The threshold need not be a half. It lies between two rows, which may be far apart, as for a tree.
        log_odds[:, 0] += np.sort(np.diff(log_odds).ravel())[::-1][said - 1 : said + 1].mean()
    rows = np.arange(len(log_odds))
    log_odds[rows, items.predicted] = log_odds.max(axis=1) + _LEAST_CHANCE
    return Leaning(log_odds, np.ones(log_odds.shape[1]))


def favours_common_class(items: Items) -> bool:
    """Whether its threshold between the commonest and the rarest class is nearer to their log odds than to 0.

    That shows a learner to follow the class shares. One that weights its classes does not, and even ones cannot tell.
    """
    classes, sizes = np.unique(items.truth, return_counts=True)
    ends, odds = classes[[sizes.argmin(), sizes.argmax()]], np.log(sizes.max() / sizes.min())
    counts = np.array([[np.sum((items.truth == true) & (items.predicted == said)) for said in ends] for true in ends])
    hits, false_alarms = _normal_score(counts[:, 0], counts.sum(axis=1))
    return bool(odds > _UNEVEN and hits > false_alarms and _threshold(hits, false_alarms) > odds / 2)


def _of_labels(truth: Ints, predicted: Ints) -> Leaning:
    """As in signal detection, the log odds of a class are taken to be normal among the rows of each true class.

    How often those rows were given the class then says where they lie, and the others are spread evenly over that law.
    """
    count = int(max(truth.max(), predicted.max())) + 1
    log_odds, pace, sizes = np.full((len(truth), count), -np.inf), np.ones(count), np.bincount(truth, minlength=count)
    by_class, fewest = np.argsort(truth, kind="stable"), sizes[sizes > 0].min()
    for code in np.intersect1d(truth, predicted).tolist():
        given = np.bincount(truth[predicted == code], minlength=count)
        centres = _normal_score(given, sizes)
        hits = float(centres[code])
        false_alarms = float(_normal_score(given.sum() - given[code], len(truth) - sizes[code]))
        if (gap := hits - false_alarms) > 0:
            # Nothing shows that a class which was never taken for this one lies near it.
            near = (given > 0) | (np.arange(count) == code)
            rows = by_class[(predicted[by_class] != code) & near[truth[by_class]]]
            own = truth[rows]
            places = np.arange(len(rows)) - np.searchsorted(own, own)
            log_odds[rows, code] = gap * (centres[own] + _normal_score(places, sizes[own]))
            pace[code] = _pace(_threshold(hits, false_alarms), max(sizes.max() / sizes[code], sizes[code] / fewest))
    log_odds[np.arange(len(truth)), predicted] = 0
    return Leaning(log_odds, pace)


def _normal_score(count: Ints, among: Ints) -> Floats:
    return np.asarray(special.ndtri((count + 0.5) / (among + 1)))


def _threshold(hits: float, false_alarms: float) -> float:
    """In log odds from midway between two classes, by the normal scores of these two rates."""
    return (false_alarms**2 - hits**2) / 2


def _pace(threshold: float, odds: float) -> float:
    """Of a learner that gives no probabilities.

    Least squares puts it at the sinh of the classes' log odds, so it moves by their cosh. One that is nearer, as where
    classes are weighted, moves less.
    """
    return float(min(np.hypot(1, threshold), (odds + 1 / odds) / 2))
