"""The search that lets Optuna's tree-structured Parzen estimator propose each candidate from the scores so far."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.learner_spec import Settings
from fairtrial.experiment.learners.space import Space, identity, is_distribution, python_value
from fairtrial.experiment.tuning.grid_search import best_of
from fairtrial.experiment.tuning.search import Choice, Evaluate

_MOST_AT_RANDOM = 10
"""Optuna's own number of first trials, which would leave nothing of a small budget to learn from."""
_SPARE_TRIALS = 10
_EDGE = 1e-6


@dataclass(frozen=True)
class OptunaSearch:
    space: Space
    seed: int
    is_feasible: Callable[[Settings], bool]

    def choose(self, evaluate: Evaluate) -> Choice:
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            at_random = min(_MOST_AT_RANDOM, max(self.space.budget // 3, 2))
            sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=at_random)
            return self._searched(optuna.create_study(direction="maximize", sampler=sampler), evaluate)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def _searched(self, study: Any, evaluate: Evaluate) -> Choice:
        """A candidate that comes again costs no fit, and so none of the budget."""
        candidates, merits = list[Settings](), dict[Any, float]()
        for _ in range(_SPARE_TRIALS * self.space.budget):
            settings = self._proposed(trial := study.ask())
            if (key := identity(settings)) not in merits and self.is_feasible(settings):
                candidates.append(settings)
                merits[key] = float(evaluate([settings])[0])
            study.tell(trial, merits.get(key, -np.inf))
            if len(candidates) == self.space.budget:
                break
        return best_of(candidates or [settings], np.array(list(merits.values())))

    def _proposed(self, trial: Any) -> Settings:
        """Optuna picks places in lists and quantiles of distributions, so both may hold anything."""
        parts = self.space.parts
        at = trial.suggest_categorical("part", range(len(parts))) if len(parts) > 1 else 0
        settings = {}
        for key, values in sorted(parts[at].items()):
            if is_distribution(values):
                value = python_value(values.ppf(trial.suggest_float(f"{at} {key}", _EDGE, 1 - _EDGE)))
                discrete = hasattr(values, "pmf") and value == int(value)
                settings[key] = int(value) if discrete else value
            else:
                settings[key] = python_value(values[trial.suggest_categorical(f"{at} {key}", range(len(values)))])
        return settings
