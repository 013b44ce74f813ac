"""Systems that met in battles, by their Bradley-Terry strengths."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.battle_links import check_linked, sole_link_error, tally
from fairtrial.analysis.cautions import FEW_GROUPS, few_groups
from fairtrial.analysis.drafts import Contrast, Draft, best_first, contrast, pairs_of, within_margin
from fairtrial.analysis.tests.entry import Finding
from fairtrial.analysis.tests.on_means import JACKKNIFE
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.core.results.preferences import Effect
from fairtrial.core.wording import listing
from fairtrial.inputs.battles.load import Battles
from fairtrial.stats import bradley_terry
from fairtrial.stats.detectable import by_t

BRADLEY_TERRY = "bradley-terry"
_ELO_CENTRE, _ELO_SCALE = 1000, 400 / math.log(10)


@dataclass(frozen=True, eq=False)
class Strengths:
    battles: Battles
    fit: bradley_terry.Fit
    covariance: Floats
    df: Floats

    def of(self, at: int) -> bradley_terry.Lead:
        return _lead(self.fit.coefficients[at], self.covariance[at, at], self.fit.inverse[at, at], self.df[at])

    def between(self, i: int, j: int) -> bradley_terry.Lead:
        coefficients, seen, expected = self.fit.coefficients, self.covariance, self.fit.inverse
        # The same groups may inform both, so their degrees of freedom are averaged, and not added.
        df = (expected[i, i] + expected[j, j]) / (expected[i, i] / self.df[i] + expected[j, j] / self.df[j])
        variance, without_ties = (matrix[i, i] + matrix[j, j] - 2 * matrix[i, j] for matrix in (seen, expected))
        return _lead(coefficients[i] - coefficients[j], variance, without_ties, df)


def _lead(estimate: float, variance: float, without_ties: float, df: float) -> bradley_terry.Lead:
    # The fit's own rounding error is no evidence.
    estimate, variance = round(float(estimate), 12), round(float(variance), 20)
    return bradley_terry.Lead(estimate, max(variance, 0), float(without_ties), float(df))


def _scale(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2))) or 1.0


def fitted(battles: Battles) -> bradley_terry.Fit:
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
        covariance = bradley_terry.jackknife_covariance(fit, battles.units)
    except bradley_terry.SoleUnitError as sole:
        raise sole_link_error(battles, sole.unit) from None
    return Strengths(battles, fit, covariance, bradley_terry.degrees_of_freedom(fit, battles.units))


def effects(strengths: Strengths, alpha: float) -> Iterator[Effect]:
    battles = strengths.battles
    for at, (name, values) in enumerate(battles.covariates.items(), len(battles.names)):
        found, unit = strengths.of(at).tested(alpha), _scale(values)
        yield Effect(name, found.estimate / unit, found.interval().low / unit, found.interval().high / unit, found.p)


def strength(name: str, score: float, se: float, low: float, high: float) -> System:
    elo, elo_low, elo_high = (_ELO_CENTRE + _ELO_SCALE * value for value in (score, low, high))
    return System(name, score, se, low, high, elo=elo, elo_low=elo_low, elo_high=elo_high)


def chances(lead: float, low: float, high: float) -> dict[str, float]:
    """The fields of a pair that give these log odds as the chance of a win."""
    log_odds = {"chance": lead, "chance_low": low, "chance_high": high}
    return {field: (1 + math.tanh(value / 2)) / 2 for field, value in log_odds.items()}


def compare_strengths(strengths: Strengths, judging: Judging) -> Draft:
    battles, alpha, covariance = strengths.battles, judging.alpha, strengths.covariance
    places = {name: at for at, name in enumerate(battles.names)}
    own = {name: strengths.of(at).tested(alpha).interval() for name, at in places.items()}
    systems = best_first((strength(name, *dataclasses.astuple(found)) for name, found in own.items()), True)

    share = battles.left_share
    wins, ties = tally(battles, share > 0.5, share < 0.5), tally(battles, share == 0.5, share == 0.5)
    spectrum, basis = np.linalg.eigh(covariance)
    root = basis * np.sqrt(spectrum.clip(0))

    def pair(a: str, b: str) -> Contrast:
        i, j = places[a], places[b]
        lead = strengths.between(i, j)
        found = lead.tested(alpha)
        detects = functools.partial(by_t, found.se or 0, lead.df)
        interval = found.interval()
        return contrast((a, b), found, Finding(found), judging, detects, root[i] - root[j], lead.tails).changed(
            wins=int(wins[i, j]),
            ties=int(ties[i, j]),
            losses=int(wins[j, i]),
            p_equivalence=within_margin(lead.tails, judging.margin),
            **chances(interval.estimate, interval.low, interval.high),
        )

    comparison = Comparison(BRADLEY_TERRY, True, JACKKNIFE.label, systems, (), (), "jackknife", note=battles.note)
    count = int(battles.units.max()) + 1
    notices = [few_groups(count, permuted=False)] if battles.groups is not None and count < FEW_GROUPS else []
    return Draft(comparison, [pair(a, b) for a, b in pairs_of(systems, judging.baseline)], notices)
