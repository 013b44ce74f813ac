"""The variance of a cross-validated score, from each row's part in it and from how that changes between repeats.

S is the variance over rows of a row's mean over the R repeats, and W the mean of its variance over them. S / n alone
is right for a learner that hardly notices its training rows (Bayle and others 2020). A row also moves the results of
the rows that it helps to train for. Two repeats differ in about one row of K - 1, so that adds up to (K - 1) W / n.
It adds no more than S + W, since two rows act on each other at most both ways.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.stats.inference import satterthwaite
from fairtrial.stats.samples import NOISE, variance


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
    unexplained = (scores - scores.mean()) / folds - np.array([by_row[rows].sum() for rows in tested])
    if groups is not None:
        parts = np.array([np.bincount(groups, one) for one in parts])
    # As in the jackknife, a large unit has pulled the mean toward itself.
    parts = parts / (1 - sizes / sizes.sum()) * math.sqrt(1 - 1 / n)
    means = parts.mean(axis=0)
    size = float(np.abs(parts).max())
    if size * n <= NOISE * np.abs(scores).max():
        return Spread(0.0, n - 1.0, 0 * means)

    between, within = float(means @ means), float(parts.var(axis=0, ddof=1).sum())
    of_rows = min(between + (folds - 1) * within, 2 * between + within)
    # A fit can be good or bad on all of its rows at once, as with a lucky seed. More rows do not average that out.
    of_fits = max(float(unexplained @ unexplained) / (repeats - 1) - within, 0) / (repeats - 1)
    # So can all fits of a repeat, if they share a seed. Rows alone move a repeat by up to 2 W, known only roughly.
    of_repeats = (variance(scores.reshape(repeats, folds).mean(axis=1)) - 4 * within) / repeats
    of_luck = (of_repeats, repeats - 1.0) if of_repeats > of_fits else (of_fits, len(tested) - 1.0)
    se, df = satterthwaite([(of_rows, _df(means / size)), of_luck])
    return Spread(se, min(df, n - 1.0), means)


def _df(means: Floats) -> float:
    """Of their variance: 2 n / (kurtosis - 1), and at most n - 1."""
    squares = means**2
    scatter = len(means) * float(squares.var())
    return min(len(means) - 1.0, 2 * float(squares.sum()) ** 2 / scatter if scatter else math.inf)
