"""Cells for `run`. The default goes through the product's splits, metrics, tests and verdicts; the other
candidates share its learners' fits and use the product's splits and statistics on the split scores."""

import functools

import numpy as np

import fairtrial
from benchmarks.calibration.cells import ALPHA, CAUTIONS, DEFAULT, Cell, decided
from benchmarks.calibration.learners import LEARNERS
from benchmarks.calibration.tables import FRESH, Problem
from fairtrial import stats
from fairtrial.analysis.designs.on_fits import FitEvidence, held_out_notices
from fairtrial.analysis.designs.on_folds import Folds
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.tests.on_means import CONSERVATIVE
from fairtrial.analysis.verdicts import judge
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.predictions import Fit, Items
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric
from fairtrial.splits.halves import PAIRS, half_splits
from fairtrial.splits.outer_inner import outer_splits
from fairtrial.splits.parse_plan import parse_plan
from fairtrial.splits.splitter import splitter_for
from fairtrial.stats.inference import student
from fairtrial.stats.t_tests import corrected_se, halves_se

PLANS = ("10x5", "5x10", "16x3", "25x2")
CANDIDATES = {
    f"{plan}, {label}": (plan, strength, df)
    for plan in ("5x5", *PLANS)
    for label, strength, df in [
        ("corrected t", 1, None),
        ("10 df", 1, 10),
        ("6 df", 1, 6),
        ("x1.25", 1.25, None),
        ("x1.5", 1.5, None),
    ]
}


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


def default_trial(problem, sets, y, layout, seed, test=None):
    planned = splitter_for(problem.plan, halves=test == "conservative")(layout, seed, "")
    train, _ = masks_of(planned.splits, len(y))
    classify = layout.classes is not None
    metric = find_metric(problem.metric, "labels" if classify else "numbers", MetricOptions(layout.class_names, 1))
    truth = layout.classes if classify else y
    held_out = HeldOut("", truth, layout, planned)

    fresh = np.tile(np.arange(len(y)) >= len(y) - FRESH, (len(train), 1)).astype(float)
    fits, expected = {}, {}
    for name, x in enumerate(sets):
        predicted = LEARNERS[problem.learner](x, y, train)
        if problem.lopsided and name < 2:
            predicted += (0.4, -0.4)[name]
        parts = [
            (truth[split.test], scores[split.test]) for scores, split in zip(predicted, planned.splits, strict=True)
        ]
        fits[str(name)] = [
            Fit(Items(true, (score > 0.5).astype(int), None, score) if classify else Items(true, score), {})
            for true, score in parts
        ]
        expected[str(name)] = split_scores(problem.metric, predicted[:10], y, fresh[:10]).mean()

    def evidence(*names):
        return FitEvidence(metric, held_out.with_fits({name: fits[name] for name in names}))

    *equal, weak = fits
    judging = Judging(seed=seed, resamples=999, test=test)
    draft = draft_of(evidence(*equal), judging)
    (equals,) = judge([draft], judging)
    unequal = Judging(seed=seed, resamples=999, test=test, baseline=weak)
    (gap,) = judge([draft_of(evidence("0", weak), unequal)], unequal)[0].pairs
    first = next(system for system in equals.systems if system.name == "0")
    warned = CAUTIONS & {notice.code for notice in [*draft.notices, *planned.notices, *held_out_notices(held_out)]}
    found = {
        (DEFAULT, "false alarms"): any(map(decided, equals.pairs)),
        (DEFAULT, "score covered"): (
            first.low,
            first.high,
            np.mean([expected[name] for name in expected if name != weak]),
        ),
        (DEFAULT, "difference covered"): (gap.low, gap.high, (expected["0"] - expected[weak]) * problem.signal),
        (DEFAULT, "warned"): bool(warned),
    }
    return found | ({(DEFAULT, "power"): gap.verdict == "better"} if problem.signal else {})


def candidate_trial(problem, sets, y, layout, seed):
    y, plans = y[: problem.rows], {plan: outer_splits(parse_plan(plan), layout, seed) for plan in PLANS}
    plans["halves"] = half_splits(layout, 5, seed)
    train, test = masks_of([split for splits in plans.values() for split in splits], len(y))
    scores = [split_scores(problem.metric, LEARNERS[problem.learner](x[: len(y)], y, train), y, test) for x in sets]
    found, sign = {}, -1 if problem.metric == "mse" else 1
    gaps_of = {"false alarms": scores[0] - scores[1]}
    if problem.signal:
        gaps_of["power"] = sign * (scores[0] - scores[2])
    for measure, gaps in gaps_of.items():
        by_plan = dict(
            zip(plans, np.split(gaps, np.cumsum([len(splits) for splits in plans.values()])[:-1]), strict=True)
        )
        by_plan["5x5"] = by_plan["10x5"][:25]
        tests = {
            name: student(
                by_plan[plan].mean(),
                corrected_se(by_plan[plan], 1 / parse_plan(plan).folds, strength),
                df=df or len(by_plan[plan]) - 1,
                alpha=ALPHA,
            )
            for name, (plan, strength, df) in CANDIDATES.items()
        }
        half_se = halves_se(by_plan["halves"].reshape(PAIRS, 2, -1).mean(axis=2))
        tests |= {
            "disjoint halves (conservative)": Folds(PAIRS, 5, 0.1, halves=True).mean(
                by_plan["halves"], ALPHA, CONSERVATIVE
            ),
            "conservative Z": student(by_plan["5x5"].mean(), half_se * np.sqrt(2), df=np.inf, alpha=ALPHA),
            "plain t, 10 folds": stats.paired_t(by_plan["5x10"][:10]),
            "plain t, 5x10": stats.paired_t(by_plan["5x10"]),
            "5x2 t": stats.five_by_two_t(by_plan["25x2"][:10]),
            "5x2 F": stats.five_by_two_f(by_plan["25x2"][:10]),
        }
        found |= {
            (name, measure): test.p < ALPHA and (measure != "power" or test.estimate > 0)
            for name, test in tests.items()
        }
    return found


def table_trial(problem, rng, *, candidates=False, test=None):
    sets, y, layout = problem.draw(rng)
    seed = int(rng.integers(2**31))
    return default_trial(problem, sets, y, layout, seed, test) | (
        candidate_trial(problem, sets, y, layout, seed) if candidates else {}
    )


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


WITH_CANDIDATES = [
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
            functools.partial(table_trial, problem, candidates=problem in WITH_CANDIDATES),
            real=problem.adult,
        )
        for problem in WITH_CANDIDATES + DEFAULT_ONLY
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
