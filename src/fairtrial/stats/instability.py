"""The variance of a cross-validated score, from each row's part in it and from how that changes between repeats.

S is the variance over rows of a row's mean over the R repeats, and W the mean of its variance over them. S / n alone
is right for a learner that hardly notices its training rows (Bayle and others 2020). A row also moves the results of
the rows that it helps to train for. Two repeats differ in about one row of K - 1, so that adds up to (K - 1) W / n.
That is far too much for most learners, for which twice S is enough. It is not for a fit that nearly interpolates, where
a row that is hard to predict also spoils the fits that it is trained in. The splits show how far that is so.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.stats.inference import satterthwaite
from fairtrial.stats.samples import NOISE, variance

_USUAL_REPEATS, _MOST_TIMES, _FEW_ROWS = 5, 11, 40
_BY_CHANCE, _UNTIL_SURE, _FOR_FEWER_REPEATS = 0.15, 0.35, 1.3
"""Of the correlation that shows spoiled fits. Like the multiples of S, they were chosen in docs/calibration.md."""


@dataclass(frozen=True, eq=False)
class Spread:
    se: float
    df: float
    parts: Floats
    """Of each row or group, averaged over the repeats."""


def spread_over_repeats(
    scores: Floats, parts: Floats, tested: Sequence[Ints], groups: Ints | None, sizes: Floats
) -> Spread:
    """Of the mean of the splits' `scores`.

    `parts` has a row for each repeat, and says how far each row of the table moves that repeat's score from the mean.
    `tested` holds the rows of each split, and `sizes` the weight of each group, or else of each row.
    """
    repeats, folds, n = len(parts), len(tested) // len(parts), len(sizes)
    by_row = parts.mean(axis=0)
    explained = np.array([by_row[rows].sum() for rows in tested])
    unexplained = (scores - scores.mean()) / folds - explained
    if groups is not None:
        parts = np.array([np.bincount(groups, one) for one in parts])
    # As in the jackknife, a large unit has pulled the mean toward itself.
    parts = parts / (1 - sizes / sizes.sum()) * math.sqrt(1 - 1 / n)
    means = parts.mean(axis=0)
    size = float(np.abs(parts).max())
    if size * n <= NOISE * np.abs(scores).max():
        return Spread(0.0, n - 1.0, 0 * means)

    between, within = float(means @ means), float(parts.var(axis=0, ddof=1).sum())
    # More repeats take noise out of S, and do not make the score that much steadier.
    as_usual = between + max(1 / _USUAL_REPEATS - 1 / repeats, 0) * within
    # Few rows may understate S by chance, so W stays beside it.
    least = min(between + (folds - 1) * within, 2 * as_usual + (within if n < _FEW_ROWS else 0))
    most = max(min(between + (folds + 1) * within, _MOST_TIMES * as_usual), least)
    of_rows = least + _spoiling(explained.reshape(repeats, folds), unexplained.reshape(repeats, folds)) * (most - least)
    # A fit can be good or bad on all of its rows at once, as with a lucky seed. More rows do not average that out.
    of_fits = max(float(unexplained @ unexplained) / (repeats - 1) - within, 0) / (repeats - 1)
    # So can all fits of a repeat, if they share a seed. Rows alone move a repeat by up to 2 W, known only roughly.
    of_repeats = (variance(scores.reshape(repeats, folds).mean(axis=1)) - 4 * within) / repeats
    of_luck = (of_repeats, repeats - 1.0) if of_repeats > of_fits else (of_fits, len(tested) - 1.0)
    se, df = satterthwaite([(of_rows, _df(means / size)), of_luck])
    return Spread(se, min(df, n - 1.0), means)


def _spoiling(explained: Floats, unexplained: Floats) -> float:
    """From 0 to 1: how surely a fit does better for the absence of the hard rows that it is tested on."""
    own, rest = (part - part.mean(axis=1, keepdims=True) for part in (explained, unexplained))
    sizes = np.linalg.norm(own), np.linalg.norm(rest)
    correlation = -float(np.vdot(own / sizes[0], rest / sizes[1])) if min(sizes) > NOISE * max(sizes) else 0.0
    # Few repeats blur the correlation, so less of it must do.
    by_chance = _BY_CHANCE - _FOR_FEWER_REPEATS * max(1 / len(own) - 1 / _USUAL_REPEATS, 0)
    return min(max((correlation - by_chance) / _UNTIL_SURE, 0), 1)


def _df(means: Floats) -> float:
    """Of their variance: 2 n / (kurtosis - 1), and at most n - 1."""
    squares = means**2
    scatter = len(means) * float(squares.var())
    return min(len(means) - 1.0, 2 * float(squares.sum()) ** 2 / scatter if scatter else math.inf)
