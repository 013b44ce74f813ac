"""Cells for `run` on a design of the user's own: given folds, one group left out, a gap in time, and `--by`."""

import dataclasses
import functools

import numpy as np
from sklearn.model_selection import RepeatedKFold, ShuffleSplit, TimeSeriesSplit

from benchmarks.calibration.cells import DEFAULT, Cell, alarms, verdicts
from benchmarks.calibration.learners import LEARNERS
from benchmarks.calibration.on_tables import fits_of, masks_of, metric_of
from benchmarks.calibration.tables import Problem
from fairtrial.analysis.designs.held_out import HeldOutPredictions, held_out_notices
from fairtrial.analysis.judge_panels import judge_panels
from fairtrial.analysis.shared_past import with_shared_past
from fairtrial.core.errors import InputError
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.plan import Clock, Layout, Split
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.panel import Panel, levels_of_tested
from fairtrial.splits.given import by_group, by_label, from_splits
from fairtrial.splits.splitter import splitter_for

HORIZON = 10


def seed_of(rng):
    return int(rng.integers(2**31))


def unequal_folds(layout, rng):
    return by_label(rng.choice(5, len(layout.rows), p=[0.45, 0.25, 0.15, 0.1, 0.05]), layout)


def folds_of_half(layout, rng):
    return by_label(rng.permutation(np.maximum(layout.rows % 10 - 5, -1)), layout)


def by_splitter(kind, layout, rng, **settings):
    splitter = kind(**settings) if kind is TimeSeriesSplit else kind(**settings, random_state=seed_of(rng))
    return [Split(train, test) for train, test in splitter.split(layout.rows)]


def out_of_bag(layout, rng):
    bags = rng.integers(len(layout.rows), size=(25, len(layout.rows)))
    return [Split(bag, np.setdiff1d(layout.rows, bag)) for bag in bags]


def each_group(layout, rng):
    return by_group(layout)


def named(layout):
    names = () if layout.groups is None else tuple(map(str, range(layout.groups.max() + 1)))
    return dataclasses.replace(layout, group_names=names)


def held_out_with(predictions, y, layout, schedule):
    """`predictions` gives each system's scores for every split and row."""
    held_out = HeldOut("", y if layout.classes is None else layout.classes, schedule.found_order or layout, schedule)
    fits = {str(at): fits_of(scores, held_out) for at, scores in enumerate(predictions)}
    return with_shared_past(held_out.with_fits(fits))


def fitted(learner, sets, y, layout, schedule):
    train, _ = masks_of(schedule.splits, len(y))
    return held_out_with([LEARNERS[learner](x, y, train) for x in sets], y, layout, schedule)


def whole(held_out, metric, rng):
    """The first two are equal, and any third is weaker."""
    judging = Judging(seed=seed_of(rng), resamples=999)

    def judged(*names):
        pair = held_out.with_fits({name: held_out.fits[name] for name in names})
        found = verdicts(Panel.of_fits(metric_of(metric, held_out.layout), pair), HeldOutPredictions(), judging)
        return found.metrics[0], found.warnings

    equals, notices = judged("0", "1")
    found = alarms(equals.pairs, [*notices, *held_out.schedule.notices, *held_out_notices(held_out)])
    if "2" in held_out.fits:
        found[DEFAULT, "power"] = judged("0", "2")[0].best == ("0",)
    return found


def given_trial(problem, splits, rng):
    sets, y, layout = problem.draw(rng)
    if problem.in_time:
        layout = dataclasses.replace(layout, times=None)
    layout = named(dataclasses.replace(layout, classes=None if layout.classes is None else layout.classes[layout.rows]))
    try:
        schedule = from_splits("given", splits(layout, rng), layout, "")
    except InputError:
        return given_trial(problem, splits, rng)
    return whole(fitted(problem.learner, sets, y, layout, schedule), problem.metric, rng)


def sites(rng, count, rows):
    sizes = np.maximum(rng.lognormal(np.log(rows), 0.6, count).astype(int), 10)
    groups = np.repeat(np.arange(count), sizes)
    classes = rng.integers(2, size=len(groups))
    return named(Layout(np.arange(len(groups)), classes, ("0", "1"), groups))


def right_with(chance, layout, schedule, rng):
    """A rule that is right on each row with its chance, whatever the split."""
    said = np.where(rng.random(len(layout.rows)) < chance, layout.classes, 1 - layout.classes)
    return np.tile(said.astype(float), (len(schedule.splits), 1))


def erratic_sites_trial(count, rng):
    """Both are right 75% of the time over all sites: one in each alike, and one from 55% to 95%."""
    layout = sites(rng, count, 100)
    schedule = from_splits("groups", by_group(layout), layout, "")
    chances = (0.75, rng.uniform(0.55, 0.95, count)[layout.groups])
    predictions = [right_with(chance, layout, schedule, rng) for chance in chances]
    return whole(held_out_with(predictions, layout.classes, layout, schedule), "accuracy", rng)


def forecast_trial(learner, rows, window, rng):
    """Each target is the sum of the next ten shocks, so neighbouring rows share most of theirs."""

    def ahead(*shape):
        shocks = rng.normal(size=(rows + HORIZON, *shape)).cumsum(axis=0)
        return (shocks[HORIZON:] - shocks[:-HORIZON]) / np.sqrt(HORIZON)

    y = ahead()
    sets = [ahead(4) + strength * y[:, None] for strength in (0.5, 0.5, 0.25)]
    at = np.arange(rows)
    layout = Layout(at, times=at, clock=Clock(at.astype(float), HORIZON, window))
    return whole(fitted(learner, sets, y, layout, splitter_for(None)(layout, 0, "")), "mse", rng)


def in_levels(held_out, labels, metric, rng):
    """A false alarm is a verdict in any level."""
    panel, levels = (
        Panel.of_fits(metric_of(metric, held_out.layout), held_out),
        levels_of_tested(labels.astype(str), held_out, ""),
    )
    compared = Compared([panel], "cell", "method", 0, None, {}, levels=levels)
    found = judge_panels(compared, HeldOutPredictions(), Judging(seed=seed_of(rng), resamples=999), ())
    pairs = [pair for part in found.by for pair in part.metrics[0].pairs]
    return alarms(pairs, [*found.verdicts.warnings, *held_out.schedule.notices, *held_out_notices(held_out)])


def levels_trial(problem, shares, rng):
    sets, y, layout = problem.draw(rng)
    labels = rng.choice(len(shares), len(y), p=shares)
    if problem.groups:
        labels = labels[layout.groups]
    schedule = splitter_for(problem.plan)(layout, seed_of(rng), "")
    return in_levels(fitted(problem.learner, sets[:2], y, layout, schedule), labels, problem.metric, rng)


def within_sites_trial(rng):
    """Within each site both are right 75% of the time: one on each class alike, and one on 95% and 55%."""
    layout = sites(rng, 4, 150)
    schedule = from_splits("groups", by_group(layout), layout, "")
    predictions = [right_with(chance, layout, schedule, rng) for chance in (0.75, 0.55 + 0.4 * layout.classes)]
    return in_levels(held_out_with(predictions, layout.classes, layout, schedule), layout.groups, "accuracy", rng)


UNSTABLE, STABLE = Problem("1-NN", "accuracy", 200), Problem("linear", "mse", 200)
GIVEN = {
    "5 unequal folds": unequal_folds,
    "5 folds of half the rows": folds_of_half,
    "RepeatedKFold 3x5": functools.partial(by_splitter, RepeatedKFold, n_splits=5, n_repeats=3),
    "ShuffleSplit 20 x 0.2": functools.partial(by_splitter, ShuffleSplit, n_splits=20, test_size=0.2),
    "25 bootstraps": out_of_bag,
}
EVEN, UNEVEN = [0.25] * 4, [0.6, 0.25, 0.08, 0.04, 0.03]
TRIALS = {
    **{
        f"{name}: {problem.name}": functools.partial(given_trial, problem, splits)
        for name, splits in GIVEN.items()
        for problem in (UNSTABLE, STABLE)
    },
    "TimeSeriesSplit 5: linear, mse, 1000 rows": functools.partial(
        given_trial, Problem("linear", "mse", 1000, in_time=True), functools.partial(by_splitter, TimeSeriesSplit)
    ),
    **{
        f"one group out: {problem.name}": functools.partial(given_trial, problem, each_group)
        for problem in (
            Problem("linear", "mse", 400, groups=4),
            Problem("1-NN", "accuracy", 400, groups=4),
            Problem("linear", "mse", 400, groups=8),
            Problem("1-NN", "accuracy", 400, groups=20),
        )
    },
    "gap of 10, labels that overlap: linear, 1000 rows": functools.partial(forecast_trial, "linear", 1000, np.inf),
    "gap of 10, window of 150: linear, 1000 rows": functools.partial(forecast_trial, "linear", 1000, 150),
    **{
        f"by {len(shares)} {'even' if shares is EVEN else 'uneven'} levels: {problem.name}": functools.partial(
            levels_trial, problem, shares
        )
        for problem, shares in (
            (Problem("1-NN", "accuracy", 400), EVEN),
            (Problem("linear", "mse", 400), EVEN),
            (Problem("1-NN", "accuracy", 200), UNEVEN),
            (Problem("linear", "auc", 200), UNEVEN),
            (Problem("linear", "mse", 400, groups=40), UNEVEN),
            (Problem("linear", "mse", 1000, in_time=True), EVEN),
        )
    },
}
IN_KIND = {
    "one group out: erratic against steady, 4 sites": functools.partial(erratic_sites_trial, 4),
    "one group out: erratic against steady, 12 sites": functools.partial(erratic_sites_trial, 12),
    "by site, one group out: even against lopsided errors": within_sites_trial,
}
UNSTABLE_IN_TIME = {
    "gap of 10, labels that overlap: 1-NN, 300 rows": functools.partial(forecast_trial, "1-NN", 300, np.inf),
    "in time, independent rows: 1-NN, mse, 300 rows": functools.partial(
        given_trial, Problem("1-NN", "mse", 300), functools.partial(by_splitter, TimeSeriesSplit, n_splits=6)
    ),
    "gap of 10, labels that overlap: tree, 300 rows": functools.partial(forecast_trial, "tree", 300, np.inf),
    "gap of 10, labels that overlap: deep tree, 300 rows": functools.partial(forecast_trial, "deep tree", 300, np.inf),
    "in time, independent rows: 1-NN, accuracy, 300 rows": functools.partial(
        given_trial, Problem("1-NN", "accuracy", 300), functools.partial(by_splitter, TimeSeriesSplit, n_splits=10)
    ),
}
CELLS = [
    *(Cell("run", name, trial, known=True) for name, trial in UNSTABLE_IN_TIME.items()),
    *(Cell("run", name, trial) for name, trial in TRIALS.items()),
    *(Cell("run", name, trial, in_kind=True) for name, trial in IN_KIND.items()),
]
