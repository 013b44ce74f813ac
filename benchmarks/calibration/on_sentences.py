"""Cells for what an answer says beside the verdict on a pair: of the leader's luck, of small levels and further
metrics, of a margin across data sets, of battles that go round in a circle, and of a judge that tells little."""

import functools
import itertools

import numpy as np
import pandas as pd
from scipy import special

import fairtrial
from benchmarks.calibration.cells import BIAS, DEFAULT, ERROR_RATIO, Cell, decided, verdicts
from benchmarks.calibration.learners import linear
from benchmarks.calibration.on_tables import metric_of
from benchmarks.calibration.rival_learners import cross_validated, on
from fairtrial.analysis.designs.held_out import HeldOutPredictions
from fairtrial.inputs.panel import Panel

RESAMPLES = 999
AS_SCORED = "the leader's own score"


def leader_rates(picked, leader, truth):
    """Each interval is moved so that its truth is 0, since the truth depends on who leads."""
    return {
        (DEFAULT, BIAS): (picked.score - truth) / leader.se,
        (DEFAULT, "picked covered"): (picked.low - truth, picked.high - truth, 0),
        (AS_SCORED, BIAS): (leader.score - truth) / leader.se,
        (AS_SCORED, "picked covered"): (leader.low - truth, leader.high - truth, 0),
    }


def right_answers(shares, items, rng, *, alike=0.0):
    """With `alike`, so much of the variance is the items' difficulty, which all systems share."""
    noise = np.sqrt(alike) * rng.normal(size=items) + np.sqrt(1 - alike) * rng.normal(size=(len(shares), items))
    return {
        f"s{at}": (row < special.ndtri(share)) * 1 for at, (row, share) in enumerate(zip(noise, shares, strict=True))
    }


def leader_trial(shares, rng, *, alike=0.0, items=500, **options):
    """A false alarm is the claim, made after a look at the scores, that the leader is above its true score."""
    scores = right_answers(shares, items, rng, alike=alike)
    name = min(scores, key=lambda name: (-scores[name].sum(), name))
    truth = shares[int(name[1:])]
    result = fairtrial.compare(scores, claim=f"{name} > {truth}", **options)
    found = leader_rates(result.picked, result.system(name), truth)
    return found | {(DEFAULT, "false alarms"): result.claims[0].established}


def steady_leader_trial(rng, items=200):
    """Only the data sets on which the steady system leads count. Its true score is 0.2 above the others'."""
    scores = {"steady": rng.normal(5.2, 0.3, items), **{f"s{at}": rng.normal(5, 2, items) for at in range(4)}}
    result = fairtrial.compare(scores, test="t")
    if result.picked.name != "steady":
        return steady_leader_trial(rng)
    return leader_rates(result.picked, result.system("steady"), 5.2)


def race_trial(shares, rng):
    result = fairtrial.race(right_answers(shares, 500, rng), seed=int(rng.integers(2**31)))
    return leader_rates(result.picked, result.system(result.picked.name), shares[int(result.picked.name[1:])])


def equal_learners(count, rng, rows=200):
    """Each guesses from features of its own, and is right half of the time."""
    y = (rng.random(rows) < 0.5) * 1.0
    return y, None, [on(linear, rng.normal(size=(rows, 4)), y) for _ in range(count)]


def run_trial(rng):
    held_out, judging = cross_validated(functools.partial(equal_learners, 8), None, rng)
    found = verdicts(Panel.of_fits(metric_of("accuracy", held_out.layout), held_out), HeldOutPredictions(), judging)
    return leader_rates(found.picked, found.metrics[0].systems[0], 0.5)


def search_trial(rng):
    """The scores of five folds are all that a fitted search keeps."""
    held_out, _ = cross_validated(functools.partial(equal_learners, 30), "5", rng)
    metric = metric_of("accuracy", held_out.layout)
    scores = {name: [metric.score(fit.items) for fit in fits] for name, fits in held_out.fits.items()}
    result = fairtrial.compare(scores, folds=5)
    return leader_rates(result.picked, result.metrics[0].systems[0], 0.5)


def metrics_trial(rng, items=100):
    """A false alarm is a verdict on any metric but the first."""
    names = ["fluency", "coherence", "relevance", "safety", "style"]
    table = pd.DataFrame(rng.random((2 * items, len(names))), columns=names)
    table = table.assign(system=np.repeat(["a", "b"], items), id=np.tile(range(items), 2))
    result = fairtrial.compare(table, system="system", value=names, resamples=RESAMPLES)
    return {(DEFAULT, "false alarms"): any(decided(metric.pairs[0]) for metric in result.metrics[1:])}


def levels_trial(levels, each, failures, rng, **options):
    """Both have a mean of 8. One is steady, and the other a little better but for its failures."""
    n = levels * each
    erratic = np.where(rng.random(n) < failures, 2, (8 - 2 * failures) / (1 - failures) + rng.uniform(-0.5, 0.5, n))
    scores = {"a": rng.integers(7, 10, n), "b": erratic}
    table = pd.concat(
        pd.DataFrame({"system": name, "id": range(n), "task": np.arange(n) // each, "score": own})
        for name, own in scores.items()
    )
    result = fairtrial.compare(table, system="system", value="score", by="task", resamples=RESAMPLES, **options)
    pairs = (pair for part in result.to_dict()["by"] for pair in part["metrics"][0]["pairs"])
    return {(DEFAULT, "false alarms"): any(pair["verdict"] != "undecided" for pair in pairs)}


def collapse_trial(share, loss, rng, count=30):
    """new collapses on a share of the data sets, and is otherwise as good as old."""
    old = rng.uniform(0.7, 0.9, count)
    new = old - loss * (rng.random(count) < share) + rng.normal(0, 0.005, count)
    table = pd.DataFrame({"dataset": [f"d{at}" for at in range(count)], "old": old, "new": new})
    result = fairtrial.rank(table, claim="new >= old", margin=0.01, resamples=200)
    return {(DEFAULT, "false alarms"): result.claims[0].established}


def cycle_trial(chance, counts, rng):
    """Each system beats the next one round a circle, and is even with any other."""
    size = next(size for size in itertools.count(3) if size * (size - 1) // 2 == len(counts))
    after = np.roll(np.eye(size), 1, axis=1)
    return untrue_verdicts(special.logit(chance) * (after - after.T), counts, rng)


def matchups_trial(size, spread, rng):
    """Each pair has log odds of its own, and each system's add up to nothing. Some systems are drawn far more often."""
    odds = np.triu(rng.normal(0, spread, (size, size)), 1)
    odds -= odds.T
    odds -= odds.mean(axis=1)[:, None] + odds.mean(axis=0)
    popular = rng.lognormal(0, 1, size)
    shares = np.outer(popular, popular)[np.triu_indices(size, 1)]
    return untrue_verdicts(odds, 2 + rng.multinomial(1500 * size, shares / shares.sum()), rng)


def untrue_verdicts(odds, counts, rng):
    """All are equally strong, so a verdict is a false alarm unless it is true of the pair's own battles."""
    pairs = np.repeat(list(itertools.combinations(range(len(odds)), 2)), counts, axis=0)
    left, right = rng.permuted(pairs, axis=1).T
    winner = np.where(rng.random(len(left)) < special.expit(odds[left, right]), "left", "right")
    table = pd.DataFrame({"left": np.char.add("s", left.astype(str)), "right": np.char.add("s", right.astype(str))})
    found = fairtrial.arena(table.assign(winner=winner)).metrics[0].pairs
    untrue = (pair for pair in found if decided(pair) and odds[int(pair.a[1:]), int(pair.b[1:])] <= 0)
    return {(DEFAULT, "false alarms"): any(untrue)}


def lenient_judge_trial(passes_wrong, labels, rng, items=1000, truth=0.6):
    human = (rng.random((2, items)) < truth) * 1.0
    judge = np.maximum(human, rng.random(human.shape) < passes_wrong)
    given = np.where(np.arange(items) < labels, human, np.nan)
    result = fairtrial.compare(dict(zip("ab", judge, strict=True)), human=dict(zip("ab", given, strict=True)))
    systems, variance = result.metrics[0].systems, truth * (1 - truth) / labels
    return {
        (DEFAULT, "false alarms"): decided(result.metrics[0].pairs[0]),
        (DEFAULT, "score covered"): (result.system("a").low, result.system("a").high, truth),
        (DEFAULT, ERROR_RATIO): 1
        + np.mean([(one.score - truth) ** 2 - (one.human_score - truth) ** 2 for one in systems]) / variance,
    }


def cell(part, name, trial, *arguments, trials=1000, in_kind=False, rare=False, **options):
    trial = functools.partial(trial, *arguments, **options)
    return Cell(part, name, trial, trials, in_kind=in_kind, rare=rare, known=True)


def chain(size, near, far):
    """How often each pair meets, where neighbours meet most."""
    return [near if b == a + 1 else far for a, b in itertools.combinations(range(size), 2)]


SPREAD = np.linspace(0.72, 0.84, 50).round(4).tolist()
CELLS = [
    cell("picked", "200 equal systems", leader_trial, [0.8] * 200, trials=200),
    cell("picked", "50 spread systems", leader_trial, SPREAD, trials=500),
    cell("picked", "one clear winner among 20", leader_trial, [0.9, *[0.8] * 19]),
    cell("picked", "a narrow winner among 20", leader_trial, [0.85, *[0.8] * 19]),
    cell("picked", "3 equal systems", leader_trial, [0.8] * 3),
    cell(
        "picked", "50 equal systems that err alike, with a baseline", leader_trial, [0.8] * 50, alike=0.8, baseline="s0"
    ),
    cell("picked", "a steady leader among 4 erratic systems", steady_leader_trial),
    cell("picked", "a run of 8 equal learners", run_trial),
    cell("picked", "a search of 30 equal settings on 5 folds", search_trial, trials=500),
    cell("picked", "a race of 8 spread systems", race_trial, np.linspace(0.66, 0.8, 8).tolist(), trials=300),
    cell("compare", "4 further metrics", metrics_trial),
    cell("compare", "30 levels of 20 items, a fifth fail", levels_trial, 30, 20, 0.2, trials=500, in_kind=True),
    cell(
        "compare",
        "12 levels of 20 items, a tenth fail, unpaired",
        levels_trial,
        12,
        20,
        0.1,
        in_kind=True,
        trials=500,
        unpaired=True,
    ),
    cell("compare", "12 levels of 100 items, 3% fail", levels_trial, 12, 100, 0.03, in_kind=True),
    cell(
        "claims", ">=, 30 data sets, collapses on a tenth, at twice the margin", collapse_trial, 0.1, 0.2, in_kind=True
    ),
    cell("claims", ">=, 30 data sets, loses on a quarter", collapse_trial, 0.25, 0.04, in_kind=True),
    cell("arena", "a circle of 3, with an uneven schedule", cycle_trial, 0.65, [300, 50, 50], in_kind=True),
    cell("arena", "a weak circle of 3, with an uneven schedule", cycle_trial, 0.57, [300, 50, 300], in_kind=True),
    *(
        cell("arena", f"a {name} whose far pairs seldom met", cycle_trial, chance, chain(*schedule), in_kind=True)
        for name, chance, schedule in [
            ("weak circle of 5", 0.55, (5, 300, 20)),
            ("stronger circle of 5", 0.59, (5, 300, 20)),
            ("weak circle of 8", 0.56, (8, 300, 5)),
            ("faint circle of 5", 0.53, (5, 3000, 10)),
        ]
    ),
    cell("arena", "a weak circle of 4 whose far pairs never met", cycle_trial, 0.56, chain(4, 500, 0), in_kind=True),
    cell("arena", "6 equal systems with pet opponents, met unevenly", matchups_trial, 6, 0.15, in_kind=True),
    cell("arena", "20 equal systems with pet opponents, met unevenly", matchups_trial, 20, 0.1, in_kind=True),
    cell("arena", "a circle of 5, with an uneven schedule", cycle_trial, 0.7, [300, *[40] * 9], in_kind=True),
    cell("judge", "30 labels, a judge that passes nearly everything", lenient_judge_trial, 0.98, 30),
    cell("judge", "30 labels, a judge that passes most", lenient_judge_trial, 0.85, 30),
]
