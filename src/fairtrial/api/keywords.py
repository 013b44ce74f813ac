"""What the keywords of all public functions have in common, and how they become frozen values.

No layer below this one sees a mapping of options.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.options import Location, names

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

Options = TypeVar("Options")
Keywords = Mapping[str, Any]

_KEYWORD_OF_FIELD = {"claims": "claim"}


class ArrayLike(Protocol):
    def __array__(self) -> Any: ...


class SplitterLike(Protocol):
    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[Any, Any]]: ...


Column: TypeAlias = Location | int | Sequence[Any] | Mapping[Any, Any] | ArrayLike
"""The name of a column, or a value for each row."""
PlanLike: TypeAlias = str | int | SplitterLike | Iterable[tuple[Any, Any]]
Metrics: TypeAlias = str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | Mapping[str, Any]

_ONLY_FOR_RUN = ("save_model", "oracles", "oracle_input", "by", "ablate", "changes")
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


def parsed(kind: type[Options], keywords: Keywords) -> Options:
    """Each field takes the keyword of its name. One that is absent or None keeps its default."""
    assert dataclasses.is_dataclass(kind)
    values: dict[str, Any] = {}
    for field in dataclasses.fields(kind):
        given = keywords.get(_KEYWORD_OF_FIELD.get(field.name, field.name))
        if isinstance(field.type, type) and dataclasses.is_dataclass(field.type):
            values[field.name] = parsed(field.type, keywords)
        elif given is not None:
            values[field.name] = _as_type(given, field.type)
    return kind(**values)


def _as_type(value: Any, wanted: object) -> Any:
    if wanted == tuple[str, ...] and isinstance(value, Mapping):
        # As in where={"split": "test"}, where a list gives alternatives.
        listed = {key: each if isinstance(each, list | tuple | set) else [each] for key, each in value.items()}
        return tuple(f"{key}={one}" for key, each in listed.items() for one in each)
    if wanted == tuple[str, ...]:
        return names(value)
    return bool(value) if wanted is bool else value
