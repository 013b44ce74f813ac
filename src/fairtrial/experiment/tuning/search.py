"""Searches for settings: over a grid, over random draws, or by Optuna.

A search proposes settings and chooses among them by their scores. It never sees a row or makes a fit.
"""

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.learner_spec import Settings
from fairtrial.experiment.learners.space import Space, identity, is_distribution, python_value

Evaluate = Callable[[Sequence[Settings]], Floats]
"""The mean merit of each candidate over the inner splits: more is better, and minus infinity is no score.

The merits of all calls are comparable. The candidates of one call share their fits, so ask for many at once.
"""
_FLOORS = {
    **dict.fromkeys(("k", "leaf", "depth", "degree", "n_neighbors", "min_samples_leaf", "max_depth"), 1),
    **dict.fromkeys(("node", "min_samples_split"), 2),
}
"""The lowest value that a setting can take, where that is not 0."""
_CLEAR_GAIN = 0.002
_MOST_AT_RANDOM = 10
"""Optuna's own number of first trials, which would leave nothing of a small budget to learn from."""
_SPARE_TRIALS = 10
_EDGE = 1e-6


@dataclass(frozen=True)
class Tried:
    """A candidate, with what its inner fits showed besides its merit."""

    settings: Settings
    cut: float | None = None
    """Its tuned threshold."""
    rounds: int | None = None
    """Where it stopped early, the mean of its best rounds."""


@dataclass(frozen=True)
class SearchResult:
    """The settings that a search chose, with what tuning learned on the way."""

    settings: Settings
    edges: dict[str, str] = field(default_factory=dict)
    """Settings that were best at the "highest" or "lowest" end of what was searched."""
    remarks: tuple[str, ...] = ()
    seconds: float = 0.0
    """The time spent on inner fits, which `tune` fills in."""
    model: Any = None
    """The model, if tuning has already fitted these settings on all the training rows."""
    tried: tuple[Tried, ...] = ()

    def found_for(self, settings: Settings) -> Tried:
        return next((one for one in self.tried if one.settings is settings), Tried(settings))


class Search(Protocol):
    def choose(self, evaluate: Evaluate) -> SearchResult: ...


@dataclass(frozen=True)
class GridSearch:
    """Tries every candidate: those of a grid, or random draws."""

    candidates: Sequence[Settings]
    has_edges: bool = True
    """Whether to report a choice at the end of the grid. That says nothing among random draws."""

    def choose(self, evaluate: Evaluate) -> SearchResult:
        merits = evaluate(self.candidates)
        choice = _best_of(self.candidates, merits)
        if choice.remarks or not self.has_edges:
            return choice
        return SearchResult(choice.settings, _edges(self.candidates, merits, int(merits.argmax())))


def _best_of(candidates: Sequence[Settings], merits: Floats) -> SearchResult:
    """Choose the candidate of the highest merit, and the first of equals, as scikit-learn does."""
    if np.isfinite(merits).any():
        return SearchResult(candidates[int(merits.argmax())])
    middle = candidates[len(candidates) // 2]
    return SearchResult(middle, remarks=("had too few rows to tune on, and took the middle of its grid",))


def _edges(candidates: Sequence[Settings], merits: Floats, best: int) -> dict[str, str]:
    """Settings whose extreme value clearly beat all others, so that one beyond it might do better still."""
    edges = {}
    for key, value in candidates[best].items():
        given = [settings.get(key) for settings in candidates]
        if not all(isinstance(other, numbers.Real) and not isinstance(other, bool) for other in given):
            continue
        values = np.array(given, dtype=float)
        rivals = merits[(values != value) & np.isfinite(merits)]
        if not len(rivals) or merits[best] - rivals.max() <= _CLEAR_GAIN * abs(merits[best]):
            continue
        floor = value == _FLOORS.get(key.split("__")[-1], 0)
        if value == values.max():
            edges[key] = "highest"
        elif value == values.min() and not floor:
            edges[key] = "lowest"
    return edges


@dataclass(frozen=True)
class OptunaSearch:
    """Lets Optuna's tree-structured Parzen estimator propose each candidate from the scores so far."""

    space: Space
    seed: int
    is_feasible: Callable[[Settings], bool]

    def choose(self, evaluate: Evaluate) -> SearchResult:
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            at_random = min(_MOST_AT_RANDOM, max(self.space.budget // 3, 2))
            sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=at_random)
            return self._searched(optuna.create_study(direction="maximize", sampler=sampler), evaluate)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def _searched(self, study: Any, evaluate: Evaluate) -> SearchResult:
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
        return _best_of(candidates or [settings], np.array(list(merits.values())))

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
