"""Cells for claims at their edge, for intervals of ranks, and for the figure of what an experiment detects."""

import functools

import numpy as np

import fairtrial
from benchmarks.calibration import rival_learners, rival_outputs
from benchmarks.calibration.cells import DEFAULT, POWER_AT_THE_FIGURE, Cell, alarms, verdicts
from benchmarks.calibration.learners import linear, nearest
from benchmarks.calibration.on_items import RESAMPLES, judged, latent, rows_of, summary
from benchmarks.calibration.on_tables import metric_of
from benchmarks.calibration.rival_outputs import of_scores
from fairtrial.analysis.designs.held_out import HeldOutPredictions
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.core.judging import Judging
from fairtrial.core.seeds import generator
from fairtrial.inputs.panel import Panel

PILOTS = 101


def on_items(recipe):
    def evidence(rng, *arguments):
        metric, a, b, sampling = recipe(*arguments, rng)
        return Panel(metric, {"0": [a], "1": [b]}, sampling), PairedItems()

    return evidence


def on_rows(name, recipe):
    def evidence(rng, *arguments):
        held_out, _ = rival_learners.cross_validated(functools.partial(recipe, *arguments), None, rng)
        return Panel.of_fits(metric_of(name, held_out.layout), held_out), HeldOutPredictions()

    return evidence


def right_alone(n, only_a, only_b, rng):
    draw, both = rng.random(n), rng.random(n) < 0.8
    a, b = draw < only_a, draw > 1 - only_b
    both &= ~a & ~b
    return of_scores("mean", (a | both) * 1.0, (b | both) * 1.0)


def shifted(name, n, group_count, unequal, gap, rng):
    groups = None
    if group_count:
        sizes = np.ceil(rng.lognormal(np.log(n / group_count) - unequal**2 / 2, unequal, group_count))
        groups = np.repeat(np.arange(group_count), sizes.astype(int))
    a, b = latent(rng, n if groups is None else len(groups), 2, groups)
    return of_scores(name, a + gap, b, groups=groups)


def spoilt(n, share, rng):
    """The first system is unchanged, but for a share of the items that it fails outright."""
    b = rng.uniform(0.6, 1, n)
    return of_scores("mean", np.where(rng.random(n) < share, 0, b), b)


def groups_spoilt(count, share, rng):
    groups = np.repeat(np.arange(count), 5)
    b = rng.random(len(groups)) < 0.8
    return of_scores("mean", (b & (rng.random(count) >= share)[groups]) * 1.0, b * 1.0, groups=groups)


def spoilt_amid_noise(n, share, rng):
    b = rng.uniform(0.5, 0.9, n)
    return of_scores("mean", np.where(rng.random(n) < share, 0, b + rng.normal(0, 0.01, n)), b)


def recalls(positives, rng):
    truth, (_, a, b, _) = np.arange(8 * positives) < positives, right_alone(8 * positives, 0.02, 0.04, rng)
    return rival_outputs.of_labels("recall", truth * 1, a[:, 0], b[:, 0])


def unpaired_trial(sizes, shares, rng):
    samples = {name: (rng.random(n) < share) * 1 for name, n, share in zip("ab", sizes, shares, strict=True)}
    result = fairtrial.compare(samples, unpaired=True, claim="a >= b", margin=shares[1] - shares[0], resamples=100)
    return {(DEFAULT, "false alarms"): result.claims[0].established}


def unpaired_failures_trial(rng):
    a, b = rng.normal(0.8, 0.02, (2, 30))
    samples = {"a": np.where(rng.random(30) < 0.025, 0, a), "b": b}
    result = fairtrial.compare(samples, unpaired=True, claim="a >= b", margin=0.02, resamples=100)
    return {(DEFAULT, "false alarms"): result.claims[0].established}


def behind(recipe, gap, rng):
    metric, a, b, sampling = recipe(rng)
    return metric, a - gap * np.eye(a.shape[1])[0], b, sampling


def with_mistakes(learner, rows, gap, rng):
    """The second learner gives some answers the other way round. Its twin's accuracy fixes what that costs."""
    y, _, (a, b) = rival_learners.with_signal(learner, rows, rng)
    turned = rng.random(rows) < gap / (2 * _accuracy(learner, rows) - 1)
    return y, None, [a, lambda masks: np.where(turned, 1 - b(masks), b(masks))]


@functools.cache
def _accuracy(learner, rows):
    rng, trained, right = generator(0, "accuracy"), (np.arange(rows + 400) < 0.8 * rows)[None] * 1.0, []
    for _ in range(1000):
        y, _, (predict,) = rival_learners.with_signal(learner, rows + 400, rng, count=1)
        right.append(np.mean(((predict(trained)[0] > 0.5) == y)[rows:]))
    return float(np.mean(right))


def judging_for(rng, **options):
    return Judging(resamples=RESAMPLES, seed=int(rng.integers(2**31)), **options)


def claim_trial(evidence, claim, rng, **options):
    """The claim is false, but only just."""
    judging = judging_for(rng, claims=(claim() if callable(claim) else claim,), **options)
    found = verdicts(*evidence(rng), judging)
    return alarms([], found.warnings, found.claims[0].established)


def ranks_trial(step, rng):
    """A false alarm leaves any of the eight true ranks out of its interval."""
    values = latent(rng, 200, 8) - step * np.arange(8)[:, None]
    systems = {str(place): [rows_of(summary("mean"), scores)] for place, scores in enumerate(values, 1)}
    comparison, _ = judged(summary("mean"), systems, rng, test="t")
    missed = [not system.rank_low <= int(system.name) <= system.rank_high for system in comparison.systems]
    return {(DEFAULT, "false alarms"): any(missed)}


def compared(evidence, gap, rng, alpha):
    judging = judging_for(rng, alpha=alpha)
    return verdicts(*evidence(rng, gap), judging).metrics[0]


@functools.cache
def usual_figure(evidence, alpha):
    """The median of what experiments on equal systems say that they detect."""
    rng = generator(0, "pilots")
    figures = [compared(evidence, 0, rng, alpha).pairs[0].detectable for _ in range(PILOTS)]
    return float(np.median([np.inf if figure is None else figure for figure in figures]))


def detection_trial(evidence, alpha, rng):
    return {
        (DEFAULT, POWER_AT_THE_FIGURE): compared(evidence, usual_figure(evidence, alpha), rng, alpha).best == ("0",)
    }


def edge(name, evidence, claim="0 >= 1", **options):
    return Cell("claims", name, functools.partial(claim_trial, evidence, claim, **options))


def items(recipe, *arguments):
    return on_items(functools.partial(recipe, *arguments))


def rows(recipe, *arguments):
    return on_rows("accuracy", functools.partial(recipe, *arguments))


def detects(name, evidence, alpha=0.05):
    return Cell("detects", f"detects: {name}", functools.partial(detection_trial, evidence, alpha))


def mcnemar_recipe(n, share, gap, rng):
    return right_alone(n, share + gap, share, rng)


ERRATIC = functools.partial(rival_outputs.quantiles, "median", 0.5, 200)
ON_LARGE_GROUPS = functools.partial(rival_outputs.better_on_large_groups, 30, 1, 0.3)
CELLS = [
    *(
        edge(
            f">=, right or wrong, {n} items, gains {gains:.0%}", items(right_alone, n, gains, gains + 0.05), margin=0.05
        )
        for n, gains in [(60, 0), (90, 0), (300, 0), (100, 0.03), (500, 0.1)]
    ),
    edge(">=, normal, 30 items", items(shifted, "mean", 30, None, 0, -0.5), margin=0.5),
    edge(">=, normal, 20 unequal groups", items(shifted, "mean", 400, 20, 0.8, -0.3), margin=0.3),
    edge(">=, median, erratic against steady", items(behind, ERRATIC, 0.2), margin=0.2),
    edge(">=, better on the large of 30 groups", items(behind, ON_LARGE_GROUPS, 0.2), margin=0.2),
    *(
        edge(f">=, unchanged but for rare failures, {n} items", items(spoilt, n, 0.025), margin=0.02, bounds=(0, 1))
        for n in (100, 160, 400)
    ),
    edge(">=, unchanged but for failed groups, 80 groups", items(groups_spoilt, 80, 0.05), margin=0.04),
    *(
        edge(f">=, {name}, accuracy, 200 rows", rows(with_mistakes, learner, 200, 0.05), "1 >= 0", margin=0.05)
        for name, learner in [("linear", linear), ("1-NN", nearest)]
    ),
    *(edge(f">=, recall of {count} positives", items(recalls, count), margin=0.02) for count in (50, 200)),
    *(
        Cell(
            "claims",
            f">=, unpaired, {sizes[0]} items against {sizes[1]}",
            functools.partial(unpaired_trial, sizes, shares),
        )
        for sizes, shares in [((100, 1000), (0.97, 0.98)), ((30, 500), (0.93, 0.95)), ((200, 200), (0.7, 0.75))]
    ),
    *(
        edge(
            f"{sign}, rare failures amid noise, {n} items, no bounds given",
            items(spoilt_amid_noise, n, 0.02),
            f"0 {sign} 1",
            margin=0.014,
        )
        for sign, n in [(">=", 100), (">=", 300), ("~", 300)]
    ),
    Cell("claims", ">=, unpaired, rare failures among 30 items", unpaired_failures_trial),
    edge("> 0.8, right or wrong, 100 items", items(right_alone, 100, 0, 0), "0 > 0.8"),
    edge("> 0, normal, 20 unequal groups", items(shifted, "mean", 400, 20, 0.8, 0), "0 > 0.0"),
    edge("> 1, median of lognormal, 200 items", items(ERRATIC), "0 > 1.0"),
    edge("> 0.8, auc, 200 items", items(rival_outputs.crossing_curves, 200), "0 > 0.8"),
    edge(
        "> its accuracy, 1-NN, 200 rows",
        rows(with_mistakes, nearest, 200, 0),
        lambda: f"0 > {_accuracy(nearest, 200)}",
    ),
    *(Cell("ranks", f"8 systems, {step} apart", functools.partial(ranks_trial, step)) for step in (0.001, 0.05)),
    detects("McNemar, 100 items, 3%", items(mcnemar_recipe, 100, 0.03)),
    detects("McNemar, 1000 items, 10%", items(mcnemar_recipe, 1000, 0.1)),
    detects("McNemar, 300 items, 3%, level 0.005", items(mcnemar_recipe, 300, 0.03), 0.005),
    detects("mean, 50 items", items(shifted, "mean", 50, None, 0)),
    detects("median, 100 items", items(shifted, "median", 100, None, 0)),
    *(detects(f"{count} equal groups", items(shifted, "mean", 10 * count, count, 0)) for count in (6, 8, 20)),
    *(detects(f"{count} unequal groups", items(shifted, "mean", 10 * count, count, 0.8)) for count in (8, 20, 60)),
    detects("12 unequal groups, level 0.005", items(shifted, "mean", 120, 12, 0.8), 0.005),
    *(
        detects(f"5x5 folds, {name}, {count} rows", rows(with_mistakes, learner, count))
        for name, learner, count in [("linear", linear, 200), ("linear", linear, 1000), ("1-NN", nearest, 300)]
    ),
]
