"""The hash of a function in format 1 of a race's calls, for the functions of which it proves anything.

It held the source, and the texts, fractions and functions of the same module that the source names. It passed over
all else, such as a list, a whole number that is no argument, or a class.
"""

import functools
import inspect
import types
from collections.abc import Mapping
from typing import Any

from fairtrial.core.hashing import digest
from fairtrial.experiment.cache.fingerprint import is_examined
from fairtrial.experiment.code_origin import globals_read, inner_imports

_DEEPEST = 4


class _PassedOverError(Exception):
    """The function reaches something that could have changed without changing the hash."""


def format_1_code(function: Any) -> str | None:
    try:
        return _code(function, 0)
    except (_PassedOverError, OSError, TypeError, ValueError):  # Code that was typed at a prompt has no source.
        return None


def _code(function: Any, depth: int) -> str:
    if isinstance(function, functools.partial):
        given = {**{str(at): value for at, value in enumerate(function.args)}, **function.keywords}
        return digest(_code(function.func, depth), _settings(given, depth, whole_numbers=True))
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        raise _PassedOverError
    read = inspect.getclosurevars(function)
    own = {
        name: value
        for name, value in read.globals.items()
        if getattr(value, "__module__", function.__module__) == function.__module__
    }
    unseen = [
        value for module, name, value in globals_read(function) if module != function.__module__ or name not in own
    ]
    imports_own_code = any(isinstance(reached, types.CodeType) for reached in inner_imports(function).values())
    if imports_own_code or any(map(is_examined, unseen)):
        raise _PassedOverError
    defaults = {name: one.default for name, one in inspect.signature(function).parameters.items()}
    return digest(
        function.__qualname__,
        _settings(vars(function), depth),
        inspect.getsource(function),
        _settings(defaults, depth, whole_numbers=True),
        _settings(read.nonlocals, depth),
        _settings(own, depth),
    )


def _settings(values: Mapping[Any, Any], depth: int, *, whole_numbers: bool = False) -> list[tuple[str, object]]:
    found: dict[str, object] = {}
    for name, value in list(values.items()):
        if isinstance(value, str | float) or (whole_numbers and isinstance(value, int)):
            found[str(name)] = value
        elif depth < _DEEPEST and isinstance(value, dict) and (inner := _settings(value, depth + 1)):
            found[str(name)] = inner
        elif depth < _DEEPEST and inspect.isfunction(value):
            found[str(name)] = _code(value, depth + 1)
        elif is_examined(value):
            raise _PassedOverError
    return sorted(found.items())
