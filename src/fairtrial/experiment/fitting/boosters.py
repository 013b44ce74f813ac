"""What we assume of LightGBM, XGBoost and scikit-learn's histogram boosting: how each stops early, what it takes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Values
from fairtrial.core.learner_spec import Settings
from fairtrial.experiment.fitting.anatomy import is_a

_LIGHTGBM_PATIENCE = ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change")
_LIGHTGBM_ROUNDS = (
    *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
    *("num_rounds", "nrounds", "num_boost_round", "max_iter"),
)
_ROWS_FOR_AUTO = 10_000
"""Past so many, histogram boosting stops early unless it is told not to."""


@dataclass(frozen=True)
class Booster:
    """How to drive the boosters of one library."""

    classes: tuple[str, ...]
    asks_to_stop: Callable[[Settings, int], bool]
    """Whether it would stop early, given its settings and its number of training rows."""
    stop_on: Callable[[Any, Values, Floats | None], Settings]
    """The keywords of `fit` for rows, targets and weights to stop on."""
    best_rounds: Callable[[Any], int]
    without_stopping: Callable[[Settings, int | None], Settings]
    """The settings that make so many rounds, or all of its own, whatever happens."""
    takes_categories: Callable[[Settings], bool]
    quiet: Callable[[Settings], Settings] = lambda settings: {}
    """One thread and no chatter, unless the user has said otherwise."""
    holds_out_rows: bool = False
    """Unless it is given rows to stop on, it draws some of its training rows at random."""
    needs_codes: bool = False
    most_categories: float = np.inf


def _lightgbm_stop_on(rows: Any, target: Values, weights: Floats | None) -> Settings:
    # Version 4.7 prefers eval_X and eval_y, but does not encode the labels in those.
    given: Settings = {"eval_set": [(rows, target)]}
    return given if weights is None else given | {"eval_sample_weight": [weights]}


def _lightgbm_without_stopping(settings: Settings, rounds: int | None) -> Settings:
    fixed: Settings = {key: rounds for key in _LIGHTGBM_ROUNDS if rounds and key in settings}
    return fixed | {key: None for key in _LIGHTGBM_PATIENCE if key in settings}


def _lightgbm_quiet(settings: Settings) -> Settings:
    talks = {"verbose", "verbosity"} & settings.keys()
    return _one_thread(settings) | ({} if talks else {"verbose": -1})


def _one_thread(settings: Settings) -> Settings:
    return {"n_jobs": 1} if settings.get("n_jobs", 1) is None else {}


def _stops(callback: Any) -> bool:
    return is_a(callback, "xgboost.callback.EarlyStopping")


def _xgboost_stop_on(rows: Any, target: Values, weights: Floats | None) -> Settings:
    given = {"eval_set": [(rows, target)], "verbose": False}
    return given if weights is None else given | {"sample_weight_eval_set": [weights]}


def _xgboost_without_stopping(settings: Settings, rounds: int | None) -> Settings:
    others = [callback for callback in settings.get("callbacks") or () if not _stops(callback)]
    fixed = {"n_estimators": rounds} if rounds else {}
    return {**fixed, "early_stopping_rounds": None, "callbacks": others or None}


def _histogram_asks(settings: Settings, rows: int) -> bool:
    asked = settings.get("early_stopping")
    stops = rows > _ROWS_FOR_AUTO if asked == "auto" else bool(asked)
    return stops and settings.get("validation_fraction") is not None


_BOOSTERS = (
    Booster(
        ("lightgbm.LGBMModel",),
        lambda settings, rows: any(settings.get(key) for key in _LIGHTGBM_PATIENCE),
        _lightgbm_stop_on,
        lambda model: int(model.best_iteration_ or model.n_estimators_),
        _lightgbm_without_stopping,
        lambda settings: True,
        _lightgbm_quiet,
    ),
    Booster(
        ("xgboost.XGBModel",),
        lambda settings, rows: (
            bool(settings.get("early_stopping_rounds")) or any(map(_stops, settings.get("callbacks") or ()))
        ),
        _xgboost_stop_on,
        lambda model: int(model.best_iteration) + 1,
        _xgboost_without_stopping,
        lambda settings: bool(settings.get("enable_categorical")),
        _one_thread,
        needs_codes=True,
    ),
    Booster(
        ("sklearn.ensemble.HistGradientBoostingClassifier", "sklearn.ensemble.HistGradientBoostingRegressor"),
        _histogram_asks,
        lambda rows, target, weights: {"X_val": rows, "y_val": target, "sample_weight_val": weights},
        lambda model: max(int(np.argmax(model.validation_score_)), 1),
        lambda settings, rounds: {"early_stopping": False, **({"max_iter": rounds} if rounds else {})},
        lambda settings: settings.get("categorical_features") is not None,
        holds_out_rows=True,
        most_categories=255,
    ),
)


def booster_of(estimator: Any) -> Booster | None:
    return next((booster for booster in _BOOSTERS if any(is_a(estimator, kind) for kind in booster.classes)), None)
