"""The settings that a learner may choose among: grids, and distributions with a budget."""

import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import check_whole
from fairtrial.core.learner_spec import LearnerSpec, Settings, SettingsGrid
from fairtrial.core.limits import check_limit
from fairtrial.experiment.extras import import_extra

Part = dict[str, Any]
"""For each setting, a list of values or a distribution."""

USUAL_BUDGET = 30
_SPARE_DRAWS = 10
"""So many times the budget are drawn, since whole numbers repeat."""


@dataclass(frozen=True)
class Range:
    """Evenly likely between its ends, or on their logarithms. With the methods of SciPy's distributions."""

    low: float
    high: float
    log: bool = False
    step: float | None = None

    def ppf(self, share: float) -> float:
        low, high = self.low, self.high + (self.step or 0)
        value = low * (high / low) ** share if self.log else low + (high - low) * share
        if self.step is not None:
            value = self.low + self.step * math.floor((value - low) / self.step)
        return min(value, self.high)

    def rvs(self, random_state: np.random.RandomState) -> float:
        return self.ppf(random_state.uniform())


def whole(low: int, high: int) -> Range:
    return Range(low, high, log=True, step=1)


@dataclass(frozen=True)
class Space:
    """More candidates than the budget allows. Each training part searches it anew, so no one lucky draw decides."""

    parts: tuple[Part, ...]
    budget: int
    search: str

    def drawn(self, seed: int) -> Iterator[Settings]:
        """Distinct candidates, usually more than the budget."""
        from sklearn.model_selection import ParameterSampler

        seen = set()
        count = int(min(_SPARE_DRAWS * self.budget, size_of(self.parts)))
        for settings in ParameterSampler(list(self.parts), count, random_state=seed):
            if (key := identity(settings)) not in seen:
                seen.add(key)
                yield {name: python_value(value) for name, value in settings.items()}


def identity(settings: Settings) -> tuple[Any, ...]:
    return tuple((key, repr(value) if np.isscalar(value) else id(value)) for key, value in sorted(settings.items()))


def python_value(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def is_distribution(values: Any) -> bool:
    return hasattr(values, "rvs")


def size_of(parts: Sequence[Part]) -> float:
    return sum(math.prod(math.inf if is_distribution(one) else len(one) for one in part.values()) for part in parts)


def space_of(parts: Sequence[Part], spec: LearnerSpec) -> Space | None:
    """None where every candidate is tried."""
    place, size = f'Learner "{spec.name}"', size_of(parts)
    search = choose(str(spec.search), ("random", "optuna"), f"{place}: there is no search")
    if spec.budget is not None:
        check_whole(f"{place}: budget", spec.budget, 1)
    budget = spec.budget or (USUAL_BUDGET if math.isinf(size) or search == "optuna" else size)
    check_limit("grid", min(size, budget), f'The grid of learner "{spec.name}"')
    if size <= budget:
        return None
    if search == "optuna":
        import_extra("optuna", f'{place}, with search="optuna",')
        for key, values in (entry for part in parts for entry in part.items()):
            if is_distribution(values) and not hasattr(values, "ppf"):
                raise InputError(f"{place}: Optuna needs the quantiles of {key}. Give one of SciPy's distributions.")
    return Space(tuple(parts), int(budget), search)


def parts_of(grid: SettingsGrid | None, name: str) -> list[Part]:
    given: Sequence[Any] = grid if isinstance(grid, list | tuple) else [{} if grid is None else grid]
    for part in given:
        if not isinstance(part, Mapping):
            raise InputError(f'Learner "{name}": the grid is {part!r}. Map each setting to a list of values.')
    return [
        {key: _values(values, f'Learner "{name}": the grid has {key} = {values!r}.') for key, values in part.items()}
        for part in given or [{}]
    ]


def _values(values: Any, place: str) -> Any:
    if type(values).__module__.startswith("optuna."):
        return list(values.choices) if hasattr(values, "choices") else Range(**vars(values))
    if isinstance(values, Mapping):
        return _range(values, place)
    listed = isinstance(values, Sequence | np.ndarray) and not isinstance(values, str) and len(values)
    if not (listed or is_distribution(values)):
        raise InputError(f"{place} Give a list of one value or more, or a distribution.")
    return values


def _range(table: Mapping[str, Any], place: str) -> Range:
    """As an experiment file writes a distribution. Between two whole numbers, it gives whole numbers."""
    low, high, log = table.get("low", ""), table.get("high", ""), table.get("log", False)
    known = table.keys() <= {"low", "high", "log"} and all(isinstance(end, numbers.Real) for end in (low, high))
    if not (known and (0 if log else -math.inf) < low < high < math.inf):
        raise InputError(f"{place} Write a range as {{ low = 0.001, high = 10.0, log = true }}, with low under high.")
    return Range(low, high, bool(log), 1 if isinstance(low, int) and isinstance(high, int) else None)


def distribution_words(values: Any) -> str:
    if isinstance(values, Range):
        return f"{values.low:g} to {values.high:g}{' on a log scale' if values.log else ''}"
    if hasattr(values, "dist"):
        arguments = [*map(str, values.args), *(f"{key}={value}" for key, value in values.kwds.items())]
        return f"{values.dist.name}({', '.join(arguments)})"
    return type(values).__name__
