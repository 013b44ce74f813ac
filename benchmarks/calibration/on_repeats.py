"""Cells for rows that are not independent items. They go through `fairtrial.compare` itself, as tables."""

import functools

import numpy as np
import pandas as pd
from scipy import stats

import fairtrial
from benchmarks.calibration.cells import ALPHA, DEFAULT, Cell, decided
from benchmarks.calibration.on_items import RESAMPLES

AS_ITEMS = "samples taken as items"
CHANCES = {
    "alike": lambda rng, n: rng.beta(0.5, 0.5, (2, n)),
    "steady against all or nothing": lambda rng, n: np.array([np.full(n, 0.5), rng.random(n) < 0.5]),
}
"""Each system's chance of solving each item. Both solve half on average."""


def compared(table, rng, **options):
    return fairtrial.compare(table, resamples=RESAMPLES, seed=int(rng.integers(2**31)), **options)


def outcome(result, truth=None):
    pair, first = result.pair("a", "b"), result.system("a")
    found = {(DEFAULT, "false alarms"): decided(pair), (DEFAULT, "difference covered"): (pair.low, pair.high, 0)}
    return found if truth is None else found | {(DEFAULT, "score covered"): (first.low, first.high, truth)}


def samples_trial(kind, items, rng, *, predictions=False):
    """No flag says that the ten rows of an item are samples."""
    item = np.repeat(np.arange(items), 10)
    a, b = (rng.random((2, len(item))) < CHANCES[kind](rng, items)[:, item]).astype(int)
    table, options = pd.DataFrame({"task_id": item, "a": a, "b": b}), {}
    if predictions:
        gold = item % 2
        table, options = table.assign(gold=gold, a=1 - a ^ gold, b=1 - b ^ gold), {"reference": "gold"}
    naive = {(AS_ITEMS, "false alarms"): stats.ttest_rel(a, b).pvalue < ALPHA}
    return outcome(compared(table, rng, **options), 0.5) | naive


def folds_trial(rng, *, predictions):
    """1-NN on two exchangeable sets of four features, in 3 repeats of 5 folds made elsewhere."""
    rows = 200
    truth = np.arange(rows) % 2
    features = rng.normal(size=(2, rows, 4)) + 0.5 * truth[:, None]
    distances = ((features[:, :, None] - features[:, None]) ** 2).sum(axis=3)
    parts = []
    for repeat in range(3):
        fold = rng.permutation(rows) % 5
        a, b = truth[np.where(fold[:, None] == fold, np.inf, distances).argmin(axis=2)]
        parts.append(pd.DataFrame({"id": range(rows), "repeat": repeat, "fold": fold, "y": truth, "a": a, "b": b}))
    table = pd.concat(parts)
    if predictions:
        return outcome(compared(table, rng, reference="y", fold="fold", repeat="repeat"))
    scores = table[["a", "b"]].eq(table.y, axis=0).groupby([table.repeat, table.fold]).mean().reset_index()
    return outcome(compared(scores, rng, fold="fold", repeat="repeat"))


RUNS = {
    "alike": lambda rng, n: rng.normal(size=(2, n)),
    "steady against erratic": lambda rng, n: rng.normal(size=(2, n)) * [[0.2], [1]],
    "bell-shaped against flat": lambda rng, n: np.array([rng.normal(size=n), rng.uniform(-2, 2, n)]),
}
"""The scores of each system's runs. Both are 0 on average."""


def seeds_trial(kind, count, rng, *, shared=True):
    """A tracker's table with a row for each run, and no flag. Without `shared` seeds, only an id names a run."""
    runs = np.tile(np.arange(count), 2) if shared else [f"r{at}" for at in range(2 * count)]
    table = pd.DataFrame({"model": np.repeat(["a", "b"], count), "seed" if shared else "run_id": runs})
    return outcome(compared(table.assign(reward=RUNS[kind](rng, count).ravel()), rng), 0)


CELLS = [
    *(
        Cell(
            "compare",
            f"one score for each of {count} {'shared seeds' if shared else 'runs'}, {kind}",
            functools.partial(seeds_trial, kind, count, shared=shared),
        )
        for kind, count, shared in [
            ("alike", 3, True),
            ("alike", 5, True),
            ("steady against erratic", 5, True),
            ("bell-shaped against flat", 5, True),
            ("alike", 5, False),
            ("steady against erratic", 5, False),
        ]
    ),
    *(
        Cell("compare", f"10 samples of {items} items, {kind}", functools.partial(samples_trial, kind, items))
        for kind, items in [
            ("alike", 200),
            ("steady against all or nothing", 200),
            ("steady against all or nothing", 30),
        ]
    ),
    Cell(
        "compare",
        "10 sampled predictions of 100 items, steady against all or nothing",
        functools.partial(samples_trial, "steady against all or nothing", 100, predictions=True),
    ),
    Cell("compare", "1-NN, scores of 3x5 folds", functools.partial(folds_trial, predictions=False)),
    Cell("compare", "1-NN, predictions on 3x5 folds", functools.partial(folds_trial, predictions=True)),
]
