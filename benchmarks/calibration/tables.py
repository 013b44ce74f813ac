"""Tables with exchangeable sets of features, so that one learner is exactly as good on each."""

import functools
from dataclasses import dataclass

import numpy as np

from benchmarks.calibration.cells import DATA
from fairtrial.core.plan import Layout

FRESH = 200
"""Rows beyond the table, which no plan sees. Scores on them average to the method's expected score."""

_WIDTH = 4


@dataclass(frozen=True)
class Problem:
    learner: str
    metric: str
    rows: int
    signal: bool = True
    minority: float = 0.5
    groups: int | None = None
    in_time: bool = False
    equals: int = 2
    plan: str | None = None
    adult: bool = False
    lopsided: bool = False
    """The two equals lean to opposite classes."""

    @property
    def name(self):
        notes = {
            "no signal": not self.signal,
            "1 to 9": self.minority < 0.5,
            f"{self.groups} groups": self.groups,
            "in time": self.in_time,
            f"{self.equals} learners": self.equals > 2,
            self.plan: self.plan,
            "adult": self.adult,
            "opposite errors": self.lopsided,
        }
        return ", ".join(
            [self.learner, self.metric, f"{self.rows} rows", *(note for note, holds in notes.items() if holds)]
        )

    def draw(self, rng):
        """The equal sets of features, then a weaker one; the targets; the layout."""
        n = self.rows + FRESH
        group = None
        if self.groups:
            sizes = rng.lognormal(0, 0.5, self.groups)
            in_table = np.sort(
                np.concatenate(
                    [np.arange(self.groups), rng.choice(self.groups, self.rows - self.groups, p=sizes / sizes.sum())]
                )
            )
            group = np.concatenate([in_table, self.groups + np.arange(FRESH)])
        sets, y = _adult_sample(rng, n) if self.adult else self._simulated(rng, n, group)
        classes = None if self.metric == "mse" else y.astype(np.intp)
        # The product refuses a class that is too rare, and a first window in time that has only one.
        first = self.rows // 10 if self.in_time else self.rows
        if classes is not None and (
            np.bincount(classes[: self.rows], minlength=2).min() < 10 or not np.ptp(classes[:first])
        ):
            return self.draw(rng)
        names = () if classes is None else ("0", "1")
        return sets, y, Layout(np.arange(self.rows), classes, names, group, np.arange(n) if self.in_time else None)

    def _simulated(self, rng, n, group):
        def noise(*shape):
            values = rng.normal(size=(n, *shape))
            if group is not None:
                return np.sqrt(0.5) * (values + rng.normal(size=(group.max() + 1, *shape))[group])
            if self.in_time:
                for row in range(1, self.rows):
                    values[row] = 0.9 * values[row - 1] + np.sqrt(1 - 0.9**2) * values[row]
            return values

        # The weaker set is nearer the others where there is more evidence, to keep power away from 0 and 1.
        evidence = self.rows * (0.2 if self.groups or self.in_time else 1) * min(1, 4 * self.minority)
        strengths = self.signal * np.array([*[1.0] * self.equals, max(0, 1 - 7 / np.sqrt(evidence))])
        sets = noise(self.equals + 1, _WIDTH)
        if self.metric == "mse":
            y = noise()
            sets += 0.5 * strengths[:, None] * y[:, None, None]
        else:
            y = (noise() > {0.5: 0, 0.1: 1.2816}[self.minority]).astype(float)
            sets += 0.8 * strengths[:, None] * (y - 0.5)[:, None, None]
        return list(sets.transpose(1, 0, 2)), y


@functools.cache
def _adult():
    import pandas as pd

    table = pd.read_csv(DATA / "tables/adult/adult.data", header=None, skipinitialspace=True)
    columns = [
        table[0],
        table[5] == "Married-civ-spouse",
        np.log1p(table[10]),
        table[4],
        table[12],
        table[7] == "Husband",
    ]
    columns += [table[9] == "Male", np.log1p(table[11]), table[8] == "White"]
    x = np.column_stack(columns).astype(float)
    return (x - x.mean(axis=0)) / x.std(axis=0), (table[14] == ">50K").to_numpy(float)


def _adult_sample(rng, n):
    """Two real sets of features change places in a random half of the rows, which makes them exchangeable."""
    x, y = _adult()
    rows, swap = rng.integers(len(y), size=n), rng.random((n, 1)) < 0.5
    first, second, weak = np.split(x[rows] + rng.normal(0, 1e-3, (n, 9)), 3, axis=1)
    return [np.where(swap, second, first), np.where(swap, first, second), weak], y[rows]
