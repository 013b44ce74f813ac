"""Each item's part in each system's score, from which dependence between the items is read."""

import contextlib
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from fairtrial.analysis.resampling.units import MANY_UNITS, item_parts
from fairtrial.core.arrays import Floats, Matrix
from fairtrial.core.predictions import Items
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import Metric, UndefinedScoreError
from fairtrial.stats.resampling import block_ranges

_POINTS_ON_THE_WAY = 16


def has_parts(panel: Panel) -> bool:
    """A quantile has none, and neither has a function of all items."""
    return panel.metric.from_sums is not None or panel.metric.placements is not None


def parts_of(panel: Panel) -> dict[str, Floats]:
    """They add up to 0. Where each system has items of its own, it has no part in those of the others.

    For a metric without parts they say only how well each item went, and are in no unit.
    """
    found, start, size = {}, 0, len(panel.places_among_all)
    for sample in panel.paired:
        for name, runs in sample.statistics.items():
            if not isinstance(runs, str):
                with contextlib.suppress(UndefinedScoreError), np.errstate(all="ignore"):
                    own = np.mean([_of_run(sample, name, run) for run in range(len(runs))], axis=0)
                    found[name] = np.pad(np.nan_to_num(own, posinf=0, neginf=0), (start, size - start - sample.size))
        start += sample.size
    return found


def _of_run(panel: Panel, name: str, run: int) -> Floats:
    if has_parts(panel):
        rows, weights = panel.statistics[name][run], panel.sampling.weights
        parts = item_parts(panel.metric, rows, weights, panel.metric.score_rows(rows, weights))
    else:
        parts = _how_it_went(panel.outputs[name][run])
    return np.asarray(parts - parts.mean())


def _how_it_went(items: Items) -> Floats:
    """A score, the size of an error, or whether the output is the reference."""
    try:
        values = np.asarray(items.predicted, dtype=float)
        values = values if items.truth is None else np.abs(values - np.asarray(items.truth, dtype=float))
        return np.asarray(values.reshape(len(values), -1).sum(axis=1))
    except (TypeError, ValueError):
        truths = itertools.repeat(None) if items.truth is None else items.truth
        return np.array([str(a) == str(b) for a, b in zip(items.predicted, truths, strict=False)], dtype=float)


def pseudo_values(metric: Metric, rows: Matrix, weights: Floats | None) -> Floats:
    """A score for each item, whose mean is the metric and has its variance. For a corpus metric, the jackknife's."""
    if metric.is_mean:
        return np.asarray(rows[:, 0])
    shares = np.full(rows.shape[0], 1 / rows.shape[0]) if weights is None else weights / weights.sum()
    score = metric.score_rows(rows, weights)
    if metric.from_sums is not None and len(shares) > MANY_UNITS:
        # Among so many items, leaving one out is a step along the slopes.
        sums = shares @ rows * len(shares)
        moves = rows @ _mean_slopes(metric.from_sums, sums, sums, 1) * len(shares)
        return np.asarray(score + moves - shares @ moves)
    with np.errstate(all="ignore"):
        parts = item_parts(metric, rows, weights, score)
    if not np.isfinite(parts).all():
        raise UndefinedScoreError(metric.undefined_when)
    return np.asarray(score + np.divide(parts, shares, out=np.zeros_like(shares), where=shares > 0) - parts.sum())


def parts_in_a_difference(panel: Panel, systems: Sequence[str]) -> dict[str, Floats]:
    """For each system, a row for each run with each item's part in a corpus score.

    The differences of the first two systems' parts add up to that of their scores. In a metric of sums, equal outputs
    have equal parts. In AUC they need not, since an item's place depends on the others.
    """
    metric, runs = panel.metric, {name: panel.runs_of(name) for name in systems}
    weights = panel.item_weights
    if metric.from_sums is None:
        # Both classes' placements add up to the score, so each item has half of its own.
        return {name: np.array([item_parts(metric, one, weights, 0) / 2 for one in own]) for name, own in runs.items()}
    first, second = (np.mean([weights @ rows for rows in runs[name]], axis=0) for name in systems[:2])
    slopes = _mean_slopes(metric.from_sums, first, second, _POINTS_ON_THE_WAY)
    return {name: np.array([weights * (rows @ slopes) for rows in own]) for name, own in runs.items()}


def _mean_slopes(formula: Callable[[Floats], Floats], first: Floats, second: Floats, points: int) -> Floats:
    """By each of the sums, on the way from one system's to the other's (Aumann and Shapley 1974)."""
    slopes, steps = np.zeros(len(first)), 1e-7 * np.maximum(np.maximum(np.abs(first), np.abs(second)), 1e-3)
    nodes, shares = np.polynomial.legendre.leggauss(points)
    for node, share in zip((nodes + 1) / 2, shares / 2, strict=True):
        sums = second + node * (first - second)
        for block in map(np.array, block_ranges(len(sums), len(sums))):
            moved = np.tile(sums, (len(block), 1))
            moved[np.arange(len(block)), block] += steps[block]
            with np.errstate(all="ignore"):
                rises = (formula(moved) - formula(sums[None])) / steps[block]
            # A sum that both have at 0 may switch a class on, which is a jump and no slope.
            slopes[block] += share * np.where(np.isfinite(rises) & (sums[block] != 0), rises, 0)
    return slopes
