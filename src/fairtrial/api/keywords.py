"""What the keywords of all public functions have in common."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.options import Location

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


class ArrayLike(Protocol):
    def __array__(self) -> Any: ...


class SplitterLike(Protocol):
    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[Any, Any]]: ...


Column: TypeAlias = Location | int | Sequence[Any] | Mapping[Any, Any] | ArrayLike
"""The name of a column, or a value for each row."""
PlanLike: TypeAlias = str | int | SplitterLike | Iterable[tuple[Any, Any]]
Metrics: TypeAlias = str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | Mapping[str, Any]

_ONLY_FOR_RUN = ("save_model", "oracles", "oracle_input", "by", "ablate")
_MEANT = {
    "sample_weight": "fit_weight",
    "n_iter": "budget",
    "ref": "reference",
    "scoring": "metrics",
    "cv": "plan",
    "n_jobs": "jobs",
    "random_state": "seed",
}
"""What a flag or scikit-learn calls one of our keywords."""


def checks_keywords(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """An unknown keyword gets our own error, with the nearest name. Type checkers still see the true signature."""
    return _checking(function, ())


def checks_keywords_beside_run(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Those that only `run` has pass where they are switched off, so that one set of keywords can serve both."""
    return _checking(function, _ONLY_FOR_RUN)


def _checking(function: Callable[Parameters, Returned], of_run: Sequence[str]) -> Callable[Parameters, Returned]:
    known = inspect.signature(function).parameters

    @functools.wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        for key in of_run:
            if keywords.pop(key, None):
                raise InputError(f"--{key.replace('_', '-')} belongs to run. Leave it out here.")
        for key in keywords:
            if key not in known:
                raise InputError(
                    f'{function.__name__} has no option "{key}". {suggestion(_MEANT.get(key, key), known)}'
                )
        return function(*arguments, **keywords)

    return checked
