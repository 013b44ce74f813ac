"""The preference for the side that was shown first."""

import dataclasses

import numpy as np

from fairtrial.analysis.designs.on_battles import Strengths, fitted
from fairtrial.core.notices import Notice
from fairtrial.core.results.preferences import Position
from fairtrial.inputs.battles.covariates import POSITION
from fairtrial.inputs.battles.load import Battles
from fairtrial.stats.bradley_terry import left_side_p
from fairtrial.stats.inference import t_interval
from fairtrial.stats.jackknife import jackknifed_mean
from fairtrial.stats.proportions import wilson


def position_of(battles: Battles, strengths: Strengths | None, alpha: float) -> tuple[Position | None, list[Notice]]:
    if not battles.has_sides:
        return None, []
    others = {name: values for name, values in battles.covariates.items() if name.casefold() != POSITION}
    allowed_for = len(others) < len(battles.covariates)
    p = None
    if strengths is not None:
        fit = fitted(dataclasses.replace(battles, covariates=others)) if allowed_for else strengths.fit
        p = left_side_p(fit, battles.units)
    found = Position(*_share(battles, alpha), p)

    if set(battles.left.tolist()).isdisjoint(battles.right.tolist()):
        message = (
            "No system ever changes sides, so a preference for the side shown first would pass for strength. "
            "If the columns give the order in which the answers were shown, judge both orders."
        )
        return found, [Notice("fixed-sides", message)]
    if allowed_for or p is None or p >= alpha:
        return found, []
    message = (
        f"The side matters, beyond the systems' strengths: the first takes {found.share:.1%} of the wins. "
        "That favours whichever system is more often on the preferred side. Pass --covariate position to allow for it."
    )
    return found, [Notice("position-bias", message)]


def _share(battles: Battles, alpha: float) -> tuple[float, float, float]:
    share = battles.left_share
    if battles.groups is None and np.isin(share, (0, 1)).all():
        found = wilson(int(share.sum()), len(share), alpha=alpha)
    else:
        mean = jackknifed_mean(share, battles.units)
        found = t_interval(mean.estimate, mean.se, len(mean.parts) - 1, alpha)
    return found.estimate, max(found.low, 0), min(found.high, 1)
