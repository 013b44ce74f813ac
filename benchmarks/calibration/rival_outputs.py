"""Cells for `compare` in which the two systems have equal scores, and nothing else in common."""

import functools

import numpy as np
from scipy import optimize, special, stats

from benchmarks.calibration.cells import ALPHA, DEFAULT, Cell, alarms
from benchmarks.calibration.on_items import judged, rows_of, summary
from benchmarks.calibration.on_repeats import compared
from fairtrial.analysis.resampling.many_items import units_of
from fairtrial.analysis.resampling.permutation import permutation_p
from fairtrial.core.predictions import Items
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric

PLAIN = "plain permutation test"


def of_scores(name, a, b, **sampling):
    """A recipe gives a metric, the statistics of the two systems, and how the items were sampled."""
    metric = summary(name)
    return metric, rows_of(metric, a), rows_of(metric, b), Sampling(**sampling)


def of_labels(name, truth, a, b, **sampling):
    """`a` and `b` are labels, or scores for the metrics that rank."""
    metric = find_metric(name, "labels", MetricOptions(("0", "1"), 1))
    rows = (metric.statistics(Items(truth, (given > 0).astype(int), None, given * 1.0)) for given in (a, b))
    return metric, *rows, Sampling(**sampling)


def of_numbers(name, truth, a, b):
    metric = find_metric(name, "numbers", MetricOptions())
    return metric, metric.statistics(Items(truth, a)), metric.statistics(Items(truth, b)), Sampling()


def classes(n, share, rng):
    truth = (rng.random(n) < share).astype(int)
    return truth if truth.sum() >= 2 else classes(n, share, rng)


def quantiles(name, share, n, rng):
    return of_scores(name, rng.lognormal(0, 1, n), rng.lognormal(0.8 * special.ndtri(share), 0.2, n))


def trimmed_means(n, rng):
    cut = special.ndtri(0.9)
    middle = np.exp(0.5) * (special.ndtr(cut - 1) - special.ndtr(-cut - 1)) / 0.8
    return of_scores("trimmed-mean:0.1", rng.lognormal(0, 1, n), rng.normal(middle, 0.1, n))


def geometric_means(n, rng):
    return of_scores("geometric-mean", rng.lognormal(0, 1.5, n), rng.lognormal(0, 0.1, n))


def operating_points(name, n, share, points, rng):
    """Each point is a recall and a false-positive rate."""
    truth = classes(n, share, rng)
    a, b = (rng.random(n) < np.where(truth, recall, false) for recall, false in points)
    return of_labels(name, truth, a, b)


def rare_failure(n, rng):
    a = rng.uniform(0.2, 0.9, n)
    return of_scores("mean", a, np.where(rng.random(n) < 0.03, 0, a + 0.55 * 0.03 / 0.97 + rng.normal(0, 0.02, n)))


@functools.cache
def _size_weighted_mean(typical, spread):
    z = np.linspace(-9, 9, 400_001)
    return np.average(z, weights=np.ceil(typical * np.exp(spread * z)) * stats.norm.pdf(z))


def sized_groups(count, typical, spread, rng):
    """Each item's group, and that group's log size about the mean that the population's items have."""
    z = rng.normal(size=count)
    groups = np.repeat(np.arange(count), np.ceil(typical * np.exp(spread * z)).astype(int))
    return groups, z[groups] - _size_weighted_mean(typical, spread)


def better_on_large_groups(count, spread, slope, rng):
    groups, size = sized_groups(count, 20, spread, rng)
    b = rng.normal(size=len(groups))
    return of_scores("mean", b + slope * size + rng.normal(0, 2**0.5, len(groups)), b, groups=groups)


def right_on_large_groups(count, rng):
    groups, size = sized_groups(count, 8, 0.8, rng)
    a, b = rng.random((2, len(groups))) < [0.6 + 0.08 * size, np.full(len(groups), 0.6)]
    return of_scores("mean", a * 1.0, b * 1.0, groups=groups)


def better_on_heavy_items(n, rng):
    z, b = rng.normal(size=(2, n))
    return of_scores("mean", b + 0.5 * (z - 1) + rng.normal(size=n), b, weights=np.exp(z))


def whole_groups_fail(count, rng):
    groups = np.repeat(np.arange(count), 10)
    a, b = rng.random(len(groups)) < 0.7, (rng.random(count) < 0.7)[groups]
    return of_scores("mean", a * 1.0, b * 1.0, groups=groups)


def medians_in_groups(count, rng):
    groups = np.repeat(np.arange(count), 8)
    erratic = np.exp(rng.normal(0, 0.8, count)[groups] + rng.normal(0, 0.6, len(groups)))
    return of_scores("median", erratic, rng.lognormal(0, 0.2, len(groups)), groups=groups)


def opposite_tasks(rng):
    """Each task counts the same, and what a system gains on the small one it loses on the two large ones."""
    sizes = np.array([20, 100, 300])
    tasks = np.repeat(np.arange(3), sizes)
    a, b = rng.random((2, len(tasks))) < np.array([[0.8, 0.5, 0.5], [0.4, 0.7, 0.7]])[:, tasks]
    return of_scores("mean", a * 1.0, b * 1.0, weights=1 / sizes[tasks], strata=tasks)


def some_positives_missed(n, share, rng):
    truth = classes(n, share, rng)
    a, b = rng.normal(size=(2, n)) + truth * [4 * (rng.random(n) < 0.9), np.full(n, 2.2978)]
    return of_labels("auc", truth, a, b)


def crossing_curves(n, rng, group_size=None):
    """Both have an AUC of 0.8, with positives that spread four times as wide for one as for the other."""
    truth, spreads = classes(n, 0.3, rng), np.array([[2.0], [0.5]])
    noise = rng.normal(size=(2, n))
    a, b = np.where(truth, special.ndtri(0.8) * np.hypot(1, spreads) + spreads * noise, noise)
    return of_labels("auc", truth, a, b, groups=np.arange(n) // group_size if group_size else None)


@functools.cache
def _shift_for_precision(spread):
    """At which positives of this spread have an average precision of 0.7, if 30% of the items are positive."""
    recall = (np.arange(20_000) + 0.5) / 20_000

    def excess(shift):
        false = special.ndtr(spread * special.ndtri(recall) - shift)
        return np.mean(0.3 * recall / (0.3 * recall + 0.7 * false)) - 0.7

    return optimize.brentq(excess, 0, 5)


def crossing_precisions(n, rng):
    truth = classes(n, 0.3, rng)
    a, b = (
        np.where(truth, rng.normal(_shift_for_precision(spread), spread, n), rng.normal(size=n)) for spread in (2, 0.5)
    )
    return of_labels("average-precision", truth, a, b)


def errors_of_two_shapes(name, n, rng):
    """Both have errors of variance 1: uniform for one, and Laplace's for the other."""
    truth = rng.normal(size=n)
    return of_numbers(name, truth, truth + rng.uniform(-(3**0.5), 3**0.5, n), truth + rng.laplace(0, 0.5**0.5, n))


def rank_correlations(n, rng):
    """Both have a Spearman's correlation of 0.5: one is noisy throughout, and the other exact or else a pure guess."""
    truth, pearson = rng.normal(size=n), 2 * np.sin(np.pi / 12)
    noisy = pearson * truth + np.sqrt(1 - pearson**2) * rng.normal(size=n)
    return of_numbers("spearman", truth, noisy, np.where(rng.random(n) < 0.5, truth, rng.normal(size=n)))


def plain_p(metric, a, b, sampling, rng):
    """Of the permutation test alone, which asks whether the two are exchangeable."""
    units = units_of(metric, [a, b], sampling)
    with np.errstate(all="ignore"):
        return permutation_p(units, units.scores(units.counts[None] * 1.0)[:, 0], [(0, 1)], 199, rng)[0].p


def rival_trial(recipe, rng, *, peers=False):
    metric, a, b, sampling = recipe(rng)
    comparison, notices = judged(metric, {"a": [a], "b": [b]}, rng, sampling)
    found = alarms(comparison.pairs, notices)
    if peers:
        found[PLAIN, "false alarms"] = plain_p(metric, a, b, sampling, rng) <= ALPHA
    for pair in comparison.pairs:
        if pair.low is not None:
            found[DEFAULT, "difference covered"] = (pair.low, pair.high, 0)
    return found


def seeds_trial(rng):
    """Seeds move the mean of one system five times as far as that of the other."""
    metric, shared = summary("mean"), rng.normal(size=300)
    systems = {
        name: [rows_of(metric, shared + rng.normal(rng.normal(0, spread), 1, 300)) for _ in range(count)]
        for name, spread, count in [("a", 0.25, 3), ("b", 0.05, 6)]
    }
    comparison, notices = judged(metric, systems, rng)
    return alarms(comparison.pairs, notices)


def unpaired_trial(name, rng):
    result = compared({"a": rng.normal(0, 3, 25), "b": rng.normal(0, 1, 200)}, rng, unpaired=True, metrics=name)
    return alarms(result.metrics[0].pairs, result.warnings)


def levels_trial(rng):
    """A false alarm is a verdict in any of the four levels."""
    systems = {"a": rng.lognormal(0, 1, 240), "b": rng.lognormal(0, 0.2, 240)}
    parts = compared(systems, rng, metrics="median", by=np.arange(240) % 4).to_dict()["by"]
    return {(DEFAULT, "false alarms"): any(part["metrics"][0]["pairs"][0]["verdict"] != "undecided" for part in parts)}


def cell(name, recipe, *arguments, known=False, rare=False, **options):
    trial = functools.partial(rival_trial, functools.partial(recipe, *arguments, **options), peers=known)
    return Cell("compare", name, trial, in_kind=True, known=known, rare=rare)


SAME_PRECISION = [(0.1, 0.1 / 16), (0.9, 0.9 / 16)]
SAME_F1 = [(0.4, 1 / 90), (0.9, 0.3375)]
SAME_SUM = [(0.3, 0.05), (0.85, 0.6)]

CELLS = [
    cell("median, erratic against steady, 200 items", quantiles, "median", 0.5, 200, known=True),
    cell("median, erratic against steady, 2000 items", quantiles, "median", 0.5, 2000, known=True),
    cell("0.9 quantile, erratic against steady, 200 items", quantiles, "quantile:0.9", 0.9, 200, known=True),
    cell(
        "precision, cautious against eager, 2000 items",
        operating_points,
        "precision",
        2000,
        0.2,
        SAME_PRECISION,
        known=True,
    ),
    cell("mean, a rare failure, 100 items", rare_failure, 100, known=True, rare=True),
    cell("mean, a rare failure, 300 items", rare_failure, 300, known=True, rare=True),
    cell("mean, better on the large of 30 groups", better_on_large_groups, 30, 1, 0.3, known=True),
    cell("auc, some of 20 positives missed", some_positives_missed, 400, 0.05, known=True, rare=True),
    cell("median, erratic against steady, 30 items", quantiles, "median", 0.5, 30),
    cell("median, erratic against steady, 25 groups", medians_in_groups, 25),
    cell("trimmed mean, skewed against steady, 60 items", trimmed_means, 60),
    cell("geometric mean, erratic against steady, 40 items", geometric_means, 40),
    cell(
        "precision, cautious against eager, 400 items",
        operating_points,
        "precision",
        400,
        0.2,
        SAME_PRECISION,
        rare=True,
    ),
    cell("f1, cautious against eager, 300 items", operating_points, "f1", 300, 0.2, SAME_F1),
    cell(
        "balanced accuracy, cautious against eager, 200 items",
        operating_points,
        "balanced-accuracy",
        200,
        0.1,
        SAME_SUM,
    ),
    cell("mean, a rare failure, 1000 items", rare_failure, 1000, rare=True),
    cell("mean, better on the large of 15 groups", better_on_large_groups, 15, 0.7, 0.3),
    cell("mean, better on the large of 100 groups", better_on_large_groups, 100, 1, 0.2),
    cell("right or wrong, better on the large of 50 groups", right_on_large_groups, 50),
    cell("mean, better on the heavy of 100 weighted items", better_on_heavy_items, 100),
    cell("right or wrong, items against whole groups fail, 25 groups", whole_groups_fail, 25),
    cell("right or wrong, opposite on 3 tasks", opposite_tasks),
    cell("auc, some of 60 positives missed", some_positives_missed, 600, 0.1, rare=True),
    cell("auc, crossing curves, 200 items", crossing_curves, 200),
    cell("auc, crossing curves, 40 groups", crossing_curves, 200, group_size=5),
    cell("average precision, crossing curves, 300 items", crossing_precisions, 300),
    cell("pearson, bounded against long-tailed errors, 100 items", errors_of_two_shapes, "pearson", 100),
    cell("rmse, bounded against long-tailed errors, 200 items", errors_of_two_shapes, "rmse", 200, rare=True),
    # Past 5,000 items, these take shortcuts.
    cell("median, erratic against steady, 8000 items", quantiles, "median", 0.5, 8000),
    cell("0.9 quantile, erratic against steady, 6000 items", quantiles, "quantile:0.9", 0.9, 6000),
    cell("average precision, crossing curves, 6000 items", crossing_precisions, 6000),
    cell("spearman, noisy against exact or guessing, 6000 items", rank_correlations, 6000),
    Cell("compare", "3 erratic runs against 6 steady ones", seeds_trial, in_kind=True),
    *(
        Cell("compare", f"{name}, 25 wide against 200 narrow, unpaired", trial, in_kind=True)
        for name in ("mean", "median")
        for trial in [functools.partial(unpaired_trial, name)]
    ),
    Cell("compare", "median, erratic against steady, in 4 levels", levels_trial, in_kind=True),
]
