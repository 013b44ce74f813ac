"""How much of a score is the luck that brought it to its place among many.

Noise is added to the scores to pick a system, and taken from them to score it, in such shares that the two results are
independent (Rasines and Young 2023). That is like picking on most of the items and scoring on the rest (Tsamardinos and
others 2018), and needs only the scores' covariance.
"""

import math

import numpy as np
from scipy import special

from fairtrial.core.arrays import Floats

_DRAWS = 2000
_NOISE = 0.6
"""In standard errors. More would pick worse than the real scores did, and less would make the result erratic."""
_MUCH_STEADIER, _BY_CHANCE = 0.4, 0.01
"""A system is steady if its variance is under this share of its rivals', and less than chance would make it."""


def luck_at(
    place: int, scores: Floats, covariance: Floats, errors: Floats, rng: np.random.Generator, df: float = math.inf
) -> float:
    """By how much the score at a place exceeds what its system can be expected to score anew.

    The `scores` fall from the highest. Only differences decide the places, so a `covariance` that is right for them
    will do. `errors` say how uncertain each score is by itself, in any unit, and have `df` degrees of freedom.
    """
    spectrum, basis = np.linalg.eigh(covariance)
    # The symmetric root does not depend on the signs that the basis happens to have.
    noise = rng.standard_normal((_DRAWS, len(scores))) @ (basis * np.sqrt(spectrum.clip(0))) @ basis.T
    # With each draw's mirror image, a system that always keeps its place has no luck at all.
    noise = np.vstack([noise, -noise])
    picked = np.argsort(-(scores + _NOISE * noise), axis=1, kind="stable")[:, place]
    anew = scores[picked] - noise[np.arange(len(noise)), picked] / _NOISE
    # A steady system has no part in the luck of erratic rivals.
    by_chance = special.chdtri(df, 1 - _BY_CHANCE) / df if math.isfinite(df) else 1
    usual = min(_MUCH_STEADIER, by_chance) * np.mean(errors[picked] ** 2)
    share = (errors[place] ** 2 / usual) ** 2 if errors[place] ** 2 < usual else 1
    return float(share * (scores[place] - anew.mean()))
