"""Cells for suites: the average of unequal benchmarks, a benchmark that is named as worse, `--each`, and totals."""

import functools

import numpy as np
import pandas as pd
from scipy import special

import fairtrial
from benchmarks.calibration.cells import DEFAULT, Cell, alarms

RESAMPLES = 999
UNEQUAL = (20, 40, 150, 600, 2000)
SHARES = np.array([0.85, 0.3, 0.55, 0.7, 0.45])


def suite_of(old, new, sizes, rng, *, alike=0.5, passage=1):
    """`alike` of the variance is the items' difficulty. The items of a passage share a system's luck."""
    parts = []
    for at, (size, *shares) in enumerate(zip(sizes, old, new, strict=True)):
        own, passages = rng.normal(size=(2, size)), np.arange(size) // passage
        if passage > 1:
            own = (own + rng.normal(size=(2, size))[:, passages]) / np.sqrt(2)
        noise = np.sqrt(alike) * rng.normal(size=size) + np.sqrt(1 - alike) * own
        right = noise < special.ndtri(np.array(shares))[:, None]
        part = {
            "benchmark": f"b{at}",
            "id": [f"b{at}/{item}" for item in range(size)],
            "old": right[0],
            "new": right[1],
        }
        parts.append(pd.DataFrame(part | ({"passage": passages + at * max(sizes)} if passage > 1 else {})))
    return pd.concat(parts, ignore_index=True).astype({"old": float, "new": float})


def compared(table, **options):
    return fairtrial.compare(table, by="benchmark", average="benchmark", resamples=RESAMPLES, **options)


def of_a_pair(result):
    pair = result.pair("new", "old")
    return alarms([pair], result.warnings) | {(DEFAULT, "difference covered"): (pair.low, pair.high, 0)}


def average_trial(gaps, rng, *, sizes=UNEQUAL, passage=1):
    """The `gaps` cancel, so the averages are equal."""
    table = suite_of(SHARES, SHARES + gaps, sizes, rng, passage=passage)
    return of_a_pair(compared(table, group="passage" if passage > 1 else None))


def corpus_trial(rng):
    """F1 on three benchmarks. One system is cautious and the other eager, with the same F1 of 2/3 on each."""
    parts = []
    for at, size in enumerate((80, 200, 600)):
        truth, draws = rng.random(size) < 0.3, rng.random((2, size))
        # Recall 0.5 with no false alarm, and recall 1 with as many false alarms as positives.
        outputs = {"old": truth & (draws[0] < 0.5), "new": truth | (draws[1] < 0.3 / 0.7)}
        parts.append(pd.DataFrame({"benchmark": f"b{at}", "gold": truth, **outputs}))
    table = pd.concat(parts, ignore_index=True).astype({"gold": int, "old": int, "new": int})
    return of_a_pair(compared(table, reference="gold", metrics="f1", positive=1))


def runs_trial(rng):
    """A run that is lucky is so on every benchmark."""
    hard, rows = [rng.normal(size=size) for size in (30, 100, 400)], []
    for name in ("old", "new"):
        for run, luck in enumerate(rng.normal(0, 0.15, 3)):
            for at, items in enumerate(hard):
                scores = (items + rng.normal(size=len(items)) + luck > 0) * 1.0
                ids = [f"b{at}/{item}" for item in range(len(items))]
                rows.append(
                    pd.DataFrame({"model": name, "seed": run, "benchmark": f"b{at}", "id": ids, "score": scores})
                )
    return of_a_pair(compared(pd.concat(rows, ignore_index=True), run="seed"))


def named_trial(rng, *, loss=0.0):
    """Of 12 benchmarks, none has lost more than the margin. So it is false to name one."""
    shares, sizes = np.linspace(0.25, 0.9, 12), np.geomspace(30, 1000, 12).astype(int)
    table = suite_of(shares, shares - loss, sizes, rng)
    result = compared(table, claim="new >= old", margin=loss or 0.001)
    verdicts = {pair["verdict"] for part in result.to_dict()["by"] for pair in part["metrics"][0]["pairs"]}
    in_table = not loss and not verdicts.isdisjoint(("better", "worse"))
    return alarms([], result.warnings, in_table or bool(result.claims[0].fails_on))


def gate_trial(rng):
    """The average has lost just the margin, on its small benchmarks."""
    table = suite_of(SHARES, SHARES - [0.075, 0.075, 0, 0, 0], (100, 100, 150, 600, 2000), rng)
    return alarms([], [], compared(table, claim="new >= old", margin=0.03).claims[0].established)


def each_trial(claim, margin, rng):
    """The new system is far better on all benchmarks but one, where the claim just fails."""
    table = suite_of(SHARES[1:], SHARES[1:] + np.array([-(margin or 0), 0.2, 0.2, 0.2]), (300, 200, 400, 600), rng)
    return alarms([], [], compared(table, claim=claim, margin=margin, each=True).claims[0].established)


def totals_of(old, new, sizes, rng, digits=6):
    """Independent test sets, on which pairing could not have helped."""
    rows = [
        {"model": name, "benchmark": f"b{at}", "accuracy": round(rng.binomial(n, share) / n, digits), "n": n}
        for name, shares, own in zip(("old", "new"), (old, new), sizes, strict=True)
        for at, (share, n) in enumerate(zip(shares, own, strict=True))
    ]
    return pd.DataFrame(rows) if len(old) > 1 else pd.DataFrame(rows).drop(columns="benchmark")


def totals_trial(old, new, sizes, rng, digits=6):
    return of_a_pair(fairtrial.compare(totals_of(old, new, sizes, rng, digits), n="n"))


def rounded_trial(rng):
    """The truth lies anywhere between two values that could be printed."""
    share = [rng.uniform(0.7, 0.71)]
    result = fairtrial.compare(totals_of(share, share, [[50_000]] * 2, rng, 2), n="n")
    return alarms([result.pair("new", "old")], result.warnings)


def totals_gate_trial(rng):
    result = fairtrial.compare(totals_of([0.98], [0.93], [[150]] * 2, rng), n="n", claim="new >= old", margin=0.05)
    return alarms([], [], result.claims[0].established)


def opposed_trial(shares, sizes, correlation, rng):
    """Both are scored on the same items, and tend to fail on opposite ones."""
    rows = []
    for at, (share, n) in enumerate(zip(shares, sizes, strict=True)):
        alone = share * (1 - share) * (1 - correlation)
        both, *only, _ = rng.multinomial(n, [share - alone, alone, alone, 1 - share - alone])
        rows += [(name, f"b{at}", (both + own) / n, n) for name, own in zip(("old", "new"), only, strict=True)]
    table = pd.DataFrame(rows, columns=["model", "benchmark", "accuracy", "n"])
    return of_a_pair(fairtrial.compare(table if len(shares) > 1 else table.drop(columns="benchmark"), n="n"))


def opposed_errors_trial(correlation, rng):
    scores = rng.multivariate_normal([30, 30], [[1, correlation], [correlation, 1]], 200)
    table = pd.DataFrame({"model": ["old", "new"], "bleu": scores.mean(0), "se": scores.std(0, ddof=1) / np.sqrt(200)})
    return of_a_pair(fairtrial.compare(table, se="se"))


def errors_trial(rng):
    """Means of few runs with their standard errors. The system with fewer runs varies more."""
    runs = {"old": rng.normal(30, 0.2, 8), "new": rng.normal(30, 0.6, 3)}
    rows = [(name, own.mean(), own.std(ddof=1) / np.sqrt(len(own)), len(own)) for name, own in runs.items()]
    return of_a_pair(fairtrial.compare(pd.DataFrame(rows, columns=["model", "bleu", "se", "n"]), se="se", n="n"))


def cell(name, trial, *arguments, in_kind=False, known=False, **options):
    return Cell("compare", name, functools.partial(trial, *arguments, **options), in_kind=in_kind, known=known)


OPPOSITE = np.array([-0.2, 0.1, 0.05, 0.1, -0.05])
CELLS = [
    cell("suite: the average of 5 benchmarks of 20 to 2000 items", average_trial, 0),
    cell("suite: the average, opposite on small and large benchmarks", average_trial, OPPOSITE, in_kind=True),
    cell("suite: the average, opposite, with passages", average_trial, OPPOSITE, passage=4, in_kind=True),
    cell("suite: the average of f1, cautious against eager", corpus_trial, in_kind=True),
    cell("suite: the average, 3 runs each", runs_trial),
    cell("suite: one of 12 equal benchmarks named as worse", named_trial),
    cell("suite: one of 12 benchmarks at the margin named as worse", named_trial, loss=0.05, in_kind=True),
    cell("suite: no worse, with the average at the margin", gate_trial, in_kind=True),
    cell("suite: better on each, with one benchmark equal", each_trial, "new > old", None, in_kind=True),
    cell("suite: no worse on each, with one at the margin", each_trial, "new >= old", 0.05, in_kind=True),
    cell("totals: shares of 1319 items", totals_trial, [0.72], [0.72], [[1319]] * 2),
    cell("totals: shares of 20 items", totals_trial, [0.5], [0.5], [[20]] * 2),
    cell("totals: shares of 95%, of 30 and 1000 items", totals_trial, [0.95], [0.95], [[30], [1000]], in_kind=True),
    cell(
        "totals: the average of opposite benchmarks",
        totals_trial,
        SHARES,
        SHARES + OPPOSITE,
        [UNEQUAL] * 2,
        in_kind=True,
    ),
    cell("totals: shares of 1319 items, correlated at -0.2", opposed_trial, [0.6], [1319], -0.2),
    cell("totals: shares of 60 items, correlated at -0.4", opposed_trial, [0.5], [60], -0.4, known=True),
    cell(
        "totals: the average of 3 benchmarks, correlated at -0.4",
        opposed_trial,
        SHARES[2:],
        UNEQUAL[2:],
        -0.4,
        known=True,
    ),
    cell("totals: standard errors of 200 items, correlated at -0.4", opposed_errors_trial, -0.4, known=True),
    cell("totals: shares of 1319 items, correlated at -1", opposed_trial, [0.5], [1319], -1, known=True),
    cell("totals: standard errors of 200 items, correlated at -0.9", opposed_errors_trial, -0.9, known=True),
    cell("totals: two digits of 50000 items", rounded_trial),
    cell("totals: no worse, at the margin near 100%", totals_gate_trial, in_kind=True),
    cell("totals: standard errors of 3 erratic and 8 steady runs", errors_trial, in_kind=True),
]
