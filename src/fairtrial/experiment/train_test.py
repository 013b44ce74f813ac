"""One training part and one test part, ready for an estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Values
from fairtrial.experiment.learners.builtin import Settings


@dataclass(frozen=True, eq=False)
class TrainTest:
    """Rows to train on, their targets, and rows to predict."""

    train: Any
    target: Values
    test: Any
    beliefs: bool
    stop_on: Values | None = None
    """The targets of an inner split's rows to predict, by which a fit may stop early. Never those of test rows."""


def plain_numbers(rows: Any) -> Floats | None:
    array = None if hasattr(rows, "tocsr") else np.asarray(rows)
    usable = array is not None and (array.dtype == np.float64 or array.dtype.kind in "iub") and np.isfinite(array).all()
    return np.asarray(array, dtype=float) if usable else None


def configured(estimator: Any, parameters: Settings) -> Any:
    from sklearn.base import clone

    fresh = clone(estimator, safe=False)
    return fresh.set_params(**clone(parameters, safe=False)) if parameters else fresh


def seeded(estimator: Any, seed: int) -> Any:
    """A copy whose unset random states are `seed`. One that the user has set stays."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    unset = [key for key, value in parameters.items() if key.split("__")[-1] == "random_state" and value is None]
    return configured(estimator, dict.fromkeys(unset, seed))
