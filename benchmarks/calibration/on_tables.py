"""Cells for `run`. The default goes through the product's splits, metrics, tests and verdicts; the peers
use the product's splits and statistics on the scores of the splits."""

import functools
import itertools

import numpy as np

import fairtrial
from benchmarks.calibration.cells import ALPHA, DEFAULT, Cell, alarms, decided, verdicts
from benchmarks.calibration.learners import LEARNERS
from benchmarks.calibration.tables import FRESH, Problem
from fairtrial import stats
from fairtrial.analysis.designs.held_out import HeldOutPredictions, held_out_notices
from fairtrial.analysis.shared_past import with_shared_past
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.predictions import Fit, Items
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric
from fairtrial.splits.outer_inner import outer_splits
from fairtrial.splits.splitter import parse_plan, splitter_for

BY_NAME = ("corrected-t:1.4", "corrected-t:2")


def masks_of(splits, rows):
    train, test = np.zeros((2, len(splits), rows))
    for at, split in enumerate(splits):
        train[at, split.pool], train[at, split.test], test[at, split.test] = 1, 0, 1
    return train, test


def split_scores(metric, predicted, y, test):
    if metric == "auc":
        from scipy.stats import rankdata

        ranks = rankdata(np.where(test > 0, predicted, np.inf), axis=1)
        positives, negatives = test @ y, test @ (1 - y)
        return ((ranks * test) @ y - positives * (positives + 1) / 2) / (positives * negatives)
    each = (predicted - y) ** 2 if metric == "mse" else (predicted > 0.5) == y
    return (each * test).sum(axis=1) / test.sum(axis=1)


def metric_of(name, layout):
    return find_metric(name, "numbers" if layout.classes is None else "labels", MetricOptions(layout.class_names, 1))


def fits_of(predicted, held_out):
    """From a learner's predictions for every split and row."""
    splits = held_out.schedule.splits

    def items(scores, split):
        true, score = held_out.truth[split.test], scores[split.test]
        return (
            Items(true, score)
            if held_out.layout.classes is None
            else Items(true, (score > 0.5).astype(int), None, score)
        )

    following = splits[1:] if held_out.schedule.in_time else []
    return [
        Fit(items(scores, split), {}, ahead=after and items(scores, after))
        for scores, split, after in itertools.zip_longest(predicted, splits, following)
    ]


def default_trial(problem, sets, y, layout, seed, test, others):
    """`others` are further tests, by name, which judge the same fits."""
    planned = splitter_for(problem.plan, halves=test == "conservative")(layout, seed, "")
    train, _ = masks_of(planned.splits, len(y))
    metric = metric_of(problem.metric, layout)
    held_out = HeldOut("", y if layout.classes is None else layout.classes, layout, planned)

    fresh = np.tile(np.arange(len(y)) >= len(y) - FRESH, (len(train), 1)).astype(float)
    fits, expected = {}, {}
    for name, x in enumerate(sets):
        predicted = LEARNERS[problem.learner](x, y, train)
        if problem.lopsided and name < 2:
            predicted += (0.4, -0.4)[name]
        fits[str(name)] = fits_of(predicted, held_out)
        expected[str(name)] = split_scores(problem.metric, predicted[:10], y, fresh[:10]).mean()

    def judged(names, **options):
        judging = Judging(seed=seed, resamples=999, **options)
        found = verdicts(
            Panel.of_fits(metric, with_shared_past(held_out.with_fits({name: fits[name] for name in names}))),
            HeldOutPredictions(),
            judging,
        )
        return found.metrics[0], found.warnings

    *equal, weak = fits
    equals, notices = judged(equal, test=test)
    (gap,) = judged(["0", weak], test=test, baseline=weak)[0].pairs
    first = next(system for system in equals.systems if system.name == "0")
    found = alarms(equals.pairs, [*notices, *planned.notices, *held_out_notices(held_out)])
    found[DEFAULT, "score covered"] = (first.low, first.high, np.mean([expected[name] for name in equal]))
    found[DEFAULT, "difference covered"] = (gap.low, gap.high, (expected["0"] - expected[weak]) * problem.signal)
    if problem.signal:
        found[DEFAULT, "power"] = gap.verdict == "better"
    for other in others:
        found[other, "false alarms"] = any(map(decided, judged(equal, test=other)[0].pairs))
        if problem.signal:
            found[other, "power"] = judged(["0", weak], test=other)[0].best == ("0",)
    return found


def peer_trial(problem, sets, y, layout, seed):
    y, plans = y[: problem.rows], {plan: outer_splits(parse_plan(plan), layout, seed) for plan in ("5x10", "5x2")}
    train, test = masks_of([*plans["5x10"], *plans["5x2"]], len(y))
    a, b = (split_scores(problem.metric, LEARNERS[problem.learner](x[: len(y)], y, train), y, test) for x in sets[:2])
    tenths, halves = np.split(a - b, [50])
    tests = {
        "plain t, 10 folds": stats.paired_t(tenths[:10]),
        "plain t, 5x10": stats.paired_t(tenths),
        "corrected t, 5x10": stats.corrected_t(tenths, test_share=0.1),
        "5x2 t": stats.five_by_two_t(halves),
        "5x2 F": stats.five_by_two_f(halves),
    }
    return {(name, "false alarms"): test.p < ALPHA for name, test in tests.items()}


def table_trial(problem, rng, *, peers=False, test=None):
    sets, y, layout = problem.draw(rng)
    seed = int(rng.integers(2**31))
    found = default_trial(problem, sets, y, layout, seed, test, BY_NAME if peers else ())
    return found | (peer_trial(problem, sets, y, layout, seed) if peers else {})


def end_to_end_trial(problem, learner, rng):
    sets, y, _ = problem.draw(rng)
    learners = {name: f"{learner}:only={columns}" for name, columns in (("a", "1+2+3+4"), ("b", "5+6+7+8"))}
    result = fairtrial.run(
        np.hstack(sets[:2])[: problem.rows],
        y[: problem.rows],
        learners=learners,
        metrics=problem.metric,
        seed=int(rng.integers(2**31)),
        jobs=1,
    )
    return {(DEFAULT, "false alarms"): result.to_dict()["metrics"][0]["pairs"][0]["verdict"] != "undecided"}


WITH_PEERS = [
    *(Problem(learner, "accuracy", rows) for learner in ("linear", "1-NN") for rows in (50, 200, 1000)),
    *(Problem(learner, "accuracy", 200, signal=False) for learner in ("linear", "1-NN", "tree")),
    *(Problem(learner, "mse", 200) for learner in ("linear", "1-NN", "tree")),
    Problem("tree", "accuracy", 200),
    Problem("tuned", "mse", 50),
    Problem("linear", "mse", 200, signal=False),
    Problem("linear", "auc", 200),
    Problem("linear", "accuracy", 200, adult=True),
]
DEFAULT_ONLY = [
    Problem("linear", "accuracy", 200, lopsided=True),
    Problem("tuned", "accuracy", 200),
    Problem("tree", "accuracy", 1000),
    Problem("linear", "auc", 200, signal=False),
    Problem("linear", "auc", 200, minority=0.1),
    Problem("1-NN", "accuracy", 200, minority=0.1),
    Problem("tree", "auc", 1000, adult=True),
    Problem("linear", "mse", 200, groups=40),
    Problem("1-NN", "accuracy", 200, groups=20),
    Problem("1-NN", "accuracy", 200, groups=8),
    Problem("tree", "mse", 30),
    Problem("linear", "mse", 1000, in_time=True),
    Problem("linear", "accuracy", 200, in_time=True),
    Problem("linear", "mse", 50, plan="loo"),
    Problem("1-NN", "accuracy", 200, plan="loo"),
    Problem("1-NN", "accuracy", 200, plan="10"),
    Problem("1-NN", "accuracy", 200, plan="5"),
    Problem("1-NN", "accuracy", 200, equals=6),
]
END_TO_END = {
    "knn:k=1": Problem("1-NN", "accuracy", 100),
    "ridge": Problem("tuned", "mse", 100),
    "tree:leaf=5": Problem("tree", "accuracy", 100, signal=False),
}
CELLS = [
    *(
        Cell(
            "run",
            problem.name,
            functools.partial(table_trial, problem, peers=problem in WITH_PEERS),
            real=problem.adult,
            dear_peers=True,
        )
        for problem in WITH_PEERS + DEFAULT_ONLY
    ),
    *(
        Cell(
            "run",
            f"end to end: {learner}, {problem.metric}",
            functools.partial(end_to_end_trial, problem, learner),
            200,
        )
        for learner, problem in END_TO_END.items()
    ),
]
