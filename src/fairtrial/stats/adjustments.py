"""Adjusting p-values for the number of comparisons."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.stats.resampling import as_extreme
from fairtrial.stats.samples import sample

_MULTIPLIER_DRAWS = 20_000


def adjust(
    p_values: ArrayLike, method: str = "holm", *, statistics: ArrayLike | None = None, null: ArrayLike | None = None
) -> Floats:
    """Adjusted p-values, in the order given.

    "holm", "bonferroni" and "romano-wolf" bound the chance of any false verdict; "bh" (Benjamini and
    Hochberg) and "by" (Benjamini and Yekutieli) bound their expected share. "romano-wolf" needs the
    studentised `statistics` and, in `null`, a row of jointly resampled values for each.

    >>> adjust([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    method = Judging(adjust=method).adjust
    p = sample(p_values, "p_values", least=0)
    if ((p < 0) | (p > 1)).any():
        raise InputError(f"p_values holds {p[(p < 0) | (p > 1)][0]}. A p-value lies between 0 and 1.")
    if method == "none" or not len(p):
        return p.copy()
    if method == "romano-wolf":
        if statistics is None or null is None:
            raise InputError("romano-wolf needs `statistics` and their resampled values in `null`. Or use holm.")
        return _romano_wolf(p, sample(statistics, "statistics"), sample(null, "null", ndim=2))

    count, order = len(p), np.argsort(p, kind="stable")
    place = np.arange(1, count + 1)
    if method == "bonferroni":
        ordered = p[order] * count
    elif method == "holm":
        ordered = np.maximum.accumulate(p[order] * (count - place + 1))
    else:
        dependence = (1 / place).sum() if method == "by" else 1
        ordered = np.minimum.accumulate((p[order] * count * dependence / place)[::-1])[::-1]
    adjusted = np.empty(count)
    adjusted[order] = np.minimum(ordered, 1)
    return adjusted


def without_resampling(method: str) -> str:
    """The method itself, or else the one that it improves on."""
    return "holm" if method == "romano-wolf" else method


def next_level(method: str, alpha: float, count: int, passed: int) -> float:
    """What one of `count` p-values must fall below, when `passed` of the others have."""
    if method == "none":
        return alpha
    if method == "bonferroni":
        return alpha / count
    if method in ("holm", "romano-wolf"):
        return alpha / (count - passed)
    # The harmonic number, without a sum for each of many pairs.
    dependence = float(special.digamma(count + 1)) + np.euler_gamma if method == "by" else 1
    return alpha * (passed + 1) / count / dependence


def _romano_wolf(p: Floats, statistics: Floats, null: Floats) -> Floats:
    """Step down through the largest remaining statistic (Romano and Wolf 2016)."""
    if not len(p) == len(statistics) == len(null):
        raise InputError("romano-wolf needs one statistic, and one row of `null`, for each p-value.")
    order = np.argsort(-np.abs(statistics), kind="stable")
    largest_left = np.maximum.accumulate(np.abs(null[order[::-1]]), axis=0)[::-1]
    reached = as_extreme(largest_left, np.abs(statistics[order])[:, None], 1)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.maximum((reached + 1) / (null.shape[1] + 1), p[order]))
    return adjusted


def correlated_step_down(p: Floats, families: Sequence[Sequence[Floats | None]], rng: np.random.Generator) -> Floats:
    """Romano-Wolf for any test, with the joint null drawn by a Gaussian multiplier bootstrap.

    A test comes with each unit's part in its statistic, or None to count as independent of the rest.
    Families share no unit. The result is never above Holm's, which also covers p-values beyond the draws.
    """
    if not len(p):
        return p
    null = np.vstack([_correlated_normals(family, rng) for family in families if family])
    z = -special.ndtri(np.maximum(p / 2, 1e-300))
    return np.minimum(_romano_wolf(p, z, null), adjust(p, "holm"))


def _correlated_normals(influences: Sequence[Floats | None], rng: np.random.Generator) -> Floats:
    correlation = np.eye(len(influences))
    known = {
        at: parts / np.linalg.norm(parts) for at, parts in enumerate(influences) if parts is not None and parts.any()
    }
    if known:
        directions = np.array(list(known.values()))
        correlation[np.ix_(list(known), list(known))] = directions @ directions.T
    spectrum, basis = np.linalg.eigh(correlation)
    # The symmetric root is unique, so the draws do not hang on the signs of the eigenvectors.
    root = basis * np.sqrt(spectrum.clip(0)) @ basis.T
    draws: Floats = root @ rng.standard_normal((len(influences), _MULTIPLIER_DRAWS))
    return draws
