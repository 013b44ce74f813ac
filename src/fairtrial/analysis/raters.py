"""Raters: how well they agree, whether each system had the same ones, and what their variation adds to a test."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from fairtrial.analysis.dependence import Dependence, Estimand, Uncertainty, Widening, lead_in, widened_each
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.item_parts import parts_of
from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.factor import ABSENT, Factor, combined, count_distinct, renumbered
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.additions import Agreement
from fairtrial.core.wording import listing
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.observations import Ratings
from fairtrial.inputs.panel import Panel, mean_as
from fairtrial.stats.agreement import krippendorff_alpha
from fairtrial.stats.inference import satterthwaite, t_quantile
from fairtrial.stats.skew import effective_count

RATERS_DIFFER = "raters-differ"
_SURELY = 0.001
_MOSTLY_SHARED = 0.5
_LEEWAY = 1.25


def agreement_of(
    ratings: Sequence[Ratings], grids: Sequence[Grid], alpha: float
) -> tuple[Agreement | None, list[Notice]]:
    """Over the outputs of all systems. Those for one item, or one group, are not independent."""
    units = []
    for grid in grids:
        assert grid.item is not None
        units.append(grid.item.codes if grid.sampling.groups is None else grid.sampling.groups)
    of_items = combined(np.repeat(np.arange(len(grids)), list(map(len, grids))), np.concatenate(units))
    clusters = np.append(of_items, ABSENT)[np.concatenate(places_among_all(ratings, grids))]
    runs = np.repeat(np.arange(len(ratings)), [len(own.values) for own in ratings])
    outputs = combined(runs, np.concatenate([own.item.codes for own in ratings]))
    values, kept = np.concatenate([own.values for own in ratings]), clusters != ABSENT
    found = krippendorff_alpha(values[kept], outputs[kept], clusters[kept], alpha)
    if found is None:
        message = "The raters' agreement is undefined: no item has two ratings, or all such ratings are the same."
        return None, [Notice("undefined-metric", message)]
    return Agreement(*found), []


def with_separate_raters(ratings: Sequence[Ratings]) -> list[tuple[str, str]]:
    """The pairs of systems whose ratings mostly come from different people, and not by the luck of the deal."""
    systems, raters = Factor.of(own.system for own in ratings), Factor.stacked([own.rater for own in ratings])
    counts = np.zeros((len(systems.labels), len(raters.labels)))
    np.add.at(counts, (np.repeat(systems.codes, [len(own.rater) for own in ratings]), raters.codes), 1)
    sizes = counts.sum(axis=1)
    if not sizes.all():
        return []
    shares, df = counts / sizes[:, None], max(effective_count(counts.sum(axis=0)) - 1, 1)
    by_chance = special.chdtri(df, _SURELY / len(sizes) ** 2) / df
    # Where raters are dealt at random, the squared distance of two systems' shares is about 1/n + 1/m.
    return [
        (systems.labels[a], systems.labels[b])
        for a, b in itertools.combinations(range(len(sizes)), 2)
        if np.minimum(shares[a], shares[b]).sum() < _MOSTLY_SHARED
        and ((shares[a] - shares[b]) ** 2).sum() > by_chance * (1 / sizes[a] + 1 / sizes[b])
    ]


def about_raters(ratings: Sequence[Ratings], separate: Sequence[tuple[str, str]]) -> Iterator[Notice]:
    if separate:
        pairs = listing((f"{a} and {b}" for a, b in separate), 3)
        message = (
            f"{pairs} were scored by different raters, so a strict rater could pass for a weak system. "
            "Let each rater score all systems on an item."
        )
        yield Notice(RATERS_DIFFER, message, kind="withhold", concerns=tuple(separate))
    count = len({rater for own in ratings for rater in own.rater.labels})
    if count > 1 and len(separate) < max(math.comb(len({own.system for own in ratings}), 2), 1):
        yield Notice(RATERS_DIFFER, f"The tests allow for the variation between the {count:,} raters.")


def by_raters(
    ratings: Sequence[Ratings], grids: Sequence[Grid], separate: Sequence[tuple[str, str]]
) -> Dependence[Panel]:
    """Other raters would have other tastes. A rater's strictness cancels where that rater scored both systems."""
    raters = Factor.stacked([own.rater for own in ratings])
    of_runs = np.split(raters.codes, np.cumsum([len(own.rater) for own in ratings])[:-1])
    places = places_among_all(ratings, grids)
    unmeasured = set(map(frozenset, separate))

    def spreads(panel: Panel, draft: Draft, judging: Judging) -> dict[Estimand, Uncertainty]:
        if panel.key not in ratings[0].scores:
            return {}
        weights = item_weights(panel, grids)
        runs: dict[str, list[_ByRater]] = {}
        for own, codes, at in zip(ratings, of_runs, places, strict=True):
            runs.setdefault(own.system, []).append(
                _ByRater.of(own.scores[panel.key], codes, at, weights, len(raters.labels))
            )
        parts = {name: np.mean([run.parts for run in each], axis=0) for name, each in runs.items()}
        level = judging.alpha / (1 if judging.adjust == "none" else max(len(draft.contrasts), 1))

        def with_raters(key: Estimand, plain: Uncertainty) -> Uncertainty | None:
            shares = np.mean([run.shares for name in key for run in runs[name]], axis=0)
            if key in unmeasured or np.count_nonzero(shares) < 2:
                return None
            each = float(np.mean([run.each for name in key for run in runs[name]]))
            return _with_raters(plain, lead_in(parts, key), effective_count(shares), each, level)

        return widened_as_the_mean(panel, draft, with_raters)

    return spreads


def widened_as_the_mean(panel: Panel, draft: Draft, widen: Widening) -> dict[Estimand, Uncertainty]:
    """`widen` works in the units of the scores. The variance of any other summary grows by the mean's factor."""
    if panel.metric.is_mean:
        return widened_each(panel, draft, widen)
    parts, units = parts_of(_as_mean(panel)), renumbered(panel.unit_of_each)

    def in_proportion(key: Estimand, own: Uncertainty) -> Uncertainty | None:
        plain = float(np.sum(np.bincount(units, lead_in(parts, key)) ** 2))
        wider = widen(key, Uncertainty(plain, own.df)) if plain else None
        return wider and Uncertainty(wider.variance / plain * own.variance, wider.df)

    return widened_each(panel, draft, in_proportion)


def _as_mean(panel: Panel) -> Panel:
    samples = {name: _as_mean(own) for name, own in panel.independent.items()}
    return dataclasses.replace(panel, metric=mean_as(panel.measure), scored=None, independent=samples)


def item_weights(panel: Panel, grids: Sequence[Grid]) -> Floats:
    """For all items, with 0 for those that the panel lacks, and a last one for `ABSENT`."""
    weights = np.zeros(sum(map(len, grids)) + 1)
    for sample in panel.paired:
        weights[sample.places_among_all] = 1 if sample.sampling.weights is None else sample.sampling.weights
    return weights


def rating_shares(scores: Floats, items: Ints, weights: Floats) -> tuple[Bools, Floats]:
    """Which ratings count, and the share that each of those has in the mean."""
    kept = np.isfinite(scores) & (weights[items] > 0)
    shares = weights[items[kept]] / np.bincount(items[kept])[items[kept]]
    return kept, shares / (shares.sum() or 1)


class _ByRater(NamedTuple):
    """One run's mean score, taken apart."""

    parts: Floats
    shares: Floats
    """Of the weight of all ratings."""
    each: float
    """The mean number of ratings of an item."""

    @classmethod
    def of(cls, scores: Floats, raters: Ints, items: Ints, weights: Floats, count: int) -> "_ByRater":
        kept, shares = rating_shares(scores, items, weights)
        scores, raters, items = scores[kept], raters[kept], items[kept]
        if not len(scores):
            return cls(np.zeros(count), np.zeros(count), 1)
        parts = np.bincount(raters, shares * (scores - shares @ scores), count)
        return cls(
            parts.astype(float), np.bincount(raters, shares, count).astype(float), len(items) / count_distinct(items)
        )


def _with_raters(own: Uncertainty, parts: Floats, raters: float, each: float, level: float) -> Uncertainty:
    """`raters` is their effective number, of whom an item has `each`. `level` is the least that p may have to reach."""
    df = max(raters - 1, 1)
    variance = float(parts @ parts) * (df + 1) / df
    # Where raters see different items, their variation repeats that of the items.
    shared = min(variance, own.variance * max(1 - each / raters, 0))
    # Satterthwaite's rule trusts the variance of a few raters too much whenever it comes out small.
    se, together = satterthwaite([(own.variance - shared, own.df), (variance, df * df / (df + 2))])
    # Even so, a few who agree by luck would pass too often. The t-test of the raters alone puts a ceiling on that.
    of_raters = t_quantile(1 - _LEEWAY * level / 2, df) * math.sqrt(variance)
    if of_raters > se * t_quantile(1 - level / 2, together):
        together = float(special.stdtridf(1 - level / 2, of_raters / se))
    return Uncertainty(se**2, max(together, min(df, own.df)))


def places_among_all(ratings: Sequence[Ratings], grids: Sequence[Grid]) -> list[Ints]:
    """For each run, where the item of each rating stands in the grids. It is `ABSENT` if it was left out."""
    place_of: dict[str, dict[str, int]] = {}
    start = 0
    for grid in grids:
        assert grid.item is not None
        places = dict(zip(grid.item.texts(), itertools.count(start)))
        place_of |= {origin.system: places for origin in grid.origins}
        start += len(grid)
    return [
        np.array([place_of[own.system].get(item, ABSENT) for item in own.item.texts()], dtype=np.intp)
        for own in ratings
    ]
