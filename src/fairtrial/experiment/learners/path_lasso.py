"""A lasso that always descends its path, so that one descent gives the very fits of a whole grid."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import Lasso


class PathLasso(Lasso):  # type: ignore[misc]
    """Starts from the solutions at the powers of ten above its penalty, as glmnet does from its own sequence."""

    # Its name in pickles, whose length is part of model-size. See the __init__ of fairtrial.experiment.
    __module__ = "fairtrial.experiment.lassos"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "PathLasso":
        fitted = vars(self.along(X, y, [self.alpha], sample_weight)[0])
        self.__dict__ |= {name: value for name, value in fitted.items() if name.endswith("_")}
        return self

    def along(self, X: Any, y: Any, alphas: Sequence[float], weights: Any = None) -> list[Any]:
        model = Lasso(**self.get_params() | {"warm_start": True})
        # Above this penalty every coefficient is 0.
        largest = float(np.abs(X.T @ (y - y.mean())).max()) / len(y)
        power = math.floor(math.log10(largest)) if largest > 0 else -math.inf
        last, found = power - 8, {}
        for alpha in sorted(alphas, reverse=True):
            while power > last and 10.0**power >= alpha:
                model.set_params(alpha=10.0**power).fit(X, y, weights)
                power -= 1
            reached = hasattr(model, "coef_") and model.alpha == alpha
            found[alpha] = copy.deepcopy(model)
            if not reached:
                found[alpha].set_params(alpha=alpha).fit(X, y, weights)
        return [found[alpha] for alpha in alphas]
