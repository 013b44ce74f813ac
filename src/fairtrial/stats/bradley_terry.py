"""Bradley and Terry's (1952) model: the log odds that the left side wins are its lead in strength, plus covariates."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.stats.inference import Inference, t_quantile
from fairtrial.stats.tails import Sides, sides_of

_MOST_STEPS, _SETTLED = 50, 1e-10
_WORST_CONDITION, _LEAST_VARIANCE = 1e10, 1e-6
_LIGHT = 0.05
"""A group with less leverage hardly changes the information, so leaving it out needs no solving."""


class NoEstimateError(Exception):
    """Some coefficient grows without end, or cannot be told from the others."""


@dataclass
class SoleUnitError(Exception):
    """Without this battle or group, some coefficient would have no estimate."""

    unit: int


@dataclass(frozen=True, eq=False)
class Terms:
    """A design matrix, by its entries: a row for each battle, with its two systems and then its covariates."""

    places: Ints
    values: Floats
    size: int
    """The number of coefficients."""

    @classmethod
    def of(cls, left: Ints, right: Ints, systems: int, covariates: Floats) -> "Terms":
        n, more = covariates.shape
        places = np.column_stack([left, right, np.broadcast_to(systems + np.arange(more), (n, more))])
        return cls(places, np.column_stack([np.ones(n), -np.ones(n), covariates]), systems + more)

    def times(self, coefficients: Floats) -> Floats:
        product: Floats = np.einsum("ij,ij->i", self.values, coefficients[self.places])
        return product

    def totals(self, weights: Floats) -> Floats:
        return np.bincount(self.places.ravel(), (self.values * weights[:, None]).ravel(), self.size).astype(float)

    def information(self, weights: Floats) -> Floats:
        flat = np.zeros(self.size**2)
        for place, value in zip(self.places.T, self.values.T, strict=True):
            cells, products = place[:, None] * self.size + self.places, (weights * value)[:, None] * self.values
            flat += np.bincount(cells.ravel(), products.ravel(), len(flat))
        return flat.reshape(self.size, self.size)

    def quadratic(self, matrix: Floats) -> Floats:
        """x'Mx, for each row x."""
        found = np.zeros(len(self.places))
        for place, value in zip(self.places.T, self.values.T, strict=True):
            found += value * np.einsum("ij,ij->i", self.values, matrix[place[:, None], self.places])
        return found

    def by_unit(self, entries: Floats, units: Ints) -> Matrix:
        """The sums of entries that stand in the places of the values, with a row for each unit."""
        from scipy import sparse

        rows = np.repeat(units, self.places.shape[1])
        return sparse.csr_array((entries.ravel(), (rows, self.places.ravel())), shape=(units.max() + 1, self.size))


@dataclass(frozen=True, eq=False)
class StrengthFit:
    terms: Terms
    coefficients: Floats
    """The strengths, which sum to 0, and then the covariates' effects."""
    inverse: Floats
    """Of the information: their covariance, if the model were the whole truth."""
    residuals: Floats
    weights: Floats
    leverages: Floats


def fit(terms: Terms, systems: int, left_share: Floats) -> StrengthFit:
    """By Newton's method. A tie is half a win for each side."""
    # Only differences of strength have an effect. Adding this to the information holds their sum at 0.
    centre = np.zeros((terms.size, terms.size))
    centre[:systems, :systems] = 1 / systems
    coefficients = np.zeros(terms.size)
    for _ in range(_MOST_STEPS):
        chances = special.expit(terms.times(coefficients))
        residuals, weights = left_share - chances, chances * (1 - chances)
        information = terms.information(weights) + centre
        spectrum = np.abs(np.linalg.eigvalsh(information))
        if spectrum.max() > _WORST_CONDITION * spectrum.min():
            break
        step = np.linalg.solve(information, terms.totals(residuals))
        if (longest := np.abs(step).max()) < _SETTLED:
            inverse = np.linalg.inv(information) - centre
            return StrengthFit(terms, coefficients, inverse, residuals, weights, weights * terms.quadratic(inverse))
        # A full step can overshoot where the likelihood is flat.
        coefficients = coefficients + step * min(1, 2 / longest)
    raise NoEstimateError


def jackknife_covariance(found: StrengthFit, units: Ints) -> Floats:
    """From leaving out each unit in turn, with one Newton step for each (the sandwich that is called CR3)."""
    terms, sizes, leverage = found.terms, np.bincount(units), np.bincount(units, found.leverages)
    if (alone := found.leverages > 1 - 1e-8).any():
        raise SoleUnitError(int(units[alone.argmax()]))
    heavy = (leverage > _LIGHT) & (sizes > 1)
    light = np.where(heavy[units], 0, found.residuals / (1 - found.leverages))
    pulls = terms.by_unit(terms.values * light[:, None], units)
    meat = (pulls.T @ pulls).toarray()

    order, ends = np.argsort(units, kind="stable"), sizes.cumsum()
    for unit in np.flatnonzero(heavy).tolist():
        places, pull = _pull_without(found, order[ends[unit] - sizes[unit] : ends[unit]], unit)
        meat[np.ix_(places, places)] += np.outer(pull, pull)
    meat *= 1 - 1 / len(sizes)

    # A system whose few battles all tied shows no spread of its own, so each gets one battle's worth of the usual.
    dispersion = float(found.residuals @ found.residuals / found.weights.sum())
    meat += terms.information(dispersion * found.weights * found.leverages)
    covariance: Floats = found.inverse @ meat @ found.inverse
    return covariance


def _pull_without(found: StrengthFit, rows: Ints, unit: int) -> tuple[Ints, Floats]:
    """One unit's part in the score equations, enlarged for the information that goes with it."""
    places, local = np.unique(found.terms.places[rows], return_inverse=True)
    own = Terms(local.reshape(len(rows), -1), found.terms.values[rows], len(places))
    rest = np.eye(own.size) - own.information(found.weights[rows]) @ found.inverse[np.ix_(places, places)]
    try:
        enlarge = np.linalg.inv(rest)
    except np.linalg.LinAlgError:
        raise SoleUnitError(unit) from None
    if np.abs(enlarge).max() > 1e7:
        raise SoleUnitError(unit)
    return places, enlarge @ own.totals(found.residuals[rows])


def degrees_of_freedom(found: StrengthFit, units: Ints) -> Floats:
    """For each coefficient, from Kish's number of the units that inform it."""
    shares = found.terms.by_unit(found.terms.values**2 * found.weights[:, None], units)
    df: Floats = np.maximum(shares.sum(axis=0) ** 2 / shares.power(2).sum(axis=0) - 1, 1)
    return df


@dataclass(frozen=True)
class LogOdds:
    """An estimate in log odds, tested with the variance that it would have at the value in question.

    Where most battles tie, the sample shows little spread, but a lead further off would take more decisive battles.
    """

    estimate: float
    variance: float
    without_ties: float
    """Its variance if every battle were decisive and independent."""
    df: float

    def _variance_at(self, value: float) -> float:
        seen, most = self.variance, self.without_ties
        moved = (seen + most * abs(self.estimate - value)) / 2
        # A lead of v takes a share |v| / 2 of decisive battles. Where there are few others, they are all of the spread.
        needed, had = most * abs(value) / 2, most * abs(self.estimate) / 2
        widened = seen + (needed - had) * needed / max(seen, needed) if needed > had else seen
        return max(seen, min(most, max(moved, widened)))

    def tails(self, value: float) -> Sides:
        gap = self.estimate - value
        found = sides_of(gap / math.sqrt(self._variance_at(value)), self.df) if gap else Sides(0.5, 0.5)
        # However alike a few groups are, they could all have fallen on one side by chance.
        least = 0.5 ** (self.df + 1)
        return Sides(max(found.above, least), max(found.below, least))

    def tested(self, alpha: float) -> Inference:
        quantile, se = t_quantile(1 - alpha / 2, self.df), math.sqrt(self.variance)
        half = quantile**2 * self.without_ties / 4
        reach = half + math.sqrt(half**2 + quantile**2 * self.variance / 2)
        reach = max(quantile * se, min(reach, quantile * math.sqrt(self.without_ties)))
        statistic = self.estimate / math.sqrt(self._variance_at(0)) if self.estimate else 0.0
        ends = self.estimate - reach, self.estimate + reach
        return Inference(self.estimate, self.tails(0).two_sided, se, *ends, statistic, self.df)


def left_side_p(found: StrengthFit, units: Ints, side: Floats) -> float | None:
    """The score test of an advantage for the left side. None where that cannot be told from the strengths.

    `side` is how much each battle tells of it.
    """
    unexplained = side - found.terms.times(found.inverse @ found.terms.totals(found.weights * side))
    shares = np.bincount(units, unexplained**2 * found.weights)
    if shares.sum() < 1e-8 * found.weights.sum() or len(shares) < 2:
        return None
    total = float(unexplained @ found.residuals)
    parts = np.bincount(units, unexplained * found.residuals / np.sqrt(np.maximum(1 - found.leverages, 1e-8)))
    parts = parts - parts.sum() * shares / shares.sum()
    df = max(float(shares.sum() ** 2 / (shares @ shares)) - 1, 1)
    information, variance = float(shares.sum()), float(parts @ parts) * (df + 1) / df
    return LogOdds(total / information, variance / information**2, 1 / information, df).tails(0).two_sided


def schedule_sway(strengths: Floats, meetings: Floats) -> Floats:
    """For each pair, how far its lead strays from the one that it would have if all pairs met equally often.

    That is a standard deviation, where each pair's true log odds lie off the strengths' with one of 1.
    `meetings` counts the battles of each two systems.
    """
    chances = special.expit(strengths[:, None] - strengths)
    even = np.maximum(chances * (1 - chances), _LEAST_VARIANCE)
    given = meetings * even
    # A pair's misfit moves the strengths by the inverse of the information, times that pair's weight.
    own, ideal = (np.linalg.inv(_laplacian(weights) + 1 / len(even)) for weights in (given, even))
    shared = own @ _laplacian(given * even) @ ideal
    covariance = own @ _laplacian(given**2) @ own + ideal @ _laplacian(even**2) @ ideal - shared - shared.T
    variances = np.diag(covariance)
    return np.asarray(np.sqrt((variances[:, None] + variances - 2 * covariance).clip(0)))


def _laplacian(weights: Floats) -> Floats:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
