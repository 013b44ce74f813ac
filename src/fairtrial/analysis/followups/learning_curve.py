"""What learning curves say: who leads where, where they cross, and how many rows a score takes."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging, check_whole
from fairtrial.core.predictions import Fit
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.core.results.curve import Crossing, Curve, Efficiency, LeadAtSizes, Relations, RowsNeeded, SizePoint
from fairtrial.core.seeds import generator
from fairtrial.metrics.metric import Metric
from fairtrial.stats.power_law import fit_power_laws

USUAL_STEPS = (1, 2, 5, 10, 20, 50, 100, 200)
FEWEST_SIZES = 3
"""To fit a power law."""

_USUAL_POINTS, _DRAWS, _FARTHEST = 6, 2000, 1e12


def checked_sizes(given: Any, least: int, most: int | None) -> list[int]:
    """`most` is the smallest training part, or None for steps."""
    if given is None:
        if most is None:
            return list(USUAL_STEPS)
        first = min(max(2 * least, 20, most // 32), max(most // 2, least))
        return sorted({round(size) for size in np.geomspace(first, most, _USUAL_POINTS).tolist()})
    sizes = [
        int(size) if str(size).strip().isdecimal() else size
        for size in (str(given).split(",") if isinstance(given, str | int) else given)
    ]
    for size in sizes or [None]:
        check_whole("A value of --sizes", size, least)
        if most is not None and int(size or 0) > most:
            raise InputError(
                f"--sizes asks for {size:,} rows, but the plan trains on {most:,}. "
                "Give sizes up to that, or use more folds."
            )
    return sorted(set(map(int, sizes)))


def curve_of(
    name: str, sizes: Sequence[int], comparisons: Sequence[Comparison], fits: Sequence[Sequence[Fit]], metric: Metric
) -> Curve:
    """`comparisons` and the learner's `fits` have an entry for each size."""
    points, sign = [], 1 if metric.higher_is_better else -1
    for size, system, sized_fits in zip(sizes, _along(comparisons, name), fits, strict=True):
        on_training = [metric.merit(variant.items, None) for fit in sized_fits for variant in fit.variants]
        training = sign * float(np.mean(on_training)) if on_training else None
        seconds = float(np.mean([fit.resources["fit-time"] for fit in sized_fits]))
        points.append(SizePoint(size, system.score, system.se, system.low, system.high, training, seconds))
    return Curve(name, tuple(points))


def _along(comparisons: Sequence[Comparison], name: str) -> list[System]:
    return [system for comparison in comparisons for system in comparison.systems if system.name == name]


def relations(sizes: Sequence[int], comparisons: Sequence[Comparison]) -> Relations:
    """Leads that are established, crossings, and the share of another's rows that a learner needs."""
    sign, logs = 1 if comparisons[0].higher_is_better else -1, np.log(sizes)
    merits = {
        system.name: sign * np.array([point.score for point in _along(comparisons, system.name)], dtype=float)
        for system in comparisons[-1].systems
    }
    won: dict[tuple[str, str], list[int]] = {}
    for size, comparison in zip(sizes, comparisons, strict=True):
        for pair in comparison.pairs:
            if pair.verdict in ("better", "worse"):
                won.setdefault((pair.a, pair.b) if pair.verdict == "better" else (pair.b, pair.a), []).append(size)
    crossings, efficiency = [], []
    for pair in comparisons[-1].pairs:
        a, b = (pair.a, pair.b) if merits[pair.a][-1] >= merits[pair.b][-1] else (pair.b, pair.a)
        gaps = merits[a] - merits[b]
        for before, after in itertools.pairwise(np.flatnonzero(np.abs(gaps) > 1e-12)):
            if gaps[before] * gaps[after] < 0:
                crossing = math.exp(
                    logs[before] + (logs[after] - logs[before]) * gaps[before] / (gaps[before] - gaps[after])
                )
                rising, falling = (a, b) if gaps[after] > 0 else (b, a)
                shown = min(won.get((falling, rising), [math.inf])) < crossing < max(won.get((rising, falling), [0]))
                crossings.append(Crossing(rising, falling, round(crossing), shown))
        if gaps[-1] > 0 and np.isfinite(gaps).all():
            mine, theirs = (_first_reaching(logs, merits[name], merits[b][-1]) for name in (a, b))
            if theirs > sizes[0]:
                at_most = bool(merits[a][0] >= merits[b][-1])
                score = sign * float(merits[b][-1])
                efficiency.append(Efficiency(a, b, score, round(mine), round(theirs), mine / theirs, at_most))
    leads = tuple(LeadAtSizes(a, b, tuple(led_at)) for (a, b), led_at in won.items())
    return Relations(leads, tuple(crossings), tuple(efficiency))


def _first_reaching(logs: Floats, merits: Floats, level: float) -> float:
    at = int(np.argmax(merits >= level))
    return round(math.exp(logs[0] if at == 0 else np.interp(level, merits[at - 1 : at + 1], logs[at - 1 : at + 1])), 6)


def rows_needed(
    sizes: Sequence[int],
    comparisons: Sequence[Comparison],
    name: str,
    metric: Metric,
    goal: float | None,
    judging: Judging,
) -> RowsNeeded | None:
    """From a fitted power law. Its interval refits the law to curves drawn with the measured covariance."""
    points = _along(comparisons, name)
    if len(sizes) < FEWEST_SIZES or any(point.score is None or point.se is None for point in points):
        return None
    sign = -1 if metric.higher_is_better else 1
    errors = sign * np.array([point.score for point in points], dtype=float)
    se = np.array([point.se for point in points], dtype=float)
    se = np.maximum(se, max(se.max(), abs(errors).max() * 1e-9, 1e-12) / 20)
    rng = generator(judging.seed, "power-law", name)
    by_split = np.array([point.split_scores for point in points], dtype=float)
    if by_split.shape[1] > 1:
        shape = by_split - by_split.mean(axis=1, keepdims=True)
        shape /= np.maximum(np.linalg.norm(shape, axis=1, keepdims=True), 1e-300)
        df = by_split.shape[1] - 1
        noise = rng.normal(size=(_DRAWS, df + 1)) @ shape.T / np.sqrt(rng.chisquare(df, (_DRAWS, 1)) / df)
    else:
        noise = rng.normal(size=(_DRAWS, len(sizes)))
    laws = fit_power_laws(
        np.array(sizes, dtype=float),
        np.vstack([errors, errors + noise * se]),
        se**-2.0,
        min(sign * bound for bound in metric.bounds),
    )

    margin = None
    if goal is None:
        margin = judging.margin or (0.01 if metric.bounds[1] == 1 else float(f"{abs(errors[-1]) / 50:.1g}"))
    needed = np.minimum(laws.size_for(sign * goal if goal is not None else laws.plateau + (margin or 0)), _FARTHEST)
    ends = np.quantile(needed[1:], [judging.alpha / 2, 1 - judging.alpha / 2])
    size, low, high = (
        None if value >= _FARTHEST else max(1, math.ceil(value))
        for value in (needed[0], min(ends[0], needed[0]), max(ends[1], needed[0]))
    )
    return RowsNeeded(
        goal=goal,
        margin=margin,
        reachable=size is not None,
        size=size,
        low=low,
        high=high,
        extrapolated=size is None or not sizes[0] <= size <= sizes[-1],
        plateau=sign * float(laws.plateau[0]),
        exponent=float(laws.exponent[0]),
    )
