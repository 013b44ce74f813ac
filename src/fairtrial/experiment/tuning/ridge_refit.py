"""The refit of a tuned `Ridge` on a whole training part, two thirds of which scikit-learn spends on checks."""

import math
from typing import Any

import numpy as np

from fairtrial.experiment.fitting.anatomy import is_exactly
from fairtrial.experiment.fitting.fit_model import FittedModel, fit_model
from fairtrial.experiment.fitting.train_test import TrainTest, plain_numbers
from fairtrial.experiment.sklearn_internals import ridge_of
from fairtrial.experiment.tuning.shared_fits import is_plain_ridge


def refit(model: Any, parts: TrainTest) -> FittedModel:
    """The same as `fit_model`, to which anything but a usual ridge on finite numbers is left."""
    from scipy import linalg

    x = plain_numbers(parts.train) if parts.is_plain and _is_usual(model) else None
    if x is None or x.ndim != 2 or not 0 < x.shape[1] <= len(x):
        return fit_model(model, parts)
    centre, level = x.mean(axis=0), parts.target.mean()
    x = x - centre
    scatter = x.T @ x + model.alpha * np.eye(x.shape[1])
    try:
        weights = linalg.cho_solve(linalg.cho_factor(scatter), x.T @ (parts.target - level))
    except (linalg.LinAlgError, ValueError):
        return fit_model(model, parts)
    return FittedModel(ridge_of(model, parts.train, weights, level - centre @ weights))


def _is_usual(model: Any) -> bool:
    if not is_exactly(model, "sklearn.linear_model.Ridge") or not is_plain_ridge(model) or model.solver == "svd":
        return False
    return isinstance(model.alpha, int | float) and 0 < model.alpha < math.inf
