"""Cells for `run` whose equal learners differ in kind, or are as unstable as learners can be."""

import dataclasses
import functools

import numpy as np
import pandas as pd

import fairtrial
from benchmarks.calibration.cells import DEFAULT, Cell, alarms, verdicts
from benchmarks.calibration.learners import grown_tree, linear, nearest, tree, wide_ridge
from benchmarks.calibration.on_items import RESAMPLES
from benchmarks.calibration.on_tables import fits_of, masks_of, metric_of
from benchmarks.calibration.rival_outputs import sized_groups
from fairtrial.analysis.designs.held_out import HeldOutPredictions
from fairtrial.analysis.followups.sweep import swept
from fairtrial.analysis.unstable_fits import if_fits_are_unstable
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.plan import Layout
from fairtrial.core.predictions import Fit
from fairtrial.core.results.comparison import System
from fairtrial.core.seeds import generator
from fairtrial.inputs.panel import Panel
from fairtrial.splits.splitter import splitter_for


def on(learner, x, y):
    """A recipe gives the targets, the groups, and learners as functions from training parts to predictions."""
    return lambda masks: learner(x, y, masks)


def fixed(predictions):
    return lambda masks: np.broadcast_to(predictions, masks.shape)


def coin(rows, rng):
    return (rng.random(rows) < 0.5) * 1.0


def rare_wild_feature(rng):
    y = rng.normal(size=200)
    a, b = y + rng.normal(0, np.where(rng.random(200) < 0.02, 3, 0.3)), y + rng.normal(0, 0.5343, 200)
    return y, None, [on(linear, x[:, None], y) for x in (a, b)]


def on_noise(learners, rows, width, rng, *, classify=False, group_size=None):
    """No learner can do better than chance. Groups share half of the variance."""
    groups = None if group_size is None else np.arange(rows) // group_size

    def noise(*shape):
        values = rng.normal(size=(rows, *shape))
        return values if groups is None else np.sqrt(0.5) * (values + rng.normal(size=(rows, *shape))[groups])

    y = (noise() > 0) * 1.0 if classify else noise()
    return y, groups, [on(learner, noise(width), y) for learner in learners]


def majority(x, y, masks):
    return np.broadcast_to((masks @ y / masks.sum(axis=1))[:, None], masks.shape)


def with_signal(learner, rows, rng, *, classify=True, count=2):
    y = (rng.random(rows) < 0.35) * 1.0 if classify else rng.normal(size=rows)
    strength = 0.8 if classify else 0.5
    return y, None, [on(learner, rng.normal(size=(rows, 4)) + strength * y[:, None], y) for _ in range(count)]


@functools.cache
def _expected_error(learner, rows):
    """On fresh rows, after training on four fifths of a table."""
    rng, errors = generator(0, "expected error"), []
    trained = (np.arange(rows + 400) < 0.8 * rows)[None] * 1.0
    for _ in range(2000):
        y, _, (predict,) = with_signal(learner, rows + 400, rng, classify=False, count=1)
        errors.append(np.mean((predict(trained)[0] - y)[rows:] ** 2))
    return np.mean(errors)


def against_a_rule(learner, rows, rng):
    """The rule learns nothing, and has the error that the learner has on average."""
    y, _, learners = with_signal(learner, rows, rng, classify=False, count=1)
    return y, None, [*learners, fixed(y + rng.normal(0, np.sqrt(_expected_error(learner, rows)), rows))]


def lucky_seeds(rows, spread, rng, *, fits_a_seed=1):
    """Each seed of one learner is right with a chance of its own."""
    y, hard = coin(rows, rng), rng.random((2, rows))

    def erratic(masks):
        chances = rng.normal(0.75, spread, len(masks) // fits_a_seed).repeat(fits_a_seed)
        return np.where(hard[0] < chances[:, None], y, 1 - y)

    return y, None, [erratic, fixed(np.where(hard[1] < 0.75, y, 1 - y))]


def leaning(rows, lean, rng):
    """One learner is cautious and the other eager, on even classes."""
    y = coin(rows, rng)
    a, b = (on(linear, rng.normal(size=(rows, 4)) + 0.8 * y[:, None], y) for _ in range(2))
    return y, None, [lambda masks: a(masks) + lean, lambda masks: b(masks) - lean]


def better_on_large_groups(count, rng):
    groups, size = sized_groups(count, 8, 0.8, rng)
    y = coin(len(groups), rng)
    right = rng.random((2, len(y))) < [0.6 + 0.08 * size, np.full(len(y), 0.6)]
    return y, groups, [fixed(np.where(hits, y, 1 - y)) for hits in right]


def cross_validated(recipe, plan, rng):
    y, groups, learners = recipe(rng)
    classes = y.astype(np.intp) if set(y) == {0, 1} else None
    layout = Layout(np.arange(len(y)), classes, () if classes is None else ("0", "1"), groups)
    judging = Judging(seed=int(rng.integers(2**31)), resamples=RESAMPLES)
    held_out = HeldOut("", y if classes is None else classes, layout, splitter_for(plan)(layout, judging.seed, ""))
    train, _ = masks_of(held_out.schedule.splits, len(y))
    fits = {str(at): fits_of(predict(train), held_out) for at, predict in enumerate(learners)}
    return held_out.with_fits(fits), judging


def as_in_run(metric, held_out, judging, width):
    """`width` is the number of features of each learner, where that is large."""
    readings = if_fits_are_unstable(held_out, {name: {"coefficients": width} for name in held_out.fits})
    found = verdicts(Panel.of_fits(metric, held_out), HeldOutPredictions(), judging, readings)
    return alarms(found.metrics[0].pairs, found.warnings)


def rival_trial(name, recipe, rng, *, plan=None, scores_alone=False, width=0):
    held_out, judging = cross_validated(recipe, plan, rng)
    metric = metric_of(name, held_out.layout)
    if not scores_alone:
        return as_in_run(metric, held_out, judging, width)
    scores = {learner: [metric.score(fit.items) for fit in fits] for learner, fits in held_out.fits.items()}
    table = pd.DataFrame(scores).rename_axis("split").melt(var_name="model", value_name=name, ignore_index=False)
    repeat, fold = np.divmod(table.index, held_out.schedule.plan.folds)
    result = fairtrial.compare(
        table.reset_index(drop=True).assign(repeat=repeat, fold=fold), system="model", value=name
    )
    return alarms(result.metrics[0].pairs, result.warnings)


def near_interpolation(rows, width, rng):
    """Four features of each learner's own tell of the target."""
    y = rng.normal(size=rows)
    sets = rng.normal(size=(2, rows, width)) + 0.5 * (np.arange(width) < 4) * y[:, None]
    return y, None, [on(wide_ridge, x, y) for x in sets]


def trees(rng, rows=130):
    """Two equal deep trees, and one with leaves of 5 on the features of the first."""
    y = rng.normal(size=rows)
    first, second = rng.normal(size=(2, rows, 4)) + 0.5 * y[:, None]
    pruned = functools.partial(grown_tree, leaf=5)
    return y, None, [on(grown_tree, first, y), on(grown_tree, second, y), on(pruned, first, y)]


def deep_tree_trial(rng):
    held_out, judging = cross_validated(trees, None, rng)

    def judged(*names):
        pair = held_out.with_fits({name: held_out.fits[name] for name in names})
        return verdicts(Panel.of_fits(metric_of("mse", held_out.layout), pair), HeldOutPredictions(), judging)

    equals = judged("0", "1")
    return alarms(equals.metrics[0].pairs, equals.warnings) | {
        (DEFAULT, "power"): judged("0", "2").metrics[0].best == ("2",)
    }


def copied_trial(rng):
    held_out, judging = cross_validated(WIDE, "5", rng)
    schedule = held_out.schedule
    splits = [dataclasses.replace(split, repeat=repeat) for repeat in range(3) for split in schedule.splits]
    thrice = dataclasses.replace(schedule, plan=dataclasses.replace(schedule.plan, repeats=3), splits=splits)
    fits = {learner: 3 * list(each) for learner, each in held_out.fits.items()}
    copied = dataclasses.replace(held_out, schedule=thrice, fits=fits)
    return as_in_run(metric_of("mse", held_out.layout), copied, judging, 1000)


def sweep_trial(rng):
    """A false alarm calls any of the ten settings worse than the best."""
    held_out, judging = cross_validated(functools.partial(with_signal, nearest, 200, count=10), None, rng)
    fits = [
        Fit(each[0].items, {}, variants=tuple(Fit(fit.items, {}, {"features": at}) for at, fit in enumerate(each)))
        for each in zip(*held_out.fits.values(), strict=True)
    ]
    metric, nested = metric_of("accuracy", held_out.layout), System("knn", 0.0, None, None, None)
    found = swept(held_out.with_fits({"knn": fits}), nested, metric, judging, in_doubt=False)
    return {(DEFAULT, "false alarms"): not all(point.best for point in found.points)}


def cell(name, metric, recipe, *, in_kind=False, known=False, rare=False, **options):
    trial = functools.partial(rival_trial, metric, recipe, **options)
    return Cell("run", name, trial, in_kind=in_kind, known=known, rare=rare)


def recipe(function, *arguments, **options):
    return functools.partial(function, *arguments, **options)


WIDE = recipe(on_noise, [wide_ridge] * 2, 100, 1000)
SQUARE = recipe(on_noise, [wide_ridge] * 2, 100, 100)
DEEP_TREE = "a deep tree against another, and against one with leaves of 5"
NARROW = recipe(on_noise, [linear] * 2, 200, 10)
LIMIT = "linear, mse, a feature that is wild on 2% of 200 rows"
ONE_PASS = "ridge, mse, 100 rows of 100 noise features, 5 scores alone"
ALONE = {"scores_alone": True, "known": True}

CELLS = [
    cell(LIMIT, "mse", rare_wild_feature, in_kind=True, known=True, rare=True),
    cell("ridge, mse, 100 rows of 1000 noise features", "mse", WIDE, known=True),
    *(
        cell(
            f"ridge, mse, 100 rows of {width} noise features",
            "mse",
            recipe(on_noise, [wide_ridge] * 2, 100, width),
            known=True,
        )
        for width in (80, 100, 150)
    ),
    cell("ridge, mse, 80 rows of 90 features", "mse", recipe(near_interpolation, 80, 90), known=True),
    *(
        cell(f"ridge, mse, 100 rows of 100 noise features, {plan}", "mse", SQUARE, plan=plan, width=100, known=True)
        for plan in ("2x5", "3x10", "10", "5")
    ),
    *(
        cell(f"ridge, {metric}, 100 rows of 100 noise features, scores alone", metric, SQUARE, **ALONE)
        for metric in ("mse", "mae", "r2")
    ),
    cell("ridge, mse, 80 rows of 90 features, scores alone", "mse", recipe(near_interpolation, 80, 90), **ALONE),
    cell(ONE_PASS, "mse", SQUARE, plan="5", rare=True, **ALONE),
    *(
        cell(
            f"ridge, mse, 100 rows of {width} noise features, {plan}, the learner unknown",
            "mse",
            recipe(on_noise, [wide_ridge] * 2, 100, width),
            plan=plan,
            known=True,
        )
        for width, plan in [(100, "5"), (100, "10"), (150, "5"), (250, "5"), (400, "5"), (400, "10")]
    ),
    Cell("run", DEEP_TREE, deep_tree_trial, known=True),
    cell("linear, pearson, 200 rows of 10 noise features", "pearson", NARROW, known=True),
    Cell("run", "sweep of ten equal 1-NN settings", sweep_trial, known=True),
    *(
        cell(f"ridge, mse, 100 rows of 1000 noise features, {plan}", "mse", WIDE, plan=plan, width=1000)
        for plan in ("2x5", "10x2", "3x10", "10", "5", "subsample:20:0.2")
    ),
    cell("ridge, mse, 100 rows of 1000 noise features, scores alone", "mse", WIDE, scores_alone=True),
    cell(
        "linear, auc, 200 rows of 10 noise features, 10",
        "auc",
        recipe(on_noise, [linear] * 2, 200, 10, classify=True),
        plan="10",
    ),
    Cell("run", "ridge, mse, 100 rows of 1000 noise features, 3 runs on the same 5 folds", copied_trial),
    cell("linear, spearman, 200 rows of 10 noise features", "spearman", NARROW),
    cell("linear, mse, 40 groups of 10 noise features", "mse", recipe(on_noise, [linear] * 2, 200, 10, group_size=5)),
    cell(
        "linear, auc, 200 rows of 10 noise features, scores alone",
        "auc",
        recipe(on_noise, [linear] * 2, 200, 10, classify=True),
        scores_alone=True,
    ),
    *(
        cell(f"{name}, {metric}, 200 rows, 35% positive", metric, recipe(with_signal, learner, 200))
        for name, learner in [("linear", linear), ("1-NN", nearest)]
        for metric in ("f1", "precision", "balanced-accuracy", "mcc")
    ),
    *(
        cell(f"1-NN, {metric}, 100 rows", metric, recipe(with_signal, nearest, 100, classify=False))
        for metric in ("r2", "rmse")
    ),
    *(
        cell(
            f"{name}, {metric}, {size}, no signal",
            metric,
            recipe(on_noise, learners, 200, 4, classify=True, group_size=group_size),
            in_kind=True,
        )
        for name, learners, metric, size, group_size in [
            ("linear against 1-NN", [linear, nearest], "accuracy", "200 rows", None),
            ("linear against majority", [linear, majority], "accuracy", "200 rows", None),
            ("1-NN against majority", [nearest, majority], "balanced-accuracy", "200 rows", None),
            ("linear against majority", [linear, majority], "auc", "200 rows", None),
            ("linear against tree", [linear, tree], "auc", "200 rows", None),
            ("linear against 1-NN", [linear, nearest], "auc", "40 groups", 5),
            ("1-NN against majority", [nearest, majority], "accuracy", "40 groups", 5),
        ]
    ),
    *(
        cell(
            f"{name} against a fixed rule, mse, {rows} rows", "mse", recipe(against_a_rule, learner, rows), in_kind=True
        )
        for name, learner, rows in [("1-NN", nearest, 200), ("tree", tree, 200), ("linear", linear, 100)]
    ),
    *(
        cell(
            f"lucky seeds against a fixed rule, accuracy, {rows} rows",
            "accuracy",
            recipe(lucky_seeds, rows, spread),
            in_kind=True,
        )
        for rows, spread in [(500, 0.05), (2000, 0.06), (5000, 0.08)]
    ),
    *(
        cell(f"cautious against eager, {metric}, {rows} rows", metric, recipe(leaning, rows, 0.25), in_kind=True)
        for metric, rows in [("accuracy", 1000), ("balanced-accuracy", 200), ("f1-macro", 200)]
    ),
    cell(
        "a lucky seed for each repeat against a fixed rule, accuracy, 2000 rows",
        "accuracy",
        recipe(lucky_seeds, 2000, 0.04, fits_a_seed=5),
        in_kind=True,
    ),
    cell("accuracy, better on the large of 40 groups", "accuracy", recipe(better_on_large_groups, 40), in_kind=True),
]
