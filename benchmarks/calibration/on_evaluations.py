"""Cells for pass@K, unequal samples, missing items and the cheapest system. They go through `fairtrial.compare`."""

import functools

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.calibration.cells import DEFAULT, Cell
from benchmarks.calibration.on_repeats import compared, outcome

MARGIN = 0.05


def chances(name, in_kind, items, rng):
    """Each system's chance of solving each item, and the true score of both."""
    k = int(name[5:])
    if in_kind:
        steady = 1 - 0.5 ** (1 / k) if "@" in name else 0.5 ** (1 / k)
        return np.array([np.full(items, steady), rng.random(items) < 0.5]), 0.5
    all_alike = special.beta(0.5 + k, 0.5) / special.beta(0.5, 0.5)
    return rng.beta(0.5, 0.5, (2, items)), 1 - all_alike if "@" in name else all_alike


def passing_trial(name, items, rng, *, in_kind=False, unequal=False):
    """With `unequal`, a has 5 to 20 samples, the more the harder an item is for it, and b has 5."""
    each, truth = chances(name, in_kind, items, rng)
    counts = np.full((2, items), 10)
    if unequal:
        counts = np.array([5 + rng.binomial(15, 1 - each[0]), np.full(items, 5)])
    given = {
        system: {item: (rng.random(counts[at, item]) < each[at, item]).tolist() for item in range(items)}
        for at, system in enumerate("ab")
    }
    return outcome(compared(given, rng, metrics=name), truth)


def missing_trial(rng):
    """Calls fail by chance: one in twenty of a's, and one in five of b's."""
    scores = np.where(rng.random((2, 200)) < [[0.05], [0.2]], np.nan, rng.random((2, 200)) < rng.beta(2, 2, 200))
    return outcome(compared(dict(zip("ab", scores, strict=True)), rng, missing="drop"), 0.5)


def cheapest_trial(rng, *, marks):
    """Three cheap systems are worse than two dear ones by exactly the margin, so to name any is a false alarm."""
    items, costs, levels = 1000, [9, 8, 3, 2, 1], np.array([[0], [0], *[[-MARGIN]] * 3])
    level = rng.uniform(0.3, 0.9, items) + levels
    quality = (rng.random(level.shape) < level).astype(int) if marks else level + rng.normal(0, 0.2, level.shape)
    table = pd.concat(
        pd.DataFrame({"system": f"s{cost}", "id": range(items), "quality": each, "cost": cost})
        for cost, each in zip(costs, quality, strict=True)
    )
    result = compared(table, rng, system="system", value=["quality", "cost"], margin=MARGIN)
    return {(DEFAULT, "false alarms"): result.to_dict()["frontier"]["cheapest"] in ("s3", "s2", "s1")}


def passing_cell(name, items, *, in_kind=False, unequal=False):
    samples = "5 to 20 samples against 5" if unequal else "10 samples"
    kind = "steady against all or nothing" if in_kind else "alike"
    trial = functools.partial(passing_trial, name, items, in_kind=in_kind, unequal=unequal)
    return Cell("compare", f"{name}, {samples} of {items} items, {kind}", trial, in_kind=in_kind or unequal)


CELLS = [
    passing_cell("pass@5", 164),
    passing_cell("pass@5", 30),
    passing_cell("pass@10", 164),
    passing_cell("pass@5", 164, in_kind=True),
    passing_cell("pass@5", 30, in_kind=True),
    passing_cell("pass^4", 50, in_kind=True),
    passing_cell("pass@1", 164, unequal=True),
    passing_cell("pass@5", 164, unequal=True),
    passing_cell("pass@5", 50, in_kind=True, unequal=True),
    Cell("compare", "200 items, of which 5% and 20% are missing by chance", missing_trial, in_kind=True),
    Cell("claims", "the cheapest of 5 within a margin, right or wrong", functools.partial(cheapest_trial, marks=True)),
    Cell("claims", "the cheapest of 5 within a margin, graded", functools.partial(cheapest_trial, marks=False)),
]
