"""The law error = plateau + scale × size^-exponent, fitted to many versions of one learning curve at once."""

from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats

_EXPONENTS = np.linspace(0.1, 2, 39)


@dataclass(frozen=True, eq=False)
class PowerLaws:
    plateau: Floats
    scale: Floats
    exponent: Floats

    def size_for(self, error: float | Floats) -> Floats:
        """Infinite where a curve levels off short of it."""
        room = error - self.plateau
        with np.errstate(all="ignore"):
            return np.where(room > 0, (self.scale / room) ** (1 / self.exponent), np.inf)


def fit_power_laws(sizes: Floats, errors: Floats, weights: Floats, least: float) -> PowerLaws:
    """Weighted least squares for each row of `errors`. No curve rises, and no plateau is below `least`."""
    weights = weights / weights.sum()
    shape = sizes ** -_EXPONENTS[:, None]
    centred = shape - (shape @ weights)[:, None]
    scale = np.maximum(errors @ (weights * centred).T / (centred**2 @ weights), 0)
    plateau = (errors @ weights)[:, None] - scale * (shape @ weights)
    if np.isfinite(least):
        pinned = np.maximum((errors - least) @ (weights * shape).T / (shape**2 @ weights), 0)
        scale, plateau = np.where(plateau < least, pinned, scale), np.maximum(plateau, least)
    misfit = (errors[:, None] - plateau[..., None] - scale[..., None] * shape) ** 2 @ weights
    rows, best = np.arange(len(errors)), misfit.argmin(axis=1)
    return PowerLaws(plateau[rows, best], scale[rows, best], _EXPONENTS[best])
