"""A hash of what an object does: its state, its class's code and the globals that this code reads.

Pickles will not do: they name importable code without holding it, and differ from one process to the next.
"""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import types
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.hashing import digest
from fairtrial.core.wording import described
from fairtrial.experiment.cache.code_origin import inner_imports, is_library, version_of
from fairtrial.experiment.cache.stable_names import stable_attributes, stable_name
from fairtrial.experiment.sklearn_internals import ROUTING_DESCRIPTOR

_NOT_BEHAVIOUR = {
    "__dict__",
    "__weakref__",
    "__doc__",
    "__module__",
    "__firstlineno__",
    "_abc_impl",
    "__slotnames__",
    "__annotations__",
}


class NoFingerprintError(Exception):
    """The object holds something whose state cannot be read, such as a lock or a connection."""


def fingerprint(value: Any) -> str:
    return _Walk().digest(value)


def user_modules(value: Any) -> set[str]:
    """The user's own modules whose code the value reaches, as far as it can be read."""
    walk = _Walk()
    with contextlib.suppress(NoFingerprintError):
        walk.digest(value)
    return walk.user_modules


class _Walk:
    def __init__(self) -> None:
        self.user_modules: set[str] = set()
        self._open: dict[int, int] = {}

    def digest(self, value: Any) -> str:
        try:
            return self._hash(value)
        except Exception as error:
            raise NoFingerprintError(described(error)) from error

    def _hash(self, value: Any) -> str:
        return hashlib.sha256("\0".join(self._parts(value)).encode(errors="replace")).hexdigest()

    def _parts(self, value: Any) -> Iterator[str]:
        if value is None or isinstance(value, str | bytes | int | float | complex | np.generic | types.EllipsisType):
            yield repr(value)
        elif id(value) in self._open:
            yield f"cycle {self._open[id(value)]}"
        else:
            self._open[id(value)] = len(self._open)
            _, kind = stable_name(type(value).__module__, type(value).__qualname__)
            yield kind + "("
            for member in self._members(value):
                yield from self._parts(member)
            yield ")"
            del self._open[id(value)]

    def _members(self, value: Any) -> list[Any]:
        if isinstance(value, np.ndarray):
            return [value.shape, str(value.dtype), value.tolist() if value.dtype == object else digest(value)]
        if isinstance(value, pd.DataFrame | pd.Series):
            return [value.axes[-1].tolist() if value.ndim == 2 else None, np.asarray(pd.util.hash_pandas_object(value))]
        if (
            type(value).__module__.startswith("scipy.stats")
            and hasattr(value, "rvs")
            and not getattr(value, "numargs", 0)
        ):
            # A distribution holds the global random state, which differs from one process to the next.
            return [np.asarray(value.rvs(size=32, random_state=0))]
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, dict | types.MappingProxyType):
            return list(value.items())
        if isinstance(value, set | frozenset):
            return sorted(map(self._hash, value))
        if isinstance(value, types.CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, types.ModuleType | types.FunctionType | type):
            return self._code(value)
        if isinstance(value, functools.partial | property | staticmethod | classmethod | types.MethodType):
            return [getattr(value, part, None) for part in ("func", "args", "keywords", "fget", "__func__", "__self__")]
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        if dataclasses.is_dataclass(value) or hasattr(value, "get_params"):
            return [type(value), stable_attributes(value)]
        if not isinstance(value, types.BuiltinFunctionType | np.ufunc) and type(value).__name__.endswith(
            ("descriptor", ROUTING_DESCRIPTOR, "Descriptor")
        ):
            return []
        reduced = value.__reduce_ex__(4) if not isinstance(value, np.ufunc) else value.__name__
        if isinstance(reduced, str):
            return [reduced]
        return [*reduced[:3], *(list(items) for items in reduced[3:5] if items)]

    def _code(self, value: Any) -> list[Any]:
        module = value.__name__ if inspect.ismodule(value) else value.__module__
        closure = []
        if inspect.isfunction(value) and value.__closure__:
            closure = [cell.cell_contents for cell in value.__closure__]
        if is_library(module):
            return [*stable_name(module, getattr(value, "__qualname__", "")), version_of(module), closure]
        self.user_modules.add(module)
        if inspect.isfunction(value):
            read = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
            read |= {
                f"import {name}": reached
                for name, reached in inner_imports(value.__code__, value.__globals__.get("__package__")).items()
            }
            return [value.__code__, value.__defaults__, value.__kwdefaults__, closure, read]
        members = {name: member for name, member in sorted(vars(value).items()) if name not in _NOT_BEHAVIOUR}
        if inspect.ismodule(value):
            return [{name: member for name, member in members.items() if not name.startswith("__")}]
        return [value.__bases__, members]


def _names(code: types.CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, types.CodeType) for name in _names(inner)),
    ]
