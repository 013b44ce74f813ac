"""How much of a score is the luck that brought it to its place among many.

Noise is added to the scores to pick a system, and taken from them to score it, in such shares that the two results are
independent (Rasines and Young 2023). That is like picking on most of the items and scoring on the rest (Tsamardinos and
others 2018), and needs only the scores' covariance.
"""

import numpy as np

from fairtrial.core.arrays import Floats

_DRAWS = 2000
_NOISE = 0.6
"""In standard errors. More would pick worse than the real scores did, and less would make the result erratic."""


def luck_at(place: int, scores: Floats, covariance: Floats, rng: np.random.Generator) -> float:
    """By how much the score at a place, where 0 is the highest, exceeds what its system can be expected to score anew.

    Only differences decide the places, so a covariance that is right for them will do.
    """
    spectrum, basis = np.linalg.eigh(covariance)
    # The symmetric root does not depend on the signs that the basis happens to have.
    noise = rng.standard_normal((_DRAWS, len(scores))) @ (basis * np.sqrt(spectrum.clip(0))) @ basis.T
    # With each draw's mirror image, a system that always keeps its place has no luck at all.
    noise = np.vstack([noise, -noise])
    picked = np.argsort(-(scores + _NOISE * noise), axis=1, kind="stable")[:, place]
    anew = scores[picked] - noise[np.arange(len(noise)), picked] / _NOISE
    return float(np.sort(scores)[-1 - place] - anew.mean())
