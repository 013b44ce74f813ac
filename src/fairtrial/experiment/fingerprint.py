"""A hash of what an object does: its state, its code, and the values that this code reaches in the user's modules.

Pickles will not do: they name importable code without holding it, and differ from one process to the next.
Clients, locks, servers and sources of randomness are known by their type alone, since their state is never the same
twice.
"""

import dataclasses
import functools
import hashlib
import os
import random
import sys
import types
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from fairtrial.core.object_state import data_in, pickled_parts
from fairtrial.experiment.code_origin import (
    attributes_of,
    closure_of,
    globals_read,
    globals_set,
    home_of,
    inner_imports,
    is_library,
    module_label,
    reads_environment,
    version_of,
)
from fairtrial.experiment.sklearn_internals import OF_THE_PROCESS

ITSELF = ""
"""The name of the part that holds the value itself."""

_ATOMS = (type(None), bool, str, bytes, int, float, complex, types.EllipsisType)
_CODE = (types.ModuleType, types.FunctionType, type)
_WRAPPERS = (functools.partial, property, staticmethod, classmethod, types.MethodType, functools.cached_property)
_RANDOM = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_SIGNS_OF_LIFE = ("close", "aclose", "acquire", "__enter__", "__aenter__", "__next__")
_DECLARATIONS = ("__doc__", "__annotations__", "__pydantic_fields__")
"""Of a class's own bookkeeping, these may become part of a prompt, as the schema of an answer."""


@dataclass(frozen=True)
class Fingerprint:
    parts: dict[str, str]
    """A hash for each global, class and module that was reached, by its name."""
    user_modules: frozenset[str]
    complete: bool
    """The state of everything that it holds could be read."""

    @property
    def digest(self) -> str:
        return _hashed(f"{name}={part}" for name, part in sorted(self.parts.items()))


def fingerprint(value: Any, *, with_versions: bool = False) -> Fingerprint:
    """Hash a value and all that its code reaches. Installed code counts by name, and `with_versions` by version too."""
    return _ObjectWalk(with_versions=with_versions).of(value)


def content_of(value: Any) -> Fingerprint:
    """Hash data, such as an item of a race, by all of its state and by none of the code of its classes."""
    return _ContentWalk(with_versions=False).of(value)


def is_examined(value: Any) -> bool:
    """Whether more than its name or its type enters a fingerprint."""
    if isinstance(value, _CODE):
        return not is_library(home_of(value))
    return not (isinstance(value, types.BuiltinFunctionType) or _is_live(value))


def _is_live(value: Any) -> bool:
    """Whether it is a library's client, lock, stream or the like, by its methods or by the lock that guards it."""
    kind = type(value)
    if isinstance(value, _RANDOM) or value is os.environ:
        return True
    if isinstance(value, PurePath) or not is_library(kind.__module__):
        return False
    if any(hasattr(kind, name) for name in _SIGNS_OF_LIFE):
        return True
    return not isinstance(value, types.SimpleNamespace) and any(
        hasattr(type(member), "acquire") for member in attributes_of(value).values()
    )


def _could_be_a_setting(value: Any) -> bool:
    return isinstance(value, str | bool | dict | list | tuple) or dataclasses.is_dataclass(value)


def _hashed(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="backslashreplace")).hexdigest()[:16]


@dataclass(frozen=True)
class _Body:
    """Stands for the members of a class, which are hashed once however often the class is met."""

    of: type


class _ObjectWalk:
    """One pass over a value and all that it reaches, which hashes each object once."""

    def __init__(self, *, with_versions: bool) -> None:
        self._with_versions = with_versions
        self._waiting: list[tuple[str, Any]] = []
        self._named: set[tuple[str, Hashable]] = set()
        self._known: dict[int, tuple[Any, str]] = {}
        self._depth = 0
        self._user_modules: set[str] = set()
        self._complete = True
        # A shell sets "_" to the program that it starts.
        self._variables = os.environ.keys() - {"_"}
        self._variables_named: set[str] = set()
        self._reads_environment = False

    def of(self, value: Any) -> Fingerprint:
        self._add_part(ITSELF, value)
        hashes = defaultdict[str, list[str]](list)
        for name, part in self._waiting:
            hashes[name].append(self._hash(part))
        if self._reads_environment and not self._with_versions:
            # A variable's name may be anywhere: in the code, in a setting, or in a call of a helper.
            # A fit needs no such look, since one split is checked.
            hashes |= {f"${name}": [os.environ.get(name, "")] for name in self._variables_named}
        parts = {name: _hashed(sorted(found)) for name, found in hashes.items()}
        return Fingerprint(parts, frozenset(self._user_modules), self._complete)

    def _add_part(self, name: str, value: Any, known_by: Hashable = None) -> None:
        """Once for each object, or for each `known_by` where the object is made anew each time."""
        identity = name, known_by or id(value)
        if identity not in self._named:
            self._named.add(identity)
            self._waiting.append((name, value))

    def _hash(self, value: Any) -> str:
        if type(value) is str and value in self._variables:
            self._variables_named.add(value)
        if type(value) in _ATOMS or isinstance(value, np.generic):
            return repr(value)
        if id(value) not in self._known:
            # The value is held, so that its id goes to no other. Until it is done, a cycle finds it by its depth.
            self._known[id(value)] = value, f"cycle {self._depth}"
            self._depth += 1
            try:
                hashes = list(map(self._hash, self._members(value)))
            except Exception:  # Its own code has failed, or it is nested too deeply.
                hashes, self._complete = [], False
            self._depth -= 1
            self._known[id(value)] = value, _hashed([type(value).__qualname__, *hashes])
        return self._known[id(value)][1]

    def _members(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in (list, tuple):
            return list(value)
        if kind in (dict, types.MappingProxyType):
            return [member for pair in list(value.items()) for member in pair]
        if isinstance(value, set | frozenset):
            return sorted(map(self._hash, list(value)))
        if isinstance(value, _Body):
            return _class_members(value.of)
        if isinstance(value, types.CodeType):
            arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
            return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable, arguments]
        if isinstance(value, _CODE):
            return self._code(value)
        if isinstance(value, _WRAPPERS):
            return [getattr(value, part, None) for part in ("func", "args", "keywords", "fget", "__func__", "__self__")]
        if self._passes_over(value):
            self._complete = False
            return []
        return data_in(value) or [kind, *self._state(value)]

    def _passes_over(self, value: Any) -> bool:
        return _is_live(value)

    def _state(self, value: Any) -> list[Any]:
        kind, attributes = type(value), attributes_of(value)
        if "__wrapped__" in attributes and is_library(kind.__module__):
            # The rest is the cache or the tally of a decorator.
            return [attributes["__wrapped__"]]
        if hasattr(kind, "get_params") and attributes:
            # Each fit starts from a copy of this generator, so its state is a setting.
            seeded = attributes.get("random_state")
            learned = {name: member for name, member in attributes.items() if name not in OF_THE_PROCESS}
            return [learned, seeded.get_state() if isinstance(seeded, np.random.RandomState) else None]
        if (dataclasses.is_dataclass(value) and attributes) or _is_descriptor(kind):
            return [attributes]
        if (parts := pickled_parts(value)) is None:
            self._complete = False
            return [] if is_library(kind.__module__) else [attributes]
        return parts

    def _code(self, value: Any) -> list[Any]:
        module, name = home_of(value), getattr(value, "__qualname__", "")
        closure = list(closure_of(value)) if isinstance(value, types.FunctionType) else []
        if is_library(module):
            if isinstance(value, types.FunctionType):
                # A decorator's wrapper also holds its caches, so only the functions in it count.
                closure = [one for one in closure if callable(one) or not hasattr(value, "__wrapped__")]
                closure.append(getattr(value, "__wrapped__", None))
            package = module.partition(".")[0]
            return [module, name, version_of(module), closure] if self._with_versions else [package, name, closure]
        self._user_modules.add(module)
        if isinstance(value, type):
            self._add_part(f"{module_label(module)}.{name}", _Body(value), ("members", id(value)))
            return [name]
        if isinstance(value, types.ModuleType):
            for member, held in list(vars(value).items()):
                if not member.startswith("__"):
                    self._add_part(f"{module_label(module)}.{member}", held)
            return [module_label(module)]
        self._add_reached(value)
        return [value.__code__, value.__defaults__, value.__kwdefaults__, value.__annotations__, closure, vars(value)]

    def _add_reached(self, function: types.FunctionType) -> None:
        rebound = globals_set(function)
        self._reads_environment |= reads_environment(function)
        for module, name, held in globals_read(function):
            if name in rebound and not _could_be_a_setting(held):
                continue  # It is the function's own counter or clock, or a client that it makes when first called.
            self._user_modules.add(module)
            self._add_part(f"{module_label(module)}.{name}", held)
        for module, reached in inner_imports(function).items():
            is_own = isinstance(reached, types.CodeType)
            if is_own or self._with_versions:
                self._add_part(module, reached, "import")
            if is_own and module in sys.modules and not self._with_versions:
                # Its values may have been set since. A fit needs no such look, since one split is checked.
                self._add_part(module, sys.modules[module])


class _ContentWalk(_ObjectWalk):
    def _passes_over(self, value: Any) -> bool:
        """An image can be closed, and is data all the same."""
        return False

    def _code(self, value: Any) -> list[Any]:
        if isinstance(value, types.FunctionType) and not is_library(home_of(value)):
            return [value.__code__, value.__defaults__, list(closure_of(value))]
        return [getattr(value, "__qualname__", value.__name__)]


def _class_members(kind: type) -> list[Any]:
    def counts(name: str, member: Any) -> bool:
        if name == "__doc__" and str(member).startswith(f"{kind.__name__}("):
            return False  # It was made from a signature, which may show addresses in memory.
        if name.startswith("__") and name.endswith("__"):
            return name in _DECLARATIONS or isinstance(member, (types.FunctionType, *_WRAPPERS))
        return name != "_abc_impl"

    return [kind.__bases__, {name: member for name, member in sorted(vars(kind).items()) if counts(name, member)}]


def _is_descriptor(kind: type) -> bool:
    """Such as a slot, which holds no value of its own."""
    return hasattr(kind, "__get__") and is_library(kind.__module__)
