"""Bradley-Terry strengths: whether the battles tie all systems together, their fit, and the effects of covariates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from shlex import quote

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.results.additions import Effect
from fairtrial.core.results.comparison import System
from fairtrial.core.wording import counted, listing
from fairtrial.inputs.battles import Battles
from fairtrial.stats import bradley_terry

_ELO_CENTRE, _ELO_SCALE = 1000, 400 / math.log(10)


@dataclass(frozen=True, eq=False)
class Strengths:
    battles: Battles
    fit: bradley_terry.StrengthFit
    covariance: Floats
    df: Floats

    def of(self, at: int) -> bradley_terry.LogOdds:
        return _lead(self.fit.coefficients[at], self.covariance[at, at], self.fit.inverse[at, at], self.df[at])

    def between(self, pairs: Sequence[tuple[int, int]]) -> Iterator[bradley_terry.LogOdds]:
        i, j = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        coefficients, seen, expected = self.fit.coefficients, self.covariance, self.fit.inverse
        # The same groups may inform both, so their degrees of freedom are averaged, and not added.
        df = (expected[i, i] + expected[j, j]) / (expected[i, i] / self.df[i] + expected[j, j] / self.df[j])
        variance, without_ties = (matrix[i, i] + matrix[j, j] - 2 * matrix[i, j] for matrix in (seen, expected))
        return map(_lead, *(own.tolist() for own in (coefficients[i] - coefficients[j], variance, without_ties, df)))


def _lead(estimate: float, variance: float, without_ties: float, df: float) -> bradley_terry.LogOdds:
    # The fit's own rounding error is no evidence.
    estimate, variance = round(float(estimate), 12), round(float(variance), 20)
    return bradley_terry.LogOdds(estimate, max(variance, 0), float(without_ties), float(df))


def strength(name: str, score: float, se: float, low: float, high: float) -> System:
    elo, elo_low, elo_high = (_ELO_CENTRE + _ELO_SCALE * value for value in (score, low, high))
    return System(name, score, se, low, high, elo=elo, elo_low=elo_low, elo_high=elo_high)


def chances(lead: float, low: float, high: float) -> dict[str, float]:
    """The fields of a pair that give these log odds as the chance of a win."""
    log_odds = {"chance": lead, "chance_low": low, "chance_high": high}
    return {field: (1 + math.tanh(value / 2)) / 2 for field, value in log_odds.items()}


def _scale(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2))) or 1.0


def fitted(battles: Battles) -> bradley_terry.StrengthFit:
    count, columns = len(battles.names), [values / _scale(values) for values in battles.covariates.values()]
    covariates = np.column_stack(columns) if columns else np.empty((len(battles), 0))
    terms = bradley_terry.Terms.of(battles.left, battles.right, count, covariates)
    try:
        return bradley_terry.fit(terms, count, battles.left_share)
    except bradley_terry.NoEstimateError:
        if not battles.covariates:
            raise InputError(
                f"In {battles.source}, some systems win so nearly always that no strengths fit. Add closer battles."
            ) from None
        raise InputError(
            f"The effect of {listing(battles.covariates)} cannot be told from the strengths: in {battles.source} it "
            "follows from who plays, or it decides every battle. Leave out that --covariate, or vary it for each pair."
        ) from None


def strengths_of(battles: Battles) -> Strengths:
    check_linked(battles)
    fit = fitted(battles)
    try:
        covariance = bradley_terry.jackknife_covariance(fit, battles.unit_of_each)
    except bradley_terry.SoleUnitError as sole:
        raise sole_link_error(battles, sole.unit) from None
    return Strengths(battles, fit, covariance, bradley_terry.degrees_of_freedom(fit, battles.unit_of_each))


def effects(strengths: Strengths, alpha: float) -> Iterator[Effect]:
    battles = strengths.battles
    for at, (name, values) in enumerate(battles.covariates.items(), len(battles.names)):
        found, unit = strengths.of(at).tested(alpha), _scale(values)
        yield Effect(name, found.estimate / unit, found.interval().low / unit, found.interval().high / unit, found.p)


def by_opponent(battles: Battles, for_left: Floats | Bools, for_right: Floats | Bools) -> Floats:
    """For each system, what its battles against each other one add up to."""
    size = len(battles.names)
    of_left = np.bincount(battles.left * size + battles.right, for_left, size**2)
    of_right = np.bincount(battles.right * size + battles.left, for_right, size**2)
    return (of_left + of_right).reshape(size, size).astype(float)


def check_linked(battles: Battles) -> None:
    won = by_opponent(battles, battles.left_share, 1 - battles.left_share)
    if (apart := _smallest_part(won)) is not None:
        raise InputError(
            f"In {battles.source}, {_named(battles, apart)} never meet {_named(battles, ~apart)}, so their strengths "
            f"cannot be compared. Add battles between the two parts, or {_ignoring(battles, apart)}."
        )
    count, parts = _components(won > 0, "strong")
    if count == 1:
        return
    for part in np.argsort(np.bincount(parts), kind="stable"):
        inside = parts == part
        gained, lost = won[inside][:, ~inside].sum(), won[~inside][:, inside].sum()
        if not (gained and lost):
            verb = ("lose" if gained else "win") + ("s" if inside.sum() == 1 else "")
            raise InputError(
                f"In {battles.source}, {_named(battles, inside)} never {verb} against the others, not even a tie in "
                f"{counted(round(gained + lost), 'battle')}, so no finite strength fits. "
                f"Add battles, or {_ignoring(battles, inside)} to rank the rest."
            )


def sole_link_error(battles: Battles, unit: int) -> InputError:
    noun, others = "battle" if battles.groups is None else f'"{battles.group}"', battles.unit_of_each != unit
    if (apart := _smallest_part(by_opponent(battles, others, others))) is None:
        return InputError(f"In {battles.source}, a covariate rests on a single {noun}. Leave out that --covariate.")
    return InputError(
        f"In {battles.source}, a single {noun} links {_named(battles, apart)} to the others, so nothing shows how "
        f"much that result varies. Add battles, or {_ignoring(battles, apart)}."
    )


def _components(linked: Bools, connection: str) -> tuple[int, Ints]:
    from scipy.sparse import csgraph

    count, parts = csgraph.connected_components(linked, connection=connection)
    return count, parts


def _smallest_part(met: Floats) -> Bools | None:
    count, parts = _components(met > 0, "weak")
    return None if count == 1 else np.asarray(parts == np.bincount(parts).argmin())


def _named(battles: Battles, systems: Bools) -> str:
    return listing((f'"{battles.names[at]}"' for at in np.flatnonzero(systems)), 4)


def _ignoring(battles: Battles, systems: Bools) -> str:
    names = [battles.names[at] for at in np.flatnonzero(systems)]
    return f"pass --ignore {quote(names[0])}" + (" and likewise for the others of that part" if names[1:] else "")
