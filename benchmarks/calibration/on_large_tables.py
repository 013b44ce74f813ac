"""Cells for `run` on the smallest tables whose default plan has fewer repeats, and the power that this costs."""

import dataclasses
import functools

import numpy as np

from benchmarks.calibration.cells import DEFAULT, Cell, verdicts
from benchmarks.calibration.learners import grown_tree, linear, nearest
from benchmarks.calibration.on_tables import metric_of
from benchmarks.calibration.rival_learners import (
    cell,
    coin,
    cross_validated,
    leaning,
    lucky_seeds,
    on,
    on_noise,
    recipe,
)
from fairtrial.analysis.designs.held_out import HeldOutPredictions
from fairtrial.inputs.panel import Panel
from fairtrial.splits.splitter import LARGE, LARGE_CLASS, splitter_for

ALL_REPEATS = "5x5"
ROWS = f"{LARGE} rows"


def alike(learner, y, rng, strengths=(0.8, 0.8)):
    """Each has two features of its own, since more would only make the cells dearer."""
    return y, None, [on(learner, rng.normal(size=(len(y), 2)) + strength * y[:, None], y) for strength in strengths]


def even_classes(learner, rng, **options):
    return alike(learner, coin(LARGE, rng), rng, **options)


def smallest_class(learner, rng):
    return alike(learner, (np.arange(LARGE) < LARGE_CLASS) * 1.0, rng)


def on_both_plans(metric, draw, rng):
    """The verdicts of the default and of 5x5. The default's splits are the first of those, so they share their fits."""
    whole, judging = cross_validated(draw, ALL_REPEATS, rng)
    schedule = splitter_for(None)(whole.layout, judging.seed, "")
    fits = {name: each[: len(schedule.splits)] for name, each in whole.fits.items()}
    plans = {DEFAULT: dataclasses.replace(whole, schedule=schedule, fits=fits), ALL_REPEATS: whole}
    return {
        plan: verdicts(Panel.of_fits(metric_of(metric, whole.layout), held_out), HeldOutPredictions(), judging)
        for plan, held_out in plans.items()
    }


def power_trial(learner, rng):
    found = on_both_plans("accuracy", recipe(even_classes, learner, strengths=(0.8, 0.74)), rng)
    return {(plan, "power"): one.metrics[0].best == ("0",) for plan, one in found.items()}


POWER_CELLS = [
    Cell("run", f"{name} against a weaker one, {ROWS}", functools.partial(power_trial, learner), trials)
    for name, learner, trials in [("linear", linear, 1000), ("1-NN", nearest, 400), ("deep tree", grown_tree, 150)]
]
CELLS = [
    dataclasses.replace(cell(f"deep tree, accuracy, {ROWS}", "accuracy", recipe(even_classes, grown_tree)), trials=500),
    cell(f"1-NN, accuracy, {ROWS}", "accuracy", recipe(even_classes, nearest)),
    cell(f"1-NN, f1, {ROWS}, {LARGE_CLASS} positive", "f1", recipe(smallest_class, nearest)),
    cell(
        f"linear, mse, {ROWS} of noise, scores alone",
        "mse",
        recipe(on_noise, [linear] * 2, LARGE, 4),
        scores_alone=True,
    ),
    cell(
        f"linear against 1-NN, auc, {ROWS}, no signal",
        "auc",
        recipe(on_noise, [linear, nearest], LARGE, 2, classify=True),
        in_kind=True,
    ),
    cell(f"cautious against eager, accuracy, {ROWS}", "accuracy", recipe(leaning, LARGE, 0.25), in_kind=True),
    *(
        cell(
            f"cautious against eager, balanced-accuracy, {n} rows",
            "balanced-accuracy",
            recipe(leaning, n, 0.25),
            in_kind=True,
            known=True,
        )
        for n in (2000, LARGE)
    ),
    cell(
        f"lucky seeds against a fixed rule, accuracy, {ROWS}",
        "accuracy",
        recipe(lucky_seeds, LARGE, 0.02),
        in_kind=True,
    ),
    *POWER_CELLS,
    cell(f"linear, mse, {LARGE} groups of noise", "mse", recipe(on_noise, [linear] * 2, 2 * LARGE, 4, group_size=2)),
]
