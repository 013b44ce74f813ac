"""Whether the user's code has edited objects that all systems share. The next system would get what is left of them.

They cannot simply be copied, as Python's own containers are, since they may be compared by identity.
"""

import contextlib
import functools
import types
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from fairtrial.core.errors import FairtrialError
from fairtrial.core.hashing import digest
from fairtrial.core.object_state import data_in, pickled_parts

_ATOMS = frozenset({str, bytes, int, float, complex, bool, type(None)})
_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType)


class EditError(FairtrialError):
    """No score from now on can be trusted. It is no `InputError`, after which another reading may be tried."""


class Watch:
    """The state of some values at the time when the watch is made."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._values = [value for value in values if not _is_atom(value)]
        self._before = _state(self._values)

    @contextlib.contextmanager
    def unedited(self, who: str) -> Iterator[None]:
        """An edit is told in place of any error, which it may well have caused."""
        try:
            yield
        except (KeyboardInterrupt, EditError):
            raise
        except BaseException:
            self._check(who)
            raise
        self._check(who)

    def _check(self, who: str) -> None:
        if _state(self._values) != self._before:
            raise EditError(
                f"{who} changed an object that it was given, so whatever comes next would get what is left of it. "
                "Let it work on copy.deepcopy(...) of its arguments, and load your data anew."
            )


def _is_atom(value: Any) -> bool:
    return type(value) in _ATOMS or (isinstance(value, np.generic) and not isinstance(value, np.void))


def _state(values: list[Any]) -> str:
    """A loop, since a chain of linked tokens is deeper than Python may recurse."""
    tokens, waiting = [], list(values)
    seen: dict[int, Any] = {}
    while waiting:
        value = waiting.pop()
        if _is_atom(value):
            tokens.append(value)
        elif id(value) not in seen:
            seen[id(value)] = value  # It is held, so that its id goes to no other.
            members = _members(value)
            tokens.append(len(members))
            waiting += members
    return digest(tokens)


def _members(value: Any) -> list[Any]:
    kind = type(value)
    if kind in (list, tuple, set, frozenset):
        return list(value)
    if kind is dict:
        return [*value, *value.values()]
    if isinstance(value, _CODE):
        return []
    if kind.__module__.startswith("scipy.sparse"):
        # Merely reading one may sort its entries.
        ordered = value.tocoo(copy=True)
        ordered.sum_duplicates()
        return [ordered.row, ordered.col, ordered.data]
    if found := data_in(value):
        return found
    parts = pickled_parts(value)
    if parts is None:
        return [_without_caches(getattr(value, "__dict__", None), kind)]
    return [*parts[:2], *(_without_caches(state, kind) for state in parts[2:3]), *parts[3:]]


def _without_caches(state: Any, kind: type) -> Any:
    """A state is a dict of attributes, a pair of them where the class has slots, or else of the class's own making."""
    if type(state) is tuple:
        return [_without_caches(part, kind) for part in state]
    if state is None:
        return {}
    if type(state) is not dict:
        return state
    return {name: held for name, held in state.items() if not _is_cache(kind, str(name))}


def _is_cache(kind: type, name: str) -> bool:
    return "cache" in name.casefold() or isinstance(getattr(kind, name, None), functools.cached_property)
