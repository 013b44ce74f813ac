"""Cells for `compare --sequential`, looked at after every item, and for `race`."""

import functools

import numpy as np
from scipy import stats

import fairtrial
from benchmarks.calibration.cells import ALPHA, DEFAULT, Cell, decided
from fairtrial.stats.betting import Stream

ITEMS, BAR, TRIALS, MARGIN = 10_000, 0.055, 4000, 0.05
PEEKING = "a t-test after every 50 items"
SCORES = {
    "right or wrong": lambda rng, n: rng.random((2, n)) < rng.beta(2, 2, n),
    "always opposite": lambda rng, n: (rng.random(n) < 0.5) ^ np.array([[True], [False]]),
    "graded": lambda rng, n: rng.beta(2, 2, (2, n)),
    "steady against all or nothing": lambda rng, n: np.array([np.full(n, 0.5), rng.random(n) < 0.5]),
    "steady against a rare failure": lambda rng, n: np.array([np.full(n, 0.97), rng.random(n) < 0.97]),
    "skewed either way": lambda rng, n: np.array([rng.beta(0.2, 1.8, n), 0.12 * rng.beta(5, 1, n)]),
}
IN_KIND = list(SCORES)[3:]


def tempting(a, b, value=0, sides=(1, -1)):
    """The number of items at which the p-value is least. If any look gives a verdict, that one does."""
    lead = Stream(a - b, -1, 1)
    return int(np.max([lead.course(value, side) for side in sides], axis=0).argmax()) + 1


def peeking_trial(kind, rng):
    a, b = SCORES[kind](rng, ITEMS).astype(float)
    n = tempting(a, b)
    pair = fairtrial.compare({"a": a[:n], "b": b[:n]}, sequential=True).pair("a", "b")
    looks = np.arange(50, ITEMS + 1, 50)
    mean, square = (a - b).cumsum()[looks - 1] / looks, ((a - b) ** 2).cumsum()[looks - 1] / looks
    beyond = mean**2 * (looks - 1) > stats.t.isf(ALPHA / 2, looks - 1) ** 2 * (square - mean**2)
    return {
        (DEFAULT, "false alarms"): decided(pair),
        (DEFAULT, "difference covered"): (pair.low, pair.high, 0),
        (PEEKING, "false alarms"): beyond.any(),
    }


def claim_trial(claim, rng):
    """a is worse by exactly the margin."""
    a, b = (rng.random((2, ITEMS)) < rng.uniform(0.3, 0.9, ITEMS) - [[MARGIN], [0]]).astype(float)
    n = tempting(a, b, -MARGIN, [1])
    result = fairtrial.compare({"a": a[:n], "b": b[:n]}, sequential=True, claim=claim, margin=MARGIN)
    return {(DEFAULT, "false alarms"): result.claims[0].established}


def group_trial(rng, size=10):
    """Looks fall within groups too, when the last one is incomplete."""
    a, b = (rng.random((2, ITEMS // size, size)) < rng.beta(0.5, 0.5, (2, ITEMS // size, 1))).astype(float)
    whole = tempting(a.mean(axis=1), b.mean(axis=1))
    group, a, b = np.arange(ITEMS) // size, a.ravel(), b.ravel()
    looks = [n for n in (whole * size, whole * size + 1, whole * size + 3) if size < n <= ITEMS]
    results = (fairtrial.compare({"a": a[:n], "b": b[:n]}, group=group[:n], sequential=True) for n in looks)
    return {(DEFAULT, "false alarms"): any(decided(result.pair("a", "b")) for result in results)}


def race_trial(systems, rng, *, in_kind=False):
    """All are equal, so s0 is a best one. To drop it, or to give any verdict, is a false alarm."""
    scores = (rng.random((systems, ITEMS)) < rng.beta(2, 2, ITEMS)).astype(float)
    if in_kind:
        scores = np.array([rng.random(ITEMS) < 0.97, *[np.full(ITEMS, 0.97)] * (systems - 1)])[::-1]
    result = fairtrial.race({f"s{at}": own for at, own in enumerate(scores)})
    alarm = "s0" not in result.best or len(result.best) == 1 or any(map(decided, result.metrics[0].pairs))
    return {(DEFAULT, "false alarms"): alarm}


def cell(part, name, trial, trials=TRIALS, **traits):
    return Cell(part, name, trial, trials, bar=BAR, **traits)


CELLS = [
    *(
        cell(
            "sequential", f"every item a look, {kind}", functools.partial(peeking_trial, kind), in_kind=kind in IN_KIND
        )
        for kind in SCORES
    ),
    cell("sequential", "every item a look, >= at its edge", functools.partial(claim_trial, "a >= b")),
    cell("sequential", "every item a look, ~ at its edge", functools.partial(claim_trial, "a ~ b")),
    cell("sequential", "1,000 groups of 10, looks within groups", group_trial, 2000),
    cell("race", "a race of 2 equal systems", functools.partial(race_trial, 2), 2000),
    cell("race", "a race of 6 equal systems", functools.partial(race_trial, 6), 1000),
    cell(
        "race",
        "a race of steady against a rare failure",
        functools.partial(race_trial, 2, in_kind=True),
        2000,
        in_kind=True,
    ),
]
